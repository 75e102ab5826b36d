//! Reads a saved result back: a table as CSV or Parquet, or the answer to a formula.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::json;

use super::layout::TableLayout;
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use crate::files::gzip;
use crate::results::parquet::read::Reader;
use crate::results::summary::literals;
use crate::results::{Kind, Table, Value};

/// How many lines are searched for the header, which may follow a title.
const MAX_TITLE_LINES: usize = 20;
const MAX_HEADER_BYTES: u64 = 1 << 26;

fn open(path: &Path) -> Result<File> {
    let attempt = || format!("cannot read {}", path.display());
    match std::fs::metadata(path).context(attempt)?.is_file() {
        true => File::open(path).context(attempt),
        false => Err(Failure::new(format!("{}: it is not a file", attempt()))),
    }
}

fn text(path: &Path) -> Result<impl BufRead> {
    let bytes = gzip::reader(open(path)?).context(|| format!("cannot read {}", path.display()))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes)))
}

/// Reads the verdict that `run` printed for a SAT formula, and returns it as summary JSON. None for any other file.
pub fn answer(path: &Path) -> Result<Option<serde_json::Value>> {
    let mut start = Vec::new();
    text(path)?
        .take(1 << 16)
        .read_to_end(&mut start)
        .context(|| format!("cannot read {}", path.display()))?;
    let start = String::from_utf8_lossy(&start);
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
    let satisfiable = match lines.next() {
        Some("s SATISFIABLE") => Some(true),
        Some("s UNSATISFIABLE") => Some(false),
        Some("s UNKNOWN") => None,
        _ => return Ok(None),
    };
    let literals = literals(&start).context(|| format!("the assignment in {} is damaged", path.display()))?;
    Ok(Some(json!({"result": {"satisfiable": satisfiable}, "assignment": literals})))
}

/// Writes all rows of the file into `table`, and then finishes `table`. `measures` are as for [`TableLayout::of`].
pub fn replay(path: &Path, measures: &[String], table: &mut dyn Table) -> Result<()> {
    let mut magic = [0; 4];
    match open(path)?.read_exact(&mut magic).is_ok() && magic == *b"PAR1" {
        true => replay_parquet(path, measures, table),
        false => replay_csv(path, measures, table),
    }?;
    table.finish()
}

fn no_result(path: &Path) -> Failure {
    Diagnostic::error(format!("{} has no column `time` or `step`", path.display()))
        .help("give a table that `cytoforge run` wrote, and for one of measures its --summary; `cytoforge run MODEL --report FILE` takes a model")
        .into()
}

/// Checks a table's rows, whatever its format, and passes them on.
struct Rows<'a> {
    table: &'a mut dyn Table,
    /// How many columns of labels come first. `header` and `layout` describe the other columns.
    labels: usize,
    header: Vec<String>,
    layout: TableLayout,
}

impl<'a> Rows<'a> {
    fn new(
        mut header: Vec<String>,
        labels: usize,
        (path, measures): (&Path, &[String]),
        table: &'a mut dyn Table,
    ) -> Result<Self> {
        header.drain(..labels);
        let (layout, series) =
            TableLayout::of(&header.iter().map(String::as_str).collect::<Vec<_>>(), measures)
                .ok_or_else(|| no_result(path))?;
        if series.is_empty() && layout.text_columns().is_empty() {
            let message =
                format!("{} has no column of values after `{}`", path.display(), header[header.len() - 1]);
            return Err(Diagnostic::error(message).help("the columns before it are those of a sweep").into());
        }
        if let Some(column) = header.iter().position(String::is_empty) {
            let error = Diagnostic::error(format!(
                "column {} of {} has no name",
                labels + column + 1,
                path.display()
            ));
            return Err(error.help("save the table without its row numbers").into());
        }
        let kind = |column| if layout.text_columns().contains(&column) { Kind::Text } else { Kind::Real };
        table.columns(&header.iter().cloned().zip((0..).map(kind)).collect::<Vec<_>>())?;
        Ok(Self { table, labels, header, layout })
    }

