//! The thresholds at which triggers and switches change. How a threshold moves gives the motion of the time of a jump.

use std::collections::{HashMap, HashSet};

use super::chain_rule::{ChainRule, Moment};
use crate::emit::reactions::ode::plan::Plan;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::order;
use crate::model::reactions::Formula;

pub struct Thresholds {
    /// For each threshold, a gap that is 0 there, and the gap's tangent.
    pub gaps: Vec<(Formula, Expr)>,
    /// The thresholds of each event's trigger, and then of each switch.
    pub owned: Vec<Vec<usize>>,
}

pub fn find(chain: &mut ChainRule) -> Thresholds {
    let plan = &*chain.plan;
    let of_time = plan.time_switches.iter().map(|(slot, jump)| (*slot, jump));
    let switches = of_time.chain(plan.state_switches.iter().map(|switch| (switch.slot, &switch.regime)));
    let (regimes, corners) = (switches.clone().collect(), corners(plan));
    let triggers = plan.quantities.network.triggered_events().iter().map(|event| Some(&event.trigger));
    let owners = triggers.chain(switches.map(|(slot, jump)| Some(jump).filter(|_| !corners.contains(&slot))));
    let of_owners = Vec::from_iter(owners.map(|owner| {
        let gaps = owner.map_or(Vec::new(), |formula| gaps_in(plan, formula, &regimes));
        if gaps.iter().any(|gap| chain.reads_active(&gap.expr)) { gaps } else { Vec::new() }
    }));

    let (mut gaps, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |gap: Formula| {
        *numbers.entry(format!("{:?}", gap.expr)).or_insert_with(|| {
            let tangent = chain.tangent(Moment::Instant, "gap", gap.span, &gap.expr);
            gaps.push((gap, tangent));
            gaps.len() - 1
        })
    };
    let owned = of_owners.into_iter().map(|own| own.into_iter().map(&mut number).collect()).collect();
    Thresholds { gaps, owned }
}

/// The switches of `min`, `max` and `abs`.
fn corners(plan: &Plan) -> HashSet<Var> {
    let mut slots = HashSet::new();
    for formula in plan.rate_formulas() {
        formula.expr.walk(&mut |part| {
            if let Expr::Apply(Op::LockedMax | Op::LockedMin, operands) = part {
                slots.extend(operands[0].vars());
            }
        });
    }
    slots
}

/// The gaps that move with time in a formula, in the rules that it reads, and in the `regimes` of their switches.
fn gaps_in(plan: &Plan, formula: &Formula, regimes: &HashMap<Var, &Formula>) -> Vec<Formula> {
    let definition = |var: Var| plan.quantities.rule(var).or_else(|| regimes.get(&var).copied());
    let read = order::sort(formula.expr.vars(), |var| definition(var).map_or(Vec::new(), |f| f.expr.vars()));
    let mut gaps = Vec::new();
    for Formula { expr, span } in read.sorted.into_iter().filter_map(definition).chain([formula]) {
        expr.walk(&mut |part| gaps.extend(gap_of(part).map(|expr| Formula { expr, span: *span })));
    }
    gaps.retain(|gap| plan.depends_on_state(&gap.expr) || plan.quantities.is_timed(&gap.expr));
    gaps
}

fn gap_of(expr: &Expr) -> Option<Expr> {
    use Function::{Ceil, Floor, Trunc};
    let from_whole = |x: Expr| x.clone() - Expr::call(Floor, x + Expr::Number(0.5));
    let Expr::Apply(op, operands) = expr else { return None };
    match op {
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => {
            Some(Expr::sum([operands[0].clone(), operands[1].clone().negated()]))
        }
        Op::Call(Floor | Ceil | Trunc) => Some(from_whole(operands[0].clone())),
        Op::Rem => Some(from_whole(operands[0].clone() / operands[1].clone())),
        _ => None,
    }
}
