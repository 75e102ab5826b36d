//! Agent models.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::recording::{self, AgentVariables, StepModel};
use super::value_names;
use crate::device::DevicePreference;
use crate::diagnostic::{Diagnostic, Failure, Result, Source, count};
use crate::emit::agents::{self, Interface, Ties};
use crate::emit::program::{self, Program};
use crate::engine::description::Description;
use crate::engine::execution::{AgentJob, Execution, Outcome, Plan};
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::files::log::{FileLog, Use};
use crate::files::{hash, overwrites};
use crate::keyword::{EnumMessage, VariantArray};
use crate::model::agents::{AgentModel, Graph, Partition, State};
use crate::model::step_formulas::AgentVariable;
use crate::read::xmml;
use crate::results::agent_tables::AgentTable;
use crate::results::parts::{Axis, Columns, Quantity, Total};
use crate::results::states::SavedState;
use crate::results::summary::{Seconds, timed};
use crate::simulate::agents::saved::{self, SavedRun};
use crate::simulate::agents::{self as driver, Binaries, Column, Recorded, Request, Simulation, Workload};
use crate::simulate::recorder::{Feed, Recorder};

const DEFAULT_STEPS: u64 = 100;

#[derive(Clone, Copy, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Layout {
    /// GPU: one thread for each agent
    Thread,
    /// CPU: each thread takes a range of agents
    Stretch,
}

pub fn describe(model: &AgentModel) -> Description {
    let agents = model.agents.iter().map(|agent| {
        let room = agent
            .width
            .map_or(format!("up to {}", agent.capacity), |width| format!("{width} x {width} cells"));
        let (variables, states) =
            (count(agent.variables.len(), "variable"), count(agent.states.len(), "state"));
        format!("agent {}: {variables}, {states}, {room}", agent.name)
    });
    let messages = model.messages.iter().map(|message| {
        let kind = match message.partition {
            Partition::None => "brute force".to_owned(),
            Partition::Spatial { bins: [x, y, z], .. } => format!("spatial, {x} x {y} x {z} bins"),
            Partition::Discrete { radius, .. } => format!("discrete, radius {radius}"),
            Partition::Edges { .. } => "on a graph's edges".to_owned(),
        };
        format!("message {}: {kind}, up to {}", message.name, message.capacity)
    });
    let others = [
        (model.constants.len(), "constant"),
        (model.graphs.len(), "graph"),
        (model.host_functions().count(), "host function"),
    ];
    let others = others.into_iter().filter(|other| other.0 > 0).map(|(n, noun)| count(n, noun));
    let layers = model.layers.iter().zip(1..).map(|(layer, number)| {
        let names: Vec<_> = layer.iter().map(|&function| &model.functions[function].name[..]).collect();
        format!(
            "{}layer {number}: {}",
            if model.has_derived_layers { "derived " } else { "" },
            names.join(", ")
        )
    });
    let contents = agents.chain(messages).chain(others).chain(layers).collect();
    Description::new("XMML", "agents", &model.name, contents)
}

fn of_program(program: &Program) -> &Interface {
    let program::Interface::Agents(interface) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    interface
}

pub(super) fn plan(task: &mut Task, seconds: &mut Seconds) -> Result<Plan> {
    let compiled = task.compiled.clone();
    let interface = of_program(compiled.program());
    let device_of =
        |layout| if matches!(layout, Layout::Thread) { DevicePreference::Gpu } else { DevicePreference::Cpu };
    let implied = task.layout::<Layout>()?.map(device_of);
    if implied.is_some_and(|implied| ![implied, DevicePreference::Auto].contains(&task.request.device)) {
        return Err(Failure::usage("the layout `thread` is for the GPU, and `stretch` for the CPU"));
    }
    if task.request.agents.snapshot_format.is_some() && task.request.agents.snapshots.is_none() {
        return Err(Failure::usage("‹snapshot-format› needs ‹snapshots›"));
    }
    super::check_folder_strictly(task)?;
    task.legend =
        value_names::legend(interface, &compiled.program().files, &task.request.agents.value_names)?;
    let request = request(task, interface, seconds)?;
    check_snapshots(task, &request, &interface.model)?;
    let Program { format, files, .. } = compiled.program();
    let ties = (!request.is_single() && *format > 1).then(|| Ties::of(files, interface));
    let suits_gpu = Workload { interface, request: &request, ties: ties.as_ref() }.suits_gpu(task.threads());
    Ok(Plan::new(implied, suits_gpu, move |execution| simulate(execution, &request, ties.as_ref())))
}

