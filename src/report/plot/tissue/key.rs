//! The key of a picture of agents: a swatch for each category, or a colour bar.

use super::sheet::{EM, INK, Sheet, Spot, TICK, rounded, text_width};
use crate::model::agents::legend::Colour;
use crate::report::figure::{Axis, COLOURS, Scale, format_label};
use crate::report::plot::axes::AxisScale;
use crate::report::plot::canvas::Shape;
use crate::report::plot::font;
use crate::report::tissue::{Limited, MISSING, Shading};

/// A grid's 0, where its few values have no names. `templates/view/key.js` has the same colour.
const EMPTY_CELL: Colour = [236, 239, 243];
pub const ROW: f64 = 1.5 * EM;
const SWATCH: f64 = 0.9 * EM;

pub struct Key {
    label: String,
    is_grid: bool,
    /// The colour of each whole value from `first` on, unless there is a `scale`.
    colours: Vec<Colour>,
    first: f32,
    scale: Option<Scale>,
    /// Whether some values lie below the scale, and whether some lie above it.
    is_exceeded: [bool; 2],
    /// The categories that occur.
    entries: Vec<(String, Colour)>,
}

/// How a key is to show its values.
pub struct KeyOptions<'a> {
    pub label: Option<&'a str>,
    pub limits: [f64; 2],
    pub log: bool,
    pub is_grid: bool,
}

impl Key {
    /// The key for all the `values` that are drawn.
    pub fn new(shading: &Shading, values: &mut dyn Iterator<Item = f32>, options: KeyOptions) -> Self {
        let KeyOptions { label, limits, log, is_grid } = options;
        let (mut range, mut has_missing) = ([f64::INFINITY, f64::NEG_INFINITY], false);
        // Categories are numbered from 0, and a few whole numbers lie within as many of it.
        let (offset, categories) = (COLOURS.len() as f32, &shading.categories);
        let mut occurs = vec![false; categories.len() + 2 * COLOURS.len()];
        for value in values {
            if !value.is_finite() || (log && value <= 0.0) {
                has_missing = true;
                continue;
            }
            range = [range[0].min(value.into()), range[1].max(value.into())];
            occurs.get_mut((value + offset) as usize).into_iter().for_each(|own| *own = true);
        }
        let has_values = range[0] <= range[1];
        let first = if categories.is_empty() { range[0].min(0.0) } else { 0.0 };
        let is_few = shading.is_whole
            && !log
            && limits == Limited::OPEN
            && range[1].max(0.0) - first < COLOURS.len() as f64;
        let colours = is_grid.then_some(EMPTY_CELL).filter(|_| first == 0.0).into_iter().chain(COLOURS);
        let numbered =
            colours.enumerate().map(|(index, colour)| (format_label(first + index as f64), colour));
        let all =
            if categories.is_empty() { numbered.filter(|_| is_few).collect() } else { categories.clone() };
        let occurring =
            all.iter().zip(&occurs[(first as f32 + offset).max(0.0) as usize..]).filter(|own| *own.1);
        let missing = if log { "none, or not above 0" } else { "none" };
        let [least, greatest] = Limited::apply(limits, range);
        Self {
            label: label.unwrap_or(shading.label()).to_owned(),
            is_grid,
            colours: all.iter().map(|own| own.1).collect(),
            first: first as f32,
            scale: (all.is_empty() && has_values).then(|| Scale {
                label: String::new(),
                log,
                whole: shading.is_whole,
                least: if log && least <= 0.0 { range[0].min(greatest) } else { least },
                greatest,
                colours: shading.ramp,
            }),
            is_exceeded: [(range[0] as f32) < least as f32, range[1] as f32 > greatest as f32],
            entries: occurring
                .map(|own| own.0.clone())
                .chain(has_missing.then(|| (missing.to_owned(), MISSING)))
                .collect(),
        }
    }

    pub fn colour(&self, value: f32) -> Colour {
        let listed =
            || self.colours.get((value - self.first) as usize).copied().filter(|_| value.is_finite());
        self.scale.as_ref().map_or_else(listed, |scale| scale.colour(value.into())).unwrap_or(MISSING)
    }

