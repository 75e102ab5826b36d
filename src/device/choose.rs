//! Picks the device for a job.

use clap::ValueEnum;

use super::Device;
use super::cache::Cache;
use super::cpu::Cpu;
use super::gpu::{Card, Gpu};
use super::nvrtc::Nvrtc;
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Wish {
    /// Whichever should finish first
    Auto,
    Gpu,
    Cpu,
}

pub struct Choice {
    pub device: Box<dyn Device>,
    /// Why `auto` took it.
    pub reason: Option<&'static str>,
    pub warnings: Vec<Diagnostic>,
}

/// `suits_gpu` says whether the job has work enough for a GPU to finish first.
pub fn choose(wish: Wish, threads: usize, suits_gpu: bool) -> Result<Choice> {
    let (cache, warning) = Cache::open();
    let mut warnings: Vec<_> = warning.into_iter().collect();
    #[cfg(debug_assertions)]
    if wish == Wish::Gpu
        && let Some(emulated) = super::emulated::Emulated::if_asked(&cache)?
    {
        return Ok(Choice { device: Box::new(emulated), reason: None, warnings });
    }
    let cpu = || -> Result<Box<dyn Device>> { Ok(Box::new(Cpu::open(threads, cache.clone())?)) };
    let gpu =
        |card, nvrtc| -> Result<Box<dyn Device>> { Ok(Box::new(Gpu::open(card, nvrtc, cache.clone())?)) };
    let (device, reason) = match wish {
        Wish::Cpu => (cpu()?, None),
        Wish::Gpu => {
            let card = Card::find()?;
            let nvrtc = Nvrtc::find(Some(&card))?;
            (gpu(card, nvrtc)?, None)
        }
        Wish::Auto => match (!suits_gpu).then(cpu) {
            Some(Ok(device)) => (device, Some("the job is too small to gain from a GPU")),
            _ => match Card::find().map(|card| (Nvrtc::find(Some(&card)), card)) {
                Err(_) => (cpu()?, Some("no GPU was found")),
                Ok((Err(missing), card)) => {
                    let message = format!(
                        "the {} cannot be used, so the CPU runs this: {}",
                        card.name, missing.message
                    );
                    warnings.push(Diagnostic { help: missing.help, ..Diagnostic::warning(message) });
                    (cpu()?, Some("there is no usable NVRTC"))
                }
                Ok((Ok(nvrtc), card)) if suits_gpu => (gpu(card, nvrtc)?, Some("it should finish first")),
                Ok((Ok(nvrtc), card)) => (gpu(card, nvrtc)?, Some("no C++ compiler was found")),
            },
        },
    };
    Ok(Choice { device, reason, warnings })
}
