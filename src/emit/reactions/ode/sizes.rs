//! What the absolute tolerance is a fraction of.
//!
//! It is meant for numbers near 1. It is tightened for amounts in small compartments, and for models
//! whose species are all scarce, which it would otherwise not control at all.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::emit::reactions::quantities::{self, Kind};
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::Role;

const SMALLEST: f64 = 1e-100;

/// For each unknown, with every input at its default.
pub fn of_unknowns(plan: &Plan) -> Vec<f64> {
    let largest = at_most_one(largest(plan, species(plan)));
    let size = |var: Var| at_most_one(plan.quantities.value(var).abs());
    let sizes =
        plan.unknowns.iter().map(|&var| match (plan.quantities.network.species_of(var), gauge(plan, var)) {
            (Some(_), compartment) => largest * compartment.map_or(1.0, size),
            (None, _) => size(var),
        });
    sizes.collect()
}

/// The factor on all those sizes that suits a run's own initial values, if they can differ.
pub fn shrinkage(plan: &Plan) -> Option<Expr> {
    let varied = quantities::varied(&plan.quantities.network, &plan.inputs);
    let abs = |var: Var| Expr::call(Function::Abs, var.into());
    let ratio = |size: Expr, usual: f64| {
        let usual = Expr::Number(at_most_one(usual));
        let counts = Expr::binary(Op::Gt, size.clone(), Expr::Number(SMALLEST));
        Expr::choose(counts, Expr::binary(Op::Min, size / usual, Expr::ONE), Expr::ONE)
    };
    let gauges: BTreeSet<Var> =
        plan.unknowns.iter().filter_map(|&var| gauge(plan, var)).filter(|var| varied[var.0]).collect();
    let own: Vec<_> = gauges.iter().map(|&var| ratio(abs(var), plan.quantities.value(var).abs())).collect();
    let mut factors = Vec::from_iter((!own.is_empty()).then(|| Expr::balanced(Op::Min, own)));

    let (varying, fixed): (Vec<_>, Vec<_>) = species(plan).partition(|var| varied[var.0]);
    let floor = largest(plan, fixed.into_iter());
    if !varying.is_empty() && floor < 1.0 {
        let all = varying.into_iter().map(abs).chain([Expr::Number(floor)]).collect();
        factors.push(ratio(Expr::balanced(Op::Max, all), largest(plan, species(plan))));
    }
    (!factors.is_empty()).then(|| Expr::product(factors))
}

/// What an unknown's size follows, besides the largest species.
fn gauge(plan: &Plan, unknown: Var) -> Option<Var> {
    let network = &plan.quantities.network;
    match network.species_of(unknown) {
        Some(species) => {
            (network[unknown].role == Role::Amount && !species.only_substance).then_some(species.compartment)
        }
        None => Some(unknown),
    }
}

/// Those that are not fixed.
fn species(plan: &Plan) -> impl Iterator<Item = Var> {
    let all = plan.quantities.network.species.iter();
    all.filter(|species| plan.quantities.kind(species.amount) != Kind::Constant)
        .map(|species| species.symbol())
}

fn largest(plan: &Plan, vars: impl Iterator<Item = Var>) -> f64 {
    vars.map(|var| plan.quantities.value(var).abs()).fold(0.0, f64::max)
}

fn at_most_one(size: f64) -> f64 {
    if size > 0.0 && size < 1.0 { size.max(SMALLEST) } else { 1.0 }
}
