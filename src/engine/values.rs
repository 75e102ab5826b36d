//! Every name that the options `set` and `select` take in a model.

use std::collections::HashMap;

use serde::Serialize;

use super::call::{Call, RunControl};
use super::model::{Model, resolve};
use super::request::CompileOptions;
use super::workers::on_deep_stack;
use crate::diagnostic::{Result, Source};
use crate::emit::program::Options;
use crate::model::agents::{AgentModel, State};
use crate::model::pdp::Copies;
use crate::model::reactions::{Network, Role};
use crate::model::{membranes, pdp, spiking};
use crate::{emit, model, read};

const KINDS_OF_NETWORK: [&str; 6] =
    ["parameter", "compartment", "amount", "concentration", "stoichiometry", "reaction rate"];

/// Its JSON is an item of `names` in the checker's report.
#[derive(Clone, Debug, Serialize)]
pub struct NamedValue {
    pub name: String,
    /// What the name stands for, such as "parameter" or "concentration".
    pub kind: &'static str,
    /// The value at the start of a run, or NaN if the model's file does not settle it.
    pub value: f64,
    pub unit: Option<String>,
    /// The name in words that the model gives.
    pub display_name: Option<String>,
    /// Whether the option `set` takes the name, as sweeps then do too.
    pub set: bool,
    pub select: bool,
}

impl NamedValue {
    fn column(name: String, kind: &'static str, value: f64) -> Self {
        Self { name, kind, value, unit: None, display_name: None, set: false, select: true }
    }
}

impl Model {
    /// The names that `set` and `select` take, kind by kind, with those that can be set first. Patterns and formulas of
    /// these are left out.
    pub fn names(&self, options: &CompileOptions, control: &dyn RunControl) -> Result<Vec<NamedValue>> {
        let mut names = self.names_in_file_order(options, control)?;
        let place = |name: &NamedValue| KINDS_OF_NETWORK.iter().position(|&kind| kind == name.kind);
        tiny_sort::stable::sort_by_key(&mut names, |name| (!name.set, place(name)));
        Ok(names)
    }

    /// A reaction network's quantities, an agent model's constants, a P system's parameters, or the spikes with which
    /// neurons start. A program folder gives those of its copy of the model, if it still has that.
    pub fn values(&self, options: &CompileOptions, control: &dyn RunControl) -> Result<Vec<NamedValue>> {
        let mut names = self.names_in_file_order(options, control)?;
        names.retain(|name| name.set || self.family() == Some(model::Family::Reactions));
        Ok(names)
    }

    fn names_in_file_order(
        &self,
        options: &CompileOptions,
        control: &dyn RunControl,
    ) -> Result<Vec<NamedValue>> {
        let call = self.call(control);
        on_deep_stack(|| self.list_names(options, &call)).map_err(|failure| self.locate(failure))
    }

    fn list_names(&self, asked: &CompileOptions, call: &Call) -> Result<Vec<NamedValue>> {
        let Some(source) = self.source() else { return Ok(Vec::new()) };
        let options = match self.folder_program().map(|compiled| &compiled.program().options) {
            Some(own) => Options { set: [&own.set[..], &asked.set].concat(), ..own.clone() },
            None => resolve(asked, call)?,
        };
        if self.is_problem() {
            let network = read::petab::problem(source, &options.settings())?.0.network;
            let names = of_network(network, &read::petab::model_source(source)?, &Options::default())?;
            return Ok(names
                .into_iter()
                .filter(|name| name.set)
                .map(|name| NamedValue { select: false, ..name })
                .collect());
        }
        let parameters = || -> Result<Vec<NamedValue>> {
            let parameter = |(name, value)| NamedValue {
                set: true,
                select: false,
                ..NamedValue::column(name, "parameter", value)
            };
            Ok(read::parameters(source, &options.settings())?.into_iter().map(parameter).collect())
        };
        let mut names = match self.parse(&options)?.model {
            model::Model::Reactions(network) => return of_network(network, source, &options),
            model::Model::Agents(model) => of_agents(&model),
            model::Model::Pdp(system) => [parameters()?, of_pdp(&system)].concat(),
            model::Model::Membranes(system) => [parameters()?, of_membranes(&system)].concat(),
            model::Model::Spiking(system) if system.has_parameters => {
                [parameters()?, of_neurons(&system)].concat()
            }
            model::Model::Spiking(system) => of_neurons(&system),
            model::Model::Formula(_) => Vec::new(),
        };
        let given: HashMap<_, _> = options.set.iter().map(|(name, value)| (name, *value)).collect();
        for listed in names.iter_mut().filter(|listed| listed.set) {
            listed.value = given.get(&listed.name).copied().unwrap_or(listed.value);
        }
        Ok(names)
    }
}

