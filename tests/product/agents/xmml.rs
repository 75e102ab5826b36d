//! Writes XMML from a short notation.

use crate::support::Scratch;

/// From `int a, float b[3], int c=7`.
pub fn variables(list: &str) -> String {
    let variable = |text: &str| {
        let (text, default) = text.split_once('=').map_or((text, String::new()), |(text, value)| {
            (text, format!("<defaultValue>{value}</defaultValue>"))
        });
        let (text, length) = text.split_once('[').map_or((text, String::new()), |(text, n)| {
            (text, format!("<arrayLength>{}</arrayLength>", n.trim_end_matches(']')))
        });
        let (kind, name) = text.trim().rsplit_once(' ').unwrap();
        format!("<gpu:variable><type>{kind}</type><name>{name}</name>{length}{default}</gpu:variable>\n")
    };
    list.split(", ").filter(|text| !text.is_empty()).map(variable).collect()
}

/// From words such as `name from:a to:b in:m out:m maybe:m child:kind.state dies random if:x/&lt;/3 all:x/==/0/true/2`.
fn function(text: &str) -> String {
    let get = |key: &str| text.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix(':'));
    let has = |key| text.split(' ').any(|word| word == key);
    let from = get("from").unwrap_or("default");
    let (name, to) = (text.split(' ').next().unwrap(), get("to").unwrap_or(from));
    let output = |key, kind| {
        get(key).map(|name| format!("<outputs><gpu:output><messageName>{name}</messageName><gpu:type>{kind}_message</gpu:type></gpu:output></outputs>"))
    };
    let sides = |parts: &[&str]| {
        format!(
            "<lhs><agentVariable>{}</agentVariable></lhs><operator>{}</operator><rhs><value>{}</value></rhs>",
            parts[0], parts[1], parts[2]
        )
    };
    let parts = [
        get("in").map(|name| format!("<inputs><gpu:input><messageName>{name}</messageName></gpu:input></inputs>")),
        output("out", "single"),
        output("maybe", "optional"),
        get("child").and_then(|child| child.split_once('.')).map(|(kind, state)| {
            format!("<xagentOutputs><gpu:xagentOutput><xagentName>{kind}</xagentName><state>{state}</state></gpu:xagentOutput></xagentOutputs>")
        }),
        get("if").map(|test| format!("<condition>{}</condition>", sides(&test.split('/').collect::<Vec<_>>()))),
        get("all").map(|test| test.split('/').collect::<Vec<_>>()).map(|parts| {
            let (test, wanted, limit) = (sides(&parts), parts[3], parts[4]);
            format!("<gpu:globalCondition>{test}<gpu:maxItterations>{limit}</gpu:maxItterations><gpu:mustEvaluateTo>{wanted}</gpu:mustEvaluateTo></gpu:globalCondition>")
        }),
    ];
    let (parts, dies, random) = (parts.into_iter().flatten().collect::<String>(), has("dies"), has("random"));
    format!(
        "<gpu:function><name>{name}</name><currentState>{from}</currentState><nextState>{to}</nextState>{parts}\
         <gpu:reallocate>{dies}</gpu:reallocate><gpu:RNG>{random}</gpu:RNG></gpu:function>\n"
    )
}

pub const BRUTE: &str = "<gpu:partitioningNone/>";

pub fn spatial(radius: f64, bounds: [(f64, f64); 3]) -> String {
    let axis = |(axis, (low, high))| {
        format!("<gpu:{axis}min>{low}</gpu:{axis}min><gpu:{axis}max>{high}</gpu:{axis}max>")
    };
    let axes: String = ["x", "y", "z"].into_iter().zip(bounds).map(axis).collect();
    format!("<gpu:partitioningSpatial><gpu:radius>{radius}</gpu:radius>{axes}</gpu:partitioningSpatial>")
}

pub fn discrete(radius: u32) -> String {
    format!("<gpu:partitioningDiscrete><gpu:radius>{radius}</gpu:radius></gpu:partitioningDiscrete>")
}

#[derive(Clone, Default)]
pub struct Xmml {
    constants: String,
    environment: String,
    agents: String,
    messages: String,
    layers: String,
}

impl Xmml {
    pub fn constants(self, list: &str) -> Self {
        Self { constants: variables(list), ..self }
    }

    /// `phase` is `init`, `step` or `exit`.
    pub fn host(self, phase: &str, name: &str) -> Self {
        self.environment(&format!("<gpu:{phase}Functions><gpu:{phase}Function><gpu:name>{name}</gpu:name></gpu:{phase}Function></gpu:{phase}Functions>"))
    }

    pub fn environment(mut self, xml: &str) -> Self {
        self.environment += xml;
        self
    }

    /// `head` is like `name continuous 100 first-state other-state`.
    pub fn agent(mut self, head: &str, memory: &str, functions: &[&str]) -> Self {
        let [name, kind, size, states @ ..] = &head.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{head}")
        };
        let (memory, functions) =
            (variables(memory), functions.iter().map(|text| function(text)).collect::<String>());
        let (initial, states) = (
            states[0],
            states
                .iter()
                .map(|name| format!("<gpu:state><name>{name}</name></gpu:state>"))
                .collect::<String>(),
        );
        self.agents += &format!(
            "<gpu:xagent><name>{name}</name><memory>\n{memory}</memory><functions>\n{functions}</functions>\n\
             <states>{states}<initialState>{initial}</initialState></states>\n<gpu:type>{kind}</gpu:type><gpu:bufferSize>{size}</gpu:bufferSize></gpu:xagent>\n"
        );
        self
    }

    pub fn message(mut self, name: &str, list: &str, partitioning: &str, size: u32) -> Self {
        let list = variables(list);
        self.messages += &format!(
            "<gpu:message><name>{name}</name><variables>\n{list}</variables>\n{partitioning}\n<gpu:bufferSize>{size}</gpu:bufferSize></gpu:message>\n"
        );
        self
    }

    /// One function in each.
    pub fn layers(self, names: &str) -> Self {
        let layer =
            |name| format!("<layer><gpu:layerFunction><name>{name}</name></gpu:layerFunction></layer>\n");
        Self { layers: names.split(' ').map(layer).collect(), ..self }
    }

    /// As `model.xml`, with `code` as its function file.
    pub fn with(&self, code: &str) -> Scratch {
        let Self { constants, environment, agents, messages, layers } = self;
        let scratch = Scratch::with(format!(
            "<gpu:xmodel xmlns:gpu='http://www.dcs.shef.ac.uk/~paul/XMMLGPU' xmlns='http://www.dcs.shef.ac.uk/~paul/XMML'>\n\
             <name>test</name><gpu:environment><gpu:constants>\n{constants}</gpu:constants>\n\
             <gpu:functionFiles><file>functions.c</file></gpu:functionFiles>\n{environment}</gpu:environment>\n\
             <xagents>{agents}</xagents><messages>{messages}</messages><layers>\n{layers}</layers></gpu:xmodel>\n"
        ));
        scratch.write("functions.c", code);
        scratch
    }
}
