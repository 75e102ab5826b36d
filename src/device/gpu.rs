//! An NVIDIA GPU, through the CUDA driver.

use std::ffi::{CString, c_int};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::cache::{Binary, Cache};
use super::card::{Card, double_speed};
use super::card_memory::Allocator;
use super::driver::{DEFAULT_STREAM, Driver, Handle, Status, written};
use super::fallback::card_is_full;
use super::graph::{self, Graph};
use super::nvrtc::Nvrtc;
use super::{Build, CompileControl, Device, Kernel, Launch, Memory, Module, Sequence, Shape, cpu, locked};
use crate::diagnostic::{Context as _, Result};

const WARP: usize = 32;

// The values of `CUfunction_attribute` and `CUlimit` that are used.
const SHARED_SIZE_BYTES: c_int = 1;
const LOCAL_SIZE_BYTES: c_int = 3;
const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
const STACK_SIZE: c_int = 0;

pub struct Gpu {
    card: Arc<Card>,
    context: Context,
    nvrtc: Nvrtc,
    cache: Cache,
    allocator: Arc<Allocator>,
    /// Held while the context's stack size is compared and raised.
    sizing_stack: Arc<Mutex<()>>,
}

/// The card's primary context, which is kept until the process ends once a [`Gpu`] has it.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub driver: &'static Driver,
    handle: Handle,
}

// SAFETY: the driver lets any thread make a context current, also several at once.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn of(card: &Card) -> Result<Self> {
        let driver = card.driver;
        // SAFETY: the card's handle came from the driver.
        let handle = written(|handle| unsafe { (driver.retain_context)(handle, card.handle) });
        driver.checked("start", handle).map(|handle| Self { driver, handle })
    }

    pub(super) fn make_current(self) -> Result<()> {
        // SAFETY: the context has not been released.
        self.driver.checked("start", unsafe { (self.driver.set_context)(self.handle) }.result())
    }

    /// Gives the context's memory back to the card's other users.
    ///
    /// # Safety
    /// No copy of the context may be used afterwards.
    pub(super) unsafe fn release(self, card: &Card) {
        // SAFETY: this undoes the one retention that `of` has made.
        unsafe {
            (self.driver.set_context)(std::ptr::null_mut());
            (self.driver.release_context)(card.handle);
        }
    }
}

impl Gpu {
    pub(super) fn new(card: Card, context: Context, nvrtc: Nvrtc, cache: Cache) -> Self {
        let (allocator, sizing_stack) = (Arc::new(Allocator::new(context, card.memory)), Arc::default());
        Self { card: Arc::new(card), context, nvrtc, cache, allocator, sizing_stack }
    }
}

impl Device for Gpu {
    fn make_current(&self) -> Result<()> {
        self.context.make_current()
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn name(&self) -> String {
        self.card.name.clone()
    }

    fn double_speed(&self) -> f64 {
        double_speed(self.card.multiprocessors, self.card.kilohertz, self.card.singles_a_double)
    }

    fn units(&self) -> usize {
        self.card.multiprocessors
    }

    fn free_memory(&self) -> Result<usize> {
        self.allocator.free_memory()
    }

    fn shared_bytes(&self) -> usize {
        self.card.shared_bytes_a_block
    }

    fn ticks(&self, duration: Duration) -> u64 {
        self.card.kilohertz * duration.as_micros() as u64 / 1000
    }

    fn compile(&self, build: &Build, control: CompileControl) -> Result<Binary> {
        self.nvrtc.compile_cached(&self.cache, build, self.card.architecture, control)
    }

    fn load(&self, binary: &Binary) -> Result<Box<dyn Module>> {
        let driver = self.card.driver;
        // SAFETY: the bytes are a cubin for this card.
        let handle = written(|module| unsafe { (driver.load_module)(module, binary.bytes.as_ptr()) });
        let handle = driver.checked("load the program", handle)?;
        Ok(Box::new(Loaded {
            handle,
            context: self.context,
            card: self.card.clone(),
            allocator: self.allocator.clone(),
            sizing_stack: self.sizing_stack.clone(),
        }))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory + '_>> {
        Ok(Box::new(self.allocator.allocate(bytes)?))
    }

    fn wait(&self) -> Result<()> {
        self.card.driver.checked("run the program", self.card.driver.synchronize())
    }
}

struct Loaded {
    handle: Handle,
    context: Context,
    card: Arc<Card>,
    allocator: Arc<Allocator>,
    sizing_stack: Arc<Mutex<()>>,
}

// SAFETY: a module may be used on any thread on which its context is current.
unsafe impl Send for Loaded {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loaded {}

impl Drop for Loaded {
    fn drop(&mut self) {
        let _ = self.context.make_current().map(|()| self.card.driver.synchronize());
        // SAFETY: its kernels borrow it, so none is left, and none is running.
        unsafe { (self.card.driver.unload_module)(self.handle) };
    }
}

impl Loaded {
    /// A kernel that may be launched with up to `shared_bytes` of shared memory.
    fn function(&self, name: &str, shared_bytes: usize) -> Result<Handle> {
        const WITHOUT_ASKING: usize = 16 << 10;
        let (driver, attempt) = (self.card.driver, format!("prepare the kernel `{name}`"));
        let name = CString::new(name).context(|| attempt.clone())?;
        // SAFETY: the module is loaded.
        let handle = written(|handle| unsafe { (driver.function)(handle, self.handle, name.as_ptr()) });
        let handle = driver.checked(&attempt, handle)?;
        if shared_bytes > WITHOUT_ASKING {
            let room = driver.checked(&attempt, self.shared_room(handle))?;
            // SAFETY: the handle came from the driver.
            let allowed =
                unsafe { (driver.set_function_attribute)(handle, MAX_DYNAMIC_SHARED_SIZE_BYTES, room) };
            driver.checked(&attempt, allowed.result())?;
        }
        self.reserve_stack(handle)?;
        Ok(handle)
    }

