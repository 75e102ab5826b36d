//! Puts the tallies of a job together, one pool of sets at a time, and writes their statistics and quantiles.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Bars, Pooling, Tallies, Tally};
use crate::diagnostic::Result;
use crate::results::moments::Cell;
use crate::results::parts::{Axis, CancelCheck, Columns, ResultChunk, RowWriter, TableSchema};

/// Rows are computed in parallel, in batches of about this many cells.
const CELLS_PER_BATCH: usize = 1024;

#[derive(Clone)]
pub struct PoolAssembly<'a> {
    schema: &'a TableSchema,
    pooling: &'a Pooling,
    cell: Cell,
    /// The pool whose chunks are arriving.
    number: u64,
    /// That pool's swept values, or None until its first chunk has arrived.
    swept: Option<Vec<f64>>,
    /// The runs of its sets that have succeeded.
    pool: Tallies,
    /// Some runs of a set that may still fail.
    open: Option<(u64, Tallies)>,
    /// The last set that failed.
    failed: Option<u64>,
    /// The distribution of each measure, if the job is one pool.
    pub histograms: Vec<Bars>,
}

impl<'a> PoolAssembly<'a> {
    pub fn new(schema: &'a TableSchema, pooling: &'a Pooling) -> Self {
        let (cell, pool, histograms) = (Tally::cell_of(&schema.columns), Tallies::default(), Vec::new());
        Self { schema, pooling, cell, number: 0, swept: None, pool, open: None, failed: None, histograms }
    }

    /// Writes the pools that end before `set`.
    pub fn reach(&mut self, set: u64, writer: &mut RowWriter, check_cancel: CancelCheck) -> Result<()> {
        if set / self.pooling.sets > self.number {
            self.write(writer, check_cancel)?;
            self.number = set / self.pooling.sets;
        }
        Ok(())
    }

    /// Takes a chunk of the current pool.
    pub fn take(&mut self, chunk: &ResultChunk) -> Result<()> {
        let swept = match chunk {
            ResultChunk::Tallies { set, swept, is_whole, tallies } => {
                if *is_whole {
                    self.pool.merge(tallies, self.cell)?;
                } else if self.failed != Some(*set) {
                    self.close_other_than(*set)?;
                    self.open.get_or_insert((*set, Tallies::default())).1.merge(tallies, self.cell)?;
                }
                swept
            }
            ResultChunk::Failed(failed) => {
                self.close_other_than(failed.set)?;
                (self.open, self.failed) = (None, Some(failed.set));
                &failed.swept
            }
            _ => return Ok(()),
        };
        self.swept.get_or_insert_with(|| swept[..self.schema.shown_swept().len()].to_vec());
        Ok(())
    }

    fn close_other_than(&mut self, set: u64) -> Result<()> {
        match self.open.take_if(|open| open.0 != set) {
            Some((_, tallies)) if self.pool.runs == 0 => self.pool = tallies,
            Some((_, tallies)) => self.pool.merge(&tallies, self.cell)?,
            None => {}
        }
        Ok(())
    }

    /// Writes the rows of the runs that the current pool has so far, and empties it.
    pub fn write(&mut self, writer: &mut RowWriter, check_cancel: CancelCheck) -> Result<()> {
        self.close_other_than(u64::MAX)?;
        let (Some(swept), pool) = (self.swept.take(), std::mem::take(&mut self.pool)) else { return Ok(()) };
        let (schema, set) = (self.schema, self.number * self.pooling.sets);
        let Tallies { runs, rows, last_step, omits_last, .. } = pool;
        if runs == 0 {
            let rows = if let Axis::Steps { missing, .. } = schema.axis {
                Some(missing)
            } else {
                schema.axis.rows()
            };
            return (0..rows.unwrap_or(0)).try_for_each(|row| {
                check_cancel().and_then(|()| writer.pooled(set, &swept, schema.axis.step_of_row(row), None))
            });
        }
        let has_last = last_step > 0 && !omits_last && schema.axis.row_of_step(last_step).0 >= rows;
        let (mut cells, mut ended) =
            (pool.into_cells().into_iter().peekable(), BTreeMap::<u64, Tally>::new());
        let (mut batch, mut batch_cells) = (Vec::new(), 0);
        for row in 0..rows + u64::from(has_last) {
            let mut own = BTreeMap::new();
            while let Some((place, tally)) = cells.next_if(|cell| cell.0.row <= row) {
                add(if place.is_carried { &mut ended } else { &mut own }, place.column, tally);
            }
            ended.iter().for_each(|(&column, tally)| add(&mut own, column, tally.clone()));
            batch_cells += own.len() + 1;
            batch.push((row, Vec::from_iter(own)));
            if batch_cells < CELLS_PER_BATCH && row + 1 < rows + u64::from(has_last) {
                continue;
            }
            let mut all: Vec<_> = batch.iter_mut().flat_map(|row| &mut row.1).collect();
            let describe =
                |(column, tally): &mut &mut (u64, Tally)| (*column, self.statistics(*column, tally, runs));
            let mut described =
                all.par_iter_mut().with_min_len(16).map(describe).collect::<Vec<_>>().into_iter();
            for (row, own) in batch.drain(..) {
                let step = if row < rows { schema.axis.step_of_row(row) } else { last_step };
                let statistics: Vec<_> = described.by_ref().take(own.len()).collect();
                writer.pooled(set, &swept, step, Some(&statistics))?;
                self.note_histograms(own, runs);
            }
            batch_cells = 0;
            check_cancel()?;
        }
        Ok(())
    }

    /// The mean, the deviation, the number of values if the column has that, and the quantiles.
    fn statistics(&self, column: u64, tally: &mut Tally, runs: u64) -> Vec<f64> {
        let quantity =
            if let Columns::Reals(all) = &self.schema.columns { all.get(column as usize) } else { None };
        let (divisor, skips_nan) =
            quantity.map_or((1.0, false), |quantity| (quantity.divisor, quantity.skips_nan));
        let mut sums = tally.sums.clone();
        let numbers = runs.saturating_sub(self.cell.take_nans(&mut sums).into());
        let counted = if skips_nan || numbers == runs { numbers } else { 0 };
        let (mean, deviation) = self.cell.mean_and_deviation(&sums, counted as u32);
        tally.histogram.settle();
        let quantile =
            |&percent: &f64| if counted == 0 { f64::NAN } else { tally.histogram.quantile(percent, counted) };
        let quantiles = self.pooling.quantiles.iter().map(quantile).map(|value| value / divisor);
        let (mean, deviation) =
            if counted == 0 { (f64::NAN, f64::NAN) } else { (mean / divisor, deviation / divisor) };
        [mean, deviation].into_iter().chain(skips_nan.then_some(numbers as f64)).chain(quantiles).collect()
    }

    fn note_histograms(&mut self, cells: Vec<(u64, Tally)>, runs: u64) {
        let (Axis::Measures, Columns::Reals(measures)) = (&self.schema.axis, &self.schema.columns) else {
            return;
        };
        for (column, mut tally) in cells.into_iter().filter(|_| self.pooling.sets == self.schema.sets) {
            let numbers = runs.saturating_sub(self.cell.take_nans(&mut tally.sums).into());
            self.histograms.push(Bars::of(&measures[column as usize].name, &tally.histogram, numbers, runs));
        }
    }
}

fn add(row: &mut BTreeMap<u64, Tally>, column: u64, tally: Tally) {
    match row.get_mut(&column) {
        Some(known) => known.merge(&tally),
        None => drop(row.insert(column, tally)),
    }
}
