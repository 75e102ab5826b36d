//! A formula as bit-parallel code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plan::{Clause, Plan, WORD_VARIABLES, ones};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::emit::names::comment;
use crate::emit::templates::Templates;
use crate::model::membranes::Formula;

/// A membrane's number, and the count of solutions, must fit 64 bits.
const MAX_VARIABLES: u32 = 63;
/// Longer formulas are read from a file.
const MAX_COMPILED_LITERALS: usize = 6000;
pub const CLAUSES_FILE: &str = "clauses.bin";
pub const INSTEAD: &str =
    "this is exhaustive search; a CDCL solver such as Kissat or CaDiCaL suits such a formula";

/// What the host must know of a search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    pub formula: Formula,
    /// The variables in the order of the search. A 0 is a dummy variable that fills the word.
    pub order: Vec<u32>,
    /// The estimated work, in operations on words.
    pub operations: f64,
}

#[derive(Serialize)]
struct View {
    file: String,
    literals: usize,
    variables: Vec<String>,
    in_file: bool,
    levels: Vec<Level>,
}

#[derive(Serialize)]
struct Level {
    variables: String,
    clauses: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    code: String,
    number: usize,
    place: String,
}

pub fn check_size(formula: &Formula) -> Result<(), Diagnostic> {
    const MEMBRANES_PER_SECOND: f64 = 1e13;
    let variables = formula.variables;
    if variables <= MAX_VARIABLES {
        return Ok(());
    }
    let time = duration(f64::from(variables) * 2f64.log10() - MEMBRANES_PER_SECOND.log10());
    let message = format!(
        "{variables} variables are more than the limit of {MAX_VARIABLES}: to visit all 2^{variables} membranes \
         would take about {time}, at {MEMBRANES_PER_SECOND:e} a second"
    );
    Err(Diagnostic::error(message).help(INSTEAD))
}

/// Describes 10^`exponent` seconds in round figures.
pub fn duration(exponent: f64) -> String {
    const UNITS: [(f64, &str); 4] =
        [(3.156e7, "years"), (86400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let (size, unit) =
        UNITS.into_iter().find(|unit| exponent >= (2.0 * unit.0).log10()).unwrap_or((1.0, "seconds"));
    match exponent - size.log10() {
        exponent if exponent < 5.0 => format!("{:.0} {unit}", 10f64.powf(exponent)),
        exponent => format!("10^{exponent:.0} {unit}"),
    }
}

/// Returns the search and its source text. The clauses of a long formula are added to `data`.
pub fn source(
    formula: Formula,
    source: &Source,
    templates: &Templates,
    data: &mut BTreeMap<String, Vec<u8>>,
) -> Result<(Search, String)> {
    check_size(&formula)?;
    let plan = Plan::of(&formula);
    let in_file = plan.literals() > MAX_COMPILED_LITERALS;
    let name = |(place, &variable): (usize, &u32)| match variable {
        0 => format!("spare{place}"),
        _ => format!("x{variable}"),
    };
    let names: Vec<_> = plan.order.iter().enumerate().map(name).collect();
    let level = |(level, clauses): (usize, &Vec<Clause>)| Level {
        variables: names[if level == 0 { 0 } else { WORD_VARIABLES + level - 1 }..WORD_VARIABLES + level]
            .join(", "),
        clauses: clauses
            .iter()
            .map(|clause| Check {
                code: code(clause, &names),
                number: clause.number,
                place: source.place(formula.spans[clause.number - 1]),
            })
            .collect(),
    };
    let view = View {
        file: comment(&source.path),
        literals: plan.literals(),
        variables: names.chunks(WORD_VARIABLES).map(|line| line.join(", ") + ",").collect(),
        in_file,
        levels: plan.levels.iter().enumerate().filter(|_| !in_file).map(level).collect(),
    };
    if in_file {
        data.insert(CLAUSES_FILE.to_owned(), bytemuck::cast_slice(&table(&plan)).to_vec());
    }
    let search = Search { formula, operations: plan.operations().round(), order: plan.order };
    Ok((search, templates.text_of("membranes", "hybrid.cu.tera", &view)?))
}

/// A clause as C++. The variables that a word's membranes share come first, so that they are combined as scalars.
fn code(clause: &Clause, names: &[String]) -> String {
    let mut places: Vec<_> = ones(clause.positive | clause.negative).collect();
    tiny_sort::stable::sort_by_key(&mut places, |&place| (place < WORD_VARIABLES, place));
    let literal = |place: usize| {
        format!("{}<{}>(v)", if clause.positive >> place & 1 == 1 { "is" } else { "no" }, names[place])
    };
    match places[..] {
        [] => "0u".to_owned(),
        [place] => literal(place),
        _ => format!("({})", places.into_iter().map(literal).collect::<Vec<_>>().join(" | ")),
    }
}

/// The clauses as the table that `hybrid/table.cuh` reads.
fn table(plan: &Plan) -> Vec<u64> {
    let mut table = vec![plan.levels.len() as u64 + 1];
    for clauses in &plan.levels {
        table.push(table[table.len() - 1] + 3 * clauses.len() as u64);
    }
    let path = |bits: u64| (bits >> WORD_VARIABLES).reverse_bits() >> 1 >> (64 - plan.levels.len());
    let word = |bits: u64| bits % (1 << WORD_VARIABLES);
    for &Clause { positive, negative, .. } in plan.levels.iter().flatten() {
        table.extend([path(positive), path(negative), word(negative) << 32 | word(positive)]);
    }
    table
}
