//! The device's memory for the runs in progress.

use super::abi::{Control, Description, Fault, Job};
use crate::device::fallback::lacks_memory;
use crate::device::{Device, Memory};
use crate::diagnostic::{Failure, Result};

/// The most events that may be pending in one run, beyond two for each event of the model.
const MAX_SPARE_EVENTS: usize = 16_384;
/// The most steps that one run's history may hold, for `delay`.
const MAX_WORKSPACE: usize = 1 << 21;

/// The factors by which a full event queue and a full history grow.
const QUEUE_GROWTH: usize = 16;
const WORKSPACE_GROWTH: usize = 8;

/// The sizes of a record. Its event queue and its history grow when a run needs more.
#[derive(Clone, Copy)]
pub struct RecordSizes {
    description: Description,
    events: usize,
    /// The memory that all records together may take.
    budget: usize,
    spare_events: usize,
    workspace_length: usize,
}

pub struct Records<'a> {
    pub count: usize,
    records: Box<dyn Memory + 'a>,
    queues: Box<dyn Memory + 'a>,
    workspace: Box<dyn Memory + 'a>,
    /// The records that one launch resumes, and those that it suspends.
    lists: [Box<dyn Memory + 'a>; 2],
    sizes: RecordSizes,
}

impl RecordSizes {
    pub fn new(device: &dyn Device, description: Description, events: usize) -> Result<Self> {
        Ok(Self {
            description,
            events,
            budget: device.free_memory()? / 2,
            spare_events: 4,
            workspace_length: 256,
        })
    }

    fn queue_length(&self) -> usize {
        2 * self.events + self.spare_events
    }

    /// The bytes for one record, its event queue, its workspace and its entry in each of the two lists.
    fn bytes(&self) -> [usize; 5] {
        [
            self.description.shape.record_bytes as usize,
            self.queue_length() * self.description.pending_bytes as usize,
            self.workspace_length * self.description.workspace_bytes as usize,
            size_of::<u32>(),
            size_of::<u32>(),
        ]
    }

    /// How many records the budget allows.
    pub fn affordable(&self) -> usize {
        self.budget / self.bytes().iter().sum::<usize>()
    }

    /// Allocates as many of the `wanted` records as the budget allows.
    pub fn allocate<'a>(&self, device: &'a dyn Device, wanted: usize) -> Result<Records<'a>> {
        let count = wanted.min(self.affordable());
        if count == 0 {
            let message = format!("too little memory is free on the {} for one run", device.name());
            return Err(if device.is_gpu() { lacks_memory(message).into() } else { Failure::new(message) });
        }
        let [records, queues, workspace, first, second] =
            self.bytes().map(|bytes| device.allocate(count * bytes));
        let (records, queues, workspace) = (records?, queues?, workspace?);
        Ok(Records { count, records, queues, workspace, lists: [first?, second?], sizes: *self })
    }

    /// Larger sizes, if runs have failed for want of room and there can be more. `has_failed_by` takes a kind of fault.
    pub fn grown(&self, has_failed_by: &dyn Fn(u32) -> bool) -> Option<Self> {
        let mut sizes = *self;
        if has_failed_by(Fault::QUEUE_FULL) && sizes.spare_events < MAX_SPARE_EVENTS {
            sizes.spare_events *= QUEUE_GROWTH;
        }
        let larger =
            Self { workspace_length: MAX_WORKSPACE.min(WORKSPACE_GROWTH * sizes.workspace_length), ..sizes };
        if has_failed_by(Fault::WORKSPACE_FULL) && larger.affordable() > 0 {
            sizes = larger;
        }
        (sizes.spare_events != self.spare_events || sizes.workspace_length != self.workspace_length)
            .then_some(sizes)
    }
}

impl Records<'_> {
    /// `job`, with these records.
    pub fn serving(&self, job: Job) -> Job {
        Job {
            records: self.records.address(),
            queues: self.queues.address(),
            workspace: self.workspace.address(),
            queue_length: self.sizes.queue_length() as u32,
            workspace_length: self.sizes.workspace_length as u32,
            ..job
        }
    }

    /// Readies `job` and `control` for the launch after the one that has left `control`. Returns the number of records that
    /// it works on, or None if the job is done.
    pub fn resume(&self, job: &mut Job, control: &mut Control) -> Option<usize> {
        let left = u64::from(job.runs).saturating_sub(control.taken) as usize;
        let waiting;
        (job.waiting, waiting) = match control.suspended {
            0 if left == 0 => return None,
            0 => (0, self.count.min(left)),
            suspended => (job.suspended, suspended as usize),
        };
        let [first, second] = self.lists.each_ref().map(|list| list.address());
        (job.suspended, job.waiting_count) =
            (if job.waiting == first { second } else { first }, waiting as u32);
        *control = Control { suspended: 0, progress: 0, oldest: 0, ..*control };
        Some(waiting)
    }
}
