//! Assembles the chunks of a whole job into its table, holding no more than one parameter set at a time.

use std::io::{BufRead, BufReader, BufWriter, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::row_writer::RowWriter;
use super::sums::sum_by_key;
use super::{Axis, CancelCheck, ObjectColumns, ResultChunk, Sums, TableSchema};
use crate::diagnostic::{Context, Result};
use crate::results::Table;
use crate::results::population::{Bars, PoolAssembly};
use crate::results::shards::records;

/// A set's buffered rows move from memory to a temporary file once they take this many bytes.
const MAX_BUFFERED_BYTES: usize = 64 << 20;

pub struct Assembly<'a> {
    schema: &'a TableSchema,
    writer: RowWriter<'a>,
    /// The folder for that temporary file.
    folder: PathBuf,
    /// The run of the latest [`ResultChunk::Checked`].
    checked: u64,
    set: CurrentSet,
    object_columns: Option<Arc<ObjectColumns>>,
    /// Takes the place of `set` in a table that is made from tallies.
    pools: Option<PoolAssembly<'a>>,
}

/// The parameter set whose chunks are arriving.
#[derive(Default)]
struct CurrentSet {
    number: u64,
    has_failed: bool,
    /// Written rows cannot be taken back, so a set's rows are buffered for as long as the set may still fail.
    buffered: Option<BufWriter<SpooledTempFile>>,
    swept: Vec<f64>,
    sums: Sums,
    /// How many rows of statistics have been written.
    written: u64,
    /// The summed final values of the runs that had ended by that row, as pairs of a word's index and the word.
    ended: Vec<[u64; 2]>,
}

impl<'a> Assembly<'a> {
    pub fn new(schema: &'a TableSchema, table: &'a mut dyn Table, folder: PathBuf) -> Self {
        Self {
            schema,
            writer: RowWriter::new(schema, table),
            folder,
            checked: 0,
            set: CurrentSet::default(),
            object_columns: None,
            pools: schema.pooling.as_ref().map(|pooling| PoolAssembly::new(schema, pooling)),
        }
    }

    pub fn take(&mut self, chunk: &ResultChunk, check_cancel: CancelCheck) -> Result<()> {
        let schema = self.schema;
        let set = match chunk {
            ResultChunk::ObjectColumns { set, .. }
            | ResultChunk::Sums { set, .. }
            | ResultChunk::Tallies { set, .. } => *set,
            ResultChunk::Reals { run, .. } | ResultChunk::Counts { run, .. } => schema.set_of(*run),
            ResultChunk::Failed(failed) => failed.set,
            ResultChunk::Done(record) => schema.set_of(record.end),
            ResultChunk::Checked(_) | ResultChunk::States { .. } => self.set.number,
        };
        if let Some(pools) = &mut self.pools {
            pools.reach(set, &mut self.writer, check_cancel)?;
            if !matches!(chunk, ResultChunk::ObjectColumns { .. } | ResultChunk::Done(_)) {
                return pools.take(chunk);
            }
        } else if set > self.set.number {
            self.finish_set(check_cancel)?;
            self.set = CurrentSet { number: set, ..CurrentSet::default() };
        }
        let cannot_fail = schema.swept.is_empty() || schema.set_of(self.checked) > set;
        match chunk {
            ResultChunk::ObjectColumns { object_columns, .. } => {
                self.writer.name_objects(self.object_columns.insert(object_columns.clone()).clone())?
            }
            ResultChunk::Checked(end) => self.checked = *end,
            ResultChunk::Done(record) if record.end >= schema.total() => {
                self.writer.flush()?;
                self.writer.table()?;
            }
            ResultChunk::Done(_) | ResultChunk::States { .. } => {}
            _ if self.set.has_failed => {}
            ResultChunk::Failed(failed) => {
                self.set = CurrentSet { number: set, has_failed: true, ..CurrentSet::default() };
                self.writer.missing(set, &failed.swept, check_cancel)?;
            }
            ResultChunk::Sums { swept, sums, .. } => {
                self.set.swept.clone_from(swept);
                self.set.sums.add(sums)?;
                if cannot_fail && sums.complete_rows > self.set.written {
                    self.write_statistics(sums.complete_rows, check_cancel)?;
                }
            }
            _ if cannot_fail => {
                self.write_buffered_rows(check_cancel)?;
                self.write_rows(chunk)?;
            }
            _ => {
                let spool =
                    || BufWriter::new(tempfile::spooled_tempfile_in(MAX_BUFFERED_BYTES, &self.folder));
                records::write(self.set.buffered.get_or_insert_with(spool), chunk)
                    .context(|| self.attempt())?;
            }
        }
        Ok(())
    }

