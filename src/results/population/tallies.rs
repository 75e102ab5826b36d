//! The exact sums and the histograms of some runs, for each cell of a table. They merge in any order.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Histogram;
use crate::diagnostic::{Diagnostic, Result};
use crate::results::moments::{Cell, MAX_RUNS, count_words};
use crate::results::parts::{Columns, TableSchema, nonzero_words};

/// The most words that the host holds for one pool: 3 GiB.
const MAX_WORDS: usize = 3 << 27;

/// A cell of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub row: u64,
    pub column: u64,
    /// Whether the values are the last of runs that have ended, and so count towards all later rows too.
    pub is_carried: bool,
}

/// The values of one cell.
#[derive(Clone)]
pub struct Tally {
    /// The words of a [`Cell`].
    pub sums: Box<[u64]>,
    pub histogram: Histogram,
}

#[derive(Clone, Default)]
pub struct Tallies {
    pub runs: u64,
    /// How many rows the longest run had.
    pub rows: u64,
    /// The latest step between two rows at which a run ended, or 0. It may get a row of its own.
    pub last_step: u64,
    /// Whether a run went on to the last row, so that its values at any later step are not known.
    pub omits_last: bool,
    /// A cell in which all values are zero may be absent.
    cells: Vec<(Place, Tally)>,
    indexes: FxHashMap<Place, usize>,
}

impl Tally {
    pub fn new(cell: Cell) -> Self {
        Self { sums: vec![0; cell.words()].into(), histogram: Histogram::default() }
    }

    /// The kind of sums that a table's tallies have.
    pub fn cell_of(columns: &Columns) -> Cell {
        if matches!(columns, Columns::Reals(_)) { Cell::Real } else { Cell::Count }
    }

    pub fn add_real(&mut self, value: f64) {
        Cell::Real.tally(&mut self.sums, value);
        self.histogram.add(value);
    }

    pub fn add_count(&mut self, count: u64) {
        self.add_sums(&count_words(count));
        self.histogram.add(count as f64);
    }

    pub fn add_sums(&mut self, words: &[u64]) {
        self.sums.iter_mut().zip(words).for_each(|(sum, word)| *sum = sum.wrapping_add(*word));
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_sums(&other.sums);
        self.histogram.merge(&other.histogram);
    }
}

impl Tallies {
    pub fn at(&mut self, place: Place, cell: Cell) -> &mut Tally {
        let index = *self.indexes.entry(place).or_insert(self.cells.len());
        if index == self.cells.len() {
            self.cells.push((place, Tally::new(cell)));
        }
        &mut self.cells[index].1
    }

    /// All cells of a table of reals in which every run has the same rows, row after row. Such a table's tallies must
    /// be filled in no other way.
    pub fn grid(&mut self, rows: u64, columns: usize) -> &mut [(Place, Tally)] {
        for index in self.cells.len() as u64..rows * columns as u64 {
            self.at(
                Place { row: index / columns as u64, column: index % columns as u64, is_carried: false },
                Cell::Real,
            );
        }
        self.rows = rows;
        &mut self.cells
    }

    pub fn merge(&mut self, other: &Self, cell: Cell) -> Result<()> {
        self.runs += other.runs;
        self.rows = self.rows.max(other.rows);
        self.last_step = self.last_step.max(other.last_step);
        self.omits_last |= other.omits_last;
        other.cells.iter().for_each(|(place, tally)| self.at(*place, cell).merge(tally));
        self.check_size()
    }

    /// Roughly how many words are held.
    pub fn size(&self) -> usize {
        self.cells.iter().map(|(_, tally)| 20 + tally.sums.len() + 2 * tally.histogram.size()).sum()
    }

    pub fn check_size(&self) -> Result<()> {
        if self.size() <= MAX_WORDS && self.runs <= MAX_RUNS.into() {
            return Ok(());
        }
        let error =
            Diagnostic::error("the distributions of the table's cells are too many to hold in memory");
        Err(error.help("ask for fewer rows, or for fewer columns with ‹select›").into())
    }

    pub fn settle(&mut self) {
        self.cells.par_iter_mut().with_min_len(16).for_each(|(_, tally)| tally.histogram.settle());
    }

    /// The cells in the order of the table.
    pub fn into_cells(mut self) -> Vec<(Place, Tally)> {
        self.cells.sort_unstable_by_key(|cell| cell.0);
        self.cells
    }

    pub fn fits(&self, schema: &TableSchema) -> bool {
        let words = Tally::cell_of(&schema.columns).words();
        let fits = |(place, tally): &(Place, Tally)| {
            place.row <= self.rows
                && (schema.columns == Columns::Objects || place.column < schema.columns.count() as u64)
                && tally.sums.len() == words
        };
        self.runs <= MAX_RUNS.into()
            && schema.axis.rows().is_none_or(|rows| self.rows <= rows && self.last_step == 0)
            && self.cells.iter().all(fits)
    }

    /// The record of settled tallies in a shard.
    pub fn encode(&self) -> Vec<u64> {
        let mut words = vec![self.runs, self.rows, self.last_step, self.omits_last.into()];
        for (Place { row, column, is_carried }, Tally { sums, histogram }) in &self.cells {
            let (is_real, nonzero) = (sums.len() == Cell::Real.words(), nonzero_words(sums));
            words.extend([
                *row,
                *column,
                (*is_carried).into(),
                is_real.into(),
                nonzero.clone().count() as u64,
            ]);
            words.extend(nonzero.flat_map(<[u64; 2]>::from));
            histogram.encode(&mut words);
        }
        words
    }

    /// None if the record is damaged.
    pub fn decode(mut words: &[u64]) -> Option<Self> {
        let [runs, rows, last_step, omits_last] = words.split_off(..4)?.try_into().ok()?;
        let mut all = Self { runs, rows, last_step, omits_last: omits_last != 0, ..Self::default() };
        while !words.is_empty() {
            let [row, column, is_carried, is_real, nonzero]: [u64; 5] =
                words.split_off(..5)?.try_into().ok()?;
            let cell = if is_real == 0 { Cell::Count } else { Cell::Real };
            let tally = all.at(Place { row, column, is_carried: is_carried != 0 }, cell);
            for &[index, word] in words.split_off(..(nonzero as usize).checked_mul(2)?)?.as_chunks().0 {
                *tally.sums.get_mut(index as usize)? = word;
            }
            tally.histogram = Histogram::decode(&mut words)?;
        }
        Some(all)
    }
}
