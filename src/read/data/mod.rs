//! A plain table of measurements, and the `estimate` option that goes with it.

mod columns;
mod names;
mod network;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::{self, Line};
use super::infix::{self, Text};
use super::table::{self, DecimalMarks, MAX_TITLE_ROWS, SEPARATORS};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source, count};
use crate::model::data::{Data, Estimate, Point};
use columns::Columns;
pub use columns::name_of;
pub use names::ModelNames;
pub use network::{noise_level, problem, started};

/// Reading stops after this many faulty rows.
const MOST_FAULTS: usize = 20;

/// Reads all values of the `estimate` option. Each may be a list.
pub fn estimates(typed: &[String]) -> Result<Vec<Estimate>> {
    let mut all = Vec::<Estimate>::new();
    for item in typed.iter().flat_map(|list| infix::split(list)) {
        let one = estimate(item).map_err(|fault| Failure::usage(format!("‹estimate {item}›: {fault}")))?;
        if all.iter().any(|earlier| earlier.name == one.name) {
            return Err(Failure::usage(format!("‹estimate› names `{}` twice", one.name)));
        }
        all.push(one);
    }
    Ok(all)
}

/// Reads `NAME=LO:HI` or `NAME=LO:HI:log`.
pub fn estimate(typed: &str) -> Result<Estimate, String> {
    const FORM: &str = "expected a name and its bounds, as in `k=0:10` or `k=0.01:100:log`";
    let (name, range) = typed.split_once('=').filter(|parts| !parts.0.trim().is_empty()).ok_or(FORM)?;
    let (lower, upper, is_logarithmic) = match Vec::from_iter(range.split(':').map(str::trim))[..] {
        [lower, upper] | [lower, upper, "lin"] => (lower, upper, false),
        [lower, upper, "log" | "log10"] => (lower, upper, true),
        _ => return Err(FORM.to_owned()),
    };
    let bound = |text: &str| {
        text.parse()
            .ok()
            .filter(|bound: &f64| bound.is_finite())
            .ok_or(format!("`{text}` is not a finite number"))
    };
    let (lower, upper) = (bound(lower)?, bound(upper)?);
    if lower >= upper {
        return Err("the lower bound must be less than the upper".to_owned());
    }
    if is_logarithmic && lower <= 0.0 {
        return Err(
            "with `log` the bounds must be positive: they are plain values, not logarithms".to_owned()
        );
    }
    Ok(Estimate { name: name.trim().to_owned(), lower, upper, is_logarithmic })
}

/// Reads a table, and gives the warnings about it.
pub fn read(file: &Arc<Source>, names: &ModelNames) -> Result<(Data, Vec<Diagnostic>)> {
    let within = |all: Vec<Diagnostic>| all.into_iter().map(|one| one.within(file)).collect();
    match parse(file, names) {
        Ok((data, warnings)) => Ok((data, within(warnings))),
        Err(Failure::Faults(faults)) => Err(Failure::Faults(within(faults))),
        Err(other) => Err(other),
    }
}

fn parse(file: &Source, names: &ModelNames) -> Result<(Data, Vec<Diagnostic>)> {
    let (separator, header, time) = header(file)?;
    let mut findings = Findings::default();
    let (columns, data) = Columns::of(&header, time, names, &mut findings);
    let mut rows = Rows {
        columns,
        data,
        settings: HashMap::new(),
        repeats: HashMap::new(),
        runs: Vec::new(),
        marks: DecimalMarks::default(),
    };
    let lines = cells::lines(file, separator).filter(|line| line.number > header.number);
    let faults = lines.filter_map(|line| rows.read(&line, &header).err());
    faults.take(MOST_FAULTS).for_each(|fault| findings.push(fault));
    if let Some((line, message, help)) = rows.marks.doubt(separator) {
        let start = file.start() + file.offset(line as usize, 1);
        findings.push(Diagnostic::error(message).at((start..start).into()).help(help));
    }
    let data = rows.data;
    if data.points.is_empty() && !findings.has_errors() {
        let error = Diagnostic::error(format!("{} has no measurements", file.name)).at(data.time.span);
        findings.push(error.help("beside this column, give one for each thing that was measured"));
    }
    for (index, heading) in data.measured.iter().enumerate() {
        if !findings.has_errors() && data.points.iter().all(|point| point.measured != index) {
            let message = format!("the column `{}` has no measurements", heading.text);
            findings.push(Diagnostic::warning(message).at(heading.span));
        }
    }
    for (index, heading) in data.conditions.iter().enumerate() {
        if data.settings.iter().any(|setting| setting[index].is_nan()) {
            let warning =
                Diagnostic::warning(format!("where `{}` is blank, it has the model's value", heading.text));
            findings.push(warning.at(heading.span).help("a blank cell does not repeat the one above it"));
        }
    }
    Ok((data, findings.finish()?))
}

