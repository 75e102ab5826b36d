//! Measures of differential equations, against closed forms.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_6, LN_2, PI};

use super::{affordable, assert_near, measure};
use crate::support::{Model, Output, Scratch, Table, when};

/// A drug `B` that is absorbed from `A` at the rate `k`; `x` = sin(time); and `V`, which rises to 2.5 and is then reset.
fn model() -> Scratch {
    let model = (Model::default().parameter("k", 2.0).parameter("limit", 2.0))
        .integrated("A", 1.0, "(times -1 k A)")
        .integrated("B", 0.0, "(minus (times k A) B)")
        .integrated("x", 0.0, "y")
        .integrated("y", 1.0, "(minus x)")
        .integrated("V", 0.0, "1")
        .event(when("reset", "(gt V 2.5)", &[("V", "0")]));
    Scratch::with(model.xml())
}

fn drug(k: f64, time: f64) -> f64 {
    k / (k - 1.0) * ((-time).exp() - (-k * time).exp())
}

const MEASURES: &str = "peak=max(B), tmax=argmax(B), area=auc(B), last=final(B), half=first(A<=0.5), rises=first(B>0),
    low=min(x), tlow=argmin(x*time), square=auc(x^2), enters=first(x>0.5), above=auc(x>0.5), size=auc(abs(x)), equal=first(x==-0.5),
    grazes=first(x>0.9999), never=first(x>1.01), top=max(V), spike=first(V>2.5), saw=auc(V), swing=max(x)-low,
    wave=auc(sin(40*time)^2), stairs=auc(floor(time)), least=min(A), end=final(time),
    overflows=auc(1/(1+exp(1000*x)))";

fn assert_closed_forms(table: &Table) {
    let check = |name, tolerance, truth: &dyn Fn(f64) -> f64| assert_near(table, name, tolerance, "k", truth);
    let tmax = |k: f64| k.ln() / (k - 1.0);
    check("peak", 2e-6, &|k| drug(k, tmax(k)));
    check("tmax", 2e-4, &tmax);
    check("area", 2e-6, &|k| 1.0 - (-6.0 * k).exp() - drug(k, 6.0));
    check("last", 2e-5, &|k| drug(k, 6.0));
    check("half", 1e-5, &|k| LN_2 / k);
    let constants = [
        ("rises", 0.0, 0.0),
        ("low", 1e-5, -1.0),
        // The second root of tan(t) = -t.
        ("tlow", 1e-5, 4.913180439434884),
        ("square", 1e-5, 3.0 - 12f64.sin() / 4.0),
        ("enters", 1e-5, FRAC_PI_6),
        ("overflows", 1e-5, 6.0 - PI + LN_2 / 1000.0),
        ("above", 1e-5, 2.0 * PI / 3.0),
        ("size", 1e-5, 3.0 + 6f64.cos()),
        ("equal", 1e-5, PI + FRAC_PI_6),
        ("grazes", 2e-4, FRAC_PI_2 - 0.9999f64.acos()),
        ("never", 0.0, f64::NAN),
        ("top", 1e-12, 2.5),
        ("spike", 1e-12, 2.5),
        ("saw", 1e-12, 6.75),
        ("swing", 1e-5, 2.0),
        ("wave", 1e-8, 3.0 - 480f64.sin() / 160.0),
        ("stairs", 1e-9, 15.0),
        ("end", 0.0, 6.0),
    ];
    for (name, tolerance, value) in constants {
        check(name, tolerance, &|_| value);
    }
    assert!(table.column("least").iter().all(|&least| (0.0..1e-5).contains(&least)));
}

#[test]
#[ignore = "slow"]
fn every_layout_gives_the_closed_forms() {
    let scratch = model();
    scratch
        .run(&format!("generate model.xml --vary k,limit {} --stop-when x>=limit -o out", measure(MEASURES)))
        .ok();
    for layout in affordable(["scalar", "vector", "thread", "block"]) {
        let run = |options: &str| -> Output {
            let command = format!("run out --layout {layout} --sweep k=2:20000:9:log {options}");
            if matches!(layout, "thread" | "block") {
                scratch.on_gpu(&command)
            } else {
                scratch.run(&command)
            }
        };
        assert_closed_forms(&run("--end 6").table());

        let window = run("--start 2 --end 4").table();
        assert_near(&window, "peak", 1e-5, "k", |k| drug(k, 2.0));
        assert_near(&window, "area", 1e-5, "k", |k| {
            (-2.0 * k).exp() - (-4.0 * k).exp() + drug(k, 2.0) - drug(k, 4.0)
        });
        for name in ["tmax", "half"] {
            assert_near(&window, name, 0.0, "k", |_| 2.0);
        }

        let stopped = run("--end 6 --set limit=0.5").table();
        assert_near(&stopped, "end", 1e-5, "k", |_| FRAC_PI_6);
        assert_near(&stopped, "last", 1e-5, "k", |k| drug(k, FRAC_PI_6));
        assert_near(&stopped, "saw", 1e-5, "k", |_| FRAC_PI_6 * FRAC_PI_6 / 2.0);
        assert_near(&stopped, "spike", 0.0, "k", |_| f64::NAN);
        let too_soon = run("--start 1 --end 6 --set limit=0.5").table();
        assert_near(&too_soon, "area", 0.0, "k", |_| f64::NAN);
    }
}

