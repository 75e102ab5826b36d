//! A histogram in bars of equal width, for pictures.

use serde::{Deserialize, Serialize};

use super::Histogram;

const MAX_BARS: f64 = 60.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Bars {
    pub name: String,
    /// The lower edge of the first bar.
    pub start: f64,
    pub width: f64,
    /// Where a bin of the histogram lies in two bars, its count is shared between them.
    pub counts: Vec<u64>,
    /// How many values lie beyond the bars, in long tails or at infinity.
    pub outside: u64,
    /// How many values are NaN.
    pub missing: u64,
}

impl Bars {
    /// `histogram` is settled, and holds `numbers` values out of `runs`.
    pub fn of(name: &str, histogram: &Histogram, numbers: u64, runs: u64) -> Self {
        let mut bars = Self {
            name: name.to_owned(),
            start: 0.0,
            width: 1.0,
            counts: Vec::new(),
            outside: numbers,
            missing: runs - numbers,
        };
        let finite = || histogram.ranges(numbers).filter(|range| range.0.is_finite());
        let Some((least, greatest)) = finite().next().zip(finite().last()).map(|ends| (ends.0.0, ends.1.1))
        else {
            return bars;
        };
        // A tail is cut where it would take more room than the middle 99% of the values.
        let [low, high] =
            [0.5, 99.5].map(|percent| histogram.quantile(percent, numbers).max(least).min(greatest));
        let is_long = |tail: f64| high > low && tail > 0.5 * (high - low);
        let (lo, hi) = (
            if is_long(low - least) { low } else { least },
            if is_long(greatest - high) { high } else { greatest },
        );
        let wanted = (hi - lo) / (2.0 * (numbers as f64).cbrt()).clamp(8.0, MAX_BARS);
        let wanted = if wanted > 1e-14 * hi.abs() { wanted } else { 0.1 * hi.abs() };
        let unit = libm::exp10(libm::log10(wanted).floor());
        let width = [1.0, 2.0, 5.0, 10.0].into_iter().map(|step| step * unit).find(|&width| width >= wanted);
        bars.width = width.filter(|width| width.is_normal()).unwrap_or(1.0);
        let margin = if histogram.has_fractions() { 0.0 } else { 0.5 };
        bars.width = bars.width.max(2.0 * margin);
        bars.start = (lo / bars.width).floor() * bars.width - margin;
        let place = |value: f64| (value - bars.start) / bars.width;
        let mut shares = vec![0.0; place(hi).min(2.0 * MAX_BARS) as usize + 1];
        for (from, to, count) in finite() {
            let (from, to) = (place(from - margin), place(to + margin));
            for (bar, share) in shares.iter_mut().enumerate().take((to + 1.0) as usize).skip(from as usize) {
                let inside = to.min(bar as f64 + 1.0) - from.max(bar as f64);
                *share += count as f64 * if to > from { inside.max(0.0) / (to - from) } else { 1.0 };
            }
        }
        let mut total = 0.0;
        for share in shares {
            let before = f64::round(total);
            total += share;
            bars.counts.push((total.round() - before) as u64);
        }
        bars.outside = numbers.saturating_sub(total.round() as u64);
        bars
    }
}
