//! Tokens to multisets, membranes and rules, in the one form that all kinds of P system share.

use super::Dialect;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::syntax::{Action, Address, Label, Membrane, Reference, Side, Term};
use super::system::Charge;
use crate::diagnostic::Diagnostic;

/// Among a rule's products, this dissolves the membrane. It is passed on as an object of that name.
pub const DISSOLUTION: &str = "@d";

impl<'s> Parser<'_, 's> {
    pub(super) fn rule(&mut self) -> Parsed<Action<'s>> {
        if self.peek().text == "(" {
            return Err(Diagnostic::error("priorities among rules are not supported").at(self.peek().span()));
        }
        let (left, right, is_short) = if self.is_short_rule() {
            let charge = self.opening()?;
            let before = self.side()?;
            self.arrow()?;
            let after = self.side()?;
            let address = self.closing()?;
            let side = |address, inside| Side {
                objects: Vec::new(),
                membranes: vec![Membrane { charge, address, inside }],
            };
            (side(address.clone(), before), side(address, after), true)
        } else {
            let start = self.at;
            let left = self.side()?;
            if self.at == start {
                return Err(self.unexpected("a statement"));
            }
            self.arrow()?;
            (left, self.side()?, false)
        };
        let (mut pattern, mut weight) = (None, None);
        loop {
            if self.peek().kind == Kind::String && pattern.is_none() {
                let token = self.next();
                pattern = Some((token.text.trim_matches('"'), token.span()));
            } else if weight.is_none() && self.eat("::") {
                weight = Some(self.formula()?);
            } else if self.eat("@module") {
                // A hint for another simulator.
                self.expect("=")?;
                self.next();
            } else if self.is_feature() {
                return Err(self.unsupported_feature());
            } else {
                return Ok(Action::Rule { left, right, is_short, pattern, weight });
            }
        }
    }

    /// Whether one of PL5's features, such as `@priority = 1`, starts here. Other directives start with `@m`.
    pub(super) fn is_feature(&self) -> bool {
        let token = self.peek();
        token.kind == Kind::Directive && !token.text[1..].starts_with(['m', 'M']) && token.text != "@include"
    }

    pub(super) fn unsupported_feature(&self) -> Diagnostic {
        let token = self.peek();
        Diagnostic::error(format!("the feature `{}` is not supported", token.text)).at(token.span())
    }

    /// Whether the arrow comes before the first membrane closes.
    fn is_short_rule(&self) -> bool {
        let mut depth = 0;
        let end = self.tokens[self.at..].iter().find(|token| {
            depth += i32::from(token.text == "[") - i32::from(token.text == "]");
            matches!(token.text, "-->" | "->" | ";") || (token.text == "]" && depth == 0)
        });
        self.at_membrane() && end.is_some_and(|token| token.text.ends_with('>'))
    }

    fn arrow(&mut self) -> Parsed<()> {
        if self.peek().text == "<" && matches!(self.ahead(1).text, "-->" | "->") {
            let error = Diagnostic::error("rules that exchange objects by `<-->` are not supported");
            return Err(error.at((self.peek().start..self.ahead(1).span().end).into()));
        }
        if self.eat("->") {
            self.seen[Dialect::Pl5 as usize] = true;
            return Ok(());
        }
        self.expect("-->")
    }

    fn side(&mut self) -> Parsed<Side> {
        let mut side = Side::default();
        let mut has_objects_last = false;
        loop {
            if self.at_membrane() {
                side.membranes.push(self.membrane()?);
                has_objects_last = false;
            } else if !has_objects_last && self.at_object() {
                side.objects.append(&mut self.multiset()?);
                has_objects_last = true;
            } else if side.membranes.is_empty() || !self.eat(",") {
                return Ok(side);
            }
        }
    }

    pub(super) fn multiset(&mut self) -> Parsed<Vec<Term>> {
        let mut terms = Vec::new();
        loop {
            if self.at_dissolution() {
                let span = self.next().span();
                if !self.has_dissolution {
                    return Err(Diagnostic::error("only active membranes can dissolve by `@d`").at(span));
                }
                let object = Reference { word: self.names.word(DISSOLUTION), indexes: Vec::new(), span };
                terms.push(Term { object, copies: None });
            } else if !self.eat("#") {
                let object = self.reference("an object, or `#` for none")?;
                terms.push(Term { object, copies: if self.eat("*") { Some(self.copies()?) } else { None } });
            }
            if !self.eat(",") || self.at_membrane() {
                return Ok(terms);
            }
        }
    }

    fn at_object(&self) -> bool {
        self.peek().kind == Kind::Word || self.peek().text == "#" || self.at_dissolution()
    }

    fn at_dissolution(&self) -> bool {
        self.peek().text.eq_ignore_ascii_case(DISSOLUTION)
    }

    pub(super) fn at_membrane(&self) -> bool {
        self.peek().text == "[" || (matches!(self.peek().text, "+" | "-") && self.ahead(1).text == "[")
    }

    pub(super) fn membrane(&mut self) -> Parsed<Membrane> {
        let charge = self.opening()?;
        let inside = self.nested(Self::side)?;
        Ok(Membrane { charge, address: self.closing()?, inside })
    }

    fn opening(&mut self) -> Parsed<Charge> {
        let charge = match () {
            () if self.eat("+") => Charge::Positive,
            () if self.eat("-") => Charge::Negative,
            () => Charge::Neutral,
        };
        self.expect("[").map(|()| charge)
    }

    fn closing(&mut self) -> Parsed<Option<Address>> {
        self.expect("]")?;
        if self.eat("'") { self.address(self.has_environments).map(Some) } else { Ok(None) }
    }

    pub(super) fn address(&mut self, has_environment: bool) -> Parsed<Address> {
        let label = self.label()?;
        let environment = if has_environment && self.eat(",") { Some(self.label()?) } else { None };
        Ok(Address { label, environment })
    }

    pub(super) fn label(&mut self) -> Parsed<Label> {
        if self.peek().kind == Kind::Number {
            return self.copies().map(Label::Number);
        }
        if self.eat("{") {
            let number = self.formula()?;
            return self.expect("}").map(|()| Label::Number(number));
        }
        self.reference("a label").map(Label::Named)
    }
}
