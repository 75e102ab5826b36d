//! What makes a job the one that it is, so that only its own parts are put together.

use std::fs::File;

use crate::cli::families;
use crate::cli::task::Task;
use crate::diagnostic::{Context, Result};
use crate::emit::program::spelling;
use crate::files::{hash, hash_of_file};
use crate::results::shards::Job;

/// A family's options that change no result, or name a file that counts by what it holds.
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
];

/// It needs no device, and compiles nothing.
pub fn job(task: &Task) -> Result<Job> {
    let &Task { arguments, given, program, ref sweep, seed, .. } = task;
    let family = program.interface.family();
    let matters =
        |name: &str| name == "steps" || families::options(family).contains(&name) && !IDLE.contains(&name);
    let options = given.values().filter(|option| matters(option.0)).map(|(name, values)| {
        (name.to_owned(), values.iter().map(|value| value.to_string_lossy().into_owned()).collect())
    });
    let state = arguments.agents.state.as_ref().filter(|path| path.is_file()).map(|path| {
        File::open(path).and_then(hash_of_file).context(|| format!("cannot read {}", path.display()))
    });
    let facts = serde_json::to_vec(&(&program.interface, &program.options.set, &program.options.parameters));
    let facts = facts.context(|| "cannot describe the program".to_owned())?;
    let texts = program.files.values().map(String::as_bytes);
    let parts: Vec<_> = texts.chain(program.data.values().map(Vec::as_slice)).chain([&facts[..]]).collect();
    // A program folder may have hand edits, so it counts by its program.
    let source = task.console.source.as_ref().filter(|_| !arguments.model.is_dir());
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
        runs: arguments.runs,
        options: options.collect(),
        program: hash(&parts),
        model: Some(hash(&model)),
        inputs: hash(&[sweep.hash(), state.transpose()?.unwrap_or_default()]),
    })
}
