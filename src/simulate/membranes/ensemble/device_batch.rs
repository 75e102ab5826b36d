//! The memory and the launches of one batch of runs.

use std::time::Duration;

use bytemuck::{Zeroable, bytes_of, cast_slice};

use super::super::abi::Listing;
use super::super::setup::describe;
use super::abi::{Batch, Counters, Description, NEVER, RunStatus};
use crate::device::buffer::Buffer;
use crate::device::{Device, Launch, Memory, Module};
use crate::diagnostic::Result;
use crate::simulate::recorder::Samples;

const LAUNCH: Duration = Duration::from_millis(10);
/// Each CPU thread gets several blocks, which evens out runs of different lengths.
const BLOCKS_PER_THREAD: u32 = 4;
const WARP: u64 = crate::abi::WARP_LANES as u64;
/// The pool starts with this much for each run. Most of it is the run's own slot, which holds a few membranes.
const FIRST_BYTES_PER_RUN: u64 = 12 << 10;
const SLOT_BYTES: u64 = 10 << 10;
/// The host takes no more listings of a batch than this.
const MOST_LISTINGS: u64 = 1 << 22;

pub struct DeviceBatch<'a> {
    device: &'a dyn Device,
    module: &'a dyn Module,
    description: Description,
    job: Batch,
    pub counters: Counters,
    /// The chunks from which the runs take their memory, each with its size. Only the last has any left.
    pool: Vec<(Box<dyn Memory + 'a>, u64)>,
    /// The most bytes of the pool.
    limit: u64,
    runs: Buffer<'a>,
    statuses: Buffer<'a>,
    counters_on_device: Buffer<'a>,
    steps: Buffer<'a>,
    samples: Buffer<'a>,
    ending_steps: Buffer<'a>,
    listings: Buffer<'a>,
}

impl<'a> DeviceBatch<'a> {
    /// A sample has `width` cells.
    pub fn new(device: &'a dyn Device, module: &'a dyn Module, width: usize, limit: u64) -> Result<Self> {
        let buffer = || Buffer::new(device);
        Ok(Self {
            device,
            module,
            description: describe(device, module)?,
            job: Batch { width: width as u32, ticks: device.ticks(LAUNCH), ..Batch::zeroed() },
            counters: Counters::zeroed(),
            pool: Vec::new(),
            limit,
            runs: buffer()?,
            statuses: buffer()?,
            counters_on_device: buffer()?,
            steps: buffer()?,
            samples: buffer()?,
            ending_steps: buffer()?,
            listings: buffer()?,
        })
    }

    pub fn width(&self) -> usize {
        self.job.width as usize
    }

    /// The most runs that the limit on memory allows, however small they are.
    pub fn most_runs(&self) -> u64 {
        self.limit / FIRST_BYTES_PER_RUN
    }

    /// Gives the address of the runs' ending steps, or None if the device has no memory for the runs.
    pub fn begin(&mut self, statuses: &[RunStatus], most_sites: usize) -> Result<Option<u64>> {
        let count = statuses.len() as u64;
        // `Run` is aligned to a cache line, and the CPU's allocations are not.
        let runs =
            self.runs.reserve((count * self.description.run_bytes) as usize + 64)?.next_multiple_of(64);
        self.job = Batch {
            runs,
            count: count as u32,
            window: 0,
            most_tiles: self.most_tiles(count),
            most_bytes: self.limit / 8,
            ..self.job
        };
        self.write_statuses(statuses)?;
        self.write_ending_steps(&vec![NEVER; statuses.len()])?;
        // The size of the last batch's runs is the best guess at the size of this batch's runs.
        let most_tiles = self.counters.most_tiles.max(most_sites as u64);
        self.counters = Counters { most_tiles, ..Counters::zeroed() };
        let (taken, wanted) = (self.pool_bytes(), count * FIRST_BYTES_PER_RUN);
        if self.pool.len() != 1 || taken < wanted {
            self.release_pool();
            if !self.extend_pool(taken.max(wanted)) {
                return Ok(None);
            }
        }
        self.counters.pool_used = count * SLOT_BYTES;
        (self.job.slots, self.job.slot_bytes) = (self.job.pool, SLOT_BYTES);
        Ok(Some(self.job.ending_steps).filter(|_| self.counters.pool_used <= self.job.pool_bytes))
    }

    /// Beyond this many tiles, runs in turn keep the device as busy as teams do.
    fn most_tiles(&self, runs: u64) -> u64 {
        let (units, groups) = (self.device.units() as u64, self.description.threads / self.description.group);
        match self.device.is_gpu() {
            true => (2 * groups * runs).clamp(16, 1 << 14).min(512 * groups),
            false if runs >= units => 1 << 10,
            false => (32 * runs).min(1 << 10),
        }
    }

    fn pool_bytes(&self) -> u64 {
        self.pool.iter().map(|chunk| chunk.1).sum()
    }

    pub fn release_pool(&mut self) {
        self.pool.clear();
    }

