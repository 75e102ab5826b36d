//! What a fit's checkpoints and shards share: a first line with the format's number, then frames that hold a header and
//! the contents. `docs/clusters.md` describes frames. Any change to one of these files needs a new [`FORMAT`].

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Job;
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::files::{Replacement, hash};
pub use crate::results::shards::Frames;
use crate::results::shards::frames::FrameWriter;
use crate::results::shards::{self, ReadError, Shard, records};
use crate::results::summary::Summary;

const FORMAT: u64 = 1;
/// The first line of a file is one of these, followed by the format's number.
pub const SHARD: &str = "cytoforge fit shard ";
pub const CHECKPOINT: &str = "cytoforge fit checkpoint ";
pub const JOURNAL: &str = "cytoforge fit journal ";

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub job: shards::Job,
    pub shard: Shard,
    /// `device` and `device_name` are as in the summary.
    pub device: String,
    pub device_name: String,
    /// What decides the last digits of a CPU's results, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arithmetic: Option<String>,
}

impl Header {
    pub fn of(job: &Job, summary: &Summary) -> Self {
        let (request, search) = (job.request, &job.request.search);
        let (compile, solver) = (&request.run.compile, &request.run.reactions);
        let whole = |value: Option<u32>| value.map(f64::from);
        let numbers = [
            ("starts", whole(Some(job.size.starts))),
            ("group", whole(search.group)),
            ("max-iterations", whole(search.max_iterations)),
            ("rtol", solver.rtol),
            ("atol", solver.atol),
            ("max-step", solver.max_step),
            ("max-work", solver.max_work.map(|work| work as f64)),
        ];
        let lists = [
            ("estimate", request.estimate.clone()),
            ("set", compile.set.iter().map(|(name, value)| format!("{name}={}", number(*value))).collect()),
            ("templates", compile.templates.iter().map(|folder| folder.display().to_string()).collect()),
        ];
        let numbers = numbers.map(|(name, value)| (name, Vec::from_iter(value.map(number))));
        let given = numbers.into_iter().chain(lists).filter(|option| !option.1.is_empty());
        let mut options = BTreeMap::new();
        for (name, values) in given.chain(search.nominal.then_some(("nominal", Vec::new()))) {
            options.insert(name.to_owned(), values);
        }
        let files = hash(&Vec::from_iter(job.open.source().files().map(|file| file.text.as_bytes())));
        let whole = Self::of_whole(summary);
        let identity = shards::Job { options, program: files.clone(), model: Some(files), ..whole.job };
        Self { job: identity, shard: job.shard, ..whole }
    }

    /// The header of a fit's only shard, which need not be told from others.
    pub fn of_whole(summary: &Summary) -> Self {
        let job = shards::Job {
            version: summary.version.to_owned(),
            family: summary.family.clone(),
            method: summary.method.clone(),
            seed: summary.seed,
            runs: 1,
            options: BTreeMap::new(),
            program: String::new(),
            inputs: String::new(),
            model: None,
        };
        Self {
            job,
            shard: Shard::WHOLE,
            device: summary.device.clone(),
            device_name: summary.device_name.clone(),
            arithmetic: summary.detail.arithmetic.clone(),
        }
    }

    /// A warning if this header's results and those of `other` were computed in ways that round differently.
    pub fn mixes_devices(&self, other: &Self) -> Option<Diagnostic> {
        shards::mixed_devices([self, other].map(|header| (&header.device[..], header.arithmetic.as_deref())))
    }

    /// A hash of all that decides the objective, apart from the accuracy of its simulations.
    pub fn fingerprint(&self) -> String {
        let options = ["estimate", "set"]
            .map(|name| self.job.options.get(name).map_or(String::new(), |values| values.join(",")));
        format!("{:.16}", hash(&[&self.job.program, &options[0], &options[1]]))
    }

    /// Describes how this header's fit differs from that of `other`. None if they are the same fit.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (own, their) = (&self.job, &other.job);
        own.other_option(their)
            .or_else(|| (own.model != their.model).then(|| "another model or other data".to_owned()))
    }
}

/// Writes the first line and the header.
pub fn begin<W: Write>(out: W, kind: &str, header: &Header) -> io::Result<FrameWriter<W>> {
    let mut frames = FrameWriter::new(out, &format!("{kind}{FORMAT}\n"))?;
    records::put(&mut frames, b'H', &[], &[&serde_json::to_vec(header)?])?;
    Ok(frames)
}

/// `kind` is [`SHARD`] or [`CHECKPOINT`].
pub fn write(
    file: Replacement,
    kind: &str,
    header: &Header,
    contents: &dyn Fn(&mut FrameWriter<Replacement>) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let mut frames = begin(file, kind, header)?;
        contents(&mut frames)?;
        frames.flush().map(|()| frames.out)
    };
    write()
        .context(|| format!("cannot write the {}", kind.trim_start_matches("cytoforge fit").trim()))?
        .commit()
}

/// Gives the header, and the frames after it.
pub fn open(path: &Path, kind: &str) -> Result<(Header, Frames), ReadError> {
    let mut frames = shards::open(path, kind, FORMAT)?;
    let [] = records::numbers(&mut frames, b'H')?;
    let header: Header = records::json(&mut frames)?;
    if header.shard.is_valid() { Ok((header, frames)) } else { Err(ReadError::Damaged) }
}
