//! A weighted sample of the posterior, and the proposals that are drawn around it. Parameters are mapped to the unit cube,
//! on which the prior is uniform.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use crate::analysis::algebra::{dot, solve_lower};
use crate::analysis::random::Stream;

/// A proposal has at most this many centres, as each weight costs a sum over all of them.
const MAX_CENTRES: usize = 1000;
/// The share of proposals that stray further, and by what factor. Without them, a particle in a tail that curves away
/// from the population could take nearly all the weight.
const WIDE_SHARE: f64 = 0.2;
const WIDE_FACTOR: f64 = 2.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Particle {
    pub point: Vec<f64>,
    /// The weights of a population total 1.
    pub weight: f64,
    /// How far the particle's simulation lay from the data.
    pub distance: f64,
}

pub fn moments(population: &[Particle]) -> Moments {
    Moments::of(&Vec::from_iter(population.iter().map(|particle| (&particle.point[..], particle.weight))))
}

/// Kish's effective sample size.
pub fn effective_size(population: &[Particle]) -> f64 {
    population.iter().map(|particle| particle.weight * particle.weight).sum::<f64>().recip()
}

/// `count` points of equal weight, by systematic resampling.
pub fn resample<'a>(population: &'a [Particle], count: usize, stream: &mut Stream) -> Vec<&'a [f64]> {
    let (offset, mut at, mut reached) = (stream.uniform(), 0, population[0].weight);
    let next = |draw: usize| {
        while reached < (draw as f64 + offset) / count as f64 && at + 1 < population.len() {
            at += 1;
            reached += population[at].weight;
        }
        &population[at].point[..]
    };
    (0..count).map(next).collect()
}

/// The prior, or a mixture of normal distributions about a population with twice its covariance (Beaumont et al., 2009),
/// and of some wider ones. It is cut off at the prior's bounds.
pub struct Proposal {
    dimensions: usize,
    /// The Cholesky factor of the covariance.
    factor: Vec<f64>,
    /// Multiplied by the inverse of `factor`. The prior has none.
    centres: Vec<Vec<f64>>,
}

impl Proposal {
    /// The prior, if the population is empty.
    pub fn around(population: &[Particle], dimensions: usize, stream: &mut Stream) -> Self {
        let mut proposal = Self { dimensions, factor: Vec::new(), centres: Vec::new() };
        if !population.is_empty() {
            proposal.factor = moments(population).factor.iter().map(|entry| entry * 2f64.sqrt()).collect();
            let centres = resample(population, population.len().min(MAX_CENTRES), stream);
            proposal.centres = centres.into_iter().map(|point| proposal.whitened(point)).collect();
        }
        proposal
    }

    fn whitened(&self, point: &[f64]) -> Vec<f64> {
        let mut point = point.to_vec();
        solve_lower(&self.factor, &mut point);
        point
    }

    pub fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        let n = self.dimensions;
        if self.centres.is_empty() {
            return (0..n).map(|_| stream.uniform()).collect();
        }
        let (mut white, mut point) = (vec![0.0; n], vec![0.0; n]);
        // The centre is drawn anew too, so the cut changes the mixture's density only by a constant factor.
        loop {
            let centre = &self.centres[stream.below(self.centres.len())];
            let width = if stream.uniform() < WIDE_SHARE { WIDE_FACTOR } else { 1.0 };
            let is_inside = |at: usize| {
                white[at] = centre[at] + width * stream.normal();
                point[at] = dot(&white[..=at], &self.factor[at * n..]);
                0.0 < point[at] && point[at] < 1.0
            };
            if (0..n).all(is_inside) {
                return point;
            }
        }
    }

    /// Gives particles that were drawn from this proposal their importance weights: the prior's density over its own.
    pub fn weigh(&self, population: &mut [Particle]) {
        for particle in population.iter_mut() {
            particle.weight =
                if self.centres.is_empty() { 1.0 } else { self.density(&particle.point).recip() };
        }
        let total: f64 = population.iter().map(|particle| particle.weight).sum();
        population.iter_mut().for_each(|particle| particle.weight /= total);
    }

    /// Up to a constant factor.
    fn density(&self, point: &[f64]) -> f64 {
        let point = self.whitened(point);
        let wide_height = WIDE_SHARE / libm::pow(WIDE_FACTOR, self.dimensions as f64);
        let kernel = |centre: &Vec<f64>| {
            let exponent = -0.5 * centre.iter().zip(&point).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
            (1.0 - WIDE_SHARE) * libm::exp(exponent)
                + wide_height * libm::exp(exponent / (WIDE_FACTOR * WIDE_FACTOR))
        };
        self.centres.iter().map(kernel).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_turn_proposals_back_into_the_prior() {
        let mut stream = Stream::new(1, &[]);
        // The particles are correlated, of unequal weights and near a corner, so the bounds cut off much of the proposal.
        let lopsided = Vec::from_iter((0..50).map(|_| {
            let (a, b) = (stream.uniform().powi(2), stream.uniform());
            Particle { point: vec![a, 0.3 * a + 0.7 * b], weight: b / 25.0, distance: 0.0 }
        }));
        let proposal = Proposal::around(&lopsided, 2, &mut stream);
        let draw = |_| Particle { point: proposal.draw(&mut stream), weight: 0.0, distance: 0.0 };
        let mut drawn = Vec::from_iter((0..10_000).map(draw));
        proposal.weigh(&mut drawn);
        let error = (3.0 / 16.0 / effective_size(&drawn)).sqrt();
        for quadrant in [[false, false], [false, true], [true, false], [true, true]] {
            let inside = drawn.iter().filter(|one| [one.point[0] > 0.5, one.point[1] > 0.5] == quadrant);
            let share: f64 = inside.map(|one| one.weight).sum();
            assert!(error < 0.007 && (share - 0.25).abs() < 4.0 * error, "{quadrant:?}: {share} ± {error}");
        }
    }
}
