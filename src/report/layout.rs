//! The layout of a result table, and the series that its rows belong to.
//!
//! A *wide* table has a column for each series. A *long* table, which P systems write, has a row for each object in
//! each membrane.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::steady::VERDICT_COLUMNS;
use crate::diagnostic::numbers::number;
use crate::results::heading;
use crate::results::population::SOBOL_COLUMNS;

/// The most series that are recorded.
pub const MAX_SERIES: usize = 4096;
/// How many of a long table's series are reserved for populations.
const MAX_POPULATIONS: usize = 1024;
/// The most bands between quantiles that a curve gets.
const MAX_BANDS: usize = 3;
/// The columns of text in a long table.
const OBJECT_COLUMNS: [&str; 3] = ["environment", "membrane", "object"];

/// What a table's columns hold. In order, they are the swept parameters, the run, the time and the values.
#[derive(Clone, Default)]
pub struct TableLayout {
    /// The names of the swept parameters.
    pub swept: Vec<String>,
    pub has_run_column: bool,
    /// `time` or `step`. It is empty for measures and Sobol indices, which have neither.
    pub time_column: String,
    /// Whether the table is long: a row holds one object in one membrane, and zeros have no row.
    pub is_long: bool,
    /// Whether a row holds the Sobol indices of one measure for one parameter.
    pub has_indices: bool,
    /// Whether each series has its mean and its standard deviation, then perhaps its number of runs, and its quantiles.
    pub has_statistics: bool,
    /// In percent.
    quantiles: Vec<f64>,
    /// The places among the quantiles of each band's edges, the outermost band first.
    bands: Vec<[usize; 2]>,
    /// The columns of each series of a wide table, or those of a long table's amounts.
    pub series_columns: Vec<Range<usize>>,
}

