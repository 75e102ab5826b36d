//! `cytoforge fit`

mod arguments;

use std::path::{Path, PathBuf};

pub use arguments::Arguments;

use super::console::{Console, as_flag, print};
use super::given::Given;
use super::outputs;
use crate::analysis::{self, Fit};
use crate::diagnostic::Result;
use crate::engine::{Model, spell};
use crate::files::Replacement;

pub fn run(arguments: &Arguments, given: &Given, console: &Console) -> Result<()> {
    let request = arguments.request();
    outputs::check_names(&request.run.other_outputs)?;
    let summary_file = Replacement::of_option(&arguments.summary)?;
    let model = Model::open(&arguments.problem, &[], console)?;
    let fit = analysis::fit(&given.invocation.engine(), &model, request, console);
    console.end_progress();
    present(fit?, summary_file)
}

/// `cytoforge merge`, for the shards of a fit.
pub fn merge(
    parts: &[PathBuf],
    folder: Option<&Path>,
    summary_file: Option<Replacement>,
    console: &Console,
) -> Result<()> {
    present(analysis::fit::merge(parts, folder, console)?, summary_file)
}

fn present(fit: Fit, summary_file: Option<Replacement>) -> Result<()> {
    summary_file.map(|file| fit.summary.save(file)).transpose()?;
    print(&spell(&fit.answer, as_flag))?;
    fit.failure.map_or(Ok(()), Err)
}
