//! Evaluates constants and initial values. `libm` gives the same results on every platform.

use super::expr::{Expr, Function, Op, Var};

impl Expr {
    /// The value at time 0, where `of` gives each variable's value. Delays, `rateOf` and random draws
    /// evaluate to NaN.
    pub fn value(&self, of: &dyn Fn(Var) -> f64) -> f64 {
        let (op, operands) = match self {
            Expr::Number(number) => return *number,
            Expr::Bool(truth) => return f64::from(*truth),
            Expr::Var(var) => return of(*var),
            Expr::Time => return 0.0,
            Expr::Table(_) => return f64::NAN,
            Expr::Apply(op, operands) => (op, operands),
        };
        let mut values = operands.iter().map(|operand| operand.value(of));
        let mut next = || values.next().unwrap_or(f64::NAN);
        let a = next();
        match op {
            Op::Add | Op::ExactSum => values.fold(a, |sum, b| sum + b),
            Op::Mul => values.fold(a, |product, b| product * b),
            Op::And => f64::from(a != 0.0 && values.all(|b| b != 0.0)),
            Op::Or => f64::from(a != 0.0 || values.any(|b| b != 0.0)),
            Op::Sub => a - next(),
            Op::Div | Op::BranchFreeDiv => a / next(),
            Op::Pow => power(a, next()),
            Op::Min => a.min(next()),
            Op::Max => a.max(next()),
            Op::Rem => a % next(),
            Op::Eq => f64::from(a == next()),
            Op::Ne => f64::from(a != next()),
            Op::Lt => f64::from(a < next()),
            Op::Le => f64::from(a <= next()),
            Op::Gt => f64::from(a > next()),
            Op::Ge => f64::from(a >= next()),
            Op::Neg => -a,
            Op::Not => f64::from(a == 0.0),
            Op::Call(function) => function.at(a),
            Op::If => operands[if a != 0.0 { 1 } else { 2 }].value(of),
            Op::Piecewise => {
                let piece = operands.chunks_exact(2).find(|piece| piece[0].value(of) != 0.0);
                piece.unwrap_or(operands).last().map_or(f64::NAN, |value| value.value(of))
            }
            Op::Search | Op::Entry => match &operands[0] {
                Expr::Table(table) if *op == Op::Search => table.search(next()),
                Expr::Table(table) => table.entry(next()),
                _ => f64::NAN,
            },
            Op::Finite if a.is_finite() => a,
            Op::Finite => 0.0,
            Op::Blend | Op::LockedMax | Op::LockedMin if a == 1.0 => operands[1].value(of),
            Op::Blend | Op::LockedMax | Op::LockedMin if a == 0.0 => operands[2].value(of),
            Op::Blend => a * next() + (1.0 - a) * next(),
            Op::LockedMax => next().max(next()),
            Op::LockedMin => next().min(next()),
            Op::Ramp if a.fract().abs() == 0.5 => a - 0.5 + next() / next(),
            Op::Ramp => a,
            Op::ClipNoise if a < 0.0 && a >= -next() => 0.0,
            Op::ClipNoise => a,
            Op::Chain => a * operands[2].value(of),
            Op::Delay | Op::Past(_) | Op::Argument(_) | Op::RateOf | Op::Draw(_) => f64::NAN,
        }
    }
}

/// Matches `power` in `templates/common/math.cuh`.
fn power(x: f64, n: f64) -> f64 {
    if !(1.0..=16.0).contains(&n) || n.fract() != 0.0 {
        return libm::pow(x, n);
    }
    let squares = std::iter::successors(Some(x), |square| Some(square * square));
    (0..5).zip(squares).filter(|(bit, _)| n as u32 >> bit & 1 == 1).map(|(_, square)| square).product()
}

impl Function {
    pub fn at(self, x: f64) -> f64 {
        match self {
            Self::Abs => x.abs(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Trunc => x.trunc(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => libm::exp(x),
            Self::Ln => libm::log(x),
            Self::Log10 => libm::log10(x),
            Self::Factorial if x.fract() == 0.0 && (0.0..=170.0).contains(&x) => {
                (2..=x as u32).map(f64::from).product()
            }
            Self::Factorial => libm::tgamma(x + 1.0),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Atan => libm::atan(x),
            Self::Sinh => libm::sinh(x),
            Self::Cosh => libm::cosh(x),
            Self::Tanh => libm::tanh(x),
            Self::Asinh => libm::asinh(x),
            Self::Acosh => libm::acosh(x),
            Self::Atanh => libm::atanh(x),
        }
    }
}
