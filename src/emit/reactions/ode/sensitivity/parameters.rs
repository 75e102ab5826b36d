//! The values that `to` names, and how each enters the initial state.

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{Method, Options};
use crate::emit::reactions::inputs::settable;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::Network;

/// A value with respect to which a run is differentiated. Changing it means what `set` would do to it alone, while all
/// other initial values keep their formulas.
pub struct Parameter {
    pub var: Var,
    /// The variable whose initial value the change is added to. Of a species' amount and concentration, it is the one
    /// from which the other follows.
    pub origin: Var,
    /// The change of `origin` for each unit of the parameter.
    pub factor: Expr,
}

pub fn parameters(network: &Network, options: &Options) -> Result<Vec<Parameter>> {
    let lacks_control = |method: &Method| method.is_stochastic() || *method == Method::Euler;
    if let Some(method) = options.method.filter(|method| lacks_control(method) && !options.to.is_empty()) {
        let error = Diagnostic::error(format!(
            "‹to› is for `ode`, `rk45` and `rosenbrock`, and the method is `{method}`"
        ));
        return Err(error.misuse());
    }
    let parameter = |(place, name): (usize, &String)| {
        if options.to[..place].contains(name) {
            return Err(Failure::usage(format!("‹to› names `{name}` twice")));
        }
        let var = settable(network, name, "‹to›")?;
        let follows = |other| network[var].start().is_some_and(|start| start.expr.vars().contains(&other));
        let (origin, factor) = match network.species_of(var) {
            Some(s) if var == s.amount && follows(s.concentration) => {
                (s.concentration, Expr::ONE / s.compartment.into())
            }
            Some(s) if var == s.concentration && follows(s.amount) => (s.amount, s.compartment.into()),
            _ => (var, Expr::ONE),
        };
        Ok(Parameter { var, origin, factor })
    };
    options.to.iter().enumerate().map(parameter).collect()
}
