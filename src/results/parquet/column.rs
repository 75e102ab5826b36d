//! The cells of one column in one row group, until they are encoded.

use std::iter::repeat;

use crate::results::block::Block;
use crate::results::columns::Categories;
use crate::results::parts::Axis;
use crate::results::{Kind, Value};

pub struct Column {
    pub kind: Kind,
    /// The cells that are not null: the bits of a number, or the index of a text in `texts`.
    pub words: Vec<u64>,
    /// How many rows each word fills. The words beyond the end of this list fill one each.
    repeats: Vec<u32>,
    pub rows: usize,
    /// The rows that hold a missing count.
    pub nulls: Vec<usize>,
    pub texts: Categories,
    /// Whether the column holds the times or steps, which come again in every run however many they are.
    pub is_axis: bool,
}

impl Column {
    pub fn new(kind: Kind) -> Self {
        let (words, repeats, nulls, texts) = Default::default();
        Self { kind, words, repeats, rows: 0, nulls, texts, is_axis: false }
    }

    /// Empties the column, and keeps its memory for another row group.
    pub fn clear(&mut self) {
        self.words.clear();
        self.repeats.clear();
        self.nulls.clear();
        (self.rows, self.texts, self.is_axis) = Default::default();
    }

    /// Each word with the number of rows that it fills.
    pub fn runs(&self) -> impl Iterator<Item = (u64, usize)> {
        self.words.iter().copied().zip(self.repeats())
    }

    pub fn repeats(&self) -> impl Iterator<Item = usize> {
        self.repeats.iter().map(|&count| count as usize).chain(repeat(1))
    }

    pub fn has_repeats(&self) -> bool {
        !self.repeats.is_empty()
    }

    /// Adds `count` rows with the same cell.
    pub fn push(&mut self, cell: Value, count: usize) {
        self.rows += count;
        let word = match (self.kind, cell) {
            (Kind::Text, Value::Text(text)) => self.texts.code(text).into(),
            (Kind::Text, _) | (_, Value::Text(_)) => {
                unreachable!("text goes in the columns of text, and nothing else does")
            }
            (Kind::Real, _) => cell.real().to_bits(),
            (_, Value::Whole(whole)) => whole,
            (Kind::Index, Value::Real(real)) => real as i64 as u64,
            (Kind::Count, Value::Real(real)) if real.is_nan() => {
                return self.nulls.extend(self.rows - count..self.rows);
            }
            (Kind::Count, Value::Real(real)) => real as u64,
        };
        if count > 1 {
            self.repeats.resize(self.words.len(), 1);
            self.repeats.push(count as u32);
        }
        self.words.push(word);
    }

    /// Adds a row for each number.
    pub fn extend(&mut self, numbers: impl ExactSizeIterator<Item = f64>) {
        if self.kind == Kind::Real {
            self.rows += numbers.len();
            self.words.extend(numbers.map(f64::to_bits));
        } else {
            numbers.for_each(|number| self.push(Value::Real(number), 1));
        }
    }

    /// Adds the cells of column number `place` in some of a block's rows.
    pub fn extend_from_block(&mut self, block: &Block, rows: std::ops::Range<usize>, place: usize) {
        let (leading, width) = (block.leading_cells(), block.width());
        if let Some(column) = place.checked_sub(leading + block.schema.axis.width()) {
            let values = &block.values[rows.start * width..rows.end * width];
            return self.extend(values.chunks_exact(width).map(|row| row[column]));
        }
        self.is_axis = place == leading;
        for segment in block.segments(rows) {
            let (first, count) = (segment.rows.start, (segment.rows.end - segment.rows.start) as usize);
            match &block.schema.axis {
                _ if place < leading => self.push(segment.leading_cell(place), count),
                Axis::Times(times) => self.extend(times[first as usize..][..count].iter().copied()),
                steps => {
                    self.extend((0..count).map(|row| steps.position(first + row as u64).unwrap_or_default()))
                }
            }
        }
    }
}