/// The separator, the header and its column of times. Titles may stand above the header.
fn header(file: &Source) -> Result<(u8, Line<'_>, usize)> {
    let mut without_rows = None;
    for separator in SEPARATORS {
        let mut lines = cells::lines(file, separator).take(MAX_TITLE_ROWS).peekable();
        while let Some(line) = lines.next() {
            let Some(time) = columns::time(&line.cells).filter(|_| line.cells.len() > 1) else { continue };
            if lines.peek().is_some_and(|next| cells::number(next.cell(time).text).is_some()) {
                return Ok((separator, line, time));
            }
            without_rows.get_or_insert((separator, line, time));
        }
    }
    without_rows.ok_or_else(|| {
        let error = Diagnostic::error(format!(
            "{} has no column `time` or `step` beside its measurements",
            file.name
        ));
        error.help("the header is `time`, and then the model's name for each thing that was measured").into()
    })
}

struct Rows<'a> {
    columns: Columns,
    data: Data,
    /// The index of each setting, by the bits of its values.
    settings: HashMap<Vec<u64>, usize>,
    /// How many points there are so far for a setting, a label, a measured thing and a time.
    repeats: HashMap<(usize, &'a str, usize, u64), usize>,
    /// The runs of each setting, by their label and their number among the repeats.
    runs: Vec<HashMap<(&'a str, usize), usize>>,
    marks: DecimalMarks,
}

impl<'a> Rows<'a> {
    fn read(&mut self, line: &Line<'a>, header: &Line) -> Result<(), Diagnostic> {
        let is_unnamed = |&column: &usize| header.cell(column).is_empty() && !line.cell(column).is_empty();
        if let Some(column) = (1..line.cells.len()).find(is_unnamed) {
            let error = Diagnostic::error("this cell has no heading").at(line.cell(column).span());
            return Err(error.help(format!("the header has {}", count(header.cells.len(), "cell"))));
        }
        let fault = |column: usize, message: String| {
            let label = format!("in the column `{}`", header.cell(column).text);
            Diagnostic::error(message).label(line.cell(column).span(), label)
        };
        let mut number = |column: usize| {
            let cell: Text = line.cell(column);
            match cells::number(cell.text) {
                _ if cells::is_blank(cell) => Ok(None),
                Some(value) if column == self.columns.time || table::number(cell.text).is_some() => {
                    self.marks.see(line.number, cell.text);
                    Ok(Some(value + 0.0))
                }
                _ => Err(fault(column, format!("`{}` is not a number", cell.text)).help(
                    "leave the cell blank where there is no value; a column headed `note` may hold anything",
                )),
            }
        };
        let mut values = Vec::new();
        for column in &self.columns.measured {
            let Some(value) = number(column.values)? else { continue };
            let sd = column.deviations.map(&mut number).transpose()?.flatten();
            if let Some(at) = column.deviations.filter(|_| sd.is_some_and(|sd| sd <= 0.0)) {
                let error = fault(at, "a standard deviation must be positive".to_owned());
                return Err(error.help("leave it blank to have it estimated, or leave out the measurement"));
            }
            values.push((column, value, sd));
        }
        if values.is_empty() {
            return Ok(());
        }
        let time = match number(self.columns.time)? {
            Some(time) if time >= 0.0 => time,
            Some(_) => {
                return Err(fault(
                    self.columns.time,
                    "the model starts at 0, so no time can be negative".to_owned(),
                ));
            }
            None => return Err(fault(self.columns.time, "this row has no time".to_owned())),
        };
        let setting = self.columns.conditions.iter().map(|&column| Ok(number(column)?.unwrap_or(f64::NAN)));
        let values_set = setting.collect::<Result<Vec<f64>, Diagnostic>>()?;
        let bits = values_set.iter().map(|value| value.to_bits()).collect();
        let setting = *self.settings.entry(bits).or_insert(self.data.settings.len());
        if setting == self.data.settings.len() {
            self.data.settings.push(values_set);
            self.runs.push(HashMap::new());
        }
        let label = self.columns.run.map_or("", |column| line.cell(column).text);
        for (column, value, sd) in values {
            let repeat = self.repeats.entry((setting, label, column.index, time.to_bits())).or_default();
            let runs = self.runs[setting].len();
            let run = *self.runs[setting].entry((label, *repeat)).or_insert(runs);
            *repeat += 1;
            let span = line.cell(column.values).span();
            self.data.points.push(Point { setting, run, measured: column.index, time, value, sd, span });
        }
        Ok(())
    }
}
