//! An axis for `plotters`: linear, logarithmic or categorical, with round ticks and labels that fit.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::canvas::FONT_SIZE;
use super::font;
use crate::report::figure::Axis;

const MAX_NAME_WIDTH: f64 = 11.0 * FONT_SIZE;

#[derive(Clone)]
pub struct AxisScale {
    log: bool,
    /// The ends of the axis as [`Self::transform`] gives them.
    ends: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl AxisScale {
    /// `margin` is the fraction of the range that is added at each end. `length` is in canvas units.
    pub fn new(
        axis: &Axis,
        (least, greatest): (f64, f64),
        margin: f64,
        length: f64,
        is_horizontal: bool,
    ) -> Self {
        let mut axis_scale = Self { log: axis.log, ends: [0.0; 2], ticks: Vec::new() };
        let [low, high] = [least, greatest].map(|end| axis_scale.transform(end));
        let is_flat = high - low <= 1e-13 * high.abs().max(low.abs()).max(1e-290);
        let margin = if is_flat {
            if axis.log {
                0.5
            } else {
                (low.abs() / 10.0).max(if low == 0.0 || axis.whole { 0.5 } else { 1e-290 })
            }
        } else {
            (high - low) * margin
        };
        axis_scale.ends = [low - margin, high + margin];
        if !axis.log {
            axis_scale.ends = axis_scale.ends.map(|end| end.clamp(f64::MIN / 2.0, f64::MAX / 2.0));
        }
        let most = if axis.names.is_empty() {
            (length / (1.8 * FONT_SIZE)).clamp(4.0, if axis.values.0.is_empty() { 10.0 } else { 12.0 })
        } else {
            length / (1.15 * FONT_SIZE)
        };
        for wanted in (1..=(most as usize).max(1)).rev() {
            axis_scale.ticks = axis_scale.ticks_of(axis, wanted);
            if !is_horizontal
                || axis_scale.ticks.len() as f64 * (axis_scale.widest_label() + 0.8 * FONT_SIZE) <= length
            {
                break;
            }
        }
        axis_scale
    }

    /// The axis of a colour bar that shows a single value.
    pub fn only(value: f64, label: String) -> Self {
        let axis_scale = Self::new(&Axis::default(), (value, value), 0.0, 0.0, false);
        Self { ticks: vec![(value, label)], ..axis_scale }
    }

    /// Adds a tick at each end, whose label has a prefix, in place of the ticks that would touch it.
    pub fn with_ends(mut self, ends: [(f64, &str); 2], length: f64) -> Self {
        let is_clear = |value: f64| {
            let place = f64::from(self.map(&value, (0, length as i32)));
            place.min(length - place) > 1.3 * FONT_SIZE
        };
        let inner = self.ticks.iter().filter(|tick| is_clear(tick.0)).cloned();
        let error = (ends[1].0 / 200.0 - ends[0].0 / 200.0).abs();
        let labelled = ends.map(|(value, prefix)| (value, prefix.to_owned() + &short_label(value, error)));
        self.ticks = inner.chain(labelled).collect();
        self
    }

    /// A value's logarithm on a log scale. On a linear scale it is halved, so that differences cannot overflow.
    fn transform(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value / 2.0 }
    }

    /// The value and the label of each tick.
    pub fn into_ticks(self) -> Vec<(f64, String)> {
        self.ticks
    }

    /// The width of the widest tick label.
    pub fn widest_label(&self) -> f64 {
        self.ticks.iter().map(|tick| font::width(&tick.1, FONT_SIZE)).fold(0.0, f64::max)
    }

