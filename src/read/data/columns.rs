//! What each column of a plain table of measurements holds, judging by its heading.

use super::ModelNames;
use crate::diagnostic::{Diagnostic, Findings, list_names};
use crate::model::data::{Data, Heading};
use crate::read::cells::Line;
use crate::read::infix::Text;
use crate::read::table::{TIME_WORDS, is_among};

/// Headings of a column that says which rows belong to one replicate.
const RUN_WORDS: [&str; 4] = ["run", "replicate", "rep", "id"];
/// Headings of columns that are for people. `set` numbers the parameter sets in the tables that `run` writes.
const REMARK_WORDS: [&str; 3] = ["note", "comment", "set"];
/// Words in brackets that make a column a statistic of measurements, and that are no units.
const STATISTIC_WORDS: [&str; 12] =
    ["sd", "s.d.", "std", "stdev", "se", "s.e.", "sem", "s.e.m.", "err", "error", "cv", "ci"];
/// The most columns of a table.
const MAX_COLUMNS: usize = 10_000;

/// The positions of the columns.
pub struct Columns {
    pub time: usize,
    pub run: Option<usize>,
    pub conditions: Vec<usize>,
    pub measured: Vec<Measured>,
}

pub struct Measured {
    /// An index into [`Data::measured`].
    pub index: usize,
    pub values: usize,
    pub deviations: Option<usize>,
}

/// The column of times or steps, if `cells` is a header.
pub fn time(cells: &[Text]) -> Option<usize> {
    fn word<'a>(cell: &Text<'a>) -> &'a str {
        cell.text.split(['(', '[']).next().unwrap_or_default().trim()
    }
    let named = |name| cells.iter().position(|cell| is_among(word(cell), &[name]));
    let first = cells.iter().position(|cell| !cell.is_empty())?;
    let start = word(&cells[first]).split(['_', ' ', '/']).next().unwrap_or_default();
    let is_time = is_among(start, &["time"]) || is_among(word(&cells[first]), &TIME_WORDS);
    named("time")
        .or(named("step"))
        .or(is_time.then_some(first))
        .or(cells.iter().position(|cell| cell.text == "t"))
}

/// `heading` without a unit such as that of `P (nM)`.
fn without_unit(heading: &str) -> &str {
    let Some((name, unit)) = heading.split_once(' ') else { return heading };
    let inner = unit.trim_start().strip_prefix(['(', '[']).and_then(|unit| unit.strip_suffix([')', ']']));
    let is_unit = inner.is_some_and(|inner| {
        !inner.contains(['(', '[']) && inner != "0" && !is_among(inner, &STATISTIC_WORDS)
    });
    if is_unit && name.ends_with(|c: char| c.is_alphanumeric() || "_])}".contains(c)) {
        name
    } else {
        heading
    }
}

/// The name of what a column of standard deviations belongs to, which is empty for the column before it. The flag says
/// whether the heading can mean nothing else.
fn deviations_of(heading: &str) -> Option<(&str, bool)> {
    const FORMS: [(&str, &str, bool); 6] = [
        ("", "-sd", true),
        ("", " sd", true),
        ("", " (sd)", true),
        ("sd(", ")", true),
        ("", "_sd", false),
        ("sd_", "", false),
    ];
    if heading.eq_ignore_ascii_case("sd") {
        return Some(("", false));
    }
    let lower = heading.to_ascii_lowercase();
    FORMS.into_iter().find_map(|(start, end, is_certain)| {
        let name = lower.strip_prefix(start)?.strip_suffix(end).filter(|name| !name.trim().is_empty())?;
        Some((heading[start.len()..][..name.len()].trim(), is_certain))
    })
}

/// The name by which a measured thing is known: the heading, or the first half of `NAME=FORMULA`.
pub fn name_of(heading: &str) -> &str {
    Text::new(heading, 0).definition().map_or(heading, |(name, _)| name.text)
}

