//! Figures as plain data, which the page gets as JSON and `--plot` draws. `templates/report/web/` declares the same
//! types.

use serde::{Serialize, Serializer};

use super::layout::{Spread, TableLayout};
use crate::diagnostic::numbers::number;
pub use crate::model::agents::legend::COLOURS;
use crate::model::agents::legend::Colours;

/// The colour scale for values, from low to high. Its brightness rises evenly.
pub const RAMP: [[u8; 3]; 6] =
    [[56, 16, 96], [58, 72, 146], [36, 124, 150], [38, 168, 130], [126, 204, 84], [240, 218, 40]];

/// The colour scale for spike rasters, whose zeros are white. Its brightness falls evenly.
pub const BLUES: [[u8; 3]; 6] =
    [[158, 202, 232], [96, 168, 216], [44, 130, 192], [18, 92, 160], [14, 56, 118], [12, 22, 64]];

#[derive(Clone, Serialize)]
pub struct Figure {
    /// The name that `--plot-figure` takes.
    pub id: &'static str,
    pub title: String,
    /// Sentences on how to read the figure.
    pub notes: Vec<String>,
    /// Sentences on what the result holds and the figure leaves out.
    pub omissions: Vec<String>,
    /// The label of the page's menu of panels, such as "Environment". The page shows one panel at a time.
    pub choice: String,
    pub panels: Vec<Panel>,
}

impl Figure {
    /// Whether the x axes show the time or the step.
    pub(super) fn has_time_axis(&self) -> bool {
        matches!(self.id, "courses" | "populations" | "raster" | "trains" | "membranes")
    }

    /// Whether the figure shows time, on an axis or in its title.
    pub fn is_in_time(&self) -> bool {
        self.has_time_axis() || self.title.contains("at time")
    }
}

