//! Drawn parameter sets, quantiles and Sobol indices.

mod draws;
mod quantiles;
mod sobol;

use crate::support::{Model, Scratch, Table};

/// `A` decays from 100 at the rate `k`, and `y` is the function of Ishigami and Homma. A negative `k` fails a
/// stochastic run.
fn decay() -> Scratch {
    let ishigami = "(plus (sin x1) (times 7 (power (sin x2) 2)) (times 0.1 (power x3 4) (sin x1)))";
    let model =
        ["k", "x1", "x2", "x3"].iter().fold(Model::default(), |model, name| model.parameter(name, 0.5));
    Scratch::with(
        model.species("A", 100.0).reaction("decay", "A ->", "(times k A)").rule("y", ishigami).xml(),
    )
}

/// As NumPy defines it.
fn quantile(values: &[f64], percent: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = (sorted.len() - 1) as f64 * percent / 100.0;
    let [below, above] = [position.floor(), position.ceil()].map(|rank| sorted[rank as usize]);
    below + (above - below) * position.fract()
}

/// Holds the quantiles of `name` in each row of `pooled` to those of the rows of `every` with the same `keys`.
#[track_caller]
fn assert_quantiles(pooled: &Table, every: &Table, keys: &[&str], name: &str, tolerance: f64) {
    let (values, key_of) =
        (every.column(name), |table: &Table| Vec::from_iter(keys.iter().map(|key| table.column(key))));
    let (own_keys, their_keys, prefix) = (key_of(pooled), key_of(every), format!("{name}-q"));
    let headings: Vec<_> = pooled.header.iter().filter(|heading| heading.starts_with(&prefix)).collect();
    assert!(!headings.is_empty() && !pooled.rows.is_empty());
    for row in 0..pooled.rows.len() {
        let has_keys =
            |&other: &usize| own_keys.iter().zip(&their_keys).all(|(own, their)| own[row] == their[other]);
        let sample: Vec<_> =
            (0..values.len()).filter(has_keys).map(|other| values[other]).filter(|v| !v.is_nan()).collect();
        for heading in &headings {
            let (found, expected) =
                (pooled.column(heading)[row], quantile(&sample, heading[prefix.len()..].parse().unwrap()));
            assert!(
                (found - expected).abs() <= tolerance * expected.abs(),
                "{heading} in row {row}: {found}, not {expected}"
            );
        }
    }
}
