//! The JSON of `--summary`.

use serde::Serialize;

#[derive(Serialize)]
pub struct Summary {
    pub version: &'static str,
    pub family: &'static str,
    pub method: String,
    pub device: &'static str,
    pub device_name: String,
    /// Those that ran, in the order of their first use.
    pub layouts: Vec<String>,
    pub seed: u64,
    /// For each set.
    pub runs: u32,
    pub sets: u64,
    pub seconds: Seconds,
    /// The family's own keys.
    pub result: serde_json::Value,
}

#[derive(Default, Serialize)]
pub struct Seconds {
    pub read: f64,
    pub generate: f64,
    pub compile: f64,
    pub simulate: f64,
    pub write: f64,
}

/// A parameter set, and the first of its runs that failed. Both count from 1.
#[derive(Serialize)]
pub struct Failed {
    pub set: u64,
    pub values: std::collections::BTreeMap<String, f64>,
    pub run: u32,
    pub time: f64,
    pub cause: String,
}

/// Does `work`, and adds the seconds it took to `total`.
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let started = std::time::Instant::now();
    let outcome = work();
    *total += started.elapsed().as_secs_f64();
    outcome
}
