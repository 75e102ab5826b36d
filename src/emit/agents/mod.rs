//! Programs for agent models.

mod independence;
mod plan;
mod prepare;
mod render;
mod view;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use independence::Ties;
pub use plan::{Stage, Work};
pub use prepare::{Side, prepare};

use super::program::{self, Options, Program};
use crate::diagnostic::{Diagnostic, Result, Source, list_names};
use crate::model::agents::cpp::Code;
use crate::model::agents::{AgentModel, SUGGESTED_PARTS, find_part};
use plan::Plan;

/// What the host must know of a program. It is stored in `program.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub model: AgentModel,
    /// The launches of one step.
    pub stages: Vec<Stage>,
    /// For each agent type, whether it needs a spare buffer besides one for each state.
    pub spares: Vec<bool>,
    /// The number of agent types for which agent functions generate ids.
    #[serde(rename = "numbered")]
    pub id_types: usize,
    /// Whether a host function may add agents.
    pub adds_agents: bool,
    /// Whether agent functions call `printf`. The GPU's buffer for that is small, so the host must wait after each
    /// step.
    pub prints: bool,
    /// The modeller's C++ files, each with its path in the program and its path from the model file's folder.
    pub sources: Vec<(String, String)>,
    pub condition_words: Vec<String>,
    /// For each constant, its offset among the constants of a run on the GPU. None if all runs there share it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_constants: Vec<Option<usize>>,
}

impl Interface {
    pub fn run_constant(&self, number: usize) -> Option<usize> {
        *self.run_constants.get(number)?
    }

    /// The distance from one run's constants to the next run's.
    pub fn run_constant_bytes(&self) -> usize {
        let ends = self.run_constants.iter().zip(&self.model.constants);
        ends.filter_map(|(offset, constant)| Some((*offset)? + constant.bytes()))
            .max()
            .unwrap_or(0)
            .next_multiple_of(16)
    }

    /// The modeller's C++ among a program's `files`.
    fn sources_in(&self, files: &BTreeMap<String, String>) -> Vec<Source> {
        let source = |(place, path): &(String, String)| {
            let mut source = Source::new(place.clone(), files.get(place)?.clone());
            source.path.clone_from(path);
            Some(source)
        };
        self.sources.iter().filter_map(source).collect()
    }

    /// Whether an agent function has a random stream, or the modeller's code among `files` names a generator of the
    /// C library that follows the seed.
    pub fn draws_random_numbers(&self, files: &BTreeMap<String, String>) -> bool {
        let texts = self.sources.iter().filter_map(|(path, _)| files.get(path));
        let mut words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        self.model.functions.iter().any(|function| function.is_random)
            || words.any(|word| matches!(word, "rand" | "drand48" | "lrand48"))
    }
}

pub fn program(model: AgentModel, source: &Source, options: &Options) -> Result<(Program, Vec<Diagnostic>)> {
    for (path, span) in &model.function_files {
        if source.files().all(|file| file.path != *path) {
            let error = Diagnostic::error(format!("the function file `{path}` is missing"));
            return Err(error
                .at(*span)
                .help("it holds the agents' behaviour; put it beside the model file")
                .into());
        }
    }
    check_settings(&model, &options.set)?;
    options.vary.iter().try_for_each(|name| constant(&model, "‹vary›", name).map(drop))?;

    let code = Code::of(source);
    let plan = Plan::new(&model, &code);
    let copies = super::copies(source);
    let sources: Vec<_> = copies
        .iter()
        .zip(source.files())
        .skip(1)
        .map(|(copy, file)| (copy.0.clone(), file.path.clone()))
        .collect();
    let mut files = render::render(&plan, source, &sources, &options.templates)?;
    files.extend(copies.into_iter().skip(1).map(|(path, text)| (path, text.to_owned())));
    let interface = Interface {
        stages: plan.stages(),
        spares: plan.spares(),
        id_types: plan.id_types.len(),
        adds_agents: model.host_functions().next().is_some()
            && plan.words.iter().any(|word| word.starts_with("h_add_agent")),
        prints: plan.device_words.contains("printf"),
        sources,
        condition_words: Code::condition_words(&model).into_iter().map(str::to_owned).collect(),
        run_constants: plan.run_constants.clone(),
        model: model.clone(),
    };
    Ok((Program::new(files, options, program::Interface::Agents(Box::new(interface))), Vec::new()))
}

/// The index of the constant that `name` names, and the index of the component within it. `option` is for the
/// message.
pub fn constant(model: &AgentModel, option: &str, name: &str) -> Result<(usize, usize)> {
    find_part(&model.constants, name).ok_or_else(|| {
        let known = list_names(model.constants.iter().filter_map(|constant| constant.parts().next()));
        let help = if known.is_empty() { "it has none".to_owned() } else { format!("it has {known}") };
        let parts = model.constants.iter().flat_map(|constant| constant.parts().take(SUGGESTED_PARTS));
        Diagnostic::error(format!("{option}: the model has no constant `{name}`"))
            .suggest(name, parts)
            .help(help)
            .misuse()
    })
}

/// Refuses values for constants that the model lacks, or that their types cannot hold.
pub fn check_settings(model: &AgentModel, set: &[(String, f64)]) -> Result<()> {
    for (name, value) in set {
        let (constant, _) = constant(model, "‹set›", name)?;
        let fits = model.constants[constant].kind.scalar.put(*value, &mut [0; 8]);
        fits.map_err(|problem| Diagnostic::error(format!("‹set› {name}: {problem}")))?;
    }
    Ok(())
}