fn simulate(execution: &mut Execution, request: &Request, ties: Option<&Ties>) -> Result<Outcome> {
    let (task, loader, devices) = (execution.task, execution.loader(), execution.devices);
    let interface = of_program(task.program());
    let model = &interface.model;
    let shown = |path: &str| {
        let source = task.model.source().filter(|_| !task.model.is_folder());
        let original = source.and_then(|source| original_name(&interface.sources, source, path));
        original.unwrap_or(task.model.path().join(path).display().to_string())
    };
    let names = task.selection().unwrap_or_else(|| default_columns(model));
    let job = AgentJob {
        model,
        legend: &task.legend,
        columns: &names,
        reported: &request.reported,
        steps: request.first_step..=request.first_step.saturating_add(request.steps),
        is_single: task.is_single(),
    };
    let observer = execution.viewer.map_or(Ok(None), |viewer| viewer.agent_observer(&job))?;
    let binaries = timed(&mut execution.seconds.compile, || {
        let host = model.host_functions().next().map(|_| devices.cpu()).transpose()?;
        Binaries::compile(loader, host, task.program(), interface, &shown)
    })?;
    let recording = request.recorded.as_ref().map(|recorded| &recorded.recording);
    let new_feed =
        || recording.map(|recording| Recorder::new(loader, recording, 0).and_then(Feed::new)).transpose();
    // The first feed compiles the recorder for all that follow.
    timed(&mut execution.seconds.compile, new_feed)?;
    let quantity = |(name, column): (&String, &Column)| Quantity::sampled(name, column.sampled());
    let columns = Columns::Reals(names.iter().zip(&request.columns).map(quantity).collect());
    let mut totals =
        Total::map([("steps", Total::Default(json!(0))), ("population", Total::Default(json!({})))]);
    totals.add(Total::firsts(task.legend.summary(&names)));
    let work = JobShape::new(request.reported.clone(), columns, totals.listing_failures());
    let work = JobShape {
        attachments: hash(&request.graphs),
        ..recording::shape(work, recording, &|| saved::describe(model))
    };
    let mut outcome = driver::Outcome::default();
    let report = execution.run_parts(work, |part, seconds| {
        let (device, format, observer) = (loader.device, task.program().format, observer.as_deref());
        let (runs, is_watched) = (part.left.end - part.left.start, observer.is_some() || part.is_live());
        let (schedule, obstacle) =
            Workload { interface, request, ties }.schedule(device, runs, is_watched)?;
        if let Some(obstacle) = obstacle {
            task.call.status(&format!("the runs go one after another, as {obstacle}"));
        }
        let simulation =
            Simulation { device, interface, format, binaries: &binaries, request, schedule, observer };
        simulation.run(&new_feed, part, &mut outcome, seconds)
    });
    flush_c_streams();
    let (report, driver::Outcome { first, steps, overruled, final_states }) = (report?, outcome);
    if request.keeps_final_states {
        execution.agents = AgentTable::of_each_type(model, &final_states);
    }
    task.call.warn(first.as_ref().map_or(&[], |ending| &ending.warnings));
    task.call.warn(&Vec::from_iter(overruled.into_values()));
    let forced = model.functions.iter().zip(first.iter().flat_map(|ending| &ending.forced));
    for (function, &times) in forced.filter(|pair| *pair.1 > 0) {
        task.call.status(&format!(
            "`{}` ran {} at the limit of its global condition",
            function.name,
            count(times as usize, "time")
        ));
    }
    task.call.status(&format!("{} in {:.3} s", count(steps as usize, "step"), execution.seconds.simulate));
    recording::say_stopped(task, &report);
    Ok(report)
}

/// Writes out what the model's `printf` still holds back, so that it comes before the closing messages.
fn flush_c_streams() {
    #[cfg(unix)]
    // SAFETY: a null stream stands for all that are open.
    unsafe {
        libc::fflush(std::ptr::null_mut());
    }
}

/// The name of the modeller's file of which `path` in the program is a copy.
pub fn original_name(copies: &[(String, String)], source: &Source, path: &str) -> Option<String> {
    let (_, own) = copies.iter().find(|known| known.0 == path)?;
    Some(source.files().find(|file| file.path == *own)?.name.clone())
}

