//! XMML, the model files of FLAME GPU 1, with their state files and graphs.

mod agents;
mod code;
mod fields;
pub mod graph;
mod includes;
mod layers;
mod leniency;
mod messages;
pub mod state;
mod state_csv;
mod state_xml;
mod unsupported;

use std::path::PathBuf;

use self::fields::{Names, items, name_of, text_of, variables, whole};
use self::leniency::Leniency;
use super::xml::{self, Node};
use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span};
use crate::files::log::FileLog;
use crate::model::agents::cpp::{self, Code};
use crate::model::agents::{AgentModel, Graph, GraphPart};

pub fn recognises(text: &str) -> bool {
    text.trim_start().starts_with('<') && xml::root_name(text).is_some_and(|name| name == "xmodel")
}

/// Loads the function files and their headers.
pub fn import(source: &mut Source, folders: &[PathBuf], log: &FileLog) -> Result<()> {
    let files: Vec<_> = function_files(xml::parse(source)?.root()).into_iter().map(|file| file.0).collect();
    includes::import(source, &files, folders, log)
}

fn function_files(root: Node) -> Vec<(String, Span)> {
    let files = xml::child(root, "environment").into_iter().flat_map(|node| items(node, "functionFiles"));
    let files = files.filter(|&file| xml::name(file) == "file");
    files.map(xml::text).map(|(name, span)| (cpp::join("", &name), span)).collect()
}

pub(super) fn read(source: &Source, is_strict: bool) -> Result<(AgentModel, Vec<Diagnostic>)> {
    let (leniency, mut findings) = (Leniency { is_strict }, Findings::default());
    let cleaned = leniency.validate(source, &mut findings)?;
    if findings.has_errors() {
        return findings.finish().map(|warnings| (AgentModel::default(), warnings));
    }
    let document = xml::parse(&cleaned)?;
    let root = document.root();
    let environment = xml::child(root, "environment").unwrap_or(root);
    let mut host = |kind: &str| {
        items(environment, &format!("{kind}Functions"))
            .into_iter()
            .map(|node| name_of(node, &mut findings))
            .collect()
    };
    let (init, step, exit) = (host("init"), host("step"), host("exit"));
    let name = text_of(root, "name").0;
    let mut model =
        AgentModel { name, function_files: function_files(root), init, step, exit, ..AgentModel::default() };
    model.constants = variables(environment, "constants", "constant", &mut findings);
    let mut names = Names::new("graph");
    model.graphs =
        items(environment, "graphs").into_iter().map(|node| graph(node, &mut names, &mut findings)).collect();
    model.messages = messages::read(root, &model.graphs, &mut findings);
    agents::read(root, &mut model, &mut findings);
    if !findings.has_errors() {
        layers::read(root, &mut model, leniency, &mut findings);
        code::check(&Code::of(source), &model, leniency, &mut findings);
    }
    Ok((model, findings.finish()?))
}

fn graph(node: Node, names: &mut Names, findings: &mut Findings) -> Graph {
    let (name, span) = names.declare(node, findings);
    let mut part = |tag: &str, needed: &[&str]| {
        let part = xml::child(node, tag).unwrap_or(node);
        let variables = variables(part, "variables", "variable", findings);
        for needed in needed {
            if !variables.iter().any(|v| v.name == *needed && v.is_number() && !v.kind.scalar.is_real()) {
                let error = Diagnostic::error(format!(
                    "the graph `{name}` has no whole number `{needed}` for each {tag}"
                ));
                findings.push(error.at(xml::tag(part)).help("declare it as an `unsigned int`"));
            }
        }
        let capacity = whole(part, "bufferSize", fields::MOST_ITEMS, findings);
        fields::check_size(&variables, capacity, fields::MOST_GRAPH_BYTES, xml::tag(part), findings);
        GraphPart { variables, capacity }
    };
    let (vertices, edges) = (part("vertex", &["id"]), part("edge", &["id", "source", "destination"]));
    let file = items(node, "loadFromFile").first().map(|&file| xml::text(file).0);
    Graph { name, file, vertices, edges, span }
}
