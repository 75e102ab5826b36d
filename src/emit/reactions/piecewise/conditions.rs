//! Finds the first condition of a long piecewise formula that holds.
//!
//! Conditions that compare one *key*, such as time, with fixed values cut the key's axis at *breaks*.
//! Between two breaks lies a *region*, in which no condition changes, and a binary search finds it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Builder;
use crate::model::expr::{Expr, Op};

/// A condition on a key.
pub(super) enum Test {
    /// Whether `from <= key < until`. NaN fails it.
    Within {
        from: Option<f64>,
        until: Option<f64>,
    },
    Not(Box<Test>),
    Any(Vec<Test>),
}

/// How the piece that applies is found within a segment.
#[derive(PartialEq)]
pub enum Selector {
    /// By a search for this key.
    Key(Expr),
    /// By evaluating every condition. The conditions change only with time or at events, so one switch serves
    /// them all.
    Scan,
    /// By nested choices, with no table: the pieces are few, or the solution may slide along any of their comparisons.
    None,
}

/// Consecutive pieces that have the same selector.
pub struct Segment {
    pub selector: Selector,
    pub pieces: Range<usize>,
    tests: Vec<Test>,
}

pub fn count_comparisons(condition: &Expr) -> usize {
    match condition {
        Expr::Apply(Op::And | Op::Or | Op::Not, operands) => operands.iter().map(count_comparisons).sum(),
        other => other.is_logical().into(),
    }
}

/// Whether the conditions make enough comparisons to be worth a table.
fn is_long(conditions: &[Expr]) -> bool {
    const MIN_COMPARISONS: usize = 16;
    conditions.iter().map(|condition| count_comparisons(condition).max(1)).sum::<usize>() >= MIN_COMPARISONS
}

impl Segment {
    fn append_to(self, segments: &mut Vec<Self>) {
        match segments.last_mut().filter(|last| last.selector == self.selector) {
            Some(last) => {
                last.pieces.end = self.pieces.end;
                last.tests.extend(self.tests);
            }
            None => segments.push(self),
        }
    }
}

impl Builder {
    pub(super) fn segments(&self, conditions: &[Expr]) -> Vec<Segment> {
        let mut keyed = Vec::new();
        for (piece, condition) in conditions.iter().enumerate() {
            let mut key = None;
            let tests = Vec::from_iter(self.test(condition, &mut key));
            let selector = key.filter(|_| !tests.is_empty()).map_or(Selector::None, Selector::Key);
            Segment { selector, pieces: piece..piece + 1, tests }.append_to(&mut keyed);
        }
        let mut segments = Vec::new();
        for segment in keyed {
            if matches!(segment.selector, Selector::Key(_)) && is_long(&conditions[segment.pieces.clone()]) {
                segments.push(segment);
                continue;
            }
            for piece in segment.pieces {
                let selector = if self.may_depend_on_state(&conditions[piece]) {
                    Selector::None
                } else {
                    Selector::Scan
                };
                Segment { selector, pieces: piece..piece + 1, tests: Vec::new() }.append_to(&mut segments);
            }
        }
        for segment in segments.iter_mut().filter(|segment| !is_long(&conditions[segment.pieces.clone()])) {
            segment.selector = Selector::None;
        }
        let mut joined = Vec::new();
        segments.into_iter().for_each(|segment| segment.append_to(&mut joined));
        joined
    }

    /// Returns a formula whose floor is a row, and for each row the piece that applies, as an index into
    /// `conditions`, which are those of `segment`. The index `conditions.len()` means that no piece applies.
    pub(super) fn select_row(&mut self, segment: &Segment, conditions: &[Expr]) -> (Expr, Vec<usize>) {
        let none = conditions.len();
        let Selector::Key(key) = &segment.selector else {
            let number = |piece: usize| Expr::Number(piece as f64);
            let candidate = |(piece, condition): (usize, &Expr)| {
                Expr::choose(condition.clone(), number(piece), number(none))
            };
            let candidates = conditions.iter().enumerate().map(candidate).collect();
            return (Expr::balanced(Op::Min, candidates), (0..=none).collect());
        };
        let (breaks, first_true) = regions(&segment.tests);
        let (first, last) = (breaks[0], breaks[breaks.len() - 1]);
        let width = ((last - first) / breaks.len() as f64).max(1e-3 * first.abs().max(last.abs()));
        let width = if width.is_normal() { width } else { 1.0 };
        let edges = [first - width].into_iter().chain(breaks).chain([last + width]).collect();
        let pieces = first_true.into_iter().map(|test| test.unwrap_or(none)).collect();
        (self.look_up(Op::Search, edges, key.clone()), pieces)
    }

