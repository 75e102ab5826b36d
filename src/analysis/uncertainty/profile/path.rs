//! One side of a profile: a parameter moves in one direction, and the others are optimised again after each step.
//!
//! Steps are measured in the root of twice the objective's rise, which is linear in the parameter if the likelihood is
//! normal. The secant method on that root finds where the profile meets the threshold.

use super::Survey;
use crate::analysis::algebra::add_multiple;
use crate::analysis::optimiser::{Optimum, Start, Stop};
use crate::analysis::uncertainty::Space;

/// The steps from the optimum to the threshold, where the likelihood is normal.
const STEPS_TO_THRESHOLD: f64 = 6.0;
/// The fewest steps from one bound to the other.
const STEPS_ACROSS: f64 = 16.0;
const MAX_TRIES: u32 = 200;

/// What has ended a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Threshold,
    /// The profile stays below the threshold as far as the parameter's bound.
    Bound,
    /// The profile meets the threshold, but largely because another parameter has reached its bound.
    OtherBound,
    /// The simulation fails beyond the end.
    Failure,
    /// The path or an optimisation ran out of steps, so the true end may lie further out.
    Unfinished,
}

impl End {
    pub fn name(self) -> &'static str {
        match self {
            Self::Threshold => "threshold",
            Self::Bound => "bound",
            Self::OtherBound => "other-bound",
            Self::Failure => "failure",
            Self::Unfinished => "unfinished",
        }
    }
}

/// The confidence region holds the points whose objective is at most `rise` above `optimum`.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub optimum: f64,
    pub rise: f64,
}

impl Threshold {
    /// How closely an end's objective meets the threshold.
    pub fn tolerance(self) -> f64 {
        5e-4 * self.rise
    }

    /// Whether a value is below the threshold by enough to disprove an end.
    pub fn is_well_inside(self, value: f64) -> bool {
        value < self.optimum + 0.99 * self.rise
    }

    /// The root of a value's rise, as a fraction of the threshold's.
    fn root(self, value: f64) -> f64 {
        ((value - self.optimum).max(0.0) / self.rise).sqrt()
    }
}

pub struct Path {
    pub parameter: usize,
    /// -1 or 1.
    pub direction: f64,
    /// Whether the path leads towards the optimum.
    pub is_inward: bool,
    /// The points below the threshold, from the path's origin on.
    pub inside: Vec<Optimum>,
    /// The point that shows the profile to be above the threshold past its end.
    pub beyond: Option<Optimum>,
    pub end: Option<End>,
    threshold: Threshold,
    /// The parameter's value at which the path stops.
    limit: f64,
    /// The change of all parameters for a step of length 1.
    tangent: Vec<f64>,
    /// The length of the next step.
    step: f64,
    /// The length of step that resolves the curve here. A step that aims at the threshold is shorter.
    stride: f64,
    first_stride: f64,
    /// The parameter's entry of [`Space::widths`].
    width: f64,
    /// Where a step has last come down above the threshold. The path tries that value again before it passes it.
    overshoot: Option<f64>,
    /// The steps that were taken back since the last point.
    retreats: u32,
    tries: u32,
}

impl Path {
    /// A path stops at the parameter's bound, or at its best value if it leads there.
    pub(super) fn new(survey: &Survey, origin: Optimum, parameter: usize, direction: f64) -> Self {
        let (Space { limits, widths }, threshold) = (survey.job.space, survey.threshold);
        let centre = survey.best.point[parameter];
        let is_inward = (centre - origin.point[parameter]) * direction > 0.0;
        let limit = if is_inward { centre } else { limits[parameter][usize::from(direction > 0.0)] };
        let covariances = &survey.covariance[parameter * widths.len()..][..widths.len()];
        let (variance, width) = (covariances[parameter], widths[parameter]);
        let stride =
            ((2.0 * threshold.rise * variance).sqrt() / STEPS_TO_THRESHOLD).min(width / STEPS_ACROSS);
        Self {
            parameter,
            direction,
            is_inward,
            end: ((limit - origin.point[parameter]) * direction <= 0.0).then_some(End::Bound),
            inside: vec![origin],
            beyond: None,
            threshold,
            limit,
            tangent: covariances.iter().map(|covariance| direction * covariance / variance).collect(),
            step: stride,
            stride,
            first_stride: stride,
            width,
            overshoot: None,
            retreats: 0,
            tries: 0,
        }
    }

