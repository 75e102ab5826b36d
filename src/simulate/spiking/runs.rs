//! The method `simulate`: one run or many, each making its choices at random.

use std::collections::BTreeMap;

use super::batch::{Batch, Heard, Part, Traced};
use super::rows::Rows;
use super::{Columns, Loaded, damaged};
use crate::diagnostic::Result;
use crate::emit::spiking::{Interface, Layout};
use crate::results::Table;
use crate::results::summary::{Seconds, timed};
use crate::simulate::Progress;

pub struct Request {
    pub columns: Columns,
    pub layout: Layout,
    pub runs: u32,
    pub seed: u64,
    /// The most steps. It is below `u32::MAX`.
    pub limit: u32,
    pub every: u32,
    /// Whether the table ends at the last step even if the run has not halted.
    pub ends_at_limit: bool,
    pub each: bool,
    pub trace: bool,
}

/// The most entries that are kept of all trains together.
const MAX_TRAINS: usize = 1 << 24;

/// How many runs gave each value.
pub type Distribution = BTreeMap<u64, u64>;

#[derive(Default)]
pub struct Outcome {
    /// The most that any run took.
    pub steps: u32,
    pub halting_steps: Distribution,
    pub outputs: Vec<Output>,
    /// Of every neuron at the end, if there was one run.
    pub counts: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Output {
    /// If there was one run. A very long one is cut short.
    pub train: Vec<u64>,
    pub totals: Distribution,
    /// Runs with fewer than two spikes are left out.
    pub first_gap: Distribution,
}

/// On the GPU, the neurons of a run are spread out unless there are runs enough to fill it.
pub fn best_layout(interface: &Interface, runs: u32, on_gpu: bool, threads: usize) -> Layout {
    let neurons = interface.names.count();
    let wishes = [
        (Layout::Changes, !on_gpu && neurons >= 256),
        (Layout::Grid, if on_gpu { runs < 16_384 } else { (runs as usize) < threads && neurons >= 16_384 }),
    ];
    let best = wishes.into_iter().find(|(layout, suits)| *suits && interface.layouts.contains(layout));
    best.map_or(Layout::Thread, |best| best.0)
}

pub fn suits_gpu(interface: &Interface, runs: u32, threads: usize) -> bool {
    let work = (u64::from(interface.names.count()) + interface.synapses) * u64::from(runs);
    (interface.layouts.contains(&Layout::Grid) || runs >= 4096) && work >= 200_000 * threads as u64
}

impl Request {
    pub fn has_statistics(&self) -> bool {
        self.runs > 1 && !self.each
    }

    /// The step of a last row beside every K-th, after being active for so many steps.
    pub(super) fn extra_row(&self, steps: u32) -> Option<u32> {
        let last = steps.min(self.limit);
        (!last.is_multiple_of(self.every) && (steps <= self.limit || self.ends_at_limit)).then_some(last)
    }

    /// The runs of a batch and the visits of a stretch, within bounds on memory and on a launch's time.
    fn sizes(&self, loaded: &Loaded) -> Result<(u32, u32)> {
        const HELD_BYTES: u64 = 256 << 20;
        const SHORTEST: u64 = 16;
        let on_gpu = loaded.device.is_gpu();
        let memory = (loaded.device.free_memory()? as u64 / 4).min(if on_gpu { 2 << 30 } else { 64 << 20 });
        let (neurons, outputs, every) = (loaded.neurons(), loaded.tables.outputs, u64::from(self.every));
        let row = 8 * self.columns.watched.len() as u64;
        let mut runs =
            memory / (neurons * loaded.cell_bytes + 16 * outputs + 12 + row * SHORTEST.div_ceil(every));
        if self.each {
            runs = runs.min(HELD_BYTES / (row * (u64::from(self.limit) / every + 1)));
        }
        let runs = runs.clamp(1, self.runs.min(1 << 20).into());
        let work = neurons + loaded.interface.synapses;
        let by_time = match (self.layout, on_gpu) {
            (Layout::Thread, true) => ((1 << 17) / work).min((1 << 32) / (work * runs)),
            (Layout::Grid, true) => ((1 << 33) / (work * runs)).min(64),
            _ => (1 << 26) / (work * runs),
        };
        let by_rows = (memory / (row * runs + 48 * self.columns.count() as u64)).max(1) * every;
        let by_records =
            memory / (8 * outputs + u64::from(self.trace) * size_of::<Traced>() as u64 * neurons + 1);
        let span = by_time.min(by_rows).min(by_records).min(u64::from(self.limit) + 1).clamp(1, 4096);
        Ok((runs as u32, span as u32))
    }
}

pub struct Simulation<'a> {
    pub loaded: &'a Loaded<'a>,
    pub request: &'a Request,
    /// Takes the text of `--trace`, a step at a time.
    pub trace: &'a dyn Fn(&str),
}

