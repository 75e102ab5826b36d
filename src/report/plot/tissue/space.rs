//! The box in which agents are drawn, with its axes. It is seen without perspective, so one scale holds throughout.

use super::sheet::{EM, INK, Sheet, Spot, TICK, text_width, towards};
use crate::model::agents::legend::Colour;
use crate::report::figure::Axis;
use crate::report::plot::axes::AxisScale;
use crate::report::tissue::Bounds;

const WALL: Colour = [247, 248, 250];
const GRID: Colour = [218, 222, 227];

type Vector = [f64; 3];

#[derive(Clone)]
pub struct Space {
    pub bounds: Bounds,
    pub axes: [Axis; 3],
    pub is_flat: bool,
    /// How far a unit of each axis goes to the right, downwards, and towards the viewer.
    basis: [Vector; 3],
    /// The canvas units for each unit of `basis`. `origin` is the spot of the box's least corner.
    pub scale: f64,
    origin: Spot,
}

/// Boxes side by side. The axes at their sides have labels only at the ends of the row.
pub struct RowOfBoxes {
    pub size: Spot,
    /// The distance from one box to the next.
    pub pitch: f64,
    /// From the row's top left corner to the least corner of its first box.
    pub offset: Spot,
}

fn unit([x, y]: Spot) -> Spot {
    [x / x.hypot(y), y / x.hypot(y)]
}

impl Space {
    /// Each axis is drawn `stretch` times its length. Without the camera's azimuth and elevation the box is flat.
    pub fn new(bounds: Bounds, axes: [Axis; 3], stretch: Vector, camera: Option<[f64; 2]>) -> Self {
        let basis = camera.map_or([[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0; 3]], |[azimuth, elevation]| {
            let ((sin_turn, cos_turn), (sin, cos)) = (azimuth.sin_cos(), elevation.sin_cos());
            [
                [cos_turn, sin_turn, 0.0],
                [sin_turn * sin, -cos_turn * sin, -cos],
                [sin_turn * cos, -cos_turn * cos, sin],
            ]
        });
        let basis = basis.map(|row: Vector| [0, 1, 2].map(|axis| row[axis] * stretch[axis]));
        Self { bounds, axes, is_flat: camera.is_none(), basis, scale: 1.0, origin: [0.0; 2] }
    }

    fn along(&self, row: usize, place: Vector) -> f64 {
        let part = |axis: usize| self.basis[row][axis] * (place[axis] - self.bounds[axis][0]);
        part(0) + part(1) + part(2)
    }

    pub fn spot(&self, place: Vector) -> Spot {
        [
            self.origin[0] + self.scale * self.along(0, place),
            self.origin[1] + self.scale * self.along(1, place),
        ]
    }

    pub fn nearness(&self, place: Vector) -> f64 {
        self.along(2, place)
    }

    /// Scales the box so that a row of `columns` boxes and their labels just fits `room`.
    pub fn fit(&mut self, room: Spot, columns: usize) -> RowOfBoxes {
        let length =
            |row: usize| (0..3).map(|axis| (self.basis[row][axis] * self.side(axis)).abs()).sum::<f64>();
        let lengths = [length(0) * columns as f64, length(1)];
        self.scale = (room[0] / lengths[0]).min(room[1] / lengths[1]);
        // The ticks, and so the room that their labels take, depend on the scale.
        for _ in 0..3 {
            let RowOfBoxes { size, .. } = self.row(columns);
            let fitting = |row: usize| self.scale + (room[row] - size[row]) / lengths[row];
            self.scale = fitting(0).min(fitting(1)).min(self.scale).max(self.scale / 4.0);
        }
        self.row(columns)
    }

    fn row(&self, columns: usize) -> RowOfBoxes {
        let [whole, inner] = [true, false].map(|has_labels| {
            let mut sheet = Sheet::new();
            self.draw_walls(&mut sheet);
            self.draw_axes(&mut sheet, [has_labels; 2]);
            sheet.reach
        });
        let ([width, height], pitch) =
            (whole.map(|[least, greatest]| greatest - least), inner[0][1] - inner[0][0] + 0.7 * EM);
        RowOfBoxes {
            size: [width + pitch * (columns - 1) as f64, height],
            pitch,
            offset: whole.map(|ends| -ends[0]),
        }
    }

    /// The same box, with its least corner at `origin`.
    pub fn at(&self, origin: Spot) -> Self {
        Self { origin, ..self.clone() }
    }

    fn side(&self, axis: usize) -> f64 {
        self.bounds[axis][1] - self.bounds[axis][0]
    }

    /// How far a unit of an axis goes on the canvas.
    fn direction(&self, axis: usize) -> Spot {
        [0, 1].map(|row| self.scale * self.basis[row][axis])
    }

