//! Sums of products that depend on each other, from which the threads of a block are given their work.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// A run's working values start with these constants.
pub const CONSTANTS: [&str; 3] = ["0.0", "1.0", "-1.0"];
pub const ZERO: usize = 0;
pub const ONE: usize = 1;
pub const MINUS_ONE: usize = 2;

/// What is done to a value once all its products have been subtracted.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    Keep,
    /// Multiplies by the value at this place.
    Scale(usize),
    Invert,
}

/// Computes `finish(source - sum of products)` into `target`. All numbers are places in a run's working values.
pub struct Value {
    pub target: usize,
    pub source: usize,
    pub products: Vec<[usize; 2]>,
    pub finish: Finish,
}

/// Values in an order in which each reads only earlier ones, and places that no value writes.
pub struct Graph {
    pub values: Vec<Value>,
    writers: FxHashMap<usize, usize>,
}

impl Graph {
    pub fn new(mut values: Vec<Value>) -> Self {
        values.retain(|value| {
            !value.products.is_empty() || value.finish != Finish::Keep || value.source != value.target
        });
        let writers = values.iter().enumerate().map(|(number, value)| (value.target, number)).collect();
        Self { values, writers }
    }

    /// The same computation with at most `limit` products in a value, as far as the `spare` places allow. A longer
    /// sum gives the products that are ready first to partial sums, on which other threads can work at the same time.
    pub fn with_short_sums(self, limit: usize, mut spare: Range<usize>) -> Self {
        let (depths, mut values) = (self.depths(), Vec::new());
        let Self { values: whole, writers } = self;
        let depth = |place: &usize| writers.get(place).map_or(0, |&writer| depths[writer]);
        for mut value in whole {
            if value.products.len() > limit {
                value.products.sort_by_cached_key(|product| product.iter().map(depth).max());
            }
            while value.products.len() > limit
                && let Some(target) = spare.next()
            {
                values.push(Value::sum(target, ZERO, value.products.drain(..limit).collect()));
                value.products.push([MINUS_ONE, target]);
            }
            values.push(value);
        }
        Self::new(values)
    }

    /// The number of the value that must be finished before this place is read.
    pub fn writer(&self, place: usize) -> Option<usize> {
        self.writers.get(&place).copied()
    }

    /// The value that must be finished before any work on this one.
    pub fn source_writer(&self, value: &Value) -> Option<usize> {
        self.writer(value.source).filter(|_| value.source != value.target)
    }

    /// The value that must be finished before the last piece of this one.
    pub fn scale_writer(&self, value: &Value) -> Option<usize> {
        if let Finish::Scale(place) = value.finish { self.writer(place) } else { None }
    }

    fn awaited(&self, value: &Value) -> Vec<usize> {
        let operands = value.products.iter().flatten().filter_map(|&place| self.writer(place));
        operands.chain(self.source_writer(value)).chain(self.scale_writer(value)).collect()
    }

    pub fn products(&self) -> usize {
        self.values.iter().map(|value| value.products.len()).sum()
    }

    /// For each value, the length of the longest chain of values that it waits for, itself included.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::new();
        for value in &self.values {
            depths.push(1 + self.awaited(value).into_iter().map(|other| depths[other]).max().unwrap_or(0));
        }
        depths
    }

    /// For each value, the length of the longest chain of values that waits for it, itself included.
    pub fn chain_lengths(&self) -> Vec<usize> {
        let mut lengths = vec![1; self.values.len()];
        for (number, value) in self.values.iter().enumerate().rev() {
            for operand in self.awaited(value) {
                lengths[operand] = lengths[operand].max(lengths[number] + 1);
            }
        }
        lengths
    }
}

impl Value {
    pub fn sum(target: usize, source: usize, products: Vec<[usize; 2]>) -> Self {
        Self { target, source, products, finish: Finish::Keep }
    }

    /// A piece of this value's work, which subtracts these products. `is_started` says whether an earlier piece has stored the target.
    pub fn piece(&self, products: Vec<[usize; 2]>, is_started: bool, is_last: bool) -> Value {
        Value {
            target: self.target,
            source: if is_started { self.target } else { self.source },
            products,
            finish: if is_last { self.finish } else { Finish::Keep },
        }
    }
}
