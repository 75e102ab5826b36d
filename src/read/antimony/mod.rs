//! Antimony, the text form of SBML.
//!
//! Antimony is defined by its translation into SBML, so the file is translated, and SBML's reader reads the result. Each
//! element of that SBML has a span of the Antimony text, so all later messages and emitted comments point at the file's own lines.

mod annotations;
mod bodies;
mod checks;
mod formula;
mod parser;
mod sbml;
mod symbols;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod units;

use super::{Settings, dimacs, plingua, xml};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source};
use crate::model::markup::Markup;
use crate::model::reactions::Network;
use symbols::Symbols;
use syntax::{File, Statement};
use tokens::Class;

/// Whether a file is named as Antimony, or starts with one of its statements.
pub fn recognises(source: &Source) -> bool {
    let text = source.text.trim_start();
    if text.starts_with(['<', '{']) {
        return false;
    }
    let is_named = source.path.rsplit_once('.').is_some_and(|parts| parts.1.eq_ignore_ascii_case("ant"));
    is_named || (starts_with_statement(text) && !plingua::recognises(text) && !dimacs::recognises(text))
}

fn starts_with_statement(text: &str) -> bool {
    const MOST_TOKENS: usize = 200;
    let tokens = tokens::tokens(text, 0).skip_while(|token| token.text == "\n");
    let line = Vec::from_iter(tokens.take_while(|token| !token.ends_statement()).take(MOST_TOKENS));
    let [first, second, rest @ ..] = &line[..] else { return line.iter().any(|token| token.is_arrow()) };
    let has = |text| rest.iter().any(|token| token.text == text);
    let is_keyword = parser::DECLARING
        .iter()
        .chain(&["model", "module", "function", "unit"])
        .any(|&word| word == first.text);
    line.iter().any(|token| token.is_arrow())
        || (is_keyword && (second.class == Class::Name || matches!(second.text, "*" | "$")))
        || (first.class == Class::Name
            && (matches!(second.text, "=" | ":=") || (second.text == "'" && has("="))))
        || (line.iter().any(|token| token.text == "at") && has(":") && has("="))
        || (first.text == "import" && second.class == Class::Quoted)
}

pub fn read(source: &Source, settings: &Settings) -> Result<(Network, Vec<Diagnostic>)> {
    let (markup, warnings) = translate(source, Some(settings), &[])?;
    match super::sbml::read(source, &[xml::parse_translation(&markup)], settings) {
        Ok((network, more)) => {
            Ok((Network { format: "Antimony".to_owned(), ..network }, [warnings, more].concat()))
        }
        Err(Failure::Faults(faults)) => Err(Failure::Faults([warnings, faults].concat())),
        Err(other) => Err(other),
    }
}

/// The SBML of a file that [`read`] has accepted. `values` take the place of the file's own initial values.
pub fn to_sbml(source: &Source, values: &[(String, f64)]) -> Result<Markup> {
    Ok(translate(source, None, values)?.0)
}

fn translate(
    source: &Source,
    settings: Option<&Settings>,
    values: &[(String, f64)],
) -> Result<(Markup, Vec<Diagnostic>)> {
    let mut findings = Findings::default();
    let file = parser::parse(source, &mut findings);
    // A statement that was not understood would make its names seem undefined.
    if findings.has_errors() {
        return findings.finish().map(|warnings| (Markup::default(), warnings));
    }
    let main = main_module(&file);
    let symbols = Symbols::of(&file, main, &mut findings);
    warn_of_unused_modules(&file, &symbols, &mut findings);
    if symbols.all.is_empty() && !findings.has_errors() {
        let error = Diagnostic::error(format!("{} defines no reaction, rule or value", source.name));
        findings.push(error.help("a model starts with a line such as `A -> B; k*A`"));
    }
    let usages = checks::check(&file, &symbols, settings, &mut findings);
    let name = file.modules[main].name.as_ref().map(|name| &name.text[..]);
    let title = symbols
        .display_names
        .iter()
        .rfind(|(path, _)| path == "model" || Some(&path[..]) == name)
        .map(|found| found.1);
    let model = sbml::Writer::new(&symbols, &usages, values, &mut findings).model(&file, name, title);
    let warnings = findings.finish()?;
    Ok((model.document(2), warnings))
}

/// The module that is marked with `*`, or else the statements outside all modules, or else the last module.
fn main_module(file: &File) -> usize {
    let is_bare = !file.modules[0].statements.iter().all(Statement::may_stand_outside);
    file.marked.unwrap_or(if is_bare { 0 } else { file.modules.len() - 1 })
}

fn warn_of_unused_modules(file: &File, symbols: &Symbols, findings: &mut Findings) {
    for (module, _) in file.modules.iter().zip(&symbols.is_used).filter(|(_, is_used)| !**is_used) {
        if let Some(name) = &module.name {
            let help = match symbols.is_used[0] {
                true => {
                    "the statements outside every `model ... end` are the main model; move them into this one"
                }
                false => "the main model is the last one, or the one whose name follows a `*`",
            };
            findings.push(
                Diagnostic::warning(format!("model `{}` is not simulated", name.text))
                    .at(name.span)
                    .help(help),
            );
        } else if let Some(stray) = module.statements.iter().find(|statement| !statement.may_stand_outside())
        {
            let warning = Diagnostic::warning(
                "the statements outside the model that is marked with `*` have no effect",
            );
            findings.push(warning.at(stray.span()).help("move them before the model's `end`"));
        }
    }
}
