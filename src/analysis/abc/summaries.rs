//! Summary statistics that are learnt from simulations: a linear regression predicts each parameter from features of the
//! time courses (Fearnhead and Prangle, 2012). Far fewer simulations come close to the data in these few numbers than in
//! all measurements.

use super::design::Design;
use super::moments::Moments;
use crate::analysis::algebra::{add_multiple, cholesky, dot, solve_lower, solve_upper};

const MAX_FEATURES: usize = 160;
/// With fewer simulations for each feature, the errors of the coefficients would widen the posterior.
const SIMULATIONS_PER_FEATURE: usize = 12;
/// The features that describe the noise of a measured column: its variance, its skew, and its return to the mean.
const NOISE_FEATURES: usize = 3;
/// The penalty on the coefficients of standardised features, which may be collinear.
const RIDGE: f64 = 1e-5;
/// The most extreme values of a feature, which show how long its tail is.
const TAIL: usize = 20;
/// The data count as unlike the simulations only if they lie this many lengths of the tail beyond all of them. With an
/// exponential tail, data from the model itself do so 400 times more seldom than they are the most extreme.
const TAIL_LENGTHS: f64 = 6.0;

/// How a value becomes its *innovation*: the standardised part of it that the run's previous value does not predict.
#[derive(Clone, Copy, Default)]
struct Innovation {
    mean: f64,
    /// The reciprocal of the standard deviation, or 0 for a value that never varies.
    factor: f64,
    /// The correlation with the previous value.
    slope: f64,
    /// The reciprocal of the standard deviation of what that leaves.
    rest_factor: f64,
    /// The feature that sums this innovation with those of its replicates and, in large data, its neighbours.
    sum: usize,
    /// The group of measured columns whose noise it belongs to.
    group: usize,
}

struct Features<'a> {
    design: &'a Design,
    innovations: Vec<Innovation>,
    sums: usize,
    groups: usize,
}

/// The values less their mean and over their standard deviation, with that mean and the reciprocal of that deviation.
fn standardised(values: impl Iterator<Item = f64>) -> (Vec<f64>, f64, f64) {
    let mut values = Vec::from_iter(values);
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let is_constant = values.iter().all(|&value| value == values[0]);
    values.iter_mut().for_each(|value| *value -= mean);
    let factor = (values.len() as f64 / dot(&values, &values)).sqrt();
    let factor = if is_constant || !factor.is_finite() { 0.0 } else { factor };
    values.iter_mut().for_each(|value| *value *= factor);
    (values, mean, factor)
}

/// How far `value` lies beyond all of a standardised `sample`, and the length of the sample's tail on that side: the mean
/// by which its most extreme values exceed the next.
fn beyond(value: f64, sample: &[f64]) -> (f64, f64) {
    let mut outwards = Vec::from_iter(sample.iter().map(|other| other * value.signum()));
    super::sort(&mut outwards);
    let tail = &outwards[outwards.len().saturating_sub(TAIL + 1)..];
    let length = tail.iter().map(|other| other - tail[0]).sum::<f64>() / TAIL as f64;
    (value.abs() - tail[tail.len() - 1], length)
}

impl<'a> Features<'a> {
    fn new(design: &'a Design, sample: &[&[f64]]) -> Self {
        let most = (sample.len() / SIMULATIONS_PER_FEATURE).clamp(2 * NOISE_FEATURES, MAX_FEATURES);
        let columns = design.observations.last().map_or(0, |last| last.measured + 1);
        let groups = columns.min(most / 2 / NOISE_FEATURES);
        let sums = design.cells.len().min(most - groups * NOISE_FEATURES);
        let column = |at: usize| standardised(sample.iter().map(|values| values[at]));
        let mut innovations = Vec::new();
        for (number, cell) in design.cells.iter().enumerate() {
            for at in cell.clone() {
                let (observation, (own, mean, factor)) = (&design.observations[at], column(at));
                let slope =
                    observation.previous.map_or(0.0, |at| dot(&own, &column(at).0) / own.len() as f64);
                let rest = 1.0 - slope * slope;
                let rest_factor = if factor > 0.0 && rest > 1e-12 { rest.sqrt().recip() } else { 0.0 };
                let (sum, group) =
                    (number * sums / design.cells.len(), observation.measured * groups / columns);
                innovations.push(Innovation { mean, factor, slope, rest_factor, sum, group });
            }
        }
        Self { design, innovations, sums, groups }
    }

    fn of(&self, values: &[f64]) -> Vec<f64> {
        let standard = |at: usize| (values[at] - self.innovations[at].mean) * self.innovations[at].factor;
        let (mut features, mut totals) = (vec![0.0; self.sums], vec![[0.0; 5]; self.groups]);
        for (at, own) in self.innovations.iter().enumerate().filter(|own| own.1.rest_factor > 0.0) {
            let previous = self.design.observations[at].previous.map_or(0.0, standard);
            let new = (standard(at) - own.slope * previous) * own.rest_factor;
            features[own.sum] += new;
            let [count, sum, squares, signed_squares, products] = &mut totals[own.group];
            *count += 1.0;
            *sum += new;
            *squares += new * new;
            *signed_squares += new * new.abs();
            *products += new * previous;
        }
        for [count, sum, squares, signed_squares, products] in totals {
            let variance = if count > 1.0 { (squares - sum * sum / count) / count } else { 0.0 };
            // The offset keeps a run with no variance from being an outlier.
            features.extend([libm::log(variance.max(0.0) + 0.01), signed_squares, products]);
        }
        features
    }

