//! Errors and warnings, as the library gives them.

use std::fmt::{self, Display, Formatter};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::Results;
use crate::diagnostic::located::Located;
use crate::diagnostic::{Diagnostic, Failure, Severity};
use crate::engine::RunControl;

/// Why a call failed. It displays as its errors, a line each.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    messages: Vec<Message>,
    partial: Option<Box<Results>>,
}

/// The kinds of failure, which the command line tells apart by its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model or the run failed: status 1.
    Failed,
    /// The options are wrong: status 2.
    Usage,
}

impl Error {
    /// Whether the model or the options are at fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The errors, with the warnings that came before and among them.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// What a run gave even so, such as a sweep in which only some sets failed.
    pub fn partial_results(&self) -> Option<&Results> {
        self.partial.as_deref()
    }

    pub(super) fn with_partial(self, results: Option<Results>) -> Self {
        Self { partial: results.map(Box::new), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let errors = self.messages.iter().filter(|message| message.is_error());
        formatter.write_str(&errors.map(Message::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}

/// An error or a warning. It displays as `file:line:column: error: text`. Its wording may change between versions.
#[derive(Clone, Debug)]
pub struct Message(Located);

impl Message {
    /// Whether the message is an error, and not a warning or a note.
    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    /// What is wrong.
    pub fn text(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The file that it points into, if it points at a place.
    pub fn file(&self) -> Option<&Path> {
        self.0.place.file.as_deref().map(Path::new)
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.place.line
    }

    /// The character in that line, from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.place.column
    }
}

impl Display for Message {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        if let (Some(file), Some(line), Some(column)) = (self.file(), self.line(), self.column()) {
            write!(formatter, "{}:{line}:{column}: ", file.display())?;
        }
        write!(formatter, "{}: {}", if self.is_error() { "error" } else { "warning" }, self.text())
    }
}

/// An option as [`Options`](super::Options) names it.
pub(super) fn as_option(name: &str, value: Option<&str>) -> String {
    value.map_or(format!("option {name}"), |value| format!("option {name} {value}"))
}

/// Keeps the diagnostics of one call.
#[derive(Default)]
struct Collector(Mutex<Vec<Message>>);

impl RunControl for Collector {
    fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(Located::all(diagnostics, as_option).map(Message));
    }
}

/// Does a call of the engine, and gives its value with its warnings, or else the error. A panic becomes an error too.
pub(super) fn collect<T>(
    call: impl FnOnce(&dyn RunControl) -> Result<T, Failure>,
) -> Result<(T, Vec<Message>), Error> {
    let collector = Collector::default();
    let outcome = catch_unwind(AssertUnwindSafe(|| call(&collector)))
        .unwrap_or_else(|_| Err(Failure::new("Cytoforge has failed inside, which is a fault of its own")));
    collector.diagnostics(outcome.as_ref().err().map_or(&[], Failure::diagnostics));
    let messages = collector.0.into_inner().unwrap_or_else(PoisonError::into_inner);
    match outcome {
        Ok(value) => Ok((value, messages)),
        Err(Failure::Usage(_)) => Err(Error { kind: ErrorKind::Usage, messages, partial: None }),
        Err(_) => Err(Error { kind: ErrorKind::Failed, messages, partial: None }),
    }
}
