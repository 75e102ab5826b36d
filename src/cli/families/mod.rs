//! What the commands do for each family of models.

pub mod agents;
pub mod membranes;
pub mod pdp;
pub mod reactions;
mod reshape;
pub mod spiking;

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

use super::example::Example;
use crate::diagnostic::{Diagnostic, Failure, Result, Source, list_names};
use crate::emit::program::Method;
use crate::model::{Family, Model};
use crate::read::plingua;

pub const FAMILIES: [Family; 5] =
    [Family::Reactions, Family::Agents, Family::Pdp, Family::Membranes, Family::Spiking];

/// The options that every family takes.
const COMMON: &[&str] = &[
    "output",
    "summary",
    "force",
    "method",
    "runs",
    "seed",
    "steps",
    "device",
    "threads",
    "layout",
    "report",
    "plot",
    "plot-figure",
    "plot-log",
    "plot-label",
    "plot-size",
    "view",
    "port",
    "paused",
];

/// Those of `check` and `generate`, and of how a program is made.
const COMMON_TO_PROGRAMS: &[&str] = &["json", "templates", "target", "ptx", "arch"];

/// Those that cut a job into parts.
const SHARING: &[&str] = &["shard", "resume", "checkpoint", "gpus"];

/// The options that a family takes beside those.
pub fn options(family: Family) -> &'static [&'static str] {
    match family {
        Family::Reactions => reactions::OPTIONS,
        Family::Agents => agents::OPTIONS,
        Family::Pdp => pdp::OPTIONS,
        Family::Spiking => spiking::OPTIONS,
        Family::Membranes => membranes::OPTIONS,
    }
}

pub fn examples() -> impl Iterator<Item = &'static Example> {
    [
        // In the order in which they are listed.
        reactions::EXAMPLES,
        agents::EXAMPLES,
        pdp::EXAMPLES,
        spiking::EXAMPLES,
        membranes::EXAMPLES,
    ]
    .into_iter()
    .flatten()
}

/// The long names of the options on the command line, with their values as they were typed.
#[derive(Default)]
pub struct Given {
    typed: Vec<(String, Vec<OsString>)>,
    /// All that the command takes.
    declared: Vec<String>,
}

impl Given {
    pub fn of(command: &Command, matches: &ArgMatches) -> Self {
        let Some((name, matches)) = matches.subcommand() else { return Self::default() };
        let declared = command
            .find_subcommand(name)
            .into_iter()
            .flat_map(Command::get_arguments)
            .collect::<Vec<_>>()
            .into_iter();
        let names = declared.clone().filter_map(|option| option.get_long().map(str::to_owned)).collect();
        let typed = declared.filter(|option| option.get_long() != Some("help")).filter(|option| {
            matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine)
        });
        let with_values = |option: &clap::Arg| {
            let values =
                matches.get_raw(option.get_id().as_str()).filter(|_| option.get_action().takes_values());
            Some((option.get_long()?.to_owned(), values.into_iter().flatten().map(OsString::from).collect()))
        };
        Self { typed: typed.filter_map(with_values).collect(), declared: names }
    }

    pub fn has(&self, option: &str) -> bool {
        self.values().any(|given| given.0 == option)
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &[OsString])> {
        self.typed.iter().map(|(name, values)| (&name[..], &values[..]))
    }

    pub fn without(&self, options: &[&str]) -> Self {
        let typed = self.typed.iter().filter(|given| !options.contains(&&given.0[..])).cloned().collect();
        Self { typed, declared: self.declared.clone() }
    }

    /// Some of them, for another command line.
    pub fn words(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<OsString> {
        let mut words = Vec::new();
        for (name, values) in self.values().filter(|option| is_wanted(option.0)) {
            words.extend(values.is_empty().then(|| format!("--{name}").into()));
            words.extend(
                values.iter().map(|value| OsString::from_iter([format!("--{name}=").as_ref(), &**value])),
            );
        }
        words
    }

    /// Refuses the options and methods of other families.
    pub fn check(&self, family: Family, method: Option<Method>) -> Result<()> {
        let name = family.name();
        if let Some(method) = method.filter(|method| method.family() != family) {
            let owner = method.family().name();
            let message =
                format!("--method {method} is for the `{owner}` family, and this model is of `{name}`");
            return Err(Failure::usage(message));
        }
        let is_foreign = |option: &&String| {
            !COMMON
                .iter()
                .chain(COMMON_TO_PROGRAMS)
                .chain(SHARING)
                .chain(options(family))
                .any(|own| own == option)
        };
        let Some(option) = self.typed.iter().map(|given| &given.0).find(is_foreign) else { return Ok(()) };
        let error = Diagnostic::error(format!("--{option} does not apply to a model of the `{name}` family"));
        let owners = FAMILIES.into_iter().filter(|&other| options(other).contains(&&option[..]));
        let own: Vec<_> = options(family)
            .iter()
            .copied()
            .filter(|&own| self.declared.iter().any(|name| name == own))
            .collect();
        let (owners, own) = (list_names(owners.map(Family::name)), own.join(", --"));
        Err(Failure::Usage(error.help(format!("it is for {owners}; this family's own options are --{own}"))))
    }

    /// The same, and those for another format of the family.
    pub fn check_model(&self, model: &Model, source: &Source, method: Option<Method>) -> Result<()> {
        self.check(model.family(), method)?;
        let has_parameters = matches!(model, Model::Pdp(_));
        self.only_for_plingua(source, if has_parameters { &["dialect"] } else { &["dialect", "parameters"] })
    }

    /// For a command that simulates nothing, where a seed serves `random()` alone.
    pub fn check_seed(&self, source: &Source) -> Result<()> {
        self.only_for_plingua(source, &["seed"])
    }

    fn only_for_plingua(&self, source: &Source, options: &[&str]) -> Result<()> {
        match options.iter().find(|option| self.has(option)) {
            Some(option) if !plingua::recognises(source.text.trim_start()) => Err(Failure::usage(format!(
                "--{option} applies here only to P-Lingua, which {} is not",
                source.name
            ))),
            _ => Ok(()),
        }
    }
}
