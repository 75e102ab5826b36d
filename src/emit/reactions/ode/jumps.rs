//! Finds the parts of the rates that jump or bend, where steps must end.
//!
//! Each such part becomes a switch: a slot holds its regime through a step, so that the rates are
//! smooth there, and the step is cut where the regime changes. A switch on the solution also has a
//! boundary layer, of width 0 until the solver finds the solution sliding along it. Within the layer
//! the rates pass linearly from one side's values to the other's, which gives Filippov's solution.

use std::collections::{HashMap, HashSet};

use super::plan::Plan;
use crate::diagnostic::Span;
use crate::emit::program::Method;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::Formula;

pub struct StateSwitch {
    /// The slot that holds `regime` through a step.
    pub slot: Var,
    /// The slot that holds the width of the boundary layer.
    pub layer: Var,
    /// Which branch is active: a whole number outside the layer, and halfway between two whole numbers inside
    /// it.
    pub regime: Formula,
    /// The switching function, which is 0 where the regime changes. An equality has none, and no layer.
    pub gap: Option<Expr>,
    /// Whether the switch is a `floor`, `ceiling` or quotient.
    pub is_rounding: bool,
    /// Whether the solver may leave the switch's jumps to the error control, which it marks by a negative
    /// layer width.
    pub may_unlock: bool,
    /// Whether the switch is an equality that a step may pass through unnoticed, because another switch has
    /// the same threshold.
    pub is_tie: bool,
}

impl Plan {
    pub(super) fn find_jumps(&mut self, ties: Vec<Expr>) {
        let numbers = self.delayed_in_rates();
        let delayed = || numbers.iter().copied();
        let read = self
            .quantities
            .reads(self.rates().chain(delayed().map(|number| &self.lowered.delayed[number].expr)));
        let rules = read.into_iter().filter(|&var| self.quantities.rule(var).is_some());
        let mut known = Known { ties, ..Known::default() };
        for var in rules.chain(self.state_variables.iter().copied()).collect::<Vec<_>>() {
            let Some(Formula { expr, span }) = self.quantities.network[var].law.formula().cloned() else {
                continue;
            };
            let locked = self.lock(&expr, span, &mut known);
            if known.is_weight(&locked) {
                known.weights.insert(var);
            }
            if known.reads_past(&expr) && self.quantities.rule(var).is_some() {
                known.delayed.insert(var);
            }
            if let Some(formula) = self.quantities.network[var].law.formula_mut() {
                formula.expr = locked;
            }
        }
        for number in delayed() {
            let Formula { expr, span } = self.lowered.delayed[number].clone();
            self.lowered.delayed[number].expr = self.lock(&expr, span, &mut known);
        }
        self.add_echoes();
    }

    /// The expression with switches in place of its jumps and corners.
    fn lock(&mut self, expr: &Expr, span: Span, known: &mut Known) -> Expr {
        let Expr::Apply(op, operands) = expr else { return expr.clone() };
        let jump = jump_of(*op, operands);
        let is_corner = matches!(op, Op::Min | Op::Max | Op::Call(Function::Abs));
        match &jump {
            Some(jump) if !self.depends_on_state(jump) && !self.quantities.is_timed(jump) => {
                return expr.clone();
            }
            // A corner never becomes a time switch: its sides may coincide for a while, which only the search
            // within a step can handle.
            Some(jump) if !self.depends_on_state(jump) && !is_corner => {
                let slot = self.time_switch(jump, span, known);
                return if *op == Op::Rem { remainder(operands, slot) } else { slot };
            }
            _ => {}
        }
        let operands: Vec<Expr> = operands.iter().map(|operand| self.lock(operand, span, known)).collect();
        if let Some(blended) = known.blended(*op, &operands) {
            return blended;
        }
        let Some(jump) = jump.and_then(|_| jump_of(*op, &operands)) else {
            return Expr::Apply(*op, operands);
        };
        // Euler's method cannot follow a boundary layer, and a switch cannot read the past.
        if self.method == Method::Euler || known.reads_past(&jump) {
            if !(is_corner && self.method == Method::Euler) && known.conditions.insert(format!("{jump:?}")) {
                self.conditions.push(Formula { expr: jump, span });
            }
            return Expr::Apply(*op, operands);
        }
        let key = format!("{:?}", (op, &operands));
        if !known.switches.contains_key(&key) {
            let value = match op {
                _ if is_corner => self.corner(*op, &operands, span),
                Op::Rem => remainder(&operands, self.rounding(&jump, span).into()),
                Op::Call(_) => self.rounding(&jump, span).into(),
                _ => {
                    let weight = self.comparison(*op, &operands, span);
                    known.weights.insert(weight);
                    if let Some(switch) = self.state_switches.last_mut() {
                        switch.is_tie = known.ties.contains(expr);
                    }
                    weight.into()
                }
            };
            known.switches.insert(key.clone(), value);
        }
        known.switches[&key].clone()
    }

