//! Tables as CSV or TSV, with numbers that read back exactly.

use std::ops::Range;

use rayon::prelude::*;

use super::block::Block;
use super::columns::ColumnTable;
use super::output::Output;
use super::parts::Axis;
use super::{Kind, Table, Value};
use crate::diagnostic::Result;
use crate::diagnostic::numbers::{number, push_number};

/// Rows are turned into text by tasks of about this many cells, and this many tasks are done before any is written.
const CELLS_PER_TASK: usize = 1 << 14;
const TASKS_PER_WAVE: usize = 64;
/// Enough for any number and its separator.
const BYTES_PER_CELL: usize = 25;

pub struct Csv<'scope, 'env> {
    out: Output<'scope, 'env>,
    separator: u8,
    line: Vec<u8>,
    /// The text of each time, once a block has shown that many runs repeat them.
    times: Vec<Box<[u8]>>,
}

impl<'scope, 'env> Csv<'scope, 'env> {
    pub fn new(out: Output<'scope, 'env>, separator: u8) -> Self {
        Self { out, separator, line: Vec::new(), times: Vec::new() }
    }
}

impl Table for Csv<'_, '_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        self.row(&columns.iter().map(|column| Value::Text(&column.0)).collect::<Vec<_>>())
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.line.clear();
        cells.iter().for_each(|&cell| push_cell(&mut self.line, cell, self.separator));
        self.line.pop();
        self.line.push(b'\n');
        self.out.write(&self.line)
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        let separator = self.separator;
        write_lines(&mut self.out, values.len() / width, width, &|text, rows| {
            for row in values[rows.start * width..rows.end * width].chunks_exact(width) {
                push_number(text, row[0]);
                end_line(text, &row[1..], separator);
            }
        })
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        let (axis, leading, width) = (&block.schema.axis, block.leading_cells(), block.width());
        if let Axis::Times(times) = axis
            && self.times.is_empty()
            && block.rows >= 4 * times.len()
        {
            self.times = times.iter().map(|&time| number(time).into_bytes().into()).collect();
        }
        let (separator, times) = (self.separator, &self.times);
        write_lines(&mut self.out, block.rows, leading + 1 + width, &|text, rows| {
            let mut start = Vec::new();
            for segment in block.segments(rows) {
                start.clear();
                (0..leading).for_each(|place| push_cell(&mut start, segment.leading_cell(place), separator));
                for (place, row) in segment.rows.enumerate() {
                    text.extend_from_slice(&start);
                    let mut values = &segment.values[place * width..][..width];
                    if let Some(time) = times.get(row as usize) {
                        text.extend_from_slice(time);
                    } else if let Some(first) =
                        axis.position(row).or_else(|| values.split_off_first().copied())
                    {
                        push_number(text, first);
                    }
                    end_line(text, values, separator);
                }
            }
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.out.finish()
    }
}

/// Appends the lines of some rows to a text.
type PushLines<'a> = &'a (dyn Fn(&mut Vec<u8>, Range<usize>) + Sync);

/// Writes `rows` lines of `width` cells, which are made on all threads.
fn write_lines(out: &mut Output, rows: usize, width: usize, push_lines: PushLines) -> Result<()> {
    let rows_per_task = CELLS_PER_TASK.div_ceil(width);
    let tasks = rows.div_ceil(rows_per_task);
    for first in (0..tasks).step_by(TASKS_PER_WAVE) {
        let buffers = &out.buffers;
        let lines = |task: usize| {
            let rows = task * rows_per_task..rows.min((task + 1) * rows_per_task);
            let mut text = buffers.take(rows.len() * width * BYTES_PER_CELL);
            push_lines(&mut text, rows);
            text
        };
        let texts: Vec<_> = (first..tasks.min(first + TASKS_PER_WAVE)).into_par_iter().map(lines).collect();
        texts.into_iter().try_for_each(|text| out.write_buffer(text))?;
    }
    Ok(())
}

fn end_line(text: &mut Vec<u8>, values: &[f64], separator: u8) {
    for &value in values {
        text.push(separator);
        push_number(text, value);
    }
    text.push(b'\n');
}

/// A table as TSV that PEtab's tools read back. A list that starts with a negative number, as `-1.5;k` does, stays as it is.
pub fn petab_table(table: &ColumnTable) -> Vec<u8> {
    let is_list = |text: &str| {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.;+- ".contains(&byte));
        is_plain && text.split(';').next().is_some_and(|first| first.trim().parse::<f64>().is_ok())
    };
    let mut text = Vec::new();
    for row in std::iter::once(None).chain((0..table.row_count()).map(Some)) {
        for column in &table.columns {
            match row.map_or(Value::Text(&column.name), |row| column.cells.get(row)) {
                Value::Text(list) if is_list(list) => text.extend(list.bytes().chain([b'\t'])),
                cell => push_cell(&mut text, cell, b'\t'),
            }
        }
        text.pop();
        text.push(b'\n');
    }
    text
}

/// Appends a cell and a separator.
fn push_cell(line: &mut Vec<u8>, cell: Value, separator: u8) {
    match cell {
        Value::Whole(whole) => line.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes()),
        Value::Real(real) => push_number(line, real),
        Value::Text(text) => push_text(line, text, separator),
    }
    line.push(separator);
}

/// Appends a cell of text, in quotes if needed. Text that a spreadsheet would take for a formula gets an apostrophe
/// before it.
fn push_text(line: &mut Vec<u8>, text: &str, separator: u8) {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i64>().is_err();
    let is_quoted =
        text.contains(['"', '\t', '\r', '\n']) || (separator == b',' && text.contains([',', ';']));
    if !is_formula && !is_quoted {
        return line.extend_from_slice(text.as_bytes());
    }
    let (mark, quote) = (if is_formula { "'" } else { "" }, if is_quoted { "\"" } else { "" });
    line.extend_from_slice(format!("{quote}{mark}{}{quote}", text.replace('"', "\"\"")).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::output::tests::written;

    #[test]
    fn text_is_quoted_and_starts_no_formula_and_counts_are_exact() {
        let text = written(|out| {
            let mut table = Csv::new(out, b',');
            table.columns(&[("X{1,*}".to_owned(), Kind::Count), ("a".to_owned(), Kind::Text)]).unwrap();
            for label in ["=1+\"1\"", "-3", "@x"] {
                table.row(&[Value::Whole(u64::MAX), Value::Text(label)]).unwrap();
            }
        });
        let most = u64::MAX;
        let expected = format!("\"X{{1,*}}\",a\n{most},\"'=1+\"\"1\"\"\"\n{most},-3\n{most},'@x\n");
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }
}