fn default_columns(model: &AgentModel) -> Vec<String> {
    model.agents.iter().map(|agent| agent.name.clone()).collect()
}

impl AgentVariables for AgentModel {
    fn find(&self, name: &str) -> Option<AgentVariable> {
        Column::variable(self, name)
    }

    fn names(&self) -> Vec<String> {
        let sums = Column::names(self);
        sums.iter()
            .filter_map(|name| Some(name.strip_prefix("sum(")?.strip_suffix(')')?.to_owned()))
            .collect()
    }
}

/// None if the job needs no recorder.
fn recorded(task: &Task, model: &AgentModel, steps: u64) -> Result<Option<Recorded>> {
    let refuse_target = |text: &str| match Column::select(model, text) {
        Ok(Column::Constant { .. }) => None,
        Ok(Column::Count(lists)) => {
            let is_grid =
                model.lists().nth(lists[0]).is_some_and(|list| model.agents[list.agent].width.is_some());
            is_grid.then(|| Diagnostic::error("discrete agents fill their grid, so none can be removed"))
        }
        _ => Some(Diagnostic::error(
            "only a constant, or the number of agents of a type or a state, can be changed",
        )),
    };
    let step_model = StepModel {
        check: &|text| Column::select(model, text).map(|column| column.sampled()),
        refuse_target: &refuse_target,
        agent_variables: Some(model),
        default_columns: default_columns(model),
        steps: Some(steps),
        may_halt: true,
    };
    Ok(recording::read(task, step_model)?.map(|recording| {
        let columns = recording.selectors().iter().map(|text| Column::select(model, text).ok()).collect();
        Recorded { recording, columns }
    }))
}

fn initial_state(task: &Task, interface: &Interface, seconds: &mut Seconds) -> Result<State> {
    let (model, home) = (&interface.model, home(task.model.path()));
    Ok(match (&task.saved, &task.request.state) {
        (Some(saved), _) if saved.header.layout.detail != saved::describe(model) => {
            return Err(saved::misfit());
        }
        (Some(saved), _) => {
            let record = saved.record_for(0, saved.passes * saved.extent.sets, 0);
            let own = &record[..record.len().saturating_sub(saved.header.layout.changed.len())];
            SavedRun::read(own, model, task.seed).map_or_else(|| State::empty(model), |run| run.state)
        }
        (None, Some(path)) => {
            task.call.files.note(path, Use::Read);
            let (state, warnings) = timed(&mut seconds.read, || xmml::state::read(path, model))?;
            task.call.warn(&warnings);
            state
        }
        _ if interface.adds_agents => State::empty(model),
        _ => {
            let usual = ["0.xml", "iterations/0.xml", "../../iterations/0.xml"].map(|path| home.join(path));
            let file = usual
                .iter()
                .find(|path| path.is_file())
                .map_or("FILE".to_owned(), |path| path.display().to_string());
            let error =
                Diagnostic::error("the model needs a state file, as none of its host functions adds agents");
            return Err(error.help(format!("give it with `‹state {file}›`")).into());
        }
    })
}

/// If the steps are to be numbered on from a snapshot, reads that and has the task start at its step.
fn continue_steps(task: &mut Task, interface: &Interface, seconds: &mut Seconds) -> Result<Option<State>> {
    if !task.request.agents.continue_steps || task.saved.is_some() {
        return Ok(None);
    }
    let state = task.request.state.as_ref().map(|_| initial_state(task, interface, seconds)).transpose()?;
    let step = state.as_ref().and_then(|state| Some(state.progress.as_ref()?.iteration));
    task.restored_step = step.filter(|&step| step < 1 << 53).ok_or_else(|| {
        let error =
            Diagnostic::error("‹continue-steps› needs a ‹state› that says at which step it was taken");
        error.help("the XML files that ‹snapshots› writes do").misuse()
    })?;
    Ok(state)
}

