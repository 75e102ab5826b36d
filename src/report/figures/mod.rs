//! Chooses the figures of a result, the most informative first.

mod bifurcation;
mod measures;
mod spikes;
mod summary;
mod sweeps;
mod time;

use serde_json::Value;

use super::figure::{Axis, Figure, Marks, Numbers, Panel, Scale, format_label};
use super::layout::{MAX_SERIES, SeriesName, TableLayout};
use super::recording::Recording;
use crate::diagnostic::numbers::number;

impl Recording {
    /// `summary` is the JSON of `--summary` as far as it is known. It may be null, or hold only `family`.
    pub fn figures(&self, summary: &Value) -> Vec<Figure> {
        let result = &summary["result"];
        let mut figures = Vec::new();
        let is_exploration = self.is_exploration == Some(true);
        if is_exploration {
            figures.extend(spikes::configurations(self));
        } else if self.layout.has_indices {
            figures.push(measures::sobol_indices(self));
        } else if self.rows > 0 && self.layout.time_column.is_empty() {
            if !self.steady.as_ref().is_some_and(|record| record.has_several) {
                figures.push(measures::histograms(self, summary));
                figures.extend(sweeps::sweep_figure(&time::ResultView::new(self, result, false), None));
            }
            if let Some(record) = &self.steady {
                let mut states = record.sets.iter().flat_map(|set| &set.states);
                let place = if states.all(|state| state.is_stable) { figures.len() } else { 0 };
                figures.splice(place..place, bifurcation::diagram(self, record));
            }
        } else if self.rows > 0 && !self.series_index.all.is_empty() {
            let is_spiking = summary["family"] == "spiking";
            let view = time::ResultView::new(self, result, is_spiking);
            figures.extend(sweeps::sweep_figure(&view, summary["sets"].as_u64()));
            figures.extend(is_spiking.then(|| spikes::held_spikes(&view)).flatten());
            figures.extend(view.figures());
        }
        figures.extend(summary::figures(summary, is_exploration));
        figures.retain(|figure| !figure.panels.is_empty());
        self.clock.apply(&mut figures);
        figures
    }

    /// Whether `summary` can belong to the run that wrote this table.
    pub fn fits(&self, summary: &Value) -> bool {
        let TableLayout { swept, has_run_column, time_column, has_statistics, .. } = &self.layout;
        let is_many = |key: &str| summary[key].as_u64() > Some(1);
        let is_pooled = summary["pooled_sets"].is_u64();
        (time_column.is_empty() || (summary["family"] == "reactions") == (time_column == "time"))
            && (is_pooled || *has_run_column || *has_statistics == is_many("runs"))
            && (is_pooled || !swept.is_empty() || !is_many("sets"))
            && summary["sets"].as_u64().is_none_or(|sets| {
                sets >= self.steady.as_ref().map_or(self.final_values.seen, |record| record.seen)
            })
    }

    /// The series that are populations, or else all others, with their numbers. A long table's are in natural order.
    fn series(&self, populations: bool) -> Vec<(usize, &SeriesName)> {
        let all = self.series_index.all.iter().enumerate();
        let mut chosen: Vec<_> =
            all.filter(|(_, series_name)| series_name.is_population == populations).collect();
        if self.layout.is_long {
            chosen.sort_by_cached_key(|(_, series_name)| {
                [&series_name.environment, &series_name.membrane, &series_name.name]
                    .map(|text| natural_key(text))
            });
        }
        chosen
    }

    fn note_on_dropped_series(&self, populations: bool) -> Option<String> {
        let kept = self
            .series_index
            .all
            .iter()
            .filter(|series_name| series_name.is_population == populations)
            .count();
        self.series_index.is_truncated[usize::from(populations)].then(|| match self.layout.is_long {
            true => format!("Only the first {kept} series that appear are shown. --select chooses others."),
            false => format!("Only the first {MAX_SERIES} columns are shown. --select chooses others."),
        })
    }
}

/// A key for natural order, in which `n2` comes before `n10`.
fn natural_key(text: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    pieces
        .map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { usize::MAX }, piece.to_vec()))
        .collect()
}

