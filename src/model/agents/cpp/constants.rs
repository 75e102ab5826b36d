//! The whole numbers that a modeller's C++ gives names to: enumerators, macros and constants.

use std::collections::HashMap;

use super::{Kind, Outline, Token, tokens};
use crate::model::agents::Scalar;

const OPERATORS: [&str; 20] = [
    "->", "::", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "|=", "&=",
    "^=", "<<", ">>",
];
pub(super) const WHOLE_TYPES: [&str; 15] = [
    "int", "unsigned", "signed", "uint", "short", "long", "char", "int8_t", "uint8_t", "int16_t", "uint16_t",
    "int32_t", "uint32_t", "int64_t", "uint64_t",
];
/// A longer definition is not worked out.
const MAX_DEFINITION_WORDS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Constant {
    pub value: i128,
    /// If the constant is an enumerator, the index of its enumeration in [`Constants::enumerations`].
    pub enumeration: Option<usize>,
}

#[derive(Default)]
pub(super) struct Constants<'a> {
    /// None for a name that has several meanings, or one that is no plain whole number.
    meanings: HashMap<&'a str, Option<Constant>>,
    /// The values and the names of each `enum`. It has none here if any of them is unknown.
    pub enumerations: Vec<Vec<(i128, &'a str)>>,
}

/// The texts of some tokens, with each operator in one piece, and without scopes and casts to whole types.
pub(super) fn words<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let (mut words, mut rest) = (Vec::<&str>::new(), tokens);
    while let Some(token) = rest.split_off_first() {
        let next = rest.first().filter(|next| next.start == token.range().end);
        let is_pair =
            |operator: &&str| next.is_some_and(|next| (token.text, next.text) == operator.split_at(1));
        let operator = OPERATORS.into_iter().find(is_pair);
        rest = &rest[usize::from(operator.is_some())..];
        words.push(operator.unwrap_or(token.text));
        let is_whole = |word: &str| WHOLE_TYPES.contains(&word);
        let dropped = match words[..] {
            [.., scope, "::"] if is_name(scope) => 2,
            [.., "static_cast", "<", _, ">"] => 4,
            [.., "static_cast", "<", _, _, ">"] => 5,
            [.., "(", kind, ")"] if is_whole(kind) => 3,
            [.., "(", sign, kind, ")"] if is_whole(sign) && is_whole(kind) => 4,
            _ => 0,
        };
        words.truncate(words.len() - dropped);
    }
    words
}

pub(super) fn is_name(text: &str) -> bool {
    Token { text, start: 0 }.is_word()
}

/// The items of the list in brackets that `words` starts with. None if it is not closed.
pub(super) fn list_items<'w, 'a>(words: &'w [&'a str]) -> Option<Vec<&'w [&'a str]>> {
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, &word) in words.iter().enumerate() {
        depth += nesting(word);
        if depth == 0 || (depth == 1 && word == ",") {
            items.push(words.get(std::mem::replace(&mut start, at + 1)..at)?);
        }
        if depth == 0 {
            return Some(items);
        }
    }
    None
}

/// How a word changes the depth of brackets.
pub(super) fn nesting(word: &str) -> i32 {
    i32::from(matches!(word, "(" | "[" | "{")) - i32::from(matches!(word, ")" | "]" | "}"))
}

impl<'a> Constants<'a> {
    pub fn of(files: &[&'a str], outline: &Outline<'a>) -> Self {
        let mut constants = Self::default();
        for line in files.iter().flat_map(|text| tokens(text)).filter_map(|token| token.directive()) {
            if let [Token { text: "define", .. }, name, body @ ..] = &line[..] {
                constants.define(name.text, constants.evaluate(&words(body)), None);
            }
        }
        for declaration in &outline.declarations {
            let all = words(&declaration.tokens);
            if let Some(at) = all.iter().position(|&word| word == "=")
                && let ([.., kind, name], ["=", value @ .., ";"]) = all.split_at(at)
                && declaration.kind == Kind::TypeOrConstant
                && WHOLE_TYPES.contains(kind)
            {
                constants.define(name, constants.evaluate(value), None);
            }
            for at in (0..all.len()).filter(|&at| all[at] == "enum") {
                let mut head = all[at..].iter().take(MAX_DEFINITION_WORDS);
                let body = head.position(|&word| !is_name(word) && word != ":").map(|end| &all[at + end..]);
                if let Some(members) = body.filter(|body| body[0] == "{").and_then(list_items) {
                    constants.add_enumeration(&members, !declaration.is_conditional, outline);
                }
            }
        }
        constants
    }

    pub fn get(&self, name: &str) -> Option<Constant> {
        *self.meanings.get(name)?
    }

    fn define(&mut self, name: &'a str, value: Option<i128>, enumeration: Option<usize>) {
        let meaning = value.map(|value| Constant { value, enumeration });
        self.meanings.entry(name).or_insert(meaning).take_if(|earlier| Some(*earlier) != meaning);
    }

    /// An `#if` or a macro may add or remove members, which changes the values of the others.
    fn add_enumeration(&mut self, members: &[&[&'a str]], is_unconditional: bool, outline: &Outline) {
        let (number, mut known, mut is_sound) = (self.enumerations.len(), Vec::new(), is_unconditional);
        for member in members {
            let [name, rest @ ..] = member else { continue };
            let value = match rest {
                _ if !is_sound || outline.is_macro(name) => None,
                [] => Some(known.last().map_or(0, |(last, _)| last + 1)),
                ["=", value @ ..] => self.evaluate(value),
                _ => None,
            };
            self.define(name, value, Some(number));
            is_sound = value.is_some();
            known.extend(value.map(|value| (value, *name)));
        }
        self.enumerations.push(if is_sound { known } else { Vec::new() });
    }

    /// The value of a literal, of an earlier constant, or of one of those with a sign, brackets or a shift.
    fn evaluate(&self, words: &[&str]) -> Option<i128> {
        match *words {
            _ if words.len() > MAX_DEFINITION_WORDS => None,
            [name] if is_name(name) => Some(self.get(name)?.value),
            [literal] if !literal.contains('.') => {
                let mut bytes = [0; 8];
                Scalar::I64.parse(literal, &mut bytes).ok().map(|()| Scalar::I64.get(&bytes).whole())
            }
            ["(", ref inner @ .., ")"] => self.evaluate(inner),
            ["-", ref rest @ ..] => Some(-self.evaluate(rest)?),
            [base @ ("1" | "1u" | "1U"), "<<", bits] => Some(
                self.evaluate(&[base])? << self.evaluate(&[bits]).filter(|bits| (0..31).contains(bits))?,
            ),
            _ => None,
        }
    }
}
