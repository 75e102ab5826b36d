//! The method `simulate`: one run or many, each making its choices at random.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::batch::{Batch, Buffer, OutputSpikes, TraceEntry};
use super::rows::{self, Rows};
use super::{Columns, LoadedProgram, damaged};
use crate::diagnostic::Result;
use crate::emit::program::spelling;
use crate::emit::spiking::{Interface, Layout};
use crate::results::parts::Total;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;
use crate::simulate::recorder::{Recorder, Recording};

pub struct Request<'a> {
    /// The table's columns, or the recording's selectors.
    pub columns: Columns,
    pub recording: Option<&'a Recording>,
    pub layout: Layout,
    pub runs: u32,
    /// Whether the whole job is one run. The summary then has its spike trains and final counts.
    pub is_single: bool,
    pub seed: u64,
    /// The last step. It is below `u32::MAX`.
    pub limit: u32,
    /// The steps between samples.
    pub every: u32,
    /// Whether the table ends at the last step even if the run has not halted.
    pub ends_at_limit: bool,
    pub each: bool,
    pub trace: bool,
}

/// The most entries that are kept in all spike trains together.
const MAX_TRAINS: usize = 1 << 24;

/// From this many neurons on, the CPU uses the layout `changes`.
const EVENT_DRIVEN_NEURONS: u32 = 256;
/// From this many neurons on, the CPU spreads a run over its threads if it has too few runs for them.
const CPU_GRID_NEURONS: u32 = 16_384;
/// This many runs fill a GPU at one thread each.
const GPU_FILLING_RUNS: u32 = 16_384;
/// A GPU pays from this many runs on, if each has only one thread.
const LEAST_GPU_RUNS: u32 = 4096;
/// A GPU pays if a step of all runs visits this many neurons and synapses for each CPU thread.
const LEAST_GPU_WORK: u64 = 100_000;

/// How many runs gave each value.
pub type Distribution = BTreeMap<u64, u64>;

/// The results of a batch of runs.
#[derive(Default)]
pub struct Outcome {
    pub(super) runs: u64,
    /// The most steps that any run took.
    pub(super) steps: u32,
    halting_steps: Distribution,
    outputs: Vec<Output>,
    /// Whether the job is a single run, whose trains are kept.
    is_single: bool,
    /// Every neuron's final count in that run, unless it was stopped.
    counts: Option<Vec<u64>>,
}

#[derive(Clone, Default)]
struct Output {
    /// The spike train, if the job is a single run. A very long train is cut short.
    train: Vec<u64>,
    totals: Distribution,
    /// The steps between the first two spikes. Runs with fewer than two spikes are left out.
    first_gap: Distribution,
}

impl Outcome {
    /// The outcome before any run is added.
    pub fn new(interface: &Interface) -> Self {
        Self { outputs: vec![Output::default(); interface.outputs.len()], ..Self::default() }
    }

    /// The outcome as the summary shows it.
    pub fn totals(self, interface: &Interface) -> Total {
        let shares =
            |of: &Distribution| Total::map(of.iter().map(|(value, &n)| (value, Total::Sum(n.into()))));
        let outputs = || interface.outputs.iter().map(|output| &output.1).zip(&self.outputs);
        let mut totals = Total::map([
            ("halted", Total::All(self.halting_steps.values().sum::<u64>() == self.runs)),
            ("steps", Total::Max(self.steps.into())),
            ("halting_steps", shares(&self.halting_steps)),
            ("first_gap", self.outputs.first().map_or_else(Total::default, |first| shares(&first.first_gap))),
            ("first_gaps", Total::map(outputs().map(|(name, output)| (name, shares(&output.first_gap))))),
            ("totals", Total::map(outputs().map(|(name, output)| (name, shares(&output.totals))))),
        ]);
        if let Some(counts) = &self.counts {
            let held =
                (0..).zip(counts).zip(interface.regular()).filter(|&((_, &n), regular)| regular && n > 0);
            let spikes: Value =
                held.map(|((neuron, &count), _)| (interface.names.of(neuron), count)).collect();
            totals.add(Total::map([("spikes", Total::First(spikes))]));
        }
        if self.is_single {
            let trains: Map<_, _> =
                outputs().map(|(name, output)| (name.clone(), json!(output.train))).collect();
            totals.add(Total::map([("outputs", Total::First(trains.into()))]));
        }
        totals
    }
}

