//! Checked models as plain data. Readers produce them and emitters consume them.

pub mod calculus;
#[allow(dead_code)]
pub mod charge;
mod eval;
pub mod expr;
pub mod multiset;
pub mod order;
pub mod random;
pub mod reactions;
pub mod spiking;

#[derive(Clone)]
pub enum Model {
    Reactions(reactions::Network),
    Spiking(Box<spiking::System>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Reactions,
    Spiking,
}

impl Model {
    pub fn family(&self) -> Family {
        match self {
            Model::Reactions(_) => Family::Reactions,
            Model::Spiking(_) => Family::Spiking,
        }
    }
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Reactions => "reactions",
            Family::Spiking => "spiking",
        }
    }
}
