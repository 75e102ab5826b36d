//! The residuals of a fit.

use super::data::Measurement;
use super::sheet::{ascending, grouped, pick};
use super::tiles::{Gallery, Mark, Tile, axis_for, evenly, jitter};
use crate::report::figure::{Axis, COLOURS};

/// More observables than this are spread over several tiles.
const MAX_CATEGORIES: usize = 16;

pub fn gallery(all: &[Measurement], is_predictive: bool) -> Gallery {
    let drawn = Vec::from_iter((0..all.len()).filter(|&row| all[row].residual.is_finite()));
    let observables = grouped(drawn.iter().copied(), |row| all[row].observable.clone());
    let residual = |row: usize| all[row].residual;
    let reach = 1.1 * drawn.iter().map(|&row| residual(row).abs()).fold(2.0, f64::max);
    // Each dot can tell its observable and its experiment.
    let scatter = |tile: &mut Tile,
                   groups: &[Vec<usize>],
                   x: &dyn Fn(usize, usize) -> f64,
                   y: &dyn Fn(usize) -> f64| {
        let has_colours = observables.len() <= COLOURS.len() && tile.x.names.is_empty();
        for (place, rows) in groups.iter().enumerate() {
            let observable = &all[rows[0]].observable;
            if has_colours || place == 0 {
                tile.series(if has_colours { observable } else { "measurements" });
            }
            for rows in grouped(rows.iter().copied(), |row| all[row].experiment.clone()) {
                let dots = tile.add(Mark::Dots, pick(&rows, &|row| x(place, row)), pick(&rows, y));
                dots.label = format!("{observable} {}", all[rows[0]].label);
            }
        }
    };
    let of_residuals = |name: &str, x: Axis, groups: &[Vec<usize>], x_of: &dyn Fn(usize, usize) -> f64| {
        let mut tile = Tile::new(name, x, Axis::of("residual"));
        tile.rules[1] = vec![-2.0, 0.0, 2.0];
        tile.y_range = Some([-reach, reach]);
        scatter(&mut tile, groups, x_of, &residual);
        tile
    };

    let mut tiles = Vec::new();
    if !drawn.is_empty() {
        let values = [pick(&drawn, &|row| all[row].simulation), pick(&drawn, &|row| all[row].value)].concat();
        let [x, y] = ["simulation", "measurement"].map(|label| axis_for(label, &values, 300.0));
        let tile = tiles.push_mut(Tile::new("Measured against simulated", x, y));
        scatter(tile, &observables, &|_, row| all[row].simulation, &|row| all[row].value);
        tile.diagonal(&values);

        let tile = tiles.push_mut(Tile::new(
            "Against a normal distribution",
            Axis::of("normal quantile"),
            Axis::of("residual"),
        ));
        let quantiles = Vec::from_iter(
            (0..drawn.len()).map(|rank| normal_quantile((rank as f64 + 0.5) / drawn.len() as f64)),
        );
        tile.series("residuals").add(
            Mark::Dots,
            quantiles.clone(),
            pick(&ascending(&drawn, &residual), &residual),
        );
        tile.diagonal(&quantiles);
    }
    if drawn.iter().any(|&row| all[row].time.is_finite() && all[row].time != all[drawn[0]].time) {
        tiles.push(of_residuals("In time", Axis::of("time"), &observables, &|_, row| all[row].time));
    }
    for part in evenly(&observables, MAX_CATEGORIES).filter(|_| observables.len() > 1) {
        let names = Axis::named("", part.iter().map(|rows| all[rows[0]].observable.clone()).collect());
        let spread = |place: usize, row: usize| place as f64 + 0.5 * jitter(row);
        tiles.push(of_residuals("By observable", names, part, &spread));
    }
    Gallery::new("residuals", "Residuals", tiles)
        .note(!is_predictive, "A residual is a measurement less its simulation, over the standard deviation of its noise.")
        .note(!is_predictive, "If the model and its normal noise are right, 19 in 20 lie between -2 and 2, and they show no trend.")
        .note(is_predictive, "A residual is a measurement less the mean of new runs, over their standard deviation.")
        .note(is_predictive, "The residuals of one run are not independent, so they may all lie to one side.")
}

/// Tukey's lambda approximation, which is within 0.05 up to three standard deviations: close enough for a picture.
fn normal_quantile(probability: f64) -> f64 {
    4.91 * (libm::pow(probability, 0.14) - libm::pow(1.0 - probability, 0.14))
}
