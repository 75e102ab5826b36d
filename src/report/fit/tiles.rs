//! Figures whose panels stand side by side, and mix lines with points. `templates/report/web/tiles.js` declares the same
//! types.

use serde::Serialize;

use crate::report::figure::{Axis, Curve, Curves, Dashes, Numbers, finite_range};

#[derive(Serialize)]
pub struct Gallery {
    pub id: &'static str,
    pub title: &'static str,
    pub notes: Vec<String>,
    pub tiles: Vec<Tile>,
}

impl Gallery {
    pub fn new(id: &'static str, title: &'static str, tiles: Vec<Tile>) -> Self {
        Self { id, title, notes: Vec::new(), tiles }
    }

    pub fn note(mut self, applies: bool, note: &str) -> Self {
        self.notes.extend(applies.then(|| note.to_owned()));
        self
    }
}

#[derive(Serialize)]
pub struct Tile {
    pub name: String,
    pub x: Axis,
    /// Its `log` is where the tile's switch starts.
    pub y: Axis,
    /// The series, with their lines.
    #[serde(flatten)]
    pub curves: Curves,
    /// For each series, what is drawn as dots.
    dots: Vec<Vec<Curve>>,
    /// For each series, what is drawn as crosses.
    crosses: Vec<Vec<Curve>>,
    /// Dashed lines across the tile, at these values of x and of y.
    pub rules: [Vec<f64>; 2],
    /// The part of the y axis that is shown at first, if not all.
    pub y_range: Option<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub enum Mark {
    Line,
    Dots,
    Crosses,
}

impl Tile {
    pub fn new(name: &str, x: Axis, y: Axis) -> Self {
        let (curves, dots, crosses, rules) = Default::default();
        Self { name: name.to_owned(), x, y, curves, dots, crosses, rules, y_range: None }
    }

    /// Begins a series in the next colour.
    pub fn series(&mut self, name: &str) -> &mut Self {
        self.curves.push(name.to_owned(), Vec::new());
        self.dots.push(Vec::new());
        self.crosses.push(Vec::new());
        self
    }

    /// Adds a curve to the last series.
    pub fn add(&mut self, mark: Mark, x: Vec<f64>, y: Vec<f64>) -> &mut Curve {
        let (curve, last) = (self.curves.curve(String::new(), x, y, Vec::new()), self.dots.len() - 1);
        let curves = match mark {
            Mark::Line => &mut self.curves.series[last].curves,
            Mark::Dots => &mut self.dots[last],
            Mark::Crosses => &mut self.crosses[last],
        };
        curves.push_mut(curve)
    }

    /// Adds the line on which x and y are equal, across the given values.
    pub fn diagonal(&mut self, values: &[f64]) {
        let Some((least, greatest)) = finite_range(values.iter().copied()) else { return };
        self.series("equal").add(Mark::Line, vec![least, greatest], vec![least, greatest]);
        self.curves
            .series
            .last_mut()
            .into_iter()
            .for_each(|own| (own.dashes, own.colour) = (Dashes::Dash, [120; 3]));
    }
}

pub fn set_band(curve: &mut Curve, low: Vec<f64>, high: Vec<f64>) {
    (curve.low, curve.high) = (Numbers(low), Numbers(high));
}

/// An axis that is logarithmic if its values are positive, and the greatest is over `ratio` times the least.
pub fn axis_for(label: &str, values: &[f64], ratio: f64) -> Axis {
    let log =
        finite_range(values.iter().copied()).is_some_and(|(least, most)| least > 0.0 && most > ratio * least);
    Axis { log, ..Axis::of(label) }
}

/// Splits items into the fewest parts of at most `most`, all of nearly the same size.
pub fn evenly<T>(items: &[T], most: usize) -> std::slice::Chunks<'_, T> {
    items.chunks(items.len().div_ceil(items.len().div_ceil(most).max(1)).max(1))
}

/// An offset from -0.5 to 0.5 for a dot in a column. Multiples of the golden ratio spread the dots evenly.
pub fn jitter(dot: usize) -> f64 {
    (dot as f64 * 0.618_034 + 0.5).fract() - 0.5
}
