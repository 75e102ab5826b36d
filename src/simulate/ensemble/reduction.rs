//! Reduces the table of a batch to tallies on the GPU, with `templates/common/histogram.cu`.
//!
//! The kernel counts values in bins as wide as those that the host's histograms have come to so far. So the runs are
//! taken in slices that grow, and a slice brings few more bins than all earlier ones together.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::abi::{Checks, mirrored, with_checks};
use crate::device::{Device, Launch, Loader, Memory, Module, Sources};
use crate::diagnostic::Result;
use crate::emit::templates::Templates;
use crate::results::moments::Cell;
use crate::results::population::{Extremes, Place, Tallies, Tally};

const SOURCE: &str = "common/histogram.cu";
const THREADS: u32 = 256;
const FIRST_SLICE: u64 = 8192;
const MIN_SLOTS: usize = 4 * FIRST_SLICE as usize;
/// A limit on the device memory for the hash tables of the cells that are reduced together.
const SLOTS_BYTES: usize = 128 << 20;
/// Sums are kept in several copies, so that atomic additions do not contend for one address.
const COPIES: usize = 16;

mirrored! {
    #[derive(Default)]
    struct ReduceJob {
        table: u64,
        sums: u64,
        extremes: u64,
        shifts: u64,
        slots: u64,
        list: u64,
        outcome: u64,
        stride: u64,
        runs: u32,
        cells: u32,
        copies: u32,
        slot_count: u32,
    }

    #[derive(Default)]
    struct Bin {
        key: u64,
        cell: u32,
        count: u32,
    }

    struct Outcome {
        listed: u64,
        overflow: u64,
    }
}

pub struct Reduction<'a> {
    device: &'a dyn Device,
    module: Arc<dyn Module>,
}

/// Some runs in the device's table.
#[derive(Clone, Copy)]
struct Rows {
    address: u64,
    runs: u64,
    /// The cells of a run.
    stride: u64,
}

impl<'a> Reduction<'a> {
    /// Fewer runs than this have about as many bins as values, and are copied to the host.
    pub const MIN_RUNS: u64 = 16_384;

    pub fn compile(loader: Loader<'a>) -> Result<Self> {
        let templates = Templates::default();
        let files = BTreeMap::from_iter(templates.file(SOURCE).map(|text| (SOURCE.to_owned(), text)));
        let files = templates.with_headers("common", files)?;
        let checks = || {
            let structs = Checks::of(SOURCE).twin::<ReduceJob>("ReduceJob").twin::<Bin>("Bin");
            let codes = [("REAL_WORDS", Cell::Real.words() as u64), ("REDUCE_THREADS", THREADS.into())];
            structs.twin::<Outcome>("Outcome").twin::<Extremes>("Extremes").codes(&codes)
        };
        let sources = Sources { part: "histogram", main: SOURCE, files: &|| with_checks(&files, [checks()]) };
        Ok(Self { device: loader.device, module: loader.module(sources, Vec::new())? })
    }

    /// Adds some of the runs in `table`, each of `rows` rows and `columns` columns.
    pub fn add(
        &self,
        table: &dyn Memory,
        runs: Range<u64>,
        (rows, columns): (u64, usize),
        tallies: &mut Tallies,
    ) -> Result<()> {
        let (seen, stride) = (tallies.runs, rows * columns as u64);
        let bytes = SLOTS_BYTES.min(self.device.free_memory()? / 8);
        let together = (bytes / (MIN_SLOTS * size_of::<Bin>())).max(1);
        for (cells, first) in tallies.grid(rows, columns).chunks_mut(together).zip((0..).step_by(together)) {
            let address = table.address() + (runs.start * stride + first) * size_of::<f64>() as u64;
            let rows = Rows { address, runs: runs.end - runs.start, stride };
            self.add_up(rows, cells)?;
            self.count_bins(rows, seen, cells)?;
        }
        tallies.runs += runs.end - runs.start;
        tallies.check_size()
    }

    fn launch(&self, kernel: &str, job: ReduceJob) -> Result<()> {
        const BLOCKS_PER_MULTIPROCESSOR: u32 = 8;
        let blocks =
            (BLOCKS_PER_MULTIPROCESSOR * self.device.units() as u32).max(job.cells.div_ceil(THREADS));
        let (kernel, job) = (kernel.to_owned(), bytemuck::cast_slice(&[job]).to_vec());
        let launch = Launch { kernel, blocks, threads: THREADS, shared_bytes: 0, overlaps: false, job };
        // SAFETY: every kernel takes a `ReduceJob`. The callers size the memory that it uses, and keep it for this wait.
        unsafe { self.module.start(&launch) }?;
        self.device.wait()
    }

