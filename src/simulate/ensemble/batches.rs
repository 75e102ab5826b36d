//! Cuts a job into batches that fit memory, and turns each batch's results into rows.
//!
//! A batch is some whole sets or, where one set's trajectories are too many, a part of one set.

use std::ops::Range;

use super::abi::Job;
use super::pool::{Pool, VERDICT_BYTES};
use super::{Effort, Outcome, Request, Simulation, faults};
use crate::device::Memory;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::results::Table;
use crate::results::moments::MAX_RUNS;
use crate::results::summary::{Seconds, timed};
use crate::simulate::Progress;

/// The host holds the inputs and faults of a batch's sets.
const SETS_BYTES: usize = 256 << 20;
/// Statistics are summed in several copies, so that runs do not queue at one address.
const MAX_COPIES: usize = 64;
const COPIES_BYTES: usize = 16 << 20;
/// Results come to the host about this many numbers at a time.
const WORDS_AT_ONCE: usize = 1 << 20;
const MOST_FAILURES_KEPT: usize = 100_000;

pub struct Batches<'a> {
    simulation: &'a Simulation<'a>,
    job: Job,
    table: &'a mut dyn Table,
    progress: Progress<'a>,
    seconds: &'a mut Seconds,
    pool: Pool<'a>,
    /// The most sets in a batch, and the most runs of each.
    sets: usize,
    runs: u32,
    results: Box<dyn Memory + 'a>,
    inputs_memory: Box<dyn Memory + 'a>,
    /// Of the batch's sets.
    inputs: Vec<f64>,
    failed: Vec<bool>,
    /// Where each swept name stands among the inputs.
    places: Vec<usize>,
    /// Until it is written.
    header: Option<Vec<String>>,
    outcome: Outcome,
}

impl<'a> Batches<'a> {
    pub fn new(
        simulation: &'a Simulation<'a>,
        mut job: Job,
        table: &'a mut dyn Table,
        progress: Progress<'a>,
        seconds: &'a mut Seconds,
    ) -> Result<Self> {
        let Simulation { device, interface, request, batch_bytes, .. } = *simulation;
        let Request { times, columns, inputs, sweep, .. } = request;
        let (runs, set_bytes) = if request.wants_statistics() {
            (request.runs, times.len() * columns.row_words() * size_of::<u64>())
        } else {
            let run_bytes = times.len() * columns.names.len() * size_of::<f64>();
            let runs = (batch_bytes / run_bytes.max(1)).clamp(1, request.runs as usize);
            (runs as u32, runs * run_bytes)
        };
        let whole_sets = if runs < request.runs { 1 } else { batch_bytes / set_bytes.max(1) };
        let sets = whole_sets
            .min(SETS_BYTES.min(batch_bytes) / (VERDICT_BYTES + size_of_val(&inputs[..])))
            .min((MAX_RUNS / runs) as usize)
            .max(1) as u64;
        // Batches of one size, as a small last one would leave the device idle.
        let sets = sweep.sets().div_ceil(sweep.sets().div_ceil(sets)) as usize;
        let most_copies = if request.wants_statistics() { MAX_COPIES.min(runs as usize) } else { 1 };
        let copies = (COPIES_BYTES / (sets * set_bytes).max(1)).clamp(1, most_copies);

        let place = |name: &String| {
            let found = interface.inputs.iter().position(|input| input.0 == *name);
            found.ok_or_else(|| Failure::new(format!("`{name}` is not an input of this program")))
        };
        let places = sweep.names.iter().map(place).collect::<Result<_>>()?;
        let (results, inputs_memory, pool) = timed(&mut seconds.read, || -> Result<_> {
            Ok((
                allocate_results(simulation, copies * sets * set_bytes)?,
                device.allocate(sets * size_of_val(&inputs[..]))?,
                Pool::new(simulation, sets, sets * runs as usize)?,
            ))
        })?;
        *(if request.wants_statistics() { &mut job.sums } else { &mut job.table }) = results.address();
        (job.inputs, job.copies) = (inputs_memory.address(), copies as u32);
        Ok(Self {
            simulation,
            job,
            table,
            progress,
            seconds,
            pool,
            sets,
            runs,
            results,
            inputs_memory,
            inputs: inputs.repeat(sets),
            failed: Vec::new(),
            places,
            header: Some(request.header()),
            outcome: Outcome::default(),
        })
    }

    pub fn run(mut self) -> Result<Outcome> {
        let Request { sweep, runs, .. } = self.simulation.request;
        let most = self.runs;
        let parts = || (0..*runs).step_by(most as usize).map(|first| first..(first + most).min(*runs));
        for first_set in (0..sweep.sets()).step_by(self.sets) {
            self.load(first_set)?;
            // Rows cannot be taken back, so a swept set that comes in parts is first tried whole.
            let is_tried = most < *runs && !sweep.is_empty();
            for part in parts().filter(|_| is_tried) {
                self.simulate(first_set, part)?;
            }
            for part in parts() {
                let effort = self.simulate(first_set, part.clone())?;
                self.outcome.effort.firings += effort.firings;
                self.outcome.effort.steps += effort.steps;
                if self.simulation.request.wants_statistics() {
                    self.write_statistics()?;
                } else {
                    self.write_trajectories(part)?;
                }
            }
        }
        let finished = (sweep.sets() - self.outcome.failed_count).saturating_mul(u64::from(*runs));
        let warning = faults::rounding(self.simulation.interface, self.pool.rounded);
        Ok(Outcome { finished, warning, layouts: self.pool.layouts, ..self.outcome })
    }

