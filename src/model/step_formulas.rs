//! The formulas that a user asks of a model that takes steps: columns, measures, a stop and changes.

use super::agents::Scalar;
use super::expr::{Expr, Var};
use super::measures::{Measures, Reduction};

/// `Expr::Time` is the step, and a variable is a [`Symbol`].
#[derive(Clone, Default)]
pub struct StepFormulas {
    /// A statistic over agents comes after the selectors that its formulas use.
    pub selectors: Vec<Selector>,
    pub parameters: Vec<String>,
    pub agent_variables: Vec<AgentVariable>,
    /// With none, and no measures, the table lists all objects.
    pub columns: Vec<(String, Expr)>,
    pub measures: Measures,
    pub stop: Option<Expr>,
    pub changes: Vec<Assignment>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    Selector(usize),
    Parameter(usize),
    AgentVariable(usize),
}

/// A number that the family gives at each step.
#[derive(Clone)]
pub struct Selector {
    pub text: String,
    pub sampled: Sampled,
    /// Given if the selector is a statistic of a formula over agents.
    pub over_agents: Option<OverAgents>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sampled {
    Count,
    Real,
    /// A mean or an extreme over agents, which is NaN if there are none.
    RealIfAny,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    Sum,
    Mean,
    Least,
    Greatest,
}

#[derive(Clone)]
pub struct OverAgents {
    pub lists: Vec<usize>,
    pub statistic: Statistic,
    /// What each agent contributes. With no value the agents are counted.
    pub value: Option<Expr>,
    /// Which agents contribute.
    pub condition: Option<Expr>,
}

/// One component of a variable, in the buffers of some lists of agents.
#[derive(Clone)]
pub struct AgentVariable {
    pub text: String,
    pub lists: Vec<usize>,
    pub scalar: Scalar,
    /// The offset of the first agent's value, and the distance to the next one's, in bytes.
    pub start: usize,
    pub stride: usize,
}

#[derive(Clone)]
pub struct Assignment {
    /// As it was typed.
    pub text: String,
    pub target: Symbol,
    pub value: Expr,
}

impl Statistic {
    pub const ALL: [(&str, Self); 4] =
        [("sum", Self::Sum), ("mean", Self::Mean), ("min", Self::Least), ("max", Self::Greatest)];
}

impl Symbol {
    pub fn of(Var(number): Var) -> Self {
        [Self::Selector, Self::Parameter, Self::AgentVariable][number % 3](number / 3)
    }

    /// The symbol, if `expr` is nothing else.
    pub fn alone(expr: &Expr) -> Option<Self> {
        if let Expr::Var(var) = expr { Some(Self::of(*var)) } else { None }
    }
}

impl From<Symbol> for Expr {
    fn from(symbol: Symbol) -> Self {
        Expr::Var(Var(match symbol {
            Symbol::Selector(index) => 3 * index,
            Symbol::Parameter(index) => 3 * index + 1,
            Symbol::AgentVariable(index) => 3 * index + 2,
        }))
    }
}

impl StepFormulas {
    pub fn has_measures(&self) -> bool {
        !self.measures.columns.is_empty()
    }

    pub fn lists_objects(&self) -> bool {
        self.columns.is_empty() && !self.has_measures()
    }

    /// Whether the results depend on steps that the table does not report.
    pub fn watch_every_step(&self) -> bool {
        self.stop.is_some() || self.measures.reduced.iter().any(|one| one.reduction != Reduction::Final)
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Selector(index) => &self.selectors[index].text,
            Symbol::Parameter(index) => &self.parameters[index],
            Symbol::AgentVariable(index) => &self.agent_variables[index].text,
        }
    }

    /// What kind of number a formula gives. One that writes `nan` is taken to have no value there.
    pub fn sampled(&self, formula: &Expr) -> Sampled {
        let of_selector = |expr: &Expr| match Symbol::alone(expr) {
            Some(Symbol::Selector(index)) => Some(self.selectors[index].sampled),
            _ => None,
        };
        let may_lack_value = |part: &Expr| {
            of_selector(part) == Some(Sampled::RealIfAny) || matches!(part, Expr::Number(x) if x.is_nan())
        };
        match of_selector(formula) {
            Some(sampled) => sampled,
            None if formula.is_logical() => Sampled::Count,
            None if formula.any(&may_lack_value) => Sampled::RealIfAny,
            None => Sampled::Real,
        }
    }
}
