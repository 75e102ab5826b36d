//! An SBML document as a tree of elements, and its text.
//!
//! Each element remembers the part of the modeller's file that it was made from, so that a reader of the text can point there.

use std::fmt::{Display, Write};

use crate::diagnostic::Span;
use crate::diagnostic::numbers::number;

const SYMBOLS: &str = "http://www.sbml.org/sbml/symbols/";
/// The operators that Level 3 Version 1 has only through a package.
const OF_VERSION_2: [&str; 6] = ["max", "min", "rem", "quotient", "implies", "rateOf"];
/// Deeper elements are indented no further, so that a formula's text grows in step with its size.
const DEEPEST_INDENT: usize = 24;

pub struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
    text: String,
    origin: Option<Span>,
}

/// The text of a document.
#[derive(Default)]
pub struct Markup {
    pub text: String,
    /// Positions in the text, in order, each with the origin of the elements from there on.
    origins: Vec<(usize, Span)>,
}

/// The lists of a `<model>`.
#[derive(Default)]
pub struct Lists {
    pub functions: Vec<Element>,
    pub units: Vec<Element>,
    pub compartments: Vec<Element>,
    pub species: Vec<Element>,
    pub parameters: Vec<Element>,
    pub initial_assignments: Vec<Element>,
    pub rules: Vec<Element>,
    pub constraints: Vec<Element>,
    pub reactions: Vec<Element>,
    pub events: Vec<Element>,
}

