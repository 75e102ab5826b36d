//! Runs a PDP program, in batches of runs that each advance several steps at a time.

mod abi;
mod batch;
pub mod columns;
mod faults;
mod plan;
mod recorded;
mod rows;
pub mod states;

use super::part::{Block, Part};
use super::recorder::{Recorder, Recording};
use super::sweep::Sweep;
use crate::device::Loader;
use crate::diagnostic::Result;
use crate::emit::pdp::Interface;
use crate::emit::program::{Program, spelling};
use crate::results::objects::Pattern;
use crate::results::summary::{Seconds, timed};
use batch::DeviceBatch;
use faults::Fault;
pub use plan::{Layout, on_full_gpu};
use recorded::RecordedBatch;
use rows::PendingResults;

/// Steps are numbered in 32 bits, with room for one more.
pub const MAX_STEPS: u64 = u32::MAX as u64 - 1;
/// Without a sweep, results are passed on early once this many are pending.
const FLUSH_THRESHOLD: usize = 1 << 21;

pub struct Request {
    pub steps: u64,
    /// The steps between the rows that the kernels record. It is at most one more than the last step.
    pub every: u64,
    /// What the kernels add up for the table, or for the recording's selectors.
    pub patterns: Vec<Pattern>,
    pub recording: Option<Recording>,
    pub sweep: Sweep,
    pub runs: u32,
    pub each: bool,
    pub seed: u64,
    pub accuracy: u32,
    pub strict: bool,
    pub resolves_conflicts: bool,
    pub phases: bool,
    pub layout: Option<Layout>,
    /// The bytes that a batch may take. The default is a fraction of the free memory.
    pub memory: Option<usize>,
}

impl Request {
    fn has_statistics(&self) -> bool {
        self.runs > 1 && !self.each
    }

    /// Whether the model's own kernels sum the statistics.
    fn tallies(&self) -> bool {
        self.has_statistics() && self.recording.is_none()
    }

    fn lists_objects(&self) -> bool {
        self.recording
            .as_ref()
            .map_or(self.patterns.is_empty(), |recording| recording.formulas.lists_objects())
    }

    /// The rows of one run.
    fn rows(&self) -> u64 {
        self.steps / self.every + 1
    }

    /// The rows of one parameter set.
    fn lines(&self) -> u64 {
        self.rows() * if self.tallies() { 1 } else { self.runs.into() }
    }

    /// Whether the job is large enough for a GPU to finish first.
    pub fn suits_gpu(&self, interface: &Interface, threads: usize) -> bool {
        // The work that one CPU thread does while the GPU starts and compiles.
        const WORK_PER_THREAD: f64 = 2e7;
        // With less work in a step, the GPU mostly waits for launches.
        const LEAST_WORK_PER_STEP: f64 = 50_000.0;
        let runs = self.sweep.sets() as f64 * f64::from(self.runs);
        let work = plan::work(interface) as f64 * runs;
        work > LEAST_WORK_PER_STEP && work * self.steps as f64 > WORK_PER_THREAD * threads as f64
    }
}

pub struct Simulation<'a> {
    pub request: &'a Request,
    /// The device's ticks in phases 1, 2 and 3, and in 3 and 4 together.
    pub ticks: [u64; 4],
}

/// One parameter set of the batch.
struct Set<'a> {
    pending: PendingResults<'a>,
    fault: Option<Fault>,
}

