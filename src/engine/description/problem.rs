//! What a fitting problem holds, for `check`.

use serde::Serialize;

use super::Description;
use crate::diagnostic::{Source, count};
use crate::engine::families::reactions;
use crate::model::problem::Problem;

/// The size of a fitting problem. Serialised, this is the key `model.problem` of the checker's JSON report.
#[derive(Clone, Debug, Serialize)]
pub struct ProblemSize {
    pub estimated: usize,
    pub fixed: usize,
    pub priors: usize,
    pub conditions: usize,
    pub experiments: usize,
    pub observables: usize,
    pub measurements: usize,
}

pub fn describe(problem: &Problem, source: &Source) -> Description {
    let estimated = problem.estimated().count();
    let size = ProblemSize {
        estimated,
        fixed: problem.parameters.len() - estimated,
        priors: problem.estimated().filter(|parameter| parameter.objective_prior.is_some()).count(),
        conditions: problem.conditions.len(),
        experiments: problem.experiments.len(),
        observables: problem.observables.len(),
        measurements: problem.measurements.len(),
    };
    let preequilibrated =
        problem.experiments.iter().filter(|experiment| experiment.preequilibrates()).count();
    let at_rest = problem.measurements.iter().filter(|measurement| measurement.time.is_infinite()).count();
    let of_which =
        |part: usize, what: &str| if part > 0 { format!(", {part} {what}") } else { String::new() };
    let counts = [
        (size.estimated, "estimated parameter", of_which(size.priors, "with a prior")),
        (size.fixed, "fixed parameter", String::new()),
        (size.conditions, "condition", String::new()),
        (size.experiments, "experiment", of_which(preequilibrated, "with a pre-equilibration")),
        (size.observables, "observable", String::new()),
        (size.measurements, "measurement", of_which(at_rest, "at the steady state")),
    ];
    // The network also has the tables' parameters and placeholders, so its own count of parameters would mislead.
    let network = reactions::describe(&problem.network, source, false);
    let of_model = network.contents.into_iter().filter(|line| !line.contains("parameter"));
    let of_tables =
        counts.into_iter().filter(|line| line.0 > 0).map(|(n, noun, rest)| count(n, noun) + &rest);
    let language = format!("{} with {}", problem.format.name(), network.language);
    let description =
        Description::new(&language, network.family, &problem.title, of_model.chain(of_tables).collect());
    Description { problem: Some(size), ..description }
}
