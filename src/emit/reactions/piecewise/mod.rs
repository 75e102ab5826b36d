//! Turns each long piecewise formula into table look-ups, so that a program's size grows with the number of
//! distinct formulas among the pieces, and not with the number of pieces.
//!
//! The conditions become a rule that gives the table row that applies. The rule is a `floor`, so the ODE
//! solver ends its steps where the row changes. Pieces that differ only in their constants share one formula,
//! which reads the constants from that row.

mod conditions;
mod sums;
mod tree;
mod values;

use std::collections::HashSet;
use std::sync::Arc;

use super::event_targets;
use super::quantities::Quantities;
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Function, MAX_IF_CHAIN, Op, Var};
use crate::model::reactions::{Formula, Law, Network, Role, Variable};
use crate::model::table::Table;
use conditions::Selector;

/// From this many pieces on, a segment that is scanned becomes a tree, although that ends more steps.
const MIN_SCANNED_PIECES_OF_TREE: usize = 128;

/// Whether a variable that the rates read is one of the rules that [`tabulate`] adds. A model's local parameters have none.
pub fn is_tabulated(variable: &Variable) -> bool {
    variable.role == Role::LocalParameter && variable.rule().is_some()
}

/// `inputs` are the variables that a run takes as arguments. `is_integrated` says that the program solves ODEs.
pub fn tabulate(network: &mut Network, inputs: &[Var], is_integrated: bool) {
    let has_long = |expr: &Expr, network: &Network| {
        expr.any(&|part| Pieces::of(part).is_some() || sums::is_long_sum(part, network))
    };
    if !network
        .formulas()
        .map(|formula| &formula.expr)
        .chain(stoichiometries(network))
        .any(|expr| has_long(expr, network))
    {
        return;
    }
    let mut builder = Builder::new(network, inputs, is_integrated);
    for formula in network.formulas_mut() {
        if has_long(&formula.expr, &builder.quantities.network) {
            formula.expr = builder.rewrite(&formula.expr, formula.span);
        }
    }
    for reaction in &mut network.reactions {
        let span = network.variables[reaction.rate.0].span;
        for participant in reaction.reactants.iter_mut().chain(&mut reaction.products) {
            participant.stoichiometry = builder.rewrite(&participant.stoichiometry, span);
        }
    }
    network.tables = builder.tables;
    for (rule, number) in builder.rules.into_iter().zip(1..) {
        // No SBML id has a space, so the name is unique. A local parameter is never a default column.
        let (name, role, span) = (format!("piecewise {number}"), Role::LocalParameter, rule.span);
        network.add(Variable { name, role, span, constant: false, initial: None, law: Law::Assigned(rule) });
    }
}

fn stoichiometries(network: &Network) -> impl Iterator<Item = &Expr> {
    let participants = network.reactions.iter().flat_map(|r| r.reactants.iter().chain(&r.products));
    participants.map(|participant| &participant.stoichiometry)
}

/// A variable added after `state_dependent` was computed is assumed to depend on the state.
fn may_depend_on_state(expr: &Expr, state_dependent: &[bool]) -> bool {
    expr.reads_past()
        || expr.any(&|e| matches!(e, Expr::Var(var) if state_dependent.get(var.0) != Some(&false)))
}

/// A long piecewise formula, whether it was written flat or with each `otherwise` holding the next piece.
struct Pieces<'e> {
    conditions: Vec<&'e Expr>,
    /// The value for each condition, and then the value where no condition holds.
    values: Vec<&'e Expr>,
}

impl<'e> Pieces<'e> {
    fn of(mut expr: &'e Expr) -> Option<Self> {
        let (mut conditions, mut values, mut comparisons) = (Vec::new(), Vec::new(), 0);
        while let Expr::Apply(Op::If | Op::Piecewise, operands) = expr {
            let (otherwise, pairs) = operands.split_last()?;
            for pair in pairs.chunks(2) {
                comparisons += conditions::count_comparisons(&pair[0]).max(1);
                conditions.push(&pair[0]);
                values.push(&pair[1]);
            }
            expr = otherwise;
        }
        values.push(expr);
        // Parts of the formula become assignment rules, which cannot contain random draws.
        let is_long =
            comparisons > MAX_IF_CHAIN && !conditions.iter().chain(&values).any(|part| part.is_random());
        is_long.then_some(Self { conditions, values })
    }
}