    fn time_switch(&mut self, jump: &Expr, span: Span, known: &mut Known) -> Expr {
        let slot = known.switches.entry(format!("{jump:?}")).or_insert_with(|| {
            let slot = self.add_slot(self.switch_name(), span, jump.clone());
            self.time_switches.push((slot, Formula { expr: jump.clone(), span }));
            known.truths.extend(jump.is_logical().then_some(slot));
            // The roots of algebraic rules are followed through a jump by making it gradual.
            if jump.is_logical() && !self.lowered.implicit.is_empty() {
                known.weights.insert(slot);
            }
            slot.into()
        });
        slot.clone()
    }

    /// Returns the comparison's weight: 1 where it holds, 0 where it does not, and between in its layer.
    fn comparison(&mut self, op: Op, sides: &[Expr], span: Span) -> Var {
        let name = self.switch_name();
        if matches!(op, Op::Eq | Op::Ne) {
            return self.state_switch(span, None, false, |_| Expr::Apply(op, sides.to_vec())).0;
        }
        let (upper, lower) = if matches!(op, Op::Gt | Op::Ge) { (0, 1) } else { (1, 0) };
        let gap = Expr::sum([sides[upper].clone(), sides[lower].clone().negated()]);
        let gap = self.named(format!("{name}_gap"), span, gap);
        // At a gap of exactly 0 the weight must be that of the comparison, which decides the layer's side.
        let is_strict = matches!(op, Op::Gt | Op::Lt);
        let (slot, layer) = self.state_switch(span, Some(gap.clone()), false, |layer| {
            let (op, edge) = if is_strict { (Op::Gt, layer) } else { (Op::Ge, -layer) };
            mean(Expr::binary(op, gap.clone(), Expr::ZERO), Expr::binary(op, gap.clone(), edge))
        });
        let depth = if is_strict { gap } else { gap + layer.into() };
        self.add_rule(
            format!("{name}_weight"),
            span,
            Expr::Apply(Op::Ramp, vec![slot.into(), depth, layer.into()]),
        )
    }

    /// `call` is a `floor`, `ceiling` or `trunc`.
    fn rounding(&mut self, call: &Expr, span: Span) -> Var {
        let (name, Expr::Apply(op, operands)) = (self.switch_name(), call) else { unreachable!() };
        let argument = self.named(format!("{name}_argument"), span, operands[0].clone());
        let round = |expr: Expr| Expr::unary(*op, expr);
        let gap = argument.clone() - Expr::call(Function::Floor, argument.clone() + Expr::Number(0.5));
        let is_unlocked = |layer: Expr| Expr::binary(Op::Lt, layer, Expr::ZERO);
        let (slot, layer) = self.state_switch(span, Some(gap.clone()), true, |layer| {
            let regime = mean(round(argument.clone()), round(argument.clone() - layer.clone()));
            Expr::choose(is_unlocked(layer), Expr::ZERO, regime)
        });
        // A table look-up stays locked, because a small jump at one row says nothing about the next row.
        if let Some(switch) = self.state_switches.last_mut() {
            switch.may_unlock = !operands[0].uses(Op::Search);
        }
        let locked = Expr::Apply(Op::Ramp, vec![slot.into(), gap, layer.into()]);
        self.add_rule(
            format!("{name}_value"),
            span,
            Expr::choose(is_unlocked(layer.into()), round(argument), locked),
        )
    }

    /// `op` is `min`, `max` or `abs`. Where the sides tie, or one is undefined, the regime is a half.
    fn corner(&mut self, op: Op, operands: &[Expr], span: Span) -> Expr {
        let name = self.switch_name();
        let first = self.named(format!("{name}_first"), span, operands[0].clone());
        let (second, gap) = match operands.get(1) {
            None => (-first.clone(), first.clone()),
            Some(second) => {
                let second = self.named(format!("{name}_second"), span, second.clone());
                let lead = Expr::sum([first.clone(), second.clone().negated()]);
                (second, if op == Op::Min { lead.negated() } else { lead })
            }
        };
        let (slot, _) = self.state_switch(span, Some(gap.clone()), false, |layer| {
            let is_behind = Expr::binary(Op::Lt, gap.clone(), -layer.clone());
            mean(Expr::binary(Op::Gt, gap.clone(), layer), Expr::unary(Op::Not, is_behind))
        });
        Expr::Apply(
            if op == Op::Min { Op::LockedMin } else { Op::LockedMax },
            vec![slot.into(), first, second],
        )
    }

