//! Rewrites the rates so that each is linear in the truth value of every state-dependent comparison.
//!
//! While a solution slides along a threshold, the comparison holds for a fraction of the time, and each rate
//! is the weighted mean of its values on the two sides. That fraction can replace the truth value only if the
//! rate is linear in it. So `1 / (c ? a : b)` becomes `c ? 1 / a : 1 / b`, and all comparisons of the same
//! two expressions are written in terms of the first. Away from the threshold no value changes.

use std::collections::{BTreeSet, HashMap};

use super::plan::Plan;
use super::signs::constant;
use crate::emit::reactions::piecewise::is_tabulated;
use crate::model::expr::{Expr, Function, Op, Var};

/// A formula may grow to this many times its size. A formula that would grow more is left unchanged.
const MAX_GROWTH: usize = 200;

/// Returns the equalities that the rewriting adds. They distinguish `>` from `>=` for a solution that rests
/// on a threshold.
pub fn separate(plan: &mut Plan) -> Vec<Expr> {
    let mut sides = Sides::default();
    for var in plan.rate_vars() {
        let Some(formula) = plan.quantities.network[var].law.formula() else { continue };
        let unified = sides.unify(plan, &formula.expr);
        sides.budget = MAX_GROWTH * unified.size();
        let expr = sides.expand(plan, &unified).unwrap_or(unified);
        if plan.quantities.rule(var).is_some() {
            let read = sides.comparisons_in(plan, &expr);
            sides.of_rules.insert(var, read);
        }
        if let Some(formula) = plan.quantities.network[var].law.formula_mut() {
            formula.expr = expr;
        }
    }
    sides.ties
}

#[derive(Default)]
struct Sides {
    /// The first comparison of each pair of sides, by the sides' printed forms.
    first_of_pair: HashMap<[String; 2], Inequality>,
    ties: Vec<Expr>,
    /// The state-dependent comparisons. `indices` finds each in this list by its printed form.
    comparisons: Vec<Expr>,
    indices: HashMap<String, usize>,
    /// The comparisons that each rule reads.
    of_rules: HashMap<Var, BTreeSet<usize>>,
    /// How many more terms the current formula may grow by.
    budget: usize,
}

struct Inequality {
    expr: Expr,
    greater_side: String,
    is_strict: bool,
}

impl Sides {
    /// Writes each comparison in terms of the first that has the same two sides.
    fn unify(&mut self, plan: &Plan, expr: &Expr) -> Expr {
        let Expr::Apply(op, operands) = expr else { return expr.clone() };
        if let Some(signed) = with_sign(*op, operands) {
            return self.unify(plan, &signed);
        }
        let operands: Vec<Expr> = operands.iter().map(|operand| self.unify(plan, operand)).collect();
        let expr = Expr::Apply(*op, operands);
        if !is_comparison(plan, &expr) {
            return expr;
        }
        let sides = expr.operands();
        let printed = |side: &Expr| {
            format!("{:?}", constant(&plan.quantities, side).map_or(side.clone(), Expr::Number))
        };
        let mut pair = [printed(&sides[0]), printed(&sides[1])];
        let greater_side = pair[usize::from(matches!(op, Op::Lt | Op::Le))].clone();
        let is_strict = matches!(op, Op::Lt | Op::Gt);
        pair.sort();
        let own = || Inequality { expr: expr.clone(), greater_side: greater_side.clone(), is_strict };
        let first = self.first_of_pair.entry(pair).or_insert_with(own);
        let agrees = first.greater_side == greater_side;
        let off_tie = if agrees { first.expr.clone() } else { Expr::unary(Op::Not, first.expr.clone()) };
        let tie = Expr::Apply(Op::Eq, first.expr.operands().to_vec());
        let agrees_at_tie = agrees == (first.is_strict == is_strict);
        self.ties.extend((!agrees_at_tie).then(|| tie.clone()));
        match (agrees_at_tie, is_strict) {
            (true, _) => off_tie,
            (false, true) => Expr::fold(Op::And, [off_tie, Expr::unary(Op::Not, tie)]),
            (false, false) => Expr::fold(Op::Or, [off_tie, tie]),
        }
    }

    /// The indices of the comparisons that an expression reads, directly or through rules.
    fn comparisons_in(&mut self, plan: &Plan, expr: &Expr) -> BTreeSet<usize> {
        let Expr::Apply(_, operands) = expr else {
            return expr.vars().iter().flat_map(|var| self.of_rules.get(var)).flatten().copied().collect();
        };
        let mut read: BTreeSet<usize> =
            operands.iter().flat_map(|operand| self.comparisons_in(plan, operand)).collect();
        if read.is_empty() && is_comparison(plan, expr) {
            read.insert(*self.indices.entry(format!("{expr:?}")).or_insert_with(|| {
                self.comparisons.push(expr.clone());
                self.comparisons.len() - 1
            }));
        }
        read
    }

