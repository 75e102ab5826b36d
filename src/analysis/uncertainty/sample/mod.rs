//! Markov chain Monte Carlo with parallel tempering. One call of the objective serves a step of every chain at every
//! temperature.
//!
//! A chain has a walker at each temperature, where the likelihood is raised to a power and the priors are not. Neighbours
//! try to swap their points after each step, even and odd pairs in turn. The chains share their moves and temperatures,
//! which only the warm-up changes. From then on they are independent Markov chains with the posterior as their law.

pub mod diagnostics;
mod mixture;
mod moves;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::curvature::Curvature;
use super::{Journal, Space};
use crate::analysis::optimiser::Optimum;
use crate::analysis::random::Stream;
use crate::analysis::statistics::order_by;
use crate::diagnostic::{Failure, Result};
use crate::engine::{Evaluations, Objective, Order};
use crate::simulate::random::mix;
use mixture::{Component, Mixture};
use moves::{Moves, Proposal};

/// The warm-up has windows of growing length, after each of which the moves are fitted anew. A last stretch then tunes
/// the length of steps alone.
const WINDOWS: i32 = 12;
const WINDOW_GROWTH: f64 = 1.3;
const LAST_STRETCH: f64 = 0.08;
/// The temperatures change after these first windows only, so that the moves can catch up with them.
const WINDOWS_OF_LADDER: usize = 9;
const SWAP_ACCEPTANCE: f64 = 0.35;
/// The logarithm of the greatest ratio of two neighbouring temperatures.
const MAX_GAP: f64 = 2.3;
/// The optima of the fit that are looked at, and the most of them at which chains start.
const CANDIDATE_MODES: usize = 64;
const MAX_MODES: usize = 4;
const STREAM: u64 = u64::from_le_bytes(*b"sampling");

#[derive(Clone, Copy)]
pub struct Plan {
    pub chains: usize,
    pub temperatures: usize,
    /// The draws that each chain keeps, and those that it discards before them.
    pub draws: usize,
    pub warmup: usize,
    /// The steps from one draw to the next.
    pub thin: usize,
}

pub struct Job<'a> {
    pub objective: &'a dyn Objective,
    pub space: &'a Space,
    /// Gives what turns the logarithm of the priors' density into that of the scaled values' density.
    pub log_jacobian: &'a (dyn Fn(&[f64]) -> f64 + Sync),
    pub plan: Plan,
    pub seed: u64,
}

pub struct Sample {
    /// The scaled draws end to end, chain after chain.
    pub points: Vec<f64>,
    pub objectives: Vec<f64>,
    pub temperatures: Vec<f64>,
    /// The share of accepted swaps between each temperature and the next.
    pub swap_rates: Vec<f64>,
    /// The shares of the moves at temperature 1 that were accepted, and whose simulation failed.
    pub acceptance: f64,
    pub failures: f64,
}

#[derive(Clone)]
struct Walker {
    point: Vec<f64>,
    objective: f64,
    /// The priors' part of the objective.
    prior: f64,
}

impl Walker {
    /// The negative log-likelihood.
    fn misfit(&self) -> f64 {
        self.objective - self.prior
    }
}

/// Counts since the start of a window of the warm-up, or since the end of the warm-up.
#[derive(Default)]
struct Counts {
    accepted: f64,
    failed: f64,
    /// For each temperature but the last: the tries of a swap with the next, and the sum of their chances.
    swaps: Vec<[f64; 2]>,
}

struct Sampler<'a> {
    job: &'a Job<'a>,
    /// Chain after chain, each from the lowest temperature up.
    walkers: Vec<Walker>,
    /// For each temperature, the power of the likelihood and the moves.
    powers: Vec<f64>,
    moves: Vec<Moves>,
    counts: Counts,
    steps: u64,
    points: Vec<f64>,
    results: Evaluations,
}

/// `optima` are the fit's, best first.
pub fn sample(job: &Job, optima: &[Optimum], journal: &mut dyn Journal) -> Result<Sample> {
    let Plan { chains, temperatures, draws, warmup, thin } = job.plan;
    let mut sampler = Sampler::new(job, optima)?;
    sampler.warm_up((warmup * thin) as u64, journal)?;
    let n = job.space.widths.len();
    let mut points = vec![0.0; chains * draws * n];
    let mut objectives = vec![0.0; chains * draws];
    for draw in 0..draws {
        (0..thin).try_for_each(|_| sampler.step(false, journal))?;
        for (chain, walker) in sampler.walkers.iter().step_by(temperatures).enumerate() {
            let row = chain * draws + draw;
            points[row * n..][..n].copy_from_slice(&walker.point);
            objectives[row] = walker.objective;
        }
    }
    let (Counts { accepted, failed, swaps }, moves) = (sampler.counts, (chains * draws * thin) as f64);
    Ok(Sample {
        points,
        objectives,
        temperatures: sampler.powers.iter().map(|power| 1.0 / power).collect(),
        swap_rates: swaps.iter().map(|[tries, chances]| chances / tries.max(1.0)).collect(),
        acceptance: accepted / moves,
        failures: failed / moves,
    })
}

