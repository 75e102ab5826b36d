//! A compiled program with its memory on the device, and the launches that advance a batch of runs.

use std::ops::Range;

use super::Request;
use super::abi::{self, Job, Log};
use super::columns::Columns;
use super::faults::Fault;
use super::plan::{Layout, Plan};
use crate::abi::with_checks;
use crate::device::{Device, Launch, Loader, Memory, Module, Sources};
use crate::diagnostic::{Failure, Result};
use crate::emit::pdp::{DATA_FILE, Interface};
use crate::emit::program::{MAIN_FILE, Program};
use crate::results::moments::Cell;
use crate::results::summary::{Seconds, timed};
use crate::simulate::random;
use crate::simulate::recorder::{ModelMemory, Recording, Samples};

/// The launch of `deliver` and `report`: blocks for each multiprocessor or CPU thread, and threads in a block.
const LIGHT_GPU_BLOCKS: usize = 8;
const LIGHT_CPU_BLOCKS: usize = 2;
const LIGHT_THREADS: usize = 256;

pub struct DeviceBatch<'a> {
    pub plan: Plan,
    /// The sets and runs of the batch, and the steps and rows of the last launches.
    pub job: Job,
    /// Whether each run has inputs of its own, as a change assigns to them. Otherwise each set has.
    pub has_inputs_per_run: bool,
    device: &'a dyn Device,
    interface: &'a Interface,
    module: std::sync::Arc<dyn Module>,
    inputs: Box<dyn Memory + 'a>,
    inboxes: Box<dyn Memory + 'a>,
    log: Box<dyn Memory + 'a>,
    out: Box<dyn Memory + 'a>,
    states: Box<dyn Memory + 'a>,
    /// The memory that only the kernels use.
    _others: [Box<dyn Memory + 'a>; 4],
}