/// On the GPU, the neurons of a run are spread out unless there are runs enough to fill it. The layout `changes` cannot
/// pause.
pub fn best_layout(interface: &Interface, runs: u32, on_gpu: bool, threads: usize, pauses: bool) -> Layout {
    let neurons = interface.names.count();
    let candidates = [
        (Layout::Changes, !on_gpu && !pauses && neurons >= EVENT_DRIVEN_NEURONS),
        (
            Layout::Grid,
            if on_gpu {
                runs < GPU_FILLING_RUNS
            } else {
                (runs as usize) < threads && neurons >= CPU_GRID_NEURONS
            },
        ),
    ];
    let best = candidates.into_iter().find(|(layout, suits)| *suits && interface.layouts.contains(layout));
    best.map_or(Layout::Thread, |best| best.0)
}

pub fn suits_gpu(interface: &Interface, runs: u32, threads: usize) -> bool {
    let work = (u64::from(interface.names.count()) + interface.synapses) * u64::from(runs);
    (interface.layouts.contains(&Layout::Grid) || runs >= LEAST_GPU_RUNS)
        && work >= LEAST_GPU_WORK * threads as u64
}

impl Request<'_> {
    /// Whether the model's own kernels sum the statistics.
    pub fn tallies(&self) -> bool {
        self.runs > 1 && !self.each && self.recording.is_none()
    }

    pub fn pauses(&self) -> bool {
        self.recording.is_some_and(Recording::pauses)
    }

    /// The step of the last row of a run that was active for `steps` steps, if the table has such a row.
    pub(super) fn last_row(&self, steps: u32) -> Option<u32> {
        (steps <= self.limit || self.ends_at_limit).then_some(steps.min(self.limit))
    }

    /// The runs in a batch and the ticks in a window, within bounds on memory and on a launch's duration.
    fn sizes(&self, loaded: &LoadedProgram) -> Result<(u32, u32)> {
        const GPU_BATCH_BYTES: u64 = 2 << 30;
        const CPU_BATCH_BYTES: u64 = 64 << 20;
        // The rows that the host buffers, where it reports each run.
        const HELD_BYTES: u64 = 256 << 20;
        const MOST_RUNS: u32 = 1 << 20;
        // A batch leaves memory for a window of this many ticks.
        const SHORTEST_WINDOW: u64 = 16;
        const LONGEST_WINDOW: u64 = 4096;
        const LONGEST_GRID_WINDOW: u64 = 64;
        // The neurons and synapses that a window may visit: in one GPU thread, and in all runs together.
        const ONE_THREAD_WORK: u64 = 1 << 17;
        const GPU_THREAD_LAYOUT_WORK: u64 = 1 << 32;
        const GPU_GRID_LAYOUT_WORK: u64 = 1 << 33;
        const CPU_WORK: u64 = 1 << 26;
        let on_gpu = loaded.device.is_gpu();
        let memory = (loaded.device.free_memory()? as u64 / 4).min(if on_gpu {
            GPU_BATCH_BYTES
        } else {
            CPU_BATCH_BYTES
        });
        let (neurons, outputs, every) = (loaded.neurons(), loaded.tables.outputs, u64::from(self.every));
        let row = 8 * self.columns.watched.len().max(1) as u64;
        let mut runs = memory
            / (neurons * loaded.cell_bytes + 16 * outputs + 12 + row * SHORTEST_WINDOW.div_ceil(every));
        if self.each {
            let of_recording = |recording: &Recording| recording.table_bytes(neurons as usize, false) as u64;
            runs = runs.min(
                HELD_BYTES / self.recording.map_or(row * (u64::from(self.limit) / every + 1), of_recording),
            );
        }
        let runs = runs.clamp(1, self.runs.min(MOST_RUNS).into());
        let work = neurons + loaded.interface.synapses;
        let by_time = match (self.layout, on_gpu) {
            (Layout::Thread, true) => (ONE_THREAD_WORK / work).min(GPU_THREAD_LAYOUT_WORK / (work * runs)),
            (Layout::Grid, true) => (GPU_GRID_LAYOUT_WORK / (work * runs)).min(LONGEST_GRID_WINDOW),
            _ => CPU_WORK / (work * runs),
        };
        let by_rows = (memory / (row * runs + 48 * self.columns.count() as u64)).max(1) * every;
        let by_records =
            memory / (8 * outputs + u64::from(self.trace) * size_of::<TraceEntry>() as u64 * neurons + 1);
        let window =
            by_time.min(by_rows).min(by_records).min(u64::from(self.limit) + 1).clamp(1, LONGEST_WINDOW);
        // A run that went on beyond its stop would add to the totals of its outputs.
        let may_stop = self.recording.is_some_and(|recording| recording.formulas.stop.is_some());
        Ok((runs as u32, if may_stop { 1 } else { window as u32 }))
    }
}

