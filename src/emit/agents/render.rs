//! Fills the templates of an agent model.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::plan::{OutputMode, Plan};
use super::view::{AgentView, KernelView, MessageView, VariableView};
use crate::diagnostic::{Result, Source};
use crate::emit::names::comment;
use crate::emit::program::MAIN_FILE;
use crate::emit::templates::Templates;
use crate::model::agents::cpp;
use crate::model::agents::{Condition, Function, Graph, Partition, Piece, Scalar, Variable};

/// The model's constants go in constant memory up to this size. The rest of its 64 KiB is left to the function
/// file.
const MOST_CONSTANT_BYTES: usize = 48 << 10;

#[derive(Serialize)]
struct View {
    title: String,
    file: String,
    schedule: Vec<String>,
    defines: Vec<&'static str>,
    glm: String,
    uses_helper_math: bool,
    taken_helpers: Vec<&'static str>,
    uses_runtime: bool,
    lists: usize,
    function_count: usize,
    numberings: Vec<String>,
    largest_capacity: u32,
    constant_space: &'static str,
    constants: Vec<VariableView>,
    /// The constants of which each run on the GPU has its own copy. `common_constants` has the rest.
    run_constants: Vec<ConstantView>,
    common_constants: Vec<ConstantView>,
    graphs: Vec<GraphView>,
    agents: Vec<AgentView>,
    messages: Vec<MessageView>,
    functions: Vec<FunctionView>,
    has_conditions: bool,
    host_functions: BTreeSet<String>,
    function_files: Vec<String>,
}

#[derive(Serialize)]
struct ConstantView {
    offset: Option<usize>,
    #[serde(flatten)]
    variable: VariableView,
}

#[derive(Serialize)]
struct GraphView {
    name: String,
    symbol: String,
    vertices: u32,
    edges: u32,
    columns: Vec<ColumnView>,
}

#[derive(Serialize)]
struct ColumnView {
    part: &'static str,
    capacity: u32,
    #[serde(flatten)]
    variable: VariableView,
}

#[derive(Serialize)]
struct FunctionView {
    name: String,
    about: String,
    layout: Vec<String>,
    agent: String,
    child: String,
    #[serde(rename = "facts")]
    members: Vec<String>,
    parameters: String,
    arguments: String,
    condition: String,
    condition_line: usize,
    kernels: Vec<KernelView>,
}

