//! Checks that look at the file or the model as a whole.

use std::collections::HashSet;

use super::vocabulary::{COMMON_ATTRIBUTES, allowed_in, attributes_of, holds_math};
use super::xml::Node;
use super::{Reader, core_children, xml};
use crate::diagnostic::{Diagnostic, list_names};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Event, Formula, Role};

impl Reader<'_> {
    /// Reports misspelt, misplaced and repeated elements, which would otherwise silently drop part of the
    /// model.
    pub(super) fn check_elements(&mut self, parent: Node) {
        self.check_attributes(parent);
        let outer = xml::name(parent);
        let allowed = allowed_in(outer);
        let mut seen = HashSet::new();
        let maths = xml::elements(parent).filter(|&node| xml::name(node) == "math");
        for node in core_children(parent).filter(|&node| xml::name(node) != "math").chain(maths) {
            let name = xml::name(node);
            let fault =
                |what: &str| Diagnostic::error(format!("<{name}> {what} <{outer}>")).at(xml::tag(node));
            if !seen.insert(name) && !outer.starts_with("listOf") {
                self.findings.push(fault("stands twice in").help("merge the two, or remove one"));
            } else if name == "math" && !holds_math(outer) {
                self.findings.push(fault("does not belong in"));
            } else if matches!(name, "math" | "message") {
                continue;
            } else if allowed.contains(&name) {
                self.check_elements(node);
            } else if allowed.is_empty() {
                self.findings.push(fault("does not belong in"));
            } else {
                self.findings.push(
                    fault("does not belong in")
                        .suggest(name, allowed)
                        .help(format!("it may hold {}", list_names(allowed))),
                );
            }
        }
    }

    /// Reports misspelt attributes, which would otherwise silently leave the default in force.
    fn check_attributes(&mut self, node: Node) {
        let element = xml::name(node);
        let known = || attributes_of(element).split(' ').chain(COMMON_ATTRIBUTES);
        for attribute in node.attributes().filter(|attribute| attribute.namespace().is_none()) {
            let name = attribute.name();
            if known().all(|known| known != name) {
                let fault = Diagnostic::error(format!("SBML has no attribute `{name}` in <{element}>"));
                let known = self.findings.worth_comparing(known());
                self.tolerate(
                    fault.at(node.span(attribute.range_qname())).suggest(name, known),
                    "it is ignored",
                );
            }
        }
    }

    pub(super) fn check_network(&mut self) {
        self.check_participants();
        for &var in &self.wrongly_constant {
            self.network[var].constant = false;
        }
        self.check_cycles();
        self.default_sizes();
    }

    /// A reacting species that is constant or has a rule is invalid SBML. It is treated as a boundary
    /// species.
    fn check_participants(&mut self) {
        let reactions = self.network.reactions.iter();
        let changes = reactions.flat_map(|reaction| {
            reaction.reactants.iter().chain(&reaction.products).map(|part| (reaction.rate, part.species))
        });
        for (rate, index) in changes.collect::<Vec<_>>() {
            let species = &self.network.species[index];
            let (rate, amount) = (&self.network[rate], &self.network[species.amount]);
            let (span, conflict) = match self.rule_spans.get(&species.symbol()) {
                _ if species.boundary => continue,
                Some(&rule) => (rule, "set by a rule"),
                None if amount.constant => (amount.span, "constant"),
                None => continue,
            };
            let message = format!("reaction `{}` changes `{}`, which is {conflict}", rate.name, amount.name);
            let fault = Diagnostic::error(message)
                .at(rate.span)
                .label(span, format!("{conflict} here"))
                .help("give the species boundaryCondition=\"true\"");
            self.tolerate(fault, "reactions leave it alone");
            self.network.species[index].boundary = true;
        }
    }

    fn check_cycles(&mut self) {
        let network = &self.network;
        let mut reported: HashSet<Var> = HashSet::new();
        let of_rules = network.rule_order(network.vars()).cycles;
        for cycle in of_rules.into_iter().chain(network.initial_order(network.vars()).cycles) {
            if cycle.iter().any(|var| reported.contains(var)) {
                continue;
            }
            reported.extend(&cycle);
            let names = list_names(cycle.iter().map(|&var| &network[var].name));
            let mut error = Diagnostic::error(match cycle.len() {
                1 => format!("{names} is defined by itself, in a cycle"),
                _ => format!("{names} are defined by one another, in a cycle"),
            });
            for (&var, &next) in cycle.iter().zip(cycle.iter().cycle().skip(1)).take(6) {
                let span = network[var].start().map_or(network[var].span, |formula| formula.span);
                error = error.label(span, format!("`{}` needs `{}`", network[var].name, network[next].name));
            }
            self.findings.push(error.help("give one of them a value that does not depend on the others"));
        }
    }

    /// Gives size 1, with a warning, to each compartment that has no size and whose size affects the results.
    fn default_sizes(&mut self) {
        let network = &mut self.network;
        let solved: HashSet<Var> = network.algebraic_rules.iter().flat_map(|rule| rule.expr.vars()).collect();
        let mut needed: HashSet<Var> =
            network.species.iter().filter(|s| !s.only_substance).map(|s| s.compartment).collect();
        // A concentration that nothing reads needs no size.
        let unread: HashSet<Var> =
            network.species.iter().filter(|s| s.only_substance).map(|s| s.concentration).collect();
        let own = network.vars().filter(|var| !unread.contains(var)).map(|var| &network[var]);
        let formulas = own.flat_map(|variable| variable.initial.iter().chain(variable.law.formula()));
        let of_events = network.events.iter().flat_map(Event::formulas);
        needed.extend(formulas.chain(of_events).flat_map(|formula| formula.expr.vars()));
        for var in network.vars() {
            let variable = &mut network[var];
            let unsized_compartment = variable.role == Role::Compartment && variable.start().is_none();
            if unsized_compartment && needed.contains(&var) && (variable.constant || !solved.contains(&var)) {
                variable.initial = Some(Formula { expr: Expr::ONE, span: variable.span });
                self.findings.push(
                    Diagnostic::warning(format!(
                        "compartment `{}` has no size, so it is taken as 1",
                        variable.name
                    ))
                    .at(variable.span)
                    .help("give it a size: results depend on that"),
                );
            }
        }
    }
}
