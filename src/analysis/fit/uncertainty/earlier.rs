//! The folder of a finished fit, from which profiles and samples go on without a new search.

use std::iter::repeat;
use std::path::{Path, PathBuf};

use super::Section;
use crate::analysis::fit::folder::earlier_summary;
use crate::analysis::fit::tables::{OF_STARTS, STARTS, heading, reals, table, texts};
use crate::analysis::optimiser::{Optimum, Stop};
use crate::analysis::search::Outcome;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::{OpenProblem, RunControl};
use crate::files::log::FileLog;
use crate::read;
use crate::results::Value;
use crate::results::columns::{Cells, ColumnTable};

/// The key under which a section of the summary names the problem that it is of.
pub const FINGERPRINT: &str = "problem";
/// The best start's objective may have changed by this much, as with other tolerances.
const MAX_DRIFT: f64 = 0.1;

pub struct EarlierFit {
    folder: PathBuf,
    summary: serde_json::Value,
    /// The best first.
    pub outcomes: Vec<Outcome>,
}

impl EarlierFit {
    pub fn read(folder: &Path, open: &OpenProblem) -> Result<Self> {
        let (path, ids) = (
            folder.join(STARTS),
            Vec::from_iter(super::ids(open).into_iter().map(|id| heading(id, &OF_STARTS))),
        );
        let starts = read_table(&path).map_err(|cause| {
            let error = Diagnostic::error(format!("‹from›: {cause}"));
            error.help("name the folder that ‹output› had in a fit that has finished")
        })?;
        let names = Vec::from_iter(starts.columns.iter().map(|column| &column.name[..]));
        let theirs = names
            .strip_prefix(&OF_STARTS)
            .ok_or_else(|| refusal(folder, "its table of starts has other columns"))?;
        if let Some(id) = ids.iter().find(|id| !theirs.contains(&&id[..])) {
            return Err(refusal(folder, &format!("it did not estimate `{id}`")));
        }
        if let Some(name) = theirs.iter().find(|&name| !ids.iter().any(|id| id == name)) {
            return Err(refusal(folder, &format!("it also estimated `{name}`")));
        }
        let places = Vec::from_iter(ids.iter().filter_map(|id| names.iter().rposition(|name| name == id)));
        let outcome = |row: usize| {
            let cell = |column: usize| starts.columns[column].cells.get(row);
            let [start, value, _, iterations, initial_value, group, parent] =
                std::array::from_fn(|at| cell(at).real());
            let values = Vec::from_iter(places.iter().map(|&place| cell(place).real()));
            let stop = Stop::ALL.into_iter().find(|stop| cell(2) == Value::Text(stop.name()));
            let stop = stop.filter(|_| !value.is_nan() && values.iter().all(|value| value.is_finite()))?;
            let (point, iterations) = (scaled(open, &values), iterations as u32);
            let [start, group, parent] = [start, group, parent].map(|number| (number as u32).checked_sub(1));
            Some(Outcome {
                start: start?,
                group: group?,
                parent,
                optimum: Optimum { point, value, initial_value, iterations, stop },
            })
        };
        let outcomes: Option<Vec<_>> = (0..starts.row_count()).map(outcome).collect();
        let is_ranked = |all: &Vec<Outcome>| all.is_sorted_by(|a, b| a.optimum.value <= b.optimum.value);
        let outcomes = outcomes
            .filter(is_ranked)
            .ok_or_else(|| refusal(folder, "its table of starts has been changed"))?;
        if !outcomes.first().is_some_and(|best| best.optimum.value.is_finite()) {
            return Err(refusal(folder, "it has no starts"));
        }
        Ok(Self { folder: folder.to_owned(), summary: earlier_summary(folder), outcomes })
    }

    pub fn seed(&self) -> Option<u64> {
        self.summary["seed"].as_u64()
    }

