//! Symbolic derivatives, simplified just enough that zeros vanish.

use std::collections::BTreeMap;

use super::expr::{Expr, Function, Op, Var};

impl Expr {
    pub fn is_zero(&self) -> bool {
        matches!(self, Expr::Number(0.0))
    }

    /// A simplified sum: zero terms are dropped, and negated terms are subtracted.
    pub fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
        let (mut added, mut subtracted) = (Vec::new(), Vec::new());
        for term in terms.into_iter().filter(|term| !term.is_zero()) {
            match term {
                Expr::Apply(Op::Neg, mut operand) => subtracted.append(&mut operand),
                other => added.push(other),
            }
        }
        match (added.is_empty(), subtracted.is_empty()) {
            (_, true) => Expr::fold(Op::Add, added),
            (true, false) => -Expr::fold(Op::Add, subtracted),
            (false, false) => Expr::fold(Op::Add, added) - Expr::fold(Op::Add, subtracted),
        }
    }

    /// A simplified product: factors of 1 are dropped, signs are moved outside, and a zero factor gives zero.
    pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
        let (mut kept, mut negative) = (Vec::new(), false);
        for factor in factors {
            let (is_negative, factor) = match factor {
                Expr::Apply(Op::Neg, mut operand) => (true, operand.remove(0)),
                Expr::Number(n) => (n < 0.0, Expr::Number(n.abs())),
                other => (false, other),
            };
            negative ^= is_negative;
            match factor {
                Expr::Number(0.0) => return Expr::ZERO,
                Expr::Number(1.0) => {}
                other => kept.push(other),
            }
        }
        let size = Expr::fold(Op::Mul, kept);
        if negative { -size } else { size }
    }

    pub fn negated(self) -> Expr {
        Expr::product([Expr::Number(-1.0), self])
    }

    /// The derivative. `of` gives the derivative of each variable, of time and of each delayed value. Step
    /// functions and the factorial are taken to have derivative 0.
    pub fn derivative(&self, of: &dyn Fn(&Expr) -> Expr) -> Expr {
        match self {
            Expr::Number(_) | Expr::Bool(_) | Expr::Table(_) => Expr::ZERO,
            _ if self.is_logical() => Expr::ZERO,
            Expr::Apply(op, operands) if !op.is_opaque() => {
                let derivatives = operands.iter().map(|operand| operand.derivative(of)).collect();
                self.chain_rule(derivatives, &Expr::clone)
            }
            _ => of(self),
        }
    }

    /// The partial derivatives with respect to every wanted variable. They are found in one pass, so a long
    /// sum costs no more than its terms. `quote` gives the expression to use wherever a derivative repeats a
    /// part of `self`.
    pub fn partials(
        &self,
        is_wanted: &dyn Fn(Var) -> bool,
        quote: &dyn Fn(&Expr) -> Expr,
    ) -> BTreeMap<Var, Expr> {
        let (op, operands) = match self {
            Expr::Var(var) if is_wanted(*var) => return BTreeMap::from([(*var, Expr::ONE)]),
            Expr::Apply(op, operands) if !op.is_opaque() && !self.is_logical() => (*op, operands),
            _ => return BTreeMap::new(),
        };
        let mut derivatives: BTreeMap<Var, Vec<Expr>> = BTreeMap::new();
        for (index, operand) in operands.iter().enumerate() {
            for (var, d) in operand.partials(is_wanted, quote) {
                let own = derivatives.entry(var).or_default();
                if op != Op::Add {
                    own.resize(index, Expr::ZERO);
                }
                own.push(d);
            }
        }
        let partial = |(var, mut own): (Var, Vec<Expr>)| {
            if op != Op::Add {
                own.resize(operands.len(), Expr::ZERO);
            }
            (var, self.chain_rule(own, quote))
        };
        derivatives.into_iter().map(partial).filter(|(_, partial)| !partial.is_zero()).collect()
    }

    /// The derivative of an operation, from the derivatives of its operands. For a sum, those that are 0 may
    /// be left out.
    fn chain_rule(&self, derivatives: Vec<Expr>, quote: &dyn Fn(&Expr) -> Expr) -> Expr {
        let Expr::Apply(op, operands) = self else { return Expr::ZERO };
        if derivatives.iter().all(Expr::is_zero) {
            return Expr::ZERO;
        }
        let value = |i: usize| quote(&operands[i]);
        let d = |i: usize| derivatives[i].clone();
        match *op {
            Op::Add | Op::ExactSum => Expr::sum(derivatives),
            Op::Sub => Expr::sum([d(0), d(1).negated()]),
            Op::Neg => d(0).negated(),
            Op::Mul => {
                Expr::sum(derivatives.into_iter().enumerate().filter(|(_, d)| !d.is_zero()).map(|(i, d)| {
                    Expr::product((0..operands.len()).filter(|&other| other != i).map(value).chain([d]))
                }))
            }
            Op::Div if derivatives[1].is_zero() => d(0) / value(1),
            Op::Div => Expr::sum([d(0), Expr::product([quote(self), d(1)]).negated()]) / value(1),
            Op::Pow => {
                let lower = match operands[1] {
                    Expr::Number(2.0) => value(0),
                    Expr::Number(n) => Expr::binary(Op::Pow, value(0), Expr::Number(n - 1.0)),
                    _ => Expr::binary(Op::Pow, value(0), value(1) - Expr::ONE),
                };
                if derivatives[1].is_zero() {
                    return Expr::product([value(1), lower, d(0)]);
                }
                let by_exponent = Expr::product([quote(self), Expr::call(Function::Ln, value(0)), d(1)]);
                Expr::sum([Expr::product([value(1), lower, d(0)]), by_exponent])
            }
            Op::Min => Expr::choose(Expr::binary(Op::Le, value(0), value(1)), d(0), d(1)),
            Op::Max => Expr::choose(Expr::binary(Op::Ge, value(0), value(1)), d(0), d(1)),
            Op::Rem => Expr::sum([
                d(0),
                Expr::product([Expr::call(Function::Trunc, value(0) / value(1)), d(1)]).negated(),
            ]),
            Op::If if derivatives[1..].iter().all(Expr::is_zero) => Expr::ZERO,
            Op::If => Expr::choose(value(0), d(1), d(2)),
            Op::Search | Op::Entry => {
                let row = Expr::call(Function::Floor, if *op == Op::Search { quote(self) } else { value(1) });
                let entry = |row| Expr::binary(Op::Entry, operands[0].clone(), row);
                let row_difference = entry(row.clone() + Expr::ONE) - entry(row);
                let factor = if *op == Op::Search {
                    Expr::unary(Op::Finite, Expr::ONE / row_difference)
                } else {
                    row_difference
                };
                Expr::product([factor, d(1)])
            }
            Op::Blend => {
                let blended = Expr::Apply(Op::Blend, vec![value(0), d(1), d(2)]);
                let is_flat = derivatives[1..].iter().all(Expr::is_zero);
                // The branch that is not active may be undefined.
                let difference = Expr::unary(Op::Finite, value(1) - value(2));
                Expr::sum([if is_flat { Expr::ZERO } else { blended }, Expr::product([d(0), difference])])
            }
            Op::Ramp => {
                let is_whole = Expr::binary(Op::Eq, value(0), Expr::call(Function::Floor, value(0)));
                let is_flat = Expr::fold(Op::Or, [is_whole, Expr::binary(Op::Le, value(2), Expr::ZERO)]);
                Expr::choose(is_flat, Expr::ZERO, d(1) / value(2))
            }
            Op::LockedMax | Op::LockedMin => {
                Expr::choose(Expr::binary(Op::Eq, quote(self), value(1)), d(1), d(2))
            }
            Op::ClipNoise => d(0),
            Op::Call(function) => function.chain(value(0), d(0)),
            _ => Expr::ZERO,
        }
    }
}

