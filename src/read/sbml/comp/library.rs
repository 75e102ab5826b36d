//! An index of the models that a set of files defines, and of the elements in each that can be referred to.

use std::collections::HashMap;
use std::rc::Rc;

use super::super::{core_children, level_and_version, packages};
use super::{files, in_package, is_comp, items, required};
use crate::diagnostic::{Diagnostic, Result, Source, Span, list_names};
use crate::read::xml::{self, Document, Node};

/// A `<model>` or a `<modelDefinition>`.
pub struct Definition<'a> {
    pub model: Node<'a, 'a>,
    pub level: u32,
    pub file: usize,
    /// Elements by the attribute that refers to them, such as `idRef`, and its value.
    pub targets: HashMap<(&'static str, &'a str), Node<'a, 'a>>,
    /// The model's `<replacedElement>`s and then its `<replacedBy>`s, each paired with its parent element,
    /// which is first in the pair.
    pub replacements: Vec<(Node<'a, 'a>, Node<'a, 'a>)>,
}

struct File<'a> {
    source: &'a Source,
    root: Node<'a, 'a>,
    level: u32,
    /// Models, model definitions and external model definitions by id.
    models: HashMap<&'a str, Node<'a, 'a>>,
}

pub struct Library<'a> {
    files: Vec<File<'a>>,
    /// The definitions indexed so far, by the span of their start tag.
    indexed: HashMap<Span, Rc<Definition<'a>>>,
}

impl<'a> Library<'a> {
    pub fn new(source: &'a Source, documents: &'a [Document<'a>]) -> Result<Self> {
        let mut files = Vec::new();
        for (source, root) in source.files().zip(documents.iter().map(Document::root)) {
            let level = level_and_version(root)?.0;
            packages::refuse_unsupported(root)?;
            check_elements(root)?;
            let mut models = HashMap::new();
            let defined =
                items(root, "listOfModelDefinitions").chain(items(root, "listOfExternalModelDefinitions"));
            for node in xml::child(root, "model").into_iter().chain(defined) {
                let Some((id, span)) = id_of(node, level) else { continue };
                if let Some(first) = models.insert(id, node) {
                    return Err(super::super::declare::duplicate(id, span, xml::tag(first)).into());
                }
            }
            files.push(File { source, root, level, models });
        }
        Ok(Self { files, indexed: HashMap::new() })
    }

    pub fn main(&mut self) -> Result<Rc<Definition<'a>>, Diagnostic> {
        self.definition(0, self.main_of(0)?)
    }

    fn main_of(&self, file: usize) -> Result<Node<'a, 'a>, Diagnostic> {
        let root = self.files[file].root;
        xml::child(root, "model")
            .ok_or_else(|| Diagnostic::error("this SBML file holds no <model>").at(xml::tag(root)))
    }

    /// The model that a submodel in `file` instantiates.
    pub fn model_of(&mut self, submodel: Node, mut file: usize) -> Result<Rc<Definition<'a>>, Diagnostic> {
        let mut model = self.named(file, required(submodel, "modelRef")?)?;
        for _ in 0..super::MAX_NESTING {
            if !is_comp(model, "externalModelDefinition") {
                return self.definition(file, model);
            }
            let (path, span) = files::path_of(model, self.files[file].source)?;
            file = (self.files.iter().position(|file| file.source.path == path))
                .ok_or_else(|| Diagnostic::error(format!("{path} has not been loaded")).at(span))?;
            model = match xml::attribute(model, "modelRef") {
                Some(reference) => self.named(file, reference)?,
                None => self.main_of(file)?,
            };
        }
        let limit = super::MAX_NESTING;
        let message = format!("external model definitions form a cycle, or a chain of more than {limit}");
        Err(Diagnostic::error(message).at(xml::tag(model)))
    }

    fn named(&self, file: usize, (id, span): (&str, Span)) -> Result<Node<'a, 'a>, Diagnostic> {
        let File { source, models, .. } = &self.files[file];
        models.get(id).copied().ok_or_else(|| {
            let error = Diagnostic::error(format!("{} defines no model `{id}`", source.name)).at(span);
            let mut known: Vec<_> = models.keys().collect();
            known.sort();
            let error = error.suggest(id, &known);
            if known.is_empty() { error } else { error.help(format!("it defines {}", list_names(known))) }
        })
    }

    fn definition(&mut self, file: usize, model: Node<'a, 'a>) -> Result<Rc<Definition<'a>>, Diagnostic> {
        if let Some(known) = self.indexed.get(&xml::tag(model)) {
            return Ok(known.clone());
        }
        let level = self.files[file].level;
        let mut found = Definition { model, level, file, targets: HashMap::new(), replacements: Vec::new() };
        found.index(model)?;
        tiny_sort::stable::sort_by_key(&mut found.replacements, |&(_, link)| is_comp(link, "replacedBy"));
        Ok(self.indexed.entry(xml::tag(model)).or_insert(Rc::new(found)).clone())
    }
}

