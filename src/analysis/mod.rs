//! Fitting: the optimiser and the searches that use it. They reach a model only through the engine's `Objective`.
//!
//! This module is public only for the Python package's crate, and may change in any version.

pub(crate) mod abc;
pub mod algebra;
pub mod fit;
pub mod optimiser;
pub mod random;
pub mod search;
mod statistics;
pub mod uncertainty;

pub use fit::{Fit, fit};
