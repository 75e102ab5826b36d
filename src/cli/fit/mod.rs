//! `cytoforge fit`

mod arguments;

pub use arguments::Arguments;

use super::console::{Console, print};
use super::given::Given;
use super::outputs;
use crate::analysis;
use crate::diagnostic::Result;
use crate::files::Replacement;

pub fn run(arguments: &Arguments, given: &Given, console: &Console) -> Result<()> {
    let request = arguments.request(given);
    outputs::check_names(&request.run.other_outputs)?;
    let summary_file = Replacement::of_option(&arguments.summary)?;
    let fit = analysis::fit(&given.invocation.engine(), &arguments.problem, request, console);
    console.end_progress();
    let fit = fit?;
    summary_file.map(|file| fit.summary.save(file)).transpose()?;
    print(&fit.answer)?;
    fit.failure.map_or(Ok(()), Err)
}
