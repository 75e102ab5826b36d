//! Makes a job continue the runs of a saved state, and describes the states that it saves in its turn.
//!
//! A continuing job inherits the saved job's values, parameter sets and number of runs. Its own sweep multiplies the
//! saved sets, and its own runs may branch from a saved set's only run.

use serde_json::Value;

use super::call::Call;
use super::model::Model;
use super::request::{RunRequest, Streams};
use super::task::Task;
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result, count, list_names};
use crate::emit::program::Program;
use crate::files::hash;
use crate::files::log::Use;
use crate::keyword::spelling;
use crate::model::Family;
use crate::model::protocol::Change;
use crate::model::random::GOLDEN_STEP;
use crate::results::format::Content;
use crate::results::labels::Labels;
use crate::results::states::{MAX_RUNS, SavedState, StateHeader, StateLayout};
use crate::simulate::sweep::Sweep;

/// Checks the name of the state to save, and reads the one to continue. A file of another kind is left to the family.
pub(super) fn open(request: &RunRequest, call: &Call) -> Result<Option<SavedState>> {
    request.save_state.iter().try_for_each(|path| Content::State.check_name("‹save-state›", path))?;
    // A pipe could not be read again by the family.
    let Some(path) = request.state.as_ref().filter(|path| path.is_file()) else { return Ok(None) };
    call.files.note(path, Use::Read);
    SavedState::open(path)
}

/// A species' amount `S` and its concentration `[S]` are one value.
fn is_same_value(name: &str, other: &str) -> bool {
    name.trim_matches(['[', ']']) == other.trim_matches(['[', ']'])
}

/// Combines the saved sets with the job's own, unless the job repeats them. Returns whether it has.
pub(super) fn inherit_sets(saved: &mut SavedState, sweep: &mut Sweep) -> Result<bool> {
    let (names, sets) = (&saved.extent.swept, saved.extent.sets);
    let Some(shared) = names.iter().find(|name| sweep.names.contains(name)) else {
        if !names.is_empty() {
            saved.passes = sweep.add_saved(names.clone(), saved.values.clone(), saved.header.drawn)?;
        }
        return Ok(!names.is_empty());
    };
    if sweep.names == *names && sweep.sets() == sets && sweep.values(0..sets) == saved.values {
        return Ok(false);
    }
    let error = Diagnostic::error(format!("‹state›: the saved sets already have values of `{shared}`"));
    let clock = number(saved.header.layout.clock);
    let help = format!(
        "they are used as they are; to change them, sweep a new name and add `‹at {clock}:{shared}=NAME›`"
    );
    Err(error.help(help).misuse())
}

/// Completes the request with the saved job's options. `sweep` already has the saved sets.
pub(super) fn inherit_options(
    saved: &SavedState,
    request: &mut RunRequest,
    sweep: &mut Sweep,
    model: &Model,
) -> Result<()> {
    let (header, runs) = (&saved.header, saved.extent.runs);
    if let Some(asked) = request.runs.filter(|&asked| runs > 1 && asked != runs) {
        let message = format!("‹state› holds {runs} runs of each set, and ‹runs› asks for {asked}");
        let help = "leave out ‹runs›; only the state of a single run can branch into several";
        return Err(Diagnostic::error(message).help(help).misuse());
    }
    request.runs = request.runs.or(Some(runs).filter(|&runs| runs > 1));
    if request.streams.is_none() && header.has_independent_streams {
        (request.streams, sweep.streams) = (Some(Streams::Independent), Streams::Independent);
    }

    let own = &request.compile.set;
    let swept = sweep.names.iter().filter(|name| !saved.extent.swept.contains(name));
    let given = own.iter().map(|(name, value)| (name, number(*value)));
    for (name, value) in given.chain(swept.map(|name| (name, "NAME".to_owned()))) {
        if header.layout.held.iter().any(|held| is_same_value(held, name)) {
            let clock = number(header.layout.clock);
            let message = format!("`{name}` starts from its value in ‹state›, so it takes no initial value");
            let help = format!("leave it out, or change it there with `‹at {clock}:{name}={value}›`");
            return Err(Diagnostic::error(message).help(help).misuse());
        }
    }
    let built_in = model.folder_program().map_or(&[][..], |folder| &folder.program().options.set);
    let is_kept = |setting: &&(String, f64)| {
        let mut given = own.iter().map(|own| &own.0).chain(&sweep.names);
        !built_in.contains(setting) && !given.any(|name| is_same_value(name, &setting.0))
    };
    request.compile.set = header.set.iter().filter(is_kept).chain(own).cloned().collect();
    if !model.is_folder() {
        let idle = |assignment: &str| Change { when: Vec::new(), assignment: assignment.to_owned() };
        // A system of membranes needs room for the objects that changes have brought in.
        let targets =
            header.layout.detail["targets"].as_array().into_iter().flatten().flat_map(Value::as_str);
        request.compile.at.extend(header.layout.changed.iter().map(String::as_str).chain(targets).map(idle));
    }
    Ok(())
}

