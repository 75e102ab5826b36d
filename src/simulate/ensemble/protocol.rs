//! What a job does to its runs beside simulating them: it changes them on a schedule, starts them from saved states, and
//! saves the states in which they end.

use super::abi::{self, Job, ScheduledChange};
use super::states::{FinalStates, Slots, StartStates, StateTable};
use super::{Simulation, faults};
use crate::device::Memory;
use crate::diagnostic::Result;
use crate::simulate::part::Part;

#[derive(Default)]
pub struct Protocol {
    schedule: Vec<ScheduledChange>,
    numbers: Vec<f64>,
    pub start_states: Option<StartStates>,
    /// The values that each run saves at its end.
    pub saved_slots: Option<Slots>,
}

impl Protocol {
    /// Each of `changes` is the index of its shape in the program, and its numbers. `schedule` says when each is made.
    pub fn new(changes: &[(usize, Vec<f64>)], schedule: &[(f64, usize)]) -> Self {
        let (mut numbers, mut firsts) = (Vec::new(), Vec::new());
        for (_, own) in changes {
            firsts.push(numbers.len() as u32);
            numbers.extend(own);
        }
        let entry = |&(time, index): &(f64, usize)| ScheduledChange {
            time,
            shape: changes[index].0 as u32,
            first_number: firsts[index],
        };
        Self { schedule: schedule.iter().map(entry).collect(), numbers, ..Self::default() }
    }

    /// The macros that enable the code for saved states.
    pub fn defines(&self) -> impl Iterator<Item = &'static str> {
        let all =
            [(self.start_states.is_some(), "CF_CONTINUES"), (self.saved_slots.is_some(), "CF_SAVES_STATE")];
        all.into_iter().filter_map(|(needed, name)| needed.then_some(name))
    }

    /// The memory that each run of a batch takes for its states, if no events are pending.
    pub fn bytes_per_run(&self) -> usize {
        let slots = self.start_states.iter().map(|states| &states.slots).chain(&self.saved_slots);
        slots.map(|slots| (2 + slots.fixed_words()) * size_of::<u64>()).sum()
    }
}

/// A protocol in the device's memory.
pub struct Uploaded<'a> {
    simulation: &'a Simulation<'a>,
    head: Box<dyn Memory + 'a>,
    /// The schedule and the numbers, which `head` points to.
    _lists: [Box<dyn Memory + 'a>; 2],
    start_table: Option<StateTable<'a>>,
    final_table: Option<StateTable<'a>>,
}

impl<'a> Uploaded<'a> {
    /// For batches of at most `runs` runs. None if the program has no use for a protocol.
    pub fn new(simulation: &'a Simulation<'a>, runs: usize) -> Result<Option<Self>> {
        let (device, protocol) = (simulation.device, &simulation.request.protocol);
        if simulation.interface.changes.is_empty() && protocol.bytes_per_run() == 0 {
            return Ok(None);
        }
        let never = ScheduledChange { time: f64::INFINITY, shape: 0, first_number: 0 };
        let schedule = device.upload(&[&protocol.schedule[..], &[never]].concat())?;
        let numbers = device.upload(&protocol.numbers)?;
        let table = |slots: Option<&'a Slots>| {
            slots.map(|slots| StateTable::new(simulation, slots, runs)).transpose()
        };
        let start_table = table(protocol.start_states.as_ref().map(|states| &states.slots))?;
        let final_table = table(protocol.saved_slots.as_ref())?;
        let head = device.upload(&[abi::Protocol {
            schedule: schedule.address(),
            numbers: numbers.address(),
            start_states: start_table.as_ref().map_or(0, StateTable::address),
            final_states: final_table.as_ref().map_or(0, StateTable::address),
            start_time: protocol.start_states.as_ref().map_or(0.0, StartStates::time),
        }])?;
        Ok(Some(Self { simulation, head, _lists: [schedule, numbers], start_table, final_table }))
    }

    /// Readies the tables of states for a batch of the next runs of `part`, and gives `Job::protocol`.
    pub fn prepare(&mut self, batch: &Job, part: &mut Part) -> Result<u64> {
        let Simulation { interface, request, .. } = self.simulation;
        if let Some((table, states)) = self.start_table.as_mut().zip(request.protocol.start_states.as_ref()) {
            let runs = part.left.start..part.left.start + u64::from(batch.runs);
            let rounded = table.fill(states, part.schema, runs)?;
            // Messages know a count by its place among the counts. With rate rules, other slots come before it.
            let rounded =
                interface.state.stored.iter().filter(|one| one.is_count && one.slot <= rounded).count()
                    as u64;
            let warning = faults::rounding(interface, rounded, "fractional amounts of the saved state");
            warning.into_iter().for_each(|warning| part.record.warn(warning));
        }
        self.final_table.iter_mut().try_for_each(StateTable::empty)?;
        Ok(self.head.address())
    }

    /// Makes room if the batch's final states did not fit, and returns whether it must therefore be run again.
    pub fn grow(&mut self) -> Result<bool> {
        self.final_table.as_mut().map_or(Ok(false), StateTable::grow)
    }

    /// The final states of a batch of `runs` runs, if the job saves them.
    pub fn final_states(&self, runs: u32) -> Result<Option<FinalStates>> {
        self.final_table.as_ref().map(|table| table.read(runs)).transpose()
    }
}
