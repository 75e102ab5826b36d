//! Agents, messages and their variables, as the templates lay them out.

use serde::Serialize;

use super::plan::{Kernel, Plan, Work};
use crate::model::agents::{List, Number, Partition, Record, Row, Scalar, Variable};

#[derive(Clone, Serialize)]
pub struct VariableView {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    scalar: &'static str,
    number: usize,
    /// The length of an array variable, or 0.
    length: u32,
    extent: String,
    default: String,
    reductions: Vec<Reduction>,
    is_countable: bool,
}

#[derive(Clone, Serialize)]
struct Reduction {
    name: &'static str,
    statistic: &'static str,
}

impl VariableView {
    pub fn of((number, variable): (usize, &Variable)) -> Self {
        let (kind, scalar) = (String::from(variable.kind), variable.kind.scalar);
        let mut bytes = vec![0; variable.kind.bytes()];
        variable.reset(&mut bytes);
        let literals: Vec<_> = bytes.chunks(scalar.bytes()).map(|bytes| literal(scalar, bytes)).collect();
        let default =
            if literals.len() == 1 { literals.concat() } else { format!("{kind}({})", literals.join(", ")) };
        let reductions = [("reduce", "SUM"), ("min", "LEAST"), ("max", "GREATEST")].into_iter();
        let reductions = reductions.take(if variable.is_number() { 3 } else { 1 });
        Self {
            name: variable.name.clone(),
            scalar: scalar.name(),
            number,
            length: variable.length.unwrap_or(0),
            extent: variable.length.map_or(String::new(), |length| format!("[{length}]")),
            default,
            kind,
            reductions: reductions.map(|(name, statistic)| Reduction { name, statistic }).collect(),
            is_countable: variable.is_number() && !scalar.is_real(),
        }
    }

    fn all(variables: &[Variable]) -> Vec<Self> {
        variables.iter().enumerate().map(Self::of).collect()
    }
}

fn literal(scalar: Scalar, bytes: &[u8]) -> String {
    let mut text = String::new();
    scalar.write(bytes, &mut text);
    match scalar.get(bytes) {
        Number::Real(real) if !real.is_finite() => text.replace("inf", "INFINITY").replace("nan", "NAN"),
        Number::Real(_) if scalar == Scalar::F32 => text + "f",
        Number::Whole(whole) if whole > i64::MAX.into() => text + "ull",
        _ => text,
    }
}

fn float(value: f64) -> String {
    literal(Scalar::F32, &(value as f32).to_le_bytes())
}

/// The variables as further parameters and as arguments: ", int a, float b" and "a, b".
fn signature(variables: &[VariableView]) -> (String, String) {
    let names: Vec<_> = variables.iter().map(|variable| &variable.name[..]).collect();
    (
        variables.iter().map(|variable| format!(", {} {}", variable.kind, variable.name)).collect(),
        names.join(", "),
    )
}

#[derive(Serialize)]
pub struct KernelView {
    name: String,
    /// The launch bounds: the threads in a block, and how many blocks must fit a multiprocessor.
    bounds: &'static str,
    runs_agents: bool,
    body: String,
}

impl KernelView {
    pub fn of(Kernel { name, work, body, .. }: Kernel) -> Self {
        Self {
            name,
            body,
            runs_agents: work == Work::RunAgents,
            bounds: match work {
                Work::RunAgents => "cf::AGENT_THREADS, 4",
                // The rare sort of a crowded bin must not take the registers that the usual path needs for its occupancy.
                Work::Visit => "cf::SCAN_THREADS, 6",
                Work::Scan | Work::Commit | Work::End => "cf::SCAN_THREADS, 3",
            },
        }
    }
}

#[derive(Serialize)]
pub struct AgentView {
    name: String,
    kind: usize,
    capacity: u32,
    width: u32,
    states: Vec<StateView>,
    variables: Vec<VariableView>,
    scalars: Vec<VariableView>,
    arrays: Vec<VariableView>,
    shortest_array: u32,
    alignment: usize,
    buffer_bytes: usize,
    row_bytes: usize,
    /// Variables that lie in the same 16 bytes, and are stored together.
    chunks: Vec<Vec<String>>,
    loads: String,
    views: String,
    parameters: String,
    arguments: String,
    id_type: &'static str,
    /// The C++ with which an agent function generates an id for this type. Empty if none does.
    take_id: String,
}

#[derive(Serialize)]
struct StateView {
    name: String,
    id: String,
    list: usize,
}

