//! The trust-region subproblem: the least value of a quadratic model within a ball and within the bounds.
//!
//! Moré and Sorensen's iteration finds the shift λ for which the solution of (H + λI)s = -g has the length of the radius.
//! Parameters that this step takes out of bounds are held there, and the others are solved for again.

use crate::analysis::algebra::{cholesky, dot, norm, quadratic_form, solve_lower, solve_upper};

/// The most times that further parameters are held at their bounds.
const MOST_ROUNDS: usize = 8;
const MOST_FACTORISATIONS: usize = 30;
/// A step is as long as the radius if the ratio of the two is in this range.
const ON_BOUNDARY: std::ops::Range<f64> = 0.8..1.1;
/// A direction in which a whole radius changes the objective by much less than this is not followed.
const NEGLIGIBLE_CHANGE: f64 = 1e-11;
/// The diagonal grows by this part, which outweighs the rounding errors of a singular matrix.
const DIAGONAL_MARGIN: f64 = 1e-13;

/// A quadratic model of the objective around `point`.
pub struct Subproblem<'a> {
    pub point: &'a [f64],
    pub gradient: &'a [f64],
    pub hessian: &'a [f64],
    pub bounds: &'a [[f64; 2]],
    /// For each parameter, the change that has length 1. A parameter with 0 keeps its value.
    pub units: &'a [f64],
    pub radius: f64,
}

#[derive(Clone, Copy)]
pub struct Step {
    /// How much the model falls.
    pub decrease: f64,
    pub length: f64,
}

#[derive(Default)]
pub struct Workspace {
    /// The caller's model.
    pub gradient: Vec<f64>,
    pub hessian: Vec<f64>,
    pub solver: Solver,
}

#[derive(Default)]
pub struct Solver {
    /// The parameters that are solved for.
    free: Vec<usize>,
    step: Vec<f64>,
    /// The model in the free parameters, and in their units.
    matrix: Vec<f64>,
    descent: Vec<f64>,
    factor: Vec<f64>,
    solution: Vec<f64>,
    spare: Vec<f64>,
}

impl Subproblem<'_> {
    fn decrease(&self, step: &[f64]) -> f64 {
        -(dot(self.gradient, step) + 0.5 * quadratic_form(self.hessian, step))
    }

    pub fn length(&self, step: impl Iterator<Item = f64>) -> f64 {
        let in_units = step.zip(self.units).filter(|pair| *pair.1 > 0.0).map(|(change, unit)| change / unit);
        in_units.map(|change| change * change).sum::<f64>().sqrt()
    }

    /// The least and the greatest change of a parameter.
    fn room(&self, index: usize) -> [f64; 2] {
        self.bounds[index].map(|bound| bound - self.point[index])
    }

    /// Whether a parameter can move downhill.
    fn is_free(&self, index: usize) -> bool {
        let ([down, up], slope) = (self.room(index), self.gradient[index]);
        self.units[index] > 0.0 && !(down >= 0.0 && slope >= 0.0) && !(up <= 0.0 && slope <= 0.0)
    }
}

impl Solver {
    /// Sets `trial` to the end of the step. `shift` is a first guess at λ, and is left as the next.
    pub fn solve(&mut self, problem: &Subproblem, shift: &mut f64, trial: &mut [f64]) -> Step {
        let n = problem.point.len();
        trial.copy_from_slice(problem.point);
        let mut best = Step { decrease: 0.0, length: 0.0 };
        let mut consider = |step: &[f64]| {
            let decrease = problem.decrease(step);
            if decrease > best.decrease && decrease.is_finite() {
                best = Step { decrease, length: problem.length(step.iter().copied()) };
                for (index, end) in trial.iter_mut().enumerate() {
                    let (bounds, room) = (problem.bounds[index], problem.room(index));
                    // A parameter that reaches a bound must do so exactly.
                    let reached = room.iter().position(|&room| step[index] == room);
                    *end = reached
                        .map_or((problem.point[index] + step[index]).clamp(bounds[0], bounds[1]), |side| {
                            bounds[side]
                        });
                }
            }
        };
        self.free.clear();
        self.free.extend((0..n).filter(|&index| problem.is_free(index)));
        self.cauchy_step(problem);
        consider(&self.step);

        self.step.fill(0.0);
        for _ in 0..MOST_ROUNDS {
            self.free.iter().for_each(|&index| self.step[index] = 0.0);
            let radius = (problem.radius.powi(2) - problem.length(self.step.iter().copied()).powi(2)).sqrt();
            if self.free.is_empty() || radius.is_nan() || radius < 0.01 * problem.radius {
                break;
            }
            self.reduce(problem);
            if !self.solve_in_ball(radius, shift) {
                break;
            }
            let (before, mut solution) = (self.free.len(), self.solution.iter());
            self.free.retain(|&index| {
                let wanted = solution.next().map_or(0.0, |change| change * problem.units[index]);
                let [down, up] = problem.room(index);
                self.step[index] = wanted.max(down).min(up);
                self.step[index] == wanted
            });
            consider(&self.step);
            if self.free.len() == before {
                break;
            }
        }
        best
    }

