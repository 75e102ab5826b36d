//! What the host must know of a stochastic program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::channels::{Channel, Direction};
use super::layouts;
use super::plan::Plan;
use crate::emit::reactions::stored::Counted;
use crate::emit::reactions::switches::is_costly;
use crate::emit::reactions::{Interface, Named, Observable, RunState, stored};
use crate::model::expr::Var;

pub fn counted(plan: &Plan) -> FxHashMap<Var, Counted> {
    let reacting: FxHashSet<Var> = plan.counts.changes.iter().flatten().map(|change| change.0).collect();
    let counted = plan.counts.list.iter().map(|count| {
        (
            count.var,
            Counted { amount: count.amount, is_whole: count.whole, reacts: reacting.contains(&count.var) },
        )
    });
    counted.collect()
}

pub fn scale(plan: &Plan) -> f64 {
    plan.counts.scale.map_or(1.0, |scale| plan.quantities.value(scale))
}

/// `order` lists the channels as the emitted table does. `tabled` says whether each column in a table is costly.
pub fn interface(plan: &Plan, order: &[usize], tabled: &FxHashMap<Var, bool>) -> Interface {
    let network = &plan.quantities.network;
    let name = |var: Var| network[var].name.clone();
    let slots = plan.count_slots();
    Interface {
        is_random: true,
        method: plan.method,
        layouts: layouts::suitable(plan),
        has_forcings: false,
        steady: None,
        scale: scale(plan),
        inputs: plan.inputs.iter().map(|&var| (name(var), plan.quantities.value(var))).collect(),
        observables: (0..plan.declared)
            .map(Var)
            .map(|var| Observable {
                name: name(var),
                slot: slots.get(&var).copied(),
                costly: tabled.get(&var).copied().unwrap_or_else(|| is_costly(&plan.quantities, var)),
            })
            .collect(),
        default_columns: plan.default_columns.iter().map(|&var| name(var)).collect(),
        cautions: Default::default(),
        changes: Vec::new(),
        state: RunState {
            stored: stored::list(network, (plan.declared, &counted(plan)), &plan.state(), 1),
            events: network.triggered_events().len(),
            has_delays: false,
        },
        counts: count_names(plan),
        channels: order.iter().map(|&place| channel_name(plan, &plan.channels[place].0)).collect(),
        state_variables: Vec::new(),
        events: network
            .triggered_events()
            .iter()
            .map(|e| Named { name: format!("event `{}`", e.name), span: e.span })
            .collect(),
    }
}

pub fn count_names(plan: &Plan) -> Vec<Named> {
    let amounts = plan.counts.list.iter().map(|count| &plan.quantities.network[count.amount]);
    amounts.map(|amount| Named { name: format!("species `{}`", amount.name), span: amount.span }).collect()
}

pub fn channel_name(plan: &Plan, channel: &Channel) -> Named {
    let reaction = &plan.quantities.network[channel.reaction];
    let name = match channel.direction {
        Direction::Only => format!("reaction `{}`", reaction.name),
        Direction::Forward => format!("reaction `{}` (forward)", reaction.name),
        Direction::Backward => format!("reaction `{}` (backward)", reaction.name),
    };
    Named { name, span: reaction.rule().map_or(reaction.span, |law| law.span) }
}
