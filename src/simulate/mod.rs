//! Programs to results: a driver for each method, written against `device`.

pub mod grid;
mod random;
pub mod ssa;

use crate::diagnostic::Result;

/// Told the fraction done between launches. An error stops the simulation.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> Result<()>;