fn request(task: &mut Task, interface: &Interface, seconds: &mut Seconds) -> Result<Request> {
    let restored = continue_steps(task, interface, seconds)?;
    let (common, own, model) = (&task.request, &task.request.agents, &interface.model);
    let steps = recording::steps(task).unwrap_or(DEFAULT_STEPS);
    let mut recorded = recorded(task, model, steps)?;
    let names = task.selection().unwrap_or_else(|| default_columns(model));
    let names = names.iter().filter(|_| recorded.is_none());
    let columns = names.map(|name| Column::select(model, name)).collect::<Result<_>>()?;
    let set: Vec<_> = task.program().options.set.iter().chain(task.settings_of_model()).cloned().collect();
    agents::check_settings(model, &set)?;
    let mut swept = task.sweep.names.iter().filter(|name| !task.formula_values.contains(name));
    swept.try_for_each(|name| agents::constant(model, common.sweeping_option(name), name).map(drop))?;

    let state = restored.map_or_else(|| initial_state(task, interface, seconds), Ok)?;
    // Drawn sets already follow the job's own seed.
    let takes_seed = common.compile.seed.is_none() && task.sweep.drawn().is_none();
    if let Some(progress) = state.progress.as_ref().filter(|_| takes_seed) {
        task.seed = progress.seed;
    }
    let folder = common.state.as_ref().and_then(|path| path.parent()).unwrap_or(Path::new(""));
    let read = |graph| {
        let file = graph_file(graph, task.model.path(), common.state.as_deref(), &task.call.files)?;
        let (tables, warnings) = xmml::graph::read(graph, file.as_deref())?;
        task.call.warn(&warnings);
        Ok(tables)
    };
    let graphs = timed(&mut seconds.read, || model.graphs.iter().map(read).collect::<Result<_>>())?;
    recorded.iter_mut().for_each(|recorded| recorded.recording.seed = task.seed);
    let request = Request {
        state,
        state_file: common.state.clone(),
        graphs,
        set,
        sweep: task.sweep.clone(),
        runs: task.runs(),
        seed: task.seed,
        steps,
        reported: recorded
            .as_ref()
            .map_or(Axis::steps(steps, task.every()), |own| own.recording.reported.clone()),
        columns,
        recorded,
        first_step: task.start_time() as u64,
        inherited: task.saved.iter().flat_map(|saved| inherited(saved, &common.compile.set)).collect(),
        snapshots: own.snapshots.clone(),
        format: own.snapshot_format.unwrap_or_default(),
        first_snapshot: 0,
        folder: folder.to_owned(),
        is_strict: common.compile.strict || task.program().options.strict,
        keeps_final_states: own.keeps_final_states && (common.each || task.runs() == 1),
    };
    let first_snapshot = if own.continue_steps { 0 } else { request.number_of_first_snapshot() };
    Ok(Request { first_snapshot, ..request })
}

/// The names that the saved job has swept, or has set as `set` still does.
fn inherited(saved: &SavedState, set: &[(String, f64)]) -> Vec<String> {
    let kept = saved.header.set.iter().filter(|setting| set.contains(setting)).map(|setting| &setting.0);
    kept.chain(&saved.extent.swept).cloned().collect()
}

/// Refuses a job whose snapshots could replace an input or another output.
fn check_snapshots(task: &Task, request: &Request, model: &AgentModel) -> Result<()> {
    let mut outputs = task.request.outputs();
    let others: Vec<_> = outputs.iter().map(|output| &*output.1).collect();
    let snapshots = request.snapshots_that_may_clash(model, &others);
    outputs.extend(snapshots.into_iter().map(|path| ("‹snapshots›", path)));
    overwrites::refuse(&outputs, &task.call.files)
}

/// The folder of a model file, or a program folder itself.
fn home(model: &Path) -> &Path {
    if model.is_dir() { model } else { model.parent().unwrap_or(Path::new("")) }
}

/// Where a graph's file is, if it has one.
pub fn graph_file(
    graph: &Graph,
    model: &Path,
    state: Option<&Path>,
    log: &FileLog,
) -> Result<Option<PathBuf>> {
    let Some(file) = &graph.file else { return Ok(None) };
    let (beside_state, home) = (state.and_then(Path::parent).unwrap_or(Path::new("")), home(model));
    let places = [beside_state, home, &home.join("../../iterations")].map(|place| place.join(file));
    places.into_iter().find(|path| log.is_file(path)).map(Some).ok_or_else(|| {
        let error = Diagnostic::error(format!("the file `{file}` of the graph `{}` is missing", graph.name));
        error.at(graph.span).help("put it beside the state file or the model").into()
    })
}
