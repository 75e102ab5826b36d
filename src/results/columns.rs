//! A table in memory, column by column.

use std::collections::HashMap;

use super::{Kind, Table, Value};
use crate::diagnostic::Result;

#[derive(Clone, Debug, Default)]
pub struct ColumnTable {
    pub columns: Vec<Column>,
    /// The parameter set of each row, from 0.
    pub sets: Vec<u64>,
    current_set: u64,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub cells: Cells,
}

#[derive(Clone, Debug)]
pub enum Cells {
    Reals(Vec<f64>),
    /// Counts, and the numbers of runs and steps. `missing` lists the rows of failed sets, in which `values` has 0.
    Unsigned {
        values: Vec<u64>,
        missing: Vec<usize>,
    },
    /// Only agents' variables are signed integers.
    Signed(Vec<i64>),
    Text(Categories),
}

/// Text in which few values repeat often, such as the names of objects.
#[derive(Clone, Debug, Default)]
pub struct Categories {
    /// For each row, a place in `names`.
    pub codes: Vec<u32>,
    pub names: Vec<String>,
    code_of: HashMap<String, u32>,
}

impl Categories {
    pub fn push(&mut self, text: &str) {
        let code = self.code(text);
        self.codes.push(code);
    }

    /// The place of `text` in `names`, to which it is added if it is new.
    pub(super) fn code(&mut self, text: &str) -> u32 {
        self.code_of.get(text).copied().unwrap_or_else(|| {
            self.code_of.insert(text.to_owned(), self.names.len() as u32);
            self.names.push(text.to_owned());
            self.names.len() as u32 - 1
        })
    }
}

impl Cells {
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Real => Self::Reals(Vec::new()),
            Kind::Index | Kind::Count => Self::Unsigned { values: Vec::new(), missing: Vec::new() },
            Kind::Text => Self::Text(Categories::default()),
        }
    }

    pub fn push(&mut self, cell: Value) {
        match (self, cell) {
            (Self::Reals(values), _) => values.push(cell.real()),
            (Self::Unsigned { values, .. }, Value::Whole(whole)) => values.push(whole),
            (Self::Unsigned { values, missing }, _) => {
                missing.extend(cell.real().is_nan().then_some(values.len()));
                values.push(cell.real() as u64);
            }
            (Self::Signed(values), _) => values.push(cell.real() as i64),
            (Self::Text(categories), Value::Text(text)) => categories.push(text),
            (Self::Text(categories), _) => categories.push(""),
        }
    }

    pub fn get(&self, row: usize) -> Value<'_> {
        match self {
            Self::Reals(values) => Value::Real(values[row]),
            Self::Unsigned { missing, .. } if missing.binary_search(&row).is_ok() => Value::Real(f64::NAN),
            Self::Unsigned { values, .. } => Value::Whole(values[row]),
            Self::Signed(values) => Value::Real(values[row] as f64),
            Self::Text(Categories { codes, names, .. }) => Value::Text(&names[codes[row] as usize]),
        }
    }
}

impl ColumnTable {
    pub fn new(columns: Vec<Column>, sets: Vec<u64>) -> Self {
        Self { columns, sets, current_set: 0 }
    }

    pub fn row_count(&self) -> usize {
        self.sets.len()
    }

    /// Writes the header and all rows into another table.
    pub fn write(&self, table: &mut dyn Table) -> Result<()> {
        table
            .columns(&Vec::from_iter(self.columns.iter().map(|column| (column.name.clone(), column.kind))))?;
        let cells = |row| Vec::from_iter(self.columns.iter().map(|column| column.cells.get(row)));
        (0..self.row_count()).try_for_each(|row| table.row(&cells(row)))
    }
}

impl Table for &mut ColumnTable {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let empty = |(name, kind): &(String, Kind)| Column {
            name: name.clone(),
            kind: *kind,
            cells: Cells::of_kind(*kind),
        };
        self.columns = columns.iter().map(empty).collect();
        Ok(())
    }

    fn follows_sets(&self) -> bool {
        true
    }

    fn begin_set(&mut self, set: u64) {
        self.current_set = set;
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.columns.iter_mut().zip(cells).for_each(|(column, &cell)| column.cells.push(cell));
        self.sets.push(self.current_set);
        Ok(())
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        for row in values.chunks_exact(width) {
            self.columns
                .iter_mut()
                .zip(row)
                .for_each(|(column, &value)| column.cells.push(Value::Real(value)));
            self.sets.push(self.current_set);
        }
        Ok(())
    }
}
