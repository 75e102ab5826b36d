//! Turns reactions into channels: one for each direction, each with a propensity.

use std::collections::BTreeMap;

use super::laws::{Laws, Product};
use super::reversible;
use crate::diagnostic::{Diagnostic, Findings, list_names};
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Participant, Reaction};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Only,
    Forward,
    Backward,
}

pub struct Channel {
    /// The reaction's variable, for its name and source location.
    pub reaction: Var,
    pub direction: Direction,
    pub equation: String,
    pub changes: Vec<(Var, f64)>,
    /// The propensity, in firings per unit of time.
    pub law: Expr,
    /// The propensity as a constant times counts, if it has that form.
    pub mass_action: Option<Product>,
    /// For a law that may be undefined, as 0 / 0 is: the condition under which it is then taken as 0.
    pub lacks_reactants: Option<Expr>,
}

pub fn channels(laws: Laws, findings: &mut Findings) -> Vec<Channel> {
    let network = &laws.quantities.network;
    let mut channels = Vec::new();
    let mut guarded = Vec::new();
    for (reaction, changes) in network.reactions.iter().zip(&laws.counts.changes) {
        if !check_stoichiometry(laws, reaction, changes, findings) {
            continue;
        }
        for (direction, law) in directions(laws, reaction, findings) {
            let mut sides = [&reaction.reactants, &reaction.products].map(|side| equation_side(laws, side));
            let mut changes = changes.clone();
            if direction == Direction::Backward {
                sides.reverse();
                changes.iter_mut().for_each(|change| change.1 = -change.1);
            }
            let mut law = match laws.counts.scale {
                Some(scale) => Expr::from(scale) * law,
                None => law,
            };
            let written_out = laws.quantities.inline(&law);
            let mut mass_action = laws.mass_action(&written_out);
            let lacking = changes
                .iter()
                .filter(|&&(count, delta)| delta < 0.0 && !laws.vanishes(&written_out, count, -delta));
            let enough: Vec<_> = lacking
                .map(|&(count, delta)| Expr::binary(Op::Ge, count.into(), Expr::Number(-delta)))
                .collect();
            if !enough.is_empty() {
                (law, mass_action) = (Expr::choose(Expr::fold(Op::And, enough), law, Expr::ZERO), None);
                guarded.push(reaction.rate);
            }
            let reactants =
                if direction == Direction::Backward { &reaction.products } else { &reaction.reactants };
            let is_at_risk = mass_action.is_none() && laws.may_be_undefined(&written_out);
            let lacks_reactants = is_at_risk.then(|| lacks_any(laws, reactants)).flatten();
            let equation = sides.join(" -> ");
            channels.push(Channel {
                reaction: reaction.rate,
                direction,
                equation,
                changes,
                law,
                mass_action,
                lacks_reactants,
            });
        }
    }
    guarded.dedup();
    if let Some(&first) = guarded.first() {
        let names = list_names(guarded.iter().map(|&rate| &network[rate].name));
        findings.push(
            Diagnostic::warning(format!(
                "a rate may stay above 0 when too few reactants are left, and is then taken as 0: {names}"
            ))
            .at(network[first].span)
            .help("a stochastic rate law vanishes by itself, as `k * A * (A - 1) / 2` does for two of `A`"),
        );
    }
    channels
}

