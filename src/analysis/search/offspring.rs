//! The first points of a group's later starts, most of which lie near the best points that the group has found.
//!
//! In a local optimum most parameters tend to be right, while a few have drifted to where they no longer matter.

use super::{Plan, ranking};
use crate::analysis::random::Stream;

/// The most optima from which later starts descend.
const ELITE: usize = 6;
/// Starts whose values are closer than this are taken to share an optimum.
const DISTINCT: f64 = 0.1;
/// The part of the later starts that is drawn anew.
const DRAWN: f64 = 0.2;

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
    elite.truncate(ELITE);
    elite
}

/// A first point, with the start from which it descends.
pub(super) fn first_point(
    elite: &[Parent],
    bounds: &[[f64; 2]],
    plan: &Plan,
    stream: &mut Stream,
) -> (Option<u32>, Vec<f64>) {
    let drawn = plan.draw(stream, bounds.len());
    if elite.is_empty() || stream.uniform() < DRAWN {
        return (None, drawn);
    }
    let parent = elite[stream.below(elite.len()).min(stream.below(elite.len()))];
    let mut point = parent.point.to_vec();
    if stream.uniform() < 0.5 {
        let part = 0.1 + 0.3 * stream.uniform();
        let surely = stream.below(point.len());
        for (index, value) in point.iter_mut().enumerate() {
            if index == surely || stream.uniform() < part {
                *value = drawn[index];
            }
        }
    } else {
        let part = 0.1 + 0.3 * stream.uniform();
        point.iter_mut().zip(&drawn).for_each(|(value, drawn)| *value += part * (drawn - *value));
    }
    (Some(parent.start), point)
}
