//! What the host must know of a stochastic program. It is stored in `program.json`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::channels::Direction;
use super::layouts::{self, Layout};
use super::plan::Plan;
use crate::emit::reactions::Named;
use crate::model::expr::Var;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    /// Those that suit the model, best first.
    pub layouts: Vec<Layout>,
    /// Molecules in one unit of amount.
    pub scale: f64,
    /// Values that a run takes as arguments, with their defaults.
    pub inputs: Vec<(String, f64)>,
    /// All that `--select` can name.
    pub observables: Vec<Observable>,
    pub default_columns: Vec<String>,
    /// What the kernel's faults refer to by number. Counts start at slot 1.
    pub counts: Vec<Named>,
    pub channels: Vec<Named>,
    pub events: Vec<Named>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observable {
    pub name: String,
    /// The slot that holds it as a whole count. Without one, `observe` works it out from its number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<u32>,
}

impl Interface {
    pub(super) fn new(plan: &Plan) -> Self {
        let network = &plan.quantities.network;
        let name = |var: Var| network[var].name.clone();
        let slots = count_slots(plan);
        let channels = plan.channels.iter().map(|(channel, ..)| {
            let reaction = &network[channel.reaction];
            let name = match channel.direction {
                Direction::Only => format!("reaction `{}`", reaction.name),
                Direction::Forward => format!("reaction `{}` (forward)", reaction.name),
                Direction::Backward => format!("reaction `{}` (backward)", reaction.name),
            };
            Named { name, span: reaction.rule().map_or(reaction.span, |law| law.span) }
        });
        Self {
            layouts: layouts::suitable(plan),
            scale: plan.counts.scale.map_or(1.0, |scale| plan.quantities.value(scale)),
            inputs: plan.inputs.iter().map(|&var| (name(var), plan.quantities.value(var))).collect(),
            observables: (0..plan.declared)
                .map(Var)
                .map(|var| Observable { name: name(var), slot: slots.get(&var).copied() })
                .collect(),
            default_columns: plan.default_columns.iter().map(|&var| name(var)).collect(),
            counts: plan
                .counts
                .list
                .iter()
                .map(|c| Named {
                    name: format!("species `{}`", name(c.amount)),
                    span: network[c.amount].span,
                })
                .collect(),
            channels: channels.collect(),
            events: network
                .events
                .iter()
                .map(|e| Named { name: format!("event `{}`", e.name), span: e.span })
                .collect(),
        }
    }
}

/// The slot of each amount that is a whole count.
pub(super) fn count_slots(plan: &Plan) -> HashMap<Var, u32> {
    plan.counts
        .list
        .iter()
        .zip(1..)
        .filter(|(count, _)| count.whole)
        .map(|(count, slot)| (count.amount, slot))
        .collect()
}
