//! The times of a reaction network's rows, its changes, and the states that it starts from and saves.

use std::collections::HashSet;

use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::reactions::Interface;
use crate::engine::task::Task;
use crate::read::changes::Shape;
use crate::results::states::StateLayout;
use crate::simulate::ensemble::{Protocol, Request, Slots, StartStates};
use crate::simulate::grid::{self, Spacing};

const DEFAULT_DURATION: f64 = 10.0;
const DEFAULT_STEPS: u64 = 100;

pub(super) fn row_times(task: &Task) -> Result<Vec<f64>> {
    let (own, clock) = (&task.request.reactions, task.start_time());
    let given =
        [("‹times›", task.times.as_ref().map(|times| times[0])), ("‹start›", own.start), ("‹end›", own.end)];
    let early =
        given.into_iter().find_map(|(option, time)| Some((option, time.filter(|&time| time < clock)?)));
    if let Some((option, time)) = early.filter(|_| task.saved.is_some()) {
        let (time, clock) = (number(time), number(clock));
        let error = Diagnostic::error(format!("{option}: {time} lies before {clock}, the time of ‹state›"));
        return Err(error
            .help("the clock goes on from the saved time, and does not start again at 0")
            .misuse());
    }
    if let Some(times) = &task.times {
        return grid::listed(times);
    }
    let spacing = match (own.dt, task.request.steps) {
        (Some(_), Some(_)) => return Err(Failure::usage("‹dt› cannot go with ‹steps›")),
        (Some(dt), None) => Spacing::Interval(dt),
        (None, steps) => Spacing::Steps(steps.unwrap_or(DEFAULT_STEPS)),
    };
    grid::times(own.start.unwrap_or(clock), own.end.unwrap_or(clock + DEFAULT_DURATION), spacing)
}

/// The protocol of runs that last until `end`.
pub(super) fn protocol(task: &Task, interface: &Interface, end: f64) -> Result<Protocol> {
    let mut changes = Vec::new();
    for change in task.changes() {
        let shape = Shape::of(&change.assignment)?;
        let key = shape.key();
        let Some(index) = interface.changes.iter().position(|known| *known == key) else {
            let (folder, assignment) = (task.model.path().display(), &change.assignment);
            let error = Diagnostic::error(format!("‹at›: {folder} has no code for `{assignment}`"));
            let help = "generate it with such an ‹at›, whose times and numbers may then differ, or run the model file";
            return Err(error.help(help).misuse());
        };
        changes.push((index, shape.numbers));
    }
    let mut protocol = Protocol::new(&changes, &task.schedule(end));

    let options = [("‹state›", task.saved.is_some()), ("‹save-state›", task.request.save_state.is_some())];
    if let Some((option, _)) = options.into_iter().find(|option| option.1 && interface.state.has_delays) {
        let message =
            format!("{option} cannot go with the `delay` function, as a state does not hold a run's past");
        return Err(Diagnostic::error(message)
            .help("make it one run, and use ‹at› for what changes")
            .misuse());
    }
    if let Some((option, _)) =
        options.into_iter().find(|option| option.1 && !task.program().options.to.is_empty())
    {
        return Err(Failure::usage(format!(
            "{option} cannot go with ‹to›, as a state holds no sensitivities"
        )));
    }
    let start = |saved| StartStates::new(saved, interface, task.model.is_folder());
    protocol.start_states = task.saved.clone().map(start).transpose()?;
    protocol.saved_slots = options[1].1.then(|| Slots::to_save(interface, task.saved.as_deref()));
    Ok(protocol)
}

/// The names that the job's changes set.
pub(super) fn changed_names(task: &Task) -> Vec<String> {
    let made = task.changes().iter().filter(|change| !change.when.is_empty());
    let (mut seen, names) = (
        HashSet::new(),
        made.flat_map(|change| Shape::of(&change.assignment)).map(|shape| shape.target().to_owned()),
    );
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// An assignment of each shape that this job or an earlier leg has had.
fn assignments(task: &Task) -> Vec<String> {
    let earlier = task.saved.iter().flat_map(|saved| &saved.header.layout.changed);
    let mut seen = HashSet::new();
    let all = task.changes().iter().map(|change| &change.assignment).chain(earlier);
    all.filter(|text| Shape::of(text).is_ok_and(|shape| seen.insert(shape.key()))).cloned().collect()
}

pub(super) fn final_states(task: &Task, interface: &Interface, request: &Request) -> Option<StateLayout> {
    let slots = request.protocol.saved_slots.as_ref()?;
    Some(slots.layout(interface, request.times[request.times.len() - 1], assignments(task)))
}
