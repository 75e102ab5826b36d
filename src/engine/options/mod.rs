//! Options by their long names, for callers that have them as text: how each is parsed, and which family takes it.

mod families;
pub mod parse;

use std::ffi::OsStr;
use std::path::PathBuf;

pub(crate) use families::of_family;
pub(super) use families::{Given, ModelKind};

use super::request::{CheckRequest, CompileOptions, GenerateRequest, ParameterSets, RunRequest};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::Method;
use crate::keyword;

/// One option of a request of type `R`.
struct Entry<R> {
    name: &'static str,
    is_given: fn(&R) -> bool,
    set: fn(&mut R, Option<&OsStr>) -> Result<(), String>,
}

/// An [`Entry`] for a field. A parser after `text` or `each` takes a `&str`, and one after `path` a `PathBuf`.
macro_rules! entry {
    ($name:literal, $($field:ident).+, flag) => {
        entry!($name, |request| request.$($field).+, |request, value| match value {
            None => Ok(request.$($field).+ = true),
            Some(_) => Err("it takes no value".to_owned()),
        })
    };
    ($name:literal, $($field:ident).+, text $parse:expr) => {
        entry!($name, |request| request.$($field).+.is_some(), |request, value| {
            $parse(text(value)?).map(|parsed| request.$($field).+ = Some(parsed))
        })
    };
    ($name:literal, $($field:ident).+, each $parse:expr) => {
        entry!($name, |request| !request.$($field).+.is_empty(), |request, value| {
            $parse(text(value)?).map(|parsed| request.$($field).+.push(parsed))
        })
    };
    ($name:literal, $($field:ident).+, path $wrap:expr) => {
        entry!($name, |request| request.$($field).+.is_some(), |request, value| {
            path(value).map(|path| request.$($field).+ = Some($wrap(path)))
        })
    };
    ($name:literal, $is_given:expr, $set:expr) => {
        Entry { name: $name, is_given: $is_given, set: $set }
    };
}

// This module follows the macro that it uses.
mod fit;

const OF_COMPILING: &[Entry<CompileOptions>] = &[
    entry!("method", method, text keyword::parse),
    entry!("precision", precision, text keyword::parse),
    entry!("scale", scale, text parse::scale),
    entry!("semantics", semantics, text keyword::parse),
    entry!("set", set, each parse::setting),
    entry!("at", at, each parse::change),
    entry!("to", |options| !options.to.is_empty(), |options, value| {
        text(value).map(|list| options.to.extend(parse::names(&[list])))
    }),
    entry!("parameters", parameters, path PathBuf::from),
    entry!("dialect", dialect, text keyword::parse),
    entry!("include", |options| !options.include.is_empty(), |options, value| {
        path(value).map(|folder| options.include.push(folder))
    }),
    entry!("strict", strict, flag),
    entry!("steady", steady, flag),
    entry!("preequilibrate", preequilibrate, flag),
    entry!("templates", templates, path PathBuf::from),
    entry!("seed", seed, text parse::whole),
];

const OF_RUNNING: &[Entry<RunRequest>] = &[
    entry!("runs", runs, text parse::runs),
    entry!("steps", steps, text parse::whole),
    entry!("every", every, text parse::every),
    entry!("last-row", last_row, flag),
    entry!("times", times, text parse::times),
    entry!("select", |request| !request.select.is_empty(), |request, value| {
        text(value).map(|list| request.select.extend(parse::names(&[list])))
    }),
    entry!("measure", |request| !request.measure.is_empty(), |request, value| {
        text(value).map(|list| request.measure.extend(parse::names(&[list])))
    }),
    entry!("stop-when", stop_when, text |condition: &str| Ok(condition.to_owned())),
    entry!("each", each, flag),
    entry!("trace", trace, flag),
    entry!("device", |request| request.device != Default::default(), |request, value| {
        keyword::parse(text(value)?).map(|device| request.device = device)
    }),
    entry!("threads", threads, text parse::threads),
    entry!("layout", layout, text |name: &str| Ok(name.to_owned())),
    entry!("memory", memory, text parse::memory),
    entry!(
        "sweep",
        |request| !request.sweep.is_empty() || !request.listed_sweep.is_empty(),
        |request, value| { parse::grid(text(value)?).map(|grid| request.sweep.push(grid)) }
    ),
    entry!("params", params, path ParameterSets::File),
    entry!("streams", streams, text keyword::parse),
    entry!("draw", population.draw, each |list: &str| Ok(list.to_owned())),
    entry!("sets", population.sets, text parse::runs),
    entry!("design", population.design, text keyword::parse),
    entry!("quantiles", |request| !request.population.quantiles.is_empty(), |request, value| {
        let percents = text(value)?.split(',').map(parse::percent);
        percents.collect::<Result<Vec<_>, _>>().map(|all| request.population.quantiles.extend(all))
    }),
    entry!("over-sets", population.over_sets, flag),
    entry!("sobol", population.sobol, flag),
    entry!("start", reactions.start, text parse::finite),
    entry!("end", reactions.end, text parse::finite),
    entry!("dt", reactions.dt, text parse::finite),
    entry!("rtol", reactions.rtol, text parse::positive),
    entry!("atol", reactions.atol, text parse::positive),
    entry!("max-step", reactions.max_step, text parse::positive),
    entry!("max-work", reactions.max_work, text parse::max_work),
    entry!("step-size", reactions.step_size, text parse::positive),
    entry!("epsilon", reactions.epsilon, text parse::epsilon),
    entry!("all", reactions.all, flag),
    entry!("state", state, path PathBuf::from),
    entry!("save-state", save_state, path PathBuf::from),
    entry!("snapshots", agents.snapshots, path PathBuf::from),
    entry!("snapshot-format", agents.snapshot_format, text keyword::parse),
    entry!("continue-steps", agents.continue_steps, flag),
    entry!("value-names", agents.value_names, each parse::value_names),
    entry!("accuracy", pdp.accuracy, text parse::accuracy),
    entry!("inconsistent", pdp.inconsistent, text keyword::parse),
    entry!("phases", pdp.phases, flag),
    entry!("first", formula.first, flag),
    entry!("hours", formula.hours, text parse::positive),
];

