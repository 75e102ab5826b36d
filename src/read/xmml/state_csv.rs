//! State files as tables: an agent a row, and a variable or one of its numbers a column.

use std::collections::{BTreeSet, HashSet};
use std::io::{BufRead, Read};

use super::state::{Loader, MAX_TOKEN_BYTES, Place};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names, near};
use crate::model::agents::{AgentModel, SUGGESTED_PARTS, find_part};
use crate::read::table::{DecimalMarks, MAX_TITLE_ROWS, MISSING, SEPARATORS, in_plain_notation, is_numeric};

/// Headings for an agent's type and its state. Snapshots write the first of each list. The others are accepted
/// unless they name a variable.
const TYPE_COLUMNS: [&str; 4] = ["agent.type", "agent", "name", "xagent"];
const STATE_COLUMNS: [&str; 2] = ["agent.state", "state"];
/// A misspelt heading is compared with at most this many names.
const MOST_SUGGESTIONS: usize = 1000;
/// A double holds every whole number below this.
const EXACT_IN_DOUBLE: f64 = 9e15;

fn is_variable(model: &AgentModel, name: &str) -> bool {
    model.agents.iter().any(|agent| find_part(&agent.variables, name).is_some())
}

/// The model's spelling of a heading, if exactly one name matches it when case is ignored.
fn respelt(model: &AgentModel, heading: &str) -> String {
    let (stem, part) = heading.split_at(heading.find(['.', '[']).unwrap_or(heading.len()));
    let variables = model.agents.iter().flat_map(|agent| &agent.variables);
    let like = variables.filter(|variable| variable.name.eq_ignore_ascii_case(stem));
    let mut like: BTreeSet<_> =
        like.map(|variable| variable.name.clone() + &part.to_ascii_lowercase()).collect();
    if like.is_empty() {
        let columns = TYPE_COLUMNS.into_iter().chain(STATE_COLUMNS);
        like.extend(columns.filter(|column| column.eq_ignore_ascii_case(heading)).map(str::to_owned));
    }
    like.pop_first().filter(|_| like.is_empty()).unwrap_or(heading.to_owned())
}

/// Tries a line as the header. Returns how many of its cells are names that the model knows, its separator, and
/// the cells.
fn as_header(model: &AgentModel, line: &str) -> Option<(usize, u8, Vec<String>)> {
    let split = |separator| {
        let cells = cells(line.trim_start_matches("# "), separator);
        let names: Vec<_> = cells.into_iter().map(|cell| respelt(model, cell)).collect();
        let is_known = |name: &&String| is_variable(model, name) || TYPE_COLUMNS.contains(&&name[..]);
        (names.iter().filter(is_known).count(), separator, names)
    };
    let (known, separator, names) = SEPARATORS.into_iter().rev().map(split).max_by_key(|split| split.0)?;
    // Words between spaces are a title, unless they are all names.
    (known > 0 && (separator != b' ' || known == names.len())).then_some((known, separator, names))
}

/// Splits one line into cells. Lines are split separately, so that a stray quote in a title cannot swallow the
/// rows below it.
fn cells(line: &str, separator: u8) -> Vec<&str> {
    let mut is_quoted = false;
    let cells = line.split(move |c| {
        is_quoted ^= c == '"';
        c == char::from(separator) && !is_quoted
    });
    cells
        .map(|cell| cell.trim().trim_matches('"').trim())
        .filter(|cell| separator != b' ' || !cell.is_empty())
        .collect()
}

