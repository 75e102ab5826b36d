//! Checks a PEtab problem without running it.

use super::OpenProblem;
use crate::diagnostic::{Failure, Result};
use crate::engine::description::{self, Description};
use crate::engine::options::ByName;
use crate::engine::{CheckRequest, FitRequest, Model, Order, RunControl, RunRequest};

/// The options of `check` that apply to a problem.
const TAKEN: [&str; 6] = ["method", "set", "strict", "templates", "all-units", "seed"];

/// Reads the problem and generates its programs, as a fit does, and passes on the warnings.
pub fn check(model: &Model, request: &CheckRequest, control: &dyn RunControl) -> Result<Description> {
    if let Some((option, _)) = request.options().find(|(name, is_given)| *is_given && !TAKEN.contains(name)) {
        return Err(Failure::usage(format!("‹{option}› does not apply to a PEtab problem")));
    }
    let run = RunRequest { compile: request.compile.clone(), ..RunRequest::default() };
    let open =
        OpenProblem::open(model, &FitRequest { run, ..FitRequest::default() }, Order::GaussNewton, control)?;
    let mut description = open.describe();
    let refusal = open.code.no_gradient.iter().flat_map(Failure::diagnostics).find(|fault| fault.is_error());
    description
        .contents
        .extend(refusal.map(|fault| format!("it has a likelihood, but no gradient: {}", fault.message)));
    Ok(description)
}

impl OpenProblem {
    pub fn describe(&self) -> Description {
        description::problem::describe(&self.problem, &self.source)
    }
}
