//! One panel of a plot: its axes, its marks and its colour bar.

use plotters::coord::cartesian::Cartesian2d;
use plotters::prelude::{
    ChartBuilder, ChartContext, Circle, Color, LabelAreaPosition, PathElement, Polygon, RGBColor, Ranged,
    Rectangle, TRANSPARENT, WHITE,
};
use plotters::style::FontTransform;
use plotters_backend::text_anchor::{HPos, VPos};

use super::axes::AxisScale;
use super::canvas::{Area, Canvas, DrawResult, FONT_SIZE, POINT, Shape, TEXT_COLOUR, text_style};
use super::font;
use super::legend::stroke;
use crate::report::figure::{Axis, Curve, Curves, Marks, Numbers, Panel, Scale, finite_range, format_label};

const EM: i32 = FONT_SIZE as i32;
const TICK: i32 = 5 * POINT / 2;
const GRID: RGBColor = RGBColor(232, 235, 238);
/// A curve of at most this many points has a marker on each.
const FEW_POINTS: usize = 30;

type Frame<'a, 's> = ChartContext<'a, &'s Canvas, Cartesian2d<AxisScale, AxisScale>>;

pub struct Chart<'a> {
    pub canvas: &'a Canvas,
    pub panel: &'a Panel,
    pub title: Option<String>,
    pub log: bool,
    pub label: Option<&'a str>,
}

impl<'s> Chart<'s> {
    /// Returns how many values a log scale leaves out.
    pub fn draw(&self, area: &Area<'s>) -> DrawResult<usize> {
        let Panel { x, y, scale, marks, .. } = self.panel;
        let values: Vec<f64> = match marks {
            Marks::Map { cells, .. } => cells.iter().flat_map(|row| &row.0).copied().collect(),
            _ => marks
                .curves()
                .iter()
                .flat_map(|curves| curves.all())
                .flat_map(|curve| &curve.y.0)
                .copied()
                .collect(),
        };
        let log = self.log && (y.names.is_empty() || marks.curves().is_none());
        match marks {
            Marks::Map { x_edges, y_edges, cells, extremes } => {
                let Some(Scale { label, colours, .. }) = scale else { return Ok(0) };
                let own = if self.title.as_ref() == Some(label) { "" } else { label };
                let label = self.label.unwrap_or(own);
                let scale =
                    Scale { colours: *colours, ..Scale::spanning(label, log, values.iter().copied()) };
                let ends = [x_edges, y_edges]
                    .map(|edges| finite_range(edges.0.iter().copied()).unwrap_or((1.0, 1.0)));
                self.frame(area, [(x, ends[0], 0.0), (y, ends[1], 0.0)], Some(&scale), |frame| {
                    self.image(frame, &scale, cells);
                    extremes.iter().try_for_each(|marked| mark_extremes(frame, marked, cells))
                })?;
            }
            Marks::Lines(curves) | Marks::Stairs(curves) | Marks::Points(curves) | Marks::Bars(curves) => {
                let y = Axis { log, label: self.label.unwrap_or(&y.label).to_owned(), ..y.clone() };
                self.frame(area, self.axis_ranges(curves, x, &y), scale.as_ref(), |frame| {
                    self.curves(frame, curves, log)
                })?;
            }
        }
        Ok(values.iter().filter(|&&value| log && value.is_finite() && value <= 0.0).count())
    }

