//! Finds the nonlinear functions of time in the rates. The solver keeps its steps short enough to see
//! each one's shape, and so cannot step over a smooth pulse.

use std::collections::{BTreeSet, HashSet};

use super::plan::Plan;
use super::signs::constant;
use super::trends::{Trend, Trends};
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::Formula;

/// Rates with more terms than this, counting their rules, take too long to compile for interval arithmetic.
const MAX_BOUNDED_TERMS: usize = 1500;

#[derive(Default)]
pub struct Forcings {
    /// The nonlinear functions of time. Nested functions are listed too, because two sigmoids may cancel into
    /// a pulse.
    pub functions: Vec<Formula>,
    /// The trend of each of the `functions`.
    pub trends: Vec<Trend>,
    /// State variables with a constant derivative, which a forcing function may read in place of time.
    pub clocks: Vec<Var>,
    /// The state variables whose derivatives depend on time. While interval bounds show that those
    /// derivatives hardly change, the solver ignores the forcing functions. Where the derivatives are too long to
    /// be bounded, these are the formulas through which time enters them, and a rule among those must not
    /// change at all. Empty if neither can be bounded.
    pub forced: Vec<Var>,
}

pub fn find(plan: &Plan) -> Forcings {
    let mut dependence = Dependence::default();
    for &state_var in &plan.state_variables {
        let rate = plan.rate(state_var);
        let is_clock = !plan.depends_on_state(rate)
            && !plan.quantities.is_timed(rate)
            && !plan.lowered.implicit.contains(&state_var);
        if is_clock { &mut dependence.on_time } else { &mut dependence.on_solution }.insert(state_var);
    }
    let clocks: Vec<Var> =
        plan.state_variables.iter().copied().filter(|var| dependence.on_time.contains(var)).collect();
    let read_by_rates = plan.quantities.reads(plan.rates());
    for &var in &read_by_rates {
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
    let with_rules = |&var: &Var| plan.quantities.with_rules(plan.rate(var));
    let is_forced = |state_var: &Var| {
        !forcings.is_empty() && with_rules(state_var).any(|expr| dependence.reads_time(expr))
    };
    let forced: Vec<Var> = plan.state_variables.iter().copied().filter(is_forced).collect();
    let can_bound = |vars: &Vec<Var>| {
        let formulas = || vars.iter().flat_map(with_rules);
        formulas().map(Expr::size).sum::<usize>() <= MAX_BOUNDED_TERMS
            && !formulas().any(Expr::reads_past)
            && !forced.iter().any(|state_var| plan.lowered.implicit.contains(state_var))
    };
    let entries = || Some(dependence.entries(plan)).filter(can_bound);
    let bounded = Some(forced.clone()).filter(can_bound).or_else(entries).unwrap_or_default();
    let rules_on_time = read_by_rates.into_iter().filter(|var| dependence.on_time.contains(var));
    let trends = Trends::new(&plan.quantities, &clocks, rules_on_time);
    let trends = forcings.iter().map(|forcing| trends.of(&forcing.expr)).collect();
    Forcings { functions: forcings, trends, clocks, forced: bounded }
}

#[derive(Default)]
struct Dependence {
    /// Clocks, and the rules that depend only on clocks or on time.
    on_time: HashSet<Var>,
    /// State variables other than clocks, and the rules that read them.
    on_solution: HashSet<Var>,
}

impl Dependence {
    fn reads_time(&self, expr: &Expr) -> bool {
        expr.any(&|e| matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if self.on_time.contains(var)))
    }

    fn reads_solution(&self, expr: &Expr) -> bool {
        expr.reads_past() || expr.any(&|e| matches!(e, Expr::Var(var) if self.on_solution.contains(var)))
    }

    /// The rules on time alone that the other formulas of the rates read, and those other formulas that read time or a
    /// clock themselves.
    fn entries(&self, plan: &Plan) -> Vec<Var> {
        let is_rule = |var: Var| plan.quantities.rule(var).is_some();
        let mut entries = BTreeSet::new();
        for var in plan.rate_vars().into_iter().filter(|var| !self.on_time.contains(var)) {
            plan.rate(var).walk(&mut |part| match *part {
                Expr::Var(read) if self.on_time.contains(&read) && is_rule(read) => _ = entries.insert(read),
                Expr::Var(_) | Expr::Time if self.reads_time(part) => _ = entries.insert(var),
                _ => {}
            });
        }
        entries.into_iter().collect()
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