    pub fn last(&self) -> &Optimum {
        &self.inside[self.inside.len() - 1]
    }

    /// The least and the greatest value of the parameter on the path.
    pub fn range(&self) -> [f64; 2] {
        let (first, last) = (self.inside[0].point[self.parameter], self.last().point[self.parameter]);
        [first.min(last), first.max(last)]
    }

    fn length(&self) -> f64 {
        -self.ahead(self.inside[0].point[self.parameter])
    }

    /// How far ahead of the last point a value of the parameter lies.
    fn ahead(&self, value: f64) -> f64 {
        (value - self.last().point[self.parameter]) * self.direction
    }

    pub fn is_at_threshold(&self) -> bool {
        let Threshold { optimum, rise } = self.threshold;
        (self.last().value - optimum - rise).abs() <= self.threshold.tolerance()
    }

    pub fn fraction_done(&self) -> f64 {
        let way = self.length() / (self.length() + self.ahead(self.limit));
        if self.end.is_some() { 1.0 } else { 0.9 * way.max(self.threshold.root(self.last().value)) }
    }

    /// Where the optimiser starts for the next point, or None once the path has ended.
    pub fn next_start(&self) -> Option<Start> {
        if self.end.is_some() {
            return None;
        }
        let mut point = self.last().point.clone();
        let stop = self.overshoot.unwrap_or(self.limit);
        let (room, here) = (self.ahead(stop), point[self.parameter]);
        add_multiple(&mut point, self.step.min(room), &self.tangent);
        point[self.parameter] = if self.step < room { here + self.direction * self.step } else { stop };
        Some(Start { point, fixed: Some(self.parameter) })
    }

    /// Takes the optimum that was found from [`Path::next_start`].
    pub fn take(&mut self, found: Optimum) {
        let threshold = self.threshold;
        let (position, root) = (found.point[self.parameter], threshold.root(found.value));
        let (length, last_root) = (self.ahead(position), threshold.root(self.last().value));
        let slope = (root - last_root) / length;
        if found.value > threshold.optimum + threshold.rise + threshold.tolerance() {
            if self.is_at_threshold() || length <= (1e-4 * self.length()).max(1e-6 * self.first_stride) {
                return self.finish(found);
            }
            // At a jump the secant hardly moves, so halving takes over.
            let longest = if self.retreats == 0 { 0.99 } else { 0.5 };
            let secant = if root.is_finite() { (1.0 - last_root) / (root - last_root) } else { 0.5 };
            (self.step, self.overshoot) = (length * secant.clamp(0.1, longest), Some(position));
            self.retreats += 1;
        } else if (root - last_root) * STEPS_TO_THRESHOLD > 2.5 && self.retreats < 2 {
            self.stride = 1.0 / (STEPS_TO_THRESHOLD * slope);
            self.step = self.stride;
            self.retreats += 1;
        } else if length > 0.0 {
            // Over a very short step, the change of the other parameters is mostly the optimiser's error.
            if length > 0.01 * self.stride {
                let changes = found.point.iter().zip(&self.last().point);
                self.tangent = changes.map(|(new, old)| (new - old) / length).collect();
            }
            self.inside.push(found);
            // Towards an infinite bound, the steps grow without limit.
            let longest = (self.width / STEPS_ACROSS).max(self.length() - self.width);
            self.stride = (3.0 * self.stride).min(longest).min(1.0 / (STEPS_TO_THRESHOLD * slope.abs()));
            let aims = slope > 0.0 && !self.is_at_threshold();
            self.step = if aims { self.stride.min((1.0 - root) / slope) } else { self.stride };
            self.overshoot = self.overshoot.filter(|&at| self.ahead(at) > 0.0 && !self.is_at_threshold());
            self.retreats = 0;
            self.end = (position == self.limit).then_some(End::Bound);
        } else {
            self.step *= 4.0;
        }
        self.tries += 1;
        self.end = self.end.or((self.tries == MAX_TRIES).then_some(End::Unfinished));
    }

    fn finish(&mut self, beyond: Optimum) {
        let decisive = if self.is_at_threshold() { self.last() } else { &beyond };
        self.end = Some(match decisive.stop {
            Stop::Failed => End::Failure,
            Stop::Iterations => End::Unfinished,
            _ => End::Threshold,
        });
        self.beyond = Some(beyond);
    }
}