const OF_CHECKING: &[Entry<CheckRequest>] = &[entry!("all-units", all_units, flag)];

const OF_GENERATING: &[Entry<GenerateRequest>] = &[
    entry!("force", force, flag),
    entry!("vary", |request| !request.vary.is_empty(), |request, value| {
        text(value).map(|list| request.vary.extend(parse::names(&[list])))
    }),
    entry!("select", |request| !request.compile.formulas.select.is_empty(), |request, value| {
        text(value).map(|list| request.compile.formulas.select.extend(parse::names(&[list])))
    }),
    entry!("measure", |request| !request.compile.formulas.measure.is_empty(), |request, value| {
        text(value).map(|list| request.compile.formulas.measure.extend(parse::names(&[list])))
    }),
    entry!("stop-when", compile.formulas.stop_when, text |condition: &str| Ok(condition.to_owned())),
    entry!("ptx", ptx, flag),
    entry!("arch", arch, text parse::architecture),
];

fn text(value: Option<&OsStr>) -> Result<&str, String> {
    value.ok_or("it needs a value")?.to_str().ok_or_else(|| "its value is not UTF-8".to_owned())
}

fn path(value: Option<&OsStr>) -> Result<PathBuf, String> {
    value.filter(|path| !path.is_empty()).map(PathBuf::from).ok_or_else(|| "it needs a path".to_owned())
}

/// A request whose fields can be set by the names of their options.
pub trait ByName: Sized + 'static {
    /// Sets an option from its text, which is `None` for a flag. An option that can be repeated is added to.
    fn set_option(&mut self, name: &str, value: Option<&OsStr>) -> Result<()>;
    /// The names of all options, and whether each is set.
    fn options(&self) -> impl Iterator<Item = (&'static str, bool)>;
}

impl ByName for CompileOptions {
    fn set_option(&mut self, name: &str, value: Option<&OsStr>) -> Result<()> {
        set(OF_COMPILING, self, name, value).unwrap_or_else(|| Err(unknown(name, self)))
    }

    fn options(&self) -> impl Iterator<Item = (&'static str, bool)> {
        OF_COMPILING.iter().map(|entry| (entry.name, (entry.is_given)(self)))
    }
}

/// Implements [`ByName`] for a request that has `compile` beside its own options.
macro_rules! by_name {
    ($request:ty, $entries:expr) => {
        impl ByName for $request {
            fn set_option(&mut self, name: &str, value: Option<&OsStr>) -> Result<()> {
                let outcome = set($entries, self, name, value);
                let outcome = outcome.or_else(|| set(OF_COMPILING, &mut self.compile, name, value));
                outcome.unwrap_or_else(|| Err(unknown(name, self)))
            }

            fn options(&self) -> impl Iterator<Item = (&'static str, bool)> {
                $entries
                    .iter()
                    .map(|entry| (entry.name, (entry.is_given)(self)))
                    .chain(self.compile.options())
            }
        }
    };
}

by_name!(CheckRequest, OF_CHECKING);
by_name!(GenerateRequest, OF_GENERATING);
by_name!(RunRequest, OF_RUNNING);

/// Sets an option, unless `entries` lacks it.
fn set<R>(entries: &[Entry<R>], request: &mut R, name: &str, value: Option<&OsStr>) -> Option<Result<()>> {
    let entry = entries.iter().find(|entry| entry.name == name)?;
    Some((entry.set)(request, value).map_err(|problem| {
        let value = value.map_or(String::new(), |value| format!(" {}", value.display()));
        Failure::usage(format!("`‹{name}{value}›` is wrong: {problem}"))
    }))
}

fn unknown(name: &str, request: &impl ByName) -> Failure {
    let known = request.options().map(|option| option.0);
    Diagnostic::error(format!("`{name}` is not an option here")).suggest(name, known).misuse()
}

impl Given {
    /// `simulates` says whether the call runs the model.
    pub(in crate::engine) fn of(request: &impl ByName, method: Option<Method>, simulates: bool) -> Self {
        let names = request.options().filter(|option| option.1).map(|option| option.0).collect();
        Self { names, known: request.options().map(|option| option.0).collect(), method, simulates }
    }
}
