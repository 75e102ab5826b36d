//! Sweeps of values that shape a model, such as the bounds of ranges: each needs its own program.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::engine::compiled::CompiledModel;
use crate::engine::task::Task;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;

/// Programs are generated ahead of their runs until they take this much memory or time.
const MOST_BYTES_AHEAD: usize = 64 << 20;
const MOST_TIME_AHEAD: Duration = Duration::from_secs(1);
const PROGRAMS_PER_THREAD: usize = 4;

/// The programs of a job's parameter sets.
pub struct Programs<'a> {
    task: &'a Task<'a>,
    /// The swept values that are known to shape the model. With none, the task's own program serves every set.
    shaping: Vec<String>,
}

/// Given a program and the number of the first set that needs another, does the part's runs up to that set.
type Simulate<'a> = &'a mut dyn FnMut(&CompiledModel, u64, &mut Part, &mut Seconds) -> Result<()>;

impl<'a> Programs<'a> {
    pub(super) fn new(task: &'a Task, shaping: Vec<String>) -> Self {
        Self { task, shaping }
    }

    /// For a family whose programs have no inputs, so that every swept value shapes the model.
    pub(super) fn shaped_by_all(task: &'a Task) -> Self {
        Self::new(
            task,
            task.sweep.names.iter().filter(|name| !task.formula_values.contains(name)).cloned().collect(),
        )
    }

    /// Refuses a sweep for which neither the first nor the last set gives a program, as when a name is wrong.
    pub fn check_sweep(&self, seconds: &mut Seconds) -> Result<()> {
        let Some(swept) = self.shaping.first() else { return Ok(()) };
        if self.task.model.is_folder() {
            let option = self.task.request.sweeping_option(swept);
            let error = Diagnostic::error(format!("{option}: `{swept}` is not an input of this program"));
            return Err(error.help("values shape a P system, so run the model file").misuse());
        }
        let mut generate = |set| self.generate(set, seconds);
        generate(0).or_else(|fault| generate(self.task.sweep.sets() - 1).or(Err(fault))).map(drop)
    }

    /// Checks each item against the task's program and, if it fails there, against that of the last set.
    pub fn check<T>(&self, items: &[T], check: impl Fn(&T, &Program) -> Result<()>) -> Result<()> {
        let generate_last = || self.generate(self.task.sweep.sets() - 1, &mut Seconds::default()).ok();
        let last = LazyCell::new(|| (!self.shaping.is_empty()).then(generate_last).flatten());
        items.iter().try_for_each(|item| {
            check(item, self.task.program()).or_else(|fault| match &*last {
                Some(compiled) if check(item, compiled.program()).is_ok() => Ok(()),
                _ => Err(fault),
            })
        })
    }

    /// Runs every set of the part. It passes on only the warnings that the task's own program did not raise.
    pub fn run(mut self, part: &mut Part, seconds: &mut Seconds, simulate: Simulate) -> Result<()> {
        if self.shaping.is_empty() {
            return simulate(&self.task.compiled, u64::MAX, part, seconds);
        }
        while let Some((first, _)) = part.next_run(u64::MAX) {
            // All neighbouring sets of this shape count, in this part or not, so that the part's bounds change nothing.
            let start = (0..first).rev().find(|&set| self.differ(set, first)).map_or(0, |set| set + 1);
            let end = self.end_of_shape(first);
            let mut generated = self.generate(start, seconds);
            if generated.is_err() && end - start > 1 {
                // The fault may lie with a value that is not yet known to shape the model.
                generated = self.generate(end - 1, seconds).or(generated);
            }
            match generated {
                Ok(compiled) => match &compiled.program().interface {
                    Interface::Pdp(found) if !found.shaping.is_empty() => {
                        self.shaping.extend_from_slice(&found.shaping)
                    }
                    _ => {
                        self.pass_on_warnings(&compiled, part);
                        simulate(&compiled, end, part, seconds)?;
                    }
                },
                // A parameter such as `q{3}` may exist in only some shapes.
                Err(Failure::Usage(fault)) => fail(end, fault.into(), part, seconds)?,
                Err(failure) => fail(end, failure, part, seconds)?,
            }
        }
        Ok(())
    }

