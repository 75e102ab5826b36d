//! The final values of a sweep against its parameters: curves, heat maps or scatter plots.

use std::collections::BTreeMap;

use super::time::ResultView;
use super::{figure, format_label, is_geometric, map, note_on_gaps, panel, swept_axis};
use crate::report::figure::{Axis, COLOURS, Curves, Figure, Marks, Panel, STYLES, finite_range};
use crate::report::final_values::SetResult;
use crate::report::layout::{SeriesName, Spread, TableLayout};
use crate::report::recording::Recording;

const MAX_PANELS: usize = 4096;
/// The most parameters that get a scatter plot.
const MAX_PARAMETERS: usize = 16;
/// About the most points in one scatter plot.
const MAX_POINTS: usize = 10_000;
/// A heat map marks no cell with its least or its greatest value if more cells than this have that value.
const MAX_MARKS: usize = 32;

/// One series' final value in each parameter set that is kept.
struct Response {
    name: String,
    /// As [`Curves::restyle`] takes it.
    style: usize,
    y: Vec<f64>,
    /// Empty if they are not known.
    spreads: Vec<Spread>,
}

struct Sweep<'a> {
    layout: &'a TableLayout,
    final_values: Vec<&'a SetResult>,
    responses: Vec<Response>,
    is_mean: bool,
}

/// The sweep's figure. `all_sets` is how many parameter sets the job has, if that is known.
pub fn sweep_figure(view: &ResultView, all_sets: Option<u64>) -> Option<Figure> {
    let recording = view.recording;
    let (layout, final_values) = (&recording.layout, recording.final_values.kept());
    let axes = (0..layout.swept.len()).map(|axis| (axis, distinct(&final_values, axis)));
    let mut axes: Vec<_> = axes.filter(|axis| axis.1.len() > 1).collect();
    let (populations, is_mean) =
        (recording.series_index.has_environments(), layout.has_statistics || layout.has_run_column);
    let last = recording.end.max(view.end);
    let layout = &*layout.of_series(populations);
    let sweep = Sweep { layout, responses: responses(recording, &final_values, last), final_values, is_mean };
    let (sets, mut shown, mut left_out) = (sweep.final_values.len(), sweep.final_values.len(), None);
    let cells = axes.iter().fold(1usize, |cells, axis| cells.saturating_mul(axis.1.len()));
    // Measures differ in their units, so each has its own panels.
    let is_of_measures =
        layout.time_column.is_empty() && (2..=MAX_PARAMETERS).contains(&sweep.responses.len());
    let (choice, panels) = match axes.len() {
        0 => return None,
        1 if is_of_measures => ("Measure", sweep.against_each(&axes[0], 1, Marks::Lines).collect()),
        1 => ("", vec![sweep.against(&sweep.responses, &axes[0], 1, Marks::Lines)]),
        // The sets form a grid, which may still be filling.
        _ if cells < 2 * sets => {
            tiny_sort::stable::sort_by_key(&mut axes, |axis| std::cmp::Reverse(axis.1.len()));
            tiny_sort::stable::sort_by_key(&mut axes[..2], |axis| axis.0);
            let panels: Vec<_> = sweep.maps(&axes).take(MAX_PANELS + 1).collect();
            left_out =
                (panels.len() > MAX_PANELS).then(|| format!("Only the first {MAX_PANELS} maps are shown."));
            ("Series", panels.into_iter().take(MAX_PANELS).collect())
        }
        parameters => {
            let stride = (sets * sweep.responses.len()).div_ceil(MAX_POINTS).clamp(1, sets.div_ceil(16));
            shown = sets.div_ceil(stride);
            left_out = (parameters > MAX_PARAMETERS)
                .then(|| format!("Only the first {MAX_PARAMETERS} parameters are shown."));
            let axes = axes.iter().take(MAX_PARAMETERS);
            match is_of_measures {
                true => (
                    "Measure",
                    axes.flat_map(|axis| sweep.against_each(axis, stride, Marks::Points)).collect(),
                ),
                false => (
                    "Parameter",
                    axes.map(|axis| sweep.against(&sweep.responses, axis, stride, Marks::Points)).collect(),
                ),
            }
        }
    };
    let lacks_empty_steps = layout.is_long && recording.is_saved;
    let absent = all_sets.map_or(0, |all| all.saturating_sub(recording.final_values.seen));
    let omissions = [
        (lacks_empty_steps && absent > 0).then(|| format!("The table has no row for {absent} of the parameter sets.")),
        (lacks_empty_steps && !(recording.runs_end_together() && all_sets.is_some())).then(|| {
            "A saved table has no row for a step without objects, so what ends empty may show its last objects. \
             The pictures that `run` makes have every step."
                .to_owned()
        }),
        ((shown as u64) < recording.final_values.seen).then(|| {
            format!("Only {shown} of {} parameter sets are shown, evenly spread.", recording.final_values.seen)
        }),
        left_out,
        recording.note_on_dropped_series(populations),
        note_on_gaps(sweep.responses.iter().flat_map(|response| response.y.iter().copied())),
    ];
    let title = match recording.runs_end_together()
        || sweep.final_values.iter().all(|result| result.slice.x == last)
    {
        _ if recording.has_steady_states() || last.is_infinite() => "Sweep, at the steady state".to_owned(),
        _ if layout.time_column.is_empty() => "Sweep of the measures".to_owned(),
        true => format!("Sweep, at {}", recording.clock.moment(&layout.time_column, last)),
        false => format!("Sweep, at the last {} of each set", layout.time_column),
    };
    let has_maps = panels.iter().any(|panel: &Panel| panel.marks.curves().is_none());
    Some(
        figure("sweep", &title, choice, panels)
            .note(is_mean, &format!("Values are {}s over the runs.", layout.centre()))
            .note(has_maps, "▲ marks the greatest value and ▼ the least: on the colour bar, and in the map unless many cells have it.")
            .omitting(omissions),
    )
}

