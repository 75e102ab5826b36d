//! The values of a model that a run holds in its slots, by which a saved state passes from one program to another.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::event_targets;
use super::quantities::varied;
use crate::model::expr::Var;
use crate::model::reactions::{Law, Network};

/// What a run must remember, to be continued.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    pub stored: Vec<Stored>,
    /// The number of the model's own events.
    pub events: usize,
    /// Whether a run also needs its past.
    pub has_delays: bool,
}

impl RunState {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    pub slot: u32,
    /// Whether the value follows from the inputs alone, so that a saved state can do without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_fixed: bool,
    /// Whether the slot counts the molecules of an amount.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_count: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
}

/// A variable that counts the molecules of an amount.
pub struct Counted {
    pub amount: Var,
    pub is_whole: bool,
    /// Whether some reaction changes the count.
    pub reacts: bool,
}

/// Describes the slots from `first_slot` on, which hold `vars`. The model's own variables are the first `declared`, and those
/// that have `counts`.
pub fn list(
    network: &Network,
    (declared, counts): (usize, &FxHashMap<Var, Counted>),
    vars: &[Var],
    first_slot: u32,
) -> Vec<Stored> {
    let (assigned, drawn) = (event_targets(network), varied(network, &[]));
    let own = vars.iter().zip(first_slot..).filter(|(var, _)| var.0 < declared || counts.contains_key(var));
    let stored = own.map(|(&var, slot)| {
        let count = counts.get(&var);
        let is_set = assigned[var.0] || drawn[var.0] || count.is_some_and(|count| count.reacts);
        Stored {
            name: network[count.map_or(var, |count| count.amount)].name.clone(),
            slot,
            is_fixed: matches!(network[var].law, Law::Held) && !is_set,
            is_count: count.is_some(),
            is_whole: count.is_some_and(|count| count.is_whole),
        }
    });
    stored.collect()
}
