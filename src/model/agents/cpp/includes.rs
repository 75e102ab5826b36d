//! Finds the headers that a function file includes.

use std::ops::Range;

use super::tokens;

/// A header from one of the user's include folders is treated as if it lay in this folder, beside the model file.
pub const IMPORTED: &str = "include";
/// Where a project keeps its headers, from the model file's folder.
const FOLDERS: [&str; 3] = ["", "../visualisation", IMPORTED];

pub struct Include {
    /// The header's name, trimmed and with forward slashes.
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

/// Whether Cytoforge replaces this header, even if the project has a copy. Functions of CUDA's libraries are
/// refused where they are used, not where their header is included.
pub fn is_supplied(name: &str) -> bool {
    const NAMES: &str =
        "header.h helper_math.h cutil_math.h cutil_math_bugfixes.h cutil.h cutil_inline.h helper_cuda.h
        cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h vector_types.h
        vector_functions.h vector_operators.h math_functions.h math_constants.h device_atomic_functions.h
        cuda_profiler_api.h cuda_gl_interop.h nvToolsExt.h curand.h curand_kernel.h cufft.h cublas.h cublas_v2.h";
    NAMES.split_whitespace().any(|own| Some(own) == name.rsplit('/').next())
        || ["thrust/", "cub/"].iter().any(|folder| name.starts_with(folder))
}

/// Whether this is a header of the C or the C++ library, which some files name in quotes.
pub fn is_standard(name: &str) -> bool {
    const OF_C: &str = "assert.h ctype.h float.h limits.h math.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h";
    !name.contains('.') || OF_C.split(' ').any(|own| own == name)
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
