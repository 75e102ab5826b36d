//! Takes one run of a P system from step to step.

use std::collections::BTreeMap;

use bytemuck::Zeroable;

use super::abi::{Control, Description, Job, Listing, OFFER_BYTES, STEP, Site};
use super::arena::Arena;
use crate::device::{Device, Launch, Memory, Module, Sequence};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{Outline, TABLE_FILES};
use crate::simulate::random;

/// With no more tiles than this, one CPU thread is fastest.
const FEW_TILES: u64 = 4;
/// Beats that are started together, while they are short.
const BATCH: u64 = 16;
const MOST_LISTINGS: usize = 1 << 18;

pub struct Setup<'a, 'd> {
    pub device: &'a dyn Device,
    pub module: &'a dyn Module,
    pub outline: &'a Outline,
    pub data: &'d BTreeMap<String, Vec<u8>>,
    pub seed: u64,
    /// In bytes. The default leaves the machine room to work.
    pub memory: Option<u64>,
    pub traces: bool,
}

pub struct Engine<'a> {
    pub outline: &'a Outline,
    device: &'a dyn Device,
    module: &'a dyn Module,
    grid: Grid,
    /// One beat and a batch, for few tiles and for many.
    beats: Vec<Box<dyn Sequence + 'a>>,
    initial_sites: Vec<Site>,
    /// As the device last had it.
    control: Control,
    arena: Arena<'a>,
    buffers: Buffers<'a>,
}

struct Buffers<'a> {
    control: Box<dyn Memory + 'a>,
    sites: Box<dyn Memory + 'a>,
    counted: Box<dyn Memory + 'a>,
    totals: Box<dyn Memory + 'a>,
    applied: Box<dyn Memory + 'a>,
    listings: Box<dyn Memory + 'a>,
    /// Those that only kernels touch.
    _others: Vec<Box<dyn Memory + 'a>>,
}

struct Grid {
    job: Job,
    threads: u32,
    /// For few tiles, and for many.
    blocks: [u32; 2],
}

impl Grid {
    fn launch(&self, kernel: &str, many: bool) -> Launch {
        let (blocks, threads) = match kernel {
            "gate" => (1, 1),
            "gather" => {
                (self.blocks[usize::from(many)].min(self.job.desk_count.div_ceil(2) as u32), self.threads)
            }
            _ => (self.blocks[usize::from(many)], self.threads),
        };
        let job = bytemuck::cast_slice(&[self.job]).to_vec();
        Launch { kernel: kernel.to_owned(), blocks, threads, shared_bytes: 0, job }
    }
}

impl<'a> Engine<'a> {
    pub fn new(Setup { device, module, outline, data, seed, memory, traces }: Setup<'a, '_>) -> Result<Self> {
        if !outline.is_sound() {
            return Err(Failure::new("program.json is damaged: its numbers do not fit its lists"));
        }
        let description = describe(device, module)?;
        let (sites, contents, desks) = initial(outline);
        let (objects, kinds, units) = (outline.objects.len(), outline.kinds.len(), device.units());
        let shards = if device.is_gpu() { 1 } else { units.min((1 << 19) / kinds).max(1) };
        let for_trace = |items: usize| if traces { items } else { 0 };
        let sizes = [
            8 * desks.len() * objects,
            8 * desks.len() * objects.div_ceil(64),
            OFFER_BYTES * desks.len() * outline.offered,
            4 * kinds,
            8 * shards * kinds,
        ];
        let fixed = sizes.iter().sum::<usize>() as u64;
        let tiles = sites.len() as u64;
        let bytes = tiles * description.tile_bytes + contents.len() as u64 * description.entry_bytes;
        let free = device.free_memory()? as u64;
        let limit = memory.map_or(free / 10 * if device.is_gpu() { 9 } else { 7 }, |asked| asked.min(free));
        if fixed + bytes > limit {
            return Err(out_of_memory(0, tiles - 1, fixed + bytes, limit));
        }

        let [arrivals, marks, offers, counted, totals] = sizes.map(|bytes| device.allocate(bytes));
        let mut others = vec![device.upload(&contents)?, device.upload(&desks)?, arrivals?, marks?, offers?];
        for file in TABLE_FILES {
            others.push(device.upload(data.get(file).map_or(&[][..], Vec::as_slice))?);
        }
        let addresses: Vec<_> = others.iter().map(|memory| memory.address()).collect();
        let buffers = Buffers {
            control: device.allocate(size_of::<Control>())?,
            sites: device.upload(&sites)?,
            counted: counted?,
            totals: totals?,
            applied: device.allocate(for_trace(8 * outline.rules.len()))?,
            listings: device.allocate(for_trace(size_of::<Listing>() * MOST_LISTINGS))?,
            _others: others,
        };
        let job = Job {
            control: buffers.control.address(),
            sites: buffers.sites.address(),
            contents: addresses[0],
            site_count: tiles,
            desks: addresses[1],
            arrivals: addresses[2],
            marks: addresses[3],
            offers: addresses[4],
            desk_count: desks.len() as u64,
            objects: objects as u64,
            offered: outline.offered as u64,
            counted: buffers.counted.address(),
            totals: buffers.totals.address(),
            shards: shards as u64,
            kinds: kinds as u64,
            applied: if traces { buffers.applied.address() } else { 0 },
            listings: buffers.listings.address(),
            most_listings: for_trace(MOST_LISTINGS) as u64,
            tables: std::array::from_fn(|table| addresses[5 + table]),
            key: random::key(seed),
        };
        // Tiles that are a power of two apart are alike, so an odd number of CPU blocks shares work evenly.
        let many = if device.is_gpu() { units * description.resident as usize } else { 4 * units - 1 };
        let grid = Grid { job, threads: description.threads as u32, blocks: [1, many as u32] };
        let record = |(many, beats): (bool, u64)| {
            let beat =
                ["gate", "apply_rules", "gather", "choose_rules"].map(|kernel| grid.launch(kernel, many));
            module.record(&(0..beats).flat_map(|_| beat.clone()).collect::<Vec<_>>())
        };
        let beats = [(false, 1), (false, BATCH), (true, 1), (true, BATCH)].into_iter().map(record);
        Ok(Self {
            outline,
            device,
            module,
            beats: beats.collect::<Result<_>>()?,
            grid,
            initial_sites: sites,
            control: Control::zeroed(),
            arena: Arena::new(device, limit, fixed, bytes, tiles, outline.divides)?,
            buffers,
        })
    }

