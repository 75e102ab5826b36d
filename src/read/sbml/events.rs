//! Reads events.

use std::collections::HashMap;

use roxmltree::Node;

use super::rules::set_twice;
use super::{Reader, Symbol, items, xml};
use crate::model::reactions::{Assignment, Event};

impl Reader {
    pub(super) fn declare_events(&mut self, model: Node) {
        for (id, span) in items(model, "listOfEvents").filter_map(|node| xml::attribute(node, "id")) {
            self.declare(id, span, Symbol::Other("an event"));
        }
    }

    pub(super) fn read_events(&mut self, model: Node) {
        for (index, node) in items(model, "listOfEvents").enumerate() {
            let unnamed = || (format!("event_{}", index + 1), xml::tag(node));
            let (name, span) =
                xml::attribute(node, "id").map_or_else(unnamed, |(id, at)| (id.to_owned(), at));
            let mut part = |part: &str| {
                let owner = format!("the {part} of event `{name}`");
                xml::child(node, part).and_then(|element| self.formula(element, &owner))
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
                delay,
                priority,
                assignments,
            };
            self.network.events.push(event);
        }
    }

    fn read_assignments(&mut self, event: Node, name: &str) -> Vec<Assignment> {
        let setter = format!("event `{name}`");
        let mut assignments = Vec::new();
        let mut places = HashMap::new();
        for node in items(event, "listOfEventAssignments") {
            let target = self.target(node, &["variable"]);
            let (Some(value), Some(target)) = (self.formula(node, &setter), target) else { continue };
            self.forbid_constant(&target, &setter);
            self.check_unassigned(&target, &setter);
            if let Some(first) = places.insert(target.var, target.span) {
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
