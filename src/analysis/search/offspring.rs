//! Where starts begin. Most of a group's later starts lie near the best points that the group has found.
//!
//! In a local optimum most parameters tend to be right, while a few have drifted to where they no longer matter.

use super::{Plan, ranking};
use crate::analysis::optimiser::Tether;
use crate::analysis::random::Stream;

/// Later starts descend from this many optima, or in a large group from half the square root of its starts so far.
const LEAST_ELITE: usize = 6;
/// Starts whose values are closer than this are taken to share an optimum.
const DISTINCT: f64 = 0.1;
/// The part of the later starts that is drawn anew.
const DRAWN: f64 = 0.2;
/// The range of a tether's strength, and the greatest part of the way from the first point to the median of the starts at
/// which its centre lies. No one choice suits all problems, so each start draws its own.
const DRAWN_TETHER: ([f64; 2], f64) = ([0.1, 10.0], 1.0);
const OFFSPRING_TETHER: ([f64; 2], f64) = ([0.01, 3.0], 0.5);

#[derive(Clone, Copy)]
pub(super) struct Parent<'a> {
    pub start: u32,
    pub value: f64,
    pub point: &'a [f64],
}

/// One start for each of the best distinct values, the best first.
pub(super) fn elite(all: Vec<Parent>) -> Vec<Parent> {
    let mut elite = Vec::from_iter(
        ranking(all.iter().map(|parent| (parent.value, parent.start.into()))).map(|place| all[place]),
    );
    elite.dedup_by(|later, earlier| later.value - earlier.value < DISTINCT);
    elite.truncate(LEAST_ELITE.max(all.len().isqrt() / 2));
    elite
}

pub(super) struct Beginning {
    pub parent: Option<u32>,
    pub point: Vec<f64>,
    pub tether: Tether,
}

impl Beginning {
    /// A start that the user has chosen, which has no tether.
    pub fn at(point: &[f64]) -> Self {
        Self { parent: None, point: point.to_vec(), tether: Tether { centre: point.to_vec(), strength: 0.0 } }
    }

    pub fn draw(elite: &[Parent], parameters: usize, plan: &Plan, stream: &mut Stream) -> Self {
        let mut point = Vec::from_iter((0..parameters).map(|index| (plan.quantile)(index, stream.uniform())));
        let parent = (!elite.is_empty() && stream.uniform() > DRAWN).then(|| {
            // The lower of two draws favours the better optima.
            let place = stream.below(elite.len()).min(stream.below(elite.len()));
            let mate = Some(stream.below(elite.len()))
                .filter(|&other| other != place)
                .map(|other| elite[other].point);
            point = vary(elite[place].point, mate, &point, plan, stream);
            elite[place].start
        });
        let (strengths, most_inward) = if parent.is_some() { OFFSPRING_TETHER } else { DRAWN_TETHER };
        let (strength, inward) = (log_uniform(strengths, stream), most_inward * stream.uniform());
        let centre = point
            .iter()
            .enumerate()
            .map(|(index, value)| value + inward * ((plan.quantile)(index, 0.5) - value));
        Self { parent, tether: Tether { centre: centre.collect(), strength }, point }
    }
}

fn log_uniform([least, most]: [f64; 2], stream: &mut Stream) -> f64 {
    least * libm::pow(most / least, stream.uniform())
}

/// A point near `parent`, in one of five ways. `mate` is another optimum, and `drawn` a new draw.
fn vary(parent: &[f64], mate: Option<&[f64]>, drawn: &[f64], plan: &Plan, stream: &mut Stream) -> Vec<f64> {
    let (mut point, mate, n) = (parent.to_vec(), mate.unwrap_or(drawn), parent.len());
    match stream.below(5) {
        // Up to half of the parameters are drawn anew.
        0 => {
            for _ in 0..log_uniform([1.0, (0.5 * n as f64).max(1.0)], stream).round() as usize {
                let index = stream.below(n);
                point[index] = drawn[index];
            }
        }
        // All move by a part of the difference between two draws.
        1 => {
            let part = log_uniform([0.07, 0.5], stream);
            (0..n).for_each(|index| {
                point[index] += part * (drawn[index] - (plan.quantile)(index, stream.uniform()))
            });
        }
        // Some take the mate's values.
        2 => (0..n).filter(|_| stream.uniform() < 0.4).for_each(|index| point[index] = mate[index]),
        // Each moves a part of the way to the mate's value.
        3 => (0..n).for_each(|index| point[index] += stream.uniform() * (mate[index] - point[index])),
        // Many parameters in the outer tenths of their ranges are drawn anew, and the others move a little.
        _ => {
            let chance = 0.3 + 0.7 * stream.uniform();
            for (index, value) in point.iter_mut().enumerate() {
                let is_extreme = !((plan.quantile)(index, 0.1)..(plan.quantile)(index, 0.9)).contains(value);
                *value += (drawn[index] - *value)
                    * if is_extreme && stream.uniform() < chance { 1.0 } else { 0.05 };
            }
        }
    }
    point
}
