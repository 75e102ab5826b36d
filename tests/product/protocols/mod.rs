//! `--times`, `--at`, `--save-state` and `--state` for reactions, against the closed form of a drug that is absorbed and cleared.

mod changes;
mod states;

use crate::support::{Event, Model, Output, Scratch, Table, when};

/// Each event or change that sets `log` appends a digit, which shows their order.
fn drug() -> Scratch {
    let model = (Model::default().size(2.0).species("A", 0.0).species("B", 0.0))
        .parameter("ka", 1.0)
        .parameter("k", 0.25)
        .parameter("log", 0.0)
        .parameter("memo", 0.0)
        .reaction("absorb", "A -> B", "(times ka A)")
        .reaction("clear", "B ->", "(times k B)")
        .event(when("timed", "(geq time 2)", &[("log", "(plus (times 10 log) 1)")]))
        .event(when("set_off", "(gt log 10)", &[("log", "(plus (times 10 log) 9)")]))
        .event(Event { delay: "4", ..when("waiting", "(geq time 3)", &[("memo", "(plus time log)")]) });
    Scratch::with(model.xml())
}

/// Doses at 0, 2, ..., 8 and two changes of `log`. All amounts share one program.
fn protocol(dose: &str) -> String {
    format!("--at 0..8/2:A=A+{dose} --at 2:log=10*log+2 --at 2:log=10*log+3 --select A,B,log,memo")
}

/// The part of a dose that is in `B` some time after it was given, if it is cleared at the rate `k`.
fn in_blood(k: f64, age: f64) -> f64 {
    if age < 0.0 { 0.0 } else { ((-k * age).exp() - (-age).exp()) / (1.0 - k) }
}

fn over_doses(time: f64, part: impl Fn(f64) -> f64) -> f64 {
    [0.0, 2.0, 4.0, 6.0, 8.0].into_iter().filter(|&given| given <= time).map(|given| part(time - given)).sum()
}

/// At time 2 come the model's event, the two changes, and the event that they set off. The last event waits from 3 to 7.
#[track_caller]
fn assert_events(table: &Table, suffix: &str) {
    table.assert_follows(&format!("log{suffix}"), 0.0, |time| if time < 2.0 { 0.0 } else { 1239.0 });
    table.assert_follows(&format!("memo{suffix}"), 0.0, |time| if time < 7.0 { 0.0 } else { 1242.0 });
}

#[track_caller]
fn assert_superposition(output: &Output, dose: f64, tolerance: f64) {
    let table = output.table();
    table.assert_follows("A", tolerance * dose, |time| dose * over_doses(time, |age| (-age).exp()));
    table.assert_follows("B", tolerance * dose, |time| dose * over_doses(time, |age| in_blood(0.25, age)));
    assert_events(&table, "");
}

/// Molecules move independently, so those of each dose that are in `B` are binomial.
#[track_caller]
fn assert_binomials(output: &Output, dose: f64, runs: usize) {
    let (table, p) = (output.table(), |age| in_blood(0.25, age));
    let variance = |time| dose * over_doses(time, |age| p(age) * (1.0 - p(age)));
    table.assert_mean("B", runs, |time| (dose * over_doses(time, p), variance(time)));
    table.assert_variance("B", runs, variance(table.last("time")));
    assert_events(&table, "-mean");
}
