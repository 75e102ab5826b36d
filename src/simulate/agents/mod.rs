//! Runs an agent model's program: some runs for each parameter set, one after another.

mod abi;
mod columns;
mod device_state;
mod faults;
mod host;
mod overruled;
mod overwritten;
mod recorded;
mod reduce;
mod run;
pub mod saved;
mod series;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, json};

pub use columns::Column;
pub use recorded::Recorded;
pub use run::Ending;

use super::part::Part;
use super::random::mix;
use super::recorder::Feed;
use super::sweep::Sweep;
use crate::abi::with_checks;
use crate::device::cache::Binary;
use crate::device::cpu::Cpu;
use crate::device::{Device, Loader, Sources};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::agents::{self, Interface, Side, prepare};
use crate::emit::program::{MAIN_FILE, Program};
use crate::model::agents::{State, find_part};
use crate::results::moments::Cell;
use crate::results::parts::{Axis, Sums, Total, nonzero_words};
use crate::results::snapshots;
use crate::results::summary::{Seconds, timed};
use host::{ConstantOverride, Host};
use run::{Report, Run};
use saved::SavedRun;

/// A run's rows are passed on once they hold this many values.
const FLUSH_THRESHOLD: usize = 1 << 16;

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
    fn is_single(&self) -> bool {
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

pub struct Simulation<'a> {
    pub device: &'a dyn Device,
    pub interface: &'a Interface,
    pub binaries: &'a Binaries,
    pub request: &'a Request,
    pub observer: Option<&'a dyn Observer>,
}

/// A view of a run between two steps.
pub struct StepView<'a> {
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