impl<'a> DeviceBatch<'a> {
    pub fn new(
        loader: Loader<'a>,
        (program, interface): (&Program, &'a Interface),
        request: &Request,
        sets: u64,
        seconds: &mut Seconds,
    ) -> Result<Self> {
        let columns =
            timed(&mut seconds.read, || Columns::new(&request.patterns, request.lists_objects(), interface))?;
        if request.lines().checked_mul(columns.count() as u64).is_none() {
            return Err(Failure::usage("the table would have more than 2^64 cells"));
        }
        let device = loader.device;
        let plan = Plan::new(device, interface, request, sets, columns.count())?;
        let files = &|| with_checks(&program.files, [abi::checks(program.format)]);
        let sources = Sources { part: "kernels", main: MAIN_FILE, files };
        let module = timed(&mut seconds.compile, || loader.module(sources, plan.defines(device, request)))?;

        let started = std::time::Instant::now();
        let (slots, environments) = (plan.sets * plan.runs, interface.environments.len());
        let is_stepwise = plan.layout == Layout::Environment;
        let keeps_states =
            is_stepwise || plan.steps_per_launch <= request.steps || request.recording.is_some();
        let changes_inputs = |recording: &Recording| {
            let is_input = |index: usize| {
                interface.inputs.iter().any(|input| input.0 == recording.formulas.parameters[index])
            };
            recording.changed_parameters().into_iter().any(is_input)
        };
        let has_inputs_per_run = request.recording.as_ref().is_some_and(changes_inputs);
        let words = |needed: bool, words: usize| device.allocate(if needed { 8 * words.max(1) } else { 8 });
        let data = device.upload(program.data.get(DATA_FILE).map_or(&[0][..], |data| data))?;
        let (starts, cells) = (
            device.upload(&columns.starts)?,
            device.upload(if columns.cells.is_empty() { &[0] } else { &columns.cells[..] })?,
        );
        let states = words(keeps_states, slots * environments * interface.state_words())?;
        let scratch = words(is_stepwise || !device.is_gpu(), plan.groups * plan.group_bytes / 8)?;
        let inputs =
            words(true, if has_inputs_per_run { slots } else { plan.sets } * interface.inputs.len())?;
        let inboxes = words(is_stepwise, slots * environments * interface.sizes.arrivals)?;
        let log = words(true, size_of::<Log>() / 8 + slots * (environments + 1))?;
        let out = words(
            true,
            plan.rows
                * columns.count()
                * if request.tallies() { Cell::Count.words() * plan.sets } else { slots },
        )?;
        let job = Job {
            key: random::key(request.seed),
            data: data.address(),
            inputs: inputs.address(),
            states: states.address(),
            inboxes: inboxes.address(),
            scratch: scratch.address(),
            log: log.address(),
            columns: starts.address(),
            cells: cells.address(),
            out: out.address(),
            every: request.every as u32,
            column_count: columns.count() as u32,
            accuracy: request.accuracy,
            keeps_states: keeps_states.into(),
            tallies: request.tallies().into(),
            long_columns: columns.are_long().into(),
            strict: request.strict.into(),
            resolves_conflicts: request.resolves_conflicts.into(),
            ..Job::default()
        };
        let _others = [data, starts, cells, scratch];
        let device_batch = Self {
            plan,
            job,
            has_inputs_per_run,
            device,
            interface,
            module,
            inputs,
            inboxes,
            log,
            out,
            states,
            _others,
        };
        // The driver loads a kernel when it is first launched. With no runs, these do nothing else.
        let kernels = if is_stepwise { &["begin", "advance", "deliver", "report"][..] } else { &["advance"] };
        kernels.iter().try_for_each(|kernel| device_batch.start(kernel, job))?;
        device.wait()?;
        seconds.read += started.elapsed().as_secs_f64();
        Ok(device_batch)
    }

    /// Starts a batch: the given runs of each of `sets` parameter sets. `inputs` holds the values of those sets, or
    /// of their runs, one after another.
    pub fn begin(
        &mut self,
        sets: usize,
        runs: Range<u32>,
        streams: Range<u32>,
        inputs: &[f64],
    ) -> Result<()> {
        self.job = Job {
            sets: sets as u32,
            runs: runs.len() as u32,
            first_run: runs.start,
            first_stream: streams.start,
            streams: streams.len() as u32,
            first_step: 0,
            ..self.job
        };
        if !inputs.is_empty() {
            self.inputs.write_bytes(bytemuck::cast_slice(inputs))?;
        }
        self.log.clear()?;
        if self.plan.layout == Layout::Environment {
            self.inboxes.clear()?;
            self.start("begin", self.job)?;
        }
        self.device.wait()
    }

    /// Takes the batch through the steps from `first` to `last`.
    pub fn advance(&mut self, first: u32, last: u32) -> Result<()> {
        let every = self.job.every;
        let first_row = first.div_ceil(every);
        self.job = Job {
            first_step: first,
            last_step: last,
            first_row,
            rows: last / every + 1 - first_row,
            ..self.job
        };
        if self.plan.layout == Layout::Run {
            self.start("advance", self.job)?;
        }
        for step in (first..=last).filter(|_| self.plan.layout == Layout::Environment) {
            let sends = self.interface.sizes.arrivals > 0;
            let kernels =
                [("advance", step > 0), ("deliver", step > 0 && sends), ("report", step % every == 0)];
            let job = Job { first_step: step, ..self.job };
            kernels.iter().filter(|kernel| kernel.1).try_for_each(|kernel| self.start(kernel.0, job))?;
        }
        self.device.wait()
    }

    fn start(&self, kernel: &str, job: Job) -> Result<()> {
        let (plan, slots) = (&self.plan, (job.sets * job.runs) as usize);
        let (blocks, threads, shared_bytes) = match (kernel, plan.layout) {
            ("advance", Layout::Run) if self.device.is_gpu() => {
                (slots.div_ceil(plan.threads / 32), plan.threads, plan.shared_bytes)
            }
            ("advance", Layout::Run) => (slots.min(plan.groups), 1, 0),
            ("begin" | "advance", _) => {
                let shared_bytes = if kernel == "advance" { plan.shared_bytes } else { 0 };
                ((slots * self.interface.environments.len()).min(plan.groups), plan.threads, shared_bytes)
            }
            _ => (
                self.device.units() * if self.device.is_gpu() { LIGHT_GPU_BLOCKS } else { LIGHT_CPU_BLOCKS },
                LIGHT_THREADS,
                0,
            ),
        };
        // The kernels find a run's inputs by its set.
        let job = if self.has_inputs_per_run { Job { sets: slots as u32, runs: 1, ..job } } else { job };
        let job = bytemuck::cast_slice(&[job]).to_vec();
        let launch = Launch {
            kernel: kernel.to_owned(),
            blocks: blocks.max(1) as u32,
            threads: threads as u32,
            shared_bytes: shared_bytes as u32,
            overlaps: false,
            job,
        };
        // SAFETY: the memory was sized for the plan's batch, rows and thread groups, and a launch has no more.
        unsafe { self.module.start(&launch) }
    }

    /// Reads the results of the last launches, and zeroes their memory. They are indexed by run (or by set, for
    /// statistics), row and column.
    pub fn take_results(&mut self, words: &mut Vec<u64>) -> Result<()> {
        let Job { sets, runs, rows, column_count, tallies, .. } = self.job;
        let each_set = if tallies != 0 { Cell::Count.words() } else { runs as usize };
        words.resize(sets as usize * each_set * rows as usize * column_count as usize, 0);
        if words.is_empty() {
            return Ok(());
        }
        self.out.read_bytes(0, bytemuck::cast_slice_mut(words))?;
        self.out.clear()?;
        self.device.wait()
    }

    /// Like [`Self::advance`], and says where the rows of those steps then lie.
    pub fn sample(&mut self, first: u32, last: u32) -> Result<Samples> {
        self.out.clear()?;
        self.advance(first, last)?;
        let row_stride = u64::from(self.job.column_count);
        let run_stride = row_stride * u64::from(self.job.rows);
        Ok(Samples { words: self.job.out, run_stride, row_stride, cell_stride: 1, ..Samples::default() })
    }

    /// The runs' present states, as one row of samples.
    pub fn state_as_samples(&self) -> Samples {
        let (Job { states: words, columns: starts, cells, .. }, run_stride) =
            (self.job, self.run_words() as u64);
        Samples { words, starts, cells, run_stride, row_stride: 0, cell_stride: 1 }
    }

    fn run_words(&self) -> usize {
        self.interface.environments.len() * self.interface.state_words()
    }

    pub fn states(&self) -> Result<Vec<u64>> {
        let mut words = vec![0; (self.job.sets * self.job.runs) as usize * self.run_words()];
        self.states.read_bytes(0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    }

    pub fn restore(&mut self, states: &[u64]) -> Result<()> {
        self.states.write_bytes(bytemuck::cast_slice(states))
    }

    pub fn for_recorder(&self) -> ModelMemory {
        ModelMemory {
            faults: self.job.log + size_of::<Log>() as u64,
            fault_words: self.interface.environments.len() as u32 + 1,
            inputs: self.job.inputs,
            input_names: self.interface.inputs.iter().map(|input| input.0.clone()).collect(),
            ..ModelMemory::default()
        }
    }

    pub fn log(&self) -> Result<Log> {
        self.log.read(0)
    }

    /// For each set of the batch, the fault of its first run that has failed.
    pub fn faults(&self) -> Result<Vec<Option<Fault>>> {
        let Job { sets, runs, first_run, .. } = self.job;
        if self.log()?.any_fault == 0 {
            return Ok(vec![None; sets as usize]);
        }
        let width = self.interface.environments.len() + 1;
        let mut words = vec![0u64; (sets * runs) as usize * width];
        self.log.read_bytes(size_of::<Log>(), bytemuck::cast_slice_mut(&mut words))?;
        let first =
            |set: &[u64]| set.chunks(width).zip(first_run..).find_map(|(words, run)| Fault::of(run, words));
        Ok(words.chunks(runs as usize * width).map(first).collect())
    }
}