    /// The corner at these ends of the axes, but for any of the `moved` axes, which are at the given values.
    fn corner(&self, ends: [usize; 3], moved: &[(usize, f64)]) -> Spot {
        let mut place = [0, 1, 2].map(|axis| self.bounds[axis][ends[axis]]);
        moved.iter().for_each(|&(axis, value)| place[axis] = value);
        self.spot(place)
    }

    /// The end of each axis that is further from the viewer. The floor is always at the lower.
    fn far_ends(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            usize::from(self.is_flat && axis < 2 || self.basis[2][axis] < -1e-9 * self.basis[2][2])
        })
    }

    /// Round values along an axis, far enough apart for their labels.
    fn ticks(&self, axis: usize) -> Vec<(f64, String)> {
        let ([across, down], [low, high]) = (self.direction(axis).map(f64::abs), self.bounds[axis]);
        let length = across.hypot(down) * self.side(axis);
        let ticks = AxisScale::new(&self.axes[axis], (low, high), 0.0, 0.55 * length, false).into_ticks();
        let widest = ticks.iter().map(|tick| text_width(&tick.1)).fold(0.0, f64::max);
        let gap = ticks.get(1).map_or(f64::INFINITY, |second| second.0 - ticks[0].0);
        let stride =
            (((widest + 0.8 * EM) / across).min(1.25 * EM / down) / gap).ceil().clamp(1.0, 99.0) as usize;
        let first = ticks.iter().position(|tick| tick.0 == 0.0).unwrap_or(0) % stride;
        ticks.into_iter().skip(first).step_by(stride).collect()
    }

    /// Draws the floor and the two far walls of a box that is not flat.
    pub fn draw_walls(&self, sheet: &mut Sheet) {
        let far = self.far_ends();
        for [first, second] in [[0, 1], [0, 2], [1, 2]].into_iter().filter(|_| !self.is_flat) {
            let at = |a: usize, b: usize| {
                self.corner(far, &[(first, self.bounds[first][a]), (second, self.bounds[second][b])])
            };
            let outline = [at(0, 0), at(1, 0), at(1, 1), at(0, 1), at(0, 0)];
            sheet.polygon(&outline, WALL);
            sheet.line(&outline, GRID);
            for (axis, other) in [(first, second), (second, first)] {
                for (value, _) in self.ticks(axis) {
                    sheet.line(
                        &self.bounds[other].map(|end| self.corner(far, &[(axis, value), (other, end)])),
                        GRID,
                    );
                }
            }
        }
    }

    /// Draws x and y along the near edges of the floor, and z up the leftmost edge. `labelled` says whether the axes at
    /// the left, and those at the right, have labels.
    pub fn draw_axes(&self, sheet: &mut Sheet, labelled: [bool; 2]) {
        let [x, y, _] = self.far_ends().map(|end| 1 - end);
        let outwards =
            |axis: usize, end: usize| unit(self.direction(axis).map(|part| part * (2.0 * end as f64 - 1.0)));
        self.draw_axis(sheet, 0, [x, y, 0], outwards(1, y), labelled);
        self.draw_axis(sheet, 1, [x, y, 0], outwards(0, x), labelled);
        if self.is_flat {
            sheet.line(&[[0, 1, 0], [1, 1, 0], [1, 0, 0]].map(|ends| self.corner(ends, &[])), INK);
        } else {
            let left = |axis: usize| {
                usize::from(self.basis[0][axis] < 1e-9 * self.basis[2][2] && self.basis[0][axis] != 0.0)
            };
            self.draw_axis(sheet, 2, [left(0), left(1), 0], [-1.0, 0.0], labelled);
        }
    }

    fn draw_axis(
        &self,
        sheet: &mut Sheet,
        axis: usize,
        ends: [usize; 3],
        outwards: Spot,
        labelled: [bool; 2],
    ) {
        let at = |value: f64| self.corner(ends, &[(axis, value)]);
        sheet.line(&self.bounds[axis].map(at), INK);
        let [across, down] = unit(self.direction(axis));
        let side = (down * outwards[0] - across * outwards[1]).signum();
        let (normal, mut clearance) = ([side * down, -side * across], 0.0f64);
        let ticks = self.ticks(axis);
        ticks
            .iter()
            .for_each(|&(value, _)| sheet.line(&[at(value), towards(at(value), outwards, TICK)], INK));
        if normal[0].abs() > 0.6 && !labelled[usize::from(normal[0] > 0.0)] {
            return;
        }
        for (value, label) in ticks {
            sheet.text_beside(
                &label,
                towards(towards(at(value), outwards, TICK), normal, 0.25 * EM),
                normal,
                false,
            );
            clearance = clearance.max(text_width(&label) * normal[0].abs() + EM * normal[1].abs());
        }
        let middle = at(self.bounds[axis][0] + self.side(axis) / 2.0);
        let spot = towards(middle, normal, TICK + clearance + 0.6 * EM);
        sheet.text_beside(&self.axes[axis].label, spot, normal, across.abs() < 1e-6);
    }
}
