//! Reads P-Lingua, in both dialects. A file is a program; running it emits the statements of a
//! P system, and the module for the file's kind of system makes a model of them.

mod arithmetic;
mod bounds;
mod control;
mod definitions;
mod evaluate;
mod expand;
pub(super) mod formulas;
mod includes;
mod inputs;
pub(super) mod lexer;
mod membranes;
mod names;
pub mod parameters;
mod parser;
mod patterns;
mod probabilistic;
mod rules;
mod spiking;
mod syntax;
mod system;
mod variables;

use std::collections::BTreeMap;

use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result, Source, Span, count};
use crate::model::Model;
use crate::model::expr::Expr;
pub use crate::model::settings::{Dialect, Settings};
use arithmetic::{Number, Value};
use definitions::{Definition, Definitions};
use evaluate::Evaluator;
use expand::Expander;
pub use includes::import;
use lexer::{Kind, Lexed, Token};
use names::Names;
use parser::Parser;
use system::System;

/// Whether the text is meant as P-Lingua.
pub fn recognises(text: &str) -> bool {
    let has = |word: &str| {
        // An `@` straight after a letter belongs to an e-mail address.
        text.match_indices('@').filter(|&(at, _)| !text[..at].ends_with(char::is_alphanumeric)).any(
            |(at, _)| text[at + 1..].get(..word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word)),
        )
    };
    !text.starts_with(['<', '{']) && (has("model") || has("variant") || text.contains("def main"))
}

/// Reads a model whose included files are loaded, and gives the warnings about it.
pub fn read(source: &Source, settings: &Settings) -> Result<(Model, Vec<Diagnostic>)> {
    let file = File::open(source, settings)?;
    let unsupported = Diagnostic::error(format!("P systems of the kind `{}` are not supported", file.kind))
        .at(file.header)
        .suggest(&file.kind, ["probabilistic", "membrane_division", "spiking_psystems"])
        .help("Cytoforge simulates `probabilistic`, `membrane_division` and `spiking_psystems`");
    match &file.kind[..] {
        "probabilistic" => {
            file.definitions.refuse_bounds(&file.kind)?;
            probabilistic::read(&file).map(|(system, warnings)| (Model::Pdp(system), warnings))
        }
        "spiking_psystems" => {
            file.definitions.refuse_bounds(&file.kind)?;
            spiking::read(&file)
        }
        "membrane_division" => membranes::read(&file),
        // A file may define a kind of its own from the rules of active membranes.
        kind => match file.definitions.find(kind)?.map(Definition::foreign_pattern) {
            Some(None) => membranes::read(&file),
            Some(Some(name)) => Err(unsupported
                .label(name, "this has a pattern that no rule of active membranes fits")
                .into()),
            None => Err(unsupported.into()),
        },
    }
}

/// The name of each parameter, with the value that it has before any module runs.
pub fn parameter_values(source: &Source, settings: &Settings) -> Result<Vec<(String, f64)>> {
    struct Discard;
    impl System for Discard {
        fn take(&mut self, _: system::Emitted, _: Span, _: &Names) -> Result<(), Diagnostic> {
            Ok(())
        }
    }
    let Expansion { names, parameters, .. } = File::open(source, settings)?.expand(&mut Discard)?;
    Ok(parameters.into_iter().map(|(name, value)| (names.text(name).to_owned(), value)).collect())
}

/// A file whose kind of system is known.
struct File<'s> {
    settings: &'s Settings,
    /// The tokens, without `@model<kind>`.
    lexed: Lexed<'s>,
    kind: String,
    definitions: Definitions<'s>,
    /// `@model<kind>`, for messages about the model as a whole.
    header: Span,
    warnings: Vec<Diagnostic>,
}

/// The results of running a P-Lingua program, besides the statements that it emitted.
struct Expansion {
    names: Names,
    dialect: Dialect,
    /// The name of the format, such as "P-Lingua (PL4)".
    format: String,
    warnings: Vec<Diagnostic>,
    /// The value of each input.
    inputs: Vec<f64>,
    /// Each parameter, with its value before any module ran.
    parameters: Vec<(names::Name, f64)>,
    /// The formulas that probabilities refer to. Their variables are the inputs.
    formulas: Vec<Expr>,
    /// The inputs that determined the model's structure, each with one place where it did.
    shaping: BTreeMap<usize, Span>,
}

impl<'s> File<'s> {
    fn open(source: &'s Source, settings: &'s Settings) -> Result<Self, Diagnostic> {
        let mut warnings = Vec::new();
        let mut lexed = includes::tokens(source, &mut warnings)?;
        let definitions = Definitions::extract(&mut lexed.tokens)?;
        lexed.shows_pl5 |= !definitions.is_empty();
        let is_header = |tokens: &[Token]| {
            ["@model", "@variant"].iter().any(|word| tokens[0].text.eq_ignore_ascii_case(word))
                && (tokens[1].text, tokens[2].kind, tokens[3].text) == ("<", Kind::Word, ">")
        };
        let Some(at) = lexed.tokens.windows(4).position(is_header) else {
            return Err(match lexed.commented_model {
                Some((opening, word)) => {
                    lexer::unclosed_comment(opening).label(word, "so this is part of it")
                }
                None if !definitions.is_empty() && lexed.tokens.len() == 1 => {
                    Diagnostic::error(format!("{} holds patterns of rules, and no model", source.name))
                        .help("name the model that includes it")
                }
                None => Diagnostic::error("this P-Lingua file does not say what kind of system it holds")
                    .at(lexed.tokens[0].span())
                    .help("start it with a line such as `@model<probabilistic>`"),
            });
        };
        let words: Vec<_> = lexed.tokens.drain(at..at + 4).collect();
        let header = Span::from(words[0].start..words[3].span().end);
        if words[0].text.eq_ignore_ascii_case("@variant") {
            warnings
                .push(Diagnostic::warning("`@variant` is an old spelling of `@model`").at(words[0].span()));
        }
        Ok(Self { settings, lexed, kind: words[2].text.to_ascii_lowercase(), definitions, header, warnings })
    }

