//! `cytoforge example`

use std::io::Write;
use std::path::PathBuf;

use super::console::{print, say};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, list_names};
use crate::files::Replacement;

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to write; without it, they are listed
    name: Option<String>,
    /// Settings, for an example that takes them
    #[arg(value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The folder to write it in
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Overwrite a file of the same name
    #[arg(long)]
    force: bool,
}

struct Example {
    name: &'static str,
    file: &'static str,
    text: &'static str,
    about: &'static str,
    /// Options with which it shows what it is about.
    options: &'static str,
}

macro_rules! sbml {
    ($name:literal, $about:literal, $options:literal) => {
        Example {
            name: $name,
            file: concat!($name, ".xml"),
            text: include_str!(concat!("../../models/", $name, ".xml")),
            about: $about,
            options: $options,
        }
    };
}

const EXAMPLES: [Example; 4] = [
    sbml!(
        "gene-expression",
        "bursts of protein from a gene that switches on and off",
        "--method ssa --end 200 --runs 1000"
    ),
    sbml!("enzyme", "an enzyme that binds its substrate reversibly", "--method ssa --end 100 --runs 1000"),
    sbml!("toggle-switch", "two genes that repress each other, flipped by a pulse of inducer", "--end 200"),
    sbml!(
        "seasonal-epidemic",
        "an epidemic with seasons, and a lockdown that follows the case count",
        "--method ssa --end 730 --runs 1000"
    ),
];

pub fn run(arguments: Arguments) -> Result<()> {
    let Some(name) = arguments.name else {
        return EXAMPLES
            .iter()
            .try_for_each(|example| print(&format!("{:20}{}", example.name, example.about)));
    };
    let Some(example) = EXAMPLES.iter().find(|example| example.name == name) else {
        let known = list_names(EXAMPLES.iter().map(|example| example.name));
        return Err(Failure::Usage(
            Diagnostic::error(format!("there is no example `{name}`")).help(format!("there are {known}")),
        ));
    };
    if let Some(setting) = arguments.settings.first() {
        let error =
            Diagnostic::error(format!("the example `{name}` takes no settings, but is given `{setting}`"));
        return Err(Failure::Usage(error.help("change its parameters with `run --set NAME=VALUE`")));
    }
    let path = arguments.output.join(example.file);
    if !arguments.force && std::fs::read(&path).is_ok_and(|found| found != example.text.as_bytes()) {
        let error = Diagnostic::error(format!("{} exists and differs from the example", path.display()));
        return Err(error.help("write elsewhere with -o, or overwrite it with --force").into());
    }
    let attempt = || format!("cannot write {}", path.display());
    std::fs::create_dir_all(&arguments.output).context(attempt)?;
    let mut file = Replacement::of(&path)?;
    file.write_all(example.text.as_bytes()).context(attempt)?;
    file.commit()?;
    say(&format!("try: cytoforge run {} {}", path.display(), example.options));
    print(&path.display().to_string())
}
