//! Compares two networks formula by formula, for tests. Networks that are alike give the same results.
//!
//! A formula is reduced to a number, its *fingerprint*. Sums, products and quotients are evaluated at arbitrary values
//! of the variables, so their order and brackets do not matter. Every other operator and every number is replaced by an
//! arbitrary one, so no branch, small term or saturated function can hide a difference.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Law, Network};
use crate::read::estimated::is_constant;

/// An arbitrary number from 1 to 2 that follows from `key`.
fn arbitrary(key: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    1.0 + (hasher.finish() >> 11) as f64 / 2f64.powi(53)
}

/// A name without what libAntimony changes in it: `R.k` becomes `R_k`, `a__x` becomes `a_x`, and a reserved word gets a `_`.
pub fn plain(name: &str) -> String {
    let (open, rest) = name.strip_prefix('[').map_or(("", name), |rest| ("[", rest));
    let words = rest.trim_end_matches(']').split(['.', '_']).filter(|word| !word.is_empty());
    format!("{open}{}", Vec::from_iter(words).join("_"))
}

struct Fingerprints<'a> {
    network: &'a Network,
    /// The name of each variable, as the other network knows it too.
    names: Vec<String>,
    stoichiometries: HashMap<Var, &'a Expr>,
}

/// The formula of each name for a stoichiometry, which stands in its place, as translations add and drop such names.
fn stoichiometries(network: &Network) -> HashMap<Var, &Expr> {
    let participants = network.reactions.iter().flat_map(|one| one.reactants.iter().chain(&one.products));
    let mut waiting = Vec::from_iter(participants.map(|participant| &participant.stoichiometry));
    let mut formulas = HashMap::new();
    while let Some(expr) = waiting.pop() {
        let &Expr::Var(var) = expr else { continue };
        let is_ruled = network[var].rule().is_some() && network.species_of(var).is_none();
        if let Some(formula) = network[var].start().filter(|_| is_ruled || is_constant(network, var)) {
            waiting.extend(formulas.insert(var, &formula.expr).is_none().then_some(&formula.expr));
        }
    }
    formulas
}

impl Fingerprints<'_> {
    fn of(&self, expr: &Expr) -> f64 {
        let values = || expr.operands().iter().map(|operand| self.of(operand));
        match expr {
            Expr::Number(number) if [0.0, 1.0].contains(&number.abs()) => *number,
            // Antimony's files have 15 digits.
            Expr::Number(number) => arbitrary(format!("{:.12e}", number.abs())).copysign(*number),
            Expr::Var(var) if self.stoichiometries.contains_key(var) => self.of(self.stoichiometries[var]),
            Expr::Var(var) => arbitrary(&self.names[var.0]),
            Expr::Apply(Op::Add, _) => values().sum(),
            Expr::Apply(Op::Mul, _) => values().product(),
            Expr::Apply(Op::Neg, _) => -values().sum::<f64>(),
            Expr::Apply(Op::Sub, operands) => self.of(&operands[0]) - self.of(&operands[1]),
            Expr::Apply(Op::Div, operands) => self.of(&operands[0]) / self.of(&operands[1]),
            Expr::Apply(op, _) => {
                let weighted = values().enumerate().map(|(place, value)| arbitrary((op, place)) * value);
                arbitrary(op) + weighted.sum::<f64>().asinh()
            }
            leaf => arbitrary(format!("{leaf:?}")),
        }
    }

    /// Each fact about the network, with a number.
    fn facts(&self) -> BTreeMap<String, f64> {
        let (network, mut facts) = (self.network, BTreeMap::new());
        let mut add = |fact: String, value: f64| *facts.entry(fact).or_insert(0.0) += value;
        let (name, initial) = (|var: Var| &self.names[var.0], network.initial_values());
        for var in network.vars().filter(|var| !self.stoichiometries.contains_key(var)) {
            add(format!("the initial value of {}", name(var)), initial[var.0]);
            if let Some(start) = network[var].initial.as_ref().filter(|start| start.expr.is_random()) {
                add(format!("the draw for {}", name(var)), self.of(&start.expr));
            }
            match &network[var].law {
                Law::Assigned(rule) => add(format!("the rule for {}", name(var)), self.of(&rule.expr)),
                Law::Rate(rule) => add(format!("the rate of {}", name(var)), self.of(&rule.expr)),
                Law::Held => {}
            }
        }
        for reaction in &network.reactions {
            let rate = name(reaction.rate);
            add(format!("the flags of {rate}"), arbitrary((reaction.reversible, reaction.fast)));
            for (side, participants) in [("reactant", &reaction.reactants), ("product", &reaction.products)] {
                for participant in participants {
                    let species = &network.species[participant.species];
                    let factor = species.conversion_factor.map_or(1.0, |factor| self.of(&factor.into()));
                    let change =
                        if species.boundary { 0.0 } else { factor * self.of(&participant.stoichiometry) };
                    add(format!("{side} {} of {rate}", name(species.amount)), change);
                }
            }
        }
        for (number, event) in network.events.iter().enumerate() {
            let flags = (event.initially, event.persistent, event.values_from_trigger_time);
            add(format!("the flags of event {number}"), arbitrary(flags));
            for (part, formula) in [
                ("trigger", Some(&event.trigger)),
                ("delay", event.delay.as_ref()),
                ("priority", event.priority.as_ref()),
            ] {
                formula
                    .inspect(|formula| add(format!("the {part} of event {number}"), self.of(&formula.expr)));
            }
            for assignment in &event.assignments {
                let factor = assignment.factor.as_ref().map_or(1.0, |factor| self.of(factor));
                add(
                    format!("event {number} on {}", name(assignment.target)),
                    factor * self.of(&assignment.value.expr),
                );
            }
        }
        for (number, rule) in network.algebraic_rules.iter().enumerate() {
            add(format!("algebraic rule {number}"), self.of(&rule.expr));
            for var in rule.expr.vars() {
                let stored = network.species_of(var).map_or(var, |species| species.amount);
                add(format!("whether {} is constant", name(var)), network[stored].constant.into());
            }
        }
        facts
    }
}

/// The name by which each variable is compared: its own if `other` has that too, and else its plain name.
pub fn shared_names(network: &Network, other: &Network) -> Vec<String> {
    let known: HashMap<_, _> =
        other.variables.iter().map(|variable| (&variable.name, variable.role)).collect();
    let names = network.variables.iter().map(|variable| &variable.name);
    names
        .map(|name| if known.contains_key(name) { name.clone() } else { format!("~{}", plain(name)) })
        .collect()
}

/// The first fact in which the networks differ. The second may have further constants, as they change nothing.
pub fn difference(first: &Network, second: &Network) -> Option<String> {
    let facts = |network, other| {
        Fingerprints {
            network,
            names: shared_names(network, other),
            stoichiometries: stoichiometries(network),
        }
        .facts()
    };
    let (ours, theirs) = (facts(first, second), facts(second, first));
    let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= 1e-11 * a.abs() || (a.is_nan() && b.is_nan());
    let differing = ours.iter().find(|&(fact, &value)| {
        let is_vacuous = !value.is_finite() && !fact.starts_with("the initial value");
        is_vacuous || !theirs.get(fact).is_some_and(|&other| is_near(value, other))
    });
    let added =
        theirs.iter().find(|(fact, _)| !ours.contains_key(*fact) && !fact.starts_with("the initial value"));
    differing.or(added).map(|(fact, _)| format!("{fact}: {:?} and {:?}", ours.get(fact), theirs.get(fact)))
}
