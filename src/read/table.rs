//! Tables of numbers under a header, as people and spreadsheets save them.

use std::borrow::Cow;

use crate::diagnostic::{Diagnostic, Failure, Result, Source, count};

/// Commas come late, as they may be decimal marks between any of the others.
pub(super) const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// The header is looked for among this many rows that are not blank.
pub(super) const MOST_TITLE_ROWS: usize = 200;

pub struct Numbers {
    pub names: Vec<String>,
    /// One or more rows, end to end.
    pub values: Vec<f64>,
}

pub(super) struct Row {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
}

pub fn numbers(source: &Source) -> Result<Numbers> {
    let mut text = Cow::from(&source.text);
    if find_header(&text).is_none() {
        text = uncomment_header(&source.text).into();
    }
    let Some((separator, titles)) = find_header(&text) else {
        return Err(Diagnostic::error(format!("{} has no row of names with numbers below it", source.name))
            .help("write the names in one row, as in `k1,k2`, and below it a row for each set")
            .into());
    };
    let mut rows = rows(&text, separator).skip(titles);
    let header = rows.next().unwrap_or(Row { line: 1, cells: Vec::new() });
    let fault = |line: u64, what: String, help: &str| -> Failure {
        Diagnostic::error(format!("{}, line {line}: {what}", source.name)).help(help).into()
    };
    let mut names = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for name in header.cells.iter().filter(|name| !name.is_empty()) {
        if !seen.insert(name) {
            let help = "remove one of them, or this row if it holds units";
            return Err(fault(header.line, format!("`{name}` heads two columns"), help));
        }
        names.push(name.clone());
    }

    let mut values = Vec::new();
    let mut marks = Marks::default();
    for Row { line, cells } in rows.filter(|row| row.cells != header.cells) {
        for place in 0..cells.len().max(header.cells.len()) {
            let [name, cell] = [&header.cells, &cells].map(|row| row.get(place).map_or("", String::as_str));
            let (what, help) = match (name, number(cell)) {
                ("", _) if cell.is_empty() => continue,
                ("", _) if separator == b',' && place >= header.cells.len() => (
                    format!("`{cell}` lies beyond the header's {}", count(names.len(), "name")),
                    "if a comma is a decimal mark here, write a point, or put semicolons between the cells",
                ),
                ("", _) => (format!("`{cell}` stands under no name"), "name its column, or remove it"),
                (_, Some(value)) => {
                    marks.see(line, cell);
                    values.push(value);
                    continue;
                }
                _ if cell.is_empty() => (format!("`{name}` has no value"), "every set needs every value"),
                _ if !cell.contains(|c: char| c.is_numeric()) && !is_numeric(cell) => (
                    format!("`{cell}`, under `{name}`, is not a finite number"),
                    "every column must give a value of the model; remove those that hold labels or remarks",
                ),
                _ => (
                    format!("`{cell}`, under `{name}`, is not a finite number"),
                    "write it as 1234.5 or 1.2e3, with no unit and no mark between thousands",
                ),
            };
            return Err(fault(line, what, help));
        }
    }
    match marks.doubt(separator) {
        Some((line, what, help)) => Err(fault(line, what, help)),
        None => Ok(Numbers { names, values }),
    }
}

/// The rows that are neither blank nor comments, without their last empty cells.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    // One reader would let a title's stray quote swallow the rows below it, and no cell spans lines.
    let mut reader = builder.from_reader(std::io::Cursor::new(&b""[..]));
    let mut record = csv::StringRecord::new();
    text.lines().zip(1..).filter_map(move |(text, line)| {
        *reader.get_mut() = std::io::Cursor::new(text.as_bytes());
        reader.seek_raw(std::io::SeekFrom::Start(0), csv::Position::new()).ok()?;
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').trim());
        let mut cells: Vec<_> =
            cells.filter(|cell| separator != b' ' || !cell.is_empty()).map(str::to_owned).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        // A spreadsheet's `#DIV/0!` is no comment. A table pasted from Markdown keeps its fences.
        (text.split_whitespace().next() != Some("#") && !text.starts_with("```"))
            .then_some(Row { line, cells })
    })
}

/// The separator, and how many rows stand above the header. The header is the first row of names
/// that has a row with a number right below it; a separator that makes it several names wins.
fn find_header(text: &str) -> Option<(u8, usize)> {
    let found = SEPARATORS.into_iter().filter_map(|separator| {
        let rows: Vec<_> = rows(text, separator).take(MOST_TITLE_ROWS).collect();
        let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let numeric = |row: &Row| row.cells.iter().filter(|cell| is_numeric(cell)).count();
        let is_header = |row: &Row| row.cells.iter().all(|cell| cell.is_empty() || is_name(cell));
        let starts_table = |pair: &[Row]| {
            is_header(&pair[0]) && numeric(&pair[1]) > 0 && 2 * filled(&pair[0]) >= filled(&pair[1])
        };
        let place = rows.windows(2).position(starts_table)?;
        // A line such as `Year,2024` below a title is no row of a table.
        let is_data = |row: &Row| numeric(row) == filled(row);
        let is_note =
            rows[place + 1].cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| is_name(cell));
        let later = rows.windows(2).position(|pair| starts_table(pair) && is_data(&pair[1]));
        let place = later.filter(|&later| is_note && rows[later].cells != rows[place].cells).unwrap_or(place);
        Some((separator, place, filled(&rows[place]) == 1))
    });
    found.min_by_key(|&(.., is_single)| is_single).map(|(separator, place, _)| (separator, place))
}

/// NumPy writes a header as the last of the opening comments.
fn uncomment_header(text: &str) -> String {
    let comments: Vec<_> = text.split_inclusive('\n').take_while(|line| line.starts_with("# ")).collect();
    let start: usize = comments.iter().rev().skip(1).map(|line| line.len()).sum();
    let (above, rest) = text.split_at(start);
    format!("{above}{}", rest.strip_prefix("# ").unwrap_or(rest))
}

pub(super) fn is_name(cell: &str) -> bool {
    !is_numeric(cell) && !cell.contains(|c: char| c.is_ascii() && SEPARATORS[..4].contains(&(c as u8)))
}

/// Whether it is meant as a number, however badly, or as a missing one.
pub(super) fn is_numeric(cell: &str) -> bool {
    if ["NA", "N/A", "#N/A", "NaN", "nan"].contains(&cell) {
        return true;
    }
    let digits = cell.trim_start_matches(['-', '+', '−', '.', ',']);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && !digits.contains(|c: char| c.is_alphabetic() && !"eE".contains(c))
}

pub(super) fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse());
    value.ok().filter(|value: &f64| value.is_finite())
}

/// The first cells with a point and with a comma: those where it could group thousands, and the rest.
#[derive(Default)]
pub(super) struct Marks {
    doubtful: [Option<(u64, String)>; 2],
    decimal: [Option<(u64, String)>; 2],
}

impl Marks {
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

    /// Where and why the numbers can be read in two ways.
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
        // Semicolons come from places where a point groups thousands.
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
