//! The method `simulate`: its options, and its results in words.

use serde::Deserialize;
use serde_json::Value;

use super::of_program;
use crate::device::DevicePreference;
use crate::diagnostic::{Diagnostic, Failure, Result, count, list_names};
use crate::emit::spiking::{Interface, Layout};
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::families::recording::{self, StepModel};
use crate::engine::families::reshape::{self, Programs};
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::keyword::spelling;
use crate::model::step_formulas::Sampled;
use crate::results::parts::{self, Axis};
use crate::results::summary::{Seconds, timed};
use crate::simulate::recorder::{Recorder, Recording};
use crate::simulate::spiking::runs::{self, Distribution, Request, Simulation};
use crate::simulate::spiking::{Columns, LoadedProgram, describe_states};

/// With more neurons than this, the table shows every step only if it is asked to.
const NEURONS_AT_EVERY_STEP: u32 = 1000;
/// How many outputs, steps of a train and values of a distribution are put into words.
const OUTPUTS_SHOWN: usize = 8;
const STEPS_SHOWN: usize = 48;
const VALUES_SHOWN: usize = 6;

pub(super) fn plan(task: &Task, limit: u32, seconds: &mut Seconds) -> Result<Plan> {
    let (options, interface) = (&task.request, of_program(task.program()));
    if options.trace && !task.is_single() {
        return Err(Failure::usage("‹trace› follows one run, so it cannot go with ‹runs› or a sweep"));
    }
    let layout = task.layout::<Layout>()?;
    if let Some(layout) = layout.filter(|layout| !interface.layouts.contains(layout)) {
        let error = Diagnostic::error(format!("the layout `{}` does not suit this system", spelling(layout)));
        return Err(error
            .help(format!("it has {}", list_names(interface.layouts.iter().copied().map(spelling))))
            .into());
    }
    let implied = (layout == Some(Layout::Changes)).then_some(DevicePreference::Cpu);
    if implied.is_some() && options.device == DevicePreference::Gpu {
        return Err(Failure::usage("the layout `changes` is for the CPU"));
    }
    let programs = Programs::shaped_by_all(task);
    programs.check_sweep(seconds)?;
    let check = |text: &str| {
        let select = |name: &String, program: &_| {
            Columns::select(of_program(program), std::slice::from_ref(name), false).map(drop)
        };
        programs.check(&[text.to_owned()], select).map(|()| Sampled::Count)
    };
    let refuse_target = |text: &str| {
        let (columns, regular) =
            (Columns::select(interface, &[text.to_owned()], false).ok()?, interface.regular());
        let has_port = columns.watched.iter().any(|&neuron| !regular[neuron as usize]);
        has_port.then(|| Diagnostic::error("a change cannot assign to an input or an output"))
    };
    let steps = limit.saturating_sub(task.start_time() as u32);
    let model = StepModel {
        refuse_target: &refuse_target,
        may_halt: true,
        ..StepModel::new(&check, Some(steps.into()))
    };
    let mut recording = recording::read(task, model)?;
    match &mut recording {
        None => options.select.iter().try_for_each(|text| check(text).map(drop))?,
        Some(recording) => {
            check_pauses(task, recording, layout)?;
            let every = if shows_only_ends(task) { steps.max(1).into() } else { task.every() };
            if task.times.is_none() {
                // A set that fails gets rows only for the steps that were asked for.
                recording.reported = Axis::steps(options.steps.unwrap_or(0), every)
                    .starting_at(recording.first_step)
                    .ending_at(options.last_row.then_some(recording.last_step));
            }
        }
    }
    let suits_gpu = runs::suits_gpu(interface, task.runs(), task.threads());
    Ok(Plan::new(implied, suits_gpu, move |execution| simulate(execution, layout, limit, recording.as_ref())))
}

fn shows_only_ends(task: &Task) -> bool {
    let options = &task.request;
    let has_default_table =
        options.select.is_empty() && options.measure.is_empty() && options.every.is_none();
    has_default_table
        && task.times.is_none()
        && of_program(task.program()).names.count() > NEURONS_AT_EVERY_STEP
}

