//! The agents of some steps, kept for pictures, and the box and the radius that suit them all.

use super::space::Space;
use crate::diagnostic::numbers::rounded;
use crate::model::agents::Row;
use crate::report::figure::Axis;
use crate::report::tissue::{Bounds, Extent, Limited, Point, Scene};

/// How many agents are sampled to estimate the distance between nearest neighbours.
const SAMPLES: usize = 101;
/// Where the axes are no lengths, each is drawn this long, and agents have a radius within this range.
const SIDES: [f64; 3] = [1.0, 0.75, 0.75];
const MARKER_RADIUS: [f64; 2] = [0.004, 0.008];

/// What is drawn of one step.
#[derive(Clone)]
pub struct Frame {
    pub step: u64,
    /// The number of continuous agents. `spheres` holds only the agents within the axes' limits.
    pub count: usize,
    pub spheres: Vec<Point>,
    /// The width of the grid, and the values of its cells row by row.
    pub grid: Option<(u32, Vec<f32>)>,
    /// How many agents have a position that is not finite.
    pub lost: usize,
}

impl Frame {
    /// `lists` holds the agents' rows, for each list of one type and state.
    pub fn of(scene: &Scene, step: u64, lists: &[Vec<u8>]) -> Self {
        let mut frame = Self { step, count: 0, spheres: Vec::new(), grid: None, lost: 0 };
        for (number, (list, rows)) in scene.model.lists().zip(lists).enumerate() {
            let agent = &scene.model.agents[list.agent];
            match agent.width {
                _ if !scene.draws(agent) || rows.is_empty() => {}
                None => {
                    frame.count += rows.len() / Row::of(&agent.variables).bytes;
                    scene.add_points((number, agent), rows, 1, &mut frame.spheres);
                }
                Some(width) if frame.grid.is_none() => {
                    let mut cells = Vec::new();
                    scene.add_points((number, agent), rows, 1, &mut cells);
                    frame.grid = Some((width, cells.iter().map(|cell| cell[3]).collect()));
                }
                Some(_) => {}
            }
        }
        frame.lost = frame.spheres.len();
        frame.spheres.retain(|point| point[..3].iter().all(|at| at.is_finite()));
        frame.lost -= frame.spheres.len();
        frame
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.spheres[..]) + size_of_val(self.cells())
    }

    pub fn cells(&self) -> &[f32] {
        self.grid.as_ref().map_or(&[], |grid| &grid.1)
    }
}

pub struct Geometry {
    pub space: Space,
    /// The radius of an agent, in the units that [`Space::scale`] multiplies.
    pub radius: f64,
    pub ground: Extent,
}

impl Geometry {
    /// Adds to `notes` what it has had to assume.
    pub fn of(scene: &Scene, frames: &[&Frame], notes: &mut Vec<String>) -> Self {
        let (style, width) = (&scene.style, frames.iter().find_map(|frame| Some(frame.grid.as_ref()?.0)));
        let is_whole = !scene.has_spheres() && style.grid_extent.is_none();
        let axes = scene.labels().map(|label| Axis { label, whole: is_whole, ..Axis::default() });
        if let Some(ground @ [x, y]) = scene.known_extent(width.unwrap_or(1)).filter(|_| !scene.has_spheres())
        {
            return Self { space: Space::new([x, y, [0.0; 2]], axes, [1.0; 3], None), radius: 0.0, ground };
        }
        let mut spanned: Bounds = [[f64::INFINITY, f64::NEG_INFINITY]; 3];
        frames.iter().for_each(|frame| Scene::widen(&mut spanned, &frame.spheres));
        let limits = scene.axes.each_ref().map(|name| Limited::of(&style.axes, name));
        let extent = width.and_then(|width| scene.likely_extent(width, &spanned));
        let mut bounds = [0, 1, 2].map(|axis| {
            let own = Some(spanned[axis]).filter(|[low, high]| low <= high).unwrap_or([0.0; 2]);
            Limited::apply(limits[axis], extent.and_then(|extent| extent.get(axis).copied()).unwrap_or(own))
        });
        let is_flat = bounds[2][0] == bounds[2][1] && style.camera.is_none();

        let sides = bounds.map(|[low, high]| high - low);
        let stretch = [0, 1, 2]
            .map(|axis| if scene.is_space || sides[axis] == 0.0 { 1.0 } else { SIDES[axis] / sides[axis] });
        let longest = |bounds: Bounds| {
            (0..3).map(|axis| (bounds[axis][1] - bounds[axis][0]) * stretch[axis]).fold(0.0, f64::max)
        };
        let crowd =
            frames.iter().map(|frame| &frame.spheres[..]).max_by_key(|all| all.len()).unwrap_or_default();
        let estimate = || {
            let guesses = [estimate_spacing(crowd, stretch, longest(spanned)) / 2.0, longest(bounds) / 48.0];
            let radius = guesses.into_iter().find(|&radius| radius > 0.0).unwrap_or(0.5);
            if scene.is_space { radius } else { radius.clamp(MARKER_RADIUS[0], MARKER_RADIUS[1]) }
        };
        let radius = style.radius.unwrap_or_else(estimate);
        for axis in 0..3 {
            // An axis without a scale of its own is as long as the others, though all its values are the same.
            let margin =
                if scene.is_space || sides[axis] > 0.0 { radius / stretch[axis] } else { SIDES[axis] / 2.0 };
            let [low, high] = if axis < 2 && extent.is_some() { spanned[axis] } else { bounds[axis] };
            // Far from 0, a small margin would be rounded away.
            let margin = margin.max(1e-9 * bounds[axis][0].abs());
            bounds[axis] = [bounds[axis][0].min(low - margin), bounds[axis][1].max(high + margin)];
        }
        let ground = extent.unwrap_or([bounds[0], bounds[1]]);
        if width.is_some_and(|width| scene.known_extent(width).is_none()) {
            let [x, y] = ground.map(|[low, high]| format!("{}:{}", rounded(low), rounded(high)));
            notes.push(format!("The grid is taken to cover {x},{y}. --grid-extent sets that."));
        }
        Self { space: Space::new(bounds, axes, stretch, (!is_flat).then(|| style.angles())), radius, ground }
    }
}

/// The median distance between nearest neighbours, kept within bounds that the `longest` side of the agents' box sets.
fn estimate_spacing(points: &[Point], stretch: [f64; 3], longest: f64) -> f64 {
    let mut nearest = Vec::new();
    for own in points.iter().step_by(points.len().div_ceil(SAMPLES).max(1)) {
        let gap = |other: &Point, axis: usize| f64::from(other[axis] - own[axis]) * stretch[axis];
        let squares =
            points.iter().map(|other| gap(other, 0).powi(2) + gap(other, 1).powi(2) + gap(other, 2).powi(2));
        // The bits of positive numbers have the order of those numbers.
        nearest.extend(squares.filter(|&square| square > 0.0).map(f64::to_bits).min());
    }
    nearest.sort_unstable();
    let median = nearest.get(nearest.len() / 2).map_or(0.0, |&bits| f64::from_bits(bits).sqrt());
    median.max(0.6 * longest / (points.len().max(1) as f64).sqrt()).min(longest / 12.0)
}
