//! Buffers the nonzero results of one parameter set in a batch, until they can be passed on in order.

use super::Request;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::pdp::Interface;
use crate::results::moments::Cell;
use crate::results::parts::{ObjectColumns, Sums, nonzero_words};
use crate::simulate::part::Part;

/// The host holds no more counts than this: 1 GiB.
const MAX_PENDING: usize = 1 << 26;

/// A line is one reported step of one run. Each count is keyed by `line * columns + column`.
pub struct PendingResults<'a> {
    request: &'a Request,
    set: u64,
    columns: u64,
    counts: Vec<(u64, u64)>,
    sums: Sums,
    /// The first line that has not been passed on.
    next: u64,
}

impl<'a> PendingResults<'a> {
    pub fn new(request: &'a Request, set: u64, first_run: u32, columns: u32) -> Self {
        let (counts, sums) = Default::default();
        Self {
            request,
            set,
            columns: columns.into(),
            counts,
            sums,
            next: u64::from(first_run) * request.rows(),
        }
    }

    pub fn len(&self) -> usize {
        self.counts.len() + self.sums.len()
    }

    /// Adds the rows from `first_row` on. `words` holds the counts of one run or, for statistics, the sums over
    /// all runs.
    pub fn add(&mut self, run: u64, first_row: u64, words: &[u64]) -> Result<()> {
        if self.request.tallies() {
            let mut rows = (first_row..).zip(words.chunks(Cell::Count.words() * self.columns as usize));
            return rows.try_for_each(|(row, words)| self.sums.add_row(row, nonzero_words(words)));
        }
        let first = (run * self.request.rows() + first_row) * self.columns;
        self.counts.extend(nonzero_words(words).map(|(place, count)| (first + place, count)));
        if self.counts.len() > MAX_PENDING {
            let error = Diagnostic::error("the results of one parameter set are too many to hold in memory");
            return Err(error.help("ask for fewer with ‹select› or ‹every›").into());
        }
        Ok(())
    }

    /// Passes on the lines before `end`. For statistics it passes on all sums instead, which complete the rows
    /// before `whole`.
    pub fn flush(&mut self, end: u64, whole: u64, part: &mut Part) -> Result<()> {
        let (request, columns) = (self.request, self.columns);
        if request.tallies() {
            return part.add(self.set, Sums { complete_rows: whole, ..std::mem::take(&mut self.sums) });
        }
        tiny_sort::stable::sort_by_key(&mut self.counts, |count| count.0);
        let flushed = self.counts.partition_point(|count| count.0 < end * columns);
        let mut counts = self.counts.drain(..flushed).peekable();
        for line in std::mem::replace(&mut self.next, end)..end {
            let next = || counts.next_if(|count| count.0 < (line + 1) * columns);
            let row: Vec<_> = std::iter::from_fn(next).map(|(at, count)| [at % columns, count]).collect();
            // A run's last line is passed on even if it is empty, so that a plot knows the run was made, and how
            // far.
            let is_last = (line + 1).is_multiple_of(request.rows());
            if !row.is_empty() || !request.patterns.is_empty() || is_last {
                let run = part.schema.start_of(self.set) + line / request.rows();
                part.counts(run, line % request.rows() * request.every, row)?;
            }
        }
        Ok(())
    }
}

/// The columns of a table of all objects: each place, in each environment.
pub fn places(interface: &Interface) -> ObjectColumns {
    let Interface { environments, membranes, objects, .. } = interface;
    let (first_membrane, first_object) =
        (environments.len() as u32, (environments.len() + membranes.len()) as u32);
    let columns = (0..first_membrane).flat_map(|environment| {
        interface.places.iter().map(move |&[region, object, _]| {
            let label = region.checked_sub(1).map_or(environment, |membrane| first_membrane + membrane);
            [environment, label, first_object + object]
        })
    });
    ObjectColumns { names: [&environments[..], membranes, objects].concat(), columns: columns.collect() }
}
