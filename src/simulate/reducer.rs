//! Reduces the rows of a part's runs to tallies, for a job whose table has quantiles or pools parameter sets.
//!
//! A set that fails is left out whole. So its runs are tallied apart until it is known to have succeeded, and a set that
//! the part holds only some runs of is reported apart.

use std::ops::Range;

use rayon::prelude::*;

use super::sweep::Sweep;
use crate::diagnostic::Result;
use crate::results::moments::Cell;
use crate::results::parts::{Axis, ResultChunk, TableSchema};
use crate::results::population::{Place, Tallies, Tally};

/// The memory that tallies take is checked after about this many values.
const VALUES_PER_CHECK: usize = 1 << 23;

pub struct Reducer<'a> {
    /// The schema of the job's table.
    schema: &'a TableSchema,
    sweep: &'a Sweep,
    cell: Cell,
    /// The first run that has not been reported in a chunk.
    start: u64,
    /// All failures among the runs before this one are known.
    checked: u64,
    /// Whole sets of one pool that have succeeded, with the number of one of them.
    pool: Option<(u64, Tallies)>,
    /// The runs of a set that may still fail.
    open: Option<(u64, Tallies)>,
    /// The latest row of a run that may end at any step.
    latest: Option<LatestRow>,
    unchecked_values: usize,
    /// The chunks that are to be passed on.
    pub ready: Vec<ResultChunk>,
}

struct LatestRow {
    run: u64,
    /// The first row that the run has not reported.
    next_row: u64,
    /// The step, if it lies between two rows.
    odd_step: Option<u64>,
    /// Whether the run is known to have ended by itself, and not at the limit of steps.
    has_halted: bool,
    values: Values,
}

enum Values {
    Reals(Vec<f64>),
    /// Pairs of a column and its count.
    Counts(Vec<[u64; 2]>),
}

impl<'a> Reducer<'a> {
    /// For a part that begins with run `start`.
    pub fn new(schema: &'a TableSchema, sweep: &'a Sweep, start: u64) -> Self {
        let (pool, open, latest, ready) = Default::default();
        let cell = Tally::cell_of(&schema.columns);
        Self { schema, sweep, cell, start, checked: 0, pool, open, latest, unchecked_values: 0, ready }
    }

    pub fn runs_per_pool(&self) -> u64 {
        self.schema.start_of(self.schema.sets_per_pool())
    }

    /// Takes each chunk that a driver makes. The swept values of rows are not read.
    pub fn take(&mut self, chunk: ResultChunk) -> Result<()> {
        self.unchecked_values += chunk.size();
        match chunk {
            ResultChunk::Reals { run, row, values, .. } => match self.schema.axis.rows() {
                Some(rows) => self.take_grid(run * rows + row, rows, &values)?,
                None => (row..).zip(values.chunks(self.schema.columns.count().max(1))).try_for_each(
                    |(row, values)| {
                        let odd_step = Axis::ending_of_row(row);
                        let row = odd_step.map_or(row, |step| self.schema.axis.rows_before(step));
                        self.take_row(run, row, odd_step, Values::Reals(values.to_vec()))
                    },
                )?,
            },
            ResultChunk::Counts { run, step, counts, .. } => {
                let (row, is_on_row) = self.schema.axis.row_of_step(step);
                self.take_row(run, row, (!is_on_row).then_some(step), Values::Counts(counts))?;
            }
            ResultChunk::Checked(end) => self.checked = end,
            ResultChunk::States { .. } => self.ready.push(chunk),
            ResultChunk::Failed(ref failed) => {
                self.latest.take_if(|latest| self.schema.set_of(latest.run) == failed.set);
                self.open.take_if(|open| open.0 == failed.set);
                self.end_run()?;
                self.reach(failed.set)?;
                self.ready.push(chunk);
            }
            _ => {
                self.report_all()?;
                if let ResultChunk::Done(record) = &chunk {
                    self.start = record.end;
                }
                self.ready.push(chunk);
            }
        }
        if self.unchecked_values > VALUES_PER_CHECK {
            self.unchecked_values = 0;
            self.pool.iter().chain(&self.open).try_for_each(|(_, tallies)| tallies.check_size())?;
        }
        Ok(())
    }

    /// The tallies that the first of `runs` belongs to, and the end of the runs that share them.
    pub fn tallies_of(&mut self, runs: Range<u64>) -> Result<(&mut Tallies, u64)> {
        let (schema, set) = (self.schema, self.schema.set_of(runs.start));
        self.reach(set)?;
        let pool_end = (set / schema.sets_per_pool() + 1) * schema.sets_per_pool();
        let safe_end = schema.start_of(pool_end.min(schema.set_of(self.checked)));
        let is_safe = safe_end > runs.start && schema.start_of(set) >= self.start && self.open.is_none();
        let (held, end) =
            if is_safe { (&mut self.pool, safe_end) } else { (&mut self.open, schema.start_of(set + 1)) };
        Ok((&mut held.get_or_insert_with(|| (set, Tallies::default())).1, end.min(runs.end)))
    }

