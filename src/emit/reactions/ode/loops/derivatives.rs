//! The Jacobian of a large model. Each shape is differentiated once.
//!
//! A loop adds each partial derivative of a term to the rows of the term's targets. A rule's row is its gradient, which
//! is stored after the matrix. So the chain rule through a rule adds a multiple of that gradient. One table lists the
//! places of all these additions, in the order in which they are made.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::super::implicit::{JACOBIAN_SIGNATURE, Jacobian};
use super::super::jacobian::{MAX_REPEATED_SIZE, check_terms};
use super::super::listing::{Table, function};
use super::super::plan::Plan;
use super::super::sparse::Pattern;
use super::statements::{Block, Writer};
use super::terms::{Class, Loop, Loops, variable};
use super::{Section, with_rules};
use crate::diagnostic::Result;
use crate::emit::reactions::code::Code;
use crate::emit::reactions::quantities::Quantities;
use crate::model::expr::{Expr, Op, Var};

/// Beyond this many additions for one term, they are loops over its targets.
const MAX_WRITTEN_ADDITIONS: usize = 16;

/// The partial derivatives of a loop's term.
pub struct Partials<'a> {
    pub of: &'a Loop,
    /// The long parts of the term that the derivatives repeat.
    locals: Vec<Expr>,
    pub by_column: Vec<(usize, Expr)>,
}

impl Partials<'_> {
    /// The definitions of the locals.
    pub fn local_lines(&self, writer: &Writer) -> Vec<String> {
        let local =
            |(part, number)| format!("const auto CF_part_{number} = {};", writer.print(self.of, part));
        self.locals.iter().zip(1..).map(local).collect()
    }

    /// Calls `add` with the target and the operand of each addition, in the order of the emitted code.
    fn each_addition(&self, mut add: impl FnMut(Var, Var) -> Result<()>) -> Result<()> {
        let targets: Vec<usize> = self.of.targets().map(|target| target.1).collect();
        for row in &self.of.shape.rows {
            for operand in self.by_column.iter().filter_map(|partial| variable(row, partial.0)) {
                targets
                    .iter()
                    .filter_map(|&column| variable(row, column))
                    .try_for_each(|target| add(target, operand))?;
            }
        }
        Ok(())
    }
}

/// Which entries the Jacobian and the rules' gradients have.
pub struct Sparsity {
    pub pattern: Pattern,
    /// For each variable, its index among the state variables or in `rules`.
    indices: Vec<usize>,
    /// For each rule, the state variables that it depends on, in order.
    gradients: Vec<Vec<usize>>,
}

impl Loops {
    fn is_rule(&self, var: Var) -> bool {
        self.classes[var.0] != Class::StateVariable
    }

