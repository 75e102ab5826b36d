//! Finds conservation laws: the sums of state variables whose rates cancel, whatever the values.
//!
//! Each rate is expanded into a sum of numbers times other terms, such as the rates of reactions. The numbers form a
//! stoichiometric matrix, for rate rules too, and the laws are a basis of its left null space.

use std::collections::HashMap;

use crate::emit::reactions::ode::plan::Plan;
use crate::emit::reactions::quantities::Kind;
use crate::model::expr::{Expr, Op};
use crate::model::reactions::Role;

/// Pairs of a state variable's index and its coefficient.
pub type Law = Vec<(usize, f64)>;

/// A sum is taken for 0 if it is below this fraction of its terms.
const CANCELLATION: f64 = 1e-13;

pub fn laws(plan: &Plan) -> Vec<Law> {
    let size = plan.state_variables.len() - plan.lowered.implicit.len();
    let mut basis: Vec<Vec<f64>> =
        (0..size).map(|i| (0..size).map(|j| f64::from(i == j)).collect()).collect();
    for column in columns(plan, size) {
        let effect = |law: &Vec<f64>| sum_or_zero(column.iter().map(|&(row, number)| law[row] * number));
        let mut effects: Vec<f64> = basis.iter().map(effect).collect();
        let Some(pivot) = pivot(&basis, &effects) else { continue };
        let (removed, divisor) = (basis.remove(pivot), effects.remove(pivot));
        for (law, effect) in basis.iter_mut().zip(effects).filter(|pair| pair.1 != 0.0) {
            for (own, other) in law.iter_mut().zip(&removed) {
                *own = sum_or_zero([*own, -effect / divisor * other].into_iter());
            }
        }
    }
    basis.iter().map(|law| normalised(law)).collect()
}

fn sum_or_zero(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term: f64| (sum + term, size + term.abs()));
    if sum.abs() <= CANCELLATION * size { 0.0 } else { sum }
}

/// The law to give up for a term. One whose effect has the rarer sign is added to the others, and not subtracted, so that
/// the laws tend to be totals of moieties.
fn pivot(basis: &[Vec<f64>], effects: &[f64]) -> Option<usize> {
    let like = |effect: f64| effects.iter().filter(|&&other| other * effect > 0.0).count();
    let length = |law: &[f64]| law.iter().filter(|&&coefficient| coefficient != 0.0).count();
    (0..basis.len()).filter(|&i| effects[i] != 0.0).min_by_key(|&i| (like(effects[i]), length(&basis[i])))
}

/// The law's terms, scaled so that the smallest coefficient is 1 or -1, and the first is positive.
fn normalised(law: &[f64]) -> Law {
    let terms = || law.iter().copied().enumerate().filter(|term| term.1 != 0.0);
    let smallest = terms().map(|term| term.1.abs()).fold(f64::INFINITY, f64::min);
    let divisor = terms().next().map_or(1.0, |first| smallest.copysign(first.1));
    terms().map(|(variable, coefficient)| (variable, coefficient / divisor)).collect()
}

/// For each distinct term, its numbers in the first `size` rates.
fn columns(plan: &Plan, size: usize) -> Vec<Law> {
    let (mut places, mut columns) = (HashMap::new(), Vec::<Law>::new());
    for (row, rate) in plan.rates().take(size).enumerate() {
        expand(plan, rate, 1.0, &[], &mut |number, mut factors| {
            factors.sort_unstable();
            let place = *places.entry(factors).or_insert(columns.len());
            columns.resize(columns.len().max(place + 1), Vec::new());
            columns[place].push((row, number));
        });
    }
    columns
}

/// Gives `add` each term of `number * factors * expr`. Factors are known by their spelling.
fn expand(plan: &Plan, expr: &Expr, number: f64, factors: &[String], add: &mut dyn FnMut(f64, Vec<String>)) {
    let with = |others: &[&Expr]| {
        factors.iter().cloned().chain(others.iter().map(|other| format!("{other:?}"))).collect::<Vec<_>>()
    };
    match expr {
        _ if number == 0.0 => {}
        _ if coefficient(plan, expr).is_some() => {
            add(number * plan.quantities.evaluate(expr), factors.to_vec())
        }
        Expr::Apply(Op::Add | Op::ExactSum, terms) => {
            terms.iter().for_each(|term| expand(plan, term, number, factors, add));
        }
        Expr::Apply(Op::Sub, terms) => {
            expand(plan, &terms[0], number, factors, add);
            expand(plan, &terms[1], -number, factors, add);
        }
        Expr::Apply(Op::Neg, term) => expand(plan, &term[0], -number, factors, add),
        Expr::Apply(Op::Div, parts) => {
            let factors = [factors, &[format!("1 / {:?}", parts[1])]].concat();
            expand(plan, &parts[0], number, &factors, add);
        }
        Expr::Apply(Op::Mul, all) => {
            let number = all.iter().filter_map(|factor| coefficient(plan, factor)).fold(number, |a, b| a * b);
            let mut others: Vec<&Expr> =
                all.iter().filter(|factor| coefficient(plan, factor).is_none()).collect();
            // Only the longest factor is expanded, so the terms are no more than the formula's nodes.
            match (0..others.len()).max_by_key(|&place| others[place].size()) {
                Some(longest) => expand(plan, others.remove(longest), number, &with(&others), add),
                None => add(number, factors.to_vec()),
            }
        }
        _ => add(number, with(&[expr])),
    }
}

/// The value of a number or a fixed stoichiometry. Other fixed values stay symbols, so that the laws hold after an edit.
fn coefficient(plan: &Plan, expr: &Expr) -> Option<f64> {
    let quantities = &plan.quantities;
    let value = match *expr {
        Expr::Number(value) => value,
        Expr::Var(var) if quantities.kind(var) == Kind::Constant => {
            (quantities.network[var].role == Role::Stoichiometry).then(|| quantities.value(var))?
        }
        _ => return None,
    };
    value.is_finite().then_some(value)
}
