//! Warns of inconsistent units. They change no result, as nothing is converted between units.

mod declared;
mod infer;
mod listing;
mod unconverted;
mod unit;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::comp::{Composition, ElementRef, id_of};
use super::resolve::MAX_NODES;
use super::{core_children, infix, items, mathml};
use crate::diagnostic::{Diagnostic, Findings, Result, Source};
use crate::read::xml::{self, Document, Node};
use declared::{Declared, Quantities, Quantity, is_true, participants, quotient, text};
use infer::{Inference, Mismatch, require};
pub use listing::declared_units;
use unit::Unit;

/// The names of SBML's base units.
pub fn unit_kinds<'a>() -> impl Iterator<Item = &'a str> {
    Unit::kinds()
}

/// Returns at most one warning for each formula, in file order. Each model of a hierarchy is checked once, in
/// its own units.
pub fn check(source: &Source, documents: &[Document]) -> Result<Vec<Diagnostic>> {
    let composition = Composition::of(source, documents)?;
    let mut findings = Findings::default();
    let mut budget = MAX_NODES;
    let mut models = HashMap::new();
    let mut of_instances = Vec::new();
    for instance in &composition.instances {
        let declared = models.entry(Rc::as_ptr(&instance.definition)).or_insert_with(|| {
            let declared = Declared::of(&instance.definition);
            let mut checker = Checker { declared: &declared, budget: &mut budget, findings: &mut findings };
            checker.model(instance.definition.model, instance.definition.level);
            Rc::new(declared)
        });
        of_instances.push(declared.clone());
    }
    check_replacements(&composition, &of_instances, &mut findings);
    findings.finish()
}

/// Adds the warnings that every run gives where the file asks for a unit conversion that is not made.
pub(super) fn warn_of_unconverted(composition: &Composition, findings: &mut Findings) {
    let mut seen = HashSet::new();
    for instance in
        composition.instances.iter().filter(|instance| seen.insert(Rc::as_ptr(&instance.definition)))
    {
        unconverted::warn(&instance.definition, findings);
    }
}

/// Checks that an element and its replacement have the same unit, unless a factor converts between them.
fn check_replacements(composition: &Composition, declared: &[Rc<Declared>], findings: &mut Findings) {
    let describe = |element: ElementRef| {
        let definition = &composition.instances[element.instance].definition;
        let (id, span) = id_of(composition.node(element), definition.level)?;
        let is_global = definition.targets.get(&("idRef", id)) == Some(&composition.node(element));
        Some((id, span, declared[element.instance].unit_of(id).filter(|_| is_global)?))
    };
    for (element, removal) in composition.removals() {
        let link = composition.node(removal.cause);
        let (Some(old), Some(new)) = (describe(element), removal.replacement.and_then(describe)) else {
            continue;
        };
        if text(link, "conversionFactor").is_none() && !old.2.matches(&new.2) {
            let message = format!("`{}` ({}) replaces `{}` ({})", new.0, new.2, old.0, old.2);
            let warning = Diagnostic::warning(message).at(xml::tag(link)).label(old.1, old.2.to_string());
            findings.push(warning.help("replace it with a <replacedElement> that has a `conversionFactor`"));
        }
    }
}

struct Checker<'a> {
    declared: &'a Declared<'a>,
    budget: &'a mut usize,
    findings: &'a mut Findings,
}

impl<'a> Checker<'a> {
    fn model(&mut self, model: Node<'a, 'a>, level: u32) {
        let declared = self.declared;
        self.names_of_units(model);
        for reaction in items(model, "listOfReactions") {
            self.reaction(reaction, id_of(reaction, level).map_or("", |id| id.0));
        }
        self.amounts(model);
        for rule in items(model, "listOfRules") {
            let attributes =
                if level == 1 { &["name", "species", "specie", "compartment"][..] } else { &["variable"] };
            let Some(id) = attributes.iter().find_map(|name| text(rule, name)) else {
                self.formula(rule, "an algebraic rule", None);
                continue;
            };
            if xml::name(rule) == "rateRule" || text(rule, "type") == Some("rate") {
                let unit = quotient(declared.unit_of(id), declared.standard("time"));
                self.formula(rule, &format!("the rate rule for `{id}`"), unit);
            } else {
                self.formula(rule, &format!("the rule for `{id}`"), declared.unit_of(id));
            }
        }
        for node in items(model, "listOfInitialAssignments") {
            let id = text(node, "symbol").unwrap_or_default();
            self.formula(node, &format!("the initial assignment to `{id}`"), declared.unit_of(id));
        }
        items(model, "listOfEvents").for_each(|event| self.event(event));
        items(model, "listOfConstraints").for_each(|node| self.formula(node, "a constraint", None));
    }

