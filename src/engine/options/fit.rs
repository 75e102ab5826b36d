//! The options of a fit.

use std::ffi::OsStr;
use std::path::PathBuf;

use super::{ByName, Entry, parse, path, set, text, unknown};
use crate::diagnostic::Result;
use crate::engine::FitRequest;

const OF_FITTING: &[Entry<FitRequest>] = &[
    entry!("data", data, path PathBuf::from),
    entry!("estimate", |request| !request.estimate.is_empty(), |request, value| {
        text(value).map(|list| request.estimate.extend(parse::names(&[list])))
    }),
    entry!("starts", search.starts, text parse::starts),
    entry!("group", search.group, text parse::positive_count),
    entry!("max-iterations", search.max_iterations, text parse::positive_count),
    entry!("nominal", search.nominal, flag),
    entry!("profile", |request| request.uncertainty.profile.is_some(), |request, value| {
        let list = value.map(|_| text(value)).transpose()?;
        request.uncertainty.profile.get_or_insert_default().extend(parse::names(list.as_slice()));
        Ok(())
    }),
    entry!("sample", uncertainty.sample, text parse::draws),
    entry!("level", uncertainty.level, text parse::level),
    entry!("from", uncertainty.from, path PathBuf::from),
    entry!("chains", uncertainty.chains, text parse::chains),
    entry!("temperatures", uncertainty.temperatures, text parse::temperatures),
    entry!("warmup", uncertainty.warmup, text parse::warmup),
    entry!("thin", uncertainty.thin, text parse::positive_count),
    entry!("particles", abc.particles, text parse::particles),
    entry!("simulations", abc.simulations, text parse::max_work),
];

/// The options of a run that a fit takes too.
const SHARED: &[&str] = &[
    "method",
    "set",
    "strict",
    "templates",
    "seed",
    "device",
    "threads",
    "rtol",
    "atol",
    "max-step",
    "max-work",
    "at",
    "precision",
    "scale",
    "epsilon",
    "parameters",
    "dialect",
    "accuracy",
    "inconsistent",
    "include",
    "state",
];

impl ByName for FitRequest {
    fn set_option(&mut self, name: &str, value: Option<&OsStr>) -> Result<()> {
        if SHARED.contains(&name) {
            return self.run.set_option(name, value);
        }
        set(OF_FITTING, self, name, value).unwrap_or_else(|| Err(unknown(name, self)))
    }

    fn options(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let own = OF_FITTING.iter().map(|entry| (entry.name, (entry.is_given)(self)));
        own.chain(self.run.options().filter(|option| SHARED.contains(&option.0)))
    }
}
