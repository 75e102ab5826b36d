//! Finds the variables and the estimated parameters on which a run's outputs depend.
//!
//! A value that is the same number at all times and for all parameter vectors is *known*. A condition often makes a factor
//! 0, and with it whole pathways, so dependencies are followed through what remains of each formula once the known values
//! are put in.

use std::fmt::Write;

use super::{Binding, Setup};
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Assignment, Event, Formula, Law, Network};

/// What changes each variable of a network.
pub struct Dependencies<'a> {
    network: &'a Network,
    inputs: &'a [Var],
    /// For each variable, the terms of its rate of change.
    terms: Vec<Vec<Expr>>,
    /// For each variable, the assignments that events make to it.
    assignments: Vec<Vec<(&'a Event, &'a Assignment)>>,
    /// The variables that algebraic rules and fast reactions tie to one another. They are always needed.
    coupled: Vec<Var>,
    /// The variables in the order of their initial values, and in the order of their rules.
    orders: [Vec<Var>; 2],
}

/// The two values of a variable that something may depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Start = 0,
    Always = 1,
}

pub struct Needs {
    /// For each moment and variable, whether its value is needed and not known.
    is_needed: [Vec<bool>; 2],
    /// The entries of the parameter vector that are needed, in order.
    pub parameters: Vec<usize>,
    /// All the formulas that are needed, written out. Runs that agree in this have the same outputs.
    pub system: String,
}

impl<'a> Dependencies<'a> {
    pub fn new(network: &'a Network, inputs: &'a [Var]) -> Self {
        let rates = network.variables.iter().map(|variable| match &variable.law {
            Law::Rate(rate) => vec![rate.expr.clone()],
            _ => Vec::new(),
        });
        let mut terms = Vec::from_iter(rates);
        let mut coupled = Vec::from_iter(network.algebraic_rules.iter().flat_map(|rule| rule.expr.vars()));
        for reaction in &network.reactions {
            for participant in reaction.reactants.iter().chain(&reaction.products) {
                let species = &network.species[participant.species];
                let factors = species.conversion_factor.into_iter().chain([reaction.rate]).map(Expr::from);
                let term = Expr::product(factors.chain([participant.stoichiometry.clone()]));
                terms[species.amount.0].extend((!species.boundary).then_some(term));
                coupled.extend(reaction.fast.then_some(species.amount));
            }
        }
        let mut assignments = vec![Vec::new(); terms.len()];
        for event in &network.events {
            event.assignments.iter().for_each(|one| assignments[one.target.0].push((event, one)));
        }
        let orders =
            [network.initial_order(network.vars()).sorted, network.rule_order(network.vars()).sorted];
        Self { network, inputs, terms, assignments, coupled: network.rule_order(coupled).sorted, orders }
    }

    /// The variables whose steady values reach the outputs of a run that has these `needs`, and whose clock starts at `start`.
    pub fn carried_over(&self, setup: &Setup, start: f64, needs: &Needs) -> Vec<Var> {
        let numbers = setup.changes.first().filter(|change| change.0 == start).map(|change| &change.1);
        let unknown = vec![None; self.terms.len()];
        let read = needs.over_time().filter(|&var| self.network[var].rule().is_none()).flat_map(|var| {
            let change = self.assignments[var.0].iter().find(|(event, _)| event.is_scheduled).zip(numbers);
            change
                .map_or(vec![var], |((_, one), numbers)| remainder(&one.value.expr, &unknown, numbers).vars())
        });
        // The triggers keep the values that they have at the steady state.
        let triggers = self.network.triggered_events().iter().flat_map(|event| event.trigger.expr.vars());
        let read = read.chain(triggers.filter(|var| needs.is_needed[Moment::Always as usize][var.0]));
        self.network.rule_order(read).sorted.into_iter().filter(|&var| self.evolves(var)).collect()
    }

    /// The variables that conditions set, and on which no variable in `carried_over` depends.
    pub fn set_afresh(&self, carried_over: &[Var]) -> Vec<Var> {
        let [_, is_needed] = self.in_any_run(carried_over).is_needed;
        let is_set = |var: &Var| self.assignments[var.0].iter().any(|(event, _)| event.is_scheduled);
        self.network
            .vars()
            .filter(|var| !is_needed[var.0] && !self.terms[var.0].is_empty())
            .filter(is_set)
            .collect()
    }

