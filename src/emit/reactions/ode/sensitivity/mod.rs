//! Forward sensitivities: differentiates a plan's initial values, rates, Jacobian, events and columns.

mod chain_rule;
mod parameters;
mod partials;
mod render;
mod thresholds;

use std::collections::{HashMap, HashSet};

use super::jacobian::Gradient;
use super::plan::Plan;
use crate::diagnostic::{Diagnostic, Findings, Result, Span};
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Event, Formula};
use chain_rule::{ChainRule, Leaf, Moment};
pub use parameters::{Parameter, parameters};
pub use render::{FILE, TEMPLATE_NAMES, context, refuse_edits};
use thresholds::Thresholds;

/// The derivatives are straight-line code, which takes minutes to compile if the rates have more nodes than this.
const MAX_NODES: usize = 20_000;

/// The tangents of all that a run evaluates.
pub struct Derivatives {
    leaves: HashMap<Var, Leaf>,
    rules: HashSet<Var>,
    /// Each slot whose initial tangent is not 0, with that tangent.
    initial: Vec<(Var, Expr)>,
    rates: Vec<Expr>,
    /// The row, column and tangent of each entry of the Jacobian whose tangent is not 0.
    jacobian: Vec<(usize, usize, Expr)>,
    events: Vec<EventTangents>,
    thresholds: Thresholds,
    /// The tangents of the model's variables, or of the outputs of a fitting problem.
    columns: Vec<Expr>,
}

struct EventTangents {
    delay: Expr,
    values: Vec<Expr>,
    /// For each assignment whose target has a tangent: its number, and the tangent of its factor.
    assignments: Vec<(usize, Expr)>,
}

/// The variables whose initial values must not become constants.
pub fn unfixed(inputs: &[Var], parameters: &[Parameter]) -> Vec<Var> {
    inputs.iter().copied().chain(parameters.iter().map(|parameter| parameter.origin)).collect()
}

/// Gives `plan` its sensitivity parameters and its real `inputs`. The plan must have been made with [`unfixed`] as its
/// inputs.
pub fn adapt(plan: &mut Plan, inputs: &[Var], parameters: Vec<Parameter>, findings: &mut Findings) {
    (plan.inputs, plan.parameters) = (inputs.to_vec(), parameters);
    // A `floor` acts on the sensitivities only through its jumps, so none may be stepped over.
    plan.state_switches.iter_mut().for_each(|switch| switch.may_unlock = false);
    plan.quantities.require_values(plan.parameters.iter().map(|parameter| parameter.var), findings);
    refuse_unsupported(plan, findings);
}

/// Reports what has no derivative, or none that the solver can follow.
fn refuse_unsupported(plan: &Plan, findings: &mut Findings) {
    let network = &plan.quantities.network;
    let mut refuse = |what: String, span: Span| {
        let help =
            plan.outputs.is_none().then_some("take differences of runs, with ‹sweep› and a small ‹rtol›");
        findings.push(Diagnostic { help: help.map(str::to_owned), ..cannot_pass(plan, &what).at(span) });
    };
    let initial_delay = || network.formulas().find(|formula| formula.expr.uses(Op::Delay));
    if let Some(delayed) = plan.lowered.delayed.first().or_else(initial_delay) {
        refuse("the `delay` function".to_owned(), delayed.span);
    }
    if let Some(&var) = plan.lowered.implicit.first() {
        let span = network[var].law.formula().map_or(network[var].span, |rule| rule.span);
        refuse(format!("the nonlinear algebraic rule for `{}`", network[var].name), span);
    }
    if let Some(reaction) = network.reactions.iter().find(|reaction| reaction.fast) {
        refuse(format!("the fast reaction `{}`", network[reaction.rate].name), network[reaction.rate].span);
    }
    if let Some(formula) = network.formulas().find(|formula| formula.expr.is_random()) {
        refuse("a random draw".to_owned(), formula.span);
    }
    let nodes: usize = plan.rate_formulas().map(|formula| formula.expr.size()).sum();
    if nodes > MAX_NODES {
        findings.push(Diagnostic::error(format!(
            "{}the rates have {nodes} terms, and sensitivities have a limit of {MAX_NODES}",
            option(plan)
        )));
    }
}

