//! Programs to results: a driver for each method, written against `device`. Each does a `part` of a job.

pub mod agents;
pub mod checkpoint_policy;
pub mod draws;
pub mod ensemble;
pub mod grid;
pub mod likelihood;
pub mod membranes;
pub mod part;
pub mod pdp;
pub mod priors;
pub mod random;
pub mod recorder;
pub mod reducer;
pub mod reminders;
pub mod spiking;
pub mod sweep;
mod threads;

use crate::diagnostic::Result;

/// Told a lower bound on the fraction done, now and then. An error stops the simulation.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> Result<()>;
