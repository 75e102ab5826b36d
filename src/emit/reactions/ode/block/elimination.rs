//! The LU factorisation and its substitutions as graphs.
//!
//! The last rows to be eliminated are nearly dense, so a substitution would have to take them one by one. A large model
//! therefore inverts their block of the matrix, the *tail*, and multiplies by the inverse (`ode/block/tail.cuh`).

use rustc_hash::FxHashMap;

use super::graph::{Finish, Graph, MINUS_ONE, Value, ZERO};
use super::size::Sections;
use crate::emit::reactions::ode::sparse::{Pattern, Row};

/// The rows in the tail, and the number of threads that share each of its columns.
#[derive(Clone, Copy, Default)]
pub struct Tail {
    pub rows: usize,
    pub groups: usize,
}

pub struct Elimination<'a> {
    pattern: &'a Pattern,
    pub tail: Tail,
    /// Each row's position in the order of elimination.
    positions: Vec<usize>,
    /// Where the entries lie in the matrix section: those that the Jacobian gives, and then the fill-in outside the tail.
    offsets: FxHashMap<(usize, usize), usize>,
    given: usize,
}

impl<'a> Elimination<'a> {
    /// `given` lists the Jacobian's entries, the diagonal first.
    pub fn new(pattern: &'a Pattern, given: &[(usize, usize)], tail: Tail) -> Self {
        let mut positions = vec![0; pattern.rows.len()];
        pattern.rows.iter().enumerate().for_each(|(position, row)| positions[row.index] = position);
        let mut offsets: FxHashMap<_, _> = given.iter().copied().zip(0..).collect();
        let head = pattern.rows.len() - tail.rows;
        for row in &pattern.rows {
            for &j in row.lower.iter().chain(&row.upper) {
                if positions[row.index].min(positions[j]) < head {
                    let next = offsets.len();
                    offsets.entry((row.index, j)).or_insert(next);
                }
            }
        }
        Self { pattern, tail, positions, offsets, given: given.len() }
    }

    /// Where the tail starts in the matrix section.
    pub fn tail_offset(&self) -> usize {
        self.offsets.len()
    }

    /// The length of the matrix section.
    pub fn len(&self) -> usize {
        self.tail_offset() + self.tail.rows.pow(2)
    }

    /// The scratch places that the tail's right-hand side and its threads' sums take.
    pub fn scratch_len(&self) -> usize {
        self.tail.rows * (1 + self.tail.groups)
    }

    fn head_and_tail(&self) -> (&'a [Row], &'a [Row]) {
        self.pattern.rows.split_at(self.pattern.rows.len() - self.tail.rows)
    }

    /// The columns of a row's entries in L that lie before the tail.
    fn lower(&self, row: &'a Row) -> &'a [usize] {
        let head = self.head_and_tail().0.len();
        &row.lower[..row.lower.partition_point(|&column| self.positions[column] < head)]
    }

    /// The products in the factorisation.
    pub fn work(&self) -> usize {
        let upper = |&k: &usize| self.pattern.rows[self.positions[k]].upper.len();
        self.pattern.rows.iter().flat_map(|row| self.lower(row)).map(upper).sum()
    }

    /// Factorises the rows before the tail in place, as `Pattern::factorisation` does, and stores the transpose of
    /// what is then left of the tail.
    pub fn factorisation(&self, sections: &Sections) -> Graph {
        let at = |row, column| sections.matrix + self.offsets[&(row, column)];
        let source = |row, column| match self.offsets.get(&(row, column)) {
            Some(&offset) if offset < self.given => sections.matrix + offset,
            _ => ZERO,
        };
        let (head, tail) = self.head_and_tail();
        let (mut values, mut products) = (Vec::new(), vec![Vec::new(); self.pattern.rows.len()]);
        for (position, row) in self.pattern.rows.iter().enumerate() {
            let (i, lower) = (row.index, self.lower(row));
            for &k in lower {
                let upper = &head[self.positions[k]].upper;
                upper.iter().for_each(|&j| products[j].push([at(i, k), at(k, j)]));
            }
            let mut add = |j: usize, target, finish| {
                let products = std::mem::take(&mut products[j]);
                values.push(Value { target, source: source(i, j), products, finish });
            };
            lower.iter().for_each(|&j| add(j, at(i, j), Finish::Scale(at(j, j))));
            if let Some(in_tail) = position.checked_sub(head.len()) {
                let first = sections.matrix + self.tail_offset() + in_tail;
                for (column, other) in tail.iter().enumerate() {
                    add(other.index, first + column * tail.len(), Finish::Keep);
                }
            } else {
                add(i, at(i, i), Finish::Invert);
                row.upper.iter().for_each(|&j| add(j, at(i, j), Finish::Keep));
            }
        }
        Graph::new(values)
    }

    /// Forward substitution within the right-hand side, and back substitution into the solution. With a tail these are
    /// two graphs, between which the tail's inverse is applied in the scratch section.
    pub fn substitutions(&self, sections: &Sections) -> Vec<Graph> {
        let Sections { right_side, fluxes: solution, scratch, matrix, .. } = *sections;
        let products = |row: usize, columns: &[usize], vector: usize| {
            columns.iter().map(|&column| [matrix + self.offsets[&(row, column)], vector + column]).collect()
        };
        let (head, tail) = self.head_and_tail();
        let (mut forward, mut backward) = (Vec::new(), Vec::new());
        for (position, row) in self.pattern.rows.iter().enumerate() {
            let own = right_side + row.index;
            let target = position.checked_sub(head.len()).map_or(own, |in_tail| scratch + in_tail);
            forward.push(Value::sum(target, own, products(row.index, self.lower(row), right_side)));
        }
        for (in_tail, row) in tail.iter().enumerate() {
            let sum_of = |group| scratch + (1 + group) * tail.len() + in_tail;
            let others = (1..self.tail.groups).map(|group| [MINUS_ONE, sum_of(group)]).collect();
            backward.push(Value::sum(solution + row.index, sum_of(0), others));
        }
        backward.extend(head.iter().rev().map(|row| Value {
            target: solution + row.index,
            source: right_side + row.index,
            products: products(row.index, &row.upper, solution),
            finish: Finish::Scale(matrix + row.index),
        }));
        if tail.is_empty() {
            forward.append(&mut backward);
            return vec![Graph::new(forward)];
        }
        vec![Graph::new(forward), Graph::new(backward)]
    }
}
