//! Runs that advance together on the device, a stretch of steps at a time.
//! The structs are those of `templates/spiking/snp/job.cuh`.

use std::ops::RangeInclusive;

use bytemuck::Pod;

use super::runs::Request;
use super::{Loaded, launch, overflow, read};
use crate::abi::{Checks, mirrored};
use crate::device::{Launch, Memory, Sequence};
use crate::diagnostic::Result;
use crate::emit::spiking::{Directory, Layout};
use crate::results::moments::Cell;
use crate::simulate::random::{self, Key};

/// `TILE` in `snp/grid.cuh`.
const TILE: u64 = 256;

mirrored! {
    struct Clock {
        stretch: [u32; 2] => ["first", "last"],
        latest: u64,
        overflow: u32,
        sum_overflow: u32,
    }

    pub struct Heard {
        pub total: u64,
        first: u32,
        /// 0 until the second spike.
        pub gap: u32,
    }

    pub struct Traced {
        pub count: u64,
        pub sent: u64,
        pub rule: u32,
        pub wait: u32,
    }

    struct Job {
        tables: Directory,
        arrays: [u64; 2] => ["arrays.start", "arrays.cells"],
        key: Key,
        /// In the order of [`Buffer`], and then the agendas; 0 for one that is not needed.
        parts: [u64; 13] => ["clock", "steps", "faults", "heard", "slots", "samples", "trains", "trace", "column_starts", "column_slots", "cells", "watched", "agendas"],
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

pub fn checks() -> Checks {
    Checks::of("snp/job.cuh")
        .twin::<Job>("Job")
        .twin::<Clock>("Clock")
        .twin::<Heard>("Heard")
        .twin::<Traced>("Traced")
}

#[derive(Clone, Copy)]
pub enum Buffer {
    Clock,
    Steps,
    Faults,
    Heard,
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
    loaded: &'a Loaded<'a>,
    job: Job,
    /// Within its set.
    first_run: u32,
    state: Box<dyn Memory + 'a>,
    parts: Vec<Box<dyn Memory + 'a>>,
    advance: Box<dyn Sequence + 'a>,
    /// The run, from 0, and the step in which a neuron has overflowed.
    pub overflow: Option<(u32, u64)>,
}

impl<'a> Batch<'a> {
    /// `runs` runs from `first_run`, in their initial state, for stretches of up to `span` visits.
    pub fn new(
        loaded: &'a Loaded<'a>,
        request: &Request,
        (first_run, first_stream): (u32, u32),
        runs: u32,
        span: u32,
    ) -> Result<Self> {
        let (device, columns, outputs) = (loaded.device, &request.columns, loaded.tables.outputs);
        let (many, visits, rows) =
            (u64::from(runs), u64::from(span), u64::from(span.div_ceil(request.every)));
        let only_if = |wanted: bool, bytes: u64| if wanted { bytes } else { 0 };
        let bytes = [
            size_of::<Clock>() as u64,
            4 * many,
            8 * many,
            size_of::<Heard>() as u64 * outputs * many,
            4 * loaded.neurons(),
            8 * rows * columns.watched.len() as u64 * many,
            only_if(request.is_single, 8 * visits * outputs),
            only_if(request.trace, size_of::<Traced>() as u64 * visits * loaded.neurons()),
            only_if(request.has_statistics(), 4 * columns.starts.len() as u64),
            only_if(request.has_statistics(), 4 * columns.slots.len() as u64),
            only_if(request.has_statistics(), 8 * Cell::Count.words() as u64 * rows * columns.count() as u64),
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
        let advance = loaded.module.record(&launches(loaded, request.layout, job, span))?;
        let batch = Self { loaded, job, first_run, state, parts, advance, overflow: None };
        batch.start("start", loaded.neurons() * many, &job)?;
        device.wait().map(|()| batch)
    }

    fn start(&self, kernel: &str, items: u64, job: &Job) -> Result<()> {
        // SAFETY: these kernels take `Job`, whose memory this batch holds, and waits for when it reads.
        unsafe { self.loaded.module.start(&self.loaded.spread(kernel, self.loaded.light(items), job)) }
    }

    /// Makes the visits. Gives one more than the last step in which any run was active.
    pub fn advance(&mut self, visits: RangeInclusive<u32>) -> Result<u32> {
        self.parts[Buffer::Clock as usize]
            .write_bytes(bytemuck::bytes_of(&[*visits.start(), *visits.end()]))?;
        // SAFETY: as in `start`, and the stretch is no longer than the memory allows for.
        unsafe { self.advance.start() }?;
        let clock = self.read::<Clock>(Buffer::Clock, 1)?[0];
        if clock.overflow == 0 {
            return Ok(clock.latest as u32);
        }
        let faults = self.read::<u64>(Buffer::Faults, self.job.runs.into())?;
        let faults =
            (self.first_run + 1..).zip(faults).map(|(run, fault)| (!fault >> 32, run, !fault as u32));
        let (step, run, neuron) = faults.min().unwrap_or_default();
        self.overflow = Some((run.saturating_sub(1), step));
        let culprit = format!("neuron `{}`", self.loaded.interface.names.of(neuron));
        Err(overflow(&format!("in run {run} at step {step}"), &culprit))
    }

    pub fn read<T: Pod>(&self, part: Buffer, count: u64) -> Result<Vec<T>> {
        read(&*self.parts[part as usize], count)
    }

    /// Puts the present counts in the first row of samples.
    pub fn sample(&self) -> Result<()> {
        self.start("sample", self.loaded.neurons() * u64::from(self.job.runs), &self.job)
    }

    /// By row, watched neuron and run.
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

fn launches(loaded: &Loaded, layout: Layout, job: Job, span: u32) -> Vec<Launch> {
    const NEURONS_A_CPU_BLOCK: u64 = 4096;
    let runs = u64::from(job.runs);
    let tiles = match (layout, loaded.device.is_gpu()) {
        (Layout::Thread, true) => {
            return vec![launch("advance", runs.div_ceil(super::THREADS), super::THREADS, &job)];
        }
        (Layout::Thread | Layout::Changes, _) => return vec![loaded.spread("advance", runs, &job)],
        (Layout::Grid, true) => {
            u64::from(job.tables.hubs).div_ceil(TILE / 32) + loaded.neurons().div_ceil(TILE)
        }
        (Layout::Grid, false) => loaded.neurons().div_ceil(NEURONS_A_CPU_BLOCK).min(loaded.workers()),
    };
    let visit = |offset| launch("advance", runs * tiles, TILE, &Job { offset, ..job });
    (0..span).map(|offset| Launch { overlaps: true, ..visit(offset) }).collect()
}
