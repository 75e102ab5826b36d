//! Fills in `jacobian.cuh`, which holds what implicit steps need.

use serde::Serialize;

use super::jacobian::Gradient;
use super::plan::Plan;
use super::sparse::Pattern;
use crate::diagnostic::Result;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::Kind;
use crate::files;
use crate::model::expr::Expr;

pub const FILE: &str = "jacobian.cuh";
/// Starts the line that records which rates the Jacobian belongs to.
pub const SEAL: &str = "// Made for the rates with the hash";

/// Up to this many multiplications the factorisation is inlined, and can stay in registers.
const INLINED_WORK: usize = 300;
/// Beyond this it is a loop over tables.
const STRAIGHT_LINE_WORK: usize = 12_000;
/// Compilers take more than linear time over a function, so long ones come in parts of this many characters.
const PART_LENGTH: usize = 8_000;

#[derive(Serialize)]
pub struct Page {
    seal: String,
    entries: usize,
    parts: Vec<Part>,
    tables: Vec<Table>,
}

#[derive(Serialize)]
struct Part {
    head: String,
    body: Vec<String>,
}

#[derive(Serialize)]
struct Table {
    declaration: &'static str,
    lines: Vec<String>,
}

/// The line for the rates in `main`, the text of `model.cu`.
pub fn seal(main: &str) -> String {
    let rates = main
        .split_once(" void rates(")
        .and_then(|(_, rest)| rest.split_once("\n}"))
        .map_or("", |found| found.0);
    let code = rates.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace());
    format!("{SEAL} {}.", &files::hash(&[code.collect::<String>()])[..16])
}

/// `rows` is empty for a method that takes no implicit steps.
pub fn page(plan: &Plan, code: &Code, rows: &[Gradient], main: &str) -> Result<Page> {
    let pattern = Pattern::new(rows.iter().map(|row| row.keys().copied().collect()).collect())?;
    let inlined = pattern.work <= INLINED_WORK && rows.len() <= 32;
    let in_tables = pattern.work + pattern.len() > STRAIGHT_LINE_WORK;
    let name = |i: usize| code.name(plan.unknowns[i]);

    let mut entries = Vec::new();
    for (i, row) in rows.iter().enumerate() {
        for (&j, slope) in row {
            let place = pattern.entry(i, j).unwrap_or_default();
            entries.push((
                slope,
                format!("m[{place}] = {};  // {} by {}", code.number(slope, Access::Slots), name(i), name(j)),
            ));
        }
    }
    // Each part works out the rules that it needs.
    let groups = split(entries, inlined, |entry| entry.1.len()).into_iter().map(|group| {
        let (slopes, lines): (Vec<&Expr>, Vec<String>) = group.into_iter().unzip();
        let mut reads = plan.quantities.reads(slopes);
        reads.retain(|&var| plan.quantities.kind(var) != Kind::State);
        Ok([code.rule_locals(&reads, Access::Slots)?, lines].concat())
    });
    let signature = (
        "template <class State> ",
        "jacobian",
        "const State& x, double time, double* __restrict__ m",
        "x, time, m",
    );
    let mut parts = function(signature, groups.collect::<Result<_>>()?, inlined);
    if !in_tables {
        let (factorisation, substitution) =
            (pattern.factorisation(), pattern.substitution(|i| format!("at::{}", name(i))));
        parts.extend(function(
            ("", "factorise", "double* __restrict__ m", "m"),
            split(factorisation, inlined, String::len),
            inlined,
        ));
        let signature = ("", "solve", "const double* __restrict__ m, double* __restrict__ b", "m, b");
        parts.extend(function(signature, split(substitution, inlined, String::len), inlined));
    }
    let seal = if rows.is_empty() { "// This method needs none.".to_owned() } else { seal(main) };
    Ok(Page {
        seal,
        entries: pattern.len(),
        parts,
        tables: if in_tables { tables(&pattern) } else { Vec::new() },
    })
}

fn split<T>(items: Vec<T>, whole: bool, length: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut groups, mut filled) = (vec![Vec::new()], 0);
    for item in items {
        if filled > PART_LENGTH && !whole {
            groups.push(Vec::new());
            filled = 0;
        }
        filled += length(&item);
        let last = groups.len() - 1;
        groups[last].push(item);
    }
    groups
}

/// A function that runs the groups in turn. The signature is its template line, name, parameters and arguments.
fn function(
    (template, name, parameters, arguments): (&str, &str, &str, &str),
    groups: Vec<Vec<String>>,
    inlined: bool,
) -> Vec<Part> {
    let head = |inlining: &str, name: &str| format!("{template}static {inlining} void {name}({parameters})");
    if groups.len() == 1 {
        return groups
            .into_iter()
            .map(|body| Part { head: head(if inlined { "CF_INLINE" } else { "CF_COLD" }, name), body })
            .collect();
    }
    let names: Vec<_> = (1..=groups.len()).map(|number| format!("CF_{name}_{number}")).collect();
    let whole = Part {
        head: head("CF_COLD", name),
        body: names.iter().map(|part| format!("{part}({arguments});")).collect(),
    };
    groups
        .into_iter()
        .zip(&names)
        .map(|(body, part)| Part { head: head("CF_COLD", part), body })
        .chain([whole])
        .collect()
}

fn tables(pattern: &Pattern) -> Vec<Table> {
    let mut bounds = vec![String::new(); pattern.rows.len()];
    let mut columns = Vec::new();
    for row in &pattern.rows {
        let first = columns.len();
        columns.extend(row.lower.iter().chain(&row.upper).map(usize::to_string));
        bounds[row.index] = format!("{{{first}, {}, {}}}", first + row.lower.len(), columns.len());
    }
    columns.push("0".to_owned());
    let order = pattern.rows.iter().map(|row| row.index.to_string()).collect();
    let all =
        [("u32 ROW_ORDER[]", order, 20), ("SparseRow ROWS[]", bounds, 5), ("u32 COLUMNS[]", columns, 20)];
    let table = |(declaration, items, a_line): (_, Vec<String>, _)| Table {
        declaration,
        lines: items.chunks(a_line).map(|line| line.join(", ") + ",").collect(),
    };
    all.into_iter().map(table).collect()
}
