//! Rewrites a network so that its clock can stand at 0 during pre-equilibration.

use crate::diagnostic::Span;
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Formula, Network};

/// Adds a value that is 0 until the kernel starts the clock, and then 1, and returns it. While it is 0, formulas see the
/// time 0, and a trigger that reads time keeps the value that it has before time 0.
pub fn hold(network: &mut Network) -> Var {
    let zero = Formula { expr: Expr::ZERO, span: Span::default() };
    let runs = network.add_initial("clock_has_started".to_owned(), zero);
    let mut is_timed = vec![false; network.variables.len()];
    let reads_time = |expr: &Expr, is_timed: &[bool]| {
        expr.any(&|e| matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if is_timed[var.0]))
    };
    for var in network.rule_order(network.vars()).sorted {
        is_timed[var.0] = network[var].rule().is_some_and(|rule| reads_time(&rule.expr, &is_timed));
    }
    let on_clock = |formula: &mut Formula| {
        formula.expr =
            formula.expr.replace(&mut |e| (*e == Expr::Time).then(|| Expr::from(runs) * Expr::Time));
    };
    network.variables.iter_mut().filter_map(|variable| variable.law.formula_mut()).for_each(on_clock);
    network.algebraic_rules.iter_mut().for_each(on_clock);
    for event in &mut network.events {
        event.formulas_mut().skip(1).for_each(on_clock);
        if reads_time(&event.trigger.expr, &is_timed) {
            let (comparison, junction) = if event.initially { (Op::Eq, Op::Or) } else { (Op::Ne, Op::And) };
            let guard = Expr::binary(comparison, runs.into(), Expr::ZERO);
            event.trigger.expr = Expr::binary(junction, guard, event.trigger.expr.clone().truth());
        }
    }
    runs
}