    /// Writes the rows of statistics that are ready, but are queued to be computed in one batch.
    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    /// The distribution of each measure, once the table is complete, if it is one row that is made from tallies.
    pub fn into_histograms(self) -> Vec<Bars> {
        self.pools.map(|pools| pools.histograms).unwrap_or_default()
    }

    /// Ends the table of an interrupted job, whose first `sets` sets are complete.
    pub fn end_early(&mut self, sets: u64) -> Result<()> {
        if let Some(pools) = &mut self.pools {
            pools.reach(sets, &mut self.writer, &mut || Ok(()))?;
        } else if self.set.number < sets {
            self.finish_set(&mut || Ok(()))?;
        }
        self.flush()
    }

    /// Fills `table` with the statistics of the first `runs` runs of a job of one set. Does nothing once the final
    /// statistics have begun to be written.
    pub fn preview(&self, runs: u32, table: &mut dyn Table) -> Result<()> {
        if self.set.written > 0 {
            return Ok(());
        }
        let schema = TableSchema { runs, ..self.schema.clone() };
        let mut early = Assembly::new(&schema, table, self.folder.clone());
        self.object_columns
            .clone()
            .map(|object_columns| early.writer.name_objects(object_columns))
            .transpose()?;
        if let Some(pools) = &self.pools {
            return pools.clone().write(&mut early.writer, &mut || Ok(()));
        }
        early.set.sums.add(&self.set.sums)?;
        early.finish_set(&mut || Ok(()))?;
        early.flush()
    }

    fn attempt(&self) -> String {
        format!("cannot keep the rows of an unfinished set in {}", self.folder.display())
    }

    fn write_rows(&mut self, chunk: &ResultChunk) -> Result<()> {
        match chunk {
            ResultChunk::Reals { run, row, rows, swept, values } => {
                self.writer.reals([*run, *row, *rows], swept, values)
            }
            ResultChunk::Counts { run, step, swept, counts } => {
                self.writer.counts(*run, *step, swept, counts)
            }
            _ => Ok(()),
        }
    }

    /// Writes the buffered rows of the current set.
    fn write_buffered_rows(&mut self, check_cancel: CancelCheck) -> Result<()> {
        let Some(buffered) = self.set.buffered.take() else { return Ok(()) };
        let mut buffered = BufReader::new(buffered.into_inner().context(|| self.attempt())?);
        buffered.rewind().context(|| self.attempt())?;
        while !buffered.fill_buf().context(|| self.attempt())?.is_empty() {
            let chunk = records::read(&mut buffered).context(|| self.attempt())?;
            self.write_rows(&chunk)?;
            check_cancel()?;
        }
        Ok(())
    }

    /// Writes all that remains of the current set.
    fn finish_set(&mut self, check_cancel: CancelCheck) -> Result<()> {
        self.write_buffered_rows(check_cancel)?;
        self.write_statistics(self.set.sums.rows, check_cancel)?;
        let CurrentSet { number, swept, sums, ended, .. } = &mut self.set;
        if let Axis::Steps { .. } = self.schema.axis
            && !sums.omits_last
            && sums.last_step > 0
            && !self.schema.axis.is_reported(sums.last_step)
        {
            ended.extend(sums.carried.iter().map(|&[_, place, word]| [place, word]));
            sum_by_key(ended);
            self.writer.statistics(*number, swept, sums.last_step, std::mem::take(ended))?;
        }
        Ok(())
    }

    /// Writes the rows of statistics before row `end`.
    fn write_statistics(&mut self, end: u64, check_cancel: CancelCheck) -> Result<()> {
        let CurrentSet { number, swept, sums, written, ended, .. } = &mut self.set;
        let end = end.min(sums.rows);
        sums.compact();
        let [mut in_row, mut carried] = [&mut sums.in_row, &mut sums.carried]
            .map(|entries| entries.drain(..entries.partition_point(|entry| entry[0] < end)).peekable());
        for row in std::mem::replace(written, end)..end {
            let up_to_row = |entries: &mut std::iter::Peekable<std::vec::Drain<[u64; 3]>>| {
                let next = || entries.next_if(|entry| entry[0] <= row).map(|[_, place, word]| [place, word]);
                std::iter::from_fn(next).collect::<Vec<_>>()
            };
            ended.extend(up_to_row(&mut carried));
            sum_by_key(ended);
            let mut words = up_to_row(&mut in_row);
            words.extend(&*ended);
            sum_by_key(&mut words);
            self.writer.statistics(*number, swept, self.schema.axis.step_of_row(row), words)?;
            if row % 1024 == 1023 {
                check_cancel()?;
            }
        }
        Ok(())
    }
}
