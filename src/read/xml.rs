//! Parses XML within limits, and finds the places that messages point at.

use std::ops::{Deref, Range};

use quick_xml::events::Event;
use roxmltree::{Error, NodeId, ParsingOptions};

use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::model::markup::Markup;

/// How deep elements, and the formulas made from them, may nest.
pub const MAX_DEPTH: usize = 2000;

/// The most attributes of one element. The parser's time is quadratic in their number.
const MAX_ATTRIBUTES: usize = 1000;

pub struct Document<'i> {
    tree: roxmltree::Document<'i>,
    origin: Origin<'i>,
}

/// Where the bytes of a document lie among a model's files.
#[derive(Clone, Copy)]
enum Origin<'i> {
    /// The document is the file that starts at this position.
    File(usize),
    /// The document is the translation of a file in another language.
    Translation(&'i Markup),
}

/// A node that knows where it lies among a model's files.
#[derive(Clone, Copy)]
pub struct Node<'a, 'i> {
    node: roxmltree::Node<'a, 'i>,
    origin: Origin<'i>,
}

impl PartialEq for Node<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl<'i> Document<'i> {
    pub fn root(&self) -> Node<'_, 'i> {
        Node { node: self.tree.root_element(), origin: self.origin }
    }
}

impl Node<'_, '_> {
    /// Converts a range of bytes in the node's file to a span.
    pub fn span(self, bytes: Range<usize>) -> Span {
        match self.origin {
            Origin::File(start) => shifted(start, bytes),
            Origin::Translation(markup) => markup.origin(bytes.start),
        }
    }

    pub fn in_same_file(self, id: NodeId) -> Self {
        Self { node: self.document().get_node(id).expect("the id is from this file"), ..self }
    }
}

impl<'a, 'i> Deref for Node<'a, 'i> {
    type Target = roxmltree::Node<'a, 'i>;
    fn deref(&self) -> &Self::Target {
        &self.node
    }
}

fn shifted(start: usize, bytes: Range<usize>) -> Span {
    (start + bytes.start..start + bytes.end).into()
}

pub fn parse(source: &Source) -> Result<Document<'_>> {
    check_limits(source)?;
    let options = ParsingOptions { allow_dtd: true, ..Default::default() };
    let start = source.start();
    let parsed = roxmltree::Document::parse_with_options(&source.text, options);
    parsed.map(|tree| Document { tree, origin: Origin::File(start) }).map_err(|error| {
        let text = &source.text;
        let position = error.pos();
        let at = source.offset(position.row as usize, position.col as usize);
        let cut_short = matches!(error, Error::UnclosedRootNode | Error::UnexpectedEndOfStream)
            || !text[at..].contains('>');
        if cut_short {
            let end = text.trim_end().len();
            return Diagnostic::error(format!("{} ends before its XML is complete", source.name))
                .label(shifted(start, end..end), "the file stops here")
                .help("it was probably cut short; download or save it again")
                .into();
        }
        let cause = error.to_string().replace(&format!(" at {position}"), "");
        Diagnostic::error(format!("{} is not well-formed XML", source.name))
            .label(shifted(start, at..at), cause)
            .into()
    })
}

/// Parses the XML that a reader has made of another language. Its spans are those of the original file.
pub fn parse_translation(markup: &Markup) -> Document<'_> {
    let tree = roxmltree::Document::parse(&markup.text).expect("a translation is well-formed");
    Document { tree, origin: Origin::Translation(markup) }
}

/// Whether the text starts as HTML, which need not be well-formed XML.
pub fn is_web_page(text: &str) -> bool {
    root_name(text).is_some_and(|name| name.eq_ignore_ascii_case("html"))
}

/// The name of the first element, without reading further. An HTML doctype counts as `html`.
pub fn root_name(text: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::DocType(kind) if kind.to_ascii_lowercase().starts_with("html") => {
                return Some("html".to_owned());
            }
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.local_name().as_ref().to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// Checks depth, attributes and entities with a streaming parser, before `roxmltree` recurses and expands entities.
fn check_limits(source: &Source) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(&source.text);
    reader.config_mut().check_end_names = false;
    let mut depth = 0usize;
    let mut in_prologue = true;
    loop {
        let at = reader.buffer_position() as usize;
        let event = reader.read_event();
        if in_prologue && matches!(event, Ok(Event::DocType(_)) | Err(_)) {
            let rest = source.text.get(at..).unwrap_or_default();
            if let Some(found) = rest.find("<!ENTITY").map(|offset| at + offset) {
                return Err(Diagnostic::error("XML entity declarations are not supported")
                    .label(shifted(source.start(), found..found + 8), "entities can expand without bound")
                    .help("write the text where it is used; `xmllint --noent --dropdtd` does that")
                    .into());
            }
        }
        match event {
            Ok(Event::Start(tag) | Event::Empty(tag))
                if tag.len() > 4 * MAX_ATTRIBUTES
                    && tag.attributes().with_checks(false).nth(MAX_ATTRIBUTES).is_some() =>
            {
                let message = format!("an element has more than the limit of {MAX_ATTRIBUTES} attributes");
                return Err(Diagnostic::error(message).at(shifted(source.start(), at..at)).into());
            }
            Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                let message = format!("elements nest deeper than the limit of {MAX_DEPTH}");
                return Err(Diagnostic::error(message).at(shifted(source.start(), at..at)).into());
            }
            Ok(Event::Start(_)) => (depth, in_prologue) = (depth + 1, false),
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            // `roxmltree` stops at the same error, and describes it better.
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
    }
}

pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub fn elements<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> + use<'a, 'i> {
    node.children().filter(|child| child.is_element()).map(move |child| Node { node: child, ..node })
}

pub fn child<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> Option<Node<'a, 'i>> {
    elements(node).find(|&element| name(element) == wanted)
}

/// The span of the `<name` that opens an element.
pub fn tag(node: Node) -> Span {
    let range = node.range();
    let text = &node.document().input_text()[range.clone()];
    let length = text.find(|c: char| c.is_whitespace() || c == '>' || c == '/').unwrap_or(0);
    node.span(range.start..range.start + length)
}

/// The trimmed value and the span of an attribute that has no namespace or its element's.
pub fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<(&'a str, Span)> {
    node.attributes()
        .filter(|a| a.namespace().is_none() || a.namespace() == node.tag_name().namespace())
        .find(|a| a.name() == wanted)
        .map(|a| (a.value().trim(), node.span(a.range_value())))
}

/// An element's own text, trimmed, and its span.
pub fn text(node: Node) -> (String, Span) {
    let pieces = || node.children().filter(|child| child.is_text());
    let text: String = pieces().filter_map(|piece| piece.text()).collect();
    let span = pieces().next().map_or(tag(node), |piece| {
        let raw = &node.document().input_text()[piece.range()];
        let start = piece.range().start + raw.len() - raw.trim_start().len();
        node.span(start..start + raw.trim().len())
    });
    (text.trim().to_owned(), span)
}
