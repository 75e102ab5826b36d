//! One run of an agent model, from its init functions to its exit functions.

use std::ffi::CString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::abi::LOG_STEPS;
use super::columns::Column;
use super::device_state::DeviceState;
use super::host::{ConstantOverride, Host, Phase};
use super::saved::SavedRun;
use super::{Simulation, StepView, faults, overruled, overwritten};
use crate::device::Sequence;
use crate::device::cache::Binary;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::model::agents::{AgentModel, Row, State, find_part};
use crate::results::snapshots;
use crate::results::summary::{Seconds, timed};

/// How long the steps that are started together should take.
const BATCH: Duration = Duration::from_millis(40);
/// The same when an observer is watching.
const FRAME: Duration = Duration::from_millis(15);
/// A batch has at most this many times the steps of the one before.
const BATCH_GROWTH: f64 = 8.0;

pub struct Run<'a, 'r> {
    pub seed: u64,
    pub overrides: &'a [ConstantOverride],
    /// The run that this one continues, and those of the overrides that are new since then.
    pub saved: Option<(&'a SavedRun, &'a [ConstantOverride])>,
    /// The folder of the run's snapshots.
    pub folder: Option<PathBuf>,
    pub report: Report<'r>,
    /// Called now and then with the number of steps done.
    pub progress: &'a mut dyn FnMut(u64) -> Result<()>,
    pub seconds: &'a mut Seconds,
}

