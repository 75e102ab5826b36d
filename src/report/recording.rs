//! Records the rows of a table as they arrive, reduced to what the figures need.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::clock::Clock;
use super::courses::{TimeCourse, TimeCourses};
use super::figure::format_label;
use super::final_values::FinalValues;
use super::layout::{Sample, SeriesIndex, Spread, TableLayout, TimeSlice};
use super::measures::{IndexRow, MAX_INDICES, MeasureRecord};
use super::steady::{SteadyRecord, VERDICT_COLUMNS};
use crate::diagnostic::{Diagnostic, Result};
use crate::results::block::Block;
use crate::results::{Kind, Table, Value};

/// The most points that a page draws: a thousand series of a thousand rows fit.
pub const MAX_PAGE_POINTS: usize = 1_200_000;
/// How many final configurations of `explore` are kept: the ones that most computations reach.
pub(super) const MAX_CONFIGURATIONS: usize = 200;

#[derive(Clone)]
pub struct Recording {
    /// The interval between reported steps, from which the all-zero steps of a long table are inferred. It is 0 unless
    /// those steps are its multiples. Set it before the first row.
    pub every: u64,
    /// Whether a long table's steps without rows may not have been reported. They then break the curves, and are no zeros.
    pub has_unknown_steps: bool,
    /// Whether `explore` wrote the table. If None, the header decides.
    pub is_exploration: Option<bool>,
    /// The names of the table's measures, if it has no times. Set them before the header.
    pub measures: Vec<String>,
    pub clock: Clock,
    pub(super) layout: TableLayout,
    pub(super) series_index: SeriesIndex,
    pub(super) courses: TimeCourses,
    pub(super) final_values: FinalValues,
    pub(super) measure_record: MeasureRecord,
    /// Given for a table of steady states, whose last two columns are then no series.
    pub(super) steady: Option<SteadyRecord>,
    /// The final configurations of `explore`. The first sample of each is the number of computations that reach it.
    pub(super) configurations: Vec<TimeSlice>,
    /// How many rows have arrived.
    pub rows: u64,
    /// The latest time in any row.
    pub(super) end: f64,
    pub(super) is_finished: bool,
    /// Whether the table is read from a file, which has no row for a step without objects.
    pub is_saved: bool,
    /// The swept values and the run of the time course that is being recorded, if any.
    key: Option<Vec<f64>>,
    /// The latest time slice of that course.
    slice: TimeSlice,
    /// The labels of the parameter set whose rows are coming, joined by commas.
    label: String,
    /// For each series of a long table, its most recent position in `slice.samples`.
    places: Vec<usize>,
}

impl Recording {
    /// Keeps about `max_points` points at most, of 72 bytes each.
    pub fn new(max_points: usize) -> Self {
        Self {
            every: 1,
            has_unknown_steps: false,
            is_exploration: None,
            clock: Clock::default(),
            layout: TableLayout::default(),
            series_index: SeriesIndex::default(),
            courses: TimeCourses::new(max_points),
            final_values: FinalValues::new(max_points / 2),
            measures: Vec::new(),
            measure_record: MeasureRecord::default(),
            steady: None,
            configurations: Vec::new(),
            rows: 0,
            end: 0.0,
            is_finished: false,
            is_saved: false,
            key: None,
            slice: TimeSlice::default(),
            label: String::new(),
            places: Vec::new(),
        }
    }

    /// The live view redraws when this count changes.
    pub fn rows_seen(&self) -> u64 {
        self.rows
    }

    /// `time` or `step`, or nothing for a table that has neither.
    pub fn time_column(&self) -> &str {
        &self.layout.time_column
    }

    /// Whether the table has a row for each object in each membrane.
    pub fn has_objects(&self) -> bool {
        self.layout.is_long
    }

    pub fn has_steady_states(&self) -> bool {
        self.measures.ends_with(&VERDICT_COLUMNS.map(str::to_owned))
    }

    /// The names of the table's columns of values, or of its objects or neurons.
    pub fn series_names(&self, is_spiking: bool) -> Vec<&str> {
        let own = self.series_index.all.iter().skip(usize::from(self.is_exploration == Some(true)));
        own.map(|series| if is_spiking && self.layout.is_long { &series.membrane[..] } else { &series.name })
            .collect()
    }

    /// Whether all runs end at the same step, so that a run whose rows stop early has no objects left. That holds for P
    /// systems with environments; the others halt, each run at its own step.
    pub(super) fn runs_end_together(&self) -> bool {
        self.series_index.has_environments()
    }

