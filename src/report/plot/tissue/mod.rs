//! Pictures of agents: a panel for each of some steps, or an animation. All steps share their axes and their colours.

mod frames;
mod key;
mod sheet;
mod space;

use std::io::Write;

pub use frames::Frame;

use super::canvas::{Canvas, POINT, Shape};
use super::spheres::Spheres;
use super::{ATTEMPT, Request, WIDTH, font, png};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, count};
use crate::report::tissue::{Limited, Scene, Shading};
use frames::Geometry;
use key::{Key, KeyOptions, ROW};
use sheet::{EM, Sheet, Spot, rounded, text_width};
use space::{RowOfBoxes, Space};

/// Canvas units in a millimetre.
const MILLIMETRE: f64 = 72.0 * POINT as f64 / 25.4;
/// Unless a size is given: the greatest height of a lone panel, and the least width of a picture.
const MAX_PANEL_HEIGHT: f64 = 115.0 * MILLIMETRE;
const MIN_WIDTH: f64 = 90.0 * MILLIMETRE;
/// A panel needs this much room each way.
const MIN_PANEL: f64 = 22.0 * MILLIMETRE;
const MAX_BAR_HEIGHT: f64 = 60.0 * MILLIMETRE;
/// Canvas units in a pixel of a grid that is seen at a slant.
const GROUND_PIXEL: f64 = POINT as f64 / 3.0;
const ANIMATION_DOTS_PER_INCH: f32 = 200.0;

/// The layout that all frames of a picture share.
struct Picture<'a> {
    scene: &'a Scene,
    geometry: Geometry,
    /// The key of [`Scene::colour`], and then that of [`Scene::ground`].
    keys: Vec<Key>,
    size: Spot,
    columns: usize,
    row: RowOfBoxes,
    /// The height that each row of panels has, with its headings.
    row_height: f64,
    /// The width of the colour bars, which stand at the right.
    bars: f64,
}

impl<'a> Picture<'a> {
    /// Lays out `panels` panels at a time, which will show any of `frames`.
    fn new(
        scene: &'a Scene,
        frames: &[&Frame],
        panels: usize,
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let key = |shading: &Shading, is_grid: bool, is_main: bool| {
            let mut cells = frames.iter().flat_map(|frame| frame.cells()).copied();
            let mut spheres = frames.iter().flat_map(|frame| &frame.spheres).map(|point| point[3]);
            let options = KeyOptions {
                label: request.label.filter(|_| is_main),
                limits: Limited::of(&scene.style.colour, &shading.name),
                log: request.log && shading.categories.is_empty(),
                is_grid,
            };
            Key::new(shading, if is_grid { &mut cells } else { &mut spheres }, options)
        };
        let mut keys = vec![key(&scene.colour, !scene.has_spheres(), true)];
        keys.extend(scene.ground.iter().map(|ground| key(ground, true, false)));
        notes.extend(omissions(scene, frames));
        if request.log && scene.ground.iter().chain([&scene.colour]).all(|own| !own.categories.is_empty()) {
            notes.push("The colours show names, which have no log scale.".to_owned());
        }
        let mut geometry = Geometry::of(scene, frames, notes);

        let size = request.size.map(|(width, height)| [width * MILLIMETRE, height * MILLIMETRE]);
        let bars: f64 =
            keys.iter().map(|key| key.draw_bar(&mut Sheet::new(), [0.0; 2], MAX_BAR_HEIGHT)).sum();
        let head = |width: f64| {
            let rows = keys.iter().map(|key| key.rows(width - EM).len()).sum::<usize>();
            0.5 * EM + ROW * (1 + rows) as f64
        };
        let heading = if panels > 1 { ROW } else { 0.0 };
        let width = size.map_or(WIDTH * MILLIMETRE, |size| size[0]);
        let row_height = |columns: usize| {
            size.map_or(MAX_PANEL_HEIGHT, |size| (size[1] - head(width)) / panels.div_ceil(columns) as f64)
        };
        let room = |columns: usize| [width - bars - EM, row_height(columns) - heading - EM];
        let least_side = |columns: usize| (room(columns)[0] / columns as f64).min(room(columns)[1]);
        // In a given size, the columns are those that leave the panels largest.
        let columns = match (size, panels) {
            (None, 4) => 2,
            (None, _) => panels.min(3),
            (Some(_), _) => (1..=panels).max_by_key(|&columns| least_side(columns) as i64).unwrap_or(1),
        };
        if least_side(columns) < MIN_PANEL {
            let error = Diagnostic::error(format!(
                "--plot-size is too small for the key and {}",
                count(panels, "panel")
            ));
            return Err(error.help("leave it out, or draw fewer steps").into());
        }
        let row = geometry.space.fit(room(columns), columns);
        let snug = row.size[1].max(if bars > 0.0 { MIN_PANEL } else { 0.0 }) + heading + EM;
        let row_height = if size.is_some() { row_height(columns) } else { snug };
        let size = size.unwrap_or_else(|| {
            let width = (row.size[0] + EM + bars).max(MIN_WIDTH);
            [width, head(width) + row_height * panels.div_ceil(columns) as f64]
        });
        Ok(Self { scene, geometry, keys, size, columns, row, row_height, bars })
    }

