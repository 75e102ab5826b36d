//! The figures of measures: their histograms, and their Sobol indices.

use serde::Deserialize;
use serde_json::Value;

use super::{figure, note_on_gaps, panel};
use crate::diagnostic::count;
use crate::report::figure::{Axis, Curves, Figure, Marks};
use crate::report::measures::{IndexRow, MAX_HISTOGRAMS, MAX_INDICES};
use crate::report::recording::Recording;
use crate::results::population::Bars;

/// From the table's rows or, if it has only their statistics, from the summary.
pub fn histograms(recording: &Recording, summary: &Value) -> Figure {
    let (layout, series) = (&recording.layout, &recording.series_index.all);
    let names = || series.iter().map(|series_name| &series_name.name[..]);
    let mut all = recording.measure_record.histograms(names());
    if all.is_empty() && layout.swept.is_empty() {
        all = Vec::<Bars>::deserialize(&summary["histograms"]).unwrap_or_default();
        all.retain(|bars| names().any(|name| name == bars.name));
    }
    let are_means = layout.has_statistics && !layout.swept.is_empty();
    let is_of_sets = !layout.has_run_column && (!layout.swept.is_empty() || summary["runs"] == 1);
    let noun = if is_of_sets { "parameter set" } else { "run" };
    let left_out = |Bars { name, outside, missing, .. }: &Bars| {
        [(*outside, "lies beyond the bars"), (*missing, "is nan")].map(|(number, how)| {
            (number > 0).then(|| format!("In {}, {name} {how}.", count(number as usize, noun)))
        })
    };
    let panels = all.iter().filter(|bars| !bars.counts.is_empty()).map(|bars| {
        let (label, heights) = (layout.value_label(&bars.name, are_means, false), format!("{noun}s"));
        let middle = |bar: usize| bars.start + (bar as f64 + 0.5) * bars.width;
        let (x, y) = bars.counts.iter().enumerate().map(|(bar, &count)| (middle(bar), count as f64)).unzip();
        let curves = Curves { bar_spacing: Some(bars.width), ..Curves::single(&heights, x, y) };
        let x = Axis { whole: bars.width == 1.0 && middle(0).fract() == 0.0, ..Axis::of(&label) };
        panel(&bars.name, x, Axis::whole(&heights), Marks::Bars(curves))
    });
    let too_many = (series.len() > all.len() && all.len() == MAX_HISTOGRAMS)
        .then(|| format!("Only the first {MAX_HISTOGRAMS} measures are shown."));
    figure("histograms", "Distributions of the measures", "Measure", panels.collect())
        .omitting(all.iter().flat_map(left_out).chain([too_many]))
}

pub fn sobol_indices(recording: &Recording) -> Figure {
    /// The two indices of a parameter stand this far to each side of its tick.
    const OFFSET: f64 = 0.1;
    let all = &recording.measure_record.indices;
    let of_output = |rows: &[IndexRow]| {
        let mut curves = Curves::default();
        for (kind, (name, offset)) in [("first-order", -OFFSET), ("total", OFFSET)].into_iter().enumerate() {
            let (y, half_widths) = rows.iter().map(|row| row.indices[kind].into()).unzip();
            let x = (0..rows.len()).map(|place| place as f64 + offset).collect();
            let curve = curves.curve(String::new(), x, y, half_widths);
            curves.push(name.to_owned(), vec![curve]);
        }
        let x = Axis::named("parameter", rows.iter().map(|row| row.parameter.clone()).collect());
        panel(&rows[0].output, x, Axis::of("share of the variance"), Marks::Points(curves))
    };
    let omissions = [
        (recording.rows > all.len() as u64).then(|| format!("Only the first {MAX_INDICES} rows are shown.")),
        note_on_gaps(all.iter().map(|row| row.indices[0][0])),
    ];
    figure(
        "sobol",
        "Sobol indices",
        "Measure",
        all.chunk_by(|a, b| a.output == b.output).map(of_output).collect(),
    )
    .note(true, "A first-order index is the share of a measure's variance that the parameter explains alone.")
    .note(true, "A total index adds its interactions with the others. Bars are 95% confidence intervals.")
    .omitting(omissions)
}