impl<'a> Sampler<'a> {
    /// The chains start at the fit's weightiest optima, and the first moves follow the curvature there.
    fn new(job: &'a Job, optima: &[Optimum]) -> Result<Self> {
        let (Plan { chains, temperatures, .. }, widths) = (job.plan, &job.space.widths);
        let modes = modes(job, optima)?;
        // On a normal posterior this gap gives the rate of swaps that the warm-up aims at.
        let gap = (1.9 / (widths.len() as f64).sqrt()).min(MAX_GAP);
        let powers = Vec::from_iter((0..temperatures).map(|level| libm::exp(-gap * level as f64)));
        let moves_at = |&power: &f64| {
            let component = |(walker, curvature): &(Walker, Curvature)| {
                Component::new(0.0, walker.point.clone(), curvature.covariance(power, widths))
            };
            Moves::new(Mixture { components: modes.iter().map(component).collect() })
        };
        let mut sampler = Self {
            job,
            walkers: (0..chains * temperatures)
                .map(|at| modes[at / temperatures % modes.len()].0.clone())
                .collect(),
            moves: powers.iter().map(moves_at).collect(),
            powers,
            counts: Counts::default(),
            steps: 0,
            points: Vec::new(),
            results: Evaluations::default(),
        };
        sampler.take_counts();
        Ok(sampler)
    }

    fn take_counts(&mut self) -> Counts {
        let swaps = vec![[0.0; 2]; self.powers.len() - 1];
        std::mem::replace(&mut self.counts, Counts { swaps, ..Counts::default() })
    }

    fn warm_up(&mut self, steps: u64, journal: &mut dyn Journal) -> Result<()> {
        let (Plan { chains, temperatures, .. }, n) = (self.job.plan, self.job.space.widths.len());
        // The mixtures are fitted to about this many steps of each window.
        let snapshots = ((200 * n).clamp(600, 8000) / chains).max(4) as u64;
        let grown = |windows| libm::pow(WINDOW_GROWTH, f64::from(windows)) - 1.0;
        for (window, windows) in (1..=WINDOWS).enumerate() {
            let end = (steps as f64 * (1.0 - LAST_STRETCH) * grown(windows) / grown(WINDOWS)) as u64;
            let stride = (end - self.steps).div_ceil(snapshots);
            while self.steps < end {
                self.step(true, journal)?;
                if (end - self.steps).is_multiple_of(stride) {
                    for (at, walker) in self.walkers.iter().enumerate() {
                        self.moves[at % temperatures].visited.extend_from_slice(&walker.point);
                    }
                }
            }
            self.moves.par_iter_mut().for_each(|moves| moves.end_window(chains));
            let counts = self.take_counts();
            if window < WINDOWS_OF_LADDER {
                self.space_temperatures(&counts.swaps);
            }
        }
        while self.steps < steps {
            self.step(true, journal)?;
        }
        self.take_counts();
        Ok(())
    }

    /// Widens the gaps across which swaps are easy, and narrows the others.
    fn space_temperatures(&mut self, swaps: &[[f64; 2]]) {
        let old = self.powers.clone();
        for (level, [tries, chances]) in swaps.iter().enumerate() {
            let surplus = (chances - SWAP_ACCEPTANCE * tries) / (tries + 10.0);
            let gap = libm::log(old[level] / old[level + 1]) * libm::exp(surplus);
            self.powers[level + 1] = self.powers[level] * libm::exp(-gap.min(MAX_GAP));
        }
    }