    /// Adds a chunk of `bytes`, or of what the limit leaves. Returns false if that is less than a quarter of them.
    fn extend_pool(&mut self, bytes: u64) -> bool {
        let allowed = bytes.min(self.limit - self.pool_bytes());
        let chunk = (allowed > bytes / 4).then(|| self.device.allocate(allowed as usize).ok());
        let Some(chunk) = chunk.flatten() else { return false };
        (self.job.pool, self.job.pool_bytes, self.counters.pool_used) = (chunk.address(), allowed, 0);
        self.pool.push((chunk, allowed));
        true
    }

    /// Sets the steps at which the next launches take their samples, and says where those will be.
    pub fn open_window(&mut self, steps: &[u64], may_halt: bool) -> Result<Samples> {
        let (rows, width) = (steps.len() as u64, u64::from(self.job.width));
        self.job = Batch {
            steps: self.steps.fill(cast_slice(steps))?,
            samples: self.samples.reserve(8 * (u64::from(self.job.count) * rows * width) as usize)?,
            // A run that has just been written has the window 0.
            window: self.job.window % u32::MAX + 1,
            rows: rows as u32,
            may_halt: may_halt.into(),
            ..self.job
        };
        let words = self.job.samples;
        Ok(Samples {
            words,
            run_stride: rows * width,
            row_stride: width,
            cell_stride: 1,
            ..Samples::default()
        })
    }

    /// Advances the runs for a few milliseconds. Returns false if they need more memory than the limit allows.
    pub fn advance(&mut self) -> Result<bool> {
        self.counters.unfinished = 0;
        self.launch("advance_runs")?;
        let lacking = self.counters.pool_used.saturating_sub(self.job.pool_bytes);
        Ok(lacking == 0 || self.extend_pool((2 * lacking).max(self.pool_bytes())))
    }

    /// The listings of all runs, among which the statuses say where each run's are. None if they are too many.
    pub fn list(&mut self) -> Result<Option<Vec<Listing>>> {
        loop {
            self.counters.listed = 0;
            self.launch("list_runs")?;
            let listed = self.counters.listed;
            if listed > MOST_LISTINGS {
                return Ok(None);
            } else if listed <= self.job.most_listings {
                return self.listings.read(listed as usize).map(Some);
            }
            self.job.most_listings = 2 * listed;
            self.job.listings = self.listings.reserve(2 * listed as usize * size_of::<Listing>())?;
        }
    }

    /// The threads of a team: as many as a run's tiles keep busy, and more only if the device would have idle warps.
    fn team_threads(&self, blocks: u64) -> u64 {
        let Description { threads, group, .. } = self.description;
        let (tiles, runs) = (self.counters.most_tiles, u64::from(self.job.count));
        let suits = |&team: &u64| {
            let has_room = runs * team <= blocks * threads;
            2 * team <= tiles * group || (has_room && team <= 16 * tiles * group)
        };
        [threads, WARP].into_iter().find(suits).unwrap_or(group)
    }

    fn launch(&mut self, kernel: &str) -> Result<()> {
        let (units, runs, threads) =
            (self.device.units() as u64, u64::from(self.job.count), self.description.threads);
        let (blocks, team) = match self.device.is_gpu() {
            true => {
                let blocks = units * self.description.resident;
                let team = self.team_threads(blocks);
                (blocks.min((runs * team.max(WARP)).div_ceil(threads)), team)
            }
            false => (runs.min(units * u64::from(BLOCKS_PER_THREAD)), 1),
        };
        self.job.counters = self.counters_on_device.fill(bytes_of(&self.counters))?;
        let launch = Launch {
            kernel: kernel.to_owned(),
            blocks: blocks as u32,
            threads: threads as u32,
            shared_bytes: 0,
            overlaps: false,
            job: cast_slice(&[Batch { team_threads: team as u32, ..self.job }]).to_vec(),
        };
        // SAFETY: the buffers were sized for this job, and the caller keeps the origins. Reading the counters waits for
        // the launch.
        unsafe { self.module.start(&launch) }?;
        self.counters = self.counters_on_device.read(1)?[0];
        Ok(())
    }

    pub fn statuses(&self) -> Result<Vec<RunStatus>> {
        self.statuses.read(self.job.count as usize)
    }

    pub fn write_statuses(&mut self, statuses: &[RunStatus]) -> Result<()> {
        self.statuses.fill(cast_slice(statuses)).map(|address| self.job.statuses = address)
    }

    pub fn ending_steps(&self) -> Result<Vec<u32>> {
        self.ending_steps.read(self.job.count as usize)
    }

    pub fn write_ending_steps(&mut self, steps: &[u32]) -> Result<()> {
        self.ending_steps.fill(cast_slice(steps)).map(|address| self.job.ending_steps = address)
    }

    /// The first run's status and ending step.
    pub fn first_run(&self) -> Result<(RunStatus, u32)> {
        Ok((self.statuses.read(1)?[0], self.ending_steps.read(1)?[0]))
    }

    /// The window's samples of the first `runs` runs.
    pub fn samples(&self, runs: usize) -> Result<Vec<u64>> {
        self.samples.read(runs * self.job.rows as usize * self.width())
    }
}
