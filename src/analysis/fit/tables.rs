//! The tables of a fit: the best parameters and their simulation in PEtab's form, the residuals, and every start.

use super::Fit;
use crate::analysis::search::Outcome;
use crate::engine::{OpenProblem, Simulation};
use crate::model::problem::TextTable;
use crate::results::columns::{Cells, Column, ColumnTable};
use crate::results::{Kind, Value};

pub const PARAMETERS: &str = "parameters.tsv";
pub const SIMULATION: &str = "simulation.tsv";
pub const RESIDUALS: &str = "residuals.tsv";
pub const STARTS: &str = "starts.tsv";
pub const FILES: [&str; 4] = [PARAMETERS, SIMULATION, RESIDUALS, STARTS];

/// The columns of `starts.tsv` before those of the estimated parameters.
pub const OF_STARTS: [&str; 7] =
    ["start", "objective", "status", "iterations", "initial-objective", "group", "parent"];

fn column<'a>(name: &str, kind: Kind, values: &mut dyn Iterator<Item = Value<'a>>) -> Column {
    let mut cells = Cells::of_kind(kind);
    values.for_each(|value| cells.push(value));
    Column { name: name.to_owned(), kind, cells }
}

pub fn reals(name: &str, values: impl IntoIterator<Item = f64>) -> Column {
    Column { name: name.to_owned(), kind: Kind::Real, cells: Cells::Reals(values.into_iter().collect()) }
}

pub fn texts<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Column {
    column(name, Kind::Text, &mut values.map(Value::Text))
}

pub fn wholes(name: &str, values: impl Iterator<Item = u32>) -> Column {
    column(name, Kind::Index, &mut values.map(|value| Value::Whole(value.into())))
}

pub fn table(columns: Vec<Column>) -> ColumnTable {
    let rows = columns.first().map_or(0, |column| match &column.cells {
        Cells::Reals(values) => values.len(),
        Cells::Unsigned { values, .. } => values.len(),
        Cells::Signed(values) => values.len(),
        Cells::Text(categories) => categories.codes.len(),
    });
    ColumnTable::new(columns, vec![0; rows])
}

/// One of the problem's own tables, with `new` in the place of the column `old`, or else at the end.
fn rewritten(original: &TextTable, old: &str, new: Column) -> ColumnTable {
    let copy = |(place, name): (usize, &String)| {
        // The new column has decimal points, and a table that mixes both marks could not be read again.
        let has_numbers = ["time", "lowerBound", "upperBound"].contains(&&name[..]);
        let has_lists = name.ends_with("Parameters");
        let copies = original.rows.iter().map(|row| match has_numbers || has_lists {
            true => row[place].replace(',', "."),
            false => row[place].clone(),
        });
        let copies = Vec::from_iter(copies);
        let cells = || copies.iter().map(String::as_str);
        let numbers: Option<Vec<f64>> = cells().map(|cell| cell.parse().ok()).collect();
        match numbers.filter(|_| has_numbers) {
            Some(numbers) => reals(name, numbers),
            None => texts(name, cells()),
        }
    };
    let mut columns = Vec::from_iter(original.columns.iter().enumerate().map(copy));
    match original.column(old) {
        Some(place) => columns[place] = new,
        None => columns.push(new),
    }
    table(columns)
}

/// A row for each measurement, with its simulation.
pub fn residuals(open: &OpenProblem, simulated: &Simulation) -> ColumnTable {
    let problem = open.problem();
    let rows = || problem.measurements.iter();
    table(vec![
        texts("observableId", rows().map(|row| &problem.observables[row.observable].id[..])),
        texts("experiment", rows().map(|row| &problem.experiments[row.experiment].id[..])),
        reals("time", rows().map(|row| row.time)),
        reals("measurement", rows().map(|row| row.value)),
        reals("simulation", simulated.values.clone()),
        reals("sigma", simulated.sigmas.clone()),
        reals("residual", simulated.residuals.clone()),
        texts("scale", rows().map(|row| problem.observables[row.observable].transformation.name())),
    ])
}

pub(super) fn add_best(fit: &mut Fit, open: &OpenProblem, point: &[f64], simulated: &Simulation) {
    let (problem, mut estimates) = (open.problem(), open.unscaled(point).into_iter());
    let values = problem.parameters.iter().map(|parameter| {
        parameter.is_estimated.then(|| estimates.next()).flatten().unwrap_or(parameter.nominal)
    });
    let simulation = reals("simulation", simulated.values.clone());
    fit.tables.extend([
        (
            PARAMETERS.to_owned(),
            rewritten(&problem.parameter_table, "nominalValue", reals("nominalValue", values)),
        ),
        (SIMULATION.to_owned(), rewritten(&problem.measurement_table, "measurement", simulation)),
        (RESIDUALS.to_owned(), residuals(open, simulated)),
    ]);
}

/// The heading of a parameter. It gets an underscore if one of its table's `own` columns has that name.
pub fn heading(id: &str, own: &[&str]) -> String {
    if own.contains(&id) { format!("{id}_") } else { id.to_owned() }
}

/// Starts and groups are numbered from 1, and a start that was drawn has the parent 0.
pub(super) fn add_starts(fit: &mut Fit, open: &OpenProblem, outcomes: &[Outcome]) {
    let [start, objective, status, iterations, initial, group, parent] = OF_STARTS;
    let optima = || outcomes.iter().map(|outcome| &outcome.optimum);
    let mut columns = vec![
        wholes(start, outcomes.iter().map(|outcome| outcome.start + 1)),
        reals(objective, optima().map(|optimum| optimum.value)),
        texts(status, optima().map(|optimum| optimum.stop.name())),
        wholes(iterations, optima().map(|optimum| optimum.iterations)),
        reals(initial, optima().map(|optimum| optimum.initial_value)),
        wholes(group, outcomes.iter().map(|outcome| outcome.group + 1)),
        wholes(parent, outcomes.iter().map(|outcome| outcome.parent.map_or(0, |parent| parent + 1))),
    ];
    let points = Vec::from_iter(optima().map(|optimum| open.unscaled(&optimum.point)));
    for (index, parameter) in open.problem().estimated().enumerate() {
        columns.push(reals(&heading(&parameter.id, &OF_STARTS), points.iter().map(|point| point[index])));
    }
    fit.tables.push((STARTS.to_owned(), table(columns)));
}
