//! Splits a model's formulas into terms, and groups those into loops.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::super::plan::Plan;
use super::{initial, products, sharing};
use crate::diagnostic::Span;
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::emit::reactions::shapes::{self, Row, Shape};
use crate::emit::reactions::switches::is_costly;
use crate::model::expr::{Expr, Op, Var};

/// Joins a term and its factors and targets into one tree, which has one shape. No formula holds this operator by the
/// time that code is written.
const TUPLE: Op = Op::Piecewise;
/// Fewer terms of a shape than this are written out one by one.
const MIN_ROWS: usize = 3;
/// A rule that is a sum of more than this many terms is split into them.
pub const MAX_WHOLE_SUM: usize = 8;

/// What a variable is to the Jacobian.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    StateVariable,
    /// A rule that depends on state variables.
    Dependent,
    Independent,
}

pub struct Term {
    pub expr: Expr,
    /// Each target gains its factor times the term.
    pub targets: Vec<(Expr, Var)>,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Origin {
    /// The variable whose formula holds the term, if there is only one.
    pub owner: Option<Var>,
    pub span: Span,
    /// Whether the term is the value of `owner` itself, which has no other place.
    pub is_value: bool,
}

/// The terms of one shape.
pub struct Loop {
    pub shape: Shape,
    /// The origin of each row.
    pub origins: Vec<Origin>,
    /// The number of the table. A loop with one row has none.
    pub table: Option<usize>,
}

impl Loop {
    pub fn term(&self) -> &Expr {
        &self.shape.tree.operands()[0]
    }

