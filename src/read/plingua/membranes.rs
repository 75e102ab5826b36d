//! `@model<membrane_division>`: P systems with active membranes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Bounds;
use super::names::{Name, Names};
use super::rules::DISSOLUTION;
use super::system::{self, Address, Emitted, Side};
use super::{Dialect, File};
use crate::diagnostic::{Diagnostic, Findings, Result, Span};
use crate::model::Model;
use crate::model::charge::Charge;
use crate::model::membranes::{Action, Membrane, Multiset, Rule, System};
use crate::model::multiset::gather;

const MAX_MEMBRANES: usize = 1 << 20;
const MAX_DEPTH: u32 = 1000;
/// The most pairs of membrane and object in the initial configuration.
const MAX_ENTRIES: usize = 1 << 24;
const FORMS: &str = "the forms are evolution `[a --> b, c]'1`, send-in `a []'1 --> +[b]'1`, send-out \
                     `[a]'1 --> b +[]'1`, dissolution `[a]'1 --> b` and division `[a]'1 --> +[b]'1 -[c]'1`";

pub fn read(file: &File) -> Result<(Model, Vec<Diagnostic>)> {
    let mut builder =
        Builder { bounds: file.definitions.find(&file.kind)?.map(Bounds::of), ..Builder::default() };
    let expansion = file.expand(&mut builder)?;
    let mut findings = Findings::default();
    expansion.warnings.into_iter().for_each(|warning| findings.push(warning));
    if builder.membranes.is_empty() {
        let error = Diagnostic::error("the model has no membranes").at(file.header);
        return Err(error.help("give their structure, as in `@mu = [[]'2]'1;`").into());
    }
    let labels = builder.labels.texts(&expansion.names);
    builder.fill(&labels, &mut findings);
    let rules = builder.checked_rules(&labels, &mut findings);
    let is_undefined_pl5 = expansion.dialect == Dialect::Pl5 && builder.bounds.is_none();
    if let Some(span) = builder.marked_dissolution.filter(|_| is_undefined_pl5) {
        let warning =
            Diagnostic::warning("a rule with `@d` is taken as a dissolution rule, which consumes one copy");
        findings.push(warning.at(span).help(
            "P-Lingua 5 would apply it to every copy; write `[a]'2 --> b` to mean the same in both dialects",
        ));
    }
    if let Some(span) = builder.bounds.and_then(|bounds| bounds.ambiguous_rule) {
        let warning = Diagnostic::warning("this rule is taken to send out nothing, so it consumes one copy");
        findings.push(warning.at(span).help(
            "P-Lingua 5 would apply it to every copy; for that, give it a product inside the membrane",
        ));
    }
    let (rules, rule_spans) = rules.into_iter().unzip();
    let objects = builder.objects.texts(&expansion.names);
    let system =
        System { format: expansion.format, objects, labels, membranes: builder.membranes, rules, rule_spans };
    Ok((Model::Membranes(system), findings.finish()?))
}

/// Numbers names from 0, as they come.
#[derive(Default)]
struct Numbering {
    names: Vec<Name>,
    numbers: FxHashMap<Name, u32>,
}

impl Numbering {
    fn number(&mut self, name: Name) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        })
    }

    fn texts(&self, names: &Names) -> Vec<String> {
        self.names.iter().map(|&name| names.text(name).to_owned()).collect()
    }
}

#[derive(Default)]
struct Builder<'d> {
    objects: Numbering,
    labels: Numbering,
    membranes: Vec<Membrane>,
    depths: Vec<u32>,
    entries: usize,
    /// The membranes of each label.
    labelled: FxHashMap<u32, Vec<u32>>,
    /// The initial multiset that `@ms` gives each label.
    contents: FxHashMap<u32, (Multiset, Span)>,
    rules: Vec<(Rule, Span)>,
    /// The file's own definition of how often rules apply.
    bounds: Option<Bounds<'d>>,
    /// The first rule that is written with `@d`.
    marked_dissolution: Option<Span>,
}