    /// Tries a move of every walker, and then the swaps.
    fn step(&mut self, is_tuning: bool, journal: &mut dyn Journal) -> Result<()> {
        /// A thread takes walkers with at least this many entries of covariances, which outweigh handing them over.
        const LEAST_SHARE: usize = 5000;
        let (job, step, levels) = (self.job, self.steps, self.powers.len());
        let (Plan { draws, warmup, thin, .. }, bounds) = (job.plan, job.objective.bounds());
        journal.progress(step as f64 / ((warmup + draws) * thin) as f64)?;
        let propose = |at: usize| {
            let mut random = Stream::new(job.seed, &[STREAM, step, at as u64]);
            self.moves[at % levels].propose(&self.walkers[at].point, bounds, &mut random)
        };
        let share = LEAST_SHARE.div_ceil(bounds.len() * bounds.len() + 100);
        let proposals: Vec<_> =
            (0..self.walkers.len()).into_par_iter().with_min_len(share).map(propose).collect();
        self.evaluate(&proposals, journal)?;

        let mut random = Stream::new(job.seed, &[STREAM, step]);
        let mut results = self.results.values.iter().zip(&self.results.priors);
        for (at, Proposal { kind, point, log_ratio }) in proposals.into_iter().enumerate() {
            let (level, mut chance) = (at % levels, 0.0);
            if let Some(point) = point
                && let Some((&objective, &prior)) = results.next()
            {
                let (new, old) = (Walker { point, objective, prior }, &mut self.walkers[at]);
                let energy = |walker: &Walker| {
                    self.powers[level] * walker.misfit() + walker.prior - (job.log_jacobian)(&walker.point)
                };
                let gain = energy(old) - energy(&new) + log_ratio;
                chance = if objective.is_finite() && !gain.is_nan() { libm::exp(gain.min(0.0)) } else { 0.0 };
                self.counts.failed += f64::from(level == 0 && prior.is_finite() && !objective.is_finite());
                if random.uniform() < chance {
                    *old = new;
                    self.counts.accepted += f64::from(level == 0);
                }
            }
            if is_tuning {
                self.moves[level].note(kind, chance);
            }
        }
        for chain in self.walkers.chunks_mut(levels) {
            for level in (step as usize % 2..levels - 1).step_by(2) {
                let difference = chain[level].misfit() - chain[level + 1].misfit();
                let chance = libm::exp(((self.powers[level] - self.powers[level + 1]) * difference).min(0.0));
                let [tries, chances] = &mut self.counts.swaps[level];
                (*tries, *chances) = (*tries + 1.0, *chances + chance);
                if random.uniform() < chance {
                    chain.swap(level, level + 1);
                }
            }
        }
        self.steps += 1;
        Ok(())
    }

    /// Fills `results` for the proposals that have a point. The journal has them if an earlier process got this far.
    fn evaluate(&mut self, proposals: &[Proposal], journal: &mut dyn Journal) -> Result<()> {
        self.points.clear();
        proposals
            .iter()
            .flat_map(|proposal| &proposal.point)
            .for_each(|point| self.points.extend_from_slice(point));
        let key = self.points.iter().fold(mix(STREAM, self.steps), |key, value| mix(key, value.to_bits()));
        let count = proposals.iter().flat_map(|proposal| &proposal.point).count();
        if let Some(mut numbers) = journal.recall(key).filter(|numbers| numbers.len() == 2 * count) {
            self.results.priors = numbers.split_off(count);
            self.results.values = numbers;
        } else if !self.points.is_empty() {
            self.job.objective.evaluate(&self.points, Order::Value, &mut self.results)?;
            journal.record(key, &[&self.results.values[..], &self.results.priors].concat());
        }
        Ok(())
    }
}

/// The distinct optima that may hold a noticeable part of the posterior by Laplace's approximation, the weightiest first.
fn modes(job: &Job, optima: &[Optimum]) -> Result<Vec<(Walker, Curvature)>> {
    /// The logarithm of the least weight of a mode, relative to the greatest.
    const LEAST_LOG_WEIGHT: f64 = -6.0;
    let (widths, mut results) = (&job.space.widths, Evaluations::default());
    let n = widths.len() as f64;
    let mut rest = Vec::from_iter(optima.iter().filter(|optimum| optimum.value.is_finite()));
    let mut modes = Vec::new();
    // An optimum that is this much worse would need to be many times as wide in every direction.
    rest.retain(|optimum| optimum.value < optima[0].value + 10.0 + 2.0 * n);
    while let Some(optimum) = rest.first().filter(|_| modes.len() < CANDIDATE_MODES) {
        let (point, curvature) =
            (optimum.point.clone(), Curvature::at(job.objective, &[&optimum.point])?.remove(0));
        job.objective.evaluate(&point, Order::Value, &mut results)?;
        let normal = Component::new(0.0, point.clone(), curvature.covariance(1.0, widths));
        rest.remove(0);
        rest.retain(|other| normal.distance(&other.point) > 12.0 + n);
        let log_weight = normal.log_volume - results.values[0] + (job.log_jacobian)(&point);
        if log_weight.is_finite() {
            let walker = Walker { point, objective: results.values[0], prior: results.priors[0] };
            modes.push((log_weight, Some((walker, curvature))));
        }
    }
    let order = order_by(modes.iter().map(|mode| -mode.0).collect());
    let greatest =
        modes[*order.first().ok_or_else(|| Failure::new("no optimum of the fit can be simulated"))?].0;
    let weighty = |at: usize| {
        let (log_weight, mode) = &mut modes[at];
        mode.take().filter(|_| *log_weight > greatest + LEAST_LOG_WEIGHT)
    };
    Ok(order.into_iter().take(MAX_MODES).filter_map(weighty).collect())
}
