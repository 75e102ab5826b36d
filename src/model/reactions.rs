//! Reaction networks, whatever the method that will simulate them.
//!
//! Every quantity is a [`Variable`] with an initial value and a [`Law`]. A species is two variables, its
//! amount and its concentration, one defined by the other. Function definitions are expanded, so formulas
//! mention only variables and time.

use std::sync::Arc;

use super::expr::{Expr, Var};
use super::measures::Measuring;
use super::order::{self, Order};
use super::table::Table;
use crate::diagnostic::Span;

/// The SI value, which converts moles to molecules.
pub const AVOGADRO: f64 = 6.022_140_76e23;

#[derive(Clone, Debug, Default)]
pub struct Network {
    pub title: String,
    /// The file format, as in "SBML Level 3 Version 2".
    pub format: String,
    pub variables: Vec<Variable>,
    pub species: Vec<Species>,
    pub reactions: Vec<Reaction>,
    /// The scheduled events come last.
    pub events: Vec<Event>,
    /// Formulas that equal zero at all times.
    pub algebraic_rules: Vec<Formula>,
    /// The look-up tables that formulas refer to.
    pub tables: Vec<Arc<Table>>,
    /// Molecules in one unit of reaction extent, if the model's units determine that.
    pub molecules_per_extent: Option<f64>,
    /// The name of the unit of time, if the model declares one.
    pub time_unit: Option<String>,
    /// The columns to report when none are selected, if the model names them.
    pub default_columns: Vec<Var>,
    /// The rate laws that take the place of some reactions' own when molecules are counted. In them, a species'
    /// amount minus a number stands for that many molecules fewer, as in `k * A * (A - 1)`.
    pub counted_laws: Vec<(Var, Expr)>,
    pub measuring: Measuring,
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub expr: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// The name by which users select the variable: `S`, `[S]`, or `reaction.k` for a local parameter.
    pub name: String,
    pub role: Role,
    pub span: Span,
    /// Declared constant, so that nothing may change it after time 0.
    pub constant: bool,
    /// The value at time 0, in terms of other values at time 0. If None, an assignment rule gives that value.
    pub initial: Option<Formula>,
    pub law: Law,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Compartment,
    Amount,
    Concentration,
    Parameter,
    LocalParameter,
    Stoichiometry,
    Rate,
}

/// How a variable changes with time.
#[derive(Clone, Debug)]
pub enum Law {
    /// Keeps its value until a reaction or an event changes it.
    Held,
    /// Equals the formula at all times.
    Assigned(Formula),
    /// Changes at the rate of the formula.
    Rate(Formula),
}

#[derive(Clone, Debug)]
pub struct Species {
    pub amount: Var,
    pub concentration: Var,
    pub compartment: Var,
    /// Whether the species' id means its amount in formulas.
    pub only_substance: bool,
    /// Whether this is a boundary species, which reactions do not change.
    pub boundary: bool,
    /// Multiplies every change that a reaction makes to the amount.
    pub conversion_factor: Option<Var>,
    /// Molecules in one unit of the amount, if the model's units determine that.
    pub molecules_per_unit: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Reaction {
    /// The variable that has the reaction's name, and whose rule is the kinetic law, in extent per time.
    pub rate: Var,
    pub reactants: Vec<Participant>,
    pub products: Vec<Participant>,
    pub reversible: bool,
    pub fast: bool,
}

#[derive(Clone, Debug)]
pub struct Participant {
    /// An index into [`Network::species`].
    pub species: usize,
    pub stoichiometry: Expr,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub span: Span,
    pub trigger: Formula,
    /// The trigger's value just before time 0.
    pub initially: bool,
    /// Whether the event is still executed if its trigger turns false during the delay.
    pub persistent: bool,
    /// Whether the assignments are evaluated when the event is triggered, and not when it is executed.
    pub values_from_trigger_time: bool,
    pub delay: Option<Formula>,
    pub priority: Option<Formula>,
    pub assignments: Vec<Assignment>,
    /// Whether the event is executed at times that a run is given, as a dose is. Its trigger is then false.
    pub is_scheduled: bool,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub target: Var,
    pub value: Formula,
    /// Multiplies the value at execution. It is the compartment's size, for example, where a concentration is
    /// assigned to an amount.
    pub factor: Option<Expr>,
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Role::Compartment => "compartment",
            Role::Amount | Role::Concentration => "species",
            Role::Parameter => "parameter",
            Role::LocalParameter => "local parameter",
            Role::Stoichiometry => "species reference",
            Role::Rate => "reaction",
        }
    }
}

impl Law {
    pub fn formula(&self) -> Option<&Formula> {
        match self {
            Law::Assigned(formula) | Law::Rate(formula) => Some(formula),
            Law::Held => None,
        }
    }

    pub fn formula_mut(&mut self) -> Option<&mut Formula> {
        match self {
            Law::Assigned(formula) | Law::Rate(formula) => Some(formula),
            Law::Held => None,
        }
    }
}

impl Variable {
    /// The variable's assignment rule, if it has one.
    pub fn rule(&self) -> Option<&Formula> {
        match &self.law {
            Law::Assigned(formula) => Some(formula),
            _ => None,
        }
    }

