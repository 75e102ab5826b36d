//! Groups rules into rule blocks, for both P-Lingua and PDP XML.

use rustc_hash::FxHashMap;

use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::multiset::gather;
use crate::model::pdp::{Block, LeftSide, Probability, Rule, System};

/// A block that differs between environments is copied for each, which could fill any memory.
const MAX_COPIED_TERMS: usize = 1 << 25;

/// Rules, each with its environment, or None if it applies in all.
type Rules = Vec<(Option<u32>, Rule)>;

#[derive(Default)]
pub struct Blocks {
    /// The index of each block. Until `join_environments`, blocks of region 0 are kept apart by environment.
    numbers: FxHashMap<(Option<u32>, LeftSide), usize>,
    rules: Vec<Rules>,
}

pub fn checked_probability(probability: f64, span: Span) -> Result<Probability, Diagnostic> {
    Probability::fixed(probability).ok_or_else(|| {
        Diagnostic::error(format!("a probability lies between 0 and 1, and this is {}", number(probability)))
            .at(span)
    })
}

impl Blocks {
    /// `environment` is None for a rule of every environment.
    pub fn add(
        &mut self,
        environment: Option<u32>,
        mut left: LeftSide,
        mut rule: Rule,
    ) -> Result<(), Diagnostic> {
        if rule.probabilities.iter().all(|&probability| probability == rule.probabilities[0]) {
            rule.probabilities.truncate(1);
        }
        if rule.probabilities == [Probability::NEVER] {
            return Ok(());
        }
        for (target, _) in &mut rule.products {
            target.environment = target.environment.filter(|&other| Some(other) != environment);
        }
        if gather(&mut left.needs).and(gather(&mut rule.products)).is_none() {
            return Err(Diagnostic::error("the copies of an object overflow 64 bits").at(rule.span));
        }
        if left.needs.is_empty() {
            if rule.products.is_empty() && left.before == left.after {
                return Ok(());
            }
            return Err(Diagnostic::error("this rule needs no object, so it would be applied without end")
                .at(rule.span)
                .help("an object with 0 copies is left out of a rule"));
        }
        let next = self.rules.len();
        let block = *self.numbers.entry((environment.filter(|_| left.region == 0), left)).or_insert(next);
        if block == next {
            self.rules.push(Vec::with_capacity(1));
        }
        self.rules[block].push((environment, rule));
        Ok(())
    }

    /// Removes the repeats of a rule that have the same probability. A rule whose probability is a formula counts
    /// as repeated only if both come from the same statement.
    pub fn drop_repeats(&mut self) {
        for rules in self.rules.iter_mut().filter(|rules| rules.len() > 1) {
            let key = |at: &usize| {
                let (environment, rule) = &rules[*at];
                let probability = rule.probabilities[0];
                (
                    probability.0.to_bits(),
                    *environment,
                    &rule.products,
                    probability.formula().map(|_| rule.span),
                )
            };
            let mut order: Vec<usize> = (0..rules.len()).collect();
            tiny_sort::stable::sort_by_key(&mut order, key);
            let mut is_first = vec![true; rules.len()];
            order.windows(2).for_each(|pair| is_first[pair[1]] = key(&pair[0]) != key(&pair[1]));
            let mut is_first = is_first.into_iter();
            rules.retain(|_| is_first.next().unwrap_or(true));
        }
    }

    /// Returns the blocks in the order of the file. An environment's own rules join the block common to all
    /// environments that has the same left-hand side.
    fn join_environments(mut self) -> Vec<(LeftSide, Rules)> {
        let mut lefts: Vec<_> = self.numbers.into_iter().collect();
        tiny_sort::stable::sort_by_key(&mut lefts, |entry| entry.1);
        let shared: FxHashMap<_, _> = lefts
            .iter()
            .filter(|((environment, left), _)| environment.is_none() && left.region == 0)
            .map(|((_, left), block)| (left, *block))
            .collect();
        for ((_, left), block) in &lefts {
            if let Some(&whole) = shared.get(left).filter(|&whole| whole != block) {
                let own = std::mem::take(&mut self.rules[*block]);
                self.rules[whole].extend(own);
            }
        }
        let lefts = lefts.into_iter().map(|((_, left), _)| left);
        lefts.zip(self.rules).filter(|(_, rules)| !rules.is_empty()).collect()
    }

    pub fn finish(self, system: &mut System) -> Result<(), Diagnostic> {
        let blocks = self.join_environments();
        system.written = (blocks.iter().map(|block| block.1.len()).sum(), blocks.len());
        let (environments, mut copied) = (system.environments.len(), 0);
        for (left, mut rules) in blocks {
            let is_everywhere = || {
                let holds = |environment| {
                    rules.iter().any(|rule| rule.1.probability(environment) != Probability::NEVER)
                };
                rules.iter().any(|rule| rule.1.probabilities.len() == 1) || (0..environments).all(holds)
            };
            let environment = rules[0].0;
            if rules.iter().all(|rule| rule.0 == environment) && is_everywhere() {
                system.blocks.push(Block {
                    environment,
                    left,
                    rules: rules.into_iter().map(|rule| rule.1).collect(),
                });
                continue;
            }
            tiny_sort::stable::sort_by_key(&mut rules, |rule| rule.0);
            let of = |environment: Option<u32>| {
                &rules[rules.partition_point(|rule| rule.0 < environment)
                    ..rules.partition_point(|rule| rule.0 <= environment)]
            };
            let mut targets: Vec<_> = rules.iter().map(|rule| rule.0).collect();
            targets.dedup();
            if targets[0].is_none() {
                targets = (0..environments as u32).map(Some).collect();
            }
            for environment in targets {
                let in_environment = |(_, rule): &(_, Rule)| {
                    let probability = rule.probability(environment.unwrap_or(0) as usize);
                    (probability != Probability::NEVER).then(|| Rule {
                        probabilities: vec![probability],
                        products: rule.products.clone(),
                        span: rule.span,
                    })
                };
                let own: Vec<_> = of(None).iter().chain(of(environment)).filter_map(in_environment).collect();
                copied += left.needs.len() + own.iter().map(|rule| 4 + rule.products.len()).sum::<usize>();
                if copied > MAX_COPIED_TERMS {
                    let message = "too many blocks differ between environments: their copies exceed the limit of 2^25 objects";
                    return Err(Diagnostic::error(message).at(rules[0].1.span));
                } else if !own.is_empty() {
                    system.blocks.push(Block { environment, left: left.clone(), rules: own });
                }
            }
        }
        Ok(())
    }
}
