//! What the tests of profiles and samples share.

use std::collections::HashMap;

use super::{Journal, Space};
use crate::analysis::optimiser::{Optimum, Stop};
use crate::diagnostic::{Failure, Result};
use crate::engine::{Evaluations, Objective, Order};

/// A journal that interrupts the work once `patience` has run out.
#[derive(Default)]
pub struct Memory {
    pub entries: HashMap<u64, Vec<f64>>,
    pub recalled: usize,
    /// The steps that are left.
    pub patience: Option<u32>,
}

impl Journal for Memory {
    fn recall(&mut self, key: u64) -> Option<Vec<f64>> {
        self.entries.get(&key).cloned().inspect(|_| self.recalled += 1)
    }

    fn record(&mut self, key: u64, numbers: &[f64]) {
        self.entries.insert(key, numbers.to_vec());
    }

    fn progress(&mut self, fraction: f64) -> Result<()> {
        assert!((0.0..=1.0).contains(&fraction));
        if let Some(left) = &mut self.patience {
            *left = left.checked_sub(1).ok_or(Failure::Interrupted)?;
        }
        Ok(())
    }
}

pub fn space(objective: &dyn Objective) -> Space {
    let limits = objective.bounds().to_vec();
    Space { widths: limits.iter().map(|[lower, upper]| upper - lower).collect(), limits }
}

pub fn optimum_at(objective: &dyn Objective, point: &[f64]) -> Optimum {
    let mut results = Evaluations::default();
    objective.evaluate(point, Order::Value, &mut results).unwrap();
    let value = results.values[0];
    Optimum { point: point.to_vec(), value, initial_value: value, iterations: 0, stop: Stop::Converged }
}
