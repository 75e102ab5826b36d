//! Runs a PDP program: batches of runs, some steps at a time, into a table.

mod abi;
pub mod columns;
mod engine;
mod faults;
mod plan;
mod rows;

use std::ops::Range;

use super::Progress;
use super::sweep::Sweep;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::pdp::Interface;
use crate::emit::program::Program;
use crate::results::Table;
use crate::results::objects::Pattern;
use crate::results::summary::{Seconds, timed};
use engine::Engine;
use faults::Fault;
pub use plan::{Layout, on_full_gpu};
use rows::{Held, Writer};

/// Steps are numbered in 32 bits, with room for one more.
pub const MAX_STEPS: u64 = u32::MAX as u64 - 1;
/// Failed sets beyond these are only counted.
const MOST_LISTED: usize = 1000;
/// Without a sweep, results are written as they come once there are this many.
const MOST_WAITING: usize = 1 << 21;

pub struct Request {
    pub steps: u64,
    /// At most `steps + 1`.
    pub every: u64,
    /// With none, every object is reported.
    pub patterns: Vec<Pattern>,
    pub sweep: Sweep,
    pub runs: u32,
    pub each: bool,
    pub seed: u64,
    pub accuracy: u32,
    pub strict: bool,
    pub resolves_conflicts: bool,
    pub phases: bool,
    pub layout: Option<Layout>,
    /// The bytes that a batch may take, in place of a part of what is free.
    pub memory: Option<usize>,
}

impl Request {
    fn tallies(&self) -> bool {
        self.runs > 1 && !self.each
    }

    /// Of one run.
    fn rows(&self) -> u64 {
        self.steps / self.every + 1
    }

    /// Of one set.
    fn lines(&self) -> u64 {
        self.rows() * if self.tallies() { 1 } else { self.runs.into() }
    }

    fn swept_values(&self, set: u64) -> Vec<f64> {
        self.sweep.set(set).into_iter().map(|swept| swept.1).collect()
    }

    /// Whether it has work enough for a GPU to finish first.
    pub fn suits_gpu(&self, interface: &Interface, threads: usize) -> bool {
        // What a thread does while the GPU starts and compiles.
        const WORK_A_THREAD: f64 = 2e7;
        let runs = self.sweep.sets() as f64 * f64::from(self.runs);
        let work = plan::work(interface) as f64 * runs;
        work > 50_000.0 && work * self.steps as f64 > WORK_A_THREAD * threads as f64
    }
}

/// A parameter set, and the first of its runs that failed. Both count from 0.
pub struct Failed {
    pub set: u64,
    pub run: u32,
    pub step: u64,
    pub cause: Diagnostic,
}

#[derive(Default)]
pub struct Outcome {
    pub layouts: Vec<Layout>,
    pub failed: Vec<Failed>,
    pub failed_count: u64,
    /// About formulas that did not total 1.
    pub warning: Option<Diagnostic>,
    /// The device's ticks in phases 1, 2 and 3, and in 3 and 4 together.
    pub ticks: [u64; 4],
}

pub struct Simulation<'a> {
    pub outcome: Outcome,
    pub seconds: &'a mut Seconds,
    device: &'a dyn Device,
    request: &'a Request,
    progress: Progress<'a>,
    writer: Writer<'a>,
    words: Vec<u64>,
}

/// A set of the batch.
#[derive(Default)]
struct Set {
    held: Held,
    fault: Option<Fault>,
}

impl<'a> Simulation<'a> {
    pub fn new(
        device: &'a dyn Device,
        request: &'a Request,
        table: &'a mut dyn Table,
        progress: Progress<'a>,
        seconds: &'a mut Seconds,
    ) -> Self {
        let writer = Writer::new(table, request);
        Self { outcome: Outcome::default(), seconds, device, request, progress, writer, words: Vec::new() }
    }

