//! Runs that advance together on the device, one window of ticks at a time. The structs are those of
//! `templates/spiking/snp/job.cuh`, which also says what a tick is.

use std::ops::RangeInclusive;

use bytemuck::Pod;

use super::runs::Request;
use super::{LoadedProgram, launch, overflow, read};
use crate::abi::{Checks, mirrored};
use crate::device::{Launch, Memory, Sequence};
use crate::diagnostic::{Failure, Result};
use crate::emit::spiking::{Layout, TableAddresses};
use crate::results::moments::Cell;
use crate::simulate::random::{self, Key};
use crate::simulate::recorder::Samples;

/// `TILE` in `snp/grid.cuh`.
const TILE: u64 = 256;
/// The words of a saved neuron, as in `snp/pause.cuh`.
const NEURON_WORDS: usize = 4;
const OUTPUT_WORDS: usize = size_of::<OutputSpikes>() / 8;
const FIRST_WINDOW: u32 = 16;

mirrored! {
    struct Clock {
        window: [u32; 2] => ["first", "last"],
        latest: u64,
        overflow: u32,
        sum_overflow: u32,
    }

    pub struct OutputSpikes {
        pub total: u64,
        first: u32,
        /// The steps between the first two spikes, or 0 until the second.
        pub gap: u32,
    }

    pub struct TraceEntry {
        pub count: u64,
        pub sent: u64,
        pub rule: u32,
        pub wait: u32,
    }

    struct Job {
        tables: TableAddresses,
        arrays: [u64; 2] => ["arrays.start", "arrays.cells"],
        key: Key,
        /// The addresses in the order of [`Buffer`], and then that of the event queues. An unused buffer has 0.
        parts: [u64; 13] => ["clock", "steps", "faults", "output_spikes", "slots", "samples", "trains", "trace", "column_starts", "column_slots", "cells", "watched", "event_queues"],
        /// The random stream of the first run.
        first_run: u32,
        runs: u32,
        limit: u32,
        every: u32,
        slots: u32 => ["slot_count"],
        columns: u32,
        offset: u32,
        rows: u32,
    }
}

/// The C++ names that have changed since folder format 1, each with its name in that format.
const FORMER_NAMES: &[(&str, &str)] = &[
    ("OutputSpikes", "Heard"),
    ("output_spikes", "heard"),
    ("event_queues", "agendas"),
    ("TraceEntry", "Traced"),
];

pub fn checks(format: u64) -> Checks {
    Checks::of("snp/job.cuh")
        .renamed_since_format_1(format, FORMER_NAMES)
        .twin::<Job>("Job")
        .twin::<Clock>("Clock")
        .twin::<OutputSpikes>("OutputSpikes")
        .twin::<TraceEntry>("TraceEntry")
}

#[derive(Clone, Copy)]
pub enum Buffer {
    Clock,
    Steps,
    Faults,
    OutputSpikes,
    Slots,
    Samples,
    Trains,
    Trace,
    ColumnStarts,
    ColumnSlots,
    Cells,
    Watched,
}

pub struct Batch<'a> {
    loaded: &'a LoadedProgram<'a>,
    job: Job,
    /// The index of the first run within its parameter set.
    first_run: u32,
    state: Box<dyn Memory + 'a>,
    parts: Vec<Box<dyn Memory + 'a>>,
    advance: Box<dyn Sequence + 'a>,
    layout: Layout,
    /// The most ticks in a window.
    window: u32,
    /// The neuron of each entry of [`Buffer::ColumnSlots`], if a recorder changes neurons.
    column_neurons: Option<Box<dyn Memory + 'a>>,
    /// If a run has failed: its number, from 0, and the step.
    pub failure: Option<(u32, u64)>,
}