    /// The formula that gives the variable's value at time 0.
    pub fn start(&self) -> Option<&Formula> {
        self.initial.as_ref().or(self.rule())
    }
}

impl Species {
    /// What the species' id means in formulas.
    pub fn symbol(&self) -> Var {
        if self.only_substance { self.amount } else { self.concentration }
    }
}

impl Event {
    pub fn scheduled(name: String, span: Span, assignments: Vec<Assignment>) -> Self {
        Self {
            name,
            span,
            trigger: Formula { expr: Expr::Bool(false), span },
            initially: false,
            persistent: true,
            values_from_trigger_time: false,
            delay: None,
            priority: None,
            assignments,
            is_scheduled: true,
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let values = self.assignments.iter().map(|assignment| &assignment.value);
        std::iter::once(&self.trigger).chain(&self.delay).chain(&self.priority).chain(values)
    }

    pub fn formulas_mut(&mut self) -> impl Iterator<Item = &mut Formula> {
        let values = self.assignments.iter_mut().map(|assignment| &mut assignment.value);
        std::iter::once(&mut self.trigger).chain(&mut self.delay).chain(&mut self.priority).chain(values)
    }
}

impl Network {
    pub fn add(&mut self, variable: Variable) -> Var {
        self.variables.push(variable);
        Var(self.variables.len() - 1)
    }

    /// Adds a parameter that starts at `initial`.
    pub fn add_initial(&mut self, name: String, initial: Formula) -> Var {
        let (span, initial) = (initial.span, Some(initial));
        self.add(Variable { name, role: Role::Parameter, span, constant: false, initial, law: Law::Held })
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.variables.len()).map(Var)
    }

    pub fn find(&self, name: &str) -> Option<Var> {
        self.vars().find(|&var| self[var].name == name)
    }

    pub fn has_rate_rules(&self) -> bool {
        self.variables.iter().any(|variable| matches!(variable.law, Law::Rate(_)))
    }

    /// The model's own events.
    pub fn triggered_events(&self) -> &[Event] {
        &self.events[..self.events.partition_point(|event| !event.is_scheduled)]
    }

    pub fn scheduled_events(&self) -> &[Event] {
        &self.events[self.triggered_events().len()..]
    }

    /// The model's own assignment rule for `var`. One of a species' amount and concentration is always derived from the
    /// other, so a species has a rule of the model only if both have rules.
    pub fn own_rule(&self, var: Var) -> Option<&Formula> {
        match self.species_of(var) {
            Some(s) => self[s.amount].rule().and(self[s.concentration].rule()).and(self[s.symbol()].rule()),
            None => self[var].rule(),
        }
    }

    /// Every formula in the model.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let of_variables =
            self.variables.iter().flat_map(|variable| variable.initial.iter().chain(variable.law.formula()));
        of_variables.chain(&self.algebraic_rules).chain(self.events.iter().flat_map(Event::formulas))
    }

    pub fn formulas_mut(&mut self) -> impl Iterator<Item = &mut Formula> {
        let variables = self.variables.iter_mut();
        let of_variables =
            variables.flat_map(|variable| variable.initial.iter_mut().chain(variable.law.formula_mut()));
        let of_events = self.events.iter_mut().flat_map(Event::formulas_mut);
        of_variables.chain(&mut self.algebraic_rules).chain(of_events)
    }

    /// The species whose amount or concentration `var` is. Species are sorted by their variables.
    pub fn species_of(&self, var: Var) -> Option<&Species> {
        let found = self.species.get(self.species.partition_point(|s| s.concentration < var));
        found.filter(|species| species.amount == var || species.concentration == var)
    }

    /// `roots` and everything that their values at time 0 depend on, in dependency order.
    pub fn initial_order(&self, roots: impl IntoIterator<Item = Var>) -> Order {
        order::sort(roots, |var| self[var].start().map_or(Vec::new(), |f| f.expr.vars()))
    }

    /// `roots` and everything that their assignment rules depend on, in dependency order.
    pub fn rule_order(&self, roots: impl IntoIterator<Item = Var>) -> Order {
        order::sort(roots, |var| self[var].rule().map_or(Vec::new(), |f| f.expr.vars()))
    }

    /// Every variable's value at time 0, NaN where it has none.
    pub fn initial_values(&self) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.variables.len()];
        for var in self.initial_order(self.vars()).sorted {
            if let Some(formula) = self[var].start() {
                values[var.0] = formula.expr.value(&|used| values[used.0]);
            }
        }
        values
    }

    /// Makes `formula` the value of `var` at time 0, in place of what the model says.
    pub fn set_initial(&mut self, var: Var, formula: Formula) {
        let span = formula.span;
        self[var].initial = Some(formula);
        let Some(s) = self.species_of(var).cloned() else { return };
        let compartment = Expr::from(s.compartment);
        if var == s.amount {
            let expr = Expr::from(var) / compartment;
            self[s.concentration].initial = Some(Formula { expr, span });
        } else if var == s.concentration {
            self[s.amount].initial = Some(Formula { expr: Expr::from(var) * compartment, span });
        }
    }
}

impl std::ops::Index<Var> for Network {
    type Output = Variable;
    fn index(&self, var: Var) -> &Variable {
        &self.variables[var.0]
    }
}

impl std::ops::IndexMut<Var> for Network {
    fn index_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.variables[var.0]
    }
}
