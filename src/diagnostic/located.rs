//! A diagnostic in terms of files, lines and columns, as `check --json` and the library give it.

use serde::Serialize;

use super::{Diagnostic, Severity, Source, Span, near};

#[derive(Clone, Debug, Serialize)]
pub struct Located {
    pub severity: Severity,
    pub message: String,
    /// It starts with the suggestions, in words.
    pub help: Option<String>,
    pub suggestions: Vec<String>,
    /// That of the first label.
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

/// All are given, or none. Lines and characters count from 1, and the end is just past the last character.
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

impl Diagnostic {
    /// `model` is the model's source, once that is known.
    pub fn located(&self, model: Option<&Source>) -> Located {
        let source = self.source.as_deref().or(model);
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
