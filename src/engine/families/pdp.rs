//! Population dynamics P systems.

use serde_json::json;

use super::recording::{self, StepModel};
use super::reshape::Programs;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::pdp::{self, Interface};
use crate::emit::program::{self, Options, Program};
use crate::engine::description::Description;
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::request::Inconsistent;
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::model::pdp::System;
use crate::model::step_formulas::Sampled;
use crate::results::objects::Pattern;
use crate::results::parts::{Axis, Columns, Total};
use crate::results::summary::Seconds;
use crate::simulate::pdp::{Layout, MAX_STEPS, Request, Simulation, columns, states};
use crate::simulate::recorder::Recording;

const DEFAULT_STEPS: u64 = 100;
const DEFAULT_ACCURACY: u32 = 2;

fn request(task: &Task, interface: &Interface) -> Result<Request> {
    let (common, own, options) = (&task.request, &task.request.pdp, &task.program().options);
    let steps = recording::steps(task).or(interface.steps).unwrap_or(DEFAULT_STEPS);
    if steps.saturating_add(task.start_time() as u64) > MAX_STEPS {
        return Err(Failure::usage(format!("a run takes at most {MAX_STEPS} steps")));
    }
    if common.compile.strict && interface.is_scaled {
        return Err(Diagnostic::error(
            "‹strict›: the probabilities of some of the program's blocks do not total 1",
        )
        .help("`check` on the model shows them")
        .into());
    }
    let programs = Programs::new(task, interface.shaping.clone());
    let pattern = |text: &str| {
        let pattern = Pattern::parse(text)?;
        programs.check(&[&pattern], |pattern, program| columns::check(pattern, of_program(program)))?;
        Result::<_>::Ok(pattern)
    };
    let check = |text: &str| pattern(text).map(|_| Sampled::Count);
    let recording = recording::read(task, StepModel::new(&check, Some(steps)))?;
    let selectors = recording.as_ref().map_or(common.select.clone(), Recording::selectors);
    Ok(Request {
        steps,
        every: recording.as_ref().map_or(task.every().min(steps + 1), Recording::sampling_interval),
        patterns: selectors.iter().map(|text| pattern(text)).collect::<Result<_>>()?,
        recording,
        sweep: task.sweep.clone(),
        runs: task.runs(),
        each: common.each,
        seed: task.seed,
        accuracy: own.accuracy.unwrap_or(DEFAULT_ACCURACY),
        strict: common.compile.strict || options.strict,
        resolves_conflicts: own.inconsistent == Some(Inconsistent::Random),
        phases: own.phases,
        layout: task.layout::<Layout>()?,
        memory: None,
    })
}

/// Gives the task a program whose inputs include the parameters that changes assign to.
fn leave_changed_as_inputs(task: &mut Task, recording: &Recording, seconds: &mut Seconds) -> Result<()> {
    let changed =
        recording.changed_parameters().into_iter().map(|index| &recording.formulas.parameters[index]);
    let of_model = Vec::from_iter(changed.filter(|name| !task.formula_values.contains(name)));
    for &name in &of_model {
        let (program, interface) = (task.program(), of_program(task.program()));
        let shapes = |fault: Diagnostic| {
            let message = format!("‹at›: `{name}` shapes the model, so it cannot change in a run");
            Diagnostic { message, ..fault }.help("only counts and the values in probabilities can").misuse()
        };
        if interface.shaping.contains(name) {
            return Err(shapes(Diagnostic::error("")));
        } else if task.model.is_folder() || interface.inputs.iter().any(|input| input.0 == *name) {
            task.input_place("‹at›", name, &interface.inputs)?;
            continue;
        }
        let mut options = Options::clone(&program.options);
        options.vary.push(name.clone());
        task.compiled =
            task.model.program(&options, None, &task.given, seconds).map_err(|failure| match failure {
                Failure::Usage(fault) => shapes(fault),
                other => other,
            })?;
    }
    let inherited = task.saved.as_ref().map_or(&[][..], |saved| &saved.header.set);
    let given =
        task.request.compile.set.iter().filter(|given| !inherited.contains(given)).map(|given| &given.0);
    let swept = task
        .sweep
        .names
        .iter()
        .filter(|name| !task.saved.iter().any(|saved| saved.extent.swept.contains(name)));
    let too_late = given.chain(swept).filter(|_| task.saved.is_some()).chain(of_model);
    for name in too_late.filter(|name| of_program(task.program()).initial_inputs.contains(name)) {
        let message = format!(
            "no probability depends on `{name}`, so a new value changes nothing once the run has begun"
        );
        task.call
            .warn(&[Diagnostic::warning(message).help("change the count itself, as in `‹at 7:X@1@101=50›`")]);
    }
    Ok(())
}

