//! SBML Levels 1 to 3.
//!
//! Everything with an id is declared first, so that formulas may mention what comes later in the
//! file. Faults are collected and reading goes on, so that all are reported together.

mod attributes;
mod checks;
mod declare;
mod events;
mod infix;
mod mathml;
mod operators;
mod reactions;
mod resolve;
mod rules;
mod syntax;
mod units;

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::Node;

use super::xml;
use crate::diagnostic::{Diagnostic, Findings, Result, Span};
use crate::model::expr::Var;
use crate::model::reactions::Network;

/// What an id stands for.
#[derive(Clone)]
enum Symbol {
    Variable(Var),
    /// An index into the network's species.
    Species(usize),
    Function(Rc<syntax::Lambda>),
    /// Something with no value, named by its noun.
    Other(&'static str),
}

struct Reader {
    level: u32,
    network: Network,
    symbols: HashMap<String, (Symbol, Span)>,
    /// For each id, a reaction that has a local parameter of that id, and the parameter's place.
    local_parameters: HashMap<String, (String, Span)>,
    /// The rule that sets each variable.
    ruled: HashMap<Var, Span>,
    /// Formula nodes made so far, held against the limit on expanding function definitions.
    nodes: usize,
    findings: Findings,
}

pub fn read(root: Node) -> Result<(Network, Vec<Diagnostic>)> {
    let (level, version) = level_and_version(root)?;
    refuse_packages(root)?;
    let model = xml::child(root, "model")
        .ok_or_else(|| Diagnostic::error("this SBML file holds no <model>").at(xml::tag(root)))?;
    let text_of = |name| xml::attribute(model, name).map(|found| found.0.to_owned());
    let mut reader = Reader {
        level,
        network: Network {
            title: text_of("name").or(text_of("id")).unwrap_or_default(),
            format: format!("SBML Level {level} Version {version}"),
            ..Network::default()
        },
        symbols: HashMap::new(),
        local_parameters: HashMap::new(),
        ruled: HashMap::new(),
        nodes: 0,
        findings: Findings::default(),
    };
    reader.check_elements(model);
    reader.declare_quantities(model);
    let reactions = reader.declare_reactions(model);
    reader.declare_functions(model);
    reader.declare_events(model);

    reader.check_functions(model);
    reader.read_reactions(reactions);
    reader.read_rules(model);
    reader.read_initial_assignments(model);
    reader.read_events(model);
    reader.read_constraints(model);
    reader.check_network();
    Ok((reader.network, reader.findings.finish()?))
}

fn level_and_version(root: Node) -> Result<(u32, u32)> {
    let number = |name| xml::attribute(root, name).and_then(|found| found.0.parse().ok());
    match (number("level"), number("version")) {
        (Some(level @ (1 | 3)), Some(version @ 1..=2)) | (Some(level @ 2), Some(version @ 1..=5)) => {
            Ok((level, version))
        }
        _ => Err(Diagnostic::error("<sbml> names no known level and version")
            .at(xml::tag(root))
            .help("known are Level 1 Versions 1 and 2, Level 2 Versions 1 to 5, and Level 3 Versions 1 and 2")
            .into()),
    }
}

/// Refuses Level 3 packages that change what a model means. Others, such as `layout`, are passed over.
fn refuse_packages(root: Node) -> Result<()> {
    let mut findings = Findings::default();
    for attribute in root.attributes().filter(|a| a.name() == "required") {
        let Some(namespace) = attribute.namespace() else { continue };
        let package = namespace.rsplit('/').nth(1).unwrap_or(namespace);
        let required = matches!(attribute.value().trim(), "true" | "1");
        // Editors declare packages that the model never uses.
        let uses = |node: Node| {
            node.tag_name().namespace() == Some(namespace)
                || node.attributes().any(|a| a.namespace() == Some(namespace))
        };
        let is_used = root.descendants().skip(1).any(uses);
        if is_used && (required || package == "fbc") && !matches!(package, "l3v2extendedmath" | "distrib") {
            findings.push(
                Diagnostic::error(format!("the SBML package `{package}` is not supported"))
                    .label(attribute.range().into(), "the model's meaning depends on it"),
            );
        }
    }
    findings.finish().map(drop)
}

/// The SBML elements in the list called `list`, without notes and elements of packages.
fn items<'a, 'i>(parent: Node<'a, 'i>, list: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    core_children(parent).filter(move |&node| xml::name(node) == list).flat_map(core_children)
}

fn core_children<'a, 'i>(parent: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    xml::elements(parent).filter(move |&node| {
        node.tag_name().namespace() == parent.tag_name().namespace()
            && !matches!(xml::name(node), "notes" | "annotation" | "annotations")
    })
}
