//! P-Lingua text to tokens.

use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// In double quotes, which its text includes.
    String,
    /// `@` and a word.
    Directive,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        (self.start..self.start + self.text.len()).into()
    }
}

pub struct Lexed<'s> {
    /// The tokens, of which the last is `End`.
    pub tokens: Vec<Token<'s>>,
    /// Whether the text has a `//` comment or an `@include`, which only PL5 allows.
    pub shows_pl5: bool,
    /// The opening of the first comment that has `@model` in it, and the place of that word.
    pub commented_model: Option<(Span, Span)>,
}

/// The tokens of two punctuation marks.
const PAIRS: [&[u8; 2]; 14] =
    [b"->", b"<>", b"<=", b"=<", b">=", b"=>", b"==", b"!=", b"+=", b"::", b"<<", b">>", b"&&", b"||"];

/// Splits text into tokens. An unknown character becomes a punctuation token, which the parser refuses if it
/// reaches it.
pub fn lex(text: &str, start: usize) -> Result<Lexed<'_>, Diagnostic> {
    let bytes = text.as_bytes();
    let span = |at: usize, length: usize| Span::from(start + at..start + at + length);
    let mut lexed = Lexed { tokens: Vec::new(), shows_pl5: false, commented_model: None };
    let mut at = 0;
    while at < bytes.len() {
        let (kind, length) = match bytes[at..] {
            [b' ' | b'\t' | b'\n', ..] => (None, 1),
            [b'/', b'*', ..] => {
                let Some(length) = text[at + 2..].find("*/") else {
                    return Err(unclosed_comment(span(at, 2)));
                };
                let inside = text[at..at + 2 + length].find("@model").map(|found| span(at + found, 6));
                lexed.commented_model = lexed.commented_model.or(inside.map(|word| (span(at, 2), word)));
                (None, length + 4)
            }
            [b'/', b'/', ..] => {
                lexed.shows_pl5 = true;
                (None, text[at..].find('\n').unwrap_or(text.len() - at))
            }
            [b'"', ..] => match text[at + 1..].find(['"', '\n']) {
                Some(length) if bytes[at + 1 + length] == b'"' => (Some(Kind::String), length + 2),
                _ => (Some(Kind::Punctuation), 1),
            },
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Number), number_length(&bytes[at..])),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Some(Kind::Word), word_length(&bytes[at..])),
            [b'@', b'a'..=b'z' | b'A'..=b'Z', ..] => {
                (Some(Kind::Directive), 1 + word_length(&bytes[at + 1..]))
            }
            [b'-', b'-', b'>', ..] => (Some(Kind::Punctuation), 3),
            [first, second, ..] if PAIRS.contains(&&[first, second]) => (Some(Kind::Punctuation), 2),
            _ => {
                let other = text[at..].chars().next().unwrap_or(' ');
                ((!other.is_whitespace()).then_some(Kind::Punctuation), other.len_utf8())
            }
        };
        if let Some(kind) = kind {
            lexed.tokens.push(Token { kind, text: &text[at..at + length], start: start + at });
        }
        at += length;
    }
    lexed.tokens.push(Token { kind: Kind::End, text: "", start: start + text.trim_end().len() });
    Ok(lexed)
}

pub fn unclosed_comment(opening: Span) -> Diagnostic {
    Diagnostic::error("this comment is never closed").label(opening, "it opens here").help("end it with `*/`")
}

fn word_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    while length < bytes.len() && (bytes[length].is_ascii_alphanumeric() || b"_.".contains(&bytes[length])) {
        length += 1;
    }
    length
}

fn number_length(bytes: &[u8]) -> usize {
    let digits = |mut end: usize| {
        while end < bytes.len() && bytes[end].is_ascii_digit() {
            end += 1;
        }
        end
    };
    let whole = digits(0);
    let end = if bytes.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}
