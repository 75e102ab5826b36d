//! Writes the rows of a table, once their contents are final.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Axis, CancelCheck, Columns, ObjectColumns, TableSchema};
use crate::diagnostic::{Failure, Result};
use crate::results::block::Block;
use crate::results::moments::Cell;
use crate::results::{Table, Value};

/// Statistics are computed in parallel, in batches of about this many words.
const WORDS_PER_BATCH: usize = 1 << 18;

/// The value that is reported for an object or a pattern.
#[derive(Clone, Copy)]
enum Amount<'a> {
    Count(u64),
    /// Mean and sample deviation.
    Statistics(f64, f64),
    /// All the statistics of a pool of sets.
    Pooled(&'a [f64]),
    /// The parameter set failed.
    Missing,
}

/// A row whose statistics are still to be computed from its sums.
struct PendingRow {
    set: u64,
    swept: Vec<f64>,
    /// The row's step or, on [`Axis::Times`], its index.
    step: u64,
    /// Pairs of a word's index in the row and the word, in order.
    words: Vec<[u64; 2]>,
}

pub struct RowWriter<'a> {
    schema: &'a TableSchema,
    table: &'a mut dyn Table,
    /// The header is written with the first row, so that a job that fails before then prints nothing.
    has_header: bool,
    object_columns: Arc<ObjectColumns>,
    /// The index of the first word of each of [`Columns::Reals`], followed by the total number of words.
    starts: Vec<u64>,
    /// How many cells those columns have in a row.
    reals_width: usize,
    queue: Vec<PendingRow>,
    queued_words: usize,
}

impl<'a> RowWriter<'a> {
    pub fn new(schema: &'a TableSchema, table: &'a mut dyn Table) -> Self {
        let mut starts = vec![0];
        if let Columns::Reals(quantities) = &schema.columns {
            quantities.iter().for_each(|one| starts.push(starts[starts.len() - 1] + one.cell.words() as u64));
        }
        let (object_columns, queue) = Default::default();
        let leading = schema.shown_swept().len() + usize::from(schema.each) + schema.axis.width();
        let reals_width = schema.header().len() + usize::from(schema.ends_early()) - leading;
        Self { schema, table, has_header: false, object_columns, starts, reals_width, queue, queued_words: 0 }
    }

    pub fn name_objects(&mut self, object_columns: Arc<ObjectColumns>) -> Result<()> {
        self.flush()?;
        self.object_columns = object_columns;
        Ok(())
    }

    pub fn table(&mut self) -> Result<&mut dyn Table> {
        if !std::mem::replace(&mut self.has_header, true) {
            self.table.columns(&self.schema.header())?;
        }
        Ok(self.table)
    }

    /// The table, ready for rows of `set`.
    fn table_at(&mut self, set: u64) -> Result<&mut dyn Table> {
        let (schema, table) = (self.schema, self.table()?);
        table.begin_set(if schema.pooling.is_some() { set / schema.sets_per_pool() } else { set });
        if !schema.labels.is_empty() {
            table.label(schema.labels.of(set, schema.sets));
        }
        Ok(table)
    }

    /// Writes rows of `length` values, of which the `n`-th belongs to the set `set_of(n)`.
    fn write_rows(&mut self, block: &[f64], length: usize, set_of: impl Fn(usize) -> u64) -> Result<()> {
        if self.schema.labels.is_empty() && !self.table.follows_sets() {
            return self.table()?.rows(block, length);
        }
        block.chunks(length).enumerate().try_for_each(|(n, row)| self.table_at(set_of(n))?.rows(row, length))
    }

    /// Writes `rows` rows, starting at `row` of `run`.
    pub fn reals(&mut self, [run, row, rows]: [u64; 3], swept: &[f64], values: &[f64]) -> Result<()> {
        let (schema, rows) = (self.schema, rows as usize);
        let block = Block { schema, run, row, rows, swept, values, has_label_cells: false };
        if schema.ends_early() { block.expand_into(self.table()?) } else { self.table()?.block(&block) }
    }

    pub fn counts(&mut self, run: u64, step: u64, swept: &[f64], counts: &[[u64; 2]]) -> Result<()> {
        let amounts = counts.iter().map(|&[column, count]| (column, Amount::Count(count)));
        self.amounts(swept, run, step, amounts, Amount::Count(0))
    }

