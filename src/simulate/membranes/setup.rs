//! The device memory of a P system, and the geometry of its launches.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use super::abi::{Control, Description, Job, OFFER_BYTES, Site, kernel_name};
use super::arena::Arena;
use crate::device::{Device, Launch, Memory, Module};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{Outline, Site as InitialSite, TABLE_FILES};
use crate::simulate::random;

/// CPU threads count objects in separate copies of the totals, which together have at most this many words.
const MOST_TOTALS: usize = 1 << 19;
/// The default limit on memory, in tenths of what is free.
const GPU_MEMORY_TENTHS: u64 = 9;
const CPU_MEMORY_TENTHS: u64 = 7;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub device: &'a dyn Device,
    pub module: &'a dyn Module,
    pub outline: &'a Outline,
    pub data: &'a BTreeMap<String, Vec<u8>>,
    /// The program's folder format.
    pub format: u64,
    pub seed: u64,
    /// The most bytes that a run may take. The default is a fraction of the free memory.
    pub memory: Option<u64>,
    pub traces: bool,
}

/// What the tiles of a run take when it moves to new sites.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub step: u64,
    pub membranes: u64,
    pub tiles: u64,
    pub bytes: u64,
    /// The bytes of the run's former memory, which is freed only after the move.
    pub held: u64,
}

pub struct Buffers<'a> {
    pub control: Box<dyn Memory + 'a>,
    pub sites: Box<dyn Memory + 'a>,
    pub counted: Box<dyn Memory + 'a>,
    pub totals: Box<dyn Memory + 'a>,
    pub applied: Box<dyn Memory + 'a>,
    /// The memory that only the kernels use.
    _others: Vec<Box<dyn Memory + 'a>>,
}

pub struct Launcher {
    pub job: Job,
    /// The program's folder format.
    format: u64,
    pub threads: u32,
    /// The blocks of a launch when there are few tiles, and when there are many.
    pub blocks: [u32; 2],
}

impl Launcher {
    pub fn launch(&self, kernel: &str, many: bool) -> Launch {
        let (blocks, threads) = match kernel {
            "begin_pass" => (1, 1),
            "gather" => {
                (self.blocks[usize::from(many)].min(self.job.mailbox_count.div_ceil(2) as u32), self.threads)
            }
            _ => (self.blocks[usize::from(many)], self.threads),
        };
        let job = bytemuck::cast_slice(&[self.job]).to_vec();
        Launch {
            kernel: kernel_name(kernel, self.format).to_owned(),
            blocks,
            threads,
            shared_bytes: 0,
            overlaps: false,
            job,
        }
    }
}

impl<'a> Setup<'a> {
    /// Allocates the memory for runs that start from these sites, or for one that moves to them with a `demand`.
    /// Also returns the sites as the kernels take them.
    pub(super) fn allocate(
        self,
        sites: &[InitialSite],
        demand: Option<Demand>,
    ) -> Result<(Buffers<'a>, Launcher, Arena<'a>, Vec<Site>)> {
        let Setup { device, module, outline, data, format, seed, memory, traces } = self;
        if !outline.is_sound() {
            return Err(Failure::new("program.json is damaged: its numbers do not fit its lists"));
        }
        let description: Description = describe(device, module)?;
        let (mut sites, contents, mailboxes) = initial(sites);
        let (arrivals, marks) = place_arrivals(outline, &mut sites);
        let (kinds, units) = (outline.kinds.len(), device.units());
        let shards = if device.is_gpu() { 1 } else { units.min(MOST_TOTALS / kinds).max(1) };
        let for_trace = |items: usize| if traces { items } else { 0 };
        let sizes = [
            8 * arrivals as usize,
            8 * marks as usize,
            OFFER_BYTES * mailboxes.len() * outline.offered,
            4 * kinds,
            8 * shards * kinds,
        ];
        let fixed = sizes.iter().sum::<usize>() as u64;
        let tiles = sites.len() as u64;
        let bytes = tiles * description.tile_bytes + contents.len() as u64 * description.entry_bytes;
        let Demand { step, membranes, tiles, bytes, held } =
            demand.unwrap_or(Demand { step: 0, membranes: tiles - 1, tiles, bytes, held: 0 });
        let free = device.free_memory()? as u64 + held;
        let limit = memory_limit(device, memory, free);
        if held + fixed + bytes > limit {
            return Err(out_of_memory(step, membranes, held + fixed + bytes, limit));
        }

        let [arrivals, marks, offers, counted, totals] = sizes.map(|bytes| device.allocate(bytes));
        let mut others =
            vec![device.upload(&contents)?, device.upload(&mailboxes)?, arrivals?, marks?, offers?];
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
            _others: others,
        };
        let job = Job {
            control: buffers.control.address(),
            sites: buffers.sites.address(),
            contents: addresses[0],
            site_count: sites.len() as u64,
            mailboxes: addresses[1],
            arrivals: addresses[2],
            marks: addresses[3],
            offers: addresses[4],
            mailbox_count: mailboxes.len() as u64,
            offered: outline.offered as u64,
            counted: buffers.counted.address(),
            totals: buffers.totals.address(),
            shards: shards as u64,
            kinds: kinds as u64,
            applied: if traces { buffers.applied.address() } else { 0 },
            listings: 0,
            most_listings: 0,
            tables: std::array::from_fn(|table| addresses[5 + table]),
            key: random::key(seed),
        };
        // Tiles whose indexes differ by a power of two take similar work, so an odd number of CPU blocks shares it
        // evenly.
        let many = if device.is_gpu() { units * description.resident as usize } else { 4 * units - 1 };
        let launcher =
            Launcher { job, format, threads: description.threads as u32, blocks: [1, many as u32] };
        // A run that has moved is likely to move again, which would waste ample spare room.
        let mut arena =
            Arena::new(device, limit - held, fixed, bytes, tiles, outline.divides && demand.is_none())?;
        arena.limit = limit;
        Ok((buffers, launcher, arena, sites))
    }
}

