//! Measures: numbers that sum up one run, such as a peak or the time of a first passage.

use serde::{Deserialize, Serialize};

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

/// The options `select`, `measure` and `stop-when` as they were typed, for a reaction network's program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Formulas {
    /// The program's default columns.
    pub select: Vec<String>,
    pub measure: Vec<String>,
    pub stop_when: Option<String>,
}

impl Formulas {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn chooses_columns(&self) -> bool {
        !self.select.is_empty() || !self.measure.is_empty()
    }
}

/// The name of a column that holds the time at which a row shows its run: the row's own time, or the earlier one at which
/// the run has ended. As the last column of a time course, it is not shown, and the run's rows end at that time.
pub const ROW_TIME: &str = "(time)";

/// What a run of a reaction network follows between its rows.
#[derive(Clone, Debug, Default)]
pub struct Measuring {
    pub measures: Measures,
    /// The condition that ends a run, after its text.
    pub stop_when: Option<(String, Expr)>,
}

impl Measuring {
    pub fn is_empty(&self) -> bool {
        self.formulas().next().is_none() && self.measures.columns.is_empty()
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Expr> {
        self.measures
            .reduced
            .iter()
            .map(|reduced| &reduced.of)
            .chain(self.stop_when.iter().map(|stop| &stop.1))
    }
}
