//! The header of a shard: its job, its share of that job, and the schema of the table.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::results::parts::{TableSchema, Total};
use crate::results::states::StateHeader;
use crate::results::summary::Origin;

#[derive(Clone, Serialize, Deserialize)]
pub struct ShardHeader {
    pub job: Job,
    pub shard: Shard,
    /// `device` and `device_name` are as in the summary.
    pub device: String,
    pub device_name: String,
    /// What decides the last digits of a CPU's results, in words. The first release did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arithmetic: Option<String>,
    /// The kernel layout, where another would round differently, as for ODEs. The first release did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<String>,
    /// A hash of the files that the model loads when it runs, such as graphs. Empty if there are none.
    pub attachments: String,
    #[serde(rename = "form")]
    pub schema: TableSchema,
    /// The initial totals, before any run.
    pub totals: Total,
    /// Given if the shard also holds the states in which its runs have ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<StateHeader>,
    /// The first release did not record it.
    #[serde(default)]
    pub origin: Origin,
}

/// All that decides the results, as far as the command line and the program show it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub version: String,
    pub family: String,
    pub method: String,
    pub seed: u64,
    pub runs: u32,
    /// The values of other options as they were typed, by name.
    pub options: BTreeMap<String, Vec<String>>,
    /// A hash of the emitted program.
    pub program: String,
    /// A hash of the parameter sets and the state file.
    pub inputs: String,
    /// A hash of the user's files from which the program is made. The first release did not record it.
    #[serde(default)]
    pub model: Option<String>,
}

impl Job {
    /// Describes the first option in which this job differs from the other.
    pub fn other_option(&self, their: &Job) -> Option<String> {
        let spelt = |job: &Job, name: &str| match job.options.get(name) {
            Some(values) if values.is_empty() => format!("`‹{name}›`"),
            Some(values) => format!("`‹{name}› {}`", values.join(&format!(" ‹{name}› "))),
            None => format!("the default of ‹{name}›"),
        };
        let options = self.options.keys().chain(their.options.keys());
        let values = [
            (format!("the method `{}`", self.method), format!("the method `{}`", their.method)),
            (format!("the seed {}", self.seed), format!("the seed {}", their.seed)),
            (format!("`‹runs {}›`", self.runs), format!("`‹runs {}›`", their.runs)),
        ];
        let mut values =
            values.into_iter().chain(options.map(|name| (spelt(self, name), spelt(their, name))));
        values.find(|pair| pair.0 != pair.1).map(|pair| format!("{}, and not {}", pair.0, pair.1))
    }

    /// Whether the two come from versions of Cytoforge that may write different programs for one model.
    fn is_from_another_version(&self, other: &Job) -> bool {
        self.version != other.version || self.model.is_some() != other.model.is_some()
    }

    /// Whether the jobs are known to differ in their model. The first release's jobs cannot be compared with later ones.
    fn has_another_model(&self, other: &Job) -> bool {
        match self.is_from_another_version(other) {
            true => self.model.as_ref().zip(other.model.as_ref()).is_some_and(|(own, their)| own != their),
            false => self.program != other.program,
        }
    }
}

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index)
    }

    /// This shard's share of `total` runs. Shares differ in size by one at most, and may be empty.
    pub fn of(self, total: u64) -> Range<u64> {
        let end = |index: u64| (u128::from(total) * u128::from(index)).div_ceil(self.count.into()) as u64;
        end(self.index - 1)..end(self.index)
    }

    /// Splits this shard into `ways` shards, which together have the same runs.
    pub fn split(self, ways: u64) -> impl Iterator<Item = Self> {
        (1..=ways).map(move |way| Self { index: (self.index - 1) * ways + way, count: self.count * ways })
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl ShardHeader {
    /// The earliest format that can hold the shard.
    pub(super) fn format(&self) -> u64 {
        self.schema.format().max(if self.state.is_some() { 2 } else { 1 })
    }

    pub fn runs(&self) -> Range<u64> {
        self.shard.of(self.schema.total())
    }

    /// Describes how this shard's job differs from the job of `other`. None if they are the same job.
    pub fn difference(&self, other: &ShardHeader) -> Option<String> {
        let (own, their) = (&self.job, &other.job);
        // Unlike devices may each need another layout, so `mixes_devices` only warns of that.
        let layouts = self.other_layout(other).filter(|_| self.device_name == other.device_name);
        let others = [
            (own.inputs != their.inputs, "other parameter sets or another state file"),
            (own.has_another_model(their) || own.family != their.family, "another model or program"),
            (self.attachments != other.attachments, "another graph file"),
            (self.schema != other.schema, "another table"),
            (self.state.is_some() != other.state.is_some(), "another choice of ‹save-state›"),
        ];
        let value = own.other_option(their).or(layouts.map(|(own, their)| format!("{own}, and not {their}")));
        value.or_else(|| others.into_iter().find(|other| other.0).map(|other| other.1.to_owned()))
    }

    /// Names the layouts of this shard and of `other`, if they are known to differ.
    fn other_layout(&self, other: &ShardHeader) -> Option<(String, String)> {
        let (own, their) = self.layout.as_ref().zip(other.layout.as_ref())?;
        (own != their).then(|| (format!("`‹layout {own}›`"), format!("`‹layout {their}›`")))
    }

    /// A warning if this shard, which is at `path`, and `other` come from different versions of Cytoforge with
    /// different programs.
    pub fn mixes_versions(&self, other: &ShardHeader, path: &Path) -> Option<Diagnostic> {
        let (own, their) = (&self.job, &other.job);
        (own.is_from_another_version(their) && own.program != their.program).then(|| {
            let doubt = match own.model.is_some() && their.model.is_some() {
                true => "",
                false => ", and it cannot be checked that the model is the same",
            };
            let message = format!("{} is from another version of Cytoforge than the other runs{doubt}", path.display());
            Diagnostic::warning(message)
                .help("all runs are used; make them all anew if the model has changed, or to get this version's numbers")
        })
    }

    /// A warning if this shard and `other` ran on different kinds of device, with unlike arithmetic, or on unlike devices
    /// in different layouts.
    pub fn mixes_devices(&self, other: &ShardHeader) -> Option<Diagnostic> {
        let devices = [self, other].map(|header| (&header.device[..], header.arithmetic.as_deref()));
        if let Some(warning) = super::mixed_devices(devices) {
            return Some(warning);
        }
        self.other_layout(other).map(|(own, their)| {
            Diagnostic::warning(format!("some runs were made with {own}, and some with {their}"))
                .help("all are valid, but need not match one layout's to the last digit")
        })
    }
}