    /// Sets `step` to the model's minimum along the steepest descent, up to the radius or the first bound.
    fn cauchy_step(&mut self, problem: &Subproblem) {
        self.step.clear();
        self.step.resize(problem.point.len(), 0.0);
        self.free.iter().for_each(|&at| self.step[at] = -problem.gradient[at] * problem.units[at].powi(2));
        let curvature = quadratic_form(problem.hessian, &self.step);
        let mut factor = problem.radius / problem.length(self.step.iter().copied());
        if curvature > 0.0 {
            factor = factor.min(-dot(problem.gradient, &self.step) / curvature);
        }
        for &index in self.free.iter().filter(|&&index| self.step[index] != 0.0) {
            factor = factor.min(problem.room(index)[usize::from(self.step[index] > 0.0)] / self.step[index]);
        }
        self.step.iter_mut().for_each(|change| *change *= factor);
    }

    /// Sets `matrix` and `descent` to the model in the free parameters, after the others have made their `step`.
    fn reduce(&mut self, problem: &Subproblem) {
        let (n, units) = (problem.point.len(), problem.units);
        self.matrix.clear();
        self.descent.clear();
        for &i in &self.free {
            let row = &problem.hessian[i * n..][..n];
            self.matrix.extend(self.free.iter().map(|&j| row[j] * units[i] * units[j]));
            self.descent.push(-(problem.gradient[i] + dot(row, &self.step)) * units[i]);
        }
    }

    /// Sets `solution` to the reduced model's minimum within the radius. Gives false if there is none to be had.
    fn solve_in_ball(&mut self, radius: f64, shift: &mut f64) -> bool {
        let m = self.free.len();
        let least = NEGLIGIBLE_CHANGE / (radius * radius);
        // The shift lies between `low` and `high`, as no eigenvalue is further from 0 than the matrix's norm.
        let (mut low, mut high) = (least, least + norm(&self.descent) / radius + norm(&self.matrix));
        if !high.is_finite() {
            return false;
        }
        let (mut next, mut is_least_tried, mut is_solved) = (shift.max(low).min(high), false, false);
        for _ in 0..MOST_FACTORISATIONS {
            let tried = next;
            is_least_tried |= tried == least;
            next = f64::NAN;
            if self.factorise(m, tried) {
                self.solution.clone_from(&self.descent);
                solve_lower(&self.factor, &mut self.solution);
                solve_upper(&self.factor, &mut self.solution);
                let length = norm(&self.solution);
                (*shift, is_solved) = (tried, true);
                if ON_BOUNDARY.contains(&(length / radius)) || length < radius && tried == least {
                    return true;
                }
                *(if length < radius { &mut high } else { &mut low }) = tried;
                self.spare.clone_from(&self.solution);
                solve_lower(&self.factor, &mut self.spare);
                next = tried + (length / norm(&self.spare)).powi(2) * (length - radius) / radius;
            } else {
                low = tried;
            }
            // In the hard case the interval closes on an eigenvalue, and the shorter step must do.
            if high < 1.05 * low && is_solved {
                break;
            }
            if next <= least && low == least && !is_least_tried {
                next = least;
            } else if !(low < next && next < high) {
                next = low.sqrt() * high.sqrt();
            }
        }
        let excess = (norm(&self.solution) / radius).max(1.0);
        self.solution.iter_mut().for_each(|change| *change /= excess);
        is_solved
    }

    fn factorise(&mut self, m: usize, shift: f64) -> bool {
        self.factor.clone_from(&self.matrix);
        for diagonal in self.factor.iter_mut().step_by(m + 1) {
            *diagonal += DIAGONAL_MARGIN * diagonal.abs() + shift;
        }
        cholesky(&mut self.factor, m)
    }
}
