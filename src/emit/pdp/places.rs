//! Finds which blocks compete for which places, and gives each place a word of the state.

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive};
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::model::pdp::{Block, Place, System};

/// The limit on the least common multiple of the multiplicities in which blocks need one place.
const MAX_MULTIPLE_BITS: u64 = 4096;

/// Whether blocks compete for a place, and the size of the weights with which phase 1 shares it out.
#[derive(Clone)]
pub enum Competition {
    /// The distinct multiplicities in which blocks need the place, ascending, and their least common multiple.
    Wide(Vec<u64>, BigUint),
    /// The least common multiple, if the sum of all the blocks' weights fits 32 bits.
    Narrow(u64),
    None,
}

pub struct Entry {
    pub place: Place,
    pub word: u32,
    /// The number of blocks that need the place.
    pub consumers: usize,
    pub competition: Competition,
}

pub struct Places {
    /// In the order of the table of results. Wide places get the first words of the state, and narrow places the
    /// next.
    pub entries: Vec<Entry>,
    numbers: FxHashMap<Place, u32>,
}

impl Places {
    pub fn of(system: &System) -> Result<Self, Diagnostic> {
        let mut consumers: FxHashMap<Place, Vec<(&Block, u64)>> = FxHashMap::default();
        for block in &system.blocks {
            for &(place, copies) in &block.left.needs {
                consumers.entry(place).or_default().push((block, copies));
            }
            for (target, _) in block.rules.iter().flat_map(|rule| &rule.products) {
                consumers.entry(target.place).or_default();
            }
        }
        for content in &system.contents {
            consumers.entry(content.place).or_default();
        }
        let ranks = ranks(&system.objects);
        let mut consumers: Vec<_> = consumers.into_iter().collect();
        consumers.sort_by_cached_key(|(place, _)| {
            u64::from(place.region) << 32 | u64::from(ranks[place.object as usize])
        });
        let mut entries = Vec::with_capacity(consumers.len());
        for (place, mut consumers) in consumers {
            let competition =
                if compete(&mut consumers) { competition(&consumers) } else { Some(Competition::None) };
            let Some(competition) = competition else {
                let name = &system.objects[place.object as usize];
                return Err(Diagnostic::error(format!(
                    "blocks need `{name}` in too many different numbers of copies"
                ))
                .at(consumers[0].0.rules[0].span)
                .help(format!("their least common multiple may have {MAX_MULTIPLE_BITS} bits at most")));
            };
            entries.push(Entry { place, word: 0, consumers: consumers.len(), competition });
        }
        let mut word = 0;
        for class in 0..3 {
            for entry in entries.iter_mut().filter(|entry| entry.competition.class() == class) {
                entry.word = word;
                word += 1;
            }
        }
        let numbers = entries.iter().zip(0..).map(|(entry, number)| (entry.place, number)).collect();
        Ok(Self { entries, numbers })
    }

    pub fn entry(&self, place: Place) -> &Entry {
        &self.entries[self.numbers[&place] as usize]
    }

    pub fn contested(&self) -> usize {
        self.entries.iter().filter(|entry| !matches!(entry.competition, Competition::None)).count()
    }

    pub fn has_competitors(&self, block: &Block) -> bool {
        block.left.needs.iter().any(|need| !matches!(self.entry(need.0).competition, Competition::None))
    }
}

impl Competition {
    fn class(&self) -> u32 {
        match self {
            Self::Wide(..) => 0,
            Self::Narrow(_) => 1,
            Self::None => 2,
        }
    }
}

/// Whether two of the blocks that need a place can be applied in the same step. Two blocks cannot if they belong
/// to different environments, or to the same membrane with different charges before or after.
fn compete(consumers: &mut [(&Block, u64)]) -> bool {
    if consumers.len() < 2 {
        return false;
    }
    let are_compatible = |a: &Block, b: &Block| {
        a.left.region != b.left.region || (a.left.before, a.left.after) == (b.left.before, b.left.after)
    };
    tiny_sort::stable::sort_by_key(consumers, |consumer| consumer.0.environment);
    let (shared, own) =
        consumers.split_at(consumers.partition_point(|consumer| consumer.0.environment.is_none()));
    // There are nine pairs of charges, so each search is short.
    let any_compatible = |own: &[(&Block, u64)]| {
        let all = || shared.iter().chain(own);
        all().enumerate().any(|(at, a)| all().take(at).any(|b| are_compatible(a.0, b.0)))
    };
    any_compatible(&[]) || own.chunk_by(|a, b| a.0.environment == b.0.environment).any(any_compatible)
}

fn competition(consumers: &[(&Block, u64)]) -> Option<Competition> {
    let mut kinds: Vec<u64> = consumers.iter().map(|consumer| consumer.1).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let mut multiple = BigUint::one();
    for &copies in &kinds {
        let (mut divisor, mut rest) = (copies, (&multiple % copies).to_u64()?);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        multiple *= copies / divisor;
        if multiple.bits() > MAX_MULTIPLE_BITS {
            return None;
        }
    }
    let fits = |&multiple: &u64| {
        consumers.iter().map(|consumer| multiple / consumer.1).sum::<u64>() <= u64::from(u32::MAX)
    };
    Some(
        multiple
            .to_u32()
            .map(u64::from)
            .filter(fits)
            .map_or(Competition::Wide(kinds, multiple), Competition::Narrow),
    )
}

/// The rank of each object by name, with indexes as numbers: `X{2}` comes before `X{10}`.
fn ranks(objects: &[String]) -> Vec<u32> {
    fn key(name: &str) -> (&str, Vec<i64>) {
        let (word, indexes) = name.split_once('{').unwrap_or((name, ""));
        (word, indexes.split_terminator([',', '}']).map(|index| index.parse().unwrap_or(i64::MAX)).collect())
    }
    let mut order: Vec<usize> = (0..objects.len()).collect();
    order.sort_by_cached_key(|&object| key(&objects[object]));
    let mut ranks = vec![0; objects.len()];
    order.into_iter().zip(0..).for_each(|(object, rank)| ranks[object] = rank);
    ranks
}
