//! Groups of options, and parsers of option values.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Args;

use super::console::Console;
use crate::diagnostic::{Diagnostic, Failure};
use crate::emit::program::{Method, Options, Precision, Scale};
use crate::emit::spiking::Semantics;
use crate::emit::templates::Templates;
use crate::read::plingua::{self, Dialect};

#[derive(Args)]
#[command(next_help_heading = "Program")]
pub struct Shaping {
    /// How to simulate [default: the first of the model's family]
    #[arg(long, value_enum)]
    pub method: Option<Method>,
    /// The precision of counts and propensities; time is always double [default: double]
    #[arg(long, value_enum)]
    pub precision: Option<Precision>,
    /// Molecules in one unit of the model's amounts, or `avogadro` to go by the model's units
    #[arg(long, value_name = "N|avogadro", value_parser = scale)]
    pub scale: Option<Scale>,
    /// Spiking systems: whose rules for closed neurons to follow [default: standard]
    #[arg(long, value_enum)]
    pub semantics: Option<Semantics>,
    /// Change a parameter, a constant, a size, or the initial amount `S` or concentration `[S]`; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, f64)>,
    /// P-Lingua: parameters from a table as MeCoGUI saves it
    #[arg(long, value_name = "FILE")]
    pub parameters: Option<PathBuf>,
    /// P-Lingua: whose arithmetic the file was written for [default: as its syntax shows]
    #[arg(long, value_enum, ignore_case = true)]
    pub dialect: Option<Dialect>,
    /// Agents: a folder of headers for the function file, such as GLM's; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Refuse what is otherwise repaired with a warning: slightly invalid SBML, and PDP blocks whose probabilities do not total 1
    #[arg(long)]
    pub strict: bool,
    /// Take the templates and headers in this folder in place of the built-in ones; see `cytoforge templates`
    #[arg(long, value_name = "DIR")]
    pub templates: Option<PathBuf>,
}

impl Shaping {
    /// A warning for each `--set` that a later one overrides.
    pub fn repeated_settings(&self) -> Vec<Diagnostic> {
        let mut values = HashMap::new();
        let overridden = self.set.iter().filter_map(|(name, value)| {
            let earlier = values.insert(name, value).filter(|&earlier| earlier != value)?;
            Some(Diagnostic::warning(format!(
                "--set {name}={earlier} is overridden by a later --set {name}={value}"
            )))
        });
        overridden.collect()
    }

    pub fn options(
        &self,
        vary: Vec<String>,
        seed: Option<u64>,
        console: &Console,
    ) -> Result<Options, Failure> {
        let table = |path| plingua::parameters::table(&console.read_table(path)?);
        Ok(Options {
            method: self.method,
            precision: self.precision.unwrap_or_default(),
            scale: self.scale,
            semantics: self.semantics,
            set: self.set.clone(),
            vary,
            dialect: self.dialect,
            parameters: self.parameters.as_deref().map(table).transpose()?.unwrap_or_default(),
            seed,
            include: self.include.clone(),
            strict: self.strict,
            templates: self
                .templates
                .as_deref()
                .map(Templates::with_overrides)
                .transpose()?
                .unwrap_or_default(),
            swept: Vec::new(),
        })
    }
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| format!("`{text}` is not a finite number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|&value| value > 0.0).ok_or_else(|| "it must be above 0".to_owned())
}

fn scale(text: &str) -> Result<Scale, String> {
    match finite(text) {
        Ok(factor) if factor > 0.0 => Ok(Scale::Factor(factor)),
        _ if text.eq_ignore_ascii_case("avogadro") => Ok(Scale::Avogadro),
        _ => Err("expected a number above 0, or `avogadro`".to_owned()),
    }
}

fn setting(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    // Counts are exact to 64 bits, and this value passes through a double.
    if value
        .trim()
        .parse::<i128>()
        .is_ok_and(|whole| whole.unsigned_abs() < 1 << 64 && whole as f64 as i128 != whole)
    {
        return Err(
            "it would be rounded; write it in the model, or end it with `.0` to accept that".to_owned()
        );
    }
    Ok((name.trim().to_owned(), finite(value)?))
}

/// The names in comma-separated lists. Commas inside braces do not split.
pub fn names(lists: &[String]) -> Vec<String> {
    let mut depth = 0i32;
    let mut splits = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    };
    let joined = lists.join(",");
    joined.split(&mut splits).map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
