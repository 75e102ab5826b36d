//! Turns the samples of batches into the table: counts as they come, each run in turn, or statistics.

use super::batch::Batch;
use super::runs::Request;
use super::{Columns, overflow};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::spiking::Interface;
use crate::model::spiking::MAX_SPIKES;
use crate::results::Table;
use crate::results::moments::Tally;
use crate::results::objects::{Amount, Form, Key, ObjectTable};
use crate::results::summary::{Seconds, timed};

/// The most that the sums behind a table of statistics may take.
const MAX_TALLY_BYTES: usize = 2 << 30;

pub struct Rows<'a> {
    request: &'a Request,
    interface: &'a Interface,
    /// The table before its header, which waits for a first result, and after it.
    unopened: Option<&'a mut dyn Table>,
    table: Option<ObjectTable<'a>>,
    first_run: u32,
    runs: usize,
    /// How many rows the present batch has given.
    given: usize,
    /// Their samples, where there are several runs to be written in turn.
    held: Vec<u64>,
    /// By row and column, over all batches.
    tallies: Vec<Tally>,
    /// Of the final counts of earlier batches, which hold for all their later rows.
    settled: Vec<Tally>,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a mut dyn Table, interface: &'a Interface, request: &'a Request) -> Self {
        let settled =
            vec![Tally::default(); if request.has_statistics() { request.columns.count() } else { 0 }];
        let (held, tallies) = Default::default();
        Self {
            request,
            interface,
            unopened: Some(table),
            table: None,
            first_run: 0,
            runs: 0,
            given: 0,
            held,
            tallies,
            settled,
        }
    }

    pub fn begin(&mut self, first_run: u32, runs: u32) {
        (self.first_run, self.runs, self.given) = (first_run, runs as usize, 0);
        self.held.clear();
    }

    /// Takes the rows of a stretch.
    pub fn take(&mut self, batch: &mut Batch, rows: u32, seconds: &mut Seconds) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        if self.request.has_statistics() {
            let tallies = timed(&mut seconds.simulate, || batch.tallies(rows))?.ok_or_else(sum_overflow)?;
            timed(&mut seconds.simulate, || self.add(&tallies))?;
        } else {
            let samples = timed(&mut seconds.simulate, || batch.samples(rows))?;
            if self.runs > 1 {
                self.held.extend(samples);
            } else {
                let mut rows = (self.given..).zip(samples.chunks(self.request.columns.watched.len()));
                timed(&mut seconds.write, || {
                    rows.try_for_each(|(row, samples)| self.counts(0, self.step(row), samples))
                })?;
            }
        }
        self.given += rows as usize;
        Ok(())
    }

    fn add(&mut self, tallies: &[Tally]) -> Result<()> {
        let start = self.given * self.settled.len();
        if (start + tallies.len()) * size_of::<Tally>() > MAX_TALLY_BYTES {
            let error =
                Diagnostic::error(format!("the statistics need more than {} GiB", MAX_TALLY_BYTES >> 30));
            return Err(error.help("report less, with --every, --select or --steps").into());
        }
        while self.tallies.len() < start + tallies.len() {
            self.tallies.extend_from_slice(&self.settled);
        }
        self.tallies[start..].iter_mut().zip(tallies).for_each(|(sum, more)| sum.merge(more));
        Ok(())
    }

    /// Ends a batch whose runs were active for so many steps.
    pub fn end(&mut self, batch: &mut Batch, steps: &[u32], seconds: &mut Seconds) -> Result<()> {
        timed(&mut seconds.simulate, || batch.sample())?;
        if self.request.has_statistics() {
            let last = timed(&mut seconds.simulate, || batch.tallies(1))?.ok_or_else(sum_overflow)?;
            let later = self.tallies[self.given * last.len()..].iter_mut().chain(&mut self.settled);
            later.zip(last.iter().cycle()).for_each(|(sum, more)| sum.merge(more));
            return Ok(());
        }
        let last = timed(&mut seconds.simulate, || batch.samples(1))?;
        let held = std::mem::take(&mut self.held);
        timed(&mut seconds.write, || {
            for (run, &steps) in steps.iter().enumerate() {
                let rows = held.chunks(last.len()).take((steps / self.request.every) as usize + 1);
                rows.enumerate().try_for_each(|(row, samples)| self.counts(run, self.step(row), samples))?;
                self.request.extra_row(steps).map_or(Ok(()), |step| self.counts(run, step, &last))?;
            }
            Ok(())
        })
    }

    /// `steps` is the most for which any run was active.
    pub fn finish(mut self, steps: u32) -> Result<()> {
        let (tallies, settled) = (std::mem::take(&mut self.tallies), std::mem::take(&mut self.settled));
        let (request, every) = (self.request, self.request.every);
        if !request.has_statistics() {
            return Ok(());
        }
        let rows =
            tallies.chunks(settled.len()).enumerate().map(|(row, tallies)| (row as u32 * every, tallies));
        for (step, tallies) in rows.chain(request.extra_row(steps).map(|step| (step, &settled[..]))) {
            let amount = |tally: &Tally| match *tally == Tally::default() {
                true => (0.0, 0.0),
                false => tally.mean_and_deviation(request.runs),
            };
            let amounts =
                tallies.iter().map(amount).map(|(mean, deviation)| Ok(Amount::Statistics(mean, deviation)));
            self.write(0, step, amounts)?;
        }
        Ok(())
    }

    fn step(&self, row: usize) -> u32 {
        row as u32 * self.request.every
    }

    fn counts(&mut self, run: usize, step: u32, samples: &[u64]) -> Result<()> {
        let (columns, runs) = (&self.request.columns, self.runs);
        let sum = |column| total(columns, column, |slot| samples[slot * runs + run]).map(Amount::Count);
        self.write(run, step, (0..columns.count()).map(sum))
    }

    fn write(&mut self, run: usize, step: u32, amounts: impl Iterator<Item = Result<Amount>>) -> Result<()> {
        let Request { columns, each, .. } = self.request;
        if let Some(table) = self.unopened.take() {
            let form = Form { swept: &[], each: *each, statistics: self.request.has_statistics() };
            self.table = Some(ObjectTable::new(table, form, &columns.patterns)?);
        }
        let Some(table) = &mut self.table else { return Ok(()) };
        let key = Key { swept: &[], run: u64::from(self.first_run) + run as u64 + 1, step: step.into() };
        if !columns.patterns.is_empty() {
            return table.selected(key, &amounts.collect::<Result<Vec<_>>>()?);
        }
        for (neuron, amount) in (0..).zip(amounts) {
            match amount? {
                Amount::Count(0) => {}
                amount => table.object(key, ["", &self.interface.names.of(neuron), "a"], amount)?,
            }
        }
        Ok(())
    }
}

/// A column's value, from the counts of the watched neurons.
pub fn total(columns: &Columns, column: usize, count: impl Fn(usize) -> u64) -> Result<u64> {
    let sum = columns.parts(column).iter().fold(0u64, |sum, &slot| sum.saturating_add(count(slot as usize)));
    if sum <= MAX_SPIKES { Ok(sum) } else { Err(sum_overflow()) }
}

fn sum_overflow() -> Failure {
    overflow("in the table", "a sum of --select")
}
