//! Runs a P system as often as asked, and fills the table.

use std::collections::BTreeMap;

use super::engine::Engine;
use super::trace;
use crate::diagnostic::{Failure, Result};
use crate::emit::membranes::Outline;
use crate::results::Table;
use crate::results::moments::Tally;
use crate::results::objects::{Amount, Form, Key, ObjectTable, Pattern};
use crate::results::summary::{Seconds, timed};
use crate::simulate::Progress;

/// Tallies that may be held for the statistics, at about 100 bytes each.
const MAX_TALLIES: usize = 1 << 24;

pub struct Request<'a> {
    pub steps: Option<u64>,
    pub every: u64,
    pub runs: u32,
    pub each: bool,
    pub patterns: &'a [Pattern],
    /// Takes the text of each step.
    pub trace: Option<fn(&str)>,
    /// The step at which it is known to halt.
    pub expected_steps: Option<u64>,
}

/// Amounts by column, without zeros. A column is a pattern, or with no patterns a kind.
type Row<T> = BTreeMap<usize, T>;

/// Of all runs.
pub struct Ending {
    pub halted: u32,
    /// Of the longest.
    pub steps: u64,
}

impl Request<'_> {
    /// Builds a run's first configuration.
    pub fn start(&self, engine: &mut Engine, run: u32, seconds: &mut Seconds) -> Result<()> {
        timed(&mut seconds.read, || engine.start(run))?;
        self.show(engine, seconds)
    }

    /// Goes on until step `stop`, or until the run ends.
    pub fn advance(
        &self,
        engine: &mut Engine,
        run: u32,
        stop: u64,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let last = self.steps.unwrap_or(u64::MAX);
        let expected = last.min(self.expected_steps.unwrap_or(u64::MAX)) as f64 + 1.0;
        let mut between = |step| progress((f64::from(run) + step as f64 / expected) / f64::from(self.runs));
        while engine.step() < stop.min(last) && !engine.has_halted() {
            let next = if self.trace.is_some() { engine.step() + 1 } else { stop.min(last) };
            timed(&mut seconds.simulate, || engine.advance(next, &mut between))?;
            self.show(engine, seconds)?;
        }
        between(engine.step())
    }

    fn show(&self, engine: &mut Engine, seconds: &mut Seconds) -> Result<()> {
        let Some(show) = self.trace else { return Ok(()) };
        timed(&mut seconds.write, || trace::text(engine).map(|text| show(&text)))
    }

    /// Reports step 0, every K-th and the step at which a run halts.
    pub fn run(
        &self,
        engine: &mut Engine,
        table: &mut dyn Table,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<Ending> {
        let outline = engine.outline;
        let columns = self.columns(outline);
        engine.count_only(|kind| !columns[kind].is_empty())?;
        let form = Form { swept: &[], each: self.each, statistics: self.runs > 1 && !self.each };
        let mut table = ObjectTable::new(table, form, self.patterns)?;
        let (mut statistics, mut ending) = (Statistics::default(), Ending { halted: 0, steps: 0 });
        for run in 0..self.runs {
            self.start(engine, run, seconds)?;
            loop {
                let (step, halted) = (engine.step(), engine.has_halted());
                if halted || step.is_multiple_of(self.every) {
                    let row =
                        self.add_up(&timed(&mut seconds.simulate, || engine.census())?, &columns, run, step)?;
                    timed(&mut seconds.write, || match form.statistics {
                        true => statistics.add(step, halted, row),
                        false => {
                            self.write(&mut table, outline, run, step, &row, |&count| Amount::Count(count))
                        }
                    })?;
                }
                if halted || Some(step) == self.steps {
                    ending =
                        Ending { halted: ending.halted + u32::from(halted), steps: ending.steps.max(step) };
                    break;
                }
                self.advance(engine, run, step.saturating_add(self.every), progress, seconds)?;
            }
            progress(f64::from(run + 1) / f64::from(self.runs))?;
        }
        if form.statistics {
            let amount = |tally: &Tally| {
                let (mean, deviation) = tally.mean_and_deviation(self.runs);
                Amount::Statistics(mean, deviation)
            };
            let last = (ending.halted == self.runs).then_some(ending.steps);
            let mut rows = statistics.rows(last);
            timed(&mut seconds.write, || {
                rows.try_for_each(|(step, row)| self.write(&mut table, outline, 0, step, &row, amount))
            })?;
        }
        Ok(ending)
    }

    /// Those to which each kind adds.
    fn columns(&self, outline: &Outline) -> Vec<Vec<usize>> {
        let of_kind = |kind: usize| match self.patterns {
            _ if kind == 0 => Vec::new(),
            [] => vec![kind],
            patterns => {
                let (label, object) = outline.names(kind);
                (0..patterns.len())
                    .filter(|&i| patterns[i].has_object(object) && patterns[i].has_membrane(label))
                    .collect()
            }
        };
        (0..outline.kinds.len()).map(of_kind).collect()
    }

    fn add_up(
        &self,
        census: &[(usize, u64)],
        columns: &[Vec<usize>],
        run: u32,
        step: u64,
    ) -> Result<Row<u64>> {
        let mut row = Row::<u64>::new();
        for (column, copies) in
            census.iter().flat_map(|&(kind, copies)| columns[kind].iter().map(move |&c| (c, copies)))
        {
            let total = row.entry(column).or_default();
            *total = total.checked_add(copies).ok_or_else(|| {
                let (run, name) = (run + 1, &self.patterns[column].text);
                Failure::new(format!(
                    "in run {run}, at step {step}, the total of `{name}` no longer fits 64 bits"
                ))
            })?;
        }
        Ok(row)
    }

    fn write<T: Default>(
        &self,
        table: &mut ObjectTable,
        outline: &Outline,
        run: u32,
        step: u64,
        row: &Row<T>,
        amount: impl Fn(&T) -> Amount,
    ) -> Result<()> {
        let key = Key { swept: &[], run: u64::from(run) + 1, step };
        if self.patterns.is_empty() {
            return row.iter().try_for_each(|(&kind, value)| {
                let (label, object) = outline.names(kind);
                table.object(key, ["", label, object], amount(value))
            });
        }
        let amounts =
            (0..self.patterns.len()).map(|column| amount(row.get(&column).unwrap_or(&T::default())));
        table.selected(key, &amounts.collect::<Vec<_>>())
    }
}

