//! Runs a batch to its end, in kernel launches of bounded duration.
//!
//! The device holds a fixed pool of records. A record whose run ends takes the next run. At the end of a
//! launch the records still in use add themselves to a list, and the next launch resumes only those.

use std::time::Duration;

use super::abi::{Control, FirstFault, Job};
use super::protocol::Uploaded;
use super::records::{RecordSizes, Records};
use super::states::FinalStates;
use super::stragglers::Stragglers;
use super::trajectories::Trajectories;
use super::{Effort, FailedSet, Simulation, kernels};
use crate::device::{Kernel, Memory};
use crate::diagnostic::{Failure, Result};
use crate::emit::reactions::Layout;
use crate::simulate::part::Part;

/// The time limit of a launch: short enough for the last runs to change layout soon, and long enough to hide
/// the cost of launching.
const GPU_LAUNCH: Duration = Duration::from_millis(5);
const CPU_LAUNCH: Duration = Duration::from_millis(20);

pub const FIRST_FAULT_BYTES: usize = size_of::<FirstFault>();

pub struct Pool<'a> {
    simulation: &'a Simulation<'a>,
    /// The `advance` kernel of each layout in `simulation.kernels`.
    kernels: Vec<Box<dyn Kernel + 'a>>,
    /// The most runs in a batch.
    runs: usize,
    sizes: RecordSizes,
    /// None while a batch runs, and after the sizes have grown.
    records: Option<Records<'a>>,
    control: Box<dyn Memory + 'a>,
    first_faults: Box<dyn Memory + 'a>,
    stragglers: Stragglers,
    protocol: Option<Uploaded<'a>>,
    /// The time that reporting rows has added to the launches.
    pub reporting: Duration,
    /// The layouts that have been launched.
    pub layouts: Vec<Layout>,
    /// The highest slot whose initial count a run has rounded, or 0.
    pub rounded: u64,
    /// The highest slot whose count an event has rounded, or 0.
    pub rounded_by_event: u64,
}

impl<'a> Pool<'a> {
    /// For batches of at most `sets` sets and `runs` runs in all.
    pub fn new(simulation: &'a Simulation<'a>, sets: usize, runs: usize) -> Result<Self> {
        let Simulation { device, kernels, .. } = *simulation;
        let kernels = kernels.0.iter().map(|one| one.advance(device));
        let mut pool = Self {
            simulation,
            kernels: kernels.collect::<Result<_>>()?,
            runs,
            control: device.allocate(size_of::<Control>())?,
            first_faults: device.allocate(sets * FIRST_FAULT_BYTES)?,
            protocol: Uploaded::new(simulation, runs)?,
            sizes: RecordSizes::new(
                device,
                simulation.kernels.0[0].description,
                simulation.interface.events.len(),
            )?,
            records: None,
            stragglers: Stragglers::new(),
            reporting: Duration::ZERO,
            layouts: Vec::new(),
            rounded: 0,
            rounded_by_event: 0,
        };
        pool.records = Some(pool.allocate()?);
        Ok(pool)
    }