impl Columns {
    /// Also gives the table's [`Data`] with its headings, and no rows yet.
    pub fn of(header: &Line, time: usize, names: &ModelNames, findings: &mut Findings) -> (Self, Data) {
        let heading = |column: usize, text: &str| {
            let start = header.cell(column).span().start;
            Heading { text: text.to_owned(), span: (start..start + text.len()).into() }
        };
        let mut columns = Self { time, run: None, conditions: Vec::new(), measured: Vec::new() };
        let (conditions, measured, settings, points) = Default::default();
        let mut data =
            Data { time: heading(time, header.cell(time).text), conditions, measured, settings, points };
        if header.cells.len() > MAX_COLUMNS {
            findings.push(Diagnostic::error(format!(
                "the table has more than the limit of {MAX_COLUMNS} columns"
            )));
            return (columns, data);
        }
        let texts = Vec::from_iter(header.cells.iter().map(|cell| without_unit(cell.text)));
        let things = Vec::from_iter(texts.iter().map(|text| text.strip_suffix("-mean").unwrap_or(text)));
        let mut deviations = Vec::new();
        for (column, &text) in texts.iter().enumerate().filter(|entry| entry.0 != time && !entry.1.is_empty())
        {
            let owner = deviations_of(text).filter(|&(name, is_certain)| {
                is_certain || name.is_empty() || things.iter().any(|thing| name_of(thing) == name)
            });
            let is_of_model = is_upper_case(text) || names.is_computed(text);
            if names.is_condition(text) {
                if data.conditions.iter().any(|earlier| earlier.text == text) {
                    findings.push(
                        Diagnostic::error(format!("`{text}` has two columns")).at(header.cell(column).span()),
                    );
                }
                columns.conditions.push(column);
                data.conditions.push(heading(column, text));
            } else if let Some((name, _)) = owner {
                deviations.push((column, name));
            } else if is_among(text, &RUN_WORDS) && columns.run.is_none() && !is_of_model {
                columns.run = Some(column);
            } else if !is_among(text, &REMARK_WORDS) || is_of_model {
                let known = data.measured.iter().position(|earlier| earlier.text == things[column]);
                let index = known.unwrap_or(data.measured.len());
                data.measured.extend(known.is_none().then(|| heading(column, things[column])));
                columns.measured.push(Measured { index, values: column, deviations: None });
            }
        }
        for (column, name) in deviations {
            if !columns.attach(column, name, &data) {
                let error = Diagnostic::error("these standard deviations have no column of measurements");
                let known = data.measured.iter().map(|heading| name_of(&heading.text));
                findings.push(
                    error.at(header.cell(column).span()).suggest(name, findings.worth_comparing(known)),
                );
            }
        }
        let with_units = Vec::from_iter(
            header.cells.iter().zip(&texts).filter(|(cell, text)| cell.text != **text).map(|it| it.0),
        );
        if let Some(first) = with_units.first() {
            let names = list_names(with_units.iter().map(|cell| cell.text));
            let warning = Diagnostic::warning(format!("units are not converted: {names}")).at(first.span());
            findings.push(warning.help("the numbers must be in the model's units"));
        }
        (columns, data)
    }

    /// Gives a column of standard deviations to the columns of `name` before it that have none, or else to those after it.
    fn attach(&mut self, column: usize, name: &str, data: &Data) -> bool {
        let previous = self.measured.iter().rfind(|it| it.values < column).map(|it| it.index);
        let is_owner = |it: &Measured| match name {
            "" => Some(it.index) == previous,
            name => [&data.measured[it.index].text, name_of(&data.measured[it.index].text)].contains(&name),
        };
        let is_free = |it: &Measured| it.deviations.is_none() && is_owner(it);
        let has_earlier = self.measured.iter().any(|it| it.values < column && is_free(it));
        let owners = self.measured.iter_mut().filter(|it| is_free(it) && (it.values < column) == has_earlier);
        owners.map(|it| it.deviations = Some(column)).count() > 0
    }
}

/// Proteins are called `SET`, `REP` and `RUN`, so a heading in capitals is left to the model. The exception is `ID`,
/// which is too common as a heading.
fn is_upper_case(text: &str) -> bool {
    text != "ID" && !text.contains(char::is_lowercase)
}
