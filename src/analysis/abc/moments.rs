//! The spread of a weighted sample of vectors.

use crate::analysis::algebra::{add_multiple, cholesky};

/// No standard deviation is taken to be less than this. The prior is 1 wide.
const LEAST_SD: f64 = 1e-12;

pub struct Moments {
    pub sds: Vec<f64>,
    /// The Cholesky factor of the covariance, in the lower triangle.
    pub factor: Vec<f64>,
}

impl Moments {
    /// The weighted moments of `sample`, which must hold at least one vector and only finite numbers.
    pub fn of(sample: &[(&[f64], f64)]) -> Self {
        let (n, total) = (sample[0].0.len(), sample.iter().map(|one| one.1).sum::<f64>());
        let (mut mean, mut factor) = (vec![0.0; n], vec![0.0; n * n]);
        sample.iter().for_each(|(point, weight)| add_multiple(&mut mean, weight / total, point));
        for (point, weight) in sample {
            let centred = Vec::from_iter(point.iter().zip(&mean).map(|(value, mean)| value - mean));
            for (row, own) in factor.chunks_mut(n).zip(&centred) {
                add_multiple(row, own * weight / total, &centred);
            }
        }
        // The larger diagonal makes the matrix positive definite, whatever the sample.
        factor.iter_mut().step_by(n + 1).for_each(|own| *own += 1e-9 * *own + LEAST_SD * LEAST_SD);
        let sds = factor.iter().step_by(n + 1).map(|variance| variance.sqrt()).collect();
        let is_definite = cholesky(&mut factor, n);
        debug_assert!(is_definite);
        Self { sds, factor }
    }

    /// The standard deviation of each coordinate, given those before it.
    fn conditional_sds(&self) -> impl Iterator<Item = &f64> {
        self.factor.iter().step_by(self.sds.len() + 1)
    }

    /// The volume that this sample takes, as a share of another's.
    pub fn volume_over(&self, other: &Self) -> f64 {
        self.conditional_sds().zip(other.conditional_sds()).map(|(own, other)| own / other).product()
    }

    /// The least ratio of one of this sample's standard deviations to another's.
    pub fn width_over(&self, other: &Self) -> f64 {
        let pairs =
            self.conditional_sds().zip(other.conditional_sds()).chain(self.sds.iter().zip(&other.sds));
        pairs.map(|(own, other)| own / other).fold(f64::MAX, f64::min)
    }
}
