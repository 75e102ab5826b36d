//! Statistics, tables and summaries.

pub mod agent_tables;
pub mod block;
pub mod buffers;
pub mod columns;
pub mod csv;
pub mod fingerprint;
pub mod format;
pub mod labels;
pub mod moments;
pub mod netcdf;
pub mod objects;
mod output;
pub mod parquet;
pub mod parts;
pub mod population;
pub mod shards;
pub mod snapshots;
pub mod states;
pub mod summary;
mod vtk;

use crate::diagnostic::Result;
use block::Block;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The number of a run or a step.
    Index,
    Count,
    Real,
    Text,
}

/// A cell, of its column's kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// An index or a count, exactly.
    Whole(u64),
    /// In a column of counts, NaN stands for one that is missing.
    Real(f64),
    Text(&'a str),
}

impl Value<'_> {
    /// The cell as a number, or NaN if it is text.
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
            Self::Text(_) => f64::NAN,
        }
    }
}

/// Where a simulation's rows go. `columns` is called once, before the first row.
pub trait Table {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()>;
    fn row(&mut self, cells: &[Value]) -> Result<()>;
    /// Gives the labels of the parameter set whose rows follow.
    fn label(&mut self, _labels: &[String]) {}
    /// Whether the table needs [`Table::begin_set`]. Without it, rows of many sets may come in one block.
    fn follows_sets(&self) -> bool {
        false
    }

    /// Gives the number, from 0, of the parameter set whose rows follow.
    fn begin_set(&mut self, _set: u64) {}

    /// Rows of `width` values, end to end.
    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        let cells = |row: &[f64]| row.iter().map(|&value| Value::Real(value)).collect::<Vec<_>>();
        values.chunks_exact(width).try_for_each(|row| self.row(&cells(row)))
    }
    /// Rows of time courses, which may belong to many sets.
    fn block(&mut self, block: &Block) -> Result<()> {
        block.expand_into(self)
    }
    /// A reported step without any object, as a row with no names and amounts of 0. Files leave it out.
    fn empty_step(&mut self, _cells: &[Value]) -> Result<()> {
        Ok(())
    }
    /// Writes what is still held back.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The heading of a selected name. It gets an underscore if the table has a column of its own by that name.
pub fn heading(name: &str) -> String {
    if matches!(name, "time" | "step" | "run") { format!("{name}_") } else { name.to_owned() }
}