#[test]
fn doses_count_from_their_own_time_on() {
    let list =
        "peak=max(A), tmax=argmax(A), trough=min(A), tmin=argmin(A), area=auc(A), late=max(A*(time>=3)),
        root=max(if(y>0,sqrt(y),0)), gone=first(A==0), noise=auc(x^2+y^2-1)";
    let (scratch, changes) = (model(), "--at 0..2/1:A=A+1 --at 3:A=0");
    let run = |window| scratch.ode(&format!("{changes} {window} {}", measure(list))).table();
    let kept = (-2f64).exp();
    let after = [2.0, 2.0 * kept + 1.0, (2.0 * kept + 1.0) * kept + 1.0];
    let (whole, interval) = (run("--end 4"), run("--start 1 --end 2"));
    let cases = [
        (&whole, "peak", 2.0),
        (&whole, "tmax", 0.0),
        (&whole, "area", after.iter().sum::<f64>() * (1.0 - kept) / 2.0),
        (&whole, "late", 0.0),
        (&whole, "root", 1.0),
        (&whole, "gone", 3.0),
        (&interval, "peak", after[1]),
        (&interval, "trough", after[1] * kept),
        (&interval, "tmin", 2.0),
    ];
    for (table, name, expected) in cases {
        assert_near(table, name, 1e-5, name, |_| expected);
    }
    assert!(whole.last("noise").abs() < 1e-5);
}

#[test]
fn a_time_course_has_formula_columns_and_ends_where_its_condition_holds() {
    let options =
        "--select A,total=A+B,share=max(B/total,0),high=share>0.5 --stop-when A<0.1 --end 3 --dt 0.5";
    let table = model().ode(options).table();
    let stop = 10f64.ln() / 2.0;
    let times = table.column("time");
    assert!(times[..3] == [0.0, 0.5, 1.0] && times.len() == 4 && (times[3] - stop).abs() < 1e-5, "{times:?}");
    let total = |time: f64| (-2.0 * time).exp() + drug(2.0, time);
    table.assert_follows("total", 1e-6, total);
    table.assert_follows("share", 1e-5, |time| drug(2.0, time) / total(time));
    assert_eq!(table.column("high"), [0.0, 1.0, 1.0, 1.0]);
    assert!(table.last("A") < 0.1);
}

#[test]
fn formulas_of_time_alone_are_resolved_or_fail() {
    let scratch = Scratch::with(Model::default().parameter("w", 1.0).rule("u", "(sin (times w time))").xml());
    let run =
        |w| scratch.ode(&format!("--set w={w} --end 100 {}", measure("area=auc(u), when=first(u<-0.999)")));
    let table = run(7.0).table();
    assert_near(&table, "area", 1e-7, "area", |_| (1.0 - 700f64.cos()) / 7.0);
    assert_near(&table, "when", 1e-12, "when", |_| (PI + 0.999f64.asin()) / 7.0);
    run(1e7).fails(1, &["changes too often"]);
}

/// Near the start, the last species of a chain is so small that its dense output is mostly rounding.
#[test]
fn rounding_around_zero_is_no_passage_and_no_obstacle() {
    let chain = (Model::default().integrated("a", 1.0, "(minus a)"))
        .integrated("b", 0.0, "(minus a (times 1000 b))")
        .integrated("c", 0.0, "(minus (times 1000 b) c)")
        .integrated("d", 0.0, "c");
    let list = measure("negative=first(c<0), low=min(c), peak=max(ln(c)), last=max(ln(d))");
    let table = chain.ode(&format!("--end 1e6 {list}")).table();
    assert!(table.last("negative").is_nan() && table.last("low") == 0.0);
    assert!((table.last("peak") + 1.0).abs() < 1e-5 && table.last("last").abs() < 1e-5);
}
