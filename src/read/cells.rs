//! The cells of a table with their places in the file, for messages that point at a row and a column.

use super::infix::Text;
use super::table::{self, MISSING, Splitter};
use crate::diagnostic::Source;

/// The cells of one line, without the last empty ones. There is at least one.
pub(super) struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    pub cells: Vec<Text<'a>>,
    end: usize,
}

impl<'a> Line<'a> {
    /// A cell beyond the last is empty, and lies at the end of the line.
    pub fn cell(&self, column: usize) -> Text<'a> {
        self.cells.get(column).copied().unwrap_or(Text::new("", self.end))
    }
}

/// The length of the row with which `text` starts. That is one line, unless a quoted cell holds line breaks, as a
/// spreadsheet's may. A stray quote does not swallow the rows below, and nor does a ditto mark.
fn row_length(text: &str, separator: u8) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let ends_cell = |at: usize| bytes.get(at).is_none_or(|byte| [separator, b'\r', b'\n'].contains(byte));
    loop {
        if bytes.get(at) == Some(&b'"') && !ends_cell(at + 1) {
            let mut closing = at + 1;
            while closing < bytes.len() && (bytes[closing] != b'"' || bytes.get(closing + 1) == Some(&b'"')) {
                closing += if bytes[closing] == b'"' { 2 } else { 1 };
            }
            if closing < bytes.len() && ends_cell(closing + 1) {
                at = closing;
            }
        }
        match bytes[at..].iter().position(|&byte| byte == separator || byte == b'\n') {
            Some(length) if bytes[at + length] == separator => at += length + 1,
            found => return found.map_or(bytes.len(), |length| at + length),
        }
    }
}

/// The rows that are neither blank nor comments.
pub(super) fn lines(file: &Source, separator: u8) -> impl Iterator<Item = Line<'_>> {
    let (mut splitter, mut next, mut next_number) = (Splitter::new(separator), 0, 1);
    let rows = std::iter::from_fn(move || {
        let rest = file.text.get(next..)?;
        let (row, start, number) = (&rest[..row_length(rest, separator)], file.start() + next, next_number);
        next += row.len() + 1;
        next_number += 1 + row.matches('\n').count() as u64;
        Some((row, start, number))
    });
    rows.filter_map(move |(line, start, number)| {
        let mut at = 0;
        let cell_end =
            |from: usize| line[from..].find(char::from(separator)).map_or(line.len(), |end| from + end);
        let cells = splitter.cells(line)?.iter().map(|cell| {
            // A cell with doubled quotes does not occur in its line, and is taken as it was written.
            let found = line[at..].find(&**cell).map(|from| at + from..at + from + cell.len());
            let bytes = found.unwrap_or_else(|| at..cell_end(at));
            at = (cell_end(bytes.end) + 1).min(line.len());
            Text::new(&line[bytes.clone()], start + bytes.start)
        });
        Some(Line { number, cells: cells.collect(), end: start + line.len() })
    })
}

/// A cell's text with any doubled quotes undone.
pub(super) fn unquoted(cell: Text) -> String {
    let inner = cell.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| cell.text.to_owned(), |inner| inner.replace("\"\"", "\""))
}

/// Whether a cell is empty, or marks a missing value. `Na` is sodium.
pub(super) fn is_blank(cell: Text) -> bool {
    cell.is_empty() || MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell.text) && cell.text != "Na")
}

/// A number, which may be `inf` or `-inf`.
pub(super) fn number(cell: &str) -> Option<f64> {
    let word = cell.trim_start_matches(['+', '-']);
    let is_infinity = word.eq_ignore_ascii_case("inf") || word.eq_ignore_ascii_case("infinity");
    if is_infinity { cell.parse().ok() } else { table::number(cell) }
}