fn responses(recording: &Recording, final_values: &[&SetResult], last: f64) -> Vec<Response> {
    let blank: Vec<_> =
        final_values.iter().map(|result| if result.slice.failed { f64::NAN } else { 0.0 }).collect();
    let mut values = vec![
        (blank.clone(), Vec::from_iter(blank.into_iter().map(Spread::deviation)));
        recording.series_index.all.len()
    ];
    let is_current = |result: &SetResult| {
        !result.slice.failed && (!recording.runs_end_together() || result.slice.x == last)
    };
    for (set, result) in final_values.iter().enumerate().filter(|(_, result)| is_current(result)) {
        for sample in &result.slice.samples {
            let (y, spreads) = &mut values[sample.series as usize];
            (y[set], spreads[set]) = (sample.y, sample.spread);
        }
    }
    let has_runs = recording.layout.has_statistics || recording.layout.has_run_column;
    let all = recording.series(recording.series_index.has_environments());
    let response = |((series, series_name), style): (&(usize, &SeriesName), usize)| {
        let (y, spreads) = std::mem::take(&mut values[*series]);
        let is_known = has_runs && y.iter().zip(&spreads).all(|(&y, spread)| spread.suits(y));
        Response {
            name: full_name(series_name),
            style,
            y,
            spreads: if is_known { spreads } else { Vec::new() },
        }
    };
    all.iter().zip(styles(&all)).map(response).collect()
}

/// If there are styles enough, a name has one colour in all environments, and an environment its own dashes.
fn styles(all: &[(usize, &SeriesName)]) -> Vec<usize> {
    fn number(known: &mut Vec<String>, name: String) -> usize {
        known.iter().position(|other| *other == name).unwrap_or_else(|| {
            known.push(name);
            known.len() - 1
        })
    }
    let (mut names, mut environments) = (Vec::new(), Vec::new());
    let style = |(_, series): &(usize, &SeriesName)| {
        let colour = number(&mut names, series.label());
        let style = colour + COLOURS.len() * number(&mut environments, series.environment.clone());
        (colour < COLOURS.len() && style < STYLES).then_some(style)
    };
    all.iter().map(style).collect::<Option<_>>().unwrap_or_else(|| (0..all.len()).collect())
}

/// The column and the row of the cells with the least value, and of those with the greatest.
fn extremes(cells: &[Vec<f64>]) -> Option<[Vec<[usize; 2]>; 2]> {
    let (least, greatest) = finite_range(cells.iter().flatten().copied()).filter(|ends| ends.0 < ends.1)?;
    Some([least, greatest].map(|end| {
        let places = (0..cells.len()).flat_map(|row| (0..cells[row].len()).map(move |column| [column, row]));
        let own =
            Vec::from_iter(places.filter(|&[column, row]| cells[row][column] == end).take(MAX_MARKS + 1));
        if own.len() > MAX_MARKS { Vec::new() } else { own }
    }))
}