    /// The factor of each target, and the target's column.
    pub fn targets(&self) -> impl Iterator<Item = (&Expr, usize)> {
        self.shape.tree.operands()[1..].chunks(2).map(|pair| (&pair[0], pair[1].vars()[0].0))
    }
}

/// The variable in a column of a row, or None if that operand is a constant.
pub fn variable(row: &Row, column: usize) -> Option<Var> {
    if let Expr::Var(var) = row.operands[column] { Some(var) } else { None }
}

/// A model's loops. In each list, a loop comes after those whose rules it reads.
pub struct Loops {
    pub(super) classes: Vec<Class>,
    /// The rules that have a place in the array `rules`. The rates need the first `rate_rules`.
    pub(super) stored: Vec<Var>,
    pub(super) rate_rules: usize,
    pub(super) rules: Vec<Loop>,
    /// The terms of the derivatives.
    pub(super) terms: Vec<Loop>,
    pub(super) denominators: Vec<Loop>,
    /// The rules that only output columns read. `costly_rules` has such rules that are compiled on demand.
    pub(super) column_rules: Vec<Loop>,
    pub(super) costly_rules: Vec<Loop>,
    pub(super) constants: Vec<Loop>,
    pub(super) initial: Vec<Loop>,
    /// The slots whose initial values no loop gives.
    pub(super) initial_by_name: Vec<Var>,
}

impl Loops {
    pub fn new(plan: &mut Plan) -> Self {
        sharing::extract_rules(plan);
        let (quantities, network) = (&plan.quantities, &plan.quantities.network);
        let declared = || (0..plan.declared).map(Var);
        let rules_of = |vars: Vec<Var>| vars.into_iter().filter(|&var| quantities.rule(var).is_some());
        let denominators = || plan.denominators.factors.iter();
        let roots = plan.rates().chain(denominators().map(|factor| &factor.expr));
        let rate_rules: Vec<Var> = rules_of(quantities.reads(roots)).collect();
        let mut is_for_rates = vec![false; network.variables.len()];
        rate_rules.iter().for_each(|var| is_for_rates[var.0] = true);
        let others: Vec<Expr> = declared().filter(|var| !is_for_rates[var.0]).map(Expr::from).collect();
        let column_rules: Vec<Var> =
            rules_of(quantities.reads(&others)).filter(|var| !is_for_rates[var.0]).collect();

        let mut sums = Vec::new();
        for &var in &plan.state_variables {
            split(quantities, plan.rate(var), Expr::ONE, &mut |factor, expr| sums.push((var, factor, expr)));
        }
        // A rule that only the derivatives read, and only as a term, is evaluated where it is added to them.
        let mut is_read = vec![false; network.variables.len()];
        let formulas = rate_rules.iter().chain(&column_rules).filter_map(|&var| quantities.rule(var));
        let compound = sums.iter().map(|sum| sum.2).filter(|expr| !matches!(expr, Expr::Var(_)));
        for expr in formulas.chain(denominators()).map(|formula| &formula.expr).chain(compound) {
            expr.vars().into_iter().for_each(|var| is_read[var.0] = true);
        }
        let (mut terms, mut of_rules) = (Vec::new(), BTreeMap::<Var, Vec<_>>::new());
        for (target, factor, expr) in sums {
            match expr {
                Expr::Var(var) if is_for_rates[var.0] && !is_read[var.0] => {
                    of_rules.entry(*var).or_default().push((factor, target));
                }
                _ => terms.push(Term::of(
                    quantities,
                    target,
                    products::normalise(quantities, expr),
                    vec![(factor, target)],
                )),
            }
        }
        plan.terms = of_rules.keys().copied().collect();
        terms.extend(of_rules.into_iter().filter_map(|(var, targets)| {
            let term = Term::of(
                quantities,
                var,
                products::normalise(quantities, &quantities.rule(var)?.expr),
                targets,
            );
            Some(Term { origin: Origin { is_value: true, ..term.origin }, ..term })
        }));

        let mut grouper = Grouper { quantities, classes: classes(plan, &rate_rules), tables: 0 };
        let (initial, initial_by_name) = initial::terms(plan);
        let rate_rules: Vec<Var> = rate_rules.into_iter().filter(|var| is_read[var.0]).collect();
        let (costly_rules, column_rules): (Vec<_>, Vec<_>) =
            column_rules.into_iter().partition(|&var| is_costly(quantities, var));
        let constants = declared().filter(|&var| quantities.kind(var) == Kind::Constant).map(|var| Term {
            expr: var.into(),
            targets: Vec::new(),
            origin: Origin { owner: Some(var), span: network[var].span, is_value: true },
        });
        let denominators = denominators().map(|factor| Term {
            expr: products::normalise(quantities, &factor.expr),
            targets: Vec::new(),
            origin: Origin { owner: None, span: factor.span, is_value: false },
        });
        Self {
            initial: grouper.group(initial),
            initial_by_name,
            rules: grouper.group_rules(&rate_rules),
            terms: grouper.group(terms),
            denominators: grouper.group(denominators.collect()),
            column_rules: grouper.group_rules(&column_rules),
            costly_rules: grouper.group_rules(&costly_rules),
            constants: grouper.group(constants.collect()),
            rate_rules: rate_rules.len(),
            stored: [rate_rules, column_rules, costly_rules].concat(),
            classes: grouper.classes,
        }
    }
}

impl Term {
    /// A term in the formula of `owner`. Its targets are put in an order that like reactions share.
    fn of(quantities: &Quantities, owner: Var, expr: Expr, mut targets: Vec<(Expr, Var)>) -> Self {
        if targets.len() > 1 {
            let operands = expr.vars();
            targets.sort_by_cached_key(|(factor, target)| {
                let place = operands.iter().position(|operand| operand == target);
                (place.unwrap_or(usize::MAX), quantities.evaluate(factor) > 0.0)
            });
        }
        let variable = &quantities.network[owner];
        let span = variable.law.formula().map_or(variable.span, |formula| formula.span);
        Self { expr, targets, origin: Origin { owner: Some(owner), span, is_value: false } }
    }
}

/// Calls `add` with each term of a sum, and the term's constant factor.
fn split<'a>(quantities: &Quantities, sum: &'a Expr, sign: Expr, add: &mut impl FnMut(Expr, &'a Expr)) {
    let negated = || Expr::Number(-quantities.evaluate(&sign));
    let is_factor = |expr: &Expr| quantities.compile_time_value(expr).is_some();
    match sum {
        Expr::Apply(Op::Add, terms) => {
            terms.iter().for_each(|term| split(quantities, term, sign.clone(), add))
        }
        Expr::Apply(Op::Sub, terms) => {
            split(quantities, &terms[0], sign.clone(), add);
            split(quantities, &terms[1], negated(), add);
        }
        Expr::Apply(Op::Neg, term) => split(quantities, &term[0], negated(), add),
        Expr::Apply(Op::Mul, all) => match &all[..] {
            [factors @ .., last @ Expr::Var(_)] if factors.iter().all(is_factor) => {
                add(Expr::product(std::iter::once(sign).chain(factors.iter().cloned())), last)
            }
            _ => add(sign, sum),
        },
        _ => add(sign, sum),
    }
}

fn classes(plan: &Plan, rate_rules: &[Var]) -> Vec<Class> {
    let mut classes = vec![Class::Independent; plan.quantities.network.variables.len()];
    plan.state_variables.iter().for_each(|var| classes[var.0] = Class::StateVariable);
    for &var in rate_rules {
        let is_dependent = |e: &Expr| matches!(e, Expr::Var(read) if classes[read.0] != Class::Independent);
        if plan.quantities.rule(var).is_some_and(|rule| rule.expr.any(&is_dependent)) {
            classes[var.0] = Class::Dependent;
        }
    }
    classes
}

struct Grouper<'a> {
    quantities: &'a Quantities,
    classes: Vec<Class>,
    tables: usize,
}

