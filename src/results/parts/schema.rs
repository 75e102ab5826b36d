//! The schema of a job's table: all that is needed to write the table without the model.

use serde::{Deserialize, Serialize};

use crate::model::measures::ROW_TIME;
use crate::results::labels::Labels;
use crate::results::moments::{Cell, MAX_RUNS};
use crate::results::population::{Pooling, SobolDesign};
use crate::results::{Kind, heading};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TableSchema {
    pub swept: Vec<String>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    pub sets: u64,
    /// The number of runs of each set. For a search, the number of slices into which it can be cut.
    pub runs: u32,
    /// Whether each run has rows of its own, in place of statistics.
    pub each: bool,
    pub axis: Axis,
    pub columns: Columns,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pooling: Option<Pooling>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sobol: Option<SobolDesign>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// The last may be infinite.
    Times(#[serde(deserialize_with = "times")] Vec<f64>),
    /// Every `every`-th step from `first` on is reported, or else the `listed` steps, and a run may end at any step. A
    /// failed set gets `missing` rows of `nan`.
    Steps {
        every: u64,
        missing: u64,
        #[serde(default, skip_serializing_if = "is_zero")]
        first: u64,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        listed: Vec<u64>,
        /// The last step that a run may reach, if that is reported whatever `every` is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        last: Option<u64>,
    },
    /// A run has one row, which has no time.
    Measures,
    /// A run has a row for each of its steady states.
    States,
}

/// JSON has no infinity, which is written as null.
fn times<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    let times = Vec::<Option<f64>>::deserialize(deserializer)?;
    Ok(times.into_iter().map(|time| time.unwrap_or(f64::INFINITY)).collect())
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Columns {
    Reals(Vec<Quantity>),
    /// Named counts, exact to 64 bits.
    Counts(Vec<String>),
    /// A row for each object that is present, in each membrane.
    Objects,
    /// There is no table. The output is the text under the key `answer` in the totals.
    Answer,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    pub name: String,
    pub cell: Cell,
    /// The kernel sums this multiple of the quantity, so its statistics are divided by it.
    pub divisor: f64,
    /// Whether statistics cover only the runs in which the quantity is a number, and say how many those are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_nan: bool,
}

impl Quantity {
    pub fn measure(name: &str) -> Self {
        Self { name: name.to_owned(), cell: Cell::Real, divisor: 1.0, skips_nan: true }
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// Set in the index of a row that is not among the reported steps. The other bits are its step.
const ENDING: u64 = 1 << 63;

impl Axis {
    /// The axis for runs of at most `steps` steps.
    pub fn steps(steps: u64, every: u64) -> Self {
        // Without a cap, a failed run with no real limit on its steps would get endless rows.
        const MAX_MISSING_ROWS: u64 = 1 << 20;
        Self::Steps {
            every,
            missing: (steps / every).min(MAX_MISSING_ROWS - 1) + 1,
            first: 0,
            listed: Vec::new(),
            last: None,
        }
    }

    /// The same axis of steps, for runs that start from a saved state.
    pub fn starting_at(mut self, step: u64) -> Self {
        if let Self::Steps { first, .. } = &mut self {
            *first = step;
        }
        self
    }

    /// The same axis of steps, which also reports `step` as its last if that is given.
    pub fn ending_at(mut self, step: Option<u64>) -> Self {
        let rows_before = step.map(|step| self.rows_before(step));
        if let Self::Steps { missing, last, .. } = &mut self {
            (*missing, *last) = (*missing + u64::from(rows_before == Some(*missing)), step);
        }
        self
    }

    /// The step that [`Self::ending_at`] has given.
    pub fn last(&self) -> Option<u64> {
        if let Self::Steps { last, .. } = self { *last } else { None }
    }

    /// `listed` has one or more steps, in ascending order.
    pub fn listed_steps(listed: Vec<u64>) -> Self {
        Self::Steps { every: 1, missing: listed.len() as u64, first: 0, listed, last: None }
    }

    pub fn is_listed(&self) -> bool {
        matches!(self, Self::Steps { listed, .. } if !listed.is_empty())
    }

    /// The interval between reported steps, and the first of them unless that is 0. Listed steps have the interval 0.
    pub fn spacing(&self) -> (Option<u64>, Option<u64>) {
        match self {
            Self::Steps { every, first, .. } => {
                (Some(if self.is_listed() { 0 } else { *every }), Some(*first).filter(|&first| first > 0))
            }
            _ => (None, None),
        }
    }

    /// The index of a run's last row, if the run has ended at a step that is not reported.
    pub fn row_of_ending(step: u64) -> u64 {
        ENDING | step
    }

    /// The step of a row that has such an index.
    pub fn ending_of_row(row: u64) -> Option<u64> {
        row.checked_sub(ENDING)
    }

    /// The number of rows of a run, if all runs have the same.
    pub fn rows(&self) -> Option<u64> {
        match self {
            Axis::Times(times) => Some(times.len() as u64),
            Axis::Steps { .. } | Axis::States => None,
            Axis::Measures => Some(1),
        }
    }

    /// How many columns give the time or the step: 1 or 0.
    pub fn width(&self) -> usize {
        usize::from(!matches!(self, Axis::Measures | Axis::States))
    }

    /// The time or the step of a run's `row`-th row.
    pub(in crate::results) fn position(&self, row: u64) -> Option<f64> {
        match self {
            Axis::Times(times) => Some(times[row as usize]),
            Axis::Steps { .. } => Some(self.step_of_row(row) as f64),
            Axis::Measures | Axis::States => None,
        }
    }

    /// The step of a run's `row`-th row, or else `row`. Beyond the listed steps it is `u64::MAX`.
    pub fn step_of_row(&self, row: u64) -> u64 {
        match (self, Self::ending_of_row(row)) {
            (Axis::Steps { .. }, Some(step)) => step,
            (Axis::Steps { listed, .. }, _) if self.is_listed() => {
                listed.get(row as usize).map_or(u64::MAX, |step| *step)
            }
            (Axis::Steps { last: Some(last), .. }, _) if row >= self.rows_before(*last) => {
                if row == self.rows_before(*last) { *last } else { u64::MAX }
            }
            (Axis::Steps { every, first, .. }, _) => row.saturating_mul(*every).saturating_add(*first),
            _ => row,
        }
    }

    /// The index of the first row that is not before `step`, and whether that row is at `step`.
    pub fn row_of_step(&self, step: u64) -> (u64, bool) {
        let row = self.rows_before(step);
        (row, self.step_of_row(row) == step)
    }

    /// How many steps before `step` are reported.
    pub fn rows_before(&self, step: u64) -> u64 {
        match self {
            Axis::Steps { listed, .. } if self.is_listed() => {
                listed.partition_point(|&own| own < step) as u64
            }
            Axis::Steps { last: Some(last), .. } if step > *last => self.rows_before(*last) + 1,
            Axis::Steps { every, first, .. } => step.saturating_sub(*first).div_ceil(*every),
            _ => step,
        }
    }

    pub fn is_reported(&self, step: u64) -> bool {
        self.row_of_step(step).1
    }

    /// The first reported step from `step` on, or `u64::MAX`.
    pub fn next_step(&self, step: u64) -> u64 {
        self.step_of_row(self.rows_before(step))
    }

    /// For a row that is counted from the start of a run and may lie beyond its end: how many runs later the row falls,
    /// and its index in that run.
    pub(in crate::results) fn wrap(&self, row: u64) -> (u64, u64) {
        self.rows().map_or((0, row), |rows| (row / rows, row % rows))
    }
}

impl Columns {
    /// The columns of a P system: the patterns of the `select` option, or else all its objects.
    pub fn of_objects(selected: Vec<String>) -> Self {
        if selected.is_empty() { Self::Objects } else { Self::Counts(selected) }
    }

    pub fn count(&self) -> usize {
        match self {
            Columns::Reals(quantities) => quantities.len(),
            Columns::Counts(names) => names.len(),
            Columns::Objects => 1,
            Columns::Answer => 0,
        }
    }
}

impl TableSchema {
    /// The number of runs over all sets.
    pub fn total(&self) -> u64 {
        self.sets * u64::from(self.runs)
    }

    pub fn set_of(&self, run: u64) -> u64 {
        run / u64::from(self.runs)
    }

    /// The number of a set's first run.
    pub fn start_of(&self, set: u64) -> u64 {
        set * u64::from(self.runs)
    }

    pub fn has_statistics(&self) -> bool {
        self.pooling.is_some() || self.runs > 1 && !self.each
    }

    /// Whether runs may end between their rows; see [`ROW_TIME`].
    pub fn ends_early(&self) -> bool {
        let last = if let Columns::Reals(all) = &self.columns { all.last() } else { None };
        matches!(self.axis, Axis::Times(_))
            && !self.has_statistics()
            && last.is_some_and(|last| last.name == ROW_TIME)
    }

    /// The earliest shard format that can hold the table.
    pub fn format(&self) -> u64 {
        let ends_at_rest = matches!(&self.axis, Axis::Times(times) if times.last() == Some(&f64::INFINITY));
        let skips_nan = matches!(&self.columns, Columns::Reals(all) if all.iter().any(|one| one.skips_nan));
        let is_irregular = matches!(self.axis.spacing(), (Some(0), _) | (_, Some(_)));
        if self.ends_early()
            || skips_nan
            || is_irregular
            || self.axis.last().is_some()
            || self.axis.width() == 0
            || ends_at_rest
            || self.pooling.is_some()
        {
            2
        } else {
            1
        }
    }

    /// Whether the schema is consistent and within limits. A schema from a file may not be.
    pub fn is_valid(&self) -> bool {
        let is_real = matches!(self.columns, Columns::Reals(_));
        let has_rows = match &self.axis {
            Axis::Times(times) => !times.is_empty() && is_real,
            Axis::States => is_real && self.columns.count() > 0 && !self.has_statistics(),
            Axis::Measures => is_real && self.columns.count() > 0,
            Axis::Steps { every, listed, .. } => *every > 0 && listed.is_sorted_by(|a, b| a < b),
        };
        let has_labels = self.labels.rows.iter().all(|row| row.len() == self.labels.names.len());
        has_rows
            && has_labels
            && self.has_valid_pools()
            && (1..=MAX_RUNS).contains(&self.runs)
            && self.sets.checked_mul(self.runs.into()) > Some(0)
    }

    pub fn header(&self) -> Vec<(String, Kind)> {
        let fixed = |name: &str, kind| (name.to_owned(), kind);
        let mut own: Vec<_> = self.each.then(|| fixed("run", Kind::Index)).into_iter().collect();
        own.extend(match self.axis {
            Axis::Times(_) => Some(fixed("time", Kind::Real)),
            Axis::Steps { .. } => Some(fixed("step", Kind::Index)),
            Axis::Measures | Axis::States => None,
        });
        let (names, kind) = match &self.columns {
            Columns::Reals(all) => (all.iter().map(|one| (&one.name, one.skips_nan)).collect(), Kind::Real),
            Columns::Counts(names) => (names.iter().map(|name| (name, false)).collect(), Kind::Count),
            Columns::Objects | Columns::Answer => (Vec::new(), Kind::Count),
        };
        let quantiles = || self.pooling.iter().flat_map(Pooling::suffixes);
        for (name, skips_nan) in names.into_iter().map(|(name, skips_nan)| (heading(name), skips_nan)) {
            if self.has_statistics() {
                own.extend(["mean", "sd"].map(|end| (format!("{name}-{end}"), Kind::Real)));
                own.extend(skips_nan.then(|| (format!("{name}-n"), Kind::Count)));
                own.extend(quantiles().map(|end| (format!("{name}-{end}"), Kind::Real)));
            } else {
                own.push((name, kind));
            }
        }
        own.truncate(own.len() - usize::from(self.ends_early()));
        if self.columns == Columns::Objects {
            own.extend(["environment", "membrane", "object"].map(|name| fixed(name, Kind::Text)));
            match self.has_statistics() {
                true => own.extend(["mean", "sd"].map(|name| fixed(name, Kind::Real))),
                false => own.push(fixed("count", Kind::Count)),
            }
            own.extend(quantiles().map(|name| (name, Kind::Real)));
        }
        // A name that is both swept and reported gets the suffix `-set` on its swept column.
        let swept = self.shown_swept().iter().map(|name| heading(name)).map(|name| {
            let is_reported = own.iter().any(|column| column.0 == name);
            (name + if is_reported { "-set" } else { "" }, Kind::Real)
        });
        [swept.collect(), own].concat()
    }
}