/// Gives the series that `colours` names their own colours, unless colour shows a swept value.
pub fn recolour(figures: &mut [Figure], colours: &Colours) {
    for panel in
        figures.iter_mut().flat_map(|figure| &mut figure.panels).filter(|panel| panel.scale.is_none())
    {
        if let Marks::Lines(curves) | Marks::Points(curves) = &mut panel.marks {
            for series in &mut curves.series {
                series.colour = colours.get(&series.name).copied().unwrap_or(series.colour);
            }
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Panel {
    pub name: String,
    pub x: Axis,
    pub y: Axis,
    /// The colour scale, if colour encodes a value.
    pub scale: Option<Scale>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[derive(Clone, Default, Serialize)]
pub struct Axis {
    pub label: String,
    pub log: bool,
    /// Whether all values are whole numbers.
    pub whole: bool,
    /// The categories that the values 0, 1, ... represent. Empty for a numeric axis.
    pub names: Vec<String>,
    /// The value of each cell of a heat map, if ticks must stand at those values, or if `names` spell them.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub values: Numbers,
}

impl Axis {
    pub fn of(label: &str) -> Self {
        Self { label: label.to_owned(), ..Self::default() }
    }

    pub fn whole(label: &str) -> Self {
        Self { whole: true, ..Self::of(label) }
    }

    pub fn named(label: &str, names: Vec<String>) -> Self {
        Self { names, ..Self::whole(label) }
    }
}

#[derive(Clone, Serialize)]
pub struct Scale {
    pub label: String,
    pub log: bool,
    pub whole: bool,
    pub least: f64,
    pub greatest: f64,
    /// Colour stops, evenly spaced from `least` to `greatest`.
    pub colours: [[u8; 3]; 6],
}

impl Scale {
    /// The scale that covers the finite `values`, or on a log scale the positive ones.
    pub fn spanning(label: &str, log: bool, values: impl Iterator<Item = f64> + Clone) -> Self {
        let whole = values.clone().all(|value| !value.is_finite() || value.fract() == 0.0);
        let (least, greatest) =
            finite_range(values.filter(|&value| !log || value > 0.0)).unwrap_or((1.0, 1.0));
        Self { label: label.to_owned(), log, whole, least, greatest, colours: RAMP }
    }

    /// The colour at `share`, from 0 to 1, of the way along the scale.
    pub fn shade(&self, share: f64) -> [u8; 3] {
        let place = share.clamp(0.0, 1.0) * (self.colours.len() - 1) as f64;
        let below = (place as usize).min(self.colours.len() - 2);
        let ends = |part: usize| [below, below + 1].map(|at| f64::from(self.colours[at][part]));
        [0, 1, 2].map(ends).map(|[low, high]| (low + (high - low) * (place - below as f64)).round() as u8)
    }

    /// The colour of `value`. None if it is not finite, or not positive on a log scale.
    pub fn colour(&self, value: f64) -> Option<[u8; 3]> {
        // Halved, so that no difference overflows.
        let [least, greatest, value] =
            [self.least, self.greatest, value].map(|v| if self.log { v.ln() } else { v / 2.0 });
        value
            .is_finite()
            .then(|| self.shade(if greatest > least { (value - least) / (greatest - least) } else { 0.5 }))
    }
}

/// Formats a value for a label: a whole number in full, and any other to six significant digits.
pub fn format_label(value: f64) -> String {
    number(format!("{value:.5e}").parse().ok().filter(|_| value.fract() != 0.0).unwrap_or(value))
}

/// The least and the greatest of the finite values.
pub fn finite_range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Marks {
    Lines(Curves),
    /// A step plot, in which each value holds until the next.
    Stairs(Curves),
    Points(Curves),
    Bars(Curves),
    /// A heat map, with `cells` indexed by y and then x. Each list of edges has one more entry than there are cells.
    Map {
        x_edges: Numbers,
        y_edges: Numbers,
        cells: Vec<Numbers>,
        /// The column and the row of the cells that are marked: those of the least value, and those of the greatest. None
        /// if the map does not mark its extremes, not even on its colour bar.
        extremes: Option<[Vec<[usize; 2]>; 2]>,
    },
}

impl Marks {
    pub fn curves(&self) -> Option<&Curves> {
        match self {
            Self::Lines(curves) | Self::Stairs(curves) | Self::Points(curves) | Self::Bars(curves) => {
                Some(curves)
            }
            Self::Map { .. } => None,
        }
    }

    pub fn curves_mut(&mut self) -> Option<&mut Curves> {
        match self {
            Self::Lines(curves) | Self::Stairs(curves) | Self::Points(curves) | Self::Bars(curves) => {
                Some(curves)
            }
            Self::Map { .. } => None,
        }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Curves {
    /// Lists of x values. Curves with equal x values share a list, which keeps the page small.
    pub xs: Vec<Numbers>,
    pub series: Vec<Series>,
    /// The distance between the bars of a histogram. Other bars stand at whole numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bar_spacing: Option<f64>,
}

impl Curves {
    pub fn all(&self) -> impl Iterator<Item = &Curve> {
        self.series.iter().flat_map(|series| &series.curves)
    }

    /// Makes a curve and stores its x values in `xs`. `sd` may be empty.
    pub fn curve(&mut self, label: String, x: Vec<f64>, y: Vec<f64>, sd: Vec<f64>) -> Curve {
        let recent = self.xs.len().saturating_sub(4)..self.xs.len();
        let shared = recent.into_iter().find(|&place| self.xs[place].0 == x);
        let place = shared.unwrap_or(self.xs.len());
        self.xs.extend(shared.is_none().then_some(Numbers(x)));
        Curve { label, x: place, y: Numbers(y), sd: Numbers(sd), ..Curve::default() }
    }

    /// Like [`Self::curve`], with the band of a table's statistics. `spreads` may be empty. A band of one deviation about
    /// values that are never negative, such as counts, ends at 0.
    pub(super) fn banded(
        &mut self,
        label: String,
        (x, y): (Vec<f64>, Vec<f64>),
        spreads: &[Spread],
        layout: &TableLayout,
    ) -> Curve {
        let edges =
            |band: usize| [0, 1].map(|end| Numbers(spreads.iter().map(|one| one.0[band][end]).collect()));
        let [low, high] = edges(0);
        if layout.has_quantile_bands() {
            let inner =
                (1..layout.band_percents().len()).filter(|_| !spreads.is_empty()).map(edges).collect();
            return Curve { low, high, inner, ..self.curve(label, x, y, Vec::new()) };
        }
        let sd = low.0;
        let lows = || y.iter().zip(&sd).map(|(y, sd)| y - sd);
        let is_cut = !y.iter().any(|&y| y < 0.0) && lows().any(|low| low < 0.0);
        let low = Numbers(lows().filter(|_| is_cut).map(|low| if low < 0.0 { 0.0 } else { low }).collect());
        Curve { low, ..self.curve(label, x, y, sd) }
    }

    /// Adds a series in the next colour.
    pub fn push(&mut self, name: String, curves: Vec<Curve>) {
        let colour = COLOURS[self.series.len() % COLOURS.len()];
        self.series.push(Series { name, colour, dashes: Dashes::Solid, curves });
    }

    /// Gives each series the style that has the number `number(series)`. Styles that share a colour differ in their
    /// dashes, unless the series are too many to tell apart in any case.
    pub fn restyle(&mut self, number: &dyn Fn(usize, &Series) -> usize) {
        let has_dashes = self.series.len() <= STYLES;
        for (place, series) in self.series.iter_mut().enumerate() {
            let number = number(place, series) % if has_dashes { STYLES } else { COLOURS.len() };
            (series.colour, series.dashes) =
                (COLOURS[number % COLOURS.len()], DASHES[number / COLOURS.len()]);
        }
    }

    pub fn single(name: &str, x: Vec<f64>, y: Vec<f64>) -> Self {
        let mut curves = Self::default();
        let curve = curves.curve(String::new(), x, y, Vec::new());
        curves.push(name.to_owned(), vec![curve]);
        curves
    }
}

/// Its JSON is the name that plotly.js has for it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dashes {
    Solid,
    Dash,
    Dot,
}

const DASHES: [Dashes; 3] = [Dashes::Solid, Dashes::Dash, Dashes::Dot];
/// How many series can be told apart by their colour and their dashes.
pub const STYLES: usize = COLOURS.len() * DASHES.len();

#[derive(Clone, Serialize)]
pub struct Series {
    pub name: String,
    pub colour: [u8; 3],
    pub dashes: Dashes,
    /// A single curve, or one for each run.
    pub curves: Vec<Curve>,
}

#[derive(Clone, Default, Serialize)]
pub struct Curve {
    pub label: String,
    /// An index into [`Curves::xs`].
    pub x: usize,
    pub y: Numbers,
    /// How far the band reaches to each side, where its edge is not given.
    pub sd: Numbers,
    /// The edges of the band. Any of these three may be empty.
    pub low: Numbers,
    pub high: Numbers,
    /// The lower and the upper edge of each further band, which lies within the one before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inner: Vec<[Numbers; 2]>,
}

impl Curve {
    pub fn has_band(&self) -> bool {
        !self.sd.0.is_empty() || !self.high.0.is_empty()
    }

    /// The lower and the upper edge of the band at a point. An edge that is not known lies on the curve.
    pub fn band(&self, at: usize) -> [f64; 2] {
        let (y, sd) = (self.y.0[at], self.sd.0.get(at).copied().unwrap_or(0.0));
        let edges = [(&self.low, y - sd), (&self.high, y + sd)]
            .map(|(edge, other)| edge.0.get(at).copied().unwrap_or(other));
        edges.map(|edge| if edge.is_finite() { edge } else { y })
    }

    /// The same for the band number `depth`, counted from the outermost.
    pub fn nested_band(&self, depth: usize, at: usize) -> [f64; 2] {
        let Some(edges) = depth.checked_sub(1).map(|inner| &self.inner[inner]) else { return self.band(at) };
        edges.each_ref().map(|edge| if edge.0[at].is_finite() { edge.0[at] } else { self.y.0[at] })
    }
}

/// Numbers that serialise compactly. A value that is not finite becomes null, and a fraction is rounded to seven digits
/// beyond the leading digits that all the values share.
#[derive(Clone, Default)]
pub struct Numbers(pub Vec<f64>);

impl Numbers {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for Numbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (least, greatest) = finite_range(self.0.iter().copied()).unwrap_or_default();
        let common = (least.abs().max(greatest.abs()) / (greatest - least)).log10().max(0.0);
        let digits = 6.0 + common.ceil();
        let short = |&value: &f64| {
            let decimals = digits - value.abs().log10().floor();
            if value.fract() == 0.0 && value.abs() < 1e15 {
                return Some((value as i64).into());
            }
            // Powers of ten up to 1e22 are exact, so the quotient is the double nearest to the rounded decimal.
            let power = 10f64.powi(decimals as i32);
            let is_rounded = digits < 15.0 && (0.0..=22.0).contains(&decimals);
            serde_json::Number::from_f64(if is_rounded { (value * power).round() / power } else { value })
        };
        serializer.collect_seq(self.0.iter().map(short))
    }
}
