//! One start on its way down.
//!
//! Its model has the Gauss-Newton matrix for a Hessian. Where residuals are large that matrix misjudges the curvature,
//! so a quasi-Newton correction to it is kept, and is used while it predicts the objective better.

use std::io::{self, Read, Write};

use bytemuck::{Pod, Zeroable, cast_slice};

use super::subproblem::{Step, Subproblem, Workspace};
use super::tether::Tether;
use super::{Optimum, Start, Stop};
use crate::analysis::algebra::{add_multiple, dot, quadratic_form};
use crate::results::shards::records;

/// Steps are measured in units of this part of a parameter's range.
const UNIT: f64 = 0.1;
const FIRST_RADIUS: f64 = 1.0;
/// The radius shrinks if a step gains less than the first of these parts of its promise, and grows above the second.
const GAINS: [f64; 2] = [0.25, 0.75];
const MOST_DETOURS: u8 = 2;
/// A step that promised less than this may have failed from the solver's errors alone, and gets no detour.
const LEAST_FOR_DETOUR: f64 = 1e-4;
/// A start that ends has converged if a step of this radius promises less than `CONVERGED_DECREASE`.
const CONVERGED_RADIUS: f64 = 0.01;
const CONVERGED_DECREASE: f64 = 1e-2;

#[derive(Clone, Copy)]
pub(super) struct Evaluation<'a> {
    pub value: f64,
    pub gradient: &'a [f64],
    pub matrix: &'a [f64],
}

pub struct Descent {
    /// The last point that was accepted. Its gradient and matrices are empty until it has been evaluated.
    point: Vec<f64>,
    gradient: Vec<f64>,
    gauss_newton: Vec<f64>,
    /// An estimate of the Hessian minus the Gauss-Newton matrix.
    correction: Vec<f64>,
    /// For each parameter, the change that has length 1, or 0 if the parameter is fixed.
    units: Vec<f64>,
    /// The point that is evaluated next.
    trial: Vec<f64>,
    pub tether: Tether,
    state: State,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    value: f64,
    initial_value: f64,
    tolerance: f64,
    radius: f64,
    /// The last subproblem's λ.
    shift: f64,
    /// The decrease that the step to `trial` promises, and the step's length.
    promised: f64,
    length: f64,
    iterations: u32,
    /// 1 while the model includes the correction.
    is_corrected: u8,
    /// How often the trial point has moved on since a step was last judged.
    detours: u8,
    /// 0, or the place in [`Stop::ALL`] counted from 1.
    stop: u16,
}

impl Descent {
    pub fn new(Start { mut point, fixed }: Start, bounds: &[[f64; 2]], tolerance: f64) -> Self {
        let mut units = Vec::with_capacity(bounds.len());
        for (value, &[lower, upper]) in point.iter_mut().zip(bounds) {
            *value = value.clamp(lower, upper);
            units.push(if (upper - lower).is_finite() {
                UNIT * (upper - lower)
            } else {
                value.abs().max(1.0)
            });
        }
        fixed.into_iter().for_each(|index| units[index] = 0.0);
        let (value, radius) = (f64::INFINITY, FIRST_RADIUS);
        let state = State { value, initial_value: value, tolerance, radius, ..State::zeroed() };
        let (gradient, gauss_newton, correction) = Default::default();
        let tether = Tether { centre: point.clone(), strength: 0.0 };
        Self { trial: point.clone(), point, gradient, gauss_newton, correction, units, tether, state }
    }

    pub fn trial(&self) -> &[f64] {
        &self.trial
    }

    pub fn point(&self) -> &[f64] {
        &self.point
    }

    pub fn value(&self) -> f64 {
        self.state.value
    }

    pub fn iterations(&self) -> u32 {
        self.state.iterations
    }

    pub fn set_tolerance(&mut self, tolerance: f64) {
        self.state.tolerance = tolerance;
    }

    pub fn end(&mut self, stop: Stop) {
        self.state.stop = stop as u16 + 1;
    }

    pub fn has_ended(&self) -> bool {
        self.state.stop != 0
    }

    /// Given once the descent has ended.
    pub fn optimum(&self) -> Option<Optimum> {
        let State { value, initial_value, iterations, stop, .. } = self.state;
        let stop = *Stop::ALL.get(usize::from(stop).checked_sub(1)?)?;
        Some(Optimum { point: self.point.clone(), value, initial_value, iterations, stop })
    }

