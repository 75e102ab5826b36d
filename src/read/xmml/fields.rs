//! Names, numbers and variables, from a document that the schemas have accepted.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Findings, Span, list_names};
use crate::model::agents::{Scalar, Type, Variable};
use crate::read::xml::{self, Node};

/// The largest buffer. Kernels count in 32 bits, and add some counts together.
pub const MOST_ITEMS: u32 = 1 << 30;
pub const MOST_LIST_BYTES: u64 = 1 << 40;
pub const MOST_GRAPH_BYTES: u64 = 512 << 20;
const MOST_ELEMENTS: u32 = 1 << 24;
/// The most bytes in one agent, or in all constants together.
const MOST_ROW_BYTES: u64 = 512 << 20;
/// The most variables, agents, states, functions, messages or graphs in one list.
const MOST_NAMES: usize = 1000;

const KEYWORDS: &str = "alignas alignof and asm auto bool break case catch char class const constexpr continue decltype
    default delete do double else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new not nullptr operator or private protected public register return short signed sizeof static struct
    switch template this throw true try typedef typename union unsigned using virtual void volatile while xor";

/// The elements inside each child called `list`.
pub fn items<'a, 'i>(node: Node<'a, 'i>, list: &str) -> Vec<Node<'a, 'i>> {
    xml::elements(node).filter(|&child| xml::name(child) == list).flat_map(xml::elements).collect()
}

pub fn text_of(node: Node, child: &str) -> (String, Span) {
    xml::child(node, child).map_or((String::new(), xml::tag(node)), xml::text)
}

pub fn is_true(node: Node, child: &str) -> bool {
    matches!(&text_of(node, child).0[..], "true" | "1")
}

pub fn whole(node: Node, child: &str, most: u32, findings: &mut Findings) -> u32 {
    let (text, span) = text_of(node, child);
    text.parse().ok().filter(|&number| number <= most).unwrap_or_else(|| {
        findings.push(Diagnostic::error(format!("<{child}> is beyond the limit of {most}")).at(span));
        1
    })
}

/// Reads a name that becomes a part of C++ identifiers.
fn part_of_name(node: Node, findings: &mut Findings) -> (String, Span) {
    let (name, span) = text_of(node, "name");
    if name.is_empty() || name.len() > 200 || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        let error = Diagnostic::error("this name cannot stand in C++").at(span);
        findings.push(error.help("use up to 200 letters, digits and `_`"));
    }
    (name, span)
}

/// Reads a name that is used as a whole C++ identifier.
pub fn name_of(node: Node, findings: &mut Findings) -> (String, Span) {
    let (name, span) = part_of_name(node, findings);
    if name.starts_with(|c: char| c.is_ascii_digit())
        || KEYWORDS.split_whitespace().any(|keyword| keyword == name)
    {
        findings
            .push(Diagnostic::error(format!("`{name}` cannot be a name in C++")).at(span).help("rename it"));
    } else if name == "cf" || name.starts_with("cf_") || name.starts_with("CF_") {
        findings.push(
            Diagnostic::error("names that start with `cf_` are Cytoforge's own").at(span).help("rename it"),
        );
    }
    (name, span)
}

/// The names of one kind of thing, numbered as they are declared.
pub struct Names {
    noun: &'static str,
    known: HashMap<String, (usize, Span)>,
    declared: usize,
}

impl Names {
    pub fn new(noun: &'static str) -> Self {
        Self { noun, known: HashMap::new(), declared: 0 }
    }

