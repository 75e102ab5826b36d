//! P systems with active membranes.

mod driver;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::recording::{self, StepModel};
use super::reshape::Programs;
use crate::abi::with_checks;
use crate::device::{Device, Module, Sources};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, count};
use crate::emit::membranes::{self, Interface, Outline};
use crate::emit::program::{self, MAIN_FILE, Method, Program};
use crate::engine::compiled::CompiledModel;
use crate::engine::description::Description;
use crate::engine::execution::Target;
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::model::membranes::{Action, System};
use crate::model::protocol::Change;
use crate::model::step_formulas::Sampled;
use crate::results::format::is_parquet;
use crate::results::objects::Pattern;
use crate::results::parts::{Axis, Columns, Total};
use crate::results::summary::{Seconds, timed};
use crate::simulate::membranes::checks;
use crate::simulate::membranes::configuration::SavedNames;
use crate::simulate::membranes::ensemble;
use crate::simulate::membranes::report::{self, Request};
use crate::simulate::membranes::setup::Setup;
use crate::simulate::membranes::stepper::{History, Stepper};
use crate::simulate::recorder::Recording;
use driver::Driver;

pub fn describe(system: &System) -> Description {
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
    Description::new(&system.format, "membranes", "", contents.collect())
}

/// Refuses the family's options that would have no effect on this program.
pub(super) fn refuse_idle_options(task: &Task, interface: &Interface) -> Result<()> {
    let (common, own) = (&task.request, &task.request.formula);
    let is_hybrid = interface.method() == Method::Hybrid;
    let is_formula = !matches!(interface, Interface::System(_));
    let (stepwise, hybrid) = ("is for `‹method stepwise›`", "is for `‹method hybrid›`");
    let table =
        "is for a table, which a formula does not give; `generate ‹method› stepwise` writes its P system";
    let is_parquet = is_parquet(common.output.as_deref()) && common.sharing.shard.is_none();
    let idle = [
        ("‹layout›", common.layout.is_some(), "has nothing to choose: the layout follows from the rules"),
        ("‹first›", own.first && !is_hybrid, hybrid),
        ("‹hours›", own.hours.is_some() && !is_hybrid, hybrid),
        ("‹steps›", common.steps.is_some() && is_hybrid, stepwise),
        ("‹memory›", common.memory.is_some() && is_hybrid, stepwise),
        ("‹trace›", common.trace && is_hybrid, stepwise),
        ("‹select›", !common.select.is_empty() && is_formula, table),
        (
            recording::first_option(task).unwrap_or_default(),
            recording::first_option(task).is_some() && is_formula,
            table,
        ),
        ("‹each›", common.each && is_formula, table),
        ("‹every›", task.every() > 1 && is_formula, table),
        ("‹runs›", task.runs() > 1 && is_formula, table),
        (
            if task.sweep.drawn().is_some() { "‹draw›" } else { "‹sweep› or ‹params›" },
            !task.sweep.is_empty() && is_formula,
            "needs parameters, which a formula does not have",
        ),
        ("‹streams›", common.streams.is_some() && is_formula, "is for a sweep, which a formula cannot have"),
        ("Parquet", is_parquet && is_formula, table),
        ("‹trace›", common.trace && task.runs() > 1, "follows one run, so leave out ‹runs›"),
        ("‹trace›", common.trace && task.sweep.sets() > 1, "follows one run, so leave out the sweep"),
    ];
    if let Some((option, _, why)) = idle.into_iter().find(|idle| idle.1) {
        return Err(Failure::usage(format!("{option} {why}")));
    }
    match task.settings_of_model().next().filter(|_| task.model.is_folder()) {
        Some((name, _)) => Err(Diagnostic::error(format!("‹set›: `{name}` is not an input of this program"))
            .help("parameters shape a P system, so run the model file")
            .misuse()),
        None => Ok(()),
    }
}

/// The kernels of one method. A formula's program for `stepwise` also has those of `hybrid`.
pub(super) fn load(
    target: Target,
    compiled: &CompiledModel,
    method: Method,
    seconds: &mut Seconds,
) -> Result<Arc<dyn Module>> {
    load_variant(target, compiled, (method, Vec::new()), seconds)
}

