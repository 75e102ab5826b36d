//! A trust-region method within bounds, for many starts at once. One call of the objective serves a step of each.
//!
//! A start's result depends on that start alone, and not on the batch or the threads.

mod descent;
mod subproblem;
#[cfg(test)]
pub(super) mod tests;
mod tether;

use std::collections::VecDeque;

use rayon::prelude::*;

pub(super) use descent::{Descent, is_within};

use crate::diagnostic::Result;
use crate::engine::{Evaluations, Objective, Order};
use subproblem::Workspace;
pub(super) use tether::Tether;

#[derive(Clone, Copy)]
pub struct Settings {
    /// The most steps that a start may try.
    pub max_iterations: u32,
    /// A start ends once its next step promises to lower the objective by less than this.
    pub tolerance: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_iterations: 1000, tolerance: 1e-8 }
    }
}

pub struct Start {
    /// Scaled. It is moved within the bounds.
    pub point: Vec<f64>,
    /// A parameter that keeps its value.
    pub fixed: Option<usize>,
}

/// Why a start has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// No step lowers the objective although its gradient does not vanish, as at a kink or where simulations fail.
    Stalled,
    /// The start has reached [`Settings::max_iterations`].
    Iterations,
    /// The start was too slow to catch up with a better one.
    Abandoned,
    /// The objective or its gradient is not finite at the start itself.
    Failed,
}

impl Stop {
    pub const ALL: [Self; 5] =
        [Self::Converged, Self::Stalled, Self::Iterations, Self::Abandoned, Self::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Stalled => "stalled",
            Self::Iterations => "max-iterations",
            Self::Abandoned => "abandoned",
            Self::Failed => "failed",
        }
    }
}

/// The best point that a start has found.
#[derive(Clone, Debug, PartialEq)]
pub struct Optimum {
    /// Scaled.
    pub point: Vec<f64>,
    pub value: f64,
    pub initial_value: f64,
    /// The steps that were tried, each at the cost of one evaluation.
    pub iterations: u32,
    pub stop: Stop,
}

/// A queue of starts, of which a batch advances at a time.
pub struct Optimiser<'a> {
    stepper: Stepper<'a>,
    tolerance: f64,
    waiting: VecDeque<(u64, Start)>,
    active: Vec<(u64, Descent)>,
}

impl<'a> Optimiser<'a> {
    pub fn new(objective: &'a dyn Objective, settings: Settings) -> Self {
        let stepper = Stepper::new(objective, settings.max_iterations);
        Self { stepper, tolerance: settings.tolerance, waiting: VecDeque::new(), active: Vec::new() }
    }

    /// `id` comes back with the start's optimum.
    pub fn add(&mut self, id: u64, start: Start) {
        self.waiting.push_back((id, start));
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.active.is_empty()
    }

    /// Refills the batch from the queue and tries one step of each start in it. Gives the starts that have ended.
    pub fn step(&mut self) -> Result<Vec<(u64, Optimum)>> {
        let objective = self.stepper.objective;
        let room = objective.batch_size(Order::GaussNewton).max(1).saturating_sub(self.active.len());
        for (id, start) in self.waiting.drain(..room.min(self.waiting.len())) {
            self.active.push((id, Descent::new(start, objective.bounds(), self.tolerance)));
        }
        self.stepper.advance(self.active.iter_mut().map(|active| &mut active.1).collect())?;
        let mut ended = Vec::new();
        self.active.retain(|(id, descent)| descent.optimum().map(|found| ended.push((*id, found))).is_none());
        Ok(ended)
    }
}

/// Advances any set of descents by one evaluation each.
pub(super) struct Stepper<'a> {
    objective: &'a dyn Objective,
    max_iterations: u32,
    points: Vec<f64>,
    results: Evaluations,
}

impl<'a> Stepper<'a> {
    pub fn new(objective: &'a dyn Objective, max_iterations: u32) -> Self {
        Self { objective, max_iterations, points: Vec::new(), results: Evaluations::default() }
    }

    /// If the objective fails, as when it is cancelled, no descent has changed.
    pub fn advance(&mut self, mut descents: Vec<&mut Descent>) -> Result<()> {
        /// A thread takes at least this many entries of matrices, which outweigh the cost of handing them over.
        const LEAST_SHARE: usize = 2000;
        if descents.is_empty() {
            return Ok(());
        }
        self.points.clear();
        descents.iter().for_each(|descent| self.points.extend_from_slice(descent.trial()));
        self.objective.evaluate(&self.points, Order::GaussNewton, &mut self.results)?;

        let (bounds, results, max_iterations) = (self.objective.bounds(), &self.results, self.max_iterations);
        let n = bounds.len();
        let share = LEAST_SHARE.div_ceil((n * n).max(1));
        descents.par_chunks_mut(share).enumerate().for_each(|(chunk, descents)| {
            let mut workspace = Workspace::default();
            for (descent, at) in descents.iter_mut().zip(chunk * share..) {
                let evaluation = descent::Evaluation {
                    value: results.values[at],
                    gradient: &results.gradients[at * n..][..n],
                    matrix: &results.matrices[at * n * n..][..n * n],
                };
                descent.advance(evaluation, bounds, max_iterations, &mut workspace);
            }
        });
        Ok(())
    }
}
