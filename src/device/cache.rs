//! Compiled code, kept by a hash of all that went into it. A cache that fails costs only time.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Build, OptLevel};
use crate::diagnostic::{Diagnostic, Result};
use crate::files::{self, Replacement};

/// When the cache grows beyond this size, the entries unused for longest are removed.
const MAX_BYTES: u64 = 512 << 20;
/// Each entry ends in the hash of what precedes it. The dynamic loader and the CUDA driver ignore such a tail.
const SEAL_BYTES: usize = 64;

pub struct Binary {
    pub bytes: Vec<u8>,
    /// The binary's file in the cache, if it is there.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Cache {
    pub folder: Option<PathBuf>,
}

impl Cache {
    /// Opens the user's cache. If that cannot be used, it gives a cache that keeps nothing, and a warning with the reason.
    pub fn open() -> (Self, Option<Diagnostic>) {
        let chosen = std::env::var_os("CYTOFORGE_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| dirs::cache_dir().map(|folder| folder.join("cytoforge")));
        let problem = match root.map(|root| root.join("compiled")) {
            None => "there is no home folder".to_owned(),
            Some(folder) => match make_private(&folder).and_then(|()| folder.canonicalize()) {
                Ok(folder) => return (Self { folder: Some(folder) }, None),
                Err(error) => format!("{}: {error}", folder.display()),
            },
        };
        let warning = Diagnostic::warning(format!("compiled code is not cached: {problem}"))
            .help("set CYTOFORGE_CACHE to a folder that only you can write to");
        (Self::default(), Some(warning))
    }

    /// The code for `build`, from the cache or else from `compile`. `toolchain` must tell apart all compilers, options
    /// and targets. At [`OptLevel::Quick`], `compile` is given `quick_flags`, unless the better code is already cached.
    pub fn fetch(
        &self,
        toolchain: &str,
        build: &Build,
        (opt_level, quick_flags): (OptLevel, &[&str]),
        compile: impl FnOnce(&[&str]) -> Result<Vec<u8>>,
    ) -> Result<Binary> {
        let flags = if opt_level == OptLevel::Quick { quick_flags } else { &[] };
        let Some(folder) = &self.folder else { return Ok(Binary { bytes: compile(flags)?, path: None }) };
        let name = entry_name(toolchain, build);
        let mut paths = vec![folder.join(&name)];
        paths.extend((!flags.is_empty()).then(|| folder.join(files::hash(&[name, flags.join(" ")]))));
        for path in &paths {
            if let Some(bytes) = read_sealed(path) {
                let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
                return Ok(Binary { bytes, path: Some(path.clone()) });
            }
        }
        let bytes = compile(flags)?;
        let _ = trim(folder, MAX_BYTES.saturating_sub(bytes.len() as u64));
        let path = paths.pop().filter(|path| write_sealed(path, &bytes).is_some());
        Ok(Binary { bytes, path })
    }
}

/// A hash of all that goes into a compilation, apart from comments.
fn entry_name(toolchain: &str, build: &Build) -> String {
    let defines = build.defines.join("\n");
    let owner = if build.foreign { "foreign" } else { "cytoforge" };
    let mut parts = vec![owner, toolchain, build.main, &defines];
    let texts: Vec<_> = build.files.values().map(|text| super::comments::without_comments(text)).collect();
    parts.extend(build.files.keys().zip(&texts).flat_map(|(path, text)| [&path[..], &text[..]]));
    files::hash(&parts)
}

/// What is in the cache gets run, so nobody else may be able to write there.
#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = fs::metadata(folder)?;
    // SAFETY: `geteuid` has no preconditions.
    if found.uid() != unsafe { libc::geteuid() } || found.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

#[cfg(not(unix))]
fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)
}

fn read_sealed(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let seal = bytes.split_off(bytes.len().checked_sub(SEAL_BYTES)?);
    (seal == files::hash(&[&bytes]).as_bytes()).then_some(bytes)
}

fn write_sealed(path: &Path, bytes: &[u8]) -> Option<()> {
    let mut file = Replacement::of(path).ok()?;
    file.write_all(bytes).and_then(|()| file.write_all(files::hash(&[bytes]).as_bytes())).ok()?;
    file.commit().ok()
}

fn trim(folder: &Path, room: u64) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let found = entry.metadata().ok()?;
            Some((found.modified().ok()?, found.len(), entry.path()))
        })
        .collect();
    entries.sort();
    let mut kept = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept += bytes;
        if kept > room {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_removes_the_entries_unused_for_longest() {
        let folder = tempfile::tempdir().unwrap();
        for (name, age) in [("new", 1), ("old", 300), ("middle", 20)] {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - std::time::Duration::from_secs(age)).unwrap();
        }
        trim(folder.path(), 250).unwrap();
        let left = ["new", "middle", "old"].map(|name| folder.path().join(name).exists());
        assert_eq!(left, [true, true, false]);
    }
}
