//! Chooses which of a generation's simulations become its particles.
//!
//! A simulation must lie within a threshold of the data, and the particles are those among them whose summaries are
//! closest to the data's. The widest threshold leaves most choice to the summaries. A narrower one is taken only where it
//! gives a clearly narrower sample, as when the summaries cannot tell two explanations apart.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::order_by;
use super::population::Particle;
use crate::analysis::algebra::dot;

/// The share of simulations within the widest threshold. Each narrower one has half as many as the last.
pub const WIDEST_SHARE: f64 = 0.75;
/// A narrower threshold must leave at most this share of the sample's volume, which chance seldom does.
const CLEAR_GAIN: f64 = 0.75;

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub point: Vec<f64>,
    pub distance: f64,
    /// See [`super::summaries::Summaries::offsets`].
    pub offsets: Vec<f64>,
}

pub struct Selection {
    particles: usize,
    /// From the widest to the narrowest.
    thresholds: Vec<f64>,
}

pub struct Chosen {
    /// The chosen particles, which have no weights yet.
    pub population: Vec<Particle>,
    /// The greatest mean squared offset of a summary: about the variance that the tolerance adds, as a share of the
    /// posterior's. None if that cannot be told.
    pub excess_variance: Option<f64>,
}

impl Selection {
    /// `distances` are those of a sample of simulations, in ascending order.
    pub fn new(particles: usize, distances: &[f64]) -> Self {
        let widest = (WIDEST_SHARE * distances.len() as f64) as usize;
        let ranks = std::iter::successors(Some(widest), |rank| Some(rank / 2).filter(|&rank| rank >= 4));
        Self { particles, thresholds: ranks.map(|rank| distances[rank]).collect() }
    }

    /// The best candidates within each threshold, and last the closest by distance alone. Ties go to the earlier.
    fn choices(&self, candidates: &[Candidate]) -> Vec<Vec<usize>> {
        let by_summaries = order_by(candidates.iter().map(|one| dot(&one.offsets, &one.offsets)).collect());
        let within = |&threshold: &f64| {
            let inside = by_summaries.iter().copied().filter(|&at| candidates[at].distance <= threshold);
            inside.take(self.particles).collect()
        };
        let mut closest = order_by(candidates.iter().map(|one| one.distance).collect());
        closest.truncate(self.particles);
        let has_summaries = candidates.iter().any(|one| !one.offsets.is_empty());
        self.thresholds.iter().filter(|_| has_summaries).map(within).chain([closest]).collect()
    }

    /// Drops the candidates that can no longer be chosen, whatever others come.
    pub fn prune(&self, candidates: &mut Vec<Candidate>) {
        let mut is_wanted = vec![false; candidates.len()];
        self.choices(candidates).into_iter().flatten().for_each(|at| is_wanted[at] = true);
        let mut is_wanted = is_wanted.into_iter();
        candidates.retain(|_| is_wanted.next() == Some(true));
    }

    /// None if there are too few candidates.
    pub fn choose(&self, candidates: &[Candidate]) -> Option<Chosen> {
        let spread = |choice: &[usize]| {
            Moments::of(&Vec::from_iter(choice.iter().map(|&at| (&candidates[at].point[..], 1.0))))
        };
        let choices = self.choices(candidates).into_iter().filter(|choice| choice.len() == self.particles);
        let (choice, _) = choices
            .map(|choice| (spread(&choice), choice))
            .reduce(|best, next| if next.0.volume_over(&best.0) < CLEAR_GAIN { next } else { best })
            .map(|(spread, choice)| (choice, spread))?;
        // In the order of their simulation, so that any part of the sample is a sample too.
        let order = order_by(choice.iter().map(|&at| at as f64).collect());
        let chosen = Vec::from_iter(order.into_iter().map(|at| &candidates[choice[at]]));
        let mean_square =
            |at: usize| chosen.iter().map(|one| one.offsets[at].powi(2)).sum::<f64>() / chosen.len() as f64;
        let is_exact = chosen.iter().all(|one| one.distance == chosen[0].distance);
        let excess_variance =
            if is_exact { Some(0.0) } else { (0..chosen[0].offsets.len()).map(mean_square).reduce(f64::max) };
        let particle =
            |one: &&Candidate| Particle { point: one.point.clone(), weight: 0.0, distance: one.distance };
        Some(Chosen { population: chosen.iter().map(particle).collect(), excess_variance })
    }
}
