//! What FLAME GPU took although its schemas forbid it, as its build never checked them. Each such fault is a warning,
//! unless the `strict` option is set.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Findings, Result, Severity, Source};
use crate::read::schema::lenient::{self, Departure, as_written, written};
use crate::read::xml::{self, Node};

const SCHEMAS: [(&str, &str); 2] = [
    ("xmml.xsd", include_str!("../../../schemas/xmml.xsd")),
    ("xmml-gpu.xsd", include_str!("../../../schemas/xmml-gpu.xsd")),
];

/// Elements that forks of FLAME GPU have given a meaning, so that ignoring them would change the model.
const OF_FORKS: [(&str, &str); 3] = [
    ("definitions", "write each as a #define in the function file"),
    ("hostLayerFunctions", "a step function runs on the host, after the last layer"),
    ("partitioningKeyBased", "take <gpu:partitioningNone/>, and test the key in the function"),
];
/// The most kinds of departure from the schemas that are reported.
const MOST_REPORTED: usize = 50;

#[derive(Clone, Copy)]
pub struct Leniency {
    pub is_strict: bool,
}

impl Leniency {
    /// Reports `fault`, an error that can be worked around as `remedy` says.
    pub fn tolerate(self, fault: Diagnostic, remedy: &str, findings: &mut Findings) {
        if self.is_strict {
            return findings.push(fault);
        }
        let repair = fault.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        findings.push(Diagnostic {
            severity: Severity::Warning,
            message: format!("{}; {remedy}", fault.message),
            help: Some(format!("‹strict› refuses this{repair}")),
            ..fault
        });
    }

    /// Checks the model file against the schemas. Returns a copy in which spaces replace the ignored elements, so
    /// that all else keeps its place.
    pub fn validate(self, source: &Source, findings: &mut Findings) -> Result<Source> {
        let document = xml::parse(source)?;
        let (errors, departures) = lenient::survey(document.root(), &SCHEMAS)?;
        errors.into_iter().for_each(|error| findings.push(error));
        let (mut text, mut faults) = (source.text.clone(), Vec::new());
        // For each message, how many more departures have it.
        let mut repeats: HashMap<String, usize> = HashMap::new();
        for departure in &departures {
            if let Departure::Unknown(node, _) | Departure::Surplus(node) = departure {
                text.replace_range(node.range(), &" ".repeat(node.range().len()));
            }
            let (fault, remedy) = describe(departure);
            let more = repeats.entry(fault.message.clone()).and_modify(|more| *more += 1).or_default();
            if *more == 0 && (faults.len() < MOST_REPORTED || remedy.is_none()) {
                faults.push((fault, remedy));
            }
        }
        for (mut fault, remedy) in faults {
            if let more @ 1.. = repeats[&fault.message] {
                fault.labels[0].1 = format!("and {more} more like this");
            }
            match remedy {
                Some(remedy) => self.tolerate(fault, remedy, findings),
                None => findings.push(fault),
            }
        }
        Ok(Source::new(source.name.clone(), text))
    }
}

/// The fault, and what is done about it if it can be tolerated.
fn describe(departure: &Departure) -> (Diagnostic, Option<&'static str>) {
    const IGNORED: Option<&str> = Some("it is ignored, as in FLAME GPU");
    let parent =
        |node: Node| node.parent_element().map_or(String::new(), |it| as_written(node.in_same_file(it.id())));
    match *departure {
        Departure::Unknown(node, ref known) => {
            let (tag, name) = (as_written(node), xml::name(node));
            if let Some((_, help)) = OF_FORKS.iter().find(|fork| fork.0 == name) {
                let error =
                    Diagnostic::error(format!("{tag} is from a fork of FLAME GPU, and is not supported"));
                return (error.at(xml::tag(node)).help(*help), None);
            }
            let fault =
                Diagnostic::error(format!("{tag} does not belong in {}", parent(node))).at(xml::tag(node));
            // The templates took the text of an element together with that of the elements inside it.
            let is_in_value =
                known.is_empty() && node.parent().is_some_and(|it| !it.has_tag_name("description"));
            if is_in_value
                && node.descendants().any(|it| it.is_text())
                && !parent(node).contains("partitioning")
            {
                return (fault.help("remove its tags"), None);
            }
            let tags: Vec<_> = known.iter().map(|(namespace, name)| written(node, namespace, name)).collect();
            let help = match known.iter().position(|other| other.1 == name) {
                Some(place) => format!("to have it read, write {}", tags[place]),
                None if tags.is_empty() => "remove it".to_owned(),
                None => format!("{} takes {}", parent(node), tags.join(", ")),
            };
            (fault.help(help), IGNORED)
        }
        Departure::Surplus(node) => {
            let fault =
                Diagnostic::error(format!("{} is one too many in {}", as_written(node), parent(node)));
            (fault.at(xml::tag(node)).help("only the first of its kind counts"), Some("it is ignored"))
        }
        Departure::Misplaced(node, other) => {
            let (tag, other_tag) = (as_written(node), as_written(other));
            let (problem, help) = match tag == other_tag {
                true => (format!("{tag} stands twice in {}", parent(node)), "join the two".to_owned()),
                false => (
                    format!("{tag} is out of order in {}", parent(node)),
                    format!("put it before {other_tag}"),
                ),
            };
            (Diagnostic::error(problem).at(xml::tag(node)).help(help), Some("it is read all the same"))
        }
        Departure::Attribute(span) => (Diagnostic::error("XMML has no attributes").at(span), IGNORED),
        Departure::Text(span) => (Diagnostic::error("this text belongs to no element").at(span), IGNORED),
    }
}
