//! One call of the engine: how it reaches its caller, and the files that it has used.

use std::path::Path;
use std::sync::{Arc, Once};

use super::restart::Restart;
use crate::device::SLOW_COMPILE;
use crate::diagnostic::{Diagnostic, Failure, Result, Source};
use crate::files::log::{FileLog, Listener};
use crate::read;

/// The caller's side of one call. Texts mark the options that they name; see [`spell`](super::spell).
/// All methods but [`poll`](Self::poll) are called on the engine's threads.
pub trait RunControl: Sync {
    /// Asked between launches and while compiling. Once it says yes, the call ends with [`Failure::Interrupted`].
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Called on the thread that made the call, about every 50 ms while that thread waits.
    fn poll(&self) {}

    /// Takes warnings, and the few errors that do not end the call.
    fn diagnostics(&self, _diagnostics: &[Diagnostic]) {}

    /// Takes a line that says what is being done, or how the runs ended.
    fn status(&self, _line: &str) {}

    /// Takes the text of one step of a traced P system.
    fn trace(&self, text: &str) {
        self.status(text);
    }

    /// Takes a lower bound on the fraction of the simulation that is done.
    fn progress(&self, _fraction: f64) {}

    /// Says that a further stage of the call begins, whose progress counts from 0 again.
    fn begin_stage(&self) {}

    /// Asked when a sweep that is written to a file or a stream is cancelled: whether to write the finished sets first.
    fn should_salvage(&self) -> bool {
        false
    }

    /// The function to tell of each file before it is used.
    fn file_listener(&self) -> Option<Listener> {
        None
    }
}

/// A caller that wants no messages and never cancels.
pub struct Silent;

impl RunControl for Silent {}

pub(super) struct Call<'a> {
    pub control: &'a dyn RunControl,
    pub files: FileLog,
    /// The model's files, into which diagnostics point unless they name another.
    pub source: Option<Arc<Source>>,
    pub slow_compile_notice: Once,
    pub restart: Restart,
}

impl<'a> Call<'a> {
    pub fn new(control: &'a dyn RunControl) -> Self {
        Self {
            control,
            files: FileLog::new(control.file_listener()),
            source: None,
            slow_compile_notice: Once::new(),
            restart: Restart::default(),
        }
    }

    pub fn warn(&self, diagnostics: &[Diagnostic]) {
        if !diagnostics.is_empty() {
            let mut diagnostics = diagnostics.to_vec();
            attach(&self.source, &mut diagnostics);
            self.control.diagnostics(&diagnostics);
        }
    }

    pub fn status(&self, line: &str) {
        self.control.status(line);
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.control.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
    }

    /// Passes on the fraction done, and fails if the call has been cancelled.
    pub fn progress(&self, fraction: f64) -> Result<()> {
        self.control.progress(fraction);
        self.check_cancelled()
    }

    /// Loads a table as text, and warns of a workbook's other sheets.
    pub fn read_table(&self, path: &Path) -> Result<Source> {
        let (table, warning) = read::table::load(path, &self.files)?;
        self.warn(warning.as_slice());
        Ok(table)
    }

    /// The values in a MeCoGUI table of a P-Lingua model's parameters.
    pub fn read_parameters(&self, path: &Path) -> Result<Vec<(String, f64)>> {
        read::plingua::parameters::table(&self.read_table(path)?)
    }

    pub fn notice_slow_compile(&self) {
        self.slow_compile_notice.call_once(|| {
            self.status(&format!("still compiling the program after {} s", SLOW_COMPILE.as_secs()))
        });
    }
}

/// Gives a failure's diagnostics the model's files, so that the caller can show them without the model.
pub(super) fn with_source(source: &Option<Arc<Source>>, mut failure: Failure) -> Failure {
    match &mut failure {
        Failure::Faults(faults) => attach(source, faults),
        Failure::Usage(fault) => attach(source, std::slice::from_mut(fault)),
        Failure::Interrupted | Failure::PipeClosed => {}
    }
    failure
}

fn attach(source: &Option<Arc<Source>>, diagnostics: &mut [Diagnostic]) {
    for diagnostic in diagnostics.iter_mut().filter(|one| one.source.is_none() && !one.labels.is_empty()) {
        diagnostic.source.clone_from(source);
    }
}
