//! Dose-response curves, pre-equilibration, the time `inf`, folders, and what is refused.

use super::{KINASE_SWITCH, assert_column, model_with, on_best, signal_at};
use crate::shards::assert_merges;
use crate::support::{Model, Scratch, when};

#[test]
fn a_folder_gives_a_dose_response_curve_and_time_courses() {
    let scratch = Scratch::with(KINASE_SWITCH);
    scratch.run("generate model.xml --vary signal -o plain").ok();
    assert!(!scratch.files("plain").contains(&"steady.cuh".to_owned()));
    scratch.run("steady plain").fails(2, &["plain was generated without --steady"]);
    scratch.run("run plain --preequilibrate").fails(2, &["another --preequilibrate"]);

    scratch.run("generate model.xml --vary signal --steady -o program").ok();
    assert!(scratch.read("program/steady.cuh").contains("// R + Rp\n"));
    let sweep = "steady program --sweep signal=0.1:10:9:log";
    let table = on_best(&scratch, &format!("{sweep} --report page.html")).table();
    let signals: Vec<f64> = table.column("Rp").into_iter().map(|rp| signal_at(rp, 0.0)).collect();
    assert_column(&table, "signal", 1e-12, &signals);
    let page = scratch.read("page.html");
    assert!(page.contains("Rp against signal") && !page.contains("residual against"));

    let course = on_best(&scratch, "run program --times 0,inf --set signal=1").table();
    assert_eq!(course.column("time"), [0.0, f64::INFINITY]);
    assert_column(&course, "Rp", 1e-15, &[0.0, 0.5]);

    scratch.edit("program/model.cu", "phosphatase * Rp", "2 * phosphatase * Rp");
    scratch.run("steady program").fails(1, &["the rates have been edited, and their Jacobian has not"]);
}

/// While the clock stands, x rests at 2, and the event `learn` makes y rest at 3.
fn stimulated() -> Model {
    model_with(&[("inflow", 1.0), ("target", 1.0), ("doses", 0.0), ("lessons", 0.0)])
        .integrated("x", 0.0, "(minus (plus inflow (exp (minus time))) x)")
        .integrated("y", 0.0, "(minus target y)")
        .event(when("learn", "(gt y 0.5)", &[("target", "3"), ("lessons", "(plus lessons 1)")]))
        .event(when("dose", "(geq time 0)", &[("y", "(plus y 10)"), ("doses", "(plus doses 1)")]))
        .event(when("stop", "(geq time 2)", &[("target", "0")]))
}

#[test]
fn the_clock_and_all_that_it_sets_off_wait_for_pre_equilibration() {
    let scratch = Scratch::with(stimulated().xml());
    let command = "run model.xml --preequilibrate --at 0:inflow=inflow+4 --at 50:inflow=7 --times 0,1,2,inf \
                   --select x,y,doses,lessons --sweep inflow=1:1:2 --seed 1";
    let whole = assert_merges(&scratch, on_best, command, &[2]);
    let x = |time: f64| 5.0 + (time - 3.0) * (-time).exp();
    let y = |time: f64| 3.0 + 10.0 * (-time).exp();
    let table = whole.table();
    assert_column(&table, "x", 1e-5, &[2.0, x(1.0), x(2.0), 7.0].repeat(2));
    assert_column(&table, "y", 1e-5, &[13.0, y(1.0), y(2.0), 0.0].repeat(2));
    assert_column(&table, "doses", 0.0, &[1.0; 8]);
    assert_column(&table, "lessons", 0.0, &[1.0; 8]);
    scratch.write("table.csv", &whole.stdout);
    scratch.run("report table.csv --plot courses.svg --plot-figure courses").ok();
}

#[test]
fn a_failure_says_that_it_came_before_the_clock_started() {
    let scratch = Scratch::with(Model::default().integrated("x", 0.0, "1").xml());
    on_best(&scratch, "run model.xml --preequilibrate")
        .fails(1, &["no steady state after pre-equilibrating", "`x` grows without bound"]);
}

#[test]
fn what_has_no_meaning_is_refused_by_name() {
    let scratch = Scratch::with(stimulated().xml());
    scratch.write("kinase.xml", KINASE_SWITCH);
    scratch.write("delay.xml", Model::default().integrated("x", 1.0, "(minus (delay x 1))").xml());
    scratch.write("forced.xml", Model::default().integrated("x", 1.0, "(minus (sin time) x)").xml());
    scratch.run("example infection").ok();
    scratch.quick("run kinase.xml --device cpu --runs 2 --save-state two").ok();
    for (command, status, words) in [
        ("run kinase.xml --preequilibrate --method ssa", 2, "--preequilibrate needs differential equations"),
        ("run kinase.xml --times 1,inf --method tau", 2, "a steady state needs differential equations"),
        ("steady kinase.xml --method rk45", 2, "needs implicit steps"),
        ("steady kinase.xml --end 5", 2, "--end cannot go with `steady`"),
        ("steady kinase.xml --save-state s", 2, "--save-state cannot go with a run to its steady state"),
        ("run kinase.xml --all", 2, "--all needs --steady"),
        ("steady kinase.xml --all --runs 2", 2, "--runs cannot go with --all"),
        ("steady kinase.xml --all --state two", 2, "--state that holds several runs"),
        ("steady kinase.xml --all --sweep K=1:2:2 --over-sets", 2, "--over-sets cannot go with --all"),
        ("steady delay.xml", 1, "cannot go with the `delay` function"),
        ("steady model.xml --all", 1, "event `learn`, whose trigger reads the state"),
        ("steady forced.xml --all", 1, "a rate that keeps changing with time"),
        ("steady infection.pli", 2, "does not apply to a model of the `membranes` family"),
    ] {
        scratch.run(command).fails(status, &[words]);
    }
}