    pub(super) fn all_partials<'a>(
        &'a self,
        quantities: &'a Quantities,
    ) -> impl Iterator<Item = Partials<'a>> {
        let all = self.rules.iter().chain(&self.terms).map(|one| self.partials(quantities, one));
        all.filter(|partials| !partials.by_column.is_empty())
    }

    /// For each variable, its index among the state variables or in `rules`.
    pub(super) fn indices(&self, plan: &Plan) -> Vec<usize> {
        let mut indices = vec![0; self.classes.len()];
        for vars in [&plan.state_variables, &self.stored] {
            vars.iter().enumerate().for_each(|(index, var)| indices[var.0] = index);
        }
        indices
    }

    pub fn sparsity(&self, plan: &Plan) -> Result<Sparsity> {
        let indices = self.indices(plan);
        let (mut matrix, mut gradients) =
            (vec![Vec::new(); plan.state_variables.len()], vec![Vec::new(); self.rate_rules]);
        let (mut is_sorted, mut additions) = (vec![false; self.rate_rules], 0);
        for partials in self.all_partials(&plan.quantities) {
            partials.each_addition(|target, operand| {
                let index = indices[operand.0];
                // A gradient is complete by the time that another formula reads its rule.
                if self.is_rule(operand) && !std::mem::replace(&mut is_sorted[index], true) {
                    sort(&mut gradients[index]);
                }
                let columns = if self.is_rule(operand) { &gradients[index].clone()[..] } else { &[index] };
                let rows = if self.is_rule(target) { &mut gradients } else { &mut matrix };
                rows[indices[target.0]].extend_from_slice(columns);
                additions += columns.len();
                check_terms(additions)
            })?;
        }
        matrix.iter_mut().chain(&mut gradients).for_each(sort);
        let pattern = match super::forced() {
            _ if plan.lowered.slow.is_some() => Pattern::new(matrix)?,
            Some(forced) if forced == "iterative" => Pattern::incomplete(matrix),
            _ => Pattern::complete_if_cheap(matrix),
        };
        Ok(Sparsity { pattern, indices, gradients })
    }

    pub fn jacobian(
        &self,
        code: &Code,
        Sparsity { pattern, indices, gradients }: Sparsity,
    ) -> Result<Jacobian> {
        let mut starts = vec![pattern.len()];
        gradients.iter().for_each(|gradient| starts.push(starts[starts.len() - 1] + gradient.len()));
        let (writer, mut places, mut blocks) = (Writer { code }, Vec::new(), Vec::new());
        for partials in self.all_partials(code.quantities) {
            blocks.push(self.block(&writer, &partials));
            partials.each_addition(|target, operand| {
                let (row, index) = (indices[target.0], indices[operand.0]);
                let columns = if self.is_rule(operand) { &gradients[index][..] } else { &[index] };
                places.extend(columns.iter().map(|column| match self.is_rule(target) {
                    true => starts[row] + gradients[row].partition_point(|own| own < column),
                    false => pattern.entry(row, *column).unwrap_or_default(),
                }));
                Ok(())
            })?;
        }
        let mut section = Section::default();
        let parameters = "const Time* __restrict__ rules, Time* __restrict__ m, u32& __restrict__ entry";
        writer.add(&mut section, &[], ("add_partials", parameters), blocks);
        let clear = "for (u32 row = 0; row != ENTRIES + PARTIALS; ++row) m[row] = Time{};";
        let body =
            with_rules([clear, "u32 entry = 0;", "add_partials(x, time, rules, elements_of(m), entry);"]);
        section.parts.extend(function(JACOBIAN_SIGNATURE, vec![body], false));
        Ok(Jacobian {
            partials: starts[self.rate_rules] - pattern.len(),
            pattern,
            has_term_table: false,
            tables: vec![Table::packed("JACOBIAN_PLACES", &places), Table::packed("GRADIENTS", &starts)],
            parts: section.parts,
        })
    }

    fn class(&self, one: &Loop, column: usize) -> Class {
        variable(&one.shape.rows[0], column).map_or(Class::Independent, |var| self.classes[var.0])
    }

    fn partials<'a>(&self, quantities: &Quantities, of: &'a Loop) -> Partials<'a> {
        let (columns, term) = (of.shape.rows[0].operands.len(), of.term());
        let shared = RefCell::new((FxHashMap::default(), Vec::new()));
        let quote = |part: &Expr| {
            let (known, locals) = &mut *shared.borrow_mut();
            let address = std::ptr::from_ref(part);
            if !known.contains_key(&address) && part.size() > MAX_REPEATED_SIZE {
                known.insert(address, Var(columns + locals.len()));
                locals.push(part.clone());
            }
            known.get(&address).map_or_else(|| part.clone(), |&local| local.into())
        };
        let partials = term.partials(&|Var(column)| self.class(of, column) != Class::Independent, &quote);
        // A derivative that is infinite or undefined where the rates are finite is taken as 0, as for small models.
        let is_rule = |Var(column)| {
            variable(&of.shape.rows[0], column).is_some_and(|var| quantities.rule(var).is_some())
        };
        let is_polynomial = !term.any(&|part| match part {
            Expr::Apply(op, _) => !matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Neg),
            Expr::Var(column) => is_rule(*column),
            _ => false,
        });
        let guarded = |partial| match partial {
            Expr::Number(_) => partial,
            _ if is_polynomial => partial,
            _ => Expr::unary(Op::Finite, partial),
        };
        let by_column =
            partials.into_iter().map(|(Var(column), partial)| (column, guarded(partial))).collect();
        Partials { of, locals: shared.into_inner().1, by_column }
    }

    fn block(&self, writer: &Writer, partials: &Partials) -> Block {
        let (Partials { of, by_column, .. }, mut body) = (partials, partials.local_lines(writer));
        let is_written_out = by_column.len() * of.targets().count() <= MAX_WRITTEN_ADDITIONS
            && by_column.iter().all(|partial| self.class(of, partial.0) == Class::StateVariable);
        let by = |column: usize| writer.operand(of, column, "x");
        if is_written_out {
            for ((column, partial), number) in by_column.iter().zip(1..) {
                body.push(format!(
                    "const auto CF_by_{number} = {};  // by {}",
                    writer.print(of, partial),
                    by(*column)
                ));
                let add =
                    |(sign, factor)| format!("m[JACOBIAN_PLACES[entry++]] {sign}= {factor}CF_by_{number};");
                body.extend(of.targets().map(|target| add(writer.factor(of, target.0))));
            }
        } else {
            body.push(format!("Time partials[{}] = {{}};", by_column.len()));
            for (place, (column, partial)) in by_column.iter().enumerate() {
                body.push(format!(
                    "partials[{place}] += {};  // by {}",
                    writer.print(of, partial),
                    by(*column)
                ));
            }
            let operand = |&(column, _): &(usize, Expr)| match self.class(of, column) {
                Class::StateVariable => "NO_RULE".to_owned(),
                _ => writer.place(of, column),
            };
            let operands: Vec<_> = by_column.iter().map(operand).collect();
            let factors: Vec<_> = of.targets().map(|target| writer.print(of, target.0)).collect();
            body.extend([
                format!("const u32 operands[] = {{{}}};", operands.join(", ")),
                format!("const double factors[] = {{{}}};", factors.join(", ")),
                format!(
                    "entry = add_derivatives(m, JACOBIAN_PLACES, entry, GRADIENTS, {{partials, operands, {}, factors, {}}});",
                    operands.len(),
                    factors.len()
                ),
            ]);
        }
        writer.each_row(of, body)
    }
}

fn sort(columns: &mut Vec<usize>) {
    columns.sort_unstable();
    columns.dedup();
}