pub enum Report<'a> {
    /// Called with each reported step and its values.
    Rows(&'a mut dyn FnMut(u64, &[f64]) -> Result<()>),
    Recorder(TakeStep<'a>),
}

/// Called with every step and its population counts. It says whether the run goes on.
type TakeStep<'a> = &'a mut dyn FnMut(&mut Host, u64, &[u64]) -> Result<bool>;

pub struct Ending {
    pub steps: u64,
    /// The final count of each list, and the final value of each column.
    pub counts: Vec<u64>,
    pub values: Vec<f64>,
    pub warnings: Vec<Diagnostic>,
    /// Warnings about discarded constants and outputs, which may differ from one run to the next. Each subject has
    /// its own number.
    pub overruled: Vec<(usize, Diagnostic)>,
    /// For each function, how often it ran only because its global condition had reached `maxItterations`.
    pub forced: Vec<u64>,
    /// The agents after the last step, if the request keeps them.
    pub state: Option<State>,
    /// The run's record, if its state is saved.
    pub record: Option<Vec<u64>>,
}

impl Run<'_, '_> {
    pub fn simulate(mut self, simulation: &Simulation) -> Result<Ending> {
        let Simulation { device, interface, binaries, request, .. } = simulation;
        let (model, started) = (&interface.model, Instant::now());
        // Each run loads the code anew, so that no variable of the function file outlives its run.
        let fresh = |binary: &Binary| Binary {
            bytes: binary.bytes.clone(),
            path: binary.path.clone().filter(|_| request.is_single()),
        };
        let module = device.load(&fresh(&binaries.kernels))?;
        let library =
            binaries.host.as_ref().map(|(binary, cpu)| cpu.open_library(&fresh(binary))).transpose()?;
        let device_state = DeviceState::new(*device, &*module, interface, self.seed)?;
        let step = module
            .record(&interface.stages.iter().map(|stage| device_state.launch(stage)).collect::<Vec<_>>())?;
        // Init functions may open their own files there.
        if let Some(folder) = &self.folder {
            std::fs::create_dir_all(folder).context(|| format!("cannot create {}", folder.display()))?;
            crate::files::remove_abandoned(folder);
        }
        let mut folder = self.folder.as_ref().unwrap_or(&request.folder).display().to_string();
        if !folder.is_empty() && !folder.ends_with(std::path::is_separator) {
            folder.push(std::path::MAIN_SEPARATOR);
        }
        let mut host = Host::new(
            device_state,
            library.as_ref(),
            self.overrides,
            CString::new(folder).unwrap_or_default(),
        );
        for (graph, tables) in model.graphs.iter().zip(&request.graphs) {
            host.set_global(&graph.symbol(), tables)?;
        }
        let warnings = begin(&mut host, self.saved.map_or(&request.state, |saved| &saved.0.state))?;
        let mut overruled = match self.saved {
            Some((saved, renewed)) => resume(&mut host, saved, renewed).map(|()| Vec::new())?,
            None => overruled::warnings(&host, &request.state),
        };
        self.seconds.read += started.elapsed().as_secs_f64();

        let (started, writing) = (Instant::now(), self.seconds.write);
        let steps = self.advance(simulation, &mut host, &*step);
        self.seconds.simulate += started.elapsed().as_secs_f64() - (self.seconds.write - writing);
        let (steps, counts) = (steps?, host.device_state.counts());
        overruled.extend(overwritten::review(&host.device_state, request.is_strict)?);
        let values = request
            .columns
            .iter()
            .map(|column| column.value(&host.device_state, &counts))
            .collect::<Result<_>>()?;
        let last_step = request.first_step + steps;
        if !request.reported.is_reported(last_step) {
            self.snapshot(simulation, &host, last_step)?;
        }
        let saves = request.recorded.as_ref().is_some_and(|recorded| recorded.recording.saves);
        let record = |state| SavedRun { state, has_ended: host.has_ended(last_step) }.words();
        let record = saves.then(|| host.device_state.state(host.iteration).map(record)).transpose()?;
        let state =
            request.keeps_final_states.then(|| host.device_state.state(host.iteration)).transpose()?;
        timed(&mut self.seconds.write, || host.run(Phase::Exit, &model.exit))?;
        let forced =
            host.device_state.control.global_conditions.iter().map(|condition| condition.forced).collect();
        Ok(Ending { steps, counts, values, warnings, overruled, forced, state, record })
    }

    /// Runs the steps, and says how many there were.
    fn advance(&mut self, simulation: &Simulation, host: &mut Host, step: &dyn Sequence) -> Result<u64> {
        let (request, model) = (simulation.request, host.device_state.model);
        let reads_agents = self.folder.is_some()
            || request.columns.iter().any(|column| matches!(column, Column::Over { .. }));
        let (first_iteration, mut done, mut batch) = (host.iteration, 0, 1);
        let first = request.first_step;
        let mut goes_on = self.report(simulation, host, first, &host.device_state.counts())?;
        while done < request.steps && goes_on && !host.has_ended(first + done) {
            let now = first + done;
            let bounds = [
                batch,
                self.show(simulation, host, now, false)?,
                request.steps - done,
                LOG_STEPS - done % LOG_STEPS,
                if reads_agents { request.reported.next_step(now + 1) - now } else { u64::MAX },
                request.recorded.as_ref().map_or(u64::MAX, |recorded| recorded.next_pause(now) - now),
                if model.step.is_empty() && !simulation.interface.prints && !host.exits_early {
                    u64::MAX
                } else {
                    1
                },
            ];
            let (size, started) = (bounds.into_iter().min().unwrap_or(1), Instant::now());
            // SAFETY: the launches were made for this run's memory, which outlives them.
            (0..size).try_for_each(|_| unsafe { step.start() })?;
            host.device_state.pull()?;
            if let Some(fault) = faults::raised(model, host.device_state.control.header) {
                return Err(fault.into());
            }
            let span = if simulation.observer.is_some() { FRAME } else { BATCH };
            batch = (span.div_duration_f64(started.elapsed()) * size as f64)
                .clamp(1.0, BATCH_GROWTH * batch.min(LOG_STEPS) as f64) as u64;
            host.iteration = first_iteration + done + size;
            let logged =
                if size > 1 { host.device_state.logged(done..done + size)? } else { self.after_step(host)? };
            for counts in logged.chunks(host.device_state.lists.len()) {
                done += 1;
                goes_on = self.report(simulation, host, first + done, counts)?;
            }
            (self.progress)(done)?;
        }
        self.show(simulation, host, first + done, true).map(|_| done)
    }

    /// Shows the run to the observer, if there is one. Returns how many steps may pass before the next call.
    fn show(&mut self, simulation: &Simulation, host: &Host, step: u64, is_last: bool) -> Result<u64> {
        let Some(observer) = simulation.observer else { return Ok(u64::MAX) };
        let lists =
            || (0..host.device_state.lists.len()).map(|list| host.device_state.download(list)).collect();
        timed(&mut self.seconds.write, || observer.observe(&StepView { step, is_last, lists: &lists }))
    }

    /// Runs the step functions, and gives the counts that they leave.
    fn after_step(&mut self, host: &mut Host) -> Result<Vec<u64>> {
        let functions = &host.device_state.model.step;
        if !functions.is_empty() {
            host.run(Phase::Step, functions)?;
            host.device_state.fill_grids()?;
            host.device_state.push()?;
        }
        Ok(host.device_state.counts())
    }

    /// Takes any step, reported or not. Returns whether the run goes on.
    fn report(
        &mut self,
        simulation: &Simulation,
        host: &mut Host,
        step: u64,
        counts: &[u64],
    ) -> Result<bool> {
        let (request, mut goes_on) = (simulation.request, true);
        let is_reported = request.reported.is_reported(step);
        match &mut self.report {
            Report::Recorder(take) => goes_on = take(host, step, counts)?,
            Report::Rows(report) if is_reported => {
                let values = request.columns.iter().map(|column| column.value(&host.device_state, counts));
                let values = values.collect::<Result<Vec<_>>>()?;
                timed(&mut self.seconds.write, || report(step, &values))?;
            }
            Report::Rows(_) => {}
        }
        if is_reported {
            self.snapshot(simulation, host, step)?;
        }
        Ok(goes_on)
    }

    fn snapshot(&mut self, simulation: &Simulation, host: &Host, step: u64) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let (request, device_state) = (simulation.request, &host.device_state);
        let destination = snapshots::Destination {
            folder,
            format: request.format,
            number: request.first_snapshot.saturating_add(step),
            keep: request.state_file.as_deref(),
        };
        timed(&mut self.seconds.write, || {
            destination.write(device_state.model, &device_state.state(host.iteration)?)
        })
    }
}