    /// Takes the evaluation of the trial point, and chooses the next or ends.
    pub(super) fn advance(
        &mut self,
        at_trial: Evaluation,
        bounds: &[[f64; 2]],
        max_iterations: u32,
        workspace: &mut Workspace,
    ) {
        let is_finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let is_usable =
            at_trial.value.is_finite() && is_finite(at_trial.gradient) && is_finite(at_trial.matrix);
        if self.state.value.is_finite() {
            self.state.iterations += 1;
            if is_usable
                && self.state.iterations < max_iterations
                && self.make_detour(at_trial, bounds, workspace)
            {
                return;
            }
            self.state.detours = 0;
            match is_usable {
                true => self.judge(at_trial),
                false => self.state.radius = 0.25 * self.state.length,
            }
        } else if is_usable {
            self.state.initial_value = at_trial.value;
            self.correction = vec![0.0; at_trial.matrix.len()];
            self.accept(at_trial);
        } else {
            return self.end(Stop::Failed);
        }

        self.tether.fade();
        if self.state.iterations >= max_iterations / 2 {
            self.tether.strength = 0.0;
        }
        let least = self.state.tolerance.max(8.0 * f64::EPSILON * self.state.value.abs());
        let mut step = self.propose(self.state.radius, bounds, workspace);
        while self.tether.slacken(step.decrease - least) {
            step = self.propose(self.state.radius, bounds, workspace);
        }
        if step.decrease <= least && self.state.is_corrected == 1 {
            self.state.is_corrected = 0;
            step = self.propose(self.state.radius, bounds, workspace);
        }
        (self.state.promised, self.state.length) = (step.decrease, step.length);
        if step.decrease <= least {
            let left = self.propose(CONVERGED_RADIUS, bounds, workspace).decrease;
            self.end(if left < CONVERGED_DECREASE.max(10.0 * least) {
                Stop::Converged
            } else {
                Stop::Stalled
            });
        } else if self.state.iterations >= max_iterations {
            self.end(Stop::Iterations);
        }
    }

    /// How far the trial point lies below the accepted point, with the tether's energy.
    fn decrease(&self, at_trial: Evaluation) -> f64 {
        let [from, to] = [&self.point, &self.trial].map(|point| self.tether.energy(point, &self.units));
        (self.state.value - at_trial.value) + (from - to)
    }

    /// A long step along a curved valley ends on its wall. If the model there promises to make up for that with a shorter
    /// step, this moves the trial point on by that step, and says so.
    fn make_detour(&mut self, at_trial: Evaluation, bounds: &[[f64; 2]], workspace: &mut Workspace) -> bool {
        let (decrease, State { promised, length, mut shift, detours, .. }) =
            (self.decrease(at_trial), self.state);
        if decrease > 0.0 || detours >= MOST_DETOURS || promised < LEAST_FOR_DETOUR {
            return false;
        }
        let (point, units, mut next) = (&self.trial, &self.units, self.trial.clone());
        let Workspace { gradient, hessian, solver } = workspace;
        at_trial.gradient.clone_into(gradient);
        at_trial.matrix.clone_into(hessian);
        self.tether.add_to(point, units, gradient, hessian);
        let problem = Subproblem { point, gradient, hessian, bounds, units, radius: 0.5 * length };
        let is_promising =
            decrease + solver.solve(&problem, &mut shift, &mut next).decrease > GAINS[0] * promised;
        if is_promising {
            (self.trial, self.state.detours) = (next, detours + 1);
        }
        is_promising
    }

    /// Adapts the radius and the model to the outcome of a step, and takes the step if it leads down.
    fn judge(&mut self, at_trial: Evaluation) {
        let step = Vec::from_iter(self.trial.iter().zip(&self.point).map(|(to, from)| to - from));
        let (decrease, slope) = (self.decrease(at_trial), dot(&self.gradient, &step));
        let gain = decrease / self.state.promised;
        if gain < GAINS[0] {
            // A parabola through both values has its minimum at this part of the step.
            let slope = slope + self.tether.slope(&self.point, &self.units, &step);
            let part = 0.5 * slope / (slope + decrease);
            self.state.radius = self.state.length * if part > 0.25 { part.min(0.5) } else { 0.25 };
        } else {
            let growth = if gain > GAINS[1] { 2.0 } else { 1.0 };
            self.state.radius = self.state.radius.max(growth * self.state.length);
        }
        let plain_error =
            self.state.value - at_trial.value + slope + 0.5 * quadratic_form(&self.gauss_newton, &step);
        let corrected_error = plain_error + 0.5 * quadratic_form(&self.correction, &step);
        if (gain - 1.0).abs() > 1.0 - GAINS[1] {
            self.state.is_corrected = u8::from(corrected_error.abs() < 0.5 * plain_error.abs());
        }
        if decrease > 0.0 {
            self.update_correction(&step, at_trial);
            self.accept(at_trial);
        }
    }

