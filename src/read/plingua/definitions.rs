//! PL5's model definitions: named patterns of rules, `!name { ... }`, and `@model(kind) = ...;`, which bounds how
//! often the rules of each pattern apply in a step.

use std::collections::HashMap;
use std::rc::Rc;

use super::lexer::{Kind, Token};
use super::patterns::Pattern;
use crate::diagnostic::{Diagnostic, Span};

#[derive(Default)]
pub struct Definitions<'s> {
    has_patterns: bool,
    models: Vec<Definition<'s>>,
}

pub struct Definition<'s> {
    kind: &'s str,
    pub span: Span,
    pub members: Vec<Member<'s>>,
}

/// A name in a definition.
pub struct Member<'s> {
    pub name: Token<'s>,
    /// The bounds around it, outermost first.
    pub bounds: Vec<Bound>,
    /// The patterns of that name, if there are any. One that no rule of active membranes can fit is None.
    named: Option<Rc<Vec<Option<Pattern<'s>>>>>,
}

/// `@2{...}`: in one step a membrane applies at most that many rules of the patterns in the braces.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    pub most: f64,
    pub span: Span,
}

/// Deeper braces in a definition are refused.
const MAX_NESTING: usize = 100;

impl<'s> Definitions<'s> {
    /// Takes the patterns and the definitions out of `tokens`.
    pub fn extract(tokens: &mut Vec<Token<'s>>) -> Result<Self, Diagnostic> {
        let mut found = Self::default();
        let mut patterns = HashMap::<_, Vec<_>>::new();
        let (mut at, mut kept, mut depth) = (0, 0, 0usize);
        while at < tokens.len() {
            // Within a formula, `!` is a negation.
            let is_operand_due = |last: &Token| last.kind == Kind::Punctuation && !";}>".contains(last.text);
            let is_between_statements = depth == 0 && !tokens[..kept].last().is_some_and(is_operand_due);
            match &tokens[at..] {
                [Token { text: "!", .. }, name, Token { text: "{", .. }, rest @ ..]
                    if is_between_statements =>
                {
                    let unclosed = || Diagnostic::error("this pattern has no closing `}`").at(name.span());
                    let body = &rest[..before_closing_brace(rest).ok_or_else(unclosed)?];
                    let rules = body.split(|token| token.text == ";").filter(|rule| !rule.is_empty());
                    patterns.entry(name.text).or_default().extend(rules.map(Pattern::parse));
                    at += body.len() + 4;
                }
                [word, Token { text: "(", .. }, ..] if depth == 0 && word.text == "@model" => {
                    let length = tokens[at..].iter().position(|token| token.text == ";");
                    let statement = &tokens[at..][..length.ok_or_else(|| unreadable(word))?];
                    found.models.push(Definition::parse(statement)?);
                    at += statement.len() + 1;
                }
                _ => {
                    let token = tokens[at];
                    depth =
                        (depth + usize::from(token.text == "{")).saturating_sub((token.text == "}").into());
                    tokens[kept] = token;
                    (at, kept) = (at + 1, kept + 1);
                }
            }
        }
        tokens.truncate(kept);
        found.has_patterns = !patterns.is_empty();
        let patterns: HashMap<_, _> =
            patterns.into_iter().map(|(name, rules)| (name, Rc::new(rules))).collect();
        for member in found.models.iter_mut().flat_map(|model| &mut model.members) {
            member.named = patterns.get(member.name.text).cloned();
        }
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_patterns && self.models.is_empty()
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Definition<'s>> {
        self.models.iter().filter(move |model| model.kind.eq_ignore_ascii_case(kind))
    }

    /// Refuses any bound, for a kind of system whose semantics already fixes how often rules apply.
    pub fn refuse_bounds(&self, kind: &str) -> Result<(), Diagnostic> {
        for model in self.of_kind(kind) {
            if let Some(bound) = model.members.iter().find_map(|member| member.bounds.first()) {
                let error = model.unsupported().at(model.span);
                let error = error.label(bound.span, "a bound on how often rules apply");
                return Err(error.help(format!("Cytoforge simulates `{kind}` with no such bounds")));
            }
        }
        Ok(())
    }

