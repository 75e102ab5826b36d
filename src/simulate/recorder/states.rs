//! What runs start from, and the records of a saved state. A record holds the family's own words, and then the value
//! of each parameter that a change has as its target.

use super::Recording;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::step_formulas::Symbol;
use crate::simulate::part::{Block, Part};

impl Recording {
    /// The indexes of the parameters that changes assign to.
    pub fn changed_parameters(&self) -> Vec<usize> {
        let is_changed =
            |&index: &usize| self.formulas.changes.iter().any(|one| one.target == Symbol::Parameter(index));
        (0..self.parameters.len()).filter(is_changed).collect()
    }

    /// The family's own words of the record from which a run starts, and the parameters' values after them. None if
    /// there is no saved state, or if the run's set had failed.
    pub fn saved_record(&self, set: u64, run: u32, part: &Part) -> Option<(&[u64], &[u64])> {
        let saved = self.saved.as_ref()?;
        let record = saved.record_for(set, part.schema.sets, run);
        let own = record.len().checked_sub(saved.header.layout.changed.len()).filter(|&own| own > 0)?;
        Some(record.split_at(own))
    }

    /// Why a set cannot go on from the saved state, if it cannot.
    pub fn missing_state(&self, set: u64, run: u32, part: &Part) -> Option<Diagnostic> {
        (self.saved.is_some() && self.saved_record(set, run, part).is_none())
            .then(|| Diagnostic::error("this set has no saved state, as it had failed"))
    }

    /// The values of the formulas' parameters at the start of each run of a block.
    pub fn starting_parameters(&self, block: &Block, part: &Part) -> Vec<f64> {
        let (names, mut values) = (&self.formulas.parameters, Vec::new());
        let place_in = |list: &[String]| {
            Vec::from_iter(names.iter().map(|name| list.iter().position(|own| own == name)))
        };
        let swept = place_in(&part.sweep.names);
        let saved = place_in(self.saved.as_ref().map_or(&[], |saved| &saved.header.layout.changed));
        for set in block.sets.clone().filter(|_| !names.is_empty()) {
            let of_set = part.sweep.values(set..set + 1);
            for run in block.runs.clone() {
                let record = self.saved_record(set, run, part);
                values.extend((0..names.len()).map(|index| match (saved[index].zip(record), swept[index]) {
                    (Some((at, (_, bits))), _) => f64::from_bits(bits[at]),
                    (None, Some(at)) => of_set[at],
                    (None, None) => self.parameters[index],
                }));
            }
        }
        values
    }

    /// Saves `runs` runs from the job's run `first` on, given their states and their parameters, each run after run.
    pub fn save(
        &self,
        (first, runs): (u64, usize),
        states: &[u64],
        parameters: &[f64],
        part: &mut Part,
    ) -> Result<()> {
        let (changed, width, mut words) = (self.changed_parameters(), states.len() / runs, Vec::new());
        for (run, state) in states.chunks(width).enumerate() {
            words.extend(state);
            words.extend(
                changed.iter().map(|index| parameters[run * self.parameters.len() + index].to_bits()),
            );
        }
        part.states(first, vec![(width + changed.len()) as u32; runs], words)
    }
}
