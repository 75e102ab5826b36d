//! Finds what a function of time is known to do between two switches, whatever its parameters are. The search for pulses
//! needs no interval arithmetic for a monotonic function, and can trust the bounds of one that reads time only once.

use std::collections::HashMap;

use crate::emit::reactions::quantities::Quantities;
use crate::model::expr::{Expr, Function, Op, Var};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    /// How often the function reads time or a clock, counting its rules.
    readings: u32,
    /// Whether the function only rises or only falls, unless it passes a pole.
    pub is_monotonic: bool,
    /// Whether the function never passes through 0.
    keeps_sign: bool,
}

impl Trend {
    const CONSTANT: Self = Self { readings: 0, is_monotonic: true, keeps_sign: true };
    const TIME: Self = Self { readings: 1, is_monotonic: true, keeps_sign: true };
    const CLOCK: Self = Self { keeps_sign: false, ..Self::TIME };

    fn varies(self) -> bool {
        self.readings > 0
    }

    /// Whether interval arithmetic gives the function's true range.
    pub fn has_tight_bounds(self) -> bool {
        self.readings <= 1
    }
}

/// The trends of the clocks, and of the rules that depend on time.
pub struct Trends<'a> {
    quantities: &'a Quantities,
    known: HashMap<Var, Trend>,
}

impl<'a> Trends<'a> {
    /// Each of the `rules` must come after those that it reads.
    pub fn new(quantities: &'a Quantities, clocks: &[Var], rules: impl Iterator<Item = Var>) -> Self {
        let mut trends =
            Self { quantities, known: clocks.iter().map(|&clock| (clock, Trend::CLOCK)).collect() };
        for (var, rule) in rules.filter_map(|var| Some((var, quantities.rule(var)?))) {
            trends.known.insert(var, trends.of(&rule.expr));
        }
        trends
    }

    /// The trend of an expression that reads no state variable other than clocks.
    pub fn of(&self, expr: &Expr) -> Trend {
        use Function::{Asinh, Atan, Exp, Ln, Log10, Sinh, Sqrt, Tanh};
        let (op, operands) = match expr {
            Expr::Time => return Trend::TIME,
            Expr::Var(var) => return self.known.get(var).copied().unwrap_or(Trend::CONSTANT),
            Expr::Apply(op, operands) => (*op, operands),
            _ => return Trend::CONSTANT,
        };
        let parts: Vec<Trend> = operands.iter().map(|operand| self.of(operand)).collect();
        let readings = parts.iter().fold(0, |sum: u32, part| sum.saturating_add(part.readings));
        let varying = parts.iter().filter(|part| part.varies()).count();
        if varying == 0 {
            return Trend::CONSTANT;
        }
        let all_keep_sign = parts.iter().all(|part| part.keeps_sign);
        let (preserves_order, keeps_sign) = match op {
            Op::Add | Op::Sub => (varying == 1, false),
            Op::Mul | Op::Neg => (varying == 1, all_keep_sign),
            // (a + b u) / (c + d u) is monotonic in u. Hill functions have this form.
            Op::Div => {
                let is_simple = varying == 1 || self.core(&operands[0]) == self.core(&operands[1]);
                (is_simple, parts[0].keeps_sign)
            }
            Op::Pow => (varying == 1 && parts[0].keeps_sign, parts[0].keeps_sign),
            Op::Call(Exp) => (true, true),
            Op::Call(Asinh | Atan | Sinh | Sqrt | Tanh) => (true, all_keep_sign),
            Op::Call(Ln | Log10) => (true, false),
            Op::If if !parts[0].varies() => (true, all_keep_sign),
            _ => (false, false),
        };
        let is_monotonic = preserves_order && parts.iter().all(|part| part.is_monotonic);
        Trend { readings, is_monotonic, keeps_sign }
    }

    /// The innermost part `u` for which the expression is `a + b u`, with constant `a` and `b`.
    fn core(&self, mut expr: &'a Expr) -> &'a Expr {
        loop {
            let inner = match expr {
                Expr::Var(var) => self.quantities.rule(*var).map(|rule| &rule.expr),
                Expr::Apply(Op::Add | Op::Sub | Op::Mul | Op::Neg, operands) => {
                    let mut varying = operands.iter().filter(|operand| self.of(operand).varies());
                    varying.next().filter(|_| varying.next().is_none())
                }
                Expr::Apply(Op::Div, operands) if !self.of(&operands[1]).varies() => Some(&operands[0]),
                _ => None,
            };
            match inner {
                Some(inner) => expr = inner,
                None => return expr,
            }
        }
    }
}
