//! Makes the runs of a P system, and reports their multiplicities.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::stepper::Stepper;
use super::trace;
use crate::diagnostic::{Failure, Result};
use crate::emit::membranes::Outline;
use crate::results::objects::Pattern;
use crate::results::parts::{ObjectColumns, Sums, Total, nonzero_words_of_count};
use crate::results::summary::{Seconds, timed};
use crate::simulate::Progress;
use crate::simulate::part::Part;
use crate::simulate::recorder::{Feed, Recording};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The last step.
    pub steps: Option<u64>,
    pub every: u64,
    /// The table's columns, or the recording's selectors.
    pub patterns: &'a [Pattern],
    pub recording: Option<&'a Recording>,
    /// This program's number for each kind of the saved state from which the runs start.
    pub saved_kinds: &'a [u32],
    /// Receives the trace of each step.
    pub trace: Option<&'a dyn Fn(&str)>,
    /// The step at which the system is known to halt, for showing progress.
    pub expected_steps: Option<u64>,
}

/// The totals of a job with several runs, before any run is added.
pub fn totals() -> Total {
    of_runs(0, 0, 0)
}

/// `steps` are those of the longest run.
pub(super) fn of_runs(runs: u64, halted_runs: u64, steps: u64) -> Total {
    Total::map([
        ("halted", Total::All(halted_runs == runs)),
        ("halted_runs", Total::Sum(halted_runs.into())),
        ("steps", Total::Max(steps)),
    ])
}

/// How a single run has ended, for the summary.
pub fn ending(stepper: &mut Stepper) -> Result<Value> {
    let (outline, halted, steps, membranes) =
        (stepper.outline, stepper.has_halted(), stepper.step(), stepper.membranes()?);
    stepper.count_only(|kind| outline.kinds[kind].0 == 0)?;
    let outside =
        stepper.count_objects()?.into_iter().map(|(kind, copies)| (outline.names(kind).1.to_owned(), copies));
    Ok(
        json!({"halted": halted, "steps": steps, "membranes": membranes, "environment": Value::from_iter(outside)}),
    )
}

