//! Where the value of each variable in an observable's formulas comes from.
//!
//! An estimated parameter that reaches a formula through the simulation costs a sensitivity in every step. So whatever
//! keeps its value during an experiment is bound to the formula directly.

use std::collections::{HashMap, HashSet};

use crate::emit::reactions::experiments::Binding;
use crate::model::expr::{Expr, Op, Var};
use crate::model::problem::{Measurement, Override, Problem};
use crate::model::reactions::{Law, Role};

/// An assignment rule with more nodes than this stays in the simulation.
const MAX_INLINED_SIZE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    /// The same number in every measurement.
    Literal(f64),
    /// Each measurement has a [`Binding`] for it.
    Argument,
    /// The simulation reports it.
    Output,
}

pub struct Symbols<'a> {
    problem: &'a Problem,
    estimated: HashMap<Var, usize>,
    placeholders: HashSet<Var>,
    assigned_by_events: HashSet<Var>,
    /// Every value that an experiment gives to each target.
    new_values: HashMap<Var, Vec<&'a Expr>>,
}

impl<'a> Symbols<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let mut new_values: HashMap<Var, Vec<&Expr>> = HashMap::new();
        for change in problem.experiments.iter().flat_map(|one| &one.periods).flat_map(|one| &one.changes) {
            new_values.entry(change.target).or_default().push(&change.value.expr);
        }
        let assignments = problem.network.events.iter().flat_map(|event| &event.assignments);
        Self {
            problem,
            estimated: problem.estimated().enumerate().map(|(index, one)| (one.var, index)).collect(),
            placeholders: problem
                .observables
                .iter()
                .flat_map(|one| one.placeholders.iter().copied())
                .collect(),
            assigned_by_events: assignments.map(|assignment| assignment.target).collect(),
            new_values,
        }
    }

    pub fn of(&self, var: Var) -> Symbol {
        if self.placeholders.contains(&var) {
            return Symbol::Argument;
        }
        match (self.initial(var), self.new_values.get(&var)) {
            (Some(Binding::Number(number)), None) => Symbol::Literal(number),
            (Some(Binding::Parameter(_)), None) => Symbol::Argument,
            (Some(_), Some(values)) if values.iter().all(|value| self.plain(value).is_some()) => {
                Symbol::Argument
            }
            _ => Symbol::Output,
        }
    }

    /// The value of an argument in a measurement.
    pub fn bind(&self, var: Var, measurement: &Measurement) -> Binding {
        let placeholders = &self.problem.observables[measurement.observable].placeholders;
        if let Some(place) = placeholders.iter().position(|&placeholder| placeholder == var) {
            return match measurement.overrides[place] {
                Override::Number(number) => Binding::Number(number),
                Override::Parameter(row) => {
                    let parameter = &self.problem.parameters[row];
                    let index = self.estimated.get(&parameter.var);
                    index.map_or(Binding::Number(parameter.nominal), |&index| Binding::Parameter(index))
                }
            };
        }
        let periods = &self.problem.experiments[measurement.experiment].periods;
        let begun = periods.iter().filter(|period| period.start <= measurement.time);
        let given = begun.flat_map(|period| &period.changes).rfind(|change| change.target == var);
        let value = given.map_or_else(|| self.initial(var), |change| self.plain(&change.value.expr));
        value.unwrap_or(Binding::Number(f64::NAN))
    }

    /// The initial value, if it is plain and only experiments can change it.
    fn initial(&self, var: Var) -> Option<Binding> {
        let (network, variable) = (&self.problem.network, &self.problem.network[var]);
        let is_held = matches!(variable.law, Law::Held)
            && matches!(variable.role, Role::Parameter | Role::LocalParameter | Role::Compartment)
            && !self.assigned_by_events.contains(&var)
            && (variable.constant || network.algebraic_rules.is_empty());
        match variable.initial.as_ref().map(|formula| &formula.expr) {
            _ if !is_held => None,
            _ if self.estimated.contains_key(&var) => Some(Binding::Parameter(self.estimated[&var])),
            Some(Expr::Number(number)) => Some(Binding::Number(*number)),
            None if self.new_values.contains_key(&var) => Some(Binding::Number(f64::NAN)),
            _ => None,
        }
    }

    /// A number, or a variable that is the same at all times in all experiments.
    fn plain(&self, value: &Expr) -> Option<Binding> {
        match value {
            Expr::Number(number) => Some(Binding::Number(*number)),
            Expr::Var(var) if !self.new_values.contains_key(var) => self.initial(*var),
            _ => None,
        }
    }

    /// The formula, with the model's assignment rules in the place of their variables where those rules read an argument.
    pub fn inline_rules(&self, formula: &Expr) -> Expr {
        formula.replace(&mut |part| {
            let Expr::Var(var) = part else { return None };
            self.inlined(*var, &mut MAX_INLINED_SIZE.clone())
        })
    }

    /// `room` is the number of nodes of rules that may still be looked at.
    fn inlined(&self, var: Var, room: &mut usize) -> Option<Expr> {
        let variable = &self.problem.network[var];
        let rule = &variable.rule().filter(|_| variable.role == Role::Parameter)?.expr;
        *room = room.checked_sub(rule.size())?;
        if rule.any(&|part| *part == Expr::Time || needs_simulation(part)) {
            return None;
        }
        let inlined = rule.replace(&mut |part| {
            let Expr::Var(var) = part else { return None };
            self.inlined(*var, room)
        });
        Some(inlined).filter(|inlined| inlined.vars().into_iter().any(|var| self.of(var) == Symbol::Argument))
    }
}

/// Whether only the simulation's own program can evaluate this operation.
pub fn needs_simulation(part: &Expr) -> bool {
    matches!(part, Expr::Apply(Op::Delay | Op::RateOf | Op::Draw(_) | Op::Search | Op::Entry, _))
}
