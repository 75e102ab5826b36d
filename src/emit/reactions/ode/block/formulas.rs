//! Deals the formulas of the rates and the Jacobian out among warps.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::Quantities;
use crate::model::expr::{Expr, Function, Op, Var};

/// A statement that stores a formula's value.
pub struct Store {
    /// The text before the formula, as in `m[3] = `, and that after it.
    pub around: (String, &'static str),
    pub expr: Expr,
    pub comment: String,
}

impl Store {
    pub fn assigning(target: &str, expr: Expr, comment: String) -> Self {
        Self { around: (format!("{target} = "), ""), expr, comment }
    }
}

/// The terms that the derivatives are linear combinations of, each once.
#[derive(Default)]
pub struct Fluxes {
    pub terms: Vec<Expr>,
    of_vars: HashMap<Var, usize>,
}

impl Fluxes {
    /// The derivative with each of its terms replaced by `flux` of that term's index.
    pub fn extract(&mut self, quantities: &Quantities, rate: &Expr, flux: &impl Fn(usize) -> Expr) -> Expr {
        rate.replace(&mut |part| {
            let varying = |operands: &[Expr]| operands.iter().filter(|e| !quantities.is_constant(e)).count();
            match part {
                _ if quantities.is_constant(part) => return Some(part.clone()),
                Expr::Apply(Op::Add | Op::Sub | Op::Neg, _) => return None,
                Expr::Apply(Op::Mul, factors) if varying(factors) == 1 => return None,
                _ => {}
            }
            let next = self.terms.len();
            let index =
                if let Expr::Var(var) = part { *self.of_vars.entry(*var).or_insert(next) } else { next };
            if index == next {
                self.terms.push(part.clone());
            }
            Some(flux(index))
        })
    }
}

/// About how many instructions a formula takes.
fn cost(quantities: &Quantities, expr: &Expr) -> usize {
    let Expr::Apply(op, operands) = expr else { return 0 };
    if quantities.is_constant(expr) {
        return 0;
    }
    let is_small_whole =
        |e| quantities.compile_time_value(e).is_some_and(|n| (1.0..=16.0).contains(&n) && n.fract() == 0.0);
    let own = match op {
        Op::Div => quantities.compile_time_value(&operands[1]).map_or(12, |by| if by == 1.0 { 0 } else { 1 }),
        Op::Pow if is_small_whole(&operands[1]) => 2,
        Op::Pow | Op::Search => 250,
        Op::Call(Function::Abs | Function::Floor | Function::Ceil | Function::Trunc) => 1,
        Op::Call(_) | Op::Rem => 80,
        _ => operands.len().max(2) - 1,
    };
    own + operands.iter().map(|operand| cost(quantities, operand)).sum::<usize>()
}

/// Deals out groups of statements, the most costly first. Each goes to the warp that would finish it soonest, which
/// favours a warp that has already loaded or computed what the group reads. Also returns the most instructions that a warp gets.
pub fn deal(quantities: &Quantities, groups: Vec<Vec<Store>>, warps: usize) -> (Vec<Vec<Store>>, usize) {
    let cost_of = |var: &Var| quantities.rule(*var).map_or(1, |rule| cost(quantities, &rule.expr));
    let mut jobs: Vec<_> = (groups.into_iter().enumerate())
        .map(|(number, group)| {
            let reads = quantities.reads(group.iter().map(|store| &store.expr)).into_iter();
            let reads = reads.filter(|&var| !quantities.is_constant(&var.into()));
            let reads: Vec<(Var, usize)> = reads.map(|var| (var, cost_of(&var))).collect();
            let own: usize = group.iter().map(|store| 1 + cost(quantities, &store.expr)).sum();
            (number, own, reads, group)
        })
        .collect();
    jobs.sort_by_cached_key(|(_, own, reads, _)| {
        Reverse(own + reads.iter().map(|read| read.1).sum::<usize>())
    });
    let (mut loads, mut known) = (vec![0; warps], vec![HashSet::new(); warps]);
    let mut dealt: Vec<Vec<(usize, Vec<Store>)>> = (0..warps).map(|_| Vec::new()).collect();
    for (number, own, reads, group) in jobs {
        let added = |warp: usize| {
            own + reads.iter().filter(|read| !known[warp].contains(&read.0)).map(|read| read.1).sum::<usize>()
        };
        // Work that is repeated costs the other blocks of the multiprocessor too, so it counts twice.
        let warp = (0..warps).min_by_key(|&warp| loads[warp] + 2 * added(warp)).unwrap_or(0);
        loads[warp] += added(warp);
        known[warp].extend(reads.into_iter().map(|read| read.0));
        dealt[warp].push((number, group));
    }
    let in_order = |mut groups: Vec<(usize, Vec<Store>)>| {
        tiny_sort::stable::sort_by_key(&mut groups, |group| group.0);
        groups.into_iter().flat_map(|group| group.1).collect()
    };
    (dealt.into_iter().map(in_order).collect(), loads.into_iter().max().unwrap_or(0))
}

/// The statements, after locals for the rules that they read.
pub fn lines(code: &Code, stores: &[Store]) -> Vec<String> {
    let quantities = code.quantities;
    let number = |expr| code.number(&without_branches(quantities, expr), Access::Slots);
    let locals = quantities.reads(stores.iter().map(|store| &store.expr)).into_iter().filter_map(|var| {
        let rule = quantities.rule(var)?;
        Some(format!(
            "const double {} = {};  // {}",
            code.name(var),
            number(&rule.expr),
            code.line(rule.span)
        ))
    });
    let stores = stores.iter().map(|Store { around: (before, after), expr, comment }| {
        let comment = if comment.is_empty() { String::new() } else { format!("  // {comment}") };
        format!("{before}{}{after};{comment}", number(expr))
    });
    locals.chain(stores).collect()
}

/// The formula with each division replaced by a multiplication, or by `divide` of `ode/block/types.cuh`.
fn without_branches(quantities: &Quantities, expr: &Expr) -> Expr {
    expr.replace(&mut |part| {
        let Expr::Apply(Op::Div, operands) = part else { return None };
        let divisor = quantities.compile_time_value(&operands[1]);
        // The compiler itself multiplies by the inverse of a power of 2, which is exact.
        let is_special = |by: f64| !by.is_normal() || !by.recip().is_normal() || by.to_bits() << 12 == 0;
        if quantities.is_constant(part) || divisor.is_some_and(is_special) {
            return None;
        }
        let [dividend, by] = [0, 1].map(|i| without_branches(quantities, &operands[i]));
        Some(match divisor {
            Some(_) => Expr::binary(Op::Mul, dividend, Expr::binary(Op::Div, Expr::ONE, by)),
            None => Expr::binary(Op::BranchFreeDiv, dividend, by),
        })
    })
}
