//! Lines of C++ for a network's constants, initial values and rules.

use std::cell::Cell;

use super::quantities::{Kind, Quantities};
use crate::diagnostic::{Failure, Result, Source, Span};
use crate::emit::names::{Namer, comment};
use crate::emit::print::{Printer, literal};
use crate::model::expr::{Expr, Var};
use crate::model::order;
use crate::model::reactions::Role;

/// Each emitted function repeats the rules that it needs. This limits the total number of repeated terms.
const MAX_RULE_TERMS: usize = 10_000_000;

/// How a formula reaches the state.
#[derive(Clone, Copy)]
pub enum Access {
    /// Through parameters or locals with the model's names.
    Named,
    /// Like `Named`, in a function that takes numbers of any type.
    Generic,
    /// As `x[at::name]`.
    Slots,
}

/// A titled group of slots in the emitted `at::` enumeration.
#[derive(serde::Serialize)]
pub struct Section {
    title: &'static str,
    names: Vec<String>,
}

pub struct Code<'a> {
    pub quantities: &'a Quantities,
    source: &'a Source,
    names: Vec<String>,
    /// For each variable, whether any code has named it so far.
    is_named: Vec<Cell<bool>>,
    rule_terms: Cell<usize>,
}

impl<'a> Code<'a> {
    pub fn new(quantities: &'a Quantities, source: &'a Source, mut namer: Namer) -> Self {
        let network = &quantities.network;
        if !network.measuring.is_empty() {
            super::measures::RESERVED_NAMES.split_whitespace().for_each(|name| drop(namer.name(name)));
        }
        // The modeller's own ids get first choice.
        let mut vars: Vec<Var> = network.vars().collect();
        tiny_sort::stable::sort_by_key(&mut vars, |&var| {
            matches!(network[var].role, Role::Concentration | Role::LocalParameter)
        });
        let mut names = vec![String::new(); vars.len()];
        for var in vars {
            let suffix = if network[var].role == Role::Concentration { "_conc" } else { "" };
            names[var.0] = namer.name(&format!("{}{suffix}", network[var].name));
        }
        let is_named = vec![Cell::new(false); names.len()];
        Self { quantities, source, names, is_named, rule_terms: Cell::new(0) }
    }

    pub fn name(&self, var: Var) -> &str {
        self.is_named[var.0].set(true);
        &self.names[var.0]
    }

    pub fn slot(&self, var: Var) -> String {
        format!("at::{}", self.name(var))
    }

    pub fn line(&self, span: Span) -> String {
        if span == Span::default() { "added by Cytoforge".to_owned() } else { self.source.place(span) }
    }

    /// A channel's reaction, line and equation, for a comment.
    pub fn describe_channel(&self, reaction: Var, equation: &str) -> String {
        let reaction = &self.quantities.network[reaction];
        comment(&format!("{}, {}: {equation}", reaction.name, self.line(reaction.span)))
    }

    /// The entries of a row for what one firing adds to the counts.
    pub fn changes(&self, changes: &[(Var, f64)]) -> String {
        let entries = changes.iter().map(|&(var, delta)| {
            let delta = if delta.fract() == 0.0 && delta.abs() < 1e7 {
                format!("{delta:+}")
            } else {
                format!("{delta:+?}")
            };
            format!("{{{delta}, {}}}", self.slot(var))
        });
        entries.collect::<Vec<_>>().join(", ")
    }