impl<'a> Batch<'a> {
    /// Sets up `runs` runs from `first_run` in their initial configuration, for windows of up to `window` ticks.
    pub fn new(
        loaded: &'a LoadedProgram<'a>,
        request: &Request,
        (first_run, first_stream): (u32, u32),
        runs: u32,
        window: u32,
    ) -> Result<Self> {
        let (device, columns, outputs) = (loaded.device, &request.columns, loaded.tables.outputs);
        let (many, ticks, rows) =
            (u64::from(runs), u64::from(window), u64::from(window.div_ceil(request.every)));
        let only_if = |wanted: bool, bytes: u64| if wanted { bytes } else { 0 };
        let sums_columns = request.tallies() || request.recording.is_some();
        let bytes = [
            size_of::<Clock>() as u64,
            4 * many,
            8 * many,
            size_of::<OutputSpikes>() as u64 * outputs * many,
            4 * loaded.neurons(),
            8 * rows * columns.watched.len() as u64 * many,
            only_if(request.is_single, 8 * ticks * outputs),
            only_if(request.trace, size_of::<TraceEntry>() as u64 * ticks * loaded.neurons()),
            only_if(sums_columns, 4 * columns.starts.len() as u64),
            only_if(sums_columns, 4 * columns.slots.len() as u64),
            only_if(request.tallies(), 8 * Cell::Count.words() as u64 * rows * columns.count() as u64),
            only_if(request.layout == Layout::Changes, 4 * columns.watched.len() as u64),
            only_if(request.layout == Layout::Changes, 8 * many),
        ];
        let mut parts =
            bytes.iter().map(|&bytes| device.allocate(bytes as usize)).collect::<Result<Vec<_>>>()?;
        let places = columns.places(loaded.neurons());
        for (part, values) in [
            (Buffer::Slots, &places),
            (Buffer::Watched, &columns.watched),
            (Buffer::ColumnStarts, &columns.starts),
            (Buffer::ColumnSlots, &columns.slots),
        ] {
            if bytes[part as usize] > 0 {
                parts[part as usize].write_bytes(bytemuck::cast_slice(values))?;
            }
        }
        let (state, arrays) = loaded.states(many)?;
        let job = Job {
            tables: loaded.tables,
            arrays,
            key: random::key(request.seed),
            parts: std::array::from_fn(|part| only_if(bytes[part] > 0, parts[part].address())),
            first_run: first_stream,
            runs,
            limit: request.limit,
            every: request.every,
            slots: columns.watched.len() as u32,
            columns: columns.count() as u32,
            offset: 0,
            rows: 0,
        };
        let advance = loaded.module.record(&launches(loaded, request.layout, job, window))?;
        let neurons =
            || Vec::from_iter(columns.slots.iter().map(|&slot| columns.watched[slot as usize]).chain([0]));
        let column_neurons = request.pauses().then(|| device.upload(&neurons())).transpose()?;
        let layout = request.layout;
        let batch = Self {
            loaded,
            job,
            first_run,
            state,
            parts,
            advance,
            layout,
            window,
            column_neurons,
            failure: None,
        };
        batch.start("start", loaded.neurons() * many, &job)?;
        device.wait().map(|()| batch)
    }

    fn start(&self, kernel: &str, items: u64, job: &Job) -> Result<()> {
        // SAFETY: these kernels take `Job`, whose memory this batch holds, and waits for when it reads.
        unsafe {
            self.loaded.module.start(&self.loaded.spread(kernel, self.loaded.light_workers(items), job))
        }
    }

    pub fn runs(&self) -> u32 {
        self.job.runs
    }

    /// Most systems halt soon, and a thread's window takes time even after that. So windows start short, and grow.
    pub fn first_window(&self) -> u32 {
        if self.layout == Layout::Grid { self.window } else { self.window.min(FIRST_WINDOW) }
    }

    pub fn next_window(&self, ticks: u32) -> u32 {
        self.window.min(ticks + ticks / 2 + 1)
    }

