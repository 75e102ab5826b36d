//! Programs for P systems with active membranes, and for formulas.

mod hybrid;
mod kinds;
mod plan;
mod stepwise;
mod tables;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Reader;
use super::program::{self, MAIN_FILE, Method, Options, Program};
use super::templates::{self, Templates};
use crate::diagnostic::{Diagnostic, Failure, Result, Source};
use crate::model::Model;
use crate::model::membranes::{Formula, Literal, System};
use crate::model::settings::Settings;
pub use hybrid::{CLAUSES_FILE, INSTEAD, Search, check_size, duration};
pub use plan::WORD_VARIABLES;
pub use stepwise::{Outline, Site, TABLE_FILES};
pub use tables::table_checks;

/// The source of the hybrid search, in a program whose main file simulates the P system.
const SEARCH_FILE: &str = "assignment.cu";
const SYSTEM_FILE: &str = "system.pli";
/// The limit on variables times clauses, for each of which the deciding P system has six rules.
const MAX_SYSTEM_SIZE: usize = 1 << 19;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interface {
    System(Outline),
    Hybrid(Search),
    /// The P system that decides a formula. It does not record a satisfying assignment, so a hybrid search finds
    /// one.
    Deciding(Outline, Search),
}

impl Interface {
    pub fn method(&self) -> Method {
        if matches!(self, Self::Hybrid(_)) { Method::Hybrid } else { Method::Stepwise }
    }
}

pub fn of_system(system: &System, source: &Source, options: &Options) -> Result<Program> {
    if options.method == Some(Method::Hybrid) {
        let error = Diagnostic::error("`hybrid` takes a formula in DIMACS CNF, and this is a P system");
        return Err(Failure::Usage(error.help("use `‹method stepwise›`")));
    }
    let mut data = BTreeMap::new();
    let (outline, main) = stepwise::source(system, source, options, &mut data)?;
    assemble([(MAIN_FILE, main)], data, options, Interface::System(outline))
}

pub fn of_formula(formula: Formula, source: &Source, options: &Options, read: Reader) -> Result<Program> {
    if let Some((name, _)) = options.set.first() {
        return Err(Failure::usage(format!("‹set›: a formula has no parameter `{name}`")));
    }
    let mut data = BTreeMap::new();
    let (search, searching) = hybrid::source(formula, source, &options.templates, &mut data)?;
    if options.method != Some(Method::Stepwise) {
        return assemble([(MAIN_FILE, searching)], data, options, Interface::Hybrid(search));
    }
    let written = Source::new(SYSTEM_FILE.to_owned(), deciding_system(&search.formula, &options.templates)?);
    // Only a user's override of the template can cause faults. Their spans point into the text that it wrote.
    let written = Arc::new(written);
    let model = read(&written, &Settings::default()).map_err(|failure| match failure {
        Failure::Faults(faults) => {
            Failure::Faults(faults.into_iter().map(|fault| fault.within(&written)).collect())
        }
        other => other,
    });
    let (Model::Membranes(system), _) = model? else {
        return Err(Failure::new("the template of the P system is of another family"));
    };
    let (outline, main) = stepwise::source(&system, &written, options, &mut data)?;
    data.insert(SYSTEM_FILE.to_owned(), written.text.clone().into_bytes());
    let main = format!(
        "{main}\n// The system keeps no assignment. This is compiled on its own, to find one.\n\
         #if 0\n#include \"{SEARCH_FILE}\"\n#endif\n"
    );
    assemble(
        [(MAIN_FILE, main), (SEARCH_FILE, searching)],
        data,
        options,
        Interface::Deciding(outline, search),
    )
}

fn assemble<const N: usize>(
    sources: [(&str, String); N],
    data: BTreeMap<String, Vec<u8>>,
    options: &Options,
    interface: Interface,
) -> Result<Program> {
    let files = options
        .templates
        .with_headers("membranes", sources.map(|(path, text)| (path.to_owned(), text)).into())?;
    Ok(Program { data, ..Program::new(files, options, program::Interface::Membranes(interface)) })
}

/// The sources that one method of a program compiles, with its top file as the main file. The other method's files
/// are left out, so that different formulas share the compiled simulator, and both methods share the compiled
/// search.
pub fn sources(program: &Program, method: Method) -> BTreeMap<String, String> {
    let is_secondary = method != program.interface.method();
    let mut files = BTreeMap::new();
    let mut waiting = vec![(if is_secondary { SEARCH_FILE } else { MAIN_FILE }, MAIN_FILE)];
    while let Some((path, name)) = waiting.pop() {
        let Some(text) = program.files.get(path).filter(|_| !files.contains_key(name)) else { continue };
        files.insert(name.to_owned(), text.clone());
        waiting
            .extend(templates::includes(text).filter(|&path| path != SEARCH_FILE).map(|path| (path, path)));
    }
    files
}

/// The P system of Cecilia et al. that decides a formula, in P-Lingua. It has at least one variable, even if the
/// formula has none.
fn deciding_system(formula: &Formula, templates: &Templates) -> Result<String> {
    let (variables, clauses) = (formula.variables.max(1) as usize, formula.clauses.len());
    if variables * clauses > MAX_SYSTEM_SIZE {
        let message =
            format!("variables times clauses is more than the limit of {MAX_SYSTEM_SIZE} for `stepwise`");
        return Err(Diagnostic::error(message).help("use `‹method hybrid›`").into());
    }
    let line = |(clause, number): (&Vec<Literal>, usize)| {
        let object = |literal: &Literal| {
            format!("{}x{{{number},{}}}", if *literal < 0 { "n" } else { "" }, literal.abs())
        };
        clause.iter().map(object).collect::<Vec<_>>().join(", ")
    };
    let inputs: Vec<_> = formula.clauses.iter().zip(1..).map(line).filter(|line| !line.is_empty()).collect();
    let view =
        json!({"variables": variables, "clauses": clauses, "steps": formula.steps(), "inputs": inputs});
    templates.text_of("membranes", "system.pli.tera", &view)
}