/// Refuses what cannot go with changes and saved states.
fn check_pauses(task: &Task, recording: &Recording, layout: Option<Layout>) -> Result<()> {
    let (interface, is_shaping) =
        (of_program(task.program()), |name: &&String| !task.formula_values.contains(name));
    let others = [(task.request.trace, "‹trace›"), (layout == Some(Layout::Changes), "the layout `changes`")];
    recording::refuse_with_pauses(
        task,
        recording,
        &others,
        task.sweep.names.iter().any(|name| is_shaping(&name)),
    )?;
    let Some(saved) = &recording.saved else { return Ok(()) };
    if saved.header.layout.detail != describe_states(interface) {
        return Err(Failure::new("‹state› was saved from a system with other neurons"));
    }
    let is_new = |given: &&(String, f64)| {
        !saved.header.set.contains(given) && interface.names.find(&given.0).is_some()
    };
    match task.request.compile.set.iter().find(is_new) {
        Some((name, _)) => {
            Err(Diagnostic::error(format!("`{name}` starts with the spikes that it has in ‹state›"))
                .help(format!("change them with `‹at {}:{name}=N›`", recording.first_step))
                .misuse())
        }
        None => Ok(()),
    }
}

fn simulate(
    execution: &mut Execution,
    layout: Option<Layout>,
    limit: u32,
    recording: Option<&Recording>,
) -> Result<Outcome> {
    let (task, target) = (execution.task, execution.target);
    let (options, interface, device) = (&task.request, of_program(task.program()), target.device);
    let (threads, seed, is_single) = (task.threads(), task.seed, task.is_single());
    let (selection, programs) =
        (recording.map_or(options.select.clone(), Recording::selectors), Programs::shaped_by_all(task));
    let lists_neurons =
        recording.map_or(selection.is_empty(), |recording| recording.formulas.lists_objects());
    let (only_ends, pauses) = (shows_only_ends(task), recording.is_some_and(Recording::pauses));
    let trace = |text: &str| task.call.control.trace(text);
    let every =
        recording.map_or(if only_ends { u64::MAX } else { task.every() }, Recording::sampling_interval);
    let every = every.try_into().unwrap_or(u32::MAX);
    let request = |interface: &Interface| {
        let best = || runs::best_layout(interface, task.runs(), device.is_gpu(), threads, pauses);
        Ok(Request {
            columns: Columns::select(interface, &selection, lists_neurons)?,
            recording,
            layout: layout.filter(|layout| interface.layouts.contains(layout)).unwrap_or_else(best),
            runs: task.runs(),
            is_single,
            seed,
            limit,
            every,
            ends_at_limit: only_ends,
            each: options.each,
            trace: options.trace,
        })
    };
    let columns = parts::Columns::of_objects(selection.clone());
    let axis = Axis::steps(options.steps.unwrap_or(0), every.into());
    let work = JobShape::new(axis, columns, runs::Outcome::new(interface).totals(interface));
    let work = recording::shape(work, recording, &|| describe_states(interface));
    let mut has_warned = false;
    let report = execution.run_parts(work, |part, seconds| {
        programs.run(part, seconds, &mut |compiled, end_set, part, seconds| {
            let (program, interface) = (compiled.program(), of_program(compiled.program()));
            let request = match request(interface) {
                Ok(request) => request,
                Err(failure) => return reshape::fail(end_set, failure, part, seconds),
            };
            if layout.is_some_and(|asked| asked != request.layout)
                && !std::mem::replace(&mut has_warned, true)
            {
                task.warn_of_other_layout("the system of some parameter sets", &spelling(request.layout));
            }
            let (loader, neurons) = (target.loader(compiled), interface.names.count() as usize);
            let (loaded, recorder) = timed(&mut seconds.compile, || {
                let recorder =
                    recording.map(|recording| Recorder::new(loader, recording, neurons)).transpose()?;
                LoadedProgram::new(loader, program, interface, request.layout, pauses)
                    .map(|loaded| (loaded, recorder))
            })?;
            Simulation { loaded: &loaded, request: &request, trace: &trace }
                .run(recorder, end_set, part, seconds)
        })
    })?;
    if only_ends {
        task.call.status("the table has the first and the last step; ‹every› or ‹select› gives more");
    }
    say_result(execution, interface, &report.result, report.runs);
    recording::say_stopped(task, &report);
    Ok(report)
}

