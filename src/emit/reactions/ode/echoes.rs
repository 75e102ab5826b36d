//! Finds the echoes of discontinuities: the times at which they reach the rates again through `delay`.
//!
//! A jump in a delayed value makes a rate jump. That bends the solution, so one delay later a rate bends, and so
//! on, each time more smoothly. Every generation of echoes is a condition for each time at which the rates read
//! the past. The solver records a generation's conditions in a slot, whose past gives the next generation.

use std::collections::{BTreeSet, HashSet};

use super::jumps::jump_of;
use super::plan::Plan;
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::Formula;

/// Later generations are about as smooth as the methods' order asks for.
const MAX_GENERATIONS: u32 = 4;
/// Each generation has more echoes than the last. One with more than this for each jump is left to the error
/// control, unless it is the first.
const MAX_ECHOES_OF_A_JUMP: usize = 100;

#[derive(Default)]
pub struct Echoes {
    /// The slots that record each generation but the last.
    pub slots: Vec<Var>,
    /// The number of conditions in each generation. They are the last of the plan's conditions.
    pub per_generation: usize,
}

impl Plan {
    /// The numbers of the delayed expressions that the rates read, directly or through one another.
    pub(super) fn delayed_in_rates(&self) -> BTreeSet<usize> {
        let (mut numbers, mut reads) = (BTreeSet::new(), self.reads_of_past(self.rates().collect()));
        while let Some((number, _)) = reads.pop() {
            if numbers.insert(number) {
                reads.extend(self.reads_of_past(vec![&self.lowered.delayed[number].expr]));
            }
        }
        numbers
    }

    /// Adds the conditions and slots for echoes. The switches must have been found.
    pub(super) fn add_echoes(&mut self) {
        let reads = self.reads_of_past(self.rates().collect());
        let times = self.times_read(reads);
        let Some(&Formula { span, .. }) = times.first() else { return };
        let is_followed = |&generation: &u32| times.len().saturating_pow(generation) <= MAX_ECHOES_OF_A_JUMP;
        let mut sources = vec![self.discontinuities()];
        for generation in (2..=MAX_GENERATIONS).take_while(is_followed) {
            let slot = self.add_slot(format!("echoes_{}", generation - 1), span, Expr::ZERO);
            self.values.push(slot);
            self.echoes.slots.push(slot);
            sources.push(slot.into());
        }
        self.echoes.per_generation = times.len();
        for source in sources {
            let past = self.add_delayed(source, span);
            let echo =
                |time: &Formula| Formula { expr: Expr::unary(past, time.expr.clone()), span: time.span };
            self.conditions.extend(times.iter().map(echo));
        }
    }

    /// The delayed expressions in `exprs` and in their rules, each with the time at which it is read.
    fn reads_of_past(&self, exprs: Vec<&Expr>) -> Vec<(usize, Expr)> {
        let read = self.quantities.reads(exprs.iter().copied());
        let rules = read.into_iter().filter_map(|var| self.quantities.rule(var)).map(|rule| &rule.expr);
        let mut reads = Vec::new();
        for expr in exprs.into_iter().chain(rules) {
            expr.walk(&mut |part| {
                if let Expr::Apply(Op::Past(number), then) = part {
                    reads.push((*number, then[0].clone()));
                }
            });
        }
        reads
    }

    /// The different times at which `reads` look up the history, with those of the delays within them.
    fn times_read(&mut self, reads: Vec<(usize, Expr)>) -> Vec<Formula> {
        let (mut times, mut seen) = (Vec::new(), HashSet::new());
        for (number, then) in reads {
            let span = self.lowered.delayed[number].span;
            let inner = self.reads_of_past(vec![&self.lowered.delayed[number].expr]);
            for earlier in self.times_read(inner) {
                if seen.insert(format!("{:?}", (&then, &earlier.expr))) {
                    let expr = Expr::unary(self.add_delayed(earlier.expr, span), then.clone());
                    times.push(Formula { expr, span });
                }
            }
            if seen.insert(format!("{then:?}")) {
                times.push(Formula { expr: then, span });
            }
        }
        times
    }

    /// Returns the operator that evaluates `expr` at an earlier time.
    fn add_delayed(&mut self, expr: Expr, span: Span) -> Op {
        self.lowered.delayed.push(Formula { expr, span });
        Op::Past(self.lowered.delayed.len() - 1)
    }

    /// A sum that changes at time 0, at each event, and wherever a switch or an initial value jumps. Its terms
    /// have different weights, so that simultaneous jumps do not cancel.
    fn discontinuities(&self) -> Expr {
        let mut weights = (1..).map(|place| Expr::Number(1.0 + libm::log(f64::from(place))));
        let mut weighted = |jumps: Vec<Expr>| {
            Expr::sum(jumps.into_iter().zip(&mut weights).map(|(jump, weight)| Expr::product([weight, jump])))
        };
        let switches =
            self.time_switches.iter().map(|lock| lock.0).chain(self.state_switches.iter().map(|s| s.slot));
        let slots = self.lowered.event_count.into_iter().chain(switches).map(Expr::from);
        let conditions = self.conditions.iter().map(|jump| &jump.expr).filter(|jump| !jump.reads_past());
        let in_run = weighted(slots.chain(conditions.cloned()).collect());
        let is_early = Expr::binary(Op::Lt, Expr::Time, Expr::ZERO);
        Expr::sum([in_run, Expr::choose(is_early, weighted(self.jumps_before_start()), Expr::ZERO)])
    }

    /// The terms that jump before time 0, where no step has recorded them, and a constant for time 0 itself.
    fn jumps_before_start(&self) -> Vec<Expr> {
        let quantities = &self.quantities;
        let stored = self.state_variables.iter().chain(&self.values);
        let starts: Vec<&Expr> =
            stored.filter_map(|&var| quantities.network[var].start()).map(|start| &start.expr).collect();
        let mut jumps = vec![Expr::ONE];
        jumps.extend(self.time_switches.iter().map(|lock| lock.1.expr.clone()));
        if starts.iter().any(|start| quantities.is_timed(start)) {
            for expr in starts.into_iter().flat_map(|start| quantities.with_rules(start)) {
                expr.walk(&mut |part| {
                    let Expr::Apply(op, operands) = part else { return };
                    let moves = |jump: &Expr| !quantities.is_constant(jump) && !jump.is_random();
                    jumps.extend(jump_of(*op, operands).filter(|jump| moves(jump) && !jump.reads_past()));
                });
            }
        }
        jumps
    }
}
