//! Settles all that an ODE program holds: its slots, and the jumps that its solver must find.

use std::collections::{HashMap, HashSet};

use super::lower::{Lowered, lower};
use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::emit::program::Method;
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::emit::reactions::{default_columns, event_targets};
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::reactions::{Formula, Law, Network, Species};

pub struct Plan {
    pub quantities: Quantities,
    pub method: Method,
    /// What is integrated. Unknowns of algebraic rules come last.
    pub unknowns: Vec<Var>,
    pub lowered: Lowered,
    /// State that only events or inputs set.
    pub values: Vec<Var>,
    /// Parts of the rates that jump with time alone. Each has a slot, so that a step never straddles a jump.
    pub locks: Vec<(Var, Formula)>,
    /// Parts of the rates that jump with the solution. Steps end where one of these does.
    pub conditions: Vec<Formula>,
    /// For each variable, whether it changes with the solution.
    moving: Vec<bool>,
    pub inputs: Vec<Var>,
    pub declared: usize,
    pub default_columns: Vec<Var>,
}

impl Plan {
    /// None after an error.
    pub fn new(
        mut network: Network,
        inputs: &[Var],
        method: Method,
        findings: &mut Findings,
    ) -> Option<Self> {
        let (declared, default_columns) =
            (network.variables.len(), default_columns(&network, Species::symbol));
        let lowered = lower(&mut network, findings);
        if findings.has_errors() {
            return None;
        }
        let assigned = event_targets(&network);
        // An initial assignment holds before time 0 too, where `delay` may read it.
        let has_a_past = |&var: &Var| {
            !lowered.delayed.is_empty()
                && network[var].start().is_some_and(|start| start.expr.any(&|e| *e == Expr::Time))
        };
        let unfixed: Vec<Var> = network.vars().filter(has_a_past).chain(inputs.iter().copied()).collect();
        let quantities =
            Quantities::new(network, &unfixed, |var| assigned[var.0] || Some(var) == lowered.slow);
        let network = &quantities.network;
        let (mut unknowns, values): (Vec<_>, Vec<_>) =
            (network.vars().filter(|&var| quantities.kind(var) == Kind::State))
                .partition(|&var| matches!(network[var].law, Law::Rate(_)));
        unknowns.sort_by_key(|var| lowered.implicit.contains(var));
        let mut moving = vec![false; network.variables.len()];
        for var in network.rule_order(network.vars()).sorted {
            moving[var.0] = match &network[var].law {
                Law::Assigned(rule) => is_moving(&rule.expr, &moving),
                law => matches!(law, Law::Rate(_)),
            };
        }
        let (locks, conditions) = (Vec::new(), Vec::new());
        let mut plan = Self {
            quantities,
            method,
            unknowns,
            lowered,
            values,
            locks,
            conditions,
            moving,
            inputs: inputs.to_vec(),
            declared,
            default_columns,
        };
        plan.check(findings);
        plan.find_jumps();
        Some(plan)
    }

    pub fn rate(&self, unknown: Var) -> &Expr {
        self.quantities.network[unknown].law.formula().map_or(&Expr::ZERO, |rate| &rate.expr)
    }

    pub fn rates(&self) -> impl Iterator<Item = &Expr> {
        self.unknowns.iter().map(|&unknown| self.rate(unknown))
    }

    pub fn is_moving(&self, expr: &Expr) -> bool {
        is_moving(expr, &self.moving)
    }

    pub fn slots(&self) -> Vec<Var> {
        self.unknowns
            .iter()
            .chain(&self.values)
            .chain(self.locks.iter().map(|lock| &lock.0))
            .copied()
            .collect()
    }

    pub fn fits_registers(&self) -> bool {
        self.unknowns.len() <= 12
    }

    pub fn has_implicit_steps(&self) -> bool {
        matches!(self.method, Method::Ode | Method::Rosenbrock) && !self.unknowns.is_empty()
    }

    fn check(&self, findings: &mut Findings) {
        let network = &self.quantities.network;
        let formulas = network.events.iter().flat_map(|event| event.formulas()).chain(&self.lowered.delayed);
        let factors = network
            .events
            .iter()
            .flat_map(|event| &event.assignments)
            .flat_map(|assignment| &assignment.factor);
        let read =
            self.rates().chain(formulas.map(|formula| &formula.expr)).chain(factors).flat_map(Expr::vars);
        self.quantities
            .require_values(read.chain(self.unknowns.iter().chain(&self.default_columns).copied()), findings);

        for var in network.initial_order(self.slots()).sorted {
            if let Some(start) = network[var].start().filter(|start| start.expr.reads_past()) {
                findings.push(
                    Diagnostic::error("an initial value that needs the `delay` function is not supported")
                        .at(start.span),
                );
            }
        }
        if self.lowered.slow.is_some() && matches!(self.method, Method::Euler | Method::Rk45) {
            let (what, span) = match network.reactions.iter().find(|reaction| reaction.fast) {
                Some(reaction) => (
                    format!("the fast reaction `{}`", network[reaction.rate].name),
                    network[reaction.rate].span,
                ),
                None => {
                    let unknown = &network[self.lowered.implicit[0]];
                    (
                        format!("the algebraic rule for `{}`", unknown.name),
                        unknown.law.formula().map_or(unknown.span, |rule| rule.span),
                    )
                }
            };
            findings.push(
                Diagnostic::error(format!("an explicit method cannot solve {what}"))
                    .at(span)
                    .help("use `--method ode` or `rosenbrock`"),
            );
        }
    }

    fn find_jumps(&mut self) {
        let read = self.quantities.reads(self.rates());
        let rules = read.into_iter().filter(|&var| self.quantities.rule(var).is_some());
        let mut known = Known::default();
        for var in rules.chain(self.unknowns.iter().copied()).collect::<Vec<_>>() {
            let Some(Formula { expr, span }) = self.quantities.network[var].law.formula().cloned() else {
                continue;
            };
            let locked = self.lock(&expr, span, &mut known);
            if let Law::Assigned(formula) | Law::Rate(formula) = &mut self.quantities.network[var].law {
                formula.expr = locked;
            }
        }
    }

    fn lock(&mut self, expr: &Expr, span: Span, known: &mut Known) -> Expr {
        expr.replace(&mut |part| {
            use Function::{Ceil, Floor, Trunc};
            let Expr::Apply(op, operands) = part else { return None };
            let jump = match op {
                Op::Rem => Expr::call(Trunc, operands[0].clone() / operands[1].clone()),
                Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Call(Floor | Ceil | Trunc) => {
                    part.clone()
                }
                _ => return None,
            };
            let key = format!("{jump:?}");
            if self.is_moving(&jump) {
                if known.conditions.insert(key) {
                    self.conditions.push(Formula { expr: jump, span });
                }
                return None;
            }
            if !self.quantities.is_timed(&jump) {
                return Some(part.clone());
            }
            let lock = *known.locks.entry(key).or_insert_with(|| {
                let lock = self.quantities.add(format!("switch_{}", self.locks.len() + 1), span, None);
                self.locks.push((lock, Formula { expr: jump, span }));
                lock
            });
            Some(if *op == Op::Rem {
                operands[0].clone() - operands[1].clone() * lock.into()
            } else {
                lock.into()
            })
        })
    }
}

/// The jumps found so far, by their printed form.
#[derive(Default)]
struct Known {
    locks: HashMap<String, Var>,
    conditions: HashSet<String>,
}

fn is_moving(expr: &Expr, moving: &[bool]) -> bool {
    expr.reads_past() || expr.any(&|e| matches!(e, Expr::Var(var) if moving.get(var.0) == Some(&true)))
}
