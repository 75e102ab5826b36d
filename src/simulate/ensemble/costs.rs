//! How a GPU compares with a CPU's threads on a job, for the automatic choice of a device.
//!
//! A run's length is unknown beforehand. Wrongly choosing the GPU costs only its start-up, while wrongly choosing the CPU
//! can cost any amount of time. So the devices are compared as if runs were long, and the GPU must win by a margin. The
//! choice ignores cached code and open devices, so that results do not depend on earlier calls.

use crate::emit::reactions::{Interface, Layout};

/// A GPU must promise to be this many times as fast on few runs, to be worth starting.
const MARGIN: f64 = 3.0;

/// An H100 against one thread of a server's CPU, from the figures in docs/performance.md.
struct Ratios {
    /// How many runs a CPU thread makes while the GPU makes one.
    latency: f64,
    /// How many CPU threads the full GPU is worth.
    throughput: f64,
}

fn ratios(interface: &Interface) -> Ratios {
    let has = |layout| interface.layouts.contains(&layout);
    let (latency, throughput) = match interface.state_variables.len() {
        // A large network has only a warp for each run.
        _ if !interface.is_integrated() => (5.0, if has(Layout::Shared) { 450.0 } else { 100.0 }),
        // Sensitivities fill the CPU's vector lanes. In larger models, the sensitivities do not fit a GPU's caches.
        ..=12 if has(Layout::Warp) => (10.0, 80.0),
        _ if has(Layout::Warp) => (10.0, 35.0),
        // The CPU's vector lanes are about three times as fast as one run at a time.
        ..=12 if !has(Layout::Vector) => (5.0, 1000.0),
        _ if !has(Layout::Vector) => (60.0, 60.0),
        ..=6 => (40.0, 350.0),
        7..=60 if has(Layout::Block) => (40.0, 180.0),
        61..=130 if has(Layout::Block) => (40.0, 70.0),
        _ if has(Layout::Block) => (40.0, 40.0),
        _ => (200.0, 20.0),
    };
    Ratios { latency, throughput }
}

/// The speed that a GPU needs in order to finish the job first, where an H100 has 1.
pub fn gpu_speed_needed(interface: &Interface, runs: usize, cpu_threads: usize) -> f64 {
    let (Ratios { latency, throughput }, threads) = (ratios(interface), cpu_threads as f64);
    (MARGIN * latency * threads / runs as f64).max(threads / throughput)
}
