//! Picks the device for a job, and keeps open the devices that have been used.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::cache::Cache;
use super::card::Card;
use super::cpu::Cpu;
use super::fallback::{self, fault_of_card, lacks_memory};
use super::gpu::{Context, Gpu};
use super::nvrtc::Nvrtc;
use super::per_process::PerProcess;
use super::{Device, locked};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::keyword::{EnumMessage, VariantArray};

/// With fewer bytes free than these, `auto` takes a card to be full.
const LEAST_FREE_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum DevicePreference {
    /// Whichever should finish first
    #[default]
    Auto,
    Gpu,
    Cpu,
}

pub struct Choice {
    pub device: Arc<dyn Device>,
    /// Why `auto` took this device.
    pub reason: Option<&'static str>,
    pub warnings: Vec<Diagnostic>,
}

impl Choice {
    /// Whether `auto` has taken the GPU, so that the CPU may take its place.
    pub fn is_gpu_by_auto(&self) -> bool {
        self.device.is_gpu() && self.reason.is_some()
    }
}

/// Shared between threads, and safe to use after `fork`.
#[derive(Default)]
pub struct Devices {
    /// Folders of Python packages, in which NVRTC is looked for first.
    pub package_folders: Vec<PathBuf>,
    opened: PerProcess<Opened>,
    /// The id of the process that started the CUDA driver, or 0. The driver does not work in that process's children.
    driver_owner: AtomicU32,
}

#[derive(Default)]
struct Opened {
    cache: OnceLock<(Cache, Option<Diagnostic>)>,
    cpu: Mutex<Option<Arc<Cpu>>>,
    gpu: Mutex<Option<Arc<dyn Device>>>,
    /// Why there is no usable GPU, so that `auto` does not search again in every call.
    no_gpu: OnceLock<NoGpu>,
}

#[derive(Clone)]
struct NoGpu {
    /// For a job that demands the GPU.
    error: Diagnostic,
    /// For a job that takes the CPU in its place.
    reason: &'static str,
    warning: Option<Diagnostic>,
    /// False if the card is busy or full, which it may no longer be at the next call.
    is_lasting: bool,
}

impl NoGpu {
    fn unusable(card: &str, error: Diagnostic, reason: &'static str) -> Box<Self> {
        Box::new(Self { warning: Some(fallback::warning(card, &error)), error, reason, is_lasting: true })
    }

    fn busy(card: &str, failure: Failure) -> Box<Self> {
        let error = failure.diagnostics()[0].clone();
        Box::new(Self { is_lasting: false, ..*Self::unusable(card, error, "the GPU is not available") })
    }
}

impl Devices {
    /// `needed` is None if the job has too little work for any GPU to finish first, and otherwise the least
    /// [`Device::double_speed`] with which one does. The device is made current on the calling thread.
    pub fn choose(&self, preference: DevicePreference, needed: Option<f64>) -> Result<Choice> {
        let mut warnings = Vec::from_iter(self.cache().1.clone());
        let (device, reason): (Arc<dyn Device>, _) = match preference {
            DevicePreference::Cpu => (self.cpu()?, None),
            DevicePreference::Gpu => (self.demanded_gpu()?, None),
            DevicePreference::Auto => match needed.is_none().then(|| self.cpu()) {
                Some(Ok(device)) => (device, Some("the job is too small to gain from a GPU")),
                _ => match self.gpu_if_any() {
                    Ok(gpu) if needed.is_some_and(|needed| gpu.double_speed() >= needed) => {
                        (gpu, Some("it should finish first"))
                    }
                    Ok(gpu) => match self.cpu() {
                        Ok(cpu) => (cpu, Some("the GPU is too slow in double precision")),
                        Err(_) => (gpu, Some("no C++ compiler was found")),
                    },
                    Err(missing) => {
                        warnings.extend(missing.warning);
                        (self.cpu()?, Some(missing.reason))
                    }
                },
            },
        };
        device.make_current()?;
        warnings.extend(self.cpu_warning(&*device));
        Ok(Choice { device, reason, warnings })
    }

    /// The CPU, for a job that `auto` has given to the card named `gpu`, and that has failed there through a fault of the card.
    /// Any other failure is given back.
    pub fn cpu_after(&self, gpu: &str, failure: Failure) -> Result<Choice> {
        let Some((fault, Ok(cpu))) = fault_of_card(&failure).map(|fault| (fault, self.cpu())) else {
            return Err(failure);
        };
        let warnings = [fallback::warning(gpu, fault)].into_iter().chain(cpu.warning()).collect();
        Ok(Choice { device: cpu, reason: Some("the GPU could not take the job"), warnings })
    }

