//! Estimates what formulas cost on a GPU.

use crate::emit::reactions::quantities::Quantities;
use crate::model::expr::{Expr, Function, Op};

/// About how many instructions a formula takes.
pub fn cost(quantities: &Quantities, expr: &Expr) -> usize {
    let Expr::Apply(op, operands) = expr else { return 0 };
    if quantities.is_constant(expr) {
        return 0;
    }
    let is_small_whole =
        |e| quantities.compile_time_value(e).is_some_and(|n| (1.0..=16.0).contains(&n) && n.fract() == 0.0);
    let own = match op {
        Op::Div => quantities.compile_time_value(&operands[1]).map_or(12, |by| if by == 1.0 { 0 } else { 1 }),
        Op::Pow if is_small_whole(&operands[1]) => 2,
        Op::Pow | Op::Search => 250,
        Op::Call(Function::Abs | Function::Floor | Function::Ceil | Function::Trunc) => 1,
        Op::Call(_) | Op::Rem => 80,
        _ => operands.len().max(2) - 1,
    };
    own + operands.iter().map(|operand| cost(quantities, operand)).sum::<usize>()
}
