//! The objective of a fitting problem: its value, gradient and Gauss-Newton matrix, and its program's folder.

mod closed_forms;
mod conformance;
mod decay;
mod folders;

use std::path::Path;
use std::process::Command;

use cytoforge::engine::{
    ByName, Engine, Evaluations, FitRequest, Model, Objective, OpenProblem, Order, ProblemObjective, Silent,
};

use crate::support::{HAS_GPU, Output, repository};

/// `options` are written as `name=value`.
fn open(path: &Path, options: &str, order: Order) -> OpenProblem {
    let mut request = FitRequest::default();
    for (name, value) in options.split_whitespace().map(|option| option.split_once('=').unwrap()) {
        request.set_option(name, Some(value.as_ref())).unwrap();
    }
    let model = Model::open(path, &[], &Silent).unwrap();
    OpenProblem::open(&model, &request, order, &Silent).unwrap_or_else(|failure| {
        panic!(
            "{}: {:?}",
            path.display(),
            Vec::from_iter(failure.diagnostics().iter().map(|one| &one.message))
        )
    })
}

fn with_objective<T: Send>(open: &OpenProblem, work: &(dyn Fn(&ProblemObjective) -> T + Sync)) -> T {
    Engine::new().with_objective(open, 1, &Silent, |objective| Ok(work(objective))).unwrap()
}

fn evaluate(objective: &ProblemObjective, points: &[f64], order: Order) -> Evaluations {
    let mut results = Evaluations::default();
    objective.evaluate(points, order, &mut results).unwrap_or_else(|failure| {
        panic!("{:?}", Vec::from_iter(failure.diagnostics().iter().map(|one| &one.message)))
    });
    results
}

/// Does a test's `work` in a process of its own, as the engine takes its cache, its compiler and any emulated GPU from the
/// environment. That process has these `variables`, and compiles without optimising if `is_quick`.
fn in_own_process(is_quick: bool, variables: &[(&str, &str)], work: &dyn Fn()) {
    const MARK: &str = "CYTOFORGE_TEST_IS_CHILD";
    if std::env::var_os(MARK).is_some() {
        return work();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", "--nocapture", std::thread::current().name().unwrap()]);
    command
        .env(MARK, "1")
        .env("CYTOFORGE_CACHE", env!("CARGO_TARGET_TMPDIR"))
        .envs(variables.iter().copied());
    if is_quick {
        command.env("CXX", repository().join("tests/native/quick-c++"));
    }
    let output = Output::of(&mut command);
    println!("{}", output.stdout);
    assert!(output.ok().stdout.contains("1 passed"));
}

/// The variables with which `device=gpu` works here. An emulated card is so small that few vectors fit it at once.
fn gpu_variables() -> &'static [(&'static str, &'static str)] {
    if *HAS_GPU { &[] } else { &[("CYTOFORGE_EMULATE_GPU", "1"), ("CYTOFORGE_EMULATE_MEMORY", "600000")] }
}

#[track_caller]
fn assert_close(found: f64, truth: f64, tolerance: f64, what: &str) {
    assert!((found - truth).abs() <= tolerance, "{what} is {found}, and not {truth}");
}