impl Sweep<'_> {
    /// Like [`Self::against`], with a panel for each series.
    fn against_each(
        &self,
        axis: &(usize, Vec<f64>),
        stride: usize,
        marks: fn(Curves) -> Marks,
    ) -> impl Iterator<Item = Panel> {
        self.responses.chunks(1).map(move |response| {
            let panel = self.against(response, axis, stride, marks);
            Panel { name: format!("{} against {}", response[0].name, panel.name), ..panel }
        })
    }

    /// Some series against one parameter, in every `stride`-th set.
    fn against(
        &self,
        responses: &[Response],
        (axis, values): &(usize, Vec<f64>),
        stride: usize,
        marks: fn(Curves) -> Marks,
    ) -> Panel {
        let swept = |set: usize| self.final_values[set].swept[*axis];
        let mut order: Vec<_> = (0..self.final_values.len()).step_by(stride).collect();
        tiny_sort::stable::sort_by(&mut order, |&a, &b| swept(a).total_cmp(&swept(b)));
        let mut curves = Curves::default();
        let has_bands = responses.iter().all(|response| !response.spreads.is_empty());
        for Response { name, y, spreads, .. } in responses {
            let spreads: Vec<_> = order.iter().filter(|_| has_bands).map(|&set| spreads[set]).collect();
            let points = order.iter().map(|&set| (swept(set), y[set])).unzip();
            let curve = curves.banded(String::new(), points, &spreads, self.layout);
            curves.push(name.clone(), vec![curve]);
        }
        curves.restyle(&|place, _| if responses.len() > 1 { responses[place].style } else { 0 });
        let label = if let [only] = responses { &only.name } else { "value" };
        let y = Axis::of(&self.layout.value_label(label, self.is_mean, has_bands));
        let name = &self.layout.swept[*axis];
        panel(name, Axis { log: is_geometric(values), ..Axis::of(name) }, y, marks(curves))
    }

    /// Heat maps over the first two axes, one for each series and each combination of the other axes.
    fn maps(&self, axes: &[(usize, Vec<f64>)]) -> impl Iterator<Item = Panel> {
        let place = |(axis, values): &(usize, Vec<f64>), set: usize| {
            values.partition_point(|&value| value < self.final_values[set].swept[*axis])
        };
        let mut slices: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for set in 0..self.final_values.len() {
            slices.entry(axes[2..].iter().map(|axis| place(axis, set)).collect()).or_default().push(set);
        }
        let slices: Vec<_> = slices.into_values().collect();
        (0..self.responses.len() * slices.len()).map(move |at| {
            let (response, sets) = (&self.responses[at / slices.len()], &slices[at % slices.len()]);
            let mut cells = vec![vec![f64::NAN; axes[0].1.len()]; axes[1].1.len()];
            sets.iter().for_each(|&set| cells[place(&axes[1], set)][place(&axes[0], set)] = response.y[set]);
            let rest = parameter_text(
                &self.layout.swept,
                &self.final_values[sets[0]].swept,
                axes[2..].iter().map(|axis| axis.0),
            );
            let name =
                if rest.is_empty() { response.name.clone() } else { format!("{}, {rest}", response.name) };
            let [x, y] = [0, 1].map(|at| swept_axis(&self.layout.swept[axes[at].0], &axes[at].1));
            let marked = extremes(&cells);
            let mut panel =
                map(&name, &self.layout.value_label(&response.name, self.is_mean, false), x, y, cells);
            if let Marks::Map { extremes, .. } = &mut panel.marks {
                *extremes = marked;
            }
            panel
        })
    }
}

/// The values that a parameter takes, in ascending order.
pub fn distinct(final_values: &[&SetResult], axis: usize) -> Vec<f64> {
    let mut values: Vec<_> = final_values.iter().map(|result| result.swept[axis]).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// Formats the values of some parameters, as in `k = 2, dose = 0.5`.
pub fn parameter_text(names: &[String], values: &[f64], axes: impl Iterator<Item = usize>) -> String {
    axes.map(|axis| format!("{} = {}", names[axis], format_label(values[axis])))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn full_name(series_name: &SeriesName) -> String {
    match &series_name.environment[..] {
        "" => series_name.label(),
        environment => format!("{} in {environment}", series_name.label()),
    }
}
