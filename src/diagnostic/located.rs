//! A diagnostic in terms of files, lines and columns, as editors and the libraries get it.

use serde::Serialize;

use super::options::Spelling;
use super::{Diagnostic, Severity, Source, Span, near};

#[derive(Clone, Debug, Serialize)]
pub struct Located {
    pub severity: Severity,
    pub message: String,
    /// The help starts with the suggestions, in words.
    pub help: Option<String>,
    pub suggestions: Vec<String>,
    /// The place of the first label.
    #[serde(flatten)]
    pub place: Place,
    pub labels: Vec<Label>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Label {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
}

/// Either all fields are given, or none is. Lines and characters count from 1, and the end is just past the last character.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Place {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub end_line: Option<usize>,
    pub end_column: Option<usize>,
}

impl Place {
    fn of(source: &Source, span: Span) -> Option<Self> {
        let (file, bytes) = source.locate(span);
        let position = |at: usize| {
            let line = file.line_starts.partition_point(|&start| start <= at);
            Some((line, 1 + file.text.get(file.line_starts[line - 1]..at)?.chars().count()))
        };
        let ((line, column), (end_line, end_column)) = (position(bytes.start)?, position(bytes.end)?);
        let [line, column, end_line, end_column] = [line, column, end_line, end_column].map(Some);
        Some(Self { file: Some(file.name.clone()), line, column, end_line, end_column })
    }
}

impl Located {
    /// The diagnostics of one list, as one front shows them. A very long list is cut short.
    pub fn all(diagnostics: &[Diagnostic], spelling: Spelling) -> impl Iterator<Item = Self> {
        const MOST_KEPT: usize = 1000;
        Diagnostic::most_important(diagnostics, MOST_KEPT)
            .map(move |diagnostic| diagnostic.spelt(spelling).located())
    }
}

impl Diagnostic {
    /// At most `limit` of the diagnostics, in their order. Errors are never crowded out by warnings.
    pub fn most_important(diagnostics: &[Self], limit: usize) -> impl Iterator<Item = &Self> {
        let mut ranked: Vec<_> = diagnostics.iter().enumerate().collect();
        tiny_sort::stable::sort_by_key(&mut ranked, |(_, diagnostic)| !diagnostic.is_error());
        ranked.truncate(limit);
        tiny_sort::stable::sort_by_key(&mut ranked, |(place, _)| *place);
        ranked.into_iter().map(|(_, diagnostic)| diagnostic)
    }

    pub fn located(&self) -> Located {
        let source = self.source.as_deref();
        let label = |(span, text): &(Span, String)| {
            Some(Label { message: text.clone(), place: Place::of(source?, *span)? })
        };
        let labels: Vec<_> = self.labels.iter().filter_map(label).collect();
        let help: Vec<_> = near::question(&self.suggestions).into_iter().chain(self.help.clone()).collect();
        Located {
            severity: self.severity,
            message: self.message.clone(),
            help: (!help.is_empty()).then(|| help.join("\n")),
            suggestions: self.suggestions.clone(),
            place: labels.first().map(|label| label.place.clone()).unwrap_or_default(),
            labels,
        }
    }
}
