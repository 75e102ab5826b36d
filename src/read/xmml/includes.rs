//! Loads a model's function files and the headers that they include.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Failure, Result, Source};
use crate::files::log::{FileLog, Use};
use crate::model::agents::cpp::{IMPORTED, find, includes, is_standard};
use crate::read::text;

const MOST_FILES: usize = 2000;

/// Loads the function files that exist, and every header that they reach. `folders` are the user's include folders.
pub fn import(
    source: &mut Source,
    function_files: &[String],
    folders: &[PathBuf],
    log: &FileLog,
) -> Result<()> {
    folders.iter().for_each(|folder| log.note(folder, Use::Read));
    if let Some(missing) = folders.iter().find(|folder| !folder.is_dir()) {
        return Err(Failure::usage(format!("-I: there is no folder {}", missing.display())));
    }
    let home = Path::new(&source.name).parent().unwrap_or(Path::new("")).to_owned();
    let places = |path: &str| {
        let imported = path.strip_prefix(IMPORTED).and_then(|rest| rest.strip_prefix('/'));
        let elsewhere = folders.iter().filter_map(|folder| Some(folder.join(imported?)));
        [home.join(path)].into_iter().chain(elsewhere).collect::<Vec<_>>()
    };
    let on_disk = |path: &str| places(path).into_iter().find(|path| log.is_file(path));
    // Projects from Windows need not spell a file's name with its own capitals.
    let in_any_case = |path: &str| {
        on_disk(path)
            .or_else(|| places(path).iter().filter_map(|path| respell(path)).find(|path| log.is_file(path)))
    };
    let glm = find("", "glm/glm.hpp", |path| on_disk(path).is_some());
    let mut waiting: Vec<_> = glm.into_iter().chain(function_files.iter().rev().cloned()).collect();
    while let Some(path) = waiting.pop() {
        let Some(place) = in_any_case(&path).filter(|_| source.files().all(|file| file.path != path)) else {
            continue;
        };
        if source.files().count() > MOST_FILES || source.end() as u64 > text::MAX_FILE_BYTES {
            return Err(Failure::new(format!(
                "the model includes more than the limit of {MOST_FILES} files or 512 MiB"
            )));
        }
        let file = text::load(&place, log)?;
        waiting.extend(includes(&file.text).filter_map(|line| {
            let exists = |path: &str| !is_standard(&line.name) && in_any_case(path).is_some();
            find(&path, &line.name, |path| on_disk(path).is_some())
                .or_else(|| find(&path, &line.name, exists))
        }));
        source.import(path, file);
    }
    Ok(())
}

/// The path that exists and differs from `path` at most in its capitals.
fn respell(path: &Path) -> Option<PathBuf> {
    if path.as_os_str().is_empty() || path.exists() {
        return Some(path.to_owned());
    }
    let (folder, name) = (respell(path.parent()?)?, path.file_name()?);
    let names = Path::new(".").join(&folder).read_dir().ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|found| found.eq_ignore_ascii_case(name)).min().map(|found| folder.join(found))
}