    /// The first measured column that goes into a feature.
    fn measured(&self, feature: usize) -> usize {
        let is_in = |own: &Innovation| match feature.checked_sub(self.sums) {
            None => own.sum == feature,
            Some(noise) => own.group == noise / NOISE_FEATURES,
        };
        self.design.observations[self.innovations.iter().position(is_in).unwrap_or(0)].measured
    }
}

pub struct Summaries<'a> {
    features: Features<'a>,
    observed: Vec<f64>,
    /// For each summary, its coefficient for each feature. It is empty if no feature is of use.
    coefficients: Vec<Vec<f64>>,
    /// The measured columns in which the data lie far from all of the simulations.
    pub unmatched: Vec<usize>,
}

impl<'a> Summaries<'a> {
    /// Learns from the values of some simulations, and the parameters that gave them.
    pub fn new(design: &'a Design, points: &[&[f64]], sample: &[&[f64]]) -> Self {
        let features = Features::new(design, sample);
        let observed = features.of(&design.observed);
        let rows = Vec::from_iter(sample.iter().map(|values| features.of(values)));
        let (mut used, mut columns, mut unmatched) = (Vec::new(), Vec::new(), Vec::new());
        for (feature, observed) in observed.iter().enumerate() {
            let (column, mean, factor) = standardised(rows.iter().map(|row| row[feature]));
            let (gap, tail) = beyond((observed - mean) * factor, &column);
            // The regression could only extrapolate to data that lie a standard deviation beyond all simulations.
            if gap > 1.0 {
                unmatched.extend((gap > TAIL_LENGTHS * tail).then(|| features.measured(feature)));
            } else if factor > 0.0 {
                used.push((feature, factor));
                columns.push(column);
            }
        }
        let is_missed =
            |&at: &usize| features.innovations[at].factor == 0.0 && sample[0][at] != design.observed[at];
        unmatched
            .extend((0..design.observed.len()).filter(is_missed).map(|at| design.observations[at].measured));

        let mut coefficients = Vec::new();
        for (of_used, &(feature, factor)) in regress(&columns, points).iter().zip(&used) {
            coefficients.resize(of_used.len(), vec![0.0; observed.len()]);
            coefficients.iter_mut().zip(of_used).for_each(|(all, own)| all[feature] = own * factor);
        }
        Self { features, observed, coefficients, unmatched }
    }

    /// The summaries of a simulation less those of the data. The unit is the regression's own error, which is about one
    /// standard deviation of the posterior.
    pub fn offsets(&self, values: &[f64]) -> Vec<f64> {
        let mut features = self.features.of(values);
        add_multiple(&mut features, -1.0, &self.observed);
        // A number must survive being squared, and the JSON of a checkpoint.
        let bounded = |offset: f64| if offset.abs() < 1e100 { offset } else { 1e100 };
        self.coefficients.iter().map(|row| bounded(dot(row, &features))).collect()
    }
}

/// For each standardised feature, its coefficient in each summary. The summaries are combinations of the parameters whose
/// errors are uncorrelated and have variance 1.
fn regress(features: &[Vec<f64>], points: &[&[f64]]) -> Vec<Vec<f64>> {
    let (width, count) = (features.len(), points.len());
    let mut gram = vec![0.0; width * width];
    for (row, feature) in features.iter().enumerate() {
        (0..=row).for_each(|other| gram[row * width + other] = dot(feature, &features[other]));
        gram[row * width + row] += RIDGE * count as f64;
    }
    if count <= 2 * width + points[0].len() || !cholesky(&mut gram, width) {
        return Vec::new();
    }
    let (mut coefficients, mut errors) = (vec![Vec::new(); width], vec![Vec::new(); count]);
    for parameter in 0..points[0].len() {
        let mut rest = Vec::from_iter(points.iter().map(|point| point[parameter]));
        let mut own = Vec::from_iter(features.iter().map(|feature| dot(feature, &rest)));
        solve_lower(&gram, &mut own);
        solve_upper(&gram, &mut own);
        for ((feature, coefficient), all) in features.iter().zip(own).zip(&mut coefficients) {
            add_multiple(&mut rest, -coefficient, feature);
            all.push(coefficient);
        }
        errors.iter_mut().zip(rest).for_each(|(all, error)| all.push(error));
    }
    let errors = Moments::of(&Vec::from_iter(errors.iter().map(|error| (&error[..], 1.0))));
    coefficients.iter_mut().for_each(|of_feature| solve_lower(&errors.factor, of_feature));
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::random::Stream;

    #[test]
    fn data_from_a_long_tail_are_seldom_unlike_the_simulations() {
        let (mut stream, mut far, mut unlike) = (Stream::new(1, &[]), 0, 0);
        for _ in 0..100 {
            let mut draw = || -libm::log(1.0 - stream.uniform());
            let (sample, mean, factor) = standardised((0..300).map(|_| draw()));
            let (at_mean, tail) = beyond(0.0, &sample);
            for gap in (0..3000).map(|_| (draw() - mean) * factor + at_mean) {
                far += u32::from(gap > 1.0);
                unlike += u32::from(gap > TAIL_LENGTHS * tail);
            }
            // The short tail on the other side excuses nothing.
            let (gap, tail) = beyond(-2.5, &sample);
            assert!(gap > 1.0 && gap > TAIL_LENGTHS * tail);
        }
        // 300,000 / 301 / e are expected to be a standard deviation beyond the sample.
        assert!((250..500).contains(&far) && unlike < 20, "{far}, {unlike}");
    }
}
