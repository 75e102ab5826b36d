//! Moves runs' states between a saved state and the device. `network/states.cuh` lays out a run's record.
//!
//! A saved record holds the model's own values, by name. So another program, even of another method, can continue it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use serde_json::json;

use super::{Simulation, abi};
use crate::device::{Device, Memory};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::emit::reactions::{Interface, Stored};
use crate::results::parts::TableSchema;
use crate::results::states::{SavedState, StateLayout};
use crate::simulate::part::Part;

/// The slots that a record holds, in its order.
pub struct Slots {
    stored: Vec<Stored>,
    events: usize,
}

fn event_names(interface: &Interface) -> serde_json::Value {
    json!({"events": Vec::from_iter(interface.events[..interface.state.events].iter().map(|event| &event.name))})
}

impl Slots {
    /// The values that can change, and those that the runs have got from an `earlier` state.
    pub fn to_save(interface: &Interface, earlier: Option<&SavedState>) -> Self {
        let loaded: HashSet<&String> = earlier.iter().flat_map(|saved| &saved.header.layout.held).collect();
        let stored = interface.state.stored.iter().filter(|one| !one.is_fixed || loaded.contains(&one.name));
        Self { stored: stored.cloned().collect(), events: interface.state.events }
    }

    pub fn layout(&self, interface: &Interface, clock: f64, changed: Vec<String>) -> StateLayout {
        let held = self.stored.iter().map(|one| one.name.clone()).collect();
        StateLayout { clock, held, changed, detail: event_names(interface) }
    }

    /// The length of a record without its pending events.
    pub(super) fn fixed_words(&self) -> usize {
        1 + self.stored.len() + self.events + usize::from(self.events > 0)
    }
}

/// A saved state that fits the program.
pub struct StartStates {
    saved: Arc<SavedState>,
    pub(super) slots: Slots,
}

impl StartStates {
    pub fn new(saved: Arc<SavedState>, interface: &Interface, is_folder: bool) -> Result<Self> {
        let layout = &saved.header.layout;
        if layout.detail != event_names(interface) {
            return Err(Failure::new("‹state› was saved from a model with other events"));
        }
        let known: HashMap<&String, &Stored> =
            interface.state.stored.iter().map(|one| (&one.name, one)).collect();
        let missing = Vec::from_iter(layout.held.iter().filter(|name| !known.contains_key(name)));
        if let Some(first) = missing.first() {
            let message =
                format!("‹state› holds values that this program does not store: {}", list_names(&missing));
            let help = match is_folder {
                true => format!("run the model file, or generate the folder with `‹vary {first}›`"),
                false => "continue with the model and the method that saved it".to_owned(),
            };
            return Err(Diagnostic::error(message).help(help).into());
        }
        let stored = layout.held.iter().map(|name| known[name].clone()).collect();
        Ok(Self { slots: Slots { stored, events: interface.state.events }, saved })
    }

    pub fn time(&self) -> f64 {
        self.saved.header.layout.clock
    }
}

/// The records of a batch's runs on the device.
pub(super) struct StateTable<'a> {
    device: &'a dyn Device,
    slots: &'a Slots,
    /// Molecules in one unit of amount.
    scale: f64,
    pending_words: usize,
    head: Box<dyn Memory + 'a>,
    slot_list: Box<dyn Memory + 'a>,
    places: Box<dyn Memory + 'a>,
    words: Box<dyn Memory + 'a>,
    capacity: usize,
}

impl<'a> StateTable<'a> {
    pub fn new(simulation: &Simulation<'a>, slots: &'a Slots, runs: usize) -> Result<Self> {
        let device = simulation.device;
        let pending_words = simulation.kernels.0[0].description.pending_bytes as usize / size_of::<u64>();
        let capacity = runs * (slots.fixed_words() + slots.events.min(2) * pending_words);
        Ok(Self {
            device,
            slots,
            scale: simulation.interface.scale,
            pending_words,
            head: device.allocate(size_of::<abi::StateTable>())?,
            slot_list: device.upload(&Vec::from_iter(slots.stored.iter().map(|one| one.slot)))?,
            places: device.allocate(runs * size_of::<[u64; 2]>())?,
            words: device.allocate(capacity * size_of::<u64>())?,
            capacity,
        })
    }

    pub fn address(&self) -> u64 {
        self.head.address()
    }

    /// Marks all of the table's words as free.
    pub fn empty(&mut self) -> Result<()> {
        self.head.write_bytes(bytes_of(&abi::StateTable {
            places: self.places.address(),
            words: self.words.address(),
            slots: self.slot_list.address(),
            slot_count: self.slots.stored.len() as u64,
            capacity: self.capacity as u64,
            used: 0,
        }))
    }

