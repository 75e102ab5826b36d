//! P systems with active membranes, and the formulas that one family of them decides.

mod formula;

use std::collections::{HashMap, HashSet};

use super::charge::Charge;
use crate::diagnostic::Span;
pub use formula::{Formula, Literal, dimacs_line};

/// Objects, as indexes into [`System::objects`], each listed once with its multiplicity.
pub type Multiset = Vec<(u32, u64)>;

#[derive(Clone, Debug)]
pub struct System {
    /// The name of the file's format, such as "P-Lingua (PL4)".
    pub format: String,
    pub objects: Vec<String>,
    pub labels: Vec<String>,
    /// The skin first, and every other membrane after its parent.
    pub membranes: Vec<Membrane>,
    /// No two are the same.
    pub rules: Vec<Rule>,
    /// Where each rule is written.
    pub rule_spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Membrane {
    pub label: u32,
    pub parent: Option<u32>,
    pub charge: Charge,
    pub contents: Multiset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Evolve,
    SendIn,
    SendOut,
    Dissolve,
    Divide,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub action: Action,
    /// A membrane takes part in at most one blocking rule in a step. Any other rule applies to every copy that it
    /// can, and is an evolution or a send-out rule.
    pub is_blocking: bool,
    pub label: u32,
    pub charge: Charge,
    /// The object that it consumes, which is outside the membrane for a send-in rule and inside for any other.
    pub object: u32,
    /// The membrane's new charge and the products. A division has two outcomes, one for each daughter.
    pub outcomes: Vec<(Charge, Multiset)>,
}

impl Rule {
    /// Whether the rule applies to every copy, and yet changes the charge or sends objects out.
    pub fn has_side_effects(&self) -> bool {
        !self.is_blocking && (self.action == Action::SendOut || self.outcomes[0].0 != self.charge)
    }
}

impl System {
    /// Whether a step may be nondeterministic: two rules could compete for an object, a membrane or its
    /// charge, or two membranes for the object of a send-in rule.
    pub(crate) fn may_offer_choice(&self) -> bool {
        let (mut objects, mut membranes) = (HashSet::new(), HashSet::new());
        let mut new_charges = HashMap::new();
        self.rules.iter().any(|rule| {
            let (membrane, after) = ((rule.label, rule.charge), rule.outcomes[0].0);
            rule.action == Action::SendIn
                || !objects.insert((membrane, rule.object))
                || (rule.is_blocking && !membranes.insert(membrane))
                || (!rule.is_blocking
                    && after != rule.charge
                    && *new_charges.entry(membrane).or_insert(after) != after)
        })
    }

    /// A rule as P-Lingua writes it.
    pub fn spell(&self, rule: &Rule) -> String {
        let (label, object) = (&self.labels[rule.label as usize], &self.objects[rule.object as usize]);
        let membrane = |charge: Charge, inside: &str| format!("{}[{inside}]'{label}", charge.sign());
        let made = |daughter: usize| {
            let objects = rule.outcomes[daughter].1.iter();
            spell_multiset(objects.map(|&(object, copies)| (&self.objects[object as usize][..], copies)))
        };
        let (first, before, after) = (made(0), rule.charge, rule.outcomes[0].0);
        let or_nothing = if first.is_empty() { "#" } else { &first };
        let right = match rule.action {
            Action::Evolve if after != before => membrane(after, &first),
            Action::Evolve => return membrane(before, &format!("{object} --> {or_nothing}")),
            Action::SendIn => {
                return format!("{object} {} --> {}", membrane(before, ""), membrane(after, &first));
            }
            Action::SendOut => format!("{first} {}", membrane(after, "")),
            Action::Dissolve => or_nothing.to_owned(),
            Action::Divide => {
                format!("{} {}", membrane(after, &first), membrane(rule.outcomes[1].0, &made(1)))
            }
        };
        format!("{} --> {}", membrane(before, object), right.trim_start())
    }
}

/// A multiset as P-Lingua writes it, such as "a*2, b".
pub fn spell_multiset<'a, N: Into<u128>>(objects: impl Iterator<Item = (&'a str, N)>) -> String {
    let term = |(object, copies): (&str, N)| match copies.into() {
        1 => object.to_owned(),
        copies => format!("{object}*{copies}"),
    };
    objects.map(term).collect::<Vec<_>>().join(", ")
}
