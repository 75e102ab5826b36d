//! What a fit says of itself: the keys of its summary, and a few lines for a person.

use std::collections::BTreeSet;

use serde_json::json;

use super::Fit;
use super::tables::{OF_STARTS, PARAMETERS, STARTS};
use crate::analysis::optimiser::Stop;
use crate::diagnostic::count;
use crate::diagnostic::numbers::rounded;
use crate::engine::{OpenProblem, Simulation};
use crate::results::Value;

/// A start has reached the best value if it is this near.
pub const REACHED: f64 = 0.1;
/// A parameter is at a bound if it is within this part of its range.
const AT_BOUND: f64 = 1e-6;
/// If there are more parameters than this and the folder lists them, the answer prints only those at a bound.
const MOST_LISTED: usize = 30;

/// Adds all that follows from the best point alone. The answer then has a line for each estimated parameter.
pub(super) fn add_best(fit: &mut Fit, open: &OpenProblem, point: &[f64], simulated: &Simulation) {
    let (problem, result) = (open.problem(), &mut fit.summary.result);
    let width = problem.estimated().map(|parameter| parameter.id.chars().count()).max().unwrap_or(0);
    *result = json!({
        "objective": simulated.nllh + simulated.prior,
        "nllh": simulated.nllh,
        "chi2": simulated.chi2,
        "measurements": problem.measurements.len(),
        "parameters": {},
        "at_bounds": {},
    });
    let places = point.iter().zip(open.priors().bounds());
    for ((parameter, value), (scaled, bounds)) in problem.estimated().zip(open.unscaled(point)).zip(places) {
        let margin = AT_BOUND * Some(bounds[1] - bounds[0]).filter(|range| range.is_finite()).unwrap_or(1.0);
        let side = ["lower", "upper"].into_iter().zip(bounds).find(|side| (scaled - side.1).abs() <= margin);
        let mut line = format!("  {:width$}  {:12}", parameter.id, rounded(value));
        result["parameters"][&parameter.id] = value.into();
        if let Some((side, _)) = side {
            result["at_bounds"][&parameter.id] = side.into();
            line += &format!("  at its {side} bound");
        }
        fit.answer += line.trim_end();
        fit.answer.push('\n');
    }
}

/// Adds all that follows from the table of starts, which may have been merged from shards.
pub(super) fn conclude(fit: &mut Fit, has_folder: bool) {
    let tally = Tally::of(fit);
    let result = &mut fit.summary.result;
    let number = |key: &str| result[key].as_f64().unwrap_or(f64::NAN);
    let mut lines = vec![format!("objective {:.4}", number("objective"))];
    if number("nllh") != number("objective") {
        lines[0] += &format!(" ({:.4} without priors)", number("nllh"));
    }
    let measurements = count(number("measurements") as usize, "measurement");
    lines[0] += &format!(", chi2 {} from {measurements}", rounded(number("chi2")));
    if tally.starts == 0 {
        lines[0] += ", at the nominal values";
    } else {
        let (parameters, rest) = fit.answer.split_once("\n\n").unwrap_or((&fit.answer, ""));
        let is_cut = has_folder && parameters.lines().count() > MOST_LISTED;
        lines
            .extend(parameters.lines().filter(|line| !is_cut || line.ends_with(" bound")).map(str::to_owned));
        lines.extend(
            is_cut.then(|| format!("  {PARAMETERS} has all {} estimates", parameters.lines().count())),
        );
        lines.extend(tally.lines());
        lines.extend(rest.lines().map(str::to_owned));
    }
    for (stop, starts) in Stop::ALL.iter().zip(tally.by_stop) {
        result[stop.name().replace('-', "_")] = starts.into();
    }
    result["starts"] = tally.starts.into();
    result["reached_best"] = tally.reached.into();
    result["iterations"] = tally.iterations.into();
    fit.answer = lines.join("\n");
}

#[derive(Default)]
struct Tally {
    starts: usize,
    by_stop: [usize; Stop::ALL.len()],
    iterations: u64,
    best_stop: Option<Stop>,
    /// The starts that have reached the best value.
    reached: usize,
    /// How many starts reached the best value independently. Each start from a random point counts. A group in which only
    /// other starts reached the value counts once.
    independent: usize,
}

impl Tally {
    fn of(fit: &Fit) -> Self {
        let Some(table) = fit.table(STARTS) else { return Self::default() };
        let [_, objective, status, iterations, _, group, parent] =
            std::array::from_fn::<_, { OF_STARTS.len() }, _>(|place| &table.columns[place].cells);
        let mut tally = Self { starts: table.row_count(), ..Self::default() };
        let (mut groups, mut groups_with_drawn) = (BTreeSet::new(), BTreeSet::new());
        for row in 0..tally.starts {
            let stop = Stop::ALL.into_iter().find(|stop| status.get(row) == Value::Text(stop.name()));
            stop.into_iter().for_each(|stop| tally.by_stop[stop as usize] += 1);
            tally.best_stop = tally.best_stop.or(stop);
            tally.iterations += iterations.get(row).real() as u64;
            if objective.get(row).real() <= objective.get(0).real() + REACHED {
                tally.reached += 1;
                groups.insert(group.get(row).real() as u64);
                if parent.get(row).real() == 0.0 {
                    tally.independent += 1;
                    groups_with_drawn.insert(group.get(row).real() as u64);
                }
            }
        }
        tally.independent += groups.len() - groups_with_drawn.len();
        tally
    }

    fn lines(&self) -> Vec<String> {
        let Self { starts, reached, independent, .. } = *self;
        let mut lines = vec![format!("{reached} of {} reached this objective", count(starts, "start"))];
        if 1 < independent && independent < reached {
            lines[0] += &format!(", {independent} of them independently");
        }
        let failed = self.by_stop[Stop::Failed as usize];
        lines.extend(
            (failed > 0)
                .then(|| format!("{} found no point with a finite objective", count(failed, "start"))),
        );
        if independent == 1 {
            lines.push(
                "no independent start confirms it, so a better optimum may exist: try more ‹starts›"
                    .to_owned(),
            );
        }
        lines.extend(match self.best_stop {
            Some(Stop::Iterations) => Some("the best start was still descending: raise ‹max-iterations›".to_owned()),
            Some(Stop::Stalled) => Some(
                "the best start stalled before its gradient vanished: the objective has a kink there, or needs a smaller ‹rtol›".to_owned(),
            ),
            _ => None,
        });
        lines
    }
}