    /// Runs the program, and hands what it emits to `system`.
    fn expand(&self, system: &mut dyn System) -> Result<Expansion> {
        let settings = self.settings;
        let mut names = Names::default();
        let mut parser = Parser::new(&self.lexed.tokens, &mut names, &self.kind);
        let program = parser.program()?;
        let is_pl5 = !parser.seen[Dialect::Pl4 as usize]
            && (self.lexed.shows_pl5 || parser.seen[Dialect::Pl5 as usize]);
        let dialect = settings.dialect.unwrap_or(if is_pl5 { Dialect::Pl5 } else { Dialect::Pl4 });

        let mut evaluator = Evaluator::new(names, dialect, settings);
        let given =
            settings.parameters.iter().chain(&settings.set).map(|(name, value)| (name, Some(*value), None));
        let inputs =
            settings.inputs.iter().zip(0..).map(|((name, value), input)| (name, *value, Some(input)));
        let mut variables = Vec::new();
        for (text, value, input) in given.chain(inputs) {
            let name = evaluator.names.variable(text).ok_or_else(|| no_parameter(text).misuse())?;
            let whole = |value: f64| Number::Real(value).truncated().filter(|_| value.fract() == 0.0);
            let value = value.map(|value| Value::of(whole(value).map_or(Number::Real(value), Number::Whole)));
            evaluator.variables.give(name, value, input);
            variables.push((text, name));
        }
        let mut expander = Expander::new(&program, evaluator, system);
        // An included file that is missing may be the cause.
        expander
            .run(self.header)
            .map_err(|fault| Failure::Faults([&self.warnings[..], &[fault]].concat()))?;
        let Expander { evaluator, called, .. } = expander;
        let required = &variables[settings.parameters.len()..];
        if let Some((text, _)) = required.iter().find(|variable| !evaluator.variables.is_known(variable.1)) {
            return Err(evaluator.suggest(no_parameter(text), text).misuse());
        }

        let known = evaluator.variables.visible().filter(|&name| evaluator.variables.is_known(name));
        let parameters = Vec::from_iter(known.map(|name| (name, evaluator.variables.initial(name))));
        let known: Vec<_> = parameters.iter().map(|&(name, _)| evaluator.names.text(name)).collect();
        let is_used = |at: usize| evaluator.variables.is_known(variables[at].1);
        let mut warnings = self.warnings.clone();
        warnings.extend(super::unused::check(&settings.parameters, is_used, &known)?);
        let uncalled = program.modules.iter().filter(|module| !called.contains(module.0));
        for mistake in uncalled.filter_map(|module| module.1.body.as_ref().err()) {
            let message = format!("a module that is never called has a mistake: {}", mistake.message);
            warnings.push(Diagnostic { labels: mistake.labels.clone(), ..Diagnostic::warning(message) });
        }
        if settings.dialect.is_none() {
            warnings.extend(differences(&evaluator.differences, dialect));
        }
        tiny_sort::stable::sort_by_key(&mut warnings, |warning| warning.labels.first().map(|label| label.0));
        let inputs =
            required[settings.set.len()..].iter().map(|variable| evaluator.variables.initial(variable.1));
        Ok(Expansion {
            inputs: inputs.collect(),
            parameters,
            dialect,
            format: format!("P-Lingua ({dialect})"),
            names: evaluator.names,
            warnings,
            formulas: evaluator.inputs.formulas,
            shaping: evaluator.inputs.shaping,
        })
    }
}

fn no_parameter(name: &str) -> Diagnostic {
    Diagnostic::error(format!("the model has no parameter `{name}`"))
        .help("a parameter is a variable that is assigned outside every module, or read and never assigned")
}

fn differences(places: &BTreeMap<Span, [f64; 2]>, dialect: Dialect) -> Option<Diagnostic> {
    const SHOWN: usize = 3;
    let mut warning = Diagnostic::warning(format!(
        "the two dialects of P-Lingua give different values in {}; this file is read as {dialect}, with `^` a power",
        count(places.len(), "place")
    ));
    for (&span, values) in places.iter().take(SHOWN) {
        let [pl4, pl5] =
            values.map(|value| if value.is_finite() { number(value) } else { "no value".to_owned() });
        warning = warning.label(span, format!("PL4 gives {pl4}, and PL5 {pl5}"));
    }
    let help = "say which it was written for: `‹dialect pl4›` (pLinguaCore, MeCoSim) or `‹dialect pl5›` (the C++ rewrite)";
    (!places.is_empty()).then(|| warning.help(help))
}