    /// A launch reserves its kernel's stack for every thread that the card can hold, which may come to gigabytes.
    /// Reserving that now lets batches be sized by the memory that is left.
    fn reserve_stack(&self, function: Handle) -> Result<()> {
        let (driver, attempt) = (self.card.driver, "make room for a kernel's stack");
        let _turn = locked(&self.sizing_stack);
        let needed = driver.checked(attempt, self.attribute(function, LOCAL_SIZE_BYTES))? as usize;
        // SAFETY: the context is current.
        let reserved =
            driver.checked(attempt, written(|bytes| unsafe { (driver.limit)(bytes, STACK_SIZE) }))?;
        if needed <= reserved {
            return Ok(());
        }
        self.allocator.trim(0);
        // SAFETY: the context is current.
        match unsafe { (driver.set_limit)(STACK_SIZE, needed) } {
            Status::OUT_OF_MEMORY => {
                Err(card_is_full((needed - reserved) * self.card.threads, driver.free_memory()?))
            }
            status => driver.checked(attempt, status.result()),
        }
    }

    fn attribute(&self, function: Handle, which: c_int) -> Result<c_int, Status> {
        // SAFETY: the handle came from the driver.
        written(|value| unsafe { (self.card.driver.function_attribute)(value, which, function) })
    }

    /// The shared memory that a block may have beside what its kernel declares.
    fn shared_room(&self, function: Handle) -> Result<c_int, Status> {
        Ok(self.card.shared_bytes_a_block as c_int - self.attribute(function, SHARED_SIZE_BYTES)?)
    }
}

impl Module for Loaded {
    fn kernel(&self, name: &str, shape: Shape) -> Result<Box<dyn Kernel + '_>> {
        let handle = self.function(name, usize::MAX)?;
        let mut function =
            Function { handle, shape, card: &self.card, runs_a_block: 0, runs_a_multiprocessor: 0 };
        let fitted = self.shared_room(handle).and_then(|room| function.fit(room as usize));
        self.card.driver.checked(&format!("prepare the kernel `{name}`"), fitted)?;
        Ok(Box::new(function))
    }

    fn record(&self, launches: &[Launch]) -> Result<Box<dyn Sequence + '_>> {
        let functions = launches.iter().map(|one| self.function(&one.kernel, one.shared_bytes as usize));
        let functions = functions.collect::<Result<Vec<_>>>()?;
        // Older cards cannot overlap launches, and older drivers cannot record an overlap in a graph.
        let can_overlap = self.card.architecture >= 90 && self.card.cuda_version >= (12, 3);
        let graph = Graph::record(self.card.driver, &functions, launches, can_overlap);
        Ok(Box::new(self.card.driver.checked("record the launches", graph)?))
    }

    unsafe fn start(&self, launch: &Launch) -> Result<()> {
        let function = self.function(&launch.kernel, launch.shared_bytes as usize)?;
        // SAFETY: the caller vouches for the job.
        let started = unsafe { graph::enqueue(self.card.driver, function, launch, DEFAULT_STREAM, false) };
        self.card.driver.checked("run the program", started)
    }

