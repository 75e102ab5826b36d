//! Arranges the channels as the leaves of the sum tree.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::emit::reactions::ssa::plan::Plan;
use crate::model::expr::Var;

/// A term's channels are searched one by one, and each has a bit in a word.
const MAX_CHANNELS: usize = 16;

/// The product that some channels multiply their constants by.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Factors {
    pub counts: Vec<Var>,
    pub law: Option<Var>,
    /// Whether the counts are `X` twice, for `X * (X - 1)`.
    pub pairs: bool,
}

/// A leaf of the tree. A term without channels pads a block.
#[derive(Clone, Default)]
pub struct Term {
    pub factors: Factors,
    /// Places in [`Plan::channels`].
    pub channels: Vec<usize>,
}

pub struct Tree {
    pub terms: Vec<Term>,
    /// A block has 4 to this power terms.
    pub block_level: u32,
    /// For each block, the factor that all its terms share and leave out.
    pub leads: Vec<Option<Var>>,
}

impl Factors {
    pub fn all(&self) -> impl Iterator<Item = Var> {
        self.counts.iter().copied().chain(self.law)
    }
}

impl Tree {
    /// With blocks of about the square root of the number of terms, no change of a ceiling updates more than about that
    /// many leaves.
    pub fn new(plan: &Plan) -> Self {
        let mut loose: Vec<_> = merged_terms(plan).into_iter().map(Some).collect();
        let block_level = (loose.len().max(1).ilog2() / 4).max(1);
        let block = 1 << (2 * block_level);
        let mut tree = Self { terms: Vec::new(), block_level, leads: Vec::new() };
        for (lead, mut places) in possible_leads(plan, &loose) {
            places.retain(|&place| loose[place].is_some());
            if 2 * places.len() >= block {
                tree.terms.extend(places.into_iter().filter_map(|place| loose[place].take()));
                tree.terms.resize(tree.terms.len().next_multiple_of(block), Term::default());
                tree.leads.resize(tree.terms.len() / block, Some(lead));
            }
        }
        tree.terms.extend(loose.into_iter().flatten());
        tree.terms.resize(tree.terms.len().max(1), Term::default());
        tree.leads.resize(tree.terms.len().div_ceil(block), None);
        tree
    }

    /// The channels in the order of the emitted table.
    pub fn channels(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().flat_map(|term| term.channels.iter().copied())
    }

    /// The levels above the leaves.
    pub fn depth(&self) -> u32 {
        self.terms.len().next_power_of_two().ilog2().div_ceil(2).max(self.block_level)
    }

    /// For each factor, the leaves to update when its ceiling changes. One leaf stands for a block that the factor leads.
    pub fn dependents(&self) -> BTreeMap<Var, Vec<usize>> {
        let block = 1 << (2 * self.block_level);
        let mut dependents: BTreeMap<Var, Vec<usize>> = BTreeMap::new();
        for (leaf, term) in self.terms.iter().enumerate() {
            for var in
                term.factors.all().filter(|&var| self.leads[leaf / block] != Some(var) || leaf % block == 0)
            {
                dependents.entry(var).or_default().push(leaf);
            }
        }
        dependents.values_mut().for_each(Vec::dedup);
        dependents
    }
}

/// Channels with the same factors share a term.
fn merged_terms(plan: &Plan) -> Vec<Term> {
    let mut channels: BTreeMap<Factors, Vec<usize>> = BTreeMap::new();
    for (place, (_, product)) in plan.channels.iter().enumerate() {
        let (mut counts, laws): (Vec<Var>, Vec<Var>) =
            product.factors.iter().partition(|&&var| plan.counts.get(var).is_some());
        counts.sort();
        let factors = Factors { counts, law: laws.first().copied(), pairs: product.pairs.is_some() };
        channels.entry(factors).or_default().push(place);
    }
    let terms = channels.iter().flat_map(|(factors, channels)| {
        channels.chunks(MAX_CHANNELS).map(|some| Term { factors: factors.clone(), channels: some.to_vec() })
    });
    terms.collect()
}

/// The factors that firings change, each with the terms in which it occurs exactly once. The factors with the most terms
/// come first.
fn possible_leads(plan: &Plan, terms: &[Option<Term>]) -> Vec<(Var, Vec<usize>)> {
    let steady_laws: FxHashSet<Var> = plan
        .derived
        .iter()
        .filter(|law| plan.counts_read(law.formulas()).is_empty())
        .map(|law| law.var)
        .collect();
    let mut places: BTreeMap<Var, Vec<usize>> = BTreeMap::new();
    for (place, Term { factors, .. }) in terms.iter().flatten().enumerate() {
        let stands_once = |var: &Var| factors.all().filter(|other| other == var).count() == 1;
        for var in factors.all().filter(|var| stands_once(var) && !steady_laws.contains(var)) {
            places.entry(var).or_default().push(place);
        }
    }
    let mut leads: Vec<_> = places.into_iter().collect();
    tiny_sort::stable::sort_by_key(&mut leads, |(_, places)| Reverse(places.len()));
    leads
}
