//! A job while it runs: its device, and the place for its results.

use std::io::Write;

use super::call::Call;
use super::compiled::CompiledModel;
use super::solution::Values;
use super::task::Task;
use crate::device::{CompileControl, Device, DevicePreference, Devices, Loader};
use crate::diagnostic::{Failure, Result};
use crate::files::Replacement;
use crate::model::agents::AgentModel;
use crate::model::agents::legend::Legend;
use crate::results::Table;
use crate::results::agent_tables::AgentTable;
use crate::results::columns::ColumnTable;
use crate::results::format::with_table;
use crate::results::labels::Labelled;
use crate::results::parts::{Assembly, Axis, JobTotals, ResultChunk, RunTotals, TableSchema};
use crate::results::summary::{Detail, Origin, Seconds, timed};
use crate::simulate::{Progress, agents};

/// Where the results go if the request names no output file. By default they stay in memory.
#[derive(Default)]
pub struct Destination<'a> {
    /// Standard output, which takes the table as CSV.
    pub stream: Option<&'a mut (dyn Write + Send)>,
    pub viewer: Option<&'a dyn Viewer>,
}

/// Draws a job's results, afterwards or while they come.
pub trait Viewer: Sync {
    /// Called once the program is compiled, before the first run. It may keep the job waiting.
    fn start(&self, seed: u64) -> Result<()>;
    /// Whether anything is drawn, so that a family should collect what only pictures show.
    fn draws(&self) -> bool;
    /// A table that passes its rows on to `table`, and records them.
    fn record<'t>(&self, table: Box<dyn Table + 't>, detail: &Detail) -> Box<dyn Table + 't>;
    /// Given only if the rows are shown while they come.
    fn live_feed<'s>(&self, schema: &'s TableSchema) -> Option<LiveFeed<'s>>;
    fn agent_observer(&self, job: &AgentJob) -> Result<Option<Box<dyn agents::Observer>>>;
}

/// What pictures of agents need to know of their job.
pub struct AgentJob<'a> {
    pub model: &'a AgentModel,
    pub legend: &'a Legend,
    /// The table's columns, as `select` takes them.
    pub columns: &'a [String],
    pub reported: &'a Axis,
    /// The steps that a run may reach.
    pub steps: std::ops::RangeInclusive<u64>,
    /// Whether the job is one run.
    pub is_single: bool,
}

/// Called after each chunk has gone into the table.
pub type LiveFeed<'a> = Box<dyn FnMut(&ResultChunk, &mut Assembly) -> Result<()> + 'a>;

/// What a family makes of a task before any device is opened.
pub(super) struct Plan {
    /// The device that options such as the layout call for.
    pub implied_device: Option<DevicePreference>,
    /// Whether the job has work enough for a GPU to finish first.
    pub suits_gpu: bool,
    /// The speed in double precision that a GPU needs for that, where an H100 has 1.
    pub double_speed_needed: f64,
    pub simulate: Simulate,
}

/// It is called a second time if the CPU takes the job over from the GPU.
type Simulate = Box<dyn Fn(&mut Execution) -> Result<Outcome> + Send>;

impl Plan {
    pub fn new(
        implied_device: Option<DevicePreference>,
        suits_gpu: bool,
        simulate: impl Fn(&mut Execution) -> Result<Outcome> + Send + 'static,
    ) -> Self {
        Self { implied_device, suits_gpu, double_speed_needed: 0.0, simulate: Box::new(simulate) }
    }
}

/// A family's part of the summary.
pub(super) struct Outcome {
    /// The layouts that ran, in the order of their first use.
    pub layouts: Vec<String>,
    pub result: serde_json::Value,
    /// How many runs `result` covers, over all sets.
    pub runs: u64,
    /// A failure that still leaves results and a summary.
    pub verdict: Result<()>,
}

impl Outcome {
    /// Also passes on the warnings that the runs have raised.
    pub fn of(totals: RunTotals, call: &Call) -> Self {
        let runs = totals.runs.end - totals.runs.start;
        let JobTotals { layouts, result, warnings, verdict } = totals.close();
        call.warn(&warnings);
        Self { layouts, result, runs, verdict }
    }
}

pub(super) struct Execution<'a> {
    pub task: &'a Task<'a>,
    pub devices: &'a Devices,
    pub target: Target<'a>,
    pub viewer: Option<&'a dyn Viewer>,
    /// The output file, until it is written.
    pub output: Option<Replacement>,
    stream: Option<&'a mut (dyn Write + Send)>,
    pub seconds: Seconds,
    pub detail: Detail,
    pub values: Values,
    pub schema: Option<TableSchema>,
    pub failed_sets: Vec<u64>,
    pub agents: Vec<AgentTable>,
}

