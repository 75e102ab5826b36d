//! Agent models, as XMML describes them. Their behaviour is the modeller's own C++.

pub mod cpp;
pub mod legend;
mod names;
mod record;
mod state;
mod values;

use serde::{Deserialize, Serialize};

pub use names::ValueNames;
pub use record::{Record, Row, StructLayout};
pub use state::{Progress, State};
pub use values::{Number, Scalar, Type};

use crate::diagnostic::Span;

/// A message suggests at most this many components of an array or vector variable.
pub const SUGGESTED_PARTS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AgentModel {
    pub name: String,
    pub constants: Vec<Variable>,
    pub graphs: Vec<Graph>,
    pub agents: Vec<Agent>,
    pub messages: Vec<Message>,
    pub functions: Vec<Function>,
    /// The layers in the order in which they run, each with the indexes of its functions.
    pub layers: Vec<Vec<usize>>,
    #[serde(skip)]
    pub has_derived_layers: bool,
    /// The function files, by their paths from the model file's folder.
    pub function_files: Vec<(String, Span)>,
    pub init: Vec<(String, Span)>,
    pub step: Vec<(String, Span)>,
    pub exit: Vec<(String, Span)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    /// The length, if the variable is an array.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<u32>,
    /// The default value of one element, as written in the model.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub default: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub variables: Vec<Variable>,
    pub states: Vec<String>,
    pub initial_state: usize,
    /// The most agents in each state: XMML's `bufferSize`.
    pub capacity: u32,
    /// The side of the grid that discrete agents fill.
    pub width: Option<u32>,
    pub span: Span,
}

