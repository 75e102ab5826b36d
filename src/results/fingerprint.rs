//! A table's fingerprint: its size and some of its numbers, by which `report` knows whether a summary is of that table.
//!
//! A hash of the file would not do, as a table may be converted, or saved again by a spreadsheet that rounds its numbers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::{Kind, Table, Value};
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Result, count};

const SAMPLED_COLUMNS: usize = 6;
/// The most numbers that are kept of the one row that is sampled across the table.
const ACROSS: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    rows: u64,
    columns: usize,
    /// Sampled values of some columns, by column name and separated by spaces. The sampled rows are 1, 2, 3, 4, 6, 8,
    /// 12, 16 and so on, and the last row.
    sample: BTreeMap<String, String>,
    /// If `sample` leaves out some columns, the values across one row, from right to left. That row is the last one
    /// that the series 1, 2, 3, 4, 6 and so on reaches.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    across: String,
}

/// Takes the fingerprint of the rows that it is given.
#[derive(Default)]
pub struct Sampler {
    /// The columns to sample. If there are none, some are chosen from the header.
    names: Vec<String>,
    /// The place of each of them in the header, unless the header lacks it.
    places: Vec<Option<usize>>,
    rows: u64,
    header: Vec<String>,
    /// The columns of labels, which are not in the header that a [`Table`] gets.
    labels: usize,
    /// The sampled cells, row after row, and those of the latest row.
    cells: Vec<f64>,
    latest: Vec<f64>,
    /// The cells of the last sampled row, from right to left.
    across: Vec<f64>,
}

/// The first sampled row after `row`, counted from 1.
fn next_sampled(row: u64) -> u64 {
    let spacing = 1 << row.max(2).ilog2() >> 1;
    (row / spacing + 1) * spacing
}

impl Sampler {
    pub fn new(labels: usize) -> Self {
        Self { labels, ..Self::default() }
    }

    /// A sampler of the columns that `fingerprint` has.
    pub fn like(fingerprint: &Fingerprint) -> Self {
        Self { names: fingerprint.sample.keys().cloned().collect(), ..Self::default() }
    }

    /// Takes `rows` more rows. `cell` gives the number in a row, counted from 0, and a column.
    fn take(&mut self, rows: usize, cell: &dyn Fn(usize, usize) -> f64) {
        let Some(last) = rows.checked_sub(1) else { return };
        let cells = |row| self.places.iter().map(move |place| place.map_or(f64::NAN, |at| cell(row, at)));
        let (first, mut next) = (self.rows + 1, next_sampled(self.rows));
        self.rows += rows as u64;
        while next <= self.rows {
            let row = (next - first) as usize;
            self.cells.extend(cells(row));
            self.across = (0..self.header.len()).rev().take(ACROSS).map(|column| cell(row, column)).collect();
            next = next_sampled(next);
        }
        self.latest.clear();
        self.latest.extend(cells(last));
    }

    fn numbers(&self, column: usize) -> impl Iterator<Item = f64> {
        self.cells.iter().chain(&self.latest).skip(column).step_by(self.names.len()).copied()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let short = |value: f64| number(format!("{value:.6e}").parse().unwrap_or(value));
        let text = |numbers: &mut dyn Iterator<Item = f64>| Vec::from_iter(numbers.map(short)).join(" ");
        let sample = self
            .names
            .iter()
            .enumerate()
            .map(|(column, name)| (name.clone(), text(&mut self.numbers(column))));
        let mut across = self.across.iter().copied().filter(|_| self.header.len() > self.names.len());
        Fingerprint {
            rows: self.rows,
            columns: self.labels + self.header.len(),
            sample: sample.collect(),
            across: text(&mut across),
        }
    }