    fn names_of_units(&mut self, node: Node) {
        for attribute in node.attributes() {
            let (name, value) = (attribute.name(), attribute.value().trim());
            let names_unit = name == "units" || (name.ends_with("Units") && name != "hasOnlySubstanceUnits");
            if names_unit
                && attribute.namespace().is_none()
                && !value.is_empty()
                && !self.declared.knows(value)
            {
                let warning = Diagnostic::warning(format!("there is no unit `{value}`"));
                let warning = warning.suggest(value, self.findings.worth_comparing(self.declared.names()));
                let help = "check the spelling, or define it in the model's <listOfUnitDefinitions>";
                self.findings.push(warning.at(node.span(attribute.range_value())).help(help));
            }
        }
        core_children(node).for_each(|child| self.names_of_units(child));
    }

    fn reaction(&mut self, reaction: Node<'a, 'a>, id: &str) {
        if let Some(law) = xml::child(reaction, "kineticLaw") {
            let (owner, unit) = (format!("the rate of reaction `{id}`"), self.declared.rate(reaction));
            self.formula_with(law, &owner, unit, &self.declared.locals(law));
        }
        for math in participants(reaction).filter_map(|node| xml::child(node, "stoichiometryMath")) {
            self.formula(math, &format!("a stoichiometry of reaction `{id}`"), Some(Unit::default()));
        }
    }

    /// Checks that each reacting species' amount has the unit of extent, times that of any conversion factor.
    fn amounts(&mut self, model: Node<'a, 'a>) {
        let declared = self.declared;
        let references = items(model, "listOfReactions").flat_map(participants);
        let changed: HashSet<_> = references.filter_map(|node| text(node, "species")).collect();
        for species in items(model, "listOfSpecies").filter(|&node| !is_true(node, "boundaryCondition")) {
            let Some((id, span)) = xml::attribute(species, "id").filter(|id| changed.contains(id.0)) else {
                continue;
            };
            let Some((amount, factor)) = declared.amounts.get(id) else { continue };
            let factor = factor.map_or(Some(Unit::default()), |factor| declared.unit_of(factor));
            let extent =
                declared.standard("extent").zip(factor).map(|(extent, factor)| extent.times(&factor));
            if let Err(conflict) = require("is", &(span, &amount.clone().into()), extent) {
                self.report(&format!("the amount of `{id}`, which reactions change,"), *conflict);
            }
        }
    }

    fn event(&mut self, event: Node) {
        let name = text(event, "id").map_or("an event".to_owned(), |id| format!("event `{id}`"));
        let time = self.declared.given(event, &["timeUnits"], "time");
        for (part, unit) in [("trigger", None), ("delay", time), ("priority", Some(Unit::default()))] {
            if let Some(node) = xml::child(event, part) {
                self.formula(node, &format!("the {part} of {name}"), unit);
            }
        }
        for node in items(event, "listOfEventAssignments") {
            let id = text(node, "variable").unwrap_or_default();
            self.formula(node, &format!("the value that {name} gives to `{id}`"), self.declared.unit_of(id));
        }
    }

    fn formula(&mut self, node: Node, owner: &str, wanted: Option<Unit>) {
        self.formula_with(node, owner, wanted, &Quantities::new());
    }

    fn formula_with(&mut self, node: Node, owner: &str, wanted: Option<Unit>, locals: &Quantities) {
        let math = match xml::child(node, "math") {
            Some(math) => mathml::formula(math, &mut Findings::default()),
            None => xml::attribute(node, "formula").and_then(|(text, span)| infix::formula(text, span).ok()),
        };
        let Some(math) = math else { return };
        let found = Inference { declared: self.declared, budget: self.budget }.infer(&math, locals, 0);
        if let Err(conflict) =
            found.and_then(|found: Quantity| require("is", &(xml::tag(node), &found), wanted))
        {
            self.report(owner, *conflict);
        }
    }

    fn report(&mut self, owner: &str, Mismatch { what, labels, units: [one, other] }: Mismatch) {
        let help = match one.ratio(&other).map(|ratio| unit::rounded(ratio.max(ratio.recip()))) {
            Some(ratio) => {
                format!("they differ by a factor of {ratio}, and SBML converts nothing: write it in")
            }
            None => "correct the formula, or the units declared for what it uses".to_owned(),
        };
        self.findings
            .push(Diagnostic { labels, ..Diagnostic::warning(format!("{owner} {what}")).help(help) });
    }
}
