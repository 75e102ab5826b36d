//! The parameter sets of a job: the Cartesian product of some axes, computed on demand.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::draws::Draws;
use crate::diagnostic::{Failure, Result};
use crate::files::hash;
use crate::keyword::{EnumMessage, VariantArray};

/// The most sets whose numbers are exact as doubles, which readers of JSON use.
const MAX_SETS: u64 = 1 << 53;
/// A grid of at most this many points is computed once and stored, as an inner axis repeats its values.
const MAX_STORED_POINTS: u64 = 1 << 16;

/// `points` values from `lo` to `hi`.
#[derive(Clone, Debug)]
pub struct Grid {
    pub name: String,
    pub lo: f64,
    pub hi: f64,
    pub points: u64,
    /// Whether the points are spaced by equal ratios, and not equal differences. Both ends are then positive.
    pub log: bool,
}

impl Grid {
    fn value(&self, point: u64) -> f64 {
        let last = self.points - 1;
        if point == 0 || self.lo == self.hi {
            return self.lo;
        } else if point == last {
            return self.hi;
        }
        let (rest, part) = ((last - point) as f64 / last as f64, point as f64 / last as f64);
        if self.log {
            let (lo, hi) = (libm::log10(self.lo), libm::log10(self.hi));
            let value = libm::pow(10.0, lo * rest + hi * part);
            as_decimal(value, value * (1.0 + 2.0 * lo.abs().max(hi.abs())))
        } else {
            as_decimal(self.lo * rest + self.hi * part, self.lo.abs() * rest + self.hi.abs() * part)
        }
    }
}

/// Rounds `value` to a short decimal if the two differ only by rounding errors in numbers as large as `scale`.
fn as_decimal(value: f64, scale: f64) -> f64 {
    let error = 2.0 * f64::EPSILON * scale.min(f64::MAX);
    if value.abs() <= error {
        return 0.0;
    }
    let digits = (libm::log10(value.abs() / error) - 2.0).clamp(0.0, 13.0) as usize;
    let short: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    if (short - value).abs() <= error { short } else { value }
}

#[derive(Clone)]
enum Axis {
    Grid(Grid),
    /// A table in row-major order, with `width` values in each row.
    Listed {
        values: Arc<Vec<f64>>,
        width: usize,
    },
    Drawn(Arc<Draws>),
}

/// Whether parameter sets share their random numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Streams {
    /// Run N of every set draws the same random numbers, which makes sets easier to compare
    #[default]
    Common,
    /// Every run of every set draws its own random numbers
    Independent,
}

/// A sweep without axes has one set, which holds no values.
#[derive(Clone)]
pub struct Sweep {
    pub names: Vec<String>,
    pub streams: Streams,
    /// The first axis varies slowest.
    axes: Vec<Axis>,
    sets: u64,
    /// How many of a saved state's sets and names were drawn.
    saved_draws: Option<(u64, usize)>,
}

impl Default for Sweep {
    fn default() -> Self {
        Self { names: Vec::new(), streams: Streams::Common, axes: Vec::new(), sets: 1, saved_draws: None }
    }
}

impl Sweep {
    pub fn add_grid(&mut self, grid: Grid) -> Result<()> {
        let (names, points) = (vec![grid.name.clone()], grid.points);
        if points > MAX_STORED_POINTS {
            return self.add(names, points, Axis::Grid(grid));
        }
        self.add_rows(names, (0..points).map(|point| grid.value(point)).collect())
    }

    /// Adds a table as an axis. `values` holds one or more rows in row-major order.
    pub fn add_rows(&mut self, names: Vec<String>, values: Vec<f64>) -> Result<()> {
        let width = names.len();
        self.add(names, (values.len() / width) as u64, Axis::Listed { values: Arc::new(values), width })
    }

    /// Adds drawn sets, as the last axis.
    pub(crate) fn add_draws(&mut self, draws: Draws) -> Result<()> {
        self.add(draws.names(), draws.sets(), Axis::Drawn(Arc::new(draws)))
    }

    /// How many sets and how many names are drawn, if any are.
    pub(crate) fn drawn(&self) -> Option<(u64, usize)> {
        if let Some(Axis::Drawn(draws)) = self.axes.last() {
            Some((draws.sets(), draws.width()))
        } else {
            None
        }
    }

    /// Like [`Self::drawn`], together with the sets that were drawn for a saved state. Both kinds of drawn set change
    /// fastest in the sweep.
    pub(crate) fn population(&self) -> Option<(u64, usize)> {
        let both = self.saved_draws.into_iter().chain(self.drawn());
        both.reduce(|saved, own| (saved.0 * own.0, saved.1 + own.1))
    }

    /// Adds the sets of a saved state, given its [`Self::population`]. They vary more slowly than all others or, if some
    /// were drawn, than only the drawn ones. Returns how many times they are gone through.
    pub(crate) fn add_saved(
        &mut self,
        names: Vec<String>,
        values: Vec<f64>,
        population: Option<(u64, usize)>,
    ) -> Result<u64> {
        let (inner_sets, inner_names, inner_axes) = match (population, self.drawn()) {
            (None, _) => (self.sets, self.names.len(), self.axes.len()),
            (Some(_), Some((sets, names))) => (sets, names, 1),
            (Some(_), None) => (1, 0, 0),
        };
        let (first_name, first_axis) = (self.names.len() - inner_names, self.axes.len() - inner_axes);
        let (width, passes) = (names.len(), self.sets / inner_sets);
        self.add_rows(names, values)?;
        self.names[first_name..].rotate_right(width);
        self.axes[first_axis..].rotate_right(1);
        self.saved_draws = population;
        Ok(passes)
    }