impl Simulation<'_> {
    /// Simulates the part's runs of the sets before `end_set`. `inputs` holds the values of the inputs that are
    /// not swept.
    pub fn run(
        &mut self,
        loader: Loader,
        (program, interface): (&Program, &Interface),
        inputs: &[f64],
        end_set: u64,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (request, schema) = (self.request, part.schema);
        let sets = end_set.min(schema.set_of(part.left.end - 1) + 1) - schema.set_of(part.left.start);
        let mut device_batch = DeviceBatch::new(loader, (program, interface), request, sets, seconds)?;
        let objects = interface.environments.len() * interface.places.len();
        let load = |recording| timed(&mut seconds.compile, || Recorder::new(loader, recording, objects));
        let mut recorder = request.recording.as_ref().map(load).transpose()?;
        if request.lists_objects() {
            timed(&mut seconds.write, || part.name_objects(rows::places(interface)))?;
        }
        let place = |input: &(String, f64)| request.sweep.names.iter().position(|name| *name == input.0);
        let swept: Vec<_> = interface.inputs.iter().map(place).collect();
        let mut words = Vec::new();
        while let Some(block) = part.next(end_set, device_batch.plan.sets, device_batch.plan.runs as u32) {
            let mut values = Vec::new();
            for set in block.sets.clone().map(|set| request.sweep.values(set..set + 1)) {
                values.extend(
                    swept.iter().zip(inputs).map(|(swept, &fixed)| swept.map_or(fixed, |at| set[at])),
                );
            }
            match &mut recorder {
                Some(recorder) => {
                    let device_batch = &mut device_batch;
                    RecordedBatch { request, interface, device_batch, recorder, block: &block }
                        .run(&values, part, seconds)
                }
                None => self.run_batch(
                    (&mut device_batch, interface),
                    &block,
                    (&values, &mut words),
                    part,
                    seconds,
                ),
            }?;
            let log = device_batch.log()?;
            self.ticks.iter_mut().zip(log.phases).for_each(|(total, ticks)| *total += ticks);
            if log.scaled_block != 0 && !interface.is_scaled {
                part.record.warn(faults::scaled(log.scaled_block as u32 - 1, interface));
            }
            part.record.add_layout(spelling(device_batch.plan.layout));
            part.reach(schema.start_of(block.sets.end - 1) + u64::from(block.runs.end), seconds)?;
        }
        Ok(())
    }

    /// `inputs` holds the values of each set, and `words` is room for the results of a launch.
    fn run_batch(
        &self,
        (device_batch, interface): (&mut DeviceBatch, &Interface),
        Block { sets, runs }: &Block,
        (inputs, words): (&[f64], &mut Vec<u64>),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let request = self.request;
        let pending = |set: u64| PendingResults::new(request, set, runs.start, device_batch.job.column_count);
        let mut batch: Vec<_> = sets.clone().map(|set| Set { pending: pending(set), fault: None }).collect();
        let streams = part.stream(sets.start, runs.start)..part.stream(sets.end - 1, runs.end);
        timed(&mut seconds.read, || device_batch.begin(batch.len(), runs.clone(), streams, inputs))?;
        self.take_steps(device_batch, &mut batch, words, part, seconds)?;
        timed(&mut seconds.write, || {
            part.checked(part.schema.start_of(sets.end - 1) + u64::from(runs.end))?;
            sets.clone().zip(batch).try_for_each(|(set, Set { mut pending, fault })| match fault {
                Some(fault) => {
                    let cause = fault.diagnostic(interface, &request.patterns);
                    part.fail_with(set, fault.run, Some(fault.step), cause.into())
                }
                None => pending.flush(u64::from(runs.end) * request.rows(), 0, part),
            })
        })
    }

    fn take_steps(
        &self,
        device_batch: &mut DeviceBatch,
        batch: &mut [Set],
        words: &mut Vec<u64>,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let request = self.request;
        let (first_run, runs) = (u64::from(device_batch.job.first_run), u64::from(device_batch.job.runs));
        for first in (0..=request.steps).step_by(device_batch.plan.steps_per_launch as usize) {
            let last = request.steps.min(first + device_batch.plan.steps_per_launch - 1);
            timed(&mut seconds.simulate, || device_batch.advance(first as u32, last as u32))?;
            let started = std::time::Instant::now();
            for (set, fault) in batch.iter_mut().zip(device_batch.faults()?) {
                set.fault = fault.or(set.fault);
            }
            device_batch.take_results(words)?;
            let [first_row, rows] = [device_batch.job.first_row, device_batch.job.rows].map(u64::from);
            let owners = if request.tallies() { 1 } else { runs as usize };
            let length = (words.len() / (batch.len() * owners)).max(1);
            for (owner, words) in words.chunks(length).enumerate() {
                batch[owner / owners].pending.add(first_run + (owner % owners) as u64, first_row, words)?;
            }
            if let [Set { pending, fault: None }] = batch
                && request.sweep.is_empty()
                && (pending.len() > FLUSH_THRESHOLD || part.is_awaited())
            {
                let whole = if first_run + runs == u64::from(request.runs) { first_row + rows } else { 0 };
                pending.flush(first_run * request.rows() + first_row + rows, whole, part)?;
            }
            seconds.write += started.elapsed().as_secs_f64();
            let share = (last + 1) as f64 / (request.steps + 1) as f64;
            part.progress(batch.len() as f64 * runs as f64 * share)?;
            // The runs below one that has failed go on, so that the lowest is the one reported.
            if batch.iter().all(|set| set.fault.is_some_and(|fault| u64::from(fault.run) == first_run)) {
                break;
            }
        }
        Ok(())
    }
}
