//! Writes a long piecewise formula whose conditions have no common key as a balanced tree of short rules.
//!
//! The rules of one level have few shapes, so a large ODE model's loops hold them in tables. Nested
//! choices would be as deep as the pieces are many, and their derivatives would grow with the square of that.

use super::Builder;
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Op, Var};

/// Consecutive pieces.
#[derive(Clone, Copy)]
struct Branch {
    /// Whether any of their conditions holds.
    holds: Var,
    /// The value of the first that does, or else 0.
    value: Var,
}

impl Branch {
    /// The value of this branch where it holds, and of `later` elsewhere. Unlike a choice between the two, the sum is linear
    /// in each comparison, as a sliding solution needs.
    fn or_else(self, later: Expr) -> Expr {
        Expr::from(self.value) + Expr::choose(self.holds.into(), Expr::ZERO, later)
    }
}

impl Builder {
    /// The value of the first piece whose condition holds, or else `otherwise`.
    pub(super) fn tree(
        &mut self,
        conditions: &[Expr],
        values: Vec<Expr>,
        otherwise: Expr,
        span: Span,
    ) -> Expr {
        let mut level = Vec::new();
        for (condition, value) in conditions.iter().zip(values) {
            let holds = self.add_rule(condition.clone().truth(), span);
            level.push(Branch {
                holds,
                value: self.add_rule(Expr::choose(holds.into(), value, Expr::ZERO), span),
            });
        }
        while level.len() > 1 {
            let join = |pair: &[Branch]| match *pair {
                [first, second] => Branch {
                    holds: self.add_rule(Expr::binary(Op::Or, first.holds.into(), second.holds.into()), span),
                    value: self.add_rule(first.or_else(second.value.into()), span),
                },
                _ => pair[0],
            };
            level = level.chunks(2).map(join).collect();
        }
        level[0].or_else(otherwise)
    }
}