    fn add(&mut self, names: Vec<String>, points: u64, axis: Axis) -> Result<()> {
        if let Some(name) = names.iter().find(|name| self.names.contains(name)) {
            return Err(Failure::usage(format!("`{name}` is swept twice")));
        }
        self.sets = (self.sets.checked_mul(points).filter(|&sets| sets <= MAX_SETS))
            .ok_or_else(|| Failure::usage("the sweep has more than the limit of 2^53 sets"))?;
        self.names.extend(names);
        self.axes.push(axis);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    pub fn sets(&self) -> u64 {
        self.sets
    }

    /// Each name with its value in a set.
    pub fn set(&self, set: u64) -> Vec<(String, f64)> {
        self.names.iter().cloned().zip(self.values(set..set + 1)).collect()
    }

    /// The values of some sets, one set after another.
    pub fn values(&self, sets: Range<u64>) -> Vec<f64> {
        let mut values = vec![0.0; (sets.end - sets.start) as usize * self.names.len()];
        self.fill(sets.start, &mut values, self.names.len(), &Vec::from_iter(0..self.names.len()));
        values
    }

    /// For each name, its value in every set.
    pub fn columns(&self) -> Vec<Vec<f64>> {
        let (mut columns, mut repeats) = (Vec::new(), self.sets as usize);
        for axis in &self.axes {
            let points: Vec<Vec<f64>> = match axis {
                Axis::Grid(grid) => vec![(0..grid.points).map(|point| grid.value(point)).collect()],
                Axis::Listed { values, width } => (0..*width)
                    .map(|name| values.chunks_exact(*width).map(|row| row[name]).collect())
                    .collect(),
                Axis::Drawn(draws) => (0..draws.width())
                    .map(|name| {
                        (0..draws.sets() as usize)
                            .into_par_iter()
                            .map(|set| draws.value(set as u64, name))
                            .collect()
                    })
                    .collect(),
            };
            repeats /= points[0].len();
            let for_all_sets = |points: Vec<f64>| match points.len() as u64 == self.sets {
                true => points,
                false => (0..self.sets as usize).map(|set| points[set / repeats % points.len()]).collect(),
            };
            columns.extend(points.into_iter().map(for_all_sets));
        }
        columns
    }

    /// A hash of the names and of all the sets' values.
    pub fn hash(&self) -> String {
        let axes = self.axes.iter().map(|axis| match axis {
            Axis::Grid(Grid { lo, hi, points, log, .. }) => format!("{lo:e} {hi:e} {points} {log}"),
            Axis::Listed { values, width } => {
                format!("{width} {}", hash(&[bytemuck::cast_slice(&values[..])]))
            }
            Axis::Drawn(draws) => draws.description().to_owned(),
        });
        hash(&self.names.iter().cloned().chain(axes).collect::<Vec<_>>())
    }

    /// Writes the sets from `first` on into `rows`, each `width` long. The value of name `i` goes at index `places[i]`,
    /// unless that is beyond the row.
    pub fn fill(&self, first: u64, rows: &mut [f64], width: usize, places: &[usize]) {
        if !self.is_empty() && width > 0 {
            rows.par_chunks_mut(width).with_min_len(1024).enumerate().for_each(|(index, row)| {
                self.visit(first + index as u64, |name, value| {
                    if let Some(cell) = row.get_mut(places[name]) {
                        *cell = value;
                    }
                });
            });
        }
    }

    fn visit(&self, mut set: u64, mut put: impl FnMut(usize, f64)) {
        let mut name = self.names.len();
        for axis in self.axes.iter().rev() {
            match axis {
                Axis::Grid(grid) => {
                    name -= 1;
                    put(name, grid.value(set % grid.points));
                    set /= grid.points;
                }
                Axis::Listed { values, width } => {
                    let points = (values.len() / width) as u64;
                    let row = &values[(set % points) as usize * width..][..*width];
                    name -= width;
                    row.iter().enumerate().for_each(|(column, &value)| put(name + column, value));
                    set /= points;
                }
                Axis::Drawn(draws) => {
                    name -= draws.width();
                    (0..draws.width())
                        .for_each(|column| put(name + column, draws.value(set % draws.sets(), column)));
                    set /= draws.sets();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_hold_the_values_of_the_sets() {
        let mut sweep = Sweep::default();
        sweep.add_rows(vec!["a".to_owned(), "b".to_owned()], vec![1.0, 2.0, 3.0, 4.0]).unwrap();
        for (name, points) in [("c", MAX_STORED_POINTS + 1), ("d", 3)] {
            let (columns, width) = (sweep.columns(), sweep.names.len());
            let mut values = sweep.values(0..sweep.sets()).into_iter().enumerate();
            assert!(values.all(|(place, value)| columns[place % width][place / width] == value));
            sweep.add_grid(Grid { name: name.to_owned(), lo: 5.0, hi: 6.0, points, log: false }).unwrap();
        }
        assert_eq!(sweep.columns()[3][..4], [5.0, 5.5, 6.0, 5.0]);
    }
}
