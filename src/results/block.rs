//! Consecutive rows of time courses, in which the cells that a run repeats are stored once.

use std::ops::Range;

use super::parts::TableSchema;
use super::{Table, Value};
use crate::diagnostic::Result;

/// The cells of a row are its set's labels and swept values, its run's number, its time or step, and its `values`.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub schema: &'a TableSchema,
    /// The run of the first row, and that row's index in the run. If all runs have the same rows, later runs may follow.
    pub run: u64,
    pub row: u64,
    pub rows: usize,
    /// The swept values of each set that the block touches.
    pub swept: &'a [f64],
    /// The reported values, row after row.
    pub values: &'a [f64],
    /// Whether the table has columns for the labels.
    pub has_label_cells: bool,
}

/// Consecutive rows of one run.
pub struct Segment<'a> {
    pub set: u64,
    /// Empty unless the table has columns for them.
    pub labels: &'a [String],
    pub swept: &'a [f64],
    /// The run's number within its set, from 1, if the table has a column of runs.
    pub number: Option<u64>,
    /// The rows' indexes in the run.
    pub rows: Range<u64>,
    pub values: &'a [f64],
}

impl<'a> Segment<'a> {
    /// One of the cells before the time or the step.
    pub fn leading_cell(&self, place: usize) -> Value<'a> {
        match place.checked_sub(self.labels.len()).map(|place| self.swept.get(place)) {
            None => Value::Text(&self.labels[place]),
            Some(Some(&value)) => Value::Real(value),
            Some(None) => Value::Whole(self.number.expect("the run's number is the last leading cell")),
        }
    }
}

impl<'a> Block<'a> {
    /// The number of reported values in a row.
    pub fn width(&self) -> usize {
        self.values.len() / self.rows
    }

    /// The number of cells before the time or the step.
    pub fn leading_cells(&self) -> usize {
        let labels = if self.has_label_cells { self.schema.labels.names.len() } else { 0 };
        labels + self.schema.swept.len() + usize::from(self.schema.each)
    }

    /// Cuts the block's rows number `rows` where a run ends.
    pub fn segments(&self, rows: Range<usize>) -> impl Iterator<Item = Segment<'a>> {
        let (Block { schema, swept, values, has_label_cells, .. }, width) = (*self, self.width());
        let (names, first_set) = (schema.swept.len(), schema.set_of(self.run));
        let rows_per_run = schema.axis.rows().unwrap_or(u64::MAX);
        let (later_runs, mut row) = schema.axis.wrap(self.row + rows.start as u64);
        let (mut run, mut done) = (self.run + later_runs, rows.start);
        std::iter::from_fn(move || {
            if done == rows.end {
                return None;
            }
            let (set, count) = (schema.set_of(run), (rows_per_run - row).min((rows.end - done) as u64));
            let segment = Segment {
                set,
                labels: if has_label_cells { schema.labels.of(set, schema.sets) } else { &[] },
                swept: &swept[(set - first_set) as usize * names..][..names],
                number: schema.each.then(|| run - schema.start_of(set) + 1),
                rows: row..row + count,
                values: &values[done * width..][..count as usize * width],
            };
            (run, row, done) = (run + 1, 0, done + count as usize);
            Some(segment)
        })
    }

    /// Gives the rows to a table with all their cells written out. Rows after the end of their run are left out.
    pub fn expand_into<T: Table + ?Sized>(&self, table: &mut T) -> Result<()> {
        const CELLS_PER_CALL: usize = 1 << 16;
        let (schema, width, mut numbers) = (self.schema, self.width(), Vec::new());
        let shown = width - usize::from(schema.ends_early());
        let length = schema.swept.len() + usize::from(schema.each) + schema.axis.width() + shown;
        for Segment { set, labels, swept, number, rows, values } in self.segments(0..self.rows) {
            table.begin_set(set);
            if !schema.labels.is_empty() {
                table.label(schema.labels.of(set, schema.sets));
            }
            for (place, row) in rows.clone().enumerate() {
                let (own, end) = values[place * width..][..width].split_at(shown);
                let is_over = |&end: &f64| row > 0 && schema.axis.position(row - 1) >= Some(end);
                if !end.iter().any(is_over) {
                    numbers.extend(swept);
                    numbers.extend(number.map(|number| number as f64));
                    numbers.extend(
                        schema.axis.position(row).map(|time| end.iter().copied().fold(time, f64::min)),
                    );
                    numbers.extend(own);
                }
                if numbers.is_empty() {
                    continue;
                }
                if !labels.is_empty() {
                    let texts = labels.iter().map(|label| Value::Text(label));
                    table.row(&Vec::from_iter(texts.chain(numbers.drain(..).map(Value::Real))))?;
                } else if numbers.len() >= CELLS_PER_CALL || row + 1 == rows.end {
                    table.rows(&numbers, length)?;
                    numbers.clear();
                }
            }
        }
        Ok(())
    }
}
