//! Rasters of the spikes that neurons hold: step by step, and in the final configurations of `explore`.

use super::time::ResultView;
use super::{category_axis, cell_axis, figure, map, panel};
use crate::diagnostic::count;
use crate::report::courses::TimeCourse;
use crate::report::figure::{Axis, BLUES, Curves, Figure, Marks, Panel, Scale};
use crate::report::recording::Recording;

/// The most columns and rows of a raster. Beyond these, neighbouring steps or neurons share a cell, which shows their
/// greatest value.
pub const MAX_COLUMNS: u64 = 512;
pub const MAX_ROWS: usize = 512;
const MAX_RUNS: usize = 8;

/// A heat map of spikes, which grows darker from the white of its zeros.
pub fn raster(
    name: &str,
    label: &str,
    x: (Axis, Vec<f64>),
    y: (Axis, Vec<f64>),
    cells: Vec<Vec<f64>>,
) -> Panel {
    let panel = map(name, label, x, y, cells);
    Panel { scale: panel.scale.map(|scale| Scale { colours: BLUES, ..scale }), ..panel }
}

/// Raises a cell to `value`. A zero leaves the cell blank.
pub fn raise_cell(cell: &mut f64, value: f64) {
    if value > 0.0 {
        *cell = cell.max(value);
    }
}

/// A raster's y axis and its edges, with `names_per_row` names in each row.
pub fn row_axis(label: &str, names: &[String], names_per_row: usize) -> (Axis, Vec<f64>) {
    let name = |names: &[String]| match names {
        [first, .., last] => format!("{first} to {last}"),
        _ => names.concat(),
    };
    category_axis(label, names.chunks(names_per_row).map(name).collect())
}

pub fn note_on_shared_cells(names_per_row: usize, noun: &str, steps_per_column: u64) -> Option<String> {
    let shared = [
        (names_per_row > 1).then(|| count(names_per_row, noun)),
        (steps_per_column > 1).then(|| format!("{steps_per_column} reported steps")),
    ];
    let shared: Vec<_> = shared.into_iter().flatten().collect();
    (!shared.is_empty()).then(|| format!("A cell shows the greatest value among {}.", shared.join(" and ")))
}

/// The raster of the spikes that each neuron holds after each step.
pub fn held_spikes(view: &ResultView) -> Option<Figure> {
    let Recording { layout, courses, every, .. } = view.recording;
    let series = view.recording.series(false);
    let names: Vec<_> = series
        .iter()
        .map(|(_, series_name)| if layout.is_long { &series_name.membrane } else { &series_name.name })
        .cloned()
        .collect();
    let (runs, any) = (&courses.kept[..courses.kept.len().min(MAX_RUNS)], series.first()?.0);
    let end = |course: &TimeCourse| view.points(course, any).pop().unwrap_or_default();
    let slices = runs.iter().map(|course| end(course).slice.saturating_add(1)).max()?;
    // A column spans whole buckets, so that downsampling has kept each cell's greatest value.
    let steps_per_column = slices.div_ceil(MAX_COLUMNS).next_multiple_of(courses.bucket_size());
    let names_per_row = names.len().div_ceil(MAX_ROWS);
    let of_run = |course: &TimeCourse| {
        let end = end(course);
        // Steps that are no multiples of an interval are known only from the points.
        let step_of = |column: u64| match every {
            0 => f64::NAN,
            _ => (column as f64 * steps_per_column as f64 * *every as f64).min(end.x),
        };
        let mut steps = Vec::from_iter((0..=end.slice / steps_per_column).map(step_of));
        let mut cells = vec![vec![f64::NAN; steps.len()]; names.len().div_ceil(names_per_row)];
        for (row, &(series, _)) in series.iter().enumerate() {
            for point in view.points(course, series) {
                let column = (point.slice / steps_per_column) as usize;
                raise_cell(&mut cells[row / names_per_row][column], point.y);
                steps[column] = steps[column].min(point.x);
            }
        }
        for row in &mut cells {
            *row = row.iter().zip(&steps).filter(|(_, step)| !step.is_nan()).map(|(cell, _)| *cell).collect();
        }
        steps.retain(|step| !step.is_nan());
        let label = layout.value_label("spikes", layout.has_statistics, false);
        raster(
            &view.label(course),
            &label,
            cell_axis("step", &steps),
            row_axis("neuron", &names, names_per_row),
            cells,
        )
    };
    let omissions = [
        note_on_shared_cells(names_per_row, "neuron", steps_per_column),
        ((runs.len() as u64) < courses.seen)
            .then(|| format!("Only {} of {} runs are shown.", runs.len(), courses.seen)),
        view.recording.note_on_dropped_series(false),
    ];
    let figure = figure("raster", "Spikes held", "Run", runs.iter().map(of_run).collect())
        .note(true, "What each neuron holds after each step. An output holds all that it has received. Zeros are blank.")
        .note(view.recording.has_unknown_steps, "A step without rows is blank too, and may not have been reported.")
        .note(layout.is_long, "A neuron that never holds a spike has no row.");
    Some(figure.omitting(omissions))
}

/// The figures of `explore`: the spikes in each final configuration, and how many computations reach it.
pub fn configurations(recording: &Recording) -> Vec<Figure> {
    let (kept, names) = (&recording.configurations, recording.series_index.all.get(1..).unwrap_or_default());
    let note = ((kept.len() as u64) < recording.rows).then(|| {
        format!("Only the {} of {} that most computations reach are shown.", kept.len(), recording.rows)
    });
    let ranks: Vec<_> = (1..=kept.len()).map(|rank| rank as f64).collect();
    let label = "final configuration, by rank";
    let reached = kept.iter().filter_map(|slice| Some(slice.samples.first()?.y)).collect::<Vec<_>>();
    if reached.is_empty() {
        return Vec::new();
    }
    let names: Vec<_> = names.iter().map(|series_name| series_name.name.clone()).collect();
    let names_per_row = names.len().div_ceil(MAX_ROWS).max(1);
    let mut cells = vec![vec![f64::NAN; kept.len()]; names.len().div_ceil(names_per_row)];
    for (rank, slice) in kept.iter().enumerate() {
        slice.samples[1..]
            .iter()
            .enumerate()
            .for_each(|(row, sample)| raise_cell(&mut cells[row / names_per_row][rank], sample.y));
    }
    let held_spikes: Option<Panel> = (!names.is_empty()).then(|| {
        raster("", "spikes", cell_axis(label, &ranks), row_axis("neuron", &names, names_per_row), cells)
    });
    let bars = Marks::Bars(Curves::single("computations", ranks, reached));
    let omissions = [
        note.clone(),
        note_on_shared_cells(names_per_row, "neuron", 1),
        recording.note_on_dropped_series(false),
    ];
    vec![
        figure(
            "configurations",
            "Spikes held in each final configuration",
            "",
            held_spikes.into_iter().collect(),
        )
        .note(true, "Zeros are blank.")
        .omitting(omissions),
        figure(
            "computations",
            "Computations that reach each final configuration",
            "",
            vec![panel("", Axis::whole(label), Axis::whole("computations"), bars)],
        )
        .omitting([note]),
    ]
}
