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

/// The lines that are neither blank nor comments.
pub(super) fn lines(file: &Source, separator: u8) -> impl Iterator<Item = Line<'_>> {
    let (mut splitter, mut next) = (Splitter::new(separator), file.start());
    file.text.split('\n').zip(1..).filter_map(move |(line, number)| {
        let (start, mut at) = (next, 0);
        next += line.len() + 1;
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
