//! Finds the headers that a function file includes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::tokens;
use crate::diagnostic::{Failure, Result, Source};
use crate::files::used::{self, Use};
use crate::read::text;

/// Headers found through `-I` count as lying in this folder, beside the model file.
const IMPORTED: &str = "include";
/// Where a project keeps its headers, from the model file's folder.
const FOLDERS: [&str; 3] = ["", "../visualisation", IMPORTED];
const MOST_FILES: usize = 2000;

pub struct Include {
    /// Without the spaces that may stray into it.
    pub name: String,
    pub is_quoted: bool,
    /// The whole line.
    pub range: Range<usize>,
}

pub fn includes(text: &str) -> impl Iterator<Item = Include> {
    tokens(text).filter_map(|token| {
        let rest = token.text.strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        let name = rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
        Some(Include {
            name: name.trim().replace('\\', "/"),
            is_quoted: rest.starts_with('"'),
            range: token.range(),
        })
    })
}

/// Whether Cytoforge has its own in the place of this header, even where a project has a copy. What
/// those of CUDA's libraries declare is refused where it is used.
pub fn is_supplied(name: &str) -> bool {
    const NAMES: &str =
        "header.h helper_math.h cutil_math.h cutil_math_bugfixes.h cutil.h cutil_inline.h helper_cuda.h
        cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h vector_types.h
        vector_functions.h vector_operators.h math_functions.h math_constants.h device_atomic_functions.h
        cuda_profiler_api.h cuda_gl_interop.h nvToolsExt.h curand.h curand_kernel.h";
    NAMES.split_whitespace().any(|own| Some(own) == name.rsplit('/').next())
        || ["thrust/", "cub/"].iter().any(|folder| name.starts_with(folder))
}

/// `name` within `folder`, with no `.` and with `..` only at the start.
pub fn join(folder: &str, name: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])).filter(|part| !["", "."].contains(part)) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The path of the header `name`, as the file at `from` includes it. Paths are from the model file's folder.
pub fn find(from: &str, name: &str, mut exists: impl FnMut(&str) -> bool) -> Option<String> {
    let own = from.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut paths = [own].into_iter().chain(FOLDERS).map(|folder| join(folder, name));
    paths.find(|path| !is_supplied(name) && exists(path))
}

/// Loads the function files that exist, with every header that they reach. `folders` are those of `-I`.
pub fn import(source: &mut Source, function_files: &[String], folders: &[PathBuf]) -> Result<()> {
    folders.iter().for_each(|folder| used::note(folder, Use::Read));
    if let Some(missing) = folders.iter().find(|folder| !folder.is_dir()) {
        return Err(Failure::usage(format!("-I: there is no folder {}", missing.display())));
    }
    let home = Path::new(&source.name).parent().unwrap_or(Path::new("")).to_owned();
    let on_disk = |path: &str| {
        let imported = path.strip_prefix(IMPORTED).and_then(|rest| rest.strip_prefix('/'));
        let elsewhere = folders.iter().filter_map(|folder| Some(folder.join(imported?)));
        [home.join(path)].into_iter().chain(elsewhere).find(|path| used::is_file(path))
    };
    let glm = find("", "glm/glm.hpp", |path| on_disk(path).is_some());
    let mut waiting: Vec<_> = glm.into_iter().chain(function_files.iter().rev().cloned()).collect();
    while let Some(path) = waiting.pop() {
        let Some(place) = on_disk(&path).filter(|_| source.files().all(|file| file.path != path)) else {
            continue;
        };
        if source.files().count() > MOST_FILES || source.end() as u64 > text::MAX_FILE_BYTES {
            return Err(Failure::new(format!(
                "the model includes more than the limit of {MOST_FILES} files or 512 MiB"
            )));
        }
        let file = text::load(&place)?;
        waiting.extend(
            includes(&file.text).filter_map(|line| find(&path, &line.name, |path| on_disk(path).is_some())),
        );
        source.import(path, file);
    }
    Ok(())
}
