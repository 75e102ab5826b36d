//! What the host must know of a program, whatever its method. It is stored in `program.json`.

use serde::{Deserialize, Serialize};

use super::ode::steady::Steady;
use super::{Cautions, Layout, Named, RunState};
use crate::emit::program::Method;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub method: Method,
    /// The layouts that suit the model, best first.
    pub layouts: Vec<Layout>,
    /// Whether the seed matters: to reactions, to formulas that draw, or to events that may tie in priority.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_random: bool,
    /// Whether the rates have nonlinear functions of time, for which the runs share a map of pulses.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_forcings: bool,
    /// Given if the program finds steady states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steady: Option<Steady>,
    /// Molecules in one unit of amount.
    pub scale: f64,
    /// Values that a run takes as arguments, with their defaults.
    pub inputs: Vec<(String, f64)>,
    /// Every value that can be selected as a column.
    pub observables: Vec<Observable>,
    pub default_columns: Vec<String>,
    #[serde(default, skip_serializing_if = "Cautions::is_empty")]
    pub cautions: Cautions,
    /// The shapes of the changes that a run can make.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    #[serde(default, skip_serializing_if = "RunState::is_empty")]
    pub state: RunState,
    /// This and the next three name the things that a kernel's faults refer to by number. Counts start at
    /// slot 1.
    pub counts: Vec<Named>,
    pub channels: Vec<Named>,
    #[serde(rename = "unknowns")]
    pub state_variables: Vec<Named>,
    pub events: Vec<Named>,
}

impl Interface {
    /// Whether the program is the ODE solver's. That is so for a stochastic method too, if the model has rate rules.
    pub fn is_integrated(&self) -> bool {
        !self.method.is_stochastic() || !self.state_variables.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observable {
    pub name: String,
    /// The slot that holds the value as a whole count. If there is none, the emitted `observe` computes the
    /// value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<u32>,
    /// Whether the value needs `observe_rule`, which is compiled only if such a column is selected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub costly: bool,
}
