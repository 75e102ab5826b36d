//! Steady states against closed forms.

mod reached;
mod search;
mod uses;

use crate::support::{HAS_GPU, Model, Output, Scratch, Table};

const KINASE_SWITCH: &str = include_str!("../../../models/kinase-switch.xml");

/// The signal at which the example's `Rp` is at rest.
fn signal_at(rp: f64, feedback: f64) -> f64 {
    rp * (1.1 - rp) / ((0.1 + rp) * (1.0 - rp)) - feedback * rp
}

fn model_with(parameters: &[(&str, f64)]) -> Model {
    parameters.iter().fold(Model::default(), |model, &(id, value)| model.parameter(id, value))
}

/// Runs a command on the GPU where there is one, and else on the CPU.
fn on_best(scratch: &Scratch, command: &str) -> Output {
    scratch.run(&format!("{command} --device {}", if *HAS_GPU { "gpu" } else { "cpu" }))
}

/// The table of `steady` for some parameter sets, and the cause of each set's failure, which is empty if it has none.
fn of_sets(scratch: &Scratch, sets: &[&str], options: &str) -> (Table, Vec<String>) {
    scratch.write("sets.csv", sets.join("\n"));
    let output =
        on_best(scratch, &format!("steady model.xml --params sets.csv --summary summary.json {options}"));
    let mut causes = vec![String::new(); sets.len() - 1];
    for failed in scratch.summary()["result"]["failed"].as_array().into_iter().flatten() {
        causes[failed["set"].as_u64().unwrap() as usize - 1] = failed["cause"].as_str().unwrap().to_owned();
    }
    assert_eq!(
        output.status,
        Some(i32::from(causes.iter().any(|cause| !cause.is_empty()))),
        "{}",
        output.stderr
    );
    (Table::parse(&output.stdout), causes)
}

/// Holds a column to within a fraction of the expected values. So 0 must be exact, and NaN must be NaN.
#[track_caller]
fn assert_column(table: &Table, name: &str, tolerance: f64, expected: &[f64]) {
    let found = table.column(name);
    let agrees = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs() || a.is_nan() && b.is_nan();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(agrees),
        "{name}: {found:?}, expected {expected:?}"
    );
}

#[track_caller]
fn assert_causes(causes: &[String], expected: &[&str]) {
    let agrees =
        |(cause, words): (&String, &&str)| cause.contains(words) && cause.is_empty() == words.is_empty();
    assert!(causes.len() == expected.len() && causes.iter().zip(expected).all(agrees), "{causes:#?}");
}
