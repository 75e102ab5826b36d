//! Cuts a job into parts and puts them together again: shards, checkpoints and several GPUs.

mod gpus;
mod identity;
mod merge;
mod parts;

pub use merge::{NO_PARQUET, merge};
pub(super) use parts::JobShape;

use super::request::RunRequest;
use super::task::{Task, draw_seed};
use crate::device::DevicePreference;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes;
use crate::emit::program::{Interface, Method};
use crate::results::shards::SavedCheckpoint;

pub const MAX_SHARDS: u64 = 1_000_000;

/// The checkpoint from which the request resumes, if there is one.
fn saved_checkpoint(request: &RunRequest) -> Result<Option<SavedCheckpoint>> {
    request
        .checkpoint_path()
        .filter(|_| request.sharing.resume)
        .map_or(Ok(None), |path| SavedCheckpoint::find(&path))
}

/// Makes a request for several GPUs demand the GPU, and gives the job's seed.
pub(super) fn settle_device_and_seed(request: &mut RunRequest) -> Result<u64> {
    match (&request.sharing.gpus, request.device) {
        (Some(_), DevicePreference::Cpu) => {
            return Err(Failure::usage("‹gpus› cannot go with `‹device cpu›`"));
        }
        (Some(_), _) => request.device = DevicePreference::Gpu,
        (None, _) => {}
    }
    let earlier = saved_checkpoint(request)?.map(|saved| saved.header.job.seed);
    // Shards must agree on the seed. Where it matters, `check` demands one.
    let for_shards = request.sharing.shard.map(|_| 0);
    request.compile.seed.or(for_shards).or(earlier).or(request.default_seed).map_or_else(draw_seed, Ok)
}

/// How many devices share the whole job.
pub(super) fn device_count(request: &RunRequest) -> Result<u64> {
    Ok(request.sharing.shard.map_or(1, |shard| shard.count) * gpus::cards(request)?.len().max(1) as u64)
}

/// Refuses to cut a job into parts if it has none.
pub(super) fn check(task: &Task) -> Result<()> {
    let (request, interface) = (&task.request, &task.program().interface);
    let is_decided = matches!(interface, Interface::Membranes(membranes::Interface::Deciding(..)));
    let whole = [
        (
            interface.method() == Method::Explore,
            "`explore`, which is one search",
            "`‹method simulate ‹runs› N›`",
        ),
        (is_decided, "a formula's `stepwise`, which is one run", "`‹method hybrid›`"),
        (request.trace, "‹trace›, which follows one run", "a job without ‹trace›"),
        (request.pdp.phases, "‹phases›, which times one process", "a job without ‹phases›"),
    ];
    if let Some((_, what, instead)) = whole.into_iter().find(|whole| whole.0) {
        let options = [
            ("‹shard›", request.sharing.shard.is_some()),
            ("‹gpus›", request.sharing.gpus.is_some()),
            ("the checkpoint of ‹resume›", saved_checkpoint(request)?.is_some()),
        ];
        if let Some((option, _)) = options.into_iter().find(|option| option.1) {
            let error = Diagnostic::error(format!("{option} cannot go with {what}"));
            return Err(Failure::Usage(error.help(format!("{instead} can be cut into parts"))));
        }
    }
    let is_random = is_random(interface) || task.sweep.drawn().is_some();
    if request.sharing.shard.is_some() && request.compile.seed.is_none() && is_random {
        let error = Diagnostic::error("‹shard› needs ‹seed›, as these runs draw random numbers");
        let help = format!("give every shard the same, such as `‹seed {}›`", draw_seed()?);
        return Err(Failure::Usage(error.help(help)));
    }
    Ok(())
}

/// Whether the shards of a job would disagree if they had different seeds.
fn is_random(interface: &Interface) -> bool {
    match interface {
        Interface::Reactions(interface) => interface.is_random,
        Interface::Agents(interface) => {
            let model = &interface.model;
            model.functions.iter().any(|function| function.is_random)
                || model.host_functions().next().is_some()
        }
        Interface::Pdp(_) => true,
        Interface::Spiking(interface) => interface.choosers > 0,
        Interface::Membranes(interface) => interface.method() != Method::Hybrid,
    }
}
