//! Finds the unknown of each algebraic rule, and solves for it where the rule is linear in it.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Diagnostic, Findings};
use crate::emit::reactions::event_targets;
use crate::model::calculus::with_respect_to;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Network, Role, Species};

/// Returns the unknowns that must be solved numerically. Each gets its rule's residual as its rate law.
pub fn solve(network: &mut Network, findings: &mut Findings) -> Vec<Var> {
    let rules = std::mem::take(&mut network.algebraic_rules);
    let species: HashMap<Var, Species> = network.species.iter().map(|s| (s.symbol(), s.clone())).collect();
    let stored = |var: Var| species.get(&var).map_or(var, |s| s.amount);
    let candidates_beside = |assigned: &[bool]| -> Vec<Vec<Var>> {
        rules
            .iter()
            .map(|rule| {
                let is_free = |&var: &Var| {
                    let variable = &network[stored(var)];
                    !variable.constant
                        && variable.role != Role::Rate
                        && matches!(variable.law, Law::Held)
                        && !assigned[stored(var).0]
                };
                let mut free: Vec<Var> = rule.expr.vars().into_iter().filter(is_free).collect();
                tiny_sort::stable::sort_by_key(&mut free, |&var| {
                    (network[stored(var)].initial.is_some(), var)
                });
                free.dedup();
                free
            })
            .collect()
    };
    let assigned = event_targets(network);
    let candidates = candidates_beside(&assigned);
    // The unknown that the model means, if only a scheduled change has taken it from its rule.
    let changed_unknown = || {
        let mut triggered = vec![false; assigned.len()];
        let assignments = network.triggered_events().iter().flat_map(|event| &event.assignments);
        assignments.for_each(|assignment| triggered[assignment.target.0] = true);
        let (candidates, mut rule_of) = (candidates_beside(&triggered), HashMap::new());
        let is_solved =
            (0..rules.len()).all(|index| assign(index, &candidates, &mut rule_of, &mut HashSet::new()));
        rule_of.into_iter().filter(|&(var, _)| is_solved && assigned[stored(var).0]).min()
    };
    let mut rule_of = HashMap::new();
    for (index, rule) in rules.iter().enumerate() {
        if !assign(index, &candidates, &mut rule_of, &mut HashSet::new()) {
            if let Some((var, own)) = changed_unknown() {
                let message = format!(
                    "`{}` cannot be changed, as this algebraic rule determines it",
                    network[stored(var)].name
                );
                findings.push(
                    Diagnostic::error(message)
                        .at(rules[own].span)
                        .help("change another value that the rule reads"),
                );
                continue;
            }
            findings.push(
                Diagnostic::error("this algebraic rule has no unknown, so the model is overdetermined")
                    .at(rule.span)
                    .help("it must mention something that is not constant, and that no reaction, event or other rule sets"),
            );
        }
    }
    let mut unknowns: Vec<(Var, usize)> = rule_of.iter().map(|(&var, &index)| (var, index)).collect();
    unknowns.sort();

    let mut guesses = Vec::new();
    for &(var, index) in &unknowns {
        let rule = &rules[index];
        if let Some(&other) = candidates[index].iter().find(|other| !rule_of.contains_key(other)) {
            let (chosen, other) = (&network[stored(var)].name, &network[stored(other)].name);
            findings.push(
                Diagnostic::warning(format!(
                    "this algebraic rule is solved for `{chosen}`, but could be meant for `{other}`"
                ))
                .at(rule.span)
                .help("declare the one that keeps its value as constant=\"true\" (`const` in Antimony)"),
            );
        }
        guesses.push(network[var].initial.take().unwrap_or(Formula { expr: Expr::ONE, span: rule.span }));
        if let Some(species) = species.get(&var) {
            if !species.only_substance {
                let expr = Expr::from(var) * species.compartment.into();
                network[species.amount].law = Law::Assigned(Formula { expr, span: rule.span });
            }
            let derived = if species.only_substance { species.concentration } else { species.amount };
            // The initial guess may be written in terms of the derived variable's initial value.
            if let (Some(given), Some(guess)) = (network[derived].initial.take(), guesses.last_mut()) {
                guess.expr = guess.expr.replace(&mut |e| (*e == derived.into()).then(|| given.expr.clone()));
            }
        }
        network[var].law = linear_solution(&rule.expr, var)
            .map_or(Law::Held, |expr| Law::Assigned(Formula { expr, span: rule.span }));
    }

    // Closed-form solutions that depend on each other, or on their own unknown through a rule, are solved
    // numerically instead.
    let mut implicit = Vec::new();
    loop {
        let in_cycle: HashSet<Var> =
            [network.rule_order(network.vars()), network.initial_order(network.vars())]
                .into_iter()
                .flat_map(|order| order.cycles)
                .flatten()
                .collect();
        let before = implicit.len();
        for (&(var, index), guess) in unknowns.iter().zip(&guesses) {
            if !implicit.contains(&var) && (in_cycle.contains(&var) || matches!(network[var].law, Law::Held))
            {
                (network[var].initial, network[var].law) =
                    (Some(guess.clone()), Law::Rate(rules[index].clone()));
                implicit.push(var);
            }
        }
        if implicit.len() == before {
            break;
        }
    }
    refuse_dependent_starts(network, &implicit, findings);
    implicit
}

