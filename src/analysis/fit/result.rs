//! What a fit gives, and the folder that holds it.

use std::path::Path;

use crate::diagnostic::{Context, Failure, Result};
use crate::files::Replacement;
use crate::results::columns::ColumnTable;
use crate::results::format::with_table;
use crate::results::labels::Labels;
use crate::results::summary::Summary;

pub const SUMMARY: &str = "summary.json";

pub struct Fit {
    pub summary: Summary,
    /// The tables of the fit's folder, each with the name of its file.
    pub tables: Vec<(String, ColumnTable)>,
    /// The outcome in a few lines, for a person to read.
    pub answer: String,
    /// A failure that has still left results.
    pub failure: Option<Failure>,
}

impl Fit {
    pub fn table(&self, file: &str) -> Option<&ColumnTable> {
        self.tables.iter().find(|table| table.0 == file).map(|table| &table.1)
    }

    /// Writes the tables and the summary into a folder, which is made if need be.
    pub fn save(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).context(|| format!("cannot make the folder {}", folder.display()))?;
        for (name, columns) in &self.tables {
            let path = folder.join(name);
            let mut file = Replacement::of(&path)?;
            with_table(
                &mut file,
                path.display().to_string(),
                (Some(&path), &Labels::default()),
                |mut table| columns.write(&mut *table).and_then(|()| table.finish()),
            )?;
            file.commit()?;
        }
        self.summary.save(Replacement::of(&folder.join(SUMMARY))?)
    }
}