    fn title(&self, frames: &[&Frame]) -> String {
        let name = self.scene.model.name.trim();
        match frames {
            [only] if name.is_empty() => self.heading(only, true, self.size[0]),
            [only] => {
                let heading = self.heading(only, false, self.size[0] / 2.0);
                format!(
                    "{}, {heading}",
                    font::truncated(name, EM, self.size[0] - text_width(&heading) - 2.0 * EM)
                )
            }
            _ => font::truncated(name, EM, self.size[0] - EM),
        }
    }

    /// A frame's step or time, and the number of its agents if that fits `width`.
    fn heading(&self, frame: &Frame, has_capital: bool, width: f64) -> String {
        let (mut step, agents) =
            (self.scene.style.clock.moment("step", frame.step as f64), count(frame.count, "agent"));
        step[..usize::from(has_capital)].make_ascii_uppercase();
        let whole = match frame.spheres.len() {
            drawn if drawn < frame.count => format!("{step}: {drawn} of {agents}"),
            _ => format!("{step}: {agents}"),
        };
        if self.scene.has_spheres() && text_width(&whole) <= width { whole } else { step }
    }

    fn draw(&self, frames: &[&Frame]) -> Canvas {
        let (mut sheet, [width, height], columns) = (Sheet::new(), self.size, self.columns);
        sheet.text(&self.title(frames), [width / 2.0, 0.3 * EM + ROW / 2.0], false);
        let top = self.keys.iter().fold(0.3 * EM + ROW, |top, key| key.draw_rows(&mut sheet, width, top))
            + 0.2 * EM;
        let heading = if frames.len() > 1 { ROW } else { 0.0 };
        let RowOfBoxes { size, pitch, offset } = self.row;
        let (start, above) =
            ((width - self.bars - size[0]) / 2.0, (self.row_height + heading - size[1]) / 2.0);
        for (index, frame) in frames.iter().enumerate() {
            let (column, top) = (index % columns, top + (index / columns) as f64 * self.row_height + above);
            let space = self.geometry.space.at([start + column as f64 * pitch + offset[0], top + offset[1]]);
            if frames.len() > 1 {
                let middle = space.spot(space.bounds.map(|[low, high]| (low + high) / 2.0));
                sheet.text(&self.heading(frame, true, pitch - EM), [middle[0], top - ROW / 2.0], false);
            }
            space.draw_walls(&mut sheet);
            sheet.shapes.extend(self.ground(frame, &space));
            sheet.shapes.extend(self.scene.has_spheres().then(|| self.spheres(frame, &space)));
            space.draw_axes(&mut sheet, [column == 0, column + 1 == columns || index + 1 == frames.len()]);
        }
        let (mut left, length) = (start + size[0] + EM, (0.7 * (height - top)).min(MAX_BAR_HEIGHT));
        for key in &self.keys {
            left += key.draw_bar(&mut sheet, [left, (top + height - length) / 2.0 - EM], length);
        }
        Canvas { size: self.size.map(|side| side as u32), shapes: sheet.shapes.into() }
    }

    fn spheres(&self, frame: &Frame, space: &Space) -> Shape {
        let place = |index: usize| [0, 1, 2].map(|axis| f64::from(frame.spheres[index][axis]));
        // Flat agents of one depth are shuffled, so that those which come late in their list do not hide all the others.
        let depth = |index: usize| match space.is_flat {
            true => (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            false => ((space.nearness(place(index)) * space.scale * 1e3) as i64 as u64) ^ (1 << 63),
        };
        let mut order = Vec::from_iter((0..frame.spheres.len()).map(|index| [depth(index), index as u64]));
        order.sort_unstable();
        let sphere = |[_, index]: [u64; 2]| {
            (
                space.spot(place(index as usize)).map(|at| at as f32),
                self.keys[0].colour(frame.spheres[index as usize][3]),
            )
        };
        let radius = (self.geometry.radius * space.scale) as f32;
        Shape::Spheres(Spheres {
            all: order.into_iter().map(sphere).collect(),
            radius,
            is_lit: !space.is_flat,
        })
    }

    /// The part of the grid that lies within the box, on its floor.
    fn ground(&self, frame: &Frame, space: &Space) -> Option<Shape> {
        let ((width, values), key, extent) = (frame.grid.as_ref()?, self.keys.last()?, self.geometry.ground);
        let opaque = |&value: &f32| {
            let [red, green, blue] = key.colour(value);
            [red, green, blue, 255]
        };
        let shown = [0, 1]
            .map(|axis| extent[axis].map(|end| end.max(space.bounds[axis][0]).min(space.bounds[axis][1])));
        let spot = |[x, y]: [usize; 2]| space.spot([shown[0][x], shown[1][y], space.bounds[2][0]]);
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]].map(spot);
        if space.is_flat && shown == extent {
            let pixels = values.chunks(*width as usize).rev().flatten().map(opaque).collect();
            return Some(Shape::Image {
                corners: [corners[2], corners[1]].map(rounded),
                columns: *width,
                pixels,
            });
        }
        // Otherwise the cell under each pixel of an upright image is looked up.
        let end = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|row| corners.iter().fold(corners[0][row], |a, b| pick(a, b[row])))
        };
        let (least, greatest) = (end(f64::min), end(f64::max));
        let size = [0, 1].map(|row| ((greatest[row] - least[row]) / GROUND_PIXEL).ceil().max(1.0));
        let [along_x, along_y] =
            [1, 2].map(|corner| [0, 1].map(|row| corners[corner][row] - corners[0][row]));
        let cross = |a: Spot, b: Spot| a[0] * b[1] - a[1] * b[0];
        let cell = |axis: usize, share: f64| {
            let (at, [low, high]) =
                (shown[axis][0] + share * (shown[axis][1] - shown[axis][0]), extent[axis]);
            let index = (((at - low) / (high - low) * f64::from(*width)) as u32).min(width - 1);
            (0.0..1.0).contains(&share).then_some(index as usize)
        };
        let under = |pixel: [usize; 2]| {
            let centre = |row: usize| {
                least[row] + (greatest[row] - least[row]) * (pixel[row] as f64 + 0.5) / size[row]
            };
            let (offset, area) = ([0, 1].map(|row| centre(row) - corners[0][row]), cross(along_x, along_y));
            let (column, row) =
                (cell(0, cross(offset, along_y) / area)?, cell(1, cross(along_x, offset) / area)?);
            values.get(row * *width as usize + column).map(opaque)
        };
        let [columns, rows] = size.map(|pixels| pixels as usize);
        let pixels =
            (0..columns * rows).map(|at| under([at % columns, at / columns]).unwrap_or_default()).collect();
        Some(Shape::Image { corners: [least, greatest].map(rounded), columns: columns as u32, pixels })
    }
}