    fn ticks_of(&self, axis: &Axis, wanted: usize) -> Vec<(f64, String)> {
        let Range { start: low, end: high } = self.range();
        if !axis.names.is_empty() {
            let names = axis.names.iter().enumerate().step_by(axis.names.len().div_ceil(wanted));
            return names
                .map(|(place, name)| (place as f64, font::truncated(name, FONT_SIZE, MAX_NAME_WIDTH)))
                .collect();
        }
        if !axis.values.0.is_empty() {
            return ticks_at(&axis.values.0, wanted);
        }
        if self.log {
            let decades = self.ends[0].floor() as i32..=self.ends[1].ceil() as i32;
            let within = |factors: &[u8]| -> Vec<_> {
                let all = decades.clone().flat_map(|decade| {
                    factors.iter().map(move |factor| (format!("{factor}e{decade}"), decade))
                });
                all.filter_map(|(text, decade)| {
                    Some((text.parse::<f64>().ok().filter(|value| (low..=high).contains(value))?, decade))
                })
                .collect()
            };
            let (whole, parts) = (within(&[1]), within(&[1, 2, 5]));
            let stride = whole.len().div_ceil(wanted).max(1) as i32;
            if whole.len() >= 3 || parts.len() >= 3 {
                let ticks = if whole.len() >= 3 || (whole.len() == 2 && parts.len() > wanted) {
                    whole
                } else {
                    parts
                };
                let ticks: Vec<_> =
                    ticks.into_iter().filter(|tick| tick.1 % stride == 0).map(|tick| tick.0).collect();
                let is_plain = ticks.iter().all(|tick| (1e-3..1e5).contains(tick));
                return ticks
                    .into_iter()
                    .map(|tick| (tick, if is_plain { tick.to_string() } else { power(tick, 0) }))
                    .collect();
            }
        }
        let rough =
            (high / wanted as f64 - low / wanted as f64).clamp(if axis.whole { 1.0 } else { 1e-305 }, 1e308);
        let decade = rough.log10().floor() as i32;
        let steps = [(1.0, decade), (2.0, decade), (5.0, decade), (1.0, decade + 1)];
        let size = |(factor, decade): (f64, i32)| factor * 10f64.powf(decade.into());
        let step = steps.into_iter().find(|&step| size(step) >= rough).unwrap_or(steps[3]);
        let largest = low.abs().max(high.abs());
        let ticks = (0..=wanted).map(|tick| ((low / size(step)).ceil() + tick as f64) * size(step) + 0.0);
        let label = |tick: f64| match (1e-3..1e6).contains(&largest) {
            true => format!("{tick:.*}", (-step.1).max(0) as usize),
            false if tick == 0.0 => "0".to_owned(),
            false => power(tick, ((tick.abs().log10() + 1e-9).floor() as i32 - step.1).clamp(0, 15) as usize),
        };
        ticks
            .filter(|&tick| tick <= high + 1e-9 * size(step))
            .map(|tick| (tick, label(tick).replace('-', "−")))
            .collect()
    }
}

/// At most `most` of a heat map's swept values, evenly spread. Those with short labels are preferred, and then those that
/// include the last value. `templates/report/web/scales.js` chooses in the same way.
fn ticks_at(values: &[f64], most: usize) -> Vec<(f64, String)> {
    let tick = |at: usize| {
        (values[at], short_label(values[at], (values[at] - values[at.abs_diff(1)]).abs() / 100.0))
    };
    let least = values.len().div_ceil(most);
    let strides = least..=if least > 1 { 2 * least } else { 1 };
    let choices = strides.map(|stride| {
        let ticks = Vec::from_iter((0..values.len()).step_by(stride).map(tick));
        let letters =
            ticks.iter().map(|tick| tick.1.chars().count()).sum::<usize>() as f64 / ticks.len() as f64;
        let misses_last = f64::from(!(values.len() - 1).is_multiple_of(stride));
        (letters + misses_last + 2.0 * stride as f64 / least as f64, ticks)
    });
    choices.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
}

/// A value with three significant digits, or with as many more as keep it within `error`.
fn short_label(value: f64, error: f64) -> String {
    let near = |decimals: usize| format!("{value:.decimals$e}").parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-3..1e6).contains(&value.abs());
    let whole_digits = if is_plain { value.abs().log10() as usize } else { 0 };
    let short =
        (whole_digits.max(2)..17).map(near).find(|short| (short - value).abs() <= error).unwrap_or(value);
    let decimals = format!("{:e}", short.abs()).find('e').unwrap_or(0).saturating_sub(2);
    if is_plain { short.to_string() } else { power(short, decimals) }.replace('-', "−")
}

/// Formats a value in scientific notation, as in 2.5×10⁻⁷.
fn power(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let (factor, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let raised = |letter: char| {
        letter.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
    };
    let exponent: String = exponent.chars().map(raised).collect();
    if factor == "1" { format!("10{exponent}") } else { format!("{factor}×10{exponent}") }
}

impl Ranged for AxisScale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value that is out of range, or not positive on a log scale, is drawn at the nearer end.
    fn map(&self, &value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = (self.transform(value) - self.ends[0]) / (self.ends[1] - self.ends[0]);
        from + (if share > 0.0 { share.min(1.0) } else { 0.0 } * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        let [low, high] = self
            .ends
            .map(|end| if self.log { 10f64.powf(end).clamp(f64::MIN_POSITIVE, f64::MAX) } else { 2.0 * end });
        low..high
    }
}

impl ValueFormatter<f64> for AxisScale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == *value).map(|tick| tick.1.clone()).unwrap_or_default()
    }
}
