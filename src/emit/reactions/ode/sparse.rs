//! Plans the LU factorisation of a sparse matrix, with pivots on the diagonal.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Failure, Result};

const MAX_ENTRIES: usize = 2_000_000;

/// The entries of L and U together. Entry `i` is the diagonal of row `i`; the others follow row by
/// row in the order of elimination.
pub struct Pattern {
    /// The rows, in the order of elimination.
    pub rows: Vec<Row>,
    entries: FxHashMap<(usize, usize), usize>,
    /// Multiplications in one factorisation.
    pub work: usize,
    /// Whether the fill-in is left out, so that the factors only approximate the matrix.
    pub is_incomplete: bool,
}

pub struct Row {
    pub index: usize,
    /// Columns eliminated before this row's own, in that order.
    pub lower: Vec<usize>,
    pub upper: Vec<usize>,
}

impl Pattern {
    /// `columns_of` has the columns of each row's entries.
    pub fn new(columns_of: Vec<Vec<usize>>) -> Result<Self> {
        Self::within(&columns_of, usize::MAX, 0).ok_or_else(|| {
            Failure::new(format!(
                "the model's factorised Jacobian passes the limit of {MAX_ENTRIES} entries; `‹method rk45›` needs none"
            ))
        })
    }

    /// The complete factorisation, unless it costs far more than iterating with the incomplete one.
    pub fn complete_if_cheap(columns_of: Vec<Vec<usize>>) -> Self {
        const ALWAYS_CHEAP: usize = 1_000_000;
        const WORK_AN_ENTRY: usize = 100;
        let entries: usize = columns_of.iter().map(Vec::len).sum();
        Self::within(&columns_of, ALWAYS_CHEAP + WORK_AN_ENTRY * entries, 0)
            .unwrap_or_else(|| Self::incomplete(columns_of))
    }

    /// Orders the pivots for threads that share a substitution. A little more fill-in can halve the longest chain of
    /// rows that wait for each other. None if the factors could not stay on a GPU's chip.
    pub fn shallow(columns_of: &[Vec<usize>]) -> Option<Self> {
        const MAX_WORK: usize = 2_000_000;
        const LEVEL_COST: usize = 8;
        Self::within(columns_of, MAX_WORK, LEVEL_COST)
    }

