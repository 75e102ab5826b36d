//! Finds which blocks compete for which places, and gives each place a word of the state.

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive};
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::model::pdp::{Block, Place, System};

/// The least common multiple of the copies in which blocks need one place.
const MAX_MULTIPLE_BITS: u64 = 4096;

#[derive(Clone)]
pub enum Contest {
    /// The numbers of copies that blocks need, in order, and their least common multiple.
    Wide(Vec<u64>, BigUint),
    /// That multiple, where the sum of all the blocks' weights fits 32 bits.
    Narrow(u64),
    None,
}

pub struct Entry {
    pub place: Place,
    pub word: u32,
    /// How many blocks need it.
    pub users: usize,
    pub contest: Contest,
}

pub struct Places {
    /// In the order of the table. Wide places have the first words, and narrow ones the next.
    pub entries: Vec<Entry>,
    numbers: FxHashMap<Place, u32>,
}

impl Places {
    pub fn of(system: &System) -> Result<Self, Diagnostic> {
        let mut users: FxHashMap<Place, Vec<(&Block, u64)>> = FxHashMap::default();
        for block in &system.blocks {
            for &(place, copies) in &block.left.needs {
                users.entry(place).or_default().push((block, copies));
            }
            for (target, _) in block.rules.iter().flat_map(|rule| &rule.products) {
                users.entry(target.place).or_default();
            }
        }
        for content in &system.contents {
            users.entry(content.place).or_default();
        }
        let ranks = ranks(&system.objects);
        let mut users: Vec<_> = users.into_iter().collect();
        users.sort_by_cached_key(|(place, _)| {
            u64::from(place.region) << 32 | u64::from(ranks[place.object as usize])
        });
        let mut entries = Vec::with_capacity(users.len());
        for (place, mut users) in users {
            let contest = if compete(&mut users) { contest(&users) } else { Some(Contest::None) };
            let Some(contest) = contest else {
                let name = &system.objects[place.object as usize];
                return Err(Diagnostic::error(format!(
                    "blocks need `{name}` in too many different numbers of copies"
                ))
                .at(users[0].0.rules[0].span)
                .help(format!("their least common multiple may have {MAX_MULTIPLE_BITS} bits at most")));
            };
            entries.push(Entry { place, word: 0, users: users.len(), contest });
        }
        let mut word = 0;
        for class in 0..3 {
            for entry in entries.iter_mut().filter(|entry| entry.contest.class() == class) {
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
        self.entries.iter().filter(|entry| !matches!(entry.contest, Contest::None)).count()
    }

    pub fn has_rivals(&self, block: &Block) -> bool {
        block.left.needs.iter().any(|need| !matches!(self.entry(need.0).contest, Contest::None))
    }
}

impl Contest {
    fn class(&self) -> u32 {
        match self {
            Self::Wide(..) => 0,
            Self::Narrow(_) => 1,
            Self::None => 2,
        }
    }
}

/// Whether two of a place's users can be applied in one step. They cannot if they belong to
/// different environments, or to one membrane with different charges before or after.
fn compete(users: &mut [(&Block, u64)]) -> bool {
    if users.len() < 2 {
        return false;
    }
    let meet = |a: &Block, b: &Block| {
        a.left.region != b.left.region || (a.left.before, a.left.after) == (b.left.before, b.left.after)
    };
    users.sort_by_key(|user| user.0.environment);
    let (shared, own) = users.split_at(users.partition_point(|user| user.0.environment.is_none()));
    // There are nine pairs of charges, so each search is short.
    let any_meet = |own: &[(&Block, u64)]| {
        let all = || shared.iter().chain(own);
        all().enumerate().any(|(at, a)| all().take(at).any(|b| meet(a.0, b.0)))
    };
    any_meet(&[]) || own.chunk_by(|a, b| a.0.environment == b.0.environment).any(any_meet)
}

fn contest(users: &[(&Block, u64)]) -> Option<Contest> {
    let mut kinds: Vec<u64> = users.iter().map(|user| user.1).collect();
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
    let fits =
        |&multiple: &u64| users.iter().map(|user| multiple / user.1).sum::<u64>() <= u64::from(u32::MAX);
    Some(
        multiple.to_u32().map(u64::from).filter(fits).map_or(Contest::Wide(kinds, multiple), Contest::Narrow),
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
