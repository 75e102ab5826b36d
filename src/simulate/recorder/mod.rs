//! Formula columns, measures, stops, listed steps and changes, for all the families that take steps.
//!
//! A family's driver samples the selectors that a [`Recording`] names. A [`Recorder`] evaluates the formulas on those
//! samples, on the device, and makes the table. A job that needs none of this has neither.

mod abi;
mod batch;
mod feed;
mod states;
mod table;

use std::sync::Arc;

pub use abi::Samples;
pub use batch::{ModelMemory, Recorder};
pub use feed::Feed;

use crate::emit::recorder::RecorderProgram;
use crate::model::step_formulas::{Sampled, StepFormulas, Symbol};
use crate::results::moments::Cell;
use crate::results::parts::{Axis, Columns, Quantity, Total};
use crate::results::states::SavedState;

/// What a job is to record and to change, and when.
pub struct Recording {
    pub formulas: StepFormulas,
    pub program: RecorderProgram,
    /// The steps that are reported. They are given even if the table has measures instead.
    pub reported: Axis,
    pub first_step: u64,
    pub last_step: u64,
    /// Each step at which a change is made, with the index of that change, in order.
    pub schedule: Vec<(u64, usize)>,
    /// The value of each parameter of the formulas, unless it is swept.
    pub parameters: Vec<f64>,
    pub seed: u64,
    /// Whether runs can halt by themselves.
    pub may_halt: bool,
    /// The state from which the runs start, and whether the states in which they end are saved.
    pub saved: Option<Arc<SavedState>>,
    pub saves: bool,
}

impl Recording {
    pub fn axis(&self) -> Axis {
        if self.formulas.has_measures() { Axis::Measures } else { self.reported.clone() }
    }

    /// The table's columns. If `keeps_counts` is set and all of them are selectors, they are exact counts.
    pub fn columns(&self, keeps_counts: bool) -> Columns {
        let columns = &self.formulas.columns;
        let is_selector =
            |column: &(String, _)| matches!(Symbol::alone(&column.1), Some(Symbol::Selector(_)));
        match keeps_counts && !self.formulas.has_measures() && columns.iter().all(is_selector) {
            true => Columns::of_objects(columns.iter().map(|column| column.0.clone()).collect()),
            false => Columns::Reals(self.quantities()),
        }
    }

    fn quantities(&self) -> Vec<Quantity> {
        let formulas = &self.formulas;
        let column = |(name, formula): &(String, _)| Quantity::sampled(name, formulas.sampled(formula));
        let measures = formulas.measures.columns.iter().map(|column| Quantity::measure(&column.0));
        measures.chain(formulas.columns.iter().map(column)).collect()
    }

    /// What the summary says of runs that have met the condition to stop.
    pub fn stopped(&self, runs: usize) -> Total {
        Total::map(self.formulas.stop.as_ref().map(|_| ("stopped_runs", Total::Sum(runs as u128))))
    }

    /// The text of each selector.
    pub fn selectors(&self) -> Vec<String> {
        self.formulas.selectors.iter().map(|selector| selector.text.clone()).collect()
    }

    /// Whether the runs' states are changed, saved or restored.
    pub fn pauses(&self) -> bool {
        !self.schedule.is_empty() || self.saves || self.saved.is_some()
    }

    fn may_end(&self) -> bool {
        self.may_halt || self.formulas.stop.is_some()
    }

    /// The bytes of one run's results, or of one set's statistics, in a model with `objects` kinds of objects.
    pub fn table_bytes(&self, objects: usize, has_statistics: bool) -> usize {
        let words = |cell: Cell| if has_statistics { cell.words() } else { 1 };
        let row = match self.formulas.lists_objects() {
            true => objects * words(Cell::Count),
            false => self.quantities().iter().map(|quantity| words(quantity.cell)).sum(),
        };
        let rows = self.reported.rows_before(self.last_step.saturating_add(1));
        (8 * row.max(1)).saturating_mul(if self.formulas.has_measures() { 1 } else { rows.max(1) as usize })
    }

    /// The first step, from `step` on, whose samples the recorder needs. The recorder always needs the last step.
    pub fn next_sample(&self, step: u64) -> u64 {
        match () {
            () if self.formulas.watch_every_step() => step,
            () if self.formulas.has_measures() => self.last_step,
            () => self.reported.next_step(step).min(self.last_step),
        }
    }

    /// A number that divides all the steps that the results depend on.
    pub fn sampling_interval(&self) -> u64 {
        let divisor = |mut a: u64, mut b: u64| {
            while b > 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let interval = match &self.reported {
            _ if self.formulas.watch_every_step() => 1,
            _ if self.formulas.has_measures() => self.last_step,
            Axis::Steps { every, first, listed, .. } if listed.is_empty() => divisor(*first, *every),
            Axis::Steps { listed, .. } => listed.iter().copied().fold(0, divisor),
            _ => 1,
        };
        if interval == 0 { self.last_step + 1 } else { interval.min(self.last_step + 1) }
    }

    /// The first step from `step` on at which a change is made, or `u64::MAX`.
    pub fn next_change(&self, step: u64) -> u64 {
        self.schedule.get(self.schedule.partition_point(|due| due.0 < step)).map_or(u64::MAX, |due| due.0)
    }

    /// The indexes of the changes that are made at a step, in order.
    pub fn changes_at(&self, step: u64) -> impl Iterator<Item = usize> {
        let later = &self.schedule[self.schedule.partition_point(|due| due.0 < step)..];
        later.iter().take_while(move |due| due.0 == step).map(|due| due.1)
    }
}

impl Cell {
    pub fn of(sampled: Sampled) -> Self {
        if sampled == Sampled::Count { Cell::Count } else { Cell::Real }
    }
}

impl Quantity {
    pub fn sampled(name: &str, sampled: Sampled) -> Self {
        Self { cell: Cell::of(sampled), skips_nan: sampled == Sampled::RealIfAny, ..Self::measure(name) }
    }
}
