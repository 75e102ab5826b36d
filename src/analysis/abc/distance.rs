//! The distance between a simulation and the data, in which each measurement has a scale of its own.

use super::design::Design;
use super::sort;

/// The root of the mean squared difference, with each difference divided by its median size in a sample of simulations.
/// Replicates are compared in ascending order, as their own order means nothing.
pub struct Distance<'a> {
    design: &'a Design,
    observed: Vec<f64>,
    /// The reciprocal of each scale, or 0 where no simulation differs from the data.
    factors: Vec<f64>,
}

fn with_sorted_replicates(design: &Design, values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    design.cells.iter().filter(|cell| cell.len() > 1).for_each(|cell| sort(&mut values[cell.clone()]));
    values
}

impl<'a> Distance<'a> {
    /// `sample` has the values of one or more simulations.
    pub fn new(design: &'a Design, sample: &[&[f64]]) -> Self {
        let observed = with_sorted_replicates(design, &design.observed);
        let sample = Vec::from_iter(sample.iter().map(|values| with_sorted_replicates(design, values)));
        let factor = |(at, observed): (usize, &f64)| {
            let mut sizes = Vec::from_iter(sample.iter().map(|values| (values[at] - observed).abs()));
            // A count that most simulations meet exactly would otherwise have no scale.
            sizes.retain(|&size| size > 0.0);
            sort(&mut sizes);
            sizes.get(sizes.len() / 2).map_or(0.0, |median| median.recip())
        };
        let factors = observed.iter().enumerate().map(factor).collect();
        Self { design, observed, factors }
    }

    pub fn of(&self, values: &[f64]) -> f64 {
        let (values, mut sum) = (with_sorted_replicates(self.design, values), 0.0);
        for ((value, observed), factor) in values.iter().zip(&self.observed).zip(&self.factors) {
            let difference = (value - observed) * factor;
            sum += difference * difference;
        }
        (sum / values.len() as f64).sqrt().min(f64::MAX)
    }
}
