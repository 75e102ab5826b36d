//! Decides how many of a job's runs go at once. No result depends on that.

use super::abi::LOG_STEPS;
use super::columns::Column;
use super::{Request, memory};
use crate::device::{Device, cpu};
use crate::diagnostic::Result;
use crate::emit::agents::{Interface, Ties};
use crate::model::agents::{Row, Variable, find_part};
use crate::model::step_formulas::Symbol;

/// A batch has at most this many runs, and room for about this many agents, which is several times what fills a GPU.
const MOST_RUNS: usize = 4096;
const MOST_AGENTS: usize = 1 << 22;
/// The most runs in a batch if each loads the host functions for itself. Loading slows down as libraries add up.
const MOST_LIBRARIES: usize = 256;
/// Runs that take turns with one library swap their constants in it, if those have no more bytes than this.
const MOST_SWAPPED_BYTES: usize = 64 << 10;
/// The most bytes that the host holds for runs that cannot be reported yet.
const MOST_HELD_BYTES: usize = 1 << 30;
/// How many runs for each thread may have been started beyond the lowest that is unfinished.
const LEAD_PER_THREAD: usize = 32;
/// A lone run keeps about one CPU thread busy for each this many agents, and at most this share of all threads.
const AGENTS_PER_THREAD: usize = 1024;
const SHARE_OF_THREADS: f64 = 0.7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    InTurn,
    /// On the GPU, up to this many runs share each launch.
    Batches(usize),
    /// On the CPU, each thread takes a run, up to `lead` runs beyond the lowest that is unfinished.
    Threads {
        threads: usize,
        lead: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub grouping: Grouping,
    /// Whether the loaded kernels, and the loaded host functions, can serve more than one run.
    pub keeps_kernels: bool,
    pub shares_host_code: bool,
}

/// A job, as far as its schedule and its device depend on it.
pub struct Workload<'a> {
    pub interface: &'a Interface,
    pub request: &'a Request,
    /// None if the job has one run, or a program folder of format 1.
    pub ties: Option<&'a Ties>,
}

impl Schedule {
    pub fn is_at_once(&self) -> bool {
        self.grouping != Grouping::InTurn
    }
}

