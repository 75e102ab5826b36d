//! Takes the rows of a batch's runs from the device, as far as possible while the batch is still running.

use std::ops::Range;

use rayon::prelude::*;

use super::reduction::Reduction;
use super::{Request, Simulation, SteadyRows, steady};
use crate::device::Memory;
use crate::diagnostic::Result;
use crate::simulate::part::{Part, Recipients};

/// Results are copied to the host in chunks of about this many numbers.
const WORDS_PER_TRANSFER: usize = 1 << 20;
/// Fewer finished numbers than this wait for more, or for the end of the batch.
const MIN_EARLY_WORDS: usize = 1 << 17;

/// Marks a cell that the kernel has not written yet. It is a NaN that no arithmetic produces.
const UNWRITTEN: u64 = 0x7ff0_dead_0000_0001;

/// The rows of one batch, which are numbered through all its runs.
pub struct Trajectories<'a> {
    request: &'a Request,
    results: &'a dyn Memory,
    reduction: Option<&'a Reduction<'a>>,
    /// The batch's first run, as the job numbers it.
    first_run: u64,
    early: Early,
    /// The rows that were reported before the batch ended.
    reported_rows: usize,
}

/// Which rows are reported while the batch runs.
#[derive(Clone, Copy, PartialEq)]
enum Early {
    None,
    /// The rows so far of a job that has a single run, for a live view.
    Rows,
    /// The rows of the runs before the first unfinished run.
    Runs(Recipients),
}

impl<'a> Trajectories<'a> {
    /// For the batch of the next `runs` runs of `part`.
    pub fn new(
        simulation: &Simulation<'a>,
        results: &'a mut dyn Memory,
        reduction: Option<&'a Reduction<'a>>,
        part: &Part,
        runs: u32,
    ) -> Result<Self> {
        let (request, first_run) = (simulation.request, part.left.start);
        let early = match request.columns.names.len() {
            0 => Early::None,
            _ if part.reducer.is_some() => Early::None,
            width if part.is_live() && part.schema.total() == 1 && request.columns.steady_rows.is_none() => {
                results.write_bytes(bytemuck::cast_slice(&vec![UNWRITTEN; request.times.len() * width]))?;
                Early::Rows
            }
            // The kernels of format 1 do not tell which runs are unfinished.
            _ if simulation.format < 2 => Early::None,
            // A job's last runs need no checkpoint, unless their batch is cut short after all.
            _ if part.checkpoint_end == Some(first_run + u64::from(runs)) => Early::Runs(Recipients::Output),
            _ => Early::Runs(Recipients::Both),
        };
        Ok(Self { request, results, reduction, first_run, early, reported_rows: 0 })
    }

    /// How many of the batch's runs were reported whole before it ended. They have all succeeded.
    pub fn reported_runs(&self) -> u32 {
        (self.reported_rows / self.request.times.len()) as u32
    }

    /// Called between launches. For a live view it reports all rows before the last that the run has started to write.
    pub fn follow(&mut self, part: &mut Part) -> Result<()> {
        if self.early != Early::Rows || !part.is_awaited() {
            return Ok(());
        }
        let (mut written, mut unwritten) = (self.reported_rows, self.request.times.len());
        while unwritten - written > 1 {
            let row = written.midpoint(unwritten);
            let first: u64 = self.results.read(row * self.request.columns.names.len() * size_of::<f64>())?;
            *(if first == UNWRITTEN { &mut unwritten } else { &mut written }) = row;
        }
        let rows = std::mem::replace(&mut self.reported_rows, written)..written;
        self.report_rows(part, rows)
    }

    /// Given that the batch's first `succeeded` runs have succeeded, how many are worth a call of [`Self::report_early`].
    pub fn ready_runs(&self, part: &Part, succeeded: u32) -> Option<u32> {
        let mut end = self.first_run + u64::from(succeeded);
        if !part.sweep.is_empty() {
            // A later run may still fail the whole set.
            end = part.schema.start_of(part.schema.set_of(end));
        }
        let runs = end.checked_sub(self.first_run)? as u32;
        let words_per_run = self.request.times.len() * self.request.columns.names.len();
        let words = runs.checked_sub(self.reported_runs())? as usize * words_per_run;
        (matches!(self.early, Early::Runs(_)) && words >= MIN_EARLY_WORDS).then_some(runs)
    }

    /// Reports the batch's first `runs` runs. A launch may be running meanwhile.
    pub fn report_early(&mut self, part: &mut Part, runs: u32) -> Result<()> {
        let Early::Runs(recipients) = self.early else { return Ok(()) };
        let end = runs as usize * self.request.times.len();
        let rows = std::mem::replace(&mut self.reported_rows, end)..end;
        self.report_to(recipients, part, rows)
    }

