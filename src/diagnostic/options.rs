//! How a message names an option, without knowing how its reader has to write it.
//!
//! The engine writes `‹max-step›` for an option, and `‹method ssa›` for an option with a value. Each front
//! replaces these marks before it shows the text: the command with its flags, and Python with its keywords.

use std::sync::Arc;

use super::{Diagnostic, Source};

/// Writes an option, given its name and perhaps a value, as the users of one front do.
pub type Spelling = fn(&str, Option<&str>) -> String;

/// The text with each marked option replaced.
pub fn spell(text: &str, spelling: Spelling) -> String {
    let mut parts = text.split('‹');
    let mut spelt = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let marked = part.split_once('›').map(|(option, rest)| match option.split_once(' ') {
            Some((name, value)) => (name, Some(value), rest),
            None => (option, None, rest),
        });
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_lowercase() || c == b'-');
        match marked.filter(|marked| is_name(marked.0)) {
            Some((name, value, rest)) => spelt.extend([&spelling(name, value), rest]),
            None => spelt.extend(["‹", part]),
        }
    }
    spelt
}

impl Diagnostic {
    /// The diagnostic as one front shows it.
    pub fn spelt(&self, spelling: Spelling) -> Self {
        Self {
            message: spell(&self.message, spelling),
            help: self.help.as_ref().map(|help| spell(help, spelling)),
            labels: self.labels.iter().map(|(span, text)| (*span, spell(text, spelling))).collect(),
            source: self.source.as_ref().map(|source| match source.name.starts_with('‹') {
                true => Arc::new(Source::new(spell(&source.name, spelling), source.text.clone())),
                false => source.clone(),
            }),
            ..self.clone()
        }
    }
}
