//! Runs an agent model's program: some runs for each parameter set, many at once where they allow it.

mod abi;
mod batch;
mod columns;
mod device_choice;
mod device_state;
mod faults;
mod held_output;
mod host;
mod library;
mod memory;
mod overruled;
mod overwritten;
mod recorded;
mod reduce;
mod rows;
mod run;
pub mod saved;
mod schedule;
mod series;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, json};

pub use columns::Column;
pub use recorded::Recorded;
pub use run::Ending;
pub use schedule::{Schedule, Workload};

use super::part::Part;
use super::recorder::Feed;
use super::sweep::Sweep;
use super::threads;
use crate::abi::with_checks;
use crate::device::cache::Binary;
use crate::device::cpu::Cpu;
use crate::device::{Device, Loader, Sources};
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::agents::{Interface, Side, prepare};
use crate::emit::program::{MAIN_FILE, Program};
use crate::model::agents::{AgentModel, State};
use crate::results::parts::{Axis, TableSchema, Total};
use crate::results::snapshots;
use crate::results::summary::Seconds;
use batch::Worker;
use schedule::Grouping;

pub struct Request {
    /// What the runs start from. With a saved state each has its own, and this is one of those.
    pub state: State,
    pub state_file: Option<PathBuf>,
    /// The tables of each graph.
    pub graphs: Vec<Vec<u8>>,
    /// The values that the user gives to constants, or to their components.
    pub set: Vec<(String, f64)>,
    pub sweep: Sweep,
    pub runs: u32,
    pub seed: u64,
    pub steps: u64,
    pub reported: Axis,
    /// The table's columns, unless a recorder makes it.
    pub columns: Vec<Column>,
    pub recorded: Option<Recorded>,
    /// The step at which the runs start.
    pub first_step: u64,
    /// The set or swept names whose values come from the job that has saved the runs. Their constants may have changed since.
    pub inherited: Vec<String>,
    pub snapshots: Option<PathBuf>,
    pub format: snapshots::Format,
    /// The number of the snapshot of step 0.
    pub first_snapshot: u64,
    /// The output folder that host functions are given when there are no snapshots.
    pub folder: PathBuf,
    /// Whether the agents with which each run ends are copied to the host.
    pub keeps_final_states: bool,
    /// Whether a run fails if one of its agents outputs two children or messages in one call.
    pub is_strict: bool,
}

impl Request {
    pub fn is_single(&self) -> bool {
        self.runs == 1 && self.sweep.sets() == 1
    }
}

pub struct Binaries {
    kernels: Arc<Binary>,
    /// The host functions, if the model has any, and the CPU that runs them.
    host: Option<(Arc<Binary>, Arc<Cpu>)>,
}

impl Binaries {
    /// `host` is the CPU, if the model has host functions. `shown` names a file of the program in messages.
    pub fn compile(
        loader: Loader,
        host: Option<Arc<Cpu>>,
        program: &Program,
        interface: &Interface,
        shown: &(dyn Fn(&str) -> String + Sync),
    ) -> Result<Self> {
        let compile = |loader: Loader, side| {
            let files = &|| {
                with_checks(&prepare(&program.files, interface, side, shown), abi::checks(program.format))
            };
            let (part, macros) = if side == Side::Host {
                ("host", vec!["CF_HOST".to_owned()])
            } else {
                ("kernels", Vec::new())
            };
            loader.foreign_binary(Sources { part, main: MAIN_FILE, files }, macros)
        };
        let compile_host = |cpu: Arc<Cpu>| {
            compile(Loader { device: &*cpu, ..loader }, Side::Host).map(|binary| (binary, cpu.clone()))
        };
        let (kernels, host) = rayon::join(|| compile(loader, Side::Kernels), || host.map(compile_host));
        Ok(Self { kernels: kernels?, host: host.transpose()? })
    }
}

