//! The file that stores a part of a job: a shard or a checkpoint. `docs/clusters.md` gives the format. Later releases
//! must open such files, so any change needs a new [`FORMAT`], with the old one still readable.

mod checkpoint;
mod faults;
pub mod frames;
mod header;
pub mod records;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::path::Path;

use super::parts::ResultChunk;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::files::gzip;
pub use checkpoint::{Checkpoint, SavedCheckpoint};
pub use faults::{foreign, mixed_devices, repeated_and_missing};
use frames::{FramePosition, FrameReader, FrameWriter};
pub use header::{Job, Shard, ShardHeader};

/// The latest format. A file has the earliest that can hold its table.
const FORMAT: u64 = 2;
/// A file's first line is this text followed by the format's number.
const NAME: &str = "cytoforge shard ";

fn first_line(format: u64) -> String {
    format!("{NAME}{format}\n")
}

/// Why a file cannot be used.
pub enum ReadError {
    Unreadable(io::Error),
    NotAShard,
    LaterFormat(u64),
    CutShort,
    Damaged,
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            io::ErrorKind::InvalidData => Self::Damaged,
            _ => Self::Unreadable(error),
        }
    }
}

impl ReadError {
    pub fn diagnostic(&self, path: &Path) -> Diagnostic {
        let (path, again) = (path.display(), "copy it again, or run that shard again");
        let (message, help) = match self {
            Self::Unreadable(error) => return Diagnostic::error(format!("cannot read {path}: {error}")),
            Self::NotAShard => (format!("{path} is not a shard"), "a run with `‹shard I/N›` writes one"),
            Self::LaterFormat(format) => {
                (format!("{path} has format {format}, from a later Cytoforge"), "upgrade this one to read it")
            }
            Self::CutShort => (format!("{path} is damaged: it ends before its last run"), again),
            Self::Damaged => (format!("{path} is damaged: it is not as it was written"), again),
        };
        Diagnostic::error(message).help(help)
    }

    fn failure(&self, path: &Path) -> Failure {
        self.diagnostic(path).into()
    }
}

pub struct Writer<W: Write>(FrameWriter<W>);

impl<W: Write> Writer<W> {
    pub fn new(out: W, header: &ShardHeader) -> io::Result<Self> {
        let mut frames = FrameWriter::new(out, &first_line(header.format()))?;
        records::write_header(&mut frames, header)?;
        Ok(Self(frames))
    }

    pub fn write(&mut self, chunk: &ResultChunk) -> io::Result<()> {
        records::write(&mut self.0, chunk)?;
        if let ResultChunk::Done(_) = chunk { self.0.flush() } else { Ok(()) }
    }
}

struct Reader {
    header: ShardHeader,
    frames: FrameReader<Box<dyn BufRead>>,
    /// The runs that the file has still to cover.
    left: Range<u64>,
    /// Whether the latest chunk was a checkpoint record.
    is_at_checkpoint: bool,
}

impl Reader {
    fn open(path: &Path) -> Result<Self, ReadError> {
        // A shard is read twice, which a pipe does not allow.
        if !std::fs::metadata(path).map_err(ReadError::Unreadable)?.is_file() {
            return Err(ReadError::Unreadable(io::Error::other("it is not a plain file")));
        }
        let (mut file, mut line) = (gzip::reader(File::open(path)?)?, Vec::new());
        file.by_ref().take(64).read_until(b'\n', &mut line)?;
        let line = String::from_utf8_lossy(&line);
        if (1..=FORMAT).all(|format| line != first_line(format)) {
            return Err(match line.strip_prefix(NAME).map(|number| number.trim().parse()) {
                _ if (1..=FORMAT).any(|format| first_line(format).starts_with(&*line)) => ReadError::CutShort,
                Some(Ok(format)) if format > FORMAT => ReadError::LaterFormat(format),
                Some(_) => ReadError::Damaged,
                None => ReadError::NotAShard,
            });
        }
        let mut frames = FrameReader::new(file, &line);
        let header = records::read_header(&mut frames)?;
        if !header.schema.is_valid() || !header.shard.is_valid() {
            return Err(ReadError::Damaged);
        }
        Ok(Self { left: header.runs(), header, frames, is_at_checkpoint: false })
    }

    /// The next chunk, or None after the shard's last run.
    fn next(&mut self) -> Result<Option<ResultChunk>, ReadError> {
        if self.is_at_checkpoint && self.left.is_empty() {
            return if self.frames.is_at_end()? { Ok(None) } else { Err(ReadError::Damaged) };
        }
        let chunk = records::read(&mut self.frames)?;
        self.is_at_checkpoint = false;
        match &chunk {
            ResultChunk::Done(record) if (self.left.start..=self.left.end).contains(&record.end) => {
                (self.left.start, self.is_at_checkpoint) = (record.end, true);
            }
            ResultChunk::Done(_) => return Err(ReadError::Damaged),
            _ => {}
        }
        if chunk.fits(&self.header.schema) { Ok(Some(chunk)) } else { Err(ReadError::Damaged) }
    }

    /// The current position, if a checkpoint could validly end there: after a checkpoint record that ends a frame.
    fn position(&self) -> Option<FramePosition> {
        self.frames.position().filter(|_| self.is_at_checkpoint)
    }
}

/// Reads a whole shard, and returns its header if it is complete and undamaged.
pub fn verify(path: &Path) -> Result<ShardHeader, ReadError> {
    let mut reader = Reader::open(path)?;
    while reader.next()?.is_some() {}
    Ok(reader.header)
}

/// Passes each chunk of a verified file to `emit`. The file must still be that `shard` of the job of `header`.
pub fn replay(
    path: &Path,
    header: &ShardHeader,
    shard: Shard,
    emit: &mut dyn FnMut(ResultChunk) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::open(path).map_err(|error| error.failure(path))?;
    if reader.header.shard != shard || reader.header.difference(header).is_some() {
        return Err(Failure::new(format!("{} was replaced while it was being read", path.display())));
    }
    while let Some(chunk) = reader.next().map_err(|error| error.failure(path))? {
        emit(chunk)?;
    }
    Ok(())
}

/// Whether the file at `path` is this shard of this job, complete and undamaged.
pub fn is_finished(path: &Path, job: &Job, shard: Shard) -> bool {
    verify(path).is_ok_and(|header| header.shard == shard && header.job == *job)
}
