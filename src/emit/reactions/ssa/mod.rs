//! Programs for stochastic simulation: exact, or with leaps between its exact steps.

mod channels;
mod counts;
mod hybrid;
mod interface;
mod laws;
mod layouts;
mod leaps;
mod plan;
mod rejection;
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
    support::refuse_unsupported(&network, method, options.precision)?;
    if network.has_rate_rules() {
        return hybrid::program(network, inputs, method, source, options);
    }
    let mut findings = Findings::default();
    let plan = plan::Plan::new(network, inputs, method, options, &mut findings)?;
    let warnings = findings.finish()?;
    let (files, interface) = if plan.is_by_rejection {
        let (tree, columns) = (rejection::Tree::new(&plan), rejection::Columns::new(&plan));
        let files = rejection::render(&plan, &tree, &columns, source, &options.templates)?;
        (files, interface::interface(&plan, &Vec::from_iter(tree.channels()), &columns.costly))
    } else {
        let files = render::render(&plan, source, &options.templates)?;
        (files, interface::interface(&plan, &Vec::from_iter(0..plan.channels.len()), &Default::default()))
    };
    Ok((Program::new(files, options, program::Interface::Reactions(interface)), warnings))
}
