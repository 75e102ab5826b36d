//! Which kernels each agent function needs, and their order in a step.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Ties;
use crate::model::agents::cpp::{self, Code};
use crate::model::agents::{AgentModel, Function, Partition};

/// One launch of a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub kernel: String,
    pub work: Work,
    /// The most agents, messages or groups of bins that the launch may have to process.
    pub items: u32,
    /// The message list that the function reads, and the one that it outputs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<usize>,
    /// The function's position in the layers, which gives each call its own random streams.
    pub call: usize,
}

/// What a kernel does, which determines the size of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// Runs the modeller's code for each agent.
    #[serde(rename = "act")]
    RunAgents,
    /// A few loads and stores for each item.
    Visit,
    /// Either half of a prefix sum.
    Scan,
    /// Work for a single block, after a prefix sum over the items.
    #[serde(rename = "close")]
    Commit,
    /// One thread.
    End,
}

pub struct Kernel {
    pub name: String,
    pub work: Work,
    pub items: u32,
    /// The kernel's only statement.
    pub body: String,
}

/// How a function's output messages reach their list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputMode {
    None,
    /// Every agent outputs a message, so each message's position is known.
    Direct,
    /// The message goes to the agent's cell of a discrete list.
    ToCell,
    /// Some agents may output no message, so a prefix sum finds the positions.
    Compacted,
}

pub struct Plan<'a> {
    pub model: &'a AgentModel,
    /// The identifiers in all the modeller's code, and those in the part that the kernels are built with.
    pub words: HashSet<&'a str>,
    pub device_words: HashSet<&'a str>,
    /// Present if the code needs `helper_math.h`, with the names there that the model has taken for itself.
    pub helper_math: Option<Vec<&'static str>>,
    /// Whether host code uses CUDA's runtime, and whether it also needs the samples' `checkCudaErrors`.
    pub uses_runtime: bool,
    pub checks_errors: bool,
    /// The agent types for which agent functions generate ids.
    pub id_types: Vec<usize>,
    /// For each function, whether it may generate ids.
    pub takes_ids: Vec<bool>,
    /// As in the interface.
    pub run_constants: Vec<Option<usize>>,
}

impl<'a> Plan<'a> {
    pub fn new(model: &'a AgentModel, code: &Code<'a>) -> Self {
        let on_device = code.on_device(model, &Code::condition_words(model));
        let device_declarations = code.outline.declarations.iter().zip(&on_device).filter(|pair| *pair.1);
        let roots = device_declarations
            .flat_map(|(one, _)| &one.tokens)
            .filter(|token| token.is_word())
            .map(|token| token.text);
        let device_words = code.outline.reach(roots.collect(), |_| false);
        let generator = |agent: usize| format!("generate_{}_id", model.agents[agent].name);
        let id_types: Vec<_> = (0..model.agents.len())
            .filter(|&agent| {
                model.agents[agent].id().is_some() && device_words.contains(&generator(agent)[..])
            })
            .collect();
        let takes_ids = model.functions.iter().map(|function| {
            let words =
                if id_types.is_empty() { HashSet::new() } else { code.reachable_words(function, &on_device) };
            id_types.iter().any(|&agent| words.contains(&generator(agent)[..]))
        });
        let words = code.outline.words();
        let needs = |word: &str| {
            words.contains(word) && code.outline.named(word).next().is_none() && !code.outline.is_macro(word)
        };
        let checks_errors = needs("checkCudaErrors");
        let uses_runtime = checks_errors
            || cpp::RUNTIME_CALLS.into_iter().chain(["cudaSuccess", "cudaError_t"]).any(needs)
            || words.iter().any(|word| word.starts_with("get_device_"));
        Self {
            model,
            words,
            device_words,
            helper_math: code.helper_math(model),
            uses_runtime,
            checks_errors,
            takes_ids: takes_ids.collect(),
            run_constants: Ties::of_code(model, code, &Code::condition_words(model)).run_constants(model),
            id_types,
        }
    }

    pub fn is_called(&self, function: usize) -> bool {
        self.model.layers.iter().flatten().any(|&called| called == function)
    }

    pub fn output_mode(&self, function: &Function) -> OutputMode {
        match function.output.map(|message| &self.model.messages[message].partition) {
            None => OutputMode::None,
            Some(Partition::Discrete { .. }) => OutputMode::ToCell,
            Some(_) if function.is_output_optional || function.is_selective() => OutputMode::Compacted,
            Some(_) => OutputMode::Direct,
        }
    }

    /// Whether a function's agents can have different outcomes, so that a prefix sum must place them or their
    /// output.
    pub fn has_outcomes(&self, function: &Function) -> bool {
        function.dies
            || function.is_selective()
            || function.births.is_some()
            || self.output_mode(function) == OutputMode::Compacted
    }