    /// Builds the initial configuration. Runs count from 0.
    pub fn start(&mut self, run: u32) -> Result<()> {
        self.control =
            Control { run: run.into(), beat: STEP, tiles: self.grid.job.site_count, ..Control::zeroed() };
        self.arena.reset(&mut self.control);
        self.buffers.sites.write_bytes(bytemuck::cast_slice(&self.initial_sites))?;
        self.launch(&["start", "gather", "choose_rules"])
    }

    pub fn step(&self) -> u64 {
        self.control.step
    }

    pub fn has_halted(&self) -> bool {
        self.control.active == 0 && self.control.nested_division == 0
    }

    /// The skin included.
    pub fn membranes(&self) -> Result<u64> {
        Ok(self.buffers.sites.read::<Site>(0)?.inner)
    }

    /// Goes on until step `stop`, or until it halts. `between` is told the step after each launch.
    pub fn advance(&mut self, stop: u64, between: &mut dyn FnMut(u64) -> Result<()>) -> Result<()> {
        self.control.stop = stop;
        while self.step() < stop && !self.has_halted() {
            let Control { step, tiles, contested, wanted_bytes, nested_division, .. } = self.control;
            if let Some(rule) =
                nested_division.checked_sub(1).and_then(|rule| self.outline.rules.get(rule as usize))
            {
                let message =
                    format!("at step {}, `{rule}` could divide a membrane that holds others", step + 1);
                return Err(Diagnostic::error(message)
                    .help("only the division of elementary membranes is supported")
                    .into());
            }
            if contested == 0 && !self.arena.provide(&mut self.control)? {
                return Err(out_of_memory(
                    step + 1,
                    self.membranes()?,
                    self.arena.taken() + wanted_bytes,
                    self.arena.limit,
                ));
            }
            let many = self.has_many_tiles();
            let is_short = !many || (self.device.is_gpu() && tiles < 1 << 17);
            let beats =
                &self.beats[2 * usize::from(many) + usize::from(is_short && stop - step >= BATCH / 2)];
            self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
            // SAFETY: the job's memory lives as long as the engine, and the gate keeps steps within the arena.
            unsafe { beats.start() }?;
            self.look()?;
            between(self.step())?;
        }
        Ok(())
    }

    /// Says which kinds a census counts.
    pub fn count_only(&mut self, is_counted: impl Fn(usize) -> bool) -> Result<()> {
        let flags: Vec<_> =
            (0..self.outline.kinds.len()).map(|kind| u32::from(kind > 0 && is_counted(kind))).collect();
        self.buffers.counted.write_bytes(bytemuck::cast_slice(&flags))
    }

