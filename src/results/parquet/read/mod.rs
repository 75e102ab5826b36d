//! Reads a flat Parquet table of numbers and text row by row, holding one page of each column.
//!
//! Inside this module, None stands for a damaged file.

mod column;
mod encodings;
#[cfg(test)]
mod tests;
mod thrift;

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use super::codes::MAGIC;
use crate::results::Value;
use column::ColumnReader;
use thrift::Node;

pub struct Reader<R> {
    file: R,
    columns: Vec<ColumnReader>,
    /// The footer's entries for the row groups that have not been begun.
    groups: std::vec::IntoIter<Node>,
    rows_left_in_group: usize,
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged")
}

impl<R: BufRead + Seek> Reader<R> {
    pub fn open(mut file: R) -> io::Result<Self> {
        let mut footer = footer(&mut file).ok_or_else(damaged)?;
        let (schema, groups) = footer.take_list(2).zip(footer.take_list(4)).ok_or_else(damaged)?;
        // The schema's first element is the table as a whole.
        let columns = schema.iter().skip(1).map(ColumnReader::new).collect::<io::Result<_>>()?;
        Ok(Self { file, columns, groups: groups.into_iter(), rows_left_in_group: 0 })
    }

    /// The name of each column, and whether it holds text.
    pub fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.columns.iter().map(|column| (&column.name[..], column.holds_text()))
    }

    /// None after the last row. A null is NaN among numbers, and empty among texts.
    pub fn next_row(&mut self) -> io::Result<Option<Vec<Value<'_>>>> {
        while self.rows_left_in_group == 0 {
            let Some(mut group) = self.groups.next() else { return Ok(None) };
            let chunks = group.take_list(1).filter(|chunks| chunks.len() == self.columns.len());
            for (column, chunk) in self.columns.iter_mut().zip(chunks.ok_or_else(damaged)?) {
                column.begin_chunk(&chunk)?;
            }
            self.rows_left_in_group = group.number(3).ok_or_else(damaged)?;
        }
        self.rows_left_in_group -= 1;
        let mut cells = Vec::with_capacity(self.columns.len());
        for column in &mut self.columns {
            while column.rows_left_in_page == 0 {
                column.read_page(&mut self.file).ok_or_else(damaged)?;
            }
            cells.push(column.next_cell()?);
        }
        Ok(Some(cells))
    }
}

/// A file ends with its footer, the footer's length and the magic bytes.
fn footer(file: &mut (impl Read + Seek)) -> Option<Node> {
    let mut end = [0; 8];
    file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut end)).ok()?;
    let length = u32::from_le_bytes(end.strip_suffix(MAGIC)?.try_into().ok()?);
    file.seek(SeekFrom::End(-8 - i64::from(length))).ok()?;
    Node::read(&mut file.take(length.into()))
}
