//! Programs for stochastic simulation: exact, or with leaps between its exact steps.

mod channels;
mod counts;
mod interface;
mod laws;
mod layouts;
mod leaps;
mod plan;
mod render;
mod reversible;
mod support;

pub use counts::scale_advice;

use crate::diagnostic::{Diagnostic, Findings, Result, Source};
use crate::emit::program::{self, Method, Options, Program};
use crate::model::expr::Var;
use crate::model::reactions::Network;

pub(super) fn program(
    network: Network,
    inputs: &[Var],
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let method = options.method.unwrap_or(Method::Ssa);
    support::refuse_unsupported(&network, method)?;
    let mut findings = Findings::default();
    let plan = plan::Plan::new(network, inputs, method, options, &mut findings)?;
    let warnings = findings.finish()?;
    let files = render::render(&plan, source, &options.templates)?;
    let interface = program::Interface::Reactions(interface::interface(&plan));
    Ok((Program::new(files, options, interface), warnings))
}