    /// Runs the ticks. Returns one more than the last step in which any run was active.
    pub fn advance(&mut self, ticks: RangeInclusive<u32>) -> Result<u32> {
        self.parts[Buffer::Clock as usize]
            .write_bytes(bytemuck::bytes_of(&[*ticks.start(), *ticks.end()]))?;
        // SAFETY: as in `start`, and the window is no longer than the memory allows for.
        unsafe { self.advance.start() }?;
        let clock = self.read::<Clock>(Buffer::Clock, 1)?[0];
        if clock.overflow == 0 {
            return Ok(clock.latest as u32);
        }
        let faults = self.read::<u64>(Buffer::Faults, self.job.runs.into())?;
        let faults =
            (self.first_run + 1..).zip(faults).map(|(run, fault)| (!fault >> 32, run, !fault as u32));
        let (step, run, neuron) = faults.min().unwrap_or_default();
        self.failure = Some((run.saturating_sub(1), step));
        let subject = format!("neuron `{}`", self.loaded.interface.names.of(neuron));
        Err(overflow(&format!("in run {run} at step {step}"), &subject))
    }

    pub fn read<T: Pod>(&self, part: Buffer, count: u64) -> Result<Vec<T>> {
        read(&*self.parts[part as usize], count)
    }

    /// Puts the present counts in the first row of samples.
    pub fn sample(&self) -> Result<()> {
        self.start("sample", self.loaded.neurons() * u64::from(self.job.runs), &self.job)
    }

    /// The sampled counts, indexed by row, watched neuron and run.
    pub fn samples(&self, rows: u32) -> Result<Vec<u64>> {
        self.read(Buffer::Samples, u64::from(rows) * u64::from(self.job.slots) * u64::from(self.job.runs))
    }

    /// The samples added up over the runs, by row and column. None if a column overflows.
    pub fn tallies(&mut self, rows: u32) -> Result<Option<Vec<u64>>> {
        let cells = u64::from(rows) * u64::from(self.job.columns);
        self.parts[Buffer::Cells as usize].clear()?;
        self.start("tally", cells * u64::from(self.job.runs), &Job { rows, ..self.job })?;
        let tallies = self.read(Buffer::Cells, cells * Cell::Count.words() as u64)?;
        Ok((self.read::<Clock>(Buffer::Clock, 1)?[0].sum_overflow == 0).then_some(tallies))
    }

    /// Every neuron's count, in a batch of one run.
    pub fn counts(&self) -> Result<Vec<u64>> {
        read(&*self.state, self.loaded.neurons())
    }
}

