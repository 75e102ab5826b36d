//! Rewrites a problem's network so that its conditions are data.
//!
//! An experiment's first period becomes the values of inputs. Each later period is one execution of a scheduled event,
//! whose numbers say which targets change and how. Where experiments give a target different formulas, a number chooses
//! among those.

use std::collections::{BTreeMap, HashMap};

use super::{Binding, Setup, add_rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::emit::reactions::ode::keep_amounts;
use crate::emit::reactions::quantities::varied;
use crate::emit::reactions::{event_targets, inputs};
use crate::model::expr::{Expr, Op, Var};
use crate::model::problem::{Experiment, Problem};
use crate::model::reactions::{Assignment, Event, Formula, Law, Network};

pub struct Conditions {
    pub inputs: Vec<Var>,
    /// For each experiment.
    pub setups: Vec<Setup>,
    /// A value that is 0 during pre-equilibration, and otherwise 1.
    pub is_timed: Var,
    pub warnings: Vec<Diagnostic>,
}

/// The new values that one period gives.
type Changes = BTreeMap<Var, Expr>;

pub fn make_data(network: &mut Network, problem: &Problem) -> Conditions {
    let is_shifted = problem.experiments.iter().any(|experiment| experiment.start() != 0.0);
    let start_time = is_shifted.then(|| shift_time(network));
    let one = Formula { expr: Expr::ONE, span: Span::default() };
    let is_timed = network.add_initial("preequilibration_is_over".to_owned(), one);
    let periods = Vec::from_iter(
        problem.experiments.iter().map(|experiment| periods(experiment, start_time, is_timed)),
    );

    let estimated = Vec::from_iter(problem.estimated().map(|parameter| parameter.var));
    let bindings = Vec::from_iter((0..estimated.len()).map(Binding::Parameter));
    let setups = vec![Setup { inputs: bindings, changes: Vec::new() }; periods.len()];
    let mut conditions = Conditions { inputs: estimated.clone(), setups, is_timed, warnings: Vec::new() };
    let first = Vec::from_iter(periods.iter().map(|own| &own[0].1));
    conditions.add_initial_values(network, &estimated, &first);
    // The code cites the first cell that sets a value, and not the model's line that this overrides.
    for change in problem.experiments.iter().rev().flat_map(|experiment| &experiment.periods[0].changes) {
        network[change.target].initial.iter_mut().for_each(|initial| initial.span = change.value.span);
    }
    conditions.add_changes(network, &periods);
    conditions
}

/// The solver's clock always starts at 0. This makes formulas add a new variable to it, which it returns.
fn shift_time(network: &mut Network) -> Var {
    let zero = Formula { expr: Expr::ZERO, span: Span::default() };
    let start = network.add_initial("start_time".to_owned(), zero);
    for formula in network.formulas_mut() {
        formula.expr = formula.expr.replace(&mut |e| (*e == Expr::Time).then(|| Expr::Time + start.into()));
    }
    start
}

/// Each period's start and its changes, in which the time is a number.
fn periods(experiment: &Experiment, start_time: Option<Var>, is_timed: Var) -> Vec<(f64, Changes)> {
    let periods = experiment.periods.iter().map(|period| {
        let time = Expr::Number(if period.start.is_finite() { period.start } else { 0.0 });
        let at_time = |expr: &Expr| expr.replace(&mut |e| (*e == Expr::Time).then(|| time.clone()));
        let mut changes = Changes::from_iter(
            period.changes.iter().map(|change| (change.target, at_time(&change.value.expr))),
        );
        if period.start <= experiment.start() {
            changes.extend(start_time.map(|var| (var, time.clone())));
            changes.insert(is_timed, Expr::Number(period.start.is_finite().into()));
        }
        (period.start, changes)
    });
    periods.collect()
}

/// Multiplies the rate of change of `var` by `factor`.
pub fn scale_rate(network: &mut Network, var: Var, factor: Var) {
    let (name, span) = (format!("{}_factor", network[var].name), network[var].span);
    if let Law::Rate(rate) = &mut network[var].law {
        rate.expr = Expr::product([factor.into(), rate.expr.clone()]);
    } else if let Some(index) = network.species.iter().position(|species| species.amount == var) {
        let factors = network.species[index].conversion_factor.into_iter().chain([factor]).map(Expr::from);
        let product = add_rule(network, name, Formula { expr: Expr::product(factors), span });
        network.species[index].conversion_factor = Some(product);
    }
}

/// The index of `item` in `list`, to which it is added if it is new.
fn index_in(list: &mut Vec<Expr>, item: Expr) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// The formula that `choice` selects, counting from 1, or `otherwise`.
fn choose(choice: &Expr, formulas: Vec<Expr>, otherwise: Expr) -> Expr {
    formulas.into_iter().enumerate().fold(otherwise, |others, (index, formula)| {
        Expr::choose(Expr::binary(Op::Eq, choice.clone(), Expr::Number((index + 1) as f64)), formula, others)
    })
}

/// The model's own initial value of `var`, in a form that does not read the other half of a species.
fn own_initial_value(network: &Network, var: Var) -> Expr {
    let start = |var: Var| network[var].start().map_or(Expr::Number(f64::NAN), |start| start.expr.clone());
    let other = network.species_of(var).map(|s| if var == s.amount { s.concentration } else { s.amount });
    start(var).replace(&mut |part| other.filter(|&other| *part == other.into()).map(start))
}

impl Conditions {
    /// `first` has the first period of each experiment.
    fn add_initial_values(&mut self, network: &mut Network, estimated: &[Var], first: &[&Changes]) {
        let mut targets = Changes::new();
        first.iter().for_each(|&changes| targets.extend(changes.clone()));
        for &target in targets.keys().filter(|&target| first.iter().all(|own| own.contains_key(target))) {
            network.set_initial(target, Formula { expr: Expr::ZERO, span: network[target].span });
        }
        self.warnings = inputs::assume_missing(network);
        let original = network.clone();
        let values = original.initial_values();
        let is_varied = varied(&original, &Vec::from_iter(estimated.iter().chain(targets.keys()).copied()));
        let binding = |expr: &Expr| match estimated.iter().position(|&var| *expr == var.into()) {
            Some(index) => Some(Binding::Parameter(index)),
            None if expr.vars().iter().any(|var| is_varied[var.0]) => None,
            None => {
                Some(expr.value(&|var| values[var.0])).filter(|value| !value.is_nan()).map(Binding::Number)
            }
        };
        for &target in targets.keys() {
            let (own, span) = (own_initial_value(&original, target), network[target].span);
            let (mut formulas, mut bindings, mut choices) = (Vec::new(), Vec::new(), Vec::new());
            for expr in first.iter().map(|changes| changes.get(&target).unwrap_or(&own)) {
                let binding = binding(expr);
                let choice = if binding.is_some() { 0 } else { 1 + index_in(&mut formulas, expr.clone()) };
                choices.push(Binding::Number(choice as f64));
                bindings.push(binding.unwrap_or(Binding::Number(0.0)));
            }
            if formulas.is_empty() {
                self.bind(network, target, &bindings, estimated);
                continue;
            }
            let expr = if choices.iter().all(|&choice| choice == Binding::Number(1.0)) {
                formulas.remove(0)
            } else {
                let [choice, given] =
                    [("which_formula", choices), ("if_no_formula", bindings)].map(|(what, bindings)| {
                        let name = format!("{}_{what}", network[target].name.trim_matches(['[', ']']));
                        let var = network.add_initial(name, Formula { expr: Expr::ZERO, span });
                        self.bind(network, var, &bindings, estimated);
                        Expr::from(var)
                    });
                choose(&choice, formulas, given)
            };
            network.set_initial(target, Formula { expr, span });
        }
    }

    /// Gives `var` an initial value for each experiment. It becomes an input unless all are the same number.
    fn bind(&mut self, network: &mut Network, var: Var, bindings: &[Binding], estimated: &[Var]) {
        let (default, is_input) = match bindings[0] {
            Binding::Number(number) => (number, bindings.iter().any(|&other| other != bindings[0])),
            Binding::Parameter(index) => {
                (own_initial_value(network, estimated[index]).value(&|_| f64::NAN), true)
            }
        };
        network.set_initial(var, Formula { expr: Expr::Number(default), span: network[var].span });
        if is_input {
            self.inputs.push(var);
            self.setups.iter_mut().zip(bindings).for_each(|(setup, &binding)| setup.inputs.push(binding));
        }
    }

    /// Adds the event that makes the changes of all periods but the first.
    fn add_changes(&mut self, network: &mut Network, periods: &[Vec<(f64, Changes)>]) {
        let later = || {
            periods.iter().enumerate().flat_map(|(index, own)| own[1..].iter().map(move |one| (index, one)))
        };
        let mut is_set = event_targets(network);
        later().flat_map(|(_, period)| period.1.keys()).for_each(|target| is_set[target.0] = true);
        keep_amounts(network, is_set);

        // For each target, the distinct formulas with their numbers taken out, and the most numbers in one.
        let mut shapes: BTreeMap<Var, (Vec<Expr>, usize)> = BTreeMap::new();
        let mut executions = Vec::new();
        for (experiment, (time, changes)) in later().filter(|(_, period)| !period.1.is_empty()) {
            let mut numbers_of_target = HashMap::new();
            for (target, expr) in of_stored_values(network, changes) {
                let mut numbers = vec![0.0];
                let shape = expr.replace(&mut |part| {
                    let Expr::Number(number) = part else { return None };
                    numbers.push(*number);
                    Some(argument(numbers.len() - 1))
                });
                let (known, length) = shapes.entry(target).or_default();
                numbers[0] = (1 + index_in(known, shape)) as f64;
                *length = numbers.len().max(*length);
                numbers_of_target.insert(target, numbers);
            }
            executions.push((experiment, *time, numbers_of_target));
        }
        for (experiment, time, mut numbers_of_target) in executions {
            let mut numbers = Vec::new();
            for (target, &(_, length)) in &shapes {
                let end = numbers.len() + length;
                numbers.extend(numbers_of_target.remove(target).unwrap_or_default());
                numbers.resize(end, 0.0);
            }
            self.setups[experiment].changes.push((time, numbers));
        }
        let (mut assignments, mut first) = (Vec::new(), 0);
        for (target, (known, length)) in shapes {
            let expr = choose(&argument(0), known, target.into()).replace(&mut |part| match part {
                Expr::Apply(Op::Argument(index), _) => Some(argument(first + index)),
                _ => None,
            });
            assignments.push(Assignment {
                target,
                value: Formula { expr, span: network[target].span },
                factor: None,
            });
            first += length;
        }
        if !assignments.is_empty() {
            network.events.push(Event::scheduled("the conditions".to_owned(), Span::default(), assignments));
        }
    }
}

fn argument(index: usize) -> Expr {
    Expr::Apply(Op::Argument(index), Vec::new())
}

/// What a later period does to the variables that a run stores. A species stores either its amount or its concentration,
/// and keeps its concentration in a compartment that is resized, unless its id means its amount.
fn of_stored_values(network: &Network, changes: &Changes) -> Changes {
    let mut stored = changes.clone();
    let mut sizes = HashMap::new();
    for species in network.species.iter().filter(|species| network.own_rule(species.amount).is_none()) {
        let compartment = species.compartment;
        let size = sizes.entry(compartment).or_insert_with(|| value_after(network, compartment, changes));
        let is_resized = size.is_some() && !species.only_substance;
        let size = size.clone().unwrap_or(compartment.into());
        let (amount, concentration) = (stored.remove(&species.amount), stored.remove(&species.concentration));
        stored.extend(if network[species.amount].rule().is_some() {
            concentration.or(amount.map(|amount| amount / size)).map(|value| (species.concentration, value))
        } else {
            let concentration = concentration.or(is_resized.then(|| species.concentration.into()));
            amount.or(concentration.map(|value| value * size)).map(|value| (species.amount, value))
        });
    }
    stored
}

/// The value of `var` once the changes are made, in terms of the state before them. None if they leave it alone.
fn value_after(network: &Network, var: Var, changes: &Changes) -> Option<Expr> {
    let mut after: HashMap<Var, Expr> = HashMap::new();
    for read in network.rule_order([var]).sorted {
        let rule =
            network[read].rule().filter(|rule| rule.expr.vars().iter().any(|var| after.contains_key(var)));
        let updated = rule.map(|rule| {
            rule.expr
                .replace(&mut |part| if let Expr::Var(var) = part { after.get(var).cloned() } else { None })
        });
        after.extend(changes.get(&read).cloned().or(updated).map(|value| (read, value)));
    }
    after.remove(&var)
}
