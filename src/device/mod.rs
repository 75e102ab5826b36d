//! Compiles, allocates and launches, on the GPU or the CPU. Knows no model.

pub mod buffer;
mod build_dir;
pub mod cache;
pub mod card;
mod card_memory;
mod choose;
mod comments;
pub mod compiler;
pub mod cpu;
mod draft;
mod driver;
#[cfg(any(test, debug_assertions))]
pub mod emulated;
pub mod fallback;
#[cfg(any(test, debug_assertions))]
mod features;
mod flags;
pub mod gpu;
mod graph;
mod loader;
mod locate;
pub mod nvrtc;
pub mod per_process;
pub mod resources;
mod slow;
mod staging;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytemuck::Pod;

use crate::abi::mirrored;
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use cache::Binary;
pub use choose::{Choice, DevicePreference, Devices};
pub use loader::{Compiled, Loader, Sources};
pub use slow::{SLOW_COMPILE, watch_compile};

/// How many cards `CUDA_VISIBLE_DEVICES` leaves visible.
pub fn visible_gpus() -> usize {
    #[cfg(debug_assertions)]
    if let Ok(emulated) = std::env::var("CYTOFORGE_EMULATE_GPU") {
        return emulated.parse().unwrap_or(1);
    }
    card::Card::find().map_or(0, |card| card.visible)
}

/// What to compile: the text of each file by its path, the main file, and macros to define.
pub struct Build<'a> {
    pub files: &'a BTreeMap<String, String>,
    pub main: &'a str,
    pub defines: Vec<String>,
    /// Whether the source holds a modeller's own C++, which is compiled as `nvcc` would.
    pub foreign: bool,
}

impl<'a> Build<'a> {
    pub fn new(files: &'a BTreeMap<String, String>, main: &'a str, defines: Vec<String>) -> Self {
        Self { files, main, defines, foreign: false }
    }
}

/// A kernel with its own geometry. On the CPU each block is one call, and `threads` is ignored.
#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: String,
    /// The number of blocks, which is at least 1.
    pub blocks: u32,
    pub threads: u32,
    /// The dynamic shared memory, beside what the kernel declares itself.
    pub shared_bytes: u32,
    /// Whether, in a sequence, it may begin before the launch ahead of it has ended. Its kernel must
    /// then call `await_launch_ahead` of `templates/common/target.cuh`.
    pub overlaps: bool,
    /// The struct that the kernel takes.
    pub job: Vec<u64>,
}

mirrored! {
    /// How a kernel wants to be launched: `Shape` in `templates/common/target.cuh`.
    #[derive(Debug)]
    pub struct Shape {
        pub record_bytes: u64,
        pub shared_bytes: u64,
        pub shared_bytes_a_run: u64,
        pub threads_a_run: u64,
        pub runs_a_block: u64,
    }
}

impl Shape {
    /// One thread, with no record and no shared memory.
    pub const SINGLE: Shape =
        Shape { record_bytes: 0, shared_bytes: 0, shared_bytes_a_run: 0, threads_a_run: 1, runs_a_block: 1 };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    /// Like `Full`, except where a family knows that a draft may serve.
    #[default]
    AsNeeded,
    Full,
    /// Compiles sooner, into slower code that gives the same bytes. It suits very short simulations.
    Quick,
    /// Compiles soonest, with the macro `CF_DRAFT`. It is for the CPU, and for sources that give the same bytes so.
    Draft,
}

/// How one call wants its code compiled.
#[derive(Clone, Copy)]
pub struct CompileControl<'a> {
    pub opt_level: OptLevel,
    /// Asked while a compiler works. Once it says yes, compiling ends with [`Failure::Interrupted`].
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Called when compiling has lasted for [`SLOW_COMPILE`].
    pub on_slow: &'a (dyn Fn() + Sync),
}

#[cfg(test)]
impl CompileControl<'_> {
    pub const UNATTENDED: Self = Self { opt_level: OptLevel::Full, is_cancelled: &|| false, on_slow: &|| () };
}

/// Calls may share a device. Its CPU work is spread over the rayon pool of the calling thread.
pub trait Device: Send + Sync {
    /// A thread must call this before it loads, allocates or launches anything.
    fn make_current(&self) -> Result<()> {
        Ok(())
    }
    fn is_gpu(&self) -> bool;
    fn name(&self) -> String;
    /// What decides the last digits of a CPU's results, in words. It is the same on all GPUs.
    fn arithmetic(&self) -> Option<String> {
        None
    }
    /// The number of the GPU's multiprocessors, or of the call's CPU threads.
    fn units(&self) -> usize;
    /// A GPU's speed on simulations in double precision, where an H100 has 1.
    fn double_speed(&self) -> f64 {
        1.0
    }
    fn free_memory(&self) -> Result<usize>;
    /// The shared memory that a block can have.
    fn shared_bytes(&self) -> usize {
        0
    }
    /// A duration in ticks of the clock that kernels read.
    fn ticks(&self, duration: Duration) -> u64;
    /// Gives cached code if there is any. It may be called from several threads at once.
    fn compile(&self, build: &Build, control: CompileControl) -> Result<Binary>;
    fn load(&self, binary: &Binary) -> Result<Box<dyn Module>>;
    /// The memory is zeroed, and aligned for any numeric type.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory + '_>>;
    /// Returns once all launches and copies have finished.
    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

pub trait Module: Send + Sync {
    fn kernel(&self, name: &str, shape: Shape) -> Result<Box<dyn Kernel + '_>>;

