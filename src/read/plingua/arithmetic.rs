//! The arithmetic of the two dialects. Every value is computed in both, so that a warning can show where they
//! differ.

use std::cmp::Ordering;

use crate::model::expr::Function;

use super::Dialect;

/// A result that overflows or is undefined is a real that is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i64),
    Real(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The value in each [`Dialect`].
    pub numbers: [Number; 2],
    /// If the value depends on an input, the index of its formula.
    pub formula: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// `^`, which keeps whole numbers whole.
    Power,
    /// `pow(a, b)`.
    RealPower,
    Xor,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
    // The operators from here on give 1 for true and 0 for false.
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Not,
    BitNot,
    ToReal,
    ToWhole,
    Round,
    Log2,
    AtLeastZero,
    Call(Function),
}

const UNDEFINED: Number = Number::Real(f64::NAN);

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// Rounds towards zero, if the result fits 64 bits.
    pub fn truncated(self) -> Option<i64> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Real(real) => (real.abs() < 2f64.powi(63)).then_some(real as i64),
        }
    }

    /// Converts to PL4's one numeric type, in which a whole value is an integer and any other positive value is a
    /// 32-bit float.
    fn normalised(self, dialect: Dialect) -> Self {
        let (Self::Real(real), Dialect::Pl4) = (self, dialect) else { return self };
        let real = if real > 0.0 && real.fract() != 0.0 { f64::from(real as f32) } else { real };
        let rounded = Self::Real(real);
        rounded.truncated().filter(|_| real.fract() == 0.0).map_or(rounded, Self::Whole)
    }

    fn binary(self, operator: Operator, other: Self, dialect: Dialect) -> Self {
        use Operator::*;
        let exact = |whole: Option<i64>| if let Some(whole) = whole { Self::Whole(whole) } else { UNDEFINED };
        if let (Self::Whole(a), Self::Whole(b)) = (self, other) {
            match operator {
                Add => return exact(a.checked_add(b)),
                Subtract => return exact(a.checked_sub(b)),
                Multiply => return exact(a.checked_mul(b)),
                Remainder => return exact(a.checked_rem(b)),
                Xor => return Self::Whole(a ^ b),
                BitAnd => return Self::Whole(a & b),
                BitOr => return Self::Whole(a | b),
                ShiftLeft if (0..63).contains(&b) => return exact(a.checked_mul(1 << b)),
                ShiftRight if (0..64).contains(&b) => return Self::Whole(a >> b),
                Divide if dialect == Dialect::Pl5 || a.checked_rem(b) == Some(0) => {
                    return exact(a.checked_div(b));
                }
                Power if let Ok(b) = u32::try_from(b) => return exact(a.checked_pow(b)),
                _ => {}
            }
        }
        let (a, b) = (self.real(), other.real());
        let order = match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Some(a.cmp(&b)),
            _ => a.partial_cmp(&b),
        };
        let truth = |holds: &dyn Fn(Ordering) -> bool| exact(order.map(|order| holds(order).into()));
        let real = match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Remainder => a % b,
            Power | RealPower => libm::pow(a, b),
            Xor | BitAnd | BitOr | ShiftLeft | ShiftRight => f64::NAN,
            Less => return truth(&Ordering::is_lt),
            AtMost => return truth(&Ordering::is_le),
            Greater => return truth(&Ordering::is_gt),
            AtLeast => return truth(&Ordering::is_ge),
            Equal => return truth(&Ordering::is_eq),
            Unequal => return truth(&Ordering::is_ne),
            And => return truth(&|_| a != 0.0 && b != 0.0),
            Or => return truth(&|_| a != 0.0 || b != 0.0),
        };
        Self::Real(real).normalised(dialect)
    }

    fn unary(self, unary: Unary, dialect: Dialect) -> Self {
        let whole = |number: Option<i64>| number.map_or(UNDEFINED, Self::Whole);
        let number = match (unary, self) {
            (Unary::Negate, Self::Whole(a)) => whole(a.checked_neg()),
            (Unary::Call(Function::Abs), Self::Whole(a)) => whole(a.checked_abs()),
            (Unary::Negate, Self::Real(a)) => Self::Real(-a),
            (Unary::Not, _) => self.binary(Operator::Equal, Self::Whole(0), dialect),
            (Unary::BitNot, _) => self.binary(Operator::Xor, Self::Whole(-1), dialect),
            (Unary::ToWhole, _) => whole(self.truncated()),
            (Unary::ToReal, _) => Self::Real(self.real()),
            (Unary::Round, _) => Self::Real(self.real().round()),
            (Unary::Log2, _) => Self::Real(libm::log2(self.real())),
            (Unary::AtLeastZero, _) if self.real() < 0.0 => Self::Whole(0),
            (Unary::AtLeastZero, _) => self,
            (Unary::Call(function), _) => Self::Real(function.at(self.real())),
        };
        number.normalised(dialect)
    }
}

impl Value {
    pub fn of(number: Number) -> Self {
        Self { numbers: [number.normalised(Dialect::Pl4), number], formula: None }
    }

    pub fn binary(self, operator: Operator, other: Self) -> Self {
        let pl4 = self.numbers[0].binary(operator, other.numbers[0], Dialect::Pl4);
        Self {
            numbers: [pl4, self.numbers[1].binary(operator, other.numbers[1], Dialect::Pl5)],
            formula: None,
        }
    }

    pub fn unary(self, unary: Unary) -> Self {
        let [pl4, pl5] = self.numbers;
        Self { numbers: [pl4.unary(unary, Dialect::Pl4), pl5.unary(unary, Dialect::Pl5)], formula: None }
    }
}
