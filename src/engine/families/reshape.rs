//! Sweeps of values that shape a model, such as the bounds of ranges: each needs its own program.

use std::cell::LazyCell;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::engine::compiled::CompiledModel;
use crate::engine::task::Task;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;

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
        let (sweep, shown) = (part.sweep, &self.task.compiled.warnings);
        while let Some((first, _)) = part.next_run(u64::MAX) {
            let shape = |set: u64| sweep.set(set).into_iter().filter(|swept| self.shaping.contains(&swept.0));
            let differs = |&set: &u64| shape(set).ne(shape(first));
            // All neighbouring sets of this shape count, in this part or not, so that the part's bounds change nothing.
            let start = (0..first).rev().find(differs).map_or(0, |set| set + 1);
            let end = (first..sweep.sets()).find(differs).unwrap_or(sweep.sets());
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
                        let is_new =
                            |warning: &&Diagnostic| shown.iter().all(|known| known.help != warning.help);
                        compiled
                            .warnings
                            .iter()
                            .filter(is_new)
                            .for_each(|warning| part.record.warn(warning.clone()));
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

    /// The program of one set, in which the values that shape the model are literals and the other swept ones are inputs.
    fn generate(&self, set: u64, seconds: &mut Seconds) -> Result<Arc<CompiledModel>> {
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
        let options = Options { set: [&options.set[..], &literals].concat(), swept, ..options.clone() };
        task.model.program(&options, None, &task.given, seconds)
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
