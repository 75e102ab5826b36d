//! Models to programs: analysis, choice of layouts, and rendering.

pub mod agents;
pub mod folder;
pub mod membranes;
mod names;
pub mod pdp;
mod print;
pub mod program;
pub mod reactions;
pub mod spiking;
mod templates;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::model::Model;
use program::{Options, Program};

/// Writes the program for a model, and gives the warnings about it.
pub fn program(model: Model, source: &Source, options: &Options) -> Result<(Program, Vec<Diagnostic>)> {
    match model {
        Model::Reactions(network) => reactions::program(network, source, options),
        Model::Agents(society) => agents::program(*society, source, options),
        Model::Pdp(system) => pdp::program(&system, source, options),
        Model::Spiking(system) => spiking::program(*system, options),
        Model::Membranes(system) => Ok((membranes::of_system(&system, options)?, Vec::new())),
        Model::Formula(formula) => Ok((membranes::of_formula(formula, options)?, Vec::new())),
    }
}