impl<'a> Definition<'a> {
    fn index(&mut self, parent: Node<'a, 'a>) -> Result<(), Diagnostic> {
        let links = items(parent, "listOfReplacedElements")
            .chain(xml::elements(parent).filter(|&node| is_comp(node, "replacedBy")));
        self.replacements.extend(links.map(|link| (parent, link)));
        for node in core_children(parent).chain(xml::elements(parent).filter(|&node| in_package(node))) {
            if let Some((metaid, _)) = xml::attribute(node, "metaid") {
                self.targets.insert(("metaIdRef", metaid), node);
            }
            let kind = match xml::name(node) {
                "math" | "message" => continue,
                "port" => Some("portRef"),
                "unitDefinition" => Some("unitRef"),
                _ => (!is_local(node)).then_some("idRef"),
            };
            if let (Some(kind), Some((id, span))) = (kind, id_of(node, self.level)) {
                let first = *self.targets.entry((kind, id)).or_insert(node);
                // Other ids are checked as they are declared.
                if first != node && (in_package(first) || in_package(node)) {
                    return Err(super::super::declare::duplicate(id, span, xml::tag(first)));
                }
            }
            self.index(node)?;
        }
        Ok(())
    }
}

pub fn id_of<'a>(node: Node<'a, '_>, level: u32) -> Option<(&'a str, Span)> {
    let is_named = level == 1 && !xml::name(node).ends_with("Rule");
    xml::attribute(node, "id").or_else(|| xml::attribute(node, "name").filter(|_| is_named))
}

/// Whether the element is a parameter of one kinetic law.
pub fn is_local(node: Node) -> bool {
    node.ancestors().nth(2).is_some_and(|owner| owner.tag_name().name() == "kineticLaw")
}

/// Reports misspelt and misplaced elements of the package, which would otherwise be silently ignored.
fn check_elements(parent: Node) -> Result<(), Diagnostic> {
    let outer = xml::name(parent);
    let mut singles = Vec::new();
    for node in xml::elements(parent) {
        let name = xml::name(node);
        let fits = match name {
            "notes" | "annotation" | "math" | "message" => continue,
            "listOfModelDefinitions" | "listOfExternalModelDefinitions" => outer == "sbml",
            "modelDefinition" => outer == "listOfModelDefinitions",
            "externalModelDefinition" => outer == "listOfExternalModelDefinitions",
            "listOfSubmodels" | "listOfPorts" => matches!(outer, "model" | "modelDefinition"),
            "submodel" => outer == "listOfSubmodels",
            "port" => outer == "listOfPorts",
            "listOfDeletions" => outer == "submodel",
            "deletion" => outer == "listOfDeletions",
            "replacedElement" => outer == "listOfReplacedElements",
            "listOfReplacedElements" | "replacedBy" => !matches!(outer, "sbml" | "model" | "modelDefinition"),
            "sBaseRef" | "sbaseRef" => {
                matches!(
                    outer,
                    "port" | "deletion" | "replacedElement" | "replacedBy" | "sBaseRef" | "sbaseRef"
                )
            }
            _ => false,
        };
        let fault = |what| Diagnostic::error(format!("<{name}> {what} <{outer}>")).at(xml::tag(node));
        if in_package(node) && !fits {
            return Err(fault("does not belong in"));
        }
        if !in_package(node) && in_package(parent) && fits {
            return Err(fault("lacks the namespace of").help("give it the same prefix"));
        }
        if matches!(name, "replacedBy" | "sBaseRef" | "sbaseRef") {
            if singles.contains(&name) {
                return Err(fault("stands twice in"));
            }
            singles.push(name);
        }
        check_elements(node)?;
    }
    Ok(())
}
