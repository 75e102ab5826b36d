//! The CPU: a program is a shared library, and its blocks run on a pool of threads.

use std::alloc::{self, Layout};
use std::io::Write;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use libloading::Library;
use rayon::prelude::*;

use super::cache::{Binary, Cache};
use super::compiler::Compiler;
use super::{
    Build, CompileControl, Device, Kernel, Launch, Memory, Module, OptLevel, Sequence, Shape, locked,
};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};

/// A block keeps the states of its runs on the stack.
const STACK_BYTES: usize = 32 << 20;

/// How long a reading of the free memory is trusted. Taking one costs more than solving a small model.
const MEMORY_READING_LIFE: Duration = Duration::from_millis(100);

pub struct Cpu {
    compiler: Compiler,
    cache: Cache,
    name: String,
    free_memory: Mutex<Option<(Instant, usize)>>,
    /// Held from asking whether a library is loaded until it has been opened.
    opening: Mutex<()>,
}

impl Cpu {
    pub fn open(cache: Cache) -> Result<Self> {
        let (free_memory, opening) = Default::default();
        Ok(Self { compiler: Compiler::find()?, cache, name: processor_name(), free_memory, opening })
    }

    /// Names the flags that the user may have meant for Cytoforge, and that the compiler is not given.
    pub fn warning(&self) -> Option<Diagnostic> {
        super::flags::warning(&self.compiler.left_out)
    }

    /// Loads a library whose variables are fresh, and are shared with no other run.
    pub fn open_library(&self, binary: &Binary) -> Result<Library> {
        let _turn = locked(&self.opening);
        open_library(binary)
    }
}

/// A pool whose threads can run kernels.
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.context(|| format!("cannot start {threads} threads"))
}

/// The bytes that this process may still take on the host.
pub fn free_memory() -> usize {
    const IF_UNKNOWN: usize = 4 << 30;
    let available = system_fact("/proc/meminfo", "MemAvailable");
    let kibibytes = available.and_then(|text| text.trim_end_matches(" kB").parse::<usize>().ok());
    let free = kibibytes.map_or(IF_UNKNOWN, |kibibytes| kibibytes << 10);
    free.min(room_in_control_groups().unwrap_or(free))
}

/// The threads that this process may run at once.
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn processor_name() -> String {
    system_fact("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

fn system_fact(file: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
}

/// The bytes that a container or a batch job may still take before it is killed. The page cache counts as free.
fn room_in_control_groups() -> Option<usize> {
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).ok();
    let groups = read("/proc/self/cgroup".into())?;
    let room = |line: &str| {
        let (root, limit, used, path) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", path] => ("/sys/fs/cgroup", "memory.max", "anon ", path),
            [_, "memory", path] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ", path),
            _ => return None,
        };
        let of_group = |group: &std::path::Path| {
            let folder = std::path::Path::new(root).join(group);
            let limit: usize = read(folder.join(limit))?.trim().parse().ok()?;
            let statistics = read(folder.join("memory.stat")).unwrap_or_default();
            let used = statistics.lines().find_map(|line| line.strip_prefix(used)?.parse().ok());
            Some(limit.saturating_sub(used.unwrap_or(0)))
        };
        std::path::Path::new(path.trim_start_matches('/')).ancestors().filter_map(of_group).min()
    };
    groups.lines().filter_map(room).min()
}

/// Whether this process has the library loaded. Some C++ keeps a library loaded for good, with its variables as the last
/// run left them.
#[cfg(unix)]
fn is_loaded(path: &std::path::Path) -> bool {
    // SAFETY: this loads nothing.
    unsafe { libloading::os::unix::Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok()
}

#[cfg(not(unix))]
fn is_loaded(_: &std::path::Path) -> bool {
    false
}

/// Opens the cached file, or a private copy if that file is already loaded.
fn open_library(binary: &Binary) -> Result<Library> {
    let attempt = || "cannot load the compiled program".to_owned();
    // SAFETY: the library is the program that the user asked to run, initialisers and all.
    let open = |path: &std::path::Path| unsafe { Library::new(path) };
    if let Some(library) =
        binary.path.as_deref().filter(|path| !is_loaded(path)).and_then(|path| open(path).ok())
    {
        return Ok(library);
    }
    let mut file = tempfile::NamedTempFile::with_prefix("cytoforge-").context(attempt)?;
    file.write_all(&binary.bytes).context(attempt)?;
    open(file.path()).map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        let error = Diagnostic::error(format!("{}: {cause}", attempt()));
        match cause.contains("failed to map") {
            true => {
                error.help("set CYTOFORGE_CACHE to a folder on a disk that is not mounted `noexec`").into()
            }
            false => error.into(),
        }
    })
}

