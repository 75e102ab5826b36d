//! Stochastic runs of models with rate rules.

mod closed_forms;
mod experiments;
mod faults;
mod plain;

use crate::support::{HAS_GPU, Output, Scratch};

/// Simulates `model.xml` on the CPU, and on the GPU too where there is one. The two round differently, and so draw different
/// samples.
fn on_each_device(scratch: &Scratch, options: &str) -> Vec<Output> {
    let devices = ["cpu", "gpu"].into_iter().take(1 + usize::from(*HAS_GPU));
    devices.map(|device| scratch.run(&format!("{} --device {device}", command(options)))).collect()
}

fn command(options: &str) -> String {
    format!("run model.xml --method ssa --seed 1 {options}")
}
