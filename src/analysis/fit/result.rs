//! What a fit gives.

use crate::diagnostic::Failure;
use crate::results::columns::ColumnTable;
use crate::results::summary::Summary;

pub struct Fit {
    pub summary: Summary,
    /// The tables of the fit's folder, each with the name of its file.
    pub tables: Vec<(String, ColumnTable)>,
    /// The outcome in a few lines, for a person to read. It marks the options that it names.
    pub answer: String,
    /// A failure that has still left results.
    pub failure: Option<Failure>,
}

impl Fit {
    pub fn table(&self, file: &str) -> Option<&ColumnTable> {
        self.tables.iter().find(|table| table.0 == file).map(|table| &table.1)
    }
}
