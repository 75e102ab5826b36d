//! Chooses and compiles the layouts for a job.
//!
//! All stochastic layouts give the same bits, so a job starts in a layout with high throughput, and its last runs
//! move to a layout with low latency. The layouts for ODEs round differently, so a job keeps to one, which
//! depends only on the model, the device and the number of runs in the whole job.

use std::sync::Arc;
use std::time::Duration;

use super::Request;
use super::abi::{self, Description};
use crate::abi::with_checks;
use crate::device::fallback::TAKE_THE_CPU;
use crate::device::nvrtc::{FULLY_OPTIMISED, is_large};
use crate::device::{Build, Device, Kernel, Loader, Module, OptLevel, Shape, Sources};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::emit::program::{MAIN_FILE, Program, spelling};
use crate::emit::reactions::{Interface, Layout};

pub struct Compiled<'a> {
    pub layout: Layout,
    pub module: Arc<dyn Module + 'a>,
    pub description: Description,
}

impl Compiled<'_> {
    /// The kernel that advances the runs.
    pub fn advance(&self, device: &dyn Device) -> Result<Box<dyn Kernel + '_>> {
        let shape = self.description.shape;
        if self.layout != Layout::Block {
            return self.module.kernel("advance", shape);
        }
        let block = Shape { runs_a_block: 1, ..shape };
        let (blocks, runs_a_block) = (self.module.kernel("advance", block)?, shape.runs_a_block as usize);
        Ok(Box::new(WholeBlocks { blocks, runs_a_block, multiprocessors: device.units() }))
    }
}

/// A kernel whose blocks need all their threads, however few runs they hold. It deals the runs out among its blocks.
struct WholeBlocks<'a> {
    /// The kernel, with a block in the place of a run.
    blocks: Box<dyn Kernel + 'a>,
    runs_a_block: usize,
    multiprocessors: usize,
}

impl Kernel for WholeBlocks<'_> {
    fn capacity(&self) -> usize {
        self.blocks.capacity() * self.runs_a_block
    }

    unsafe fn launch(&self, runs: usize, job: &[u64]) -> Result<()> {
        // Blocks share a multiprocessor only once each would have about this many runs.
        const RUNS_BEFORE_SHARING: usize = 16;
        let needed = runs.div_ceil(self.runs_a_block);
        let spread = runs.div_ceil(RUNS_BEFORE_SHARING).next_multiple_of(self.multiprocessors);
        let spread = spread.min(runs).min(self.blocks.capacity());
        // SAFETY: the caller vouches for the job.
        unsafe { self.blocks.launch(spread.max(needed), job) }
    }
}

/// The compiled layouts: either one, or a layout for many runs followed by a layout for few. The loader that
/// has compiled them serves for any further kernel.
pub struct Kernels<'a>(pub Vec<Compiled<'a>>, pub Loader<'a>);

/// With at most this many runs under way, `layout` is slower than the layout for few runs.
pub fn handover_threshold(layout: Layout, device: &dyn Device) -> usize {
    device.units()
        * match layout {
            Layout::Thread => 8,
            Layout::Shared => 16,
            Layout::Vector => 2,
            Layout::Warp | Layout::Block | Layout::Scalar => 0,
        }
}

/// From this many runs on, ODEs are solved in vector lanes. That layout takes about as long to compile as the
/// scalar one, but is slower while most of its lanes are empty.
const MIN_RUNS_IN_VECTOR_LANES: usize = 64;

/// From this many runs on, even a large model's blocks repay full optimisation, which takes about twice as long to
/// compile and nearly doubles their speed.
const MIN_RUNS_FULLY_OPTIMISED: usize = 16_384;

pub fn build<'a>(program: &'a Program, layout: Layout, macros: &[&str]) -> Build<'a> {
    let mut defines = vec![format!("CF_LAYOUT_{}", spelling(layout))];
    defines.extend(macros.iter().map(|&name| name.to_owned()));
    Build::new(&program.files, MAIN_FILE, defines)
}

impl<'a> Kernels<'a> {
    pub fn compile(
        loader: Loader<'a>,
        program: &'a Program,
        interface: &Interface,
        request: &Request,
    ) -> Result<Self> {
        let layouts = choose(loader.device, interface, request)?;
        let fallback = match layouts[..] {
            [Layout::Vector] => Some(Layout::Scalar),
            [Layout::Block] => Some(Layout::Thread),
            _ => None,
        };
        // A hand edit may be valid C++ for single runs only, and a card may have too little shared memory.
        let outcome = Self::compile_layouts(loader, program, request, layouts);
        match (outcome, fallback.filter(|_| request.layout.is_none())) {
            (Err(Failure::Faults(_)), Some(layout)) => {
                Self::compile_layouts(loader, program, request, vec![layout])
            }
            (outcome, _) => outcome,
        }
    }