impl Workload<'_> {
    /// `runs` are those that this process has to do. `is_watched` says whether a view shows them as they go. Also
    /// returns why the runs go in turn, if the model or an option is the cause.
    pub fn schedule(
        &self,
        device: &dyn Device,
        runs: u64,
        is_watched: bool,
    ) -> Result<(Schedule, Option<String>)> {
        let constant_bytes: usize = self.interface.model.constants.iter().map(Variable::bytes).sum();
        let shares_host_code =
            self.ties.is_some_and(|ties| !ties.has_host_variables && constant_bytes <= MOST_SWAPPED_BYTES);
        let obstacle = match runs {
            ..2 => None,
            _ if is_watched => Some("the view shows one at a time".to_owned()),
            _ => self.obstacle(device.is_gpu()),
        };
        let mut grouping = Grouping::InTurn;
        if runs > 1 && obstacle.is_none() {
            let held = (MOST_HELD_BYTES.min(cpu::free_memory() / 4) / self.held_bytes()).min(runs as usize);
            let fitting = device.free_memory()? / 2 / memory::bytes_per_run(self.interface);
            let has_own_libraries =
                self.interface.model.host_functions().next().is_some() && !shares_host_code;
            grouping = match device.is_gpu() {
                true => self.batches(held.min(fitting), has_own_libraries),
                false => self.threads(device.units(), runs, [held, fitting]),
            };
        }
        let keeps_kernels = self.ties.is_some_and(|ties| ties.device_variable.is_none());
        Ok((Schedule { grouping, keeps_kernels, shares_host_code }, obstacle))
    }

    fn batches(&self, fitting: usize, has_own_libraries: bool) -> Grouping {
        let capacity = self.interface.model.agents.iter().map(|agent| agent.capacity as usize).max();
        let most = if has_own_libraries { MOST_LIBRARIES } else { MOST_RUNS };
        // The kernels step from one run's memory to the next in 32 bits, with room to spare for the prefix sums.
        let most = if memory::bytes_per_run(self.interface) < 1 << 31 { most } else { 1 };
        match most.min(fitting).min(MOST_AGENTS / capacity.unwrap_or(1).max(1)) {
            ..2 => Grouping::InTurn,
            runs => Grouping::Batches(runs),
        }
    }

    /// A thread for each run, unless the runs finish sooner one after another, each spread over all threads.
    fn threads(&self, units: usize, runs: u64, [held, fitting]: [usize; 2]) -> Grouping {
        let threads = units.min(held).min(fitting);
        let spread = (self.agents() as f64 / AGENTS_PER_THREAD as f64).min(SHARE_OF_THREADS * units as f64);
        match threads > 1 && runs as f64 / runs.div_ceil(threads as u64) as f64 > spread {
            true => Grouping::Threads { threads, lead: held.min(LEAD_PER_THREAD * threads) },
            false => Grouping::InTurn,
        }
    }

    /// Why the runs cannot go at once, if they cannot.
    pub(super) fn obstacle(&self, is_gpu: bool) -> Option<String> {
        let Some(ties) = self.ties else { return Some("the program folder has format 1".to_owned()) };
        // A batch runs its exit functions in order. Threads do not.
        let effect = ties.early_effect.as_ref().or(ties.exit_effect.as_ref().filter(|_| !is_gpu));
        let constant = || self.varying_common_constant(ties).filter(|_| is_gpu);
        Some(match (effect, ties.device_variable.as_ref().filter(|_| is_gpu)) {
            _ if self.request.snapshots.is_some() => "they write ‹snapshots›".to_owned(),
            _ if ties.agents_print => "an agent function prints".to_owned(),
            (Some(name), _) => {
                format!("a host function uses `{name}`, with which runs could disturb one another")
            }
            (_, Some(name)) => format!("they would share the function file's device variable `{name}`"),
            _ => format!(
                "the constant `{}` may differ between them, and is too large for each to have a copy",
                constant()?
            ),
        })
    }

    /// A constant that all runs of a batch would share, though they may give it different values.
    fn varying_common_constant(&self, ties: &Ties) -> Option<&str> {
        let (constants, request) = (&self.interface.model.constants, self.request);
        let is_changed = |number: usize| {
            request.recorded.iter().any(|recorded| {
                let is_target = |target| match target {
                    Symbol::Selector(at) => {
                        matches!(recorded.columns[at], Some(Column::Constant { number: own, .. }) if own == number)
                    }
                    _ => false,
                };
                recorded.recording.saved.is_some()
                    || recorded.recording.formulas.changes.iter().any(|change| is_target(change.target))
            })
        };
        let is_swept = |number: usize| {
            request
                .sweep
                .names
                .iter()
                .any(|name| find_part(constants, name).is_some_and(|own| own.0 == number))
        };
        let mut common = (0..constants.len()).filter(|&number| self.interface.run_constant(number).is_none());
        let varying =
            common.find(|&number| ties.sets_constant[number] || is_swept(number) || is_changed(number));
        varying.map(|number| &constants[number].name[..])
    }

    /// About the most that the host holds for one run: its rows, its constants, and its agents if those are kept.
    fn held_bytes(&self) -> usize {
        let (model, request) = (&self.interface.model, self.request);
        let recording = request.recorded.as_ref().map(|recorded| &recorded.recording);
        let rows = match recording {
            Some(recording) => recording.table_bytes(0, false),
            None => (request.reported.rows_before(request.steps.saturating_add(1)) as usize)
                .saturating_mul(8 * request.columns.len()),
        };
        let row_bytes = |agent: usize| Row::of(&model.agents[agent].variables).bytes;
        let agents =
            model.lists().map(|list| model.agents[list.agent].capacity as usize * row_bytes(list.agent));
        let keeps_agents = recording.is_some_and(|recording| recording.saves);
        let constants: usize = model.constants.iter().map(Variable::bytes).sum();
        let graphs: usize = request.graphs.iter().map(Vec::len).sum();
        let log = 8 * LOG_STEPS as usize * model.lists().count();
        rows.saturating_add(3 * constants + graphs + log + if keeps_agents { agents.sum() } else { 0 })
    }

    /// The agents in the longest list. Lists that may grow are counted as full.
    pub(super) fn agents(&self) -> usize {
        let model = &self.interface.model;
        let grows =
            self.interface.adds_agents || model.functions.iter().any(|function| function.births.is_some());
        let sizes = model.lists().zip(&self.request.state.lists).map(|(list, rows)| {
            let agent = &model.agents[list.agent];
            if grows { agent.capacity as usize } else { rows.len() / Row::of(&agent.variables).bytes }
        });
        sizes.max().unwrap_or(0)
    }
}
