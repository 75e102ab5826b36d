//! A system as the tables of `templates/pdp/dcba/types.cuh`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::places::{Competition, Places};
use crate::model::charge::Charge;
use crate::model::pdp::{Block, Copies, Probability, System};

/// Blocks are sorted by their number of rules, up to this number.
const MANY_RULES: usize = 8;
pub const NONE: u32 = u32::MAX;
const COMPETES: u32 = 16;
pub const CONFLICTS: u32 = 32;
pub const VARIES: u32 = 64;
pub const FLAG_NAMES: [(u32, &str); 3] =
    [(COMPETES, "COMPETES"), (CONFLICTS, "CONFLICTS"), (VARIES, "VARIES")];

#[derive(Clone, Copy)]
pub struct Term {
    pub place: u32,
    pub weight: u32,
    pub copies: u64,
}

/// `blocks`, `rules`, `own_blocks`, `own_initial_counts` and `wide_sums` hold the indexes at which ranges of other
/// tables start. Each has one more entry, where its last range ends.
#[derive(Default)]
pub struct Tables<'a> {
    /// The model's block for each row of `blocks`.
    pub sources: Vec<&'a Block>,
    /// The place of the first need, the index of the first need, the index of the first rule, and the flags.
    pub blocks: Vec<[u32; 4]>,
    pub own_blocks: Vec<u32>,
    pub needs: Vec<Term>,
    pub rules: Vec<u32>,
    pub probabilities: Vec<f64>,
    pub products: Vec<Term>,
    pub arrivals: Vec<u32>,
    pub own_initial_counts: Vec<u32>,
    /// The word of the state, the input or [`NONE`], and the count.
    pub initial_counts: Vec<(u32, u32, u64)>,
    pub wide_sums: Vec<u32>,
    pub wide_copies: Vec<u64>,
    pub wide_weights: Vec<u32>,
    pub limbs: usize,
    /// The first this many rules have a probability for each environment.
    pub local_rules: usize,
    /// For each formula in the program, its index in [`System::formulas`].
    pub formulas: Vec<usize>,
    formula_numbers: FxHashMap<usize, usize>,
}

impl<'a> Tables<'a> {
    pub fn of(system: &'a System, places: &Places) -> Self {
        let mut tables = Self::default();
        // Similar blocks are made adjacent, so that the threads of a warp diverge little.
        let mut sorted: Vec<_> =
            system.blocks.iter().map(|block| (block, places.has_competitors(block))).collect();
        sorted.sort_by_cached_key(|(block, competes)| {
            (block.environment, !block.is_local(), block.rules.len().min(MANY_RULES), *competes)
        });
        tables.sources = sorted.iter().map(|block| block.0).collect();
        let own = |environment| {
            tables.sources.partition_point(|block| block.environment < Some(environment)) as u32
        };
        tables.own_blocks = (0..=system.environments.len() as u32).map(own).collect();
        tables.add_wide_places(places);
        tables.add_blocks(&sorted, places);
        tables.add_products(system, places);
        tables.add_probabilities(system.environments.len());
        tables.add_initial_counts(system, places);
        tables
    }

    /// The most blocks whose flags pass `test` in any one environment.
    fn most_blocks(&self, test: impl Fn(u32) -> bool) -> usize {
        let count = |first: u32, end: u32| {
            self.blocks[first as usize..end as usize].iter().filter(|block| test(block[3])).count()
        };
        count(0, self.own_blocks[0])
            + self.own_blocks.windows(2).map(|own| count(own[0], own[1])).max().unwrap_or(0)
    }

    pub fn slots(&self) -> usize {
        self.most_blocks(|_| true)
    }

    pub fn most_competitors(&self) -> usize {
        self.most_blocks(|flags| flags & COMPETES != 0)
    }

    fn add_wide_places(&mut self, places: &Places) {
        let wide = || {
            places.entries.iter().filter_map(|entry| match &entry.competition {
                Competition::Wide(kinds, multiple) => Some((kinds, multiple)),
                _ => None,
            })
        };
        self.limbs = wide().map(|(_, multiple)| multiple.bits().div_ceil(32) as usize).max().unwrap_or(1);
        self.wide_sums.push(0);
        for (kinds, multiple) in wide() {
            for &copies in kinds {
                self.wide_copies.push(copies);
                self.wide_weights.extend((multiple / copies).iter_u32_digits());
                self.wide_weights.resize(self.wide_copies.len() * self.limbs, 0);
            }
            self.wide_sums.push(self.wide_copies.len() as u32);
        }
    }