    /// The definition of a kind of system, if the file has one.
    pub fn find(&self, kind: &str) -> Result<Option<&Definition<'s>>, Diagnostic> {
        let Some(first) = self.of_kind(kind).next() else { return Ok(None) };
        if let Some(second) = self.of_kind(kind).find(|other| other.outline() != first.outline()) {
            let error = Diagnostic::error(format!("`{kind}` has two different definitions")).at(second.span);
            return Err(error.label(first.span, "this is the first"));
        }
        match first.members.iter().find(|member| member.named.is_none()) {
            Some(Member { name, .. }) => {
                Err(Diagnostic::error(format!("no pattern has the name `{}`", name.text)).at(name.span()))
            }
            None => Ok(Some(first)),
        }
    }
}

impl<'s> Definition<'s> {
    /// `statement` is `@model(kind) = ...`, without its `;`.
    fn parse(statement: &[Token<'s>]) -> Result<Self, Diagnostic> {
        let [word, _, kind, Token { text: ")", .. }, Token { text: "=", .. }, body @ ..] = statement else {
            return Err(unreadable(&statement[0]));
        };
        let (mut members, mut open, mut rest) = (Vec::new(), Vec::<Option<Bound>>::new(), body);
        while let [first, after @ ..] = rest {
            rest = match (first.text, after) {
                _ if open.len() > MAX_NESTING => return Err(unreadable(first)),
                ("@", [number, Token { text: "{", .. }, inside @ ..]) if number.kind == Kind::Number => {
                    let most = number.text.parse().map_err(|_| unreadable(number))?;
                    open.push(Some(Bound { most, span: (first.start..number.span().end).into() }));
                    inside
                }
                ("@", [Token { text: "{", .. }, inside @ ..]) | ("{", inside) => {
                    open.push(None);
                    inside
                }
                ("}", _) => open.pop().map(|_| after).ok_or_else(|| unreadable(first))?,
                (",", _) => after,
                _ if first.kind == Kind::Word => {
                    let bounds = open.iter().flatten().copied().collect();
                    members.push(Member { name: *first, bounds, named: None });
                    after
                }
                _ => return Err(unreadable(first)),
            };
        }
        if !open.is_empty() {
            return Err(unreadable(word));
        }
        Ok(Self { kind: kind.text, span: word.span(), members })
    }

    pub fn unsupported(&self) -> Diagnostic {
        Diagnostic::error(format!("the definition of `{}` has a semantics that is not supported", self.kind))
    }

    /// The first name that has a pattern which no rule of active membranes can fit.
    pub fn foreign_pattern(&self) -> Option<Span> {
        let is_foreign =
            |member: &&Member| member.named.iter().any(|named| named.iter().any(Option::is_none));
        self.members.iter().find(is_foreign).map(|member| member.name.span())
    }

    /// Each name with the numbers of its bounds.
    fn outline(&self) -> Vec<(&str, Vec<f64>)> {
        let numbers = |member: &Member| member.bounds.iter().map(|bound| bound.most).collect();
        self.members.iter().map(|member| (member.name.text, numbers(member))).collect()
    }
}

impl<'s> Member<'s> {
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern<'s>> {
        self.named.iter().flat_map(|named| named.iter().flatten())
    }
}

fn unreadable(token: &Token) -> Diagnostic {
    Diagnostic::error("this model definition cannot be read")
        .at(token.span())
        .help("it lists patterns and bounds on them, as in `@model(kind) = first, @1{second, third};`")
}

/// How many tokens come before the `}` that closes a brace opened just ahead of `tokens`.
fn before_closing_brace(tokens: &[Token]) -> Option<usize> {
    let mut depth = 1;
    tokens.iter().position(|token| {
        depth += i64::from(token.text == "{") - i64::from(token.text == "}");
        depth == 0
    })
}