fn say_result(execution: &Execution, interface: &Interface, result: &Value, runs: u64) {
    let task = execution.task;
    let (halting_steps, longest) =
        (distribution(&result["halting_steps"]), result["steps"].as_u64().unwrap_or(0));
    let (halted, steps) = (halting_steps.values().sum::<u64>(), count(longest as usize, "step"));
    let ending = match runs {
        1 if halted == 1 => format!("halted after {steps}"),
        1 => format!("not halted after {steps}"),
        _ => format!("{halted} of {runs} runs halted within {steps}"),
    };
    task.call.status(&format!("{ending}, in {:.3} s", execution.seconds.simulate));
    if runs > 1 && halted > 0 {
        task.call.status(&format!("steps to halt: {}", shares(&halting_steps, runs)));
    }
    let mut outputs = interface.outputs.iter().map(|output| &output.1);
    for name in outputs.clone().take(if runs > 0 { OUTPUTS_SHOWN } else { 0 }) {
        task.call.status(&format!(
            "output `{}`: {}",
            name.replace(char::is_control, ""),
            in_words(result, name, runs)
        ));
    }
    if outputs.len() > OUTPUTS_SHOWN {
        task.call.status(&format!("‹summary› has all {} outputs", outputs.len()));
    }
    let kept = outputs.next().and_then(|name| result["outputs"][name].as_array()).map(Vec::len);
    if let Some(kept) = kept.filter(|&kept| kept + (task.start_time() as usize) < longest as usize) {
        let warning =
            Diagnostic::warning(format!("the trains hold only their first {}", count(kept, "step")));
        task.call.warn(&[warning.help("totals, gaps and the table cover all steps")]);
    }
    let ended = halted + result["stopped_runs"].as_u64().unwrap_or(0);
    if result["halted"] == false && ended < runs && recording::steps(task).is_none() {
        let warning =
            Diagnostic::warning(format!("the system did not halt within the default limit of {steps}"));
        task.call.warn(&[warning.help("‹steps› sets another limit")]);
    }
}

fn distribution(json: &Value) -> Distribution {
    Distribution::deserialize(json).unwrap_or_default()
}

fn in_words(result: &Value, output: &str, runs: u64) -> String {
    let [totals, first_gap] = ["totals", "first_gaps"].map(|key| distribution(&result[key][output]));
    let Some(train) = result["outputs"][output].as_array() else {
        let gaps = format!("; gap between the first two: {}", shares(&first_gap, runs));
        return format!("spikes: {}{}", shares(&totals, runs), if first_gap.is_empty() { "" } else { &gaps });
    };
    let shown: Vec<_> = train.iter().take(STEPS_SHOWN).map(Value::to_string).collect();
    let more = if train.len() > STEPS_SHOWN { ",..." } else { "" };
    let gap = first_gap.keys().map(|&gap| format!(", the first two {} apart", count(gap as usize, "step")));
    let total = count(totals.keys().sum::<u64>() as usize, "spike");
    format!("{}{more} ({total}{})", shown.join(","), gap.collect::<String>())
}

/// The lowest values, each with its share of the runs.
fn shares(distribution: &Distribution, runs: u64) -> String {
    let share = |(value, &n): (&u64, &u64)| format!("{value} ({:.1}%)", 100.0 * n as f64 / runs as f64);
    let shown: Vec<_> = distribution.iter().take(VALUES_SHOWN).map(share).collect();
    shown.join(", ") + if distribution.len() > VALUES_SHOWN { ", ..." } else { "" }
}
