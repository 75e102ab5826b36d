//! A figure as SVG or PNG. `plotters` lays it out on a [`Canvas`], which is then written in either format.

mod axes;
mod canvas;
mod chart;
mod font;
mod legend;
mod png;
mod spheres;
mod svg;
mod tissue;

use std::path::Path;

use plotters::prelude::IntoDrawingArea;

use super::figure::{Figure, Marks, Panel};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, list_names};
use crate::model::agents::legend::Colours;
use crate::read::times;
use canvas::{Canvas, FONT_SIZE, POINT, Shape};
pub use tissue::{Frame, animate};

/// The names that `--plot-figure` takes.
const FIGURES: [&str; 16] = [
    "histograms",
    "sobol",
    "sweep",
    "bifurcation",
    "populations",
    "raster",
    "courses",
    "configurations",
    "computations",
    "trains",
    "membranes",
    "assignment",
    "gaps",
    "totals",
    "halting",
    "agents",
];
const ATTEMPT: &str = "cannot draw the plot";
const MAX_PANELS: usize = 6;
const MAX_STEPS: usize = 12;
/// Stands for the step at which a run ends.
pub const LAST_STEP: u64 = u64::MAX;
/// The default width, and the least height of a row of panels, in millimetres.
const WIDTH: f64 = 160.0;
const MIN_HEIGHT: f64 = 35.0;

#[derive(Clone, Copy)]
pub enum Format {
    Svg,
    Png,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match &path.extension()?.to_str()?.to_lowercase()[..] {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

/// The value of `--plot-figure`: a figure, and perhaps one of its panels.
#[derive(Clone)]
pub struct Choice {
    id: String,
    panel: Option<String>,
    /// Given for the figure `agents`: the steps that it shows, in ascending order.
    pub steps: Option<Vec<u64>>,
}

impl Choice {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (id, panel) =
            text.split_once(':').map_or((text, None), |(id, panel)| (id, Some(panel.to_owned())));
        if FIGURES.contains(&id) {
            let steps = (id == "agents").then(|| steps(panel.as_deref().unwrap_or("last"))).transpose()?;
            Ok(Self { id: id.to_owned(), panel, steps })
        } else {
            Err(format!("the figures are {}", FIGURES.join(", ")))
        }
    }
}

/// A list of steps as `--times` takes it, which may end with `last`.
fn steps(list: &str) -> Result<Vec<u64>, String> {
    let earlier = list.trim().strip_suffix("last").map(|rest| rest.trim_end().trim_end_matches(','));
    let times = if earlier == Some("") { Vec::new() } else { times::list(earlier.unwrap_or(list))? };
    if times.len() + usize::from(earlier.is_some()) > MAX_STEPS
        || times.iter().any(|time| time.fract() != 0.0)
    {
        return Err(format!("list at most {MAX_STEPS} whole steps, as in agents:0,500,last"));
    }
    Ok(times.into_iter().map(|time| time as u64).chain(earlier.map(|_| LAST_STEP)).collect())
}

pub struct Request<'a> {
    pub format: Format,
    pub choice: Option<&'a Choice>,
    /// Whether values are on a log scale, be they shown by height or by colour.
    pub log: bool,
    /// A label for the values, to replace the figure's own.
    pub label: Option<&'a str>,
    /// The width and the height in millimetres.
    pub size: Option<(f64, f64)>,
    /// The series that have colours of their own.
    pub colours: &'a Colours,
}

