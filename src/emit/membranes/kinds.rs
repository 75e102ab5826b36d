//! Which objects the membranes of each label can ever hold.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostic;
use crate::model::membranes::{Action, Rule, System};

const MAX_KINDS: usize = 1 << 24;

/// A region and an object. Region 0 is the environment, and the others are the labels from 1.
pub type Kind = (u32, u32);

pub struct Kinds<'a> {
    /// The kinds that can occur, sorted. Kind 0 is a placeholder for no object.
    pub all: Vec<Kind>,
    /// The rules that consume each kind. Send-in rules are left out, as their object lies outside the membrane.
    pub rules: FxHashMap<Kind, Vec<&'a Rule>>,
    /// For each region, whether a membrane with that label initially contains others.
    pub is_outer: Vec<bool>,
    /// For each region, whether a membrane with that label may come to contain no other.
    pub may_be_elementary: Vec<bool>,
}

impl<'a> Kinds<'a> {
    /// Over-approximates the reachable kinds: it ignores charges, and assumes that every send-in rule applies.
    /// `brought_in` lists the kinds that a change during the run may add.
    pub fn of(system: &'a System, brought_in: Vec<Kind>) -> Result<Self, Diagnostic> {
        let regions = system.labels.len() + 1;
        let (mut outer, mut is_outer) = (vec![FxHashSet::default(); regions], vec![false; regions]);
        let mut waiting = brought_in;
        for membrane in &system.membranes {
            let parent = membrane.parent.map_or(0, |parent| system.membranes[parent as usize].label + 1);
            outer[membrane.label as usize + 1].insert(parent);
            is_outer[parent as usize] = true;
            waiting.extend(membrane.contents.iter().map(|held| (membrane.label + 1, held.0)));
        }
        let products =
            |rule: &'a Rule| rule.outcomes.iter().flat_map(|outcome| &outcome.1).map(|made| made.0);
        let (mut rules, mut dissolves) = (FxHashMap::<_, Vec<_>>::default(), vec![false; regions]);
        for rule in &system.rules {
            let region = rule.label + 1;
            dissolves[region as usize] |= rule.action == Action::Dissolve;
            match rule.action {
                Action::SendIn => waiting.extend(products(rule).map(|object| (region, object))),
                _ => rules.entry((region, rule.object)).or_default().push(rule),
            }
        }

        let mut found = FxHashSet::default();
        while let Some(kind @ (region, object)) = waiting.pop() {
            if !found.insert(kind) {
                continue;
            }
            if found.len() > MAX_KINDS {
                let message = format!(
                    "the membranes can hold more than the limit of {MAX_KINDS} pairs of label and object"
                );
                return Err(Diagnostic::error(message));
            }
            let outside = |object| outer[region as usize].iter().map(move |&parent| (parent, object));
            if dissolves[region as usize] {
                waiting.extend(outside(object));
            }
            for &rule in rules.get(&kind).into_iter().flatten() {
                match rule.action {
                    Action::SendOut | Action::Dissolve => waiting.extend(products(rule).flat_map(outside)),
                    _ => waiting.extend(products(rule).map(|object| (region, object))),
                }
            }
        }
        let mut all: Vec<_> = found.into_iter().collect();
        all.sort_unstable();
        all.insert(0, (0, 0));
        let (mut stays_outer, mut may_be_elementary) =
            (vec![false; system.membranes.len()], vec![false; regions]);
        for (place, membrane) in system.membranes.iter().enumerate().rev() {
            let region = membrane.label as usize + 1;
            may_be_elementary[region] |= !stays_outer[place];
            if let Some(parent) = membrane.parent {
                stays_outer[parent as usize] |= stays_outer[place] || !dissolves[region];
            }
        }
        Ok(Self { all, rules, is_outer, may_be_elementary })
    }

    /// The number of a kind or, if it cannot occur, of the next kind that can.
    pub fn number(&self, kind: Kind) -> u32 {
        1 + self.all[1..].partition_point(|&other| other < kind) as u32
    }
}
