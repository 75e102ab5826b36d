//! Holds a set's results, without their zeros, until they can be written in order.

use rayon::prelude::*;

use super::Request;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::pdp::Interface;
use crate::results::Table;
use crate::results::moments::Tally;
use crate::results::objects::{Amount, Form, Key, ObjectTable};

/// The host holds no more results than this: up to 3.5 GiB.
const MAX_HELD: usize = 1 << 26;

/// A line is a reported step, and with `--each` that of one run. Results go by line and column.
#[derive(Default)]
pub struct Held {
    counts: Vec<(u64, u64)>,
    tallies: Vec<(u64, Tally)>,
    /// The lines before this have been written.
    written: u64,
}

impl Held {
    pub fn len(&self) -> usize {
        self.counts.len() + self.tallies.len()
    }

    /// `words` are those of the results from `first` on.
    pub fn add(&mut self, first: u64, words: &[u64], are_tallies: bool) -> Result<()> {
        const STRETCH: usize = 6 * 16;
        let stretches = words.chunks(STRETCH).enumerate().filter(|(_, words)| **words != [0; STRETCH]);
        for (at, words) in stretches {
            if are_tallies {
                let tallies = (first + (at * STRETCH / 6) as u64..)
                    .zip(words.as_chunks().0.iter().map(|&words| Tally(words)));
                self.tallies.extend(tallies.filter(|tally| tally.1 != Tally::default()));
            } else {
                self.counts.extend(
                    (first + (at * STRETCH) as u64..).zip(words.iter().copied()).filter(|count| count.1 != 0),
                );
            }
        }
        if self.len() > MAX_HELD {
            self.settle();
        }
        if self.len() > MAX_HELD {
            let error = Diagnostic::error("the results of one parameter set are too many to hold in memory");
            return Err(error.help("ask for fewer with --select or --every").into());
        }
        Ok(())
    }

    /// Puts them in order, and adds up the tallies of different batches.
    pub fn settle(&mut self) {
        self.counts.sort_by_key(|count| count.0);
        self.tallies.sort_by_key(|tally| tally.0);
        self.tallies.dedup_by(|later, first| {
            if later.0 == first.0 {
                first.1.merge(&later.1);
            }
            later.0 == first.0
        });
    }
}

/// Writes the header with the first row, so that a run that fails before then prints nothing.
pub struct Writer<'a> {
    request: &'a Request,
    waiting: Option<&'a mut dyn Table>,
    table: Option<ObjectTable<'a>>,
}

impl<'a> Writer<'a> {
    pub fn new(table: &'a mut dyn Table, request: &'a Request) -> Self {
        Self { request, waiting: Some(table), table: None }
    }

    fn table(&mut self) -> Result<&mut ObjectTable<'a>> {
        let request = self.request;
        if let Some(table) = self.waiting.take() {
            let form =
                Form { swept: &request.sweep.names, each: request.each, statistics: request.tallies() };
            self.table = Some(ObjectTable::new(table, form, &request.patterns)?);
        }
        Ok(self.table.as_mut().expect("it was made when it was first wanted"))
    }

    /// Writes the lines before `end`.
    pub fn write(&mut self, set: u64, held: &mut Held, end: u64, interface: &Interface) -> Result<()> {
        let request = self.request;
        let (swept, table) = (request.swept_values(set), self.table()?);
        let places = interface.places.len();
        let columns = if request.patterns.is_empty() {
            interface.environments.len() * places
        } else {
            request.patterns.len()
        } as u64;
        held.settle();
        let counts = held.counts.drain(..held.counts.partition_point(|count| count.0 < end * columns));
        let tallies = held.tallies.drain(..held.tallies.partition_point(|tally| tally.0 < end * columns));
        let statistics = |(at, tally): &(u64, Tally)| {
            let (mean, deviation) = tally.mean_and_deviation(request.runs);
            (*at, Amount::Statistics(mean, deviation))
        };
        let statistics: Vec<_> = tallies.as_slice().par_iter().map(statistics).collect();
        let mut amounts = counts.map(|(at, count)| (at, Amount::Count(count))).chain(statistics).peekable();
        let lines = std::mem::replace(&mut held.written, end)..end;
        if request.patterns.is_empty() {
            return amounts.try_for_each(|(at, amount)| {
                let (environment, place) =
                    ((at % columns) as usize / places, (at % columns) as usize % places);
                let [region, object, _] = interface.places[place];
                let names = [
                    &interface.environments[environment],
                    interface.label(environment, region),
                    &interface.objects[object as usize],
                ];
                table.object(key(request, &swept, at / columns), names, amount)
            });
        }
        let zero = if request.tallies() { Amount::Statistics(0.0, 0.0) } else { Amount::Count(0) };
        for line in lines {
            let amount = |at: u64| amounts.next_if(|amount| amount.0 == at).map_or(zero, |amount| amount.1);
            let row: Vec<_> = (line * columns..(line + 1) * columns).map(amount).collect();
            table.selected(key(request, &swept, line), &row)?;
        }
        Ok(())
    }

    /// Writes a set that failed.
    pub fn write_missing(&mut self, set: u64) -> Result<()> {
        let request = self.request;
        let (swept, table) = (request.swept_values(set), self.table()?);
        let missing = vec![Amount::Missing; request.patterns.len()];
        (0..request.lines()).try_for_each(|line| match missing.is_empty() {
            true => table.object(key(request, &swept, line), [""; 3], Amount::Missing),
            false => table.selected(key(request, &swept, line), &missing),
        })
    }
}

fn key<'a>(request: &Request, swept: &'a [f64], line: u64) -> Key<'a> {
    Key { swept, run: line / request.rows() + 1, step: line % request.rows() * request.every }
}
