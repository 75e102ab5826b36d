//! Rewrites a network so that only rate rules, assignment rules and events are left.

use std::collections::HashMap;

use super::{algebraic, delays, fast};
use crate::diagnostic::{Diagnostic, Findings, Span, list_names};
use crate::emit::reactions::event_targets;
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Formula, Law, Network, Role, Species, Variable};

pub struct Lowered {
    /// Unknowns of algebraic rules that are solved numerically. Their rate laws are the residuals.
    pub implicit: Vec<Var>,
    /// With such unknowns or fast reactions: a factor on all slow processes. It is 1, except during
    /// consistent initialisation, when it is 0.
    pub slow: Option<Var>,
    /// The expressions whose past values are read, numbered as in `Op::Past`.
    pub delayed: Vec<Formula>,
    /// With both delays and events: the number of events executed so far.
    pub event_count: Option<Var>,
}

pub fn lower(network: &mut Network, findings: &mut Findings) -> Lowered {
    keep_amounts(network, event_targets(network));
    let fast = reactions_to_rates(network, findings);
    let implicit = algebraic::solve(network, findings);
    expand_rates_of(network, &fast, &implicit, findings);
    let slow = (!fast.is_empty() || !implicit.is_empty()).then(|| {
        let one = Formula { expr: Expr::ONE, span: Span::default() };
        let slow = network.add_initial("slow_processes".to_owned(), one);
        for var in network.vars().filter(|var| !implicit.contains(var)) {
            if let Law::Rate(rate) = &mut network[var].law {
                let fast = fast.get(&var).cloned();
                rate.expr =
                    Expr::sum([Expr::product([slow.into(), rate.expr.clone()])].into_iter().chain(fast));
            }
        }
        slow
    });
    delays::resolve_initial_values(network, findings);
    let delayed = delays::number(network);
    let event_count =
        (!delayed.is_empty() && !network.events.is_empty()).then(|| delays::count_events(network));
    Lowered { implicit, slow, delayed, event_count }
}

/// The network with each linear algebraic rule as an assignment. The unknown of any other rule gets no initial value.
/// Faults are left for [`lower`] to report.
pub fn with_algebraic_rules_solved(mut network: Network) -> Network {
    let mut findings = Findings::default();
    reactions_to_rates(&mut network, &mut findings);
    for var in algebraic::solve(&mut network, &mut findings) {
        network[var].initial = None;
    }
    network
}

fn add(network: &mut Network, name: String, span: Span, law: Law) -> Var {
    network.add(Variable { name, role: Role::Parameter, span, constant: false, initial: None, law })
}

/// An event that resizes a compartment must keep the amounts in it. So in such a compartment, a rate rule for
/// a concentration becomes a rate rule for the amount. `set` says for each variable whether an event sets it.
pub fn keep_amounts(network: &mut Network, mut set: Vec<bool>) {
    for var in network.rule_order(network.vars()).sorted {
        set[var.0] |= network[var].rule().is_some_and(|rule| rule.expr.vars().iter().any(|used| set[used.0]));
    }
    for Species { amount, concentration, compartment, .. } in network.species.clone() {
        let (Law::Rate(Formula { expr, span }), true) =
            (network[concentration].law.clone(), set[compartment.0])
        else {
            continue;
        };
        let size = || Expr::from(compartment);
        let rate = expr * size() + Expr::from(concentration) * Expr::unary(Op::RateOf, size());
        network[amount].law = Law::Rate(Formula { expr: rate, span });
        network[concentration].law = Law::Assigned(Formula { expr: Expr::from(amount) / size(), span });
        let assignments = network.events.iter_mut().flat_map(|event| &mut event.assignments);
        for assignment in assignments.filter(|assignment| assignment.target == concentration) {
            (assignment.target, assignment.factor) = (amount, Some(size()));
        }
    }
}

