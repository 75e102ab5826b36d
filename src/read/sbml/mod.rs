//! SBML Levels 1 to 3.
//!
//! Everything with an id is declared first, so that formulas may mention what comes later in the
//! file. Faults are collected and reading goes on, so that all are reported together.

mod annotations;
mod attributes;
mod checks;
mod comp;
mod declare;
mod dimensions;
mod events;
mod infix;
mod mathml;
mod operators;
mod reactions;
mod resolve;
mod rules;
mod scope;
mod syntax;
mod units;

use std::collections::{HashMap, HashSet};

use super::xml::{self, Document, Node};
use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span};
use crate::model::expr::Var;
use crate::model::reactions::Network;
pub use comp::import;
use comp::{Composition, Place};
pub use dimensions::check as check_units;
use scope::{Factor, Meaning, Namespace, Symbol};

struct Reader<'c> {
    whole: &'c Composition<'c>,
    /// The instance being read, and the level of its file.
    instance: usize,
    level: u32,
    network: Network,
    /// The ids of each instance.
    namespaces: Vec<Namespace>,
    /// What the elements of a model with submodels have become.
    declared: HashMap<Place, Meaning>,
    /// How replaced elements convert to their successors.
    factors: HashMap<Place, Factor>,
    /// The names given to elements of submodels.
    qualified_names: HashSet<String>,
    /// Compartments with no dimensions.
    points: HashSet<Var>,
    /// The rule that sets each variable.
    ruled: HashMap<Var, Span>,
    /// The initial assignment to each variable.
    assigned: HashMap<Var, Span>,
    /// Formula nodes made so far, held against the limit on expanding function definitions.
    nodes: usize,
    findings: Findings,
}

/// `documents` are the parsed files of `source`.
pub fn read(source: &Source, documents: &[Document]) -> Result<(Network, Vec<Diagnostic>)> {
    let whole = Composition::of(source, documents)?;
    let (level, version) = level_and_version(documents[0].root())?;
    let model = whole.instances[0].definition.model;
    let text_of = |name| xml::attribute(model, name).map(|found| found.0.to_owned());
    let mut reader = Reader {
        whole: &whole,
        instance: 0,
        level,
        network: Network {
            title: text_of("name").or(text_of("id")).unwrap_or_default(),
            format: format!("SBML Level {level} Version {version}"),
            ..Network::default()
        },
        namespaces: whole.instances.iter().map(|_| Namespace::default()).collect(),
        declared: HashMap::new(),
        factors: HashMap::new(),
        qualified_names: HashSet::new(),
        points: HashSet::new(),
        ruled: HashMap::new(),
        assigned: HashMap::new(),
        nodes: 0,
        findings: Findings::default(),
    };
    reader.for_each_model(Reader::check_elements);
    reader.for_each_model(Reader::declare_values);
    reader.for_each_model(|reader, _| reader.read_conversions());
    reader.for_each_model(Reader::declare_all_species);
    let mut reactions = Vec::new();
    reader.for_each_model(|reader, model| reactions.push(reader.declare_reactions(model)));
    reader.for_each_model(Reader::declare_functions);
    reader.for_each_model(Reader::declare_events);

    reader.for_each_model(Reader::check_functions);
    let mut reactions = reactions.into_iter();
    reader.for_each_model(|reader, _| reader.read_reactions(reactions.next().unwrap_or_default()));
    reader.for_each_model(Reader::read_rules);
    reader.for_each_model(Reader::read_initial_assignments);
    reader.for_each_model(Reader::read_events);
    reader.for_each_model(Reader::read_constraints);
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
        let uses = |node: roxmltree::Node| {
            node.tag_name().namespace() == Some(namespace)
                || node.attributes().any(|a| a.namespace() == Some(namespace))
        };
        let is_used = root.descendants().skip(1).any(uses);
        if is_used
            && (required || package == "fbc")
            && !matches!(package, "l3v2extendedmath" | "distrib" | "comp")
        {
            findings.push(
                Diagnostic::error(format!("the SBML package `{package}` is not supported"))
                    .label(root.span(attribute.range()), "the model's meaning depends on it"),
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
    // A model definition belongs to the `comp` package, but what it holds does not.
    let core =
        if xml::name(parent) == "modelDefinition" { parent.document().root_element() } else { *parent };
    xml::elements(parent).filter(move |&node| {
        node.tag_name().namespace() == core.tag_name().namespace()
            && !matches!(xml::name(node), "notes" | "annotation" | "annotations")
    })
}
