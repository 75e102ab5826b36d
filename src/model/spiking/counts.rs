//! Sets of spike counts. A regular expression over one letter is a finite union of arithmetic
//! progressions, and is worked out as one, so that its cost does not depend on its exponents.

/// The most spikes that a neuron can hold.
pub const MAX_SPIKES: u64 = i64::MAX as u64;
/// The most progressions in a set.
pub const MAX_TERMS: usize = 4096;
/// The most progressions in the sum of two sets, before it is simplified.
const MAX_UNSIMPLIFIED: usize = 1 << 18;

/// `first`, `first + period`, and so on, up to `last`. Without an end, `last` is `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progression {
    pub first: u64,
    pub last: u64,
    pub period: u64,
}

impl Progression {
    /// Counts that no neuron can hold are left out.
    fn new(first: u128, last: u128, period: u64) -> Option<Self> {
        let first = u64::try_from(first).ok().filter(|&first| first <= MAX_SPIKES && last >= first.into())?;
        let reach = (last.min(MAX_SPIKES.into()) as u64 - first) / period * period;
        Some(match reach {
            0 => Self { first, last: first, period: 1 },
            _ if last > MAX_SPIKES.into() => Self { first, last: u64::MAX, period },
            _ => Self { first, last: first + reach, period },
        })
    }

    pub fn is_single(self) -> bool {
        self.first == self.last
    }

    pub fn is_endless(self) -> bool {
        self.last == u64::MAX
    }

    fn len(self) -> u64 {
        (self.last.min(MAX_SPIKES) - self.first) / self.period + 1
    }

    fn includes(self, other: Self) -> bool {
        (self.first <= other.first && other.last <= self.last)
            && (other.first - self.first).is_multiple_of(self.period)
            && (other.is_single() || other.period.is_multiple_of(self.period))
    }

    /// How many progressions `add_to` makes. Members of `self` that differ by a common multiple of the two periods
    /// share one progression, if `other` is long enough to bridge the gap between them.
    fn pieces(self, other: Self) -> u64 {
        let divisor = gcd(self.period, other.period);
        let bridges = other.len() >= self.period / divisor;
        if bridges { self.len().min(other.period / divisor) } else { self.len() }
    }

    fn add_to(self, other: Self) -> impl Iterator<Item = Self> {
        let pieces = self.pieces(other);
        (0..pieces).filter_map(move |piece| {
            let member = |index: u64| u128::from(self.first) + u128::from(index) * u128::from(self.period);
            let last = member(piece + (self.len() - 1 - piece) / pieces * pieces);
            let last = if self.is_endless() { u128::MAX } else { last + u128::from(other.last) };
            Self::new(member(piece) + u128::from(other.first), last, other.period)
        })
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A set of spike counts, as a union of progressions. An operation returns None if its result would have more than
/// [`MAX_TERMS`] of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Counts(Vec<Progression>);

impl Counts {
    pub fn exactly(count: u64) -> Self {
        Self(Progression::new(count.into(), count.into(), 1).into_iter().collect())
    }

    pub fn terms(&self) -> &[Progression] {
        &self.0
    }

    /// The count, if there is just one.
    pub fn single(&self) -> Option<u64> {
        matches!(self.0[..], [only] if only.is_single()).then(|| self.0[0].first)
    }

    pub fn union(sets: Vec<Self>) -> Option<Self> {
        Self::simplify(sets.into_iter().flat_map(|set| set.0).collect())
    }

    /// The concatenation of two expressions: every sum of a count from each.
    pub fn plus(&self, other: &Self) -> Option<Self> {
        let (mut terms, mut work) = (Vec::new(), 0usize);
        for (&a, &b) in self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))) {
            let (a, b) =
                if b.is_single() || (!a.is_single() && b.pieces(a) < a.pieces(b)) { (b, a) } else { (a, b) };
            work = work.checked_add(a.pieces(b).try_into().ok()?).filter(|&work| work <= MAX_UNSIMPLIFIED)?;
            terms.extend(a.add_to(b));
        }
        Self::simplify(terms)
    }

    /// From `fewest` to `most` repetitions, or without end.
    pub fn repeat(&self, fewest: u64, most: Option<u64>) -> Option<Self> {
        let further = match most {
            Some(most) => Self::union(vec![Self::exactly(0), self.clone()])?.times(most - fewest)?,
            None => self.star()?,
        };
        self.times(fewest)?.plus(&further)
    }

    fn times(&self, times: u64) -> Option<Self> {
        if let Some(count) = self.single() {
            return Some(Self::exactly(count.saturating_mul(times)));
        }
        if times == 0 {
            return Some(Self::exactly(0));
        }
        let half = self.times(times / 2)?;
        let even = half.plus(&half)?;
        if times % 2 == 1 { even.plus(self) } else { Some(even) }
    }

    fn star(&self) -> Option<Self> {
        let multiples = |of: u64| Self(Progression::new(0, u128::MAX, of).into_iter().collect());
        let (mut all, mut work) = (Self::exactly(0), 0);
        let mut add = |all: &Self, more: Self| {
            work += all.0.len().pow(2);
            all.plus(&more).filter(|_| work <= 16 * MAX_UNSIMPLIFIED)
        };
        for term in self.at_least(1).0 {
            if all.0.iter().any(|known| known.includes(term)) {
                continue;
            }
            // If the term has a member in every residue class that sums of members can reach modulo its first
            // member, then any such sum is one member plus a multiple of the first.
            if term.is_endless() || term.len() >= term.first / gcd(term.first, term.period) {
                let rest = if term.first.is_multiple_of(term.period) { term.period } else { term.first };
                let some = Self(vec![term]).plus(&multiples(rest))?;
                all = add(&all, Self::union(vec![Self::exactly(0), some])?)?;
                continue;
            }
            if term.len() > MAX_TERMS as u64 {
                return None;
            }
            for member in (0..term.len()).map(|index| term.first + index * term.period) {
                all = add(&all, multiples(member))?;
            }
        }
        Some(all)
    }

    pub fn at_least(&self, least: u64) -> Self {
        let cut = |term: &Progression| {
            let skipped = u128::from(least.saturating_sub(term.first).div_ceil(term.period));
            Progression::new(
                u128::from(term.first) + skipped * u128::from(term.period),
                term.last.into(),
                term.period,
            )
        };
        Self(self.0.iter().filter_map(cut).collect())
    }

    /// Joins progressions that continue one another, and drops those that others include.
    fn simplify(mut terms: Vec<Progression>) -> Option<Self> {
        const COMPARED_IN_PAIRS: usize = 64;
        tiny_sort::stable::sort_by_key(&mut terms, |term| {
            (term.period, term.first % term.period, term.first)
        });
        terms.dedup_by(|next, kept| {
            let in_step = next.period == kept.period && next.first % next.period == kept.first % kept.period;
            let joins = in_step && next.first <= kept.last.saturating_add(kept.period);
            kept.last = if joins { kept.last.max(next.last) } else { kept.last };
            joins
        });
        if terms.len() <= COMPARED_IN_PAIRS {
            let all = terms.clone();
            terms.retain(|&term| !all.iter().any(|&other| other != term && other.includes(term)));
        }
        tiny_sort::stable::sort_by_key(&mut terms, |term| term.first);
        if let [a, b] = terms[..]
            && a.is_single()
            && (b.is_single() || a.first + b.period == b.first)
        {
            terms = vec![Progression { first: a.first, last: b.last, period: b.first - a.first }];
        }
        (terms.len() <= MAX_TERMS).then_some(Self(terms))
    }
}

