//! A fitting problem: a reaction network, the parameters to estimate, and the measurements that they must explain.
//!
//! Both formats of PEtab and a plain table of data are read into this one form. Every formula is over the variables of
//! [`Problem::network`], and every span lies in the problem's source.

use std::f64::consts::LN_10;

use super::expr::{Expr, Var};
use super::reactions::{Formula, Network};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Problem {
    pub title: String,
    pub format: Format,
    /// The model, with a further constant for each parameter, placeholder and target that only the tables name. Each
    /// parameter starts at its nominal value.
    pub network: Network,
    /// Both the fixed and the estimated parameters, in the order of their table.
    pub parameters: Vec<Parameter>,
    pub conditions: Vec<Condition>,
    /// Only the experiments that have a measurement, in the order of their first.
    pub experiments: Vec<Experiment>,
    pub observables: Vec<Observable>,
    /// In the order of the input. Repeated measurements are replicates.
    pub measurements: Vec<Measurement>,
    /// A row for each of `parameters`, with PEtab's columns.
    pub parameter_table: TextTable,
    /// A row for each of `measurements`, with PEtab's columns.
    pub measurement_table: TextTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Petab1,
    Petab2,
    /// A plain table of data. Its tables for writing back have the columns of PEtab 1.
    Table,
}

/// A table as it was written, so that results can be written back in the same form.
#[derive(Clone, Debug, Default)]
pub struct TextTable {
    pub columns: Vec<String>,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub id: String,
    pub span: Span,
    /// The variable whose initial value the parameter is.
    pub var: Var,
    pub is_estimated: bool,
    /// Not scaled. It is finite, but may lie outside the bounds. Where the table gives none, it is the model's value or
    /// the middle of the bounds.
    pub nominal: f64,
    /// Not scaled. A bound may be infinite, or 0 on a logarithmic scale. The bounds of a fixed parameter mean nothing.
    pub lower: f64,
    pub upper: f64,
    pub scale: Scale,
    /// The prior that is part of the objective. A fixed parameter has none.
    pub objective_prior: Option<Prior>,
    /// The distribution of starts, which are clipped to the bounds. None is uniform on the scale.
    pub initialisation_prior: Option<Prior>,
}

/// The coordinate in which a parameter is estimated, or in which an observable is compared with its measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    Linear,
    /// The natural logarithm.
    Log,
    Log10,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    pub density: Density,
    /// Whether this is the density of the scaled value, as PEtab 1's `parameterScale` priors are.
    pub is_on_scale: bool,
    /// Whether the density is cut off at the parameter's bounds and renormalised, as in PEtab 2.
    pub is_truncated: bool,
}

/// The arguments of the logarithmic kinds belong to the natural logarithm of the value, except those of `LogUniform`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Density {
    Uniform { lower: f64, upper: f64 },
    LogUniform { lower: f64, upper: f64 },
    Normal { mean: f64, sd: f64 },
    LogNormal { mean: f64, sd: f64 },
    Laplace { location: f64, scale: f64 },
    LogLaplace { location: f64, scale: f64 },
    Cauchy { location: f64, scale: f64 },
    ChiSquare { degrees: f64 },
    Exponential { scale: f64 },
    Gamma { shape: f64, scale: f64 },
    Rayleigh { scale: f64 },
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub id: String,
    /// The name for figures. It is the id if the table gives none.
    pub name: String,
    pub span: Span,
    pub changes: Vec<TargetValue>,
}

#[derive(Clone, Debug)]
pub struct TargetValue {
    /// A variable without an assignment rule of the model's own. For a species it is the amount or the concentration,
    /// whichever the value is. It is never the variable of one of the problem's parameters.
    pub target: Var,
    pub value: Formula,
}

/// One simulation, which passes through its periods in turn.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// In PEtab 1 it is the simulation condition's id, after the pre-equilibration's and a colon if there is one.
    pub id: String,
    /// The name for figures.
    pub name: String,
    pub span: Span,
    /// The periods, in strictly ascending order of their starts. The last start is finite.
    pub periods: Vec<Period>,
}

