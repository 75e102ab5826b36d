//! A pretend GPU for tests: the GPU layouts, built by the host compiler over `warp_emulation.h`.

use std::collections::BTreeSet;
use std::time::Duration;

use libloading::{Library, Symbol};

use super::cache::{Binary, Cache};
use super::cpu::{Cpu, open_library};
use super::{Build, Device, Kernel, Memory, Module, Shape};
use crate::diagnostic::Result;

pub struct Emulated(Cpu);

impl Emulated {
    pub fn new() -> Self {
        Self(Cpu::open(1, Cache::default()).unwrap())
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
        self.0.free_memory()
    }

    /// A few readings of the clock a thread, so that runs are parked and resumed often.
    fn ticks(&self, _: Duration) -> u64 {
        200
    }

    fn compile(&self, build: &Build) -> Result<Binary> {
        let lines = build.files.values().flat_map(|text| text.lines());
        let kernels: BTreeSet<_> =
            lines.filter_map(|line| line.strip_prefix("CF_KERNEL(")?.split(',').next()).collect();
        let mut main = format!("#include \"warp_emulation.h\"\n#include \"{}\"\n", build.main);
        main.extend(kernels.iter().map(|kernel| format!("EMULATE({kernel})\n")));
        let mut files = build.files.clone();
        files.insert(
            "warp_emulation.h".to_owned(),
            include_str!("../../tests/native/warp_emulation.h").to_owned(),
        );
        files.insert("emulated.cpp".to_owned(), main);
        self.0.compile(&Build { files: &files, main: "emulated.cpp", defines: build.defines.clone() })
    }

    fn load(&self, binary: &Binary) -> Result<Box<dyn Module + '_>> {
        Ok(Box::new(open_library(binary)?))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory + '_>> {
        self.0.allocate(bytes)
    }
}

struct Function<'a> {
    entry: Symbol<'a, unsafe extern "C" fn(*const u64, u32, u32)>,
    threads_a_run: usize,
    runs_a_block: usize,
}

impl Module for Library {
    fn kernel(&self, name: &str, shape: Shape) -> Result<Box<dyn Kernel + '_>> {
        // SAFETY: `EMULATE` gives it this signature.
        let entry = unsafe { self.get(format!("emulate_{name}").as_str()) }.unwrap();
        let threads_a_run = shape.threads_a_run as usize;
        Ok(Box::new(Function {
            entry,
            threads_a_run,
            runs_a_block: (shape.runs_a_block as usize).min(64 / threads_a_run),
        }))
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
