//! The rows and numbers of tables, as people and spreadsheets save them.

use std::borrow::Cow;
use std::io::Cursor;
use std::path::Path;

use super::{text, xlsx};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::files::log::FileLog;

/// The separators in order of preference. Commas come late, as they may be decimal marks in a table that uses another.
pub(super) const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// How many rows that are not blank are searched for the header.
pub(super) const MAX_TITLE_ROWS: usize = 200;
/// How R, pandas and spreadsheets write a missing number.
pub(super) const MISSING: [&str; 5] = ["NA", "N/A", "#N/A", "NaN", "nan"];
/// Headings of a first column that make it the column of times, besides `time`.
pub(super) const TIME_WORDS: [&str; 11] =
    ["t", "timepoint", "sec", "second", "min", "minute", "hour", "day", "week", "month", "year"];

pub(super) struct Row {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
    pub(super) starts_quoted: bool,
}

/// Loads a text file or an Excel workbook. The warning names the sheets that are left out.
pub fn load(path: &Path, log: &FileLog) -> Result<(Source, Option<Diagnostic>)> {
    source(&text::load_bytes(path, log)?, path.display().to_string())
}

pub fn source(bytes: &[u8], name: String) -> Result<(Source, Option<Diagnostic>)> {
    Ok(match xlsx::as_text(bytes, &name)? {
        Some((text, warning)) => (Source::new(name, text), warning),
        None => (text::source(bytes, name)?, None),
    })
}

/// The rows that are neither blank nor comments, without their last empty cells.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut splitter = Splitter::new(separator);
    text.lines().zip(1..).filter_map(move |(text, line)| {
        let cells = splitter.cells(text)?.iter().map(|cell| cell.to_string()).collect();
        Some(Row { line, cells, starts_quoted: text.starts_with('"') })
    })
}

/// The line number and the cells of each row of a table whose first row is its header, and so shows the separator.
pub fn headed_rows(text: &str) -> impl Iterator<Item = (u64, Vec<String>)> {
    let splits = |&separator: &u8| rows(text, separator).next().is_some_and(|row| row.cells.len() > 1);
    rows(text, SEPARATORS.into_iter().find(splits).unwrap_or(b'\t')).map(|row| (row.line, row.cells))
}

/// Splits lines into cells. Each line is parsed on its own: no cell spans lines, and a stray quote in a title must not
/// swallow the rows below.
pub(super) struct Splitter<'a> {
    separator: u8,
    cells: Vec<Cow<'a, str>>,
    /// Made when the first line needs it.
    reader: Option<(csv::Reader<Cursor<&'a [u8]>>, csv::StringRecord)>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(separator: u8) -> Self {
        Self { separator, cells: Vec::new(), reader: None }
    }

    /// A line's cells without the last empty ones. None if the line is blank or a comment.
    pub(super) fn cells(&mut self, line: &'a str) -> Option<&[Cow<'a, str>]> {
        // A comment starts with a lone `#`, so a spreadsheet's `#DIV/0!` is kept. Markdown's code fences are skipped.
        let after_hash = line.trim_start().strip_prefix('#');
        if after_hash.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
            || line.starts_with("```")
        {
            return None;
        }
        let separator = self.separator;
        let is_cell = |cell: &&str| separator != b' ' || !cell.is_empty();
        let is_special = |byte: u8| matches!(byte, b'"' | b'{' | b'\r' | 0x80..);
        self.cells.clear();
        if !line.bytes().fold(false, |any, byte| any | is_special(byte)) {
            self.cells
                .extend(line.split(char::from(separator)).map(str::trim).filter(is_cell).map(Cow::from));
        } else {
            let (reader, record) = self.reader.get_or_insert_with(|| {
                let mut builder = csv::ReaderBuilder::new();
                builder.has_headers(false).flexible(true).delimiter(separator);
                (builder.from_reader(Cursor::default()), csv::StringRecord::new())
            });
            *reader.get_mut() = Cursor::new(line.as_bytes());
            reader.seek_raw(std::io::SeekFrom::Start(0), csv::Position::new()).ok()?;
            reader.read_record(record).ok().filter(|&found| found)?;
            let cells = record.iter().map(|cell| cell.trim().trim_matches('"').trim()).filter(is_cell);
            self.cells.extend(
                join_indexes(cells.map(str::to_owned).collect(), separator).into_iter().map(Cow::from),
            );
        }
        Some(&self.cells[..=self.cells.iter().rposition(|cell| !cell.is_empty())?])
    }
}

/// Cuts the lines after the first `skipped` into pieces for threads. Each comes with the number of its first line.
pub(super) fn pieces(text: &str, skipped: u64) -> Vec<(u64, &str)> {
    const PIECE_BYTES: usize = 1 << 17;
    let start: usize = text.split_inclusive('\n').take(skipped as usize).map(str::len).sum();
    let (mut rest, mut line, mut pieces) = (&text[start..], skipped + 1, Vec::new());
    while !rest.is_empty() {
        let line_end = rest.bytes().skip(PIECE_BYTES).position(|byte| byte == b'\n');
        let piece;
        (piece, rest) = rest.split_at(line_end.map_or(rest.len(), |end| PIECE_BYTES + end + 1));
        pieces.push((line, piece));
        line += piece.matches('\n').count() as u64;
    }
    pieces
}

