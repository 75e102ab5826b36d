//! Prints the tangents of a step with their partial derivatives marked.
//!
//! The partial derivatives depend on the state alone, and cost more than the sums that they go into. So each is printed as
//! `partial(NUMBER, FORMULA)`, which lets the solver compute it for one group of parameters and reuse it for the others.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Derivatives;
use crate::emit::print::Printer;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::Kind;
use crate::model::expr::{Expr, Op, Var};

/// The partial derivatives of one function.
pub struct Partials<'a> {
    code: &'a Code<'a>,
    derivatives: &'a Derivatives,
    /// The number of each, by its text.
    numbers: RefCell<HashMap<String, usize>>,
}

impl<'a> Partials<'a> {
    pub fn new(code: &'a Code, derivatives: &'a Derivatives) -> Self {
        Self { code, derivatives, numbers: RefCell::default() }
    }

    pub fn count(&self) -> usize {
        self.numbers.borrow().len()
    }

    pub fn text(&self, tangent: &Expr) -> String {
        // The calls of `partial` are printed as variables that follow the network's own.
        let (first, mut calls) = (self.code.quantities.network.variables.len(), Vec::new());
        let marked = self.marked(tangent, &mut |text| {
            let mut numbers = self.numbers.borrow_mut();
            let next = numbers.len();
            calls.push(format!("partial({}, {text})", numbers.entry(text.clone()).or_insert(next)));
            Var(first + calls.len() - 1).into()
        });
        let var =
            |var: Var| var.0.checked_sub(first).map_or_else(|| self.plain(&var.into()), |i| calls[i].clone());
        Printer { var: &var, time: "time" }.number(&marked)
    }

    fn plain(&self, expr: &Expr) -> String {
        self.code.number(expr, Access::Named)
    }

    fn is_tangent(&self, expr: &Expr) -> bool {
        let Derivatives { leaves, rules, .. } = self.derivatives;
        expr.any(&|e| matches!(e, Expr::Var(var) if leaves.contains_key(var) || rules.contains(var)))
    }

    /// The tangent with what `mark` makes of each partial derivative's text in the place of that derivative.
    fn marked(&self, tangent: &Expr, mark: &mut dyn FnMut(String) -> Expr) -> Expr {
        let quantities = self.code.quantities;
        match tangent {
            Expr::Apply(Op::Chain, operands) => {
                let [partial, value] = [0, 1].map(|place| self.plain(&with_reciprocals(&operands[place])));
                Expr::binary(
                    Op::Chain,
                    mark(format!("chain_factor({partial}, {value})")),
                    operands[2].clone(),
                )
            }
            Expr::Apply(Op::Mul, factors) if self.is_tangent(tangent) => {
                let (tangents, values): (Vec<&Expr>, Vec<&Expr>) =
                    factors.iter().partition(|e| self.is_tangent(e));
                let partial = (!values.is_empty()).then(|| Expr::fold(Op::Mul, values.into_iter().cloned()));
                Expr::fold(Op::Mul, partial.iter().chain(tangents).map(|factor| self.marked(factor, mark)))
            }
            Expr::Apply(op, operands) if self.is_tangent(tangent) => {
                Expr::Apply(*op, operands.iter().map(|operand| self.marked(operand, mark)).collect())
            }
            Expr::Var(var) if quantities.kind(*var) == Kind::State => tangent.clone(),
            _ if self.is_tangent(tangent) || quantities.is_constant(tangent) => tangent.clone(),
            partial => mark(self.plain(&with_reciprocals(partial))),
        }
    }
}

/// The partial derivatives of a quotient all divide by its denominator, and with reciprocals the compiler does that once.
/// Only arithmetic is rewritten, so the rounding cannot change a comparison.
fn with_reciprocals(expr: &Expr) -> Expr {
    match expr {
        Expr::Apply(Op::Div, parts) if parts[0] != Expr::ONE => {
            with_reciprocals(&parts[0]) * (Expr::ONE / parts[1].clone())
        }
        Expr::Apply(op @ (Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Finite), operands) => {
            Expr::Apply(*op, operands.iter().map(with_reciprocals).collect())
        }
        _ => expr.clone(),
    }
}