fn of_network(mut network: Network, source: &Source, options: &Options) -> Result<Vec<NamedValue>> {
    let (mut units, display_names) = (read::units(source)?, read::display_names(source)?);
    let [parameter, compartment, amount, concentration, stoichiometry, rate] = KINDS_OF_NETWORK;
    let values = emit::reactions::initial_values(&mut network, options)?;
    let listed = network.variables.into_iter().zip(values).map(|(variable, (value, set))| {
        let kind = match variable.role {
            Role::Parameter | Role::LocalParameter => parameter,
            Role::Compartment => compartment,
            Role::Amount => amount,
            Role::Concentration => concentration,
            Role::Stoichiometry => stoichiometry,
            Role::Rate => rate,
        };
        let display_name = display_names.get(variable.name.trim_matches(['[', ']'])).cloned();
        NamedValue {
            unit: units.remove(&variable.name),
            display_name,
            set,
            ..NamedValue::column(variable.name, kind, value)
        }
    });
    Ok(listed.collect())
}

/// The numbers and the variables of agents have no value, as the state file and the init functions make the agents.
fn of_agents(model: &AgentModel) -> Vec<NamedValue> {
    let constant = |(name, value)| NamedValue { set: true, ..NamedValue::column(name, "constant", value) };
    let mut names = Vec::from_iter(constants(model).into_iter().map(constant));
    for agent in &model.agents {
        let states = agent.states.iter().map(|state| format!("{}@{state}", agent.name));
        let counts = std::iter::once(agent.name.clone()).chain(states);
        names.extend(counts.map(|name| NamedValue::column(name, "agent count", f64::NAN)));
        let means = agent
            .variables
            .iter()
            .flat_map(|variable| variable.parts())
            .map(|part| format!("mean({}.{part})", agent.name));
        names.extend(means.map(|name| NamedValue::column(name, "agent variable", f64::NAN)));
    }
    names
}

fn objects(names: &[String], copies: Vec<f64>) -> impl Iterator<Item = NamedValue> {
    names.iter().zip(copies).map(|(name, copies)| NamedValue::column(name.clone(), "object", copies))
}

fn of_pdp(system: &pdp::System) -> Vec<NamedValue> {
    let mut copies = vec![0.0; system.objects.len()];
    for content in &system.contents {
        let each = match content.copies {
            Copies::Fixed(copies) => copies as f64,
            Copies::Input(input) => system.inputs[input].value,
        };
        let environments = if content.environment.is_some() { 1 } else { system.environments.len() };
        copies[content.place.object as usize] += each * environments as f64;
    }
    objects(&system.objects, copies).collect()
}

fn of_membranes(system: &membranes::System) -> Vec<NamedValue> {
    let mut copies = vec![0.0; system.objects.len()];
    for &(object, count) in system.membranes.iter().flat_map(|membrane| &membrane.contents) {
        copies[object as usize] += count as f64;
    }
    objects(&system.objects, copies).collect()
}

fn of_neurons(system: &spiking::System) -> Vec<NamedValue> {
    let neuron = |(name, spikes)| NamedValue {
        set: !system.has_parameters,
        ..NamedValue::column(name, "neuron", spikes)
    };
    let outputs = system
        .names
        .all()
        .zip(&system.neurons)
        .filter(|(_, neuron)| matches!(neuron.role, spiking::Role::Output { .. }));
    let outputs = outputs
        .map(|(name, neuron)| NamedValue::column(name.into_owned(), "output neuron", neuron.spikes as f64));
    initial_spikes(system).into_iter().map(neuron).chain(outputs).collect()
}

/// The default of each constant, element by element.
fn constants(model: &AgentModel) -> Vec<(String, f64)> {
    let defaults = State::empty(model).constants;
    let values = model.constants.iter().zip(&defaults).flat_map(|(constant, bytes)| {
        let scalar = constant.kind.scalar;
        constant.parts().zip(bytes.chunks(scalar.bytes()).map(move |bytes| scalar.get(bytes).real()))
    });
    values.collect()
}

fn initial_spikes(system: &spiking::System) -> Vec<(String, f64)> {
    let neurons = system.names.all().zip(&system.neurons);
    let regular = neurons.filter(|(_, neuron)| matches!(neuron.role, spiking::Role::Regular { .. }));
    regular.map(|(name, neuron)| (name.into_owned(), neuron.spikes as f64)).collect()
}