    fn push(&mut self, labels: &[String], cells: &[Value], place: impl Fn() -> String) -> Result<()> {
        if self.labels > 0 {
            self.table.label(labels);
        }
        if cells.len() != self.header.len() {
            let (found, wanted) = (labels.len() + cells.len(), self.labels + self.header.len());
            return Err(Failure::new(format!(
                "{}: the row has {found} cells, and the header {wanted}",
                place()
            )));
        }
        for (column, cell) in cells.iter().enumerate() {
            let (is_text, time_column) =
                (self.layout.text_columns().contains(&column), self.layout.key_columns());
            let (found, wanted) = match *cell {
                Value::Text(text) if !is_text => (text.chars().take(40).collect(), "a number"),
                Value::Real(real) if is_text => (real.to_string(), "text"),
                Value::Real(f64::INFINITY) if column == time_column && self.layout.time_column == "time" => {
                    continue;
                }
                Value::Real(real) if column < self.layout.first_value() && !real.is_finite() => {
                    (real.to_string(), "a finite number")
                }
                Value::Real(real)
                    if column == time_column
                        && self.layout.is_long
                        && (real < 0.0 || real.fract() != 0.0) =>
                {
                    (real.to_string(), "the number of a step")
                }
                _ => continue,
            };
            return Err(Failure::new(format!(
                "{}: `{found}` in the column `{}` is not {wanted}",
                place(),
                self.header[column]
            )));
        }
        self.table.row(cells)
    }
}

/// The most columns at the start of a header that may hold labels: all before the last swept value.
fn max_labels(header: &[String], measures: &[String]) -> usize {
    let layout = TableLayout::of(&header.iter().map(String::as_str).collect::<Vec<_>>(), measures);
    let named = header.iter().take_while(|name| !name.is_empty()).count();
    layout.map_or(0, |(layout, _)| layout.swept.len().saturating_sub(1).min(named))
}

struct CsvFile<R> {
    /// Positioned on the row after the header.
    reader: csv::Reader<R>,
    header: Vec<String>,
    separator: u8,
    /// How many lines precede the header.
    skipped: u64,
}

fn open_csv(path: &Path, measures: &[String]) -> Result<CsvFile<impl Read>> {
    let attempt = || format!("cannot read {}", path.display());
    let (mut input, mut start) = (text(path)?, Vec::new());
    let (separator, skipped) = 'header: {
        for skipped in 0..MAX_TITLE_LINES {
            start.clear();
            input.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut start).context(attempt)?;
            let heads = |&separator: &u8| {
                let first = reader(separator, &start[..]).into_byte_records().next().and_then(Result::ok);
                first.is_some_and(|first| {
                    let names: Vec<_> = first.iter().map(decoded).collect();
                    let mut names: Vec<_> = names.iter().map(|name| name.trim()).collect();
                    names
                        .truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
                    TableLayout::of(&names, measures).is_some_and(|(layout, _)| {
                        !layout.time_column.is_empty() || !names[0].contains([',', ';', '\t'])
                    })
                })
            };
            if let Some(separator) = [b',', b';', b'\t'].into_iter().find(heads) {
                break 'header (separator, skipped as u64);
            }
        }
        return Err(no_result(path));
    };
    let (mut reader, mut record) =
        (reader(separator, Cursor::new(start).chain(input)), csv::ByteRecord::new());
    reader.read_byte_record(&mut record).context(attempt)?;
    let mut header: Vec<_> =
        record.iter().map(|name| unescape_formula(decoded(name).trim()).to_owned()).collect();
    // A spreadsheet may add empty columns.
    header.truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    Ok(CsvFile { reader, header, separator, skipped })
}