impl Request<'_> {
    /// A picture that only says why there is nothing to draw, and the same text as a note.
    pub fn placeholder(&self, reason: &str) -> Result<(Vec<u8>, Vec<String>)> {
        let canvas = canvas_of(self.size.unwrap_or((WIDTH, MIN_HEIGHT)));
        let [across, down] = canvas.size.map(|side| side as i32 / 2);
        let text = font::truncated(reason, FONT_SIZE, canvas.size[0].into());
        canvas.shapes.borrow_mut().push(Shape::Text {
            text,
            at: (across, down),
            share: 0.5,
            is_vertical: false,
        });
        Ok((self.write(&canvas, reason, "")?, vec![reason.to_owned()]))
    }

    /// Returns the file's bytes, and notes on what the picture leaves out. `figures` must not be empty.
    pub fn draw(&self, figures: &[Figure]) -> Result<(Vec<u8>, Vec<String>)> {
        let (figure, mut panels) = self.choose(figures)?;
        let mut omissions = figure.omissions.clone();
        if panels.len() > MAX_PANELS {
            omissions.push(format!(
                "Only {MAX_PANELS} of {} panels are shown. --plot-figure {}:PANEL chooses one.",
                panels.len(),
                figure.id
            ));
            panels.truncate(MAX_PANELS);
        }
        let columns = if panels.len() > 1 && self.size.is_none_or(|size| size.0 >= 120.0) { 2 } else { 1 };
        let rows = panels.len().div_ceil(columns);
        let height = match (&panels[0].marks, panels[0].y.names.len()) {
            (_, 0) | (Marks::Map { .. }, 20..) => {
                if panels.len() > 1 {
                    62.0
                } else {
                    95.0
                }
            }
            (_, names) => 36.0 + 3.0 * names as f64,
        };
        let (width, height) = self.size.unwrap_or((WIDTH, height * rows as f64));
        if height < MIN_HEIGHT * rows as f64 {
            let error = Diagnostic::error(format!(
                "--plot-size: {} panels need a height of {} mm",
                panels.len(),
                MIN_HEIGHT * rows as f64
            ));
            return Err(error.help(format!("--plot-figure {}:PANEL chooses one", figure.id)).into());
        }
        let canvas = canvas_of((width, height));
        let root = (&canvas).into_drawing_area().margin(4 * POINT, 2 * POINT, 2 * POINT, 2 * POINT);
        let attempt = || ATTEMPT.to_owned();
        let (root, line_styles) =
            legend::draw(root, &panels, self.colours, &mut omissions).context(attempt)?;
        let mut non_positive = 0;
        for (panel, area) in panels.iter().zip(root.split_evenly((rows, columns))) {
            let title = (figure.panels.len() > 1 && ![&panel.x.label, &panel.y.label].contains(&&panel.name))
                .then(|| figure.heading(panel));
            let chart = chart::Chart {
                canvas: &canvas,
                panel,
                title,
                log: self.log,
                label: self.label,
                line_styles: &line_styles,
            };
            non_positive += chart.draw(&area).context(attempt)?;
        }
        omissions.extend((non_positive > 0).then(|| {
            format!(
                "Values of zero or less have no place on a log scale, and are left blank: {non_positive} in all."
            )
        }));
        omissions.extend(self.note_on_letters(&canvas));
        let description = [&figure.notes[..], &omissions].concat().join(" ");
        Ok((self.write(&canvas, &figure.title, &description)?, omissions))
    }

    fn note_on_letters(&self, canvas: &Canvas) -> Option<String> {
        let lacks_letters =
            |shape: &Shape| matches!(shape, Shape::Text { text, .. } if !font::has_glyphs_for(text));
        (matches!(self.format, Format::Png) && canvas.shapes.borrow().iter().any(lacks_letters))
            .then(|| "The font lacks some letters, which are drawn as boxes. SVG keeps them.".to_owned())
    }

    fn write(&self, canvas: &Canvas, title: &str, description: &str) -> Result<Vec<u8>> {
        let bytes = match self.format {
            Format::Svg => svg::write(canvas, title, description),
            Format::Png => png::write(canvas),
        };
        bytes.ok_or_else(|| Failure::new(ATTEMPT))
    }

    fn choose<'f>(&self, figures: &'f [Figure]) -> Result<(&'f Figure, Vec<&'f Panel>)> {
        let first = &figures[0];
        let Some(Choice { id, panel: name, .. }) = self.choice else {
            return Ok((first, first.panels.iter().collect()));
        };
        let figure = figures.iter().find(|figure| figure.id == id).ok_or_else(|| {
            let error = Diagnostic::error(format!("--plot-figure: this result has no figure `{id}`"));
            error.help(format!("it has {}", list_names(figures.iter().map(|figure| figure.id))))
        })?;
        let Some(name) = name else { return Ok((figure, figure.panels.iter().collect())) };
        let panel = figure.panels.iter().find(|panel| panel.name == *name).ok_or_else(|| {
            let error = Diagnostic::error(format!("--plot-figure: the figure `{id}` has no panel `{name}`"));
            match &figure.panels[..] {
                [_] => error.help("it is all one panel; --select chooses series"),
                panels => {
                    error.help(format!("it has {}", list_names(panels.iter().map(|panel| &panel.name))))
                }
            }
        })?;
        Ok((figure, vec![panel]))
    }
}

fn canvas_of((width, height): (f64, f64)) -> Canvas {
    Canvas::new([width, height].map(|millimetres| (millimetres / 25.4 * 72.0 * f64::from(POINT)) as u32))
}

impl Figure {
    fn heading(&self, panel: &Panel) -> String {
        match &self.choice[..] {
            "Environment" | "Output" => format!("{} {}", self.choice, panel.name),
            _ => panel.name.clone(),
        }
    }
}
