//! Tables as Parquet. Every column of every row group is encoded by a task of its own.
//!
//! The `parquet` crate takes a value for each cell and looks each up in a dictionary, while most cells of a sweep repeat
//! the row above. Here such a run is stored, looked up and encoded once.

mod codes;
mod column;
mod hybrid;
mod pages;
pub mod read;
#[cfg(test)]
mod tests;
mod thrift;

use std::collections::HashSet;
use std::ops::Range;

use rayon::prelude::*;

use super::block::Block;
use super::output::Output;
use super::{Kind, Table, Value};
use crate::diagnostic::Result;
use codes::{MAGIC, OPTIONAL, REQUIRED, UINT_64, UTF8};
use column::Column;
use pages::ColumnChunk;
use thrift::{List, Struct};

/// The limits of a row group. They decide the file's bytes, and so depend on nothing but the table.
const MAX_GROUP_ROWS: usize = 1 << 18;
const MAX_GROUP_CELLS: usize = 1 << 23;
/// Full row groups wait until they store this many words, so that there are tasks for all threads.
const WORDS_PER_WAVE: usize = 1 << 22;
/// Fewer cells than this are added on one thread.
const MIN_SHARED_CELLS: usize = 1 << 15;

pub struct Parquet<'scope, 'env> {
    out: Output<'scope, 'env>,
    header: Vec<(String, Kind)>,
    group_rows: usize,
    /// The columns of one row group after another. They hold `waiting_rows` rows, and any further groups are empty.
    columns: Vec<Column>,
    waiting_rows: usize,
    written_rows: u64,
    written_bytes: u64,
    /// The footer's entries for the row groups that have been written.
    groups: List,
}

impl<'scope, 'env> Parquet<'scope, 'env> {
    pub fn new(out: Output<'scope, 'env>) -> Self {
        let (header, columns, groups) = Default::default();
        let (group_rows, waiting_rows, written_rows, written_bytes) = (MAX_GROUP_ROWS, 0, 0, 0);
        Self { out, header, group_rows, columns, waiting_rows, written_rows, written_bytes, groups }
    }

    /// Adds `rows` rows. `fill` adds some of them to a column, which it is given with its place in the header.
    fn add(&mut self, rows: usize, fill: &(dyn Fn(&mut Column, usize, Range<usize>) + Sync)) -> Result<()> {
        let (width, group_rows) = (self.header.len(), self.group_rows);
        // Rows are added in steps of whole groups, which bounds the memory whatever the cells are.
        let step_rows = (MAX_GROUP_CELLS / width / group_rows).max(1) * group_rows;
        let mut done = 0;
        while done < rows {
            let start = self.waiting_rows;
            let end = (start + 1).next_multiple_of(step_rows).min(start + rows - done);
            let groups = start / group_rows..end.div_ceil(group_rows);
            while self.columns.len() < groups.end * width {
                self.columns.extend(self.header.iter().map(|column| Column::new(column.1)));
            }
            let fill_column = |(index, column): (usize, &mut Column)| {
                let first = (groups.start + index / width) * group_rows;
                let [from, to] = [first, first + group_rows].map(|row| row.clamp(start, end) - start + done);
                fill(column, index % width, from..to);
            };
            let columns = &mut self.columns[groups.start * width..groups.end * width];
            match (end - start) * width < MIN_SHARED_CELLS {
                true => columns.iter_mut().enumerate().for_each(fill_column),
                false => columns.par_iter_mut().enumerate().for_each(fill_column),
            }
            (self.waiting_rows, done) = (end, done + end - start);
            let stored_words = || self.columns.iter().map(|column| column.words.len()).sum::<usize>();
            if end.is_multiple_of(step_rows) && stored_words() >= WORDS_PER_WAVE {
                self.write_groups()?;
            }
        }
        Ok(())
    }

    fn write_groups(&mut self) -> Result<()> {
        let (width, buffers) = (self.header.len(), &self.out.buffers);
        let groups = std::mem::take(&mut self.waiting_rows).div_ceil(self.group_rows);
        let columns = &mut self.columns[..groups * width];
        let encode = |column: &Column| ColumnChunk::encode(column, buffers);
        let chunks: Vec<_> = columns.par_iter().with_max_len(1).map(encode).collect();
        let mut chunks = chunks.into_iter();
        for group in columns.chunks_mut(width) {
            let (rows, start) = (group[0].rows as u64, self.written_bytes);
            let (mut entries, mut uncompressed_bytes) = (List::default(), 0);
            for ((name, _), chunk) in self.header.iter().zip(&mut chunks) {
                entries.push(chunk.describe(name, self.written_bytes));
                self.written_bytes += chunk.bytes();
                uncompressed_bytes += chunk.uncompressed_bytes();
                for page in chunk.pages {
                    self.out.write(&page.header)?;
                    self.out.write_buffer(page.compressed)?;
                }
            }
            let entry = Struct::default().list(1, thrift::STRUCT, entries).i64(2, uncompressed_bytes);
            self.groups.push(entry.i64(3, rows).i64(5, start).i64(6, self.written_bytes - start));
            self.written_rows += rows;
            group.iter_mut().for_each(Column::clear);
        }
        Ok(())
    }

    fn footer(&mut self) -> Vec<u8> {
        let (mut schema, mut orders) = (List::default(), List::default());
        schema.push(Struct::default().binary(4, b"results").i32(5, self.header.len()));
        for (name, kind) in &self.header {
            let repetition = if *kind == Kind::Count { OPTIONAL } else { REQUIRED };
            let field = Struct::default().i32(1, pages::physical_type(*kind)).i32(3, repetition);
            let field = field.binary(4, name.as_bytes());
            schema.push(match kind {
                Kind::Count => field.i32(6, UINT_64),
                Kind::Text => field.i32(6, UTF8),
                Kind::Index | Kind::Real => field,
            });
            // The statistics follow the natural order of the column's type.
            orders.push(Struct::default().nested(1, Struct::default()));
        }
        (Struct::default().i32(1, 1).list(2, thrift::STRUCT, schema).i64(3, self.written_rows))
            .list(4, thrift::STRUCT, std::mem::take(&mut self.groups))
            .binary(6, concat!("cytoforge version ", env!("CARGO_PKG_VERSION")).as_bytes())
            .list(7, thrift::STRUCT, orders)
            .end()
    }
}

impl Table for Parquet<'_, '_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        // Readers find columns by name, so a repeated name gets underscores appended.
        let mut taken = HashSet::new();
        self.header = columns.to_vec();
        for (name, _) in &mut self.header {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
        }
        self.group_rows = self.group_rows.min(MAX_GROUP_CELLS / columns.len()).max(1);
        self.written_bytes = MAGIC.len() as u64;
        self.out.write(MAGIC)
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.add(1, &|column, place, _| column.push(cells[place], 1))
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        self.add(values.len() / width, &|column, place, rows| {
            column.extend(rows.map(|row| values[row * width + place]))
        })
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        self.add(block.rows, &|column, place, rows| column.extend_from_block(block, rows, place))
    }

    fn finish(&mut self) -> Result<()> {
        self.write_groups()?;
        let footer = self.footer();
        self.out.write(&[&footer[..], &(footer.len() as u32).to_le_bytes(), MAGIC].concat())?;
        self.out.finish()
    }
}