    /// Called when the batch has ended before run `end`. Gives the checkpoint the early rows, if it needs them after all.
    pub fn complete_checkpoint(&self, part: &mut Part, end: u64) -> Result<()> {
        let is_lacking = self.early == Early::Runs(Recipients::Output) && self.reported_rows > 0;
        match is_lacking && part.checkpoint_end != Some(end) && !part.is_salvaging() {
            true => self.report_to(Recipients::Checkpoint, part, 0..self.reported_rows),
            false => Ok(()),
        }
    }

    /// Reports what is left of some runs, which are numbered as in the job, once the batch has ended.
    pub fn report(&self, part: &mut Part, runs: Range<u64>) -> Result<()> {
        let rows = self.request.times.len();
        let row_of = |run| ((run - self.first_run) as usize * rows).max(self.reported_rows);
        let mut start = runs.start;
        while let Some((reduction, reducer)) = self.reduction.zip(part.reducer.as_mut())
            && runs.end - start >= Reduction::MIN_RUNS
        {
            let (tallies, end) = reducer.tallies_of(start..runs.end)?;
            if end - start >= Reduction::MIN_RUNS {
                let (own, shape) = (
                    start - self.first_run..end - self.first_run,
                    (rows as u64, part.schema.columns.count()),
                );
                reduction.add(self.results, own, shape, tallies)?;
                part.pass_on_tallies()?;
            } else {
                self.report_rows(part, row_of(start)..row_of(end))?;
            }
            start = end;
        }
        self.report_rows(part, row_of(start)..row_of(runs.end))
    }

    /// `rows` end with a run.
    fn report_to(&self, recipients: Recipients, part: &mut Part, rows: Range<usize>) -> Result<()> {
        let end = self.first_run + (rows.end / self.request.times.len()) as u64;
        part.report_to(recipients, |part| part.checked(end).and_then(|()| self.report_rows(part, rows)))
    }

    fn report_rows(&self, part: &mut Part, rows: Range<usize>) -> Result<()> {
        let Request { times, columns, sweep, .. } = self.request;
        let width = columns.names.len();
        if let Some(all) = &mut part.trajectories {
            let first_row = self.first_run as usize * times.len() + rows.start;
            return self.read_rows(rows.start, &mut all[first_row * width..][..rows.len() * width]);
        }
        if columns.steady_rows == Some(SteadyRows::All) {
            return self.report_steady_states(part, rows.start / times.len()..rows.end / times.len());
        }
        row_chunks(rows, width + sweep.names.len() / times.len()).try_for_each(|rows| {
            let mut values = vec![0.0; rows.len() * width];
            match part.reducer {
                // Tallies are of the kernel's own counts, like its sums.
                Some(_) => self.results.read_finished(
                    rows.start * width * size_of::<f64>(),
                    bytemuck::cast_slice_mut(&mut values),
                ),
                None => self.read_rows(rows.start, &mut values),
            }?;
            let runs = [rows.start, rows.end - 1].map(|row| self.first_run + (row / times.len()) as u64);
            part.reals(runs, (rows.start % times.len()) as u64, rows.len() as u64, values)
        })
    }

    /// Reports the rows that the search has filled, for some of the batch's runs.
    fn report_steady_states(&self, part: &mut Part, runs: Range<usize>) -> Result<()> {
        let (rows, width) = (self.request.times.len(), self.request.columns.names.len());
        row_chunks(runs, rows * width).try_for_each(|runs| {
            let mut values = vec![0.0; runs.len() * rows * width];
            self.read_rows(runs.start * rows, &mut values)?;
            runs.zip(values.chunks_exact(rows * width)).try_for_each(|(run, own)| {
                let (run, found) = (self.first_run + run as u64, steady::found_states(own, width));
                part.reals([run, run], 0, (found.len() / width) as u64, found.to_vec())
            })
        })
    }

    /// Copies whole rows from the device, from row `first` on, and turns counts into the model's amounts.
    fn read_rows(&self, first: usize, values: &mut [f64]) -> Result<()> {
        const ROWS_PER_TASK: usize = 1 << 14;
        let divisors = &self.request.columns.divisors;
        self.results.read_finished(first * size_of_val(&divisors[..]), bytemuck::cast_slice_mut(values))?;
        if divisors.iter().any(|&divisor| divisor != 1.0) {
            let divide =
                |row: &mut [f64]| row.iter_mut().zip(divisors).for_each(|(value, divisor)| *value /= divisor);
            values.par_chunks_mut(divisors.len()).with_min_len(ROWS_PER_TASK).for_each(divide);
        }
        Ok(())
    }
}

/// Splits rows of `words` numbers each into chunks that the host can hold.
pub fn row_chunks(rows: Range<usize>, words: usize) -> impl Iterator<Item = Range<usize>> {
    let max_rows = (WORDS_PER_TRANSFER / words.max(1)).max(1);
    rows.clone().step_by(max_rows).map(move |first| first..rows.end.min(first + max_rows))
}
