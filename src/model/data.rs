//! A plain table of measurements and the values to estimate from it, for a model of any family.

use serde::{Deserialize, Serialize};

use super::problem::Scale;
use crate::diagnostic::Span;

/// One `estimate` option: `k=0.1:10`, or `k=0.1:10:log`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub name: String,
    /// Both bounds are finite and not scaled, and `lower` is the less.
    pub lower: f64,
    pub upper: f64,
    pub is_logarithmic: bool,
}

/// The spans lie in the table's own source.
#[derive(Clone, Debug)]
pub struct Data {
    /// The column of times or steps.
    pub time: Heading,
    /// The columns that give values to the model's names.
    pub conditions: Vec<Heading>,
    /// What is measured: a selector, a formula or `NAME=FORMULA`. Columns with the same heading are replicates, and have
    /// one entry.
    pub measured: Vec<Heading>,
    /// Each distinct row of the condition columns, in the order of its first use. NaN keeps the model's value. A table
    /// without such columns has one empty setting.
    pub settings: Vec<Vec<f64>>,
    /// The cells that are not blank, row after row.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Point {
    /// An index into [`Data::settings`].
    pub setting: usize,
    /// The replicate that the point belongs to, counted from 0 within its setting. A column `run` or `replicate` tells
    /// replicates apart, and otherwise the order of the points that share a time does.
    pub run: usize,
    /// An index into [`Data::measured`].
    pub measured: usize,
    /// Not negative. Infinity is the steady state.
    pub time: f64,
    pub value: f64,
    /// The standard deviation, which is positive, if the table gives one.
    pub sd: Option<f64>,
    pub span: Span,
}

impl Estimate {
    pub fn scale(&self) -> Scale {
        if self.is_logarithmic { Scale::Log10 } else { Scale::Linear }
    }
}
