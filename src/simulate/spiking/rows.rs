//! Turns a batch's samples into results. A single run's counts are reported as they come. Several runs are reported one
//! after another, or summed for statistics.

use super::batch::Batch;
use super::runs::Request;
use super::{Columns, overflow};
use crate::diagnostic::{Failure, Result};
use crate::emit::spiking::Interface;
use crate::model::spiking::MAX_SPIKES;
use crate::results::moments::Cell;
use crate::results::parts::{ObjectColumns, Sums, nonzero_words};
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;

pub struct Rows<'a> {
    request: &'a Request<'a>,
    runs: usize,
    /// The number of rows taken from the batch so far.
    rows_taken: u32,
    /// The samples of those rows, if several runs must be written one after another.
    held: Vec<u64>,
    sums: Sums,
}

impl<'a> Rows<'a> {
    pub fn new(request: &'a Request<'a>, runs: u32) -> Self {
        Self { request, runs: runs as usize, rows_taken: 0, held: Vec::new(), sums: Sums::default() }
    }

    /// Takes the rows of one window.
    pub fn take(
        &mut self,
        batch: &mut Batch,
        rows: u32,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (columns, first) = (&self.request.columns, self.rows_taken);
        self.rows_taken += rows;
        if rows == 0 {
            return Ok(());
        } else if self.request.tallies() {
            timed(&mut seconds.simulate, || {
                let words = batch.tallies(rows)?.ok_or_else(sum_overflow)?;
                let mut rows = (first..).zip(words.chunks(Cell::Count.words() * columns.count()));
                rows.try_for_each(|(row, words)| self.sums.add_row(row.into(), nonzero_words(words)))
            })?;
            if !(part.is_awaited() && part.sweep.is_empty() && self.runs == part.schema.runs as usize) {
                return Ok(());
            }
            let sums = Sums { complete_rows: self.rows_taken.into(), ..std::mem::take(&mut self.sums) };
            return timed(&mut seconds.write, || part.add(0, sums));
        }
        let samples = timed(&mut seconds.simulate, || batch.samples(rows))?;
        if self.runs > 1 {
            self.held.extend(samples);
            return Ok(());
        }
        let mut rows = (first..).zip(samples.chunks(columns.watched.len()));
        timed(&mut seconds.write, || {
            rows.try_for_each(|(row, samples)| self.write_row(0, row * self.request.every, samples, part))
        })
    }

    /// Ends the batch. `steps` holds the number of steps for which each run was active.
    pub fn end(
        mut self,
        batch: &mut Batch,
        steps: &[u32],
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let request = self.request;
        timed(&mut seconds.simulate, || batch.sample())?;
        if request.tallies() {
            let last = timed(&mut seconds.simulate, || batch.tallies(1))?.ok_or_else(sum_overflow)?;
            let last_step = request.last_row(steps.iter().copied().max().unwrap_or(0));
            return timed(&mut seconds.write, || {
                self.sums.add_end(self.rows_taken.into(), nonzero_words(&last), last_step.map(u64::from))?;
                part.add(part.schema.set_of(part.left.start), self.sums)
            });
        }
        let last = timed(&mut seconds.simulate, || batch.samples(1))?;
        timed(&mut seconds.write, || {
            for (run, &steps) in steps.iter().enumerate() {
                let mut rows = (0..=steps / request.every).zip(self.held.chunks(last.len()));
                rows.try_for_each(|(row, samples)| self.write_row(run, row * request.every, samples, part))?;
                let extra = request.last_row(steps).filter(|step| !step.is_multiple_of(request.every));
                extra.map_or(Ok(()), |step| self.write_row(run, step, &last, part))?;
                part.reducer
                    .iter_mut()
                    .filter(|_| request.last_row(steps).is_some())
                    .for_each(|reducer| reducer.note_halt());
            }
            Ok(())
        })
    }

    fn write_row(&self, run: usize, step: u32, samples: &[u64], part: &mut Part) -> Result<()> {
        let (columns, mut counts) = (&self.request.columns, Vec::new());
        for column in 0..columns.count() {
            let count = total(columns, column, |slot| samples[slot * self.runs + run])?;
            counts.extend((count > 0).then_some([column as u64, count]));
        }
        part.counts(part.left.start + run as u64, step.into(), counts)
    }
}

/// The columns of a table of all neurons, each of which holds the object `a`.
pub fn places(interface: &Interface) -> ObjectColumns {
    let neurons = 0..interface.names.count();
    let names = ["", "a"].map(str::to_owned).into_iter();
    ObjectColumns {
        names: names.chain(neurons.clone().map(|neuron| interface.names.of(neuron).into_owned())).collect(),
        columns: neurons.map(|neuron| [0, 2 + neuron, 1]).collect(),
    }
}

/// A column's value, from the counts of the watched neurons.
pub fn total(columns: &Columns, column: usize, count: impl Fn(usize) -> u64) -> Result<u64> {
    let sum = columns.parts(column).iter().fold(0u64, |sum, &slot| sum.saturating_add(count(slot as usize)));
    if sum <= MAX_SPIKES { Ok(sum) } else { Err(sum_overflow()) }
}

fn sum_overflow() -> Failure {
    overflow("in the table", "a sum of ‹select›")
}