    /// `condition` as a test of `key`. If `key` is None, the condition's first comparison sets it.
    pub(super) fn test(&self, condition: &Expr, key: &mut Option<Expr>) -> Option<Test> {
        let not = |test| Test::Not(Box::new(test));
        let Expr::Apply(op, operands) = condition else { return None };
        let mut tests = operands.iter().map(|operand| self.test(operand, key));
        match op {
            Op::Not => tests.next()?.map(not),
            Op::Or => tests.collect::<Option<_>>().map(Test::Any),
            Op::And => tests.map(|test| test.map(not)).collect::<Option<_>>().map(Test::Any).map(not),
            Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Eq | Op::Ne => {
                let (side, limit, is_mirrored) = self.key_and_limit(&operands[0], &operands[1])?;
                if *key.get_or_insert_with(|| side.clone()) != side || limit.abs() > 1e300 {
                    return None;
                }
                // Adding 0 turns -0 into 0.
                let (at, above) = (Some(limit + 0.0), Some(limit.next_up() + 0.0));
                let (from, until) = match (op, is_mirrored) {
                    (Op::Lt, false) | (Op::Gt, true) => (None, at),
                    (Op::Le, false) | (Op::Ge, true) => (None, above),
                    (Op::Ge, false) | (Op::Le, true) => (at, None),
                    (Op::Gt, false) | (Op::Lt, true) => (above, None),
                    _ => (at, above),
                };
                let within = Test::Within { from, until };
                Some(if *op == Op::Ne { not(within) } else { within })
            }
            _ => None,
        }
    }

    /// The key that a comparison tests, the fixed limit that it is compared with, and whether the limit is on the left.
    fn key_and_limit(&self, left: &Expr, right: &Expr) -> Option<(Expr, f64, bool)> {
        // `time - 5 < 0` has the key `time`, and `time < start + 5` has `time - start`.
        let [(left_terms, left_fixed), (right_terms, right_fixed)] =
            [left, right].map(|side| self.terms(side));
        match (left_terms, right_terms) {
            (None, None) => None,
            (Some(key), None) if right_fixed == 0.0 => Some((key, -left_fixed, false)),
            (None, Some(key)) if left_fixed == 0.0 => Some((key, -right_fixed, true)),
            (Some(_), None) => Some((left.clone(), right_fixed, false)),
            (None, Some(_)) => Some((right.clone(), left_fixed, true)),
            (Some(left), Some(right)) => Some((left - right, right_fixed - left_fixed, false)),
        }
    }

    /// The sum of the terms of `expr` that vary, if there are any, and the sum of its fixed terms.
    fn terms(&self, expr: &Expr) -> (Option<Expr>, f64) {
        if let Some(value) = self.constant(expr) {
            return (None, value);
        }
        let Expr::Apply(op @ (Op::Add | Op::Sub), operands) = expr else { return (Some(expr.clone()), 0.0) };
        let (mut varying, mut fixed) = (Vec::new(), 0.0);
        for (place, operand) in operands.iter().enumerate() {
            let (terms, value) = self.terms(operand);
            let is_taken = *op == Op::Sub && place == 1;
            varying.extend(terms.map(|terms| if is_taken { -terms } else { terms }));
            fixed += if is_taken { -value } else { value };
        }
        (Some(Expr::sum(varying)), fixed)
    }
}

/// The breaks, and the first test that holds in each region. The last region is that of NaN.
fn regions(tests: &[Test]) -> (Vec<f64>, Vec<Option<usize>>) {
    let mut breaks = Vec::new();
    tests.iter().for_each(|test| test.add_breaks(&mut breaks));
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    let mut first_true = vec![None; breaks.len() + 2];
    let mut open: BTreeSet<usize> = (0..first_true.len()).collect();
    for (number, test) in tests.iter().enumerate() {
        for range in test.regions(&breaks) {
            while let Some(&region) = open.range(range.clone()).next() {
                open.remove(&region);
                first_true[region] = Some(number);
            }
        }
    }
    // A break between two regions that select the same piece would stop the solver needlessly. The first
    // break is always kept, because a table cannot be empty.
    let needed: Vec<usize> =
        (0..breaks.len()).filter(|&i| i == 0 || first_true[i] != first_true[i + 1]).collect();
    let regions = std::iter::once(0).chain(needed.iter().map(|i| i + 1)).chain([breaks.len() + 1]);
    (needed.iter().map(|&i| breaks[i]).collect(), regions.map(|region| first_true[region]).collect())
}

impl Test {
    pub(super) fn add_breaks(&self, breaks: &mut Vec<f64>) {
        match self {
            Test::Within { from, until } => breaks.extend(from.iter().chain(until)),
            Test::Not(test) => test.add_breaks(breaks),
            Test::Any(tests) => tests.iter().for_each(|test| test.add_breaks(breaks)),
        }
    }

    /// The regions in which the test holds, as ranges sorted by their starts. They may overlap.
    pub(super) fn regions(&self, breaks: &[f64]) -> Vec<Range<usize>> {
        let region = |key: f64| breaks.partition_point(|&at| at <= key);
        match self {
            Test::Within { from, until } => {
                Vec::from_iter(Some(from.map_or(0, region)..until.map_or(breaks.len() + 1, region)))
            }
            Test::Any(tests) => {
                let mut all: Vec<_> = tests.iter().flat_map(|test| test.regions(breaks)).collect();
                tiny_sort::stable::sort_by_key(&mut all, |range| range.start);
                all
            }
            Test::Not(test) => {
                let (mut gaps, mut covered, end) = (Vec::new(), 0, breaks.len() + 2);
                for range in test.regions(breaks).into_iter().chain(Some(end..end)) {
                    gaps.extend((covered < range.start).then_some(covered..range.start));
                    covered = covered.max(range.end);
                }
                gaps
            }
        }
    }
}
