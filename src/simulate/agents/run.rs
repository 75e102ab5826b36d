//! One run of an agent model: what the host does for it before its first step, between steps, and after its last.

use std::ffi::CString;
use std::path::PathBuf;
use std::rc::Rc;

use super::device_state::DeviceState;
use super::host::{ConstantOverride, Host, Phase};
use super::library::HostLibrary;
use super::memory::BatchMemory;
use super::rows::Rows;
use super::saved::{self, SavedRun};
use super::{Request, abi, faults, overruled, overwritten};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use crate::emit::agents;
use crate::model::agents::{AgentModel, Row, State, find_part};
use crate::results::snapshots;
use crate::simulate::part::Part;
use crate::simulate::random::mix;

pub struct Run<'a> {
    request: &'a Request,
    pub set: u64,
    pub run: u32,
    pub host: Host<'a>,
    /// Whether the run takes further steps. If not, it has ended or failed, or a lower run of its set has failed.
    pub is_going: bool,
    pub failure: Option<Failure>,
    /// The steps that have been reported, and the population counts after the one that is being reported.
    pub steps: u64,
    pub counts: Vec<u64>,
    pub rows: Rows,
    /// The folder of the run's snapshots.
    folder: Option<PathBuf>,
    warnings: Vec<Diagnostic>,
    overruled: Vec<(usize, Diagnostic)>,
}

pub struct Ending {
    pub set: u64,
    pub run: u32,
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

impl<'a> Run<'a> {
    /// Loads the state of the batch's `index`-th run, and runs its init functions.
    pub fn start(
        request: &'a Request,
        (memory, index): (Rc<BatchMemory<'a>>, usize),
        library: Option<Rc<HostLibrary>>,
        (set, run): (u64, u32),
        part: &Part,
    ) -> Self {
        // Host functions may print or append to files, and pictures keep the steps that they see.
        (part.hooks.rule_out_restart)();
        let stream = part.stream(set, run);
        let seed = if stream == 0 { request.seed } else { mix(request.seed, stream.into()) };
        let folder = request.snapshot_folder(set, run);
        let mut output_folder = folder.as_ref().unwrap_or(&request.folder).display().to_string();
        if !output_folder.is_empty() && !output_folder.ends_with(std::path::is_separator) {
            output_folder.push(std::path::MAIN_SEPARATOR);
        }
        let output_folder = CString::new(output_folder).unwrap_or_default();
        let host = Host::new(DeviceState::new(memory, index, seed), library, output_folder);
        let (failure, counts, rows, warnings, overruled) = Default::default();
        let mut this = Self {
            request,
            set,
            run,
            host,
            is_going: true,
            failure,
            steps: 0,
            counts,
            rows,
            folder,
            warnings,
            overruled,
        };
        match this.read_inputs(part) {
            Ok(saved) => this.attempt(|this| this.initialise(saved)),
            Err(failure) => {
                this.failure = Some(failure);
                this.stop();
            }
        }
        this
    }

    /// Sets the user's values. Returns the saved run that this run continues, with the values that are given anew and not
    /// inherited from it.
    fn read_inputs(&mut self, part: &Part) -> Result<Option<(SavedRun, Vec<ConstantOverride>)>> {
        let (request, model, Self { set, run, .. }) = (self.request, self.host.device_state.model, &*self);
        let recording = request.recorded.as_ref().map(|recorded| &recorded.recording);
        recording.and_then(|recording| recording.missing_state(*set, *run, part)).map_or(Ok(()), Err)?;
        let read = |(record, _)| {
            let saved = SavedRun::read(record, model, request.seed).ok_or_else(saved::misfit)?;
            overrides(request, model, *set, &request.inherited).map(|renewed| (saved, renewed))
        };
        let saved =
            recording.and_then(|recording| recording.saved_record(*set, *run, part)).map(read).transpose()?;
        self.host.overrides = overrides(request, model, *set, &[])?;
        Ok(saved)
    }

    fn initialise(&mut self, saved: Option<(SavedRun, Vec<ConstantOverride>)>) -> Result<()> {
        // Init functions may open their own files there.
        if let Some(folder) = &self.folder {
            std::fs::create_dir_all(folder).context(|| format!("cannot create {}", folder.display()))?;
            crate::files::remove_abandoned(folder);
        }
        let host = &mut self.host;
        self.warnings = begin(host, saved.as_ref().map_or(&self.request.state, |saved| &saved.0.state))?;
        match saved {
            Some((saved, renewed)) => resume(host, &saved, &renewed)?,
            None => self.overruled = overruled::warnings(host, &self.request.state),
        }
        self.counts = host.device_state.counts();
        Ok(())
    }

    /// Does `work` if the run is going. An error there fails the run, and leaves the others of its batch alone.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.is_going
            && let Err(failure) = work(self)
        {
            self.failure = Some(in_run(self.request, self.run, failure));
            self.stop();
        }
    }

