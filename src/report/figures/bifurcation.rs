//! The steady states of a sweep: their branches along one parameter, or their number over two.

use super::{figure, is_geometric, map, panel, swept_axis};
use crate::report::figure::{Axis, Curves, Dashes, Figure, Marks, Panel, finite_range};
use crate::report::recording::Recording;
use crate::report::steady::{MAX_DIAGRAMS, SetStates, SteadyRecord, SteadyState};

/// The most parameters that get a scatter plot.
const MAX_PARAMETERS: usize = 4;

/// States along a branch, each with the value of the parameter.
type Branch<'a> = Vec<(f64, &'a SteadyState)>;

pub fn diagram(recording: &Recording, record: &SteadyRecord) -> Option<Figure> {
    let (swept, all_series) = (&recording.layout.swept, &recording.series_index.all);
    let series = &all_series[..all_series.len().min(MAX_DIAGRAMS)];
    let distinct = |axis: usize| {
        let mut values: Vec<f64> = record.sets.iter().map(|set| set.swept[axis]).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        (axis, values)
    };
    let axes: Vec<_> = (0..swept.len()).map(distinct).filter(|axis| axis.1.len() > 1).collect();
    let is_line = axes.len() == 1;
    let mut panels = Vec::new();
    if let [x, y] = &axes[..]
        && x.1.len() * y.1.len() < 2 * record.sets.len()
    {
        panels.push(stable_counts(record, swept, [x, y]));
    } else {
        for (axis, values) in axes.iter().take(MAX_PARAMETERS) {
            let branches = if is_line { branches(record, *axis) } else { points(record, *axis) };
            for (place, name) in series.iter().map(|series| &series.name).enumerate() {
                let (x, curves) =
                    (Axis { log: is_geometric(values), ..Axis::of(&swept[*axis]) }, curves(&branches, place));
                panels.push(match is_line {
                    true => panel(name, x, Axis::of(name), Marks::Lines(curves)),
                    false => panel(
                        &format!("{name} against {}", swept[*axis]),
                        x,
                        Axis::of(name),
                        Marks::Points(curves),
                    ),
                });
            }
        }
    }
    let (shown, failed) = (record.sets.len(), record.sets.iter().filter(|set| set.states.is_empty()).count());
    let omissions = [
        ((shown as u64) < record.seen)
            .then(|| format!("Only {shown} of {} parameter sets are shown, evenly spread.", record.seen)),
        (series.len() < all_series.len())
            .then(|| format!("Only the first {MAX_DIAGRAMS} columns are shown. --select chooses others.")),
        (axes.len() > MAX_PARAMETERS)
            .then(|| format!("Only the first {MAX_PARAMETERS} parameters are shown.")),
        (failed > 0).then(|| {
            format!("{failed} of the parameter sets have no steady state in the table, and are left blank.")
        }),
    ];
    let note = "Lines join the nearest states of neighbouring sets. A fold lies up to one step of the sweep beyond the place where it is drawn.";
    (failed < shown).then(|| {
        figure("bifurcation", "Bifurcation diagram", "Series", panels).note(is_line, note).omitting(omissions)
    })
}

fn stable_counts(record: &SteadyRecord, swept: &[String], axes: [&(usize, Vec<f64>); 2]) -> Panel {
    const NAME: &str = "stable states";
    let mut cells = vec![vec![f64::NAN; axes[0].1.len()]; axes[1].1.len()];
    for set in record.sets.iter().filter(|set| !set.states.is_empty()) {
        let [x, y] = axes.map(|(axis, values)| values.partition_point(|&value| value < set.swept[*axis]));
        cells[y][x] = set.states.iter().filter(|state| state.is_stable).count() as f64;
    }
    let [x, y] = axes.map(|(axis, values)| swept_axis(&swept[*axis], values));
    map(NAME, NAME, x, y, cells)
}

/// Each state as a branch of its own.
fn points(record: &SteadyRecord, axis: usize) -> Vec<Branch<'_>> {
    record
        .sets
        .iter()
        .flat_map(|set| set.states.iter().map(move |state| vec![(set.swept[axis], state)]))
        .collect()
}

