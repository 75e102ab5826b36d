//! The file of `save-state`: the state in which each run of a job has ended. `docs/protocols.md` gives the format. Later
//! releases must open such files, so any change needs a new [`FORMAT`], with the old one still readable.

use std::io::Write;
use std::path::Path;

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::parts::{ResultChunk, TableSchema};
use super::shards::frames::FrameWriter;
use super::shards::{self, Frames, ReadError, records};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::files::Replacement;

const FORMAT: u64 = 1;
/// A file's first line is this text followed by the format's number.
const NAME: &str = "cytoforge state ";
/// The states of all runs are gathered in memory.
pub const MAX_RUNS: u64 = 100_000_000;

/// What a family says of the states that its runs end in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StateLayout {
    /// The time or the step at which the runs end.
    pub clock: f64,
    /// The names whose values the records hold. A continuing job cannot give them initial values.
    pub held: Vec<String>,
    /// Assignments of changes that have shaped the program. A continuing job gets them too, at no time, so that it stores
    /// what they have set and knows the names that they read. A model that takes steps gives only the parameters' names.
    pub changed: Vec<String>,
    /// Whatever else the family needs to read a record.
    pub detail: serde_json::Value,
}

/// The job that has saved the states.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StateHeader {
    pub family: String,
    pub method: String,
    /// A hash of the model's files, if the job had them.
    pub model: Option<String>,
    pub seed: u64,
    /// How many jobs have led to these states, each continuing the one before.
    pub legs: u64,
    pub has_independent_streams: bool,
    pub set: Vec<(String, f64)>,
    /// How many consecutive sets, and how many of the last swept names, were drawn.
    pub drawn: Option<(u64, usize)>,
    /// The changes that were made at the very end, which a continuing job does not repeat.
    pub last_changes: Vec<String>,
    pub layout: StateLayout,
}

/// The parameter sets and runs that have a state.
#[derive(Serialize, Deserialize)]
pub struct Extent {
    pub swept: Vec<String>,
    pub labels: Labels,
    pub sets: u64,
    pub runs: u32,
}

pub struct SavedState {
    pub header: StateHeader,
    pub extent: Extent,
    /// The swept values of each set, one set after another.
    pub values: Vec<f64>,
    /// How many times the job that continues these sets goes through them.
    pub passes: u64,
    /// Where each run's record ends among the words. The runs of a set that has failed have empty records.
    ends: Vec<u64>,
    words: Vec<u64>,
}

impl SavedState {
    /// A job's states before any of its chunks.
    pub fn new(header: StateHeader, schema: &TableSchema) -> Self {
        let (swept, labels) = (schema.swept.clone(), schema.labels.clone());
        let extent = Extent { swept, labels, sets: schema.sets, runs: schema.runs };
        Self { header, extent, values: Vec::new(), passes: 1, ends: Vec::new(), words: Vec::new() }
    }

    /// The names that the job has set or swept.
    pub fn given_names(&self) -> impl Iterator<Item = &String> {
        self.header.set.iter().map(|given| &given.0).chain(&self.extent.swept)
    }

    /// The record from which a run starts, in a job of `sets` sets that continues this one. In each pass a saved set
    /// has become equally many consecutive sets, and a saved set's only run may have become many.
    pub fn record_for(&self, set: u64, sets: u64, run: u32) -> &[u64] {
        let Extent { sets: saved_sets, runs, .. } = self.extent;
        let saved_set = set / (sets / self.passes / saved_sets) % saved_sets;
        let index = (saved_set * u64::from(runs) + u64::from(run % runs)) as usize;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.words[start as usize..self.ends[index] as usize]
    }

    /// Takes the job's chunks in order. The result is the same wherever the job was cut into parts.
    pub fn take(&mut self, chunk: &ResultChunk) {
        let runs = u64::from(self.extent.runs);
        match chunk {
            ResultChunk::States { run, swept, lengths, words } => {
                self.note_values(run / runs, swept);
                let mut rest = &words[..];
                for (run, &length) in (*run as usize..).zip(lengths) {
                    let record;
                    (record, rest) = rest.split_at(length as usize);
                    if run >= self.ends.len() {
                        self.skip_to(run as u64);
                        self.words.extend_from_slice(record);
                        self.ends.push(self.words.len() as u64);
                    }
                }
            }
            ResultChunk::Failed(failed) => {
                self.note_values(failed.set, &failed.swept);
                self.ends.truncate((failed.set * runs) as usize);
                self.words.truncate(self.ends.last().map_or(0, |&end| end as usize));
                self.skip_to((failed.set + 1) * runs);
            }
            _ => {}
        }
    }

    fn note_values(&mut self, first_set: u64, values: &[f64]) {
        self.values.resize(first_set as usize * self.extent.swept.len(), f64::NAN);
        self.values.extend_from_slice(values);
    }

    fn skip_to(&mut self, run: u64) {
        self.ends.resize(run as usize, self.words.len() as u64);
    }

    pub fn save(&self, mut file: Replacement, path: &Path) -> Result<()> {
        assert!(self.is_valid(), "a driver reports the state of every run that has succeeded");
        let mut write = || {
            let mut frames = FrameWriter::new(&mut file, &format!("{NAME}{FORMAT}\n"))?;
            let (header, extent) = (serde_json::to_vec(&self.header)?, serde_json::to_vec(&self.extent)?);
            let lists =
                [&header, &extent, cast_slice(&self.values), cast_slice(&self.ends), cast_slice(&self.words)];
            records::put(&mut frames, b'E', &[], &lists)?;
            frames.flush()
        };
        write().map_err(|error| Failure::of_writing(&path.display().to_string(), &error))?;
        file.commit()
    }

    /// None if the file is of another kind, as the state files of FLAME are.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        match shards::open(path, NAME, FORMAT).and_then(Self::read) {
            Ok(state) => Ok(Some(state)),
            Err(ReadError::OtherKind | ReadError::Unnamed) => Ok(None),
            Err(ReadError::CutShort | ReadError::Damaged) => {
                let error =
                    Diagnostic::error(format!("{} is damaged: it is not as it was written", path.display()));
                Err(error.help("copy it again, or repeat the run that saved it").into())
            }
            Err(error) => Err(error.failure(path)),
        }
    }

    fn read(mut frames: Frames) -> Result<Self, ReadError> {
        let source = &mut frames;
        let kind: u8 = records::take(source)?;
        let (header, extent) = (records::json(source)?, records::json(source)?);
        let (values, ends, words) = (records::list(source)?, records::list(source)?, records::list(source)?);
        let state = Self { header, extent, values, passes: 1, ends, words };
        (kind == b'E' && state.is_valid() && frames.is_at_end()?).then_some(state).ok_or(ReadError::Damaged)
    }

    fn is_valid(&self) -> bool {
        let Extent { swept, labels, sets, runs } = &self.extent;
        let has = |length: usize, each: u64| sets.checked_mul(each) == Some(length as u64);
        has(self.values.len(), swept.len() as u64)
            && has(self.ends.len(), u64::from(*runs))
            && (*sets == 1 || !swept.is_empty())
            && (self.header.drawn).is_none_or(|drawn| sets.is_multiple_of(drawn.0) && drawn.1 <= swept.len())
            && self.ends.is_sorted()
            && self.ends.last() == Some(&(self.words.len() as u64))
            && labels.rows.iter().all(|row| row.len() == labels.names.len())
            && self.header.layout.clock >= 0.0
    }
}
