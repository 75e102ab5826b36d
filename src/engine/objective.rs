//! The function that a fit minimises, as one call for many parameter vectors.

use crate::diagnostic::Result;

/// How much is computed for each vector. Each order includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Value,
    Gradient,
    GaussNewton,
}

/// The results for a batch, one vector after another. Derivatives are by the scaled parameters.
#[derive(Clone, Default)]
pub struct Evaluations {
    /// The negative log-likelihood plus the priors' term. It is infinite, and never NaN, if the simulation fails.
    pub values: Vec<f64>,
    /// The priors' part of each value.
    pub priors: Vec<f64>,
    pub gradients: Vec<f64>,
    /// Gauss-Newton approximations of the Hessians: full, symmetric and positive semi-definite.
    pub matrices: Vec<f64>,
}

impl Evaluations {
    /// Makes zeroed room for what `order` asks of so many vectors, and for nothing else.
    pub fn reset(&mut self, vectors: usize, parameters: usize, order: Order) {
        let gradient = if order >= Order::Gradient { parameters } else { 0 };
        let matrix = if order >= Order::GaussNewton { parameters * parameters } else { 0 };
        let Self { values, priors, gradients, matrices } = self;
        for (buffer, width) in [(values, 1), (priors, 1), (gradients, gradient), (matrices, matrix)] {
            buffer.clear();
            buffer.resize(vectors * width, 0.0);
        }
    }
}

/// A function of scaled parameters. A vector's result never depends on the others in its batch.
pub trait Objective: Sync {
    /// The lower and upper bound of each parameter, on its scale.
    fn bounds(&self) -> &[[f64; 2]];

    /// The number of vectors that keeps the device busy. A call may have more or fewer.
    fn batch_size(&self, order: Order) -> usize;

    /// Evaluates the vectors that lie end to end in `points`. It fails only if it is cancelled or the device fails.
    fn evaluate(&self, points: &[f64], order: Order, results: &mut Evaluations) -> Result<()>;
}