impl Op {
    /// Whether the operation's value depends on more than the current values of its operands.
    fn is_opaque(self) -> bool {
        matches!(self, Op::Delay | Op::Past(_) | Op::RateOf | Op::Draw(_))
    }
}

impl Function {
    /// The derivative of this function applied to `x`, where `d` is the derivative of `x`.
    fn chain(self, x: Expr, d: Expr) -> Expr {
        use Function::*;
        let call = |function| Expr::call(function, x.clone());
        let square = |e: Expr| Expr::binary(Op::Pow, e, Expr::Number(2.0));
        let root = |e| Expr::call(Sqrt, e);
        match self {
            Floor | Ceil | Trunc | Factorial => Expr::ZERO,
            Abs => {
                Expr::product([Expr::choose(Expr::binary(Op::Lt, x, Expr::ZERO), -Expr::ONE, Expr::ONE), d])
            }
            Exp => Expr::product([call(Exp), d]),
            Sin => Expr::product([call(Cos), d]),
            Cos => Expr::product([-call(Sin), d]),
            Sinh => Expr::product([call(Cosh), d]),
            Cosh => Expr::product([call(Sinh), d]),
            Sqrt => d / (Expr::Number(2.0) * call(Sqrt)),
            Ln => d / x,
            Log10 => d / (Expr::Number(std::f64::consts::LN_10) * x),
            Tan => d / square(call(Cos)),
            Tanh => d / square(call(Cosh)),
            Asin => d / root(Expr::ONE - square(x)),
            Acos => -(d / root(Expr::ONE - square(x))),
            Atan => d / (Expr::ONE + square(x)),
            Asinh => d / root(square(x) + Expr::ONE),
            Acosh => d / root(square(x) - Expr::ONE),
            Atanh => d / (Expr::ONE - square(x)),
        }
    }
}

