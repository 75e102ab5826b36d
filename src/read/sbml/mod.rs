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
mod display_names;
mod events;
mod infix;
mod leniency;
mod mathml;
pub(super) mod operators;
mod packages;
mod reactions;
mod resolve;
mod rules;
mod scope;
mod syntax;
mod units;
mod vocabulary;

use std::collections::{HashMap, HashSet};

use super::Settings;
use super::xml::{self, Document, Node};
use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span};
use crate::model::expr::Var;
use crate::model::reactions::Network;
use comp::{Composition, ElementRef};
pub use comp::{import, import_with};
pub use dimensions::{check as check_units, declared_units, unit_kinds};
pub use display_names::display_names;
use scope::{Binding, Factor, Namespace, Symbol};

struct Reader<'c> {
    composition: &'c Composition<'c>,
    settings: &'c Settings,
    /// The instance being read, and the level of its file.
    instance: usize,
    level: u32,
    network: Network,
    /// The ids of each instance.
    namespaces: Vec<Namespace>,
    /// The binding of each declared element. It is filled only in a model with submodels.
    declared: HashMap<ElementRef, Binding>,
    /// The conversion factor from each replaced element to its final replacement.
    factors: HashMap<ElementRef, Factor>,
    /// The names given to elements of submodels.
    qualified_names: HashSet<String>,
    /// Compartments with no dimensions and no size, whose species have no concentration.
    zero_dimensional: HashSet<Var>,
    /// The rule that sets each variable.
    rule_spans: HashMap<Var, Span>,
    /// The initial assignment to each variable.
    assigned: HashMap<Var, Span>,
    /// Variables that are declared constant, although a rule or an event changes them.
    wrongly_constant: Vec<Var>,
    /// The messages of the errors that have been tolerated, so that each gives only one warning.
    tolerated: HashSet<String>,
    /// Formula nodes made so far, counted against the limit on expanding function definitions.
    nodes: usize,
    findings: Findings,
}

/// `documents` are the parsed files of `source`.
pub fn read(
    source: &Source,
    documents: &[Document],
    settings: &Settings,
) -> Result<(Network, Vec<Diagnostic>)> {
    let composition = Composition::of(source, documents)?;
    let (level, version) = level_and_version(documents[0].root())?;
    let model = composition.instances[0].definition.model;
    let text_of = |name| xml::attribute(model, name).map(|found| found.0.to_owned());
    let mut reader = Reader {
        composition: &composition,
        settings,
        instance: 0,
        level,
        network: Network {
            title: text_of("name").or(text_of("id")).unwrap_or_default(),
            format: format!("SBML Level {level} Version {version}"),
            ..Network::default()
        },
        namespaces: composition.instances.iter().map(|_| Namespace::default()).collect(),
        declared: HashMap::new(),
        factors: HashMap::new(),
        qualified_names: HashSet::new(),
        zero_dimensional: HashSet::new(),
        rule_spans: HashMap::new(),
        assigned: HashMap::new(),
        wrongly_constant: Vec::new(),
        tolerated: HashSet::new(),
        nodes: 0,
        findings: Findings::default(),
    };
    reader.for_each_model(Reader::check_elements);
    reader.for_each_model(Reader::declare_values);
    reader.for_each_model(|reader, _| reader.read_conversions());
    reader.for_each_model(Reader::find_sized_zero_dimensional);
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
    dimensions::warn_of_unconverted(&composition, &mut reader.findings);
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
