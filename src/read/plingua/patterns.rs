//! PL5's patterns of rules, such as `?[a]'h -> b ?[]'h`, and the rules that fit them.

use super::lexer::{Kind, Token};
use super::names::Names;
use super::rules::DISSOLUTION;
use super::system::{self, Charge, Multiset};
use crate::model::membranes::Action;

/// A pattern with one membrane on its left, no membrane inside another, and no priority or probability.
pub struct Pattern<'s> {
    left: Side<'s>,
    right: Side<'s>,
}

#[derive(Default)]
struct Side<'s> {
    outside: Objects<'s>,
    membranes: Vec<(Sign<'s>, Objects<'s>)>,
}

/// A lone word that starts with one of `a` to `d` stands for one object, and with one of `u` to `w` for any
/// multiset. If it is longer than that letter, it stands for the same throughout the pattern. Other words name
/// objects.
type Objects<'s> = Vec<&'s str>;

#[derive(Clone, Copy)]
enum Sign<'s> {
    Fixed(Charge),
    /// `?` is any charge. `?1` is too, but the same throughout the pattern.
    Any(Option<&'s str>),
}

impl<'s> Pattern<'s> {
    /// Gives None for a pattern that no rule of active membranes can fit.
    pub fn parse(tokens: &[Token<'s>]) -> Option<Self> {
        let (mut left, mut side) = (None, Side::default());
        let (mut sign, mut is_inside) = (Sign::Fixed(Charge::Neutral), false);
        let mut tokens = tokens.iter().peekable();
        while let Some(token) = tokens.next() {
            match token.text {
                "+" => sign = Sign::Fixed(Charge::Positive),
                "-" => sign = Sign::Fixed(Charge::Negative),
                "?" => {
                    sign = Sign::Any(tokens.next_if(|next| next.kind == Kind::Number).map(|next| next.text))
                }
                "[" if !is_inside => {
                    side.membranes.push((sign, Vec::new()));
                    is_inside = true;
                }
                "]" if is_inside => (sign, is_inside) = (Sign::Fixed(Charge::Neutral), false),
                "'" => drop(tokens.next()?),
                "," | "#" => {}
                "->" | "-->" if left.is_none() => {
                    left = Some(std::mem::take(&mut side));
                    side.membranes.extend(is_inside.then(|| (sign, Vec::new())));
                }
                "[" | "]" | "(" | "<" | "::" | "->" | "-->" => return None,
                text if token.kind == Kind::Directive && text != DISSOLUTION => return None,
                text if is_inside => side.membranes.last_mut()?.1.push(text),
                text => side.outside.push(text),
            }
        }
        Some(Self { left: left.filter(|left| left.membranes.len() == 1)?, right: side })
    }

    /// The form of the rules that the pattern is written for.
    pub fn form(&self) -> Action {
        match &self.right.membranes[..] {
            [] => Action::Dissolve,
            [(_, inside)] if inside.contains(&DISSOLUTION) => Action::Dissolve,
            [_] if !self.left.outside.is_empty() => Action::SendIn,
            [_] if !self.right.outside.is_empty() => Action::SendOut,
            [_] => Action::Evolve,
            _ => Action::Divide,
        }
    }

    /// Whether PL5 would match the rule to this pattern. The rule has one label, and at most two daughters, which
    /// may come in either order.
    pub fn fits(&self, rule: &system::Rule, names: &Names) -> bool {
        [false, true].into_iter().any(|is_reversed| {
            let mut bindings = Bindings { names, charges: Vec::new(), multisets: Vec::new() };
            bindings.side(&self.left, &rule.left, false)
                && bindings.side(&self.right, &rule.right, is_reversed)
        })
    }
}

/// What the named variables of a pattern stand for in one rule.
struct Bindings<'a> {
    names: &'a Names,
    charges: Vec<(&'a str, Charge)>,
    multisets: Vec<(&'a str, &'a Multiset)>,
}

impl<'a> Bindings<'a> {
    fn side(&mut self, pattern: &Side<'a>, side: &'a system::Side, is_reversed: bool) -> bool {
        let count = side.membranes.len();
        pattern.membranes.len() == count
            && self.objects(&pattern.outside, &side.objects)
            && pattern.membranes.iter().enumerate().all(|(place, (sign, inside))| {
                let membrane = &side.membranes[if is_reversed { count - 1 - place } else { place }];
                self.charge(*sign, membrane.charge) && self.objects(inside, &membrane.inside.objects)
            })
    }

    fn charge(&mut self, sign: Sign<'a>, charge: Charge) -> bool {
        match sign {
            Sign::Fixed(fixed) => fixed == charge,
            Sign::Any(name) => name.is_none_or(|name| bind(&mut self.charges, name, charge)),
        }
    }

    fn objects(&mut self, pattern: &[&'a str], objects: &'a Multiset) -> bool {
        match *pattern {
            [word] if word.starts_with(['a', 'b', 'c', 'd', 'u', 'v', 'w']) => {
                (word.starts_with(['u', 'v', 'w']) || matches!(objects[..], [(_, 1)]))
                    && (word.len() == 1 || bind(&mut self.multisets, word, objects))
            }
            _ => {
                pattern.len() == objects.len()
                    && objects
                        .iter()
                        .all(|&(name, copies)| copies == 1 && pattern.contains(&self.names.text(name)))
            }
        }
    }
}

/// Gives a variable a value, and returns whether that agrees with any that it had.
fn bind<'a, T: Copy + PartialEq>(bound: &mut Vec<(&'a str, T)>, name: &'a str, value: T) -> bool {
    bound.push((name, value));
    bound.iter().all(|other| other.0 != name || other.1 == value)
}
