//! The commands for P systems with active membranes, and for formulas.

mod formulas;

use serde_json::Value;

use super::reshape::{self, Programs};
use crate::abi::with_checks;
use crate::cli::check::{Description, describe};
use crate::cli::console::say;
use crate::cli::example::{Example, fixed};
use crate::cli::options::positive;
use crate::cli::run;
use crate::cli::sharing::Work;
use crate::cli::task::{Report, Task};
use crate::device::{Build, Device, Module};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{self, Interface, Outline};
use crate::emit::program::{self, MAIN_FILE, Method, Program};
use crate::model::membranes::{Action, System};
use crate::results::format::is_parquet;
use crate::results::objects::Pattern;
use crate::results::parts::{Axis, Columns, Total};
use crate::results::summary::{Seconds, timed};
use crate::simulate::membranes::checks;
use crate::simulate::membranes::engine::Engine;
use crate::simulate::membranes::report::{self, Request};
use crate::simulate::membranes::setup::Setup;
pub use formulas::check_formula;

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
    "trace",
    "memory",
    "first",
    "hours",
];

pub const EXAMPLES: &[Example] = &[
    fixed!(
        "infection",
        ["infection.pli"],
        "a virus among dividing cells, with every kind of rule of active membranes",
        "--seed 1 --trace"
    ),
    Example {
        name: "sat-random",
        about: "a random formula in DIMACS CNF",
        options: "",
        settings: &[("variables", "20"), ("clauses", "70"), ("literals", "auto"), ("seed", "1")],
        make: formulas::random_formula,
    },
];

#[derive(clap::Args)]
#[command(next_help_heading = "Formulas")]
#[group(id = "membranes")]
pub struct Arguments {
    /// Have `hybrid` stop at the first solution, and not count them
    #[arg(long)]
    first: bool,
    /// Have `hybrid` refuse a search that it expects to take longer [default: 1]
    #[arg(long, value_name = "H", value_parser = positive, allow_negative_numbers = true)]
    hours: Option<f64>,
}

pub fn check_system(system: &System) -> Description {
    let forms = [
        (Action::Evolve, "evolution rule"),
        (Action::SendIn, "send-in rule"),
        (Action::SendOut, "send-out rule"),
        (Action::Dissolve, "dissolution rule"),
        (Action::Divide, "division rule"),
    ];
    let rules =
        forms.map(|(action, noun)| (system.rules.iter().filter(|rule| rule.action == action).count(), noun));
    let counts =
        [(system.membranes.len(), "membrane"), (system.objects.len(), "object")].into_iter().chain(rules);
    let contents = counts.filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun));
    describe(&system.format, "membranes", "", contents.collect())
}

pub fn run(task: &mut Task, interface: &Interface) -> Result<Report> {
    refuse_idle_options(task, interface)?;
    match interface {
        Interface::System(outline) => simulate(task, outline),
        Interface::Hybrid(search) => formulas::search_all(task, search),
        Interface::Deciding(outline, search) => formulas::decide(task, outline, search),
    }
}

/// Those of the family that would have no effect on this program.
fn refuse_idle_options(task: &Task, interface: &Interface) -> Result<()> {
    let (common, own) = (task.arguments, &task.arguments.membranes);
    let is_hybrid = interface.method() == Method::Hybrid;
    let is_formula = !matches!(interface, Interface::System(_));
    let (stepwise, hybrid) = ("is for `--method stepwise`", "is for `--method hybrid`");
    let table =
        "is for a table, which a formula does not give; `generate --method stepwise` writes its P system";
    let is_parquet = is_parquet(common.output.as_deref()) && common.sharing.shard.is_none();
    let idle = [
        ("--layout", common.layout.is_some(), "has nothing to choose: the layout follows from the rules"),
        ("--first", own.first && !is_hybrid, hybrid),
        ("--hours", own.hours.is_some() && !is_hybrid, hybrid),
        ("--steps", common.steps.is_some() && is_hybrid, stepwise),
        ("--memory", common.memory.is_some() && is_hybrid, stepwise),
        ("--trace", common.trace && is_hybrid, stepwise),
        ("--select", !common.select.is_empty() && is_formula, table),
        ("--each", common.each && is_formula, table),
        ("--every", common.every > 1 && is_formula, table),
        ("--runs", common.runs > 1 && is_formula, table),
        (
            "--sweep or --params",
            !task.sweep.is_empty() && is_formula,
            "needs parameters, which a formula does not have",
        ),
        (
            "--streams",
            common.sweeping.streams.is_some() && is_formula,
            "is for a sweep, which a formula cannot have",
        ),
        ("Parquet", is_parquet && is_formula, table),
        ("--trace", common.trace && common.runs > 1, "follows one run, so leave out --runs"),
        ("--trace", common.trace && task.sweep.sets() > 1, "follows one run, so leave out the sweep"),
    ];
    if let Some((option, _, why)) = idle.into_iter().find(|idle| idle.1) {
        return Err(Failure::usage(format!("{option} {why}")));
    }
    match common.shaping.set.first().filter(|_| common.model.is_dir()) {
        Some((name, _)) => Err(Diagnostic::error(format!("--set: `{name}` is not an input of this program"))
            .help("parameters shape a P system, so run the model file")
            .misuse()),
        None => Ok(()),
    }
}

