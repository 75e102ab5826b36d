//! `fit` of stochastic models, against posteriors that are known exactly.

mod reactions;
mod steps;

use crate::support::{Scratch, Table};

/// A seeded generator for simulated data, which shares nothing with the product's.
struct Dice(u64);

impl Dice {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 >> 11) as f64 + 0.5) / (1u64 << 53) as f64
    }

    fn binomial(&mut self, trials: usize, chance: f64) -> usize {
        (0..trials).filter(|_| self.uniform() < chance).count()
    }
}

/// The distribution of one parameter, as values with weights that total 1.
struct Marginal(Vec<(f64, f64)>);

impl Marginal {
    /// From the sample in the folder `fit`, on the scale that `scaled` gives.
    fn fitted(scratch: &Scratch, name: &str, scaled: fn(f64) -> f64) -> Self {
        let text = scratch.read("fit/samples.tsv").replace(',', ";").replace('\t', ",");
        let sample = Table::parse(&text);
        Self(
            sample
                .column(&name.replace(',', ";"))
                .into_iter()
                .map(scaled)
                .zip(sample.column("weight"))
                .collect(),
        )
    }

    /// From values with the logarithms of their densities.
    fn exact(logarithms: Vec<(f64, f64)>) -> Self {
        let peak = logarithms.iter().map(|one| one.1).fold(f64::MIN, f64::max);
        let total: f64 = logarithms.iter().map(|one| (one.1 - peak).exp()).sum();
        Self(logarithms.into_iter().map(|(value, own)| (value, (own - peak).exp() / total)).collect())
    }

    fn mean(&self) -> f64 {
        self.0.iter().map(|(value, weight)| value * weight).sum()
    }

    fn sd(&self) -> f64 {
        let mean = self.mean();
        self.0.iter().map(|(value, weight)| (value - mean).powi(2) * weight).sum::<f64>().sqrt()
    }

    /// Whether the central interval of probability `level` holds the value.
    fn covers(&self, value: f64, level: f64) -> bool {
        (self.0.iter().filter(|one| one.0 < value).map(|one| one.1).sum::<f64>() - 0.5).abs() <= level / 2.0
    }

    /// A few hundred particles leave errors of about 7% of a deviation in the mean, and 5% in the deviation. The summaries
    /// and the tolerance add about as much again.
    #[track_caller]
    fn assert_like(&self, exact: &Self) {
        let (shift, width) = ((self.mean() - exact.mean()) / exact.sd(), self.sd() / exact.sd());
        assert!(
            shift.abs() < 0.4 && (0.85..1.25).contains(&width),
            "shifted by {shift}, and {width} times as wide"
        );
    }
}

fn result(scratch: &Scratch) -> serde_json::Value {
    serde_json::from_str::<serde_json::Value>(&scratch.read("fit/summary.json")).unwrap()["result"].take()
}

/// The middles of `count` equal parts of a range.
fn grid(lower: f64, upper: f64, count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |at| lower + (upper - lower) * (at as f64 + 0.5) / count as f64)
}