    /// Simulates some of the sweep's sets. `inputs` holds the values of those that are not swept.
    pub fn run(
        &mut self,
        program: &Program,
        interface: &Interface,
        inputs: &[f64],
        sets: Range<u64>,
    ) -> Result<()> {
        let request = self.request;
        let mut engine =
            Engine::new(self.device, (program, interface), request, sets.end - sets.start, self.seconds)?;
        if !self.outcome.layouts.contains(&engine.plan.layout) {
            self.outcome.layouts.push(engine.plan.layout);
        }
        let swept: Vec<_> = interface
            .inputs
            .iter()
            .map(|input| request.sweep.names.iter().position(|name| *name == input.0))
            .collect();
        for first in sets.clone().step_by(engine.plan.sets) {
            let numbers = first..sets.end.min(first + engine.plan.sets as u64);
            let mut values = Vec::new();
            for set in numbers.clone().map(|set| request.swept_values(set)) {
                values.extend(
                    swept.iter().zip(inputs).map(|(swept, &fixed)| swept.map_or(fixed, |at| set[at])),
                );
            }
            let mut batch: Vec<_> = numbers.clone().map(|_| Set::default()).collect();
            for run in (0..request.runs).step_by(engine.plan.runs) {
                let runs = run..request.runs.min(run + engine.plan.runs as u32);
                timed(&mut self.seconds.read, || engine.begin(batch.len(), runs, &values))?;
                self.take_steps(&mut engine, interface, first, &mut batch)?;
                if batch.iter().all(|set| set.fault.is_some()) {
                    break;
                }
            }
            for (number, Set { mut held, fault }) in numbers.zip(batch) {
                match fault {
                    Some(fault) => self.fail(Failed {
                        set: number,
                        run: fault.run,
                        step: fault.step,
                        cause: fault.diagnostic(interface, &request.patterns),
                    })?,
                    None => timed(&mut self.seconds.write, || {
                        self.writer.write(number, &mut held, request.lines(), interface)
                    })?,
                }
            }
        }
        Ok(())
    }

    /// In a sweep the set's rows get `nan`, and the others go on.
    pub fn fail(&mut self, failed: Failed) -> Result<()> {
        if self.request.sweep.is_empty() {
            return Err(failed.cause.into());
        }
        timed(&mut self.seconds.write, || self.writer.write_missing(failed.set))?;
        self.outcome.failed_count += 1;
        self.outcome.failed.extend((self.outcome.failed.len() < MOST_LISTED).then_some(failed));
        Ok(())
    }

    fn take_steps(
        &mut self,
        engine: &mut Engine,
        interface: &Interface,
        first_set: u64,
        batch: &mut [Set],
    ) -> Result<()> {
        let request = self.request;
        let (first_run, runs) = (u64::from(engine.job.first_run), u64::from(engine.job.runs));
        for first in (0..=request.steps).step_by(engine.plan.span as usize) {
            let last = request.steps.min(first + engine.plan.span - 1);
            timed(&mut self.seconds.simulate, || engine.advance(first as u32, last as u32))?;
            let started = std::time::Instant::now();
            for (set, fault) in batch.iter_mut().zip(engine.faults()?) {
                set.fault = fault.or(set.fault);
            }
            engine.take_results(&mut self.words)?;
            let [first_row, rows, columns] =
                [engine.job.first_row, engine.job.rows, engine.job.column_count].map(u64::from);
            let owners = if request.tallies() { 1 } else { runs as usize };
            let length = (self.words.len() / (batch.len() * owners)).max(1);
            for (owner, words) in self.words.chunks(length).enumerate() {
                let run = if request.tallies() { 0 } else { first_run + (owner % owners) as u64 };
                batch[owner / owners].held.add(
                    (run * request.rows() + first_row) * columns,
                    words,
                    request.tallies(),
                )?;
            }

            // The lines before this are whole.
            let end = match request.tallies() {
                true if first_run + runs < request.runs.into() => 0,
                true => first_row + rows,
                false if last == request.steps => (first_run + runs) * request.rows(),
                false => first_run * request.rows() + first_row + rows,
            };
            if let [Set { held, fault: None }] = batch
                && request.sweep.is_empty()
                && held.len() > MOST_WAITING
                && end > 0
            {
                self.writer.write(0, held, end, interface)?;
            }
            self.seconds.write += started.elapsed().as_secs_f64();
            let runs_done = first_run as f64 + runs as f64 * (last + 1) as f64 / (request.steps + 1) as f64;
            (self.progress)(
                (first_set as f64 + batch.len() as f64 * runs_done / f64::from(request.runs))
                    / request.sweep.sets() as f64,
            )?;
            // The runs below one that has failed go on, so that the lowest is the one reported.
            if batch.iter().all(|set| set.fault.is_some_and(|fault| u64::from(fault.run) == first_run)) {
                break;
            }
        }
        let log = engine.log()?;
        self.outcome.ticks.iter_mut().zip(log.phases).for_each(|(total, ticks)| *total += ticks);
        if log.scaled_block != 0 && !interface.is_scaled && self.outcome.warning.is_none() {
            self.outcome.warning = Some(faults::scaled(log.scaled_block as u32 - 1, interface));
        }
        if request.tallies() {
            batch.iter_mut().for_each(|set| timed(&mut self.seconds.write, || set.held.settle()));
        }
        Ok(())
    }
}
