//! Turns a sum of many terms that each switch at fixed values of one key, such as a list of infusions, into one
//! piecewise formula. Each piece holds only the terms that are not zero there.

use std::collections::BTreeMap;

use super::Builder;
use crate::model::expr::{Expr, MAX_IF_CHAIN, Op};
use crate::model::reactions::Network;

/// A term that switches at more values than this is left as it is.
const MAX_BREAKS_OF_TERM: usize = 8;
/// A sum is left as it is if its pieces would hold more varying terms than this on average.
const MAX_TERMS_OF_PIECE: usize = 8;

/// A term of a sum, between the values of the key at which it switches.
struct SwitchedTerm {
    breaks: Vec<f64>,
    /// The term in each region: before the first break, after each, and where the key is NaN.
    values: Vec<Expr>,
}

/// The terms of a sum, each with whether it is subtracted.
fn terms<'e>(expr: &'e Expr, is_subtracted: bool, all: &mut Vec<(&'e Expr, bool)>) {
    match expr {
        Expr::Apply(op @ (Op::Add | Op::Sub), operands) => {
            let signs = std::iter::once(false).chain(std::iter::repeat(*op == Op::Sub));
            operands
                .iter()
                .zip(signs)
                .for_each(|(operand, flips)| terms(operand, is_subtracted != flips, all));
        }
        _ => all.push((expr, is_subtracted)),
    }
}

/// Whether `expr` is a sum with so many conditions that it may be worth a table.
pub(super) fn is_long_sum(expr: &Expr, network: &Network) -> bool {
    let has_condition = |expr: &Expr| expr.any(&Expr::is_logical);
    let is_switched = |part: &Expr| match part {
        Expr::Var(var) => network
            .variables
            .get(var.0)
            .and_then(|it| it.rule())
            .is_some_and(|rule| has_condition(&rule.expr)),
        _ => part.is_logical(),
    };
    let (mut all, least) = (Vec::new(), MAX_IF_CHAIN / MAX_BREAKS_OF_TERM);
    if matches!(expr, Expr::Apply(Op::Add | Op::Sub, _)) {
        terms(expr, false, &mut all);
    }
    all.len() > least && all.iter().filter(|term| term.0.any(&is_switched)).count() > least
}

impl Builder {
    /// `sum` as its other terms plus one long piecewise formula, if that has few terms in each piece.
    pub(super) fn merge_switched_terms(&self, sum: &Expr) -> Option<Expr> {
        if !is_long_sum(sum, &self.quantities.network) {
            return None;
        }
        let (mut all, mut key, mut switched, mut others) = (Vec::new(), None, Vec::new(), Vec::new());
        terms(sum, false, &mut all);
        let signed = |term: Expr, is_subtracted| if is_subtracted { -term } else { term };
        let inlined =
            Vec::from_iter(all.iter().map(|&(term, sign)| signed(self.quantities.inline(term), sign)));
        // The middle term decides the key, as terms of other kinds tend to come first or last.
        self.switched_term(&inlined[inlined.len() / 2], &mut key)?;
        for (&(term, sign), inlined) in all.iter().zip(&inlined) {
            match self.switched_term(inlined, &mut key).filter(|_| !term.uses(Op::RateOf)) {
                Some(term) => switched.push(term),
                None => others.push(signed(term.clone(), sign)),
            }
        }
        others.push(self.pieces(&key?, &switched)?);
        Some(Expr::fold(Op::Add, others))
    }

    fn switched_term(&self, term: &Expr, key: &mut Option<Expr>) -> Option<SwitchedTerm> {
        // A delay or a derivative does not take the key at the present time.
        if term.is_random() || term.reads_past() || term.uses(Op::RateOf) {
            return None;
        }
        let mut breaks = Vec::new();
        term.walk(&mut |part| self.test(part, key).iter().for_each(|test| test.add_breaks(&mut breaks)));
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        if !(1..=MAX_BREAKS_OF_TERM).contains(&breaks.len()) {
            return None;
        }
        let mut in_region = |region: usize| {
            let decide = &mut |part: &Expr| {
                Some(Expr::Bool(
                    self.test(part, key)?.regions(&breaks).iter().any(|range| range.contains(&region)),
                ))
            };
            self.simplified(&term.replace(decide))
        };
        let values = (0..breaks.len() + 2).map(&mut in_region).collect();
        Some(SwitchedTerm { breaks, values })
    }