    fn cpu_warning(&self, chosen: &dyn Device) -> Option<Diagnostic> {
        locked(&self.opened.get().cpu).as_ref().filter(|_| !chosen.is_gpu())?.warning()
    }

    /// False once a kernel has faulted: the GPU's context then refuses all work for as long as the process lives.
    pub fn are_usable(&self) -> bool {
        let gpu = locked(&self.opened.get().gpu).clone();
        gpu.is_none_or(|gpu| gpu.make_current().and_then(|()| gpu.wait()).is_ok())
    }

    pub fn cpu(&self) -> Result<Arc<Cpu>> {
        match &mut *locked(&self.opened.get().cpu) {
            Some(cpu) => Ok(cpu.clone()),
            unopened => Ok(unopened.insert(Arc::new(Cpu::open(self.cache().0.clone())?)).clone()),
        }
    }

    fn cache(&self) -> &(Cache, Option<Diagnostic>) {
        self.opened.get().cache.get_or_init(Cache::open)
    }

    fn demanded_gpu(&self) -> Result<Arc<dyn Device>> {
        #[cfg(debug_assertions)]
        if let unopened @ None = &mut *locked(&self.opened.get().gpu)
            && let Some(emulated) = super::emulated::Emulated::if_asked(&self.cache().0)?
        {
            *unopened = Some(Arc::new(emulated));
        }
        Ok(self.open_gpu(None).map_err(|missing| missing.error)?)
    }

    fn gpu_if_any(&self) -> Result<Arc<dyn Device>, Box<NoGpu>> {
        let opened = self.opened.get();
        if let Some(missing) = opened.no_gpu.get().filter(|_| locked(&opened.gpu).is_none()) {
            return Err(Box::new(missing.clone()));
        }
        self.open_gpu(Some(LEAST_FREE_BYTES)).inspect_err(|missing| {
            if missing.is_lasting {
                opened.no_gpu.get_or_init(|| (**missing).clone());
            }
        })
    }

    /// Fails if the card has fewer than `least_free` bytes free.
    fn open_gpu(&self, least_free: Option<usize>) -> Result<Arc<dyn Device>, Box<NoGpu>> {
        let check_room = |card: &str, free: &dyn Fn() -> Result<usize>| {
            let check = |least| match free()? {
                free if free >= least => Ok(()),
                free => Err(lacks_memory(format!("only {} MiB of its memory are free", free >> 20)).into()),
            };
            least_free.map_or(Ok(()), check).map_err(|failure| NoGpu::busy(card, failure))
        };
        let mut opened = locked(&self.opened.get().gpu);
        if let Some(gpu) = &*opened {
            check_room(&gpu.name(), &|| gpu.make_current().and_then(|()| gpu.free_memory()))?;
            return Ok(gpu.clone());
        }
        let card = self.find_card()?;
        // Making the card's context takes long, and so does loading NVRTC.
        let (context, nvrtc) = std::thread::scope(|scope| {
            let starting = std::thread::Builder::new().spawn_scoped(scope, || Context::of(&card));
            let nvrtc = Nvrtc::find(Some(&card), &self.package_folders);
            let started = starting.ok().and_then(|thread| thread.join().ok());
            (started.unwrap_or_else(|| Context::of(&card)), nvrtc)
        });
        let nvrtc = nvrtc.map_err(|error| NoGpu::unusable(&card.name, error, "there is no usable NVRTC"));
        let context = match context {
            Ok(context) => context,
            Err(failure) => return Err(nvrtc.err().unwrap_or_else(|| NoGpu::busy(&card.name, failure))),
        };
        let free = || context.make_current().and_then(|()| card.driver.free_memory());
        match nvrtc.and_then(|nvrtc| check_room(&card.name, &free).map(|()| nvrtc)) {
            Ok(nvrtc) => {
                Ok(opened.insert(Arc::new(Gpu::new(card, context, nvrtc, self.cache().0.clone()))).clone())
            }
            Err(missing) => {
                // SAFETY: nothing else has the context.
                unsafe { context.release(&card) };
                Err(missing)
            }
        }
    }

    fn find_card(&self) -> Result<Card, Box<NoGpu>> {
        if ![0, std::process::id()].contains(&self.driver_owner.load(Ordering::Relaxed)) {
            let error = Diagnostic::error(
                "CUDA does not work in a process that was forked after its parent used the GPU",
            )
            .help("start the processes with `spawn` or `forkserver`, use threads, or pass `‹device cpu›`");
            return Err(NoGpu::unusable("GPU", error, "the GPU belongs to the parent process"));
        }
        let card = Card::find().map_err(|error| NoGpu {
            error,
            reason: "no GPU was found",
            warning: None,
            is_lasting: true,
        })?;
        self.driver_owner.store(std::process::id(), Ordering::Relaxed);
        Ok(card)
    }
}