/// The most bytes that a run may take when `free` bytes are free.
pub(super) fn memory_limit(device: &dyn Device, asked: Option<u64>, free: u64) -> u64 {
    let tenths = if device.is_gpu() { GPU_MEMORY_TENTHS } else { CPU_MEMORY_TENTHS };
    asked.map_or(free / 10 * tenths, |asked| asked.min(free))
}

/// What the module's kernel `describe` says.
pub(super) fn describe<T: Pod>(device: &dyn Device, module: &dyn Module) -> Result<T> {
    let memory = device.allocate(size_of::<T>())?;
    let launch = Launch {
        kernel: "describe".to_owned(),
        blocks: 1,
        threads: 1,
        shared_bytes: 0,
        overlaps: false,
        job: vec![memory.address()],
    };
    // SAFETY: the kernel writes one description.
    unsafe { module.start(&launch) }?;
    memory.read(0)
}

/// The initial sites, their multisets as multiplicity and kind, and the indexes of the sites that contain
/// membranes.
pub(super) fn initial(given: &[InitialSite]) -> (Vec<Site>, Vec<[u64; 2]>, Vec<u32>) {
    let (mut sites, mut contents, mut mailboxes) = (Vec::new(), Vec::new(), Vec::new());
    for site in given {
        let first = contents.len() as u32;
        contents.extend(site.contents.iter().map(|&(kind, copies)| [copies, kind.into()]));
        let (parent, label, charge, contents) =
            (site.parent, site.region, site.charge, [first, contents.len() as u32]);
        sites.push(Site { parent, label, charge, mailbox: u32::MAX, contents, ..Site::zeroed() });
    }
    for place in (1..sites.len()).rev() {
        let Site { parent, inner, .. } = sites[place];
        sites[parent as usize].inner += inner + 1;
    }
    for (site, place) in sites.iter_mut().zip(0..).filter(|entry| entry.0.inner > 0) {
        site.mailbox = mailboxes.len() as u32;
        mailboxes.push(place);
    }
    (sites, contents, mailboxes)
}

/// Gives each site that contains membranes a counter and a bit for each kind of its label. Returns the total words
/// of the counters, and of the bits.
pub(super) fn place_arrivals(outline: &Outline, sites: &mut [Site]) -> (u64, u64) {
    let mut kinds = vec![0u64; outline.regions.len()];
    outline.kinds[1..].iter().for_each(|kind| kinds[kind.0 as usize] += 1);
    sites.iter_mut().filter(|site| site.inner > 0).fold((0, 0), |(arrivals, marks), site| {
        (site.arrivals, site.marks) = (arrivals, marks);
        let kinds = kinds[site.label as usize];
        (arrivals + kinds, marks + kinds.div_ceil(64))
    })
}

pub fn out_of_memory(step: u64, membranes: u64, wanted: u64, limit: u64) -> Failure {
    let [wanted, limit] = [wanted, limit].map(indicatif::BinaryBytes);
    let membranes = count(membranes as usize, "membrane");
    let message = format!(
        "out of memory at step {step}, with {membranes}: the step needs {wanted}, and the limit is {limit}"
    );
    Diagnostic::error(message).help("stop earlier with ‹steps›, or change the limit with ‹memory›").into()
}
