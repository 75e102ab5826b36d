//! `cytoforge doctor`

use super::console::{as_flag, print};
use crate::device::cache::Cache;
use crate::device::card::Card;
use crate::device::compiler::Compiler;
use crate::device::cpu;
use crate::device::nvrtc::Nvrtc;
use crate::diagnostic::{Diagnostic, Failure, Result, count};

pub fn run(package_folders: &[std::path::PathBuf]) -> Result<()> {
    let card = Card::find();
    let nvrtc = Nvrtc::find(card.as_ref().ok(), package_folders);
    let compiler = Compiler::find();
    let (cache, uncached) = Cache::open();

    report("Cytoforge", Ok(env!("CARGO_PKG_VERSION").to_owned()))?;
    report(
        "GPU",
        card.as_ref().map(|card| {
            let (major, minor) = card.cuda_version;
            format!(
                "{}, {} MiB, compute capability {}, driver for CUDA {major}.{minor}",
                card.name,
                card.memory >> 20,
                card.capability()
            )
        }),
    )?;
    if let Ok(card) = &card {
        report("", Ok(format!("{} KiB of shared memory for a block", card.shared_bytes_a_block >> 10)))?;
        if card.has_watchdog {
            report(
                "",
                Ok("it drives a display, whose watchdog ends work that takes a few seconds at once"
                    .to_owned()),
            )?;
        }
    }
    report(
        "NVRTC",
        nvrtc
            .as_ref()
            .map(|nvrtc| format!("{}.{} at {}", nvrtc.version.0, nvrtc.version.1, nvrtc.path.display())),
    )?;
    report("CPU", Ok(format!("{}, {}", cpu::processor_name(), count(cpu::available_threads(), "thread"))))?;
    report(
        "C++ compiler",
        compiler
            .as_ref()
            .map(|compiler| format!("{}, version {}", compiler.path.display(), compiler.version)),
    )?;
    if let Ok(compiler) = &compiler {
        report("C++ flags", Ok(compiler.arguments.join(" ".as_ref()).display().to_string()))?;
        if !compiler.left_out.is_empty() {
            report("", Ok(format!("left out, as they can change results: {}", compiler.left_out.join(" "))))?;
        }
        report("Arithmetic", Ok(compiler.arithmetic.clone()))?;
    }
    report(
        "Cache",
        uncached.as_ref().map_or_else(|| Ok(cache.folder.unwrap_or_default().display().to_string()), Err),
    )?;

    print(match (card.is_ok() && nvrtc.is_ok(), compiler.is_ok()) {
        (true, true) => "\nModels can run on the GPU and on the CPU.",
        (true, false) => "\nModels can run on the GPU only.",
        (false, true) => "\nModels can run on the CPU only.",
        (false, false) => return Err(Failure::new("models can be checked and generated here, but not run")),
    })
}

fn report(subject: &str, finding: Result<String, &Diagnostic>) -> Result<()> {
    match finding {
        Ok(found) => print(&format!("{subject:14}{found}")),
        Err(missing) => {
            let missing = missing.spelt(as_flag);
            print(&format!("{subject:14}{}", missing.message))?;
            missing.help.iter().try_for_each(|help| print(&format!("{:14}help: {help}", "")))
        }
    }
}