    /// Launches to be started together, again and again. On the GPU they are one graph.
    fn record(&self, launches: &[Launch]) -> Result<Box<dyn Sequence + '_>>;

    /// Starts one launch, without waiting for it. Launches and copies happen in the order asked for.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], until the launch has finished.
    unsafe fn start(&self, launch: &Launch) -> Result<()> {
        // SAFETY: the caller vouches for the job.
        unsafe { self.record(std::slice::from_ref(launch))?.start() }
    }

    /// Sets a variable that the program exports with `CF_EXPORT`.
    fn write_global(&self, name: &str, bytes: &[u8]) -> Result<()>;

    /// The time that its launches have spent on replacing a draft by optimised code.
    fn time_compiling(&self) -> Duration {
        Duration::ZERO
    }
}

pub trait Sequence {
    /// Starts the launches, each after the one before it, without waiting for them.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], for each of them, until they have finished.
    unsafe fn start(&self) -> Result<()>;
}

pub trait Kernel {
    /// How many runs the device can hold at once, or 0 if not even one fits.
    fn capacity(&self) -> usize;

    /// Runs the kernel for `runs` runs, and waits for it.
    ///
    /// # Safety
    /// `job` must be the struct that the kernel takes, and its addresses must be those of live
    /// memory of this device, large enough for what the kernel does.
    unsafe fn launch(&self, runs: usize, job: &[u64]) -> Result<()>;

    /// Like [`Kernel::launch`], and does `work` too: on a GPU, while the kernel runs. Returns the time that `work` has
    /// added to the launch's.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_beside(
        &self,
        runs: usize,
        job: &[u64],
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Duration> {
        let started = Instant::now();
        let added = work().map(|()| started.elapsed())?;
        // SAFETY: the caller vouches for the job.
        unsafe { self.launch(runs, job) }.map(|()| added)
    }
}

pub trait Memory {
    fn address(&self) -> u64;
    fn read_bytes(&self, offset: usize, into: &mut [u8]) -> Result<()>;
    /// Reads what a finished launch has written and no running one touches, without waiting for those.
    fn read_finished(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        self.read_bytes(offset, into)
    }
    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()>;
    fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_at(0, bytes)
    }
    /// Sets all of the memory to zero.
    fn clear(&mut self) -> Result<()>;
}

impl dyn Memory + '_ {
    /// The `T` that starts `offset` bytes in.
    pub fn read<T: Pod>(&self, offset: usize) -> Result<T> {
        let mut value = T::zeroed();
        self.read_bytes(offset, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }
}

impl dyn Device + '_ {
    /// Compiles the builds side by side.
    pub fn compile_all(&self, builds: &[Build], control: CompileControl) -> Result<Vec<Binary>> {
        // NVRTC recurses on the caller's stack, as deep as the formulas nest.
        const STACK_BYTES: usize = 256 << 20;
        let compile = || {
            std::thread::scope(|scope| {
                let start = |build| {
                    std::thread::Builder::new()
                        .stack_size(STACK_BYTES)
                        .spawn_scoped(scope, move || self.compile(build, control))
                };
                let threads: Vec<_> = builds.iter().map(start).collect();
                let finish = |thread: std::io::Result<std::thread::ScopedJoinHandle<_>>| {
                    thread
                        .context(|| "cannot start a thread".to_owned())?
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                };
                threads.into_iter().map(finish).collect()
            })
        };
        watch_compile(control.on_slow, compile)
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Box<dyn Memory + '_>> {
        let mut memory = self.allocate(size_of_val(values))?;
        memory.write_bytes(bytemuck::cast_slice(values))?;
        Ok(memory)
    }
}

/// Locks a mutex whose data stays valid even if a thread has panicked while holding it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn compile_error(compiler: &str, build: &Build, log: &str) -> Failure {
    const SHOWN: usize = 40;
    let lines: Vec<_> = log.lines().take(SHOWN).collect();
    let help = match build.foreign {
        true if log.contains("undefined reference to") => {
            "the function files call what none of them defines; add the file that does to <gpu:functionFiles>"
        }
        true => "mend the function file at the line named above; `‹include DIR›` says where its headers are",
        false => {
            "if the source or a template was edited, mend the edit (`generate` writes the files named above); \
             otherwise this is a fault in Cytoforge or the compiler's set-up"
        }
    };
    Diagnostic::error(format!("{compiler} could not compile the program:\n{}", lines.join("\n")))
        .help(help)
        .into()
}
