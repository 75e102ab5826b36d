//! Errors and warnings, as the library gives them.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use super::Results;
use crate::cli::embedded::Outcome;
use crate::diagnostic::located::Located;
use crate::diagnostic::{Failure, Severity};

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
    /// Which kind it is.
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
    /// Whether it is an error, and not a mere remark.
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

/// A value and its warnings, or the error.
pub(super) fn split<T>(Outcome { result, messages }: Outcome<T>) -> Result<(T, Vec<Message>), Error> {
    let messages = messages.into_iter().map(Message).collect();
    let kind = match result {
        Ok(value) => return Ok((value, messages)),
        Err(Failure::Usage(_)) => ErrorKind::Usage,
        Err(_) => ErrorKind::Failed,
    };
    Err(Error { kind, messages, partial: None })
}
