//! The commands for spiking neural P systems.

mod examples;
mod explore;
mod simulate;

use std::path::Path;

use crate::cli::check::{Description, describe};
use crate::cli::console::print;
use crate::cli::task::{Report, Task};
use crate::diagnostic::{Diagnostic, Failure, Result, Source, count};
use crate::emit::program::{Method, Options};
use crate::emit::spiking::{Interface, web};
use crate::model::spiking::{Among, Firing, System};
pub use examples::EXAMPLES;

pub const OPTIONS: &[&str] = &[
    "every",
    "select",
    "each",
    "set",
    "sweep",
    "params",
    "streams",
    "dialect",
    "parameters",
    "semantics",
    "trace",
    "memory",
];

/// The step limits without `--steps`: of one run, and of several runs or a search.
const STEPS_OF_ONE: u32 = 100_000;
const STEPS_OF_MANY: u32 = 10_000;

pub fn run(task: &mut Task, interface: &Interface) -> Result<Report> {
    let (others, owner): (&[_], _) = match interface.method {
        Method::Explore => {
            (&["runs", "each", "every", "trace", "layout", "sweep", "params", "streams"], Method::Simulate)
        }
        _ => (&["memory"], Method::Explore),
    };
    if let Some(option) = others.iter().find(|option| task.given.has(option)) {
        return Err(Failure::usage(format!(
            "--{option} is for `{owner}`, and the method is `{}`",
            interface.method
        )));
    }
    if let Some((name, _)) = task.arguments.shaping.set.first().filter(|_| task.arguments.model.is_dir()) {
        let error =
            Diagnostic::error(format!("--set: `{name}` is not an input of this program; it has none"));
        return Err(error.help("give --set to `generate`, or run the model file").misuse());
    }
    let is_one = interface.method == Method::Simulate && task.arguments.runs == 1;
    // Kernels count steps in 32 bits, and one beyond the last.
    let limit = task.arguments.steps.map(|steps| steps.min(u64::from(u32::MAX - 1)) as u32);
    let limit = limit.unwrap_or(if is_one { STEPS_OF_ONE } else { STEPS_OF_MANY });
    match interface.method {
        Method::Explore => explore::run(task, interface, limit),
        _ => simulate::run(task, interface, limit),
    }
}

pub fn check(system: &System) -> Description {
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
        Among::All => "",
        Among::Fullest => " and have the most spikes",
        Among::Emptiest => " and have the fewest spikes",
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
    describe(&system.format, "spiking", "", contents)
}

/// `generate --target web`. `output` is the page itself if it ends in `.html`, and else its folder.
pub fn write_page(
    system: System,
    source: &Source,
    options: &Options,
    output: &Path,
    force: bool,
) -> Result<()> {
    let is_page = output.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("html"));
    let path = if is_page { output.to_owned() } else { output.join("index.html") };
    web::write(&web::page(system, source, options)?, &path, force)?;
    print(&path.display().to_string())
}
