//! Applies `--set`, `--vary` and sweeps to a model.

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
    let varied = options.vary.iter().map(|name| (name, "--vary", f64::NAN));
    let swept = options.swept.iter().map(|swept| (&swept.name, swept.option, swept.first));
    for (name, option, otherwise) in varied.chain(swept) {
        let var = settable(network, name, option)?;
        let Some(value) = [values[var.0], otherwise].into_iter().find(|value| value.is_finite()) else {
            let error =
                Diagnostic::error(format!("{option}: `{name}` has no finite value to use by default"));
            return Err(Failure::Usage(error.help(format!("give it one with --set {name}=VALUE"))));
        };
        let pairs = network.species.iter().map(|species| [species.amount, species.concentration]);
        let mut twins = pairs.filter(|pair| pair.contains(&var)).flatten().filter(|&other| other != var);
        if let Some(twin) = twins.find(|twin| inputs.contains(twin)) {
            let twin = &network[twin].name;
            return Err(Failure::usage(format!(
                "{option}: `{name}` and `{twin}` give the same initial value"
            )));
        }
        if !inputs.contains(&var) {
            fix(network, var, value);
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
