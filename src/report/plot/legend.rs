//! The legend of a plot, which all its panels share.

use std::collections::HashSet;

use plotters::prelude::{Color, PathElement, RGBColor};
use plotters_backend::text_anchor::{HPos, VPos};

use super::canvas::{Area, DrawResult, FONT_SIZE, POINT, text_style};
use super::font;
use crate::report::figure::{Dashes, Panel, STYLES, Series};

const ROW: i32 = (1.45 * FONT_SIZE) as i32;
/// The length of the sample line beside each name.
const SAMPLE: i32 = 16 * POINT;
/// The legend's greatest height, as a fraction of the plot's.
const MAX_HEIGHT: f64 = 0.3;

/// Draws the legend at the top of `area`, and returns the area that is left. A panel's label names a lone series.
pub fn draw<'a>(area: Area<'a>, panels: &[&Panel], omissions: &mut Vec<String>) -> DrawResult<Area<'a>> {
    let unscaled =
        || panels.iter().filter(|panel| panel.scale.is_none()).filter_map(|panel| panel.marks.curves());
    if unscaled().all(|curves| curves.series.len() < 2) {
        return Ok(area);
    }
    let mut listed = HashSet::new();
    let all = Vec::from_iter(
        unscaled().flat_map(|curves| &curves.series).filter(|series| listed.insert(&series.name)),
    );
    let (width, height) = area.dim_in_pixel();
    let labels: Vec<_> =
        all.iter().map(|series| font::truncated(&series.name, FONT_SIZE, f64::from(width) / 2.5)).collect();
    let cell = labels.iter().map(|label| font::width(label, FONT_SIZE) as i32).max().unwrap_or(0)
        + SAMPLE
        + 2 * FONT_SIZE as i32;
    let rows = all.len().div_ceil((width as i32 / cell).max(1) as usize);
    if all.len() > STYLES || f64::from(rows as i32 * ROW) > MAX_HEIGHT * f64::from(height) {
        omissions.push(format!("The {} series are too many for a legend. --select chooses some.", all.len()));
        return Ok(area);
    }
    let columns = all.len().div_ceil(rows) as i32;
    for ((place, series), label) in (0..).zip(all).zip(labels) {
        let x = (width as i32 - columns * cell + 3 * FONT_SIZE as i32 / 2) / 2 + place % columns * cell;
        let y = place / columns * ROW + ROW / 2;
        stroke(&area, &[(x, y), (x + SAMPLE, y)], series, 1.0, 3 * POINT / 2)?;
        area.draw_text(
            &label,
            &text_style(HPos::Left, VPos::Center),
            (x + SAMPLE + FONT_SIZE as i32 / 2, y),
        )?;
    }
    Ok(area.split_vertically(rows as i32 * ROW + 2 * POINT).1)
}

/// Draws a line of `series` through `points`, which are in the coordinates of `area`.
pub fn stroke(
    area: &Area,
    points: &[(i32, i32)],
    &Series { colour: [red, green, blue], dashes, .. }: &Series,
    opacity: f64,
    width: i32,
) -> DrawResult {
    let style = RGBColor(red, green, blue).mix(opacity).stroke_width(width as u32);
    let (dash, gap) = match dashes {
        Dashes::Solid => return area.draw(&PathElement::new(points, style)),
        Dashes::Dash => (4 * POINT, 3 * POINT),
        Dashes::Dot => (POINT / 4, 5 * POINT / 2),
    };
    area.draw(&plotters::element::DashedPathElement::new(points.to_vec(), dash, gap, style))
}