fn load_variant(
    target: Target,
    compiled: &CompiledModel,
    (method, macros): (Method, Vec<String>),
    seconds: &mut Seconds,
) -> Result<Arc<dyn Module>> {
    let files =
        &|| with_checks(&membranes::sources(compiled.program(), method), checks(compiled.program().format));
    let part = if method == Method::Hybrid { "hybrid" } else { "stepwise" };
    timed(&mut seconds.compile, || {
        target.loader(compiled).module(Sources { part, main: MAIN_FILE, files }, macros)
    })
}

pub(super) fn start_driver<'a>(
    task: &Task,
    (device, module): (&'a dyn Device, &'a dyn Module),
    (program, outline): (&'a Program, &'a Outline),
    seconds: &mut Seconds,
) -> Result<Stepper<'a>> {
    let (data, seed, memory, traces) = (&program.data, task.seed, memory_of(task), task.request.trace);
    timed(&mut seconds.read, || {
        Stepper::new(Setup { device, module, outline, data, format: program.format, seed, memory, traces })
    })
}

fn memory_of(task: &Task) -> Option<u64> {
    task.request.memory.map(|mebibytes| u64::from(mebibytes) << 20)
}

fn outline_of(program: &Program) -> &Outline {
    let program::Interface::Membranes(Interface::System(outline)) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    outline
}

/// `trace` takes the text of each step, if the task asks for that.
pub(super) fn request<'a>(
    task: &Task,
    patterns: &'a [Pattern],
    trace: &'a dyn Fn(&str),
    expected_steps: Option<u64>,
) -> Request<'a> {
    let trace = task.request.trace.then_some(trace);
    Request {
        steps: recording::steps(task).map(|steps| steps.saturating_add(task.start_time() as u64)),
        every: task.every(),
        patterns,
        recording: None,
        saved_kinds: &[],
        trace,
        expected_steps,
    }
}

pub(super) fn plan(task: &Task, seconds: &mut Seconds) -> Result<Plan> {
    let programs = Programs::shaped_by_all(task);
    programs.check_sweep(seconds)?;
    let pattern = |text: &str| {
        let pattern = Pattern::parse(text)?;
        programs.check(&[&pattern], |pattern, program| {
            pattern.check(&outline_of(program).objects, &outline_of(program).regions, &[])
        })?;
        Result::<_>::Ok(pattern)
    };
    let check = |text: &str| pattern(text).map(|_| Sampled::Count);
    let refuse_target = |text: &str| {
        let holds = |pattern: &&Pattern, program: &Program| {
            let (outline, mut kinds) = (outline_of(program), 1..outline_of(program).kinds.len());
            let is_named = |(label, object)| pattern.has_membrane(label) && pattern.has_object(object);
            kinds.any(|kind| is_named(outline.names(kind))).then_some(()).ok_or_else(|| Failure::new(""))
        };
        programs.check(&[&Pattern::parse(text).ok()?], holds).err()?;
        let help = match task.model.is_folder() {
            true => "run the model file, whose program then gets room for it",
            false => "to bring an object in, name it with its membrane, as in `a@2`",
        };
        Some(Diagnostic::error(format!("the system can never hold `{text}`")).help(help))
    };
    let model = StepModel::new(&check, recording::steps(task));
    let recording =
        recording::read(task, StepModel { may_halt: true, refuse_target: &refuse_target, ..model })?;
    let saved_kinds = recording.as_ref().map_or(Ok(Vec::new()), |recording| check_pauses(task, recording))?;
    let selectors = recording.as_ref().map_or(task.request.select.clone(), Recording::selectors);
    let patterns = selectors.iter().map(|text| pattern(text)).collect::<Result<Vec<_>>>()?;
    Ok(Plan::new(None, suits_gpu(task), move |execution| {
        simulate(execution, &patterns, recording.as_ref(), &saved_kinds)
    }))
}

