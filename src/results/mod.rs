//! Statistics, tables and summaries.

pub mod csv;
pub mod moments;
pub mod parquet;
pub mod summary;

use crate::diagnostic::Result;

/// Where a simulation's rows go.
pub trait Table {
    fn header(&mut self, names: &[String]) -> Result<()>;
    /// Rows of `width` values, end to end.
    fn rows(&mut self, values: &[f64], width: usize) -> Result<()>;
    /// Writes what is still held back.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A selected name as it heads a column: clear of the table's own columns.
pub fn heading(name: &str) -> String {
    if matches!(name, "time" | "step" | "run") { format!("{name}_") } else { name.to_owned() }
}
