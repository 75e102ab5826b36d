//! Cuts Antimony's text into names, numbers, quoted texts and signs.

use super::syntax::Name;
use crate::diagnostic::{Diagnostic, Source, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Name,
    Number,
    /// Text in double quotes, or between two sets of three backticks.
    Quoted,
    /// An operator, a line break, or any other character.
    Sign,
    /// A quoted text or a comment that is never closed.
    Unclosed,
    /// The end of the file.
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

const LONG_SIGNS: [&str; 13] =
    ["<->", "<=>", "->", "=>", ":=", "==", "!=", "<>", "<=", ">=", "&&", "||", "**"];

/// The tokens of `text`, without its comments. `start` is the text's position among a model's files.
pub fn tokens(text: &str, start: usize) -> impl Iterator<Item = Token<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            let (class, length) = next(rest, rest.chars().next()?);
            let span = Span::from(start + at..start + at + length);
            at += length;
            if let Some(class) = class {
                return Some(Token { class, text: &rest[..length], span });
            }
        }
    })
}

/// The class and the length of the token that `rest` starts with. Space and comments have no class.
fn next(rest: &str, first: char) -> (Option<Class>, usize) {
    let enclosed = |open: &str, close: &str, class| match rest[open.len()..].find(close) {
        Some(inside) => (class, open.len() + inside + close.len()),
        None => (Some(Class::Unclosed), rest.len()),
    };
    let after = &rest[first.len_utf8()..];
    match first {
        '\n' => (Some(Class::Sign), 1),
        _ if first.is_whitespace() => (None, first.len_utf8()),
        _ if first == '#' || rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
        '/' if after.starts_with('*') => enclosed("/*", "*/", None),
        '`' if after.starts_with("``") => enclosed("```", "```", Some(Class::Quoted)),
        '\\' if after.trim_start_matches([' ', '\t']).starts_with('\n') => enclosed("\\", "\n", None),
        '"' => {
            let mut is_escaped = false;
            let closes = |c| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = c == '\\';
                    c == '"'
                }
            };
            after.find(closes).map_or((Some(Class::Unclosed), rest.len()), |at| (Some(Class::Quoted), at + 2))
        }
        'a'..='z' | 'A'..='Z' | '_' => {
            (Some(Class::Name), rest.bytes().take_while(|&b| b.is_ascii_alphanumeric() || b == b'_').count())
        }
        _ if digits(rest) > 0 || (first == '.' && digits(after) > 0) => {
            (Some(Class::Number), number_length(rest))
        }
        _ => {
            let long = LONG_SIGNS.iter().find(|&sign| rest.starts_with(sign));
            (Some(Class::Sign), long.map_or(first.len_utf8(), |sign| sign.len()))
        }
    }
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn number_length(text: &str) -> usize {
    let mut length = digits(text);
    if let Some(fraction) = text[length..].strip_prefix('.') {
        length += 1 + digits(fraction);
    }
    let exponent =
        text[length..].strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    match exponent {
        Some(exponent) if digits(exponent) > 0 => text.len() - exponent.len() + digits(exponent),
        _ => length,
    }
}

impl Token<'_> {
    pub fn ends_statement(self) -> bool {
        self.class == Class::End || matches!(self.text, "\n" | ";" | "end")
    }

    pub fn is_arrow(self) -> bool {
        matches!(self.text, "->" | "=>" | "<->" | "<=>" | "→")
    }

    /// A quoted text without its quotes.
    pub fn unquoted(self) -> String {
        let marks = if self.text.starts_with('`') { 3 } else { 1 };
        self.text[marks..self.text.len() - marks].trim().replace("\\\"", "\"").replace("\\\\", "\\")
    }

    /// The error for finding this token in place of `what`.
    pub fn expected(self, what: &str) -> Diagnostic {
        let start = self.span.start;
        let error = Diagnostic::error(format!("expected {what}"));
        let help = match (self.class, self.text) {
            (Class::Unclosed, text) => {
                let kind = if text.starts_with('/') { "comment" } else { "quoted text" };
                return Diagnostic::error(format!("this {kind} is never closed"))
                    .at((start..start + 1).into());
            }
            (Class::End, _) | (_, "\n") => return error.label((start..start).into(), "the line ends here"),
            (_, "**") => "write a power with `^`",
            (_, "<->" | "<=>" | "→") => {
                "write `->` for a reaction that may run both ways, and `=>` for one that runs forward"
            }
            (_, "&" | "|") => "join conditions with `&&` or `||`",
            (_, "$") => "mark a boundary species with `$` only in a reaction's equation or in a declaration",
            (_, "[") => "write a species' name without brackets; the name stands for its concentration",
            (Class::Sign, text) if text.starts_with(char::is_control) => {
                "remove this control character, which may start a terminal's colour code"
            }
            (Class::Sign, text) if !text.is_ascii() => {
                "outside comments and quotes, Antimony has only ASCII letters and signs, such as `-`, `*`, `'` and `\"`"
            }
            _ => return error.at(self.span),
        };
        error.at(self.span).help(help)
    }
}

/// A place in a file's tokens.
pub struct Cursor<'a> {
    /// The last token is the end of the file.
    tokens: Vec<Token<'a>>,
    pub position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source) -> Self {
        let end = source.start() + source.text.trim_end().len();
        let last = Token { class: Class::End, text: "", span: (end..end).into() };
        Self { tokens: tokens(&source.text, source.start()).chain([last]).collect(), position: 0 }
    }

    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.class != Class::End);
        token
    }

    /// Takes the next token if its text is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        (self.peek().text == text).then(|| self.take()).is_some()
    }

    pub fn expect(&mut self, text: &str, what: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.peek().expected(what)) }
    }

    pub fn expect_class(&mut self, class: Class, what: &str) -> Result<Token<'a>, Diagnostic> {
        if self.peek().class == class { Ok(self.take()) } else { Err(self.peek().expected(what)) }
    }

    pub fn skip_line_breaks(&mut self) {
        while self.eat("\n") {}
    }

    /// The tokens from here to the end of the statement.
    pub fn statement(&self) -> &[Token<'a>] {
        let rest = &self.tokens[self.position..];
        &rest[..rest.iter().take_while(|token| !token.ends_statement()).count()]
    }

    /// The span from the start of `first` to the end of the last token taken.
    pub fn since(&self, first: Span) -> Span {
        let last = self.tokens[self.position.saturating_sub(1)];
        (first.start..last.span.end.max(first.end)).into()
    }

    /// A name, which may reach into submodels, as `cell.nucleus.x` does.
    pub fn name(&mut self, what: &str) -> Result<Name, Diagnostic> {
        let first = self.expect_class(Class::Name, what)?;
        let mut text = first.text.to_owned();
        while self.peek().text == "." && self.ahead(1).class == Class::Name {
            text.extend([self.take().text, self.take().text]);
        }
        Ok(Name { text, span: self.since(first.span) })
    }
}