    fn add_up(&self, rows: Rows, cells: &mut [(Place, Tally)]) -> Result<()> {
        let words = Cell::Real.words();
        let (mut sums, mut extremes) =
            (vec![0u64; COPIES * cells.len() * words], vec![Extremes::default(); cells.len()]);
        let on_device = [self.device.allocate(size_of_val(&sums[..]))?, self.device.upload(&extremes)?];
        let [sums_address, extremes_address] = on_device.each_ref().map(|memory| memory.address());
        let job = ReduceJob {
            sums: sums_address,
            extremes: extremes_address,
            copies: COPIES as u32,
            ..rows.job(cells)
        };
        self.launch("add_up", job)?;
        on_device[0].read_bytes(0, bytemuck::cast_slice_mut(&mut sums))?;
        on_device[1].read_bytes(0, bytemuck::cast_slice_mut(&mut extremes))?;
        sums.chunks(words).enumerate().for_each(|(index, own)| cells[index % extremes.len()].1.add_sums(own));
        cells.iter_mut().zip(extremes).for_each(|((_, tally), own)| tally.histogram.add_bins(0, &[], own));
        Ok(())
    }

    /// The histograms of `cells` already hold `seen` runs.
    fn count_bins(&self, mut rows: Rows, mut seen: u64, cells: &mut [(Place, Tally)]) -> Result<()> {
        const BINS_PER_TRANSFER: usize = 1 << 18;
        let mut tables: Option<(usize, [Box<dyn Memory + '_>; 2])> = None;
        let mut slice = FIRST_SLICE.max(3 * seen);
        while rows.runs > 0 {
            let most_bins = cells.iter().map(|cell| cell.1.histogram.size()).max().unwrap_or(0);
            let wanted = (4 * most_bins).next_power_of_two().clamp(MIN_SLOTS, 4 * MIN_SLOTS);
            let (slot_count, [slots, list]) = match tables.take().filter(|tables| tables.0 >= wanted) {
                Some(kept) => tables.insert(kept),
                None => {
                    let allocate = || self.device.allocate(cells.len() * wanted * size_of::<Bin>());
                    tables.insert((wanted, [allocate()?, allocate()?]))
                }
            };
            let shifts: Vec<_> = cells.iter().map(|cell| cell.1.histogram.shift()).collect();
            let (on_device, outcome) =
                (self.device.upload(&shifts)?, self.device.allocate(size_of::<Outcome>())?);
            let runs = slice.min(rows.runs);
            let job = ReduceJob {
                shifts: on_device.address(),
                slots: slots.address(),
                list: list.address(),
                outcome: outcome.address(),
                slot_count: *slot_count as u32,
                ..Rows { runs, ..rows }.job(cells)
            };
            self.launch("count_bins", job)?;
            self.launch("list_bins", job)?;
            let Outcome { listed, overflow } = outcome.read(0)?;
            if overflow != 0 {
                slice = runs.div_ceil(4);
                continue;
            }
            for first in (0..listed as usize).step_by(BINS_PER_TRANSFER) {
                let mut bins = vec![Bin::default(); BINS_PER_TRANSFER.min(listed as usize - first)];
                list.read_bytes(first * size_of::<Bin>(), bytemuck::cast_slice_mut(&mut bins))?;
                let mut by_cell = vec![Vec::new(); cells.len()];
                bins.iter().for_each(|bin| by_cell[bin.cell as usize].push([bin.key, bin.count.into()]));
                cells.par_iter_mut().enumerate().for_each(|(cell, (_, tally))| {
                    tally.histogram.add_bins(shifts[cell], &by_cell[cell], Extremes::default())
                });
            }
            (rows.address, rows.runs) =
                (rows.address + runs * rows.stride * size_of::<f64>() as u64, rows.runs - runs);
            seen += runs;
            slice = (3 * seen).min(4 * slice);
        }
        Ok(())
    }
}

impl Rows {
    fn job(self, cells: &[(Place, Tally)]) -> ReduceJob {
        let (runs, cells) = (self.runs as u32, cells.len() as u32);
        ReduceJob { table: self.address, stride: self.stride, runs, cells, ..ReduceJob::default() }
    }
}