/// A run that has halted keeps its last configuration at all later steps.
#[derive(Default)]
struct Statistics {
    running: BTreeMap<u64, Row<Tally>>,
    halting: BTreeMap<u64, Row<Tally>>,
    tallies: usize,
}

impl Statistics {
    fn add(&mut self, step: u64, halted: bool, row: Row<u64>) -> Result<()> {
        let rows = if halted { &mut self.halting } else { &mut self.running };
        self.tallies += usize::from(!rows.contains_key(&step)) * 8;
        let tallies = rows.entry(step).or_default();
        self.tallies -= tallies.len();
        row.into_iter().for_each(|(column, count)| tallies.entry(column).or_default().add(count));
        self.tallies += tallies.len();
        if self.tallies > MAX_TALLIES {
            let message = format!(
                "at step {step} the statistics are too many to hold; narrow them with --steps, --every or --select"
            );
            return Err(Failure::new(message));
        }
        Ok(())
    }

    /// Those of the steps at which some run was reported, and then that of step `last`.
    fn rows(self, last: Option<u64>) -> impl Iterator<Item = (u64, Row<Tally>)> {
        let (mut halting, mut halted) = (self.halting.into_iter().peekable(), Row::<Tally>::new());
        let merge = |into: &mut Row<Tally>, from: &Row<Tally>| {
            from.iter().for_each(|(&column, tally)| into.entry(column).or_default().merge(tally));
        };
        self.running.into_iter().chain(last.map(|step| (step, Row::new()))).map(move |(step, mut row)| {
            while let Some((_, ended)) = halting.next_if(|ended| ended.0 <= step) {
                merge(&mut halted, &ended);
            }
            merge(&mut row, &halted);
            (step, row)
        })
    }
}
