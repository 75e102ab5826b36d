//! A sample of the posterior, from Markov chains or with weights.

use super::estimates::Parameter;
use super::sheet::{Sheets, ascending, grouped, pick};
use super::tiles::{Gallery, Mark, Tile, set_band};
use crate::report::figure::{Axis, COLOURS, finite_range};

/// The most dots of a pair, and the most draws of a chain's line. Of more, an even sample is drawn.
const MAX_DOTS: usize = 1000;
/// The most pairs that are drawn.
const MAX_PAIRS: usize = 12;
/// The share of the weight in each tail that a histogram leaves out, so that a few far draws do not take its axis.
const TAIL: f64 = 0.001;

pub fn galleries(sheets: Sheets, parameters: &[Parameter]) -> Vec<Gallery> {
    let sheet = sheets.get("samples.tsv");
    let (chains, mut weights) = (sheet.numbers("chain"), sheet.numbers("weight"));
    let is_weighted = sheets.is_predictive();
    if sheet.rows() == 0 {
        return Vec::new();
    } else if !is_weighted {
        weights.fill((sheet.rows() as f64).recip());
    }
    let columns = Vec::from_iter(parameters.iter().map(|own| sheet.parameter(own.index, parameters.len())));
    let histograms = parameters.iter().zip(&columns).map(|(own, values)| histogram(own, values, &weights));
    let histograms = Gallery::new("posteriors", "Posterior distributions", histograms.collect())
        .note(true, "The dashed lines are the ends of the credible interval, and the median between them.");

    let rows = resampled(&weights);
    let scaled = Vec::from_iter(
        parameters.iter().zip(&columns).map(|(own, all)| pick(&rows, &|row| own.scaled(all[row]))),
    );
    let pairs = Vec::from_iter((0..parameters.len()).flat_map(|y| (0..y).map(move |x| [x, y])));
    let correlations = Vec::from_iter(pairs.iter().map(|&[x, y]| correlation(&scaled[x], &scaled[y])));
    let order = ascending(&Vec::from_iter(0..pairs.len()), &|pair| -correlations[pair].abs());
    let scatter = |&pair: &usize| {
        let [x, y] = pairs[pair];
        let mut tile = Tile::new(
            &format!("Correlation {:.2}", correlations[pair]),
            parameters[x].axis(),
            parameters[y].axis(),
        );
        tile.series("sample").add(
            Mark::Dots,
            pick(&rows, &|row| columns[x][row]),
            pick(&rows, &|row| columns[y][row]),
        );
        tile
    };
    let pairs =
        Gallery::new("pairs", "Pairs of parameters", order.iter().take(MAX_PAIRS).map(scatter).collect())
            .note(
                true,
                "Along a narrow ridge, the data determine a combination of the two better than either alone.",
            )
            .note(
                pairs.len() > MAX_PAIRS,
                &format!("These are the {MAX_PAIRS} most correlated of {} pairs.", pairs.len()),
            );

    let (objectives, draws) = (sheet.numbers("objective"), sheet.numbers("draw"));
    let chains = grouped((0..sheet.rows()).filter(|_| !is_weighted), |row| chains[row].to_string());
    let mut tile = Tile::new("", Axis::whole("draw"), Axis::of("objective"));
    for (number, rows) in chains.iter().take(COLOURS.len() / 2).enumerate() {
        let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MAX_DOTS)));
        tile.series(&format!("chain {number}")).add(
            Mark::Dots,
            pick(&rows, &|row| draws[row]),
            pick(&rows, &|row| objectives[row]),
        );
    }
    let traces = Gallery::new("chains", "Chains", Vec::from_iter((!chains.is_empty()).then_some(tile)))
        .note(true, "Chains that have mixed cover the same range, and do not drift.")
        .note(
            chains.len() > COLOURS.len() / 2,
            &format!("The first {} of {} are drawn.", COLOURS.len() / 2, chains.len()),
        );
    vec![histograms, pairs, traces]
}

/// Rows in proportion to their weights, by systematic resampling.
fn resampled(weights: &[f64]) -> Vec<usize> {
    let (count, mut reached, mut rows) = (weights.len().min(MAX_DOTS) as f64, 0.0, Vec::new());
    for (row, weight) in weights.iter().enumerate() {
        reached += weight * count;
        rows.resize(rows.len().max(reached.round() as usize), row);
    }
    rows
}

/// Pearson's correlation, or 0 if one of the two never varies.
fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let [mean_x, mean_y] = [x, y].map(|values| values.iter().sum::<f64>() / values.len() as f64);
    let add = |[xx, yy, xy]: [f64; 3], (x, y): (f64, f64)| [xx + x * x, yy + y * y, xy + x * y];
    let [xx, yy, xy] = x.iter().zip(y).map(|(x, y)| (x - mean_x, y - mean_y)).fold([0.0; 3], add);
    Some(xy / (xx.sqrt() * yy.sqrt())).filter(|own| own.is_finite()).unwrap_or(0.0)
}

fn histogram(parameter: &Parameter, values: &[f64], weights: &[f64]) -> Tile {
    let mut reached = 0.0;
    let mut order = ascending(&Vec::from_iter(0..values.len()), &|row| values[row]);
    order.retain(|&row| {
        reached += weights[row];
        reached > TAIL && reached - weights[row] < 1.0 - TAIL
    });
    let (least, greatest) = finite_range(order.iter().map(|&row| values[row])).unwrap_or((1.0, 1.0));
    let effective_size = weights.iter().map(|weight| weight * weight).sum::<f64>().recip();
    let most_bars = (2.0 * effective_size.cbrt()).clamp(8.0, 50.0).round();
    // Each bar of a parameter that takes whole numbers holds equally many of them.
    let is_whole = values.iter().all(|value| value.fract() == 0.0) && greatest - least < 10.0 * most_bars;
    let is_logarithmic = parameter.is_logarithmic && !is_whole && least < greatest;
    let scaled = |value: f64| if is_logarithmic { libm::log10(value) } else { value };
    let (start, width, bars) = if is_whole || least == greatest {
        let width = ((greatest - least + 1.0) / most_bars).ceil();
        (least - 0.5, width, ((greatest - least + 1.0) / width).ceil() as usize)
    } else {
        (scaled(least), (scaled(greatest) - scaled(least)) / most_bars, most_bars as usize)
    };
    let mut shares = vec![0.0; bars];
    order.iter().for_each(|&row| {
        shares[(((scaled(values[row]) - start) / width) as usize).min(bars - 1)] += weights[row]
    });

    let edge = |edge: usize| start + edge as f64 * width;
    let edges = (0..=bars).map(|at| if is_logarithmic { libm::exp10(edge(at)) } else { edge(at) });
    let heights =
        Vec::from_iter([0.0].into_iter().chain(shares.iter().flat_map(|&share| [share; 2])).chain([0.0]));
    let x = Axis { log: is_logarithmic, whole: is_whole, ..Axis::of(&parameter.name) };
    let mut tile = Tile::new(&parameter.name, x, Axis::of("probability"));
    tile.rules[0] = parameter.credible.to_vec();
    let outline = tile.series(&parameter.name).add(
        Mark::Line,
        edges.flat_map(|edge| [edge; 2]).collect(),
        heights.clone(),
    );
    set_band(outline, vec![0.0; heights.len()], heights);
    tile
}
