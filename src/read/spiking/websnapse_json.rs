//! The JSON of WebSnapse v3, v4 and Reloaded, old and new, and the same tree in YAML.

use std::collections::{HashMap, HashSet};

use super::Read;
use super::builder::{Builder, Token, Train};
use super::expression::Spelling;
use crate::diagnostic::{Diagnostic, Source, near};
use crate::read::tree::{self, Node, Value};

/// Leading `//` lines are skipped, so that a file with comments is still recognised and its error can name them.
pub fn is_json(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    lines.find(|line| !line.is_empty() && !line.starts_with("//")).is_some_and(|line| line.starts_with('{'))
}

pub fn is_yaml(text: &str) -> bool {
    !text.starts_with('<')
        && text.lines().any(|line| line.starts_with("neurons:") || line.starts_with("nodes:"))
}

pub fn read(source: &Source) -> Read {
    let (root, format) = match is_json(source.text.trim_start()) {
        true => (tree::json(source)?, "WebSnapse JSON"),
        false => (tree::yaml(source)?, "WebSnapse YAML"),
    };
    let Some(neurons) = root.field("neurons").or_else(|| root.field("nodes")) else {
        let fault = Diagnostic::error(format!("{} is not a model in a known format", source.name));
        return Err(fault.label(root.span, "a WebSnapse file has `neurons` or `nodes` here").into());
    };
    let mut reader = Reader { builder: Builder::new(format, Spelling::Latex), labels: HashMap::new() };
    let neurons = reader.list(Some(neurons));
    reader.find_labels(neurons);
    for neuron in neurons {
        reader.neuron(neuron);
    }
    let synapses = root.field("synapses").or_else(|| root.field("edges"));
    if synapses.is_none() && neurons.len() > 1 {
        let warning =
            Diagnostic::warning("there is no list of `synapses`, so no neuron is joined to another");
        reader.builder.findings.push(warning.at(root.span));
    }
    for synapse in reader.list(synapses) {
        reader.synapse(synapse);
    }
    reader.builder.finish()
}

struct Reader<'a> {
    builder: Builder,
    /// The label of each node's id. In v4, synapses refer to internal ids, while the editor shows labels.
    labels: HashMap<&'a str, &'a str>,
}

impl<'a> Reader<'a> {
    fn fault(&mut self, node: &Node, message: &str) {
        self.builder.findings.push(Diagnostic::error(message).at(node.span));
    }

    fn list(&mut self, node: Option<&'a Node>) -> &'a [Node] {
        let Some(node) = node else { return &[] };
        let Value::List(items) = &*node.value else {
            self.fault(node, "a list is expected here");
            return &[];
        };
        items
    }

    fn word(&mut self, node: &'a Node) -> Option<Token<'a>> {
        let Value::Text(text) = &*node.value else {
            self.fault(node, "a number or a string is expected here");
            return None;
        };
        Some((text.trim(), node.span))
    }

    /// The text of the first field in `names` that the node has.
    fn field(&mut self, node: &'a Node, names: &[&str]) -> Option<Token<'a>> {
        self.word(names.iter().find_map(|name| node.field(name))?)
    }

    /// Editors save many fields that mean nothing to a simulation. Only those that look like a
    /// misspelling of one of `known` get a warning.
    fn check_spelling(&mut self, node: &Node, known: &[&str]) {
        let Value::Map(fields) = &*node.value else { return };
        let absent = || known.iter().filter(|&&name| !fields.contains_key(name));
        for (name, field) in fields.iter().filter(|(name, _)| !known.contains(&&name[..])) {
            let suggestions = near::nearest(name, self.builder.findings.worth_comparing(absent()));
            if !suggestions.is_empty() {
                let warning = Diagnostic::warning(format!("the field `{name}` is not read")).at(field.span);
                self.builder.findings.push(Diagnostic { suggestions, ..warning });
            }
        }
    }

    /// The neuron that a field names.
    fn id(&mut self, node: &'a Node, what: &str, names: &[&str]) -> Option<Token<'a>> {
        if names.iter().all(|name| node.field(name).is_none()) {
            self.fault(node, &format!("this {what} has no `{}`", names[0]));
        }
        self.field(node, names).map(|(id, span)| (self.labels.get(id).copied().unwrap_or(id), span))
    }

    /// Uses the labels as the neurons' names, if every neuron has a distinct label.
    fn find_labels(&mut self, neurons: &'a [Node]) {
        let label = |node: &'a Node| {
            Some((self.field(node, &["id"])?.0, self.field(node.field("data")?, &["id"])?.0))
        };
        let labels: HashMap<_, _> = neurons.iter().filter_map(label).collect();
        if labels.values().collect::<HashSet<_>>().len() == neurons.len() {
            self.labels = labels;
        }
    }

    fn neuron(&mut self, node: &'a Node) {
        let Some(id) = self.id(node, "neuron", &["id"]) else { return };
        let node = node.field("data").unwrap_or(node);
        self.check_spelling(
            node,
            &["neuronType", "type", "spiketrain", "content", "spikes", "delay", "rules"],
        );
        let role = self.field(node, &["neuronType", "type"]);
        // Without a type, an input's spike train could be mistaken for a spike count.
        if role.is_none() && node.field("rules").is_none() {
            self.fault(node, &format!("`{}` has no `type`, which is `regular`, `input` or `output`", id.0));
        }
        let role = role.unwrap_or(("regular", node.span));
        let content = self.field(node, &["spiketrain", "content", "spikes"]);
        match &role.0.to_ascii_lowercase()[..] {
            "input" if node.field("spiketrain").is_some() => {
                self.builder.input(id, content, Train::DigitsFromTheRight);
            }
            "input" => self.builder.input(id, content, Train::Digits),
            "output" => self.builder.output(id, content),
            other => {
                if other != "regular" {
                    let fault =
                        Diagnostic::error(format!("`{}` has the unknown type `{other}`", id.0)).at(role.1);
                    let fault = fault.suggest(other, ["regular", "input", "output"]);
                    self.builder.findings.push(fault.help("a neuron is `regular`, `input` or `output`"));
                }
                let countdown = self.field(node, &["delay"]);
                self.builder.must_be_open(id.0, countdown);
                let rules = self.list(node.field("rules")).iter().filter_map(|rule| self.word(rule));
                let rules: Vec<_> = rules.filter(|rule| !rule.0.is_empty()).collect();
                let spikes = self.field(node, &["content", "spikes"]).filter(|spikes| !spikes.0.is_empty());
                self.builder.regular(id, spikes, &rules);
            }
        }
    }

    fn synapse(&mut self, node: &'a Node) {
        let from = self.id(node, "synapse", &["from", "source"]);
        let to = self.id(node, "synapse", &["to", "target"]);
        std::iter::once(node)
            .chain(node.field("data"))
            .for_each(|node| self.check_spelling(node, &["weight"]));
        let weight = node.field("data").and_then(|data| self.field(data, &["weight"]));
        let weight = weight.or_else(|| self.field(node, &["weight", "label"]));
        if let Some((from, to)) = from.zip(to) {
            self.builder.synapse(from, to, weight);
        }
    }
}