pub fn read(mut reader: impl BufRead, loader: &mut Loader) -> Result<()> {
    let (model, name) = (loader.model, loader.name.clone());
    let mut lines = std::iter::from_fn(|| {
        let mut line = String::new();
        let read = reader.by_ref().take(MAX_TOKEN_BYTES).read_line(&mut line);
        // Old editors end lines with a carriage return alone.
        let lines =
            line.trim_end_matches(['\r', '\n', '\x1a']).split('\r').map(|line| Ok(line.to_owned())).collect();
        match read {
            Ok(0) => None,
            Ok(_) => Some(lines),
            Err(error) => Some(vec![Err(Failure::new(format!("cannot read {name}: {error}")))]),
        }
    })
    .flatten()
    .zip(1..);
    // A title may contain a name too, so the header is the first line with the most known names before any row of
    // numbers.
    let (mut head, mut best) = (Vec::new(), None::<(usize, u8, Vec<String>)>);
    for (line, number) in lines.by_ref().take(MAX_TITLE_ROWS) {
        let line = line?;
        match as_header(model, &line).filter(|found| best.as_ref().is_none_or(|best| found.0 > best.0)) {
            Some(better) => (head, best) = (Vec::new(), Some(better)),
            None => head.push((line, number)),
        }
        let is_row = |best: &(usize, u8, Vec<String>), line: &str| {
            let cells = cells(line, best.1);
            cells.len() == best.2.len() && best.0 > 1 && cells.into_iter().any(is_numeric)
        };
        if best.as_ref().zip(head.last()).is_some_and(|(best, last)| is_row(best, &last.0)) {
            break;
        }
    }
    let Some((_, separator, header)) = best else {
        let known =
            list_names(model.agents.iter().flat_map(|agent| &agent.variables).map(|variable| &variable.name));
        let error = Diagnostic::error(format!(
            "{name} is neither XML nor a table with the model's variables for a header"
        ));
        return Err(error
            .help(format!("the variables are {known}; a vector's columns are `v.x`, and an array's `v[0]`"))
            .into());
    };
    let column = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| header.iter().position(|own| own == name).filter(|_| !is_variable(model, name)))
    };
    let (type_column, state_column) = (column(&TYPE_COLUMNS), column(&STATE_COLUMNS));
    if type_column.is_none() && model.agents.len() > 1 {
        let error = Diagnostic::error(format!("{name} does not say of which type each agent is"));
        return Err(error.help("add a column `agent.type`").into());
    }
    let mut seen = HashSet::new();
    for (place, heading) in header.iter().enumerate().filter(|(_, heading)| !heading.is_empty()) {
        if !seen.insert(heading) {
            return Err(Failure::new(format!("{name}: `{heading}` heads two columns")));
        } else if !is_variable(model, heading) && ![type_column, state_column].contains(&Some(place)) {
            let variables = model.agents.iter().flat_map(|agent| &agent.variables);
            let meant = near::aside(
                heading,
                variables.flat_map(|variable| variable.parts().take(SUGGESTED_PARTS)).take(MOST_SUGGESTIONS),
            );
            loader.warn(format!(
                "the column `{heading:.60}` is no variable of an agent, and is left out{meant}"
            ));
        }
    }
    let parts: Vec<Vec<_>> = model
        .agents
        .iter()
        .map(|agent| header.iter().map(|name| find_part(&agent.variables, name)).collect())
        .collect();

    let names_variable: Vec<bool> = header.iter().map(|heading| is_variable(model, heading)).collect();

    let mut marks = DecimalMarks::default();
    for (line, number) in head.into_iter().map(|(line, number)| (Ok(line), number)).chain(lines) {
        let line = line?;
        let fault = |problem: String| Failure::new(format!("{name}, line {number}: {problem}"));
        let mut cells = cells(&line, separator);
        // R's `write.table` starts a row with its number in quotes, and leaves no cell for that in the header.
        if cells.len() == header.len() + 1
            && line.starts_with('"')
            && cells[0].parse::<u64>().is_ok()
            && !cells[header.len()].is_empty()
        {
            cells.remove(0);
        }
        let is_remark = line.starts_with("# ") || line.starts_with("```");
        let is_header =
            cells.len() == header.len() && cells.iter().zip(&header).all(|(a, b)| a.eq_ignore_ascii_case(b));
        if cells.iter().all(|cell| cell.is_empty()) || is_remark || is_header {
            continue;
        } else if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(fault("it has more cells than the header; if a comma is a decimal mark here, put semicolons between the cells".to_owned()));
        } else if cells.len() <= header.iter().rposition(|heading| !heading.is_empty()).unwrap_or(0) {
            return Err(fault("it has fewer cells than the header".to_owned()));
        }
        let Some(agent) = type_column.map_or(Some(0), |column| loader.agent(cells[column])) else { continue };
        let (row, layout) =
            loader.add(agent, state_column.map_or("", |column| cells[column])).map_err(fault)?;
        for ((part, cell), heading) in
            parts[agent].iter().zip(&cells).zip(&header).filter(|((_, cell), _)| !cell.is_empty())
        {
            let Some((variable, part)) = *part else { continue };
            let scalar = model.agents[agent].variables[variable].kind.scalar;
            let place = &mut row[layout.row.offsets[variable] + part * scalar.bytes()..];
            let text = in_plain_notation(cell);
            // A table's whole numbers are decimal, and a spreadsheet may write them as `1E+06`.
            let outcome = match text.parse::<f64>() {
                Ok(value) if !scalar.is_real() && value.abs() < EXACT_IN_DOUBLE && !cell.contains(',') => {
                    scalar.put(value, place)
                }
                Ok(_) if !scalar.is_real() && cell.contains(',') => {
                    Err(format!("`{cell}` is no whole number"))
                }
                Err(_) if text.matches('.').count() > 1 => {
                    Err(format!("`{cell:.40}` is no number; write it with no mark between thousands"))
                }
                _ => scalar.parse(&text, place),
            };
            outcome.map_err(|problem| fault(format!("`{heading}`: {problem}")))?;
            marks.see(number, cell);
        }
        // R writes NA, and pandas may write NaN, where an agent has no such variable.
        for (column, cell) in cells.iter().enumerate().take(header.len()) {
            if names_variable[column]
                && parts[agent][column].is_none()
                && !cell.is_empty()
                && !MISSING.contains(cell)
            {
                loader.leave_out(Place::Agent(agent), &header[column]);
            }
        }
    }
    marks.doubt(separator).map_or(Ok(()), |(line, what, help)| {
        Err(Diagnostic::error(format!("{name}, line {line}: {what}")).help(help).into())
    })
}
