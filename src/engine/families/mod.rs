//! What the engine does for each family of models: describe it, and plan and simulate its jobs.

pub mod agents;
pub mod formulas;
pub mod membranes;
pub mod pdp;
pub mod reactions;
pub(super) mod recording;
mod reshape;
pub mod spiking;
pub(super) mod value_names;

use super::execution::Plan;
use super::task::Task;
use crate::diagnostic::{Failure, Result};
use crate::emit::program::{Interface, Options};
use crate::model::Family;
use crate::results::summary::Seconds;

/// Checks the family's own options and reads its further inputs.
pub(super) fn plan(task: &mut Task, seconds: &mut Seconds) -> Result<Plan> {
    if task.program().interface.family() != Family::Reactions {
        recording::check_options(task)?;
    }
    match &task.program().interface {
        Interface::Reactions(_) => reactions::plan(task),
        Interface::Agents(_) => agents::plan(task, seconds),
        Interface::Pdp(_) => pdp::plan(task, seconds),
        Interface::Spiking(_) => spiking::plan(task, seconds),
        Interface::Membranes(interface) => {
            membranes::refuse_idle_options(task, interface)?;
            match interface {
                crate::emit::membranes::Interface::System(_) => membranes::plan(task, seconds),
                _ => Ok(formulas::plan(task)),
            }
        }
    }
}

/// If the call is strict and runs a program folder, reads the folder's copy of the model strictly.
fn check_folder_strictly(task: &Task) -> Result<()> {
    if task.request.compile.strict && task.model.is_folder() {
        task.model
            .source()
            .ok_or_else(|| Failure::usage("‹strict›: the folder no longer holds its model"))?;
        task.model.parse(&Options { strict: true, ..task.program().options.clone() })?;
    }
    Ok(())
}
