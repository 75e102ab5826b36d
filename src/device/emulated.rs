//! A pretend GPU for tests: the GPU layouts, built by the host compiler over `warp_emulation.h`.
//!
//! In debug builds, `CYTOFORGE_EMULATE_GPU=1` puts it in the place of the GPU, and
//! `CYTOFORGE_EMULATE_MEMORY=BYTES` makes it a small card. `CYTOFORGE_EMULATE_GPU=N` makes it N cards.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use libloading::{Library, Symbol};

use super::cache::{Binary, Cache};
use super::cpu::{Cpu, write_exported};
use super::features::NewFeatures;
use super::nvrtc::Nvrtc;
use super::{Build, CompileControl, Device, Kernel, Launch, Memory, Module, OptLevel, Sequence, Shape};
use crate::diagnostic::{Context, Result};

pub struct Emulated {
    cpu: Cpu,
    /// If NVRTC is installed, each build must compile with it too.
    nvrtc: Option<(Nvrtc, Cache)>,
    free_bytes: AtomicUsize,
}

impl Emulated {
    #[cfg(test)]
    pub fn new() -> Self {
        Self { cpu: Cpu::open(Cache::default()).unwrap(), nvrtc: None, free_bytes: usize::MAX.into() }
    }

    pub fn if_asked(cache: &Cache) -> Result<Option<Self>> {
        if std::env::var_os("CYTOFORGE_EMULATE_GPU").is_none() {
            return Ok(None);
        }
        let nvrtc = match Nvrtc::find(None, &[]) {
            Err(missing) if std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_some() => return Err(missing.into()),
            found => found.ok().map(|nvrtc| (nvrtc, cache.clone())),
        };
        let memory = std::env::var("CYTOFORGE_EMULATE_MEMORY").ok().and_then(|bytes| bytes.parse().ok());
        Ok(Some(Self {
            cpu: Cpu::open(cache.clone())?,
            nvrtc,
            free_bytes: memory.unwrap_or(usize::MAX).into(),
        }))
    }
}

impl Device for Emulated {
    fn is_gpu(&self) -> bool {
        true
    }

    fn name(&self) -> String {
        "emulated GPU".to_owned()
    }

    fn units(&self) -> usize {
        1
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.cpu.free_memory()?.min(self.free_bytes.load(Relaxed)))
    }

    fn shared_bytes(&self) -> usize {
        227 << 10
    }

    /// A launch lasts only a few readings of the clock for each thread, so that runs are suspended and resumed often.
    fn ticks(&self, _: Duration) -> u64 {
        200
    }

    fn compile(&self, build: &Build, control: CompileControl) -> Result<Binary> {
        if let Some((nvrtc, cache)) = &self.nvrtc {
            nvrtc.check_syntax(cache, build, 90)?;
            if !nvrtc.tests_check_syntax_only()
                && let Some(features) = NewFeatures::of(build, cache)
            {
                nvrtc.compile_cached(cache, build, 90, control)?;
                features.record();
            }
        }
        let main = format!("#include \"warp_emulation.h\"\n#include \"{}\"\n", build.main);
        let mut files = build.files.clone();
        files.insert(
            "warp_emulation.h".to_owned(),
            include_str!("../../tests/native/warp_emulation.h").to_owned(),
        );
        files.insert("emulated.cpp".to_owned(), main);
        self.cpu.compile(
            &Build { files: &files, main: "emulated.cpp", defines: build.defines.clone(), ..*build },
            CompileControl { opt_level: OptLevel::Quick, ..control },
        )
    }

    fn load(&self, binary: &Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(self.cpu.open_library(binary)?))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory + '_>> {
        let memory = self.cpu.allocate(bytes)?;
        let taken = self.free_bytes.try_update(Relaxed, Relaxed, |free| free.checked_sub(bytes));
        taken.map_err(|free| super::fallback::card_is_full(bytes, free))?;
        Ok(Box::new(Counted { memory, bytes, free: &self.free_bytes }))
    }
}

/// Memory that counts as free again when it is dropped.
struct Counted<'a> {
    memory: Box<dyn Memory + 'a>,
    bytes: usize,
    free: &'a AtomicUsize,
}

impl Memory for Counted<'_> {
    fn address(&self) -> u64 {
        self.memory.address()
    }

    fn read_bytes(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        self.memory.read_bytes(offset, into)
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.memory.write_at(offset, bytes)
    }

    fn clear(&mut self) -> Result<()> {
        self.memory.clear()
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.free.fetch_add(self.bytes, Relaxed);
    }
}

/// The signature of a `CF_KERNEL` under emulation. It takes the job, the number of blocks, and the threads of each.
type Entry<'a> = Symbol<'a, unsafe extern "C" fn(*const u64, u32, u32)>;

fn entry<'a>(library: &'a Library, name: &str) -> Result<Entry<'a>> {
    // SAFETY: the emulation gives every kernel this signature.
    unsafe { library.get(format!("emulate_{name}").as_str()) }
        .context(|| format!("the program has no kernel `{name}`"))
}

impl Sequence for Vec<(Entry<'_>, Launch)> {
    unsafe fn start(&self) -> Result<()> {
        for (entry, launch) in self {
            assert!(launch.blocks > 0 && (1..=1024).contains(&launch.threads), "{launch:?}");
            // SAFETY: the caller vouches for the job.
            unsafe { entry(launch.job.as_ptr(), launch.blocks, launch.threads) };
        }
        Ok(())
    }
}

struct Function<'a> {
    entry: Entry<'a>,
    threads_a_run: usize,
    runs_a_block: usize,
}

impl Module for Library {
    fn kernel(&self, name: &str, shape: Shape) -> Result<Box<dyn Kernel + '_>> {
        let threads_a_run = shape.threads_a_run as usize;
        let runs_a_block = (shape.runs_a_block as usize).min(64 / threads_a_run).max(1);
        Ok(Box::new(Function { entry: entry(self, name)?, threads_a_run, runs_a_block }))
    }

    fn record(&self, launches: &[Launch]) -> Result<Box<dyn Sequence + '_>> {
        let calls = launches.iter().map(|launch| Ok((entry(self, &launch.kernel)?, launch.clone())));
        Ok(Box::new(calls.collect::<Result<Vec<_>>>()?))
    }

    fn write_global(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_exported(self, name, bytes)
    }
}

impl Kernel for Function<'_> {
    fn capacity(&self) -> usize {
        2 * self.runs_a_block
    }

    unsafe fn launch(&self, runs: usize, job: &[u64]) -> Result<()> {
        let (blocks, threads) = (runs.div_ceil(self.runs_a_block), self.runs_a_block * self.threads_a_run);
        // SAFETY: the caller vouches for the job.
        unsafe { (self.entry)(job.as_ptr(), blocks as u32, threads as u32) };
        Ok(())
    }
}
