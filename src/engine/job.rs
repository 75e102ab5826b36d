//! A job from its request to its solution: it is prepared, given a device, and executed by its family.

use std::io::Write;

use super::call::RunControl;
use super::execution::{Destination, Execution, Outcome, Plan};
use super::model::Model;
use super::request::RunRequest;
use super::solution::Solution;
use super::task::Task;
use super::workers::Workers;
use super::{families, population, problem, sharing};
use crate::device::{Choice, DevicePreference, Devices};
use crate::diagnostic::{Result, count};
use crate::emit::program::Program;
use crate::files::{Replacement, overwrites};
use crate::keyword::spelling;
use crate::results::format::Content;
use crate::results::summary::{Seconds, Summary};

/// A job whose inputs have all been read and whose options have been checked.
pub struct Job<'a> {
    task: Task<'a>,
    plan: Plan,
    seconds: Seconds,
}

impl<'a> Job<'a> {
    pub(super) fn prepare(
        workers: &'a Workers,
        model: &'a Model,
        mut request: RunRequest,
        control: &'a dyn RunControl,
    ) -> Result<Self> {
        let prepare = || {
            problem::refuse_folder(model)?;
            let mut seconds = Seconds::default();
            let seed = sharing::settle_device_and_seed(&mut request)?;
            families::reactions::measuring::settle_formulas(&mut request, model)?;
            let model_seed = request.model_seed.unwrap_or(seed);
            let mut task = Task::new(workers, model.call(control), model, request, model_seed, &mut seconds)?;
            task.seed = seed;
            sharing::check(&task)?;
            population::settle(&mut task)?;
            let plan = families::plan(&mut task, &mut seconds)?;
            overwrites::refuse(&task.request.outputs(), &task.call.files)?;
            task.request.output.iter().try_for_each(|path| Content::Table.check_name("‹output›", path))?;
            Ok(Self { task, plan, seconds })
        };
        prepare().map_err(|failure| model.locate(failure))
    }

    pub fn program(&self) -> &Program {
        self.task.program()
    }

    /// Keeps the program alive beyond the job.
    pub fn compiled(&self) -> std::sync::Arc<super::CompiledModel> {
        self.task.compiled.clone()
    }

    pub fn request(&self) -> &RunRequest {
        &self.task.request
    }

    pub(super) fn control(&self) -> &'a dyn RunControl {
        self.task.call.control
    }

    /// The device that the request names, or else the one that its other options call for.
    pub fn device(&self) -> DevicePreference {
        let named = self.task.request.device;
        self.plan.implied_device.filter(|_| named == DevicePreference::Auto).unwrap_or(named)
    }

    pub(super) fn execute(self, devices: &Devices, destination: Destination) -> Result<Solution> {
        let model = self.task.model;
        self.simulate(devices, destination).map_err(|failure| model.locate(failure))
    }

    fn simulate(mut self, devices: &Devices, destination: Destination) -> Result<Solution> {
        // The output is opened first, so that a wrong path does not cost a whole simulation.
        let mut output = Replacement::of_option(&self.task.request.output)?;
        let Destination { mut stream, viewer } = destination;
        let mut choice = self.choose_device(devices)?;
        choice.is_gpu_by_auto().then(|| self.task.call.restart.allow());
        loop {
            let stream = stream.as_mut().map(|stream| &mut **stream as &mut (dyn Write + Send));
            match self.attempt((devices, &choice), &mut output, Destination { stream, viewer }) {
                Err(failure) if self.task.call.restart.is_possible() => {
                    self.task.call.restart.rule_out();
                    choice = devices.cpu_after(&choice.device.name(), failure)?;
                    self.control().begin_stage();
                }
                outcome => return outcome,
            }
        }
    }

    /// Runs the job on one device. After a failure, `output` is still there.
    fn attempt(
        &mut self,
        (devices, choice): (&Devices, &Choice),
        output: &mut Option<Replacement>,
        destination: Destination,
    ) -> Result<Solution> {
        self.announce(choice);
        let (task, seconds) = (&self.task, std::mem::take(&mut self.seconds));
        let (device, is_cancelled, on_slow) =
            (&*choice.device, || task.call.control.is_cancelled(), || task.call.notice_slow_compile());
        let compile = crate::device::CompileControl {
            opt_level: task.request.opt_level,
            is_cancelled: &is_cancelled,
            on_slow: &on_slow,
        };
        let mut execution =
            Execution::new(task, (devices, device, compile), output.take(), destination, seconds);
        let outcome = (self.plan.simulate)(&mut execution);
        let Execution { seconds, detail, values, schema, failed_sets, mut agents, output: unwritten, .. } =
            execution;
        (*output, self.seconds) = (unwritten, Seconds { ..seconds });
        let Outcome { layouts, result, verdict, .. } = outcome?;
        agents.iter_mut().for_each(|table| table.add_names(&task.legend.variables));
        let summary = Summary {
            version: env!("CARGO_PKG_VERSION"),
            family: task.program().interface.family().name().to_owned(),
            method: spelling(task.program().interface.method()),
            device: if device.is_gpu() { "gpu" } else { "cpu" }.to_owned(),
            device_name: device.name(),
            layouts,
            seed: task.seed,
            runs: task.runs(),
            sets: task.sweep.sets(),
            seconds,
            result,
            detail,
        };
        let failure = verdict.err().map(|failure| task.model.locate(failure));
        Ok(Solution { summary, failure, failed_sets, schema, sweep: task.sweep.clone(), values, agents })
    }

    pub(super) fn choose_device(&self, devices: &Devices) -> Result<Choice> {
        devices.choose(self.device(), self.plan.suits_gpu.then_some(self.plan.double_speed_needed))
    }

    /// Where the job runs, and why.
    pub(super) fn place(&self, Choice { device, reason, .. }: &Choice) -> String {
        let reason = reason.map_or(String::new(), |reason| format!(", as {reason}"));
        match device.is_gpu() {
            true => format!("the GPU ({}){reason}", device.name()),
            false => format!("the CPU ({}){reason}", count(self.task.threads(), "thread")),
        }
    }

    /// Says what is about to run.
    fn announce(&self, choice: &Choice) {
        let task = &self.task;
        task.call.warn(&choice.warnings);
        let mut runs = count(task.runs() as usize, "run");
        if !task.sweep.is_empty() {
            runs = format!("{} of {runs}", count(task.sweep.sets() as usize, "parameter set"));
        }
        task.call.status(&format!("{runs} with seed {} on {}", task.seed, self.place(choice)));
    }
}
