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
fn values_that_only_an_earlier_legs_formulas_read_go_on() {
    let scratch = Scratch::with(Model::default().integrated("X", 0.0, "1").xml());
    let run = |options: &str| scratch.quick(&format!("run model.xml --device cpu {options}")).table();
    let above = measure("above=auc(X>low+high)");
    run(&format!("--set low=0.5 --sweep high=1:2:2 {above} --end 1 --save-state first"));
    assert_eq!(run("--state first --times 2 --save-state second").column("high"), [1.0, 2.0]);
    let found = run(&format!("--state second {above} --end 3")).column("above");
    assert!((found[0] - 1.0).abs() < 1e-9 && (found[1] - 0.5).abs() < 1e-9, "{found:?}");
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
