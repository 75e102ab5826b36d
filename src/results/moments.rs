//! Mean and sample standard deviation from the exact sums of `templates/common/tally.cuh`. The arithmetic is done in
//! big integers and rounded once, so there is no cancellation.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{ToPrimitive, Zero};
use serde::{Deserialize, Serialize};

/// The layout of one column's sums at one time. Each 64-bit word accumulates one 32-bit limb of the sum or of the sum
/// of squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    /// Any count of 64 bits.
    Count,
    /// Any double. Three further words count the values that are +infinity, -infinity and NaN.
    Real,
}

/// More runs than this could overflow a limb.
pub const MAX_RUNS: u32 = i32::MAX as u32;

impl Cell {
    /// The number of limbs in the sum and in the sum of squares, and the binary exponent of the sum's lowest bit.
    const fn layout(self) -> (usize, usize, i64) {
        match self {
            Cell::Count => (2, 4, 0),
            Cell::Real => (66, 132, -1074),
        }
    }

    pub const fn words(self) -> usize {
        let (sum, squares, _) = self.layout();
        sum + squares + if matches!(self, Cell::Real) { 3 } else { 0 }
    }

    /// Adds a value to the sums that `words` starts with, as a kernel would.
    pub fn tally(self, words: &mut [u64], value: f64) {
        let (sum, squares, _) = self.layout();
        let (exponent, fraction) = ((value.to_bits() >> 52) as usize & 0x7ff, value.to_bits() << 12 >> 12);
        let (size, shift) = match self {
            Cell::Count => (value as u64, 0),
            Cell::Real if !value.is_finite() => {
                return words[sum + squares + if value.is_nan() { 2 } else { usize::from(value < 0.0) }] += 1;
            }
            Cell::Real => (fraction | u64::from(exponent > 0) << 52, exponent.max(1) - 1),
        };
        let mut add = |first: usize, part: u64, shift: usize, is_negative: bool| {
            let limbs =
                [0, 1, 2].map(|limb| u64::from((u128::from(part) << (shift % 32) >> (32 * limb)) as u32));
            for (at, limb) in (first + shift / 32..).zip(limbs).filter(|limb| limb.1 != 0) {
                words[at] = words[at].wrapping_add(if is_negative { limb.wrapping_neg() } else { limb });
            }
        };
        let square = u128::from(size).pow(2);
        add(0, size, shift, value < 0.0);
        add(sum, square as u64, 2 * shift, false);
        add(sum, (square >> 64) as u64, 2 * shift + 64, false);
    }

    /// Removes the values that are NaN from a cell's words, and gives their number.
    pub fn take_nans(self, words: &mut [u64]) -> u32 {
        if self == Cell::Real { std::mem::take(&mut words[self.words() - 1]) as u32 } else { 0 }
    }

    /// The mean of no runs is NaN, and so is the deviation of fewer than 2.
    pub fn mean_and_deviation(self, words: &[u64], runs: u32) -> (f64, f64) {
        let (sum, squares, unit) = self.layout();
        match words[sum + squares..] {
            _ if runs == 0 => return (f64::NAN, f64::NAN),
            [] | [0, 0, 0] => {}
            [_, 0, 0] => return (f64::INFINITY, f64::NAN),
            [0, _, 0] => return (f64::NEG_INFINITY, f64::NAN),
            _ => return (f64::NAN, f64::NAN),
        }
        // The low limbs of a real sum are mostly zero. Skip them, as arithmetic on long integers is slow.
        let empty = |limbs: &[u64]| limbs.iter().take_while(|&&limb| limb == 0).count();
        let (sum, squares) = (&words[..sum], &words[sum..sum + squares]);
        let skipped = empty(sum).min(empty(squares) / 2);
        let (sum, squares, unit) =
            (join(&sum[skipped..]), join(&squares[2 * skipped..]), unit + 32 * skipped as i64);

        let n = u64::from(runs);
        let spread = (squares * n - &sum * &sum).into_parts().1;
        let mean = root_of_ratio(sum.magnitude(), n, 1, unit);
        let deviation = if n > 1 { root_of_ratio(&spread, n * (n - 1), 2, unit) } else { f64::NAN };
        (if sum.sign() == Sign::Minus { -mean } else { mean }, deviation)
    }
}

/// The words of a [`Cell::Count`] that holds one count.
pub fn count_words(count: u64) -> [u64; 6] {
    let (count, square) = (u128::from(count), u128::from(count).pow(2));
    let limbs = [(count, 0), (count, 1), (square, 0), (square, 1), (square, 2), (square, 3)];
    limbs.map(|(value, place)| u64::from((value >> (32 * place)) as u32))
}

/// The integer whose base-2^32 digits are `limbs`, lowest first. Limbs are signed, and their carries are still to be
/// made.
fn join(limbs: &[u64]) -> BigInt {
    limbs.iter().rev().fold(BigInt::zero(), |high, &limb| (high << 32) + limb as i64)
}

/// (numerator / denominator)^(1 / degree) * 2^unit, rounded to the nearest double.
fn root_of_ratio(numerator: &BigUint, denominator: u64, degree: u32, unit: i64) -> f64 {
    const EXTRA_BITS: u32 = 128;
    let scaled = numerator << (degree * EXTRA_BITS);
    let root = (&scaled / denominator).nth_root(degree);
    // The leading 64 bits, with the lowest set if any later bit is (a sticky bit), so that rounding is correct.
    let dropped = root.bits().saturating_sub(64);
    let leading = &root >> dropped;
    let inexact = (&leading << dropped).pow(degree) * denominator != scaled;
    let mantissa = leading.to_u64().unwrap_or_default() | u64::from(inexact);
    libm::scalbn(mantissa as f64, (unit + dropped as i64 - i64::from(EXTRA_BITS)) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_runs_have_no_mean() {
        let (mean, deviation) = Cell::Real.mean_and_deviation(&[0; Cell::Real.words()], 0);
        assert!(mean.is_nan() && deviation.is_nan());
    }

    #[test]
    fn the_spread_of_the_largest_counts_does_not_cancel() {
        let all = [u64::MAX, u64::MAX - 3, u64::MAX - 6].map(count_words);
        let sums: [u64; 6] = std::array::from_fn(|place| all.iter().map(|words| words[place]).sum());
        assert_eq!(Cell::Count.mean_and_deviation(&sums, 3), (u64::MAX as f64, 3.0));
    }
}
