//! The tables that a picture of a fit needs: smooth curves of the best simulation, and what each experiment sets.

use std::collections::HashMap;

use super::Fit;
use super::tables::{reals, table, texts};
use crate::diagnostic::Result;
use crate::diagnostic::numbers::number;
use crate::engine::{OpenProblem, ProblemObjective};
use crate::model::expr::Expr;
use crate::model::problem::{Measurement, Problem};
use crate::results::columns::ColumnTable;

pub const FILES: [&str; 2] = ["curves.tsv", "inputs.tsv"];

/// A curve has about this many points, unless all curves together would have more than `MAX_ROWS`.
const POINTS: usize = 120;
const MAX_ROWS: usize = 50_000;

pub(super) fn add(fit: &mut Fit, objective: &ProblemObjective, point: &[f64]) -> Result<()> {
    let problem = objective.problem().problem();
    let column = problem.measurement_table.column("observableParameters");
    let overrides = |row: usize| column.map_or("", |column| &problem.measurement_table.rows[row][column][..]);
    let (origins, rows): (Vec<usize>, Vec<Measurement>) =
        rows_of_curves(problem, &overrides).into_iter().unzip();
    if let Some(values) = objective.simulate_more(point, &rows)? {
        let columns = vec![
            texts("observableId", rows.iter().map(|row| &problem.observables[row.observable].id[..])),
            texts("experiment", rows.iter().map(|row| &problem.experiments[row.experiment].id[..])),
            texts("observableParameters", origins.into_iter().map(overrides)),
            reals("time", rows.iter().map(|row| row.time)),
            reals("simulation", values),
        ];
        fit.tables.push((FILES[0].to_owned(), table(columns)));
    }
    fit.tables.push((FILES[1].to_owned(), inputs(objective.problem())));
    Ok(())
}

/// Copies of measurements at many times, each after the row that it is a copy of. There is a curve for each observable,
/// experiment and `overrides` that is measured at several times.
fn rows_of_curves<'a>(problem: &Problem, overrides: &dyn Fn(usize) -> &'a str) -> Vec<(usize, Measurement)> {
    let mut measured_times =
        Vec::from_iter(problem.experiments.iter().map(|experiment| vec![experiment.start()]));
    // For each curve, its first row, and the least and the greatest of its times.
    let (mut curves, mut place_of) = (Vec::<(usize, f64, f64)>::new(), HashMap::new());
    for (row, own) in problem.measurements.iter().enumerate().filter(|own| own.1.time.is_finite()) {
        measured_times[own.experiment].push(own.time);
        let place = *place_of.entry((own.observable, own.experiment, overrides(row))).or_insert(curves.len());
        curves.extend((place == curves.len()).then_some((row, own.time, own.time)));
        curves[place] = (curves[place].0, curves[place].1.min(own.time), curves[place].2.max(own.time));
    }
    curves.retain(|&(_, first, last)| first < last);
    let points = POINTS.min(MAX_ROWS / curves.len().max(1));
    let times = Vec::from_iter(measured_times.into_iter().map(|times| refined(times, points)));
    let rows = curves.into_iter().flat_map(|(row, _, last)| {
        let own = &problem.measurements[row];
        let times = times[own.experiment].iter().take_while(move |&&time| time <= last);
        times.map(move |&time| (row, Measurement { time, ..own.clone() }))
    });
    rows.collect()
}

/// `times` with about `points` new times between them. Half of the new times are spread evenly. The rest are shared
/// equally among the intervals, because people measure closely where much happens.
fn refined(mut times: Vec<f64>, points: usize) -> Vec<f64> {
    times.sort_by(f64::total_cmp);
    times.dedup();
    let (span, intervals) = (times[times.len() - 1] - times[0], times.len() as f64 - 1.0);
    let within = |pair: &[f64]| {
        let (start, length) = (pair[0], pair[1] - pair[0]);
        let parts = (points as f64 / 2.0 * (length / span + 1.0 / intervals)).round().max(1.0);
        (0..parts as usize).map(move |part| start + length * part as f64 / parts)
    };
    times.windows(2).flat_map(within).chain(times.last().copied()).collect()
}

/// A row for each change of each experiment, or one without a target if it has none.
fn inputs(open: &OpenProblem) -> ColumnTable {
    let (problem, mut rows) = (open.problem(), Vec::new());
    for experiment in &problem.experiments {
        let (earlier, row) =
            (rows.len(), |target, value| [experiment.id.clone(), experiment.name.clone(), target, value]);
        for period in &experiment.periods {
            let when = match period.start {
                f64::NEG_INFINITY => " (before)".to_owned(),
                start if start == experiment.start() => String::new(),
                start => format!(" (at {})", number(start)),
            };
            rows.extend(period.changes.iter().map(|change| {
                let value = match change.value.expr {
                    Expr::Number(value) => number(value),
                    _ => {
                        let (file, bytes) = open.source().locate(change.value.span);
                        file.text.get(bytes).unwrap_or_default().to_owned()
                    }
                };
                row(format!("{}{when}", problem.network[change.target].name), value)
            }));
        }
        rows.extend((rows.len() == earlier).then(|| row(String::new(), String::new())));
    }
    let column = |(place, name): (usize, &str)| texts(name, rows.iter().map(|row| &row[place][..]));
    table(["experiment", "name", "target", "value"].into_iter().enumerate().map(column).collect())
}