    /// For each axis, the range that it must show and its margin.
    fn axis_ranges<'a>(&self, curves: &Curves, x: &'a Axis, y: &'a Axis) -> [(&'a Axis, (f64, f64), f64); 2] {
        let (left, right) = finite_range(curves.xs.iter().flat_map(|x| &x.0).copied()).unwrap_or((1.0, 1.0));
        let heights = curves.all().flat_map(|curve| {
            let fit = curve.y.0.iter().enumerate().filter(|&(_, &value)| !y.log || value > 0.0);
            fit.flat_map(move |(at, &value)| {
                let [low, high] = curve.band(at);
                [value, high, if y.log && (low <= 0.0 || curve.high.0.is_empty()) { value } else { low }]
            })
        });
        let (low, high) = finite_range(heights).unwrap_or((1.0, 1.0));
        let margin = 0.7 * curves.bar_spacing.unwrap_or(1.0);
        match self.panel.marks {
            _ if !y.names.is_empty() => {
                [(x, (left, right), 0.03), (y, (-0.5, y.names.len() as f64 - 0.5), 0.0)]
            }
            _ if !x.names.is_empty() => {
                [(x, (-0.5, x.names.len() as f64 - 0.5), 0.0), (y, (low, high), 0.04)]
            }
            Marks::Bars(_) => [
                (x, (left - margin, right + margin), 0.0),
                (y, if y.log { (low / 2.0, high * 1.5) } else { (0.0, high * 1.05) }, 0.0),
            ],
            Marks::Lines(_) if curves.xs.iter().all(|x| x.0.len() > FEW_POINTS) => {
                [(x, (left, right), 0.0), (y, (low, high), 0.04)]
            }
            _ => [(x, (left, right), 0.03), (y, (low, high), 0.04)],
        }
    }

    fn frame(
        &self,
        area: &Area<'s>,
        [x, y]: [(&Axis, (f64, f64), f64); 2],
        scale: Option<&Scale>,
        fill: impl FnOnce(&mut Frame<'_, 's>) -> DrawResult,
    ) -> DrawResult {
        let (width, height) = area.dim_in_pixel();
        let (top, bottom) = (if self.title.is_some() { 2 * EM } else { EM / 2 }, 3 * EM + TICK);
        let plot_height = f64::from((height as i32 - top - bottom).max(EM));
        let y_scale = AxisScale::new(y.0, y.1, y.2, plot_height, false);
        let bar = scale.map(|scale| {
            let axis = Axis { log: scale.log, whole: scale.whole, ..Axis::default() };
            match scale.least == scale.greatest {
                true => (scale, AxisScale::only(scale.least, format_label(scale.least))),
                false => {
                    let ticks = AxisScale::new(&axis, (scale.least, scale.greatest), 0.0, plot_height, false);
                    (scale, self.with_extremes(ticks, scale, plot_height))
                }
            }
        });
        let left = (y_scale.widest_label() as i32 + 2 * EM + 2 * TICK).min(width as i32 * 9 / 20);
        // Half of the last label may lie beyond the axis.
        let overhang = AxisScale::new(x.0, x.1, x.2, f64::from((width as i32 - left).max(EM)), true)
            .widest_label()
            / 2.0;
        let right = bar
            .as_ref()
            .map_or((overhang as i32).max(2 * EM), |bar| bar.1.widest_label() as i32 + 9 * EM / 2 + 2 * TICK);
        let right = right.min(width as i32 * 9 / 20);
        let plot_width = f64::from((width as i32 - left - right).max(EM));
        let x_scale = AxisScale::new(x.0, x.1, x.2, plot_width, true);
        let mut frame = (ChartBuilder::on(area).margin_top(top).margin_right(right))
            .set_label_area_size(LabelAreaPosition::Left, left)
            .set_label_area_size(LabelAreaPosition::Bottom, bottom)
            .build_cartesian_2d(x_scale, y_scale)?;
        let is_map = self.panel.marks.curves().is_none();
        mesh(&mut frame, if is_map { TRANSPARENT } else { GRID.to_rgba() }, true)?;
        fill(&mut frame)?;

        let middle = (left + plot_width as i32 / 2, top + plot_height as i32 / 2);
        let write = |text: &str, at, anchor, is_vertical: bool| {
            let style = text_style(HPos::Center, anchor).transform(if is_vertical {
                FontTransform::Rotate270
            } else {
                FontTransform::None
            });
            area.draw_text(
                &font::truncated(
                    text,
                    FONT_SIZE,
                    if is_vertical { plot_height + 4.0 * FONT_SIZE } else { plot_width },
                ),
                &style,
                at,
            )
        };
        write(&x.0.label, (middle.0, height as i32 - EM / 3), VPos::Bottom, false)?;
        write(&y.0.label, (EM / 2, middle.1), VPos::Top, true)?;
        self.title
            .iter()
            .try_for_each(|title| write(title, (middle.0, top - EM / 3), VPos::Bottom, false))?;
        let Some((scale, axis_scale)) = bar else { return Ok(()) };
        let (start, labels) = (width as i32 - right + EM, right - 2 * EM);
        let is_flat = scale.least == scale.greatest;
        let mut bar = (ChartBuilder::on(area).margin_top(top).margin_bottom(bottom).margin_left(start))
            .set_label_area_size(LabelAreaPosition::Right, labels)
            .build_cartesian_2d(axis_scale.clone(), axis_scale)?;
        let shades = (0..=255)
            .rev()
            .map(|level| opaque(scale.shade(if is_flat { 0.5 } else { f64::from(level) / 255.0 })));
        self.fill_with_image(&bar, 1, shades.collect());
        mesh(&mut bar, TRANSPARENT, false)?;
        write(&scale.label, (width as i32 - EM / 2, middle.1), VPos::Bottom, true)
    }

    /// Adds the ends of a colour bar to its ticks, if the panel marks its extremes.
    fn with_extremes(&self, ticks: AxisScale, scale: &Scale, length: f64) -> AxisScale {
        let Marks::Map { cells, extremes: Some(_), .. } = &self.panel.marks else { return ticks };
        // A log scale may have no place for the least value.
        let has_least =
            !cells.iter().flat_map(|row| &row.0).any(|&value| value.is_finite() && value < scale.least);
        ticks.with_ends([(scale.least, if has_least { "▼ " } else { "" }), (scale.greatest, "▲ ")], length)
    }

    fn image(&self, frame: &Frame, scale: &Scale, cells: &[Numbers]) {
        let values = cells.iter().rev().flat_map(|row| &row.0);
        let pixels = values.map(|&value| scale.colour(value).map_or([0; 4], opaque)).collect();
        self.fill_with_image(frame, cells[0].0.len() as u32, pixels);
    }

    /// Fills the plotting area with an image.
    fn fill_with_image(&self, frame: &Frame, columns: u32, pixels: Vec<[u8; 4]>) {
        let (x, y) = frame.plotting_area().get_pixel_range();
        self.canvas.shapes.borrow_mut().push(Shape::Image {
            corners: [(x.start, y.start), (x.end, y.end)],
            columns,
            pixels,
        });
    }

    /// Draws the bands of all series first, so that no band covers a line.
    fn curves(&self, frame: &mut Frame<'_, 's>, curves: &Curves, log: bool) -> DrawResult {
        let (plot, whole) = (frame.plotting_area(), frame.plotting_area().use_screen_coord());
        let floor = plot.as_coord_spec().y_spec().range().start;
        for (is_band, series) in [true, false]
            .into_iter()
            .flat_map(|is_band| curves.series.iter().map(move |series| (is_band, series)))
        {
            let colour = RGBColor(series.colour[0], series.colour[1], series.colour[2]);
            let opacity = (series.curves.len() as f64).powf(-0.35).max(0.25);
            let width = if series.curves.len() > 1 || curves.series.len() > 30 {
                POINT * 6 / 10
            } else {
                POINT * 12 / 10
            };
            let layers = |curve: &Curve| 0..=if is_band { curve.inner.len() } else { 0 };
            for (curve, depth) in
                series.curves.iter().flat_map(|curve| layers(curve).map(move |depth| (curve, depth)))
            {
                let points: Vec<_> = (curves.xs[curve.x].0.iter().zip(&curve.y.0).enumerate())
                    .map(|(at, (&x, &y))| (x, y, curve.nested_band(depth, at)))
                    .collect();
                let is_marked = points.len() <= FEW_POINTS && series.curves.len() == 1;
                for part in points
                    .split(|point| !point.1.is_finite() || (log && point.1 <= 0.0))
                    .filter(|part| !part.is_empty())
                {
                    let dots = |radius| {
                        part.iter().try_for_each(|&(x, y, _)| {
                            plot.draw(&Circle::new((x, y), radius, colour.mix(opacity).filled()))
                        })
                    };
                    let edge = |end: usize| part.iter().map(move |&(x, _, band)| (x, band[end]));
                    match (&self.panel.marks, is_band) {
                        (_, true) if !curve.has_band() => {}
                        (Marks::Lines(_), true) if part.len() > 1 => plot.draw(&Polygon::new(
                            edge(1).chain(edge(0).rev()).collect::<Vec<_>>(),
                            colour.mix(0.18),
                        ))?,
                        (_, true) => edge(1).zip(edge(0)).try_for_each(|ends| {
                            plot.draw(&PathElement::new(
                                <[_; 2]>::from(ends),
                                colour.mix(0.5).stroke_width((1 + depth as u32) * POINT as u32 / 2),
                            ))
                        })?,
                        (Marks::Points(_), _) => dots(if points.len() > 100 { POINT } else { 2 * POINT })?,
                        (Marks::Bars(_), _) => {
                            part.iter().filter(|bar| bar.1 != 0.0).try_for_each(|&(x, y, _)| {
                                let reach = 0.4 * curves.bar_spacing.unwrap_or(1.0);
                                let corners = [(x - reach, y), (x + reach, floor)];
                                // The outline keeps a bar from growing too thin to see.
                                [colour.filled(), colour.stroke_width(POINT as u32 / 3)]
                                    .into_iter()
                                    .try_for_each(|style| plot.draw(&Rectangle::new(corners, style)))
                            })?
                        }
                        (marks, _) => {
                            let mut line: Vec<(i32, i32)> = Vec::new();
                            for place in part.iter().map(|&(x, y, _)| plot.map_coordinate(&(x, y))) {
                                line.extend(
                                    line.last()
                                        .filter(|_| matches!(marks, Marks::Stairs(_)))
                                        .map(|last| (place.0, last.1)),
                                );
                                line.push(place);
                            }
                            stroke(&whole, &line, series, opacity, width)?;
                            if part.len() == 1 || (is_marked && matches!(marks, Marks::Lines(_))) {
                                dots(width * 3 / 2)?;
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// Draws a triangle in each marked cell: pointing down for the least value, and up for the greatest.
fn mark_extremes(frame: &Frame, marked: &[Vec<[usize; 2]>; 2], cells: &[Numbers]) -> DrawResult {
    const REACH: i32 = 5 * POINT / 2;
    let (area, (xs, ys)) =
        (frame.plotting_area().use_screen_coord(), frame.plotting_area().get_pixel_range());
    let middle = |length: usize, cell: usize, cells: usize| (length * (2 * cell + 1) / (2 * cells)) as i32;
    for (own, up) in marked.iter().zip([-REACH, REACH]) {
        for &[column, row] in own {
            let x = xs.start + middle(xs.len(), column, cells[0].0.len());
            let y = ys.end - middle(ys.len(), row, cells.len());
            let corners =
                [(x, y - up), (x + REACH, y + up * 3 / 4), (x - REACH, y + up * 3 / 4), (x, y - up)];
            area.draw(&Polygon::new(corners, WHITE))?;
            area.draw(&PathElement::new(corners, TEXT_COLOUR.stroke_width(POINT as u32 / 2)))?;
        }
    }
    Ok(())
}

fn opaque([red, green, blue]: [u8; 3]) -> [u8; 4] {
    [red, green, blue, 255]
}

fn mesh(frame: &mut Frame, grid: plotters::style::RGBAColor, has_x: bool) -> DrawResult {
    let mut mesh = frame.configure_mesh();
    if !has_x {
        mesh.disable_x_axis();
    }
    (mesh
        .bold_line_style(grid.stroke_width(POINT as u32 / 2))
        .axis_style(TEXT_COLOUR.stroke_width(POINT as u32 / 2)))
    .set_all_tick_mark_size(TICK)
    .label_style(text_style(HPos::Left, VPos::Top))
    .draw()
}