    /// Whether a variable can change in a run that has no changes of conditions.
    fn evolves(&self, var: Var) -> bool {
        !self.terms[var.0].is_empty()
            || self.assignments[var.0].iter().any(|(event, _)| !event.is_scheduled)
            || self.coupled.contains(&var)
    }

    pub fn in_any_run(&self, outputs: &[Var]) -> Needs {
        Search::new(self, None).follow(outputs)
    }

    pub fn in_run(&self, setup: &Setup, outputs: &[Var]) -> Needs {
        Search::new(self, Some(setup)).follow(outputs)
    }
}

struct Search<'a> {
    of: &'a Dependencies<'a>,
    /// None stands for any run.
    setup: Option<&'a Setup>,
    /// For each moment and variable, its value if that is known.
    known: [Vec<Option<f64>>; 2],
}

impl<'a> Search<'a> {
    fn new(of: &'a Dependencies, setup: Option<&'a Setup>) -> Self {
        let mut known = vec![None; of.terms.len()];
        for &var in of.orders[0].iter().filter(|var| !of.coupled.contains(var)) {
            known[var.0] = match of.inputs.iter().position(|&input| input == var) {
                Some(place) => setup.and_then(|setup| match setup.inputs[place] {
                    Binding::Number(number) => Some(number),
                    Binding::Parameter(_) => None,
                }),
                None => {
                    of.network[var].start().and_then(|start| number(&remainder(&start.expr, &known, &[])))
                }
            };
        }
        // Every variable is taken to keep its initial value, until something is found that changes it.
        let mut this = Self { of, setup, known: [known.clone(), known] };
        let mut has_lost_one = true;
        while std::mem::take(&mut has_lost_one) {
            for &var in &of.orders[1] {
                if this.known[1][var.0].is_some_and(|value| !this.keeps(var, value)) {
                    this.known[1][var.0] = None;
                    has_lost_one = true;
                }
            }
        }
        this
    }

    fn remainder(&self, expr: &Expr) -> Expr {
        remainder(expr, &self.known[1], &[])
    }

    /// Whether nothing moves `var` from `value`, if all the values that are known so far stay as they are.
    fn keeps(&self, var: Var, value: f64) -> bool {
        if let Some(rule) = self.of.network[var].rule() {
            return number(&self.remainder(&rule.expr)) == Some(value);
        }
        self.of.terms[var.0].iter().all(|term| number(&self.remainder(term)) == Some(0.0))
            && self.assigned(var).iter().all(|(_, assigned)| number(assigned) == Some(value))
    }

    /// What remains of each value that is assigned to `var`, after the formulas that say when.
    fn assigned(&self, var: Var) -> Vec<(Vec<Expr>, Expr)> {
        let mut all = Vec::new();
        for (event, Assignment { value, factor, .. }) in &self.of.assignments[var.0] {
            let value = Expr::fold(Op::Mul, factor.iter().chain([&value.expr]).cloned());
            if let Some(setup) = self.setup.filter(|_| event.is_scheduled) {
                let made = (setup.changes.iter()).map(|(time, numbers)| {
                    (vec![Expr::Number(*time)], remainder(&value, &self.known[1], numbers))
                });
                all.extend(made.filter(|change| change.1 != var.into()));
            } else {
                let timing = [&event.trigger].into_iter().chain(&event.delay).chain(&event.priority);
                all.push((
                    timing.map(|formula| self.remainder(&formula.expr)).collect(),
                    self.remainder(&value),
                ));
            }
        }
        all
    }

