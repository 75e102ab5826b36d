//! A run's membranes on the host, where a change alters them and a saved state keeps them. The run then starts anew from
//! them, as from initial membranes.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::stepper::{Membranes, Stepper};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes::{Outline, Site};

/// A listed configuration has the same limits on its size as an initial configuration.
const MOST_MEMBRANES: u64 = 1 << 20;
const MOST_ENTRIES: u64 = 1 << 24;

pub struct Configuration {
    /// The environment and every membrane, each after its parent.
    pub sites: Vec<Site>,
    /// How many passes of the kernels the run has made. Each has random numbers of its own.
    pub passes: u64,
}

impl Configuration {
    pub fn of(stepper: &mut Stepper) -> Result<Self> {
        let (step, membranes) = (stepper.step(), stepper.membranes()?);
        let Some(by_site) =
            stepper.membranes_by_site(if membranes > MOST_MEMBRANES { 0 } else { MOST_ENTRIES })?
        else {
            let message =
                format!("at step {step}, the {membranes} membranes are too large to change or to save");
            let limits = format!("the limits are {MOST_MEMBRANES} membranes and {MOST_ENTRIES} entries");
            return Err(Diagnostic::error(message).help(limits).into());
        };
        Self::of_membranes(stepper.sites(), by_site, stepper.passes())
            .map_err(|kind| stepper.overflow(kind as usize))
    }

    /// Takes the membranes of each of a run's former sites. The error is a kind whose copies do not fit 64 bits.
    pub(super) fn of_membranes(
        former_sites: &[Site],
        by_site: Vec<Membranes>,
        passes: u64,
    ) -> Result<Self, u32> {
        // For each former site, the new site that holds its inner membranes. It is the parent's if it has dissolved.
        let (mut sites, mut holders) = (Vec::new(), Vec::<u32>::new());
        for (former, membranes) in former_sites.iter().zip(by_site) {
            let parent = holders.get(former.parent as usize).copied().unwrap_or(0);
            holders.push(if membranes.is_empty() { parent } else { sites.len() as u32 });
            for ((charge, contents), copies) in membranes {
                let entry = |(kind, count): (u32, u128)| Ok((kind, u64::try_from(count).map_err(|_| kind)?));
                let contents = contents.into_iter().map(entry).collect::<Result<_, u32>>()?;
                let site = Site { parent, region: former.region, charge, contents };
                sites.extend(std::iter::repeat_n(site, copies as usize));
            }
        }
        Ok(Self { sites, passes })
    }

    /// Whether a lone run could be changed or saved with so many membranes.
    pub(super) fn is_within_limits(&self) -> bool {
        self.sites.len() as u64 <= MOST_MEMBRANES
    }

    /// The places that hold copies of these kinds, each a site and a kind, with their counts. A place without copies is
    /// given only if it is the only one that could have any.
    pub fn places(&self, kinds: &[u32], outline: &Outline) -> Vec<((usize, u32), u64)> {
        let mut by_region = vec![Vec::new(); outline.regions.len()];
        kinds.iter().for_each(|&kind| by_region[outline.kinds[kind as usize].0 as usize].push(kind));
        let sites = || self.sites.iter().enumerate();
        let held = sites().flat_map(|(number, site)| {
            let named = site.contents.iter().filter(|held| kinds.binary_search(&held.0).is_ok());
            named.map(move |&(kind, count)| ((number, kind), count))
        });
        let mut places = Vec::from_iter(held);
        let possible = sites().flat_map(|(number, site)| {
            by_region[site.region as usize].iter().map(move |&kind| (number, kind))
        });
        // A second place, though empty, keeps a count that names several from rising.
        for place in possible.take(2) {
            if places.len() < 2 && places.iter().all(|known| known.0 != place) {
                places.push((place, 0));
            }
        }
        places
    }

    pub fn set(&mut self, counts: impl Iterator<Item = ((usize, u32), u64)>) {
        for ((site, kind), count) in counts {
            let contents = &mut self.sites[site].contents;
            match contents.binary_search_by_key(&kind, |held| held.0) {
                Ok(at) => contents[at].1 = count,
                Err(at) => contents.insert(at, (kind, count)),
            }
        }
        self.sites.iter_mut().for_each(|site| site.contents.retain(|held| held.1 > 0));
    }

    /// The record of a saved state: the passes, and for each site its parent, region, charge and number of entries, and
    /// then the kind and the count of each entry.
    pub fn words(&self) -> Vec<u64> {
        let mut words = vec![self.passes];
        for Site { parent, region, charge, contents } in &self.sites {
            words.extend([*parent, *region, *charge, contents.len() as u32].map(u64::from));
            words.extend(contents.iter().flat_map(|&(kind, count)| [kind.into(), count]));
        }
        words
    }
}

/// The kinds that add to a column, given the columns of each kind.
pub(super) fn kinds_of_column(columns: &[Vec<usize>], column: usize) -> Vec<u32> {
    (0..).zip(columns).filter(|own| own.1.contains(&column)).map(|own| own.0).collect()
}

/// What the numbers in the records of a saved state stand for.
#[derive(Serialize, Deserialize)]
pub struct SavedNames {
    regions: Vec<String>,
    /// The region and the object of each kind after the first.
    kinds: Vec<(u32, String)>,
    /// The targets of the changes so far, for which a continuing job's program must have room too.
    targets: Vec<String>,
}

impl SavedNames {
    pub fn of(outline: &Outline, targets: Vec<String>) -> Self {
        let kinds =
            (1..outline.kinds.len()).map(|kind| (outline.kinds[kind].0, outline.names(kind).1.to_owned()));
        Self { regions: outline.regions.clone(), kinds: kinds.collect(), targets }
    }

    /// This program's number for each saved kind.
    pub fn kinds_in(&self, outline: &Outline) -> Result<Vec<u32>> {
        if self.regions != outline.regions {
            return Err(Failure::new("‹state› was saved from a system with other labels"));
        }
        let own = (1..outline.kinds.len())
            .map(|kind| ((outline.kinds[kind].0, outline.names(kind).1), kind as u32));
        let own: HashMap<_, _> = own.collect();
        let number = |(region, object): &(u32, String)| {
            own.get(&(*region, &object[..])).copied().ok_or_else(|| {
                let label = self.regions.get(*region as usize).map_or("", String::as_str);
                let message =
                    format!("‹state› may hold `{object}@{label}`, for which this program has no room");
                Diagnostic::error(message).help("continue with the model file that saved it").into()
            })
        };
        std::iter::once(Ok(0)).chain(self.kinds.iter().map(number)).collect()
    }
}

/// Reads a record, given this program's number for each saved kind. None if it is no configuration of the system.
pub fn read(words: &[u64], kinds: &[u32], outline: &Outline) -> Option<Configuration> {
    let ((&passes, mut rest), mut sites) = (words.split_first()?, Vec::new());
    while let Some((head, after)) = rest.split_first_chunk::<4>() {
        let [parent, region, charge, length] = head.map(|word| u32::try_from(word).ok());
        let entries;
        (entries, rest) = after.split_at_checked(2 * length? as usize)?;
        let entry = |pair: &[u64]| Some((*kinds.get(pair[0] as usize)?, pair[1]));
        let contents = entries.chunks(2).map(entry).collect::<Option<BTreeMap<_, _>>>()?;
        sites.push(Site {
            parent: parent?,
            region: region?,
            charge: charge?,
            contents: Vec::from_iter(contents),
        });
    }
    (rest.is_empty() && outline.are_sound(&sites)).then_some(Configuration { sites, passes })
}