/// Gives a rate rule to each species that reactions change. The fast reactions' terms are left out of those
/// rules, and returned by amount.
fn reactions_to_rates(network: &mut Network, findings: &mut Findings) -> HashMap<Var, Expr> {
    let lawless: Vec<Var> =
        network.reactions.iter().map(|r| r.rate).filter(|&rate| network[rate].rule().is_none()).collect();
    if let Some(&first) = lawless.first() {
        let names = list_names(lawless.iter().map(|&rate| &network[rate].name));
        findings.push(
            Diagnostic::warning(format!("a reaction with no rate law never happens: {names}"))
                .at(network[first].span),
        );
    }
    for rate in lawless {
        network[rate].law = Law::Assigned(Formula { expr: Expr::ZERO, span: network[rate].span });
    }

    // What each reaction adds to each amount, for one unit of extent.
    let changes: Vec<Vec<(Var, Expr)>> = (network.reactions.iter())
        .map(|reaction| {
            let sides = [(&reaction.reactants, -1.0), (&reaction.products, 1.0)];
            let all = sides
                .into_iter()
                .flat_map(|(side, sign)| side.iter().map(move |participant| (participant, sign)));
            let mut net: Vec<(usize, Vec<Expr>)> = Vec::new();
            for (participant, sign) in
                all.filter(|(participant, _)| !network.species[participant.species].boundary)
            {
                let term = Expr::product([Expr::Number(sign), participant.stoichiometry.clone()]);
                match net.iter_mut().rev().take(64).find(|entry| entry.0 == participant.species) {
                    Some(entry) => entry.1.push(term),
                    None => net.push((participant.species, vec![term])),
                }
            }
            let changes = net.into_iter().map(|(index, terms)| {
                let (species, sum) = (&network.species[index], Expr::sum(terms));
                let is_literal = !sum
                    .any(&|e| !matches!(e, Expr::Number(_) | Expr::Apply(Op::Add | Op::Sub | Op::Neg, _)));
                let sum = if is_literal { Expr::Number(sum.value(&|_| 0.0)) } else { sum };
                (
                    species.amount,
                    Expr::product(species.conversion_factor.map(Expr::from).into_iter().chain([sum])),
                )
            });
            changes.collect()
        })
        .collect();

    let speedups = fast::speedups(network, &changes, findings);
    let (mut slow, mut fast) = (HashMap::<Var, Vec<Expr>>::new(), HashMap::<Var, (f64, Vec<Expr>)>::new());
    for ((reaction, changes), speedup) in network.reactions.iter().zip(changes).zip(speedups) {
        for (amount, change) in changes {
            let terms = slow.entry(amount).or_default();
            let terms = if reaction.fast {
                &mut fast.entry(amount).or_insert((speedup, Vec::new())).1
            } else {
                terms
            };
            terms.push(Expr::product([change, reaction.rate.into()]));
        }
    }
    for (amount, terms) in slow {
        network[amount].law = Law::Rate(Formula { expr: Expr::sum(terms), span: network[amount].span });
    }
    let sped_up = |(amount, (speedup, terms)): (Var, (f64, Vec<Expr>))| {
        let sum = if terms.len() > 2 { Expr::Apply(Op::ExactSum, terms) } else { Expr::sum(terms) };
        (amount, Expr::product([Expr::Number(speedup), sum]))
    };
    fast.into_iter().map(sped_up).collect()
}

/// Replaces each `rateOf` by a rule of its own.
fn expand_rates_of(
    network: &mut Network,
    fast: &HashMap<Var, Expr>,
    implicit: &[Var],
    findings: &mut Findings,
) {
    let mut wanted = Vec::new();
    for formula in network.formulas() {
        formula.expr.walk(&mut |e| {
            wanted.extend(
                e.operands().iter().filter(|_| matches!(e, Expr::Apply(Op::RateOf, _))).flat_map(Expr::vars),
            )
        });
    }
    let has_delays = network.formulas().any(|formula| formula.expr.uses(Op::Delay));
    let mut rates: HashMap<Var, Var> = HashMap::new();
    for var in network.rule_order(wanted).sorted {
        let Variable { name, span, law, .. } = network[var].clone();
        let unknown = std::cell::Cell::new(implicit.contains(&var));
        let expr = match &law {
            Law::Held => continue,
            Law::Rate(rate) => {
                let rate = Expr::sum([rate.expr.clone()].into_iter().chain(fast.get(&var).cloned()));
                // Before time 0 nothing is integrated.
                let started = Expr::binary(Op::Ge, Expr::Time, Expr::ZERO);
                if has_delays { Expr::choose(started, rate, Expr::ZERO) } else { rate }
            }
            Law::Assigned(rule) => rule.expr.derivative(&|leaf| match leaf {
                Expr::Var(used) => rates.get(used).map_or(Expr::ZERO, |&rate| rate.into()),
                Expr::Time => Expr::ONE,
                _ => {
                    unknown.set(true);
                    Expr::ZERO
                }
            }),
        };
        if unknown.get() {
            let message = format!("`rateOf` needs the rate of `{name}`, which is not known");
            findings.push(
                Diagnostic::error(message)
                    .label(span, "an algebraic rule, a `delay` or another `rateOf` gives it"),
            );
        }
        rates.insert(var, add(network, format!("{name}_rate"), span, Law::Assigned(Formula { expr, span })));
    }
    if !network.formulas().any(|formula| formula.expr.uses(Op::RateOf)) {
        return;
    }
    for formula in network.formulas_mut() {
        formula.expr = formula.expr.replace(&mut |e| match e {
            Expr::Apply(Op::RateOf, of) => Some(
                of[0].vars().first().and_then(|var| rates.get(var)).map_or(Expr::ZERO, |&rate| rate.into()),
            ),
            _ => None,
        });
    }
    let cycles =
        [network.rule_order(network.vars()).cycles, network.initial_order(network.vars()).cycles].concat();
    if let Some(cycle) = cycles.first() {
        let names = list_names(cycle.iter().map(|&var| &network[var].name));
        findings.push(
            Diagnostic::error(format!("through `rateOf`, {names} are defined by one another"))
                .at(network[cycle[0]].span),
        );
    }
}