/// Rejoins a name such as `m{1,2}`, which is split into cells if it was typed without quotes.
fn join_indexes(cells: Vec<String>, separator: u8) -> Vec<String> {
    let is_index = |text: &str| text.chars().all(|c| c.is_ascii_digit() || " ,.-".contains(c));
    let mut joined: Vec<String> = Vec::new();
    // The first cell of a name whose closing brace has not come yet.
    let mut open = None;
    for cell in cells {
        match (open, cell.strip_suffix('}')) {
            (Some(start), Some(index)) if is_index(index) => {
                let parts: Vec<_> = joined.drain(start..).chain([cell]).collect();
                joined.push(parts.join(&char::from(separator).to_string()));
                open = None;
                continue;
            }
            _ if cell.split_once('{').is_some_and(|(_, index)| is_index(index)) => open = Some(joined.len()),
            _ if !is_index(&cell) => open = None,
            _ => {}
        }
        joined.push(cell);
    }
    joined
}

/// Whether `cell` can be a column's heading. The commas between the indexes of `m{1,2}` do not count as separators.
pub(super) fn is_name(cell: &str) -> bool {
    let mut is_in_braces = false;
    let separates = |byte: u8| {
        is_in_braces = (is_in_braces || byte == b'{') && byte != b'}';
        SEPARATORS[..4].contains(&byte) && !(is_in_braces && byte == b',')
    };
    !is_numeric(cell) && !cell.bytes().any(separates)
}

/// Whether a heading is one of the words or its plural, in any case.
pub(super) fn is_among(text: &str, words: &[&str]) -> bool {
    [text, text.trim_end_matches('s')]
        .iter()
        .any(|text| words.iter().any(|word| word.eq_ignore_ascii_case(text)))
}

/// Whether `cell` is meant as a number, even a malformed or a missing one.
pub(super) fn is_numeric(cell: &str) -> bool {
    if MISSING.contains(&cell) {
        return true;
    }
    let digits = cell.trim_start_matches(['-', '+', '−', '.', ',']);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && !digits.contains(|c: char| c.is_alphabetic() && !"eE".contains(c))
}

/// A cell with a point for its decimal comma, and a hyphen for its typographic minus sign.
pub fn in_plain_notation(cell: &str) -> String {
    cell.replace(',', ".").replace('−', "-")
}

pub(super) fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| in_plain_notation(cell).parse());
    value.ok().filter(|value: &f64| value.is_finite())
}

/// Tracks which decimal marks a table uses. Each array holds the first such cell with a point and the first with a
/// comma, with their lines.
#[derive(Default)]
pub(super) struct DecimalMarks {
    /// Cells such as `1,234`, where the mark could also group thousands.
    doubtful: [Option<(u64, String)>; 2],
    /// Cells where the mark can only be a decimal mark.
    decimal: [Option<(u64, String)>; 2],
}

impl DecimalMarks {
    pub(super) fn see(&mut self, line: u64, cell: &str) {
        let Some((whole, fraction)) = cell.split_once(['.', ',']) else { return };
        let whole = whole.trim_start_matches(['-', '+', '−']);
        let could_group = (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
        let kind = if could_group { &mut self.doubtful } else { &mut self.decimal };
        kind[usize::from(cell.contains(','))].get_or_insert_with(|| (line, cell.to_owned()));
    }

    /// Adds what was seen in later lines.
    pub(super) fn extend(&mut self, later: Self) {
        let own = self.doubtful.iter_mut().chain(&mut self.decimal);
        own.zip(later.doubtful.into_iter().chain(later.decimal))
            .for_each(|(own, later)| *own = own.take().or(later));
    }

    /// If the numbers can be read in two ways: the line, the message and the help.
    pub(super) fn doubt(&self, separator: u8) -> Option<(u64, String, &'static str)> {
        let any = |mark: usize| self.doubtful[mark].as_ref().or(self.decimal[mark].as_ref());
        if let (Some((line, point)), Some((other, comma))) = (any(0), any(1)) {
            let what = format!("`{point}` has a point and `{comma}` on line {other} a comma");
            return Some((
                *line,
                format!("{what}, so the decimal mark is ambiguous"),
                "use one decimal mark throughout, and no mark between thousands",
            ));
        }
        // Tables with semicolons come from locales in which a point groups thousands.
        let mut suspects = [0, 1].into_iter().filter(|&mark| mark == 1 || separator == b';');
        let (line, cell) = suspects
            .find_map(|mark| self.doubtful[mark].as_ref().filter(|_| self.decimal[mark].is_none()))?;
        let (decimal, whole) = (cell.replace(',', "."), cell.replace(['.', ','], ""));
        Some((
            *line,
            format!("`{cell}` is ambiguous: it could be {decimal}0 or {whole}"),
            "write it in one of these ways",
        ))
    }
}
