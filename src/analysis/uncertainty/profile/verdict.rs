//! From a parameter's paths to its curve, its interval, and whether the data identify it.

use super::Job;
use super::path::{End, Path, Threshold};
use crate::analysis::algebra::quadratic_form;
use crate::analysis::optimiser::Optimum;
use crate::analysis::statistics::order_by;
use crate::analysis::uncertainty::curvature::Curvature;
use crate::diagnostic::Result;

/// A profile is level where it has risen by less than this part of the threshold.
const LEVEL: f64 = 0.002;
/// A flat profile is level over at least this part of its interval. A parabola is level over 4%.
const FLAT_SHARE: f64 = 0.25;
/// An end is blamed on other parameters' bounds if they cause at least this part of its rise.
const BOUND_SHARE: f64 = 0.25;

pub struct Profile {
    pub parameter: usize,
    /// By ascending value of the parameter.
    pub points: Vec<Optimum>,
    /// The least and the greatest value below the threshold, scaled.
    pub interval: [f64; 2],
    pub ends: [End; 2],
    /// The number of separate ranges within the interval that are below the threshold.
    pub ranges: usize,
    pub verdict: Verdict,
    /// The parameters that make up for this one where the data leave it open.
    pub coupled: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Identified,
    /// The optimum is a ridge, along which other parameters make up for any change of this one.
    Flat,
    OpenBelow,
    OpenAbove,
    Open,
    /// No side is known to be open, but an end was not found.
    Undecided,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Identified => "identified",
            Self::Flat => "flat",
            Self::OpenBelow => "open below",
            Self::OpenAbove => "open above",
            Self::Open => "open",
            Self::Undecided => "undecided",
        }
    }
}

/// The path of a parameter that has gone furthest in a direction, and its number. Of equal ones it is the latest.
pub fn outermost(paths: &[Path], parameter: usize, direction: f64) -> (usize, &Path) {
    let reach = |path: &Path| path.last().point[parameter] * direction;
    let own = paths
        .iter()
        .enumerate()
        .filter(|(_, path)| (path.parameter, path.direction) == (parameter, direction));
    // A path that leads towards the optimum may end on it, but never at an interval's end.
    let outward = own.filter(|(_, path)| !path.is_inward);
    outward.max_by(|a, b| reach(a.1).total_cmp(&reach(b.1))).expect("each side has a path")
}

/// The separate ranges of a parameter that its paths cover, in ascending order.
pub fn ranges(paths: &[Path], parameter: usize) -> Vec<[f64; 2]> {
    let all = Vec::from_iter(paths.iter().filter(|path| path.parameter == parameter).map(Path::range));
    let mut merged: Vec<[f64; 2]> = Vec::new();
    for at in order_by(all.iter().map(|one| one[0]).collect()) {
        match merged.last_mut().filter(|last| all[at][0] <= last[1]) {
            Some(last) => last[1] = last[1].max(all[at][1]),
            None => merged.push(all[at]),
        }
    }
    merged
}