pub struct Simulation<'a> {
    pub loaded: &'a LoadedProgram<'a>,
    pub request: &'a Request<'a>,
    /// Receives the trace of each step.
    pub trace: &'a dyn Fn(&str),
}

impl Simulation<'_> {
    /// Simulates the part's runs of the sets before `end_set`. A request with a recording needs a `recorder`.
    pub fn run(
        &self,
        mut recorder: Option<Recorder>,
        end_set: u64,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (loaded, request) = (self.loaded, self.request);
        if loaded.tables.neurons != loaded.interface.names.count() {
            return Err(damaged());
        }
        if request.columns.lists_neurons {
            timed(&mut seconds.write, || part.name_objects(rows::places(loaded.interface)))?;
        }
        let (most_runs, window) = request.sizes(loaded)?;
        while let Some(block) = part.next(end_set, 1, most_runs) {
            let (sets, runs) = (&block.sets, &block.runs);
            let count = runs.len() as u32;
            let first = (runs.start, part.stream(sets.start, runs.start));
            let mut batch = timed(&mut seconds.read, || Batch::new(loaded, request, first, count, window))?;
            part.record.add_layout(spelling(request.layout));
            let outcome = match &mut recorder {
                Some(recorder) => self.record_batch((&mut batch, recorder), &block, part, seconds),
                None => self.run_batch(&mut batch, count, part, seconds),
            };
            match outcome {
                Ok(outcome) => part.record.totals.add(outcome.totals(loaded.interface)),
                Err(failure) => {
                    let (run, step) = batch.failure.map_or((runs.start, None), |at| (at.0, Some(at.1)));
                    timed(&mut seconds.write, || part.fail_with(sets.start, run, step, failure))?;
                }
            }
            part.reach(part.left.start + u64::from(count), seconds)?;
        }
        Ok(())
    }

    fn run_batch(
        &self,
        batch: &mut Batch,
        runs: u32,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<Outcome> {
        let request = self.request;
        let (mut outcome, mut rows) = (Outcome::new(self.loaded.interface), Rows::new(request, runs));
        let (mut first, mut ticks) = (0u32, batch.first_window());
        let latest = loop {
            let last = first.saturating_add(ticks - 1).min(request.limit);
            let active = timed(&mut seconds.simulate, || batch.advance(first..=last))?;
            let reached = last.min(active);
            rows.take(batch, reached / request.every + 1 - first.div_ceil(request.every), part, seconds)?;
            timed(&mut seconds.simulate, || {
                self.extend_trains(batch, (first, reached), first == 0, &mut outcome)
            })?;
            let traced = (last + 1).min(active).min(request.limit).saturating_sub(first);
            timed(&mut seconds.write, || self.write_trace(batch, first, traced))?;
            part.progress(f64::from(runs) * f64::from(reached) / (f64::from(request.limit) + 1.0))?;
            if active <= last || last == request.limit {
                break active;
            }
            (first, ticks) = (last + 1, batch.next_window(ticks));
        };
        let steps =
            timed(&mut seconds.simulate, || self.count_endings(batch, runs, &|_| false, &mut outcome))?;
        rows.end(batch, &steps, part, seconds)?;
        Ok(Outcome { runs: runs.into(), steps: latest.min(request.limit), ..outcome })
    }

    /// With `skips_first`, the first tick follows no step, so it delivers nothing.
    pub(super) fn extend_trains(
        &self,
        batch: &Batch,
        (first, last): (u32, u32),
        skips_first: bool,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let outputs = outcome.outputs.len();
        if self.request.is_single && outputs > 0 {
            let room = MAX_TRAINS / outputs - outcome.outputs[0].train.len();
            let arrived = batch.read::<u64>(Buffer::Trains, u64::from(last - first + 1) * outputs as u64)?;
            for tick in arrived.chunks(outputs).skip(usize::from(skips_first)).take(room) {
                outcome.outputs.iter_mut().zip(tick).for_each(|(output, &spikes)| output.train.push(spikes));
            }
        }
        Ok(())
    }

    /// Traces the steps after `first`, with a line for each neuron that holds spikes or does anything.
    pub(super) fn write_trace(&self, batch: &Batch, first: u32, steps: u32) -> Result<()> {
        let (steps, interface) = (if self.request.trace { steps } else { 0 }, self.loaded.interface);
        let all = batch.read::<TraceEntry>(Buffer::Trace, u64::from(steps) * self.loaded.neurons())?;
        for (step, neurons) in (first + 1..).zip(all.chunks(self.loaded.neurons() as usize)) {
            let mut text = format!("step {step}");
            for (neuron, &TraceEntry { count, sent, rule, wait }) in (0..).zip(neurons) {
                let facts = [
                    (count > 0).then(|| format!("has {count}")),
                    interface.rules.get(rule as usize).map(|rule| format!("uses {rule}")),
                    (wait > 0).then(|| format!("waits {wait}")),
                    (sent > 0).then(|| format!("sends {sent}")),
                ];
                let facts: Vec<_> = facts.into_iter().flatten().collect();
                if !facts.is_empty() {
                    text += &format!(
                        "\n  {} {}",
                        interface.names.of(neuron).replace(char::is_control, ""),
                        facts.join(", ")
                    );
                }
            }
            (self.trace)(&text);
        }
        Ok(())
    }

    /// Adds the runs' halting steps and outputs to `outcome`. Returns the number of steps for which each run was
    /// active.
    pub(super) fn count_endings(
        &self,
        batch: &Batch,
        runs: u32,
        was_stopped: &dyn Fn(usize) -> bool,
        outcome: &mut Outcome,
    ) -> Result<Vec<u32>> {
        let steps = batch.read::<u32>(Buffer::Steps, runs.into())?;
        for (_, &steps) in
            steps.iter().enumerate().filter(|&(run, &steps)| steps <= self.request.limit && !was_stopped(run))
        {
            *outcome.halting_steps.entry(steps.into()).or_default() += 1;
        }
        let outputs = outcome.outputs.len();
        for (place, output_spikes) in batch
            .read::<OutputSpikes>(Buffer::OutputSpikes, u64::from(runs) * outputs as u64)?
            .iter()
            .enumerate()
        {
            let output = &mut outcome.outputs[place % outputs];
            *output.totals.entry(output_spikes.total).or_default() += 1;
            if output_spikes.gap > 0 {
                *output.first_gap.entry(output_spikes.gap.into()).or_default() += 1;
            }
        }
        outcome.is_single = self.request.is_single;
        // The neurons of a stopped run have already fired in its next step.
        if outcome.is_single && !was_stopped(0) {
            outcome.counts = Some(batch.counts()?);
        }
        Ok(steps)
    }
}
