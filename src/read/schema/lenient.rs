//! Compares a document with its schemas as a program would that looks its elements up by name. To such a program the
//! order of elements does not matter, and what it does not look for does no harm.

use super::declarations::{Element, Particle, Schema, Type};
use super::{MAX_ERRORS, Validator, XSI, name_of, with_schema};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::read::xml::{self, Node};

/// A breach of the schemas after which the document can still be read.
pub enum Departure<'a, 'i> {
    /// An element that its parent does not take, with the namespace and name of each that it does.
    Unknown(Node<'a, 'i>, Vec<(String, String)>),
    /// One more element of a kind of which its parent takes one.
    Surplus(Node<'a, 'i>),
    /// An element that belongs before this earlier sibling.
    Misplaced(Node<'a, 'i>, Node<'a, 'i>),
    /// An attribute that is not declared.
    Attribute(Span),
    /// Text among elements.
    Text(Span),
}

/// The errors, which are missing elements and wrong values, and the departures. It is for schemas that declare no
/// attributes.
pub fn survey<'a, 'i>(
    root: Node<'a, 'i>,
    schemas: &[(&str, &str)],
) -> Result<(Vec<Diagnostic>, Vec<Departure<'a, 'i>>)> {
    let mut departures = Vec::new();
    let errors = with_schema(schemas, &mut |validator| {
        if let Some(declaration) = validator.root_declaration(root).filter(|found| !found.is_abstract) {
            element(validator, root, declaration, &mut departures);
        }
    })?;
    Ok((errors, departures))
}

fn element<'a, 'i>(
    validator: &mut Validator,
    node: Node<'a, 'i>,
    declaration: &Element,
    departures: &mut Vec<Departure<'a, 'i>>,
) {
    if validator.errors.len() >= MAX_ERRORS {
        return;
    }
    let attributes = node.attributes().filter(|attribute| attribute.namespace() != Some(XSI));
    departures.extend(attributes.map(|attribute| Departure::Attribute(node.span(attribute.range()))));
    let (text, span) = xml::text(node);
    let schema = validator.schema;
    let particles = match &declaration.kind {
        &Type::Complex(index) => {
            departures.extend((!text.is_empty()).then_some(Departure::Text(span)));
            &schema.complex_types[index].particles[..]
        }
        Type::Simple(simple) => {
            if let Err(message) = simple.check(&text) {
                validator.error(if text.is_empty() { xml::tag(node) } else { span }, message);
            }
            &[]
        }
    };
    let (mut counts, mut furthest) = (vec![0; particles.len()], None);
    for child in xml::elements(node) {
        let mut places = particles.iter().enumerate();
        let found = places.find_map(|(place, particle)| {
            Some((place, particle.elements.iter().find(|element| element.name == name_of(child))?))
        });
        let Some((place, declaration)) = found else {
            let known = particles.iter().flat_map(|particle| &particle.elements);
            let known = known.map(|element| (element.name.0.to_owned(), element.name.1.to_owned()));
            departures.push(Departure::Unknown(child, known.collect()));
            continue;
        };
        counts[place] += 1;
        let is_surplus = counts[place] > particles[place].max_occurs;
        if is_surplus && !is_list(schema, declaration) {
            departures.push(Departure::Surplus(child));
            continue;
        }
        match furthest {
            Some((other_place, other)) if place < other_place || is_surplus => {
                departures.push(Departure::Misplaced(child, other));
            }
            _ => furthest = Some((place, child)),
        }
        element(validator, child, declaration, departures);
    }
    for (particle, _) in particles.iter().zip(counts).filter(|(particle, count)| *count < particle.min_occurs)
    {
        let names: Vec<_> =
            particle.elements.iter().map(|one| written(node, one.name.0, one.name.1)).collect();
        validator.error(xml::tag(node), format!("{} lacks {}", as_written(node), names.join(" or ")));
    }
}

/// Whether an element holds any number of one kind of child, so that a second such element only adds to them.
fn is_list(schema: &Schema, declaration: &Element) -> bool {
    let Type::Complex(index) = declaration.kind else { return false };
    matches!(schema.complex_types[index].particles[..], [Particle { max_occurs: usize::MAX, .. }])
}

/// An element's tag as it must be written inside `parent`, such as `<gpu:name>`.
pub fn written(parent: Node, namespace: &str, name: &str) -> String {
    match parent.lookup_prefix(namespace).filter(|_| parent.default_namespace() != Some(namespace)) {
        Some(prefix) => format!("<{prefix}:{name}>"),
        None => format!("<{name}>"),
    }
}

pub fn as_written(node: Node) -> String {
    let (namespace, name) = name_of(node);
    written(node, namespace, &name.chars().take(100).collect::<String>())
}