impl Device for Cpu {
    fn is_gpu(&self) -> bool {
        false
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn arithmetic(&self) -> Option<String> {
        Some(self.compiler.arithmetic.clone())
    }

    fn units(&self) -> usize {
        rayon::current_num_threads()
    }

    fn free_memory(&self) -> Result<usize> {
        let mut reading = locked(&self.free_memory);
        reading.take_if(|(taken, _)| taken.elapsed() > MEMORY_READING_LIFE);
        Ok(reading.get_or_insert_with(|| (Instant::now(), free_memory())).1)
    }

    fn ticks(&self, duration: Duration) -> u64 {
        duration.as_nanos() as u64
    }

    fn compile(&self, build: &Build, control: CompileControl) -> Result<Binary> {
        let level = (OptLevel::Quick, self.compiler.level_flags(control.opt_level, build));
        let compile = |flags: &[&str]| self.compiler.compile(build, flags, control.is_cancelled);
        self.cache.fetch(&self.compiler.identity(), build, level, compile)
    }

    fn load(&self, binary: &Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(Loaded { library: self.open_library(binary)? }))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory + '_>> {
        let out_of_memory = || Failure::new(format!("cannot allocate {} MiB of memory", bytes >> 20));
        let layout = Layout::from_size_align(bytes.max(1), 16).map_err(|_| out_of_memory())?;
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(out_of_memory)?;
        Ok(Box::new(HostMemory { start, layout }))
    }
}

struct Loaded {
    library: Library,
}

/// The signature of a `CF_KERNEL` on the CPU. It takes the job, the block's number, and the number of blocks.
type Entry = unsafe extern "C" fn(*const u64, u32, u32);

struct Function<'a> {
    entry: libloading::Symbol<'a, Entry>,
    runs_a_block: usize,
}

impl Loaded {
    fn entry(&self, name: &str) -> Result<libloading::Symbol<'_, Entry>> {
        // SAFETY: `CF_KERNEL` gives every kernel this signature.
        unsafe { self.library.get(name) }.context(|| format!("the program has no kernel `{name}`"))
    }
}

impl Module for Loaded {
    fn kernel(&self, name: &str, shape: Shape) -> Result<Box<dyn Kernel + '_>> {
        let runs_a_block = shape.runs_a_block.max(1) as usize;
        Ok(Box::new(Function { entry: self.entry(name)?, runs_a_block }))
    }

    fn record(&self, launches: &[Launch]) -> Result<Box<dyn Sequence + '_>> {
        let calls = launches.iter().map(|launch| Ok((*self.entry(&launch.kernel)?, launch.clone())));
        Ok(Box::new(Calls { calls: calls.collect::<Result<_>>()? }))
    }

    fn write_global(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_exported(&self.library, name, bytes)
    }
}

/// The address and the size of a variable that a library exports with `CF_EXPORT`.
pub fn exported(library: &Library, name: &str) -> Result<[usize; 2]> {
    // SAFETY: `CF_EXPORT` defines this symbol as those two.
    unsafe {
        let symbol = library.get::<*const [usize; 2]>(format!("cf_export_{name}").as_str());
        Ok(**symbol.context(|| format!("the program has no variable `{name}`"))?)
    }
}

/// Sets such a variable.
pub fn write_exported(library: &Library, name: &str, bytes: &[u8]) -> Result<()> {
    let [address, size] = exported(library, name)?;
    check_size(name, size, bytes)?;
    // SAFETY: the variable has this size.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(address).copy_from(bytes.as_ptr(), size) };
    Ok(())
}

pub(super) fn check_size(name: &str, size: usize, bytes: &[u8]) -> Result<()> {
    match size == bytes.len() {
        true => Ok(()),
        false => Err(Failure::new(format!("the program's `{name}` is not of the size that its model gives"))),
    }
}

struct Calls {
    calls: Vec<(Entry, Launch)>,
}

impl Sequence for Calls {
    unsafe fn start(&self) -> Result<()> {
        // SAFETY: the caller vouches for the jobs.
        let call = |(entry, launch): &(Entry, Launch)| unsafe { spread(*entry, launch.blocks, &launch.job) };
        self.calls.iter().for_each(call);
        Ok(())
    }
}

/// Runs each block of a kernel on the current pool.
unsafe fn spread(entry: Entry, blocks: u32, job: &[u64]) {
    // SAFETY: the caller vouches for the job. Blocks share memory only through atomics.
    let run_block = |block| unsafe { entry(job.as_ptr(), block, blocks) };
    (0..blocks).into_par_iter().with_max_len(1).for_each(run_block);
}

impl Kernel for Function<'_> {
    fn capacity(&self) -> usize {
        rayon::current_num_threads() * self.runs_a_block
    }

    unsafe fn launch(&self, runs: usize, job: &[u64]) -> Result<()> {
        let blocks = runs.div_ceil(self.runs_a_block).max(runs.min(rayon::current_num_threads())) as u32;
        let entry = *self.entry;
        // SAFETY: the caller vouches for the job.
        unsafe { spread(entry, blocks, job) };
        Ok(())
    }
}

struct HostMemory {
    start: NonNull<u8>,
    layout: Layout,
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }

    fn read_bytes(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        // SAFETY: the allocation is initialised, and no kernel runs while the host reads.
        let all = unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.layout.size()) };
        into.copy_from_slice(&all[offset..offset + into.len()]);
        Ok(())
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: as for reading.
        let all = unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.layout.size()) };
        all[offset..offset + bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        // SAFETY: as for reading.
        unsafe { self.start.write_bytes(0, self.layout.size()) };
        Ok(())
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
