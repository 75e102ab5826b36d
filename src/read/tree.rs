//! JSON and YAML as one kind of tree, with the position of each node. Numbers stay text, so none is rounded.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};
use serde_json::value::RawValue;

use crate::diagnostic::{Diagnostic, Result, Source, Span};

/// Nodes deeper than this are dropped, as no reader looks at them.
const KEPT_DEPTH: usize = 6;

#[derive(Clone)]
pub struct Node {
    pub span: Span,
    pub value: Rc<Value>,
}

pub enum Value {
    Nothing,
    Text(String),
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

impl Node {
    /// A field that is there and not null.
    pub fn field(&self, name: &str) -> Option<&Node> {
        let Value::Map(fields) = &*self.value else { return None };
        fields.get(name).filter(|field| !matches!(*field.value, Value::Nothing))
    }
}

pub fn json(source: &Source) -> Result<Node> {
    let whole = serde_json::from_str(&source.text).and_then(|raw| json_node(&source.text, raw, 0));
    whole.map_err(|error| {
        let line = source.offset(error.line(), 1);
        let at = source.text.floor_char_boundary(line + error.column().saturating_sub(1));
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line").map_or(&cause[..], |(cause, _)| cause);
        let fault =
            Diagnostic::error(format!("{} is not valid JSON", source.name)).label((at..at).into(), cause);
        match cause {
            _ if error.is_eof() => fault.help("it was probably cut short; download or save it again").into(),
            _ if source.text[at..].starts_with(['/', '#']) => fault.help("JSON has no comments").into(),
            _ if source.text[..at].trim_end().ends_with(',') && source.text[at..].starts_with([']', '}']) => {
                fault.help("remove the comma before this").into()
            }
            "invalid escape" => fault.help(r"a backslash is written twice in JSON, as in `a\\to a;0`").into(),
            _ => fault.into(),
        }
    })
}

fn json_node(file: &str, raw: &RawValue, depth: usize) -> serde_json::Result<Node> {
    let text = raw.get();
    let inner = |raw| json_node(file, raw, depth + 1);
    let value = match text.as_bytes().first() {
        _ if depth > KEPT_DEPTH || text == "null" => Value::Nothing,
        Some(b'"') => Value::Text(serde_json::from_str(text)?),
        Some(b'[') => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?;
            Value::List(items.into_iter().map(inner).collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?.into_iter();
            Value::Map(
                fields.map(|(name, raw)| inner(raw).map(|node| (name, node))).collect::<Result<_, _>>()?,
            )
        }
        _ => Value::Text(text.to_owned()),
    };
    let start = text.as_ptr().addr() - file.as_ptr().addr();
    let length = if matches!(value, Value::List(_) | Value::Map(_)) { 1 } else { text.len() };
    Ok(Node { span: (start..start + length).into(), value: Rc::new(value) })
}

pub fn yaml(source: &Source) -> Result<Node> {
    // The parser gives positions in characters, and spans are in bytes.
    let starts: Vec<usize> = match source.text.is_ascii() {
        true => Vec::new(),
        false => source.text.char_indices().map(|(at, _)| at).chain([source.text.len()]).collect(),
    };
    let byte = |marker: &Marker| *starts.get(marker.index()).unwrap_or(&marker.index());
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    // The collections that have begun: where, their anchors, and what they hold so far.
    let mut open: Vec<(Span, usize, Vec<Node>)> = Vec::new();
    for event in Parser::new_from_str(&source.text) {
        let (event, place) = event.map_err(|error| {
            let at = byte(error.marker());
            Diagnostic::error(format!("{} is not valid YAML", source.name))
                .label((at..at).into(), error.info())
        })?;
        let span = Span::from(byte(&place.start)..byte(&place.end));
        let (span, anchor, value) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((span, anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (span, anchor, items) = open.pop().unwrap_or_default();
                let value = match event {
                    _ if open.len() > KEPT_DEPTH => Value::Nothing,
                    Event::SequenceEnd => Value::List(items),
                    _ => Value::Map(pairs(&items)?),
                };
                (span, anchor, Rc::new(value))
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if ["", "~", "null"].contains(&&*text) => {
                (span, anchor, Rc::new(Value::Nothing))
            }
            Event::Scalar(text, _, anchor, _) => (span, anchor, Rc::new(Value::Text(text.into_owned()))),
            Event::Alias(anchor) => {
                (span, 0, anchors.get(&anchor).map_or(Rc::new(Value::Nothing), |node| node.value.clone()))
            }
            _ => continue,
        };
        let node = Node { span, value };
        if anchor > 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some((_, _, items)) => items.push(node),
            None => return Ok(node),
        }
    }
    Err(Diagnostic::error(format!("{} holds no YAML document", source.name)).into())
}

fn pairs(items: &[Node]) -> Result<BTreeMap<String, Node>, Diagnostic> {
    let pair =
        |pair: &[Node]| match &*pair[0].value {
            Value::Text(name) if name != "<<" => Ok((name.clone(), pair[1].clone())),
            _ => Err(Diagnostic::error("YAML keys that merge, or are not names, are not supported")
                .at(pair[0].span)),
        };
    items.chunks_exact(2).map(pair).collect()
}
