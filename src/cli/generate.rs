//! `cytoforge generate`

use std::path::{Path, PathBuf};

use super::console::{Console, print};
use super::families::{Given, spiking};
use super::options::{Shaping, names};
use crate::diagnostic::Result;
use crate::emit::program::MAIN_FILE;
use crate::emit::{self, folder};
use crate::model::Model;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The folder to write [default: generated/<the model's name>]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Overwrite hand edits
    #[arg(long)]
    force: bool,
    /// P-Lingua: the seed that `random()` follows [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    shaping: Shaping,
    /// Leave these values as inputs, so that `run DIR --set` can change them
    #[arg(long, value_name = "NAMES")]
    vary: Vec<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Target::Cuda)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A program folder, for the GPU and the CPU
    Cuda,
    /// For a spiking system, one page that runs it in the browser
    Web,
}

pub fn run(arguments: Arguments, given: &Given, console: &mut Console) -> Result<()> {
    let options = arguments.shaping.options(names(&arguments.vary), arguments.seed)?;
    let (model, source) = console.read_model(&arguments.model, &options)?;
    given.check(model.family(), arguments.shaping.method)?;
    // FLAME GPU's model files all have one name.
    let name = match &model {
        Model::Agents(society) if society.name.starts_with(char::is_alphanumeric) => {
            society.name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-").into()
        }
        _ => arguments.model.file_stem().unwrap_or_default().to_owned(),
    };
    let output = arguments.output.clone().unwrap_or(Path::new("generated").join(name));
    if let (Target::Web, Model::Spiking(system)) = (arguments.target, &model) {
        return spiking::write_page(*system.clone(), &source, &options, &output, arguments.force);
    }
    let (program, warnings) = emit::program(model, &source, &options)?;
    console.show(&warnings);
    folder::write(&program, &source, &output, arguments.force)?;
    print(&output.join(MAIN_FILE).display().to_string())
}