impl AgentView {
    pub fn of(plan: &Plan, kind: usize) -> Self {
        let agent = &plan.model.agents[kind];
        let (record, variables) = (Record::of(&agent.variables), VariableView::all(&agent.variables));
        let (scalars, arrays): (Vec<_>, Vec<_>) =
            variables.iter().cloned().partition(|variable| variable.length == 0);
        let placed: Vec<_> = scalars.iter().zip(&record.offsets).collect();
        let chunks = placed.chunk_by(|a, b| a.1 / 16 == b.1 / 16);
        let fields = |scalar: &str, array: fn(&str) -> String| {
            let field = |v: &VariableView| {
                if v.length == 0 { format!("{scalar}.{}", v.name) } else { array(&v.name) }
            };
            variables.iter().map(field).collect::<Vec<_>>().join(", ")
        };
        let states = agent.states.iter().enumerate().map(|(state, name)| StateView {
            name: name.clone(),
            id: format!("{}_{name}", agent.name),
            list: plan.model.number(List { agent: kind, state }),
        });
        let (parameters, arguments) = signature(&scalars);
        let id_type = plan.id_types.iter().position(|&known| known == kind);
        Self {
            name: agent.name.clone(),
            kind,
            capacity: agent.capacity,
            width: agent.width.unwrap_or(0),
            states: states.collect(),
            shortest_array: arrays.iter().map(|array| array.length).min().unwrap_or(0),
            alignment: record.alignment,
            buffer_bytes: record.buffer(&agent.variables, agent.capacity).bytes,
            row_bytes: Row::of(&agent.variables).bytes,
            chunks: chunks
                .map(|chunk| chunk.iter().map(|(variable, _)| variable.name.clone()).collect())
                .collect(),
            loads: fields("record", |name| format!("buffer.{name}_elements[0] + index")),
            views: fields("row.record", |name| format!("row.{name}_elements")),
            parameters,
            arguments,
            id_type: agent.id().map_or("", |id| agent.variables[id].kind.scalar.name()),
            take_id: id_type.map_or(String::new(), |index| format!("cf::take_id({kind}, {index})")),
            variables,
            scalars,
            arrays,
        }
    }
}

#[derive(Default, Serialize)]
pub struct MessageView {
    name: String,
    about: String,
    #[serde(rename = "board")]
    message_list: usize,
    capacity: u32,
    variables: Vec<VariableView>,
    alignment: usize,
    bytes: usize,
    /// The partitioning's element name in XMML.
    partitioning: &'static str,
    reader: &'static str,
    /// The macros of FLAME GPU's API that function files use, each with its value.
    macros: Vec<String>,
    facts: Vec<String>,
    edge: String,
    /// The type of the argument that stands for the partition boundary matrix, or for a graph's bounds.
    index: String,
    template: &'static str,
    /// The parameters that say where to read, and the arguments that start the reader.
    place: &'static str,
    start: &'static str,
    parameters: String,
    arguments: String,
    kernels: Vec<KernelView>,
}

impl MessageView {
    pub fn of(plan: &Plan, message_list: usize) -> Self {
        let message = &plan.model.messages[message_list];
        let name = &message.name;
        let own = match &message.partition {
            Partition::None => Self {
                about: "every reader gets them all".to_owned(),
                partitioning: "partitioningNone",
                reader: "BruteForceReader",
                ..Self::default()
            },
            Partition::Spatial { radius, low, high, bins } => {
                let axes = ["X", "Y", "Z"].into_iter().enumerate().flat_map(|(at, axis)| {
                    [
                        format!("float {axis}_LOW = {}, {axis}_HIGH = {}", float(low[at]), float(high[at])),
                        format!("int {axis}_BINS = {}", bins[at]),
                    ]
                });
                let [x, y, z] = bins;
                Self {
                    about: format!("sorted into {x} x {y} x {z} bins"),
                    partitioning: "partitioningSpatial",
                    reader: "SpatialReader",
                    macros: vec![
                        format!("d_message_{name}_radius {}", float(*radius)),
                        format!("d_message_{name}_min_bounds glm::vec3({})", low.map(float).join(", ")),
                        format!("d_message_{name}_max_bounds glm::vec3({})", high.map(float).join(", ")),
                        format!("d_message_{name}_partitionDim glm::ivec3({x}, {y}, {z})"),
                    ],
                    facts: axes.collect(),
                    index: format!("xmachine_message_{name}_PBM"),
                    place: ", float x, float y, float z",
                    start: "x, y, z",
                    ..Self::default()
                }
            }
            Partition::Discrete { radius, width } => Self {
                about: format!("one for each cell of {width} x {width}"),
                partitioning: "partitioningDiscrete",
                reader: "DiscreteReader",
                macros: vec![
                    format!("d_message_{name}_width {width}"),
                    format!("d_message_{name}_range {radius}"),
                ],
                facts: vec![format!("int WIDTH = {width}, RADIUS = {radius}")],
                template: "template <int READER = DISCRETE_2D>\n",
                place: ", int x, int y",
                start: "READER == DISCRETE_2D, x, y",
                ..Self::default()
            },
            Partition::Edges { variable, .. } => Self {
                about: format!("sorted by the edge in `{variable}`"),
                partitioning: "partitioningGraphEdge",
                reader: "EdgeReader",
                edge: variable.clone(),
                index: format!("xmachine_message_{name}_bounds"),
                place: ", unsigned int edge",
                start: "edge",
                ..Self::default()
            },
        };
        let (record, variables) = (Record::of(&message.variables), VariableView::all(&message.variables));
        let (parameters, arguments) = signature(&variables);
        let bins = message.partition.bins();
        Self {
            name: name.clone(),
            message_list,
            capacity: message.capacity,
            variables,
            alignment: record.alignment,
            bytes: record.bytes,
            macros: own
                .macros
                .iter()
                .cloned()
                .chain(bins.map(|bins| format!("xmachine_message_{name}_grid_size {bins}")))
                .collect(),
            facts: own
                .facts
                .iter()
                .cloned()
                .chain(bins.map(|bins| format!("cf::u32 BINS = {bins}")))
                .collect(),
            parameters,
            arguments,
            kernels: plan.sort_kernels(message_list).into_iter().map(KernelView::of).collect(),
            ..own
        }
    }
}