impl TableLayout {
    /// Reads a header, and also returns the names of a wide table's series. None if it is no header of a result. A table
    /// of plain measures does not show where they begin, so it needs their names, from the summary.
    pub fn of<'a>(header: &[&'a str], measures: &[String]) -> Option<(Self, Vec<&'a str>)> {
        let find = |test: &dyn Fn(&str) -> bool| header.iter().position(|name| test(name));
        let (time, has_indices) =
            (find(&|name| matches!(name, "time" | "step")), header.ends_with(&SOBOL_COLUMNS));
        let keys = match time {
            _ if has_indices => header.len() - SOBOL_COLUMNS.len(),
            Some(time) => time,
            None => (find(&|name| name == "run").map(|run| run + 1))
                .or_else(|| find(&|name| name.ends_with("-mean")))
                .or_else(|| find(&|name| measures.iter().any(|measure| heading(measure) == name)))?,
        };
        let has_run_column = header[..keys].last() == Some(&"run");
        let swept =
            header[..keys - usize::from(has_run_column)].iter().map(|&name| name.to_owned()).collect();
        let time_column = time.map_or("", |time| header[time]).to_owned();
        let mut layout = Self { swept, has_run_column, time_column, has_indices, ..Self::default() };
        let first = layout.first_value();
        if has_indices {
            return Some((layout, Vec::new()));
        } else if let Some(amounts) = header[first..].strip_prefix(&OBJECT_COLUMNS).filter(|_| time.is_some())
        {
            let statistics = statistics_of(amounts, "").filter(|found| found.0 == amounts.len());
            if amounts == ["count"] || statistics.is_some() {
                (layout.is_long, layout.has_statistics) = (true, statistics.is_some());
                layout.quantiles = statistics.unwrap_or_default().1;
                layout.bands = bands_of(&layout.quantiles);
                layout.series_columns.push(header.len() - amounts.len()..header.len());
                return Some((layout, Vec::new()));
            }
        }
        let (mut names, mut start) = (Vec::new(), first);
        while let Some(name) =
            header.get(start).and_then(|name| name.trim_end_matches('_').strip_suffix("-mean"))
            && let Some((width, quantiles)) = statistics_of(&header[start..], &format!("{name}-"))
            && (names.is_empty() || quantiles == layout.quantiles)
        {
            names.push(name);
            layout.series_columns.push(start..start + width);
            (layout.quantiles, start) = (quantiles, start + width);
        }
        layout.has_statistics = !names.is_empty() && start == header.len();
        if !layout.has_statistics {
            (names, layout.quantiles) = (header[first..].to_vec(), Vec::new());
            layout.series_columns = (first..header.len()).map(|column| column..column + 1).collect();
        }
        layout.bands = bands_of(&layout.quantiles);
        Some((layout, names))
    }

    /// Whether a table with these series is one of steady states.
    pub fn has_verdicts(&self, series: &[&str]) -> bool {
        self.time_column.is_empty()
            && series.len() > VERDICT_COLUMNS.len()
            && series.ends_with(&VERDICT_COLUMNS)
    }

    /// How many columns come before the time. Together they identify a time course.
    pub fn key_columns(&self) -> usize {
        self.swept.len() + usize::from(self.has_run_column)
    }

    /// The column after the keys and the time.
    pub fn first_value(&self) -> usize {
        self.key_columns() + usize::from(!self.time_column.is_empty())
    }

    pub fn text_columns(&self) -> Range<usize> {
        let texts = if self.is_long { OBJECT_COLUMNS.len() } else { 2 * usize::from(self.has_indices) };
        self.first_value()..self.first_value() + texts
    }

    pub fn has_quantile_bands(&self) -> bool {
        !self.bands.is_empty()
    }

    /// The percentages at the edges of each band between quantiles, the outermost first.
    pub fn band_percents(&self) -> Vec<[String; 2]> {
        self.bands.iter().map(|ends| ends.map(|place| number(self.quantiles[place]))).collect()
    }

    /// The place of the median among the quantiles, if lines show it.
    fn median(&self) -> Option<usize> {
        self.bands.first().and(self.quantiles.iter().position(|&percent| percent == 50.0))
    }

    /// The layout that describes the lines of populations, which have no quantiles, or else of other series.
    pub fn of_series(&self, are_populations: bool) -> Cow<'_, Self> {
        if are_populations {
            Cow::Owned(Self {
                quantiles: Vec::new(),
                bands: Vec::new(),
                series_columns: Vec::new(),
                ..self.clone()
            })
        } else {
            Cow::Borrowed(self)
        }
    }

    /// What lines of statistics show.
    pub fn centre(&self) -> &'static str {
        if self.median().is_some() { "median" } else { "mean" }
    }

    /// The label of a value axis, which says whether the values are statistics, and what their bands are.
    pub fn value_label(&self, label: &str, is_summary: bool, has_bands: bool) -> String {
        match &self.band_percents()[..] {
            _ if !is_summary => label.to_owned(),
            _ if !has_bands => format!("{label} ({})", self.centre()),
            [] => format!("{label} (mean ± sd)"),
            bands => {
                let spans = Vec::from_iter(bands.iter().map(|[low, high]| format!("{low}–{high}%")));
                format!("{label} ({}, {})", self.centre(), spans.join(", "))
            }
        }
    }

    /// The sample in the cells of one series.
    pub fn sample(&self, series: u32, cells: &[f64]) -> Sample {
        let quantiles = &cells[cells.len() - self.quantiles.len()..];
        let mut spread = Spread::deviation(cells.get(1).copied().unwrap_or(f64::NAN));
        for (edges, places) in spread.0.iter_mut().zip(&self.bands) {
            *edges = places.map(|place| quantiles[place]);
        }
        Sample { series, y: self.median().map_or(cells[0], |place| quantiles[place]), spread }
    }
}

/// The outermost quantiles make a band. Each further band pairs a quantile below the median with a quantile above it,
/// from the outside in.
fn bands_of(percents: &[f64]) -> Vec<[usize; 2]> {
    let mut places = Vec::from_iter(0..percents.len());
    tiny_sort::stable::sort_by(&mut places, |&a, &b| percents[a].total_cmp(&percents[b]));
    let pairs = places.iter().zip(places.iter().rev()).take(MAX_BANDS.min(places.len() / 2));
    let is_band = |(depth, (low, high)): &(usize, (&usize, &usize))| {
        *depth == 0 || (percents[**low] < 50.0 && percents[**high] > 50.0)
    };
    pairs.enumerate().filter(is_band).map(|(_, (&low, &high))| [low, high]).collect()
}

/// If `header` starts with the statistics of one series, whose names have this prefix: their number, and the
/// percentages of the quantiles among them.
fn statistics_of(header: &[&str], prefix: &str) -> Option<(usize, Vec<f64>)> {
    // In Parquet a repeated name ends in underscores.
    let mut ends = header.iter().map_while(|name| name.trim_end_matches('_').strip_prefix(prefix)).peekable();
    (ends.next()? == "mean" && ends.next()? == "sd").then_some(())?;
    let moments = 2 + usize::from(ends.next_if_eq(&"n").is_some());
    let quantiles: Vec<f64> = ends.map_while(|end| end.strip_prefix('q')?.parse().ok()).collect();
    Some((moments + quantiles.len(), quantiles))
}