    /// Adds a state-dependent switch. `regime` builds its formula from the layer's width. Returns the slots
    /// of the regime and of the width.
    fn state_switch(
        &mut self,
        span: Span,
        gap: Option<Expr>,
        is_rounding: bool,
        regime: impl Fn(Expr) -> Expr,
    ) -> (Var, Var) {
        let name = self.switch_name();
        let layer = self.add_slot(format!("{name}_layer"), span, Expr::ZERO);
        let regime = Formula { expr: regime(layer.into()), span };
        let slot = self.add_slot(name, span, regime.expr.clone());
        self.mark_state_dependent(slot);
        self.state_switches.push(StateSwitch {
            slot,
            layer,
            regime,
            gap,
            is_rounding,
            may_unlock: false,
            is_tie: false,
        });
        (slot, layer)
    }

    fn switch_name(&self) -> String {
        format!("switch_{}", self.time_switches.len() + self.state_switches.len() + 1)
    }

    /// The expression as a rule of its own, unless it is as short as a name.
    fn named(&mut self, name: String, span: Span, expr: Expr) -> Expr {
        let is_short = matches!(expr, Expr::Apply(Op::Neg, _) if expr.size() == 2) || expr.size() == 1;
        if is_short { expr } else { self.add_rule(name, span, expr).into() }
    }
}

/// The expression whose value changes where an operation jumps or has a corner. None for a smooth operation.
pub(super) fn jump_of(op: Op, operands: &[Expr]) -> Option<Expr> {
    use Function::{Abs, Ceil, Floor, Trunc};
    match op {
        Op::Rem => Some(Expr::call(Trunc, operands[0].clone() / operands[1].clone())),
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Call(Floor | Ceil | Trunc) => {
            Some(Expr::Apply(op, operands.to_vec()))
        }
        Op::Min | Op::Max => Some(Expr::Apply(Op::Gt, operands.to_vec())),
        Op::Call(Abs) => Some(Expr::binary(Op::Gt, operands[0].clone(), Expr::ZERO)),
        _ => None,
    }
}

fn remainder(operands: &[Expr], quotient: Expr) -> Expr {
    operands[0].clone() - operands[1].clone() * quotient
}

fn mean(a: Expr, b: Expr) -> Expr {
    Expr::Number(0.5) * (a + b)
}

/// The switches and conditions found so far.
#[derive(Default)]
struct Known {
    /// The expression that replaces each jump, by the jump's printed form.
    switches: HashMap<String, Expr>,
    conditions: HashSet<String>,
    ties: Vec<Expr>,
    /// The variables that are weights: truth values that may lie between 0 and 1.
    weights: HashSet<Var>,
    /// The slots of comparisons on time alone, which hold 0 or 1.
    truths: HashSet<Var>,
    /// The rules that read the past.
    delayed: HashSet<Var>,
}

impl Known {
    fn reads_past(&self, expr: &Expr) -> bool {
        expr.reads_past() || expr.any(&|e| matches!(e, Expr::Var(var) if self.delayed.contains(var)))
    }

    fn is_weight(&self, expr: &Expr) -> bool {
        let is_truth = |e: &Expr| {
            matches!(e, Expr::Number(0.0 | 1.0))
                || matches!(e, Expr::Var(var) if self.truths.contains(var))
                || e.is_logical()
                || self.is_weight(e)
        };
        match expr {
            Expr::Var(var) => self.weights.contains(var),
            Expr::Apply(Op::Sub, parts) => parts[0] == Expr::ONE && is_truth(&parts[1]),
            Expr::Apply(Op::Mul, parts) => parts.iter().all(is_truth),
            Expr::Apply(Op::Blend, parts) => parts[1..].iter().all(is_truth),
            Expr::Apply(Op::Entry, parts) => {
                matches!(&parts[0], Expr::Table(table) if table.values.iter().all(|v| [0.0, 1.0].contains(v)))
            }
            _ => false,
        }
    }

    /// Logic on weights, as the arithmetic that agrees with it at 0 and 1. None if no operand is a weight.
    fn blended(&self, op: Op, operands: &[Expr]) -> Option<Expr> {
        let weight = |e: &Expr| if self.is_weight(e) { e.clone() } else { e.clone().truth() };
        let not = |e: Expr| Expr::ONE - e;
        let any = || operands.iter().any(|operand| self.is_weight(operand));
        match (op, operands) {
            (Op::And, _) if any() => Some(Expr::fold(Op::Mul, operands.iter().map(weight))),
            (Op::Or, _) if any() => Some(not(Expr::fold(Op::Mul, operands.iter().map(weight).map(not)))),
            (Op::Not, [operand]) if any() => Some(not(operand.clone())),
            (Op::If, [condition, ..]) if self.is_weight(condition) => {
                Some(Expr::Apply(Op::Blend, operands.to_vec()))
            }
            (
                Op::Eq | Op::Ne,
                [flag, Expr::Number(n @ (0.0 | 1.0))] | [Expr::Number(n @ (0.0 | 1.0)), flag],
            ) if self.is_weight(flag) => {
                Some(if (op == Op::Eq) == (*n == 1.0) { flag.clone() } else { not(flag.clone()) })
            }
            _ => None,
        }
    }
}