#[derive(Clone, Copy)]
pub struct Simulation<'a> {
    pub device: &'a dyn Device,
    pub interface: &'a Interface,
    /// The format of the program's folder.
    pub format: u64,
    pub binaries: &'a Binaries,
    pub request: &'a Request,
    pub schedule: Schedule,
    pub observer: Option<&'a dyn Observer>,
}

/// A view of a run between two steps.
pub struct StepView<'a> {
    pub schema: &'a TableSchema,
    pub sweep: &'a Sweep,
    /// The parameter set, and the run's number within that set. Both count from 0.
    pub set: u64,
    pub run: u32,
    pub step: u64,
    pub is_last: bool,
    /// Copies the rows of each list.
    pub lists: &'a dyn Fn() -> Result<Vec<Vec<u8>>>,
}

pub trait Observer {
    /// Called between steps, and may block to pause the run. Returns how many steps may pass before the next call.
    fn observe(&self, view: &StepView) -> Result<u64>;
}

/// The results of the runs that this process has finished.
#[derive(Default)]
pub struct Outcome {
    pub first: Option<Ending>,
    pub steps: u64,
    /// The first warning of each number in [`Ending::overruled`].
    pub overruled: BTreeMap<usize, Diagnostic>,
    /// The set, the run and the final state of each run, if the request keeps them.
    pub final_states: Vec<(u64, u32, State)>,
}

impl<'a> Simulation<'a> {
    /// Does the runs of a part. `new_feed` gives a feed if the request is recorded.
    pub fn run(
        self,
        new_feed: &(dyn Fn() -> Result<Option<Feed<'a>>> + Sync),
        part: &mut Part,
        outcome: &mut Outcome,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let layout = if self.device.is_gpu() { "thread" } else { "stretch" };
        let mut take = |endings: Vec<Ending>, part: &mut Part| {
            part.record.add_layout(layout.to_owned());
            endings.into_iter().for_each(|ending| outcome.add(&self.interface.model, ending, part));
        };
        let most_runs = match self.schedule.grouping {
            Grouping::InTurn => 1,
            Grouping::Batches(runs) => runs,
            Grouping::Threads { threads, lead } => {
                let Self { device, interface, format, binaries, request, schedule, .. } = self;
                let start = || -> Result<threads::Simulate<_>> {
                    let own = Self { device, interface, format, binaries, request, schedule, observer: None };
                    let mut worker = Worker::new(own, new_feed()?);
                    Ok(Box::new(move |part| {
                        let block = part.next(u64::MAX, 1, 1).expect("the part has a run");
                        worker.run(&block, part, &mut Seconds::default())
                    }))
                };
                return threads::run((threads, lead), &start, &mut take, part, seconds);
            }
        };
        let (mut worker, most_sets) =
            (Worker::new(self, new_feed()?), most_runs / self.request.runs as usize);
        while let Some(block) = part.next(u64::MAX, most_sets.max(1), most_runs as u32) {
            take(worker.run(&block, part, seconds)?, part);
            part.reach(part.left.start + block.count() as u64, seconds)?;
        }
        Ok(())
    }
}

impl Outcome {
    fn add(&mut self, model: &AgentModel, mut ending: Ending, part: &mut Part) {
        self.final_states.extend(ending.state.take().map(|state| (ending.set, ending.run, state)));
        self.steps += ending.steps;
        for (subject, warning) in std::mem::take(&mut ending.overruled) {
            self.overruled.entry(subject).or_insert(warning);
        }
        if self.first.is_none() {
            let mut population = Map::new();
            for (list, agents) in model.lists().zip(&ending.counts) {
                let sum = population.entry(&model.agents[list.agent].name).or_insert(json!(0));
                *sum = json!(sum.as_u64().unwrap_or(0) + agents);
            }
            part.record.totals.add(Total::firsts(json!({"steps": ending.steps, "population": population})));
            self.first = Some(ending);
        }
    }
}