    pub fn sections(&self, all: impl IntoIterator<Item = (&'static str, Vec<Var>)>) -> Vec<Section> {
        let used = all.into_iter().filter(|(_, vars)| !vars.is_empty());
        used.map(|(title, vars)| Section {
            title,
            names: vars.iter().map(|&var| self.name(var).to_owned()).collect(),
        })
        .collect()
    }

    fn var(&self, var: Var, access: Access) -> String {
        let value = self.quantities.value(var);
        match (self.quantities.kind(var), access) {
            // Infinity and NaN have no `constexpr` definition, so they are written in place.
            (Kind::Constant, _) if !value.is_finite() => literal(value),
            (Kind::State, Access::Slots) => format!("x[{}]", self.slot(var)),
            _ => self.name(var).to_owned(),
        }
    }

    pub fn number(&self, expr: &Expr, access: Access) -> String {
        Printer { var: &|var| self.var(var, access), time: "time" }.number(expr)
    }

    pub fn truth(&self, expr: &Expr, access: Access) -> String {
        Printer { var: &|var| self.var(var, access), time: "time" }.truth(expr)
    }

    /// The definitions of the constants. A constant stays a formula if C++ can evaluate it at compile time,
    /// so that a hand edit of one constant reaches those derived from it.
    pub fn constants(&self) -> Vec<String> {
        self.definitions(&|_| true)
    }

    /// Like [`Self::constants`], but only the constants that the code so far has read, and the constants from which they
    /// are derived.
    pub fn constants_in_use(&self) -> Vec<String> {
        self.definitions(&|var| self.is_named[var.0].get())
    }

    /// `is_wanted` is asked about a constant only after every constant that reads it has been written.
    fn definitions(&self, is_wanted: &dyn Fn(Var) -> bool) -> Vec<String> {
        let Quantities { network, .. } = self.quantities;
        let order = network.initial_order(network.vars()).sorted.into_iter().rev();
        let constants = order.filter(|&var| self.quantities.kind(var) == Kind::Constant && is_wanted(var));
        let mut lines: Vec<_> = constants
            .filter_map(|var| {
                let value = Some(self.quantities.value(var)).filter(|value| value.is_finite())?;
                let (name, formula) = (self.name(var), &network[var].start()?.expr);
                let line = self.line(network[var].start()?.span);
                let text = self.number(formula, Access::Named);
                Some(match self.quantities.compile_time_value(formula) {
                    Some(_) => format!("constexpr double {name} = {text};  // {line}"),
                    None => format!(
                        "constexpr double {name} = {};  // {line}, worked out from {}",
                        literal(value),
                        comment(&text)
                    ),
                })
            })
            .collect();
        lines.reverse();
        lines.extend(self.tables());
        lines
    }

    fn tables(&self) -> impl Iterator<Item = String> {
        self.quantities.network.tables.iter().flat_map(|table| {
            let head = format!("CF_TABLE double {}[] = {{  // data of a long piecewise formula", table.name);
            let line = |values: &[f64]| {
                values.iter().fold("   ".to_owned(), |line, &v| line + " " + &literal(v) + ",")
            };
            std::iter::once(head).chain(table.values.chunks(8).map(line)).chain(["};".to_owned()])
        })
    }

    /// Definitions of locals with the initial values of `state` and of everything those values depend on.
    pub fn initial_locals(&self, state: &[Var], inputs: &[Var], time: &str) -> Vec<String> {
        let network = &self.quantities.network;
        let changing = |var: &Var| self.quantities.kind(*var) != Kind::Constant;
        let uses = |var: Var| {
            network[var].start().map_or(Vec::new(), |f| f.expr.vars().into_iter().filter(changing).collect())
        };
        let printer = Printer { var: &|var| self.var(var, Access::Named), time };
        let lines = order::sort(state.iter().copied(), uses).sorted.into_iter().map(|var| {
            let value = match (inputs.iter().position(|&input| input == var), network[var].start()) {
                (Some(place), _) => format!("inputs[{place}]"),
                (None, Some(formula)) => printer.number(&formula.expr),
                (None, None) => literal(f64::NAN),
            };
            let span = network[var].start().map_or(network[var].span, |formula| formula.span);
            format!("const double {} = {value};  // {}", self.name(var), self.line(span))
        });
        lines.collect()
    }

    /// Locals for the rules among `reads`.
    pub fn rule_locals(&self, reads: &[Var], access: Access) -> Result<Vec<String>> {
        self.rule_locals_as(reads, access, &|expr| self.number(expr, access))
    }

    /// Like [`Self::rule_locals`], with each rule's formula printed by `text`.
    pub fn rule_locals_as(
        &self,
        reads: &[Var],
        access: Access,
        text: &dyn Fn(&Expr) -> String,
    ) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for &var in reads {
            let Some(rule) = self.quantities.rule(var) else { continue };
            self.rule_terms.set(self.rule_terms.get() + rule.expr.size());
            if self.rule_terms.get() > MAX_RULE_TERMS {
                return Err(Failure::new(format!(
                    "written out for each formula that uses them, the model's rules pass the limit of {MAX_RULE_TERMS} terms"
                )));
            }
            // The time and the slots may be ranges or vector lanes, and not doubles.
            let is_double = self.quantities.kind(var) != Kind::TimedRule && matches!(access, Access::Named);
            let kind = if is_double { "double" } else { "auto" };
            let (value, line) = (text(&rule.expr), self.line(rule.span));
            lines.push(format!("const {kind} {} = {value};  // {line}", self.name(var)));
        }
        Ok(lines)
    }
}
