//! Cuts a part of a job into batches that fit in memory, runs them, and reports each batch's results.

use std::ops::Range;

use super::abi::{Job, PULSE_MAP_CELLS};
use super::pool::{FIRST_FAULT_BYTES, Pool};
use super::reduction::Reduction;
use super::states::FinalStates;
use super::trajectories::{Trajectories, row_chunks};
use super::{Effort, FailedSet, Request, Simulation, faults};
use crate::device::Memory;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::program::spelling;
use crate::results::moments::MAX_RUNS;
use crate::results::parts::{Sums, nonzero_words};
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::reducer::Reducer;

/// A limit on the memory for the inputs and faults of a batch's sets, which the host also holds.
const SETS_BYTES: usize = 256 << 20;
/// `SETS_BYTES` for a job that keeps only tallies, where the sets' inputs and faults take most of the host's memory.
const TALLIED_SETS_BYTES: usize = 32 << 20;
/// Statistics are summed in several copies, so that atomic additions do not contend for one address.
const MAX_COPIES: usize = 64;
/// A limit on the memory for all the copies together.
const COPIES_BYTES: usize = 16 << 20;

pub struct Batches<'a> {
    simulation: &'a Simulation<'a>,
    job: Job,
    seconds: &'a mut Seconds,
    pool: Pool<'a>,
    /// The most sets in a batch.
    sets: usize,
    /// The most runs of each set in a batch.
    runs: u32,
    results: Box<dyn Memory + 'a>,
    /// Given if the results may be reduced to tallies on the device.
    reduction: Option<Reduction<'a>>,
    inputs_memory: Box<dyn Memory + 'a>,
    /// The input values of the batch's sets.
    inputs: Vec<f64>,
    /// The index of each swept name among the inputs.
    input_indices: Vec<usize>,
    /// Whether an earlier batch has added to the sums.
    sums_need_clearing: bool,
}

impl<'a> Batches<'a> {
    pub fn new(
        simulation: &'a Simulation<'a>,
        mut job: Job,
        part: &Part,
        seconds: &'a mut Seconds,
    ) -> Result<Self> {
        let Simulation { device, interface, request, batch_bytes, .. } = *simulation;
        let Request { times, columns, inputs, sweep, .. } = request;
        let all_sets = part.schema.set_of(part.left.end - 1) - part.schema.set_of(part.left.start) + 1;
        let runs_with_states = (SETS_BYTES.min(batch_bytes).checked_div(request.protocol.bytes_per_run()))
            .map_or(usize::MAX, |runs| runs.max(1));
        let max_runs =
            (part.left.end - part.left.start).min(request.runs.into()).min(runs_with_states as u64) as u32;
        let (runs, set_bytes) = if request.wants_statistics() {
            (max_runs, times.len() * columns.row_words() * size_of::<u64>())
        } else {
            let run_bytes = times.len() * columns.names.len() * size_of::<f64>();
            let runs = (batch_bytes / run_bytes.max(1)).clamp(1, max_runs as usize);
            (runs as u32, runs * run_bytes)
        };
        let whole_sets = if runs < request.runs { 1 } else { batch_bytes / set_bytes.max(1) };
        let sets_bytes = if part.reducer.is_some() { TALLIED_SETS_BYTES } else { SETS_BYTES };
        let sets = whole_sets
            .min(sets_bytes.min(batch_bytes) / (FIRST_FAULT_BYTES + size_of_val(&inputs[..])))
            .min(runs_with_states / runs as usize)
            .min((MAX_RUNS / runs) as usize)
            .max(1) as u64;
        // Batches are of equal size, because a small last batch would leave the device idle.
        let sets = all_sets.div_ceil(all_sets.div_ceil(sets)) as usize;
        let max_copies = if request.wants_statistics() { MAX_COPIES.min(runs as usize) } else { 1 };
        let copies = (COPIES_BYTES / (sets * set_bytes).max(1)).clamp(1, max_copies);

        // The program may lack a name that only the formulas of an earlier job have read.
        let index =
            |name: &String| interface.inputs.iter().position(|input| input.0 == *name).unwrap_or(usize::MAX);
        let input_indices = sweep.names.iter().map(index).collect();
        let (results, inputs_memory, pool) = timed(&mut seconds.read, || -> Result<_> {
            Ok((
                allocate_results(simulation, copies * sets * set_bytes)?,
                device.allocate(sets * size_of_val(&inputs[..]))?,
                Pool::new(simulation, sets, sets * runs as usize)?,
            ))
        })?;
        *(if request.wants_statistics() { &mut job.sums } else { &mut job.table }) = results.address();
        (job.inputs, job.copies) = (inputs_memory.address(), copies as u32);
        let inputs = inputs.repeat(sets);
        let pooled_runs = part.reducer.as_ref().map_or(0, Reducer::runs_per_pool);
        let compile = || timed(&mut seconds.compile, || Reduction::compile(simulation.kernels.1));
        let reduction = (device.is_gpu() && pooled_runs >= Reduction::MIN_RUNS).then(compile).transpose()?;
        Ok(Self {
            simulation,
            job,
            seconds,
            pool,
            sets,
            runs,
            results,
            reduction,
            inputs_memory,
            inputs,
            input_indices,
            sums_need_clearing: false,
        })
    }