/// An argument for [`Expr::derivative`] that gives the partial derivative with respect to `wanted`.
pub fn with_respect_to(wanted: &Expr) -> impl Fn(&Expr) -> Expr {
    move |leaf| Expr::Number(f64::from(leaf == wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derivatives_match_central_differences() {
        use Function::*;
        let x = || Expr::Var(Var(0));
        let inner = || x() * x() + Expr::Number(0.1) * x();
        let functions = [
            Abs, Floor, Sqrt, Exp, Ln, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Atanh,
        ];
        let mut cases: Vec<_> = functions.map(|function| Expr::call(function, inner())).into();
        cases.extend(
            [Op::Sub, Op::Div, Op::Pow, Op::Min, Op::Max, Op::Rem].map(|op| Expr::binary(op, x(), inner())),
        );
        cases.extend([2.0, 3.0, -0.5].map(|n| Expr::binary(Op::Pow, inner(), Expr::Number(n))));
        cases.extend([
            Expr::call(Acosh, inner() + Expr::ONE),
            Expr::call(Abs, -inner()),
            -x() * -inner() * Expr::Number(-3.0),
        ]);
        cases.push(Expr::choose(Expr::binary(Op::Gt, x(), Expr::ONE), x(), inner()));
        let ternary = |op, first: Expr| Expr::Apply(op, vec![first, x(), inner()]);
        for regime in [0.0, 0.5, 1.0] {
            cases.extend(
                [Op::Blend, Op::LockedMax, Op::LockedMin].map(|op| ternary(op, Expr::Number(regime))),
            );
            cases.push(Expr::Apply(Op::Ramp, vec![Expr::Number(regime), inner(), Expr::Number(0.7)]));
        }
        cases.extend([ternary(Op::Blend, x()), Expr::binary(Op::ClipNoise, inner(), x())]);
        for case in cases {
            let expected = (case.value(&|_| 0.600_001) - case.value(&|_| 0.599_999)) / 2e-6;
            assert!(
                (case.derivative(&with_respect_to(&x())).value(&|_| 0.6) - expected).abs() < 1e-8,
                "{case:?}"
            );
            let partial = case.partials(&|_| true, &Expr::clone).remove(&Var(0)).unwrap_or(Expr::ZERO);
            assert!((partial.value(&|_| 0.6) - expected).abs() < 1e-8, "{case:?}");
        }
    }
}
