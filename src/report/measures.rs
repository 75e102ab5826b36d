//! What is recorded of a table without times, beside the final values of a sweep: histograms, or Sobol indices.

use super::layout::TimeSlice;
use crate::results::population::{Bars, Histogram};

/// The most measures that get a histogram.
pub const MAX_HISTOGRAMS: usize = 64;
/// The most rows of Sobol indices that are kept.
pub const MAX_INDICES: usize = 4096;
/// Fewer values than this make no histogram.
const MIN_VALUES: u64 = 10;

#[derive(Clone)]
pub struct IndexRow {
    /// The measure, and the set of any sweep.
    pub output: String,
    pub parameter: String,
    /// The first-order and the total index, each with the half-width of its confidence interval.
    pub indices: [[f64; 2]; 2],
}

#[derive(Clone, Default)]
pub struct MeasureRecord {
    pub indices: Vec<IndexRow>,
    /// For each series, its values and how many of them are numbers.
    histograms: Vec<(Histogram, u64)>,
    rows: u64,
    /// The first swept value of the latest row.
    latest: Option<f64>,
    /// Whether that value has ever risen, and whether it has fallen.
    moves: [bool; 2],
}

impl MeasureRecord {
    pub fn add(&mut self, swept: &[f64], slice: &TimeSlice) {
        if let Some((before, &now)) = self.latest.zip(swept.first()) {
            self.moves = [self.moves[0] || now > before, self.moves[1] || now < before];
        }
        (self.latest, self.rows) = (swept.first().copied(), self.rows + 1);
        self.histograms.resize(slice.samples.len().min(MAX_HISTOGRAMS), Default::default());
        for ((histogram, numbers), sample) in self.histograms.iter_mut().zip(&slice.samples) {
            histogram.add(sample.y);
            *numbers += u64::from(!sample.y.is_nan());
        }
    }

    /// The histograms of the series with these names, if the rows are a sample: the runs of one set, or sets in no
    /// order. The points of a grid are not one.
    pub fn histograms<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Bars> {
        let is_sample = self.rows >= MIN_VALUES && (self.latest.is_none() || self.moves == [true; 2]);
        let bars = |((histogram, numbers), name): (&(Histogram, u64), &str)| {
            let mut settled = histogram.clone();
            settled.settle();
            Bars::of(name, &settled, *numbers, self.rows)
        };
        self.histograms.iter().zip(names).filter(|_| is_sample).map(bars).collect()
    }
}
