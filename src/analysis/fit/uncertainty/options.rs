//! Checks the options for profiles and samples, and gives them their defaults.

use super::ids;
use crate::analysis::uncertainty::sample::Plan;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::engine::{OpenProblem, SearchRequest, UncertaintyRequest};
use crate::model::problem::Parameter;

const DEFAULT_TEMPERATURES: u32 = 6;
const DEFAULT_CHAINS: u32 = 8;
const DEFAULT_CHAINS_ON_GPU: u32 = 128;
const LEAST_DEFAULT_WARMUP: u32 = 500;
/// The most numbers that the draws of all parameters may come to.
const MAX_NUMBERS: usize = 200_000_000;

/// Refuses options that do not go together.
pub fn check_options(asked: &UncertaintyRequest, search: &SearchRequest, is_shard: bool) -> Result<()> {
    let first =
        |options: &[(&'static str, bool)]| options.iter().find(|option| option.1).map(|option| option.0);
    let refuse = |message: String, help: &str| Err(Diagnostic::error(message).help(help).misuse());
    let of_sampling = [
        ("‹chains›", asked.chains.is_some()),
        ("‹temperatures›", asked.temperatures.is_some()),
        ("‹warmup›", asked.warmup.is_some()),
        ("‹thin›", asked.thin.is_some()),
    ];
    if let Some(option) = first(&of_sampling).filter(|_| asked.sample.is_none()) {
        return Err(Failure::usage(format!("{option} needs ‹sample›")));
    }
    let Some(option) = first(&[("‹profile›", asked.profile.is_some()), ("‹sample›", asked.sample.is_some())])
    else {
        let stray = first(&[("‹level›", asked.level.is_some()), ("‹from›", asked.from.is_some())]);
        return stray
            .map_or(Ok(()), |stray| Err(Failure::usage(format!("{stray} needs ‹profile› or ‹sample›"))));
    };
    if is_shard {
        let message = format!("{option} cannot go with ‹shard›, as it needs the best of all starts");
        return refuse(message, "merge the shards into a folder, and name that with ‹from›");
    }
    let of_searching = [
        ("‹starts›", search.starts.is_some()),
        ("‹group›", search.group.is_some()),
        ("‹nominal›", search.nominal),
    ];
    if let Some(other) = first(&of_searching).filter(|_| asked.from.is_some()) {
        return Err(Failure::usage(format!("{other} cannot go with ‹from›, which makes no search")));
    }
    if search.starts == Some(0) {
        let message = format!("{option} cannot go with `‹starts 0›`, as it needs an optimum");
        return refuse(message, "`‹starts 1›` with ‹nominal› finds the one near the nominal values");
    }
    Ok(())
}

/// Refuses a problem for which the options make no sense.
pub fn check_problem(asked: &UncertaintyRequest, open: &OpenProblem) -> Result<()> {
    let mut faults = Vec::new();
    for (Parameter { id, span, objective_prior, .. }, bounds) in
        open.problem().estimated().zip(open.priors().bounds())
    {
        let (message, help) = if bounds[0] == bounds[1] && asked.is_any() {
            (
                format!("`{id}` is estimated, but its bounds leave it one value"),
                "fix it with ‹set›, or widen its bounds",
            )
        } else if (bounds[1] - bounds[0]).is_infinite() && objective_prior.is_none() && asked.sample.is_some()
        {
            let message = format!("‹sample› needs a prior for `{id}`, whose range is infinite on its scale");
            (message, "give it a prior, or finite bounds, which are above 0 on a logarithmic scale")
        } else {
            continue;
        };
        faults.push(Diagnostic::error(message).at(*span).help(help).within(open.source()));
    }
    profiled(asked, open)?;
    if faults.is_empty() { plan(asked, open, false).map(drop) } else { Err(Failure::Faults(faults)) }
}

/// The places in a vector of the parameters that are to be profiled.
pub fn profiled(asked: &UncertaintyRequest, open: &OpenProblem) -> Result<Vec<usize>> {
    let Some(names) = &asked.profile else { return Ok(Vec::new()) };
    let ids = ids(open);
    if let Some(name) = names.iter().find(|name| !ids.contains(&&name[..])) {
        let error = Diagnostic::error(format!("‹profile›: `{name}` is not an estimated parameter"));
        return Err(error.suggest(name, &ids).misuse());
    }
    Ok((0..ids.len()).filter(|&at| names.is_empty() || names.iter().any(|name| name == ids[at])).collect())
}

/// The size of the sample, if one is asked for.
pub fn plan(asked: &UncertaintyRequest, open: &OpenProblem, on_gpu: bool) -> Result<Option<Plan>> {
    let parameters = open.priors().bounds().len();
    let Some(draws) = asked.sample else { return Ok(None) };
    let plan = Plan {
        chains: asked.chains.unwrap_or(if on_gpu { DEFAULT_CHAINS_ON_GPU } else { DEFAULT_CHAINS }) as usize,
        temperatures: asked.temperatures.unwrap_or(DEFAULT_TEMPERATURES) as usize,
        draws: draws as usize,
        warmup: asked.warmup.unwrap_or(LEAST_DEFAULT_WARMUP.max(draws / 2)) as usize,
        thin: asked.thin.map_or(parameters.div_ceil(2).max(2), |thin| thin as usize),
    };
    if plan.chains * plan.draws.max(plan.temperatures) * parameters > MAX_NUMBERS {
        let (chains, parameters) = (count(plan.chains, "chain"), count(parameters, "parameter"));
        let error = Diagnostic::error(format!(
            "{chains} of {draws} draws of {parameters} are more than {MAX_NUMBERS} numbers"
        ));
        return Err(error.help("‹thin› lets fewer draws stand for as many steps").misuse());
    }
    Ok(Some(plan))
}
