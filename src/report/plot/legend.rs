//! The legend of a plot, which all its panels share.

use std::collections::HashMap;

use plotters::prelude::{Color, PathElement, RGBColor};
use plotters_backend::text_anchor::{HPos, VPos};

use super::canvas::{Area, DrawResult, FONT_SIZE, POINT, text_style};
use super::font;
use crate::model::agents::legend::Colours;
use crate::report::figure::{COLOURS, Panel};

const ROW: i32 = (1.45 * FONT_SIZE) as i32;
/// The length of the sample line beside each name.
const SAMPLE: i32 = 16 * POINT;
/// The legend's greatest height, as a fraction of the plot's.
const MAX_HEIGHT: f64 = 0.3;
/// Series that share a colour differ in their dashes: the lengths of a dash and a gap.
const DASHES: [Option<(i32, i32)>; 3] =
    [None, Some((4 * POINT, 3 * POINT)), Some((POINT / 4, 5 * POINT / 2))];

#[derive(Clone, Copy)]
pub struct LineStyle {
    pub colour: [u8; 3],
    pub dashes: Option<(i32, i32)>,
}

/// Draws the legend at the top of `area`. Returns the area that is left, and the line style of each series.
pub fn draw<'a, 'p>(
    area: Area<'a>,
    panels: &[&'p Panel],
    colours: &Colours,
    omissions: &mut Vec<String>,
) -> DrawResult<(Area<'a>, HashMap<&'p str, LineStyle>)> {
    let unscaled =
        panels.iter().filter(|panel| panel.scale.is_none()).filter_map(|panel| panel.marks.curves());
    let (mut names, mut line_styles) = (Vec::new(), HashMap::new());
    for series in unscaled.flat_map(|curves| &curves.series) {
        line_styles.entry(&series.name[..]).or_insert_with(|| {
            let (turn, colour) = (names.len() / COLOURS.len(), COLOURS[names.len() % COLOURS.len()]);
            let colour = colours.get(&series.name).copied().unwrap_or(colour);
            names.push(&series.name[..]);
            LineStyle { colour, dashes: DASHES[(turn + usize::from(series.is_dashed)) % DASHES.len()] }
        });
    }
    if names.len() < 2 {
        return Ok((area, line_styles));
    }
    let (width, height) = area.dim_in_pixel();
    let labels: Vec<_> =
        names.iter().map(|name| font::truncated(name, FONT_SIZE, f64::from(width) / 2.5)).collect();
    let cell = labels.iter().map(|label| font::width(label, FONT_SIZE) as i32).max().unwrap_or(0)
        + SAMPLE
        + 2 * FONT_SIZE as i32;
    let rows = names.len().div_ceil((width as i32 / cell).max(1) as usize);
    if names.len() > COLOURS.len() * DASHES.len()
        || f64::from(rows as i32 * ROW) > MAX_HEIGHT * f64::from(height)
    {
        omissions
            .push(format!("The {} series are too many for a legend. --select chooses some.", names.len()));
        line_styles.values_mut().for_each(|line_style| line_style.dashes = None);
        return Ok((area, line_styles));
    }
    let columns = names.len().div_ceil(rows) as i32;
    for ((place, name), label) in (0..).zip(names).zip(labels) {
        let x = (width as i32 - columns * cell + 3 * FONT_SIZE as i32 / 2) / 2 + place % columns * cell;
        let (y, line_style) = (place / columns * ROW + ROW / 2, line_styles[name]);
        stroke(&area, &[(x, y), (x + SAMPLE, y)], line_style, 1.0, 3 * POINT / 2)?;
        area.draw_text(
            &label,
            &text_style(HPos::Left, VPos::Center),
            (x + SAMPLE + FONT_SIZE as i32 / 2, y),
        )?;
    }
    Ok((area.split_vertically(rows as i32 * ROW + 2 * POINT).1, line_styles))
}

/// Draws a line through `points`, which are in the coordinates of `area`.
pub fn stroke(
    area: &Area,
    points: &[(i32, i32)],
    LineStyle { colour: [red, green, blue], dashes }: LineStyle,
    opacity: f64,
    width: i32,
) -> DrawResult {
    let style = RGBColor(red, green, blue).mix(opacity).stroke_width(width as u32);
    match dashes {
        Some((dash, gap)) => {
            area.draw(&plotters::element::DashedPathElement::new(points.to_vec(), dash, gap, style))
        }
        None => area.draw(&PathElement::new(points, style)),
    }
}
