//! The JSON of `--summary`.

use std::io::Write;

use serde::Serialize;

use crate::diagnostic::{Context, Result};
use crate::files::Replacement;

#[derive(Serialize)]
pub struct Summary {
    pub version: &'static str,
    pub family: String,
    pub method: String,
    pub device: String,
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

impl Summary {
    pub fn save(&self, mut file: Replacement) -> Result<()> {
        let json = serde_json::to_string_pretty(self).map_err(std::io::Error::other);
        json.and_then(|json| writeln!(file, "{json}")).context(|| "cannot write the summary".to_owned())?;
        file.commit()
    }
}

#[derive(Default, Serialize)]
pub struct Seconds {
    pub read: f64,
    pub generate: f64,
    pub compile: f64,
    pub simulate: f64,
    pub write: f64,
}

/// Does `work`, and adds the seconds it took to `total`.
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let started = std::time::Instant::now();
    let outcome = work();
    *total += started.elapsed().as_secs_f64();
    outcome
}
