//! What `watch` and the view compare to notice that a file has been saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::files::log::Use;

/// What changes when a file is saved, in place or by renaming. Links are followed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stamp {
    Missing,
    File {
        bytes: u64,
        modified: Option<SystemTime>,
        node: (u64, i64, i64),
    },
    Listing(Vec<String>),
    /// A folder, a pipe or a device, whose times tell nothing.
    Other,
}

impl Stamp {
    pub fn of(path: &Path, how: Use) -> Self {
        match std::fs::metadata(path) {
            Err(_) => Self::Missing,
            Ok(found) if found.is_file() => {
                Self::File { bytes: found.len(), modified: found.modified().ok(), node: node(&found) }
            }
            Ok(_) if how == Use::List => Self::Listing(listing(path)),
            Ok(_) => Self::Other,
        }
    }

    /// Whether it looks as a file does in the middle of a save.
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Missing | Self::File { bytes: 0, .. })
    }
}

/// The state of each input just before a run read it.
#[derive(Default, PartialEq)]
pub struct Stamps(pub BTreeMap<(PathBuf, Use), Stamp>);

impl Stamps {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// A file that the run writes is no input.
    pub fn add(&mut self, path: PathBuf, how: Use, stamp: Stamp) {
        if how == Use::Write {
            let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
            let is_same =
                |other: &Path| other.file_name() == path.file_name() && place(other) == place(&path);
            return self.0.retain(|(other, _), _| !is_same(other));
        }
        self.0.entry((path, how)).or_insert(stamp);
    }

    /// The inputs that have changed, in their present state.
    pub fn changed(&self) -> Self {
        let now = self.0.iter().map(|(key, before)| (key, before, Stamp::of(&key.0, key.1)));
        Self(now.filter(|(_, before, now)| *before != now).map(|(key, _, now)| (key.clone(), now)).collect())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().map(|(path, _)| path.display().to_string()).collect()
    }
}

/// Without results and editors' own files, which may lie among the templates.
fn listing(folder: &Path) -> Vec<String> {
    const ENDINGS: [&str; 7] = ["tera", "cuh", "cu", "h", "hpp", "inc", "inl"];
    let is_template = |path: &PathBuf| {
        path.is_dir() || path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
    };
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let names = paths.filter(is_template).map(|path| crate::files::file_name(&path.to_string_lossy()));
    let mut names: Vec<_> = names.filter(|name| !name.starts_with(['.', '#'])).collect();
    names.sort();
    names
}

/// The file's number, and when it last changed in any way.
#[cfg(unix)]
fn node(found: &std::fs::Metadata) -> (u64, i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (found.ino(), found.ctime(), found.ctime_nsec())
}

#[cfg(not(unix))]
fn node(_: &std::fs::Metadata) -> (u64, i64, i64) {
    (0, 0, 0)
}
