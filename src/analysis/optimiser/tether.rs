//! A pull towards a point, which fades as a descent goes on.
//!
//! A rate constant that one long step has made negligible has no gradient by its logarithm, and would never come back.
//! The tether holds such parameters where they matter until the others have settled. It is added to the objective on the
//! host, so weakening it costs no evaluation.

/// The strength is multiplied by this at each step.
const FADING: f64 = 0.97;
/// The strength is halved once a step promises less than this part of it.
const SETTLED: f64 = 0.05;
/// A weaker tether is cut.
const LEAST_STRENGTH: f64 = 1e-3;

/// A penalty of half `strength` times the squared distance from `centre`, in the descent's units.
pub struct Tether {
    pub centre: Vec<f64>,
    /// The penalty's weight, which is 0 once the tether is cut.
    pub strength: f64,
}

impl Tether {
    pub fn holds(&self) -> bool {
        self.strength > 0.0
    }

    /// For each parameter that is pulled: its place, the energy's curvature, and the distance from the centre.
    fn pulls(&self, point: &[f64], units: &[f64]) -> impl Iterator<Item = (usize, f64, f64)> {
        let pulled = (0..if self.holds() { point.len() } else { 0 }).filter(|&index| units[index] > 0.0);
        pulled.map(|index| (index, self.strength / units[index].powi(2), point[index] - self.centre[index]))
    }

    pub(super) fn energy(&self, point: &[f64], units: &[f64]) -> f64 {
        self.pulls(point, units).map(|(_, curvature, distance)| 0.5 * curvature * distance * distance).sum()
    }

    /// The energy's derivative along `step`.
    pub(super) fn slope(&self, point: &[f64], units: &[f64], step: &[f64]) -> f64 {
        self.pulls(point, units).map(|(index, curvature, distance)| curvature * distance * step[index]).sum()
    }

    pub(super) fn add_to(&self, point: &[f64], units: &[f64], gradient: &mut [f64], hessian: &mut [f64]) {
        for (index, curvature, distance) in self.pulls(point, units) {
            gradient[index] += curvature * distance;
            hessian[index * point.len() + index] += curvature;
        }
    }

    pub(super) fn fade(&mut self) {
        self.weaken(FADING);
    }

    /// Halves the strength, and says so, if the next step promises little.
    pub(super) fn slacken(&mut self, promised: f64) -> bool {
        let is_settled = self.holds() && promised < SETTLED * self.strength;
        if is_settled {
            self.weaken(0.5);
        }
        is_settled
    }

    fn weaken(&mut self, factor: f64) {
        self.strength = Some(factor * self.strength).filter(|&left| left >= LEAST_STRENGTH).unwrap_or(0.0);
    }
}
