//! Reads a fit's tables by the names of their columns. A table or a column that is missing reads as empty.

use std::collections::HashMap;
use std::hash::Hash;

use crate::diagnostic::numbers::number;
use crate::results::Value;
use crate::results::columns::ColumnTable;

#[derive(Clone, Copy)]
pub struct Sheets<'a>(pub &'a [(String, ColumnTable)]);

#[derive(Clone, Copy)]
pub struct Sheet<'a>(Option<&'a ColumnTable>);

impl<'a> Sheets<'a> {
    /// Whether the fit is by ABC, which gives predictive bands in place of one best simulation.
    pub fn is_predictive(self) -> bool {
        self.get("predictive.tsv").rows() > 0
    }

    pub fn get(self, file: &str) -> Sheet<'a> {
        Sheet(self.0.iter().find(|table| table.0 == file).map(|table| &table.1))
    }
}

impl<'a> Sheet<'a> {
    pub fn rows(self) -> usize {
        self.0.map_or(0, ColumnTable::row_count)
    }

    fn cells(self, name: &str) -> Vec<Value<'a>> {
        let column = self.0.and_then(|table| table.columns.iter().find(|column| column.name == name));
        (0..self.rows()).map(|row| column.map_or(Value::Text(""), |column| column.cells.get(row))).collect()
    }

    /// A cell that is no number is NaN.
    pub fn numbers(self, name: &str) -> Vec<f64> {
        self.cells(name).into_iter().map(as_number).collect()
    }

    /// The values of estimated parameter number `index` of `count`. Their columns come last, under headings that may differ
    /// from their names.
    pub fn parameter(self, index: usize, count: usize) -> Vec<f64> {
        let column =
            self.0.and_then(|table| table.columns.get(table.columns.len().checked_sub(count)? + index));
        column.map_or(Vec::new(), |column| {
            (0..self.rows()).map(|row| as_number(column.cells.get(row))).collect()
        })
    }

    pub fn texts(self, name: &str) -> Vec<String> {
        let text = |cell| if let Value::Text(text) = cell { text.to_owned() } else { number(cell.real()) };
        self.cells(name).into_iter().map(text).collect()
    }
}

fn as_number(cell: Value) -> f64 {
    if let Value::Text(text) = cell { text.trim().parse().unwrap_or(f64::NAN) } else { cell.real() }
}

/// The items with equal keys, in the order of each key's first use.
pub fn grouped<K: Hash + Eq>(
    items: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Vec<Vec<usize>> {
    let (mut groups, mut place_of) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for item in items {
        let place = *place_of.entry(key(item)).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(item);
    }
    groups
}

/// The items in ascending order of a number. Equal ones keep their order.
pub fn ascending(items: &[usize], key: &dyn Fn(usize) -> f64) -> Vec<usize> {
    let mut items = items.to_vec();
    tiny_sort::stable::sort_by(&mut items, |&a, &b| key(a).total_cmp(&key(b)));
    items
}

pub fn pick(items: &[usize], value: &dyn Fn(usize) -> f64) -> Vec<f64> {
    items.iter().map(|&item| value(item)).collect()
}
