//! Random numbers for the host's part of a fit.

use crate::simulate::random::{mix, unit};

/// A sequence that follows from a seed and some keys alone, such as a purpose and the number of a start.
#[derive(Clone)]
pub struct Stream {
    key: u64,
    drawn: u64,
}

impl Stream {
    pub fn new(seed: u64, keys: &[u64]) -> Self {
        Self { key: keys.iter().fold(mix(0, seed), |key, &word| mix(key, word)), drawn: 0 }
    }

    pub fn bits(&mut self) -> u64 {
        self.drawn += 1;
        mix(self.key, self.drawn)
    }

    /// A number strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        unit(self.bits())
    }

    /// A standard normal number, by Box and Muller's method.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(self.uniform())).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// A whole number below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }
}