    fn accept(&mut self, at_trial: Evaluation) {
        self.state.value = at_trial.value;
        self.point.clone_from(&self.trial);
        at_trial.gradient.clone_into(&mut self.gradient);
        at_trial.matrix.clone_into(&mut self.gauss_newton);
    }

    /// Dennis, Gay and Welsch's update, by which the corrected matrix gives the gradient's change over the last step.
    fn update_correction(&mut self, step: &[f64], at_trial: Evaluation) {
        let n = step.len();
        let change = Vec::from_iter(at_trial.gradient.iter().zip(&self.gradient).map(|(to, from)| to - from));
        let curvature = dot(&change, step);
        let explained =
            |row| 0.5 * (dot(step, &self.gauss_newton[row * n..]) + dot(step, &at_trial.matrix[row * n..]));
        let mut missing = Vec::from_iter((0..n).map(|row| change[row] - explained(row)));
        // The correction shrinks with the residuals.
        let sizing = (dot(&missing, step) / quadratic_form(&self.correction, step)).abs().min(1.0);
        self.correction.iter_mut().for_each(|entry| *entry *= sizing);
        if curvature <= 0.0 {
            return;
        }
        (0..n).for_each(|row| {
            missing[row] = (missing[row] - dot(step, &self.correction[row * n..])) / curvature
        });
        let overlap = dot(&missing, step) / curvature;
        add_multiple(&mut missing, -0.5 * overlap, &change);
        for (row, entries) in self.correction.chunks_exact_mut(n).enumerate() {
            add_multiple(entries, missing[row], &change);
            add_multiple(entries, change[row], &missing);
        }
        if !self.correction.iter().all(|entry| entry.is_finite()) {
            self.correction.fill(0.0);
        }
    }

    /// Sets `trial` to the model's minimum within `radius`.
    fn propose(&mut self, radius: f64, bounds: &[[f64; 2]], workspace: &mut Workspace) -> Step {
        let (point, units, Workspace { gradient, hessian, solver }) = (&self.point, &self.units, workspace);
        gradient.clone_from(&self.gradient);
        hessian.clone_from(&self.gauss_newton);
        if self.state.is_corrected == 1 {
            add_multiple(hessian, 1.0, &self.correction);
        }
        self.tether.add_to(point, units, gradient, hessian);
        let problem = Subproblem { point, gradient, hessian, bounds, units, radius };
        solver.solve(&problem, &mut self.state.shift, &mut self.trial)
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { point, gradient, gauss_newton, correction, units, trial, tether, state } = self;
        let numbers = [cast_slice(std::slice::from_ref(state)), &[tether.strength.to_bits()]].concat();
        let lists = [point, gradient, gauss_newton, correction, units, trial, &tether.centre];
        records::put(out, b'D', &numbers, &lists.map(|list| cast_slice(list)))
    }

    pub fn read(source: &mut impl Read, bounds: &[[f64; 2]]) -> io::Result<Self> {
        let n = bounds.len();
        let [] = records::numbers(source, b'D')?;
        let (state, strength): (State, f64) = (records::take(source)?, records::take(source)?);
        let known = if state.value.is_finite() { n } else { 0 };
        let mut list = |length| match records::list(source)? {
            list if list.len() == length => Ok(list),
            _ => Err(io::Error::from(io::ErrorKind::InvalidData)),
        };
        let (point, gradient, gauss_newton) = (list(n)?, list(known)?, list(known * n)?);
        let (correction, units, trial, centre) = (list(known * n)?, list(n)?, list(n)?, list(n)?);
        let is_possible = usize::from(state.stop) <= Stop::ALL.len()
            && state.iterations < u32::MAX
            && strength.is_finite()
            && is_within(&point, bounds)
            && is_within(&trial, bounds);
        if !is_possible {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(Self {
            point,
            gradient,
            gauss_newton,
            correction,
            units,
            trial,
            tether: Tether { centre, strength },
            state,
        })
    }
}

/// Whether a point has one value for each pair of bounds, and each value lies between its pair.
pub fn is_within(point: &[f64], bounds: &[[f64; 2]]) -> bool {
    point.len() == bounds.len()
        && point.iter().zip(bounds).all(|(value, [lower, upper])| (lower..=upper).contains(&value))
}