    fn compile_layouts(
        loader: Loader<'a>,
        program: &'a Program,
        request: &Request,
        layouts: Vec<Layout>,
    ) -> Result<Self> {
        let (device, mut macros) = (loader.device, request.columns.defines());
        macros.extend(request.protocol.defines());
        let is_long = layouts == [Layout::Block] && request.total_runs() >= MIN_RUNS_FULLY_OPTIMISED;
        if is_long && is_large(&build(program, Layout::Block, &[])) {
            macros.push(FULLY_OPTIMISED);
        }
        let files = || with_checks(&program.files, [abi::checks(program.format)]);
        let mut variants: Vec<_> =
            layouts.iter().map(|&layout| build(program, layout, &macros).defines).collect();
        let (part, main) = ("kernels", MAIN_FILE);
        let modules = match layouts == [Layout::Scalar] && starts_as_draft(loader, program, request) {
            true => vec![loader.provisional_module((part, main), files, variants.remove(0))?],
            false => loader.modules(Sources { part, main, files: &files }, variants)?,
        };
        let (mut all, mut too_large) = (Vec::new(), None);
        for (layout, module) in layouts.into_iter().zip(modules) {
            let memory = device.allocate(size_of::<Description>())?;
            // SAFETY: `describe` takes the address of one `Description`.
            unsafe { module.kernel("describe", Shape::SINGLE)?.launch(1, &[memory.address()]) }?;
            let description: Description = memory.read(0)?;
            let compiled = Compiled { layout, module, description };
            if compiled.advance(device)?.capacity() > 0 {
                all.push(compiled);
            } else {
                too_large = Some(description);
            }
        }
        if all.is_empty() {
            let sizes = too_large.map_or(String::new(), |Description { shape, slots, .. }| {
                let needed = (shape.shared_bytes + shape.shared_bytes_a_run).div_ceil(1 << 10);
                format!(
                    ": it needs {needed} KiB for {slots} slots, and a block has {} KiB",
                    device.shared_bytes() >> 10
                )
            });
            return Err(Diagnostic::error(format!(
                "a run of this model does not fit the shared memory of the {}{sizes}",
                device.name()
            ))
            .help(if request.layout.is_some() { "leave out ‹layout›" } else { TAKE_THE_CPU })
            .into());
        }
        Ok(Self(all, loader))
    }

    /// The time that launches have spent on replacing a draft.
    pub fn time_compiling(&self) -> Duration {
        self.0.iter().map(|one| one.module.time_compiling()).sum()
    }

    pub fn slots(&self) -> u32 {
        self.0[0].description.slots as u32
    }
}

/// Whether the job is likely to be over before optimised code could be compiled. Only the ODE solver of folder format 2
/// gives the same bytes as a draft.
fn starts_as_draft(loader: Loader, program: &Program, request: &Request) -> bool {
    const MAX_RUNS: usize = 16;
    /// A longer program is mostly tables, which a draft compiles no sooner.
    const MAX_BYTES: usize = 2_000_000;
    loader.control.opt_level != OptLevel::Full
        && program.format >= 2
        && !program.interface.method().is_stochastic()
        && request.total_runs() <= MAX_RUNS
        && [MAIN_FILE, "jacobian.cuh"]
            .iter()
            .filter_map(|&name| program.files.get(name))
            .map(String::len)
            .sum::<usize>()
            <= MAX_BYTES
}

/// The program's layouts for this device, best first, or the one that has been asked for.
pub fn suitable(
    device: &dyn Device,
    interface: &Interface,
    asked_for: Option<Layout>,
) -> Result<Vec<Layout>> {
    let usable: Vec<_> =
        interface.layouts.iter().copied().filter(|layout| layout.needs_gpu() == device.is_gpu()).collect();
    if let Some(layout) = asked_for {
        if usable.contains(&layout) {
            return Ok(vec![layout]);
        }
        // Every stochastic model takes `vector`. The rejection method has no lanes, and layouts change no result.
        if layout == Layout::Vector && interface.method.is_stochastic() && !device.is_gpu() {
            return Ok(vec![Layout::Scalar]);
        }
        let error = Diagnostic::error(format!(
            "the layout `{}` does not suit this model on this device",
            spelling(layout)
        ));
        return Err(Failure::Usage(
            error.help(format!("those that do are {}", list_names(usable.into_iter().map(spelling)))),
        ));
    }
    Ok(usable)
}

fn choose(device: &dyn Device, interface: &Interface, request: &Request) -> Result<Vec<Layout>> {
    let usable = suitable(device, interface, request.layout)?;
    if request.layout.is_some() {
        return Ok(usable);
    }
    if !interface.method.is_stochastic() {
        let repays =
            |&layout: &Layout| layout != Layout::Vector || request.total_runs() >= MIN_RUNS_IN_VECTOR_LANES;
        return Ok(usable.into_iter().filter(repays).take(1).collect());
    }
    let (few, many): (Vec<_>, Vec<_>) = usable.into_iter().partition(|layout| layout.is_for_few_runs());
    let many = many
        .into_iter()
        .take(1)
        .filter(|&layout| few.is_empty() || request.total_runs() > handover_threshold(layout, device));
    Ok(many.chain(few.iter().copied()).collect())
}