    /// The kinds that are there, each with its copies in all membranes together.
    pub fn census(&mut self) -> Result<Vec<(usize, u64)>> {
        self.launch(&["census"])?;
        let kinds = self.outline.kinds.len();
        let shards = if self.has_many_tiles() { self.grid.job.shards as usize } else { 1 };
        let totals = take(&mut *self.buffers.totals, shards * kinds)?;
        let mut found = Vec::new();
        for kind in 1..kinds {
            let total =
                totals[kind..].iter().step_by(kinds).try_fold(0u64, |sum, &part| sum.checked_add(part));
            match total.ok_or_else(|| self.overflow(kind))? {
                0 => {}
                total => found.push((kind, total)),
            }
        }
        Ok(found)
    }

    /// How often each rule has applied since this was last asked.
    pub(super) fn applied(&mut self) -> Result<Vec<u64>> {
        take(&mut *self.buffers.applied, self.outline.rules.len())
    }

    /// Every membrane and all that it holds, unless that is too much.
    pub(super) fn listings(&mut self) -> Result<Option<Vec<Listing>>> {
        self.control.listed = 0;
        self.launch(&["list"])?;
        if self.control.listed > MOST_LISTINGS as u64 {
            return Ok(None);
        }
        let mut listings = vec![Listing::zeroed(); self.control.listed as usize];
        self.buffers.listings.read_bytes(0, bytemuck::cast_slice_mut(&mut listings))?;
        Ok(Some(listings))
    }

    fn has_many_tiles(&self) -> bool {
        self.control.tiles > FEW_TILES || (self.device.is_gpu() && self.outline.divides)
    }

    fn launch(&mut self, kernels: &[&str]) -> Result<()> {
        self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
        for kernel in kernels {
            // SAFETY: the job's memory lives as long as the engine, and is of the sizes that the job gives.
            unsafe { self.module.start(&self.grid.launch(kernel, self.has_many_tiles())) }?;
        }
        self.look()
    }

    /// Waits for the device.
    fn look(&mut self) -> Result<()> {
        self.control = self.buffers.control.read(0)?;
        if self.control.overflow == 0 { Ok(()) } else { Err(self.overflow(self.control.overflow as usize)) }
    }

    pub(super) fn overflow(&self, kind: usize) -> Failure {
        let (label, object) = self.outline.names(kind.min(self.outline.kinds.len() - 1));
        let (run, step) = (self.control.run + 1, self.step());
        Failure::new(format!(
            "in run {run}, at step {step}, the copies of `{object}` in `{label}` no longer fit 64 bits"
        ))
    }
}

/// Reads some counters, and sets them to zero.
fn take(memory: &mut dyn Memory, counters: usize) -> Result<Vec<u64>> {
    let mut values = vec![0; counters];
    if counters > 0 {
        memory.read_bytes(0, bytemuck::cast_slice_mut(&mut values))?;
        memory.clear()?;
    }
    Ok(values)
}

fn describe(device: &dyn Device, module: &dyn Module) -> Result<Description> {
    let memory = device.allocate(size_of::<Description>())?;
    let launch = Launch {
        kernel: "describe".to_owned(),
        blocks: 1,
        threads: 1,
        shared_bytes: 0,
        job: vec![memory.address()],
    };
    // SAFETY: the kernel writes one description.
    unsafe { module.start(&launch) }?;
    memory.read(0)
}

/// The sites, their contents as copies and kind, and those of them that hold others.
fn initial(outline: &Outline) -> (Vec<Site>, Vec<[u64; 2]>, Vec<u32>) {
    let (mut sites, mut contents, mut desks) = (Vec::new(), Vec::new(), Vec::new());
    for site in &outline.sites {
        let first = contents.len() as u32;
        contents.extend(site.contents.iter().map(|&(kind, copies)| [copies, kind.into()]));
        let (parent, label, charge, contents) =
            (site.parent, site.region, site.charge, [first, contents.len() as u32]);
        sites.push(Site { parent, label, charge, desk: u32::MAX, contents, ..Site::zeroed() });
    }
    for place in (1..sites.len()).rev() {
        let Site { parent, inner, .. } = sites[place];
        sites[parent as usize].inner += inner + 1;
    }
    for (site, place) in sites.iter_mut().zip(0..).filter(|entry| entry.0.inner > 0) {
        site.desk = desks.len() as u32;
        desks.push(place);
    }
    (sites, contents, desks)
}

fn out_of_memory(step: u64, membranes: u64, wanted: u64, limit: u64) -> Failure {
    let [wanted, limit] = [wanted, limit].map(indicatif::BinaryBytes);
    let membranes = count(membranes as usize, "membrane");
    let message = format!(
        "out of memory at step {step}, with {membranes}: the step needs {wanted}, and the limit is {limit}"
    );
    Diagnostic::error(message).help("stop earlier with --steps, or change the limit with --memory").into()
}