    /// Returns whether the table was too small for so many words.
    fn reserve(&mut self, words: usize) -> Result<bool> {
        let is_short = words > self.capacity;
        if is_short {
            self.capacity = words + words / 8;
            self.words = self.device.allocate(self.capacity * size_of::<u64>())?;
        }
        Ok(is_short)
    }

    fn used(&self) -> Result<usize> {
        self.head.read::<abi::StateTable>(0).map(|head| head.used as usize)
    }

    pub fn grow(&mut self) -> Result<bool> {
        self.reserve(self.used()?)
    }

    /// Uploads the states from which some runs of the job start. Returns the slot of a count that was rounded, or 0.
    pub fn fill(&mut self, states: &StartStates, schema: &TableSchema, runs: Range<u64>) -> Result<u32> {
        let (mut places, mut words, mut rounded) = (Vec::<[u64; 2]>::new(), Vec::new(), 0);
        let mut previous: &[u64] = &[];
        for run in runs {
            let set = schema.set_of(run);
            let record = states.saved.record_for(set, schema.sets, (run - schema.start_of(set)) as u32);
            // Runs that branch from one state share its record.
            if !std::ptr::eq(previous, record) && !record.is_empty() {
                self.check(record)?;
                words.extend_from_slice(record);
                let first = words.len() - record.len();
                rounded = rounded.max(self.count_molecules(cast_slice_mut(&mut words[first + 1..])));
            }
            previous = record;
            places.push([(words.len() - record.len()) as u64, words.len() as u64]);
        }
        self.reserve(words.len())?;
        self.places.write_bytes(cast_slice(&places))?;
        self.words.write_bytes(cast_slice(&words))?;
        self.empty().map(|()| rounded)
    }

    /// The kernels trust a record's length and the numbers of its events.
    fn check(&self, record: &[u64]) -> Result<()> {
        let fits = |pending: &[u64]| {
            record[0].checked_mul(self.pending_words as u64) == Some(pending.len() as u64)
                && pending
                    .chunks(self.pending_words)
                    .all(|entry| (entry[1] as u32 as usize) < self.slots.events)
        };
        match record.get(self.slots.fixed_words()..).is_some_and(fits) {
            true => Ok(()),
            false => Err(Failure::new("the events that wait in ‹state› do not fit this model's events")),
        }
    }

    /// Turns the amounts among a record's values into counts. Returns the slot of one that was rounded, or 0.
    fn count_molecules(&self, values: &mut [f64]) -> u32 {
        let mut rounded = 0;
        for (value, stored) in values.iter_mut().zip(&self.slots.stored).filter(|pair| pair.1.is_count) {
            let count = *value * self.scale;
            // Adding 0 turns the -0 of a tiny negative amount into 0.
            *value = if stored.is_whole { count.round() + 0.0 } else { count };
            if (*value - count).abs() > 1e-12 * count.abs() {
                rounded = stored.slot;
            }
        }
        rounded
    }

    pub fn read(&self, runs: u32) -> Result<FinalStates> {
        let (mut places, mut words) = (vec![[0; 2]; runs as usize], vec![0; self.used()?]);
        self.places.read_bytes(0, cast_slice_mut(&mut places))?;
        self.words.read_bytes(0, cast_slice_mut(&mut words))?;
        let divisors = self.slots.stored.iter().map(|one| if one.is_count { self.scale } else { 1.0 });
        Ok(FinalStates { places, words, divisors: divisors.collect() })
    }
}

/// The records in which a batch's runs have ended. Those of runs that have not succeeded are meaningless.
pub struct FinalStates {
    places: Vec<[u64; 2]>,
    words: Vec<u64>,
    /// For each value, what turns it into the model's units.
    divisors: Vec<f64>,
}

impl FinalStates {
    /// Reports some runs of the batch, which began with the next run of `part`.
    pub fn report(&self, part: &mut Part, runs: Range<u64>) -> Result<()> {
        const RUNS_PER_CHUNK: usize = 1 << 14;
        let [first, end] = [runs.start, runs.end].map(|run| (run - part.left.start) as usize);
        for (places, run) in self.places[first..end].chunks(RUNS_PER_CHUNK).zip(runs.step_by(RUNS_PER_CHUNK))
        {
            let mut words = Vec::new();
            for &[start, end] in places {
                let first_value = words.len() + 1;
                words.extend_from_slice(&self.words[start as usize..end as usize]);
                let values: &mut [f64] = cast_slice_mut(&mut words[first_value..]);
                values.iter_mut().zip(&self.divisors).for_each(|(value, divisor)| *value /= divisor);
            }
            part.states(run, places.iter().map(|[start, end]| (end - start) as u32).collect(), words)?;
        }
        Ok(())
    }
}