fn figure(id: &'static str, title: &str, choice: &str, panels: Vec<Panel>) -> Figure {
    Figure {
        id,
        title: title.to_owned(),
        notes: Vec::new(),
        omissions: Vec::new(),
        choice: choice.to_owned(),
        panels,
    }
}

impl Figure {
    fn note(mut self, applies: bool, note: &str) -> Self {
        self.notes.extend(applies.then(|| note.to_owned()));
        self
    }

    fn omitting(mut self, omissions: impl IntoIterator<Item = Option<String>>) -> Self {
        self.omissions.extend(omissions.into_iter().flatten());
        self
    }
}

fn panel(name: &str, x: Axis, y: Axis, marks: Marks) -> Panel {
    Panel { name: name.to_owned(), x, y, scale: None, marks }
}

/// A note that names the infinities and NaNs among `values`, which cannot be drawn.
fn note_on_gaps(values: impl Iterator<Item = f64>) -> Option<String> {
    let mut kinds: Vec<String> = Vec::new();
    for value in values.filter(|value| !value.is_finite()).map(number) {
        if !kinds.contains(&value) {
            kinds.push(value);
        }
    }
    (!kinds.is_empty()).then(|| format!("Values of {} in the table are left blank.", kinds.join(" and ")))
}

/// Whether distinct values in ascending order are evenly spaced.
fn is_even(values: impl Iterator<Item = f64>) -> bool {
    let values: Vec<_> = values.collect();
    let mut gaps = values.windows(2).map(|pair| pair[1] - pair[0]);
    let first = gaps.next().unwrap_or(1.0);
    gaps.all(|gap| (gap / first - 1.0).abs() < 1e-3)
}

/// Whether ascending values form a geometric sequence, and so suit a log scale.
fn is_geometric(values: &[f64]) -> bool {
    values.len() > 2
        && values[0] > 0.0
        && !is_even(values.iter().copied())
        && is_even(values.iter().map(|value| value.ln()))
}

/// A heat map's axis with a cell for each value, and the cells' edges. All cells have one size, so unevenly spaced
/// values become categories.
fn cell_axis(label: &str, values: &[f64]) -> (Axis, Vec<f64>) {
    let log = is_geometric(values);
    if values.len() < 3 || !(log || is_even(values.iter().copied())) {
        let (axis, edges) = category_axis(label, values.iter().map(|&value| format_label(value)).collect());
        return (Axis { values: Numbers(values.to_vec()), ..axis }, edges);
    }
    let [first, last] = [values[0], values[values.len() - 1]].map(|end| if log { end.ln() } else { end });
    let edge = |edge: usize| first + (last - first) * (edge as f64 - 0.5) / (values.len() - 1) as f64;
    let edges = (0..=values.len()).map(edge).map(|edge| if log { edge.exp() } else { edge });
    (Axis { log, whole: values.iter().all(|value| value.fract() == 0.0), ..Axis::of(label) }, edges.collect())
}

/// The same for a swept parameter, whose ticks stand at its values.
fn swept_axis(label: &str, values: &[f64]) -> (Axis, Vec<f64>) {
    let (axis, edges) = cell_axis(label, values);
    (Axis { values: Numbers(values.to_vec()), ..axis }, edges)
}

fn category_axis(label: &str, names: Vec<String>) -> (Axis, Vec<f64>) {
    let edges = (0..=names.len()).map(|edge| edge as f64 - 0.5).collect();
    (Axis::named(label, names), edges)
}

/// A heat map, in which a cell that is not finite stays blank.
fn map(name: &str, label: &str, x: (Axis, Vec<f64>), y: (Axis, Vec<f64>), cells: Vec<Vec<f64>>) -> Panel {
    let scale = Some(Scale::spanning(label, false, cells.iter().flatten().copied()));
    let marks = Marks::Map {
        x_edges: Numbers(x.1),
        y_edges: Numbers(y.1),
        cells: cells.into_iter().map(Numbers).collect(),
        extremes: None,
    };
    Panel { scale, ..panel(name, x.0, y.0, marks) }
}