    pub fn of<'a>(noun: &'static str, names: impl IntoIterator<Item = &'a String>) -> Self {
        let known =
            names.into_iter().enumerate().map(|(number, name)| (name.clone(), (number, Span::default())));
        Self { known: known.collect(), ..Self::new(noun) }
    }

    pub fn declare(&mut self, node: Node, findings: &mut Findings) -> (String, Span) {
        let is_bare = ["variable", "constant", "function"].contains(&self.noun);
        let (name, span) = if is_bare { name_of(node, findings) } else { part_of_name(node, findings) };
        let (number, first) = *self.known.entry(name.clone()).or_insert((self.declared, span));
        if number != self.declared {
            let error = Diagnostic::error(format!("the {} `{name}` is declared twice", self.noun));
            findings.push(error.at(span).label(first, "first declared here").help("rename one of them"));
        }
        if self.declared == MOST_NAMES {
            findings.push(
                Diagnostic::error(format!("there are more than the limit of {MOST_NAMES} {}s", self.noun))
                    .at(span),
            );
        }
        self.declared += 1;
        (name, span)
    }

    /// The number of the thing that a child of `node` names.
    pub fn find(&self, node: Node, child: &str, findings: &mut Findings) -> Option<usize> {
        self.look_up(node, child, findings).map_err(|error| findings.push(error)).ok()
    }

    /// As `find`, but returns the error instead of adding it to `findings`.
    pub fn look_up(&self, node: Node, child: &str, findings: &Findings) -> Result<usize, Diagnostic> {
        let (name, span) = text_of(node, child);
        self.known.get(&name).map(|known| known.0).ok_or_else(|| {
            let mut names: Vec<_> = self.known.keys().take(MOST_NAMES).collect();
            names.sort();
            let help = if names.is_empty() {
                "declare it".to_owned()
            } else {
                format!("it may be {}", list_names(names).replace(" and ", " or "))
            };
            let error = Diagnostic::error(format!("there is no {} `{name}`", self.noun)).at(span).help(help);
            error.suggest(&name, findings.worth_comparing(self.known.keys()))
        })
    }
}

pub fn variables(node: Node, list: &str, noun: &'static str, findings: &mut Findings) -> Vec<Variable> {
    let mut names = Names::new(noun);
    let read = |node| {
        let (name, _) = names.declare(node, findings);
        let (text, span) = text_of(node, "type");
        let kind = Type::try_from(text).unwrap_or_else(|problem| {
            let help = "use bool, char, short, int, long long int, their unsigned forms, float, double, or a vector such as fvec3";
            findings.push(Diagnostic::error(problem).at(span).help(help));
            Type { scalar: Scalar::F64, lanes: 1 }
        });
        let length =
            xml::child(node, "arrayLength").map(|_| whole(node, "arrayLength", MOST_ELEMENTS, findings));
        let (default, span) = text_of(node, "defaultValue");
        if let Err(problem) = kind.parse_default(&default, &mut vec![0; kind.bytes()]) {
            findings.push(Diagnostic::error(format!("the default of `{name}` is wrong: {problem}")).at(span));
        }
        Variable { name, kind, length, default }
    };
    let variables: Vec<_> = items(node, list).into_iter().map(read).collect();
    check_size(&variables, 1, MOST_ROW_BYTES, xml::tag(node), findings);
    variables
}

pub fn check_size(variables: &[Variable], count: u32, most: u64, span: Span, findings: &mut Findings) {
    let bytes: u128 = variables.iter().map(|variable| variable.bytes() as u128 * u128::from(count)).sum();
    if bytes > most.into() {
        let message = format!("this takes {} MiB, and the limit is {}", bytes >> 20, most >> 20);
        findings.push(Diagnostic::error(message).at(span).help("shorten its arrays or its buffer"));
    }
}

/// The side of a square grid of `capacity` cells.
pub fn grid_width(node: Node, capacity: u32, findings: &mut Findings) -> u32 {
    let width = capacity.isqrt();
    if width * width != capacity {
        let error = Diagnostic::error(format!("a discrete grid is square, and {capacity} is no square"));
        let help = format!("take {} or {}", width.pow(2), (width + 1).pow(2));
        findings.push(error.at(text_of(node, "bufferSize").1).help(help));
    }
    width
}
