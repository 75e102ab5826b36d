//! Runs one model on batch after batch of parameter sets, with one program and on one device.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::model::resolve;
use super::request::{CompileOptions, ParameterSets, ReactionsRequest, RunRequest, Streams, Times};
use super::workers::on_deep_stack;
use super::{CompiledModel, DevicePreference, Engine, Model, RunControl, Solution, Values};
use crate::device::locked;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{Interface, Options};
use crate::files::log::Listener;
use crate::files::overwrites::Output;
use crate::model::agents::find_part;
use crate::model::data::Estimate;
use crate::model::{self, Family};
use crate::read;
use crate::read::data::ModelNames;
use crate::results::summary::Summary;

/// Warnings beyond this number are dropped, as they may differ only in the values that they quote.
const MAX_WARNINGS: usize = 20;

/// What all batches have in common.
pub(crate) struct BatchPlan<'a> {
    pub engine: &'a Engine,
    pub model: &'a Model,
    /// The options for compiling and for the family. Its sets, times, columns and output are not used.
    pub options: &'a RunRequest,
    /// The values to set, in place of `options`' own `set`.
    pub set: &'a [(String, f64)],
    /// The values that each set gives.
    pub names: Vec<String>,
    pub select: Vec<String>,
    /// The seed that P-Lingua's `random()` follows.
    pub model_seed: u64,
    /// False if the plan is only checked.
    pub opens_device: bool,
}

/// Parameter sets with one run each, and a random stream for each run.
#[derive(Clone)]
pub(crate) struct Batch<'a> {
    /// A row for each set, end to end.
    pub values: Vec<f64>,
    pub times: &'a [f64],
    pub seed: u64,
    pub max_work: Option<u64>,
    /// The fractions of the caller's whole work that are done before and after this batch.
    pub progress: [f64; 2],
}

pub(crate) struct BatchResult {
    /// By set, time and column. A set that has failed has NaN.
    pub values: Vec<f64>,
    /// How many sets have failed because they needed more than `max_work`.
    pub exhausted: usize,
}

pub(crate) struct Batches<'a> {
    plan: BatchPlan<'a>,
    control: &'a dyn RunControl,
    device: DevicePreference,
    /// The name of the card that `auto` has taken, for as long as the CPU may take its place: until a batch has run.
    untried_card: Option<String>,
    warnings: Mutex<HashSet<String>>,
    /// The device, and why it was chosen.
    pub place: String,
    pub compiled: Arc<CompiledModel>,
    /// The summary of the last batch, with the layouts and the seconds of all.
    pub summary: Option<Summary>,
    /// Why the first set that failed did so.
    pub first_failure: Option<Diagnostic>,
}

impl BatchPlan<'_> {
    fn request(
        &self,
        Batch { values, times, seed, max_work, .. }: Batch,
        device: DevicePreference,
    ) -> RunRequest {
        let BatchPlan { options, set, names, select, model_seed, .. } = self;
        RunRequest {
            compile: CompileOptions { seed: Some(seed), set: set.to_vec(), ..options.compile.clone() },
            model_seed: Some(*model_seed),
            params: Some(ParameterSets::Table { names: names.clone(), values, labels: Vec::new() }),
            streams: Some(Streams::Independent),
            times: Some(Times::Listed(times.to_vec())),
            select: select.clone(),
            state: options.state.clone(),
            device,
            threads: options.threads,
            layout: options.layout.clone(),
            reactions: ReactionsRequest { max_work, ..options.reactions.clone() },
            pdp: options.pdp.clone(),
            ..RunRequest::default()
        }
    }
}

impl<'a> Batches<'a> {
    /// Generates the program and chooses the device, given a batch of the usual size. It refuses `outputs` that would
    /// replace a file which the runs read.
    pub fn open(
        plan: BatchPlan<'a>,
        (usual, outputs): (Batch, Vec<Output>),
        control: &'a dyn RunControl,
    ) -> Result<Self> {
        let (warnings, mut device, mut place) = (Mutex::default(), plan.options.device, String::new());
        let relay = Relay { control, warnings: &warnings, progress: usual.progress };
        let request = RunRequest { other_outputs: outputs, ..plan.request(usual, device) };
        let job = plan.engine.prepare(plan.model, request, &relay)?;
        let mut untried_card = None;
        if plan.opens_device {
            let choice = job.choose_device(&plan.engine.devices)?;
            relay.diagnostics(&choice.warnings);
            device = if choice.device.is_gpu() { DevicePreference::Gpu } else { DevicePreference::Cpu };
            place = job.place(&choice);
            untried_card = choice.is_gpu_by_auto().then(|| choice.device.name());
        }
        let compiled = job.compiled();
        drop(job);
        Ok(Self {
            plan,
            control,
            device,
            untried_card,
            warnings,
            compiled,
            place,
            summary: None,
            first_failure: None,
        })
    }

    /// Whether the model takes only whole numbers for one of the plan's names.
    pub fn is_whole(&self, name: usize) -> bool {
        let Interface::Agents(own) = &self.compiled.program().interface else { return false };
        let found = find_part(&own.model.constants, &self.plan.names[name]);
        found.is_some_and(|(constant, _)| !own.model.constants[constant].kind.scalar.is_real())
    }

    /// A name whose value determines the model's structure, so that each value needs a program of its own.
    pub fn shaping(&self) -> Option<&String> {
        if let Interface::Pdp(own) = &self.compiled.program().interface { own.shaping.first() } else { None }
    }