    fn wide_row(&mut self, cells: &[f64]) -> Result<()> {
        let (key, rest) = cells.split_at(self.layout.key_columns());
        if self.layout.time_column.is_empty() {
            self.measures_row(cells);
            return Ok(());
        }
        let is_exploration = self.is_exploration == Some(true);
        let is_new = is_exploration || self.start_course_if_new(key, rest[0])?;
        self.slice.index = if is_new { 0 } else { self.slice.index + 1 };
        self.slice.x = rest[0];
        self.read_samples(cells);
        if !is_exploration {
            self.courses.add(&self.slice, self.series_index.all.len());
            return Ok(());
        }
        let computations = |slice: &TimeSlice| slice.samples.first().map_or(0.0, |sample| sample.y);
        let place =
            self.configurations.partition_point(|kept| computations(kept) >= computations(&self.slice));
        if place < MAX_CONFIGURATIONS {
            self.configurations.insert(place, self.slice.clone());
            self.configurations.truncate(MAX_CONFIGURATIONS);
        }
        Ok(())
    }

    /// Makes a wide row's values the samples of the latest time slice.
    fn read_samples(&mut self, cells: &[f64]) {
        let (layout, series) = (&self.layout, 0..self.series_index.all.len() as u32);
        self.slice.samples.clear();
        let own = series.zip(&layout.series_columns);
        self.slice
            .samples
            .extend(own.map(|(series, columns)| layout.sample(series, &cells[columns.clone()])));
    }

    fn measures_row(&mut self, cells: &[f64]) {
        self.read_samples(cells);
        let swept = &cells[..self.layout.swept.len()];
        self.measure_record.add(swept, &self.slice);
        if let (Some(record), [values @ .., _, stable]) = (&mut self.steady, &cells[swept.len()..]) {
            record.add(swept, values, *stable);
        }
        if !swept.is_empty() {
            self.final_values.add(
                swept,
                &self.slice,
                self.slice.samples.len(),
                self.layout.has_run_column,
                false,
            );
        }
    }

    fn indices_row(&mut self, [output, parameter]: [&str; 2], cells: &[f64]) {
        let swept = self
            .layout
            .swept
            .iter()
            .zip(cells)
            .map(|(name, &value)| format!("{name} = {}", format_label(value)));
        let names = [output.to_owned(), self.label.clone()].into_iter().filter(|name| !name.is_empty());
        if let [.., first, first_ci, total, total_ci] = *cells
            && self.measure_record.indices.len() < MAX_INDICES
        {
            let (output, parameter) =
                (names.chain(swept).collect::<Vec<_>>().join(", "), parameter.to_owned());
            self.measure_record.indices.push(IndexRow {
                output,
                parameter,
                indices: [[first, first_ci], [total, total_ci]],
            });
        }
    }

    /// `amounts` begin with the count or the mean.
    fn long_row(&mut self, key: &[f64], step: f64, place: [&str; 3], amounts: &[f64]) -> Result<()> {
        let y = amounts[0];
        let is_new = self.start_course_if_new(key, step)?;
        if is_new || step > self.slice.x {
            if !is_new {
                self.courses.add(&self.slice, self.series_index.all.len());
            }
            let next = if is_new { 0 } else { self.slice.index.saturating_add(1) };
            let number = if self.every == 0 { next } else { (step as u64).div_ceil(self.every).max(next) };
            self.slice.samples.clear();
            self.slice.failed = false;
            // Steps without rows are all zeros. Record the first and the last of them, so that curves drop to zero
            // there.
            self.slice.is_unknown = self.has_unknown_steps;
            let skipped = [(number > next).then_some(next), (number - next > 1).then(|| number - 1)];
            for skipped in skipped.into_iter().flatten() {
                (self.slice.index, self.slice.x) = (skipped, skipped as f64 * self.every as f64);
                self.courses.add(&self.slice, self.series_index.all.len());
            }
            (self.slice.index, self.slice.x, self.slice.is_unknown) = (number, step, false);
        }
        self.slice.failed |= place == [""; 3] && y.is_nan();
        if self.slice.failed || y == 0.0 {
            return Ok(());
        }
        // Means add up to that of a population, and quantiles do not.
        let as_term = |series| match self.layout.has_quantile_bands() {
            true => Sample { series, y, spread: Spread::UNKNOWN },
            false => self.layout.sample(series, amounts),
        };
        let in_population = self.series_index.population(place).map(as_term);
        let of_object = self.series_index.object(place).map(|series| self.layout.sample(series, amounts));
        for own @ Sample { series, .. } in [in_population, of_object].into_iter().flatten() {
            self.places.resize(self.series_index.all.len(), 0);
            match self
                .slice
                .samples
                .get_mut(self.places[series as usize])
                .filter(|sample| sample.series == series)
            {
                // The standard deviation of a sum does not follow from the deviations of its terms.
                Some(sum) => (sum.y, sum.spread) = (sum.y + y, Spread::UNKNOWN),
                None => {
                    self.places[series as usize] = self.slice.samples.len();
                    self.slice.samples.push(own);
                }
            }
        }
        Ok(())
    }

