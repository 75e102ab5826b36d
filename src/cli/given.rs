//! The command line as it was typed, for commands that record it or start further processes.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ArgMatches;
use clap::parser::ValueSource;

use crate::engine::Engine;

/// How this process was started.
#[derive(Clone, Default)]
pub struct Invocation {
    /// The words of the command line, starting with the program's name.
    pub arguments: Vec<OsString>,
    /// The words that start the command again, if it is not an executable of its own, as in the Python package.
    pub launcher: Vec<OsString>,
    /// The folders of Python packages beside which the command is installed.
    pub package_folders: Vec<PathBuf>,
}

impl Invocation {
    pub fn engine(&self) -> Engine {
        Engine::with_package_folders(self.package_folders.clone())
    }

    /// The words that start another `cytoforge`.
    pub fn program(&self) -> io::Result<Vec<OsString>> {
        Ok(if self.launcher.is_empty() {
            vec![std::env::current_exe()?.into()]
        } else {
            self.launcher.clone()
        })
    }

    pub fn command(&self) -> io::Result<Command> {
        let words = self.program()?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        Ok(command)
    }
}

/// The options on the command line, by their long names, with their values as they were typed.
#[derive(Clone, Default)]
pub struct Given {
    pub invocation: Invocation,
    typed: Vec<(String, Vec<OsString>)>,
}

impl Given {
    pub fn of(command: &clap::Command, matches: &ArgMatches, invocation: Invocation) -> Self {
        let Some((name, matches)) = matches.subcommand() else { return Self::default() };
        let declared = command.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
        let typed = declared.filter(|option| option.get_long() != Some("help")).filter(|option| {
            matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine)
        });
        let with_values = |option: &clap::Arg| {
            let values =
                matches.get_raw(option.get_id().as_str()).filter(|_| option.get_action().takes_values());
            Some((option.get_long()?.to_owned(), values.into_iter().flatten().map(OsString::from).collect()))
        };
        Self { typed: typed.filter_map(with_values).collect(), invocation }
    }

    pub fn has(&self, option: &str) -> bool {
        self.values().any(|given| given.0 == option)
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &[OsString])> {
        self.typed.iter().map(|(name, values)| (&name[..], &values[..]))
    }

    /// The same, as if a flag had been typed too.
    pub fn with_flag(&self, flag: &str) -> Self {
        let mut given = self.without(&[flag]);
        given.typed.insert(0, (flag.to_owned(), Vec::new()));
        given
    }

    pub fn without(&self, options: &[&str]) -> Self {
        let typed = self.typed.iter().filter(|given| !options.contains(&&given.0[..])).cloned().collect();
        Self { typed, invocation: self.invocation.clone() }
    }

    /// The whole command line, for a summary.
    pub fn command(&self, name: &str, path: &Path) -> Vec<String> {
        // A path that begins with a hyphen would be taken for an option.
        let path = Path::new(if path.to_string_lossy().starts_with('-') { "." } else { "" }).join(path);
        let words =
            ["cytoforge".into(), name.into(), path.into_os_string()].into_iter().chain(self.words(|_| true));
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// Some of the options, as words for another command line.
    pub fn words(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<OsString> {
        let mut words = Vec::new();
        for (name, values) in self.values().filter(|option| is_wanted(option.0)) {
            words.extend(values.is_empty().then(|| format!("--{name}").into()));
            words.extend(
                values.iter().map(|value| OsString::from_iter([format!("--{name}=").as_ref(), &**value])),
            );
        }
        words
    }
}
