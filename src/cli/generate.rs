//! `cytoforge generate`

use std::path::PathBuf;

use super::console::{Console, print};
use super::options::{ProgramArguments, one_of};
use crate::diagnostic::Result;
use crate::engine::options::parse;
use crate::engine::{CompileOptions, Engine, Formulas, GenerateRequest, Model, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The folder to write, or the file for `--target web` or `sbml` [default: generated/<the model's name>]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Overwrite hand edits
    #[arg(long)]
    force: bool,
    /// P-Lingua: the seed that `random()` follows [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    program: ProgramArguments,
    /// Leave these values as inputs, so that `run DIR --set` can change them
    #[arg(long, value_name = "NAMES")]
    vary: Vec<String>,
    /// The folder's default columns, among which `NAME=FORMULA` is a formula of others
    #[arg(long, value_name = "LIST")]
    select: Vec<String>,
    /// The measures that the folder reports, as for `run`
    #[arg(long, value_name = "NAME=FORMULA,...")]
    measure: Vec<String>,
    /// The condition that ends the folder's runs
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    stop_when: Option<String>,
    /// What to write
    #[arg(long, value_parser = one_of::<Target>(), default_value = "cuda")]
    target: Target,
    #[command(flatten)]
    inspecting: Ptx,
}

#[derive(clap::Args)]
#[command(next_help_heading = "PTX")]
#[group(id = "inspecting")]
struct Ptx {
    /// Also write the PTX of each GPU layout, and report registers and spills; this needs NVRTC, but no GPU
    #[arg(long)]
    ptx: bool,
    /// The GPU to compile for, as in sm_80 [default: this machine's, or else sm_90]
    #[arg(long, value_name = "sm_NN", requires = "ptx", value_parser = parse::architecture)]
    arch: Option<i32>,
}

pub fn run(arguments: Arguments, engine: &Engine, console: &Console) -> Result<()> {
    let Arguments {
        model,
        output,
        force,
        seed,
        program,
        vary,
        select,
        measure,
        stop_when,
        target,
        inspecting: Ptx { ptx, arch },
    } = arguments;
    let formulas = Formulas { select: parse::names(&select), measure: parse::names(&measure), stop_when };
    let request = GenerateRequest {
        compile: CompileOptions { formulas, ..program.options(seed) },
        output,
        force,
        vary: parse::names(&vary),
        target,
        ptx,
        arch,
    };
    let model = Model::open_file(&model, &program.common.include, console)?;
    print(&engine.generate(&model, &request, console)?.display().to_string())
}