    fn allocate(&self) -> Result<Records<'a>> {
        self.sizes.allocate(self.simulation.device, self.kernels[0].capacity().min(self.runs))
    }

    /// Returns the work done and the failed sets, numbered within the batch. Returns None if the records have
    /// grown and the batch must be run again. A checkpoint or an interruption may cut the batch short, which
    /// lowers `batch.runs`. `trajectories` reports rows along the way.
    pub fn run_batch(
        &mut self,
        batch: &mut Job,
        part: &mut Part,
        trajectories: Option<&mut Trajectories>,
    ) -> Result<Option<(Effort, Vec<FailedSet>)>> {
        let records = self.records.take().map_or_else(|| self.allocate(), Ok)?;
        let mut job = records.serving(Job {
            control: self.control.address(),
            first_faults: self.first_faults.address(),
            protocol: self.protocol.as_mut().map_or(Ok(0), |protocol| protocol.prepare(batch, part))?,
            ..*batch
        });
        let control = self.launch_until_done(&mut job, &records, part, trajectories)?;
        batch.runs = job.runs;
        self.rounded = self.rounded.max(control.rounded);
        self.rounded_by_event = self.rounded_by_event.max(control.rounded_by_event);
        let failed = if control.faults > 0 { self.take_failed_sets(job)? } else { Vec::new() };
        let grown = self.sizes.grown(&|kind| failed.iter().any(|failure| failure.fault.kind == kind));
        if let Some(sizes) = grown.filter(|_| !part.is_salvaging()) {
            self.sizes = sizes;
            return Ok(None);
        }
        self.records = Some(records);
        let has_grown = !part.is_salvaging() && self.protocol.as_mut().map_or(Ok(false), Uploaded::grow)?;
        Ok((!has_grown).then(|| (control.effort(), failed)))
    }

    /// The states in which the runs of the last batch have ended, if they are to be saved.
    pub fn final_states(&self, batch: &Job, part: &Part) -> Result<Option<FinalStates>> {
        let protocol = self.protocol.as_ref().filter(|_| !part.is_salvaging());
        protocol.map_or(Ok(None), |protocol| protocol.final_states(batch.runs))
    }

    fn take_failed_sets(&mut self, job: Job) -> Result<Vec<FailedSet>> {
        let mut first_faults = vec![FirstFault::default(); job.sets as usize];
        self.first_faults.read_bytes(0, bytemuck::cast_slice_mut(&mut first_faults))?;
        self.first_faults.clear()?;
        let failed = first_faults.iter().zip(0u32..).filter_map(|(first_fault, set)| {
            let (stream, fault) = first_fault.failure()?;
            let run = stream - job.first_stream - set * job.streams_per_set;
            Some(FailedSet { set: set.into(), run, fault })
        });
        Ok(failed.collect())
    }

    fn launch_until_done(
        &mut self,
        job: &mut Job,
        records: &Records,
        part: &mut Part,
        mut trajectories: Option<&mut Trajectories>,
    ) -> Result<Control> {
        let Simulation { device, kernels, request, format, .. } = *self.simulation;
        job.ticks = device.ticks(if device.is_gpu() { GPU_LAUNCH } else { CPU_LAUNCH });
        let mut control = Control::default();
        while let Some(waiting) = records.resume(job, &mut control) {
            let few = waiting <= kernels::handover_threshold(kernels.0[0].layout, device);
            let chosen = if few { self.kernels.len() - 1 } else { 0 };
            if !self.layouts.contains(&kernels.0[chosen].layout) {
                self.layouts.push(kernels.0[chosen].layout);
            }
            self.control.write_bytes(bytemuck::bytes_of(&control))?;
            let (kernel, argument) = (&self.kernels[chosen], [*job]);
            let argument = bytemuck::cast_slice(&argument);
            let ready =
                trajectories.as_deref().and_then(|rows| rows.ready_runs(part, control.succeeded_runs()));
            // SAFETY: `Job` is what `advance` takes. Records, queues, workspace and lists hold at least
            // `waiting` entries, and the caller has sized the rest for the job's sets, runs and rows.
            self.reporting += unsafe {
                match trajectories.as_deref_mut().zip(ready) {
                    Some((rows, runs)) => {
                        kernel.launch_beside(waiting, argument, &mut || rows.report_early(part, runs))
                    }
                    None => kernel.launch(waiting, argument).map(|()| Duration::ZERO),
                }
            }?;
            control = self.control.read(0)?;
            let taken = control.taken.min(job.runs.into());
            if part.should_drain(taken, u64::from(job.runs) - taken, records.count as u64) {
                // A batch that is being run again does not end before the runs that it has already reported.
                job.runs = trajectories.as_deref().map_or(0, Trajectories::reported_runs).max(taken as u32);
            }
            trajectories.as_deref_mut().map_or(Ok(()), |rows| rows.follow(part))?;
            self.stragglers.watch(&control, request.times[request.times.len() - 1], part);
            match part.progress(control.runs_done(taken)) {
                Err(Failure::Interrupted) if part.is_salvaging() && control.suspended == 0 => {
                    job.runs = taken as u32
                }
                // With `max_work` at 0, one more launch fails the unfinished sets, so that the finished sets
                // can be reported.
                Err(Failure::Interrupted) if part.is_salvaging() && format >= 2 && job.max_work > 0 => {
                    (job.runs, job.max_work) = (taken as u32, 0);
                }
                outcome => outcome?,
            }
        }
        Ok(control)
    }
}