    pub fn run(mut self, part: &mut Part) -> Result<()> {
        let interface = self.simulation.interface;
        let cells = if interface.has_forcings { PULSE_MAP_CELLS as usize } else { 0 };
        let pulse_map = self.simulation.device.allocate(cells * size_of::<u32>())?;
        self.job.pulse_map = pulse_map.address();
        while let Some(Block { sets, runs }) = part.next(u64::MAX, self.sets, self.runs) {
            self.load(sets.clone())?;
            (self.job.first_run, self.job.runs) = (runs.start, self.job.sets * runs.len() as u32);
            (self.job.first_stream, self.job.streams_per_set) =
                (part.stream(sets.start, 0), part.streams_per_set());
            let (effort, end) = match self.simulation.request.wants_statistics() {
                true => self.run_for_sums(part, sets.start)?,
                false => self.run_for_trajectories(part, sets.start)?,
            };
            part.record.totals.add(effort.totals(interface.method));
            self.pool.layouts.iter().for_each(|&layout| part.record.add_layout(spelling(layout)));
            let rounded = [
                (self.pool.rounded, "fractional initial amounts"),
                (self.pool.rounded_by_event, "fractional amounts that events assign"),
            ];
            let warnings =
                rounded.into_iter().filter_map(|(slot, what)| faults::rounding(interface, slot, what));
            warnings.for_each(|warning| part.record.warn(warning));
            part.reach(end, self.seconds)?;
        }
        Ok(())
    }

    fn load(&mut self, sets: Range<u64>) -> Result<()> {
        let Request { sweep, inputs, .. } = self.simulation.request;
        self.job.sets = (sets.end - sets.start) as u32;
        timed(&mut self.seconds.read, || {
            let values = &mut self.inputs[..self.job.sets as usize * inputs.len()];
            sweep.fill(sets.start, values, inputs.len(), &self.input_indices);
            self.inputs_memory.write_bytes(bytemuck::cast_slice(values))
        })
    }

    /// Runs the batch, or only its first runs if it is cut short, and reports it. Returns the work done, and the run
    /// before which it has ended.
    fn run_for_trajectories(&mut self, part: &mut Part, first_set: u64) -> Result<(Effort, u64)> {
        let Self { simulation, job, seconds, pool, results, reduction, .. } = self;
        let mut rows = Trajectories::new(simulation, &mut **results, reduction.as_ref(), part, job.runs)?;
        let (effort, mut failures) = loop {
            let outcome = timed(&mut seconds.simulate, || pool.run_batch(job, part, Some(&mut rows)));
            let reporting = std::mem::take(&mut pool.reporting).as_secs_f64();
            (seconds.simulate, seconds.write) = (seconds.simulate - reporting, seconds.write + reporting);
            if let Some(ended) = outcome? {
                break ended;
            }
        };
        // If the batch is interrupted while it is run again, the runs that it has already reported still count.
        let [reported, end] = [rows.reported_runs(), job.runs].map(|runs| part.left.start + u64::from(runs));
        failures.retain(|failure| part.schema.start_of(first_set + failure.set + 1) > reported);
        let end = end.max(reported);
        timed(&mut seconds.write, || rows.complete_checkpoint(part, end))?;
        let states = pool.final_states(job, part)?;
        report(simulation, part, (first_set, end), failures, states, seconds, &mut |part, runs, seconds| {
            timed(&mut seconds.write, || rows.report(part, runs))
        })?;
        Ok((effort, end))
    }

