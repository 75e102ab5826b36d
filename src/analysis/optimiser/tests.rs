//! The optimiser on sums of squares whose minima are known.

use super::*;
use crate::analysis::algebra::dot;
use crate::analysis::random::Stream;

/// Half the sum of the squares of some residuals, which are differentiated by central differences.
pub struct Squares {
    pub bounds: Vec<[f64; 2]>,
    pub batch: usize,
    pub residuals: fn(&[f64]) -> Vec<f64>,
}

impl Objective for Squares {
    fn bounds(&self) -> &[[f64; 2]] {
        &self.bounds
    }

    fn batch_size(&self, _: Order) -> usize {
        self.batch
    }

    fn evaluate(&self, points: &[f64], order: Order, results: &mut Evaluations) -> Result<()> {
        let n = self.bounds.len();
        results.reset(0, n, order);
        for point in points.chunks(n) {
            assert!(point.iter().zip(&self.bounds).all(|(value, [lo, hi])| (lo..=hi).contains(&value)));
            let residuals = (self.residuals)(point);
            results.values.push((0.5 * dot(&residuals, &residuals)).min(f64::INFINITY));
            results.priors.push(0.0);
            let derivative = |index: usize| {
                let [up, down] = [1e-6, -1e-6].map(|change| {
                    let mut moved = point.to_vec();
                    moved[index] += change;
                    (self.residuals)(&moved)
                });
                Vec::from_iter(up.iter().zip(down).map(|(up, down)| (up - down) / 2e-6))
            };
            let jacobian = Vec::from_iter((0..n).filter(|_| order > Order::Value).map(derivative));
            for row in &jacobian {
                results.gradients.push(dot(row, &residuals));
                results.matrices.extend(jacobian.iter().map(|column| dot(row, column)));
            }
        }
        Ok(())
    }
}

fn rosenbrock(x: &[f64]) -> Vec<f64> {
    vec![10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0]]
}

fn minimise(objective: &Squares, starts: &[Vec<f64>], fixed: Option<usize>) -> Vec<Optimum> {
    let mut optimiser = Optimiser::new(objective, Settings { tolerance: 1e-12, ..Settings::default() });
    starts.iter().zip(0..).for_each(|(point, id)| optimiser.add(id, Start { point: point.clone(), fixed }));
    let mut found = std::collections::BTreeMap::new();
    while !optimiser.is_idle() {
        found.extend(optimiser.step().unwrap_or_else(|_| panic!("the objective cannot fail")));
    }
    found.into_values().collect()
}

fn drawn(count: usize, bounds: &[[f64; 2]]) -> Vec<Vec<f64>> {
    let mut stream = Stream::new(1, &[]);
    (0..count).map(|_| bounds.iter().map(|[lo, hi]| lo + (hi - lo) * stream.uniform()).collect()).collect()
}

fn assert_all_at(found: &[Optimum], expected: &[f64], tolerance: f64) {
    for optimum in found {
        let is_near =
            optimum.point.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < tolerance);
        assert!(is_near && optimum.stop == Stop::Converged, "{optimum:?}");
    }
}

#[test]
fn every_start_finds_the_end_of_a_curved_valley_whatever_the_batch() {
    let [one, many] = [1, 7].map(|batch| {
        let objective = Squares { bounds: vec![[-5.0, 5.0]; 2], batch, residuals: rosenbrock };
        minimise(&objective, &drawn(30, &objective.bounds), None)
    });
    assert_all_at(&one, &[1.0, 1.0], 1e-5);
    assert!(one.iter().all(|optimum| optimum.iterations < 60));
    assert_eq!(one, many);
}

#[test]
fn a_bound_is_reached_exactly_and_a_fixed_parameter_stays() {
    let objective =
        Squares { bounds: vec![[-2.0, 0.3], [f64::NEG_INFINITY, 5.0]], batch: 4, residuals: rosenbrock };
    let found = minimise(&objective, &drawn(20, &[[-3.0, 3.0]; 2]), None);
    assert_all_at(&found, &[0.3, 0.09], 1e-6);
    assert!(found.iter().all(|optimum| optimum.point[0] == 0.3));
    let found = minimise(&objective, &[vec![-1.5, -40.0]], Some(0));
    assert_all_at(&found, &[-1.5, 2.25], 1e-6);
    assert_eq!(found[0].point[0], -1.5);
}

/// Gauss-Newton alone takes hundreds of steps on Brown and Dennis's function, whose least sum of squares is 85822.2.
#[test]
fn large_residuals_do_not_slow_the_descent() {
    let residuals = |x: &[f64]| {
        let at = |t: f64| (x[0] + t * x[1] - t.exp()).powi(2) + (x[2] + x[3] * t.sin() - t.cos()).powi(2);
        (1..=20).map(|i| at(f64::from(i) / 5.0)).collect()
    };
    let objective = Squares { bounds: vec![[-30.0, 30.0]; 4], batch: 4, residuals };
    for optimum in minimise(&objective, &drawn(10, &objective.bounds), None) {
        assert!((2.0 * optimum.value - 85822.2).abs() < 0.01 && optimum.iterations < 60, "{optimum:?}");
    }
}

#[test]
fn a_singular_matrix_and_a_region_of_failure_are_survived() {
    // Only the sum of the first two parameters matters, the third does not, and nothing is defined beyond a sum of 2.
    let residuals = |x: &[f64]| vec![(2.0 - x[0] - x[1]).ln() + 3.0];
    let objective = Squares { bounds: vec![[-5.0, 5.0]; 3], batch: 2, residuals };
    let found = minimise(&objective, &[vec![-4.0, -3.0, 1.0], vec![4.0, 3.0, 1.0]], None);
    let sum = found[0].point[0] + found[0].point[1];
    assert!((sum - 2.0 + (-3f64).exp()).abs() < 1e-6 && found[0].point[2] == 1.0, "{found:?}");
    assert_eq!((found[1].stop, found[1].value), (Stop::Failed, f64::INFINITY));
}

#[test]
fn a_tether_brings_back_a_parameter_without_gradient_and_leaves_no_bias() {
    let residuals = |x: &[f64]| vec![10f64.powf(x[0]) - 3.0];
    let objective = Squares { bounds: vec![[-20.0, 4.0]], batch: 1, residuals };
    let [free, tethered] = [0.0, 1.0].map(|strength| {
        let mut descent = Descent::new(Start { point: vec![-18.0], fixed: None }, &objective.bounds, 1e-12);
        descent.tether = Tether { centre: vec![-3.0], strength };
        while !descent.has_ended() {
            assert!(Stepper::new(&objective, 1000).advance(vec![&mut descent]).is_ok());
        }
        descent.optimum().unwrap()
    });
    assert_eq!(free.point, [-18.0]);
    assert_all_at(&[tethered], &[3f64.log10()], 1e-6);
}
