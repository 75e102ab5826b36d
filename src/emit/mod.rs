//! Models to programs: analysis, choice of layouts, and rendering.

pub mod agents;
mod copies;
pub mod likelihood;
pub mod membranes;
mod names;
pub mod overrides;
pub mod pdp;
mod print;
pub mod program;
pub mod reactions;
pub mod recorder;
pub mod sbml;
pub mod spiking;
pub mod templates;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::model::Model;
use crate::model::settings::Settings;
pub use copies::copies;
use program::{Options, Program};

/// Reads and checks a model's text, and returns the model with the warnings about it.
pub type Reader = fn(&Source, &Settings) -> Result<(Model, Vec<Diagnostic>)>;

/// Writes the program for a model, and gives the warnings about it. `read` is called only for the P system that
/// decides a formula, which a template writes in P-Lingua.
pub fn program(
    model: Model,
    source: &Source,
    options: &Options,
    read: Reader,
) -> Result<(Program, Vec<Diagnostic>)> {
    let (mut program, mut warnings) = match model {
        Model::Reactions(network) => reactions::program(network, source, options),
        Model::Agents(model) => agents::program(*model, source, options),
        Model::Pdp(system) => pdp::program(&system, source, options),
        Model::Spiking(system) => spiking::program(*system, source, options),
        Model::Membranes(system) => Ok((membranes::of_system(&system, source, options)?, Vec::new())),
        Model::Formula(formula) => Ok((membranes::of_formula(formula, source, options, read)?, Vec::new())),
    }?;
    if !options.templates.are_built_in() {
        warnings.extend(reactions::allow_for_edits(&mut program)?);
    }
    warnings.extend(options.templates.overrides().warnings());
    Ok((program, warnings))
}
