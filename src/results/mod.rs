//! Statistics, tables and summaries.

pub mod csv;
pub mod moments;
pub mod summary;

use crate::diagnostic::Result;

/// Where a simulation's rows go, one at a time.
pub trait Table {
    fn header(&mut self, names: &[String]) -> Result<()>;
    fn row(&mut self, values: &[f64]) -> Result<()>;
}

/// A selected name as it heads a column: clear of the table's own columns.
pub fn heading(name: &str) -> String {
    if matches!(name, "time" | "step" | "run") { format!("{name}_") } else { name.to_owned() }
}
