//! Reads events.

use std::collections::HashMap;

use super::rules::set_twice;
use super::xml::Node;
use super::{Reader, Symbol, xml};
use crate::model::reactions::{Assignment, Event};

impl Reader<'_> {
    pub(super) fn declare_events(&mut self, model: Node) {
        for node in self.items(model, "listOfEvents") {
            let Some(id) = xml::attribute(node, "id") else { continue };
            self.declare(node, id, Symbol::Other("an event"));
        }
    }

    pub(super) fn read_events(&mut self, model: Node) {
        for (index, node) in self.items(model, "listOfEvents").enumerate() {
            let unnamed = format!("event_{}", index + 1);
            let (id, span) = xml::attribute(node, "id").unwrap_or((&unnamed, xml::tag(node)));
            let name = self.name(node, id);
            let mut part = |part: &str| {
                let owner = format!("the {part} of event `{name}`");
                self.child(node, part).and_then(|element| self.formula(element, &owner))
            };
            let (trigger, delay, priority) = (part("trigger"), part("delay"), part("priority"));
            let assignments = self.read_assignments(node, &name);
            // An event with no trigger never happens.
            let (Some(trigger), Some(element)) = (trigger, xml::child(node, "trigger")) else { continue };
            let event = Event {
                name,
                span,
                trigger,
                initially: self.flag(element, "initialValue", true),
                persistent: self.flag(element, "persistent", true),
                values_from_trigger_time: self.flag(node, "useValuesFromTriggerTime", true),
                delay: delay.map(|delay| self.namespace().time.scale(delay)),
                priority,
                assignments,
                is_scheduled: false,
            };
            self.network.events.push(event);
        }
    }

    fn read_assignments(&mut self, event: Node, name: &str) -> Vec<Assignment> {
        let setter = format!("event `{name}`");
        let mut assignments = Vec::new();
        let mut spans = HashMap::new();
        for node in self.items(event, "listOfEventAssignments") {
            let target = self.target(node, &["variable"]);
            let (Some(value), Some(target)) = (self.formula(node, &setter), target) else { continue };
            let value = target.factor.scale(value);
            self.check_not_constant(&target, &setter);
            if let Some(fault) = self.conflict_with_rule(&target, &setter) {
                self.findings.push(fault);
            }
            if let Some(first) = spans.insert(target.var, target.span) {
                self.findings.push(set_twice(&target, &format!("{setter} twice"), first));
            }
            assignments.push(match target.species {
                Some(species) if self.network[target.var].rule().is_some() => {
                    Assignment { target: species.amount, value, factor: Some(species.compartment.into()) }
                }
                _ => Assignment { target: target.var, value, factor: None },
            });
        }
        assignments
    }
}