/// Says which agents the frames leave out.
fn omissions(scene: &Scene, frames: &[&Frame]) -> Vec<String> {
    let (mut notes, mut has_grid) = (Vec::new(), false);
    for agent in &scene.model.agents {
        let (name, is_drawn) = (&agent.name, scene.draws(agent));
        match agent.width {
            None if !is_drawn => {
                notes.push(format!("`{name}` is left out, as it has no position. --axes chooses one."))
            }
            Some(_) if scene.has_spheres() && scene.ground.is_none() => {
                notes.push(format!("The grid `{name}` is left out, as it does not lie along these axes."))
            }
            Some(_) if !is_drawn || std::mem::replace(&mut has_grid, true) => {
                notes.push(format!("The grid `{name}` is left out. --colour {name}.VARIABLE shows it."))
            }
            _ => {}
        }
    }
    let lost = frames.iter().find(|frame| frame.lost > 0);
    notes.extend(lost.map(|Frame { step, lost, .. }| {
        format!("Agents whose position is no finite number are left out: {lost} at step {step}.")
    }));
    notes
}

impl Request<'_> {
    /// Draws a panel for each of one or more frames. Returns the file's bytes, and notes on what it leaves out or assumes.
    pub fn draw_agents(&self, scene: &Scene, frames: &[&Frame]) -> Result<(Vec<u8>, Vec<String>)> {
        let mut notes =
            Vec::from_iter(self.has_panel_each.then(|| "--plot-panels has no effect on agents.".to_owned()));
        let picture = Picture::new(scene, frames, frames.len(), self, &mut notes)?;
        let canvas = picture.draw(frames);
        notes.extend(self.note_on_letters(&canvas));
        Ok((self.write(&canvas, &picture.title(frames), &notes.join(" "))?, notes))
    }
}

/// Writes one or more frames as an animated PNG that repeats, and gives the same notes. `before_frame` may cancel it.
pub fn animate(
    scene: &Scene,
    frames: &[&Frame],
    (out, frames_per_second): (&mut dyn Write, f64),
    before_frame: &dyn Fn() -> Result<()>,
) -> Result<Vec<String>> {
    let request = Request {
        format: super::Format::Png,
        choice: None,
        log: false,
        label: None,
        size: None,
        has_panel_each: false,
    };
    let mut notes = Vec::new();
    let picture = Picture::new(scene, frames, 1, &request, &mut notes)?;
    let attempt = || "cannot write the animation".to_owned();
    let mut encoder = png::encoder(out, picture.size.map(|side| side as u32), ANIMATION_DOTS_PER_INCH);
    encoder.set_animated(frames.len() as u32, 0).context(attempt)?;
    encoder.set_frame_delay(100, (100.0 * frames_per_second).round() as u16).context(attempt)?;
    let mut writer = encoder.write_header().context(attempt)?;
    for (index, frame) in frames.iter().enumerate() {
        before_frame()?;
        let canvas = picture.draw(&[frame]);
        notes.extend(request.note_on_letters(&canvas).filter(|_| index == 0));
        let pixels = png::pixels(&canvas, ANIMATION_DOTS_PER_INCH).ok_or_else(|| Failure::new(ATTEMPT))?;
        writer.write_image_data(&pixels).context(attempt)?;
    }
    writer.finish().context(attempt).map(|()| notes)
}
