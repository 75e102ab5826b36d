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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Reactions,
}

impl Model {
    pub fn family(&self) -> Family {
        match self {
            Model::Reactions(_) => Family::Reactions,
        }
    }
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Reactions => "reactions",
        }
    }
}