    /// Refuses the fit if its best start now has another objective.
    pub fn check_objective(&self, now: f64) -> Result<()> {
        let then = self.outcomes[0].optimum.value;
        match (now - then).abs() <= MAX_DRIFT {
            true => Ok(()),
            false => Err(refusal(
                &self.folder,
                &format!("its best objective was {then:.4}, and is {now:.4} in this problem"),
            )),
        }
    }

    /// The earlier fit's profiles or sample, if it has them and they are of the same problem.
    pub(super) fn section(
        &self,
        key: &'static str,
        tables: &[&str],
        fingerprint: &str,
        control: &dyn RunControl,
    ) -> Option<Section> {
        let summary = Some(&self.summary["result"][key]).filter(|summary| summary.is_object())?.clone();
        let read = |name: &&str| read_table(&self.folder.join(name)).map(|table| ((*name).to_owned(), table));
        let tables = match summary[FINGERPRINT] == fingerprint {
            true => tables.iter().map(read).collect(),
            false => Err("the problem's files or options have changed".to_owned()),
        };
        let warn = |cause: &String| {
            let message = format!("the {key} in {} is left out of this fit: {cause}", self.folder.display());
            control.diagnostics(&[Diagnostic::warning(message)]);
        };
        Some(Section { key, summary, tables: tables.inspect_err(warn).ok()?, lines: Vec::new() })
    }
}

fn refusal(folder: &Path, reason: &str) -> Failure {
    let error =
        Diagnostic::error(format!("‹from›: cannot go on from the fit in {}: {reason}", folder.display()));
    error.help("give the problem and the options of that fit, or leave out ‹from› to search anew").into()
}

/// A point within the bounds that has these values. They come back to the last bit if a point has given them.
pub fn scaled(open: &OpenProblem, values: &[f64]) -> Vec<f64> {
    let near =
        open.problem().estimated().zip(values).map(|(parameter, &value)| parameter.scale.scaled(value));
    let mut point = Vec::from_iter(near);
    // Rounding may have moved an entry to a neighbouring number.
    for steps in [1, -1, 2, -2] {
        let moved = Vec::from_iter(
            point.iter().map(|entry| f64::from_bits(entry.to_bits().wrapping_add_signed(steps))),
        );
        let (now, then) = (open.unscaled(&point), open.unscaled(&moved));
        (0..point.len())
            .filter(|&at| now[at] != values[at] && then[at] == values[at])
            .for_each(|at| point[at] = moved[at]);
    }
    point
        .iter()
        .zip(open.priors().bounds())
        .map(|(entry, &[lower, upper])| entry.max(lower).min(upper))
        .collect()
}

/// Reads a table that a fit has written. A column holds text if its first cell is no number.
fn read_table(path: &Path) -> Result<ColumnTable, String> {
    let cause =
        |failure: Failure| String::from_iter(failure.diagnostics().iter().map(|one| &one.message[..]));
    let file = read::table::load(path, &FileLog::default()).map_err(cause)?.0;
    let mut rows = read::table::headed_rows(&file.text);
    let mut columns = Vec::from_iter(rows.next().unwrap_or_default().1.iter().map(|name| reals(name, [])));
    for (index, (line, cells)) in rows.enumerate() {
        let fault = |what: String| Err(format!("cannot read {}: {what}", file.name));
        if cells.len() > columns.len() {
            return fault(format!("line {line} has more cells than the header"));
        }
        for (column, cell) in columns.iter_mut().zip(cells.iter().map(String::as_str).chain(repeat(""))) {
            match (cell.parse().or_else(|_| read::table::in_plain_notation(cell).parse()), &column.cells) {
                (Ok(real), Cells::Reals(_)) => column.cells.push(Value::Real(real)),
                (_, Cells::Text(_)) => column.cells.push(Value::Text(cell)),
                _ if index == 0 => *column = texts(&column.name, std::iter::once(cell)),
                _ => return fault(format!("`{cell}` in line {line} is not a number")),
            }
        }
    }
    Ok(table(columns))
}
