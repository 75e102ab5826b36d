//! Fills in `jacobian.cuh`, which holds what implicit steps need.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::jacobian::Gradient;
use super::listing::{Part, Table, function, split, table};
use super::loops::{Loops, Sparsity};
use super::plan::Plan;
use super::sparse::{Pattern, Substitution};
use crate::diagnostic::Result;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::Quantities;
use crate::files;
use crate::model::expr::{Expr, Op, Var};

pub const FILE: &str = "jacobian.cuh";
/// The start of the line that records a hash of the rates that the Jacobian was derived from.
pub const HASH_LINE_START: &str = "// Made for the rates with the hash";

/// Up to this many multiplications the factorisation is inlined, and can stay in registers.
const INLINED_WORK: usize = 300;
/// Beyond this many multiplications the factorisation is a loop over tables.
const STRAIGHT_LINE_WORK: usize = 12_000;
/// Beyond this many rows it is such a loop too, however sparse it is.
const STRAIGHT_LINE_ROWS: usize = 450;
/// Beyond this many terms the Jacobian is added up from a table.
const STRAIGHT_LINE_TERMS: usize = 3_500;
#[derive(Serialize)]
pub struct TemplateContext {
    hash_line: String,
    entries: usize,
    partials: usize,
    has_term_table: bool,
    in_tables: bool,
    is_incomplete: bool,
    implicit_cost: usize,
    parts: Vec<Part>,
    tables: Vec<Table>,
}

/// The code that fills the matrix with the Jacobian.
pub struct Jacobian {
    pub pattern: Pattern,
    /// The values that are kept after the matrix's entries.
    pub partials: usize,
    pub has_term_table: bool,
    pub tables: Vec<Table>,
    pub parts: Vec<Part>,
}

pub const JACOBIAN_SIGNATURE: (&str, &str, &str, &str) = (
    "template <class State, class Time, class Entries>\n",
    "jacobian",
    "const State& __restrict__ x, Time time, Entries m",
    "x, time, m",
);

/// The line with the hash of the `rates` function in `main`, which is the text of `model.cu`. The hash covers the loops
/// and tables before that function too.
pub fn hash_line(main: &str) -> String {
    let (before, rest) = main.split_once(" void rates(").unwrap_or_default();
    let rates = [
        before.split_once("namespace of {").unwrap_or_default().1,
        rest.split_once("\n}").unwrap_or_default().0,
    ];
    let code = rates
        .into_iter()
        .flat_map(str::lines)
        .flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace());
    format!("{HASH_LINE_START} {}.", &files::hash(&[code.collect::<String>()])[..16])
}

/// `rows` is empty for a method that takes no implicit steps, and is not used for a model in loops.
pub fn context(
    plan: &Plan,
    code: &Code,
    rows: &[Gradient],
    loops: Option<(&Loops, Sparsity)>,
    main: &str,
) -> Result<TemplateContext> {
    let implicit_cost = loops.as_ref().map_or(1, |(loops, sparsity)| implicit_cost(loops, &sparsity.pattern));
    let Jacobian { pattern, partials, has_term_table, mut tables, mut parts } = loops.map_or_else(
        || straight_line(plan, code, rows),
        |(loops, sparsity)| loops.jacobian(code, sparsity),
    )?;
    let inlined = is_inlined(plan, &pattern);
    let in_tables = pattern.work + pattern.len() > STRAIGHT_LINE_WORK
        || pattern.rows.len() > STRAIGHT_LINE_ROWS
        || pattern.is_incomplete;
    let name = |i: usize| code.name(plan.state_variables[i]);
    if in_tables {
        tables.extend(sparse_tables(&pattern));
    }
    if plan.settles {
        tables.extend(super::steady::entry_tables(&pattern));
    }
    if !in_tables {
        parts.extend(function(
            ("template <class Entries> ", "factorise", "Entries m", "m"),
            split(pattern.factorisation(), inlined, String::len),
            inlined,
        ));
        // `solve` runs eight times per step, and longer parts keep more of `x` in registers.
        let signature = ("template <class Entries, class Array> ", "solve", "Entries m, Array x", "m, x");
        let groups = split(pattern.substitution(), inlined, |step| 7 * step.work());
        let groups = groups.iter().map(|steps| Substitution::statements(steps, |i| name(i).to_string()));
        parts.extend(function(signature, groups.collect(), inlined));
    }
    let hash_line =
        if pattern.rows.is_empty() { "// This method needs none.".to_owned() } else { hash_line(main) };
    Ok(TemplateContext {
        hash_line,
        entries: pattern.len(),
        partials,
        has_term_table,
        parts,
        tables,
        in_tables,
        is_incomplete: pattern.is_incomplete,
        implicit_cost,
    })
}

fn is_inlined(plan: &Plan, pattern: &Pattern) -> bool {
    pattern.work <= INLINED_WORK && plan.fits_registers() && !pattern.is_incomplete
}

/// How many times dearer an implicit step is, relative to an explicit one, than in a small model.
fn implicit_cost(loops: &Loops, pattern: &Pattern) -> usize {
    /// Passes through the matrix in the eight solves of a step, if they are direct and if they are iterative.
    const PASSES: [usize; 2] = [8, 100];
    /// An explicit step's six evaluations of the rates take about as long as this many multiplications for each node.
    const WORK_A_NODE: usize = 2;
    const RATIO_IN_SMALL_MODELS: usize = 3;
    let implicit = pattern.work + PASSES[usize::from(pattern.is_incomplete)] * pattern.len();
    (implicit / (RATIO_IN_SMALL_MODELS * WORK_A_NODE * loops.work()).max(1)).max(1)
}

