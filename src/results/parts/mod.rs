//! The results that every family produces for a part of a job, and how the parts become one table.
//!
//! The runs of a job are numbered from 0, set after set, and a part is a range of them. Its results are a stream of
//! [`ResultChunk`]s in the order of the sets. Chunks hold rows or exact sums, so the table is the same wherever the job
//! is cut, and whether the chunks come from a driver, a checkpoint or a shard.

mod assembly;
mod row_writer;
mod run_totals;
mod schema;
mod sums;

use std::sync::Arc;

use super::population::Tallies;
use crate::diagnostic::Result;
pub use assembly::Assembly;
pub(super) use row_writer::RowWriter;
pub use run_totals::{CheckpointRecord, Failed, JobTotals, RunTotals, Total};
pub use schema::{Axis, Columns, Quantity, TableSchema};
pub use sums::{Sums, nonzero_words, nonzero_words_of_count};

/// The most rows in one chunk.
const MAX_ROWS: u64 = 1 << 20;

/// Called at intervals while a long table is written. If it returns an error, the writing stops.
pub type CancelCheck<'a> = &'a mut dyn FnMut() -> Result<()>;

/// A unit of results. `swept` holds the swept values of each set that the chunk touches, one set after another.
pub enum ResultChunk {
    /// Names the columns of [`Columns::Objects`], from this set on.
    ObjectColumns { set: u64, object_columns: Arc<ObjectColumns> },
    /// Consecutive rows, starting at `row` of `run`. Except on [`Axis::Steps`] they may continue into later runs.
    Reals { run: u64, row: u64, rows: u64, swept: Vec<f64>, values: Vec<f64> },
    /// One step of one run, as pairs of a column and its count in ascending order of column. Zeros may be left out.
    Counts { run: u64, step: u64, swept: Vec<f64>, counts: Vec<[u64; 2]> },
    /// The sums over some runs of one set.
    Sums { set: u64, swept: Vec<f64>, sums: Sums },
    /// The tallies of some runs of `set` or, with `is_whole`, of sets in its pool that have succeeded.
    Tallies { set: u64, swept: Vec<f64>, is_whole: bool, tallies: Tallies },
    /// The states in which consecutive runs have ended, starting with `run`: a record of `lengths[i]` words for each.
    States { run: u64, swept: Vec<f64>, lengths: Vec<u32>, words: Vec<u64> },
    /// A set has failed. This replaces every other chunk of that set.
    Failed(Failed),
    /// All failures among the runs before this one are known. If a set that ends by here has failed, its `Failed` chunk
    /// comes before its rows, so rows can be written at once.
    Checked(u64),
    /// A checkpoint: the chunks so far cover all runs before the record's `end`, and no others.
    Done(CheckpointRecord),
}

/// The names behind the numbered columns of a table of objects.
#[derive(Default)]
pub struct ObjectColumns {
    pub names: Vec<String>,
    /// The environment, the membrane and the object of each column, as indexes into `names`.
    pub columns: Vec<[u32; 3]>,
}

impl ResultChunk {
    /// Roughly how many numbers the chunk holds.
    pub fn size(&self) -> usize {
        8 + match self {
            ResultChunk::ObjectColumns { .. }
            | ResultChunk::Failed(_)
            | ResultChunk::Checked(_)
            | ResultChunk::Done(_) => 0,
            ResultChunk::Reals { rows, values, .. } => values.len().max(*rows as usize),
            ResultChunk::Counts { counts, .. } => 2 * counts.len(),
            ResultChunk::Sums { sums, .. } => sums.len(),
            ResultChunk::States { words, .. } => words.len(),
            ResultChunk::Tallies { tallies, .. } => tallies.size(),
        }
    }

    /// Whether the chunk is consistent with `schema`. Only a damaged or forged file holds chunks that are not.
    pub fn fits(&self, schema: &TableSchema) -> bool {
        let (names, is_real) = (schema.swept.len() as u64, matches!(schema.columns, Columns::Reals(_)));
        let has_values = |swept: &[f64], sets: u64| sets.checked_mul(names) == Some(swept.len() as u64);
        let has_runs = |first: u64, last: u64, swept: &[f64]| {
            last < schema.total() && has_values(swept, schema.set_of(last) - schema.set_of(first) + 1)
        };
        let has_rows = |rows: u64| schema.axis.rows().is_none_or(|most| rows <= most);
        match self {
            ResultChunk::ObjectColumns { object_columns, .. } => object_columns
                .columns
                .iter()
                .flatten()
                .all(|&name| (name as usize) < object_columns.names.len()),
            ResultChunk::Reals { run, row, rows, swept, values } => {
                let last_row =
                    row.checked_add(*rows).filter(|_| (1..=MAX_ROWS).contains(rows)).map(|end| end - 1);
                let last = last_row.and_then(|last| run.checked_add(schema.axis.wrap(last).0));
                last.is_some_and(|last| has_runs(*run, last, swept))
                    && (is_real && !schema.has_statistics() && schema.axis.wrap(*row).0 == 0)
                    && rows.checked_mul(schema.columns.count() as u64) == Some(values.len() as u64)
            }
            ResultChunk::Counts { run, swept, .. } => {
                !is_real && !schema.has_statistics() && *run < schema.total() && has_values(swept, 1)
            }
            ResultChunk::Sums { set, swept, sums } => {
                schema.has_statistics() && *set < schema.sets && has_values(swept, 1) && has_rows(sums.rows)
            }
            ResultChunk::Tallies { set, swept, tallies, .. } => {
                schema.pooling.is_some() && *set < schema.sets && has_values(swept, 1) && tallies.fits(schema)
            }
            ResultChunk::States { run, swept, lengths, words } => {
                let last = (lengths.len() as u64).checked_sub(1).and_then(|others| run.checked_add(others));
                last.is_some_and(|last| has_runs(*run, last, swept))
                    && lengths.iter().map(|&length| u64::from(length)).sum::<u64>() == words.len() as u64
            }
            ResultChunk::Failed(failed) => failed.set < schema.sets && has_values(&failed.swept, 1),
            ResultChunk::Checked(_) | ResultChunk::Done(_) => true,
        }
    }
}
