//! The options from which a program is made, which `check`, `generate` and `run` share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::console::as_flag;
use crate::engine::options::parse;
use crate::engine::{Change, CompileOptions, Dialect, Method, Precision, Scale, Semantics, spell};
use crate::keyword::{self, Keyword};

#[derive(Args)]
#[command(next_help_heading = "Program")]
pub struct ProgramArguments {
    /// How to simulate [default: the first of the model's family]
    #[arg(long, value_parser = one_of::<Method>())]
    method: Option<Method>,
    /// The precision of counts and propensities; time is always double [default: double]
    #[arg(long, value_parser = one_of::<Precision>())]
    precision: Option<Precision>,
    /// Molecules in one unit of the model's amounts, or `avogadro` to go by the model's units
    #[arg(long, value_name = "N|avogadro", value_parser = parse::scale)]
    scale: Option<Scale>,
    /// Spiking systems: whose rules for closed neurons to follow [default: standard]
    #[arg(long, value_parser = one_of::<Semantics>())]
    semantics: Option<Semantics>,
    /// Change a parameter, a constant, a size, or the initial amount `S` or concentration `[S]`; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse::setting)]
    set: Vec<(String, f64)>,
    /// Change a value during the run, at one time or several: `24:k=0`, `0,12,24:A=A+100` or `0..96/12:A=A+100`; repeatable
    #[arg(long, value_name = "WHEN:NAME=FORMULA", value_parser = parse::change)]
    at: Vec<Change>,
    /// Reactions: add the derivative of each column by each of these parameters or initial values
    #[arg(long, value_name = "LIST")]
    to: Vec<String>,
    /// P-Lingua: parameters from a table as MeCoGUI saves it
    #[arg(long, value_name = "FILE")]
    pub parameters: Option<PathBuf>,
    /// P-Lingua: whose arithmetic the file was written for [default: as its syntax shows]
    #[arg(long, value_parser = one_of::<Dialect>(), ignore_case = true)]
    dialect: Option<Dialect>,
    /// Agents: a folder of headers for the function file, such as GLM's; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Reactions: go to the steady state first, then start the clock at 0
    #[arg(long)]
    preequilibrate: bool,
    /// Reactions: report steady states, as `cytoforge steady` does; with `generate`, write a program that can
    #[arg(long)]
    steady: bool,
    /// Refuse what is otherwise repaired with a warning: slightly invalid SBML, and PDP blocks whose probabilities do not total 1
    #[arg(long)]
    strict: bool,
    /// Take the templates and headers in this folder in place of the built-in ones; see `cytoforge templates`
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

impl ProgramArguments {
    pub fn options(&self, seed: Option<u64>) -> CompileOptions {
        let Self { method, precision, scale, semantics, dialect, strict, steady, preequilibrate, .. } = *self;
        let (set, parameters, include, templates) =
            (self.set.clone(), self.parameters.clone(), self.include.clone(), self.templates.clone());
        CompileOptions {
            formulas: Default::default(),
            method,
            precision,
            scale,
            semantics,
            set,
            at: self.at.clone(),
            to: parse::names(&self.to),
            parameters,
            dialect,
            include,
            strict,
            steady,
            preequilibrate,
            templates,
            seed,
        }
    }
}

/// Parses a keyword, and gives clap its choices for the help and for completions.
pub fn one_of<K: Keyword>() -> impl TypedValueParser<Value = K> {
    let choice = |value: &K| {
        let (name, aliases) = value.get_serializations().split_first().expect("a variant has a name");
        let help = value.get_documentation().map(|help| spell(help.trim(), as_flag));
        help.into_iter().fold(PossibleValue::new(name).aliases(aliases), PossibleValue::help)
    };
    PossibleValuesParser::new(K::VARIANTS.iter().map(choice)).try_map(|word| keyword::parse(&word))
}