fn straight_line(plan: &Plan, code: &Code, rows: &[Gradient]) -> Result<Jacobian> {
    let pattern = Pattern::new(rows.iter().map(|row| row.keys().copied().collect()).collect())?;
    let inlined = is_inlined(plan, &pattern);
    let name = |i: usize| code.name(plan.state_variables[i]);
    let derivatives = rows
        .iter()
        .enumerate()
        .flat_map(|(i, row)| row.iter().map(move |(&j, derivative)| (i, j, derivative)));
    let derivatives: Vec<_> = derivatives
        .map(|(i, j, derivative)| (pattern.entry(i, j).unwrap_or_default(), derivative, (i, j)))
        .collect();
    let (mut statements, mut tables) = (Vec::new(), Vec::new());
    let mut partials = 0;
    if derivatives.iter().map(|entry| entry.1.size()).sum::<usize>() <= STRAIGHT_LINE_TERMS {
        let given: HashSet<usize> = derivatives.iter().map(|entry| entry.0).collect();
        let others = (0..pattern.len()).filter(|place| !given.contains(place));
        statements.extend(others.map(|place| (Expr::ZERO, format!("m[{place}] = 0;"))));
        for &(place, derivative, (i, j)) in &derivatives {
            statements.push((
                derivative.clone(),
                format!(
                    "m[{place}] = {};  // {} by {}",
                    code.number(derivative, Access::Slots),
                    name(i),
                    name(j)
                ),
            ));
        }
    } else {
        // Most entries are linear combinations of a few partial derivatives of reaction rates, which a table
        // sums.
        let mut places: BTreeMap<(Vec<Var>, String), (Expr, Vec<String>)> = BTreeMap::new();
        for &(place, derivative, _) in &derivatives {
            for (factor, partial) in linear_terms(&plan.quantities, derivative) {
                let key = (partial.vars(), code.number(&partial, Access::Slots));
                places
                    .entry(key)
                    .or_insert((partial, Vec::new()))
                    .1
                    .push(format!("{}, {place}", code.number(&factor, Access::Named)));
            }
        }
        let mut terms = Vec::new();
        for ((_, text), (partial, uses)) in places {
            statements.push((partial, format!("m[ENTRIES + {partials}] = {text};")));
            terms.extend(uses.iter().map(|term| format!("{{{term}, {partials}}}")));
            partials += 1;
        }
        tables.push(table("JacobianTerm JACOBIAN_TERMS[]", &terms, 4));
    }
    let is_from_table = !tables.is_empty();
    // Each part evaluates the rules that it needs.
    let weight = |entry: &(Expr, String)| entry.1.len() + if is_from_table { 100 } else { 0 };
    let groups = split(statements, inlined, weight).into_iter().map(|group| {
        let (derivatives, lines): (Vec<Expr>, Vec<String>) = group.into_iter().unzip();
        Ok([code.rule_locals(&plan.quantities.reads(&derivatives), Access::Slots)?, lines].concat())
    });
    let parts = function(JACOBIAN_SIGNATURE, groups.collect::<Result<_>>()?, inlined);
    Ok(Jacobian { pattern, partials, has_term_table: is_from_table, tables, parts })
}

/// The expression as a sum of constants times other expressions.
fn linear_terms(quantities: &Quantities, expr: &Expr) -> Vec<(Expr, Expr)> {
    let scaled = |by: Expr, expr| {
        let terms = linear_terms(quantities, expr).into_iter();
        terms.map(|(factor, rest)| (Expr::product([by.clone(), factor]), rest)).collect()
    };
    match expr {
        _ if quantities.compile_time_value(expr).is_some() => vec![(expr.clone(), Expr::ONE)],
        Expr::Apply(Op::Add, terms) => terms.iter().flat_map(|term| linear_terms(quantities, term)).collect(),
        Expr::Apply(Op::Sub, terms) => {
            [linear_terms(quantities, &terms[0]), scaled(-Expr::ONE, &terms[1])].concat()
        }
        Expr::Apply(Op::Neg, term) => scaled(-Expr::ONE, &term[0]),
        Expr::Apply(Op::Mul, factors) => {
            let (fixed, rest): (Vec<_>, Vec<_>) =
                factors.iter().cloned().partition(|factor| quantities.compile_time_value(factor).is_some());
            vec![(Expr::product(fixed), Expr::product(rest))]
        }
        _ => vec![(Expr::ONE, expr.clone())],
    }
}

fn sparse_tables(pattern: &Pattern) -> Vec<Table> {
    let mut bounds = vec![String::new(); pattern.rows.len()];
    let mut columns = Vec::new();
    for row in &pattern.rows {
        let first = columns.len();
        columns.extend(row.lower.iter().chain(&row.upper));
        bounds[row.index] = format!("{{{first}, {}, {}}}", first + row.lower.len(), columns.len());
    }
    let order: Vec<_> = pattern.rows.iter().map(|row| row.index.to_string()).collect();
    vec![
        table("u32 ROW_ORDER[]", &order, 20),
        table("SparseRow ROWS[]", &bounds, 5),
        Table::packed("COLUMNS", &columns),
    ]
}
