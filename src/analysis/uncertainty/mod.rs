//! How well the data determine the parameters: profile likelihoods, and samples of the posterior.

mod curvature;
pub mod profile;
pub mod sample;
#[cfg(test)]
mod tests;

use crate::diagnostic::Result;

/// Where the parameters are looked for, on their scales.
pub struct Space {
    /// The bounds, with a far but finite value in the place of an infinite one.
    pub limits: Vec<[f64; 2]>,
    /// The distance between the bounds, or a generous size of the parameter if that is infinite.
    pub widths: Vec<f64>,
}

/// Keeps the results of costly steps. Profiles and samples are deterministic, so they resume by running again from the
/// beginning, with each step that an earlier process has made taken from its journal.
pub trait Journal {
    /// The numbers that an earlier process has recorded under this key. They come from a file, and may be of any length.
    fn recall(&mut self, key: u64) -> Option<Vec<f64>>;

    fn record(&mut self, key: u64, numbers: &[f64]);

    /// Takes an estimate of the fraction done, before each step. An error ends the work.
    fn progress(&mut self, fraction: f64) -> Result<()>;
}
