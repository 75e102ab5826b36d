//! Collects the shapes of a picture, and measures the room that they take.

use plotters_backend::BackendColor;

use crate::model::agents::legend::Colour;
use crate::report::plot::canvas::{FONT_SIZE, POINT, Shape, TEXT_COLOUR, printable};
use crate::report::plot::font;

pub const EM: f64 = FONT_SIZE;
pub const TICK: f64 = 2.5 * POINT as f64;
pub const INK: Colour = [TEXT_COLOUR.0, TEXT_COLOUR.1, TEXT_COLOUR.2];

/// A place on the canvas, with y downwards.
pub type Spot = [f64; 2];

pub struct Sheet {
    pub shapes: Vec<Shape>,
    /// The least and the greatest x, and the same of y, that lines and text reach.
    pub reach: [[f64; 2]; 2],
}

pub fn rounded([x, y]: Spot) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

/// The spot that lies `length` from `from` along a unit vector.
pub fn towards(from: Spot, direction: Spot, length: f64) -> Spot {
    [from[0] + length * direction[0], from[1] + length * direction[1]]
}

pub fn text_width(text: &str) -> f64 {
    font::width(text, EM)
}

fn opaque([red, green, blue]: Colour) -> BackendColor {
    BackendColor { alpha: 1.0, rgb: (red, green, blue) }
}

impl Sheet {
    pub fn new() -> Self {
        Self { shapes: Vec::new(), reach: [[f64::INFINITY, f64::NEG_INFINITY]; 2] }
    }

    fn note(&mut self, spot: Spot) {
        self.reach =
            [0, 1].map(|axis| [self.reach[axis][0].min(spot[axis]), self.reach[axis][1].max(spot[axis])]);
    }

    pub fn line(&mut self, spots: &[Spot], colour: Colour) {
        spots.iter().for_each(|&spot| self.note(spot));
        let points = spots.iter().copied().map(rounded).collect();
        self.shapes.push(Shape::Line { points, width: POINT as u32 / 2, colour: opaque(colour) });
    }

    pub fn polygon(&mut self, spots: &[Spot], colour: Colour) {
        self.shapes.push(Shape::Polygon {
            points: spots.iter().copied().map(rounded).collect(),
            colour: opaque(colour),
        });
    }

    pub fn dot(&mut self, centre: Spot, radius: f64, colour: Colour) {
        self.shapes.push(Shape::Dot {
            centre: rounded(centre),
            radius: radius as u32,
            colour: opaque(colour),
        });
    }

    /// Writes text whose middle is at `centre`. Vertical text reads upwards.
    pub fn text(&mut self, text: &str, centre: Spot, is_vertical: bool) {
        let half = Self::half_size(text, is_vertical);
        [-1.0, 1.0].into_iter().for_each(|side| self.note(towards(centre, half, side)));
        let baseline =
            towards(centre, if is_vertical { [1.0, 0.0] } else { [0.0, 1.0] }, font::CAP_HEIGHT * EM / 2.0);
        self.shapes.push(Shape::Text {
            text: printable(text),
            at: rounded(baseline),
            share: 0.5,
            is_vertical,
        });
    }

    /// Writes text next to `spot`, on the side to which the unit vector `outwards` points.
    pub fn text_beside(&mut self, text: &str, spot: Spot, outwards: Spot, is_vertical: bool) {
        let half = Self::half_size(text, is_vertical);
        let longest = outwards[0].abs().max(outwards[1].abs());
        self.text(text, [0, 1].map(|axis| spot[axis] + half[axis] * outwards[axis] / longest), is_vertical);
    }

    fn half_size(text: &str, is_vertical: bool) -> Spot {
        let (along, across) = (text_width(text) / 2.0, EM / 2.0);
        if is_vertical { [across, along] } else { [along, across] }
    }
}