    /// A factorisation without fill-in, ILU(0). The rows keep their order, except that those of hubs come last, where
    /// they cause the least fill-in to leave out.
    pub fn incomplete(columns_of: Vec<Vec<usize>>) -> Self {
        let mut degrees: Vec<usize> = columns_of.iter().map(Vec::len).collect();
        columns_of.iter().flatten().for_each(|&column| degrees[column] += 1);
        let hub_degree = 4 * degrees.iter().sum::<usize>() / degrees.len().max(1);
        let mut order: Vec<usize> = (0..degrees.len()).collect();
        tiny_sort::stable::sort_by_key(&mut order, |&i| degrees[i].max(hub_degree));
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &i)| positions[i] = position);

        let (mut rows, mut work) = (Vec::<Row>::new(), 0);
        for index in order {
            let others = columns_of[index].iter().copied().filter(|&column| column != index);
            let (mut lower, upper): (Vec<_>, Vec<_>) =
                others.partition(|&column| positions[column] < positions[index]);
            tiny_sort::stable::sort_by_key(&mut lower, |&column| positions[column]);
            work += lower.iter().map(|&column| 1 + rows[positions[column]].upper.len()).sum::<usize>();
            rows.push(Row { index, lower, upper });
        }
        Self { is_incomplete: true, ..Self::of_rows(rows, work) }
    }

    /// Orders the pivots greedily by the least possible fill-in (Markowitz, 1957). Gives None if the factors pass the
    /// limit on entries, or are set to need more than `max_work`. Each pivot in the longest chain that a row waits for
    /// counts as `level_cost` entries of fill-in.
    fn within(matrix: &[Vec<usize>], max_work: usize, level_cost: usize) -> Option<Self> {
        let size = matrix.len();
        let (mut columns_of, mut rows_of) =
            (vec![FxHashSet::default(); size], vec![FxHashSet::default(); size]);
        for (row, columns) in matrix.iter().enumerate() {
            for &column in columns.iter().filter(|&&column| column != row) {
                columns_of[row].insert(column);
                rows_of[column].insert(row);
            }
        }
        let mut costs: Vec<usize> = (0..size).map(|i| columns_of[i].len() * rows_of[i].len()).collect();
        let mut waiting: BTreeSet<(usize, usize)> = costs.iter().copied().zip(0..).collect();
        let (mut lower, mut levels) = (vec![Vec::new(); size], vec![0; size]);
        let (mut rows, mut work, mut count) = (Vec::new(), 0, size);
        while let Some((_, pivot)) = waiting.pop_first() {
            let [mut upper, below] =
                [&mut columns_of, &mut rows_of].map(|all| Vec::from_iter(std::mem::take(&mut all[pivot])));
            let cost = upper.len() * below.len();
            (work, count) = (work + cost + below.len(), count + upper.len() + below.len());
            // Even in a dense matrix, whose costs fall fastest, the pivots that are left average a third of this one's.
            if count.max(cost) > MAX_ENTRIES || work + cost * waiting.len() / 3 > max_work {
                return None;
            }
            for &row in &below {
                lower[row].push(pivot);
                columns_of[row].remove(&pivot);
                for &column in upper.iter().filter(|&&column| column != row) {
                    if columns_of[row].insert(column) {
                        rows_of[column].insert(row);
                    }
                }
            }
            upper.iter().for_each(|&column| _ = rows_of[column].remove(&pivot));
            for &i in below.iter().chain(&upper) {
                waiting.remove(&(costs[i], i));
                levels[i] = levels[i].max(levels[pivot] + 1);
                costs[i] = columns_of[i].len() * rows_of[i].len() + level_cost * levels[i];
                waiting.insert((costs[i], i));
            }
            upper.sort_unstable();
            rows.push(Row { index: pivot, lower: std::mem::take(&mut lower[pivot]), upper });
        }
        Some(Self::of_rows(rows, work))
    }

    fn of_rows(rows: Vec<Row>, work: usize) -> Self {
        let off_diagonal =
            rows.iter().flat_map(|row| row.lower.iter().chain(&row.upper).map(|&column| (row.index, column)));
        let entries = (0..rows.len()).map(|i| (i, i)).chain(off_diagonal).zip(0..).collect();
        Self { rows, entries, work, is_incomplete: false }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entry(&self, row: usize, column: usize) -> Option<usize> {
        self.entries.get(&(row, column)).copied()
    }

    fn at(&self, row: usize, column: usize) -> String {
        format!("m[{}]", self.entries[&(row, column)])
    }

    /// Statements that factorise `m` in place. The diagonal is left inverted.
    pub fn factorisation(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Row { index: i, lower, upper } in &self.rows {
            let columns = lower.iter().chain([i]).chain(upper).enumerate();
            for (position, &j) in columns {
                let earlier =
                    lower[..position.min(lower.len())].iter().filter(|&&k| self.entry(k, j).is_some());
                let own = self.at(*i, j);
                let value = earlier.fold(own.clone(), |value, &k| {
                    format!("fused(-{}, {}, {value})", self.at(*i, k), self.at(k, j))
                });
                match position.cmp(&lower.len()) {
                    std::cmp::Ordering::Less => lines.push(format!("{own} = {value} * m[{j}];")),
                    std::cmp::Ordering::Equal => lines.push(format!("{own} = invert({value});")),
                    std::cmp::Ordering::Greater => {
                        lines.extend((value != own).then(|| format!("{own} = {value};")))
                    }
                }
            }
        }
        lines
    }

    /// Forward and back substitution, which replace a right-hand side by the solution. Each step uses the
    /// most recently computed unknown last, so that its other terms need not wait for it.
    pub fn substitution(&self) -> Vec<Substitution> {
        let mut positions = vec![0; self.rows.len()];
        self.rows.iter().enumerate().for_each(|(position, row)| positions[row.index] = position);
        let step = |row: &Row, columns: Vec<usize>, divides| Substitution {
            unknown: row.index,
            terms: columns.into_iter().map(|column| (self.entries[&(row.index, column)], column)).collect(),
            divides,
        };
        let forward = self.rows.iter().filter(|row| !row.lower.is_empty());
        let backward = self.rows.iter().rev().map(|row| {
            let mut columns = row.upper.clone();
            tiny_sort::stable::sort_by_key(&mut columns, |&column| std::cmp::Reverse(positions[column]));
            step(row, columns, true)
        });
        forward.map(|row| step(row, row.lower.clone(), false)).chain(backward).collect()
    }
}

/// One step of substitution: subtracts multiples of other unknowns from an unknown, and may divide it by its
/// pivot.
pub struct Substitution {
    unknown: usize,
    /// An entry, and the unknown that it multiplies.
    terms: Vec<(usize, usize)>,
    divides: bool,
}

impl Substitution {
    pub fn work(&self) -> usize {
        self.terms.len() + 1
    }

    /// Statements that perform these steps on the array `x`. All stores come at the end, because a GPU's
    /// compiler does not move loads ahead of a store.
    pub fn statements(steps: &[Self], name: impl Fn(usize) -> String) -> Vec<String> {
        let changed: BTreeSet<usize> = steps.iter().map(|step| step.unknown).collect();
        let read = steps.iter().flat_map(|step| &step.terms).map(|term| term.1);
        let loads = read.chain(changed.iter().copied()).collect::<BTreeSet<_>>().into_iter().map(&name);
        let stores = changed.into_iter().map(&name);
        let work = steps.iter().map(|Self { unknown, terms, divides }| {
            let own = name(*unknown);
            let subtract =
                |value, &(entry, other): &_| format!("fused(-m[{entry}], {}, {value})", name(other));
            let value = terms.iter().fold(own.clone(), subtract);
            if *divides { format!("{own} = {value} * m[{unknown}];") } else { format!("{own} = {value};") }
        });
        let loads = loads.map(|name| format!("auto {name} = x[at::{name}];"));
        loads.chain(work).chain(stores.map(|name| format!("x[at::{name}] = {name};"))).collect()
    }
}
