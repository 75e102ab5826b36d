//! Makes an equality in a trigger hold when its two sides cross.
//!
//! Sides that move continuously can pass each other between one double and the next.

use super::quantities::Quantities;
use crate::model::expr::{Expr, Function, Op};
use crate::model::reactions::Law;

/// A few units in the last place.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// Holds the margin back where a slope is infinite.
const WIDEST: f64 = 1e-6;

pub fn widen(quantities: &mut Quantities) {
    for index in 0..quantities.network.events.len() {
        let trigger = quantities.inline(&quantities.network.events[index].trigger.expr);
        let widened = trigger.replace(&mut |part| match part {
            Expr::Apply(Op::Eq, sides) => meeting(quantities, &sides[0], &sides[1]),
            Expr::Apply(Op::Ne, sides) => {
                meeting(quantities, &sides[0], &sides[1]).map(|meeting| Expr::unary(Op::Not, meeting))
            }
            _ => None,
        });
        if widened.size() != trigger.size() {
            quantities.network.events[index].trigger.expr = widened;
        }
    }
}

/// Whether the sides are as near as rounding lets them come. None where plain equality will do.
fn meeting(quantities: &Quantities, left: &Expr, right: &Expr) -> Option<Expr> {
    let slopes = [left, right].map(|side| {
        side.derivative(&|leaf| match leaf {
            Expr::Time => Expr::ONE,
            Expr::Var(var) => match &quantities.network[*var].law {
                Law::Rate(rate) => rate.expr.clone(),
                _ => Expr::ZERO,
            },
            _ => Expr::ZERO,
        })
    });
    // Time itself takes every value.
    if [left, right].iter().zip(&slopes).all(|(&side, slope)| slope.is_zero() || *side == Expr::Time) {
        return None;
    }
    let abs = |expr: &Expr| Expr::call(Function::Abs, expr.clone());
    let size = Expr::binary(Op::Min, abs(left), abs(right));
    let [left_slope, right_slope] = slopes;
    let travel = Expr::Time * abs(&Expr::sum([left_slope, right_slope.negated()]));
    let within = |margin| Expr::binary(Op::Le, abs(&(left.clone() - right.clone())), margin);
    let near = [
        within(Expr::Number(ROUNDING) * (size.clone() + travel)),
        within(Expr::Number(WIDEST) * (size + Expr::ONE)),
    ];
    Some(Expr::fold(Op::Or, [Expr::binary(Op::Eq, left.clone(), right.clone()), Expr::fold(Op::And, near)]))
}
