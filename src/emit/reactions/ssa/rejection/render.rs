//! Fills in the template of the rejection method.

use std::collections::BTreeMap;

use serde::Serialize;

use super::columns::{ColumnTable, Columns};
use super::formulas::{self, Formulas};
use super::terms::{Term, Tree};
use crate::diagnostic::{Result, Source};
use crate::emit::names::Namer;
use crate::emit::program::Method;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::ssa::leaps;
use crate::emit::reactions::ssa::plan::{Plan, Purpose};
use crate::emit::reactions::ssa::render::Common;
use crate::emit::reactions::{quantities, shapes, switches};
use crate::emit::templates::Templates;
use crate::model::expr::Var;

/// The names that `rssa.cu.tera` uses beside the model's.
const TEMPLATE_NAMES: &str = "Term TermOf Row RowOf Bounds BoundsOf Dependents Formula Leaps LeapsOf TeamScratch
    formula shape row sum column usual_columns costly_columns Place PLACES END_OF_PLACES find_place
    is_fractional ROWS PAIRS COUNTS SLOTS FIRST_FORMULA FIRST_LAW FIRST_BOUND FIRST_TIMED_GAP
    END_OF_GAPS INITIAL_COUNTS CHANNELS WIDTH HAS_LONG_ROWS CHANGES_ARE_WHOLE REACTIONS TERMS ORDER HAS_PAIRS PRODUCTS
    DEPTH BLOCK_LEVEL LEADS DEPENDENTS DEPENDENTS_OF FORMULAS INPUTS ORDERS DRAWS_PER_LEAP_CHECK";

/// A row holds at most this many changes. Further rows hold the rest.
const MAX_WIDTH: usize = 4;
/// Keeps the cost of trying leaps small beside the exact steps between two tries.
const DRAWS_PER_LEAP_CHECK_PER_TERM: usize = 2;

#[derive(Serialize)]
struct TemplateContext {
    #[serde(flatten)]
    common: Common,
    first_formula: usize,
    first_law: usize,
    initial_counts: Vec<String>,
    channels: usize,
    width: usize,
    has_long_rows: bool,
    changes_are_whole: bool,
    rows: Vec<String>,
    order: usize,
    terms: Vec<String>,
    depth: u32,
    block_level: u32,
    leads: Vec<String>,
    stretches: Vec<String>,
    dependents: Vec<String>,
    formulas: formulas::Tables,
    columns: Vec<ColumnTable>,
    leaps: Option<Leaps>,
}

#[derive(Serialize)]
struct Leaps {
    orders: Vec<String>,
    first_timed_gap: usize,
    end_of_gaps: usize,
    draws_per_check: usize,
}