struct Builder {
    /// The quantities of the model before any formula is rewritten.
    quantities: Quantities,
    is_integrated: bool,
    /// For each variable of the model, whether it may change with the solution.
    state_dependent: Vec<bool>,
    tables: Vec<Arc<Table>>,
    /// New assignment rules, whose variables are numbered after the model's own.
    rules: Vec<Formula>,
}

impl Builder {
    fn new(network: &Network, inputs: &[Var], is_integrated: bool) -> Self {
        let solved: HashSet<Var> = network.algebraic_rules.iter().flat_map(|rule| rule.expr.vars()).collect();
        let mut state_dependent = vec![false; network.variables.len()];
        for var in network.rule_order(network.vars()).sorted {
            let Variable { role, constant, law, .. } = &network[var];
            state_dependent[var.0] = match law {
                Law::Assigned(rule) => may_depend_on_state(&rule.expr, &state_dependent),
                Law::Rate(_) => true,
                Law::Held => !constant && (*role == Role::Amount || solved.contains(&var)),
            };
        }
        // An initial assignment holds before time 0 too, where `delay` may read it.
        let reads_time = |&var: &Var| network[var].start().is_some_and(|f| f.expr.any(&|e| *e == Expr::Time));
        let unfixed: Vec<Var> = network.vars().filter(reads_time).chain(inputs.iter().copied()).collect();
        let assigned = event_targets(network);
        let quantities =
            Quantities::new(network.clone(), &unfixed, |var| assigned[var.0] || state_dependent[var.0]);
        Self { quantities, is_integrated, state_dependent, tables: Vec::new(), rules: Vec::new() }
    }

    fn rewrite(&mut self, expr: &Expr, span: Span) -> Expr {
        expr.replace(&mut |part| {
            if let Some(merged) = self.merge_switched_terms(part) {
                return Some(self.rewrite(&merged, span));
            }
            let Pieces { conditions, values } = Pieces::of(part)?;
            let [conditions, mut values]: [Vec<Expr>; 2] =
                [conditions, values].map(|all| all.into_iter().map(|e| self.rewrite(e, span)).collect());
            // Built from the last segment back, because the `otherwise` of each segment is the value of all
            // later pieces.
            let mut rest = values.pop()?;
            for segment in self.segments(&conditions).iter().rev() {
                let (conditions, mut values) =
                    (&conditions[segment.pieces.clone()], values.split_off(segment.pieces.start));
                let suits_tree = match segment.selector {
                    Selector::Key(_) => false,
                    Selector::Scan => conditions.len() >= MIN_SCANNED_PIECES_OF_TREE,
                    Selector::None => conditions.len() > MAX_IF_CHAIN / 2,
                };
                if suits_tree && self.is_integrated {
                    let otherwise = self.shallow(rest, span);
                    rest = self.tree(conditions, values, otherwise, span);
                } else if segment.selector == Selector::None {
                    for (condition, value) in conditions.iter().zip(values).rev() {
                        rest = Expr::choose(condition.clone(), value, self.shallow(rest, span));
                    }
                } else {
                    values.push(self.shallow(rest, span));
                    let (place, pieces) = self.select_row(segment, conditions);
                    let row = self.add_rule(Expr::call(Function::Floor, place), span);
                    rest = self.value_in(row, &pieces, &values);
                }
            }
            Some(rest)
        })
    }

    fn add_rule(&mut self, expr: Expr, span: Span) -> Var {
        self.rules.push(Formula { expr, span });
        Var(self.state_dependent.len() + self.rules.len() - 1)
    }

    /// `expr`, as a rule of its own if it nests deeply.
    fn shallow(&mut self, expr: Expr, span: Span) -> Expr {
        if expr.depth() > MAX_IF_CHAIN { self.add_rule(expr, span).into() } else { expr }
    }

    fn may_depend_on_state(&self, expr: &Expr) -> bool {
        may_depend_on_state(expr, &self.state_dependent)
    }

    /// The value of `expr`, if that is finite and never changes.
    fn constant(&self, expr: &Expr) -> Option<f64> {
        let is_new = |e: &Expr| matches!(e, Expr::Var(var) if var.0 >= self.state_dependent.len());
        let is_fixed = !expr.any(&is_new) && self.quantities.is_constant(expr);
        is_fixed.then(|| self.quantities.evaluate(expr)).filter(|value| value.is_finite())
    }

    /// `op` applied to a new table and `operand`.
    fn look_up(&mut self, op: Op, values: Vec<f64>, operand: Expr) -> Expr {
        let table = Arc::new(Table { name: format!("table_{}", self.tables.len() + 1), values });
        self.tables.push(table.clone());
        Expr::binary(op, Expr::Table(table), operand)
    }
}