    /// Whether a function reads spatial messages that its own agent type outputs. Running its agents in the order
    /// of the bins then makes adjacent threads read the same messages.
    pub fn runs_in_bin_order(&self, function: &Function) -> bool {
        let posts = |other: &Function| {
            other.output == function.input && other.current.agent == function.current.agent
        };
        function.input.is_some_and(|message| {
            matches!(self.model.messages[message].partition, Partition::Spatial { .. })
        }) && self.model.functions.iter().any(posts)
    }

    /// For each agent type, whether a function needs a spare buffer: to rebuild a list, or for a dry run's arrays.
    pub fn spares(&self) -> Vec<bool> {
        let mut spares = vec![false; self.model.agents.len()];
        for (function, &takes_ids) in self.model.functions.iter().zip(&self.takes_ids) {
            let (list, agent) = (function.current, &self.model.agents[function.current.agent]);
            let reorders = function.dies
                || function.is_selective()
                || function.next != list
                || function.births == Some(list);
            spares[list.agent] |=
                reorders || (takes_ids && agent.variables.iter().any(|v| v.length.is_some()));
        }
        spares
    }

    pub fn function_kernels(&self, number: usize) -> Vec<Kernel> {
        let function = &self.model.functions[number];
        let agents = self.model.agents[function.current.agent].capacity;
        let sorted = function.input.filter(|_| self.runs_in_bin_order(function));
        let slots = sorted.map_or(0, |message| self.model.messages[message].capacity).max(agents);
        let (has_outcomes, takes_ids, has_global_condition) =
            (self.has_outcomes(function), self.takes_ids[number], function.global_condition().is_some());
        let moves = has_outcomes || function.next != function.current;
        let closes =
            moves || has_global_condition || takes_ids || self.output_mode(function) == OutputMode::Direct;
        let kernels = [
            (
                has_global_condition,
                "global",
                Work::RunAgents,
                agents,
                "Runner",
                "check_global_condition(run.job, run.range)",
            ),
            (takes_ids, "dry_run", Work::RunAgents, agents, "Runner", "dry_run(run.job, run.range)"),
            (takes_ids, "sum_ids", Work::Scan, agents, "Runner", "sum_ids<false>(run.job, run.range)"),
            (takes_ids, "scan_ids", Work::Scan, agents, "Runner", "sum_ids<true>(run.job, run.range)"),
            (true, "run", Work::RunAgents, slots, "Runner", "run(run.job, run.range)"),
            (has_outcomes, "count", Work::Scan, agents, "Scatter", "count_outcomes(run.job, run.range)"),
            (moves, "scatter", Work::Scan, agents, "Scatter", "scatter(run.job, run.range)"),
            (closes, "commit", Work::Commit, agents, "Scatter", "commit(run.job)"),
        ];
        let name = &function.name;
        let kernel = |(_, verb, work, items, part, call)| Kernel {
            name: format!("cf_{verb}_{name}"),
            work,
            items,
            body: format!("cf::{part}<cf_{name}_function>::{call}"),
        };
        kernels.into_iter().filter(|kernel| kernel.0).map(kernel).collect()
    }

    /// The kernels that sort a message list into bins. There are none if the list has no bins, or no function
    /// reads it.
    pub fn sort_kernels(&self, number: usize) -> Vec<Kernel> {
        let message = &self.model.messages[number];
        let is_read =
            self.model.layers.iter().flatten().any(|&f| self.model.functions[f].input == Some(number));
        let Some(bins) = message.partition.bins().filter(|_| is_read) else { return Vec::new() };
        let (name, messages, groups) = (&message.name, message.capacity, bins / 4 + 1);
        let kernels = [
            ("count", Work::Visit, messages),
            ("sum", Work::Scan, groups),
            ("scan", Work::Scan, groups),
            ("place", Work::Visit, messages),
            ("order", Work::Visit, messages),
        ];
        let kernel = |(verb, work, items)| Kernel {
            name: format!("cf_bins_{verb}_{name}"),
            work,
            items,
            body: format!("cf::Sort<cf_{name}_message>::{verb}(run.job, run.range)"),
        };
        kernels.into_iter().map(kernel).collect()
    }

    /// The launches of one step. A message list is sorted before it is read, unless nothing was output to it since
    /// its last sort.
    pub fn stages(&self) -> Vec<Stage> {
        let (mut stages, mut is_unsorted) = (Vec::new(), vec![false; self.model.messages.len()]);
        for (call, &number) in self.model.layers.iter().flatten().enumerate() {
            let Function { input, output, .. } = self.model.functions[number];
            let unsorted = input.filter(|&message| std::mem::take(&mut is_unsorted[message]));
            let kernels = unsorted
                .into_iter()
                .flat_map(|message| self.sort_kernels(message))
                .chain(self.function_kernels(number));
            stages.extend(kernels.map(|Kernel { name, work, items, .. }| Stage {
                kernel: name,
                work,
                items,
                input,
                output,
                call,
            }));
            output.into_iter().for_each(|message| is_unsorted[message] = true);
        }
        stages.push(Stage {
            kernel: "cf_end_step".to_owned(),
            work: Work::End,
            items: 1,
            input: None,
            output: None,
            call: 0,
        });
        stages
    }
}