    fn follow(&self, outputs: &[Var]) -> Needs {
        let Dependencies { network, inputs, terms, coupled, .. } = self.of;
        let none = vec![false; terms.len()];
        let mut needs =
            Needs { is_needed: [none.clone(), none], parameters: Vec::new(), system: String::new() };
        let mut pending = Vec::from_iter(outputs.iter().chain(coupled).map(|&var| (Moment::Always, var)));
        while let Some((moment, var)) = pending.pop() {
            if let Some(value) = self.known[moment as usize][var.0] {
                let _ = write!(needs.system, "{value:?};");
                continue;
            }
            if std::mem::replace(&mut needs.is_needed[moment as usize][var.0], true) {
                continue;
            }
            let mut formulas = Vec::new();
            match (moment, network[var].rule()) {
                (Moment::Start, _) => match inputs.iter().position(|&input| input == var) {
                    Some(place) => {
                        let binding = self.setup.map(|setup| setup.inputs[place]);
                        if let Some(Binding::Parameter(index)) = binding {
                            needs.parameters.push(index);
                        }
                        // A number counts too: one that an algebraic rule or a fast reaction reads is never known.
                        let _ = write!(needs.system, "{binding:?};");
                    }
                    None => {
                        formulas.extend(network[var].start().map(|f| remainder(&f.expr, &self.known[0], &[])))
                    }
                },
                (Moment::Always, Some(rule)) => formulas.push(self.remainder(&rule.expr)),
                (Moment::Always, None) => {
                    pending.push((Moment::Start, var));
                    formulas.extend(terms[var.0].iter().map(|term| self.remainder(term)));
                    for (timing, value) in self.assigned(var) {
                        formulas.extend(timing.into_iter().chain([value]));
                    }
                }
            }
            let _ = write!(needs.system, "{formulas:?};");
            for formula in &formulas {
                let reads_course = formula.uses(Op::RateOf) || formula.reads_past();
                for read in formula.vars() {
                    pending.push((moment, read));
                    pending.extend(reads_course.then_some((Moment::Always, read)));
                }
            }
        }
        needs.parameters.sort_unstable();
        needs.parameters.dedup();
        needs
    }
}

fn number(expr: &Expr) -> Option<f64> {
    if let Expr::Number(number) = expr { Some(*number) } else { None }
}

/// What remains of a formula with the `known` values of variables, and with any `numbers` of a change.
fn remainder(expr: &Expr, known: &[Option<f64>], numbers: &[f64]) -> Expr {
    let (op, operands) = match expr {
        Expr::Var(var) => return known[var.0].map_or(expr.clone(), Expr::Number),
        Expr::Bool(truth) => return Expr::Number(f64::from(*truth)),
        Expr::Apply(Op::Argument(index), _) => {
            return numbers.get(*index).map_or(expr.clone(), |&n| Expr::Number(n));
        }
        Expr::Apply(op, operands) if !matches!(op, Op::RateOf | Op::Delay) => (*op, operands),
        _ => return expr.clone(),
    };
    let mut operands = Vec::from_iter(operands.iter().map(|operand| remainder(operand, known, numbers)));
    match (op, &operands[..]) {
        (Op::Mul, factors) if factors.contains(&Expr::ZERO) => Expr::ZERO,
        (Op::Div, [numerator, _]) if *numerator == Expr::ZERO => Expr::ZERO,
        (Op::If, &[Expr::Number(condition), ..]) => {
            operands.swap_remove(if condition != 0.0 { 1 } else { 2 })
        }
        (Op::If, [_, then, otherwise]) if then == otherwise => operands.swap_remove(1),
        _ => {
            let is_decided = operands.iter().all(|operand| number(operand).is_some());
            let expr = Expr::Apply(op, operands);
            let value = if is_decided { expr.value(&|_| f64::NAN) } else { f64::NAN };
            if value.is_nan() { expr } else { Expr::Number(value) }
        }
    }
}

impl Needs {
    pub fn has_initial_value(&self, var: Var) -> bool {
        self.is_needed[Moment::Start as usize][var.0]
    }

    /// The variables whose time courses are needed.
    fn over_time(&self) -> impl Iterator<Item = Var> {
        let is_needed = &self.is_needed[Moment::Always as usize];
        (0..is_needed.len()).filter(|&index| is_needed[index]).map(Var)
    }

    /// Turns each variable that is not needed into a constant, such as a species that only collects a product and is not
    /// observed.
    pub fn prune(&self, network: &mut Network) {
        let (values, is_needed) = (network.initial_values(), &self.is_needed[Moment::Always as usize]);
        for var in network.vars() {
            let variable = &mut network[var];
            if !is_needed[var.0] && matches!(variable.law, Law::Rate(_)) {
                variable.law = Law::Held;
            }
            if let Some(Formula { expr, .. }) = &mut variable.initial
                && !self.has_initial_value(var)
                && !is_needed[var.0]
            {
                *expr = Expr::Number(values[var.0]);
            }
        }
        network.species.iter_mut().for_each(|species| species.boundary |= !is_needed[species.amount.0]);
        network.events.retain_mut(|event| {
            event.assignments.retain(|assignment| is_needed[assignment.target.0]);
            !event.assignments.is_empty()
        });
    }
}
