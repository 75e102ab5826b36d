//! What the readers of fitting problems share: the constants that stand for a problem's parameters in its network.

use super::Settings;
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Var};
use crate::model::problem::Scale;
use crate::model::reactions::{Formula, Law, Network};

/// Adds a constant that the model does not have.
pub fn add_constant(network: &mut Network, name: String, span: Span) -> Var {
    let var = network.add_initial(name, Formula { expr: Expr::ONE, span });
    network[var].constant = true;
    var
}

/// Whether `var` is no species, and keeps its initial value whether or not it is declared constant.
pub fn is_constant(network: &Network, var: Var) -> bool {
    let is_changed = || {
        network.events.iter().flat_map(|event| &event.assignments).any(|assignment| assignment.target == var)
            || network.algebraic_rules.iter().any(|rule| rule.expr.vars().contains(&var))
    };
    matches!(network[var].law, Law::Held)
        && network.species_of(var).is_none()
        && (network[var].constant || !is_changed())
}

/// Makes `value` the initial value of `var`, and gives the constant that holds it. That is `var` itself unless `var`
/// changes with time.
pub fn start_from_constant(network: &mut Network, var: Var, value: f64, span: Span) -> Var {
    let mut constant = var;
    if !is_constant(network, var) {
        constant = add_constant(network, format!("{}(0)", network[var].name), span);
        network.set_initial(var, Formula { expr: constant.into(), span });
    }
    network.set_initial(constant, Formula { expr: Expr::Number(value), span });
    constant
}

/// Gives the network the values of `set`, for the reader's own use. The emitter reports the names that cannot be set.
pub fn apply_set(network: &mut Network, settings: &Settings) {
    for (name, value) in &settings.set {
        if let Some(var) = network.find(name).filter(|&var| network.own_rule(var).is_none()) {
            network.set_initial(var, Formula { expr: Expr::Number(*value), span: network[var].span });
        }
    }
}

/// The middle of the bounds on their scale. Without one, it is the value nearest to 1.
pub fn middle(lower: f64, upper: f64, scale: Scale) -> f64 {
    let middle = scale.scaled(lower) / 2.0 + scale.scaled(upper) / 2.0;
    if middle.is_finite() { scale.unscaled(middle) } else { 1.0 }.clamp(lower, upper)
}
