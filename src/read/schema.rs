//! Validates XML against the schemas in `schemas/`.

use std::cell::RefCell;

use xsd_schema::namespace::context::NamespaceContextSnapshot;
use xsd_schema::validation::{
    SchemaValidator, ValidationError, ValidationFlags, ValidationRuntime, ValidationSink, ValidationWarning,
};
use xsd_schema::{SchemaSet, parse_schema_only, process_loaded_schemas};

use super::xml::{self, Node};
use crate::diagnostic::{Context, Diagnostic, Findings, Result, Span};

/// Validation stops after this many faults.
const MOST_FAULTS: usize = 50;
const INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// `schemas` holds file names and texts. Each fault is shown at the element or attribute it is about.
pub fn validate(root: Node, schemas: &[(&str, &str)]) -> Result<()> {
    let mut set = SchemaSet::new();
    for (name, text) in schemas {
        parse_schema_only(text.as_bytes(), name, &mut set)
            .context(|| format!("cannot read the schema {name}"))?;
    }
    process_loaded_schemas(&mut set).context(|| "cannot compile the schemas".to_owned())?;
    let validator = SchemaValidator::new(&set, ValidationFlags::empty());
    let complaints = RefCell::default();
    let mut walk =
        Walk { runtime: validator.start_run(Sink(&complaints)), complaints: &complaints, faults: Vec::new() };
    walk.visit(root);
    if walk.faults.is_empty() {
        let _ = walk.runtime.end_validation();
        walk.blame(xml::tag(root));
    }
    let mut findings = Findings::default();
    let names: Vec<_> = schemas.iter().map(|schema| schema.0).collect();
    for fault in walk.faults {
        findings.push(
            fault.help(format!("Cytoforge's schemas/{} says what may stand here", names.join(" with "))),
        );
    }
    findings.finish().map(drop)
}

struct Sink<'a>(&'a RefCell<Vec<String>>);

impl ValidationSink for Sink<'_> {
    fn on_error(&mut self, error: ValidationError) {
        self.0.borrow_mut().push(error.message);
    }

    fn on_warning(&mut self, _: ValidationWarning) {}
}

struct Walk<'a> {
    runtime: ValidationRuntime<'a, Sink<'a>>,
    complaints: &'a RefCell<Vec<String>>,
    faults: Vec<Diagnostic>,
}

impl Walk<'_> {
    fn visit(&mut self, node: Node) {
        let namespace = node.tag_name().namespace().unwrap_or_default();
        self.runtime.validate_element(
            xml::name(node),
            namespace,
            None,
            None,
            &NamespaceContextSnapshot::default(),
        );
        self.blame(xml::tag(node));
        for attribute in node.attributes().filter(|attribute| attribute.namespace() != Some(INSTANCE)) {
            self.runtime.validate_attribute(
                attribute.name(),
                attribute.namespace().unwrap_or_default(),
                attribute.value(),
            );
            self.blame(node.span(attribute.range()));
        }
        self.runtime.validate_end_of_attributes();
        self.blame(xml::tag(node));
        let (text, span) = xml::text(node);
        if !text.is_empty() {
            self.runtime.validate_text(&text);
            self.blame(span);
        }
        for child in xml::elements(node) {
            if self.faults.len() >= MOST_FAULTS {
                return;
            }
            self.visit(child);
        }
        self.runtime.validate_end_element();
        self.blame(if text.is_empty() { xml::tag(node) } else { span });
    }

    /// Puts what the validator has just said at `span`.
    fn blame(&mut self, span: Span) {
        let first = self.complaints.take().into_iter().next();
        let shorten = |message: String| message.chars().take(400).collect::<String>();
        self.faults.extend(first.map(|message| Diagnostic::error(shorten(message)).at(span)));
    }
}