/// The changes of an experiment's first period take the place of initial values, before the model's other initial
/// assignments are evaluated. They read only the problem's parameters. The changes of a later period are all evaluated in
/// the state before it, and then made together.
#[derive(Clone, Debug)]
pub struct Period {
    /// Minus infinity is a pre-equilibration. The first finite start is the time at which the clock starts.
    pub start: f64,
    /// The changes of all the period's conditions. No two have the same target.
    pub changes: Vec<TargetValue>,
    /// Indexes into [`Problem::conditions`], which say where the changes came from.
    pub conditions: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Observable {
    pub id: String,
    /// The name for figures. It is the id if the table gives none.
    pub name: String,
    pub span: Span,
    /// Not transformed.
    pub formula: Formula,
    /// The standard deviation, or Laplace's scale, of the transformed value. Where it named an observable, it holds that
    /// observable's formula.
    pub noise: Formula,
    pub transformation: Scale,
    pub distribution: Noise,
    /// The variables in the two formulas that each measurement gives a value to: first the observable's placeholders, and
    /// then the noise's. Nothing else reads them, and their own initial values mean nothing.
    pub placeholders: Vec<Var>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Noise {
    Normal,
    Laplace,
}

#[derive(Clone, Debug)]
pub struct Measurement {
    /// An index into [`Problem::observables`].
    pub observable: usize,
    /// An index into [`Problem::experiments`].
    pub experiment: usize,
    /// Infinity is the steady state. It is never before the experiment's first finite start.
    pub time: f64,
    /// Not transformed. It is finite, and positive if the observable has a logarithmic transformation.
    pub value: f64,
    /// The value of each of the observable's placeholders.
    pub overrides: Vec<Override>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Override {
    Number(f64),
    /// An index into [`Problem::parameters`].
    Parameter(usize),
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Petab1 => "PEtab 1",
            Self::Petab2 => "PEtab 2",
            Self::Table => "table",
        }
    }
}

impl Scale {
    /// The name in PEtab 1.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "lin",
            Self::Log => "log",
            Self::Log10 => "log10",
        }
    }

    pub fn scaled(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => libm::log(value),
            Self::Log10 => libm::log10(value),
        }
    }

    pub fn unscaled(self, scaled: f64) -> f64 {
        match self {
            Self::Linear => scaled,
            Self::Log => libm::exp(scaled),
            Self::Log10 => libm::exp10(scaled),
        }
    }

    /// The derivative of the unscaled value by the scaled one, where the unscaled value is `value`.
    pub fn derivative(self, value: f64) -> f64 {
        match self {
            Self::Linear => 1.0,
            Self::Log => value,
            Self::Log10 => value * LN_10,
        }
    }
}

impl TextTable {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }
}

impl Experiment {
    pub fn preequilibrates(&self) -> bool {
        self.periods[0].start == f64::NEG_INFINITY
    }

    /// The time at which the clock starts.
    pub fn start(&self) -> f64 {
        self.periods[usize::from(self.preequilibrates())].start
    }
}

impl Problem {
    /// The estimated parameters, in the order of a parameter vector's entries.
    pub fn estimated(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.parameters.iter().filter(|parameter| parameter.is_estimated)
    }

    /// One of the two formulas of a measurement's observable, with the measurement's values in place of the placeholders.
    pub fn bind(&self, formula: &Expr, measurement: &Measurement) -> Expr {
        let placeholders = &self.observables[measurement.observable].placeholders;
        formula.replace(&mut |part| {
            let at = placeholders.iter().position(|&placeholder| *part == Expr::Var(placeholder))?;
            Some(match measurement.overrides[at] {
                Override::Number(number) => Expr::Number(number),
                Override::Parameter(index) => self.parameters[index].var.into(),
            })
        })
    }
}
