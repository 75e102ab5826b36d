//! Files that appear whole or not at all, and hashes of their contents.

pub mod gzip;
pub mod log;
pub mod overwrites;
pub mod sealed;
mod temporary;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::diagnostic::{Context, Failure, Result};
use temporary::Temporary;
pub use temporary::{remove_abandoned, remove_unfinished};

/// The new contents of a file. The old contents stay until [`Replacement::commit`].
pub struct Replacement {
    path: PathBuf,
    encoding: Encoding,
}

enum Encoding {
    Plain(Sink),
    Gzip(Box<gzip::Writer<Sink>>),
}

enum Sink {
    Temporary(Temporary),
    /// A device or a pipe, which cannot be replaced.
    Direct(File),
}

impl Replacement {
    /// Also removes the temporary files that killed processes left in the same folder.
    pub fn of(path: &Path) -> Result<Self> {
        let replacement = Self::in_series(path)?;
        if let Encoding::Plain(Sink::Temporary(file)) = &replacement.encoding {
            file.remove_abandoned_siblings();
        }
        Ok(replacement)
    }

    /// Like [`Replacement::of`], for one of very many files in a folder, which would be slow to list for each.
    /// The caller calls [`remove_abandoned`] once instead.
    pub fn in_series(path: &Path) -> Result<Self> {
        let attempt = || format!("cannot write {}", path.display());
        let existing = std::fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| found.is_dir()) {
            return Err(Failure::new(format!("{}: it is a folder", attempt())));
        }
        // Replace a link's target, and not the link. `/dev/stdout` may point at a file that has been deleted.
        let target = if path.is_symlink() { overwrites::resolve(path) } else { path.to_owned() };
        if existing.is_some() && !target.is_file() {
            let file = File::options().write(true).open(path).context(attempt)?;
            return Ok(Self { path: path.to_owned(), encoding: Encoding::Plain(Sink::Direct(file)) });
        }
        let path = target;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if !folder.exists() {
            return Err(Failure::new(format!("{}: there is no folder {}", attempt(), folder.display())));
        }
        let file = Temporary::new(folder).map_err(|error| error.kind()).context(attempt)?;
        if let Some(existing) = existing {
            file.file.set_permissions(existing.permissions()).context(attempt)?;
        }
        Ok(Self { path, encoding: Encoding::Plain(Sink::Temporary(file)) })
    }

    /// Opens the output that an option names, if the option was given. It is gzipped if its name ends in `.gz`.
    pub fn of_option(path: &Option<PathBuf>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let mut file = Self::of(path)?;
        file.encoding = match file.encoding {
            Encoding::Plain(sink) if gzip::has_extension(path) => {
                Encoding::Gzip(Box::new(gzip::Writer::new(sink)))
            }
            encoding => encoding,
        };
        Ok(Some(file))
    }

    /// Writes straight to an open file, such as standard output.
    pub fn direct(file: File) -> Self {
        Self { path: PathBuf::new(), encoding: Encoding::Plain(Sink::Direct(file)) }
    }

    /// Keeps the old file, and saves the new contents beside it under an unused name that starts with `prefix`. Returns
    /// that path, or None if the contents went to a device or a pipe.
    pub fn commit_beside(mut self, prefix: &str) -> Result<Option<PathBuf>> {
        if self.path.exists() && !self.path.is_file() {
            return self.commit().map(|()| None);
        }
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let numbered = (2..).map(|number| format!("{prefix}-{number}-{name}"));
        let mut paths = [format!("{prefix}-{name}")]
            .into_iter()
            .chain(numbered)
            .map(|name| self.path.with_file_name(name));
        let path = paths.find(|path| path.symlink_metadata().is_err()).expect("the names have no end");
        self.path.clone_from(&path);
        self.commit().map(|()| Some(path))
    }

    pub fn commit(self) -> Result<()> {
        let attempt = || format!("cannot write {}", self.path.display());
        let sink = match self.encoding {
            Encoding::Plain(sink) => sink,
            Encoding::Gzip(writer) => writer.finish().context(attempt)?,
        };
        let Sink::Temporary(file) = sink else { return Ok(()) };
        file.persist(&self.path).context(attempt)
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.encoding {
            Encoding::Plain(sink) => sink.write(bytes),
            Encoding::Gzip(writer) => writer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Temporary(Temporary { file, .. }) | Sink::Direct(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// SHA-256 in hexadecimal. Each part after the first is prefixed with its length.
pub fn hash(parts: &[impl AsRef<[u8]>]) -> String {
    let mut hasher = Sha256::new();
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
        }
        hasher.update(part);
    }
    hexadecimal(hasher)
}

/// The [`hash`] of a file's contents, without holding them all in memory.
pub fn hash_of_file(mut file: File) -> io::Result<String> {
    let (mut hasher, mut bytes) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match io::Read::read(&mut file, &mut bytes)? {
            0 => return Ok(hexadecimal(hasher)),
            length => hasher.update(&bytes[..length]),
        }
    }
}

fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Quotes a path or another word for a POSIX shell, if it needs quotes.
pub fn shell_word(word: &str) -> String {
    shell_escape::unix::escape(word.into()).into_owned()
}

/// The last part of a path.
pub fn file_name(path: &str) -> String {
    Path::new(path).file_name().map_or("model".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// Writes a whole file, creating the folders above it.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    save_from(path, bytes)
}

pub fn save_from(path: &Path, mut content: impl io::Read) -> Result<()> {
    let attempt = || format!("cannot write {}", path.display());
    std::fs::create_dir_all(path.parent().unwrap_or(path)).context(attempt)?;
    let mut file = Replacement::of(path)?;
    io::copy(&mut content, &mut file).context(attempt)?;
    file.commit()
}

/// Resolves `relative` against the folder of `file`. Both, and the result, have `/` between folders.
pub fn beside(file: &str, relative: &str) -> String {
    if relative.starts_with('/') {
        return relative.to_owned();
    }
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The path of an output, if other files can lie beside it. `/dev/stdout` may stand for a file, but has no such place.
pub fn plain_file(output: Option<&Path>) -> Option<&Path> {
    let is_alias = |path: &Path| {
        ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"].iter().any(|it| path.starts_with(it))
    };
    output.filter(|path| (path.is_file() || !path.exists()) && !is_alias(path))
}

/// The folder for rows that are buffered before they are written: beside the output, where there should be room.
pub fn spare_folder(output: Option<&Path>) -> PathBuf {
    let file = plain_file(output).and_then(|path| std::path::absolute(path).ok());
    file.as_deref().and_then(Path::parent).map_or_else(std::env::temp_dir, Path::to_owned)
}
