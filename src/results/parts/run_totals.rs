//! What a job reports apart from its table: totals, warnings, and the sets that failed.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{ResultChunk, TableSchema};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::results::states::SavedState;

/// The most failed sets that the summary lists. Further failures are only counted.
const MAX_LISTED_FAILURES: usize = 100_000;

/// A value of the summary's `result`, with the rule by which the values from several parts of a job are combined.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Total {
    Sum(u128),
    #[serde(rename = "most")]
    Max(u64),
    All(bool),
    /// The value from the earliest part that gives one.
    First(Value),
    /// A placeholder, which the first value from any part replaces.
    Default(Value),
    /// The number of runs in the sets that did not fail.
    Runs,
    Map(BTreeMap<String, Total>),
}

impl Default for Total {
    fn default() -> Self {
        Self::Map(BTreeMap::new())
    }
}

impl Total {
    pub fn map<K: ToString>(entries: impl IntoIterator<Item = (K, Total)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, total)| (key.to_string(), total)).collect())
    }

    /// Each key of a JSON object, as a [`Total::First`].
    pub fn firsts(object: Value) -> Self {
        let Value::Object(entries) = object else { return Self::default() };
        Self::map(entries.into_iter().map(|(key, value)| (key, Self::First(value))))
    }

    /// Makes the summary have `failed` and `failed_count` even without a sweep.
    pub fn listing_failures(mut self) -> Self {
        self.add(Self::map([("failed", Self::Default(json!([])))]));
        self
    }

    pub fn add(&mut self, later: Total) {
        match (self, later) {
            (Self::Sum(sum), Self::Sum(more)) => *sum = sum.saturating_add(more),
            (Self::Max(most), Self::Max(other)) => *most = other.max(*most),
            (Self::All(all), Self::All(other)) => *all &= other,
            (Self::Map(entries), Self::Map(more)) => {
                for (key, total) in more {
                    entries.entry(key).or_insert(Self::Default(Value::Null)).add(total);
                }
            }
            (own @ Self::Default(_), later) => *own = later,
            _ => {}
        }
    }

    fn into_json(self, runs: u64) -> Value {
        match self {
            // The summary's integers have 64 bits, and tau-leaping can count more events than that.
            Self::Sum(sum) => u64::try_from(sum).map_or(json!(sum as f64), Value::from),
            Self::Max(most) => most.into(),
            Self::All(all) => all.into(),
            Self::First(value) | Self::Default(value) => value,
            Self::Runs => runs.into(),
            Self::Map(all) => all.into_iter().map(|(key, total)| (key, total.into_json(runs))).collect(),
        }
    }
}

/// The totals of the runs since the previous checkpoint record.
#[derive(Default, Serialize, Deserialize)]
pub struct CheckpointRecord {
    /// The first run that is not done yet.
    pub end: u64,
    pub totals: Total,
    /// The kernel layouts that ran, in the order of their first use.
    pub layouts: Vec<String>,
    pub warnings: Vec<StoredDiagnostic>,
    /// The time spent simulating.
    pub seconds: f64,
}

impl CheckpointRecord {
    pub fn add_layout(&mut self, layout: String) {
        if !self.layouts.contains(&layout) {
            self.layouts.push(layout);
        }
    }

    /// Adds a warning, unless an earlier one has the same help.
    pub fn warn(&mut self, warning: Diagnostic) {
        if self.warnings.iter().all(|known| known.help != warning.help) {
            self.warnings.push(warning.into());
        }
    }
}

/// A diagnostic that can be stored in a shard. The file keeps its message and help, but not its spans.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredDiagnostic {
    message: String,
    help: Option<String>,
    #[serde(skip)]
    original: Option<Diagnostic>,
}

impl From<Diagnostic> for StoredDiagnostic {
    fn from(original: Diagnostic) -> Self {
        Self { message: original.message.clone(), help: original.help.clone(), original: Some(original) }
    }
}

impl StoredDiagnostic {
    pub fn diagnostic(self, kind: fn(String) -> Diagnostic) -> Diagnostic {
        self.original.unwrap_or_else(|| Diagnostic { help: self.help, ..kind(self.message) })
    }
}

/// A parameter set, and the first of its runs that failed. Both count from 0.
#[derive(Serialize, Deserialize)]
pub struct Failed {
    pub set: u64,
    pub swept: Vec<f64>,
    pub run: u32,
    /// The summary's `cause` and, where they are known, its `time` or `step`.
    pub facts: Value,
    pub error: StoredDiagnostic,
}

