//! Runs a model's init, step and exit functions, and answers the requests of `flame/calls.cuh`.

use std::ffi::CString;
use std::rc::Rc;

use super::device_state::DeviceState;
use super::faults;
use super::held_output::HeldOutput;
use super::library::HostLibrary;
use crate::abi::codes;
use crate::diagnostic::{Diagnostic, Failure, Result, Span};
use crate::model::agents::{Number, Row};
use crate::simulate::random::mix;

// The requests. Any other is for a random number.
codes! { REQUESTS:
    const COUNT: u32 = 0 => "host::COUNT";
    const READ: u32 = 1 => "host::READ";
    const APPEND: u32 = 2 => "host::APPEND";
    const CLEAR: u32 = 3 => "host::CLEAR";
    const REDUCE: u32 = 4 => "host::REDUCE";
    const SET_CONSTANT: u32 = 5 => "host::SET_CONSTANT";
    const TAKE_ID: u32 = 6 => "host::TAKE_ID";
    const SET_ID: u32 = 7 => "host::SET_ID";
    const ITERATION: u32 = 8 => "host::ITERATION";
    const FOLDER: u32 = 9 => "host::FOLDER";
    const EXIT_EARLY: u32 = 10 => "host::EXIT_EARLY";
    const BOUND: u32 = 11 => "host::BOUND";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Init,
    /// Init functions that run only to set up their own variables, before a snapshot is restored.
    Restore,
    Step,
    Exit,
}

/// A value that the user gives to a component of a constant: the constant's index, the component's offset, and the
/// value's bytes.
pub type ConstantOverride = (usize, usize, Vec<u8>);

pub struct Host<'a> {
    pub device_state: DeviceState<'a>,
    library: Option<Rc<HostLibrary>>,
    /// What the functions have printed, if that is held back.
    pub output: HeldOutput,
    /// The user's values, which init functions cannot change.
    pub overrides: Vec<ConstantOverride>,
    /// For each constant, the last init function that set it, and the bytes that it gave.
    pub initialised: Vec<Option<(String, Vec<u8>)>>,
    pub folder: CString,
    /// The lower and the upper corner of the box around the loaded agents.
    pub bounds: [[f64; 3]; 2],
    pub iteration: u64,
    pub exits_early: bool,
    /// Whether a function called `exit(0)`, after which nothing more runs.
    pub has_exited: bool,
    call: Call,
}

/// The state of the host functions during one phase.
struct Call {
    phase: Phase,
    /// The name of the function that is running.
    function: String,
    draws: u64,
    /// For each list, a cached copy of its rows, and the number and rows of the agents that wait to be added.
    /// `u128` aligns the memory for any row.
    copies: Vec<Option<Vec<u128>>>,
    new_agents: Vec<(usize, Vec<u128>)>,
    row_bytes: Vec<usize>,
    failure: Option<Failure>,
}

#[repr(C)]
struct Link<'a> {
    host: *mut Host<'a>,
    ask: unsafe extern "C" fn(&mut Host, u32, &[u64; 4], &mut u64) -> bool,
}

unsafe extern "C" fn ask(host: &mut Host, request: u32, given: &[u64; 4], answer: &mut u64) -> bool {
    // SAFETY: the requests come from the functions of `host.h`.
    let outcome = unsafe { host.answer(request, *given) };
    outcome.map(|value| *answer = value).map_err(|failure| host.call.failure = Some(failure)).is_ok()
}

impl<'a> Host<'a> {
    pub fn new(device_state: DeviceState<'a>, library: Option<Rc<HostLibrary>>, folder: CString) -> Self {
        let lists = device_state.lists.len();
        let row_bytes = (0..lists).map(|list| Row::of(&device_state.agent(list).variables).bytes).collect();
        let (copies, new_agents) = (vec![None; lists], vec![Default::default(); lists]);
        let call = Call {
            phase: Phase::Init,
            function: String::new(),
            draws: 0,
            copies,
            new_agents,
            row_bytes,
            failure: None,
        };
        Self {
            initialised: vec![None; device_state.model.constants.len()],
            device_state,
            library,
            output: HeldOutput::default(),
            overrides: Vec::new(),
            folder,
            bounds: [[0.0; 3]; 2],
            iteration: 0,
            exits_early: false,
            has_exited: false,
            call,
        }
    }