/// Nothing tells how far a system will grow or when it will halt, but one with few rules seldom grows far.
fn suits_gpu(task: &Task) -> bool {
    /// A CPU thread takes this long for a step in one initial membrane or in its first few descendants.
    const SECONDS_PER_MEMBRANE: f64 = 4e-7;
    /// A job must take the CPU longer than a GPU takes to start, and have enough runs to make up for a GPU's slower
    /// threads.
    const LEAST_CPU_SECONDS: f64 = 0.5;
    const LEAST_RUNS_PER_THREAD: f64 = 50.0;
    let outline = outline_of(task.program());
    let is_large = outline.sites.len() > 10_000 || (outline.divides && outline.rules.len() > 2000);
    let runs = f64::from(task.runs()) * task.sweep.sets() as f64 / task.threads() as f64;
    let steps = recording::steps(task).map_or(20, |steps| steps.min(1000)) as f64;
    let seconds = runs * steps * outline.sites.len() as f64 * SECONDS_PER_MEMBRANE;
    let shares_launches = task.program().files.contains_key(ensemble::HEADER);
    is_large || (shares_launches && runs >= LEAST_RUNS_PER_THREAD && seconds > LEAST_CPU_SECONDS)
}

/// Refuses what cannot go with changes and saved states. Gives the program's number for each kind of a saved state.
fn check_pauses(task: &Task, recording: &Recording) -> Result<Vec<u32>> {
    let sweeps_model = task.sweep.names.iter().any(|name| !task.formula_values.contains(name));
    recording::refuse_with_pauses(task, recording, &[(task.request.trace, "‹trace›")], sweeps_model)?;
    if recording.saves && recording::steps(task).is_none() {
        return Err(Failure::usage(
            "‹save-state› needs ‹steps› or ‹times›, as the saved runs must all be at one step",
        ));
    }
    let Some(saved) = &recording.saved else { return Ok(Vec::new()) };
    if let Some((name, _)) = task.settings_of_model().find(|given| !saved.header.set.contains(given)) {
        return Err(Failure::usage(format!(
            "`{name}` shapes the model, so it keeps the value that it has in ‹state›"
        )));
    }
    let names = SavedNames::deserialize(&saved.header.layout.detail);
    names.context(|| "‹state› is damaged".to_owned())?.kinds_in(outline_of(task.program()))
}

fn simulate(
    execution: &mut Execution,
    patterns: &[Pattern],
    recording: Option<&Recording>,
    saved_kinds: &[u32],
) -> Result<Outcome> {
    let (task, target) = (execution.task, execution.target);
    let trace = |text: &str| task.call.control.trace(text);
    let (request, programs) = (
        Request { recording, saved_kinds, ..request(task, patterns, &trace, None) },
        Programs::shaped_by_all(task),
    );
    let columns = Columns::of_objects(task.selection().unwrap_or_default());
    let totals = if task.is_single() { Total::default() } else { report::totals() };
    let work = JobShape::new(Axis::steps(request.steps.unwrap_or(0), request.every), columns, totals);
    let describe_states = || {
        let targets = BTreeSet::from_iter(task.changes().iter().map(Change::target));
        json!(SavedNames::of(outline_of(task.program()), Vec::from_iter(targets)))
    };
    let work = recording::shape(work, recording, &describe_states);
    let plain = (recording.is_none() && !task.is_single()).then(|| recording::plain(task)).transpose()?;
    let mut driver =
        Driver { task, target, request, for_batches: recording.or(plain.as_ref()), history: History::new() };
    let report = execution.run_parts(work, |part, seconds| {
        programs.run(part, seconds, &mut |compiled, end_set, part, seconds| {
            driver.run(compiled, end_set, part, seconds)
        })
    })?;
    execution.detail.membranes_by_step = driver.history;
    say_ending(execution, &report.result, report.runs);
    recording::say_stopped(task, &report);
    Ok(report)
}

pub(super) fn say_ending(execution: &Execution, result: &Value, runs: u64) {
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
    execution.task.call.status(&format!("{ending} in {:.3} s", execution.seconds.simulate));
}
