//! Drives a batch of runs to their end, in launches of bounded length.
//!
//! The device holds a fixed pool of records. A record whose run ends takes the next run. At the end
//! of a launch the records still in use list themselves, and the next launch continues just those.

use std::time::Duration;

use super::abi::{Control, Fault, Job};
use super::{Outcome, Simulation, faults, kernels};
use crate::device::{Kernel, Memory};
use crate::diagnostic::{Failure, Result};
use crate::simulate::Progress;

/// Short enough for the last runs to change layout soon, long enough to hide the cost of launching.
const GPU_LAUNCH: Duration = Duration::from_millis(5);
const CPU_LAUNCH: Duration = Duration::from_millis(20);

/// The most events that may wait at once in one run, beyond two for each event of the model.
const MAX_WAITING: usize = 16_384;

pub struct Pool<'a> {
    simulation: &'a Simulation<'a>,
    /// In step with `simulation.kernels`.
    kernels: Vec<Box<dyn Kernel + 'a>>,
    /// Room for waiting events, which grows when a run needs more.
    spare_places: usize,
    pub outcome: Outcome,
}

impl<'a> Pool<'a> {
    pub fn new(simulation: &'a Simulation<'a>) -> Result<Self> {
        let kernels = simulation
            .kernels
            .0
            .iter()
            .map(|compiled| compiled.module.kernel("advance", compiled.description.shape));
        let outcome = Outcome { firings: 0, layouts: Vec::new() };
        Ok(Self { simulation, kernels: kernels.collect::<Result<_>>()?, spare_places: 4, outcome })
    }

    /// Returns false if the batch must be started again, now that there is more room for events.
    pub fn run_batch(&mut self, job: Job, progress: Progress) -> Result<bool> {
        let Simulation { device, interface, kernels, .. } = *self.simulation;
        let description = kernels.0[0].description;
        let queue_length = 2 * interface.events.len() + self.spare_places;
        let (record_bytes, queue_bytes) =
            (description.shape.record_bytes as usize, queue_length * description.pending_bytes as usize);
        let affordable = device.free_memory()? / 2 / (record_bytes + queue_bytes + 2 * size_of::<u32>());
        let size = self.kernels[0].capacity().min(job.runs as usize).min(affordable);
        if size == 0 {
            return Err(Failure::new(format!(
                "too little memory is free on the {} for one run",
                device.name()
            )));
        }
        let (records, queues) = (device.allocate(size * record_bytes)?, device.allocate(size * queue_bytes)?);
        let job = Job {
            records: records.address(),
            queues: queues.address(),
            queue_length: queue_length as u32,
            ..job
        };
        let control = self.launch_until_done(job, size, progress)?;

        let Some((run, record)) = control.failed() else {
            self.outcome.firings += control.firings;
            return Ok(true);
        };
        let fault: Fault = records.read(record * record_bytes)?;
        if fault.kind == Fault::QUEUE_FULL && self.spare_places < MAX_WAITING {
            self.spare_places *= 16;
            return Ok(false);
        }
        Err(faults::describe(interface, fault, run, queue_length).into())
    }

    fn launch_until_done(&mut self, mut job: Job, size: usize, progress: Progress) -> Result<Control> {
        let Simulation { device, kernels, request, .. } = *self.simulation;
        let mut control_memory = device.allocate(size_of::<Control>())?;
        let list = || device.allocate(size * size_of::<u32>());
        let mut lists: [Box<dyn Memory>; 2] = [list()?, list()?];
        job.control = control_memory.address();
        job.ticks = device.ticks(if device.is_gpu() { GPU_LAUNCH } else { CPU_LAUNCH });
        let mut waiting = size;
        loop {
            let few = waiting <= kernels::handover(kernels.0[0].layout, device);
            let chosen = if few { self.kernels.len() - 1 } else { 0 };
            if !self.outcome.layouts.contains(&kernels.0[chosen].layout) {
                self.outcome.layouts.push(kernels.0[chosen].layout);
            }
            (job.parked, job.waiting_count) = (lists[0].address(), waiting as u32);
            // SAFETY: `Job` is what `advance` takes. Records, queues and lists hold `size` entries,
            // and the caller has sized the results for the job's runs, rows and columns.
            unsafe { self.kernels[chosen].launch(waiting, bytemuck::cast_slice(&[job])) }?;
            let control: Control = control_memory.read(0)?;
            progress((f64::from(job.first_run) + control.runs_done()) / f64::from(request.runs))?;
            if control.parked == 0 {
                return Ok(control);
            }
            control_memory.write_bytes(bytemuck::bytes_of(&Control { parked: 0, progress: 0, ..control }))?;
            (job.waiting, waiting) = (job.parked, control.parked as usize);
            lists.swap(0, 1);
        }
    }
}
