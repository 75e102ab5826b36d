//! The checkpoint of profiles and samples: a file that grows by the results of their steps.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use bytemuck::cast_slice;

use crate::analysis::fit::checkpoint;
use crate::analysis::fit::stored::{self, Frames, Header, JOURNAL};
use crate::analysis::uncertainty::Journal;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::{FitRequest, RunControl};
use crate::results::shards::frames::{FramePosition, FrameWriter};
use crate::results::shards::records;
use crate::simulate::checkpoint_policy::CheckpointPolicy;

/// Records wait in memory for the next checkpoint, or until they take this many bytes.
const BUFFER_BYTES: usize = 16 << 20;

pub fn path(request: &FitRequest) -> Option<PathBuf> {
    let folder = request.run.output.as_ref().filter(|_| request.uncertainty.is_any());
    folder.map(|folder| folder.join("uncertainty.checkpoint"))
}

/// The journal from which a request resumes, if there is one whose header is intact.
fn saved(request: &FitRequest) -> Result<Option<(Header, Frames)>> {
    path(request).map_or(Ok(None), |path| checkpoint::saved_at(&path, JOURNAL, request))
}

pub fn saved_seed(request: &FitRequest) -> Result<Option<u64>> {
    Ok(saved(request)?.map(|saved| saved.0.job.seed))
}

/// Removes the journal, once the fit has been saved.
pub fn discard(request: &FitRequest) {
    let _ = path(request).map(std::fs::remove_file);
}

pub struct FileJournal<'a> {
    control: &'a dyn RunControl,
    /// Given for as long as the file can be written.
    path: Option<PathBuf>,
    header: Header,
    policy: CheckpointPolicy,
    earlier: HashMap<u64, Vec<f64>>,
    /// The end of the file's last intact record, if it has one.
    end: Option<FramePosition>,
    writer: Option<FrameWriter<File>>,
    waiting: Vec<u8>,
}

impl<'a> FileJournal<'a> {
    pub fn open(request: &FitRequest, header: Header, control: &'a dyn RunControl) -> Result<Self> {
        let (path, mut earlier, mut end) = (path(request), HashMap::new(), None);
        if let Some((path, (theirs, mut frames))) = path.as_ref().zip(saved(request)?) {
            checkpoint::refuse_other(path, &theirs, &header)?;
            // A crash may have cut the file short anywhere. What is lost is computed again.
            while let Ok([key]) = records::numbers(&mut frames, b'J')
                && let Ok(numbers) = records::list(&mut frames)
            {
                earlier.insert(key, numbers);
                end = frames.position().or(end);
            }
            control.status(&format!("resuming from {}", path.display()));
        } else if let Some(path) = path.as_ref().filter(|path| path.exists()) {
            control.diagnostics(&[checkpoint::unused(path, request)]);
        }
        let policy = CheckpointPolicy::new(request.run.sharing.checkpoint, false);
        Ok(Self { control, path, header, policy, earlier, end, writer: None, waiting: Vec::new() })
    }

    /// Saves the work that has been stopped, and says how to go on.
    pub fn keep(&mut self) {
        self.save();
        if let Some(path) = self.path.as_ref().filter(|_| self.writer.is_some() || self.end.is_some()) {
            self.control.status(&format!("the same command with ‹resume› continues from {}", path.display()));
        }
    }

    /// If the file cannot be written, this warns once, and the work goes on without checkpoints.
    fn save(&mut self) {
        let started = Instant::now();
        if let Err(error) = self.append()
            && let Some(path) = self.path.take()
        {
            let warning = Diagnostic::warning(format!("cannot write {}: {error}", path.display()));
            self.control.diagnostics(&[warning.help("the fit goes on without further checkpoints")]);
        }
        self.waiting.clear();
        self.policy.checkpoint_made(started.elapsed());
    }

    fn append(&mut self) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !self.waiting.is_empty()) else { return Ok(()) };
        let writer = match (self.writer.take(), self.end) {
            (Some(writer), _) => writer,
            (None, Some(end)) => {
                let file = File::options().append(true).open(path)?;
                file.set_len(end.offset)?;
                FrameWriter::after(file, end)
            }
            (None, None) => stored::begin(File::create(path)?, JOURNAL, &self.header)?,
        };
        let writer = self.writer.insert(writer);
        writer.write_all(&self.waiting)?;
        writer.flush()?;
        writer.out.sync_data()
    }
}

impl Journal for FileJournal<'_> {
    fn recall(&mut self, key: u64) -> Option<Vec<f64>> {
        self.earlier.get(&key).cloned()
    }

    fn record(&mut self, key: u64, numbers: &[f64]) {
        if self.path.is_some() {
            records::put(&mut self.waiting, b'J', &[key], &[cast_slice(numbers)])
                .expect("memory can be written");
        }
    }

    fn progress(&mut self, fraction: f64) -> Result<()> {
        if !self.waiting.is_empty() && (self.policy.is_due() || self.waiting.len() > BUFFER_BYTES) {
            self.save();
        }
        self.control.progress(fraction);
        if self.control.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
    }
}
