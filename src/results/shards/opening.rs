//! Opens a file of frames, whose first line gives its kind and its format's number.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use super::frames::FrameReader;
use crate::diagnostic::{Diagnostic, Failure};
use crate::files::gzip;

pub type Frames = FrameReader<Box<dyn BufRead>>;

/// Why a file cannot be used.
pub enum ReadError {
    Unreadable(io::Error),
    OtherKind,
    /// The file ends before it has said its kind, as when a process was killed while it made the file.
    Unnamed,
    LaterFormat(u64),
    CutShort,
    Damaged,
}

/// The first line must be `kind`, followed by a number from 1 to `latest`.
pub fn open(path: &Path, kind: &str, latest: u64) -> Result<Frames, ReadError> {
    // A file may be read twice, which a pipe does not allow.
    if !std::fs::metadata(path).map_err(ReadError::Unreadable)?.is_file() {
        return Err(ReadError::Unreadable(io::Error::other("it is not a plain file")));
    }
    let (mut file, mut line) = (gzip::reader(File::open(path)?)?, Vec::new());
    file.by_ref().take(64).read_until(b'\n', &mut line)?;
    let line = String::from_utf8_lossy(&line);
    let Some(number) = line.strip_prefix(kind) else {
        return Err(if kind.starts_with(&*line) { ReadError::Unnamed } else { ReadError::OtherKind });
    };
    match number.trim().parse() {
        Ok(format) if format > latest => Err(ReadError::LaterFormat(format)),
        _ if !number.ends_with('\n') => Err(ReadError::CutShort),
        Ok(format @ 1..) if number == format!("{format}\n") => Ok(FrameReader::new(file, &line)),
        _ => Err(ReadError::Damaged),
    }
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
    /// Whether a checkpoint is missing, or has nothing from which a job could resume.
    pub fn is_absence_or_damage(&self) -> bool {
        match self {
            Self::Unreadable(error) => error.kind() == io::ErrorKind::NotFound,
            Self::Unnamed | Self::CutShort | Self::Damaged => true,
            Self::OtherKind | Self::LaterFormat(_) => false,
        }
    }

    /// The message for a file that should be a shard.
    pub fn diagnostic(&self, path: &Path) -> Diagnostic {
        let (path, again) = (path.display(), "copy it again, or run that shard again");
        let (message, help) = match self {
            Self::Unreadable(error) => return Diagnostic::error(format!("cannot read {path}: {error}")),
            Self::OtherKind => (format!("{path} is not a shard"), "a run with `‹shard I/N›` writes one"),
            Self::LaterFormat(format) => {
                (format!("{path} has format {format}, from a later Cytoforge"), "upgrade this one to read it")
            }
            Self::Unnamed | Self::CutShort => {
                (format!("{path} is damaged: it ends before its last run"), again)
            }
            Self::Damaged => (format!("{path} is damaged: it is not as it was written"), again),
        };
        Diagnostic::error(message).help(help)
    }

    pub fn failure(&self, path: &Path) -> Failure {
        self.diagnostic(path).into()
    }
}
