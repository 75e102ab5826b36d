//! The folder into which a fit is written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Fit, checkpoint, uncertainty};
use crate::diagnostic::{Context, Failure, Result};
use crate::engine::FitRequest;
use crate::files::log::FileLog;
use crate::files::overwrites::{self, Output};
use crate::files::{self, Replacement};
use crate::results::csv::petab_table;
use crate::results::summary::timed;

const SUMMARY: &str = "summary.json";
/// The fronts draw this, once the rest is saved.
pub const REPORT: &str = "report.html";
/// The key of the summary's result that lists the folder's tables.
const LISTING: &str = "tables";

/// A folder that is there. If it is new and stays empty, it is removed again.
pub struct Folder<'a> {
    path: &'a Path,
    is_new: bool,
}

impl<'a> Folder<'a> {
    /// Also makes sure that files can be written there, so that a wrong path does not cost a whole fit.
    pub fn make(path: &'a Path) -> Result<Self> {
        if path.exists() && !path.is_dir() {
            return Err(Failure::usage(format!(
                "‹output› names a folder for the fit, and {} is a file",
                path.display()
            )));
        }
        let folder = Self { path, is_new: !path.exists() };
        std::fs::create_dir_all(path).context(|| format!("cannot make the folder {}", path.display()))?;
        Replacement::of(&path.join(SUMMARY)).map(|_| folder)
    }

    /// Writes the tables and the summary, and removes the other tables of an earlier fit. None of `inputs` is touched.
    pub fn save(&self, fit: &mut Fit, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        let names = Vec::from_iter(fit.tables.iter().map(|table| &table.0[..]));
        refuse_overwrites(&files_in(self.path, &names), inputs)?;
        timed(&mut fit.summary.seconds.write, || {
            fit.tables
                .iter()
                .try_for_each(|(name, table)| files::save(&self.path.join(name), &petab_table(table)))
        })?;

        let earlier = earlier_summary(self.path);
        for name in
            earlier["result"][LISTING].as_array().into_iter().flatten().filter_map(|name| name.as_str())
        {
            let path = self.path.join(name);
            let is_input = inputs.iter().any(|input| overwrites::is_same_file(input, &path));
            if files::file_name(name) == name && !names.contains(&name) && !is_input {
                let _ = std::fs::remove_file(path);
            }
        }
        uncertainty::save_netcdf(fit, self.path, &earlier)?;
        fit.summary.result[LISTING] = names.into();
        fit.summary.save(Replacement::of(&self.path.join(SUMMARY))?)
    }
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        if self.is_new {
            // This fails, as it should, if the folder holds anything.
            let _ = std::fs::remove_dir(self.path);
        }
    }
}

/// The summary of the fit that is in a folder. It is null if there is none that can be read.
pub(super) fn earlier_summary(folder: &Path) -> serde_json::Value {
    let file = crate::read::text::load(&folder.join(SUMMARY), &FileLog::default());
    file.ok().and_then(|file| file.text.parse().ok()).unwrap_or_default()
}

fn files_in(folder: &Path, tables: &[&str]) -> Vec<Output> {
    tables.iter().chain(&[SUMMARY, REPORT]).map(|name| ("‹output›", folder.join(name))).collect()
}

/// The files that a request is going to write, if its fit has these tables.
pub fn outputs(request: &FitRequest, tables: &[&str]) -> Vec<Output> {
    let mut outputs = match (&request.run.output, request.run.sharing.shard) {
        (Some(file), Some(_)) => vec![("‹output›", file.clone())],
        (Some(folder), None) => files_in(folder, tables),
        (None, _) => Vec::new(),
    };
    let checkpoints = [checkpoint::path(request), uncertainty::journal::path(request)];
    outputs.extend(checkpoints.into_iter().flatten().map(|path| ("the checkpoint of ‹output›", path)));
    outputs
}

pub fn refuse_overwrites(outputs: &[Output], inputs: &BTreeSet<PathBuf>) -> Result<()> {
    let log = FileLog::default();
    log.inputs().clone_from(inputs);
    overwrites::refuse(outputs, &log)
}
