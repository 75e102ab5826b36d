//! The times of a job's rows, and the order of its changes, for every family.

use super::call::Call;
use super::options::Given;
use super::request::{RunRequest, Times};
use super::task::Task;
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::model::protocol::Change;
use crate::read;

/// The times that the request lists or names a file of.
pub(super) fn listed_times(request: &RunRequest, given: &Given, call: &Call) -> Result<Option<Vec<f64>>> {
    let Some(times) = &request.times else { return Ok(None) };
    if let Some(option) =
        ["start", "end", "dt", "steps", "every", "last-row"].into_iter().find(|option| given.has(option))
    {
        return Err(Failure::usage(format!("‹times› cannot go with ‹{option}›, as it gives all the rows")));
    }
    match times {
        Times::Listed(times) => Ok(Some(times.clone())),
        Times::File(path) => read::times::file(&call.read_table(path)?).map(Some),
    }
}

impl Task<'_> {
    /// The request's changes, or else those with which its program folder was generated.
    pub fn changes(&self) -> &[Change] {
        let asked = &self.request.compile.at;
        if asked.is_empty() && self.model.is_folder() { &self.program().options.at } else { asked }
    }

    /// Each time up to `end` at which a change is made, with the index of that change. Changes at one time keep the order
    /// in which they were given. Those that a saved state already includes are left out.
    pub fn schedule(&self, end: f64) -> Vec<(f64, usize)> {
        let (start, mut schedule) = (self.start_time(), Vec::new());
        let mut made = self.saved.as_ref().map_or(Vec::new(), |saved| saved.header.last_changes.clone());
        for (index, change) in self.changes().iter().enumerate() {
            let (before, assignment) = (schedule.len(), &change.assignment);
            let repeated = made.iter().position(|key| *key == change.key() && change.when.contains(&start));
            if let Some(place) = repeated {
                made.remove(place);
                let start = number(start);
                self.call
                    .status(&format!("`{assignment}` at {start} is not repeated, as the state includes it"));
            }
            let is_due = |&&time: &&f64| (time > start || time == start && repeated.is_none()) && time <= end;
            schedule.extend(change.when.iter().filter(is_due).map(|&time| (time, index)));
            if schedule.len() == before && repeated.is_none() && !change.when.is_empty() {
                let (start, end) = (number(start), number(end));
                self.call.warn(&[Diagnostic::warning(format!(
                    "‹at›: `{assignment}` has no effect, as none of its times lies between {start} and {end}"
                ))]);
            }
        }
        // The bits of numbers that are not negative have the order of those numbers.
        let mut order: Vec<[u64; 2]> =
            schedule.into_iter().map(|(time, index)| [time.to_bits(), index as u64]).collect();
        order.sort_unstable();
        order.into_iter().map(|[time, index]| (f64::from_bits(time), index as usize)).collect()
    }
}