/// The start of a message: the option that has asked for sensitivities. A fit needs them of itself.
fn option(plan: &Plan) -> &'static str {
    if plan.outputs.is_some() { "" } else { "‹to›: " }
}

fn cannot_pass(plan: &Plan, what: &str) -> Diagnostic {
    Diagnostic::error(format!("{}sensitivities cannot be found through {what}", option(plan)))
}

/// `rows` is the Jacobian, or empty if the method needs none.
pub fn differentiate(plan: &mut Plan, rows: &[Gradient]) -> Result<Derivatives> {
    let (parameters, events) = (std::mem::take(&mut plan.parameters), plan.quantities.network.events.clone());
    let (states, slots) = (plan.state_variables.clone(), [&plan.state_variables[..], &plan.values].concat());
    let mut chain = ChainRule::new(plan, &parameters);
    let of_var = |chain: &mut ChainRule, moment, owner: Var, expr: &Expr| {
        let variable = &chain.plan.quantities.network[owner];
        let span = variable.law.formula().map_or(variable.span, |law| law.span);
        chain.tangent(moment, &chain.stem(owner), span, expr)
    };

    let mut initial = Vec::new();
    for (place, &slot) in slots.iter().enumerate() {
        let tangent = of_var(&mut chain, Moment::Start, slot, &slot.into());
        if place < states.len() || !tangent.is_zero() {
            chain.activate(slot);
        }
        initial.extend((!tangent.is_zero()).then_some((slot, tangent)));
    }
    activate_event_targets(&mut chain, &events);

    let mut rates = Vec::new();
    for &state in &states {
        let rate = chain.plan.rate(state).clone();
        rates.push(of_var(&mut chain, Moment::Step, state, &rate));
    }
    let mut jacobian = Vec::new();
    for (i, row) in rows.iter().enumerate() {
        let tangents =
            row.iter().map(|(&j, entry)| (i, j, of_var(&mut chain, Moment::Step, states[i], entry)));
        jacobian.extend(tangents.filter(|entry| !entry.2.is_zero()));
    }
    let events = events.iter().map(|event| event_tangents(&mut chain, event)).collect();
    let thresholds = thresholds::find(&mut chain);
    let declared = Vec::from_iter((0..chain.plan.declared).map(Var));
    let reported = chain.plan.outputs.as_ref().map_or(declared, |outputs| outputs.vars.clone());
    let columns =
        reported.into_iter().map(|var| of_var(&mut chain, Moment::Instant, var, &var.into())).collect();

    let ChainRule { leaves, rules, factorials, .. } = chain;
    plan.parameters = parameters;
    if let Some(&span) = factorials.first() {
        return Err(cannot_pass(plan, "the factorial of a value that they move").at(span).into());
    }
    Ok(Derivatives { leaves, rules, initial, rates, jacobian, events, thresholds, columns })
}

/// Gives tangents to the values that events set from the time, or from other values that have tangents.
fn activate_event_targets(chain: &mut ChainRule, events: &[Event]) {
    let mut is_growing = true;
    while std::mem::take(&mut is_growing) {
        for assignment in events.iter().flat_map(|event| &event.assignments) {
            let moves = |expr| chain.reads_active(expr) || chain.plan.quantities.is_timed(expr);
            if !chain.is_active(assignment.target)
                && assignment.factor.iter().chain([&assignment.value.expr]).any(moves)
            {
                chain.activate(assignment.target);
                is_growing = true;
            }
        }
    }
}

fn event_tangents(chain: &mut ChainRule, event: &Event) -> EventTangents {
    let active = Vec::from_iter(event.assignments.iter().map(|own| chain.is_active(own.target)));
    let mut tangent =
        |Formula { expr, span }: &Formula| chain.tangent(Moment::Instant, &event.name, *span, expr);
    let delay = event.delay.as_ref().map_or(Expr::ZERO, &mut tangent);
    let values = event.assignments.iter().map(|assignment| tangent(&assignment.value)).collect();
    let assignments = event.assignments.iter().enumerate().filter(|(i, _)| active[*i]).map(|(i, own)| {
        (i, tangent(&Formula { expr: own.factor.clone().unwrap_or(Expr::ONE), span: own.value.span }))
    });
    EventTangents { delay, values, assignments: assignments.collect() }
}