impl Request<'_> {
    /// Builds a run's first configuration.
    pub fn start(&self, stepper: &mut Stepper, run: u32, stream: u32, seconds: &mut Seconds) -> Result<()> {
        timed(&mut seconds.read, || stepper.start(run, stream))?;
        self.show(stepper, seconds)
    }

    /// Runs until step `stop`, or until the run ends.
    pub fn advance(
        &self,
        stepper: &mut Stepper,
        stop: u64,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let last = self.steps.unwrap_or(u64::MAX);
        let expected = last.min(self.expected_steps.unwrap_or(u64::MAX)) as f64 + 1.0;
        let mut between = |step| progress(step as f64 / expected);
        while stepper.step() < stop.min(last) && !stepper.has_halted() {
            let next = if self.trace.is_some() { stepper.step() + 1 } else { stop.min(last) };
            timed(&mut seconds.simulate, || stepper.advance(next, &mut between))?;
            self.show(stepper, seconds)?;
        }
        between(stepper.step())
    }

    fn show(&self, stepper: &mut Stepper, seconds: &mut Seconds) -> Result<()> {
        let Some(show) = self.trace else { return Ok(()) };
        timed(&mut seconds.write, || trace::text(stepper).map(|text| show(&text)))
    }

    pub(super) fn lists_objects(&self) -> bool {
        self.recording.map_or(self.patterns.is_empty(), |recording| recording.formulas.lists_objects())
    }

    /// Simulates the part's runs in turn, up to the set `end_set` and the job's run `end_run`. A request with a recording
    /// needs a `feed`.
    pub fn run(
        &self,
        (stepper, mut feed): (&mut Stepper, Option<Feed>),
        (end_set, end_run): (u64, u64),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let outline = stepper.outline;
        let columns = self.columns(outline);
        stepper.count_only(|kind| !columns[kind].is_empty())?;
        if self.lists_objects() {
            timed(&mut seconds.write, || part.name_objects(places(outline)))?;
        }
        while let Some((set, run)) = part.next_run(end_set).filter(|_| part.left.start < end_run) {
            let outcome = match &mut feed {
                Some(feed) => self.record_one((stepper, feed), &columns, (set, run), part, seconds),
                None => self.run_one(stepper, &columns, (set, run), part, seconds),
            };
            match outcome {
                Ok(()) if part.schema.total() == 1 => part.record.totals.add(Total::firsts(ending(stepper)?)),
                Ok(()) => part.record.totals.add(of_runs(1, stepper.has_halted().into(), stepper.step())),
                Err(failure) => timed(&mut seconds.write, || part.fail_with(set, run, None, failure))?,
            }
            part.reach(part.left.start + 1, seconds)?;
        }
        Ok(())
    }

    /// Reports step 0, every K-th and the step at which the run halts.
    fn run_one(
        &self,
        stepper: &mut Stepper,
        columns: &[Vec<usize>],
        (set, run): (u64, u32),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (has_statistics, mut sums) = (part.schema.has_statistics(), Sums::default());
        self.start(stepper, run, part.stream(set, run), seconds)?;
        loop {
            let (step, halted) = (stepper.step(), stepper.has_halted());
            let is_due = step.is_multiple_of(self.every);
            if halted || is_due {
                let row = self.add_up(
                    &timed(&mut seconds.simulate, || stepper.count_objects())?,
                    columns,
                    run,
                    step,
                )?;
                timed(&mut seconds.write, || {
                    if !has_statistics {
                        return part.counts(part.left.start, step, row);
                    }
                    let words = || row.iter().copied().flat_map(nonzero_words_of_count);
                    if is_due {
                        sums.add_row(step / self.every, words())?;
                    }
                    if halted { sums.add_end(step / self.every + 1, words(), Some(step)) } else { Ok(()) }
                })?;
            }
            if halted || Some(step) == self.steps {
                sums.omits_last = !halted;
                part.reducer.iter_mut().filter(|_| halted).for_each(|reducer| reducer.note_halt());
                return timed(
                    &mut seconds.write,
                    || if has_statistics { part.add(set, sums) } else { Ok(()) },
                );
            }
            self.advance(stepper, step.saturating_add(self.every), &mut |done| part.progress(done), seconds)?;
        }
    }

    /// For each kind, the columns that it adds to.
    pub(super) fn columns(&self, outline: &Outline) -> Vec<Vec<usize>> {
        let patterns = self.patterns;
        let of_kind = |kind: usize| {
            if kind == 0 {
                return Vec::new();
            }
            let (label, object) = outline.names(kind);
            let matching = (0..patterns.len())
                .filter(|&i| patterns[i].has_object(object) && patterns[i].has_membrane(label));
            matching.chain(self.lists_objects().then_some(patterns.len() + kind)).collect()
        };
        (0..outline.kinds.len()).map(of_kind).collect()
    }

    /// Adds up the kinds' totals into pairs of column and count. The columns are the patterns and then, in a table of
    /// all objects, the kinds.
    pub(super) fn add_up(
        &self,
        totals: &[(usize, u64)],
        columns: &[Vec<usize>],
        run: u32,
        step: u64,
    ) -> Result<Vec<[u64; 2]>> {
        let mut row = BTreeMap::<usize, u64>::new();
        for (column, copies) in
            totals.iter().flat_map(|&(kind, copies)| columns[kind].iter().map(move |&c| (c, copies)))
        {
            let total = row.entry(column).or_default();
            *total = total.checked_add(copies).ok_or_else(|| {
                let (run, name) = (run + 1, &self.patterns[column].text);
                Failure::new(format!(
                    "in run {run}, at step {step}, the total of `{name}` no longer fits 64 bits"
                ))
            })?;
        }
        Ok(row.into_iter().map(|(column, count)| [column as u64, count]).collect())
    }
}

pub(super) fn places(outline: &Outline) -> ObjectColumns {
    let first_object = 1 + outline.regions.len() as u32;
    let columns = outline.kinds.iter().map(|&(region, object)| [0, 1 + region, first_object + object]);
    // The kind 0 stands for no object.
    let columns = std::iter::once([0; 3]).chain(columns.skip(1)).collect();
    ObjectColumns { names: [&[String::new()][..], &outline.regions, &outline.objects].concat(), columns }
}
