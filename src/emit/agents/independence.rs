//! What ties the runs of a model to one another: the variables and the effects of the modeller's code, and constants too
//! large for each run to have its own.

use std::collections::BTreeMap;

use super::Interface;
use crate::model::agents::AgentModel;
use crate::model::agents::cpp::{Code, Kind};

/// On the GPU, each block copies the constants of its run into shared memory. They take at most this much.
const MOST_RUN_CONSTANT_BYTES: usize = 4 << 10;

/// The facts come from the program's files, so they hold for a folder that has been edited.
pub struct Ties {
    /// A variable that agent functions can change.
    pub device_variable: Option<String>,
    /// Whether host functions can keep anything from one call to the next.
    pub has_host_variables: bool,
    pub agents_print: bool,
    /// A library name through which init or step functions act outside their run, as by writing a file.
    pub early_effect: Option<String>,
    /// A library name through which exit functions act outside their run.
    pub exit_effect: Option<String>,
    /// For each constant, whether the code may name its `set_` function.
    pub sets_constant: Vec<bool>,
}

impl Ties {
    pub fn of(files: &BTreeMap<String, String>, interface: &Interface) -> Self {
        let sources = interface.sources_in(files);
        let words: Vec<_> = interface.condition_words.iter().map(String::as_str).collect();
        Self::of_code(&interface.model, &Code::of_files(sources.iter()), &words)
    }

    pub(super) fn of_code<'a>(model: &'a AgentModel, code: &Code<'a>, condition_words: &[&'a str]) -> Self {
        let (outline, on_device) = (&code.outline, code.on_device(model, condition_words));
        let roots = model.functions.iter().map(|function| &function.name[..]).chain(condition_words.to_vec());
        let device_words = outline.reachable(roots.collect(), &|number| on_device[number]);
        let for_device =
            outline.declarations.iter().zip(&on_device).filter(|pair| *pair.1).map(|pair| pair.0);
        let mut changeable = for_device.filter(|one| {
            // Agent functions cannot write to constant memory, but they can through a pointer that lies there.
            let has = |text: &str| one.tokens.iter().any(|token| token.text == text);
            let is_in_constant_memory = one.kind != Kind::Function && has("__constant__") && !has("*");
            !is_in_constant_memory && !one.repeats_constants(model)
        });
        let device_variable = outline.lasting_variable(&mut changeable, Some(&device_words));
        let early = model.init.iter().chain(&model.step).map(|function| &function.0[..]);
        let early = early.chain(outline.global_variables()).collect();
        let exit = model.exit.iter().map(|function| &function.0[..]).collect();
        let words = outline.reachable(outline.words().into_iter().collect(), &|_| true);
        let has_host_code = model.host_functions().next().is_some();
        // `get_host_…_agents` gives out the library's copy of a list, which keeps what is written beyond the last agent.
        let copies_lists = model.lists().any(|list| {
            let agent = &model.agents[list.agent];
            let (agent, state) = (&agent.name, &agent.states[list.state]);
            words.may_name(&format!("get_host_{agent}_{state}_agents"))
                || words.may_name(&format!("sort_{agent}s_{state}"))
        });
        Self {
            device_variable: device_variable.map(str::to_owned),
            has_host_variables: has_host_code
                && (copies_lists
                    || outline.lasting_variable(&mut outline.declarations.iter(), None).is_some()),
            agents_print: device_words.may_name("printf"),
            early_effect: outline.outside_effect(early).filter(|_| has_host_code).map(str::to_owned),
            exit_effect: outline.outside_effect(exit).map(str::to_owned),
            sets_constant: (model.constants.iter())
                .map(|constant| words.may_name(&format!("set_{}", constant.name)))
                .collect(),
        }
    }

    /// For each constant, its offset among the constants of a run on the GPU. The smallest get one, as far as there is
    /// room. The others lie in the card's constant memory, as do all of a model whose runs cannot share launches.
    pub(super) fn run_constants(&self, model: &AgentModel) -> Vec<Option<usize>> {
        let mut by_size = Vec::from_iter(0..model.constants.len());
        tiny_sort::stable::sort_by_key(&mut by_size, |&number| model.constants[number].bytes());
        let (mut offsets, mut end) = (vec![None; by_size.len()], 0usize);
        for number in by_size.into_iter().filter(|_| self.device_variable.is_none() && !self.agents_print) {
            let constant = &model.constants[number];
            let offset = end.next_multiple_of(constant.kind.bytes().next_power_of_two().min(16));
            if offset + constant.bytes() <= MOST_RUN_CONSTANT_BYTES {
                (offsets[number], end) = (Some(offset), offset + constant.bytes());
            }
        }
        offsets
    }
}