impl Lists {
    pub fn within(self, model: Element) -> Element {
        model
            .list("listOfFunctionDefinitions", self.functions)
            .list("listOfUnitDefinitions", self.units)
            .list("listOfCompartments", self.compartments)
            .list("listOfSpecies", self.species)
            .list("listOfParameters", self.parameters)
            .list("listOfInitialAssignments", self.initial_assignments)
            .list("listOfRules", self.rules)
            .list("listOfConstraints", self.constraints)
            .list("listOfReactions", self.reactions)
            .list("listOfEvents", self.events)
    }
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: Vec::new(), children: Vec::new(), text: String::new(), origin: None }
    }

    /// Sets the origin. An element without one has its parent's.
    pub fn at(self, origin: Span) -> Self {
        Self { origin: Some(origin), ..self }
    }

    pub fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    pub fn with_any(self, name: &'static str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |element, value| element.with(name, value))
    }

    pub fn with_number(self, name: &'static str, value: f64) -> Self {
        self.with(name, number(value).replace("inf", "INF").replace("nan", "NaN"))
    }

    pub fn child(mut self, child: Element) -> Self {
        self.children.push(child);
        self
    }

    /// Adds a list, unless it would be empty.
    pub fn list(self, name: &'static str, children: Vec<Element>) -> Self {
        if children.is_empty() { self } else { self.child(Self { children, ..Self::new(name) }) }
    }

    pub fn math(self, formula: Element) -> Self {
        self.child(Self::new("math").with("xmlns", "http://www.w3.org/1998/Math/MathML").child(formula))
    }

    pub fn id(id: &str) -> Self {
        Self { text: id.to_owned(), ..Self::new("ci") }
    }

    pub fn number(value: f64) -> Self {
        let text = number(value);
        match text.split_once('e') {
            _ if value.is_nan() => Self::new("notanumber"),
            _ if value == f64::INFINITY => Self::new("infinity"),
            _ if value.is_infinite() => Self::apply("minus", vec![Self::new("infinity")]),
            Some((mantissa, exponent)) => {
                let separator = Self { text: exponent.to_owned(), ..Self::new("sep") };
                Self { text: mantissa.to_owned(), ..Self::new("cn") }
                    .with("type", "e-notation")
                    .child(separator)
            }
            None => Self { text, ..Self::new("cn") },
        }
    }

    /// One of SBML's own symbols, such as `time` or `distrib/normal`.
    pub fn symbol(name: &str) -> Self {
        let text = name.trim_start_matches("distrib/").to_owned();
        let symbol = Self { text, ..Self::new("csymbol") };
        symbol.with("encoding", "text").with("definitionURL", format!("{SYMBOLS}{name}"))
    }

    pub fn call(function: Element, mut operands: Vec<Element>) -> Self {
        operands.insert(0, function);
        Self { children: operands, ..Self::new("apply") }
    }

    /// Applies an operator. The degree of a root or base of a logarithm comes first, and each value of a `piecewise` comes
    /// before its condition.
    pub fn apply(operator: &'static str, mut operands: Vec<Element>) -> Self {
        match operator {
            "piecewise" => {
                let (mut operands, mut pieces) = (operands.into_iter(), Self::new("piecewise"));
                while let Some(value) = operands.next() {
                    pieces.children.push(match operands.next() {
                        Some(condition) => Self::new("piece").child(value).child(condition),
                        None => Self::new("otherwise").child(value),
                    });
                }
                return pieces;
            }
            "root" | "log" if operands.len() == 2 => {
                let qualifier = Self::new(if operator == "root" { "degree" } else { "logbase" });
                let first = operands.remove(0);
                operands.insert(0, qualifier.child(first));
            }
            _ => {}
        }
        let is_symbol = matches!(operator, "delay" | "rateOf") || operator.starts_with("distrib/");
        Self::call(if is_symbol { Self::symbol(operator) } else { Self::new(operator) }, operands)
    }

    /// One factor of a unit definition: `multiplier` times the unit called `kind`, all to the power `exponent`.
    pub fn unit(kind: &str, multiplier: f64, exponent: f64) -> Self {
        let unit = Self::new("unit").with("kind", kind).with_number("exponent", exponent);
        unit.with("scale", 0).with_number("multiplier", multiplier)
    }

    fn any(&self, test: &dyn Fn(&Element) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// The document of this `<model>`, in Level 3 and with the packages that its formulas need.
    pub fn document(self, version: u32) -> Markup {
        let is_draw = |e: &Element| e.name == "csymbol" && e.attributes[1].1.contains("/distrib/");
        let is_newer =
            |e: &Element| OF_VERSION_2.contains(&if e.name == "csymbol" { &e.text[..] } else { e.name });
        let mut root =
            Self::new("sbml").with("xmlns", format!("http://www.sbml.org/sbml/level3/version{version}/core"));
        let package = |name| format!("http://www.sbml.org/sbml/level3/version1/{name}/version1");
        if self.any(&is_draw) {
            root = root.with("xmlns:distrib", package("distrib")).with("distrib:required", true);
        }
        if version == 1 && self.any(&is_newer) {
            root = root.with("xmlns:l3v2extendedmath", package("l3v2extendedmath"));
            root = root.with("l3v2extendedmath:required", true);
        }
        let mut markup = Markup::default();
        markup.text.push_str("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        markup.write(&root.with("level", 3).with("version", version).child(self), Span::default(), 0);
        markup
    }
}

impl Markup {
    /// The span that the element at `position` of the text was made from.
    pub fn origin(&self, position: usize) -> Span {
        let before = &self.origins[..self.origins.partition_point(|origin| origin.0 <= position)];
        before.last().map_or(Span::default(), |last| last.1)
    }

    fn write(&mut self, element: &Element, outer: Span, depth: usize) {
        let Element { name, attributes, children, text, origin } = element;
        let (origin, indent) = (origin.unwrap_or(outer), 2 * depth.min(DEEPEST_INDENT));
        if self.origins.last().is_none_or(|last| last.1 != origin) {
            self.origins.push((self.text.len(), origin));
        }
        let _ = write!(self.text, "{:indent$}<{name}", "");
        for (attribute, value) in attributes {
            // XML has no way to write these characters.
            let value = value.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
            let _ = write!(self.text, " {attribute}=\"{}\"", quick_xml::escape::escape(value));
        }
        let _ = match (&children[..], text.is_empty()) {
            ([], true) => writeln!(self.text, "/>"),
            ([], false) => writeln!(self.text, "> {text} </{name}>"),
            ([exponent, ..], false) => writeln!(self.text, "> {text} <sep/> {} </{name}>", exponent.text),
            (_, true) => {
                self.text.push_str(">\n");
                children.iter().for_each(|child| self.write(child, origin, depth + 1));
                writeln!(self.text, "{:indent$}</{name}>", "")
            }
        };
    }
}