    /// `expr` without the choices that are decided, and without the products that have a factor of 0.
    fn simplified(&self, expr: &Expr) -> Expr {
        let Expr::Apply(op, operands) = expr else { return expr.clone() };
        let mut operands = Vec::from_iter(operands.iter().map(|operand| self.simplified(operand)));
        let is_zero = |operand: &Expr| self.constant(operand) == Some(0.0);
        match op {
            Op::If if let Some(truth) = self.constant(&operands[0]) => {
                operands.swap_remove(if truth != 0.0 { 1 } else { 2 })
            }
            Op::And if operands.iter().any(is_zero) => Expr::Bool(false),
            Op::Mul if operands.iter().any(is_zero) => Expr::ZERO,
            Op::Div if is_zero(&operands[0]) && !is_zero(&operands[1]) => Expr::ZERO,
            _ => Expr::Apply(*op, operands),
        }
    }

    /// The sum of the terms, as a piece for each region of the key.
    fn pieces(&self, key: &Expr, terms: &[SwitchedTerm]) -> Option<Expr> {
        let mut changes = Vec::new();
        for (number, term) in terms.iter().enumerate() {
            changes.extend(term.breaks.iter().zip(&term.values[1..]).map(|(&at, value)| (at, number, value)));
        }
        tiny_sort::stable::sort_by(&mut changes, |a, b| a.0.total_cmp(&b.0));
        let (mut sum, mut operands) = (RunningSum::default(), Vec::new());
        let mut budget = MAX_TERMS_OF_PIECE * changes.len();
        terms.iter().enumerate().for_each(|(number, term)| sum.set(self, number, &term.values[0]));
        for at_break in changes.chunk_by(|a, b| a.0 == b.0) {
            budget = budget.checked_sub(sum.varying.len())?;
            operands.extend([Expr::binary(Op::Lt, key.clone(), Expr::Number(at_break[0].0)), sum.total()]);
            at_break.iter().for_each(|&(_, number, value)| sum.set(self, number, value));
        }
        operands.extend([Expr::binary(Op::Ge, key.clone(), Expr::Number(changes.last()?.0)), sum.total()]);
        for (number, term) in terms.iter().enumerate() {
            sum.set(self, number, term.values.last()?);
        }
        operands.push(sum.total());
        (operands.len() / 2 > MAX_IF_CHAIN).then_some(Expr::Apply(Op::Piecewise, operands))
    }
}

/// A sum whose terms are replaced one at a time. Fixed terms are added in their order, so that those which cancel in the
/// model cancel here.
#[derive(Default)]
struct RunningSum<'e> {
    /// By the terms' numbers. Terms that are 0 are left out.
    fixed: BTreeMap<usize, f64>,
    varying: BTreeMap<usize, &'e Expr>,
    /// The sums of the first fixed terms, each with the number of its last term.
    partial: Vec<(usize, f64)>,
}

impl<'e> RunningSum<'e> {
    fn set(&mut self, builder: &Builder, number: usize, term: &'e Expr) {
        self.fixed.remove(&number);
        self.varying.remove(&number);
        self.partial.truncate(self.partial.partition_point(|partial| partial.0 < number));
        match builder.constant(term) {
            Some(0.0) => {}
            Some(value) => drop(self.fixed.insert(number, value)),
            None => drop(self.varying.insert(number, term)),
        }
    }

    fn total(&mut self) -> Expr {
        let (next, mut total) = self.partial.last().map_or((0, 0.0), |&(last, total)| (last + 1, total));
        for (&number, value) in self.fixed.range(next..) {
            total += value;
            self.partial.push((number, total));
        }
        let fixed = (total != 0.0).then_some(Expr::Number(total));
        Expr::fold(Op::Add, fixed.into_iter().chain(self.varying.values().map(|&term| term.clone())))
    }
}
