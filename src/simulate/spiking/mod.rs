//! Runs the programs of spiking neural P systems.

mod batch;
mod columns;
pub mod explore;
pub mod finals;
mod recorded;
mod rows;
pub mod runs;
mod wave;

use bytemuck::Pod;

use crate::abi::with_checks;
use crate::device::{Device, Launch, Loader, Memory, Module, Sources};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{MAIN_FILE, Program, spelling};
use crate::emit::spiking::{Interface, Layout, TABLES_FILE, TableAddresses, table_checks};
use crate::model::spiking::MAX_SPIKES;
pub use columns::Columns;
pub use recorded::describe_states;

/// `THREADS` in `snp/state.cuh`.
const THREADS: u64 = 128;
const THREADS_PER_MULTIPROCESSOR: u64 = 1024;
const BLOCKS_PER_CPU_THREAD: u64 = 4;
const LIGHT_ITEMS_PER_CPU_BLOCK: u64 = 1024;
const NONE: u32 = u32::MAX;

/// A program on its device, with its tables.
pub struct LoadedProgram<'a> {
    device: &'a dyn Device,
    interface: &'a Interface,
    module: std::sync::Arc<dyn Module>,
    _memory: Box<dyn Memory + 'a>,
    tables: TableAddresses,
    /// The bytes in the state of one neuron.
    cell_bytes: u64,
}

impl<'a> LoadedProgram<'a> {
    /// With `pauses`, the program also has the kernels of `snp/pause.cuh`.
    pub fn new(
        loader: Loader<'a>,
        program: &Program,
        interface: &'a Interface,
        layout: Layout,
        pauses: bool,
    ) -> Result<Self> {
        let bytes = program.data.get(TABLES_FILE).ok_or_else(damaged)?;
        let mut tables: TableAddresses =
            bytemuck::pod_read_unaligned(bytes.get(..size_of::<TableAddresses>()).ok_or_else(damaged)?);
        if tables.outputs != interface.outputs.len() as u64 {
            return Err(damaged());
        }
        let files = &|| {
            with_checks(
                &program.files,
                [table_checks(program.format), batch::checks(program.format), wave::checks()],
            )
        };
        let sources = Sources { part: "kernels", main: MAIN_FILE, files };
        let mut macros = vec![format!("CF_LAYOUT_{}", spelling(layout))];
        macros.extend(pauses.then(|| "CF_PAUSES".to_owned()));
        let (device, module) = (loader.device, loader.module(sources, macros)?);
        let memory = device.upload(bytes)?;
        tables.places = tables.places.map(|place| memory.address() + place);
        let answer = device.allocate(size_of::<u64>())?;
        // SAFETY: `describe` takes the address of one number.
        unsafe { module.start(&launch("describe", 1, 1, &answer.address())) }?;
        Ok(Self { device, interface, module, _memory: memory, tables, cell_bytes: answer.read(0)? })
    }

    fn neurons(&self) -> u64 {
        self.tables.neurons.into()
    }

    /// Allocates the zeroed state of `runs` runs. Also returns its `Arrays` of `snp/state.cuh`.
    fn states(&self, runs: u64) -> Result<(Box<dyn Memory + 'a>, [u64; 2])> {
        let cells = (self.neurons() * runs).next_multiple_of(8);
        let memory = self.device.allocate((cells * self.cell_bytes) as usize)?;
        let address = memory.address();
        Ok((memory, [address, cells]))
    }

    /// The number of GPU threads or CPU blocks that keeps the device busy.
    fn workers(&self) -> u64 {
        self.device.units() as u64
            * if self.device.is_gpu() { THREADS_PER_MULTIPROCESSOR } else { BLOCKS_PER_CPU_THREAD }
    }

    /// A launch of a kernel that shares its items among `workers`, or fewer.
    fn spread(&self, kernel: &str, workers: u64, job: &impl Pod) -> Launch {
        let workers = workers.clamp(1, self.workers());
        let threads = if self.device.is_gpu() { workers.min(THREADS) } else { 1 };
        launch(kernel, workers / threads, threads, job)
    }

    /// The number of workers for items that each take only a few instructions.
    fn light_workers(&self, items: u64) -> u64 {
        if self.device.is_gpu() { items.next_multiple_of(THREADS) } else { items / LIGHT_ITEMS_PER_CPU_BLOCK }
    }
}

fn launch(kernel: &str, blocks: u64, threads: u64, job: &impl Pod) -> Launch {
    let job = bytemuck::pod_collect_to_vec(bytemuck::bytes_of(job));
    Launch {
        kernel: kernel.to_owned(),
        blocks: blocks as u32,
        threads: threads as u32,
        shared_bytes: 0,
        overlaps: false,
        job,
    }
}

fn read<T: Pod>(memory: &dyn Memory, count: u64) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); count as usize];
    if count > 0 {
        memory.read_bytes(0, bytemuck::cast_slice_mut(&mut values))?;
    }
    Ok(values)
}

fn damaged() -> Failure {
    Diagnostic::error("the program's tables do not match its description")
        .help("generate the folder again")
        .into()
}

/// `place` names the run and the step, and `subject` names what overflows.
fn overflow(place: &str, subject: &str) -> Failure {
    Diagnostic::error(format!("overflow {place}: {subject} would hold more than {MAX_SPIKES} spikes"))
        .help("stop sooner with ‹steps›, or look for a cycle of neurons that multiplies spikes")
        .into()
}