    /// Says how the table differs from the one that `expected` is of. This sampler must have been made [`Self::like`] it.
    pub fn difference(&self, expected: &Fingerprint) -> Option<String> {
        let sizes = |own: u64, their: u64, noun| {
            (own != their)
                .then(|| format!("it has {}, and that run wrote {their}", count(own as usize, noun)))
        };
        // Only a column with an ASCII name counts as missing, since a spreadsheet may have replaced other letters.
        let missing =
            self.names.iter().zip(&self.places).find(|(name, place)| place.is_none() && name.is_ascii());
        let other_number = |name: &str, found: f64, written: &str| {
            let written = written.parse().ok().filter(|&written| !may_be_rounded(found, written))?;
            let [found, written] = [found, written].map(number);
            Some(format!("its column `{name}` has {found} where that run wrote {written}"))
        };
        let down = |(column, (name, text)): (usize, (&String, &String))| {
            self.places[column]?;
            self.numbers(column).zip(text.split(' ')).find_map(|pair| other_number(name, pair.0, pair.1))
        };
        let mut across = self.header.iter().rev().zip(&self.across).zip(expected.across.split(' '));
        let columns = (self.labels + self.header.len()) as u64;
        (missing.map(|(name, _)| format!("it has no column `{name}`, which that run wrote")))
            .or_else(|| sizes(self.rows, expected.rows, "row"))
            .or_else(|| sizes(columns, expected.columns as u64, "column").filter(|_| self.rows > 0))
            .or_else(|| expected.sample.iter().enumerate().find_map(down))
            .or_else(|| across.find_map(|((name, &found), written)| other_number(name, found, written)))
    }
}

/// Whether `found` may be `written`, rounded to three significant digits or more.
fn may_be_rounded(found: f64, written: f64) -> bool {
    if !found.is_finite() || !written.is_finite() || found == 0.0 {
        return found == written || found.is_nan() && written.is_nan();
    }
    let text = format!("{:e}", found.abs());
    let digits = text.bytes().take_while(|&letter| letter != b'e').filter(u8::is_ascii_digit).count().max(3);
    let last_digit = 10f64.powf(found.abs().log10().floor() + 1.0 - digits as f64);
    (found - written).abs() <= 0.5 * last_digit + 1e-6 * written.abs()
}

impl Table for Sampler {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        if self.names.is_empty() {
            let numeric = Vec::from_iter(columns.iter().filter(|column| column.1 != Kind::Text));
            // The first two columns are often a swept value and the time. The others are spread up to the last.
            let later = numeric.len().saturating_sub(2).div_ceil(SAMPLED_COLUMNS - 2).max(1);
            let chosen = numeric.iter().take(2).chain(numeric.iter().skip(2).rev().step_by(later));
            self.names = chosen.map(|column| column.0.trim().to_owned()).collect();
        }
        // In Parquet a repeated name ends in underscores.
        let place = |name: &String| {
            let find = |ends: &[char]| {
                columns.iter().position(|column| column.0.trim().trim_end_matches(ends) == name)
            };
            find(&[]).or_else(|| find(&['_']))
        };
        self.places = self.names.iter().map(place).collect();
        self.header = columns.iter().map(|column| column.0.clone()).collect();
        Ok(())
    }

    fn label(&mut self, labels: &[String]) {
        self.labels = labels.len();
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.take(1, &|_, column| cells[column].real());
        Ok(())
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        self.take(values.len() / width, &|row, column| values[row * width + column]);
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        // If runs can end early, only a block's cells tell which of its rows are written.
        if block.schema.ends_early() {
            return block.expand_into(self);
        }
        let (leading, axis) = (block.leading_cells(), &block.schema.axis);
        self.take(block.rows, &|row, column| {
            let Some(segment) = block.segments(row..row + 1).next() else { return f64::NAN };
            match column.checked_sub(leading + axis.width()) {
                Some(value) => segment.values[value],
                None if column < leading => segment.leading_cell(column).real(),
                None => axis.position(segment.rows.start).unwrap_or(f64::NAN),
            }
        });
        Ok(())
    }
}

/// Passes rows on to a table, and samples them.
pub struct Sampled<'a>(pub &'a mut dyn Table, pub &'a mut Sampler);

impl Table for Sampled<'_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        self.0.columns(columns).and_then(|()| self.1.columns(columns))
    }

    fn label(&mut self, labels: &[String]) {
        self.0.label(labels);
        self.1.label(labels);
    }

    fn follows_sets(&self) -> bool {
        self.0.follows_sets()
    }

    fn begin_set(&mut self, set: u64) {
        self.0.begin_set(set);
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.0.row(cells).and_then(|()| self.1.row(cells))
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        self.0.rows(values, width).and_then(|()| self.1.rows(values, width))
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        self.0.block(block).and_then(|()| self.1.block(block))
    }

    fn empty_step(&mut self, cells: &[Value]) -> Result<()> {
        self.0.empty_step(cells)
    }

    fn finish(&mut self) -> Result<()> {
        self.0.finish()
    }
}