/// One augmenting path of bipartite matching: gives the rule an unknown, reassigning other rules if
/// necessary.
fn assign(
    rule: usize,
    candidates: &[Vec<Var>],
    rule_of: &mut HashMap<Var, usize>,
    tried: &mut HashSet<Var>,
) -> bool {
    let unused = candidates[rule].iter().copied().find(|var| !rule_of.contains_key(var));
    let found = unused.or_else(|| {
        candidates[rule]
            .iter()
            .copied()
            .find(|&var| tried.insert(var) && assign(rule_of[&var], candidates, rule_of, tried))
    });
    found.map(|var| rule_of.insert(var, rule)).is_some()
}

fn linear_solution(residual: &Expr, var: Var) -> Option<Expr> {
    let unknown = Expr::from(var);
    // Checked by structure, because an unknown inside a condition or a `floor` has derivative 0 and still
    // matters.
    fn is_linear(expr: &Expr, unknown: &Expr) -> bool {
        use crate::model::expr::Op::*;
        let mut with =
            expr.operands().iter().enumerate().filter(|(_, operand)| operand.any(&|e| e == unknown));
        match expr {
            Expr::Apply(Add | Sub | Neg, _) => with.all(|(_, operand)| is_linear(operand, unknown)),
            Expr::Apply(op @ (Mul | Div), _) => match (with.next(), with.next()) {
                (Some((place, operand)), None) => (*op == Mul || place == 0) && is_linear(operand, unknown),
                (first, _) => first.is_none(),
            },
            _ => with.next().is_none(),
        }
    }
    is_linear(residual, &unknown).then(|| {
        let rest = residual.replace(&mut |e| (*e == unknown).then_some(Expr::ZERO));
        // Subtracted from 0, so that the answer is never minus zero.
        Expr::ZERO - rest / residual.derivative(&with_respect_to(&unknown))
    })
}

/// Refuses initial values that depend on a numerically solved unknown, which holds only a guess until the
/// solver has run.
fn refuse_dependent_starts(network: &Network, implicit: &[Var], findings: &mut Findings) {
    let mut guessed: HashSet<Var> = implicit.iter().copied().collect();
    for var in network.initial_order(network.vars()).sorted.into_iter().filter(|_| !implicit.is_empty()) {
        let Some(start) =
            network[var].start().filter(|start| start.expr.vars().iter().any(|used| guessed.contains(used)))
        else {
            continue;
        };
        if guessed.insert(var) && network[var].rule().is_none() {
            let message = format!(
                "the initial value of `{}` needs an algebraic rule that cannot be solved in closed form",
                network[var].name
            );
            findings.push(Diagnostic::error(message).at(start.span));
        }
    }
}
