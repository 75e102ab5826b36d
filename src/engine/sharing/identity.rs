//! What tells one job from another, so that only a job's own shards and checkpoints are put together.

use std::fs::File;

use crate::diagnostic::{Context, Result};
use crate::engine::options;
use crate::engine::task::Task;
use crate::files::{hash, hash_of_file};
use crate::keyword::spelling;
use crate::results::shards::Job;

/// The families' options that change no result, or that name a file whose contents are hashed instead.
const IDLE: &[&str] = &[
    "memory",
    "hours",
    "phases",
    "snapshots",
    "snapshot-format",
    "include",
    "params",
    "parameters",
    "state",
    "save-state",
    "times",
];

pub(super) fn job(task: &Task) -> Result<Job> {
    let (request, program, sweep, seed) = (&task.request, task.program(), &task.sweep, task.seed);
    let family = program.interface.family();
    let matters = |name: &str| {
        name == "steps" || options::of_family(family).any(|own| own == name) && !IDLE.contains(&name)
    };
    let options = request.sharing.typed_options.clone().into_iter().filter(|option| matters(&option.0));
    let state = request.state.as_ref().filter(|path| path.is_file()).map(|path| {
        File::open(path).and_then(hash_of_file).context(|| format!("cannot read {}", path.display()))
    });
    let facts = serde_json::to_vec(&(&program.interface, &program.options.set, &program.options.parameters));
    let mut facts = facts.context(|| "cannot describe the program".to_owned())?;
    // A folder's own changes are not among the typed options.
    if task.model.is_folder() && !task.changes().is_empty() {
        serde_json::to_writer(&mut facts, task.changes()).context(|| "cannot describe the job".to_owned())?;
    }
    let texts = program.files.values().map(String::as_bytes);
    let parts: Vec<_> = texts.chain(program.data.values().map(Vec::as_slice)).chain([&facts[..]]).collect();
    // A program folder may have hand edits, so it counts by its program.
    let source = task.model.source().filter(|_| !task.model.is_folder());
    let templates = program.options.templates.overrides().files.values().map(|file| file.text.as_bytes());
    let values =
        serde_json::to_vec(&program.options.parameters).context(|| "cannot describe the job".to_owned())?;
    let model = source.map_or_else(
        || parts.clone(),
        |source| {
            source.files().map(|file| file.text.as_bytes()).chain(templates).chain([&values[..]]).collect()
        },
    );
    Ok(Job {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        family: family.name().to_owned(),
        method: spelling(program.interface.method()),
        seed,
        runs: task.runs(),
        options: options.collect(),
        program: hash(&parts),
        model: Some(hash(&model)),
        inputs: hash(&[sweep.hash(), state.transpose()?.unwrap_or_default()]),
    })
}
