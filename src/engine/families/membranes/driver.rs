//! Hands a job's runs to an ensemble. A run that must be simulated alone goes to a stepper instead.

use super::super::reshape::{self, Programs};
use super::{load, load_variant, memory_of, outline_of, start_driver};
use crate::diagnostic::Result;
use crate::emit::program::{Method, Program};
use crate::engine::compiled::CompiledModel;
use crate::engine::execution::Target;
use crate::engine::task::Task;
use crate::results::summary::{Seconds, timed};
use crate::simulate::membranes::ensemble::{self, Ensemble};
use crate::simulate::membranes::report::Request;
use crate::simulate::membranes::stepper::History;
use crate::simulate::part::Part;
use crate::simulate::recorder::{Feed, Recorder, Recording};

pub(super) struct Driver<'a> {
    pub task: &'a Task<'a>,
    pub target: Target<'a>,
    pub request: Request<'a>,
    /// Runs that are made together always need a recorder.
    pub for_batches: Option<&'a Recording>,
    pub history: History,
}

impl Driver<'_> {
    /// Makes the part's runs of the sets before `end_set`, and of the following ones that can share their kernels.
    pub fn run(
        &mut self,
        compiled: &CompiledModel,
        end_set: u64,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (task, target, program) = (self.task, self.target, compiled.program());
        let is_possible = program.files.contains_key(ensemble::HEADER) && outline_of(program).is_sound();
        // A live view shows the rows of a run while it goes on, and a batch would hold them back.
        let is_watched = part.is_live() && task.request.each;
        let Some(recording) = self.for_batches.filter(|_| is_possible && !is_watched && !task.is_single())
        else {
            return self.run_in_turn((compiled, program), (end_set, u64::MAX), part, seconds);
        };
        let alike = Programs::shaped_by_all(task).alike(compiled, end_set, part, seconds)?;
        let alike = alike.iter().map(|(compiled, end_set)| (compiled.program(), *end_set));
        let programs = Vec::from_iter(std::iter::once((program, end_set)).chain(alike));
        let systems = Vec::from_iter(programs.iter().map(|&(program, end_set)| ensemble::System {
            outline: outline_of(program),
            data: &program.data,
            end_set,
        }));
        let module =
            load_variant(target, compiled, (Method::Stepwise, vec![ensemble::MACRO.to_owned()]), seconds)?;
        let (request, code) = (self.request, (target.loader(&task.compiled), &*module));
        let mut ensemble = Ensemble::new((&request, recording), &systems, code, memory_of(task), seconds)?;
        loop {
            let end_run = ensemble.run(&mut self.history, part, seconds)?;
            let Some((set, _)) = part.next_run(programs[programs.len() - 1].1) else { return Ok(()) };
            let (program, end_set) = programs[ensemble::system_of(&systems, set)];
            self.run_in_turn((compiled, program), (end_set, end_run), part, seconds)?;
        }
    }

    /// Makes runs of `program` one after another, with the kernels of `compiled`, up to a set and a run of the job.
    fn run_in_turn(
        &mut self,
        (compiled, program): (&CompiledModel, &Program),
        (end_set, end_run): (u64, u64),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (task, target) = (self.task, self.target);
        let module = load(target, compiled, Method::Stepwise, seconds)?;
        let mut stepper =
            match start_driver(task, (target.device, &*module), (program, outline_of(program)), seconds) {
                Ok(stepper) => stepper,
                Err(failure) => return reshape::fail(end_set, failure, part, seconds),
            };
        let (loader, kinds) = (target.loader(&task.compiled), stepper.outline.kinds.len());
        let feed = |recording| Recorder::new(loader, recording, kinds).and_then(Feed::new);
        let feed = timed(&mut seconds.compile, || self.request.recording.map(feed).transpose())?;
        self.request.run((&mut stepper, feed), (end_set, end_run), part, seconds)?;
        if self.history.is_empty() {
            self.history = std::mem::take(&mut stepper.history);
        }
        Ok(())
    }
}
