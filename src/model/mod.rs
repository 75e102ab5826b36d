//! Checked models as plain data. Readers produce them and emitters consume them.

pub mod calculus;
mod eval;
pub mod expr;
pub mod order;
pub mod reactions;

#[derive(Clone)]
pub enum Model {
    Reactions(reactions::Network),
}