pub fn judge(job: &Job, threshold: Threshold, best: &Optimum, paths: &[Path]) -> Result<Vec<Profile>> {
    let sides = |parameter| [-1.0, 1.0].map(|direction| outermost(paths, parameter, direction).1);
    let mut points = vec![&best.point[..]];
    points.extend(
        job.parameters.iter().flat_map(|&parameter| sides(parameter).map(|path| &path.last().point[..])),
    );
    let curvatures = Curvature::at(job.objective, &points)?;
    let mut profiles = Vec::new();
    for (&parameter, at_ends) in job.parameters.iter().zip(curvatures[1..].chunks(2)) {
        let (sides, points) = (sides(parameter), envelope(paths, parameter, threshold));
        let always_held = held_by_bounds(job, parameter, &best.point, &curvatures[0], &[]).0;
        let (mut ends, mut coupled) = (sides.map(|path| path.end.unwrap_or(End::Unfinished)), Vec::new());
        for side in 0..2 {
            let (held, cost) =
                held_by_bounds(job, parameter, &sides[side].last().point, &at_ends[side], &always_held);
            if ends[side] == End::Threshold && cost > BOUND_SHARE * threshold.rise {
                ends[side] = End::OtherBound;
                coupled.extend(held);
            }
        }
        let interval = sides.map(|path| path.last().point[parameter]);
        let is_level = |known: &Optimum| known.value - best.value < LEVEL * threshold.rise;
        // The level stretch is the one around the optimum, as two separate optima may be equally good.
        let centre = points.partition_point(|known| known.point[parameter] < best.point[parameter]);
        let first = points[..centre].iter().rposition(|known| !is_level(known)).map_or(0, |at| at + 1);
        let count = points[first..].iter().take_while(|known| is_level(known)).count();
        let level = &points[first..][..count];
        let length = level.last().map_or(0.0, |last| last.point[parameter] - level[0].point[parameter]);
        let is_level_to_bound = [0, 1].map(|side| {
            ends[side] == End::OtherBound || (ends[side] == End::Bound && is_level(sides[side].last()))
        });
        let is_flat = length >= FLAT_SHARE * (interval[1] - interval[0])
            && (is_level_to_bound == [true; 2] || ends == [End::Threshold; 2] && length > 0.0);
        let verdict = match ends.map(|end| matches!(end, End::Bound | End::OtherBound)) {
            _ if is_flat => Verdict::Flat,
            [true, true] => Verdict::Open,
            [true, false] => Verdict::OpenBelow,
            [false, true] => Verdict::OpenAbove,
            _ if ends == [End::Threshold; 2] => Verdict::Identified,
            _ => Verdict::Undecided,
        };
        if is_flat {
            coupled.extend(moving_along(level, &job.space.widths));
        }
        let coupled =
            (0..best.point.len()).filter(|other| *other != parameter && coupled.contains(other)).collect();
        let ranges = ranges(paths, parameter).len();
        profiles.push(Profile { parameter, points, interval, ends, ranges, verdict, coupled });
    }
    Ok(profiles)
}

/// The parameters that are pressed against their bounds at a point of a profile, other than those in `ignored`, and
/// an estimate of what the objective would fall by without those bounds.
fn held_by_bounds(
    job: &Job,
    profiled: usize,
    point: &[f64],
    curvature: &Curvature,
    ignored: &[usize],
) -> (Vec<usize>, f64) {
    let (n, widths) = (point.len(), &job.space.widths);
    let is_pressed = |&i: &usize| {
        let (slope, [lower, upper]) = (curvature.gradient[i], job.objective.bounds()[i]);
        let gap = if slope > 0.0 { point[i] - lower } else { upper - point[i] };
        i != profiled && !ignored.contains(&i) && gap <= 1e-6 * widths[i]
    };
    let mut held = Vec::from_iter((0..n).filter(is_pressed));
    if held.is_empty() {
        return (held, 0.0);
    }
    let (covariance, mut forces) = (curvature.covariance_without_bounds(profiled, widths), vec![0.0; n]);
    held.retain(|&i| 0.5 * curvature.gradient[i].powi(2) * covariance[i * n + i] > 0.02 * job.rise);
    held.iter().for_each(|&i| forces[i] = curvature.gradient[i]);
    (held, 0.5 * quadratic_form(&covariance, &forces))
}

/// The parameters that change steadily along some points of a profile.
fn moving_along<'a>(points: &'a [Optimum], widths: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
    (0..widths.len()).filter(move |&i| {
        let changes = || points.windows(2).map(move |pair| pair[1].point[i] - pair[0].point[i]);
        let net = changes().sum::<f64>().abs();
        net > 0.01 * widths[i] && net > 0.95 * changes().map(f64::abs).sum::<f64>()
    })
}

/// The points of a parameter's paths in ascending order, without those above another path.
fn envelope(paths: &[Path], parameter: usize, threshold: Threshold) -> Vec<Optimum> {
    let own = Vec::from_iter(paths.iter().filter(|path| path.parameter == parameter));
    let is_undercut = |known: &Optimum| {
        own.iter().flat_map(|path| path.inside.windows(2)).any(|pair| {
            let (from, to) = (pair[0].point[parameter], pair[1].point[parameter]);
            let part = (known.point[parameter] - from) / (to - from);
            let between = pair[0].value + part * (pair[1].value - pair[0].value);
            (0.0..=1.0).contains(&part) && between < known.value - 0.01 * threshold.rise
        })
    };
    let all = own.iter().flat_map(|path| path.inside.iter().chain(&path.beyond));
    let kept = Vec::from_iter(all.filter(|known| known.value.is_finite() && !is_undercut(known)));
    let ascending = order_by(kept.iter().map(|one| one.point[parameter]).collect());
    let mut points = Vec::from_iter(ascending.into_iter().map(|at| kept[at].clone()));
    points.dedup_by(|later, earlier| later.point[parameter] == earlier.point[parameter]);
    points
}
