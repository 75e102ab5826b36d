//! The files that the options of `run` name for its results.

use super::embedded;
use super::run::Arguments;
use crate::diagnostic::Result;
use crate::files::overwrites::{self, Output};
use crate::files::used::{self, Use};
use crate::results::format::Content;

/// Refuses outputs that would replace an input or one another, or whose format cannot be written.
/// It is called once all inputs have been read, and before anything is written.
pub fn check(outputs: &[Output]) -> Result<()> {
    overwrites::refuse(outputs)?;
    outputs.iter().try_for_each(|(option, path)| match *option {
        "-o" => Content::Table.check_name(option, path),
        "--summary" => Content::Summary.check_name(option, path),
        "--report" => Content::Page.check_name(option, path),
        _ => Ok(()),
    })
}

/// Where the table goes without `-o`. The shell may have sent it to a file that the command names too.
pub fn standard_output() -> Option<Output> {
    (cfg!(unix) && !embedded::is_active()).then(|| ("standard output", "/dev/stdout".into()))
}

impl Arguments {
    /// Starts a run's record of inputs with those that the command line names, and refuses a clash that shows already.
    pub fn refuse_twice_named(&self) -> Result<()> {
        used::forget_reads();
        let tables = [&self.sweeping.params, &self.shaping.parameters, &self.agents.state];
        tables.into_iter().flatten().chain([&self.model]).for_each(|path| used::note(path, Use::Read));
        overwrites::refuse(&self.outputs())
    }

    pub fn outputs(&self) -> Vec<Output> {
        let mut outputs = overwrites::outputs([
            ("-o", &self.output),
            ("the checkpoint of -o", &self.checkpoint()),
            ("--summary", &self.summary),
            ("--report", &self.pictures.report),
            ("--plot", &self.pictures.plotting.plot),
            ("--snapshots", &self.agents.snapshots),
        ]);
        outputs.splice(..0, standard_output().filter(|_| self.output.is_none()));
        outputs
    }
}
