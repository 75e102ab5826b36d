//! The commands for population dynamics P systems.

mod random;

use serde_json::json;

use super::reshape::Programs;
use crate::cli::check::{Description, describe};
use crate::cli::console::{Console, say};
use crate::cli::example::{Example, fixed};
use crate::cli::sharing::Work;
use crate::cli::task::{Report, Task};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::pdp::{self, Interface};
use crate::emit::program::{self, Options, Program};
use crate::model::pdp::System;
use crate::results::objects::Pattern;
use crate::results::parts::{Axis, Columns, Total};
use crate::simulate::pdp::{Layout, MAX_STEPS, Request, Simulation, columns};

pub const OPTIONS: &[&str] = &[
    "every",
    "select",
    "each",
    "set",
    "vary",
    "sweep",
    "params",
    "streams",
    "parameters",
    "dialect",
    "strict",
    "accuracy",
    "inconsistent",
    "phases",
];

pub const EXAMPLES: &[Example] = &[
    fixed!(
        "two-valleys",
        ["two-valleys.pli"],
        "hares and lynxes that graze, hunt, breed and cross a pass between two valleys",
        "--steps 140 --every 7 --runs 100 --select Hare{*},Lynx{*}"
    ),
    Example {
        name: "pdp-random",
        about: "a random population dynamics P system, for timing",
        options: "--steps 1 --runs 50 --select o1",
        settings: &[("blocks", "12"), ("objects", "8"), ("environments", "2"), ("size", "3"), ("seed", "1")],
        make: random::make,
    },
];

const DEFAULT_STEPS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Inconsistent {
    /// Stop the run, and name two such rules
    Stop,
    /// Go on with a random maximal subset of rules that agree
    Random,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Population dynamics P systems")]
#[group(id = "pdp")]
pub struct Arguments {
    /// The rounds in which objects are shared out in proportion
    #[arg(long, value_name = "A", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=1000))]
    accuracy: u32,
    /// What to do when applicable rules give a membrane different charges
    #[arg(long, value_enum, default_value_t = Inconsistent::Stop)]
    inconsistent: Inconsistent,
    /// Say what part of the time each phase of DCBA takes; the run is then slower
    #[arg(long)]
    pub phases: bool,
}

fn request(task: &Task, interface: &Interface) -> Result<Request> {
    let (common, own, options) = (task.arguments, &task.arguments.pdp, &task.program.options);
    let steps = common.steps.or(interface.steps).unwrap_or(DEFAULT_STEPS);
    if steps > MAX_STEPS {
        return Err(Failure::usage(format!("a run takes at most {MAX_STEPS} steps")));
    }
    if common.shaping.strict && interface.is_scaled {
        return Err(Diagnostic::error(
            "--strict: the probabilities of some of the program's blocks do not total 1",
        )
        .help("`check` on the model shows them")
        .into());
    }
    let patterns =
        task.selection().iter().flatten().map(|text| Pattern::parse(text)).collect::<Result<Vec<_>>>()?;
    Ok(Request {
        steps,
        every: common.every.min(steps + 1),
        patterns,
        sweep: task.sweep.clone(),
        runs: common.runs,
        each: common.each,
        seed: task.seed,
        accuracy: own.accuracy,
        strict: common.shaping.strict || options.strict,
        resolves_conflicts: own.inconsistent == Inconsistent::Random,
        phases: own.phases,
        layout: task.layout::<Layout>()?,
        // Lets tests reach batching with small models.
        memory: std::env::var("CYTOFORGE_TEST_MEMORY")
            .ok()
            .filter(|_| cfg!(debug_assertions))
            .and_then(|bytes| bytes.parse().ok()),
    })
}

pub fn run(task: &mut Task, interface: &Interface) -> Result<Report> {
    let request = request(task, interface)?;
    let programs = Programs::new(task, interface.shaping.clone());
    programs.check(&request.patterns, |pattern, program| columns::check(pattern, of_program(program)))?;
    let inputs = task.inputs(&interface.inputs)?;
    let device = task.open_device(None, request.suits_gpu(interface, task.threads()))?;
    let mut simulation = Simulation { device: &*device, request: &request, ticks: [0; 4] };
    let columns = Columns::of_objects(task.selection().unwrap_or_default());
    let totals = Total::firsts(json!({"steps": request.steps}));
    let work = Work::new(Axis::steps(request.steps, request.every), columns, totals.listing_failures());
    let mut report = task.share(work, |part, seconds| {
        programs.run(part, seconds, &mut |program, end_set, part, seconds| {
            // The inputs of a model that is read again are all swept.
            let (interface, mut inputs) = (of_program(program), inputs.clone());
            inputs.resize(interface.inputs.len(), 0.0);
            simulation.run((program, interface), &inputs, end_set, part, seconds)
        })
    })?;
    say(&format!("{} in {:.3} s", count(request.steps as usize, "step"), task.seconds.simulate));
    if request.phases {
        let [first, second, third, both] = simulation.ticks;
        let total = (first + second + both).max(1) as f64;
        let parts =
            [first, second, third.min(both), both.saturating_sub(third)].map(|ticks| ticks as f64 / total);
        let names = ["distribution", "maximality", "probability", "execution"].iter().zip(parts);
        say(&names.map(|(name, part)| format!("{name} {:.1}%", 100.0 * part)).collect::<Vec<_>>().join(", "));
        report.result["phases"] = json!(parts);
    }
    Ok(report)
}

fn of_program(program: &Program) -> &Interface {
    let program::Interface::Pdp(interface) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    interface
}

/// What the system holds. Making its program warns too, so `warns` says whether this is to.
pub fn check(system: &System, options: &Options, warns: bool, console: &Console) -> Result<Description> {
    let scaled = pdp::totals(system, options)?;
    console.show(scaled.filter(|_| warns).as_slice());
    let (objects, rivals) = pdp::census(system)?;
    let contents = vec![
        count(system.environments.len(), "environment"),
        format!("{} in each", count(system.membranes.len(), "membrane")),
        count(objects, "object"),
        count(system.written.0, "rule"),
        count(system.written.1, "block"),
        format!("{} in competition", count(rivals, "block")),
    ];
    Ok(describe(&system.format, "pdp", &system.title, contents))
}
