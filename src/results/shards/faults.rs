//! What can be wrong with the set of shards that is merged.

use std::collections::BTreeMap;
use std::path::Path;

use super::Shard;
use crate::diagnostic::{Diagnostic, list_names};

/// `why` says what the shard at `path` has that the one at `example` has not.
pub fn foreign(path: &Path, example: &Path, why: &str) -> Diagnostic {
    let (path, example) = (path.display(), example.display());
    Diagnostic::error(format!("{path} is a foreign shard, of another job than {example}: it has {why}"))
        .help("all shards come from one command, with only ‹shard› and ‹output› changed")
}

/// A warning if two devices round differently. Each is given as its kind, with its arithmetic if that is known.
pub fn mixed_devices([(kind, own), (other_kind, their)]: [(&str, Option<&str>); 2]) -> Option<Diagnostic> {
    if kind != other_kind {
        let help = "all are valid, but need not match one device's to the last digit; ‹device› picks one";
        return Some(Diagnostic::warning("some runs were made on a GPU, and some on the CPU").help(help));
    }
    own.zip(their).filter(|(own, their)| own != their).map(|(own, their)| {
        Diagnostic::warning(format!("some runs were compiled {own}, and some {their}")).help(
            "all are valid, but need not match one machine's to the last digit; `cytoforge doctor` shows a machine's flags",
        )
    })
}

/// `files` has the files of a job's `count` shards, by their numbers.
pub fn repeated_and_missing(files: &BTreeMap<u64, Vec<&Path>>, count: u64) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let shard = |index| Shard { index, count }.to_string();
    for (&index, paths) in files.iter().filter(|entry| entry.1.len() > 1) {
        let names = list_names(paths.iter().map(|path| path.display().to_string()));
        faults.push(
            Diagnostic::error(format!("shard {} is repeated, in {names}", shard(index)))
                .help("name each shard once"),
        );
    }
    const MOST_NAMED: usize = 20;
    let missing = count - files.len() as u64;
    if missing > 0 {
        let lacking = (1..=count).filter(|index| !files.contains_key(index));
        let mut names: Vec<_> = lacking.take(MOST_NAMED).map(shard).collect();
        names.extend(
            (missing > MOST_NAMED as u64).then(|| format!("and {} more", missing - MOST_NAMED as u64)),
        );
        let (noun, verb) = if missing == 1 { ("shard", "is") } else { ("shards", "are") };
        let error = Diagnostic::error(format!("{noun} {} {verb} missing", names.join(", ")));
        faults
            .push(error.help("a shard that failed or was stopped has no file; run it again, with ‹resume›"));
    }
    faults
}