fn load<'a>(
    program: &Program,
    device: &'a dyn Device,
    method: Method,
    seconds: &mut Seconds,
) -> Result<Box<dyn Module + 'a>> {
    let files = with_checks(&membranes::sources(program, method), checks());
    let build = Build::new(&files, MAIN_FILE, Vec::new());
    timed(&mut seconds.compile, || device.load(&device.compile_all(&[build])?[0]))
}

fn engine<'a>(
    (arguments, seed): (&run::Arguments, u64),
    (device, module): (&'a dyn Device, &'a dyn Module),
    (program, outline): (&Program, &'a Outline),
    seconds: &mut Seconds,
) -> Result<Engine<'a>> {
    let memory = arguments.memory.map(|mebibytes| u64::from(mebibytes) << 20);
    let (data, traces) = (&program.data, arguments.trace);
    timed(&mut seconds.read, || Engine::new(Setup { device, module, outline, data, seed, memory, traces }))
}

fn outline_of(program: &Program) -> &Outline {
    let program::Interface::Membranes(Interface::System(outline)) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    outline
}

fn request<'a>(task: &Task, patterns: &'a [Pattern], expected_steps: Option<u64>) -> Request<'a> {
    let run::Arguments { steps, every, trace, .. } = *task.arguments;
    Request { steps, every, patterns, trace: trace.then_some(say), expected_steps }
}

fn simulate(task: &mut Task, outline: &Outline) -> Result<Report> {
    let patterns = task.selection().unwrap_or_default();
    let patterns = patterns.iter().map(|text| Pattern::parse(text)).collect::<Result<Vec<_>>>()?;
    let programs = Programs::shaped_by_all(task)?;
    programs.check(&patterns, |pattern, program| {
        pattern.check(&outline_of(program).objects, &outline_of(program).regions, &[])
    })?;
    let request = request(task, &patterns, None);
    // Nothing tells how far a system will grow, but one with few rules seldom goes far.
    let is_large = outline.sites.len() > 10_000 || (outline.divides && outline.rules.len() > 2000);
    let device = task.open_device(None, is_large)?;
    let columns = Columns::of_objects(task.selection().unwrap_or_default());
    let totals = if task.is_single() { Total::default() } else { report::totals() };
    let work = Work::new(Axis::steps(request.steps.unwrap_or(0), request.every), columns, totals);
    let (options, mut history) = ((task.arguments, task.seed), None);
    let report = task.share(work, |part, seconds| {
        programs.run(part, seconds, &mut |program, end_set, part, seconds| {
            let module = load(program, &*device, Method::Stepwise, seconds)?;
            match engine(options, (&*device, &*module), (program, outline_of(program)), seconds) {
                Ok(mut engine) => {
                    request.run(&mut engine, end_set, part, seconds)?;
                    history.get_or_insert(std::mem::take(&mut engine.history));
                    Ok(())
                }
                Err(failure) => reshape::fail(end_set, failure, part, seconds),
            }
        })
    })?;
    task.detail.membranes_by_step = history.unwrap_or_default();
    say_ending(task, &report.result, report.runs);
    Ok(report)
}

fn say_ending(task: &Task, result: &Value, runs: u64) {
    let number = |key: &str| result[key].as_u64().unwrap_or(0) as usize;
    let ending = if result["halted_runs"].is_number() {
        format!(
            "{} of {runs} runs halted; the longest made {}",
            number("halted_runs"),
            count(number("steps"), "step")
        )
    } else if result["halted"].is_boolean() {
        let ending = if result["halted"] == true { "halted" } else { "stopped" };
        format!("{ending} at step {} with {},", number("steps"), count(number("membranes"), "membrane"))
    } else {
        "no run".to_owned()
    };
    say(&format!("{ending} in {:.3} s", task.seconds.simulate));
}