/// The agents of one type in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct List {
    pub agent: usize,
    pub state: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub current: List,
    pub next: List,
    pub input: Option<usize>,
    pub output: Option<usize>,
    pub is_output_optional: bool,
    pub births: Option<List>,
    pub dies: bool,
    pub is_random: bool,
    pub condition: Option<Condition>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    /// The parts of the condition's C++ expression, in order.
    #[serde(skip)]
    pub pieces: Vec<Piece>,
    /// Present if this is a global condition, which decides for all agents together.
    #[serde(rename = "gate")]
    pub global_condition: Option<GlobalCondition>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Code(String),
    Variable(String),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GlobalCondition {
    /// The function runs if this equals whether the condition holds for every agent.
    #[serde(rename = "wants")]
    pub must_evaluate_to: bool,
    /// After this many blocked calls in a row, the function runs anyway.
    #[serde(rename = "most_skips")]
    pub max_iterations: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub name: String,
    pub variables: Vec<Variable>,
    pub partition: Partition,
    pub capacity: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Partition {
    None,
    Spatial { radius: f64, low: [f64; 3], high: [f64; 3], bins: [u32; 3] },
    Discrete { radius: u32, width: u32 },
    Edges { edges: u32, variable: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    pub name: String,
    pub file: Option<String>,
    pub vertices: GraphPart,
    pub edges: GraphPart,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GraphPart {
    pub variables: Vec<Variable>,
    pub capacity: u32,
}

impl AgentModel {
    /// All agent lists, ordered by agent type and then by state.
    pub fn lists(&self) -> impl Iterator<Item = List> + '_ {
        let of_type =
            |(agent, kind): (usize, &Agent)| (0..kind.states.len()).map(move |state| List { agent, state });
        self.agents.iter().enumerate().flat_map(of_type)
    }

    /// A list's index in [`Self::lists`].
    pub fn number(&self, list: List) -> usize {
        self.agents[..list.agent].iter().map(|agent| agent.states.len()).sum::<usize>() + list.state
    }

    /// A list as messages name it: "`cell` in state `resting`".
    pub fn describe(&self, list: List) -> String {
        let agent = &self.agents[list.agent];
        format!("`{}` in state `{}`", agent.name, agent.states[list.state])
    }

    /// The type of each parameter of an agent function, and what the kernels pass for it.
    pub fn parameters(&self, function: &Function) -> Vec<(String, &'static str)> {
        let [input, output] =
            [function.input, function.output].map(|message| message.map(|number| &self.messages[number]));
        let list = |message: &Message| format!("xmachine_message_{}_list*", message.name);
        let bins = input.and_then(|message| match message.partition {
            Partition::Spatial { .. } => Some(format!("xmachine_message_{}_PBM*", message.name)),
            Partition::Edges { .. } => Some(format!("xmachine_message_{}_bounds*", message.name)),
            Partition::None | Partition::Discrete { .. } => None,
        });
        let all = [
            (Some(format!("xmachine_memory_{}*", self.agents[function.current.agent].name)), "agent"),
            (
                function
                    .births
                    .map(|child| format!("xmachine_memory_{}_list*", self.agents[child.agent].name)),
                "births",
            ),
            (input.map(list), "input"),
            (bins, "nullptr"),
            (output.map(list), "output"),
            (function.is_random.then(|| "RNG_rand48*".to_owned()), "random"),
        ];
        all.into_iter().filter_map(|(kind, argument)| Some((kind?, argument))).collect()
    }

    pub fn host_functions(&self) -> impl Iterator<Item = &(String, Span)> {
        self.init.iter().chain(&self.step).chain(&self.exit)
    }
}

impl Agent {
    /// The index of the agent's variable `id`, if it has one of an integer type.
    pub fn id(&self) -> Option<usize> {
        let is_whole =
            |v: &Variable| v.is_number() && !v.kind.scalar.is_real() && v.kind.scalar != Scalar::Bool;
        self.variables.iter().position(|variable| variable.name == "id" && is_whole(variable))
    }
}

impl Function {
    pub fn global_condition(&self) -> Option<GlobalCondition> {
        self.condition.as_ref()?.global_condition
    }

    /// Whether the function has a condition that is tested for each agent separately.
    pub fn is_selective(&self) -> bool {
        self.condition.is_some() && self.global_condition().is_none()
    }
}

impl Graph {
    /// The name of the program's variable that holds the graph's tables.
    pub fn symbol(&self) -> String {
        format!("cf_{}_graph", self.name)
    }
}

impl Partition {
    /// The number of bins, if the messages are sorted into bins before they are read.
    pub fn bins(&self) -> Option<u32> {
        match self {
            Partition::Spatial { bins, .. } => Some(bins.iter().product()),
            Partition::Edges { edges, .. } => Some(*edges),
            Partition::None | Partition::Discrete { .. } => None,
        }
    }
}

impl Variable {
    /// Whether it is neither an array nor a vector.
    pub fn is_number(&self) -> bool {
        self.length.is_none() && self.kind.lanes == 1
    }

    pub fn elements(&self) -> usize {
        self.length.map_or(1, |length| length as usize)
    }

    pub fn bytes(&self) -> usize {
        self.elements() * self.kind.bytes()
    }

    /// Gives every element its default, which the reader has checked.
    pub fn reset(&self, bytes: &mut [u8]) {
        let mut element = vec![0; self.kind.bytes()];
        let _ = self.kind.parse_default(&self.default, &mut element);
        bytes.chunks_mut(element.len()).for_each(|place| place.copy_from_slice(&element));
    }

    /// The names of the variable's parts, or scalar components, in memory order: `v`, `v[2]`, `v.x` or `v[2].x`.
    pub fn parts(&self) -> impl Iterator<Item = String> + '_ {
        (0..self.elements() * self.kind.lanes).map(|part| {
            let element = self.length.map_or(String::new(), |_| format!("[{}]", part / self.kind.lanes));
            let lane =
                if self.kind.lanes == 1 { "" } else { [".x", ".y", ".z", ".w"][part % self.kind.lanes] };
            format!("{}{element}{lane}", self.name)
        })
    }

    /// The index of the part that `name` names.
    pub fn part(&self, name: &str) -> Option<usize> {
        let mut rest = name.strip_prefix(&self.name)?;
        let mut element = 0;
        if self.length.is_some() {
            let index;
            (index, rest) = rest.strip_prefix('[')?.split_once(']')?;
            element = index.parse().ok().filter(|&index| index < self.elements())?;
        }
        let lanes: &[_] =
            if self.kind.lanes == 1 { &[""] } else { &[".x", ".y", ".z", ".w"][..self.kind.lanes] };
        Some(element * self.kind.lanes + lanes.iter().position(|&lane| lane == rest)?)
    }
}

/// The indexes of the variable, and of the part of it, that `name` names.
pub fn find_part(variables: &[Variable], name: &str) -> Option<(usize, usize)> {
    variables.iter().enumerate().find_map(|(number, variable)| Some((number, variable.part(name)?)))
}