/// The labels of a job whose `own` sets multiply the saved ones.
pub(super) fn inherit_labels(saved: &SavedState, own: Labels) -> Labels {
    let (labels, sets, passes) = (&saved.extent.labels, saved.extent.sets, saved.passes);
    let mut rows = Vec::new();
    if saved.header.drawn.is_some() {
        if labels.is_empty() {
            return own;
        }
        for pass in 0..passes {
            rows.extend(labels.rows.iter().map(|row| [row, own.of(pass, passes)].concat()));
        }
    } else if own.is_empty() {
        return labels.clone();
    } else {
        for set in 0..sets {
            rows.extend(own.rows.iter().map(|row| [labels.of(set, sets), row].concat()));
        }
    }
    Labels { names: [&labels.names[..], &own.names].concat(), rows }
}

fn model_hash(model: &Model) -> Option<String> {
    model.source().map(|source| hash(&Vec::from_iter(source.files().map(|file| &file.text))))
}

/// Refuses a state that the program cannot start from, as far as that does not depend on the family.
pub(super) fn check(
    saved: Option<&SavedState>,
    request: &RunRequest,
    (model, program): (&Model, &Program),
    call: &Call,
) -> Result<()> {
    let Some(path) = request.state.as_ref() else { return Ok(()) };
    let (name, family) = (path.display(), program.interface.family());
    let Some(SavedState { header, extent, .. }) = saved else {
        return match path.metadata() {
            _ if family == Family::Agents => Ok(()),
            Err(error) => Err(Failure::new(format!("cannot read {name}: {error}"))),
            Ok(_) => Err(Failure::new(format!("{name} is not a file that ‹save-state› has written"))),
        };
    };
    if header.family != family.name() {
        let (theirs, own) = (&header.family, family.name());
        return Err(Failure::new(format!(
            "{name} is the state of a `{theirs}` model, and this one is of `{own}`"
        )));
    }
    if header.model.as_ref().zip(model_hash(model)).is_some_and(|(saved, own)| *saved != own) {
        call.warn(&[Diagnostic::warning(format!("{name} was saved from a model whose text was different"))]);
    }
    let runs = count((extent.sets * u64::from(extent.runs)) as usize, "run");
    let kept = header.set.iter().filter(|setting| request.compile.set.contains(setting));
    let kept = list_names(kept.map(|(name, value)| format!("{name}={}", number(*value))));
    let with = if kept.is_empty() { "" } else { ", with " };
    call.status(&format!("continuing {runs} from {}{with}{kept}", number(header.layout.clock)));
    Ok(())
}

impl Task<'_> {
    /// The time or the step at which the runs start.
    pub fn start_time(&self) -> f64 {
        self.saved.as_ref().map_or(self.restored_step as f64, |saved| saved.header.layout.clock)
    }

    fn earlier_legs(&self) -> u64 {
        self.saved.as_ref().map_or(0, |saved| saved.header.legs)
    }

    /// The seed of the runs' random streams. It differs from leg to leg, so that a continued run does not draw the
    /// numbers of its own past again.
    pub fn stream_seed(&self) -> u64 {
        self.seed.wrapping_add(self.earlier_legs().wrapping_mul(GOLDEN_STEP))
    }

    pub fn state_header(&self, layout: StateLayout) -> Result<StateHeader> {
        if self.sweep.sets().saturating_mul(self.runs().into()) > MAX_RUNS {
            return Err(Failure::usage(format!("‹save-state› has a limit of {MAX_RUNS} runs over all sets")));
        }
        let (program, asked) = (self.program(), &self.request.compile.set);
        let built_in = program.options.set.iter().filter(|(name, _)| asked.iter().all(|own| own.0 != *name));
        let earlier = self.saved.iter().filter(|saved| saved.header.layout.clock == layout.clock);
        let last =
            self.changes().iter().filter(|change| change.when.contains(&layout.clock)).map(Change::key);
        Ok(StateHeader {
            family: program.interface.family().name().to_owned(),
            method: spelling(program.interface.method()),
            model: model_hash(self.model),
            seed: self.seed,
            legs: self.earlier_legs().saturating_add(1),
            has_independent_streams: self.sweep.streams == Streams::Independent,
            set: built_in.chain(asked).cloned().collect(),
            drawn: self.sweep.population(),
            last_changes: earlier.flat_map(|saved| saved.header.last_changes.clone()).chain(last).collect(),
            layout,
        })
    }
}
