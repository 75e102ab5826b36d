//! Programs for exact stochastic simulation.

mod channels;
mod counts;
mod interface;
mod laws;
mod layouts;
mod plan;
mod render;
mod reversible;
mod support;

use crate::diagnostic::{Diagnostic, Findings, Result, Source};
use crate::emit::program::{self, Options, Program};
use crate::model::expr::Var;
use crate::model::reactions::Network;

pub(super) fn program(
    network: Network,
    inputs: &[Var],
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    support::refuse_unsupported(&network)?;
    let mut findings = Findings::default();
    let plan = plan::Plan::new(network, inputs, options, &mut findings)?;
    let warnings = findings.finish()?;
    let files = render::render(&plan, source)?;
    let interface = program::Interface::Reactions(interface::interface(&plan));
    Ok((Program { files, options: options.clone(), interface }, warnings))
}
