//! The file that stores a part of a job: a shard or a checkpoint. `docs/clusters.md` gives the format. Later releases
//! must open such files, so any change needs a new [`FORMAT`], with the old one still readable.

mod checkpoint;
mod faults;
pub mod frames;
mod header;
mod opening;
pub mod records;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use super::parts::ResultChunk;
use crate::diagnostic::{Failure, Result};
pub use checkpoint::{Checkpoint, SavedCheckpoint};
pub use faults::{foreign, mixed_devices, repeated_and_missing};
use frames::{FramePosition, FrameWriter};
pub use header::{Job, Shard, ShardHeader};
pub use opening::{Frames, ReadError, open};

/// The latest format. A file has the earliest that can hold its table.
const FORMAT: u64 = 2;
/// A file's first line is this text followed by the format's number.
const NAME: &str = "cytoforge shard ";

fn first_line(format: u64) -> String {
    format!("{NAME}{format}\n")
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
    frames: Frames,
    /// The runs that the file has still to cover.
    left: Range<u64>,
    /// Whether the latest chunk was a checkpoint record.
    is_at_checkpoint: bool,
}

impl Reader {
    fn open(path: &Path) -> Result<Self, ReadError> {
        let mut frames = open(path, NAME, FORMAT)?;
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