/// The condition that too few molecules of some reactant are left, whether it is consumed or a catalyst.
fn lacks_any(laws: Laws, reactants: &[Participant]) -> Option<Expr> {
    let quantities = laws.quantities;
    let mut needs: BTreeMap<usize, f64> = BTreeMap::new();
    for reactant in reactants {
        *needs.entry(reactant.species).or_default() += quantities.evaluate(&reactant.stoichiometry);
    }
    let lacks = |(species, needed): (usize, f64)| {
        let var = quantities.network.species[species].amount;
        let amount = Expr::from(var);
        let is_its_count = |&read: &Var| laws.counts.get(read).is_some_and(|count| count.amount == var);
        match quantities.reads([&amount]).into_iter().find(is_its_count) {
            Some(count) => Some(Expr::binary(Op::Lt, count.into(), Expr::Number(needed))),
            None if quantities.is_timed(&amount) => None,
            None => Some(Expr::binary(Op::Le, amount, Expr::ZERO)),
        }
    };
    let conditions: Vec<_> = needs.into_iter().filter(|need| need.1 > 0.0).filter_map(lacks).collect();
    (!conditions.is_empty()).then(|| Expr::fold(Op::Or, conditions))
}

fn check_stoichiometry(
    laws: Laws,
    reaction: &Reaction,
    changes: &[(Var, f64)],
    findings: &mut Findings,
) -> bool {
    let network = &laws.quantities.network;
    let rate = &network[reaction.rate];
    let is_fixed = |participant: &Participant| {
        let species = &network.species[participant.species];
        let factor = species.conversion_factor.map_or(Expr::ONE, Expr::from);
        species.boundary || laws.quantities.is_constant(&(participant.stoichiometry.clone() * factor))
    };
    let fault = if !reaction.reactants.iter().chain(&reaction.products).all(is_fixed) {
        "varies"
    } else if !changes.iter().all(|change| change.1.is_finite()) {
        "is not a finite number"
    } else {
        return true;
    };
    let message =
        format!("`{}` cannot simulate reaction `{}`, whose stoichiometry {fault}", laws.method, rate.name);
    findings.push(Diagnostic::error(message).at(rate.span));
    false
}

fn directions(laws: Laws, reaction: &Reaction, findings: &mut Findings) -> Vec<(Direction, Expr)> {
    let network = &laws.quantities.network;
    let name = &network[reaction.rate].name;
    // A missing law is reported with the other missing values.
    let Some(law) = network[reaction.rate].rule() else { return Vec::new() };
    let parts = if reaction.reversible {
        reversible::split(laws, &laws.quantities.inline(&law.expr))
    } else {
        Some([None, None])
    };
    let Some([forward, backward]) = parts else {
        findings.push(
            Diagnostic::error(format!("`{}` cannot simulate the reversible reaction `{name}`", laws.method))
                .label(law.span, "this law does not split into a forward minus a backward rate")
                .help("write it as two irreversible reactions, or give it reversible=\"false\" (`=>` in Antimony) if it only runs forward"),
        );
        return Vec::new();
    };
    let Some(backward) = backward else { return vec![(Direction::Only, law.expr.clone())] };

    let products: Vec<_> =
        reaction.products.iter().map(|p| &network.species[p.species]).filter(|s| !s.boundary).collect();
    let mut reads = laws
        .quantities
        .reads([&backward])
        .into_iter()
        .map(|var| laws.counts.get(var).map_or(var, |c| c.amount));
    if !products.is_empty() && !reads.any(|var| products.iter().any(|species| species.amount == var)) {
        findings.push(
            Diagnostic::warning(format!(
                "reaction `{name}` is split in two, but its backward rate reads none of its products"
            ))
            .at(law.span)
            .help("if it only runs forward, give it reversible=\"false\" (`=>` in Antimony)"),
        );
    }
    let forward = forward.map(|law| (Direction::Forward, law));
    forward.into_iter().chain([(Direction::Backward, backward)]).collect()
}

fn equation_side(laws: Laws, side: &[Participant]) -> String {
    let network = &laws.quantities.network;
    let terms: Vec<_> = side
        .iter()
        .map(|participant| {
            let name = &network[network.species[participant.species].amount].name;
            match laws.quantities.evaluate(&participant.stoichiometry) {
                1.0 => name.clone(),
                n => format!("{n} {name}"),
            }
        })
        .collect();
    if terms.is_empty() { "nothing".to_owned() } else { terms.join(" + ") }
}