pub(super) fn plan(task: &mut Task, seconds: &mut Seconds) -> Result<Plan> {
    let request = request(task, of_program(task.program()))?;
    request.recording.iter().try_for_each(|recording| leave_changed_as_inputs(task, recording, seconds))?;
    let interface = of_program(task.program());
    if task.request.save_state.is_some() && !interface.shaping.is_empty() {
        let name = &interface.shaping[0];
        return Err(Failure::usage(format!(
            "‹save-state› cannot go with a sweep of `{name}`, which shapes the model"
        )));
    }
    // Lets tests reach batching with small models.
    #[cfg(debug_assertions)]
    let request = Request {
        memory: std::env::var("CYTOFORGE_TEST_MEMORY").ok().and_then(|bytes| bytes.parse().ok()),
        ..request
    };
    let inputs = task.input_values(&interface.inputs)?;
    let suits_gpu = request.suits_gpu(interface, task.threads());
    Ok(Plan::new(None, suits_gpu, move |execution| simulate(execution, &request, &inputs)))
}

fn simulate(execution: &mut Execution, request: &Request, inputs: &[f64]) -> Result<Outcome> {
    let (task, target) = (execution.task, execution.target);
    let programs = Programs::new(task, of_program(task.program()).shaping.clone());
    let mut simulation = Simulation { request, ticks: [0; 4] };
    let columns = Columns::of_objects(task.selection().unwrap_or_default());
    let totals = Total::firsts(json!({"steps": request.steps}));
    let work = JobShape::new(Axis::steps(request.steps, request.every), columns, totals.listing_failures());
    let work =
        recording::shape(work, request.recording.as_ref(), &|| states::describe(of_program(task.program())));
    let mut report = execution.run_parts(work, |part, seconds| {
        programs.run(part, seconds, &mut |compiled, end_set, part, seconds| {
            // The inputs of a program that was generated for one shape are all swept or changed.
            let program = compiled.program();
            let (interface, mut inputs) = (of_program(program), inputs.to_vec());
            inputs.resize(interface.inputs.len(), 0.0);
            simulation.run(target.loader(compiled), (program, interface), &inputs, end_set, part, seconds)
        })
    })?;
    task.call.status(&format!(
        "{} in {:.3} s",
        count(request.steps as usize, "step"),
        execution.seconds.simulate
    ));
    recording::say_stopped(task, &report);
    if request.phases {
        let [first, second, third, both] = simulation.ticks;
        let total = (first + second + both).max(1) as f64;
        let parts =
            [first, second, third.min(both), both.saturating_sub(third)].map(|ticks| ticks as f64 / total);
        let names = ["distribution", "maximality", "probability", "execution"].iter().zip(parts);
        task.call.status(
            &names.map(|(name, part)| format!("{name} {:.1}%", 100.0 * part)).collect::<Vec<_>>().join(", "),
        );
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

pub fn describe(system: &System) -> Result<Description> {
    let (objects, competitors) = pdp::count_objects_and_competitors(system)?;
    let contents = vec![
        count(system.environments.len(), "environment"),
        format!("{} in each", count(system.membranes.len(), "membrane")),
        count(objects, "object"),
        count(system.written.0, "rule"),
        count(system.written.1, "block"),
        format!("{} in competition", count(competitors, "block")),
    ];
    Ok(Description::new(&system.format, "pdp", &system.title, contents))
}