impl system::System for Builder<'_> {
    fn take(&mut self, emitted: Emitted, span: Span, names: &Names) -> Result<(), Diagnostic> {
        let is_misplaced = match &emitted {
            Emitted::Structure { membranes, .. } => membranes.iter().any(|own| has_mark(&own.inside, names)),
            Emitted::Contents { objects, .. } => objects.iter().any(|held| is_mark(held.0, names)),
            Emitted::Setting { .. } => false,
            Emitted::Rule(system::Rule { left, right, .. }) => {
                let may_dissolve = left.objects.is_empty() && right.membranes.len() == 1;
                has_mark(left, names)
                    || right.objects.iter().any(|made| is_mark(made.0, names))
                    || (!may_dissolve && has_mark(right, names))
            }
        };
        if is_misplaced {
            return Err(Diagnostic::error("`@d` cannot stand here").help(
                "it dissolves the membrane of an evolution or send-out rule, as in `[a --> b, @d]'2`",
            ));
        }
        match emitted {
            Emitted::Structure { parent: None, membranes, .. } => match &membranes[..] {
                [skin] if self.membranes.is_empty() => self.add_membrane(skin, None),
                _ => Err(Diagnostic::error("a system has one outermost membrane, the skin")
                    .help("put the others inside it, or add them with `@mu(LABEL) += ...`")),
            },
            Emitted::Structure { parent: Some(parent), membranes, .. } => {
                let label = self.labels.number(parent.label);
                let Some(parents) = self.labelled.get(&label).cloned() else {
                    return Err(no_membrane(names.text(parent.label))
                        .suggest(names.text(parent.label), self.labels.texts(names)));
                };
                let add =
                    |parent| membranes.iter().try_for_each(|inner| self.add_membrane(inner, Some(parent)));
                parents.into_iter().try_for_each(add)
            }
            Emitted::Contents { address, adds, objects, .. } => {
                let objects = self.multiset(&objects);
                let label = self.labels.number(address.label);
                let (contents, _) = self.contents.entry(label).or_insert((Vec::new(), span));
                contents.truncate(if adds { contents.len() } else { 0 });
                contents.extend(objects);
                Ok(())
            }
            Emitted::Setting { name, .. } => {
                Err(Diagnostic::error(format!("`@{name}` is not supported with active membranes"))
                    .suggest(name, ["mu", "ms"]))
            }
            Emitted::Rule(written) => {
                let mut rule = self.rule(&written, names)?;
                if let Some(bounds) = &mut self.bounds {
                    rule.is_blocking = bounds.is_blocking(&rule, (&written, span), names)?;
                }
                if rule.action == Action::Dissolve && !written.right.membranes.is_empty() {
                    self.marked_dissolution.get_or_insert(span);
                }
                self.rules.push((rule, span));
                Ok(())
            }
        }
    }
}