    /// Queues a row of statistics. `step` is as in [`PendingRow`].
    pub fn statistics(&mut self, set: u64, swept: &[f64], step: u64, words: Vec<[u64; 2]>) -> Result<()> {
        self.queued_words += words.len() + self.schema.columns.count() + 8;
        self.queue.push(PendingRow { set, swept: swept.to_vec(), step, words });
        if self.queued_words > WORDS_PER_BATCH { self.flush() } else { Ok(()) }
    }

    /// Writes the rows of a set that failed.
    pub fn missing(&mut self, set: u64, swept: &[f64], check_cancel: CancelCheck) -> Result<()> {
        self.flush()?;
        let schema = self.schema;
        let rows =
            if let Axis::Steps { missing, .. } = schema.axis { Some(missing) } else { schema.axis.rows() };
        let rows = rows.unwrap_or(1);
        let width = self.reals_width;
        let most = (WORDS_PER_BATCH / (schema.columns.count() + 4)).max(1);
        for run in (schema.start_of(set)..).take(if schema.each { schema.runs as usize } else { 1 }) {
            for first in (0..rows).step_by(most) {
                let count = (rows - first).min(most as u64);
                match schema.columns {
                    Columns::Reals(_) => {
                        self.reals([run, first, count], swept, &vec![f64::NAN; count as usize * width])?
                    }
                    _ => (first..first + count).try_for_each(|row| {
                        self.amounts(
                            swept,
                            run,
                            schema.axis.step_of_row(row),
                            [].into_iter(),
                            Amount::Missing,
                        )
                    })?,
                }
                check_cancel()?;
            }
        }
        Ok(())
    }

    /// Writes a row of the pool that begins with `set`. `step` is as in [`PendingRow`]. `statistics` has those of each
    /// column that is not all zeros, and is None if every set has failed.
    pub fn pooled(
        &mut self,
        set: u64,
        swept: &[f64],
        step: u64,
        statistics: Option<&[(u64, Vec<f64>)]>,
    ) -> Result<()> {
        let (schema, filler) = (self.schema, if statistics.is_some() { 0.0 } else { f64::NAN });
        let statistics = statistics.unwrap_or_default();
        if let Columns::Reals(_) = schema.columns {
            let mut row = swept.to_vec();
            row.extend(self.position(step));
            let length = row.len() + self.reals_width;
            row.extend(statistics.iter().flat_map(|column| &column.1));
            row.resize(length, filler);
            return self.table_at(set)?.rows(&row, length);
        }
        let absent = vec![filler; 2 + schema.pooling.as_ref().map_or(0, |pooling| pooling.quantiles.len())];
        let amounts = statistics.iter().map(|(column, own)| (*column, Amount::Pooled(own)));
        self.amounts(swept, schema.start_of(set), step, amounts, Amount::Pooled(&absent))
    }

    /// The cell for the time or the step. `step` is as in [`PendingRow`].
    fn position(&self, step: u64) -> Option<f64> {
        match self.schema.axis {
            Axis::Steps { .. } => Some(step as f64),
            _ => self.schema.axis.position(step),
        }
    }

    /// Computes and writes the queued rows of statistics.
    pub fn flush(&mut self) -> Result<()> {
        if self.queue.is_empty() {
            return Ok(());
        }
        let (rows, schema, starts) = (std::mem::take(&mut self.queue), self.schema, &self.starts[..]);
        self.queued_words = 0;
        let all: Vec<_> = rows.par_iter().map(|pending| statistics(schema, starts, &pending.words)).collect();
        let Columns::Reals(quantities) = &schema.columns else {
            return rows.iter().zip(all).try_for_each(|(pending, cells)| {
                let amounts = cells.into_iter().map(|(at, [mean, sd, _])| (at, Amount::Statistics(mean, sd)));
                self.amounts(
                    &pending.swept,
                    schema.start_of(pending.set),
                    pending.step,
                    amounts,
                    Amount::Statistics(0.0, 0.0),
                )
            });
        };
        let length = schema.swept.len() + schema.axis.width() + self.reals_width;
        let mut block = Vec::with_capacity(rows.len() * length);
        for (pending, cells) in rows.iter().zip(all) {
            block.extend(&pending.swept);
            block.extend(self.position(pending.step));
            let mut cells = cells.into_iter().peekable();
            for (quantity, column) in quantities.iter().zip(0..) {
                let own = cells.next_if(|next| next.0 == column);
                let own = own.map_or([0.0, 0.0, schema.runs.into()], |own| own.1);
                block.extend(&own[..2 + usize::from(quantity.skips_nan)]);
            }
        }
        self.write_rows(&block, length, |n| rows[n].set)
    }