/// What a series measures: a column of a wide table, or an object or a population of a long one.
#[derive(Clone, Default)]
pub struct SeriesName {
    pub environment: String,
    /// Empty for a population, which is summed over all membranes.
    pub membrane: String,
    pub name: String,
    /// A population is the sum of an environment's objects that differ only in their last index, which is often an age.
    pub is_population: bool,
}

impl SeriesName {
    /// The series as `--select` would name it within its environment.
    pub fn label(&self) -> String {
        if self.membrane.is_empty() { self.name.clone() } else { format!("{}@{}", self.name, self.membrane) }
    }
}

/// The series of a table, numbered in the order of their first appearance.
#[derive(Clone, Default)]
pub struct SeriesIndex {
    pub all: Vec<SeriesName>,
    /// Whether any series were dropped for lack of room: first for objects or columns, then for populations.
    pub is_truncated: [bool; 2],
    populations: usize,
    numbers: FxHashMap<String, u32>,
    /// A buffer for the keys of `numbers`, so that a look-up does not allocate.
    key: String,
}

impl SeriesIndex {
    pub fn of_columns(names: &[&str]) -> Self {
        let series_name = |name: &&str| SeriesName { name: (*name).to_owned(), ..SeriesName::default() };
        let all = names.iter().take(MAX_SERIES).map(series_name).collect();
        Self { all, is_truncated: [names.len() > MAX_SERIES, false], ..Self::default() }
    }

    pub fn has_environments(&self) -> bool {
        self.populations > 0
    }

    /// The number of an object's series, which is added if it is new. None if there is no room for it.
    pub fn object(&mut self, [environment, membrane, object]: [&str; 3]) -> Option<u32> {
        self.number(environment, membrane, [object, ""], false)
    }

    /// The number of the population that an object belongs to. None if there is no room or the model has no
    /// environments.
    pub fn population(&mut self, [environment, _, object]: [&str; 3]) -> Option<u32> {
        let last_index = object.rfind(['{', ',']).filter(|_| object.ends_with('}'));
        let name = last_index.map_or([object, ""], |at| [&object[..=at], "*}"]);
        if environment.is_empty() { None } else { self.number(environment, "", name, true) }
    }

    fn number(
        &mut self,
        environment: &str,
        membrane: &str,
        name: [&str; 2],
        is_population: bool,
    ) -> Option<u32> {
        self.key.clear();
        self.key.extend([
            if is_population { "*" } else { "." },
            environment,
            "\0",
            membrane,
            "\0",
            name[0],
            name[1],
        ]);
        if let Some(&number) = self.numbers.get(&self.key) {
            return Some(number);
        }
        let is_full = match is_population {
            true => self.populations == MAX_POPULATIONS,
            false => self.all.len() - self.populations == MAX_SERIES - MAX_POPULATIONS,
        };
        if is_full {
            self.is_truncated[usize::from(is_population)] = true;
            return None;
        }
        let number = self.all.len() as u32;
        self.populations += usize::from(is_population);
        self.numbers.insert(self.key.clone(), number);
        let (environment, membrane) = (environment.to_owned(), membrane.to_owned());
        self.all.push(SeriesName { environment, membrane, name: name.concat(), is_population });
        Some(number)
    }
}

/// The two edges of each band between quantiles if the table has those, or else the standard deviation throughout.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread(pub [[f64; 2]; MAX_BANDS]);

impl Spread {
    pub const UNKNOWN: Self = Self::deviation(f64::NAN);

    pub const fn deviation(sd: f64) -> Self {
        Self([[sd; 2]; MAX_BANDS])
    }

    /// Whether a value with this spread can be part of a band. One that is not finite only breaks the band.
    pub fn suits(self, y: f64) -> bool {
        !self.0[0][0].is_nan() || !y.is_finite()
    }
}

/// A value of one series.
#[derive(Clone, Copy)]
pub struct Sample {
    pub series: u32,
    pub y: f64,
    pub spread: Spread,
}

/// All values that one run or parameter set reports at one time. A long table's zeros are left out.
#[derive(Clone, Default)]
pub struct TimeSlice {
    /// The position within the time course, from 0.
    pub index: u64,
    /// The time or step.
    pub x: f64,
    pub samples: Vec<Sample>,
    /// Whether the parameter set failed. A long table's missing values are then unknown, and not zero.
    pub failed: bool,
    /// Whether this is a step without rows that may not have been reported.
    pub is_unknown: bool,
}