    /// Whether the model has ended its run, after `steps` steps of this job, whatever their numbers.
    pub fn has_ended(&self, steps: u64) -> bool {
        self.has_exited || (self.exits_early && steps > 0)
    }

    pub fn set_constant(&mut self, number: usize, mut bytes: Vec<u8>, is_overridden: bool) -> Result<()> {
        for (_, offset, value) in self.overrides.iter().filter(|given| is_overridden && given.0 == number) {
            bytes[*offset..][..value.len()].copy_from_slice(value);
        }
        let DeviceState { memory, index, model, constants, .. } = &mut self.device_state;
        if let Some(library) = &self.library {
            library.switch_to(*index);
            library.write(&model.constants[number].name, &bytes)?;
        }
        memory.set_constant(*index, number, &bytes)?;
        constants[number] = bytes;
        Ok(())
    }

    pub fn run(&mut self, phase: Phase, functions: &[(String, Span)]) -> Result<()> {
        (self.call.phase, self.call.draws) = (phase, 0);
        let Some(library) = self.library.clone() else { return Ok(()) };
        library.switch_to(self.device_state.index);
        for (name, span) in functions {
            if self.has_exited {
                break;
            }
            self.call.function.clone_from(name);
            let link = Link { host: self, ask };
            // SAFETY: the function takes a link, whose host outlives the call.
            let status = unsafe { library.function(name)(std::ptr::from_ref(&link).cast()) };
            library.take_output(&mut self.output.latest);
            let when = || match self.iteration {
                0 => "before the first step".to_owned(),
                step => format!("at step {step}"),
            };
            match self.call.failure.take() {
                Some(Failure::Faults(faults)) => {
                    let flushed = |fault: Diagnostic| Diagnostic {
                        message: format!("{}, in `{name}`, {}", when(), fault.message),
                        ..fault
                    };
                    return Err(Failure::Faults(faults.into_iter().map(flushed).collect()));
                }
                Some(other) => return Err(other),
                None if status > 0 => {
                    return Err(Diagnostic::error(format!(
                        "{}, `{name}` ended the run with status {status}",
                        when()
                    ))
                    .at(*span)
                    .into());
                }
                None => self.has_exited = status == 0,
            }
        }
        (0..self.device_state.lists.len()).try_for_each(|list| self.flush_new_agents(list))?;
        self.call.copies.fill(None);
        Ok(())
    }

    /// Uploads the agents that wait to be added to a list.
    fn flush_new_agents(&mut self, list: usize) -> Result<()> {
        let (count, rows) = std::mem::take(&mut self.call.new_agents[list]);
        if count == 0 {
            return Ok(());
        }
        let row_bytes = self.call.row_bytes[list];
        let rows = &bytemuck::cast_slice(&rows)[..count * row_bytes];
        // The copy grows too, so that reading and adding in turn does not fetch the list each time.
        if let Some(copy) = &mut self.call.copies[list] {
            let start = self.device_state.control.lists[list].count as usize * row_bytes;
            copy.resize((start + rows.len()).div_ceil(16), 0);
            bytemuck::cast_slice_mut(copy)[start..][..rows.len()].copy_from_slice(rows);
        }
        self.device_state.append(list, rows)
    }

    fn count(&self, list: usize) -> u64 {
        self.device_state.control.lists[list].count + self.call.new_agents[list].0 as u64
    }