    fn differ(&self, set: u64, other: u64) -> bool {
        let shape =
            |set| self.task.sweep.set(set).into_iter().filter(|swept| self.shaping.contains(&swept.0));
        shape(set).ne(shape(other))
    }

    /// The first later set that needs another program.
    fn end_of_shape(&self, first: u64) -> u64 {
        let sets = self.task.sweep.sets();
        (first..sets).find(|&set| self.differ(set, first)).unwrap_or(sets)
    }

    fn pass_on_warnings(&self, compiled: &CompiledModel, part: &mut Part) {
        let shown = &self.task.compiled.warnings;
        let is_new = |warning: &&Diagnostic| shown.iter().all(|known| known.help != warning.help);
        compiled.warnings.iter().filter(is_new).for_each(|warning| part.record.warn(warning.clone()));
    }

    /// The programs of the part's sets from `set` on, each with the first set that needs another, for as long as they have
    /// the same source as `first` and differ only in their data. [`Self::run`] skips the sets that its caller does with them.
    pub fn alike(
        &self,
        first: &CompiledModel,
        mut set: u64,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<Vec<(Arc<CompiledModel>, u64)>> {
        let (mut found, mut bytes, started) = (Vec::new(), 0, Instant::now());
        let end_set = part.schema.set_of(part.left.end - 1) + 1;
        while set < end_set && bytes < MOST_BYTES_AHEAD && started.elapsed() < MOST_TIME_AHEAD {
            // All threads generate, but little more than has proved to be of use.
            let bounds =
                std::iter::successors(Some(set), |&set| (set < end_set).then(|| self.end_of_shape(set)));
            let bounds =
                Vec::from_iter(bounds.take(2 + found.len().min(PROGRAMS_PER_THREAD * self.task.threads())));
            let options = Vec::from_iter(bounds[..bounds.len() - 1].iter().map(|&set| self.options_of(set)));
            let (model, given) = (self.task.model, &self.task.given);
            let generate = |options| model.program(options, None, given, &mut Seconds::default()).ok();
            let generated: Vec<_> =
                timed(&mut seconds.generate, || options.par_iter().map(generate).collect());
            for (compiled, &end) in generated.into_iter().zip(&bounds[1..]) {
                let Some(compiled) = compiled.filter(|own| own.program().files == first.program().files)
                else {
                    return Ok(found);
                };
                self.pass_on_warnings(&compiled, part);
                (set, bytes) = (end, bytes + compiled.bytes());
                found.push((compiled, end));
            }
            part.progress(0.0)?;
        }
        Ok(found)
    }

    fn generate(&self, set: u64, seconds: &mut Seconds) -> Result<Arc<CompiledModel>> {
        self.task.model.program(&self.options_of(set), None, &self.task.given, seconds)
    }

    /// In the program of one set, the values that shape the model are literals and the other swept ones are inputs.
    fn options_of(&self, set: u64) -> Options {
        let task = self.task;
        let of_model =
            task.sweep.set(set).into_iter().filter(|swept| !task.formula_values.contains(&swept.0));
        let (literals, inputs): (Vec<_>, Vec<_>) =
            of_model.partition(|swept| self.shaping.contains(&swept.0));
        let swept = inputs
            .into_iter()
            .map(|(name, first)| Swept { option: task.request.sweeping_option(&name), name, first })
            .collect();
        let options = &task.program().options;
        Options {
            set: [&options.set[..], &literals].concat(),
            swept,
            is_one_of_many: true,
            ..options.clone()
        }
    }
}

/// Reports that the part's sets before `end_set` have all failed before their first step.
pub fn fail(end_set: u64, failure: Failure, part: &mut Part, seconds: &mut Seconds) -> Result<()> {
    let Failure::Faults(faults) = failure else { return Err(failure) };
    while let Some((set, _)) = part.next_run(end_set) {
        timed(&mut seconds.write, || part.fail_with(set, 0, Some(0), Failure::Faults(faults.clone())))?;
        part.reach(part.left.start, seconds)?;
    }
    Ok(())
}
