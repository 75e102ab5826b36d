//! Finds the nonlinear functions of time in the rates. The solver keeps its steps short enough to see
//! each one's shape, and so cannot step over a smooth pulse.

use std::collections::HashSet;

use super::plan::Plan;
use super::signs::constant;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::Formula;

/// Rates with more terms than this, with their rules, take too long to compile over ranges.
const MOST_BOUNDED_TERMS: usize = 1500;

#[derive(Default)]
pub struct Forcings {
    /// Inner functions are listed beside outer ones, because two steps may cancel into a pulse.
    pub functions: Vec<Formula>,
    /// Clocks: unknowns with a constant rate, which a forcing function may read in place of time.
    pub clocks: Vec<Var>,
    /// The unknowns whose rates change with time. Where bounds show that those rates hardly do, the
    /// functions are not looked at. Empty if the rates cannot be bounded.
    pub forced: Vec<Var>,
}

pub fn find(plan: &Plan) -> Forcings {
    let mut dependence = Dependence::default();
    for &unknown in &plan.unknowns {
        let rate = plan.rate(unknown);
        let is_clock = !plan.is_moving(rate)
            && !plan.quantities.is_timed(rate)
            && !plan.lowered.implicit.contains(&unknown);
        if is_clock { &mut dependence.on_time } else { &mut dependence.on_solution }.insert(unknown);
    }
    let clocks = plan.unknowns.iter().copied().filter(|var| dependence.on_time.contains(var)).collect();
    for var in plan.quantities.reads(plan.rates()) {
        match plan.quantities.rule(var) {
            Some(rule) if dependence.reads_solution(&rule.expr) => dependence.on_solution.insert(var),
            Some(rule) if dependence.reads_time(&rule.expr) => dependence.on_time.insert(var),
            _ => continue,
        };
    }
    let (mut forcings, mut seen) = (Vec::new(), HashSet::new());
    for formula in plan.rate_formulas() {
        formula.expr.walk(&mut |part| {
            if dependence.can_pulse(plan, part)
                && !dependence.reads_solution(part)
                && seen.insert(format!("{part:?}"))
            {
                forcings.push(Formula { expr: part.clone(), span: formula.span });
                // The powers in a Hill function's denominator add nothing to the shape of the whole.
                if let Expr::Apply(Op::Div, operands) = part {
                    let powers =
                        operands[1].operands().iter().filter(|term| matches!(term, Expr::Apply(Op::Pow, _)));
                    seen.extend(powers.map(|power| format!("{power:?}")));
                }
            }
        });
    }
    let with_rules = |&unknown: &Var| plan.quantities.with_rules(plan.rate(unknown));
    let is_forced =
        |unknown: &Var| !forcings.is_empty() && with_rules(unknown).any(|expr| dependence.reads_time(expr));
    let forced: Vec<Var> = plan.unknowns.iter().copied().filter(is_forced).collect();
    let formulas = || forced.iter().flat_map(with_rules);
    let can_bound = formulas().map(Expr::size).sum::<usize>() <= MOST_BOUNDED_TERMS
        && !formulas().any(Expr::reads_past)
        && !forced.iter().any(|unknown| plan.lowered.implicit.contains(unknown));
    Forcings { functions: forcings, clocks, forced: if can_bound { forced } else { Vec::new() } }
}

#[derive(Default)]
struct Dependence {
    /// Clocks, which are unknowns with a constant rate, and the rules that change with those or with time alone.
    on_time: HashSet<Var>,
    /// Unknowns that are not clocks, and the rules that read such an unknown.
    on_solution: HashSet<Var>,
}

impl Dependence {
    fn reads_time(&self, expr: &Expr) -> bool {
        expr.any(&|e| matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if self.on_time.contains(var)))
    }

    fn reads_solution(&self, expr: &Expr) -> bool {
        expr.reads_past() || expr.any(&|e| matches!(e, Expr::Var(var) if self.on_solution.contains(var)))
    }

    /// Whether the outermost operation can turn a smooth change with time into a sharp one.
    fn can_pulse(&self, plan: &Plan, expr: &Expr) -> bool {
        use Function::{Acos, Acosh, Asin, Asinh, Atanh, Ceil, Floor, Ln, Log10, Sqrt, Trunc};
        match expr {
            Expr::Apply(Op::Div, operands) => self.reads_time(&operands[1]),
            Expr::Apply(Op::Pow, operands) => {
                let is_low =
                    constant(&plan.quantities, &operands[1]).is_some_and(|n| (0.0..=4.0).contains(&n));
                !is_low && self.reads_time(expr)
            }
            Expr::Apply(Op::Call(function), _) => {
                !matches!(
                    function,
                    Acos | Acosh | Asin | Asinh | Atanh | Ceil | Floor | Ln | Log10 | Sqrt | Trunc
                ) && self.reads_time(expr)
            }
            _ => false,
        }
    }
}
