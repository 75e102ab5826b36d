//! Measures of runs that do not start from the model's initial state.

use super::{assert_near, measure};
use crate::support::{Model, Scratch};

#[test]
fn a_continued_run_is_measured_from_its_saved_time() {
    let scratch = Scratch::with(Model::default().species("X", 1000.0).reaction("decay", "X ->", "X").xml());
    let list =
        measure("area=auc(X), span=auc(1), tmax=argmax(X), seen=first(X>0), peak=max(X), last=final(X)");
    for method in ["ode", "ssa"] {
        let run = |options| scratch.ode(&format!("--method {method} {list} {options}")).table();
        let (early, late) = (run("--end 1 --save-state saved"), run("--state saved --end 3"));
        assert_eq!([late.last("tmax"), late.last("seen"), late.last("peak")], [1.0, 1.0, early.last("last")]);
        assert_near(&late, "span", 1e-12, "span", |_| 2.0);
        // As many molecules decay as the area says, on average.
        let decays = early.last("last") - late.last("last");
        assert_near(&late, "area", if method == "ode" { 1e-5 } else { 0.25 }, "area", |_| decays);
    }
}

#[test]
fn nothing_is_measured_or_stopped_during_preequilibration() {
    let options = "--preequilibrate --at 0:X=X+2 --stop-when X<1.5";
    let list = measure("low=min(X), area=auc(X), end=final(time)");
    let table =
        Model::default().integrated("X", 0.0, "(minus 1 X)").ode(&format!("{options} {list}")).table();
    for (name, expected) in [("low", 1.5), ("area", 4f64.ln() + 1.5), ("end", 4f64.ln())] {
        assert_near(&table, name, 1e-5, name, |_| expected);
    }
}