    pub fn run(&mut self, batch: Batch) -> Result<BatchResult> {
        // A call that ends soon polls nobody.
        self.control.poll();
        let (sets, times) = (batch.values.len() / self.plan.names.len(), batch.times.len());
        let relay = Relay { control: self.control, warnings: &self.warnings, progress: batch.progress };
        let BatchPlan { engine, model, .. } = self.plan;
        let run = |batch, device| engine.run(model, self.plan.request(batch, device), &relay);
        let solution = match self.untried_card.take() {
            Some(card) => run(batch.clone(), self.device).or_else(|failure| {
                relay.diagnostics(&engine.devices.cpu_after(&card, failure)?.warnings);
                self.device = DevicePreference::Cpu;
                run(batch, self.device)
            }),
            None => run(batch, self.device),
        }?;
        let values = numbers(&solution, [sets, times, self.plan.select.len()])?;
        let Solution { mut summary, failure, .. } = solution;
        let failed = summary.result["failed"].as_array().into_iter().flatten();
        let is_exhausted = |set: &&serde_json::Value| {
            set["cause"].as_str().is_some_and(|cause| cause.contains("‹max-work›"))
        };
        let exhausted = failed.filter(is_exhausted).count();
        if self.first_failure.is_none() {
            self.first_failure = failure.and_then(|failure| failure.diagnostics().first().cloned());
        }
        if let Some(mut earlier) = self.summary.take() {
            summary.layouts.retain(|layout| !earlier.layouts.contains(layout));
            summary.layouts.splice(0..0, earlier.layouts.drain(..));
            summary.seconds.read += earlier.seconds.read;
            summary.seconds.generate += earlier.seconds.generate;
            summary.seconds.compile += earlier.seconds.compile;
            summary.seconds.simulate += earlier.seconds.simulate;
        }
        self.summary = Some(summary);
        Ok(BatchResult { values, exhausted })
    }
}

impl Model {
    /// The model's family, and its names. A P system may leave the parameters in `estimates` without a value.
    pub(crate) fn names_for_data(
        &self,
        asked: &CompileOptions,
        estimates: &[Estimate],
        control: &dyn RunControl,
    ) -> Result<(Family, ModelNames)> {
        let parameters = resolve(asked, &self.call(control))?.parameters;
        let mut options = Options { parameters, dialect: asked.dialect, seed: Some(0), ..Options::default() };
        let given =
            estimates.iter().map(|estimate| (estimate.name.clone(), estimate.lower.midpoint(estimate.upper)));
        let names = |options: &Options| {
            let parsed = self.parse(options)?.model;
            let names = match &parsed {
                model::Model::Reactions(network) => ModelNames::of_network(network),
                model::Model::Agents(own) => ModelNames::of_constants(
                    own.constants.iter().flat_map(|constant| constant.parts()).collect(),
                ),
                model::Model::Pdp(_) => {
                    let parameters = on_deep_stack(|| read::parameters(self.text()?, &options.settings()))?;
                    ModelNames::of_constants(parameters.into_iter().map(|own| own.0).collect())
                }
                _ => ModelNames::default(),
            };
            Ok((parsed.family(), names))
        };
        let found = names(&options).or_else(|fault: Failure| {
            // The values of a table need not all be the model's.
            options.parameters.extend(asked.set.iter().cloned().chain(given));
            names(&options).or(Err(fault))
        });
        found.map_err(|failure| self.locate(failure))
    }
}

/// The selected columns of a solution in memory, by set, time and column.
fn numbers(solution: &Solution, [sets, times, columns]: [usize; 3]) -> Result<Vec<f64>> {
    match &solution.values {
        Values::Trajectories(all) if all.shape == [sets, 1, times, columns] => Ok(all.values.to_vec()),
        Values::Table(table) if table.columns.len() == solution.sweep.names.len() + 1 + columns => {
            let selected = &table.columns[table.columns.len() - columns..];
            let (mut values, mut row) = (vec![f64::NAN; sets * times * columns], 0);
            for rows in table.sets.chunk_by(|a, b| a == b) {
                let own = &mut values[rows[0] as usize * times * columns..][..times * columns];
                for (time, cells) in own.chunks_mut(columns).take(rows.len()).enumerate() {
                    cells
                        .iter_mut()
                        .zip(selected)
                        .for_each(|(cell, from)| *cell = from.cells.get(row + time).real());
                }
                row += rows.len();
            }
            Ok(values)
        }
        _ => Err(Failure::usage("‹select›: each heading must stand for one number")),
    }
}

/// Passes on what a caller wants to hear of one batch among many: each warning once, and no line about the batch itself.
struct Relay<'a> {
    control: &'a dyn RunControl,
    warnings: &'a Mutex<HashSet<String>>,
    progress: [f64; 2],
}

impl RunControl for Relay<'_> {
    fn is_cancelled(&self) -> bool {
        self.control.is_cancelled()
    }

    fn poll(&self) {
        self.control.poll();
    }

    fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for warning in diagnostics.iter().filter(|one| !one.is_error()) {
            let mut shown = locked(self.warnings);
            if shown.len() < MAX_WARNINGS && shown.insert(warning.message.clone()) {
                self.control.diagnostics(std::slice::from_ref(warning));
            }
        }
    }

    fn status(&self, line: &str) {
        if line.starts_with("still ") {
            self.control.status(line);
        }
    }

    fn progress(&self, fraction: f64) {
        let [before, after] = self.progress;
        self.control.progress(before + fraction * (after - before));
    }

    fn file_listener(&self) -> Option<Listener> {
        self.control.file_listener()
    }
}
