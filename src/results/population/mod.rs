//! What is said of many runs or parameter sets together: their distribution, and Sobol indices.

mod assembly;
mod bars;
mod histogram;
mod sobol;
mod tallies;

use serde::{Deserialize, Serialize};

use super::moments::MAX_RUNS;
use super::parts::TableSchema;
use crate::diagnostic::numbers::number;
pub use assembly::PoolAssembly;
pub use bars::Bars;
pub use histogram::{Extremes, Histogram};
pub use sobol::{SOBOL_COLUMNS, with_sobol_indices};
pub use tallies::{Place, Tallies, Tally};

/// The runs of consecutive parameter sets are reduced to [`Tallies`]. Such a *pool* of sets has the rows of one set.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pooling {
    /// In percent.
    pub quantiles: Vec<f64>,
    /// The sets in a pool.
    pub sets: u64,
    /// How many of the last swept names vary within a pool, and so have no column.
    pub names: usize,
}

/// The last axis of the sweep is in Saltelli's scheme, and the table has the Sobol indices of its names.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SobolDesign {
    pub names: usize,
    /// Each point is `names + 2` sets.
    pub points: u64,
}

impl Pooling {
    /// What follows a quantity's name in the headings of its quantiles, as in `q2.5`.
    pub fn suffixes(&self) -> impl Iterator<Item = String> {
        self.quantiles.iter().map(|&percent| format!("q{}", number(percent)))
    }
}

impl TableSchema {
    /// How many consecutive sets share their rows of the table.
    pub fn sets_per_pool(&self) -> u64 {
        match (&self.pooling, self.sobol) {
            (Some(pooling), _) => pooling.sets,
            (_, Some(SobolDesign { names, points })) => {
                points.saturating_mul((names as u64).saturating_add(2))
            }
            _ => 1,
        }
    }

    /// The swept names that have a column.
    pub fn shown_swept(&self) -> &[String] {
        &self.swept[..self.swept.len() - self.pooling.as_ref().map_or(0, |pooling| pooling.names)]
    }

    pub(in crate::results) fn has_valid_pools(&self) -> bool {
        let is_valid = |Pooling { quantiles, sets, names }: &Pooling| {
            quantiles.iter().all(|percent| (0.0..=100.0).contains(percent))
                && *names <= self.swept.len()
                && sets.saturating_mul(self.runs.into()) <= MAX_RUNS.into()
                && !self.each
        };
        let fits = |design: SobolDesign| {
            design.names <= self.swept.len() && self.axis.width() == 0 && self.pooling.is_none() && !self.each
        };
        self.pooling.as_ref().is_none_or(is_valid)
            && self.sobol.is_none_or(fits)
            && self.sets_per_pool() > 0
            && self.sets.is_multiple_of(self.sets_per_pool())
    }
}
