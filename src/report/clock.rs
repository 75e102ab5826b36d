//! The unit in which pictures show time.

use super::figure::{Axis, Figure, Marks, Numbers, format_label};
use crate::model::time_units;

/// The value of `--time-unit`.
#[derive(Clone)]
pub struct TimeUnit {
    pub name: String,
    /// How many steps, or units of the model's time, it lasts.
    size: Option<f64>,
}

impl TimeUnit {
    /// `NAME` or `NAME=SIZE`, where the size may be a fraction such as `1/24`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "expected a name such as `h`, or a name and its length such as `years=7`";
        let (name, size) = text.split_once('=').map_or((text, None), |(name, size)| (name, Some(size)));
        let quotient = |text: &str| {
            let (above, below) = text.split_once('/').unwrap_or((text, "1"));
            let size = above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?;
            (1e-100..1e100).contains(&size).then_some(size)
        };
        let size = size.map(|size| quotient(size).ok_or(FORM)).transpose()?;
        if name.trim().is_empty() { Err(FORM) } else { Ok(Self { name: name.trim().to_owned(), size }) }
    }

    /// Whether the unit's size depends on the unit that the model declares.
    pub fn is_converted(&self) -> bool {
        self.size.is_none() && time_units::seconds(&self.name).is_some()
    }
}

/// The default shows times and steps as the table has them, without a unit.
#[derive(Clone, Default)]
pub struct Clock(Option<(String, f64)>);

impl Clock {
    /// `declared` is the unit of the model's own time.
    pub fn new(wanted: Option<&TimeUnit>, declared: Option<&str>) -> Self {
        let Some(TimeUnit { name, size }) = wanted else {
            return Self(declared.map(|name| (name.to_owned(), 1.0)));
        };
        let converted = || Some(time_units::seconds(name)? / time_units::seconds(declared?)?);
        Self(Some((name.clone(), size.or_else(converted).unwrap_or(1.0))))
    }

    /// A time or a step in words, as in `step 14` or `time 2 years`. `column` is `time` or `step`.
    pub fn moment(&self, column: &str, at: f64) -> String {
        match &self.0 {
            Some((name, size)) => format!("time {} {name}", format_label(at / size)),
            None => format!("{column} {}", format_label(at)),
        }
    }

    /// Puts the axes of time into the unit.
    pub(super) fn apply(&self, figures: &mut [Figure]) {
        let Some((name, size)) = &self.0 else { return };
        let scale = |numbers: &mut Numbers| numbers.0.iter_mut().for_each(|number| *number /= size);
        let of_time = figures.iter_mut().filter(|figure| figure.has_time_axis());
        for panel in of_time.flat_map(|figure| &mut figure.panels) {
            let Axis { label, whole, names, values, .. } = &mut panel.x;
            *label = format!("time ({name})");
            scale(values);
            if !names.is_empty() {
                *names = values.0.iter().map(|&value| format_label(value)).collect();
                continue;
            }
            *whole &= *size == 1.0;
            match &mut panel.marks {
                Marks::Map { x_edges, .. } => scale(x_edges),
                marks => marks.curves_mut().into_iter().flat_map(|curves| &mut curves.xs).for_each(scale),
            }
        }
    }
}