impl Grouper<'_> {
    /// The loops for rules that are given in dependency order. Rules share a loop only if they are equally deep.
    fn group_rules(&mut self, rules: &[Var]) -> Vec<Loop> {
        let quantities = self.quantities;
        let (mut depths, mut levels) = (FxHashMap::<Var, usize>::default(), Vec::<Vec<(usize, Term)>>::new());
        for (var, expr) in rules.iter().filter_map(|&var| Some((var, &quantities.rule(var)?.expr))) {
            let depth =
                expr.vars().iter().filter_map(|read| depths.get(read)).max().map_or(0, |most| most + 1);
            depths.insert(var, depth);
            levels.resize_with(levels.len().max(depth + 1), Vec::new);
            let mut parts = Vec::new();
            split(quantities, expr, Expr::ONE, &mut |factor, part| parts.push((factor, part)));
            if parts.len() <= MAX_WHOLE_SUM {
                parts = vec![(Expr::ONE, expr)];
            }
            let term =
                |(factor, part): (Expr, &Expr)| Term::of(quantities, var, part.clone(), vec![(factor, var)]);
            levels[depth].extend(parts.into_iter().map(term).enumerate());
        }
        // The sums take turns, so that an addition need not wait for the one before it.
        levels.iter_mut().for_each(|terms| terms.sort_by_key(|term| term.0));
        levels
            .into_iter()
            .flat_map(|terms| self.group(terms.into_iter().map(|term| term.1).collect()))
            .collect()
    }

    fn group(&mut self, terms: Vec<Term>) -> Vec<Loop> {
        let tuple = |Term { expr, targets, origin }| {
            let has_targets = !targets.is_empty();
            let pairs = targets.into_iter().flat_map(|(factor, target)| [factor, Expr::from(target)]);
            (
                if has_targets {
                    Expr::Apply(TUPLE, std::iter::once(expr).chain(pairs).collect())
                } else {
                    expr
                },
                origin,
            )
        };
        let (tuples, origins): (Vec<_>, Vec<_>) = terms.into_iter().map(tuple).unzip();
        let mut loops = Vec::new();
        for mut shape in shapes::group_by(self.quantities, &|var| self.classes[var.0] as u8, &tuples) {
            if !matches!(shape.tree, Expr::Apply(TUPLE, _)) {
                shape.tree = Expr::unary(TUPLE, shape.tree);
            }
            let of_shape = |table, mut shape: Shape| {
                shape.tree = products::drop_ones(&shape, &shape.tree);
                Loop { origins: shape.rows.iter().map(|row| origins[row.formula]).collect(), shape, table }
            };
            if shape.rows.len() < MIN_ROWS || shape.members().is_empty() {
                loops.extend(shape.into_single_rows().map(|shape| of_shape(None, shape)));
            } else {
                self.tables += 1;
                loops.push(of_shape(Some(self.tables), shape));
            }
        }
        loops
    }
}