    /// The expression, linear in each comparison. None if it would outgrow the budget.
    fn expand(&mut self, plan: &Plan, expr: &Expr) -> Option<Expr> {
        let Expr::Apply(op, operands) = expr else { return Some(expr.clone()) };
        let read: Vec<_> = operands.iter().map(|operand| self.comparisons_in(plan, operand)).collect();
        if read.iter().all(BTreeSet::is_empty) {
            return Some(expr.clone());
        }
        let Some(index) = nonlinear(plan, *op, operands, &read) else {
            let operands = operands.iter().map(|operand| self.expand(plan, operand));
            return Some(Expr::Apply(*op, operands.collect::<Option<_>>()?));
        };
        let [then, otherwise] = [true, false].map(|truth| {
            let side = self.assume(plan, expr, index, truth)?;
            self.expand(plan, &side)
        });
        Some(Expr::choose(self.comparisons[index].clone(), then?, otherwise?))
    }

    /// The expression where a comparison has the value `truth`, with the rules that read it written out.
    fn assume(&mut self, plan: &Plan, expr: &Expr, index: usize, truth: bool) -> Option<Expr> {
        self.budget = self.budget.checked_sub(1)?;
        match expr {
            _ if *expr == self.comparisons[index] => Some(Expr::Bool(truth)),
            Expr::Var(var) if self.of_rules.get(var).is_some_and(|read| read.contains(&index)) => {
                self.assume(plan, &plan.quantities.rule(*var)?.expr, index, truth)
            }
            Expr::Apply(op, operands) => {
                let operands = operands.iter().map(|operand| self.assume(plan, operand, index, truth));
                Some(simplified(*op, operands.collect::<Option<_>>()?))
            }
            _ => Some(expr.clone()),
        }
    }
}

fn is_comparison(plan: &Plan, expr: &Expr) -> bool {
    matches!(expr, Expr::Apply(Op::Lt | Op::Le | Op::Gt | Op::Ge, _))
        && plan.depends_on_state(expr)
        && !expr.reads_past()
}

/// A comparison in which an operation is not linear, if there is one. `read` lists the comparisons that each
/// operand reads.
fn nonlinear(plan: &Plan, op: Op, operands: &[Expr], read: &[BTreeSet<usize>]) -> Option<usize> {
    let shared =
        |own: usize| read[own].iter().find(|index| read[own + 1..].iter().any(|other| other.contains(index)));
    // The conditions in the tree of a long piecewise formula are rules, which are truth values too.
    let is_branch =
        |operand: &Expr| matches!(*operand, Expr::Var(var) if is_tabulated(&plan.quantities.network[var]));
    let is_logic =
        |operands: &[Expr]| operands.iter().all(|operand| operand.is_logical() || is_branch(operand));
    match op {
        Op::Add | Op::ExactSum | Op::Sub | Op::Neg => None,
        Op::Mul => (0..read.len()).find_map(shared),
        Op::And | Op::Or | Op::Not if is_logic(operands) => (0..read.len()).find_map(shared),
        Op::If if is_logic(&operands[..1]) => shared(0),
        Op::If => read[0].first(),
        Op::Div => read[1].first(),
        _ => read.iter().find_map(BTreeSet::first),
    }
    .copied()
}

/// Applies `op`, folding away the logic that literal operands decide.
fn simplified(op: Op, mut operands: Vec<Expr>) -> Expr {
    let literal =
        |expr: &Expr| matches!(expr, Expr::Bool(_) | Expr::Number(_)).then(|| expr.value(&|_| 0.0) != 0.0);
    let decisive = op == Op::Or;
    match (op, literal(&operands[0])) {
        (Op::If, Some(holds)) => operands.swap_remove(if holds { 1 } else { 2 }),
        (Op::And | Op::Or, _) if operands.iter().any(|operand| literal(operand) == Some(decisive)) => {
            Expr::Bool(decisive)
        }
        (Op::And | Op::Or, _) => {
            Expr::fold(op, operands.into_iter().filter(|operand| literal(operand).is_none()))
        }
        _ => {
            let is_decided = operands.iter().all(|operand| literal(operand).is_some());
            let expr = Expr::Apply(op, operands);
            if is_decided && expr.is_logical() { Expr::Bool(expr.value(&|_| 0.0) != 0.0) } else { expr }
        }
    }
}

/// `k * x / abs(x)` or `k * abs(x) / x` as `k` times the sign of `x`, which is 0 at 0.
fn with_sign(op: Op, operands: &[Expr]) -> Option<Expr> {
    let (Op::Div, [numerator, denominator]) = (op, operands) else { return None };
    let is_size_of =
        |size: &Expr, x: &Expr| matches!(size, Expr::Apply(Op::Call(Function::Abs), of) if of[0] == *x);
    let (sign, numerator) = match numerator {
        Expr::Apply(Op::Neg, operand) => (-1.0, &operand[0]),
        _ => (1.0, numerator),
    };
    let mut factors =
        if let Expr::Apply(Op::Mul, factors) = numerator { factors.clone() } else { vec![numerator.clone()] };
    let index = factors
        .iter()
        .position(|factor| is_size_of(factor, denominator) || is_size_of(denominator, factor))?;
    let x =
        if is_size_of(denominator, &factors[index]) { factors[index].clone() } else { denominator.clone() };
    factors[index] = Expr::binary(Op::Gt, x.clone(), Expr::ZERO) - Expr::binary(Op::Lt, x, Expr::ZERO);
    Some(Expr::product([Expr::Number(sign), Expr::fold(Op::Mul, factors)]))
}
