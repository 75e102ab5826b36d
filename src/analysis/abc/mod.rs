//! Fits a stochastic model by approximate Bayesian computation: it keeps the parameters whose simulations resemble the data.

mod checkpoint;
mod design;
mod distance;
mod moments;
mod population;
mod prediction;
mod results;
mod sampler;
mod selection;
mod setup;
mod simulator;
mod summaries;
mod work_limit;

use std::sync::Arc;

pub use setup::applies;

use super::fit::folder::Folder;
use super::fit::{Fit, shards};
use super::statistics::{DEFAULT_LEVEL, order_by, sort};
use crate::diagnostic::{Failure, Result, count};
use crate::engine::{CompiledModel, Engine, FitRequest, Model, RunControl};
use crate::files::Replacement;
use checkpoint::Checkpoint;
use design::Design;
use sampler::{Sampler, Settings};
use setup::Inputs;

/// What a random stream is for.
#[derive(Clone, Copy)]
enum Purpose {
    Centres,
    WorkLimit,
    Pilot,
    Candidates,
    Prediction,
}

/// Finds the faults that a fit would meet before its first simulation, and gives its program. It opens no device.
pub fn check(
    engine: &Engine,
    model: &Model,
    request: &FitRequest,
    control: &dyn RunControl,
) -> Result<Arc<CompiledModel>> {
    let inputs = Inputs::read(model, request, control)?;
    let (design, seed) = (Design::of(&inputs.data), request.run.compile.seed.unwrap_or(0));
    Ok(inputs.simulator((engine, model, request), &design, (seed, false), control)?.batches.compiled)
}

/// Fits a model to the request's data, and writes the folder or the shard that the request names.
pub(super) fn fit(
    engine: &Engine,
    model: &Model,
    request: &FitRequest,
    control: &dyn RunControl,
) -> Result<Fit> {
    let inputs = Inputs::read(model, request, control)?;
    let (mut checkpoint, mut state) = Checkpoint::open(model, request, &inputs, control)?;
    let (design, seed) = (Design::of(&inputs.data), checkpoint.seed());
    let mut simulator = inputs.simulator((engine, model, request), &design, (seed, true), control)?;
    let (output, shard) = (request.run.output.as_deref(), request.run.sharing.shard);
    let folder = output.filter(|_| shard.is_none()).map(Folder::make).transpose()?;
    let shard_file = shard.and(output).map(Replacement::of).transpose()?;
    control.status(&format!(
        "fitting {} to {} of {} by ABC, in at most {} simulations, with seed {seed} on {}",
        count(inputs.estimates.len(), "parameter"),
        count(design.observations.len(), "measurement"),
        count(design.runs.len(), "run"),
        inputs.budget,
        simulator.batches.place
    ));

    let adapts_max_work = !inputs.takes_steps && request.run.reactions.max_work.is_none();
    let max_work =
        if adapts_max_work { Some(work_limit::FIRST_LIMIT) } else { request.run.reactions.max_work };
    let settings =
        Settings { particles: inputs.particles, budget: inputs.budget, seed, max_work, adapts_max_work };
    let level = request.uncertainty.level.unwrap_or(DEFAULT_LEVEL);
    let mut sampler = Sampler { simulator: &mut simulator, settings, control };
    let outcome = sampler.run(&mut state, &mut |state| checkpoint.save_if_due(state));
    let outcome = outcome.and_then(|()| results::fit(simulator, &state, settings, level, control));
    if let Err(Failure::Interrupted) = outcome {
        checkpoint.save_on_interruption(&state, control)?;
    }
    let mut fit = outcome?;
    shard_file.map(|file| shards::save_whole(&fit, file)).transpose()?;
    folder.map(|folder| folder.save(&mut fit, &inputs.files)).transpose()?;
    checkpoint.discard();
    Ok(fit)
}
