//! `cytoforge check`

use std::path::PathBuf;

use super::console::{Console, print};
use super::families::{self, Given};
use super::options::Shaping;
use crate::diagnostic::{Result, Source};
use crate::emit;
use crate::model::Model;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Show every warning about units, not only the first few
    #[arg(long)]
    pub all_units: bool,
    /// P-Lingua: the seed that `random()` follows [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    pub shaping: Shaping,
}

pub fn run(arguments: Arguments, given: &Given, console: &mut Console) -> Result<()> {
    let options = arguments.shaping.options(Vec::new(), arguments.seed)?;
    let (model, source) = console.read_model(&arguments.model, &options)?;
    given.check(model.family(), arguments.shaping.method)?;
    match &model {
        Model::Reactions(network) => families::reactions::check(network, &source, &arguments, console)?,
        Model::Agents(society) => families::agents::check(society, &source)?,
        Model::Pdp(system) => families::pdp::check(system, &source, &options, console)?,
        Model::Spiking(system) => families::spiking::check(system, &source)?,
        Model::Membranes(system) => families::membranes::check_system(system, &source)?,
        Model::Formula(formula) => families::membranes::check_formula(formula, &source)?,
    }
    // A method that is named must be able to simulate the model.
    if arguments.shaping.method.is_some() {
        console.show(&emit::program(model, &source, &options)?.1);
    }
    Ok(())
}

/// Prints a model's format and family, its title if it has one, and a line for each thing it holds.
pub fn describe(
    source: &Source,
    format: &str,
    family: &str,
    title: &str,
    contents: Vec<String>,
) -> Result<()> {
    print(&format!("{}: {format}, {family}", source.name))?;
    let lines = (!title.is_empty()).then(|| title.to_owned()).into_iter().chain(contents);
    lines.map(|line| line.replace(char::is_control, "")).try_for_each(|line| print(&format!("  {line}")))
}
