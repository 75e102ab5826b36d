//! Samples of posteriors that are known.

use super::diagnostics::Statistics;
use super::*;
use crate::analysis::optimiser::tests::Squares;
use crate::analysis::uncertainty::tests::{Memory, optimum_at, space};

const PLAN: Plan = Plan { chains: 4, temperatures: 2, draws: 1500, warmup: 400, thin: 2 };

fn squares(bounds: &[[f64; 2]], residuals: fn(&[f64]) -> Vec<f64>) -> Squares {
    Squares { bounds: bounds.to_vec(), batch: 64, residuals }
}

fn try_sample(objective: &Squares, optima: &[&[f64]], plan: Plan, journal: &mut Memory) -> Result<Sample> {
    let job = Job { objective, space: &space(objective), log_jacobian: &|_| 0.0, plan, seed: 1 };
    sample(&job, &Vec::from_iter(optima.iter().map(|point| optimum_at(objective, point))), journal)
}

fn draws(objective: &Squares, optima: &[&[f64]], plan: Plan) -> Vec<Vec<f64>> {
    let (n, points) =
        (objective.bounds.len(), try_sample(objective, optima, plan, &mut Memory::default()).unwrap().points);
    (0..n).map(|index| points[index..].iter().step_by(n).copied().collect()).collect()
}

/// Checks that the mean of some function of the draws is within 4 standard errors of `expected`, and is precise.
#[track_caller]
fn assert_mean(values: impl Iterator<Item = f64>, expected: f64) {
    let found = Statistics::of(&Vec::from_iter(values), PLAN.chains, 0.95);
    let Statistics { mean, sd, bulk_size, r_hat, .. } = found;
    assert!(bulk_size > 500.0 && r_hat < 1.02, "{bulk_size} effective draws, R-hat {r_hat}");
    assert!((mean - expected).abs() < 4.0 * sd / bulk_size.sqrt(), "{mean} is not {expected}");
}

#[test]
fn correlated_parameters_are_right_up_to_their_bounds() {
    // The first parameter is half-normal, the second follows it closely, and the third is uniform.
    let objective = squares(&[[0.0, 50.0], [-50.0, 50.0], [2.0, 3.0]], |x| vec![x[0], 10.0 * (x[1] - x[0])]);
    let found = draws(&objective, &[&[0.0, 0.0, 2.0]], PLAN);
    assert_mean(found[0].iter().copied(), std::f64::consts::FRAC_2_PI.sqrt());
    assert_mean(found[0].iter().map(|&x| f64::from(x < 0.1)), libm::erf(0.1 / 2f64.sqrt()));
    assert_mean(found[0].iter().zip(&found[1]).map(|(x, y)| 100.0 * (y - x) * (y - x)), 1.0);
    assert_mean(found[1].iter().map(|y| y * y), 1.01);
    assert_mean(found[2].iter().map(|&z| f64::from(z < 2.1)), 0.1);
}

#[test]
fn a_curved_ridge_has_its_moments() {
    let objective = squares(&[[-30.0, 30.0]; 2], |x| vec![x[0], 4.0 * (x[1] - x[0] * x[0])]);
    let found = draws(&objective, &[&[0.0, 0.0]], PLAN);
    assert_mean(found[1].iter().copied(), 1.0);
    assert_mean(found[0].iter().map(|&x| f64::from(x.abs() > 1.5)), libm::erfc(1.5 / 2f64.sqrt()));
}

/// Two modes of equal height, 40 standard deviations apart. The upper is 3 times as wide in one direction.
fn two_modes(x: &[f64]) -> Vec<f64> {
    if x[0] < 0.0 {
        vec![10.0 * (x[0] + 2.0), 30.0 * x[1]]
    } else {
        vec![10.0 * (x[0] - 2.0), 10.0 * (x[1] - 1.0)]
    }
}

#[test]
fn two_modes_get_their_weights_by_tempering_or_from_the_fit() {
    let objective = squares(&[[-5.0, 5.0]; 2], two_modes);
    let (lower, upper): (&[f64], &[f64]) = (&[-2.0, 0.0], &[2.0, 1.0]);
    for (optima, temperatures) in [(&[lower][..], 5), (&[lower, upper], 1)] {
        let found = draws(&objective, optima, Plan { temperatures, draws: 700, ..PLAN });
        assert_mean(found[0].iter().map(|&x| f64::from(x > 0.0)), 0.75);
    }
}

#[test]
fn an_interrupted_sample_goes_on_to_the_same_draws() {
    let (objective, plan) = (squares(&[[-5.0, 5.0]; 2], two_modes), Plan { draws: 30, warmup: 30, ..PLAN });
    let mut journal = Memory { patience: Some(70), ..Memory::default() };
    assert!(try_sample(&objective, &[&[2.0, 1.0]], plan, &mut journal).is_err());
    journal.patience = None;
    let resumed = try_sample(&objective, &[&[2.0, 1.0]], plan, &mut journal).unwrap();
    let whole = try_sample(&objective, &[&[2.0, 1.0]], plan, &mut Memory::default()).unwrap();
    assert_eq!((&resumed.points, journal.recalled), (&whole.points, 70));

    // A record of the wrong length is computed again.
    journal.entries.values_mut().for_each(|numbers| numbers.truncate(1));
    assert_eq!(try_sample(&objective, &[&[2.0, 1.0]], plan, &mut journal).unwrap().points, whole.points);
}

/// Autoregressive chains with ties, which are shifted apart by `offset`.
fn chains(length: usize, correlation: f64, offset: f64) -> Vec<f64> {
    let (mut random, mut value) = (Stream::new(7, &[]), 0.0);
    let draw = |at: usize| {
        value = correlation * value + random.normal();
        (value * 64.0).round() / 64.0 + offset * (at / length) as f64
    };
    (0..4 * length).map(draw).collect()
}

#[test]
fn the_diagnostics_are_those_of_arviz() {
    // The expected values are from `rhat`, and from `ess` with the methods `bulk` and `tail`, of ArviZ 0.23.4.
    let cases = [
        ((501, 0.9, 0.0), [1.018627189, 98.71420237, 222.7742936]),
        ((200, -0.6, 0.0), [1.006134311, 2322.471990, 766.2205638]),
        ((100, 0.3, 2.0), [2.242468328, 5.505420369, 49.36299953]),
        ((5, 0.0, 0.0), [1.406149520, 19.26591972, 19.26591972]),
    ];
    for ((length, correlation, offset), expected) in cases {
        let found = Statistics::of(&chains(length, correlation, offset), 4, 0.95);
        let found = [found.r_hat, found.bulk_size, found.tail_size];
        assert!((0..3).all(|at| (found[at] / expected[at] - 1.0).abs() < 1e-6), "{found:?} for {length}");
    }
}
