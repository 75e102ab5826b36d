//! Population dynamics P systems: environments, each with the same membranes, and blocks of rules.

use super::charge::Charge;
use super::expr::{Expr, Var};
use crate::diagnostic::Span;

/// How far the probabilities of a block may be from totalling 1. Matches `dcba/environment.cuh`.
pub const TOTAL_TOLERANCE: f64 = 1e-4;
/// How far rounding may take a probability outside 0 to 1.
pub const RANGE_TOLERANCE: f64 = 1e-6;
pub const MAX_MEMBRANES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct System {
    pub title: String,
    pub format: String,
    pub objects: Vec<String>,
    pub environments: Vec<String>,
    /// Region 0 is the environment itself, and membrane `i` is region `i + 1`.
    pub membranes: Vec<Membrane>,
    /// Those that membranes start with, by environment (None for each) and region.
    pub charges: Vec<(Option<u32>, u32, Charge)>,
    pub contents: Vec<Content>,
    pub blocks: Vec<Block>,
    /// Rules and blocks as the file has them, before any is copied for each environment.
    pub written: (usize, usize),
    /// Their variables are the inputs, and their time is the number of the step.
    pub formulas: Vec<Expr>,
    pub inputs: Vec<Input>,
    /// How many steps the model is meant to take.
    pub steps: Option<u64>,
}

#[derive(Clone)]
pub struct Membrane {
    pub label: String,
    /// The region around it.
    pub parent: u32,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub value: f64,
    /// Where the model took its shape from this value, if it did. It then holds for no other.
    pub shapes: Option<Span>,
}

/// An object in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub region: u32,
    pub object: u32,
}

/// A part of what a place starts with.
#[derive(Clone)]
pub struct Content {
    /// None for every environment.
    pub environment: Option<u32>,
    pub place: Place,
    pub copies: Copies,
}

#[derive(Clone, Copy)]
pub enum Copies {
    Fixed(u64),
    Input(usize),
}

/// What the rules of a block have in common. Between environments, the region is 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Left {
    pub region: u32,
    pub before: Charge,
    pub after: Charge,
    /// In order, each once, and at least one.
    pub needs: Vec<(Place, u64)>,
}

#[derive(Clone)]
pub struct Block {
    /// None for every environment.
    pub environment: Option<u32>,
    pub left: Left,
    /// Wherever the block holds, one of them has a chance.
    pub rules: Vec<Rule>,
}

#[derive(Clone)]
pub struct Rule {
    pub products: Vec<(Target, u64)>,
    /// One, or one for each environment.
    pub chances: Vec<Chance>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// None for the one in which the rule is applied.
    pub environment: Option<u32>,
    pub place: Place,
}

/// A probability, or -1 minus the number of a formula. Large models hold tens of millions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance(pub f64);

impl Chance {
    pub const NEVER: Self = Self(0.0);

    pub fn fixed(probability: f64) -> Option<Self> {
        let is_probability = (-RANGE_TOLERANCE..=1.0 + RANGE_TOLERANCE).contains(&probability);
        is_probability.then_some(if probability > 0.0 { Self(probability) } else { Self::NEVER })
    }

    pub fn of_formula(formula: usize) -> Self {
        Self(-1.0 - formula as f64)
    }

    pub fn formula(self) -> Option<usize> {
        (self.0 < 0.0).then_some((-1.0 - self.0) as usize)
    }
}

impl Rule {
    pub fn chance(&self, environment: usize) -> Chance {
        self.chances[if self.chances.len() == 1 { 0 } else { environment }]
    }
}

impl Block {
    /// Whether its probabilities differ between environments.
    pub fn is_local(&self) -> bool {
        self.rules.iter().any(|rule| rule.chances.len() > 1)
    }

    /// Whether a probability is a formula.
    pub fn varies(&self) -> bool {
        self.rules.iter().any(|rule| rule.chances.iter().any(|chance| chance.0 < 0.0))
    }
}

impl System {
    /// At step 1, and for the inputs' own values.
    pub fn probability(&self, chance: Chance) -> f64 {
        let Some(formula) = chance.formula() else { return chance.0 };
        let first = self.formulas[formula].replace(&mut |part| (*part == Expr::Time).then_some(Expr::ONE));
        first.value(&|Var(input)| self.inputs[input].value)
    }

    /// A rule in the notation of P-Lingua, without its probability.
    pub fn rule_text(&self, block: &Block, rule: &Rule) -> String {
        let Left { region, before, after, needs } = &block.left;
        let multiset = |terms: &mut dyn Iterator<Item = (u32, u64)>| {
            let term = |(object, copies): (u32, u64)| match &self.objects[object as usize] {
                name if copies == 1 => name.clone(),
                name => format!("{name}*{copies}"),
            };
            terms.map(term).collect::<Vec<_>>().join(", ")
        };
        let home = block.environment.map(|environment| &self.environments[environment as usize][..]);
        let label = match (*region as usize).checked_sub(1) {
            Some(membrane) => {
                self.membranes[membrane].label.clone()
                    + &home.map_or(String::new(), |home| format!(",{home}"))
            }
            None => home.unwrap_or("environment").to_owned(),
        };
        let side = |terms: &[(Place, u64)], charge: Charge| {
            let part = |inside: bool| {
                let terms = terms.iter().filter(|term| (term.0.region == *region) == inside);
                multiset(&mut terms.map(|term| (term.0.object, term.1)))
            };
            format!("{} {}[{}]'{label}", part(false), charge.sign(), part(true)).trim_start().to_owned()
        };
        let (kept, sent): (Vec<_>, Vec<_>) =
            rule.products.iter().partition(|term| term.0.environment.is_none());
        let kept: Vec<_> = kept.iter().map(|term: &&(Target, u64)| (term.0.place, term.1)).collect();
        let mut text = format!("{} --> {}", side(needs, *before), side(&kept, *after));
        for terms in sent.chunk_by(|a, b| a.0.environment == b.0.environment) {
            let objects = multiset(&mut terms.iter().map(|term| (term.0.place.object, term.1)));
            text +=
                &format!(" [{objects}]'{}", self.environments[terms[0].0.environment.unwrap_or(0) as usize]);
        }
        text
    }
}
