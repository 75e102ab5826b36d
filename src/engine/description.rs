//! What a model holds, in words.

pub(super) mod problem;

use serde::Serialize;

use super::NamedValue;
use problem::ProblemSize;

/// What a model holds. Serialised, this is the key `model` of the checker's JSON report.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub family: &'static str,
    /// The name of the file's format.
    pub language: String,
    pub title: Option<String>,
    /// A line for each thing that the model holds.
    pub contents: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ProblemSize>,
    /// What [`Model::names`](super::Model::names) gives, if the caller has asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<Vec<NamedValue>>,
}

impl Description {
    pub(super) fn new(language: &str, family: &'static str, title: &str, contents: Vec<String>) -> Self {
        let title = (!title.is_empty()).then(|| title.to_owned());
        Self { family, language: language.to_owned(), title, contents, problem: None, names: None }
    }
}
