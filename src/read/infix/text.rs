//! A piece of text that knows its position, and is consumed from the left.

use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    start: usize,
}

/// The characters of `text` that lie outside brackets and quotes, with their offsets. A closing bracket that has no
/// partner is among them.
pub(super) fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_quoted) = (0usize, false);
    text.char_indices().filter(move |&(_, c)| {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            _ => return depth == 0,
        }
        false
    })
}

/// The items of a list. Commas inside brackets or quotes do not split it.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    Text::new(list, 0).list().into_iter().map(|item| item.text)
}

impl<'a> Text<'a> {
    /// `text` without the space around it, where `start` is the position of its first byte.
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text: text.trim(), start: start + text.len() - text.trim_start().len() }
    }

    pub fn span(self) -> Span {
        (self.start..self.start + self.text.len()).into()
    }

    pub fn is_empty(self) -> bool {
        self.text.is_empty()
    }

    /// Removes the first `bytes` and any space after them, and returns those bytes.
    pub fn take(&mut self, bytes: usize) -> Self {
        let (taken, rest) = (Self { text: &self.text[..bytes], ..*self }, self.text[bytes..].trim_start());
        *self = Self { text: rest, start: self.span().end - rest.len() };
        taken
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> Self {
        self.take(self.text.find(|c| !test(c)).unwrap_or(self.text.len()))
    }

    /// Removes `prefix`, if the text starts with it.
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.text.starts_with(prefix).then(|| self.take(prefix.len())).is_some()
    }

    pub fn word(&mut self) -> Self {
        self.take_while(|c| !c.is_whitespace())
    }

    /// An identifier as in C. It is empty if the text does not start with one.
    pub fn name(&mut self) -> Self {
        let is_number = self.text.starts_with(|c: char| c.is_ascii_digit());
        self.take_while(|c| !is_number && (c.is_ascii_alphanumeric() || c == '_'))
    }

    /// The error for finding this text in place of `what`.
    pub fn expected(mut self, what: &str) -> Diagnostic {
        Diagnostic::error(format!("expected {what}")).at(self.word().span())
    }

    /// The text before and after the first `separator` that lies outside brackets and quotes.
    pub fn split_once(self, separator: char) -> Option<(Self, Self)> {
        let (at, _) = outermost(self.text).find(|found| found.1 == separator)?;
        let after = at + separator.len_utf8();
        Some((Self::new(&self.text[..at], self.start), Self::new(&self.text[after..], self.start + after)))
    }

    /// The items of a list, empty ones too. Commas inside brackets or quotes do not split it.
    pub fn list(mut self) -> Vec<Self> {
        let mut items = Vec::new();
        while let Some((item, rest)) = self.split_once(',') {
            items.push(item);
            self = rest;
        }
        items.push(self);
        items
    }

    /// The two sides of `NAME=FORMULA`. None if the text has no `=`, or if its first belongs to a comparison.
    pub fn definition(self) -> Option<(Self, Self)> {
        let (name, formula) = self.split_once('=')?;
        (!name.text.ends_with(['<', '>', '!', '~']) && !formula.text.starts_with('='))
            .then_some((name, formula))
    }

    /// The two sides of a change, which must be `NAME=FORMULA`.
    pub fn assignment(self) -> Result<(Self, Self), Diagnostic> {
        let (name, formula) = self.definition().ok_or_else(|| self.expected("NAME=FORMULA"))?;
        // A selector may end in `@*`.
        let target = name.text.strip_suffix(['+', '-', '*', '/']).filter(|target| !target.ends_with('@'));
        let Some(target) = target else { return Ok((name, formula)) };
        let error = Diagnostic::error(format!("`{}=` is not supported", &name.text[target.len()..]));
        Err(error.at(name.span()).help(format!("write `{target}={}({})`", name.text, formula.text)))
    }
}
