//! `cytoforge check`

use std::path::PathBuf;

use super::console::{Console, print};
use crate::diagnostic::{Diagnostic, Failure, Result, Severity, Source, count};
use crate::emit::program::{Method, Options, spelling};
use crate::emit::{self};
use crate::model::Model;
use crate::model::expr::Var;
use crate::model::reactions::{Law, Network, Role};
use crate::read;

/// How many warnings about units are shown in full, unless all are asked for.
const UNIT_WARNINGS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Also fail if this method cannot simulate the model, and show its warnings
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// Show every warning about units, not only the first few
    #[arg(long)]
    all_units: bool,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<()> {
    let (model, source) = console.read_model(&arguments.model)?;
    let Model::Reactions(network) = &model;
    show_units(&read::unit_warnings(&source)?, arguments.all_units, console);
    let title: String = network.title.chars().filter(|c| !c.is_control()).collect();
    print(&format!("{}: {}, reactions", source.name, network.format))?;
    for line in (!title.is_empty()).then_some(title).into_iter().chain(contents(network)) {
        print(&format!("  {line}"))?;
    }
    match arguments.method {
        Some(method) => {
            let options = Options { method: Some(method), ..Options::default() };
            console.show(&emit::program(model, &source, &options)?.1);
            Ok(())
        }
        None => [Method::Ode, Method::Ssa]
            .into_iter()
            .try_for_each(|method| print(&format!("  {}", fitness(method, model.clone(), &source)))),
    }
}

fn show_units(warnings: &[Diagnostic], all: bool, console: &Console) {
    let (shown, rest) =
        warnings.split_at(if all { warnings.len() } else { warnings.len().min(UNIT_WARNINGS) });
    // One at a time, as the console cuts a long list short.
    shown.chunks(1).for_each(|warning| console.show(warning));
    if !rest.is_empty() {
        let summary =
            Diagnostic::warning(format!("units are inconsistent in {}", count(rest.len(), "more place")));
        console.show(&[summary.help("`check --all-units` shows them; units change no result")]);
    }
}

fn contents(network: &Network) -> Vec<String> {
    let with_role = |role| network.variables.iter().filter(|variable| variable.role == role).count();
    // A species' amount and concentration define each other, which is no rule of the model's.
    let ruled =
        network.species.iter().filter(|s| !matches!(network[s.amount].law, Law::Held)).map(|s| s.symbol());
    let others = network.vars().filter(|&var| {
        matches!(network[var].role, Role::Compartment | Role::Parameter | Role::Stoichiometry)
    });
    let laws: Vec<&Law> = ruled.chain(others).map(|var: Var| &network[var].law).collect();
    let counts = [
        (with_role(Role::Compartment), "compartment"),
        (network.species.len(), "species"),
        (with_role(Role::Parameter), "parameter"),
        (with_role(Role::LocalParameter), "local parameter"),
        (network.reactions.len(), "reaction"),
        (laws.iter().filter(|law| matches!(law, Law::Assigned(_))).count(), "assignment rule"),
        (laws.iter().filter(|law| matches!(law, Law::Rate(_))).count(), "rate rule"),
        (network.algebraic_rules.len(), "algebraic rule"),
        (network.events.len(), "event"),
    ];
    counts.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun)).collect()
}

fn fitness(method: Method, model: Model, source: &Source) -> String {
    let option = format!("--method {}", spelling(method));
    let verdict = match emit::program(model, source, &Options { method: Some(method), ..Options::default() })
    {
        Ok((_, warnings)) => match warnings.first() {
            None => return format!("`{option}` can simulate it"),
            Some(first) => format!("can simulate it, but {}", first.message),
        },
        Err(Failure::Faults(faults)) => {
            let first = faults.iter().find(|fault| fault.severity == Severity::Error);
            format!("refuses it: {}", first.map_or("", |fault| &fault.message))
        }
        Err(_) => "refuses it".to_owned(),
    };
    format!("`{option}` {verdict}; `check {option}` says more")
}