    /// Leaves the run's agents as they are, while the rest of its batch goes on.
    pub fn stop(&mut self) {
        if std::mem::take(&mut self.is_going) {
            self.host.device_state.control.header.fault = abi::STOPPED;
            self.host.device_state.push();
        }
    }

    /// Catches up with the steps that the device has taken, and runs the step functions. If there are any, that was
    /// one step.
    pub fn after_steps(&mut self, steps: u64) -> Result<()> {
        let (model, host) = (self.host.device_state.model, &mut self.host);
        host.device_state.pull()?;
        faults::raised(model, host.device_state.control.header).map_or(Ok(()), Err)?;
        host.iteration += steps;
        if !model.step.is_empty() {
            host.run(Phase::Step, &model.step)?;
            host.device_state.fill_grids()?;
            host.device_state.push();
        }
        let lists = &host.device_state.control.lists;
        self.counts.iter_mut().zip(lists).for_each(|(count, list)| *count = list.count);
        Ok(())
    }

    pub fn add_row(&mut self) -> Result<()> {
        for column in &self.request.columns {
            self.rows.held.push(column.value(&self.host.device_state, &self.counts)?);
        }
        Ok(())
    }

    pub fn snapshot(&self, step: u64) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let (request, device_state) = (self.request, &self.host.device_state);
        let destination = snapshots::Destination {
            folder,
            format: request.format,
            number: request.first_snapshot.saturating_add(step),
            keep: request.state_file.as_deref(),
        };
        destination.write(device_state.model, &device_state.state(self.host.iteration)?)
    }

    /// Takes what the run has ended with, and runs its exit functions, unless it has failed.
    pub fn finish(&mut self) -> Result<Ending> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.end().map_err(|failure| in_run(self.request, self.run, failure))
    }

    fn end(&mut self) -> Result<Ending> {
        let Self { request, set, run, steps, .. } = *self;
        let (device_state, last_step) = (&self.host.device_state, request.first_step + steps);
        let (model, counts) = (device_state.model, device_state.counts());
        self.overruled.extend(overwritten::review(device_state, request.is_strict)?);
        let values = request
            .columns
            .iter()
            .map(|column| column.value(device_state, &counts))
            .collect::<Result<_>>()?;
        if !request.reported.is_reported(last_step) {
            self.snapshot(last_step)?;
        }
        let host = &mut self.host;
        let saves = request.recorded.as_ref().is_some_and(|recorded| recorded.recording.saves);
        let record = |state| SavedRun { state, has_ended: host.has_ended(steps) }.words();
        let record = saves.then(|| host.device_state.state(host.iteration).map(record)).transpose()?;
        let state =
            request.keeps_final_states.then(|| host.device_state.state(host.iteration)).transpose()?;
        host.run(Phase::Exit, &model.exit)?;
        let forced =
            host.device_state.control.global_conditions.iter().map(|condition| condition.forced).collect();
        let (warnings, overruled) = (std::mem::take(&mut self.warnings), std::mem::take(&mut self.overruled));
        Ok(Ending { set, run, steps, counts, values, warnings, overruled, forced, state, record })
    }
}

/// Names the run in a failure's messages, if its set has several.
pub fn in_run(request: &Request, run: u32, mut failure: Failure) -> Failure {
    if let (Failure::Faults(faults), 2..) = (&mut failure, request.runs) {
        faults.iter_mut().for_each(|fault| fault.message = format!("in run {}, {}", run + 1, fault.message));
    }
    failure
}

/// The values that the user gives to constants in a set, except for the constants in `left_out`.
fn overrides(
    request: &Request,
    model: &AgentModel,
    set: u64,
    left_out: &[String],
) -> Result<Vec<ConstantOverride>> {
    let swept = request.sweep.set(set);
    let given = |(name, value): &(String, f64)| {
        let (number, part) = agents::constant(model, "‹set›", name)?;
        let scalar = model.constants[number].kind.scalar;
        let mut bytes = vec![0; scalar.bytes()];
        scalar
            .put(*value, &mut bytes)
            .map_err(|problem| Failure::new(format!("`{name}` cannot be set: {problem}")))?;
        Ok((number, part * scalar.bytes(), bytes))
    };
    // The other values are for the user's formulas.
    let is_constant = |given: &&(String, f64)| {
        find_part(&model.constants, &given.0).is_some() && !left_out.contains(&given.0)
    };
    request.set.iter().chain(&swept).filter(is_constant).map(given).collect()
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
    host.device_state.push();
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