impl Simulation<'_> {
    /// A request that is recorded needs a `feed`.
    pub fn run(
        &self,
        mut feed: Option<Feed>,
        part: &mut Part,
        outcome: &mut Outcome,
        seconds: &mut Seconds,
    ) -> Result<()> {
        while let Some((set, run)) = part.next_run(u64::MAX) {
            part.record.add_layout(if self.device.is_gpu() { "thread" } else { "stretch" }.to_owned());
            let ending = match feed.as_mut().zip(self.request.recorded.as_ref()) {
                Some((feed, recorded)) => self.record_one((feed, recorded), part, (set, run), seconds),
                None => self.run_one(part, set, run, seconds),
            };
            match ending {
                Ok(mut ending) => {
                    outcome.final_states.extend(ending.state.take().map(|state| (set, run, state)));
                    outcome.steps += ending.steps;
                    for (constant, warning) in &ending.overruled {
                        outcome.overruled.entry(*constant).or_insert_with(|| warning.clone());
                    }
                    if outcome.first.is_none() {
                        part.record.totals.add(self.totals(&ending));
                        outcome.first = Some(ending);
                    }
                }
                Err(failure) => timed(&mut seconds.write, || part.fail_with(set, run, None, failure))?,
            }
            part.reach(part.left.start + 1, seconds)?;
        }
        Ok(())
    }

    fn totals(&self, ending: &Ending) -> Total {
        let (model, mut population) = (&self.interface.model, Map::new());
        for (list, agents) in model.lists().zip(&ending.counts) {
            let sum = population.entry(&model.agents[list.agent].name).or_insert(json!(0));
            *sum = json!(sum.as_u64().unwrap_or(0) + agents);
        }
        Total::firsts(json!({"steps": ending.steps, "population": population}))
    }

    /// The values that the user gives to constants, but for those `left_out`.
    fn overrides(&self, set: u64, left_out: &[String]) -> Result<Vec<ConstantOverride>> {
        let model = &self.interface.model;
        let swept = self.request.sweep.set(set);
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
        self.request.set.iter().chain(&swept).filter(is_constant).map(given).collect()
    }

    fn run_one(&self, part: &mut Part, set: u64, run: u32, seconds: &mut Seconds) -> Result<Ending> {
        let (request, number, has_statistics) = (self.request, part.left.start, part.schema.has_statistics());
        let (part, row_of) = (RefCell::new(part), |step| request.reported.rows_before(step));
        let (mut sums, mut held, mut flushed) = (Sums::default(), Vec::new(), 0);
        let mut flush = |held: &mut Vec<f64>, end: u64| {
            let first = std::mem::replace(&mut flushed, end);
            let flush = || part.borrow_mut().reals([number; 2], first, end - first, std::mem::take(held));
            (end > first).then(flush).unwrap_or(Ok(()))
        };
        let mut report = |step: u64, values: &[f64]| {
            if has_statistics {
                return sums.add_row(row_of(step), nonzero_words(&self.words(values)));
            }
            held.extend(values);
            let is_due = held.len() > FLUSH_THRESHOLD || part.borrow().is_awaited();
            if is_due { flush(&mut held, row_of(step) + 1) } else { Ok(()) }
        };
        let ending = self.simulate(Report::Rows(&mut report), None, &part, (set, run), seconds)?;
        let rows = row_of(ending.steps + 1);
        timed(&mut seconds.write, || {
            if !has_statistics {
                flush(&mut held, rows)?;
                part.borrow_mut()
                    .reducer
                    .iter_mut()
                    .for_each(|reducer| reducer.set_final_values(&ending.values));
                return Ok(());
            }
            sums.add_end(rows, nonzero_words(&self.words(&ending.values)), None)?;
            part.borrow_mut().add(set, sums)
        })?;
        Ok(ending)
    }

    fn record_one(
        &self,
        (feed, recorded): (&mut Feed, &Recorded),
        part: &mut Part,
        (set, run): (u64, u32),
        seconds: &mut Seconds,
    ) -> Result<Ending> {
        let recording = &recorded.recording;
        recording.missing_state(set, run, part).map_or(Ok(()), Err)?;
        let read = |(record, _)| {
            SavedRun::read(record, &self.interface.model, self.request.seed).ok_or_else(saved::misfit)
        };
        let saved = recording.saved_record(set, run, part).map(read).transpose()?;
        feed.begin(set, run, part)?;
        let part = RefCell::new(part);
        let mut take = |host: &mut Host, step, counts: &[u64]| {
            recorded.take(feed, host, (step, counts), &mut part.borrow_mut())
        };
        let mut ending =
            self.simulate(Report::Recorder(&mut take), saved.as_ref(), &part, (set, run), seconds)?;
        timed(&mut seconds.write, || {
            let part = part.into_inner();
            feed.finish(part)?;
            ending.record.take().map_or(Ok(()), |words| feed.save(&words, part))
        })?;
        Ok(ending)
    }

    fn simulate(
        &self,
        report: Report,
        saved: Option<&SavedRun>,
        part: &RefCell<&mut Part>,
        (set, run): (u64, u32),
        seconds: &mut Seconds,
    ) -> Result<Ending> {
        let request = self.request;
        let mut progress = |steps: u64| part.borrow_mut().progress(steps as f64 / request.steps as f64);
        let folder = request.snapshot_folder(set, run);
        let stream = part.borrow().stream(set, run);
        let seed = if stream == 0 { request.seed } else { mix(request.seed, stream.into()) };
        let (overrides, renewed) = (&self.overrides(set, &[])?, self.overrides(set, &request.inherited)?);
        let saved = saved.map(|saved| (saved, &renewed[..]));
        let this = Run { seed, overrides, saved, folder, report, progress: &mut progress, seconds };
        this.simulate(self).map_err(|mut failure| {
            if let (Failure::Faults(faults), 2..) = (&mut failure, request.runs) {
                faults
                    .iter_mut()
                    .for_each(|fault| fault.message = format!("in run {}, {}", run + 1, fault.message));
            }
            failure
        })
    }

    /// One run's contribution to the exact sums of a row.
    fn words(&self, values: &[f64]) -> Vec<u64> {
        let mut words = Vec::new();
        for (cell, &value) in self.request.columns.iter().map(|column| Cell::of(column.sampled())).zip(values)
        {
            let start = words.len();
            words.resize(start + cell.words(), 0);
            cell.tally(&mut words[start..], value);
        }
        words
    }
}
