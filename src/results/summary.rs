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
    pub runs: u32,
    pub seconds: Seconds,
    pub result: Totals,
}

#[derive(Default, Serialize)]
pub struct Seconds {
    pub read: f64,
    pub generate: f64,
    pub compile: f64,
    pub simulate: f64,
    pub write: f64,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Totals {
    Stochastic { events: u64 },
}

/// Does `work`, and adds the seconds it took to `total`.
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let started = std::time::Instant::now();
    let outcome = work();
    *total += started.elapsed().as_secs_f64();
    outcome
}
