//! The rates and the Jacobian of a model in loops. The threads of a run share the rows of each loop, and store their
//! terms. Tables of rounds then add those up.

use super::graph::{Graph, Value, ZERO};
use super::listing::{Function, Listing};
use super::size::{Sections, Size};
use super::{Formulas, JACOBIAN, RATES, SIGNS};
use crate::emit::reactions::ode::loops::{Gathering, Phase, Place, Statements};

/// The pointers through which the loops' statements read and store.
const ARRAYS: &str =
    "[[maybe_unused]] double *rules = v + FLUXES, *terms = rules + RATE_RULES, *partials = v + FILL_IN;";
const RULES_CALL: &str = "rules_of_rates(worker, x, time, v);";

impl Formulas for Gathering {
    fn constants(&self) -> Vec<String> {
        self.constants.clone()
    }

    fn jacobian_columns(&self) -> Vec<Vec<usize>> {
        self.columns.clone()
    }

    fn choose_fluxes(&mut self, _: &dyn Fn(usize) -> Option<Size>) -> usize {
        self.flux_count
    }

    fn partial_count(&self) -> Option<usize> {
        Some(self.partial_count)
    }

    fn write(&self, listing: &mut Listing, given: &[(usize, usize)]) {
        let function = |(about, name, parameters), first: Option<&str>| {
            let mut function = Function::of_state(about, name, parameters);
            function.lines.extend(first.into_iter().chain([ARRAYS]).map(str::to_owned));
            function
        };
        let mut rules = function(("The rules that the rates read.", "rules_of_rates", "double* v"), None);
        for (level, phase) in self.rules.iter().enumerate() {
            rules.lines.extend(lines(listing, &format!("RULE_SUMS_{}", level + 1), phase, &[]));
        }
        let mut rates = function(RATES, Some(RULES_CALL));
        rates.lines.extend(lines(listing, "RATE_SUMS", &self.terms, &[]));
        let mut jacobian = function(JACOBIAN, Some(RULES_CALL));
        jacobian.lines.extend(lines(listing, "JACOBIAN_SUMS", &self.partials, given));

        let mut signs = function(SIGNS, Some(RULES_CALL).filter(|_| !self.denominators.is_empty()));
        signs.lines.push("const u32 number = worker.warp(WORKERS_A_WARP);".to_owned());
        signs.lines.extend(dealt(&self.denominators, "number", (listing.size.warps, 1)));
        listing.functions.extend([rules, rates, jacobian, signs]);
    }
}

/// The statements of a phase, which end with a barrier.
fn lines(listing: &mut Listing, name: &str, phase: &Phase, given: &[(usize, usize)]) -> Vec<String> {
    let workers = listing.size.workers();
    let mut lines = dealt(&phase.loops, "worker.number", (workers, workers / listing.size.warps));
    let Sections { right_side, fluxes, matrix, fill_in, .. } = listing.sections;
    // After the diagonal, the given entries are in order.
    let diagonal = given.partition_point(|entry| entry.0 == entry.1);
    let at = |place| match place {
        Place::Constant(index) => index,
        Place::Rate(index) => right_side + index,
        Place::Flux(index) => fluxes + index,
        Place::Partial(index) => fill_in + index,
        Place::Entry(row, column) if row == column => matrix + row,
        Place::Entry(row, column) => {
            matrix + diagonal + given[diagonal..].partition_point(|&entry| entry < (row, column))
        }
    };
    let values = phase.sums.iter().map(|(target, products)| {
        Value::sum(at(*target), ZERO, products.iter().map(|product| product.map(at)).collect())
    });
    lines.push(match phase.sums.is_empty() {
        true => "__syncthreads();".to_owned(),
        false => listing.add_table(name, Graph::new(values.collect()), 0),
    });
    lines
}

/// Deals the rows of the loops out in turn among `count` threads, which are numbered by the expression `number`. Each
/// loop starts in a new warp, of `per_warp` threads, so that short loops run side by side.
fn dealt(loops: &[Statements], number: &str, (count, per_warp): (usize, usize)) -> Vec<String> {
    let (mut lines, mut first) = (Vec::new(), 0);
    for Statements { table, rows, body } in loops {
        let (head, end) = match table {
            Some(table) => {
                let body = "[&](const auto row, [[maybe_unused]] u32 entry) CF_LAMBDA {";
                (format!("for_rows<{count}, {first}>({number}, table_of_shape_{table}, {body}"), "});")
            }
            None => (format!("if ({number} == {first}) {{"), "}"),
        };
        lines.push(head);
        lines.extend(body.iter().map(|line| format!("    {line}")));
        lines.push(end.to_owned());
        first = (first + rows.next_multiple_of(per_warp)) % count;
    }
    lines
}