    /// Like [`Self::run_for_trajectories`], for statistics.
    fn run_for_sums(&mut self, part: &mut Part, first_set: u64) -> Result<(Effort, u64)> {
        let Self { simulation, job, seconds, pool, results, sums_need_clearing, .. } = self;
        let (effort, failures) = loop {
            if std::mem::replace(sums_need_clearing, true) {
                timed(&mut seconds.read, || results.clear())?;
            }
            if let Some(ended) = timed(&mut seconds.simulate, || pool.run_batch(job, part, None))? {
                break ended;
            }
        };
        let end = part.left.start + u64::from(job.runs);
        let states = pool.final_states(job, part)?;
        report(simulation, part, (first_set, end), failures, states, seconds, &mut |part, runs, seconds| {
            report_sums(simulation.request, (job, &**results), part, runs, seconds)
        })?;
        Ok((effort, end))
    }
}

/// Reports the results of some runs that have succeeded.
type ReportRuns<'a> = &'a mut dyn FnMut(&mut Part, Range<u64>, &mut Seconds) -> Result<()>;

/// Reports a batch that begins in `first_set` and ends before run `end`. Its failed sets are numbered within it.
fn report(
    simulation: &Simulation,
    part: &mut Part,
    (first_set, end): (u64, u64),
    failures: Vec<FailedSet>,
    states: Option<FinalStates>,
    seconds: &mut Seconds,
    report_runs: ReportRuns,
) -> Result<()> {
    let mut report_any = |part: &mut Part, runs: Range<u64>, seconds: &mut Seconds| match runs.is_empty() {
        true => Ok(()),
        false => {
            timed(&mut seconds.write, || {
                states.iter().try_for_each(|states| states.report(part, runs.clone()))
            })?;
            report_runs(part, runs, seconds)
        }
    };
    timed(&mut seconds.write, || part.checked(end))?;
    let mut next = part.left.start;
    for mut failure in failures {
        failure.set += first_set;
        report_any(part, next..part.schema.start_of(failure.set), seconds)?;
        timed(&mut seconds.write, || failure.report(simulation.interface, part))?;
        next = part.schema.start_of(failure.set + 1);
    }
    // A set that the batch leaves unfinished may still fail, so its rows are reported separately.
    let whole = part.schema.start_of(part.schema.set_of(end));
    report_any(part, next..whole, seconds)?;
    report_any(part, next.max(whole)..end, seconds)
}

fn report_sums(
    request: &Request,
    (job, results): (&Job, &dyn Memory),
    part: &mut Part,
    runs: Range<u64>,
    seconds: &mut Seconds,
) -> Result<()> {
    let Request { times, columns, .. } = request;
    let (schema, width) = (part.schema, columns.row_words());
    let (first_set, sets) =
        (schema.set_of(part.left.start), [schema.set_of(runs.start), schema.set_of(runs.end - 1) + 1]);
    let [start, end] = sets.map(|set| (set - first_set) as usize * times.len());
    let (all, copies) = (job.sets as usize * times.len(), job.copies as usize);
    for rows in row_chunks(start..end, width + 2) {
        let words = timed(&mut seconds.simulate, || columns.add_copies(results, copies, all, rows.clone()))?;
        timed(&mut seconds.write, || {
            let mut sums = Sums::default();
            for (index, row) in rows.clone().enumerate() {
                sums.add_row((row % times.len()) as u64, nonzero_words(&words[index * width..][..width]))?;
                if row + 1 == rows.end || (row + 1).is_multiple_of(times.len()) {
                    let set = first_set + (row / times.len()) as u64;
                    sums.complete_rows = if schema.start_of(set + 1) <= runs.end { sums.rows } else { 0 };
                    part.add(set, std::mem::take(&mut sums))?;
                }
            }
            Result::<()>::Ok(())
        })?;
    }
    Ok(())
}

fn allocate_results<'a>(simulation: &Simulation<'a>, bytes: usize) -> Result<Box<dyn Memory + 'a>> {
    let free = simulation.device.free_memory()?;
    if bytes > free / 4 * 3 {
        let (needed, free) = (bytes.div_ceil(1 << 20), free >> 20);
        let message = format!(
            "the table needs {needed} MiB while it is made, and may take three quarters of the {free} MiB that are free"
        );
        return Err(Diagnostic::error(message)
            .help("ask for fewer rows, or for fewer columns with ‹select›")
            .into());
    }
    simulation.device.allocate(bytes)
}
