//! Runs P systems with active membranes, and searches the membranes of formulas.

mod abi;
mod arena;
pub mod configuration;
pub mod ensemble;
pub mod hybrid;
mod nested;
mod recorded;
pub mod report;
pub mod setup;
pub mod stepper;
mod trace;

pub use abi::checks;
