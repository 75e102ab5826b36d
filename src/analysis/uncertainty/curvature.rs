//! The normal approximation of the posterior at a point, from the Gauss-Newton matrix there.

use crate::analysis::algebra::{cholesky, solve_lower, solve_upper};
use crate::diagnostic::Result;
use crate::engine::{Evaluations, Objective, Order};

pub struct Curvature {
    pub gradient: Vec<f64>,
    matrix: Vec<f64>,
}

impl Curvature {
    /// The curvature at each point. Derivatives that cannot be computed count as 0.
    pub fn at(objective: &dyn Objective, points: &[&[f64]]) -> Result<Vec<Self>> {
        let (n, mut results) = (objective.bounds().len(), Evaluations::default());
        objective.evaluate(&points.concat(), Order::GaussNewton, &mut results)?;
        let one = |at: usize| {
            let (gradient, matrix) =
                (&results.gradients[at * n..][..n], &results.matrices[at * n * n..][..n * n]);
            match results.values[at].is_finite() && gradient.iter().chain(matrix).all(|x| x.is_finite()) {
                true => Self { gradient: gradient.to_vec(), matrix: matrix.to_vec() },
                false => Self { gradient: vec![0.0; n], matrix: vec![0.0; n * n] },
            }
        };
        Ok((0..points.len()).map(one).collect())
    }

    /// The covariance under `power` times the objective. Where the data say nothing, it is that of a uniform
    /// distribution over `widths`.
    pub fn covariance(&self, power: f64, widths: &[f64]) -> Vec<f64> {
        // A parameter that is pressed against its bound has an exponential distribution, whose rate is the gradient.
        self.inverse(power, &|i| 12.0 / (widths[i] * widths[i]) + (power * self.gradient[i]).powi(2))
    }

    /// The covariance of the others while parameter `fixed` keeps its value, as if no bound held any of them.
    pub fn covariance_without_bounds(&self, fixed: usize, widths: &[f64]) -> Vec<f64> {
        self.inverse(1.0, &|i| if i == fixed { 1e100 } else { 12.0 / (widths[i] * widths[i]) })
    }

    /// The inverse of `power` times the matrix, with `added` on its diagonal.
    fn inverse(&self, power: f64, added: &dyn Fn(usize) -> f64) -> Vec<f64> {
        /// This much of the diagonal is added again, so that rounding leaves a singular matrix positive definite.
        const RIDGE: f64 = 1e-10;
        let n = self.gradient.len();
        let mut factor = Vec::from_iter(self.matrix.iter().map(|entry| power * entry));
        let diagonal = Vec::from_iter((0..n).map(|i| factor[i * n + i].abs() * (1.0 + RIDGE) + added(i)));
        (0..n).for_each(|i| factor[i * n + i] = diagonal[i]);
        let is_definite = cholesky(&mut factor, n);
        let mut inverse = vec![0.0; n * n];
        for (i, row) in inverse.chunks_mut(n).enumerate() {
            row[i] = if is_definite { 1.0 } else { 1.0 / diagonal[i] };
            if is_definite {
                solve_lower(&factor, row);
                solve_upper(&factor, row);
            }
        }
        inverse
    }
}