/// A count of spikes as text: `a^3` for 3, and `a` for 1.
pub fn power(count: u64) -> String {
    if count == 1 { "a".to_owned() } else { format!("a^{count}") }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let spell = |term: &Progression| {
            let start = if term.first == 0 { String::new() } else { power(term.first) };
            let step = if term.period == 1 { power(1) } else { format!("({})", power(term.period)) };
            match term {
                _ if term.is_single() => power(term.first),
                _ if !term.is_endless() => format!("{start}{step}{{0,{}}}", term.len() - 1),
                _ if term.first == term.period => format!("{step}+"),
                _ => format!("{start}{step}*"),
            }
        };
        let terms: Vec<_> = self.0.iter().map(spell).collect();
        formatter.write_str(&if terms.is_empty() { "∅".to_owned() } else { terms.join("|") })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each expression comes with the counts below 128 that it matches, found by brute force.
    fn expressions() -> impl Strategy<Value = (Counts, u128)> {
        let plus = |a: u128, b: u128| (0..128).filter(|n| a >> n & 1 == 1).fold(0, |all, n| all | b << n);
        (0..14u64).prop_map(|n| (Counts::exactly(n), 1 << n)).prop_recursive(4, 16, 2, move |part| {
            let pair = || (part.clone(), part.clone());
            prop_oneof![
                pair().prop_map(|(a, b)| (Counts::union(vec![a.0, b.0]).unwrap(), a.1 | b.1)),
                pair().prop_map(move |(a, b)| (a.0.plus(&b.0).unwrap(), plus(a.1, b.1))),
                (part.clone(), 0..3u64, prop::option::of(0..5u64)).prop_map(move |(a, fewest, more)| {
                    let least = (0..fewest).fold(1, |all, _| plus(a.1, all));
                    let all = (0..more.unwrap_or(128)).fold(least, |all, _| all | plus(a.1, all));
                    (a.0.repeat(fewest, more.map(|more| fewest + more)).unwrap(), all)
                }),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn progressions_hold_the_counts_that_an_expression_matches((counts, matched) in expressions(), least in 0..9u64) {
            let counts = counts.at_least(least);
            for k in 0..128 {
                let holds = counts.0.iter().any(|term| term.includes(Counts::exactly(k).0[0]));
                prop_assert_eq!(holds, k >= least && matched >> k & 1 == 1, "{} at {}", counts, k);
            }
        }
    }

    #[test]
    fn exponents_cost_nothing() {
        let billion = Counts::exactly(1_000_000_000);
        assert_eq!(billion.repeat(1, None).unwrap().to_string(), "(a^1000000000)+");
        let many = Counts::exactly(3).repeat(2, Some(1_000_000_000)).unwrap();
        assert_eq!(many.to_string(), "a^6(a^3){0,999999998}");
        assert_eq!(billion.repeat(u64::MAX, None).unwrap().terms(), []);
    }
}
