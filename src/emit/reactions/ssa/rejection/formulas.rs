//! The formulas of a program of the rejection method, grouped by shape.

use serde::Serialize;

use super::shapes::{ShapeSet, ShapeSetCode, written_out};
use crate::diagnostic::{Result, Span};
use crate::emit::names::comment;
use crate::emit::reactions::code::Code;
use crate::emit::reactions::quantities::Kind;
use crate::emit::reactions::ssa::plan::Plan;
use crate::model::expr::{Expr, Var};

pub struct Formula {
    about: String,
    span: Span,
    /// The counts and the values that it and its guard read.
    pub reads: Vec<Var>,
    /// The place of the condition under which NaN counts as 0.
    guard: Option<usize>,
}

pub struct Formulas {
    /// A formula for each entry of [`Plan::derived`], then the gaps, and then the guards. Gaps that read time come after
    /// the other gaps.
    pub list: Vec<Formula>,
    pub first_timed_gap: usize,
    pub end_of_gaps: usize,
    pub shapes: ShapeSet,
}

#[derive(Serialize)]
pub struct Tables {
    code: ShapeSetCode,
    rows: Vec<String>,
    inputs: Vec<String>,
}

impl Formulas {
    pub fn new(plan: &Plan) -> Self {
        let quantities = &plan.quantities;
        let formula = |expr: &Expr, read: Vec<&Expr>, about: String, span| {
            let mut reads = quantities.reads(read);
            reads.retain(|&var| quantities.kind(var) == Kind::State);
            (Formula { about, span, reads, guard: None }, written_out(quantities, expr))
        };
        let derived = plan.derived.iter().map(|derived| {
            let span = quantities.network[derived.var].span;
            formula(&derived.expr, derived.formulas().collect(), derived.description.clone(), span)
        });
        let mut all: Vec<_> = derived.collect();
        let gaps = plan.gaps.iter().filter(|gap| !plan.counts_read([&gap.expr]).is_empty());
        let gaps = gaps
            .map(|gap| formula(&gap.expr, vec![&gap.expr], "The gap in a comparison".to_owned(), gap.span));
        let (timed, untimed): (Vec<_>, Vec<_>) = gaps.partition(|(_, expr)| quantities.is_timed(expr));
        all.extend(untimed);
        let first_timed_gap = all.len();
        all.extend(timed);
        let end_of_gaps = all.len();
        for (place, derived) in plan.derived.iter().enumerate() {
            let Some(guard) = &derived.lacks_reactants else { continue };
            all[place].0.guard = Some(all.len());
            let about = format!("Whether {} lacks a reactant", quantities.network[derived.var].name);
            all.push(formula(guard, Vec::new(), about, all[place].0.span));
        }
        let (list, exprs) = all.into_iter().unzip();
        Self { list, first_timed_gap, end_of_gaps, shapes: ShapeSet::new(quantities, exprs) }
    }

    /// `first_slot` is the number by which the kernel knows the first formula.
    pub fn tables(&self, plan: &Plan, code: &Code, first_slot: usize) -> Result<Tables> {
        let about = |place: usize| {
            comment(&format!("{}, {}", self.list[place].about, code.line(self.list[place].span)))
        };
        let (shapes, positions) = self.shapes.code(code, &about)?;
        let (mut rows, mut inputs, mut first_input) = (Vec::new(), Vec::new(), 0);
        for (place, (formula, (shape, row))) in self.list.iter().zip(positions).enumerate() {
            let counts = formula.reads.iter().filter(|&&var| plan.counts.get(var).is_some());
            let counts: Vec<_> = counts.map(|&var| code.slot(var)).collect();
            let guard = formula.guard.map_or(0, |guard| first_slot + guard);
            let name = plan
                .derived
                .get(place)
                .map_or_else(|| about(place), |derived| code.name(derived.var).to_owned());
            rows.push(format!("{{{shape}, {row}, {first_input}, {}, {guard}}},  // {name}", counts.len()));
            first_input += counts.len();
            inputs.extend((!counts.is_empty()).then(|| counts.join(", ")));
        }
        Ok(Tables { code: shapes, rows, inputs })
    }
}
