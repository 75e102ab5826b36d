//! Checked models as plain data. Readers produce them and emitters consume them.

pub mod agents;
pub mod calculus;
pub mod charge;
pub mod data;
mod eval;
pub mod expr;
pub mod markup;
pub mod measures;
pub mod membranes;
pub mod multiset;
pub mod order;
pub mod pdp;
pub mod problem;
pub mod protocol;
pub mod random;
pub mod reactions;
pub mod settings;
pub mod spiking;
pub mod step_formulas;
pub mod table;
pub mod time_units;

#[derive(Clone)]
pub enum Model {
    Reactions(reactions::Network),
    Agents(Box<agents::AgentModel>),
    Pdp(pdp::System),
    Spiking(Box<spiking::System>),
    Membranes(membranes::System),
    Formula(membranes::Formula),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Reactions,
    Agents,
    Pdp,
    Spiking,
    Membranes,
}

impl Model {
    pub fn family(&self) -> Family {
        match self {
            Model::Reactions(_) => Family::Reactions,
            Model::Agents(_) => Family::Agents,
            Model::Pdp(_) => Family::Pdp,
            Model::Spiking(_) => Family::Spiking,
            Model::Membranes(_) | Model::Formula(_) => Family::Membranes,
        }
    }
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Reactions => "reactions",
            Family::Agents => "agents",
            Family::Pdp => "pdp",
            Family::Spiking => "spiking",
            Family::Membranes => "membranes",
        }
    }
}