pub fn render(
    plan: &Plan,
    tree: &Tree,
    columns: &Columns,
    source: &Source,
    templates: &Templates,
) -> Result<BTreeMap<String, String>> {
    let formulas = Formulas::new(plan);
    let shape_names: Vec<_> = (0..formulas.shapes.count().max(columns.shape_count()))
        .map(|number| format!("shape_{number}"))
        .collect();
    let namer = Namer::new(&[TEMPLATE_NAMES, switches::RESERVED_NAMES, &shape_names.join(" ")]);
    let code = Code::new(&plan.quantities, source, namer);
    let first_formula = plan.slot_count() - plan.derived.len();
    let longest = plan.channels.iter().map(|(channel, _)| channel.changes.len()).max().unwrap_or(0);
    let width = longest.clamp(1, MAX_WIDTH);
    let (initial_counts, computed) = initial_counts(plan, &code);
    let (stretches, dependents) = dependents(plan, tree, &formulas, &code);
    let context = TemplateContext {
        common: Common::new(plan, &code, source, &computed, &columns.others)?,
        first_formula,
        first_law: first_formula
            + plan.derived.iter().filter(|derived| derived.purpose == Purpose::Watch).count(),
        initial_counts,
        channels: plan.channels.len(),
        width,
        has_long_rows: longest > width,
        changes_are_whole: plan.counts.list.iter().all(|count| count.whole),
        rows: rows(plan, tree, &code, width),
        order: tree.terms.iter().map(|term| term.factors.counts.len()).max().unwrap_or(0).max(1),
        terms: terms(tree, &code),
        depth: tree.depth(),
        block_level: tree.block_level,
        leads: tree
            .leads
            .chunks(8)
            .map(|line| join(line.iter().map(|&lead| slot_or_one(&code, lead))))
            .collect(),
        stretches,
        dependents,
        columns: columns.tables(&code)?,
        formulas: formulas.tables(plan, &code, first_formula)?,
        leaps: (plan.method == Method::Tau).then(|| Leaps {
            orders: leaps::orders(plan, &code),
            first_timed_gap: first_formula + formulas.first_timed_gap,
            end_of_gaps: first_formula + formulas.end_of_gaps,
            draws_per_check: (DRAWS_PER_LEAP_CHECK_PER_TERM * tree.terms.len()).next_power_of_two().max(256),
        }),
    };
    templates.render("reactions", "rssa.cu.tera", &context)
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn slot_or_one(code: &Code, var: Option<Var>) -> String {
    var.map_or("at::CF_ONE".to_owned(), |var| code.slot(var))
}

/// A line for each count, and the state that `initialise` must compute, as it differs between runs or is not whole.
fn initial_counts(plan: &Plan, code: &Code) -> (Vec<String>, Vec<Var>) {
    let Plan { quantities, .. } = plan;
    let varied = quantities::varied(&quantities.network, &plan.inputs);
    let (mut lines, mut computed) = (Vec::new(), Vec::new());
    for count in &plan.counts.list {
        let (name, value) = (code.name(count.var), quantities.value(count.var));
        let start = quantities.network[count.var].start();
        lines.push(match start.filter(|_| count.whole && !varied[count.var.0] && value.is_finite()) {
            Some(start) => {
                format!("{},  // {name}, {}", shapes::constant(code, &start.expr), code.line(start.span))
            }
            None => {
                computed.push(count.var);
                format!("0.0,  // {name}, which `initialise` sets")
            }
        });
    }
    computed.extend(&plan.values);
    (lines, computed)
}

/// A row for each channel, and then continuation rows for the channels whose changes do not fit one row.
fn rows(plan: &Plan, tree: &Tree, code: &Code, width: usize) -> Vec<String> {
    let (mut rows, mut continuations) = (Vec::new(), Vec::new());
    for (channel, product) in tree.channels().map(|place| &plan.channels[place]) {
        let mut parts = channel.changes.chunks(width).map(|part| code.changes(part)).peekable();
        let own = parts.next().unwrap_or_default();
        let link = |more: bool, row: usize| {
            if more { format!(", {}", plan.channels.len() + row) } else { String::new() }
        };
        let (constant, about) = (
            code.number(&product.constant, Access::Named),
            code.describe_channel(channel.reaction, &channel.equation),
        );
        rows.push(format!(
            "{{{constant}, {{{own}}}{}}},  // {about}",
            link(parts.peek().is_some(), continuations.len())
        ));
        while let Some(part) = parts.next() {
            let more = link(parts.peek().is_some(), continuations.len() + 1);
            continuations
                .push(format!("{{0.0, {{{part}}}{more}}},  // more of {}", code.name(channel.reaction)));
        }
    }
    rows.append(&mut continuations);
    rows
}

fn terms(tree: &Tree, code: &Code) -> Vec<String> {
    let mut first = 0;
    let line = |Term { factors, channels }: &Term| {
        if channels.is_empty() {
            return "{}".to_owned();
        }
        let rest = match (factors.law, factors.pairs) {
            (None, false) => String::new(),
            (law, pairs) => format!(", {}{}", slot_or_one(code, law), if pairs { ", PAIRS" } else { "" }),
        };
        let counts = join(factors.counts.iter().map(|&count| code.slot(count)));
        first += channels.len();
        format!("{{{}, {}, {{{counts}}}{rest}}}", first - channels.len(), channels.len())
    };
    tree.terms.iter().map(line).collect()
}

/// The lines of `DEPENDENTS_OF` after that for slot 0, and the lines of `DEPENDENTS`.
fn dependents(plan: &Plan, tree: &Tree, formulas: &Formulas, code: &Code) -> (Vec<String>, Vec<String>) {
    let mut leaves = tree.dependents();
    let mut readers: BTreeMap<Var, Vec<Var>> = BTreeMap::new();
    for (derived, formula) in plan.derived.iter().zip(&formulas.list) {
        formula.reads.iter().for_each(|&var| readers.entry(var).or_default().push(derived.var));
    }
    let (mut stretches, mut lines, mut first) = (Vec::new(), Vec::new(), 0);
    for var in plan.state().into_iter().chain(plan.derived.iter().map(|derived| derived.var)) {
        let (leaves, readers) =
            (leaves.remove(&var).unwrap_or_default(), readers.remove(&var).unwrap_or_default());
        stretches.push(format!("{{{first}, {}, {}}},  // {}", leaves.len(), readers.len(), code.name(var)));
        first += leaves.len() + readers.len();
        let entries =
            join(leaves.iter().map(usize::to_string).chain(readers.iter().map(|&reader| code.slot(reader))));
        lines.extend((!entries.is_empty()).then(|| format!("{entries},  // {}", code.name(var))));
    }
    (stretches, lines)
}
