//! State files as tables: an agent a row, and a variable or one of its numbers a column.

use std::io::{BufRead, Read};

use super::state::{LONGEST_PIECE, Loader};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names, near};
use crate::model::agents::{Society, find_part};

const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// The header is looked for among this many lines.
const MOST_TITLE_LINES: usize = 200;
/// The first of each is what snapshots write. The others serve unless they name a variable.
const TYPE_COLUMNS: [&str; 4] = ["agent.type", "agent", "name", "xagent"];
const STATE_COLUMNS: [&str; 2] = ["agent.state", "state"];

fn is_variable(society: &Society, name: &str) -> bool {
    society.agents.iter().any(|agent| find_part(&agent.variables, name).is_some())
}

fn may_be_thousands(cell: &str) -> bool {
    let parts = cell.trim_start_matches(['-', '+']).split_once(',');
    parts.is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}

/// Splits lines one by one, so that a title's stray quote cannot swallow the rows below it.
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
    let (society, name) = (loader.society, loader.name.clone());
    let mut lines = std::iter::from_fn(|| {
        let mut line = String::new();
        let read = reader.by_ref().take(LONGEST_PIECE).read_line(&mut line);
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
    let is_known = |cell: &&&str| is_variable(society, cell) || TYPE_COLUMNS.contains(cell);
    let header = lines.by_ref().take(MOST_TITLE_LINES).find_map(|(line, _)| {
        let line = line.ok()?;
        let splits = SEPARATORS.map(|separator| (separator, cells(line.trim_start_matches("# "), separator)));
        let (separator, names) =
            splits.into_iter().rev().max_by_key(|(_, names)| names.iter().filter(is_known).count())?;
        let (known, filled) =
            (names.iter().filter(is_known).count(), names.iter().filter(|name| !name.is_empty()).count());
        // Words between spaces are a title, unless they are all names.
        let is_header = known > 0 && (separator != b' ' || known == filled);
        is_header.then(|| (separator, names.into_iter().map(str::to_owned).collect::<Vec<_>>()))
    });
    let Some((separator, header)) = header else {
        let known = list_names(
            society.agents.iter().flat_map(|agent| &agent.variables).map(|variable| &variable.name),
        );
        let error = Diagnostic::error(format!(
            "{name} is neither XML nor a table with the model's variables for a header"
        ));
        return Err(error
            .help(format!("the variables are {known}; a vector's columns are `v.x`, and an array's `v[0]`"))
            .into());
    };
    let column = |names: &[&str]| {
        names.iter().find_map(|name| {
            header.iter().position(|own| own == name).filter(|_| !is_variable(society, name))
        })
    };
    let (type_column, state_column) = (column(&TYPE_COLUMNS), column(&STATE_COLUMNS));
    if type_column.is_none() && society.agents.len() > 1 {
        let error = Diagnostic::error(format!("{name} does not say of which type each agent is"));
        return Err(error.help("add a column `agent.type`").into());
    }
    for (place, heading) in header.iter().enumerate().filter(|(_, heading)| !heading.is_empty()) {
        if header[..place].contains(heading) {
            return Err(Failure::new(format!("{name}: `{heading}` heads two columns")));
        } else if !is_variable(society, heading) && ![type_column, state_column].contains(&Some(place)) {
            let variables = society.agents.iter().flat_map(|agent| &agent.variables);
            let meant =
                near::aside(heading, variables.flat_map(|variable| variable.parts().take(16)).take(1000));
            loader.warn(format!(
                "the column `{heading:.60}` is no variable of an agent, and is left out{meant}"
            ));
        }
    }
    let parts: Vec<Vec<_>> = society
        .agents
        .iter()
        .map(|agent| header.iter().map(|name| find_part(&agent.variables, name)).collect())
        .collect();

    for (line, number) in lines {
        let line = line?;
        let fault = |problem: String| Failure::new(format!("{name}, line {number}: {problem}"));
        let cells = cells(&line, separator);
        if cells.iter().all(|cell| cell.is_empty()) || line.starts_with("# ") || cells == header {
            continue;
        } else if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(fault("it has more cells than the header; if a comma is a decimal mark here, put semicolons between the cells".to_owned()));
        } else if cells.len() <= header.iter().rposition(|heading| !heading.is_empty()).unwrap_or(0) {
            return Err(fault("it has fewer cells than the header".to_owned()));
        }
        let Some(agent) = type_column.map_or(Some(0), |column| loader.agent(cells[column])) else { continue };
        let (row, shape) =
            loader.add(agent, state_column.map_or("", |column| cells[column])).map_err(fault)?;
        for ((part, cell), heading) in
            parts[agent].iter().zip(&cells).zip(&header).filter(|((_, cell), _)| !cell.is_empty())
        {
            let Some((variable, part)) = *part else { continue };
            let scalar = society.agents[agent].variables[variable].kind.scalar;
            let place = &mut row[shape.row.offsets[variable] + part * scalar.bytes()..];
            let text = cell.replace(',', ".").replace('−', "-");
            // A table's whole numbers are decimal, and a spreadsheet may write them as `1E+06`.
            let outcome = match text.parse::<f64>() {
                Ok(value) if !scalar.is_real() && value.abs() < 9e15 && !cell.contains(',') => {
                    scalar.put(value, place)
                }
                Ok(_) if !scalar.is_real() && cell.contains(',') => {
                    Err(format!("`{cell}` is no whole number"))
                }
                Ok(_) if separator == b',' && may_be_thousands(cell) => Err(format!(
                    "the comma of `{cell}` may mark thousands or decimals; write it with a point, or with neither"
                )),
                _ => scalar.parse(&text, place),
            };
            outcome.map_err(|problem| fault(format!("`{heading}`: {problem}")))?;
        }
    }
    Ok(())
}
