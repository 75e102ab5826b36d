//! Statistics over the runs of an agent model.

use super::Column;
use crate::results::moments::Cell;

/// Exact sums over runs, for each row. A run that ends early keeps its last values.
pub struct Sums {
    cells: Vec<Cell>,
    rows: Vec<Vec<u64>>,
    /// Of the runs that have ended.
    ended: Vec<u64>,
}

impl Sums {
    pub fn new(columns: &[Column]) -> Self {
        let cell =
            |column: &Column| if matches!(column, Column::Count(_)) { Cell::Count } else { Cell::Real };
        let cells: Vec<_> = columns.iter().map(cell).collect();
        Self { ended: vec![0; cells.iter().map(|cell| cell.words()).sum()], cells, rows: Vec::new() }
    }

    fn tally(cells: &[Cell], mut words: &mut [u64], values: &[f64]) {
        for (cell, &value) in cells.iter().zip(values) {
            cell.tally(words, value);
            words = &mut words[cell.words()..];
        }
    }

    pub fn add(&mut self, row: usize, values: &[f64]) {
        if row == self.rows.len() {
            self.rows.push(self.ended.clone());
        }
        Self::tally(&self.cells, &mut self.rows[row], values);
    }

    pub fn end(&mut self, rows: usize, values: &[f64]) {
        for words in self.rows.iter_mut().skip(rows).chain([&mut self.ended]) {
            Self::tally(&self.cells, words, values);
        }
    }

    pub fn rows(&self, runs: u32, every: u64) -> Vec<f64> {
        let mut table = Vec::new();
        for (row, mut words) in self.rows.iter().map(Vec::as_slice).enumerate() {
            table.push((row as u64 * every) as f64);
            for cell in &self.cells {
                table.extend(<[f64; 2]>::from(cell.mean_and_deviation(&words[..cell.words()], runs)));
                words = &words[cell.words()..];
            }
        }
        table
    }
}
