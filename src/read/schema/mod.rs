//! Validates XML against the XSD files in `schemas/`.

mod declarations;
pub mod lenient;
mod values;

use self::declarations::{ComplexType, Element, Name, Particle, Schema, Type};
use super::xml::{self, Node};
use crate::diagnostic::{Context, Diagnostic, Findings, Result, Span};

/// Validation stops after this many errors.
const MAX_ERRORS: usize = 50;
/// Messages quote the offending value, which may be of any length.
const MAX_MESSAGE_CHARS: usize = 400;
/// The namespace of `xsi:schemaLocation` and its like, which any element may carry.
const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// `schemas` holds each XSD file's name and text. An error points at the element, attribute or text that is wrong.
pub fn validate(root: Node, schemas: &[(&str, &str)]) -> Result<()> {
    let errors = with_schema(schemas, &mut |validator| {
        let declaration = validator.root_declaration(root);
        validator.element(root, declaration);
    })?;
    let mut findings = Findings::default();
    errors.into_iter().for_each(|error| findings.push(error));
    findings.finish().map(drop)
}

/// Reads the XSD files, and returns the errors that `check` finds with them.
fn with_schema(schemas: &[(&str, &str)], check: &mut dyn FnMut(&mut Validator)) -> Result<Vec<Diagnostic>> {
    let names = schemas.iter().map(|schema| schema.0).collect::<Vec<_>>().join(" with ");
    let attempt = || format!("cannot read schemas/{names}");
    let documents = schemas.iter().map(|schema| roxmltree::Document::parse(schema.1));
    let documents = documents.collect::<Result<Vec<_>, _>>().context(attempt)?;
    let schema = Schema::new(&documents).context(attempt)?;

    let mut validator = Validator { schema: &schema, errors: Vec::new() };
    check(&mut validator);
    let help = format!("Cytoforge's schemas/{names} says what may stand here");
    Ok(validator.errors.into_iter().map(|error| error.help(&help)).collect())
}

fn name_of<'a>(node: Node<'a, '_>) -> Name<'a> {
    (node.tag_name().namespace().unwrap_or_default(), xml::name(node))
}

struct Validator<'a> {
    schema: &'a Schema<'a>,
    errors: Vec<Diagnostic>,
}

impl<'a> Validator<'a> {
    /// Checks an element's attributes, text and children. If it has no declaration, only its children are checked.
    fn element(&mut self, node: Node, declaration: Option<&'a Element>) {
        let (name, (text, text_span)) = (xml::name(node), xml::text(node));
        let mut position = match declaration.map(|declaration| &declaration.kind) {
            Some(&Type::Complex(index)) => {
                let complex = &self.schema.complex_types[index];
                self.attributes(node, complex);
                if !text.is_empty() {
                    let problem = match complex.particles.is_empty() {
                        true => "has empty content type but text was found",
                        false => "has element-only content but non-whitespace text was found",
                    };
                    self.error(text_span, format!("Element '{name}' {problem}"));
                }
                Some(Position::start(&complex.particles))
            }
            Some(Type::Simple(_)) => {
                for attribute in node.attributes().filter(|attribute| attribute.namespace() != Some(XSI)) {
                    let message =
                        format!("Attribute '{}' is not allowed on a simple-typed element", attribute.name());
                    self.error(node.span(attribute.range()), message);
                }
                Some(Position::start(&[]))
            }
            None => None,
        };
        for child in xml::elements(node) {
            if self.errors.len() >= MAX_ERRORS {
                return;
            }
            let declaration = self.child_declaration(child, position.as_mut());
            self.element(child, declaration);
        }
        let span = if text.is_empty() { xml::tag(node) } else { text_span };
        if position.is_some_and(|position| !position.is_complete()) {
            let problem = "content model is incomplete: expected more child elements";
            self.error(span, format!("Element '{name}' {problem}"));
        }
        if let Some(Element { kind: Type::Simple(simple), .. }) = declaration
            && let Err(message) = simple.check(&text)
        {
            self.error(span, message);
        }
    }

    /// Advances `position` in the parent's content model past `child`. A misplaced child leaves the position as it
    /// is, and is checked against its global declaration if there is one.
    fn child_declaration(
        &mut self,
        child: Node,
        position: Option<&mut Position<'a>>,
    ) -> Option<&'a Element<'a>> {
        let name = name_of(child);
        let Some(position) = position else { return self.global_declaration(child) };
        position.advance(name).or_else(|| {
            self.element_error(child, "is not allowed at this position in the content model");
            self.schema.global(name)
        })
    }

    fn root_declaration(&mut self, root: Node) -> Option<&'a Element<'a>> {
        let declaration = self.global_declaration(root);
        if declaration.is_none() {
            self.element_error(root, "is not declared");
        }
        declaration
    }

    /// The declaration of an element that no content model governs: the root, or the child of an undeclared element.
    fn global_declaration(&mut self, node: Node) -> Option<&'a Element<'a>> {
        let declaration = self.schema.global(name_of(node))?;
        if declaration.is_abstract {
            self.element_error(node, "is abstract and cannot appear in instances");
        }
        Some(declaration)
    }

