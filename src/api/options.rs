//! The options of the command line, by name.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;

use crate::cli::embedded;
use crate::diagnostic::{Diagnostic, Failure, Result};

/// Options, by the long names that the command line and its manual give them, without the `--`.
/// A wrong name or value is an error of the call that gets them.
///
/// Those that shape a program or a run are taken. Those about the command's own outputs and processes are
/// refused, such as `output`, `trace`, `report`, `view`, `shard` and `gpus`.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<(String, Option<OsString>)>);

impl Options {
    /// None, so that all take their defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an option with a value, as in `with("runs", 1000)` or `with("set", "k_cat=0.5")`.
    /// One that the command line lets repeat can be added again.
    #[must_use]
    pub fn with(self, name: &str, value: impl Display) -> Self {
        self.with_path(name, value.to_string())
    }

    /// Adds an option whose value is a file or a folder, such as `state` or `params`.
    #[must_use]
    pub fn with_path(mut self, name: &str, path: impl AsRef<Path>) -> Self {
        self.0.push((name.to_owned(), Some(path.as_ref().into())));
        self
    }

    /// Adds an option that takes no value, such as `each`.
    #[must_use]
    pub fn with_flag(mut self, name: &str) -> Self {
        self.0.push((name.to_owned(), None));
        self
    }

    /// A later option takes the place of these with its name, but settings and folders of headers add up.
    pub(super) fn and(&self, later: &Self) -> Self {
        let subject = |(name, value): &(String, Option<OsString>)| {
            let value = value.as_ref().map(|value| value.to_string_lossy().into_owned()).unwrap_or_default();
            match &name[..] {
                "set" => format!("set {}", value.split('=').next().unwrap_or_default().trim()),
                "include" => format!("include {value}"),
                _ => name.clone(),
            }
        };
        let replaced: Vec<_> = later.0.iter().map(subject).collect();
        let kept =
            self.0.iter().filter(|option| option.0 != "all-units" && !replaced.contains(&subject(option)));
        Self(kept.chain(&later.0).cloned().collect())
    }

    /// The command line, in which no value can be taken for an option. `own` are the library's outputs.
    pub(super) fn words(&self, command: &str, model: &Path, own: &[(&str, &Path)]) -> Result<Vec<OsString>> {
        if let Some((name, _)) =
            self.0.iter().find(|option| !embedded::options().any(|known| known == option.0))
        {
            let error = Diagnostic::error(format!("`{name}` is not an option of the library"));
            return Err(Failure::Usage(error.suggest(name, embedded::options())));
        }
        let all = own.iter().fold(self.clone(), |all, (name, path)| all.with_path(name, path));
        let options = all.0.into_iter().map(|(name, value)| {
            let mut word = OsString::from(format!("--{name}"));
            word.extend(value.iter().flat_map(|value| ["=".as_ref(), value.as_os_str()]));
            word
        });
        Ok(["cytoforge", command]
            .map(OsString::from)
            .into_iter()
            .chain(options)
            .chain(["--".into(), model.into()])
            .collect())
    }
}
