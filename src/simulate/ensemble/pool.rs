//! Runs a batch to its end, in kernel launches of bounded duration.
//!
//! The device holds a fixed pool of records. A record whose run ends takes the next run. At the end of a
//! launch the records still in use add themselves to a list, and the next launch resumes only those.

use std::time::Duration;

use super::abi::{Control, Fault, FirstFault, Job};
use super::protocol::Uploaded;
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

/// The most events that may be pending in one run, beyond two for each event of the model.
const MAX_SPARE_EVENTS: usize = 16_384;
/// The most steps that one run's history may hold, for `delay`.
const MAX_WORKSPACE: usize = 1 << 21;

pub const FIRST_FAULT_BYTES: usize = size_of::<FirstFault>();

/// The sizes of each record's event queue and history. They grow when a run needs more.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Capacity {
    spare_events: usize,
    workspace_length: usize,
}

const INITIAL_CAPACITY: Capacity = Capacity { spare_events: 4, workspace_length: 256 };
/// The factors by which a full event queue and a full history grow.
const QUEUE_GROWTH: usize = 16;
const WORKSPACE_GROWTH: usize = 8;

struct Records<'a> {
    count: usize,
    records: Box<dyn Memory + 'a>,
    queues: Box<dyn Memory + 'a>,
    workspace: Box<dyn Memory + 'a>,
    lists: [Box<dyn Memory + 'a>; 2],
}

pub struct Pool<'a> {
    simulation: &'a Simulation<'a>,
    /// The `advance` kernel of each layout in `simulation.kernels`.
    kernels: Vec<Box<dyn Kernel + 'a>>,
    /// The most runs in a batch.
    runs: usize,
    capacity: Capacity,
    /// The memory that the records may take.
    budget: usize,
    /// None while a batch runs, and after the capacity has grown.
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
            capacity: INITIAL_CAPACITY,
            control: device.allocate(size_of::<Control>())?,
            first_faults: device.allocate(sets * FIRST_FAULT_BYTES)?,
            protocol: Uploaded::new(simulation, runs)?,
            budget: device.free_memory()? / 2,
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

    fn queue_length(&self, capacity: Capacity) -> usize {
        2 * self.simulation.interface.events.len() + capacity.spare_events
    }

    /// The bytes for one record, its event queue, its workspace and its entry in each of the two lists.
    fn bytes(&self, capacity: Capacity) -> [usize; 5] {
        let description = self.simulation.kernels.0[0].description;
        [
            description.shape.record_bytes as usize,
            self.queue_length(capacity) * description.pending_bytes as usize,
            capacity.workspace_length * description.workspace_bytes as usize,
            size_of::<u32>(),
            size_of::<u32>(),
        ]
    }

    fn records_within_budget(&self, capacity: Capacity) -> usize {
        self.budget / self.bytes(capacity).iter().sum::<usize>()
    }

    fn allocate(&self) -> Result<Records<'a>> {
        let device = self.simulation.device;
        let count = self.kernels[0].capacity().min(self.runs).min(self.records_within_budget(self.capacity));
        if count == 0 {
            let name = device.name();
            return Err(Failure::new(format!("too little memory is free on the {name} for one run")));
        }
        let [records, queues, workspace, first, second] =
            self.bytes(self.capacity).map(|bytes| device.allocate(count * bytes));
        Ok(Records {
            count,
            records: records?,
            queues: queues?,
            workspace: workspace?,
            lists: [first?, second?],
        })
    }

    /// Returns the work done and the failed sets, numbered within the batch. Returns None if the capacity has
    /// grown and the batch must be run again. A checkpoint or an interruption may cut the batch short, which
    /// lowers `batch.runs`. `trajectories` reports rows along the way.
    pub fn run_batch(
        &mut self,
        batch: &mut Job,
        part: &mut Part,
        trajectories: Option<&mut Trajectories>,
    ) -> Result<Option<(Effort, Vec<FailedSet>)>> {
        let records = self.records.take().map_or_else(|| self.allocate(), Ok)?;
        let mut job = Job {
            control: self.control.address(),
            first_faults: self.first_faults.address(),
            records: records.records.address(),
            queues: records.queues.address(),
            workspace: records.workspace.address(),
            queue_length: self.queue_length(self.capacity) as u32,
            workspace_length: self.capacity.workspace_length as u32,
            protocol: self.protocol.as_mut().map_or(Ok(0), |protocol| protocol.prepare(batch, part))?,
            ..*batch
        };
        let control = self.launch_until_done(&mut job, &records, part, trajectories)?;
        batch.runs = job.runs;
        self.rounded = self.rounded.max(control.rounded);
        self.rounded_by_event = self.rounded_by_event.max(control.rounded_by_event);
        let failed = if control.faults > 0 { self.take_failed_sets(job)? } else { Vec::new() };
        let capacity = self.capacity_for(&failed);
        if capacity != self.capacity && !part.is_salvaging() {
            self.capacity = capacity;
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

    fn capacity_for(&self, failed: &[FailedSet]) -> Capacity {
        let lacks = |kind| failed.iter().any(|failure| failure.fault.kind == kind);
        let mut capacity = self.capacity;
        if lacks(Fault::QUEUE_FULL) && capacity.spare_events < MAX_SPARE_EVENTS {
            capacity.spare_events *= QUEUE_GROWTH;
        }
        let larger = Capacity {
            workspace_length: MAX_WORKSPACE.min(WORKSPACE_GROWTH * capacity.workspace_length),
            ..capacity
        };
        if lacks(Fault::WORKSPACE_FULL) && self.records_within_budget(larger) > 0 { larger } else { capacity }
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
        let mut lists = records.lists.each_ref().map(|list| list.address());
        let mut control = Control::default();
        loop {
            let left = u64::from(job.runs).saturating_sub(control.taken) as usize;
            let waiting;
            (job.waiting, waiting) = match control.suspended {
                0 if left == 0 => return Ok(control),
                0 => (0, records.count.min(left)),
                suspended => (job.suspended, suspended as usize),
            };
            let few = waiting <= kernels::handover_threshold(kernels.0[0].layout, device);
            let chosen = if few { self.kernels.len() - 1 } else { 0 };
            if !self.layouts.contains(&kernels.0[chosen].layout) {
                self.layouts.push(kernels.0[chosen].layout);
            }
            lists.swap(0, 1);
            (job.suspended, job.waiting_count) = (lists[0], waiting as u32);
            self.control.write_bytes(bytemuck::bytes_of(&Control {
                suspended: 0,
                progress: 0,
                oldest: 0,
                ..control
            }))?;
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
    }
}
