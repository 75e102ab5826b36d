//! A checkpoint is a shard that grows while the job runs. It is valid up to its last complete checkpoint record.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use super::frames::{FramePosition, FrameWriter};
use super::{ReadError, Reader, ShardHeader, first_line, records};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use crate::results::parts::ResultChunk;

/// Up to this many bytes are buffered until the next checkpoint record, so a short job never creates the file.
const BUFFER_BYTES: usize = 16 << 20;

/// A checkpoint that an earlier process left.
pub struct SavedCheckpoint {
    pub header: ShardHeader,
    path: PathBuf,
}

impl SavedCheckpoint {
    /// None if there is no such file, or if it is cut short or damaged within its header.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        match Reader::open(path) {
            Ok(reader) => Ok(Some(Self { header: reader.header, path: path.to_owned() })),
            Err(error) if error.is_absence_or_damage() => Ok(None),
            Err(ReadError::OtherKind) => Err(Failure::new(format!("{} is not a checkpoint", path.display()))),
            Err(error) => Err(error.failure(path)),
        }
    }

    /// Passes each intact chunk to `emit`. Returns a checkpoint that continues after them, and a warning if the rest of
    /// the file is damaged.
    pub fn replay(
        self,
        header: &ShardHeader,
        emit: &mut dyn FnMut(ResultChunk) -> Result<()>,
    ) -> Result<(Checkpoint, Option<Diagnostic>)> {
        let (path, attempt) = (&self.path, || format!("cannot write {}", self.path.display()));
        let file = File::options().append(true).open(path).context(attempt)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Failure::new(format!("{} belongs to a run that is still going", path.display())));
        }
        let open = || Reader::open(path).map_err(|error| error.failure(path));
        let (mut reader, mut good) = (open()?, None);
        let is_damaged = loop {
            match reader.next() {
                Ok(Some(_)) => good = reader.position().or(good),
                Err(error @ ReadError::Unreadable(_)) => return Err(error.failure(path)),
                Ok(None) => break false,
                // Every checkpoint ends before its last run, but an intact one ends with a whole frame.
                Err(ReadError::CutShort) => {
                    break reader.frames.offset() < file.metadata().context(attempt)?.len();
                }
                Err(_) => break true,
            }
        };
        let damage = is_damaged.then(|| {
            Diagnostic::warning(format!(
                "{} is damaged after byte {}",
                path.display(),
                good.map_or(0, |good| good.offset)
            ))
            .help("the runs before the damage are kept, and the others are made again")
        });
        let mut checkpoint = Checkpoint::new(path.clone(), header);
        let Some(good) = good else { return Ok((checkpoint, damage)) };
        let mut reader = open()?;
        while reader.position() != Some(good) {
            let chunk = reader.next().and_then(|chunk| chunk.ok_or(ReadError::Damaged));
            emit(chunk.map_err(|error| error.failure(path))?)?;
        }
        file.set_len(good.offset).context(attempt)?;
        checkpoint.waiting.clear();
        checkpoint.start(Some((file, good)));
        checkpoint.has_checkpoint = true;
        Ok((checkpoint, damage))
    }
}

/// Encoded records, and whether the last is a checkpoint record.
type Batch = (Vec<u8>, bool);

pub struct Checkpoint {
    pub path: PathBuf,
    format: u64,
    end: u64,
    waiting: Vec<u8>,
    /// The thread that compresses and writes while the simulation goes on.
    writer: Option<(SyncSender<Batch>, JoinHandle<io::Result<()>>)>,
    has_checkpoint: bool,
    /// Whether recording has stopped.
    is_over: bool,
}

impl Checkpoint {
    pub fn new(path: PathBuf, header: &ShardHeader) -> Self {
        let mut waiting = Vec::new();
        let is_over = records::write_header(&mut waiting, header).is_err();
        let (format, end) = (header.format(), header.runs().end);
        Self { path, format, end, waiting, writer: None, has_checkpoint: false, is_over }
    }

    /// Records a chunk. If the file cannot be written, this returns a warning once, and the job goes on without
    /// checkpoints.
    pub fn record(&mut self, chunk: &ResultChunk) -> Option<Diagnostic> {
        // The last runs need no checkpoint, as the output follows them at once.
        self.is_over |= match chunk {
            ResultChunk::Checked(end) => *end == self.end,
            ResultChunk::Done(record) => record.end == self.end,
            _ => false,
        };
        if self.is_over || records::write(&mut self.waiting, chunk).is_err() {
            return None;
        }
        let is_checkpoint = matches!(chunk, ResultChunk::Done(_));
        if !is_checkpoint && self.waiting.len() < BUFFER_BYTES {
            return None;
        }
        if self.writer.is_none() {
            self.start(None);
        }
        let batch = (std::mem::take(&mut self.waiting), is_checkpoint);
        if self.writer.as_ref().is_some_and(|writer| writer.0.send(batch).is_ok()) {
            self.has_checkpoint |= is_checkpoint;
            return None;
        }
        let cause = self.stop().err().map_or(String::new(), |error| format!(": {error}"));
        let warning = Diagnostic::warning(format!("cannot write {}{cause}", self.path.display()));
        Some(warning.help("the run goes on without further checkpoints"))
    }

    fn start(&mut self, continued: Option<(File, FramePosition)>) {
        let ((sender, batches), path) = (sync_channel(1), self.path.clone());
        let format = self.format;
        let thread = std::thread::Builder::new().spawn(move || write(&path, format, continued, batches));
        self.writer = thread.ok().map(|thread| (sender, thread));
    }

    fn stop(&mut self) -> io::Result<()> {
        self.is_over = true;
        let Some((sender, thread)) = self.writer.take() else { return Ok(()) };
        drop(sender);
        thread.join().unwrap_or(Ok(()))
    }

    /// Closes the checkpoint of a job that did not finish, and returns its path if there is anything to resume.
    pub fn keep(mut self) -> Option<PathBuf> {
        let is_begun = self.writer.is_some();
        let _ = self.stop();
        if is_begun && !self.has_checkpoint {
            let _ = remove(&self.path);
        }
        (self.has_checkpoint && self.path.exists()).then_some(self.path)
    }

    /// Removes the checkpoint, once the job's output has been saved.
    pub fn discard(mut self) {
        let _ = self.stop();
        let _ = remove(&self.path);
    }
}

/// Removes a checkpoint, but neither one that is in use nor any other file of that name.
fn remove(path: &Path) -> io::Result<()> {
    match Reader::open(path) {
        Err(ReadError::Unreadable(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(ReadError::Unreadable(error)) => return Err(error),
        Err(ReadError::OtherKind) => return Err(io::Error::other("another file has that name")),
        _ => {}
    }
    match File::options().append(true).open(path)?.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another run is writing it")),
        _ => std::fs::remove_file(path),
    }
}

fn write(
    path: &Path,
    format: u64,
    continued: Option<(File, FramePosition)>,
    batches: Receiver<Batch>,
) -> io::Result<()> {
    let mut frames = match continued {
        Some((file, position)) => FrameWriter::after(file, position),
        None => {
            remove(path)?;
            let file = File::create_new(path)?;
            // Some file systems have no locks.
            let _ = file.try_lock();
            FrameWriter::new(file, &first_line(format))?
        }
    };
    for (records, is_checkpoint) in batches {
        frames.write_all(&records)?;
        if is_checkpoint {
            frames.flush()?;
            frames.out.sync_data()?;
        }
    }
    Ok(())
}