    fn attributes(&mut self, node: Node, complex: &ComplexType) {
        for attribute in node.attributes().filter(|attribute| attribute.namespace() != Some(XSI)) {
            let name = attribute.name();
            let declared = complex.attributes.iter().find(|declared| declared.name == name);
            let outcome = match declared.filter(|_| attribute.namespace().is_none()) {
                Some(declared) => declared.kind.check(attribute.value()),
                None => Err(format!("Attribute '{name}' is not allowed for this element")),
            };
            if let Err(message) = outcome {
                self.error(node.span(attribute.range()), message);
            }
        }
        let is_present =
            |name| node.attributes().any(|found| (found.namespace(), found.name()) == (None, name));
        let mut required = complex.attributes.iter().filter(|declared| declared.is_required);
        if let Some(missing) = required.find(|declared| !is_present(declared.name)) {
            self.error(xml::tag(node), format!("Required attribute '{}' is missing", missing.name));
        }
    }

    fn element_error(&mut self, node: Node, problem: &str) {
        self.error(xml::tag(node), format!("Element '{}' {problem}", xml::name(node)));
    }

    fn error(&mut self, span: Span, message: String) {
        self.errors
            .push(Diagnostic::error(message.chars().take(MAX_MESSAGE_CHARS).collect::<String>()).at(span));
    }
}

/// How far an element's children have come through its content model.
#[derive(Clone, Copy)]
struct Position<'a> {
    /// The current particle and all that follow it.
    particles: &'a [Particle<'a>],
    /// How many children have matched the current particle.
    matched: usize,
}

impl<'a> Position<'a> {
    fn start(particles: &'a [Particle]) -> Self {
        Self { particles, matched: 0 }
    }

    /// Moves past a child called `name`, and returns its declaration. None if no such child may come next.
    /// XSD forbids ambiguous content models, so the first particle that fits is the right one.
    fn advance(&mut self, name: Name) -> Option<&'a Element<'a>> {
        let mut next = *self;
        loop {
            let (particle, later) = next.particles.split_first()?;
            if next.matched < particle.max_occurs
                && let Some(element) = particle.elements.iter().find(|element| element.name == name)
            {
                *self = Self { matched: next.matched + 1, ..next };
                return Some(element);
            }
            if next.matched < particle.min_occurs {
                return None;
            }
            next = Self::start(later);
        }
    }

    fn is_complete(self) -> bool {
        self.particles.split_first().is_none_or(|(current, later)| {
            self.matched >= current.min_occurs && later.iter().all(|particle| particle.min_occurs == 0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;

    const SCHEMA: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
        <xs:element name="root">
          <xs:complexType><xs:complexContent><xs:extension base="Base">
            <xs:sequence><xs:element ref="shape" maxOccurs="2"/></xs:sequence>
          </xs:extension></xs:complexContent></xs:complexType>
        </xs:element>
        <xs:complexType name="Base">
          <xs:choice minOccurs="0">
            <xs:element name="size" type="xs:positiveInteger"/>
            <xs:element name="note" type="xs:string"/>
          </xs:choice>
        </xs:complexType>
        <xs:element name="shape" type="Shape" abstract="true"/>
        <xs:element name="dot" type="Shape" substitutionGroup="shape"/>
        <xs:complexType name="Shape"><xs:attribute name="on" type="xs:boolean" use="required"/></xs:complexType>
      </xs:schema>"#;

    #[test]
    fn each_error_is_shown_at_its_cause() {
        let cases: [(&str, &[(&str, &str)]); 12] = [
            ("<root><size> 3 </size><dot on='1'/><dot on='0'/></root>", &[]),
            ("<root><note/></root>", &[("<root", "is incomplete")]),
            ("<root><size>0</size><dot on='1'/></root>", &[("0", "out of range")]),
            ("<root><note/><size>1</size><dot on='1'/></root>", &[("<size", "not allowed at this position")]),
            ("<root><dot on='1'/><note/></root>", &[("<note", "not allowed at this position")]),
            (
                "<root><dot on='1'/><dot on='1'/><dot/></root>",
                &[("<dot", "position"), ("<dot", "'on' is missing")],
            ),
            ("<root><shape on='1'/></root>", &[("<root", "is incomplete"), ("<shape", "position")]),
            (
                "<root><dot on='yes' x='1'/></root>",
                &[("on='yes'", "Invalid boolean"), ("x='1'", "not allowed")],
            ),
            ("<root>a<dot on='1'>b</dot></root>", &[("a", "element-only"), ("b", "empty content")]),
            ("<root><note x='1'/><dot on='1'/></root>", &[("x='1'", "simple-typed")]),
            ("<shape on='1'/>", &[("<shape", "is abstract")]),
            ("<root xmlns='other'/>", &[("<root", "is not declared")]),
        ];
        for (text, expected) in cases {
            let source = Source::new("test.xml".to_owned(), text.to_owned());
            let outcome = validate(xml::parse(&source).unwrap().root(), &[("test.xsd", SCHEMA)]);
            let errors = outcome.as_ref().err().map_or(&[][..], |failure| failure.diagnostics());
            assert_eq!(errors.len(), expected.len(), "{text}");
            for (error, (cause, words)) in errors.iter().zip(expected) {
                assert_eq!(&text[source.locate(error.labels[0].0).1], *cause, "{text}");
                assert!(error.message.contains(words), "{text}: {}", error.message);
            }
        }
    }
}