/// The job's device, and how this call compiles for it.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub device: &'a dyn Device,
    control: CompileControl<'a>,
}

impl<'a> Target<'a> {
    pub fn loader(self, compiled: &'a CompiledModel) -> Loader<'a> {
        Loader { device: self.device, control: self.control, compiled: &compiled.code }
    }
}

impl<'a> Execution<'a> {
    pub fn new<'d: 'a>(
        task: &'a Task<'a>,
        (devices, device, control): (&'a Devices, &'a dyn Device, CompileControl<'a>),
        output: Option<Replacement>,
        Destination { stream, viewer }: Destination<'d>,
        seconds: Seconds,
    ) -> Self {
        let (target, stream) =
            (Target { device, control }, stream.map(|stream| stream as &mut (dyn Write + Send)));
        let origin = Origin {
            command: task.request.sharing.command.clone(),
            model_hash: task.model.hash().map(str::to_owned),
            time_unit: task.program().time_unit.clone(),
        };
        let detail = Detail { origin, ..Detail::default() };
        let (values, schema, failed_sets, agents) = Default::default();
        Self {
            task,
            devices,
            target,
            viewer,
            output,
            stream,
            seconds,
            detail,
            values,
            schema,
            failed_sets,
            agents,
        }
    }

    /// The loader of the task's own program.
    pub fn loader(&self) -> Loader<'a> {
        self.target.loader(&self.task.compiled)
    }

    pub fn is_in_memory(&self) -> bool {
        self.task.request.output.is_none() && self.stream.is_none()
    }

    /// Has `simulate` fill a table: in memory, or in the format that the output's name asks for.
    pub fn write_table<T>(
        &mut self,
        simulate: impl FnOnce(&mut dyn Table, Progress, &mut Seconds) -> Result<T>,
    ) -> Result<T> {
        let (task, viewer, detail) = (self.task, self.viewer, self.detail.clone());
        let mut in_memory = self.is_in_memory().then(ColumnTable::default);
        let mut fingerprint = None;
        let outcome = self.write(|out, name, progress, seconds| {
            let fill = |mut table: Box<dyn Table + '_>| {
                if let Some(viewer) = viewer {
                    table = viewer.record(table, &detail);
                }
                let outcome = simulate(&mut *table, progress, seconds)?;
                timed(&mut seconds.write, || table.finish()).map(|()| outcome)
            };
            match &mut in_memory {
                Some(table) if task.labels.is_empty() => fill(Box::new(table)),
                Some(table) => fill(Box::new(Labelled::new(Box::new(table), &task.labels.names))),
                None => {
                    let format = (task.request.output.as_deref(), &task.labels);
                    let (outcome, own) = with_table(out, name.to_owned(), format, fill)?;
                    fingerprint = Some(own);
                    Ok(outcome)
                }
            }
        })?;
        self.detail.table = fingerprint;
        self.values = in_memory.map_or(Values::Written, Values::Table);
        Ok(outcome)
    }

    /// Has `simulate` write text to the output file, whole or not at all, or else to the stream or into memory.
    /// `simulate` is told the destination's name, for its errors.
    pub fn write<T>(
        &mut self,
        simulate: impl FnOnce(&mut (dyn Write + Send), &str, Progress, &mut Seconds) -> Result<T>,
    ) -> Result<T> {
        let Task { call, request, seed, .. } = self.task;
        call.check_cancelled()?;
        self.viewer.map(|viewer| viewer.start(*seed)).transpose()?;
        let name =
            request.output.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
        let mut text = Vec::new();
        let out: &mut (dyn Write + Send) = match (&mut self.output, &mut self.stream) {
            (Some(file), _) => file,
            (None, Some(stream)) => stream,
            (None, None) => &mut text,
        };
        let mut out = call.restart.withhold(out);
        let outcome = simulate(&mut out, &name, &mut |fraction| call.progress(fraction), &mut self.seconds)?;
        out.release().map_err(|error| Failure::of_writing(&name, &error))?;
        call.check_cancelled()?;
        self.output.take().map(Replacement::commit).transpose()?;
        if self.is_in_memory() {
            self.values = Values::Answer(String::from_utf8_lossy(&text).into_owned());
        }
        Ok(outcome)
    }
}
