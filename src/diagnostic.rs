//! Errors and warnings as data. Each front shows them in its own way.

pub mod located;
pub mod near;
pub mod numbers;
pub mod options;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A model file, decoded to UTF-8, with the files that it imports.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    /// From the main file's folder, with `/` between folders.
    pub path: String,
    pub text: String,
    /// The position of this file's first byte. Positions go on from file to file, so a span also identifies its file.
    start: usize,
    line_starts: Vec<usize>,
    imports: Vec<Source>,
}

impl Source {
    pub fn new(name: String, text: String) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let path = crate::files::file_name(&name);
        Self { name, path, text, start: 0, line_starts, imports: Vec::new() }
    }

    pub fn import(&mut self, path: String, file: Source) {
        self.imports.push(Source { path, start: self.end() + 1, ..file });
    }

    /// This file, and then those that it imports.
    pub fn files(&self) -> impl Iterator<Item = &Source> {
        std::iter::once(self).chain(&self.imports)
    }

    /// A source made of the files from `index` on. Its positions are the same as in `self`, so spans stay valid.
    pub fn files_from(&self, index: usize) -> Source {
        let mut files = self.files().skip(index).cloned();
        let first = files.next().unwrap_or_else(|| Self::new(self.name.clone(), String::new()));
        Source { imports: files.collect(), ..first }
    }

    pub fn start(&self) -> usize {
        self.start
    }

    /// The position after the last file.
    pub fn end(&self) -> usize {
        self.imports.last().map_or(self.start + self.text.len(), Source::end)
    }

    /// The file in which `span` lies, and the bytes of that file's text.
    pub fn locate(&self, span: Span) -> (&Source, Range<usize>) {
        let file = self.imports.iter().rfind(|file| file.start <= span.start).unwrap_or(self);
        (file, span.start - file.start..span.end - file.start)
    }

    /// The line on which `span` starts, counted from 1 within its file.
    pub fn line(&self, span: Span) -> usize {
        let (file, bytes) = self.locate(span);
        file.line_starts.partition_point(|&start| start <= bytes.start)
    }

    /// "line 7", or "line 7 of part.xml" in an imported file. It is safe in a comment of C++.
    pub fn place(&self, span: Span) -> String {
        let (file, line) = (self.locate(span).0, self.line(span));
        if file.start == self.start {
            return format!("line {line}");
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "./-".contains(c);
        format!("line {line} of {}", file.path.replace(|c| !is_plain(c), "_"))
    }

    /// The byte offset of a line and a column in characters, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let Some(&start) = self.line_starts.get(line.saturating_sub(1)) else {
            return self.text.len();
        };
        let mut characters = self.text[start..].char_indices();
        characters.nth(column.saturating_sub(1)).map_or(self.text.len(), |(at, _)| start + at)
    }
}

/// Bytes of a [`Source`], or of a file that it imports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first label is where the fault is; the others explain it.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
    /// Known names that are close to a name that was not found.
    pub suggestions: Vec<String>,
    /// The file of the labels. Readers and emitters leave this out for the model's own files, and the engine fills it in.
    pub source: Option<Arc<Source>>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let (labels, help, suggestions, source) = Default::default();
        Self { severity: Severity::Error, message: message.into(), labels, help, suggestions, source }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Says that the labels lie in `file`.
    pub fn within(mut self, file: &Arc<Source>) -> Self {
        self.source = Some(file.clone());
        self
    }

    /// Suggests the names in `known` that `name` may be a misspelling of.
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        self.suggestions.extend(near::nearest(name, known));
        self
    }

    /// Blames the caller's options, as for an option that names what the model does not have.
    pub fn misuse(self) -> Failure {
        Failure::Usage(self)
    }
}

/// Collects independent faults, so that they are reported together.
#[derive(Debug, Default)]
pub struct Findings(Vec<Diagnostic>);

impl Findings {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// The names to give to [`Diagnostic::suggest`]. After very many faults it gives none, as comparing every name for
    /// every fault would take too long.
    pub fn worth_comparing<I: IntoIterator>(&self, known: I) -> std::iter::Take<I::IntoIter> {
        const MOST_FAULTS: usize = 50;
        known.into_iter().take(if self.0.len() < MOST_FAULTS { usize::MAX } else { 0 })
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|d| d.severity == Severity::Error)
    }

    /// The warnings in file order, or everything as a failure if there is an error.
    pub fn finish(mut self) -> Result<Vec<Diagnostic>> {
        let mut seen = std::collections::HashSet::new();
        self.0.retain(|d| seen.insert(d.clone()));
        self.0.sort_by_key(|d| d.labels.first().map(|label| label.0));
        if self.has_errors() { Err(Failure::Faults(self.0)) } else { Ok(self.0) }
    }
}

/// Why a call did not finish. The command has an exit status for each kind.
#[derive(Clone, Debug)]
pub enum Failure {
    Faults(Vec<Diagnostic>),
    Usage(Diagnostic),
    /// The caller has cancelled the call.
    Interrupted,
    /// Whoever was reading the table has stopped, which is no fault.
    PipeClosed,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    pub fn of_writing(destination: &str, error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::PipeClosed,
            _ => Self::new(format!("cannot write {destination}: {error}")),
        }
    }

    /// The failure's errors, and any warnings among them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Faults(faults) => faults,
            Self::Usage(fault) => std::slice::from_ref(fault),
            Self::Interrupted | Self::PipeClosed => &[],
        }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(Diagnostic::error(message))
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Faults(vec![diagnostic])
    }
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Says what was being attempted when a library call failed.
pub trait Context<T> {
    fn context(self, attempt: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: std::fmt::Display> Context<T> for Result<T, E> {
    fn context(self, attempt: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| Failure::new(format!("{}: {cause}", attempt())))
    }
}

/// "`a`, `b` and `c`", cut short when there are many.
pub fn list_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut quoted = Vec::new();
    for name in names {
        quoted.push(format!("`{}`", name.as_ref()));
    }
    join_names(quoted)
}

fn join_names(mut names: Vec<String>) -> String {
    const SHOWN: usize = 6;
    if names.len() > SHOWN + 1 {
        let more = names.split_off(SHOWN).len();
        names.push(format!("{more} more"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Lines in which the cells of each column are aligned.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// "1 run", "2 runs".
pub fn count(n: usize, noun: &str) -> String {
    if n == 1 || noun.ends_with('s') { format!("{n} {noun}") } else { format!("{n} {noun}s") }
}