    /// Writes one step of a table of counts. Columns that `amounts` leaves out get the value `absent`.
    fn amounts<'s>(
        &mut self,
        swept: &[f64],
        run: u64,
        step: u64,
        amounts: impl Iterator<Item = (u64, Amount<'s>)>,
        absent: Amount<'s>,
    ) -> Result<()> {
        let (schema, object_columns) = (self.schema, self.object_columns.clone());
        let mut cells: Vec<_> = swept.iter().map(|&value| Value::Real(value)).collect();
        cells.extend(schema.each.then_some(Value::Whole(run % u64::from(schema.runs) + 1)));
        cells.push(Value::Whole(step));
        let push = |cells: &mut Vec<Value>, amount| match amount {
            Amount::Count(count) => cells.push(Value::Whole(count)),
            Amount::Statistics(mean, deviation) => cells.extend([mean, deviation].map(Value::Real)),
            Amount::Pooled(statistics) => cells.extend(statistics.iter().copied().map(Value::Real)),
            Amount::Missing => {
                cells.extend(&[Value::Real(f64::NAN); 2][..1 + usize::from(schema.has_statistics())])
            }
        };
        let (table, own, mut amounts) = (self.table_at(schema.set_of(run))?, cells.len(), amounts.peekable());
        if schema.columns != Columns::Objects {
            for column in 0..schema.columns.count() as u64 {
                push(&mut cells, amounts.next_if(|next| next.0 == column).map_or(absent, |next| next.1));
            }
            return table.row(&cells);
        }
        let mut amounts = amounts.filter(|next| !matches!(next.1, Amount::Count(0))).peekable();
        if amounts.peek().is_none() {
            cells.extend([Value::Text(""); 3]);
            push(&mut cells, absent);
            let is_missing = cells.last().is_some_and(|cell| cell.real().is_nan());
            return if is_missing { table.row(&cells) } else { table.empty_step(&cells) };
        }
        for (column, amount) in amounts {
            let names = object_columns.columns.get(column as usize);
            let names = names.ok_or_else(|| Failure::new("the results count an object that has no name"))?;
            cells.truncate(own);
            cells.extend(names.map(|name| Value::Text(&object_columns.names[name as usize])));
            push(&mut cells, amount);
            table.row(&cells)?;
        }
        Ok(())
    }
}

/// The mean, the deviation and the number of runs that they cover, of each column that has any words.
fn statistics(schema: &TableSchema, starts: &[u64], words: &[[u64; 2]]) -> Vec<(u64, [f64; 3])> {
    let count_words = Cell::Count.words() as u64;
    let column = |place: u64| match schema.columns {
        Columns::Reals(_) => starts.partition_point(|&start| start <= place) as u64 - 1,
        _ => place / count_words,
    };
    let cells: Vec<_> = words.chunk_by(|a, b| column(a[0]) == column(b[0])).collect();
    let compute = |words: &[[u64; 2]]| {
        let column = column(words[0][0]);
        let (cell, divisor, skips_nan, start) = match &schema.columns {
            Columns::Reals(all) => {
                let one = all.get(column as usize)?;
                (one.cell, one.divisor, one.skips_nan, starts[column as usize])
            }
            _ => (Cell::Count, 1.0, false, column * count_words),
        };
        let mut dense = vec![0; cell.words()];
        words.iter().for_each(|&[place, word]| dense[(place - start) as usize] = word);
        let runs = schema.runs.saturating_sub(if skips_nan { cell.take_nans(&mut dense) } else { 0 });
        let (mean, deviation) = cell.mean_and_deviation(&dense, runs);
        Some((column, [mean / divisor, deviation / divisor, runs.into()]))
    };
    cells.into_par_iter().with_min_len(256).filter_map(compute).collect()
}
