//! Programs for reaction networks.

mod cautions;
mod code;
mod equalities;
pub mod experiments;
mod inputs;
mod interface;
mod layout;
mod measures;
mod ode;
mod piecewise;
mod quantities;
mod shapes;
mod ssa;
mod stored;
mod switches;

use serde::{Deserialize, Serialize};

pub use cautions::Cautions;
pub use inputs::{apply as apply_inputs, settable};
pub use interface::{Interface, Observable};
pub use layout::Layout;
pub use ode::allow_for_edits;
pub use ssa::scale_advice;
pub use stored::{RunState, Stored};

use super::program::{Method, Options, Program, Scale};
use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span};
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Law, Network, Role, Species};

/// Something in the model that a message may have to name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub span: Span,
}

pub fn program(
    mut network: Network,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    refuse_continuous_draws(&network)?;
    measures::check(options)?;
    if options.settles() {
        ode::steady::check(&network, options)?;
    }
    if options.method.is_some_and(Method::is_stochastic) {
        use_counted_laws(&mut network, options.scale);
    }
    let inputs = inputs::apply(&mut network, options)?;
    let unused = inputs::warn_of_unused(&network, options);
    let assumed = inputs::assume_missing(&mut network);
    let is_integrated = !options.method.is_some_and(Method::is_stochastic) || network.has_rate_rules();
    let tuned = if is_integrated { ode::tuned_inputs(&network, &inputs) } else { Vec::new() };
    let cautions = Cautions::of(&network, &options.set, &inputs, &tuned);
    let parameters = ode::sensitivity::parameters(&network, options)?;
    let changes = network.scheduled_events().iter().map(|event| event.name.clone()).collect();
    piecewise::tabulate(&mut network, &ode::sensitivity::unfixed(&inputs, &parameters), is_integrated);
    let time_unit = network.time_unit.clone();
    let (mut program, warnings) = match options.method.unwrap_or(Method::Ode) {
        method if method.is_stochastic() => ssa::program(network, &inputs, source, options),
        _ => ode::program(network, &inputs, parameters, source, options),
    }?;
    if let super::program::Interface::Reactions(interface) = &mut program.interface {
        (interface.cautions, interface.changes) = (cautions, changes);
    }
    program.time_unit = time_unit;
    measures::check_emitted(&program)?;
    Ok((program, [unused, assumed, warnings].concat()))
}

/// For each variable, the value at which a program with these options starts it, and whether an option can set that.
/// A value that only a run can solve for is NaN.
pub fn initial_values(network: &mut Network, options: &Options) -> Result<Vec<(f64, bool)>> {
    inputs::apply(network, options)?;
    inputs::assume_missing(network);
    let solved =
        (!network.algebraic_rules.is_empty()).then(|| ode::with_algebraic_rules_solved(network.clone()));
    let solved = solved.as_ref().unwrap_or(network);
    let is_settable = |var: Var| network[var].role != Role::Rate && solved.own_rule(var).is_none();
    Ok(network.vars().zip(solved.initial_values()).map(|(var, value)| (value, is_settable(var))).collect())
}

/// A random draw has a meaning only in a formula that is evaluated at single instants, such as an event
/// assignment.
fn refuse_continuous_draws(network: &Network) -> Result<()> {
    let mut findings = Findings::default();
    let laws = network.variables.iter().filter_map(|variable| variable.law.formula());
    let triggers = network.events.iter().map(|event| &event.trigger);
    for formula in
        laws.chain(triggers).chain(&network.algebraic_rules).filter(|formula| formula.expr.is_random())
    {
        findings.push(
            Diagnostic::error("a random draw cannot stand in a formula that holds at all times")
                .at(formula.span)
                .help("draw into a parameter, with an initial assignment or an event"),
        );
    }
    findings.finish().map(drop)
}

/// Puts [`Network::counted_laws`] in the place of the reactions' own.
fn use_counted_laws(network: &mut Network, scale: Option<Scale>) {
    for (rate, mut law) in std::mem::take(&mut network.counted_laws) {
        if let Some(Scale::Factor(molecules_per_unit)) = scale {
            law = law.replace(&mut |expr| match (expr, expr.operands()) {
                (Expr::Apply(Op::Sub, _), [amount @ Expr::Var(var), molecules @ Expr::Number(_)])
                    if network[*var].role == Role::Amount =>
                {
                    Some(amount.clone() - molecules.clone() / Expr::Number(molecules_per_unit))
                }
                _ => None,
            });
        }
        if let Law::Assigned(own) = &mut network[rate].law {
            own.expr = law;
        }
    }
}

/// The columns reported when none are selected. `shown` picks a species' amount or its concentration.
fn default_columns(network: &Network, shown: fn(&Species) -> Var) -> Vec<Var> {
    if !network.default_columns.is_empty() {
        return network.default_columns.clone();
    }
    let assigned = event_targets(network);
    let set = |var: Var| assigned[var.0] || !matches!(network[var].law, Law::Held);
    let free =
        network.species.iter().filter(|s| set(s.amount) || !(s.boundary || network[s.amount].constant));
    let values = network.vars().filter(|&var| {
        set(var) && matches!(network[var].role, Role::Parameter | Role::Compartment | Role::Stoichiometry)
    });
    let choices: [Vec<Var>; 3] =
        [free.map(shown).collect(), values.collect(), network.species.iter().map(shown).collect()];
    choices.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
}

/// For each variable, whether an event sets it.
fn event_targets(network: &Network) -> Vec<bool> {
    let mut assigned = vec![false; network.variables.len()];
    for assignment in network.events.iter().flat_map(|event| &event.assignments) {
        assigned[assignment.target.0] = true;
    }
    assigned
}
