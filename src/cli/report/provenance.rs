//! Makes sure that a page's parts are of one run, and that a page does not replace a fuller one unnoticed.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::emit::program::Interface;
use crate::engine::{Family, Model, Program};
use crate::report::Recording;
use crate::report::page::embedded_data;

/// `reason` says how the table differs from that of the summary's run.
pub fn foreign_summary(table: &Path, reason: Option<String>) -> Failure {
    let reason = reason.map_or(String::new(), |reason| format!(": {reason}"));
    Diagnostic::error(format!("the summary is of another run than {}{reason}", table.display()))
        .help("give the summary that was written with this result, or leave out --summary")
        .into()
}

fn command(summary: &Value) -> impl Iterator<Item = &str> {
    summary["command"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub fn is_of_a_shard(summary: &Value) -> bool {
    command(summary).any(|word| word.starts_with("--shard="))
}

fn foreign_model(model: &Model, reason: &str) -> Failure {
    Diagnostic::error(format!("{} is not the model of this run: {reason}", model.path().display()))
        .help("give the model as it was when it ran, or leave out --model")
        .into()
}

/// Refuses a model whose files are not those that the summary's run has read.
pub fn check_files(model: &Model, summary: &Value) -> Result<()> {
    let Some((own, ran)) = model.hash().zip(summary["model_hash"].as_str()) else { return Ok(()) };
    let name = command(summary).nth(2).unwrap_or("the model");
    match own == ran {
        true => Ok(()),
        false => Err(foreign_model(model, &format!("its text is not what {name} had at the time"))),
    }
}

/// Refuses a program that cannot have given the result. Without the hash of the run's model, names are all that can tell.
pub fn check_program(model: &Model, program: &Program, summary: &Value, recording: &Recording) -> Result<()> {
    let (family, method) = (program.interface.family(), crate::keyword::spelling(program.interface.method()));
    if let Some(ran) = summary["method"].as_str().filter(|&ran| ran != method) {
        return Err(foreign_model(model, &format!("its method is `{method}`, and the run's was `{ran}`")));
    }
    if model.hash().is_some() && summary["model_hash"].is_string() {
        return Ok(());
    }
    let is_possible = match recording.time_column() {
        _ if summary["result"].get("satisfiable").is_some() => family == Family::Membranes,
        "" => true,
        _ if recording.has_objects() && family == Family::Agents => false,
        column => (column == "time") == (family == Family::Reactions),
    };
    if !is_possible {
        return Err(foreign_model(model, &format!("the `{}` family gives no such result", family.name())));
    }
    let known: HashSet<&str> = match (&program.interface, model.source()) {
        (Interface::Reactions(own), _) => {
            own.observables.iter().flat_map(|one| identifiers(&one.name)).collect()
        }
        (_, Some(source)) => source.files().flat_map(|file| identifiers(&file.text)).collect(),
        (_, None) => return Ok(()),
    };
    let names = recording.series_names(family == Family::Spiking);
    let is_known = |name: &&str| identifiers(name).all(|word| known.contains(word));
    // A formula's column or a measure has whatever name the user gave it.
    let is_users = |name: &&str| {
        recording.measures.iter().any(|measure| measure == name) && !recording.has_steady_states()
            || command(summary).any(|word| word.contains(&format!("{name}=")))
    };
    let names = Vec::from_iter(names.into_iter().filter(|name| !is_users(name)));
    let unknown = Vec::from_iter(names.iter().copied().filter(|name| !is_known(name)));
    match 2 * unknown.len() > names.len() {
        true => Err(foreign_model(model, &format!("it lacks the table's {}", list_names(&unknown)))),
        false => Ok(()),
    }
}

/// The names in a text, without those of functions and without trailing digits, which may be a P system's indices.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let pieces = text.split_inclusive(move |letter| !is_letter(letter)).filter(|piece| !piece.ends_with('('));
    let words = pieces.map(move |piece| piece.trim_end_matches(|letter: char| !letter.is_alphabetic()));
    words.filter(|word| !word.is_empty())
}

/// Refuses to replace a fuller page that the user has not named, and gives a warning for one that the user has named.
pub fn check_replacing(
    (path, is_named): (&Path, bool),
    has_summary: bool,
    has_model: bool,
) -> Result<Option<Diagnostic>> {
    let Some(bytes) = path.is_file().then(|| std::fs::read(path).ok()).flatten() else { return Ok(None) };
    let Some(earlier) = embedded_data(&String::from_utf8_lossy(&bytes)) else {
        let error = Diagnostic::error(format!("{} exists, and is no report", path.display()));
        return if is_named || bytes.is_empty() { Ok(None) } else { Err(error.help(help(path, &[])).into()) };
    };
    // A formula's answer gives one fact by itself, so the run's own facts are looked for.
    let has_facts = earlier["facts"][0][0] == "Run";
    let lost = [
        (earlier["fit"].is_object(), "a fit", ""),
        (has_facts && !has_summary, "the run's command, seed and timings", "--summary"),
        (earlier["sources"][0].is_object() && !has_model, "the emitted source", "--model"),
    ];
    let (parts, options): (Vec<_>, Vec<_>) =
        lost.into_iter().filter(|part| part.0).map(|(_, part, option)| (part, option)).unzip();
    let (name, parts) = (path.display(), parts.join(", and "));
    match is_named {
        _ if parts.is_empty() => Ok(None),
        true => Ok(Some(Diagnostic::warning(format!("the page that {name} held had more: {parts}")))),
        false => Err(Diagnostic::error(format!("{name} has what the new page would lack: {parts}"))
            .help(help(path, if options.contains(&"") { &[] } else { &options }))
            .into()),
    }
}

/// `options` would make the new page as full as the old one.
fn help(path: &Path, options: &[&str]) -> String {
    let fuller =
        if options.is_empty() { String::new() } else { format!("add {}, or ", options.join(" and ")) };
    format!("{fuller}name the page with -o; `-o {}` replaces it", path.display())
}