/// Loads the state and runs the init functions. If the state is a snapshot, it is then loaded again, which undoes
/// their changes to it.
fn begin(host: &mut Host, state: &State) -> Result<Vec<Diagnostic>> {
    let model = host.device_state.model;
    load(host, state)?;
    host.bounds = bounds(model, state);
    for (agent, kind) in model.agents.iter().enumerate() {
        let (Some(id), row) = (kind.id(), Row::of(&kind.variables)) else { continue };
        let ids = state
            .rows(model, agent)
            .map(|(_, bytes)| kind.variables[id].kind.scalar.get(&bytes[row.offsets[id]..]).whole());
        host.device_state.control.agent_types[agent].next_id =
            ids.max().map_or(0, |largest| (largest + 1).clamp(0, u64::MAX.into()) as u64);
    }
    host.run(if state.progress.is_some() { Phase::Restore } else { Phase::Init }, &model.init)?;
    if let Some(progress) = &state.progress {
        load(host, state)?;
        host.device_state.restore(progress)?;
        host.iteration = progress.iteration;
    }
    let filled = host.device_state.fill_grids()?.into_iter().map(|(list, cells)| {
        let agent = host.device_state.agent(list);
        let (name, all) = (&agent.name, agent.capacity);
        Diagnostic::warning(format!(
            "{cells} of the {all} cells of `{name}` were given no agent, and take the defaults"
        ))
    });
    let warnings = filled.collect();
    host.device_state.control.header.iteration = host.iteration.saturating_add(1);
    host.device_state.push()?;
    Ok(warnings)
}

/// Gives a run its saved constants again, but for the `renewed` values. A run that the model had ended stays so.
fn resume(host: &mut Host, saved: &SavedRun, renewed: &[ConstantOverride]) -> Result<()> {
    for (number, mut bytes) in saved.state.constants.iter().cloned().enumerate() {
        for (_, offset, value) in renewed.iter().filter(|given| given.0 == number) {
            bytes[*offset..][..value.len()].copy_from_slice(value);
        }
        host.set_constant(number, bytes, false)?;
    }
    host.has_exited |= saved.has_ended;
    Ok(())
}

fn load(host: &mut Host, state: &State) -> Result<()> {
    host.device_state.constants.clone_from(&state.constants);
    for (number, bytes) in state.constants.iter().enumerate() {
        host.set_constant(number, bytes.clone(), true)?;
    }
    for (list, rows) in state.lists.iter().enumerate() {
        host.device_state.control.lists[list].count = 0;
        host.device_state.append(list, rows)?;
    }
    Ok(())
}

/// The box around the origin and the loaded agents' `x`, `y` and `z`.
fn bounds(model: &AgentModel, state: &State) -> [[f64; 3]; 2] {
    let [mut low, mut high] = [[0.0f64; 3]; 2];
    for (agent, kind) in model.agents.iter().enumerate().filter(|_| model.host_functions().next().is_some()) {
        let row = Row::of(&kind.variables);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let Some((variable, _)) = find_part(&kind.variables, name) else { continue };
            for (_, bytes) in state.rows(model, agent) {
                let position =
                    kind.variables[variable].kind.scalar.get(&bytes[row.offsets[variable]..]).real();
                (low[axis], high[axis]) = (low[axis].min(position), high[axis].max(position));
            }
        }
    }
    [low, high]
}
