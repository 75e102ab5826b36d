//! Notices the files that are edited while `run` keeps its view up, as "Run again" reads them anew.

use std::path::Path;
use std::sync::Mutex;

use crate::cli::stamp::{Stamp, Stamps};
use crate::device::locked;
use crate::files::log::Use;

/// The inputs of the first run, once it has ended, and those of the latest run.
static INPUTS: Mutex<(Stamps, Stamps)> = Mutex::new((Stamps::new(), Stamps::new()));

/// Listens to a run's use of files.
pub fn note(path: &Path, how: Use) {
    locked(&INPUTS).1.add(path.into(), how, Stamp::of(path, how));
}

/// Begins the notes of another run, and gives the files that have changed since the first.
pub fn begin_run() -> Vec<String> {
    let (first, latest) = &mut *locked(&INPUTS);
    let ended = std::mem::take(latest);
    if *first == Stamps::new() {
        *first = ended;
    }
    first.changed().names()
}

/// The files that have changed since the latest run read them.
pub fn since_run() -> Vec<String> {
    locked(&INPUTS).1.changed().names()
}
