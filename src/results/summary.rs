//! The JSON of the `summary` option.

use std::io::Write;

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::parts::{Axis, Columns, TableSchema};
use super::population::Bars;
use crate::diagnostic::options::{Spelling, spell};
use crate::diagnostic::{Context, Result};
use crate::files::Replacement;

#[derive(Serialize)]
pub struct Summary {
    pub version: &'static str,
    pub family: String,
    pub method: String,
    pub device: String,
    pub device_name: String,
    /// The kernel layouts that ran, in the order of their first use.
    pub layouts: Vec<String>,
    pub seed: u64,
    /// The number of runs of each parameter set.
    pub runs: u32,
    pub sets: u64,
    pub seconds: Seconds,
    /// The family's own keys.
    pub result: serde_json::Value,
    #[serde(flatten)]
    pub detail: Detail,
}

/// What a job was made from. Shards record it, so that `merge` can put it in the summary.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The words of the command line, if there was one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// A hash of the text of the model's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_hash: Option<String>,
    /// The unit of time that the model declares.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_unit: Option<String>,
}

/// What `report` needs apart from the table. Fields that are not known are left out of the JSON.
#[derive(Clone, Default, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub origin: Origin,
    /// The interval between reported steps, or 0 if they were listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<u64>,
    /// The step at which runs have started from a saved state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_step: Option<u64>,
    /// Whether the step at which a run ends has a row, whatever `every` is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub last_row: bool,
    /// The number of membranes in the first run: at its first and last steps, and at each reported step where it has
    /// changed.
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub membranes_by_step: std::collections::BTreeMap<u64, u64>,
    /// The literals of a formula's solution.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assignment: Vec<i32>,
    /// The names of the table's measures, if it has no times.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<String>,
    /// How many consecutive parameter sets share their rows of the table, if sets are taken together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pooled_sets: Option<u64>,
    /// The distribution of each measure, if the table is one row of their statistics.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub histograms: Vec<Bars>,
    /// Given if the table was written to a file or a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Fingerprint>,
    /// What has decided the last digits of a fit on the CPU, for the headers of its shard and checkpoint.
    #[serde(skip)]
    pub arithmetic: Option<String>,
}

impl Detail {
    /// Sets the fields that describe a job's table.
    pub fn describe(&mut self, schema: &TableSchema) {
        self.last_row = schema.axis.last().is_some();
        self.pooled_sets =
            (schema.shown_swept() != schema.swept || schema.sobol.is_some()).then(|| schema.sets_per_pool());
        if let (Axis::Measures | Axis::States, Columns::Reals(all)) = (&schema.axis, &schema.columns) {
            self.measures = all.iter().map(|measure| measure.name.clone()).collect();
        }
    }
}

impl Summary {
    /// Replaces the marked options in the causes of failed sets.
    pub fn spell_options(&mut self, spelling: Spelling) {
        let failed = self.result.get_mut("failed").and_then(serde_json::Value::as_array_mut);
        for cause in failed.into_iter().flatten().filter_map(|set| set.get_mut("cause")) {
            *cause = spell(cause.as_str().unwrap_or_default(), spelling).into();
        }
    }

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

/// The literals on the `v` lines of a formula's answer.
pub fn literals(answer: &str) -> Result<Vec<i32>, std::num::ParseIntError> {
    let words =
        answer.lines().filter_map(|line| line.trim().strip_prefix('v')).flat_map(str::split_whitespace);
    words.map(str::parse).filter(|literal| *literal != Ok(0)).collect()
}