/// Joins the states of neighbouring sets, the nearest first. Of those that are left, a stable and an unstable one of the
/// same set are joined as a fold.
fn branches(record: &SteadyRecord, axis: usize) -> Vec<Branch<'_>> {
    let mut sets: Vec<&SetStates> = record.sets.iter().collect();
    tiny_sort::stable::sort_by(&mut sets, |a, b| a.swept[axis].total_cmp(&b.swept[axis]));
    let all = || record.sets.iter().flat_map(|set| &set.states);
    let span = |place: usize| {
        finite_range(all().map(|state| state.values[place])).map_or(0.0, |(low, high)| high - low)
    };
    let spans: Vec<f64> = (0..all().next().map_or(0, |state| state.values.len())).map(span).collect();
    let distance = |a: &SteadyState, b: &SteadyState| {
        let squares =
            a.values.iter().zip(&b.values).zip(&spans).map(|((a, b), span)| ((a - b) / span).powi(2));
        squares.filter(|square| square.is_finite()).sum::<f64>()
    };
    /// The factor on the squared distance between states that differ in stability.
    const RELUCTANCE: f64 = 4.0;

    // `open` has the branch of each state of the set before.
    let (mut branches, mut open) = (Vec::<Branch>::new(), Vec::new());
    for (place, set) in sets.iter().enumerate() {
        let before = sets[place.saturating_sub(1)];
        let old = &before.states[..open.len()];
        let links = nearest_pairs(old.len(), set.states.len(), &|a, b| {
            let (a, b) = (&old[a], &set.states[b]);
            Some(distance(a, b) * if a.is_stable == b.is_stable { 1.0 } else { RELUCTANCE })
        });
        for (side, set) in [before, set].into_iter().enumerate().filter(|_| !links.is_empty()) {
            let is_loose = |state: usize| links.iter().all(|link| link[side] != state);
            let folds = nearest_pairs(set.states.len(), set.states.len(), &|a, b| {
                let is_fold =
                    is_loose(a) && is_loose(b) && set.states[a].is_stable && !set.states[b].is_stable;
                is_fold.then(|| distance(&set.states[a], &set.states[b]))
            });
            branches.extend(
                folds.iter().map(|ends| ends.map(|end| (set.swept[axis], &set.states[end])).to_vec()),
            );
        }
        let mut next = Vec::new();
        for (index, state) in set.states.iter().enumerate() {
            let branch =
                links.iter().find(|link| link[1] == index).map_or(branches.len(), |link| open[link[0]]);
            branches.resize(branches.len().max(branch + 1), Vec::new());
            branches[branch].push((set.swept[axis], state));
            next.push(branch);
        }
        open = next;
    }
    branches
}

/// Pairs of an index below `left` and one below `right`, each used once. Those with no `distance` cannot be paired.
fn nearest_pairs(
    left: usize,
    right: usize,
    distance: &dyn Fn(usize, usize) -> Option<f64>,
) -> Vec<[usize; 2]> {
    let all = (0..left).flat_map(|a| (0..right).filter_map(move |b| Some(([a, b], distance(a, b)?))));
    let (mut candidates, mut pairs): (Vec<_>, _) = (all.collect(), Vec::new());
    while let Some(&(pair, _)) = candidates.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
        candidates.retain(|(other, _)| other[0] != pair[0] && other[1] != pair[1]);
        pairs.push(pair);
    }
    pairs
}

/// The stable and the unstable parts of the branches, for one series. A step between the two counts as unstable.
fn curves(branches: &[Branch], series: usize) -> Curves {
    let mut curves = Curves::default();
    for (name, is_stable) in [("stable", true), ("unstable", false)] {
        let (mut x, mut y) = (Vec::new(), Vec::new());
        for branch in branches {
            let is_own = |place: usize| branch.get(place).is_some_and(|point| point.1.is_stable == is_stable);
            let is_drawn = |&place: &usize| {
                is_own(place) || !is_stable && (is_own(place + 1) || is_own(place.wrapping_sub(1)))
            };
            for place in (0..branch.len()).filter(is_drawn) {
                let (at, state) = branch[place];
                let goes_on = place + 1 < branch.len()
                    && is_drawn(&(place + 1))
                    && (is_own(place) || is_own(place + 1));
                let points = [(at, state.values[series]), (at, f64::NAN)];
                for (at, value) in points.into_iter().take(if goes_on { 1 } else { 2 }) {
                    x.push(at);
                    y.push(value);
                }
            }
        }
        let curve = curves.curve(String::new(), x, y, Vec::new());
        curves.push(name.to_owned(), vec![curve]);
    }
    curves.series[1].dashes = Dashes::Dash;
    curves
}