/// What a recorder needs. `snp/pause.cuh` says how a run pauses.
impl Batch<'_> {
    pub fn address(&self, part: Buffer) -> u64 {
        self.job.parts[part as usize]
    }

    pub fn samples_on_device(&self) -> Samples {
        let runs = u64::from(self.job.runs);
        Samples {
            words: self.address(Buffer::Samples),
            starts: self.address(Buffer::ColumnStarts),
            cells: self.address(Buffer::ColumnSlots),
            run_stride: 1,
            row_stride: u64::from(self.job.slots) * runs,
            cell_stride: runs,
        }
    }

    /// The neurons' present counts, laid out as `stored_state` in `snp/state.cuh` says.
    pub fn state_on_device(&self) -> Samples {
        let are_interleaved = self.loaded.device.is_gpu() && self.layout != Layout::Grid;
        let (run_stride, cell_stride) =
            if are_interleaved { (1, self.job.runs.into()) } else { (self.loaded.neurons(), 1) };
        let cells = self.column_neurons.as_ref().map_or(0, |memory| memory.address());
        Samples {
            words: self.state.address(),
            cells,
            run_stride,
            row_stride: 0,
            cell_stride,
            ..self.samples_on_device()
        }
    }

    /// Makes `tick` the last one, and prepares for the next window.
    pub fn end_at(&mut self, tick: u32) -> Result<()> {
        if std::mem::replace(&mut self.job.limit, tick) != tick {
            self.advance =
                self.loaded.module.record(&launches(self.loaded, self.layout, self.job, self.window))?;
        }
        // A run that is idle until a change writes no train.
        if self.column_neurons.is_some() { self.parts[Buffer::Trains as usize].clear() } else { Ok(()) }
    }

    pub fn resume(&self) -> Result<()> {
        self.start("resume", self.loaded.neurons() * u64::from(self.job.runs), &self.job)
    }

    /// Starts `save` or `restore`, with the neurons' words in `memory`.
    fn transfer(&self, kernel: &str, memory: &dyn Memory) -> Result<()> {
        let mut job = self.job;
        job.parts[Buffer::Cells as usize] = memory.address();
        self.start(kernel, self.loaded.neurons() * u64::from(job.runs), &job)
            .and_then(|()| self.loaded.device.wait())
    }

    /// The words of a run's neurons, and those of its outputs.
    fn record_words(&self) -> [usize; 2] {
        [NEURON_WORDS * self.loaded.neurons() as usize, OUTPUT_WORDS * self.job.tables.outputs as usize]
    }

    /// The record of each run, one after another.
    pub fn save(&self) -> Result<Vec<u64>> {
        let ([of_neurons, of_outputs], runs) = (self.record_words(), self.job.runs as usize);
        let memory = self.loaded.device.allocate(8 * runs * of_neurons)?;
        self.transfer("save", &*memory)?;
        let neurons = read::<u64>(&*memory, (runs * of_neurons) as u64)?;
        let outputs = self.read::<u64>(Buffer::OutputSpikes, (runs * of_outputs) as u64)?;
        let record = |run: usize| {
            neurons[run * of_neurons..][..of_neurons].iter().chain(&outputs[run * of_outputs..][..of_outputs])
        };
        Ok((0..runs).flat_map(record).copied().collect())
    }

    /// Puts the runs into the configurations that they had after `step` steps.
    pub fn restore(&mut self, records: &[&[u64]], step: u32) -> Result<()> {
        let ([of_neurons, of_outputs], mut neurons, mut outputs) =
            (self.record_words(), Vec::new(), Vec::new());
        for record in records {
            if record.len() != of_neurons + of_outputs {
                return Err(Failure::new("the records of ‹state› do not match its description"));
            }
            neurons.extend_from_slice(&record[..of_neurons]);
            outputs.extend_from_slice(&record[of_neurons..]);
        }
        if of_outputs > 0 {
            self.parts[Buffer::OutputSpikes as usize].write_bytes(bytemuck::cast_slice(&outputs))?;
        }
        self.parts[Buffer::Steps as usize].write_bytes(bytemuck::cast_slice(&vec![step; records.len()]))?;
        self.transfer("restore", &*self.loaded.device.upload(&neurons)?)
    }
}

fn launches(loaded: &LoadedProgram, layout: Layout, job: Job, window: u32) -> Vec<Launch> {
    const NEURONS_PER_CPU_BLOCK: u64 = 4096;
    let runs = u64::from(job.runs);
    let tiles = match (layout, loaded.device.is_gpu()) {
        (Layout::Thread, true) => {
            return vec![launch("advance", runs.div_ceil(super::THREADS), super::THREADS, &job)];
        }
        (Layout::Thread | Layout::Changes, _) => return vec![loaded.spread("advance", runs, &job)],
        (Layout::Grid, true) => {
            u64::from(job.tables.hubs).div_ceil(TILE / 32) + loaded.neurons().div_ceil(TILE)
        }
        (Layout::Grid, false) => loaded.neurons().div_ceil(NEURONS_PER_CPU_BLOCK).min(loaded.workers()),
    };
    let tick = |offset| launch("advance", runs * tiles, TILE, &Job { offset, ..job });
    (0..window).map(|offset| Launch { overlaps: true, ..tick(offset) }).collect()
}