    /// The key's heading, which has no colour, and its swatches, in rows of at most `width`. Each comes with its own width.
    pub fn rows(&self, width: f64) -> Vec<Vec<(String, Option<Colour>, f64)>> {
        let has_heading = !self.label.is_empty() && !self.entries.is_empty();
        let heading = has_heading.then(|| (format!("{}:", self.label), None));
        let (mut rows, mut used) = (Vec::<Vec<_>>::new(), f64::INFINITY);
        for (label, colour) in
            heading.into_iter().chain(self.entries.iter().map(|own| (own.0.clone(), Some(own.1))))
        {
            let label = font::truncated(&label, EM, width - 3.0 * EM);
            let own = text_width(&label) + if colour.is_some() { SWATCH + 1.5 * EM } else { 0.8 * EM };
            if used + own > width + EM {
                (used, _) = (0.0, rows.push(Vec::new()));
            }
            used += own;
            rows.last_mut().into_iter().for_each(|row| row.push((label.clone(), colour, own)));
        }
        rows
    }

    /// Draws those rows, each about the middle of `width`, from `top` down. Gives the height below them.
    pub fn draw_rows(&self, sheet: &mut Sheet, width: f64, mut top: f64) -> f64 {
        for row in self.rows(width - EM) {
            let (mut left, y) =
                ((width - row.iter().map(|item| item.2).sum::<f64>() + EM) / 2.0, top + ROW / 2.0);
            for (label, colour, own) in row {
                let half = SWATCH / 2.0;
                match colour {
                    Some(colour) if self.is_grid => {
                        sheet.polygon(&rectangle([left, y - half], [left + SWATCH, y + half]), colour);
                        sheet.line(&rectangle([left, y - half], [left + SWATCH, y + half]), MISSING);
                    }
                    Some(colour) => sheet.dot([left + half, y], half, colour),
                    None => {}
                }
                let indent = if colour.is_some() { SWATCH + 0.35 * EM } else { 0.0 };
                sheet.text_beside(&label, [left + indent, y], [1.0, 0.0], false);
                left += own;
            }
            top += ROW;
        }
        top
    }

    /// Draws the colour bar, if there is one, to the right of its top left corner. Gives the width that it takes.
    pub fn draw_bar(&self, sheet: &mut Sheet, [left, top]: Spot, height: f64) -> f64 {
        let Some(scale @ &Scale { log, whole, least, greatest, .. }) = self.scale.as_ref() else {
            return 0.0;
        };
        let (right, bottom, is_flat) = (left + EM, top + height, least == greatest);
        let shade = |level: u8| scale.shade(if is_flat { 0.5 } else { f64::from(level) / 255.0 });
        let pixels = (0..=255).rev().map(shade).map(|[red, green, blue]| [red, green, blue, 255]).collect();
        sheet.shapes.push(Shape::Image {
            corners: [[left, top], [right, bottom]].map(rounded),
            columns: 1,
            pixels,
        });
        sheet.line(&rectangle([left, top], [right, bottom]), INK);
        // A pointed end shows that its colour also stands for values beyond it.
        for (end, (y, tip)) in [(bottom, bottom + 0.8 * EM), (top, top - 0.8 * EM)].into_iter().enumerate() {
            let corners = [[left, y], [left + EM / 2.0, tip], [right, y]];
            if self.is_exceeded[end] {
                sheet.polygon(&corners, shade(255 * end as u8));
                sheet.line(&corners, INK);
            }
        }
        let axis = match is_flat {
            true => AxisScale::only(least, format_label(least)),
            false => {
                AxisScale::new(&Axis { log, whole, ..Axis::default() }, (least, greatest), 0.0, height, false)
            }
        };
        let width = EM + TICK + axis.widest_label() + 0.9 * EM;
        let share = |value: f64| {
            if log { (value / least).log(greatest / least) } else { (value - least) / (greatest - least) }
        };
        for (value, label) in axis.into_ticks() {
            let y = bottom - height * if is_flat { 0.5 } else { share(value) };
            sheet.line(&[[right, y], [right + TICK, y]], INK);
            sheet.text_beside(&label, [right + TICK + 0.25 * EM, y], [1.0, 0.0], false);
        }
        let label = font::truncated(&self.label, EM, height + 4.0 * EM);
        sheet.text_beside(&label, [left + width, top + height / 2.0], [1.0, 0.0], true);
        width + 2.0 * EM
    }
}

fn rectangle([left, top]: Spot, [right, bottom]: Spot) -> [Spot; 5] {
    [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
}
