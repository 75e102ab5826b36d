//! The binomial draws, against their exact distribution.

use super::{assert_fits, numbers};
use crate::support::Scratch;

/// The least count that is at all likely, and the probability of each from there on.
fn distribution(n: u64, p: f64, q: f64) -> (u64, Vec<f64>) {
    let mode = (((n + 1) as f64 * p) as u64).min(n);
    let side = |ratio: &dyn Fn(u64) -> f64, length: u64| {
        let masses = (0..length).scan(1.0, |mass, distance| {
            *mass *= ratio(distance);
            (*mass > 1e-9).then_some(*mass)
        });
        masses.collect::<Vec<f64>>()
    };
    let below = side(&|distance| (mode - distance) as f64 * q / ((n - mode + distance + 1) as f64 * p), mode);
    let above =
        side(&|distance| (n - mode - distance) as f64 * p / ((mode + distance + 1) as f64 * q), n - mode);
    let total = 1.0 + below.iter().chain(&above).sum::<f64>();
    (
        mode - below.len() as u64,
        below.iter().rev().chain(&[1.0]).chain(&above).map(|mass| mass / total).collect(),
    )
}

#[test]
#[ignore = "slow"]
fn draws_fit_from_one_trial_to_a_trillion_and_from_a_billionth_to_almost_one() {
    const RUNS: usize = 6000;
    let trials = [1, 2, 10, 59, 61, 100, 1000, 100_000, 5_000_000_000, 40_000_000_000, 1_000_000_000_000];
    let chances =
        [(1e-9, 1.0 - 1e-9), (1e-4, 0.9999), (0.031, 0.969), (0.5, 0.5), (0.94, 0.06), (1.0 - 1e-9, 1e-9)];
    let cases: Vec<_> = trials.iter().flat_map(|&n| chances.map(|(p, q)| (n, p, q))).collect();
    let blocks = cases.iter().enumerate().map(|(i, (n, p, q))| {
        format!(
            "<initial membrane='1' objects='a{i}*{n}'/><block membrane='1' inside='a{i}'>\
             <rule inside='b{i}' probability='{p:e}'/><rule probability='{q:e}'/></block>"
        )
    });
    let scratch = Scratch::with(format!(
        "<pdp><environment label='e'/><membrane label='1'/>{}</pdp>",
        blocks.collect::<String>()
    ));
    let select: Vec<_> = (0..cases.len()).map(|i| format!("b{i}")).collect();
    let run = format!("run model.xml --steps 1 --each --seed 1 --select {}", select.join(","));
    scratch.on_both(&format!("{run} --runs 300")).ok();
    let rows: Vec<Vec<u64>> = numbers(&scratch.run(&format!("{run} --runs {RUNS} --device cpu")));

    for (i, &(n, p, q)) in cases.iter().enumerate() {
        let (least, masses) = distribution(n, p, q);
        let width = masses.len().div_ceil(100);
        let mut classes: Vec<_> =
            masses.chunks(width).map(|part| (0.0, RUNS as f64 * part.iter().sum::<f64>())).collect();
        for draw in rows.iter().filter(|row| row[1] == 1).map(|row| row[2 + i]) {
            assert!((least..least + masses.len() as u64).contains(&draw), "{draw} of {n} at {p}");
            classes[(draw - least) as usize / width].0 += 1.0;
        }
        assert_fits(classes, &format!("{n} trials at {p}"));
    }

    // A bias of half an individual a draw, or far less, would show here.
    const MANY: f64 = 200_000.0;
    let run = run.replace("--each", "") + &format!(" --runs {MANY} --device cpu");
    let statistics: Vec<f64> = numbers(&scratch.run(&run)).remove(1);
    for (found, &(n, p, q)) in statistics[1..].chunks(2).zip(&cases) {
        let (mean, variance) = (n as f64 * p, n as f64 * p * q);
        assert!(
            (found[0] - mean).abs() <= 5.0 * (variance / MANY).sqrt() + 2.0 / MANY + 1e-15 * mean,
            "{n} at {p}: {found:?}"
        );
        assert!(
            variance < 1.0 || (found[1].powi(2) / variance - 1.0).abs() < 5.0 * (3.0 / MANY).sqrt(),
            "{n} at {p}: {found:?}"
        );
    }
}