/// `sources` gives each of the modeller's files its path in the program and its path from the model file's folder.
pub fn render(
    plan: &Plan,
    source: &Source,
    sources: &[(String, String)],
    templates: &Templates,
) -> Result<BTreeMap<String, String>> {
    let model = plan.model;
    let in_program = |path: &str| sources.iter().find(|known| known.1 == path).map(|known| known.0.clone());
    let real_glm =
        cpp::find("", "glm/glm.hpp", |path| in_program(path).is_some()).and_then(|path| in_program(&path));
    let called = (0..model.functions.len()).filter(|&function| plan.is_called(function));
    let functions: Vec<_> = called.map(|function| function_view(plan, function, source)).collect();
    let stages = plan.stages();
    let calls =
        stages[..stages.len() - 1].chunk_by(|a, b| a.call == b.call).chain([&stages[stages.len() - 1..]]);
    let numbering = |&kind: &usize| {
        let agent = &model.agents[kind];
        format!(
            "{{{kind}, {}ull}}",
            agent.id().map_or(0, |id| *agent.variables[id].kind.scalar.range().end())
        )
    };
    let defined =
        |macros: &[(&'static str, bool)]| macros.iter().filter(|one| one.1).map(|one| one.0).collect();
    let fits = model.constants.iter().map(Variable::bytes).sum::<usize>() <= MOST_CONSTANT_BYTES;
    let mut variables = (model.agents.iter().flat_map(|agent| &agent.variables))
        .chain(model.messages.iter().flat_map(|message| &message.variables));
    let has_doubles = variables.any(|variable| variable.kind.scalar == Scalar::F64);
    let constants = model.constants.iter().enumerate().map(VariableView::of).zip(&plan.run_constants);
    let (run_constants, common_constants) = constants
        .map(|(variable, &offset)| ConstantView { offset, variable })
        .partition(|constant| constant.offset.is_some());
    let view = View {
        title: comment(&model.name),
        file: comment(&source.path).replace('"', "'"),
        schedule: calls
            .map(|call| call.iter().map(|stage| &stage.kernel[..]).collect::<Vec<_>>().join(", "))
            .collect(),
        defines: defined(&[
            ("_DOUBLE_SUPPORT_REQUIRED_", has_doubles),
            ("CF_HAS_DRY_RUNS", !plan.id_types.is_empty()),
            ("CF_CHECKS_CUDA_ERRORS", plan.checks_errors),
            ("CF_HOST_USES_STD", plan.words.contains("std")),
            ("CF_DEVICE_USES_STD", plan.device_words.contains("std") || real_glm.is_some()),
        ]),
        glm: real_glm.unwrap_or("flame/glm.cuh".to_owned()),
        uses_helper_math: plan.helper_math.is_some(),
        taken_helpers: plan.helper_math.clone().unwrap_or_default(),
        uses_runtime: plan.uses_runtime,
        lists: model.lists().count(),
        function_count: model.functions.len(),
        numberings: plan.id_types.iter().map(numbering).collect(),
        largest_capacity: model.agents.iter().map(|agent| agent.capacity).max().unwrap_or(0),
        constant_space: if fits { "__constant__" } else { "__device__" },
        constants: model.constants.iter().enumerate().map(VariableView::of).collect(),
        run_constants,
        common_constants,
        graphs: model.graphs.iter().map(graph_view).collect(),
        agents: (0..model.agents.len()).map(|kind| AgentView::of(plan, kind)).collect(),
        messages: (0..model.messages.len()).map(|message_list| MessageView::of(plan, message_list)).collect(),
        has_conditions: functions.iter().any(|function| !function.condition.is_empty()),
        functions,
        host_functions: model.host_functions().map(|function| function.0.clone()).collect(),
        function_files: model.function_files.iter().filter_map(|file| in_program(&file.0)).collect(),
    };
    // The modeller's files are empty here, and filled in later, so that `with_headers` does not follow their
    // includes.
    let mut files: BTreeMap<_, _> = sources.iter().map(|known| (known.0.clone(), String::new())).collect();
    for name in [MAIN_FILE, "header.h", "host.h"] {
        files.insert(name.to_owned(), templates.text_of("agents", &format!("{name}.tera"), &view)?);
    }
    templates.with_headers("agents", files)
}

fn graph_view(graph: &Graph) -> GraphView {
    let columns =
        [("vertex", &graph.vertices), ("edge", &graph.edges)].into_iter().flat_map(|(part, table)| {
            let variables = table.variables.iter().enumerate().map(VariableView::of);
            variables.map(move |variable| ColumnView { part, capacity: table.capacity, variable })
        });
    GraphView {
        name: graph.name.clone(),
        symbol: graph.symbol(),
        vertices: graph.vertices.capacity,
        edges: graph.edges.capacity,
        columns: columns.collect(),
    }
}

fn function_view(plan: &Plan, number: usize, source: &Source) -> FunctionView {
    let (model, function) = (plan.model, &plan.model.functions[number]);
    let agent = &model.agents[function.current.agent];
    let child = &model.agents[function.births.unwrap_or(function.current).agent];
    let (parameters, arguments): (Vec<_>, Vec<_>) = model.parameters(function).into_iter().unzip();
    let (from, to) = (&agent.states[function.current.state], &agent.states[function.next.state]);
    let states = if from == to { format!("in state {from}") } else { format!("from state {from} to {to}") };
    FunctionView {
        name: function.name.clone(),
        about: format!("{}: {} {states} ({}).", function.name, agent.name, source.place(function.span)),
        layout: layout(plan, number, function),
        agent: agent.name.clone(),
        child: child.name.clone(),
        members: members(plan, number, function),
        parameters: parameters.join(", "),
        arguments: arguments.join(", "),
        condition: function.condition.as_ref().map_or(String::new(), code),
        condition_line: function.condition.as_ref().map_or(0, |condition| source.line(condition.span)),
        kernels: plan.function_kernels(number).into_iter().map(KernelView::of).collect(),
    }
}

/// The lines of comment that say how a function's kernels work, and why.
fn layout(plan: &Plan, number: usize, function: &Function) -> Vec<String> {
    let message =
        |message_list: Option<usize>| message_list.map(|message_list| &plan.model.messages[message_list]);
    let input = message(function.input).map(|input| {
        let how = match input.partition {
            Partition::None => "all messages, as the list has no partitioning",
            Partition::Spatial { .. } if plan.runs_in_bin_order(function) => {
                "the bins around it; agents run in the order of the bins, as their type outputs these messages"
            }
            Partition::Spatial { .. } => "the bins around it, as the list is spatial",
            Partition::Discrete { .. } => "the cells around it, as the list is a grid",
            Partition::Edges { .. } => "the messages of one edge, as the list lies on a graph",
        };
        format!("From `{}`, an agent reads {how}.", input.name)
    });
    let output = message(function.output).map(|output| {
        let how = match plan.output_mode(function) {
            OutputMode::ToCell => "to the agent's own cell, as the list is a grid",
            OutputMode::Compacted => "through a staging buffer, as some agents may output none",
            OutputMode::Direct | OutputMode::None => "straight into the list, as every agent outputs one",
        };
        format!("A message `{}` goes {how}.", output.name)
    });
    let outcomes = match plan.has_outcomes(function) {
        true => {
            "A prefix sum then places agents and their output, as an agent may die, fail the condition, add an agent or output no message."
        }
        false => "No prefix sum is needed, as all agents have the same outcome.",
    };
    let ids = plan.takes_ids[number]
        .then(|| "A dry run first counts the new ids, which are assigned in the agents' order.".to_owned());
    [ids, input, output, Some(outcomes.to_owned())].into_iter().flatten().collect()
}

/// The members in which a function's struct differs from `cf::FunctionDefaults`.
fn members(plan: &Plan, number: usize, function: &Function) -> Vec<String> {
    let model = plan.model;
    let messages = [("Input", function.input), ("Output", function.output)];
    let mut members: Vec<_> = (messages.into_iter())
        .filter_map(|(end, message)| {
            Some(format!("using {end} = cf_{}_message", model.messages[message?].name))
        })
        .collect();
    let (current, next) = (model.number(function.current), model.number(function.next));
    let births = function.births.map_or(String::new(), |list| format!(", BIRTHS = {}", model.number(list)));
    members.push(format!(
        "static constexpr cf::u32 NUMBER = {number}, CURRENT = {current}, NEXT = {next}{births}"
    ));
    let output_mode = match plan.output_mode(function) {
        OutputMode::None => None,
        OutputMode::Direct => Some("DIRECT"),
        OutputMode::ToCell => Some("TO_CELL"),
        OutputMode::Compacted => Some("COMPACTED"),
    };
    members.extend(
        output_mode.map(|output_mode| format!("static constexpr OutputMode OUTPUT_MODE = {output_mode}")),
    );
    if let Some(global_condition) = function.global_condition() {
        members.push(format!(
            "static constexpr bool HAS_GLOBAL_CONDITION = true, MUST_EVALUATE_TO = {}",
            global_condition.must_evaluate_to
        ));
        members.push(format!(
            "static constexpr cf::u64 MAX_ITERATIONS = {}ull",
            global_condition.max_iterations
        ));
    }
    let flags = [
        ("HAS_CONDITION", function.is_selective()),
        ("IS_OPTIONAL", function.is_output_optional),
        ("DIES", function.dies),
        ("TAKES_IDS", plan.takes_ids[number]),
        ("HAS_OUTCOMES", plan.has_outcomes(function)),
        ("RUNS_IN_BIN_ORDER", plan.runs_in_bin_order(function)),
    ];
    let flags: Vec<_> = flags.iter().filter(|flag| flag.1).map(|flag| format!("{} = true", flag.0)).collect();
    members.extend((!flags.is_empty()).then(|| format!("static constexpr bool {}", flags.join(", "))));
    members
}

fn code(condition: &Condition) -> String {
    let mut text = String::new();
    for piece in &condition.pieces {
        let piece = match piece {
            Piece::Code(code) => code.clone(),
            Piece::Variable(name) => format!("cf_agent.{name}"),
        };
        if !(text.is_empty() || text.ends_with('(') || piece == ")") {
            text.push(' ');
        }
        text += &piece;
    }
    text
}