    fn add_blocks(&mut self, sorted: &[(&Block, bool)], places: &Places) {
        let mut new_charges: FxHashMap<(u32, Charge), u32> = FxHashMap::default();
        for (Block { left, .. }, _) in sorted {
            *new_charges.entry((left.region, left.before)).or_default() |= 1 << left.after as u32;
        }
        let (contested, mut rules) = (places.contested() as u32, 0);
        for &(block, competes) in sorted {
            let left = &block.left;
            let mut needs: Vec<_> = left.needs.iter().map(|need| (places.entry(need.0), need.1)).collect();
            // An object that few blocks need is the most likely to be absent, so it is tested first.
            tiny_sort::stable::sort_by_key(&mut needs, |need| need.0.consumers);
            let properties = [
                (competes, COMPETES),
                (new_charges[&(left.region, left.before)].count_ones() > 1, CONFLICTS),
                (block.varies(), VARIES),
            ];
            let flags: u32 = properties.iter().map(|&(holds, flag)| if holds { flag } else { 0 }).sum();
            let flags = left.region << 8 | flags | (left.after as u32) << 2 | left.before as u32;
            self.blocks.push([needs[0].0.word, self.needs.len() as u32, rules, flags]);
            rules += block.rules.len() as u32;
            for (entry, copies) in needs {
                let weight = match &entry.competition {
                    Competition::Wide(kinds, _) => {
                        contested
                            + self.wide_sums[entry.word as usize]
                            + kinds.partition_point(|&kind| kind < copies) as u32
                    }
                    Competition::Narrow(multiple) => (multiple / copies) as u32,
                    Competition::None => 0,
                };
                self.needs.push(Term { place: entry.word, weight, copies });
            }
        }
        self.blocks.push([0, self.needs.len() as u32, rules, 0]);
    }

    fn add_products(&mut self, system: &System, places: &Places) {
        let rules = || self.sources.iter().flat_map(|block| &block.rules);
        let sent = rules().flat_map(|rule| &rule.products).filter(|product| product.0.environment.is_some());
        let mut arrivals: BTreeMap<u32, u32> =
            sent.map(|product| (places.entry(product.0.place).word, 0)).collect();
        arrivals.values_mut().zip(0..).for_each(|(number, next)| *number = next);
        let state_words = (places.entries.len() + system.membranes.len() + 1) as u32;
        for rule in rules() {
            self.rules.push(self.products.len() as u32);
            for &(target, copies) in &rule.products {
                let word = places.entry(target.place).word;
                let place = target
                    .environment
                    .map_or(word, |to| state_words + to * arrivals.len() as u32 + arrivals[&word]);
                self.products.push(Term { place, weight: 0, copies });
            }
        }
        self.rules.push(self.products.len() as u32);
        self.arrivals = arrivals.into_keys().collect();
    }

    fn add_probabilities(&mut self, environments: usize) {
        let locals = self.sources.partition_point(|block| block.is_local());
        self.local_rules = self.blocks[locals][2] as usize;
        self.probabilities = vec![0.0; self.local_rules * (environments - 1) + self.rules.len() - 1];
        for (at, block) in self.sources.iter().enumerate() {
            let [_, _, first, flags] = self.blocks[at];
            for environment in (if at < locals { 0 } else { environments - 1 })..environments {
                let probabilities =
                    &mut self.probabilities[environment * self.local_rules + first as usize..];
                let mut others = 0.0;
                for (at, rule) in block.rules.iter().enumerate().rev() {
                    let probability = rule.probability(environment);
                    probabilities[at] = match (probability.formula(), probability.0) {
                        (Some(formula), _) => {
                            let number = self.formula_numbers.entry(formula).or_insert_with(|| {
                                self.formulas.push(formula);
                                self.formulas.len() - 1
                            });
                            Probability::of_formula(*number).0
                        }
                        (None, weight) if flags & VARIES != 0 || weight == 0.0 => weight,
                        (None, weight) if weight <= others => weight / (weight + others),
                        (None, weight) => -(others / (weight + others)),
                    };
                    others += probability.0;
                }
            }
        }
    }

    /// Lists the initial counts and charges: first those common to all environments, then each environment's own.
    fn add_initial_counts(&mut self, system: &System, places: &Places) {
        let contents = system.contents.iter().filter_map(|content| {
            let word = places.entry(content.place).word;
            match content.copies {
                Copies::Fixed(0) => None,
                Copies::Fixed(count) => Some((content.environment, (word, NONE, count))),
                Copies::Input(input) => Some((content.environment, (word, input as u32, 0))),
            }
        });
        let charge = |&(environment, region, charge): &(_, u32, Charge)| {
            (environment, (places.entries.len() as u32 + region, NONE, charge as u64))
        };
        let mut initial_counts: Vec<_> = contents.chain(system.charges.iter().map(charge)).collect();
        tiny_sort::stable::sort_by_key(&mut initial_counts, |start| start.0);
        let own = |environment| initial_counts.partition_point(|start| start.0 < Some(environment)) as u32;
        self.own_initial_counts = (0..=system.environments.len() as u32).map(own).collect();
        self.initial_counts = initial_counts.into_iter().map(|start| start.1).collect();
    }
}
