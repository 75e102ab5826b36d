//! A histogram from which quantiles are read. It depends only on the values, and not on their order or on how they were
//! split among histograms that are merged.
//!
//! A value's *key* is its bits, arranged so that keys sort as values do. A bin holds the keys that agree but for their
//! last `shift` bits. The shift is the least that leaves at most [`MAX_BINS`] bins occupied, up to [`MAX_SHIFT`]. More
//! values never need a smaller shift, so parts can coarsen on their own. Zeros are not stored, as sparse tables do not
//! report them. `templates/common/histogram.cu` makes the same bins.

use crate::abi::mirrored;

/// With no more distinct values than this, quantiles are exact.
const MAX_BINS: usize = 4096;
/// This leaves 9 bits of a double's fraction, so that no bin is wider than 0.2% of its values.
const MAX_SHIFT: u32 = 43;
const SIGN: u64 = 1 << 63;

mirrored! {
    /// What is known exactly of the values. All zeros stand for no values, and each field merges by its maximum.
    #[derive(Debug, Default, PartialEq)]
    pub struct Extremes {
        /// The complement of the least key.
        least: u64,
        greatest: u64,
        /// 1 unless all values are whole numbers.
        has_fractions: u64,
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    shift: u32,
    /// Each occupied bin's shifted key with its count, in order.
    bins: Vec<[u64; 2]>,
    /// The keys that are still to be put in bins.
    pending: Vec<u64>,
    extremes: Extremes,
}

fn key_of(value: f64) -> u64 {
    if value < 0.0 { !value.to_bits() } else { value.to_bits() | SIGN }
}

fn value_of(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}

impl Extremes {
    fn merge(&mut self, other: Self) {
        self.least = self.least.max(other.least);
        self.greatest = self.greatest.max(other.greatest);
        self.has_fractions |= other.has_fractions;
    }
}

impl Histogram {
    pub fn shift(&self) -> u32 {
        self.shift
    }

    /// How many bins and pending values are held.
    pub fn size(&self) -> usize {
        self.bins.len() + self.pending.len()
    }

    pub fn has_fractions(&self) -> bool {
        self.extremes.has_fractions != 0
    }

    /// Zero and NaN are left out.
    pub fn add(&mut self, value: f64) {
        if value == 0.0 || value.is_nan() {
            return;
        }
        let (key, is_whole) =
            (key_of(value), value.abs() >= 1.0 / f64::EPSILON || value as i64 as f64 == value);
        self.extremes.merge(Extremes { least: !key, greatest: key, has_fractions: (!is_whole).into() });
        self.pending.push(key);
        self.settle_if_due();
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_bins(other.shift, &other.bins, other.extremes);
        self.pending.extend(&other.pending);
        self.settle_if_due();
    }

    /// Adds bins in any order. Their `shift` must be one that some part of all the values has needed.
    pub fn add_bins(&mut self, shift: u32, bins: &[[u64; 2]], extremes: Extremes) {
        self.extremes.merge(extremes);
        if bins.is_empty() {
            return;
        }
        self.coarsen(shift.max(self.shift));
        let finer = self.shift - shift;
        let mut added: Vec<_> = bins.iter().map(|&[key, count]| [key >> finer, count]).collect();
        added.sort_unstable_by_key(|bin| bin[0]);
        let (mut merged, mut own) =
            (Vec::with_capacity(self.bins.len() + added.len()), self.bins.iter().peekable());
        for bin in added {
            merged.extend(std::iter::from_fn(|| own.next_if(|next| next[0] <= bin[0])));
            merged.push(bin);
        }
        merged.extend(own);
        self.bins = merged;
        self.coarsen(self.shift);
        while self.bins.len() > MAX_BINS && self.shift < MAX_SHIFT {
            self.coarsen(self.shift + 1);
        }
        self.bins.shrink_to_fit();
    }

    /// Also joins neighbouring bins that have one key.
    fn coarsen(&mut self, shift: u32) {
        let further = shift - std::mem::replace(&mut self.shift, shift);
        self.bins.iter_mut().for_each(|bin| bin[0] >>= further);
        self.bins.dedup_by(|later, first| {
            first[1] += if later[0] == first[0] { later[1] } else { 0 };
            later[0] == first[0]
        });
    }

    fn settle_if_due(&mut self) {
        if self.pending.len() >= (2 * self.bins.len()).max(64) {
            self.settle();
        }
    }

    /// Puts the pending values in bins. This must come before any reading.
    pub fn settle(&mut self) {
        /// Keys that span at most this many bins for each key are counted in an array, which is quicker than sorting.
        const MAX_SPAN_PER_KEY: u64 = 4;
        let (mut keys, mut least, mut greatest) = (std::mem::take(&mut self.pending), u64::MAX, 0);
        for key in &mut keys {
            *key >>= self.shift;
            (least, greatest) = (least.min(*key), greatest.max(*key));
        }
        let bins: Vec<_> = match greatest.checked_sub(least) {
            Some(span) if span < MAX_SPAN_PER_KEY * keys.len() as u64 => {
                let mut counts = vec![0u32; span as usize + 1];
                keys.iter().for_each(|key| counts[(key - least) as usize] += 1);
                (least..)
                    .zip(counts)
                    .filter(|bin| bin.1 > 0)
                    .map(|(key, count)| [key, count.into()])
                    .collect()
            }
            _ => {
                keys.sort_unstable();
                keys.chunk_by(|a, b| a == b).map(|same| [same[0], same.len() as u64]).collect()
            }
        };
        self.add_bins(self.shift, &bins, Extremes::default());
    }

    /// How many values are in bins.
    pub fn count(&self) -> u64 {
        self.bins.iter().map(|bin| bin[1]).sum()
    }

    /// The least and the greatest value that each bin may hold, and its count, in order. There are `numbers` values in
    /// all, so those that are in no bin are zeros.
    pub fn ranges(&self, numbers: u64) -> impl Iterator<Item = (f64, f64, u64)> {
        let range = |&[key, count]: &[u64; 2]| {
            let first = key << self.shift;
            let last = first | ((1 << self.shift) - 1);
            let (lo, hi) =
                (value_of(first.max(!self.extremes.least)), value_of(last.min(self.extremes.greatest)));
            if self.has_fractions() { (lo, hi, count) } else { (lo.ceil(), hi.floor(), count) }
        };
        let (negative, positive) =
            self.bins.split_at(self.bins.partition_point(|bin| bin[0] < SIGN >> self.shift));
        let zeros = Some((0.0, 0.0, numbers.saturating_sub(self.count()))).filter(|zeros| zeros.2 > 0);
        negative.iter().map(range).chain(zeros).chain(positive.iter().map(range))
    }

    /// The value that has `rank` others before it. The values of a bin are taken to be evenly spread over it.
    fn ranked(&self, rank: u64, numbers: u64) -> f64 {
        let mut rest = rank;
        for (lo, hi, count) in self.ranges(numbers) {
            let share = (rest as f64 + 0.5) / count as f64;
            match rest.checked_sub(count) {
                Some(later) => rest = later,
                None if lo == hi || rank == 0 => return lo,
                None if rank + 1 == numbers => return hi,
                None if self.has_fractions() => return lo + (hi - lo) * share,
                None => return (lo + (hi - lo + 1.0) * share).floor().min(hi),
            }
        }
        f64::NAN
    }

    /// The quantile of `numbers` values, interpolated between the two nearest as NumPy and R do by default.
    pub fn quantile(&self, percent: f64, numbers: u64) -> f64 {
        let position = numbers.saturating_sub(1) as f64 * percent / 100.0;
        let (rank, share) = (position as u64, position.fract());
        let below = self.ranked(rank, numbers);
        match (share > 0.0).then(|| self.ranked(rank + 1, numbers)) {
            Some(above) if (above - below).is_finite() => below + (above - below) * share,
            Some(above) => below * (1.0 - share) + above * share,
            None => below,
        }
    }

    /// Appends a settled histogram to a record.
    pub fn encode(&self, words: &mut Vec<u64>) {
        debug_assert!(self.pending.is_empty());
        words.extend([self.shift.into(), self.bins.len() as u64]);
        words.extend(bytemuck::cast::<_, [u64; 3]>(self.extremes));
        words.extend(self.bins.as_flattened());
    }

    /// Takes a histogram from the front of a record. None if the record is damaged.
    pub fn decode(words: &mut &[u64]) -> Option<Self> {
        let [shift, length, extremes @ ..]: [u64; 5] = words.split_off(..5)?.try_into().ok()?;
        let bins = words.split_off(..(length as usize).checked_mul(2)?)?.as_chunks().0.to_vec();
        let shift = u32::try_from(shift).ok().filter(|&shift| shift <= MAX_SHIFT)?;
        (bins.is_sorted_by(|a: &[u64; 2], b| a[0] < b[0]) && bins.iter().all(|bin| bin[1] >> 32 == 0))
            .then(|| Self { shift, bins, pending: Vec::new(), extremes: bytemuck::cast(extremes) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: &[f64]) -> Histogram {
        let mut histogram = Histogram::default();
        values.iter().for_each(|&value| histogram.add(value));
        histogram.settle();
        histogram
    }

    /// Evenly spread over (0, 1), in no order.
    fn sample(count: u32, law: fn(f64) -> f64) -> Vec<f64> {
        (1..=count).map(|index| law((f64::from(index) * 0.618_033_988_749_895).fract())).collect()
    }

    #[test]
    fn quantiles_are_exact_for_few_distinct_values_and_otherwise_within_the_bound() {
        type Case = (u32, fn(f64) -> f64, f64);
        let cases: [Case; 6] = [
            (4096, |u| (u - 0.3) * 1e-7, 0.0),
            (50_000, |u| (u * 4000.0).floor() - 100.0, 0.0),
            (50_000, |u| (u * 40.0).exp(), 0.002),
            (50_000, |u| if u < 0.4 { 0.0 } else { ((u - 0.7) * 5.0).tan() }, 0.002),
            (50_000, |u| -65.0 + u * 1e-6, 1e-11),
            (50_000, |u| (u * 20.0).exp().floor(), 0.002),
        ];
        for (count, law, bound) in cases {
            let mut values = sample(count, law);
            let (histogram, numbers) = (of(&values), u64::from(count));
            values.sort_by(f64::total_cmp);
            for (rank, &value) in values
                .iter()
                .enumerate()
                .step_by(487)
                .chain([(count as usize - 1, &values[count as usize - 1])])
            {
                let is_exact =
                    rank == 0 || rank + 1 == values.len() || (value.fract() == 0.0 && value < 1024.0);
                let error = (histogram.ranked(rank as u64, numbers) - value).abs();
                assert!(
                    error <= if is_exact { 0.0 } else { bound * value.abs() },
                    "{value} is off by {error}"
                );
            }
        }
        let few = of(&[4.0, 0.0, 1.0, f64::INFINITY, -2.0]);
        assert_eq!(
            [0.0, 12.5, 50.0, 75.0, 80.0].map(|at| few.quantile(at, 5)),
            [-2.0, -1.0, 1.0, 4.0, f64::INFINITY]
        );
        assert!(Histogram::default().quantile(50.0, 0).is_nan());
    }

    #[test]
    fn the_histogram_is_the_same_however_the_values_are_split_and_ordered() {
        let mut values = sample(30_000, |u| (u * 3.0).exp() - 1.5);
        let whole = of(&values);
        values.sort_by(f64::total_cmp);
        for length in [7, 5000, 29_999] {
            let mut merged = Histogram::default();
            for part in values.chunks(length).rev() {
                let mut words = Vec::new();
                of(part).encode(&mut words);
                merged.merge(&Histogram::decode(&mut &words[..]).unwrap());
            }
            assert!(merged == whole, "in parts of {length}");
        }
    }
}