/// Counts the columns of labels, which end with the last column that has any text. All rows are read, as a label may
/// look like a number.
fn count_labels(path: &Path, measures: &[String]) -> Result<usize> {
    let CsvFile { mut reader, header, .. } = open_csv(path, measures)?;
    let (most, mut labels, mut record) = (max_labels(&header, measures), 0, csv::ByteRecord::new());
    while labels < most
        && reader.read_byte_record(&mut record).context(|| format!("cannot read {}", path.display()))?
    {
        let is_text = |&column: &usize| {
            let cell = decoded(record.get(column).unwrap_or_default());
            !cell.trim().is_empty() && cell.trim().replace(',', ".").parse::<f64>().is_err()
        };
        labels = (labels..most).rfind(is_text).map_or(labels, |last| last + 1);
    }
    Ok(labels)
}

fn replay_csv(path: &Path, measures: &[String], table: &mut dyn Table) -> Result<()> {
    let attempt = || format!("cannot read {}", path.display());
    let CsvFile { mut reader, header, separator, skipped } = open_csv(path, measures)?;
    let (mut rows, mut record) =
        (Rows::new(header, count_labels(path, measures)?, (path, measures), table)?, csv::ByteRecord::new());
    while reader.read_byte_record(&mut record).context(attempt)? {
        let mut texts: Vec<_> = record.iter().map(decoded).collect();
        let Some(last) = texts.iter().rposition(|text| !text.trim().is_empty()) else { continue };
        texts.truncate((rows.labels + rows.header.len()).max(last + 1));
        let labels = texts.drain(..rows.labels.min(texts.len()));
        let labels: Vec<_> = labels.map(|label| unescape_formula(label.trim()).to_owned()).collect();
        let cell = |(column, text): (usize, &'_ str)| match rows.layout.text_columns().contains(&column) {
            true => None,
            false if text.trim().is_empty() && column >= rows.layout.first_value() => Some(f64::NAN),
            false if separator == b';' && text.contains(',') => text.trim().replace(',', ".").parse().ok(),
            false => text.trim().parse().ok(),
        };
        let cells = texts.iter().enumerate().map(|(column, text)| {
            cell((column, text)).map_or_else(|| Value::Text(unescape_formula(text.trim())), Value::Real)
        });
        let line = record.position().map_or(0, csv::Position::line) + skipped;
        rows.push(&labels, &cells.collect::<Vec<_>>(), || format!("{}:{line}", path.display()))?;
    }
    Ok(())
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// Decodes a cell as UTF-8, or else as Windows-1252.
fn decoded(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Into::into)
}

/// Removes the apostrophe that the CSV writer puts before text that a spreadsheet would take for a formula.
fn unescape_formula(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(text)
}

fn replay_parquet(path: &Path, measures: &[String], table: &mut dyn Table) -> Result<()> {
    let attempt = || format!("cannot read {}", path.display());
    let mut reader = Reader::open(BufReader::new(open(path)?)).context(attempt)?;
    let header: Vec<_> = reader.columns().map(|(name, _)| name.to_owned()).collect();
    let texts = reader.columns().take_while(|&(_, holds_text)| holds_text);
    let labels = texts.count().min(max_labels(&header, measures));
    let (mut rows, mut number) = (Rows::new(header, labels, (path, measures), table)?, 0u64);
    while let Some(mut cells) = reader.next_row().context(attempt)? {
        number += 1;
        let label = |cell| if let Value::Text(text) = cell { text.to_owned() } else { String::new() };
        let labels: Vec<_> = cells.drain(..labels).map(label).collect();
        // A column of nothing but nulls may be stored as numbers.
        for (column, cell) in cells.iter_mut().enumerate() {
            if matches!(cell, Value::Real(real) if real.is_nan())
                && rows.layout.text_columns().contains(&column)
            {
                *cell = Value::Text("");
            }
        }
        rows.push(&labels, &cells, || format!("{}, row {number}", path.display()))?;
    }
    Ok(())
}