    fn load(&mut self, first_set: u64) -> Result<()> {
        let Request { sweep, inputs, .. } = self.simulation.request;
        let sets = (sweep.sets() - first_set).min(self.sets as u64) as usize;
        self.job.sets = sets as u32;
        self.failed.clear();
        self.failed.resize(sets, false);
        timed(&mut self.seconds.read, || {
            self.inputs.truncate(sets * inputs.len());
            sweep.fill(first_set, &mut self.inputs, inputs.len(), &self.places);
            self.inputs_memory.write_bytes(bytemuck::cast_slice(&self.inputs))
        })
    }

    /// Does the given runs of each of the batch's sets.
    fn simulate(&mut self, first_set: u64, runs: Range<u32>) -> Result<Effort> {
        let Simulation { interface, request, .. } = *self.simulation;
        if self.failed[0] {
            return Ok(Effort::default());
        }
        let job = Job { first_run: runs.start, runs: self.job.sets * runs.len() as u32, ..self.job };
        let before = first_set as f64 * f64::from(request.runs) + f64::from(runs.start);
        let total = request.sweep.sets() as f64 * f64::from(request.runs);
        let mut progress = |done| (self.progress)((before + done) / total);
        let mut is_used = first_set > 0;
        let (effort, failures) = loop {
            // Trajectories are simply written over.
            if is_used && request.wants_statistics() {
                timed(&mut self.seconds.read, || self.results.clear())?;
            }
            is_used = true;
            match timed(&mut self.seconds.simulate, || self.pool.run_batch(job, &mut progress))? {
                Some(ended) => break ended,
                None => continue,
            }
        };
        for mut failure in failures {
            if request.sweep.is_empty() {
                return Err(failure.diagnostic(interface, request).into());
            }
            self.failed[failure.set as usize] = true;
            failure.set += first_set;
            self.outcome.failed_count += 1;
            if self.outcome.failed.len() < MOST_FAILURES_KEPT {
                self.outcome.failed.push(failure);
            }
        }
        Ok(effort)
    }

    fn write_trajectories(&mut self, runs: Range<u32>) -> Result<()> {
        let Request { times, columns, .. } = self.simulation.request;
        let width = columns.names.len();
        let mut values = Vec::new();
        for rows in pieces(self.failed.len() * runs.len() * times.len(), width + self.places.len()) {
            timed(&mut self.seconds.write, || {
                values.resize(rows.len() * width, 0.0);
                let offset = rows.start * width * size_of::<f64>();
                self.results.read_bytes(offset, bytemuck::cast_slice_mut(&mut values))?;
                let divisors = columns.divisors.iter().cycle();
                values.iter_mut().zip(divisors).for_each(|(value, divisor)| *value /= divisor);
                Result::<()>::Ok(())
            })?;
            self.write(rows, runs.clone(), &values, width)?;
        }
        Ok(())
    }

    fn write_statistics(&mut self) -> Result<()> {
        let Request { times, columns, runs, .. } = self.simulation.request;
        let (all, copies) = (self.failed.len() * times.len(), self.job.copies as usize);
        for rows in pieces(all, columns.row_words() + self.places.len()) {
            let values = timed(&mut self.seconds.simulate, || {
                columns.reduce(&*self.results, copies, all, rows.clone(), *runs)
            })?;
            self.write(rows, 0..1, &values, 2 * columns.names.len())?;
        }
        Ok(())
    }

    /// Writes some of the batch's rows, which go by set, run and time. Each has `width` of `values`.
    fn write(&mut self, rows: Range<usize>, runs: Range<u32>, values: &[f64], width: usize) -> Result<()> {
        let Request { times, inputs, each, .. } = self.simulation.request;
        timed(&mut self.seconds.write, || {
            if let Some(header) = self.header.take() {
                self.table.header(&header)?;
            }
            let (first, length) = (rows.start, self.places.len() + usize::from(*each) + 1 + width);
            let mut block = Vec::with_capacity(rows.len() * length);
            for trajectory in first / times.len()..rows.end.div_ceil(times.len()) {
                let (set, run) = (trajectory / runs.len(), runs.start as usize + trajectory % runs.len());
                let swept = &self.inputs[set * inputs.len()..];
                let start = trajectory * times.len();
                for row in start.max(first)..rows.end.min(start + times.len()) {
                    block.extend(self.places.iter().map(|&place| swept[place]));
                    block.extend(each.then_some((run + 1) as f64));
                    block.push(times[row - start]);
                    match self.failed[set] {
                        true => block.extend(std::iter::repeat_n(f64::NAN, width)),
                        false => block.extend(&values[(row - first) * width..][..width]),
                    }
                }
            }
            self.table.rows(&block, length)
        })?;
        // Nothing more is done, but a long table can be interrupted.
        (self.progress)(0.0)
    }
}

/// Cuts `rows` rows of `words` numbers into pieces that the host can hold.
fn pieces(rows: usize, words: usize) -> impl Iterator<Item = Range<usize>> {
    let most = (WORDS_AT_ONCE / (words + 2)).max(1);
    (0..rows).step_by(most).map(move |first| first..rows.min(first + most))
}

fn allocate_results<'a>(simulation: &Simulation<'a>, bytes: usize) -> Result<Box<dyn Memory + 'a>> {
    let free = simulation.device.free_memory()?;
    if bytes > free / 4 * 3 {
        let message =
            format!("the table needs {} MiB while it is made, and {} MiB are free", bytes >> 20, free >> 20);
        return Err(Diagnostic::error(message)
            .help("ask for fewer rows, or for fewer columns with --select")
            .into());
    }
    simulation.device.allocate(bytes)
}