/// Accumulates the checkpoint records and the failures of a range of runs.
pub struct RunTotals<'a> {
    schema: &'a TableSchema,
    /// The runs that the totals cover.
    pub runs: Range<u64>,
    pub sum: CheckpointRecord,
    /// Gathers the runs' final states, if it is given.
    pub states: Option<SavedState>,
    failed: Vec<Failed>,
    failed_count: u64,
    last_failed: Option<u64>,
    /// How many runs belong to failed sets, counting from the start of `runs`.
    lost: u64,
}

/// What a finished job adds to the summary, with its warnings and its outcome.
pub struct JobTotals {
    pub layouts: Vec<String>,
    pub result: Value,
    pub warnings: Vec<Diagnostic>,
    pub verdict: Result<()>,
}

impl<'a> RunTotals<'a> {
    /// `totals` are the initial totals, before any run.
    pub fn new(schema: &'a TableSchema, start: u64, totals: Total) -> Self {
        let (sum, runs) = (CheckpointRecord { totals, ..CheckpointRecord::default() }, start..start);
        Self {
            schema,
            runs,
            sum,
            states: None,
            failed: Vec::new(),
            failed_count: 0,
            last_failed: None,
            lost: 0,
        }
    }

    pub fn take(&mut self, chunk: ResultChunk) {
        self.states.iter_mut().for_each(|states| states.take(&chunk));
        match chunk {
            ResultChunk::Failed(failed) if self.last_failed < Some(failed.set) => {
                let (start, end) = (self.schema.start_of(failed.set), self.schema.start_of(failed.set + 1));
                self.lost += end.saturating_sub(start.max(self.runs.start));
                self.last_failed = Some(failed.set);
                self.failed_count += 1;
                self.failed.extend((self.failed.len() < MAX_LISTED_FAILURES).then_some(failed));
            }
            ResultChunk::Done(record) => {
                self.runs.end = record.end;
                self.sum.totals.add(record.totals);
                record.layouts.into_iter().for_each(|layout| self.sum.add_layout(layout));
                for stored in record.warnings {
                    self.sum.warn(stored.diagnostic(Diagnostic::warning));
                }
                self.sum.seconds += record.seconds;
            }
            _ => {}
        }
    }

    /// The answer of a search, as text.
    pub fn answer(&self) -> &str {
        let Total::Map(totals) = &self.sum.totals else { return "" };
        match totals.get("answer") {
            Some(Total::First(text) | Total::Default(text)) => text.as_str().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn close(self) -> JobTotals {
        let lost_end = self.last_failed.map_or(0, |set| self.schema.start_of(set + 1));
        let kept = (lost_end.max(self.runs.end) - self.runs.start).saturating_sub(self.lost);
        let verdict = self.verdict();
        let mut result = match self.sum.totals.into_json(kept) {
            Value::Object(result) => result,
            _ => Map::new(),
        };
        result.remove("answer");
        let entry = |failed: Failed| {
            let mut entry = if failed.facts.is_object() { failed.facts } else { json!({}) };
            entry["values"] = self.schema.swept.iter().cloned().zip(failed.swept).collect();
            let labels = &self.schema.labels;
            if !labels.is_empty() {
                let cells = labels.of(failed.set, self.schema.sets).iter().cloned();
                entry["labels"] = labels.names.iter().cloned().zip(cells).collect();
            }
            (entry["set"], entry["run"]) = (json!(failed.set + 1), json!(u64::from(failed.run) + 1));
            entry
        };
        if !self.schema.swept.is_empty() || result.contains_key("failed") {
            result.insert("failed".to_owned(), self.failed.into_iter().map(entry).collect());
            result.insert("failed_count".to_owned(), self.failed_count.into());
        }
        let warnings = self.sum.warnings.into_iter().map(|stored| stored.diagnostic(Diagnostic::warning));
        JobTotals { layouts: self.sum.layouts, result: result.into(), warnings: warnings.collect(), verdict }
    }

    /// An error if any set failed, with the causes of the first few and the number of failures.
    fn verdict(&self) -> Result<()> {
        const SHOWN: usize = 3;
        let (failed, sets) = (self.failed_count, count(self.schema.sets as usize, "parameter set"));
        if failed == 0 {
            return Ok(());
        }
        let effect = match &self.schema.pooling {
            Some(pooling) if pooling.sets > 1 => "the statistics cover only the others",
            _ if self.schema.sobol.is_some() => "the indices that need them are `nan`",
            _ => "the table has `nan` there",
        };
        let mut total = Diagnostic::error(format!("{failed} of {sets} failed, and {effect}"));
        if failed > SHOWN as u64 {
            total = total.help("‹summary› lists them with their causes");
        }
        let causes = self.failed.iter().map(|failed| failed.error.clone().diagnostic(Diagnostic::error));
        Err(Failure::Faults(causes.take(SHOWN).chain([total]).collect()))
    }
}