impl Builder<'_> {
    fn multiset(&mut self, objects: &system::Multiset) -> Multiset {
        objects.iter().map(|&(name, copies)| (self.objects.number(name), copies)).collect()
    }

    fn add_membrane(&mut self, membrane: &system::Membrane, parent: Option<u32>) -> Result<(), Diagnostic> {
        let address = membrane.address.ok_or_else(no_label)?;
        let depth = parent.map_or(1, |parent| self.depths[parent as usize] + 1);
        self.entries += membrane.inside.objects.len();
        if self.membranes.len() == MAX_MEMBRANES || depth > MAX_DEPTH || self.entries > MAX_ENTRIES {
            return Err(too_large());
        }
        let (label, place) = (self.labels.number(address.label), self.membranes.len() as u32);
        let contents = self.multiset(&membrane.inside.objects);
        self.membranes.push(Membrane { label, parent, charge: membrane.charge, contents });
        self.depths.push(depth);
        self.labelled.entry(label).or_default().push(place);
        membrane.inside.membranes.iter().try_for_each(|inner| self.add_membrane(inner, Some(place)))
    }

    fn rule(&mut self, rule: &system::Rule, names: &Names) -> Result<Rule, Diagnostic> {
        let refuse = |message: &str| Err(Diagnostic::error(message).help(FORMS));
        if let Some(span) = rule.weight.map(|weight| weight.span).or(rule.pattern.map(|pattern| pattern.1)) {
            return Err(
                Diagnostic::error("a rule of active membranes has no probability, delay or pattern").at(span)
            );
        }
        let (left, right) = (&rule.left, &rule.right);
        let is_nested = |side: &Side| side.membranes.iter().any(|outer| !outer.inside.membranes.is_empty());
        let membrane = match &left.membranes[..] {
            _ if is_nested(left) || is_nested(right) => {
                return refuse("rules with a membrane inside another are not supported");
            }
            [membrane] => membrane,
            _ => return refuse("a rule has one membrane on its left"),
        };
        let Address { label, .. } = membrane.address.ok_or_else(no_label)?;
        if right.membranes.iter().filter_map(|after| after.address).any(|after| after.label != label) {
            return refuse("rules that change a membrane's label are not supported");
        }
        let (object, from_outside) = match (&left.objects[..], &membrane.inside.objects[..]) {
            (&[(object, 1)], []) => (object, true),
            ([], &[(object, 1)]) => (object, false),
            _ => return refuse("a rule of active membranes consumes exactly one object"),
        };
        let (before, stays_inside) = (membrane.charge, right.objects.is_empty());
        let mut released;
        let (action, outcomes) = match &right.membranes[..] {
            [after] if from_outside && stays_inside => (Action::SendIn, vec![inside(after)]),
            _ if from_outside => return refuse("a send-in rule leaves one membrane, and nothing outside it"),
            [] => (Action::Dissolve, vec![(before, &right.objects)]),
            [after] if has_mark(&after.inside, names) => {
                released = [&right.objects[..], &after.inside.objects].concat();
                released.retain(|made| !is_mark(made.0, names));
                gather(&mut released).ok_or_else(too_many_copies)?;
                (Action::Dissolve, vec![(before, &released)])
            }
            [after] if !rule.is_short && after.inside.objects.is_empty() => {
                (Action::SendOut, vec![(after.charge, &right.objects)])
            }
            [after] if stays_inside => (Action::Evolve, vec![inside(after)]),
            [first, second] if stays_inside => (Action::Divide, vec![inside(first), inside(second)]),
            _ => return refuse("this rule has none of the five forms"),
        };
        Ok(Rule {
            action,
            is_blocking: action != Action::Evolve,
            label: self.labels.number(label),
            charge: before,
            object: self.objects.number(object),
            outcomes: outcomes
                .into_iter()
                .map(|(charge, objects)| (charge, self.multiset(objects)))
                .collect(),
        })
    }

    /// Gives every membrane the `@ms` of its label.
    fn fill(&mut self, labels: &[String], findings: &mut Findings) {
        for (label, (contents, span)) in &self.contents {
            let Some(labelled) = self.labelled.get(label) else {
                let label = &labels[*label as usize];
                findings
                    .push(no_membrane(label).at(*span).suggest(label, self.labels_in_use(labels, findings)));
                continue;
            };
            self.entries += labelled.len() * contents.len();
            if self.entries > MAX_ENTRIES {
                return findings.push(too_large().at(*span));
            }
            let mut fits = |&membrane: &u32| {
                let held = &mut self.membranes[membrane as usize].contents;
                held.extend(contents);
                gather(held).is_some()
            };
            if !labelled.iter().all(&mut fits) {
                findings.push(too_many_copies().at(*span));
            }
        }
    }

    /// The labels that membranes have, as suggestions for a misspelt one.
    fn labels_in_use<'a>(&self, labels: &'a [String], findings: &Findings) -> Vec<&'a String> {
        findings.worth_comparing(self.labelled.keys()).map(|&label| &labels[label as usize]).collect()
    }

    /// The distinct rules, without those for a label that no membrane has.
    fn checked_rules(&self, labels: &[String], findings: &mut Findings) -> Vec<(Rule, Span)> {
        let (mut seen, mut rules, mut reported) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
        for (rule, span) in &self.rules {
            let label = &labels[rule.label as usize];
            let fault = match self.labelled.get(&rule.label).map(Vec::as_slice) {
                None if reported.contains(span) => continue,
                None => Diagnostic::warning(format!(
                    "no membrane has the label `{label}`, so this rule never applies"
                ))
                .suggest(label, self.labels_in_use(labels, findings)),
                Some([0, ..]) if matches!(rule.action, Action::Dissolve | Action::Divide) => {
                    Diagnostic::error(format!(
                        "`{label}` is the label of the skin, which cannot dissolve or divide"
                    ))
                }
                Some(_) => {
                    rules.extend(seen.insert(rule).then(|| (rule.clone(), *span)));
                    continue;
                }
            };
            if reported.insert(*span) {
                findings.push(fault.at(*span));
            }
        }
        rules
    }
}

fn inside(membrane: &system::Membrane) -> (Charge, &system::Multiset) {
    (membrane.charge, &membrane.inside.objects)
}

fn is_mark(object: Name, names: &Names) -> bool {
    names.text(object) == DISSOLUTION
}

/// Whether `@d` occurs anywhere in a side.
fn has_mark(side: &Side, names: &Names) -> bool {
    side.objects.iter().any(|held| is_mark(held.0, names))
        || side.membranes.iter().any(|membrane| has_mark(&membrane.inside, names))
}

fn too_many_copies() -> Diagnostic {
    Diagnostic::error("the copies of an object do not fit 64 bits")
}

fn no_label() -> Diagnostic {
    Diagnostic::error("this membrane has no label").help("write it after the bracket, as in `[]'2`")
}

fn no_membrane(label: &str) -> Diagnostic {
    Diagnostic::error(format!("no membrane has the label `{label}`")).help("`@mu` declares the membranes")
}

fn too_large() -> Diagnostic {
    Diagnostic::error(format!(
        "the initial configuration is beyond the limit of {MAX_MEMBRANES} membranes, {MAX_DEPTH} deep, \
         with {MAX_ENTRIES} entries"
    ))
}
