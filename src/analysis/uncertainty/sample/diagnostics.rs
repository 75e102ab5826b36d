//! The statistics of one parameter's draws. R-hat and the effective sample sizes are those of Vehtari, Gelman, Simpson,
//! Carpenter and Bürkner (2021), with ArviZ's conventions.

use crate::analysis::statistics::{mean, order_by, sort, variance};
use crate::simulate::draws::special::{Tails, normal_quantile};

pub struct Statistics {
    pub mean: f64,
    pub sd: f64,
    /// The ends of the interval with equal tails, and the median between them.
    pub quantiles: [f64; 3],
    /// The greater of the rank-normalised split R-hats of the draws and of their distances from the median.
    pub r_hat: f64,
    pub bulk_size: f64,
    /// The lesser of the effective sample sizes for the 5% and the 95% quantile.
    pub tail_size: f64,
}

impl Statistics {
    /// `draws` lie chain after chain, with at least 4 in each. The interval holds `level` of them.
    pub fn of(draws: &[f64], chains: usize, level: f64) -> Self {
        let (length, sorted) = (draws.len() / chains, ascending(draws));
        let half = length / 2;
        // A chain of odd length loses its middle draw.
        let halves = draws.chunks(length).flat_map(|chain| [&chain[..half], &chain[length - half..]]);
        let halves = Vec::from_iter(halves).concat();
        let median = quantile(&ascending(&halves), 0.5);
        let bulk = normal_scores(&halves);
        let folded = normal_scores(&Vec::from_iter(halves.iter().map(|draw| (draw - median).abs())));
        let tail_size = |probability| {
            let limit = quantile(&sorted, probability);
            effective_size(&Vec::from_iter(halves.iter().map(|&draw| f64::from(draw <= limit))), half)
        };
        Self {
            mean: mean(draws),
            sd: variance(draws).sqrt(),
            quantiles: [0.5 - level / 2.0, 0.5, 0.5 + level / 2.0]
                .map(|probability| quantile(&sorted, probability)),
            r_hat: r_hat(&bulk, half).max(r_hat(&folded, half)),
            bulk_size: effective_size(&bulk, half),
            tail_size: tail_size(0.05).min(tail_size(0.95)),
        }
    }
}

fn ascending(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    sort(&mut values);
    values
}

fn quantile(sorted: &[f64], probability: f64) -> f64 {
    let place = probability * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// Replaces each value with the normal quantile of its rank. Equal values share the mean of their ranks.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let (mut scores, mut before, count) = (vec![0.0; values.len()], 0.0, values.len() as f64);
    for equal in order_by(values.to_vec()).chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = before + (equal.len() + 1) as f64 / 2.0;
        let [below, above] = [rank, count + 1.0 - rank].map(|rank| (rank - 0.375) / (count + 0.25));
        let score = normal_quantile(Tails { below, above });
        equal.iter().for_each(|&at| scores[at] = score);
        before += equal.len() as f64;
    }
    scores
}

/// The mean variance within the chains, and the estimate of the posterior's variance that their means add to.
fn variances(values: &[f64], length: usize) -> (f64, f64) {
    let each = |statistic: fn(&[f64]) -> f64| Vec::from_iter(values.chunks(length).map(statistic));
    let within = mean(&each(variance));
    (within, within * (1.0 - 1.0 / length as f64) + variance(&each(mean)))
}

fn r_hat(values: &[f64], length: usize) -> f64 {
    let (within, pooled) = variances(values, length);
    (pooled / within).sqrt()
}

/// Sums the autocorrelations in pairs, for as long as the pairs are positive, and makes them fall steadily (Geyer, 1992).
fn effective_size(values: &[f64], length: usize) -> f64 {
    let count = values.len() as f64;
    if values.iter().all(|&value| value == values[0]) {
        return count;
    }
    let ((within, pooled), covariances) = (variances(values, length), autocovariances(values, length));
    let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariances[lag]) / pooled };
    let (mut time, mut least, mut lag) = (-1.0, f64::INFINITY, 0);
    loop {
        let (even, pair) = (correlation(lag), correlation(lag) + correlation(lag + 1));
        if pair <= 0.0 || lag + 4 >= length {
            time += if pair < 0.0 { even.max(0.0) } else { even };
            return count / time.max(1.0 / libm::log10(count));
        }
        least = least.min(pair);
        (time, lag) = (time + 2.0 * least, lag + 2);
    }
}

/// The chains' mean autocovariance at each lag, as the transform of their summed power spectra.
fn autocovariances(values: &[f64], length: usize) -> Vec<f64> {
    let size = (2 * length).next_power_of_two();
    let angle = |k: usize| -std::f64::consts::TAU * k as f64 / size as f64;
    let roots = Vec::from_iter((0..size / 2).map(|k| [libm::cos(angle(k)), libm::sin(angle(k))]));
    let mut power = vec![[0.0; 2]; size];
    // Two chains go through one transform, as its real and imaginary parts.
    for pair in values.chunks(2 * length) {
        let mut terms = vec![[0.0; 2]; size];
        for (part, chain) in pair.chunks(length).enumerate() {
            let mean = mean(chain);
            terms.iter_mut().zip(chain).for_each(|(term, value)| term[part] = value - mean);
        }
        fourier(&mut terms, &roots);
        power.iter_mut().zip(terms).for_each(|(sum, [re, im])| sum[0] += re * re + im * im);
    }
    fourier(&mut power, &roots);
    power[..length].iter().map(|term| term[0] / (size as f64 * values.len() as f64)).collect()
}

/// The fast Fourier transform of a power of 2 of complex numbers. `roots` is the first half of the roots of unity.
fn fourier(terms: &mut [[f64; 2]], roots: &[[f64; 2]]) {
    let (size, bits) = (terms.len(), terms.len().ilog2());
    for at in 0..size {
        let mirrored = at.reverse_bits() >> (usize::BITS - bits);
        if at < mirrored {
            terms.swap(at, mirrored);
        }
    }
    for half in (0..bits).map(|stage| 1 << stage) {
        for block in terms.chunks_mut(2 * half) {
            for k in 0..half {
                let ([cos, sin], [re, im], even) = (roots[k * size / (2 * half)], block[half + k], block[k]);
                let odd = [cos * re - sin * im, cos * im + sin * re];
                block[k] = [even[0] + odd[0], even[1] + odd[1]];
                block[half + k] = [even[0] - odd[0], even[1] - odd[1]];
            }
        }
    }
}
