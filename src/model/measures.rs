//! Measures: numbers that sum up one run, such as a peak or the time of a first passage.

use super::expr::Expr;
use crate::keyword::{EnumMessage, VariantArray};

/// How a formula's course through a run becomes one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Reduction {
    Max,
    Min,
    /// The earliest time at which the formula has its maximum.
    Argmax,
    Argmin,
    /// The area under the curve.
    Auc,
    Final,
    /// The first time at which the formula is true, or NaN if it never is.
    First,
}

#[derive(Clone, Debug)]
pub struct Reduced {
    pub reduction: Reduction,
    pub of: Expr,
    /// The formula as the user wrote it.
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Measures {
    /// No two are the same.
    pub reduced: Vec<Reduced>,
    /// The name and the formula of each measure. In these formulas `Var(i)` is `reduced[i]`.
    pub columns: Vec<(String, Expr)>,
}
