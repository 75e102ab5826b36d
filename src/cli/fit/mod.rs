//! `cytoforge fit`

mod arguments;
mod uncertainty;

use std::path::{Path, PathBuf};

pub use arguments::Arguments;

use super::console::{Console, as_flag, print};
use super::given::Given;
use super::outputs;
use crate::analysis::{self, Fit};
use crate::diagnostic::Result;
use crate::engine::{Model, spell};
use crate::files::{self, Replacement};
use crate::report;

pub fn run(arguments: &Arguments, given: &Given, console: &Console) -> Result<()> {
    let request = arguments.request();
    outputs::check_names(&request.run.other_outputs)?;
    let summary_file = Replacement::of_option(&arguments.summary)?;
    let model = Model::open(&arguments.problem, &request.run.compile.include, console)?;
    let fit = analysis::fit(&given.invocation.engine(), &model, request, console);
    console.end_progress();
    let folder = arguments.output.as_deref().filter(|_| arguments.parts.shard.is_none());
    let mut fit = fit?;
    fit.summary.detail.origin.command = given.command("fit", &arguments.problem);
    present(fit, folder.map(|folder| (folder, &*arguments.problem)), summary_file)
}

/// `cytoforge merge`, for the shards of a fit.
pub fn merge(
    parts: &[PathBuf],
    folder: Option<&Path>,
    summary_file: Option<Replacement>,
    console: &Console,
) -> Result<()> {
    present(analysis::fit::merge(parts, folder, console)?, folder.zip(folder), summary_file)
}

/// `report` is the folder that gets one, and the path after which it is named.
fn present(fit: Fit, report: Option<(&Path, &Path)>, summary_file: Option<Replacement>) -> Result<()> {
    report.map(|(folder, subject)| save_report(&fit, folder, subject)).transpose()?;
    summary_file.map(|file| fit.summary.save(file)).transpose()?;
    print(&spell(&fit.answer, as_flag))?;
    fit.failure.map_or(Ok(()), Err)
}

/// Writes the report of a fit into its folder, with `subject` in its title.
pub fn save_report(fit: &Fit, folder: &Path, subject: &Path) -> Result<()> {
    let page = report::fit::html(subject, &fit.summary, &fit.tables)?;
    files::save(&folder.join(analysis::fit::REPORT), page.as_bytes())
}
