//! The rows of one run, in a job that has no recorder.

use super::columns::Column;
use crate::diagnostic::Result;
use crate::results::moments::Cell;
use crate::results::parts::{Sums, nonzero_words};
use crate::simulate::part::Part;

/// A lone run's rows are passed on once they hold this many values.
const FLUSH_THRESHOLD: usize = 1 << 16;

#[derive(Default)]
pub struct Rows {
    /// The rows that have not been passed on, end to end.
    pub held: Vec<f64>,
    passed: u64,
    /// The rows that have been, if the table has statistics.
    sums: Sums,
}

impl Rows {
    pub fn is_due(&self, part: &Part) -> bool {
        self.held.len() > FLUSH_THRESHOLD || part.is_awaited()
    }

    /// All the runs before the job's run `number` must have been reported.
    pub fn pass_on(&mut self, columns: &[Column], number: u64, part: &mut Part) -> Result<()> {
        let (held, first, width) = (std::mem::take(&mut self.held), self.passed, columns.len().max(1));
        self.passed += (held.len() / width) as u64;
        if part.schema.has_statistics() {
            let mut words = Vec::new();
            for (row, values) in (first..).zip(held.chunks(width)) {
                self.sums.add_row(row, nonzero_words(tally(columns, values, &mut words)))?;
            }
        } else if !held.is_empty() {
            part.reals([number; 2], first, self.passed - first, held)?;
        }
        Ok(())
    }

    /// Passes on the rest of a run that has ended with the values `last`.
    pub fn finish(mut self, columns: &[Column], number: u64, last: Vec<f64>, part: &mut Part) -> Result<()> {
        self.pass_on(columns, number, part)?;
        if !part.schema.has_statistics() {
            return part.set_final_values(last);
        }
        self.sums.add_end(self.passed, nonzero_words(tally(columns, &last, &mut Vec::new())), None)?;
        part.add(part.schema.set_of(number), self.sums)
    }
}

/// One run's contribution to the exact sums of a row.
fn tally<'a>(columns: &[Column], values: &[f64], words: &'a mut Vec<u64>) -> &'a [u64] {
    words.clear();
    for (cell, &value) in columns.iter().map(|column| Cell::of(column.sampled())).zip(values) {
        let start = words.len();
        words.resize(start + cell.words(), 0);
        cell.tally(&mut words[start..], value);
    }
    words
}
