//! Spiking neural P systems.

mod explore;
mod simulate;

use super::recording;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::program::{self, Method, Program};
use crate::emit::spiking::Interface;
use crate::engine::description::Description;
use crate::engine::execution::Plan;
use crate::engine::task::Task;
use crate::model::spiking::{Eligible, Firing, System};
use crate::results::summary::Seconds;

/// The default step limits: for one run, and for several runs or a search.
const STEPS_OF_ONE: u32 = 100_000;
const STEPS_OF_MANY: u32 = 10_000;

fn of_program(program: &Program) -> &Interface {
    let program::Interface::Spiking(interface) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    interface
}

pub(super) fn plan(task: &Task, seconds: &mut Seconds) -> Result<Plan> {
    let interface = of_program(task.program());
    let (others, owner): (&[_], _) = match interface.method {
        Method::Explore => (
            &["runs", "each", "every", "trace", "layout", "sweep", "params", "draw", "streams"],
            Method::Simulate,
        ),
        _ => (&["memory"], Method::Explore),
    };
    if let Some(option) = recording::first_option(task).filter(|_| interface.method == Method::Explore) {
        return Err(Failure::usage(format!("{option} is for `simulate`, and the method is `explore`")));
    }
    if let Some(option) = others.iter().find(|option| task.given.has(option)) {
        return Err(Failure::usage(format!(
            "‹{option}› is for `{owner}`, and the method is `{}`",
            interface.method
        )));
    }
    if let Some((name, _)) = task.settings_of_model().next().filter(|_| task.model.is_folder()) {
        let error =
            Diagnostic::error(format!("‹set›: `{name}` is not an input of this program; it has none"));
        return Err(error.help("give ‹set› to `generate`, or run the model file").misuse());
    }
    let is_one = interface.method == Method::Simulate && task.runs() == 1;
    // Kernels count steps in 32 bits, and count one step beyond the last.
    let steps = recording::steps(task).unwrap_or(if is_one { STEPS_OF_ONE } else { STEPS_OF_MANY }.into());
    let limit = steps.saturating_add(task.start_time() as u64).min(u64::from(u32::MAX - 1)) as u32;
    match interface.method {
        Method::Explore => explore::plan(task, limit),
        _ => simulate::plan(task, limit, seconds),
    }
}

pub fn describe(system: &System) -> Description {
    let (inputs, outputs) = (system.trains.len(), system.outputs.len());
    let counts = [
        (system.neurons.len() - inputs - outputs, "neuron"),
        (inputs, "input"),
        (outputs, "output"),
        (system.rule_count(), "rule"),
        (system.synapses.len(), "synapse"),
    ];
    let mut contents: Vec<_> =
        counts.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun)).collect();
    let Firing { among, alone } = system.firing;
    let level = match among {
        Eligible::All => "",
        Eligible::MostSpikes => " and have the most spikes",
        Eligible::FewestSpikes => " and have the fewest spikes",
    };
    if system.firing.is_sequential() {
        contents.push(format!(
            "in each step, {} of the neurons that can fire{level}",
            if alone { "one" } else { "all" }
        ));
    }
    if system.choosers() == 0 {
        contents.push("deterministic: no neuron ever has a choice".to_owned());
    }
    Description::new(&system.format, "spiking", "", contents)
}
