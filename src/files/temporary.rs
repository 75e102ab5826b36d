//! A file in the making, of which a process that is killed leaves nothing for long.
//!
//! On Linux it has no name until it is complete. Elsewhere, and on network file systems, it has a hidden one
//! and is locked, so that the next process to write in its folder can tell that it was abandoned.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, TempPath};

/// Those that have a name, for an exit that runs no destructors.
static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// The folders that this process has cleared of abandoned files.
static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn remove_unfinished() {
    for path in locked(&NAMED).drain(..) {
        let _ = std::fs::remove_file(path);
    }
}

pub struct Temporary {
    pub file: File,
    folder: PathBuf,
    name: Option<TempPath>,
}

impl Temporary {
    pub fn new(folder: &Path) -> io::Result<Self> {
        // Held throughout, so that no thread takes another's new file for an abandoned one.
        let mut cleared = locked(&CLEARED);
        if cleared.insert(folder.to_owned()) {
            remove_abandoned(folder);
        }
        match unnamed::create(folder) {
            Some(file) => Ok(Self { file, folder: folder.to_owned(), name: None }),
            None => Self::named(folder),
        }
    }

    fn named(folder: &Path) -> io::Result<Self> {
        let create = |path: &Path| {
            let file = File::options().write(true).create_new(true).open(path)?;
            let _ = file.lock();
            // Another process may have removed it before it was locked. This error has a new name tried.
            if path.exists() { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
        };
        let (file, name) = Builder::new().prefix(&prefix()).make_in(folder, create)?.into_parts();
        let mut named = locked(&NAMED);
        named.retain(|other| other.exists());
        named.push(name.to_path_buf());
        Ok(Self { file, folder: folder.to_owned(), name: Some(name) })
    }

    /// Puts it in the place of `path`, which is in the same folder.
    pub fn persist(self, path: &Path) -> io::Result<()> {
        report_late_errors(&self.file)?;
        let name = match self.name {
            Some(name) => name,
            None => {
                let _ = self.file.lock();
                let link = |name: &Path| unnamed::link(&self.file, name);
                Builder::new().prefix(&prefix()).make_in(&self.folder, link)?.into_temp_path()
            }
        };
        Ok(name.persist(path)?)
    }
}

/// It names the machine, as some file systems show a lock to no other.
fn prefix() -> String {
    let host = std::fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
    format!(".cytoforge-{:.8}-", super::hash(&[host]))
}

fn remove_abandoned(folder: &Path) {
    let prefix = prefix();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::options().write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// A network file system may tell of a full disk only when the file is closed, or a copy of its descriptor.
#[cfg(unix)]
fn report_late_errors(file: &File) -> io::Result<()> {
    use std::os::fd::IntoRawFd;
    // SAFETY: the copy is ours alone, and is not used again.
    match unsafe { libc::close(file.try_clone()?.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(unix))]
fn report_late_errors(file: &File) -> io::Result<()> {
    file.sync_data()
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};

    use super::{File, Path, io};

    fn address(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> Option<File> {
        let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
        Path::new(&address(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let (from, to) = (CString::new(address(file))?, CString::new(name.as_os_str().as_bytes())?);
        let here = libc::AT_FDCWD;
        // SAFETY: both paths end in a zero, and outlive the call.
        match unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_named_file_is_removed_once_its_writer_has_gone() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let (abandoned, foreign) = (path(&format!("{}killed", prefix())), path(".cytoforge-another-machine"));
        [&abandoned, &foreign].iter().for_each(|path| std::fs::write(path, "half").unwrap());
        let mut in_use = Temporary::named(folder.path()).unwrap();
        drop(Temporary::new(folder.path()).unwrap());
        assert!(!abandoned.exists() && foreign.exists());

        in_use.file.write_all(b"whole").unwrap();
        in_use.persist(&path("out")).unwrap();
        assert_eq!(std::fs::read(path("out")).unwrap(), b"whole");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
