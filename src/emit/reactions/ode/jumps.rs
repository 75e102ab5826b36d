//! Finds the parts of the rates that jump, where steps must end.

use std::collections::{HashMap, HashSet};

use super::plan::Plan;
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::{Formula, Law};

impl Plan {
    pub(super) fn find_jumps(&mut self) {
        let readings = self.readings_of_the_past();
        let delayed = || readings.iter().map(|reading| reading.0);
        let read = self
            .quantities
            .reads(self.rates().chain(delayed().map(|number| &self.lowered.delayed[number].expr)));
        let rules = read.into_iter().filter(|&var| self.quantities.rule(var).is_some());
        let mut known = Known::default();
        for var in rules.chain(self.unknowns.iter().copied()).collect::<Vec<_>>() {
            let Some(Formula { expr, span }) = self.quantities.network[var].law.formula().cloned() else {
                continue;
            };
            let locked = self.lock(&expr, span, &mut known);
            if let Law::Assigned(formula) | Law::Rate(formula) = &mut self.quantities.network[var].law {
                formula.expr = locked;
            }
        }
        for number in delayed() {
            let Formula { expr, span } = self.lowered.delayed[number].clone();
            self.lowered.delayed[number].expr = self.lock(&expr, span, &mut known);
        }
        self.echo_jumps(readings, &mut known);
    }

    /// The delayed expressions in the rates, each with the time at which it is read.
    fn readings_of_the_past(&self) -> Vec<(usize, Expr)> {
        let rules =
            self.quantities.reads(self.rates()).into_iter().filter_map(|var| self.quantities.rule(var));
        let mut readings = Vec::new();
        for expr in self.rates().chain(rules.map(|rule| &rule.expr)) {
            expr.walk(&mut |part| {
                if let Expr::Apply(Op::Past(number), then) = part {
                    readings.push((*number, then[0].clone()));
                }
            });
        }
        readings
    }

    /// A jump comes back to the rates through each delay. So steps also end where the past of a
    /// sum of all that jumps changes. Its weights are unlike, so that jumps do not cancel.
    fn echo_jumps(&mut self, readings: Vec<(usize, Expr)>, known: &mut Known) {
        let slots = self.lowered.event_count.into_iter().chain(self.locks.iter().map(|lock| lock.0));
        let conditions =
            self.conditions.iter().map(|jump| jump.expr.clone()).filter(|jump| !jump.reads_past());
        let weighted = (slots.map(Expr::from).chain(conditions).zip(1..))
            .map(|(jump, place)| Expr::product([Expr::Number(1.0 + libm::log(f64::from(place))), jump]));
        let expr = Expr::sum(weighted);
        if readings.is_empty() || expr.is_zero() {
            return;
        }
        let (sum, span) = (self.lowered.delayed.len(), self.lowered.delayed[readings[0].0].span);
        self.lowered.delayed.push(Formula { expr, span });
        for (number, then) in readings {
            let expr = Expr::unary(Op::Past(sum), then);
            if known.conditions.insert(format!("{expr:?}")) {
                self.conditions.push(Formula { expr, span: self.lowered.delayed[number].span });
            }
        }
    }

    fn lock(&mut self, expr: &Expr, span: Span, known: &mut Known) -> Expr {
        expr.replace(&mut |part| {
            use Function::{Ceil, Floor, Trunc};
            let Expr::Apply(op, operands) = part else { return None };
            let jump = match op {
                Op::Rem => Expr::call(Trunc, operands[0].clone() / operands[1].clone()),
                Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Call(Floor | Ceil | Trunc) => {
                    part.clone()
                }
                _ => return None,
            };
            let key = format!("{jump:?}");
            if self.is_moving(&jump) {
                if known.conditions.insert(key) {
                    self.conditions.push(Formula { expr: jump, span });
                }
                return None;
            }
            if !self.quantities.is_timed(&jump) {
                return Some(part.clone());
            }
            let lock = *known.locks.entry(key).or_insert_with(|| {
                let lock = self.quantities.add(format!("switch_{}", self.locks.len() + 1), span, None);
                self.locks.push((lock, Formula { expr: jump, span }));
                lock
            });
            Some(if *op == Op::Rem {
                operands[0].clone() - operands[1].clone() * lock.into()
            } else {
                lock.into()
            })
        })
    }
}

/// The jumps found so far, by their printed form.
#[derive(Default)]
struct Known {
    locks: HashMap<String, Var>,
    conditions: HashSet<String>,
}
