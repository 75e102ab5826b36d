//! The C++ names by which the compiled tables refer to places, regions and environments.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Serialize;

use super::places::Places;
use super::tables::FLAG_NAMES;
use crate::emit::names::{Namer, comment};
use crate::model::charge::Charge;
use crate::model::pdp::{Place, System};

/// The enumerators of one namespace.
#[derive(Serialize)]
pub struct Enumeration {
    namespace: &'static str,
    about: &'static str,
    /// Each is a line such as `Hare_1_in_2 = 21,  // Hare{1} in 2`.
    lines: Vec<String>,
}

#[derive(Clone, Copy)]
enum Namespace {
    Environment,
    Region,
    Place,
    Inbox,
}

/// The name of each [`Namespace`], and what its numbers are.
const NAMESPACES: [(&str, &str); 4] = [
    ("environment", "The environments that objects are sent to"),
    ("region", "The regions of an environment"),
    ("place", "The word of the state that counts an object in a region"),
    ("inbox", "The word of an environment's inbox that counts an object on its way there"),
];

/// A namespace's enumerators by value: each one's C++ name and its name in the model.
type Declared = BTreeMap<u32, (String, String)>;

/// Only the names that a table uses are declared, so their number is bounded by that of the rows.
pub struct Symbols<'a> {
    system: &'a System,
    /// The place that each word of the state counts. Empty if the tables are not compiled.
    places: Vec<Place>,
    /// The word of the state to which each word of an inbox is delivered.
    arrivals: &'a [u32],
    declared: RefCell<[(Namer, Declared); 4]>,
}

/// What a table's word refers to.
enum Word {
    Count(Place),
    Charge { region: u32 },
    Sent { environment: u32, inbox: u32, place: Place },
}

impl<'a> Symbols<'a> {
    pub fn new(system: &'a System, places: &Places, arrivals: &'a [u32], are_compiled: bool) -> Self {
        let mut entries: Vec<_> = places.entries.iter().filter(|_| are_compiled).collect();
        tiny_sort::stable::sort_by_key(&mut entries, |entry| entry.word);
        let places = entries.iter().map(|entry| entry.place).collect();
        let declared = RefCell::new(std::array::from_fn(|_| (Namer::new(&[]), Declared::new())));
        Self { system, places, arrivals, declared }
    }

    fn decode(&self, word: u32) -> Word {
        let (places, inbox_words) = (self.places.len() as u32, self.arrivals.len() as u32);
        match word.checked_sub(places + self.system.membranes.len() as u32 + 1) {
            None if word < places => Word::Count(self.places[word as usize]),
            None => Word::Charge { region: word - places },
            Some(sent) => {
                let inbox = sent % inbox_words;
                let place = self.places[self.arrivals[inbox as usize] as usize];
                Word::Sent { environment: sent / inbox_words, inbox, place }
            }
        }
    }

    fn object(&self, place: Place) -> &str {
        &self.system.objects[place.object as usize]
    }

    /// None for the environment itself.
    fn label(&self, region: u32) -> Option<&str> {
        region.checked_sub(1).map(|membrane| &self.system.membranes[membrane as usize].label[..])
    }

    /// A word in the model's terms, such as "Hare{1} in 2".
    pub fn describe(&self, word: u32) -> String {
        let label = |region| self.label(region).unwrap_or("the environment");
        match self.decode(word) {
            Word::Count(place) => format!("{} in {}", self.object(place), label(place.region)),
            Word::Charge { region } => format!("the charge of {}", label(region)),
            Word::Sent { environment, place, .. } => {
                format!("{} to {}", self.object(place), self.system.environments[environment as usize])
            }
        }
    }

    /// A word as C++, such as `place::Hare_1_in_2`.
    pub fn word(&self, word: u32) -> String {
        match self.decode(word) {
            Word::Count(place) => {
                let label = self.label(place.region).unwrap_or("environment");
                self.declare(Namespace::Place, word, format!("{} in {label}", self.object(place)))
            }
            Word::Charge { region } => format!("charge_of({})", self.region(region)),
            Word::Sent { environment, inbox, place } => {
                let label = format!("environment {}", self.system.environments[environment as usize]);
                format!(
                    "sent({}, {})",
                    self.declare(Namespace::Inbox, inbox, format!("{} arriving", self.object(place))),
                    self.declare(Namespace::Environment, environment, label)
                )
            }
        }
    }

    /// The amount that an initial count adds to `word`, as C++, if that is a charge.
    pub fn initial_charge(&self, word: u32, amount: u64) -> Option<&'static str> {
        matches!(self.decode(word), Word::Charge { .. }).then(|| Charge::ALL[amount as usize].cpp_name())
    }

    /// A block's flags as a call of `block_flags` in `dcba/types.cuh`.
    pub fn block_flags(&self, flags: u32) -> String {
        let [before, after] = [flags, flags >> 2].map(|bits| Charge::ALL[bits as usize & 3].cpp_name());
        let names: Vec<_> = FLAG_NAMES.iter().filter(|flag| flags & flag.0 != 0).map(|flag| flag.1).collect();
        let properties = if names.is_empty() { String::new() } else { format!(", {}", names.join(" | ")) };
        format!("block_flags({}, {before}, {after}{properties})", self.region(flags >> 8))
    }

    fn region(&self, region: u32) -> String {
        let label = self.label(region).map_or("environment".to_owned(), |label| format!("membrane {label}"));
        self.declare(Namespace::Region, region, label)
    }

    /// The qualified name of `value`, which is made from `label` when it is first used.
    fn declare(&self, namespace: Namespace, value: u32, label: String) -> String {
        let (namer, declared) = &mut self.declared.borrow_mut()[namespace as usize];
        let (name, _) = declared.entry(value).or_insert_with(|| (namer.name(&label), label));
        format!("{}::{name}", NAMESPACES[namespace as usize].0)
    }

    /// The declarations of all names that were used.
    pub fn enumerations(self) -> Vec<Enumeration> {
        let line = |(value, (name, label)): (u32, (String, String))| {
            format!("{name} = {value},  // {}", comment(&label))
        };
        let all = NAMESPACES.into_iter().zip(self.declared.into_inner());
        all.filter(|(_, (_, declared))| !declared.is_empty())
            .map(|((namespace, about), (_, declared))| Enumeration {
                namespace,
                about,
                lines: declared.into_iter().map(line).collect(),
            })
            .collect()
    }
}
