//! Applies `--set` and `--vary` to a model.

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::Options;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Network, Role};

/// Returns the variables left as inputs. Each gets its default as a plain initial value.
pub fn apply(network: &mut Network, options: &Options) -> Result<Vec<Var>> {
    for (name, value) in &options.set {
        let var = settable(network, name, "--set")?;
        fix(network, var, *value);
    }
    let values = network.initial_values();
    let mut inputs = Vec::new();
    for name in &options.vary {
        let var = settable(network, name, "--vary")?;
        if !values[var.0].is_finite() {
            let error = Diagnostic::error(format!("--vary: `{name}` has no finite value to use by default"));
            return Err(Failure::Usage(error.help(format!("give it one with --set {name}=VALUE"))));
        }
        if !inputs.contains(&var) {
            fix(network, var, values[var.0]);
            inputs.push(var);
        }
    }
    Ok(inputs)
}

fn fix(network: &mut Network, var: Var, value: f64) {
    network.set_initial(var, Formula { expr: Expr::Number(value), span: network[var].span });
}

fn settable(network: &Network, name: &str, option: &str) -> Result<Var> {
    let Some(var) = network.find(name) else {
        let mut error = Diagnostic::error(format!("{option}: the model has no `{name}`"));
        let suffix = format!(".{name}");
        if let Some(local) = network.variables.iter().find(|variable| variable.name.ends_with(&suffix)) {
            error =
                error.help(format!("a local parameter is named with its reaction, as in `{}`", local.name));
        }
        return Err(Failure::Usage(error));
    };
    // One of a species' two variables always follows the other; a rule of the model binds both.
    let species = network.species.iter().find(|s| s.amount == var || s.concentration == var);
    let rule = match species {
        Some(s) => {
            network[s.amount].rule().and(network[s.concentration].rule()).and(network[s.symbol()].rule())
        }
        None => network[var].rule(),
    };
    let reason = match rule {
        _ if network[var].role == Role::Rate => "is a reaction",
        Some(_) => "is set by an assignment rule",
        None => return Ok(var),
    };
    let error = Diagnostic::error(format!("{option}: `{name}` {reason}, so it has no value of its own"));
    Err(Failure::Usage(error.at(rule.map_or(network[var].span, |rule| rule.span))))
}