    fn write_global(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (driver, attempt) = (self.card.driver, format!("set `{name}`"));
        let symbol = CString::new(name).context(|| attempt.clone())?;
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is loaded, and the copy is of the variable's size.
        unsafe {
            let found = (driver.global)(&mut address, &mut size, self.handle, symbol.as_ptr());
            driver.checked(&attempt, found.result())?;
            cpu::check_size(name, size, bytes)?;
            driver.checked(&attempt, (driver.upload)(address, bytes.as_ptr(), size).result())
        }
    }
}

struct Function<'a> {
    handle: Handle,
    shape: Shape,
    card: &'a Card,
    runs_a_block: usize,
    runs_a_multiprocessor: usize,
}

impl Function<'_> {
    /// The runs of a block are a multiple of this number, so that blocks are whole warps unless the kernel wants less than a warp.
    fn granule(&self) -> usize {
        (WARP / self.shape.threads_a_run as usize).clamp(1, self.shape.runs_a_block as usize)
    }

    fn shared_bytes(&self, runs: usize) -> usize {
        self.shape.shared_bytes as usize + runs * self.shape.shared_bytes_a_run as usize
    }

    /// # Safety
    /// As for [`Kernel::launch`], until the launch has finished.
    unsafe fn start(&self, runs: usize, job: &[u64]) -> Result<(), Status> {
        // A small number of runs is spread over all the multiprocessors.
        let spread = runs.div_ceil(self.card.multiprocessors).next_multiple_of(self.granule());
        let runs_a_block = spread.min(self.runs_a_block);
        let (blocks, threads) =
            (runs.div_ceil(runs_a_block), runs_a_block * self.shape.threads_a_run as usize);
        let sizes = [blocks, threads, self.shared_bytes(runs_a_block)].map(|size| size as u32);
        // SAFETY: the caller vouches for the job.
        unsafe { self.card.driver.enqueue(self.handle, sizes, job, DEFAULT_STREAM) }
    }

    /// Finds the block size with the highest occupancy, counted in runs.
    fn fit(&mut self, limit: usize) -> Result<(), Status> {
        for runs in (self.granule()..=self.shape.runs_a_block as usize).step_by(self.granule()) {
            let (threads, shared) = (runs * self.shape.threads_a_run as usize, self.shared_bytes(runs));
            if shared > limit {
                break;
            }
            // SAFETY: the handle came from the driver.
            let blocks = written(|blocks| unsafe {
                (self.card.driver.resident_blocks)(blocks, self.handle, threads as c_int, shared)
            })?;
            if runs * blocks as usize >= self.runs_a_multiprocessor {
                (self.runs_a_block, self.runs_a_multiprocessor) = (runs, runs * blocks as usize);
            }
        }
        Ok(())
    }
}

impl Kernel for Function<'_> {
    fn capacity(&self) -> usize {
        self.card.multiprocessors * self.runs_a_multiprocessor
    }

    unsafe fn launch(&self, runs: usize, job: &[u64]) -> Result<()> {
        let driver = self.card.driver;
        // SAFETY: the caller vouches for the job.
        driver
            .checked("run the program", unsafe { self.start(runs, job) }.and_then(|()| driver.synchronize()))
    }

    unsafe fn launch_beside(
        &self,
        runs: usize,
        job: &[u64],
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Duration> {
        let (driver, started, attempt) = (self.card.driver, Instant::now(), "run the program");
        let before = driver.checked(attempt, Event::record(driver))?;
        // SAFETY: the caller vouches for the job.
        let after =
            driver.checked(attempt, unsafe { self.start(runs, job) }.and_then(|()| Event::record(driver)))?;
        let worked = work().map(|()| started.elapsed());
        let milliseconds = driver.synchronize().and_then(|()| {
            // SAFETY: both events exist, and have happened now that the stream is idle.
            written(|time| unsafe { (driver.milliseconds_between)(time, before.handle, after.handle) })
        });
        let launch = Duration::from_secs_f32(driver.checked(attempt, milliseconds)?.max(0.0) / 1e3);
        Ok(worked?.saturating_sub(launch))
    }
}

/// A point in the default stream, whose time the card notes.
struct Event<'a> {
    driver: &'a Driver,
    handle: Handle,
}

impl<'a> Event<'a> {
    fn record(driver: &'a Driver) -> Result<Self, Status> {
        // SAFETY: the driver makes the event, and the default stream exists.
        unsafe {
            let event = Self { driver, handle: written(|handle| (driver.create_event)(handle, 0))? };
            (driver.record_event)(event.handle, DEFAULT_STREAM).result().map(|()| event)
        }
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        unsafe { (self.driver.destroy_event)(self.handle) };
    }
}
