//! Programs that integrate a network's differential equations.

mod algebraic;
mod block;
mod delays;
mod echoes;
mod fast;
pub(super) mod firings;
mod forcing;
mod implicit;
mod jacobian;
mod jumps;
mod layouts;
mod listing;
mod loops;
mod lower;
mod noise;
mod plan;
mod poles;
mod render;
pub(super) mod sensitivity;
mod sides;
mod signs;
mod sparse;
pub(super) mod steady;
mod trends;
mod tuning;

use super::switches::is_costly;
use super::{Interface, Layout, Named, Observable, RunState, inputs, stored};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source};
use crate::emit::program::{self, MAIN_FILE, Method, Options, Precision, Program, spelling};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::Network;
pub(super) use lower::{keep_amounts, with_algebraic_rules_solved};
pub(super) use plan::Outputs;
use plan::Plan;
pub use tuning::tuned_inputs;

pub fn program(
    network: Network,
    inputs: &[Var],
    parameters: Vec<sensitivity::Parameter>,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    planned(network, inputs, parameters, None, source, options)
}

/// The program for the experiments of a fitting problem. It has derivatives by the first `seeded` of its inputs.
pub fn program_of_experiments(
    network: Network,
    inputs: &[Var],
    seeded: usize,
    outputs: Outputs,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let parameters =
        inputs[..seeded].iter().map(|&var| sensitivity::Parameter { var, origin: var, factor: Expr::ONE });
    planned(network, inputs, parameters.collect(), Some(outputs), source, options)
}

fn planned(
    network: Network,
    inputs: &[Var],
    parameters: Vec<sensitivity::Parameter>,
    outputs: Option<Outputs>,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let method = options.method.unwrap_or(Method::Ode);
    for (option, given) in
        [("‹scale›", options.scale.is_some()), ("‹precision› single", options.precision == Precision::Single)]
    {
        if given {
            return Err(Failure::usage(format!(
                "{option} is for the stochastic methods, not for `{}`",
                spelling(method)
            )));
        }
    }
    let mut findings = Findings::default();
    let plan =
        Plan::new(network, &sensitivity::unfixed(inputs, &parameters), method, None, options, &mut findings);
    // A program with outputs has no columns.
    let mut plan = plan.map(|plan| Plan {
        declared: if outputs.is_some() { 0 } else { plan.declared },
        outputs,
        ..plan
    });
    if let Some(plan) = plan.as_mut().filter(|_| !parameters.is_empty()) {
        sensitivity::adapt(plan, inputs, parameters, &mut findings);
    }
    finish(plan, findings, source, options)
}

/// The program for a network whose reactions have been replaced by `firings`. Its first `declared` variables are the
/// model's own.
pub fn hybrid_program(
    network: Network,
    declared: usize,
    firings: firings::Firings,
    inputs: &[Var],
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let mut findings = Findings::default();
    let plan = Plan::new(network, inputs, Method::Ode, Some(firings), options, &mut findings);
    finish(plan.map(|plan| Plan { declared, ..plan }), findings, source, options)
}

fn finish(
    plan: Option<Plan>,
    findings: Findings,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let warnings = findings.finish()?;
    let mut plan = plan.ok_or_else(|| Failure::new("the model has no differential equations"))?;
    inputs::refuse_solved(&plan.quantities.network, options)?;
    let files = render::render(&mut plan, source, &options.templates)?;
    let interface = program::Interface::Reactions(interface(&plan, files.contains_key(block::FILE)));
    Ok((Program::new(files, options, interface), warnings))
}

fn interface(plan: &Plan, has_block: bool) -> Interface {
    let network = &plan.quantities.network;
    let name = |var: Var| network[var].name.clone();
    let events = network
        .triggered_events()
        .iter()
        .map(|event| Named { name: format!("event `{}`", event.name), span: event.span });
    let switches = plan
        .time_switches
        .iter()
        .map(|(_, jump)| Named { name: "a switch in a rate".to_owned(), span: jump.span });
    let none = Default::default();
    let counted = plan.firings.as_ref().map_or(&none, |firings| &firings.counted);
    Interface {
        is_random: network.formulas().any(|formula| formula.expr.is_random())
            || network.events.iter().filter(|event| event.priority.is_some()).count() > 1,
        method: plan.method,
        layouts: layouts::suitable(plan, has_block),
        has_forcings: !plan.forcings.functions.is_empty(),
        steady: plan.settles.then(|| steady::interface(plan)),
        scale: 1.0,
        inputs: plan.inputs.iter().map(|&var| (name(var), plan.quantities.value(var))).collect(),
        observables: (0..plan.declared)
            .map(|var| Observable {
                name: name(Var(var)),
                slot: None,
                costly: is_costly(&plan.quantities, Var(var)) || plan.terms.binary_search(&Var(var)).is_ok(),
            })
            .collect(),
        default_columns: plan.default_columns.iter().map(|&var| name(var)).collect(),
        cautions: Default::default(),
        changes: Vec::new(),
        state: RunState {
            stored: stored::list(network, (plan.declared, counted), &plan.stored_slots(), 0),
            events: network.triggered_events().len(),
            has_delays: !plan.lowered.delayed.is_empty(),
        },
        counts: Vec::new(),
        channels: Vec::new(),
        state_variables: plan
            .state_variables
            .iter()
            .map(|&var| Named { name: format!("`{}`", name(var)), span: network[var].span })
            .collect(),
        events: events.chain(switches).collect(),
    }
}

/// Implicit steps with the Jacobian of other rates would be wrong. So after a hand edit of the
/// rates, `ode` keeps to explicit steps, and a program that has only implicit ones is refused.
/// The layout `block` has its own copy of the rates, and is dropped.
pub fn allow_for_edits(program: &mut Program) -> Result<Option<Diagnostic>> {
    sensitivity::refuse_edits(program)?;
    if let (Some(main), Some(copy)) = (program.files.get(MAIN_FILE), program.files.get(block::FILE))
        && !copy.contains(&implicit::hash_line(main))
        && let program::Interface::Reactions(interface) = &mut program.interface
    {
        interface.layouts.retain(|&layout| layout != Layout::Block);
    }
    let (Some(main), Some(jacobian)) = (program.files.get(MAIN_FILE), program.files.get(implicit::FILE))
    else {
        return Ok(None);
    };
    if !jacobian.contains(implicit::HASH_LINE_START) || jacobian.contains(&implicit::hash_line(main)) {
        return Ok(None);
    }
    let help = format!(
        "make the edit in the model and generate again; or edit {} to match, and remove its line `{}`",
        implicit::FILE,
        implicit::HASH_LINE_START
    );
    let [switching, explicit] = [Method::Ode, Method::Rk45]
        .map(|method| format!("METHOD = Method::{};", render::method_name(method)));
    if main.contains(&explicit) && !program.options.settles() {
        return Ok(None);
    }
    if !main.contains(&switching) || program.options.settles() {
        return Err(Diagnostic::error("the rates have been edited, and their Jacobian has not")
            .help(help)
            .into());
    }
    program.files.insert(MAIN_FILE.to_owned(), main.replace(&switching, &explicit));
    Ok(Some(
        Diagnostic::warning(
            "the rates have been edited and their Jacobian has not, so only explicit steps are taken",
        )
        .help(help),
    ))
}
