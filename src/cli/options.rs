//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::console::as_flag;
use crate::engine::options::parse;
use crate::engine::{
    Change, CompileOptions, DevicePreference, Dialect, Inconsistent, Method, PdpRequest, Precision,
    ReactionsRequest, Scale, Semantics, spell,
};
use crate::keyword::{self, Keyword};

#[derive(Args)]
#[command(next_help_heading = "Program")]
pub struct ProgramArguments {
    #[command(flatten)]
    pub common: CommonProgram,
    /// Spiking systems: whose rules for closed neurons to follow [default: standard]
    #[arg(long, value_parser = one_of::<Semantics>())]
    semantics: Option<Semantics>,
    /// Reactions: add the derivative of each column by each of these parameters or initial values
    #[arg(long, value_name = "LIST")]
    to: Vec<String>,
    /// Reactions: go to the steady state first, then start the clock at 0
    #[arg(long)]
    preequilibrate: bool,
    /// Reactions: report steady states, as `cytoforge steady` does; with `generate`, write a program that can
    #[arg(long)]
    steady: bool,
}

/// The options of a program that `fit` takes too.
#[derive(Args)]
#[command(next_help_heading = "Program")]
pub struct CommonProgram {
    /// How to simulate [default: the first of the model's family]
    #[arg(long, value_parser = one_of::<Method>())]
    method: Option<Method>,
    /// The precision of counts and propensities; time is always double [default: double]
    #[arg(long, value_parser = one_of::<Precision>())]
    precision: Option<Precision>,
    /// Molecules in one unit of the model's amounts, or `avogadro` to go by the model's units
    #[arg(long, value_name = "N|avogadro", value_parser = parse::scale)]
    scale: Option<Scale>,
    /// Change a parameter, a constant, a size, or the initial amount `S` or concentration `[S]`; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse::setting)]
    set: Vec<(String, f64)>,
    /// Change a value during the run, at one time or several: `24:k=0`, `0,12,24:A=A+100` or `0..96/12:A=A+100`; repeatable
    #[arg(long, value_name = "WHEN:NAME=FORMULA", value_parser = parse::change)]
    at: Vec<Change>,
    /// P-Lingua: parameters from a table as MeCoGUI saves it
    #[arg(long, value_name = "FILE")]
    pub parameters: Option<PathBuf>,
    /// P-Lingua: whose arithmetic the file was written for [default: as its syntax shows]
    #[arg(long, value_parser = one_of::<Dialect>(), ignore_case = true)]
    dialect: Option<Dialect>,
    /// Agents: a folder of headers for the function file, such as GLM's; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Refuse what is otherwise repaired with a warning: slightly invalid SBML and XMML, and PDP blocks whose probabilities do not total 1
    #[arg(long)]
    strict: bool,
    /// Take the templates and headers in this folder in place of the built-in ones; see `cytoforge templates`
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

#[derive(Clone, Copy, Args)]
#[command(next_help_heading = "Device")]
pub struct Processor {
    /// Where to run
    #[arg(long, value_parser = one_of::<DevicePreference>(), default_value = "auto")]
    pub device: DevicePreference,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = parse::threads)]
    pub threads: Option<u16>,
}

#[derive(Clone, Copy, Args)]
#[command(next_help_heading = "Reactions")]
pub struct Tolerances {
    /// The relative error allowed in an ODE step [default: 1e-6]
    #[arg(long, value_name = "X", value_parser = parse::positive, allow_negative_numbers = true)]
    rtol: Option<f64>,
    /// The absolute error allowed in an ODE step [default: 1e-12]
    #[arg(long, value_name = "X", value_parser = parse::positive, allow_negative_numbers = true)]
    atol: Option<f64>,
    /// The longest step of `ode`, `rk45` and `rosenbrock` [default: no limit]
    #[arg(long, value_name = "T", value_parser = parse::positive, allow_negative_numbers = true)]
    max_step: Option<f64>,
    /// The most steps or firings of one run, past which it fails [default: only runs that could never end fail]
    #[arg(long, value_name = "N", value_parser = parse::max_work, allow_negative_numbers = true)]
    max_work: Option<u64>,
    /// The part by which a leap of `tau` may change a propensity, at most 0.5 [default: 0.03]
    #[arg(long, value_name = "X", value_parser = parse::epsilon, allow_negative_numbers = true)]
    epsilon: Option<f64>,
}

#[derive(Clone, Copy, Args)]
#[command(next_help_heading = "Population dynamics P systems")]
pub struct Dcba {
    /// The rounds in which objects are shared out in proportion [default: 2]
    #[arg(long, value_name = "A", value_parser = parse::accuracy)]
    accuracy: Option<u32>,
    /// What to do when applicable rules give a membrane different charges [default: stop]
    #[arg(long, value_parser = one_of::<Inconsistent>())]
    inconsistent: Option<Inconsistent>,
}

impl ProgramArguments {
    pub fn options(&self, seed: Option<u64>) -> CompileOptions {
        let Self { semantics, steady, preequilibrate, .. } = *self;
        let to = parse::names(&self.to);
        CompileOptions { semantics, to, steady, preequilibrate, ..self.common.options(seed) }
    }
}

impl CommonProgram {
    pub fn options(&self, seed: Option<u64>) -> CompileOptions {
        let Self { method, precision, scale, dialect, strict, .. } = *self;
        CompileOptions {
            method,
            precision,
            scale,
            set: self.set.clone(),
            at: self.at.clone(),
            parameters: self.parameters.clone(),
            dialect,
            include: self.include.clone(),
            strict,
            templates: self.templates.clone(),
            seed,
            ..Default::default()
        }
    }
}

impl Tolerances {
    pub fn request(self) -> ReactionsRequest {
        let Self { rtol, atol, max_step, max_work, epsilon } = self;
        ReactionsRequest { rtol, atol, max_step, max_work, epsilon, ..Default::default() }
    }
}

impl Dcba {
    pub fn request(self) -> PdpRequest {
        PdpRequest { accuracy: self.accuracy, inconsistent: self.inconsistent, ..Default::default() }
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
