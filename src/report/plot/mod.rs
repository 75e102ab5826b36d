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
use plotters_backend::text_anchor::{HPos, VPos};

use super::figure::{Axis, Curves, Figure, Marks, Panel};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, list_names};
use crate::read::times;
use canvas::{Canvas, FONT_SIZE, POINT, Shape, text_style};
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
/// The same, where each series has its own.
const MAX_PANELS_OF_SERIES: usize = 12;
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
    /// Whether each series gets a panel of its own.
    pub has_panel_each: bool,
    /// A label for the values, to replace the figure's own.
    pub label: Option<&'a str>,
    /// The width and the height in millimetres.
    pub size: Option<(f64, f64)>,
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
        let (figure, chosen) = self.choose(figures)?;
        let mut omissions = figure.omissions.clone();
        let is_split = self.has_panel_each && chosen.iter().any(|panel| figure.can_split(panel));
        let parts = chosen.iter().filter(|_| is_split).flat_map(|panel| figure.split(panel));
        let parts = Vec::from_iter(parts.take(MAX_PANELS_OF_SERIES));
        let (panels, all, advice) = match is_split {
            true => {
                let all = chosen.iter().filter_map(|panel| panel.marks.curves()).map(|own| own.series.len());
                (Vec::from_iter(&parts), all.sum(), "--select chooses the series".to_owned())
            }
            false => {
                let advice = format!("--plot-figure {}:PANEL chooses one", figure.id);
                (chosen[..chosen.len().min(MAX_PANELS)].to_vec(), chosen.len(), advice)
            }
        };
        if panels.len() < all {
            omissions.push(format!("Only {} of {all} panels are shown. {advice}.", panels.len()));
        }
        if self.has_panel_each
            && chosen.iter().any(|panel| panel.has_several_series() && !figure.can_split(panel))
        {
            omissions.push(format!(
                "The series of `{}` belong together, so --plot-panels has no effect.",
                figure.id
            ));
        }
        let columns = if panels.len() > 1 && self.size.is_none_or(|size| size.0 >= 120.0) { 2 } else { 1 };
        let rows = panels.len().div_ceil(columns);
        let height = match (&panels[0].marks, panels[0].y.names.len()) {
            (_, 0) | (Marks::Map { .. }, 20..) => match rows {
                _ if panels.len() == 1 => 95.0,
                ..=3 => 62.0,
                _ => 44.0,
            },
            (_, names) => 36.0 + 3.0 * names as f64,
        };
        let (width, height) = self.size.unwrap_or((WIDTH, height * rows as f64));
        if height < MIN_HEIGHT * rows as f64 {
            let error = Diagnostic::error(format!(
                "--plot-size: {} panels need a height of {} mm",
                panels.len(),
                MIN_HEIGHT * rows as f64
            ));
            return Err(error.help(advice).into());
        }
        let canvas = canvas_of((width, height));
        let mut root = (&canvas).into_drawing_area().margin(4 * POINT, 2 * POINT, 2 * POINT, 2 * POINT);
        let attempt = || ATTEMPT.to_owned();
        // A sweep's axes do not say when its values were taken.
        if figure.id == "sweep" && figure.title.contains(", at ") {
            let (width, style) = (root.dim_in_pixel().0, text_style(HPos::Center, VPos::Top));
            let title = font::truncated(&figure.title, FONT_SIZE, width.into());
            root.draw_text(&title, &style, (width as i32 / 2, 0)).context(attempt)?;
            root = root.split_vertically((1.3 * FONT_SIZE) as i32).1;
        }
        let root = legend::draw(root, &panels, &mut omissions).context(attempt)?;
        let mut non_positive = 0;
        for (panel, area) in panels.iter().zip(root.split_evenly((rows, columns))) {
            let values = self.label.unwrap_or(&panel.y.label);
            let values = values.split(" (").next().unwrap_or_default();
            let is_named = [&panel.x.label[..], values, &format!("{values} against {}", panel.x.label)]
                .contains(&&panel.name[..]);
            let needs_name = is_split
                || figure.panels.len() > 1
                || figure.id == "sobol"
                || ["Environment", "Output"].contains(&&figure.choice[..]);
            let title = (needs_name && !is_named && !panel.name.is_empty())
                .then(|| if is_split { panel.name.clone() } else { figure.heading(panel) });
            let chart = chart::Chart { canvas: &canvas, panel, title, log: self.log, label: self.label };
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

    /// Whether a panel's series are different things, and not one thing in several parameter sets or states.
    /// `templates/report/web/figures.js` has the same rule.
    fn can_split(&self, panel: &Panel) -> bool {
        panel.has_several_series()
            && match self.id {
                "courses" | "populations" => self.choice == "Environment",
                id => id == "sweep",
            }
    }

    /// A panel for each series of `panel`.
    fn split<'a>(&'a self, panel: &'a Panel) -> impl Iterator<Item = Panel> + 'a {
        let all = panel.marks.curves().into_iter();
        all.flat_map(|curves| curves.series.iter().map(move |series| (curves, series))).map(
            |(curves, series)| {
                let own = Curves { xs: curves.xs.clone(), series: vec![series.clone()], bar_spacing: None };
                let marks = if matches!(panel.marks, Marks::Points(_)) {
                    Marks::Points(own)
                } else {
                    Marks::Lines(own)
                };
                let name = match self.choice == "Environment" && !panel.name.is_empty() {
                    true => format!("{} in {}", series.name, panel.name),
                    false => series.name.clone(),
                };
                let label = panel.y.label.strip_prefix("value").map(|rest| format!("{}{rest}", series.name));
                let y = Axis { label: label.unwrap_or_else(|| panel.y.label.clone()), ..panel.y.clone() };
                Panel { name, x: panel.x.clone(), y, scale: None, marks }
            },
        )
    }
}

impl Panel {
    fn has_several_series(&self) -> bool {
        self.marks.curves().is_some_and(|curves| curves.series.len() > 1)
    }
}
