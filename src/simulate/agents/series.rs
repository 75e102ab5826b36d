//! The folders and numbers of a job's snapshots.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Request;
use crate::files::overwrites::{is_same_file, resolve};
use crate::model::agents::AgentModel;

impl Request {
    /// The prefix of each level of folders below the folder of snapshots, and how many folders that level has.
    fn levels(&self) -> [Option<(&'static str, u64)>; 2] {
        [
            (!self.sweep.is_empty()).then_some(("set-", self.sweep.sets())),
            (self.runs > 1).then_some(("run-", self.runs.into())),
        ]
    }

    pub(super) fn snapshot_folder(&self, set: u64, run: u32) -> Option<PathBuf> {
        let name = |(level, number): (Option<(&str, u64)>, u64)| Some(format!("{}{}", level?.0, number + 1));
        let names = self.levels().into_iter().zip([set, run.into()]).filter_map(name);
        Some(names.fold(self.snapshots.clone()?, |folder, name| folder.join(name)))
    }

    /// The folders of the job's runs that exist already.
    fn existing_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.snapshots.clone());
        for (prefix, count) in self.levels().into_iter().flatten() {
            let number = |name: &OsString| name.to_str()?.strip_prefix(prefix)?.parse::<u64>().ok();
            let inner = |folder: &PathBuf| {
                let own =
                    entries(folder).filter(|name| number(name).is_some_and(|n| (1..=count).contains(&n)));
                own.map(|name| folder.join(name)).collect::<Vec<_>>()
            };
            folders = folders.iter().flat_map(inner).collect();
        }
        folders
    }

    /// The number of the snapshot of step 0. A job that starts from a numbered file in its own folder of snapshots
    /// continues that series, so that the earlier files stay. Any other job starts at 0.
    pub fn number_of_first_snapshot(&self) -> u64 {
        let Some(state) = &self.state_file else { return 0 };
        let number = |name: &OsString| name.to_str()?.split_once('.')?.0.parse::<u64>().ok();
        let in_folder = |folder: &PathBuf| {
            let copies = entries(folder).filter(|name| is_same_file(&folder.join(name), state));
            copies.filter_map(|name| number(&name)).max()
        };
        self.existing_folders().iter().filter_map(in_folder).max().unwrap_or(0)
    }

    /// The snapshots that would take the place of an existing file, or of a file named like one of `outputs`.
    pub fn snapshots_that_may_clash(&self, model: &AgentModel, outputs: &[&Path]) -> Vec<PathBuf> {
        let output_names = || outputs.iter().filter_map(|path| Some(resolve(path).file_name()?.to_owned()));
        let mut paths = Vec::new();
        for folder in self.existing_folders() {
            for name in entries(&folder).chain(output_names()) {
                let number = name.to_str().and_then(|name| self.format.number_of(model, name));
                let Some(step) = number.and_then(|number| number.checked_sub(self.first_snapshot)) else {
                    continue;
                };
                let path = folder.join(name);
                let is_kept =
                    step == self.first_step && self.state_file.iter().any(|state| is_same_file(&path, state));
                paths.extend(
                    (step.checked_sub(self.first_step).is_some_and(|done| done <= self.steps) && !is_kept)
                        .then_some(path),
                );
            }
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = OsString> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name())
}
