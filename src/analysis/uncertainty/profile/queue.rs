//! The optimiser's queue, behind the journal that lets an interrupted fit go on.

use std::collections::HashMap;

use crate::analysis::optimiser::{Optimiser, Optimum, Settings, Start, Stop};
use crate::analysis::uncertainty::Journal;
use crate::diagnostic::Result;
use crate::engine::Objective;
use crate::simulate::random::mix;

pub struct Queue<'a> {
    pub journal: &'a mut dyn Journal,
    optimiser: Optimiser<'a>,
    /// The journal's key for each start that the optimiser has.
    keys: HashMap<u64, u64>,
    recalled: Vec<(usize, Optimum)>,
}

impl<'a> Queue<'a> {
    pub fn new(objective: &'a dyn Objective, settings: Settings, journal: &'a mut dyn Journal) -> Self {
        let optimiser = Optimiser::new(objective, settings);
        Self { journal, optimiser, keys: HashMap::new(), recalled: Vec::new() }
    }

    /// An optimum depends on its start alone, so the start is its key in the journal.
    pub fn add(&mut self, id: usize, start: Start) {
        let fixed = start.fixed.map_or(u64::MAX, |fixed| fixed as u64);
        let key = start.point.iter().fold(fixed, |key, value| mix(key, value.to_bits()));
        if let Some([value, initial_value, iterations, stop, point @ ..]) =
            self.journal.recall(key).as_deref()
            && let Some(&stop) = Stop::ALL.get(*stop as usize)
            && point.len() == start.point.len()
        {
            let (point, iterations) = (point.to_vec(), *iterations as u32);
            self.recalled.push((
                id,
                Optimum { point, value: *value, initial_value: *initial_value, iterations, stop },
            ));
        } else {
            self.keys.insert(id as u64, key);
            self.optimiser.add(id as u64, start);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.recalled.is_empty() && self.optimiser.is_idle()
    }

    /// Advances all starts, and gives those that have ended.
    pub fn step(&mut self) -> Result<Vec<(usize, Optimum)>> {
        if !self.recalled.is_empty() {
            return Ok(std::mem::take(&mut self.recalled));
        }
        let mut ended = Vec::new();
        for (id, found) in self.optimiser.step()? {
            let head = [found.value, found.initial_value, found.iterations.into(), (found.stop as u8).into()];
            self.journal.record(self.keys[&id], &[&head[..], &found.point].concat());
            ended.push((id as usize, found));
        }
        Ok(ended)
    }
}
