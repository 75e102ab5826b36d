//! The user's choices of how agents are drawn.

use crate::report::clock::Clock;

/// The ranges of x and y that a grid covers.
pub type Extent = [[f64; 2]; 2];

/// A variable, and perhaps the range of it that is shown.
#[derive(Clone)]
pub struct Limited {
    pub name: String,
    /// An end that is left open is infinite.
    pub limits: [f64; 2],
}

impl Limited {
    pub const OPEN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    /// `NAME`, or `NAME=LOW:HIGH` of which either end may be left out.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "expected NAME, or NAME=LOW:HIGH with LOW below HIGH";
        let (name, range) = text.split_once('=').unwrap_or((text, ":"));
        let (low, high) = range.split_once(':').ok_or(FORM)?;
        let end = |text: &str, open| match text.trim() {
            "" => Ok(open),
            text => text.parse::<f64>().ok().filter(|&end| (end as f32).is_finite()).ok_or(FORM),
        };
        let (name, limits) = (name.trim().to_owned(), [end(low, Self::OPEN[0])?, end(high, Self::OPEN[1])?]);
        if name.is_empty() || limits[0] >= limits[1] { Err(FORM) } else { Ok(Self { name, limits }) }
    }

    /// The limits of the variable `name` among `all`.
    pub fn of(all: &[Self], name: &str) -> [f64; 2] {
        all.iter().find(|own| own.name == name).map_or(Self::OPEN, |own| own.limits)
    }

    /// A range, with each end replaced by its limit unless that is open.
    pub fn apply(limits: [f64; 2], range: [f64; 2]) -> [f64; 2] {
        let [low, high] = [0, 1].map(|end| if limits[end].is_finite() { limits[end] } else { range[end] });
        if limits[0].is_finite() { [low, high.max(low)] } else { [low.min(high), high] }
    }
}

#[derive(Clone, Default)]
pub struct Style {
    /// What colours the continuous agents, and what colours a grid, in either order.
    pub colour: Vec<Limited>,
    /// Two or three variables, or none for the default ones.
    pub axes: Vec<Limited>,
    /// In the units of the axes.
    pub radius: Option<f64>,
    pub length_unit: Option<String>,
    pub grid_extent: Option<Extent>,
    /// The azimuth and the elevation, in degrees.
    pub camera: Option<[f64; 2]>,
    pub clock: Clock,
}

impl Style {
    /// The camera's azimuth and elevation in radians.
    pub fn angles(&self) -> [f64; 2] {
        self.camera.map_or([0.45, 0.62], |degrees| degrees.map(f64::to_radians))
    }

    /// The label of the axis of a variable.
    pub fn label(&self, name: &str) -> String {
        self.length_unit.as_ref().map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
    }
}
