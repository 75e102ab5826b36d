//! The figures of what a summary holds: spike trains, distributions, membranes and a formula's solution.

use serde_json::Value;

use super::spikes::{MAX_COLUMNS, MAX_ROWS, note_on_shared_cells, raise_cell, raster, row_axis};
use super::{cell_axis, figure, natural_key, panel};
use crate::report::figure::{Axis, Curves, Figure, Marks};

const MAX_BARS: usize = 2000;
const MAX_OUTPUTS: usize = 64;

pub fn figures(summary: &Value, is_exploration: bool) -> Vec<Figure> {
    let (result, runs) = (&summary["result"], summary["runs"].as_u64().unwrap_or(1));
    let mut figures =
        Vec::from_iter([trains(result), membranes(summary, runs), assignment(summary)].into_iter().flatten());
    if runs > 1 || is_exploration {
        let noun = if is_exploration { "computations" } else { "runs" };
        let whole = vec![(String::new(), &result["halting_steps"])];
        figures.extend([
            bars(
                "gaps",
                "Gap between an output's first two spikes",
                "steps",
                noun,
                by_output(&result["first_gaps"]),
            ),
            bars("totals", "Spikes that an output receives", "spikes", noun, by_output(&result["totals"])),
            bars("halting", "Steps to halt", "steps", noun, whole),
        ]);
    }
    figures
}

fn by_output(outputs: &Value) -> Vec<(String, &Value)> {
    let mut outputs: Vec<_> =
        outputs.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value)).collect();
    outputs.sort_by_cached_key(|output| natural_key(&output.0));
    outputs
}

/// The entries of a JSON object whose keys are numbers, sorted by key.
fn pairs(object: &Value) -> Vec<(f64, f64)> {
    let pair = |(key, value): (&String, &Value)| Some((key.parse::<u64>().ok()? as f64, value.as_f64()?));
    let mut pairs: Vec<_> = object.as_object().into_iter().flatten().filter_map(pair).collect();
    tiny_sort::stable::sort_by(&mut pairs, |a, b| a.0.total_cmp(&b.0));
    pairs
}

fn bars(id: &'static str, title: &str, x: &str, y: &str, distributions: Vec<(String, &Value)>) -> Figure {
    let distributions = distributions.into_iter().map(|(name, counts)| (name, pairs(counts)));
    let distributions: Vec<_> = distributions.filter(|distribution| !distribution.1.is_empty()).collect();
    let omissions = [
        (distributions.len() > MAX_OUTPUTS)
            .then(|| format!("Only the first {MAX_OUTPUTS} outputs are shown.")),
        distributions
            .iter()
            .any(|(_, pairs)| pairs.len() > MAX_BARS)
            .then(|| format!("Only the lowest {MAX_BARS} values are shown.")),
    ];
    let panels = distributions.into_iter().take(MAX_OUTPUTS).map(|(name, pairs)| {
        let (values, counts) = pairs.into_iter().take(MAX_BARS).unzip();
        panel(&name, Axis::whole(x), Axis::whole(y), Marks::Bars(Curves::single(y, values, counts)))
    });
    figure(id, title, "Output", panels.collect()).omitting(omissions)
}

fn trains(result: &Value) -> Option<Figure> {
    let outputs = by_output(&result["outputs"]);
    let length = outputs
        .iter()
        .filter_map(|output| Some(output.1.as_array()?.len()))
        .max()
        .filter(|&length| length > 0)?;
    let (steps_per_column, names_per_row) =
        (length.div_ceil(MAX_COLUMNS as usize), outputs.len().div_ceil(MAX_ROWS));
    let steps: Vec<_> = (1..=length).step_by(steps_per_column).map(|step| step as f64).collect();
    let mut cells = vec![vec![f64::NAN; steps.len()]; outputs.len().div_ceil(names_per_row)];
    for (row, (_, train)) in outputs.iter().enumerate() {
        for (step, spikes) in train.as_array()?.iter().enumerate() {
            raise_cell(&mut cells[row / names_per_row][step / steps_per_column], spikes.as_f64()?);
        }
    }
    let names: Vec<_> = outputs.into_iter().map(|output| output.0).collect();
    let omissions = [
        note_on_shared_cells(names_per_row, "output", steps_per_column as u64),
        (result["steps"].as_u64() > Some(length as u64))
            .then(|| format!("The trains hold only the first {length} steps.")),
    ];
    let raster =
        raster("", "spikes", cell_axis("step", &steps), row_axis("output", &names, names_per_row), cells);
    let note = "The spikes that reach each output at each step. Zeros are blank.";
    Some(figure("trains", "Spike trains", "", vec![raster]).note(true, note).omitting(omissions))
}

fn membranes(summary: &Value, runs: u64) -> Option<Figure> {
    let (steps, counts): (Vec<_>, Vec<_>) = pairs(&summary["membranes_by_step"]).into_iter().unzip();
    let is_truncated = summary["result"]["steps"].as_f64() > Some(*steps.last()?) && runs == 1;
    let omissions = [
        (runs > 1).then(|| "Only the first run is shown.".to_owned()),
        is_truncated.then(|| "The summary does not go on to the last step.".to_owned()),
    ];
    let marks = Marks::Stairs(Curves::single("membranes", steps, counts));
    let panels = vec![panel("", Axis::whole("step"), Axis::whole("membranes"), marks)];
    let note = "The membranes are counted at each reported step, including the skin.";
    Some(figure("membranes", "Membranes per step", "", panels).note(true, note).omitting(omissions))
}

fn assignment(summary: &Value) -> Option<Figure> {
    let literals = summary["assignment"].as_array().filter(|literals| !literals.is_empty())?;
    let literals: Vec<_> = literals.iter().filter_map(Value::as_f64).collect();
    let (variables, values) =
        literals.iter().map(|&literal| (literal.abs(), f64::from(u8::from(literal > 0.0)))).unzip();
    let y = Axis::named("value", vec!["false".to_owned(), "true".to_owned()]);
    let marks = Marks::Points(Curves::single("value", variables, values));
    Some(figure(
        "assignment",
        "A satisfying assignment",
        "",
        vec![panel("", Axis::whole("variable"), y, marks)],
    ))
}
