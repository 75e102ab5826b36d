//! Applies the `set` and `vary` options and sweeps to a model, and fills in initial values that are still
//! missing.

use std::collections::HashSet;

use super::event_targets;
use crate::diagnostic::{Diagnostic, Failure, Result, Span, list_names};
use crate::emit::program::Options;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Network, Role, Variable};

/// Returns the variables left as inputs. Each gets its default as a plain initial value.
pub fn apply(network: &mut Network, options: &Options) -> Result<Vec<Var>> {
    for (name, value) in &options.set {
        let var = settable(network, name, "‹set›")?;
        set_initial_value(network, var, *value);
    }
    let values = network.initial_values();
    let mut inputs = Vec::new();
    let varied = options.vary.iter().map(|name| (name, "‹vary›", f64::NAN));
    let swept = options.swept.iter().map(|swept| (&swept.name, swept.option, swept.first));
    for (name, option, otherwise) in varied.chain(swept) {
        let var = settable(network, name, option)?;
        let Some(value) = [values[var.0], otherwise].into_iter().find(|value| value.is_finite()) else {
            let error =
                Diagnostic::error(format!("{option}: `{name}` has no finite value to use by default"));
            return Err(Failure::Usage(error.help(format!("give it one with ‹set {name}=VALUE›"))));
        };
        let pairs = network.species.iter().map(|species| [species.amount, species.concentration]);
        let mut counterparts =
            pairs.filter(|pair| pair.contains(&var)).flatten().filter(|&other| other != var);
        if let Some(counterpart) = counterparts.find(|counterpart| inputs.contains(counterpart)) {
            let counterpart = &network[counterpart].name;
            return Err(Failure::usage(format!(
                "{option}: `{name}` and `{counterpart}` give the same initial value"
            )));
        }
        if !inputs.contains(&var) {
            set_initial_value(network, var, value);
            inputs.push(var);
        }
    }
    Ok(inputs)
}

/// Warns about values given by the user that can have no effect.
pub fn warn_of_unused(network: &Network, options: &Options) -> Vec<Diagnostic> {
    let given: Vec<_> =
        given(options).filter_map(|(name, option)| Some((network.find(name)?, option))).collect();
    if given.is_empty() {
        return Vec::new();
    }
    let participants = network.reactions.iter().flat_map(|r| r.reactants.iter().chain(&r.products));
    let exprs = network.formulas().map(|formula| &formula.expr).chain(participants.map(|p| &p.stoichiometry));
    let factors = network.species.iter().filter_map(|species| species.conversion_factor);
    let used: HashSet<Var> =
        exprs.chain(network.measuring.formulas()).flat_map(Expr::vars).chain(factors).collect();
    let (assigned, mut warnings) = (event_targets(network), Vec::new());
    for (place, &(var, option)) in given.iter().enumerate() {
        let Variable { name, role, law, span, .. } = &network[var];
        let counterpart =
            network.species_of(var).map(|s| if var == s.amount { s.concentration } else { s.amount });
        let is_fixed =
            matches!((role, law), (Role::Parameter | Role::LocalParameter, Law::Held)) && !assigned[var.0];
        if let Some(later) =
            given[place + 1..].iter().find(|later| Some(later.0) == counterpart && later.1 != "‹to›")
        {
            let later = &network[later.0].name;
            warnings.push(Diagnostic::warning(format!(
                "{option}: `{name}` has no effect, as `{later}` gives the same initial value"
            )));
        } else if is_fixed && !used.contains(&var) {
            let suffix = format!(".{name}");
            let locals =
                network.variables.iter().map(|local| &local.name).filter(|local| local.ends_with(&suffix));
            let (locals, message) =
                (list_names(locals), format!("{option}: no formula of the model uses `{name}`"));
            let help = (!locals.is_empty()).then(|| format!("rate laws use their own parameters: {locals}"));
            warnings.push(Diagnostic { help, ..Diagnostic::warning(message).at(*span) });
        }
    }
    warnings
}

/// The names that the user gives values to or differentiates by, each with its option.
fn given(options: &Options) -> impl Iterator<Item = (&String, &'static str)> {
    let set = options.set.iter().map(|(name, _)| (name, "‹set›"));
    let varied = options.vary.iter().map(|name| (name, "‹vary›"));
    let swept = options.swept.iter().map(|swept| (&swept.name, swept.option));
    set.chain(varied).chain(swept).chain(options.to.iter().map(|name| (name, "‹to›")))
}

/// Gives 0 to species and 1 to stoichiometries that have no initial value, as other simulators do.
pub fn assume_missing(network: &mut Network) -> Vec<Diagnostic> {
    let solved: HashSet<Var> = network.algebraic_rules.iter().flat_map(|rule| rule.expr.vars()).collect();
    let is_open = |var: Var| {
        network[var].initial.is_none() && (matches!(network[var].law, Law::Rate(_)) || !solved.contains(&var))
    };
    let unset = network.species.iter().filter(|species| {
        is_open(species.symbol())
            && [species.amount, species.concentration].iter().any(|&var| network[var].start().is_none())
    });
    let species: Vec<Var> = unset.map(|species| species.amount).collect();
    let is_unset = |&var: &Var| is_open(var) && network[var].start().is_none();
    let stoichiometries: Vec<Var> =
        network.vars().filter(|&var| network[var].role == Role::Stoichiometry).filter(is_unset).collect();

    let mut warnings = Vec::new();
    for (vars, what, value) in [(species, "species", 0.0), (stoichiometries, "stoichiometry", 1.0)] {
        let Some(&first) = vars.first() else { continue };
        let names = list_names(vars.iter().map(|&var| &network[var].name));
        warnings.push(
            Diagnostic::warning(format!("a {what} with no initial value starts at {value}: {names}"))
                .at(network[first].span)
                .help(format!("give it one in the model, or with ‹set {}=VALUE›", network[first].name)),
        );
        vars.into_iter().for_each(|var| set_initial_value(network, var, value));
    }
    warnings
}

/// Refuses values given for variables that an algebraic rule determines. Call it after linear algebraic rules
/// have become assignments.
pub fn refuse_solved(network: &Network, options: &Options) -> Result<()> {
    for (name, option) in given(options) {
        if let Some(rule) = network.find(name).and_then(|var| network.own_rule(var)) {
            return Err(not_settable(option, name, "is set by an algebraic rule", rule.span));
        }
    }
    Ok(())
}

fn set_initial_value(network: &mut Network, var: Var, value: f64) {
    network.set_initial(var, Formula { expr: Expr::Number(value), span: network[var].span });
}

pub fn settable(network: &Network, name: &str, option: &str) -> Result<Var> {
    let Some(var) = network.find(name) else {
        let known = network.variables.iter().filter(|variable| variable.role != Role::Rate);
        let error = Diagnostic::error(format!("{option}: the model has no `{name}`"))
            .suggest(name, known.map(|variable| &variable.name))
            .help(
                "use the ids of the file; a local parameter is named with its reaction, as in `reaction.k`",
            );
        return Err(Failure::Usage(error));
    };
    match network.own_rule(var) {
        rule if network[var].role == Role::Rate => {
            Err(not_settable(option, name, "is a reaction", rule.map_or(network[var].span, |rule| rule.span)))
        }
        Some(rule) => Err(not_settable(option, name, "is set by an assignment rule", rule.span)),
        None => Ok(var),
    }
}

fn not_settable(option: &str, name: &str, reason: &str, span: Span) -> Failure {
    let message = format!("{option}: `{name}` {reason}, so it has no value of its own");
    Failure::Usage(Diagnostic::error(message).at(span))
}