    /// Starts a new time course if the row with this key and time belongs to one, and returns whether it did.
    fn start_course_if_new(&mut self, key: &[f64], x: f64) -> Result<bool> {
        self.end = self.end.max(x);
        if self.key.as_deref() == Some(key) && x >= self.slice.x {
            return Ok(false);
        }
        // A sweep may repeat a parameter set, but then its course must start at the same time as before.
        let is_wrong =
            |met: &TimeCourse| self.layout.swept.is_empty() || (!self.layout.is_long && met.first.x != x);
        if self.is_saved && self.courses.kept.iter().any(|met| met.key == key && is_wrong(met)) {
            let error = Diagnostic::error("the table's rows are not in the order in which `run` writes them");
            return Err(error
                .help(format!("sort them by the columns up to `{}`", self.layout.time_column))
                .into());
        }
        self.close();
        self.courses.begin(key, &self.label);
        self.key = Some(key.to_vec());
        Ok(true)
    }

    fn close(&mut self) {
        let Some(key) = self.key.take() else { return };
        let TableLayout { ref swept, has_run_column, is_long, .. } = self.layout;
        let series = self.series_index.all.len();
        if is_long {
            self.courses.add(&self.slice, series);
        }
        if !swept.is_empty() {
            self.final_values.add(
                &key[..swept.len()],
                &self.slice,
                series,
                has_run_column,
                self.runs_end_together(),
            );
        }
    }
}

impl Table for Recording {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let header: Vec<_> = columns.iter().map(|column| &column.0[..]).collect();
        let (layout, mut names) = TableLayout::of(&header, &self.measures).ok_or_else(|| {
            Diagnostic::error("the table has no column `time` or `step`")
                .help("give a table that `cytoforge run` wrote")
        })?;
        self.is_exploration.get_or_insert(header.starts_with(&["step", "computations"]));
        if layout.has_verdicts(&names) {
            names.truncate(names.len() - VERDICT_COLUMNS.len());
            self.steady = (!layout.has_statistics && !layout.has_run_column).then(SteadyRecord::default);
        }
        (self.layout, self.series_index) = (layout, SeriesIndex::of_columns(&names));
        Ok(())
    }

    fn label(&mut self, labels: &[String]) {
        let label = labels.iter().filter(|label| !label.is_empty()).cloned().collect::<Vec<_>>().join(", ");
        if label != self.label {
            self.close();
            self.label = label;
        }
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        let numbers: Vec<_> = cells.iter().map(|cell| cell.real()).collect();
        let texts = self.layout.text_columns();
        let key = self.layout.key_columns();
        match cells[texts.clone()] {
            [Value::Text(environment), Value::Text(membrane), Value::Text(object)] => self.long_row(
                &numbers[..key],
                numbers[key],
                [environment, membrane, object],
                &numbers[texts.end..],
            )?,
            [Value::Text(output), Value::Text(parameter)] => self.indices_row([output, parameter], &numbers),
            _ => return self.rows(&numbers, numbers.len()),
        }
        self.rows += 1;
        Ok(())
    }

    fn empty_step(&mut self, cells: &[Value]) -> Result<()> {
        self.row(cells)
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        self.rows += (values.len() / width) as u64;
        values.chunks_exact(width).try_for_each(|row| self.wide_row(row))
    }

    fn finish(&mut self) -> Result<()> {
        self.close();
        self.is_finished = true;
        Ok(())
    }
}

/// A recording that other threads may read while it grows.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Recording>>);

impl Recorder {
    pub fn new(max_points: usize) -> Self {
        Self(Arc::new(Mutex::new(Recording::new(max_points))))
    }

    /// The simulation waits while the lock is held, so clone the recording before any long work.
    pub fn lock(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Passes rows on to a table, and records them.
pub struct Tee<'a>(pub Box<dyn Table + 'a>, pub Recorder);

impl Table for Tee<'_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        self.0.columns(columns).and_then(|()| self.1.lock().columns(columns))
    }

    fn label(&mut self, labels: &[String]) {
        self.0.label(labels);
        self.1.lock().label(labels);
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.0.row(cells).and_then(|()| self.1.lock().row(cells))
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        self.0.rows(values, width).and_then(|()| self.1.lock().rows(values, width))
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        self.0.block(block).and_then(|()| self.1.lock().block(block))
    }

    fn empty_step(&mut self, cells: &[Value]) -> Result<()> {
        self.1.lock().empty_step(cells)
    }

    fn finish(&mut self) -> Result<()> {
        self.0.finish().and_then(|()| self.1.lock().finish())
    }
}
