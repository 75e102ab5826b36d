//! The Metropolis-Hastings moves at one temperature, and how the warm-up tunes them.

use super::mixture::{Component, Mixture};
use crate::analysis::algebra::add_multiple;
use crate::analysis::random::Stream;

const WALK_ACCEPTANCE: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// A random step, with the covariance of a component near the point.
    Walk,
    /// A draw from the whole mixture, which can reach another mode at once.
    Redraw,
}

pub struct Proposal {
    pub kind: Move,
    /// Within the bounds. None is a move that is rejected without an evaluation.
    pub point: Option<Vec<f64>>,
    /// The logarithm of the density of the way back, divided by that of the way there.
    pub log_ratio: f64,
}

pub struct Moves {
    pub mixture: Mixture,
    /// The length of a walk, in standard deviations of its component.
    step: f64,
    redraw_share: f64,
    /// For each kind of move in this window of the warm-up: the tries, and the sum of their chances of acceptance.
    tallies: [[f64; 2]; 2],
    /// Points that the chains have visited in this window: all chains at one step, then all at a later one.
    pub visited: Vec<f64>,
}

impl Moves {
    pub fn new(mixture: Mixture) -> Self {
        let step = best_step(mixture.components[0].mean.len());
        Self { mixture, step, redraw_share: 0.2, tallies: Default::default(), visited: Vec::new() }
    }

    pub fn propose(&self, from: &[f64], bounds: &[[f64; 2]], random: &mut Stream) -> Proposal {
        const MAX_DRAWS: usize = 20;
        let (mixture, here) = (&self.mixture, self.mixture.shares(from));
        if random.uniform() < self.redraw_share {
            // Drawing again until a point is within the bounds scales the density by a constant, which cancels.
            let point = (0..MAX_DRAWS).map(|_| mixture.draw(random)).find(|point| is_within(point, bounds));
            let log_ratio =
                point.as_ref().map_or(0.0, |to| here.log_density - mixture.shares(to).log_density);
            return Proposal { kind: Move::Redraw, point, log_ratio };
        }
        // Steps of varied length serve a posterior whose width varies.
        let variation = libm::exp(0.3 * random.normal()) * if random.below(10) == 0 { 0.2 } else { 1.0 };
        let k = here.choose(random);
        let component = &mixture.components[k];
        let point = bounce(from, component.offset(self.step * variation, random), component, bounds);
        let log_ratio = point.as_ref().map_or(0.0, |to| libm::log(mixture.shares(to).each[k] / here.each[k]));
        Proposal { kind: Move::Walk, point, log_ratio }
    }

    /// Tunes the length of walks by a move's chance of acceptance.
    pub fn note(&mut self, kind: Move, chance: f64) {
        let [tries, chances] = &mut self.tallies[kind as usize];
        (*tries, *chances) = (*tries + 1.0, *chances + chance);
        if kind == Move::Walk {
            let gain = libm::pow(*tries + 10.0, -0.6);
            self.step = (self.step * libm::exp(gain * (chance - WALK_ACCEPTANCE))).min(3.0);
        }
    }

    /// Fits the mixture to the visited points, and shares the moves between the two kinds by how far each gets.
    pub fn end_window(&mut self, chains: usize) {
        let n = self.mixture.components[0].mean.len();
        let [tries, chances] = std::mem::take(&mut self.tallies)[Move::Redraw as usize];
        // The mean squared jump of a coordinate, in units of its variance.
        let (by_redraw, by_walk) = (2.0 * chances / tries.max(1.0), WALK_ACCEPTANCE * self.step * self.step);
        self.redraw_share = (by_redraw / (by_redraw + by_walk)).clamp(0.05, 0.7);
        let visited = std::mem::take(&mut self.visited);
        if visited.len() >= 2 * chains * n {
            // Short steps show that the old covariances were too wide, also in directions that no chain has explored.
            self.mixture.scale_covariances((self.step / best_step(n)).min(1.0));
            self.step = (self.step * best_step(n)).sqrt();
            self.mixture.learn(&visited, effective_size(&visited, n, chains));
        }
    }
}

/// The best length of a random walk's steps on a normal distribution, by Gelman, Roberts and Gilks.
fn best_step(dimension: usize) -> f64 {
    2.38 / (dimension as f64).sqrt()
}

fn is_within(point: &[f64], bounds: &[[f64; 2]]) -> bool {
    point.iter().zip(bounds).all(|(value, [lower, upper])| lower <= value && value <= upper)
}

/// Moves a point by `velocity`, and lets it bounce off the bounds like a billiard ball in the coordinates in which the
/// component is round. Unlike a mirror image of each coordinate, that move is as likely as the way back when
/// parameters are correlated.
fn bounce(
    from: &[f64],
    mut velocity: Vec<f64>,
    component: &Component,
    bounds: &[[f64; 2]],
) -> Option<Vec<f64>> {
    let (n, mut point, mut time_left) = (from.len(), from.to_vec(), 1.0);
    for _ in 0..20 + 2 * n {
        let (mut time, mut hit) = (time_left, None);
        for i in 0..n {
            let wall = bounds[i][usize::from(velocity[i] > 0.0)];
            let until = (wall - point[i]) / velocity[i];
            if velocity[i] != 0.0 && until < time {
                (time, hit) = (until.max(0.0), Some((i, wall)));
            }
        }
        add_multiple(&mut point, time, &velocity);
        let Some((i, wall)) = hit else { return is_within(&point, bounds).then_some(point) };
        let (covariances, speed) = (&component.covariance[i * n..][..n], velocity[i]);
        add_multiple(&mut velocity, -2.0 * speed / covariances[i], covariances);
        (point[i], time_left) = (wall, time_left - time);
    }
    None
}

/// A rough number of independent points that the visited ones are worth, from the correlation of each with the next of
/// its chain.
fn effective_size(visited: &[f64], n: usize, chains: usize) -> f64 {
    let count = (visited.len() / n) as f64;
    let correlation = |i: usize| {
        let values = || visited[i..].iter().step_by(n);
        let mean = values().sum::<f64>() / count;
        let variance = values().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count;
        let jumps: f64 = values().zip(values().skip(chains)).map(|(a, b)| (b - a) * (b - a)).sum();
        if variance > 0.0 { 1.0 - jumps / (2.0 * variance * (count - chains as f64)) } else { 1.0 }
    };
    let correlation = ((0..n).map(correlation).sum::<f64>() / n as f64).max(0.0);
    (count * (1.0 - correlation) / (1.0 + correlation)).max(chains as f64)
}