    /// # Safety
    /// For `SET_CONSTANT`, the address must point to as many bytes as the constant has.
    unsafe fn answer(&mut self, request: u32, [a, b, c, d]: [u64; 4]) -> Result<u64> {
        let (model, subject) = (self.device_state.model, a as usize);
        Ok(match request {
            COUNT => self.count(subject),
            READ => {
                self.flush_new_agents(subject)?;
                let rows = match &mut self.call.copies[subject] {
                    Some(rows) => rows,
                    empty => {
                        let bytes = self.device_state.download(subject)?;
                        let rows = empty.insert(vec![0; bytes.len().div_ceil(16)]);
                        bytemuck::cast_slice_mut(rows)[..bytes.len()].copy_from_slice(&bytes);
                        rows
                    }
                };
                rows.as_ptr().expose_provenance() as u64
            }
            APPEND => {
                // Agents that init functions add before a snapshot is restored are discarded, so they need not fit
                // beside the snapshot's.
                if self.call.phase == Phase::Restore
                    && self.count(subject) + b > self.device_state.agent(subject).capacity.into()
                {
                    self.clear(subject);
                }
                if self.count(subject) + b > self.device_state.agent(subject).capacity.into() {
                    return Err(faults::list_full(
                        model,
                        self.device_state.lists[subject],
                        self.count(subject) + b,
                    )
                    .into());
                }
                let ((count, rows), row_bytes) =
                    (&mut self.call.new_agents[subject], self.call.row_bytes[subject]);
                let start = *count * row_bytes;
                *count += b as usize;
                rows.resize((*count * row_bytes).div_ceil(16), 0);
                (rows.as_mut_ptr().expose_provenance() + start) as u64
            }
            CLEAR => {
                self.clear(subject);
                0
            }
            REDUCE => {
                self.flush_new_agents(subject)?;
                let Some(all) = self.device_state.reduce(subject, b as usize >> 2, b as usize & 3, d)? else {
                    return Ok(0);
                };
                match [all.sum, all.least, all.greatest, Number::Whole(all.matches.into())][c as usize] {
                    Number::Whole(whole) => whole as u64,
                    Number::Real(real) => real.to_bits(),
                }
            }
            SET_CONSTANT => {
                let start = std::ptr::with_exposed_provenance::<u8>(b as usize);
                // SAFETY: the caller guarantees that the address holds the whole constant.
                let bytes = unsafe { std::slice::from_raw_parts(start, model.constants[subject].bytes()) };
                if self.call.phase == Phase::Init {
                    self.initialised[subject] = Some((self.call.function.clone(), bytes.to_vec()));
                }
                self.set_constant(
                    subject,
                    bytes.to_vec(),
                    matches!(self.call.phase, Phase::Init | Phase::Restore),
                )?;
                0
            }
            TAKE_ID => {
                let (agent, id) =
                    (&model.agents[subject], self.device_state.control.agent_types[subject].next_id);
                if agent.id().is_some_and(|variable| {
                    !agent.variables[variable].kind.scalar.range().contains(&id.into())
                }) {
                    return Err(faults::ids_exhausted(agent).into());
                }
                self.device_state.control.agent_types[subject].next_id = id.wrapping_add(1);
                id
            }
            SET_ID => std::mem::replace(&mut self.device_state.control.agent_types[subject].next_id, b),
            ITERATION => self.iteration,
            FOLDER => self.folder.as_ptr().expose_provenance() as u64,
            EXIT_EARLY => {
                self.exits_early |= a != 0;
                self.exits_early.into()
            }
            BOUND => self.bounds[subject][b as usize].to_bits(),
            _ => {
                self.call.draws += 1;
                let phase = if self.call.phase == Phase::Restore { Phase::Init } else { self.call.phase };
                [self.iteration, phase as u64, self.call.draws].into_iter().fold(self.device_state.seed, mix)
            }
        })
    }

    fn clear(&mut self, list: usize) {
        (self.device_state.control.lists[list].count, self.call.copies[list]) = (0, None);
        self.call.new_agents[list] = Default::default();
    }
}