    /// Takes rows of runs that have `rows` rows each. `first` counts the rows of all earlier runs.
    fn take_grid(&mut self, first: u64, rows: u64, mut values: &[f64]) -> Result<()> {
        const VALUES_PER_TASK: usize = 1 << 12;
        let columns = self.schema.columns.count();
        let cells = rows as usize * columns;
        let (mut run, mut offset) = (first / rows, (first % rows) as usize * columns);
        while !values.is_empty() {
            let (tallies, end) =
                self.tallies_of(run..run + (offset + values.len()).div_ceil(cells) as u64)?;
            let own;
            (own, values) = values.split_at(values.len().min((end - run) as usize * cells - offset));
            tallies.runs += end - run - u64::from(offset > 0);
            let grid = tallies.grid(rows, columns).par_iter_mut();
            grid.with_min_len((VALUES_PER_TASK * cells).div_ceil(own.len())).enumerate().for_each(
                |(cell, (_, tally))| {
                    let values = own.iter().skip((cell + cells - offset) % cells).step_by(cells);
                    values.for_each(|&value| tally.add_real(value));
                },
            );
            (run, offset) = (end, 0);
        }
        Ok(())
    }

    /// Takes a row of a run that may end at any step. A step between two rows is the run's last, and `row` follows it.
    fn take_row(&mut self, run: u64, row: u64, odd_step: Option<u64>, values: Values) -> Result<()> {
        let is_new = self.latest.as_ref().is_none_or(|latest| latest.run != run);
        if is_new {
            self.end_run()?;
        }
        let (tallies, _) = self.tallies_of(run..run + 1)?;
        tallies.runs += u64::from(is_new);
        let next_row = row + u64::from(odd_step.is_none());
        tallies.rows = tallies.rows.max(next_row);
        if odd_step.is_none() {
            values.add_to(tallies, row, false);
        }
        self.latest = Some(LatestRow { run, next_row, odd_step, has_halted: odd_step.is_some(), values });
        Ok(())
    }

    /// Gives the values with which the latest run has ended, if no row has them.
    pub fn set_final_values(&mut self, values: &[f64]) {
        self.latest.iter_mut().for_each(|latest| latest.values = Values::Reals(values.to_vec()));
    }

    /// Says that the latest run has halted, so that its values hold at any later step.
    pub fn note_halt(&mut self) {
        self.latest.iter_mut().for_each(|latest| latest.has_halted = true);
    }

    /// The latest run keeps its last values in all later rows.
    fn end_run(&mut self) -> Result<()> {
        let Some(LatestRow { run, next_row, odd_step, has_halted, values }) = self.latest.take() else {
            return Ok(());
        };
        let is_at_limit = matches!(self.schema.axis, Axis::Steps { missing, .. } if next_row >= missing);
        let (tallies, _) = self.tallies_of(run..run + 1)?;
        values.add_to(tallies, next_row, true);
        tallies.last_step = tallies.last_step.max(odd_step.unwrap_or(0));
        tallies.omits_last |= is_at_limit && !has_halted;
        Ok(())
    }

    /// Ends the sets and the pools before `set`.
    fn reach(&mut self, set: u64) -> Result<()> {
        if let Some((open, tallies)) = self.open.take_if(|open| open.0 < set) {
            self.close(open, tallies)?;
        }
        let sets_per_pool = self.schema.sets_per_pool();
        if let Some((member, tallies)) =
            self.pool.take_if(|pool| pool.0 / sets_per_pool < set / sets_per_pool)
        {
            self.report(member, true, tallies);
        }
        Ok(())
    }

    /// Adds a set to its pool if all its runs are here, and otherwise reports it apart.
    fn close(&mut self, set: u64, tallies: Tallies) -> Result<()> {
        match &mut self.pool {
            _ if tallies.runs < self.schema.runs.into() => self.report(set, false, tallies),
            Some((_, pool)) => pool.merge(&tallies, self.cell)?,
            None => self.pool = Some((set, tallies)),
        }
        Ok(())
    }

    /// Makes chunks of all that is held. No run may be under way.
    pub fn report_all(&mut self) -> Result<()> {
        self.end_run()?;
        self.reach(u64::MAX)
    }

    fn report(&mut self, set: u64, is_whole: bool, mut tallies: Tallies) {
        tallies.settle();
        self.ready.push(ResultChunk::Tallies {
            set,
            swept: self.sweep.values(set..set + 1),
            is_whole,
            tallies,
        });
    }
}

impl Values {
    fn add_to(&self, tallies: &mut Tallies, row: u64, is_carried: bool) {
        let place = |column| Place { row, column, is_carried };
        match self {
            Self::Reals(values) => (0..)
                .zip(values)
                .for_each(|(column, &value)| tallies.at(place(column), Cell::Real).add_real(value)),
            Self::Counts(counts) => (counts.iter().filter(|pair| pair[1] > 0))
                .for_each(|&[column, count]| tallies.at(place(column), Cell::Count).add_count(count)),
        }
    }
}
