//! Settles the names of an agent model's values: those that its function files show, and those of the request.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Failure, Result, Source, list_names};
use crate::emit::agents::Interface;
use crate::engine::request::GivenNames;
use crate::model::agents::cpp::{self, Code};
use crate::model::agents::legend::Legend;
use crate::model::agents::{AgentModel, ValueNames};

/// `files` are those of the program, so the names follow a folder's hand edits.
pub fn legend(
    interface: &Interface,
    files: &BTreeMap<String, String>,
    given: &[GivenNames],
) -> Result<Legend> {
    let model = &interface.model;
    let own = interface.sources.iter().filter(|(_, path)| !path.split('/').any(|folder| folder == "glm"));
    let texts = Vec::from_iter(own.filter_map(|(copy, _)| Some(&files.get(copy)?[..])));
    let (mut inferred, mut named) = (cpp::value_names(model, &texts), Vec::<ValueNames>::new());
    for given in given {
        for own in resolve(model, given)? {
            let selector = own.selector();
            if named.iter().any(|earlier| earlier.is_selected_by(&selector)) {
                return Err(Failure::usage(format!("‹value-names› has `{selector}` twice")));
            }
            inferred.retain(|found| !found.is_selected_by(&selector));
            named.push(own);
        }
    }
    named.retain(|own| !own.names.is_empty());
    named.append(&mut inferred);
    Ok(Legend::new(model, named))
}

/// The names for each agent type that has the given variable.
fn resolve(model: &AgentModel, GivenNames { variable, names }: &GivenNames) -> Result<Vec<ValueNames>> {
    let (mut found, mut suitable) = (Vec::new(), Vec::new());
    for (agent, own) in
        model.agents.iter().flat_map(|agent| agent.variables.iter().map(move |own| (agent, own)))
    {
        let named = ValueNames { agent: agent.name.clone(), variable: own.name.clone(), names: Vec::new() };
        let selector = named.selector();
        if own.name != *variable && selector != *variable {
            suitable.extend(own.can_have_names().then_some(selector));
        } else if !own.can_have_names() {
            return Err(Failure::usage(format!("‹value-names›: `{selector}` is not a single whole number")));
        } else if let Some((value, name)) =
            names.iter().find(|named| !own.kind.scalar.range().contains(&named.0))
        {
            let kind = own.kind.scalar.name();
            return Err(Failure::usage(format!(
                "‹value-names›: `{name}` would be {value}, which the `{kind}` `{selector}` cannot hold"
            )));
        } else {
            found.push(ValueNames { names: names.clone(), ..named });
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let error = Diagnostic::error(format!("‹value-names›: the model has no variable `{variable}`"));
    let help = match &suitable[..] {
        [] => "its agents have no whole-number variables".to_owned(),
        all => format!("its agents' whole numbers are {}", list_names(all)),
    };
    Err(error.suggest(variable, &suitable).help(help).misuse())
}

/// A line for each variable whose names the function files show.
pub fn describe(model: &AgentModel, source: &Source) -> Vec<String> {
    let texts = Vec::from_iter(Code::of(source).files.into_iter().map(|file| &file.text[..]));
    let line = |own: ValueNames| {
        let names = Vec::from_iter(own.names.iter().map(|(value, name)| format!("{value} {name}")));
        format!("values of {}: {}", own.selector(), names.join(", "))
    };
    cpp::value_names(model, &texts).into_iter().map(line).collect()
}