impl Simulation<'_> {
    pub fn run(self, table: &mut dyn Table, progress: Progress, seconds: &mut Seconds) -> Result<Outcome> {
        let (loaded, request) = (self.loaded, self.request);
        if loaded.tables.neurons != loaded.interface.names.count() {
            return Err(damaged());
        }
        let outputs = vec![Output::default(); loaded.interface.outputs.len()];
        let (mut outcome, mut latest) = (Outcome { outputs, ..Outcome::default() }, 0);
        let mut rows = Rows::new(table, loaded.interface, request);
        let (most_runs, span) = request.sizes(loaded)?;
        for first_run in (0..request.runs).step_by(most_runs as usize) {
            let runs = most_runs.min(request.runs - first_run);
            let mut batch = timed(&mut seconds.read, || Batch::new(loaded, request, first_run, runs, span))?;
            rows.begin(first_run, runs);
            // Most systems halt soon, and a thread's stretch costs the same if they have.
            let (mut first, mut visits) =
                (0u32, if request.layout == Layout::Grid { span } else { span.min(16) });
            loop {
                let last = first.saturating_add(visits - 1).min(request.limit);
                let active = timed(&mut seconds.simulate, || batch.advance(first..=last))?;
                let reached = last.min(active);
                rows.take(&mut batch, reached / request.every + 1 - first.div_ceil(request.every), seconds)?;
                timed(&mut seconds.simulate, || self.extend_trains(&batch, first, reached, &mut outcome))?;
                let traced = (last + 1).min(active).min(request.limit).saturating_sub(first);
                timed(&mut seconds.write, || self.write_trace(&batch, first, traced))?;
                let done = f64::from(runs) * f64::from(reached) / (f64::from(request.limit) + 1.0);
                progress((f64::from(first_run) + done) / f64::from(request.runs))?;
                if active <= last || last == request.limit {
                    break latest = active.max(latest);
                }
                (first, visits) = (last + 1, span.min(visits + visits / 2 + 1));
            }
            let steps = timed(&mut seconds.simulate, || self.count_endings(&batch, runs, &mut outcome))?;
            rows.end(&mut batch, &steps, seconds)?;
        }
        progress(1.0)?;
        timed(&mut seconds.write, || rows.finish(latest))?;
        Ok(Outcome { steps: latest.min(request.limit), ..outcome })
    }

    fn extend_trains(&self, batch: &Batch, first: u32, last: u32, outcome: &mut Outcome) -> Result<()> {
        let outputs = outcome.outputs.len();
        if self.request.runs == 1 && outputs > 0 {
            let room = MAX_TRAINS / outputs - outcome.outputs[0].train.len();
            let arrived = batch.read::<u64>(Part::Trains, u64::from(last - first + 1) * outputs as u64)?;
            // The first visit of all has no step to deliver.
            for visit in arrived.chunks(outputs).skip(usize::from(first == 0)).take(room) {
                outcome.outputs.iter_mut().zip(visit).for_each(|(output, &spikes)| output.train.push(spikes));
            }
        }
        Ok(())
    }

    /// A line for each neuron that holds spikes or does anything, in the steps that follow `first`.
    fn write_trace(&self, batch: &Batch, first: u32, steps: u32) -> Result<()> {
        let (steps, interface) = (if self.request.trace { steps } else { 0 }, self.loaded.interface);
        let all = batch.read::<Traced>(Part::Trace, u64::from(steps) * self.loaded.neurons())?;
        for (step, neurons) in (first + 1..).zip(all.chunks(self.loaded.neurons() as usize)) {
            let mut text = format!("step {step}");
            for (neuron, &Traced { count, sent, rule, wait }) in (0..).zip(neurons) {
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

    /// Gives the steps for which each run was active.
    fn count_endings(&self, batch: &Batch, runs: u32, outcome: &mut Outcome) -> Result<Vec<u32>> {
        let steps = batch.read::<u32>(Part::Steps, runs.into())?;
        for &steps in steps.iter().filter(|&&steps| steps <= self.request.limit) {
            *outcome.halting_steps.entry(steps.into()).or_default() += 1;
        }
        let outputs = outcome.outputs.len();
        for (place, heard) in
            batch.read::<Heard>(Part::Heard, u64::from(runs) * outputs as u64)?.iter().enumerate()
        {
            let output = &mut outcome.outputs[place % outputs];
            *output.totals.entry(heard.total).or_default() += 1;
            if heard.gap > 0 {
                *output.first_gap.entry(heard.gap.into()).or_default() += 1;
            }
        }
        if self.request.runs == 1 {
            outcome.counts = batch.counts()?;
        }
        Ok(steps)
    }
}
