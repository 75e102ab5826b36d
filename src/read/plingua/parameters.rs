//! Tables of parameters as MeCoGUI saves them: a header, then `name,value,indexes,index,...`.

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::read::table::{Marks, Row, SEPARATORS, is_name, is_numeric, number, rows};

/// Each parameter's name, with its indexes in braces, and its value.
pub fn table(source: &Source) -> Result<Vec<(String, f64)>> {
    const FORM: &str =
        "a row holds a name, a value, the number of indexes and those indexes, as in `q,0.5,2,1,7`";
    let fault = |line: u64, what: String, help: &str| {
        Diagnostic::error(format!("{}, line {line}: {what}", source.name)).help(help)
    };
    let Some(separator) = separator(source) else {
        return Err(Diagnostic::error(format!("{} is not a table of parameters", source.name))
            .help(FORM)
            .into());
    };
    let is_title = |row: &Row| !row.cells.iter().skip(1).any(|cell| is_numeric(cell));
    let header = rows(&source.text, separator).take_while(is_title).last().map(|row| row.cells);
    let mut parameters = Vec::new();
    let (mut marks, mut seen) = (Marks::default(), std::collections::HashMap::new());
    for row in
        rows(&source.text, separator).skip_while(is_title).filter(|row| Some(&row.cells) != header.as_ref())
    {
        let Some((name, value)) = parameter(&row) else {
            return Err(fault(row.line, format!("`{}` is no parameter", row.cells.join(",")), FORM).into());
        };
        if seen.insert(name.clone(), value).is_some_and(|before| before != value) {
            return Err(
                fault(row.line, format!("`{name}` has a second value"), "remove one of the rows").into()
            );
        }
        marks.see(row.line, &row.cells[1]);
        parameters.push((name, value));
    }
    match marks.doubt(separator) {
        Some((line, what, help)) => Err(fault(line, what, help).into()),
        None => Ok(parameters),
    }
}

/// Whether it is such a table, and not one with a parameter set a row.
pub fn is_table(source: &Source) -> bool {
    let starts_with_name = |row: Row| row.cells.first().is_some_and(|cell| is_name(cell));
    separator(source)
        .is_some_and(|separator| rows(&source.text, separator).last().is_some_and(starts_with_name))
}

fn separator(source: &Source) -> Option<u8> {
    SEPARATORS
        .into_iter()
        .find(|&separator| rows(&source.text, separator).any(|row| parameter(&row).is_some()))
}

fn parameter(row: &Row) -> Option<(String, f64)> {
    let [name, value, rest @ ..] = &row.cells[..] else { return None };
    let whole = |cell: &String| number(cell).filter(|index| index.fract() == 0.0).map(|index| index as i64);
    let numbers = rest.iter().map(whole).collect::<Option<Vec<_>>>()?;
    let (&count, indexes) = numbers.split_first().unwrap_or((&0, &[]));
    let is_word = is_name(name)
        && !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if !is_word || count != indexes.len() as i64 {
        return None;
    }
    let indexes: Vec<_> = indexes.iter().map(i64::to_string).collect();
    Some((if count == 0 { name.clone() } else { format!("{name}{{{}}}", indexes.join(",")) }, number(value)?))
}
