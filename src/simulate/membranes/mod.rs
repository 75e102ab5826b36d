//! Runs P systems with active membranes, and searches the membranes of formulas.

mod abi;
mod arena;
pub mod engine;
pub mod hybrid;
pub mod report;
pub mod setup;
mod trace;

pub use abi::checks;
