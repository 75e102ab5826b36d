//! Tokens to modules and statements.

use super::Dialect;
use super::lexer::{Kind, Token};
use super::names::{Name, Names};
use super::syntax::{Action, Formula, Label, Module, Program, Range, Statement};
use crate::diagnostic::{Diagnostic, Span};

/// How deep brackets, braces and signs may nest.
pub const MAX_NESTING: usize = 500;

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser<'t, 's> {
    pub(super) tokens: &'t [Token<'s>],
    pub(super) at: usize,
    pub(super) names: &'t mut Names,
    /// Whether `'1,e` names an environment.
    pub(super) has_environments: bool,
    /// Whether a rule may have `@d`.
    pub(super) has_dissolution: bool,
    /// For each dialect, whether the file has syntax that only this dialect accepts.
    pub seen: [bool; 2],
    /// Inside a formula, whether `^` is an exclusive or.
    pub(super) caret_is_xor: Option<bool>,
    depth: usize,
}

impl<'t, 's> Parser<'t, 's> {
    pub fn new(tokens: &'t [Token<'s>], names: &'t mut Names, kind: &str) -> Self {
        let has_environments = kind == "probabilistic";
        let has_dissolution = !has_environments && kind != "spiking_psystems";
        Self {
            tokens,
            at: 0,
            names,
            has_environments,
            has_dissolution,
            seen: [false; 2],
            caret_is_xor: None,
            depth: 0,
        }
    }

    pub fn program(&mut self) -> Parsed<Program<'s>> {
        let mut program = Program { globals: Vec::new(), modules: Default::default() };
        while self.peek().kind != Kind::End {
            if self.eat(";") {
            } else if self.keyword("def") {
                let (name, module) = self.module()?;
                let span = module.span;
                if let Some(first) = program.modules.insert((name, module.parameters.len()), module) {
                    let error = Diagnostic::error("this module is defined twice").at(span);
                    return Err(error.label(first.span, "here first"));
                }
            } else if self.peek().text == "@modules" {
                self.skip_statement();
            } else if self.keyword("let") || self.is_assignment() {
                let start = self.peek().start;
                let assignment = self.assignment()?;
                let statement = self.ranges(assignment, start)?;
                self.seen[Dialect::Pl5 as usize] |= !statement.ranges.is_empty();
                program.globals.push(statement);
            } else if self.is_feature() {
                return Err(self.unsupported_feature());
            } else {
                return Err(self.unexpected("`def` or an assignment"));
            }
        }
        Ok(program)
    }

    fn module(&mut self) -> Parsed<(Name, Module<'s>)> {
        let span = self.peek().span();
        let name = self.word("the module's name")?;
        self.expect("(")?;
        let parameters = self.list(")", |parser| parser.reference("a parameter"))?;
        let opening = self.at;
        let body = self.block();
        if let Err(mistake) = &body {
            self.at = self.after_braces(opening).ok_or_else(|| mistake.clone())?;
            (self.depth, self.caret_is_xor) = (0, None);
        }
        Ok((name, Module { span, parameters, body }))
    }

    fn block(&mut self) -> Parsed<Vec<Statement<'s>>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if !self.eat(";") {
                statements.push(self.nested(Self::statement)?);
            }
        }
        Ok(statements)
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement<'s>> {
        if let Some(statement) = self.control()? {
            return Ok(statement);
        }
        let first = self.peek();
        let is_bare_call = first.kind == Kind::Word && self.ahead(1).text == "(";
        self.seen[Dialect::Pl5 as usize] |= is_bare_call || self.is_assignment();
        let action = if first.text == "{" {
            Action::Block(self.block()?)
        } else if first.kind == Kind::Directive {
            self.directive()?
        } else if is_bare_call || self.keyword("call") {
            let name = self.word("the module's name")?;
            self.expect("(")?;
            Action::Call(name, self.list(")", Self::formula)?)
        } else if self.keyword("let") || self.is_assignment() {
            self.assignment()?
        } else if first.kind == Kind::End || self.keyword("def") {
            return Err(Diagnostic::error("the module before this has no closing `}`").at(first.span()));
        } else {
            self.rule()?
        };
        self.ranges(action, first.start)
    }

    fn directive(&mut self) -> Parsed<Action<'s>> {
        let name = self.next().text[1..].to_ascii_lowercase();
        let address = match &name[..] {
            "mu" | "ms" if self.eat("(") => Some(self.address(true)?),
            "ms" => return Err(self.unexpected("a label in brackets, as in `@ms(1)`")),
            "mu" | "marcs" | "min" | "mout" | "minst" | "mseq" | "masynch" => None,
            _ => {
                self.skip_statement();
                return Ok(Action::Setting { name, items: Vec::new() });
            }
        };
        if address.is_some() {
            self.expect(")")?;
        }
        let adds = self.eat("+=");
        if !adds && !self.eat("=") {
            return Err(self.unexpected("`=` or `+=`"));
        }
        match address {
            Some(address) if name == "ms" => {
                return Ok(Action::Contents { address, adds, objects: self.multiset()? });
            }
            parent if parent.is_some() || (name == "mu" && self.at_membrane()) => {
                let mut membranes = vec![self.membrane()?];
                while self.at_membrane() {
                    membranes.push(self.membrane()?);
                }
                return Ok(Action::Structure { parent, adds, membranes });
            }
            _ => {}
        }
        let is_numeric = matches!(&name[..], "minst" | "mseq" | "masynch");
        let one =
            |parser: &mut Self| if is_numeric { parser.formula().map(Label::Number) } else { parser.label() };
        let mut items = Vec::new();
        while items.is_empty() || self.eat(",") {
            let is_tuple = matches!(&name[..], "marcs" | "minst") && self.eat("(");
            items.push(if is_tuple { self.list(")", one)? } else { vec![one(self)?] });
        }
        Ok(Action::Setting { name, items })
    }

    /// The end of a statement: its ranges and its semicolon, which a block can do without.
    fn ranges(&mut self, action: Action<'s>, start: usize) -> Parsed<Statement<'s>> {
        let mut statement = Statement::once(action, self.since(start));
        let mut goes_on = self.eat(":");
        while goes_on {
            let start = self.peek().start;
            let low = self.bound()?;
            if self.eat("<>") || self.eat("!=") {
                statement.exclusions.push([low, self.bound()?]);
            } else {
                let low = (low, self.is_strict()?);
                let variable = self.word("the range's variable")?;
                let high: (bool, Formula) = (self.is_strict()?, self.bound()?);
                statement.ranges.push(Range {
                    variable,
                    span: self.since(start),
                    bounds: [low, (high.1, high.0)],
                });
            }
            goes_on = self.eat(",");
        }
        statement.ranges.reverse();
        if statement.ranges.len() > MAX_NESTING {
            let message = format!("this has more ranges than the limit of {MAX_NESTING}");
            return Err(Diagnostic::error(message).at(statement.span));
        }
        if self.eat(";") || matches!(statement.action, Action::Block(_)) {
            return Ok(statement);
        }
        let end = self.since(start).end;
        Err(self.unexpected("`;`").label((end - 1..end).into(), "the statement seems to end here"))
    }

    fn is_strict(&mut self) -> Parsed<bool> {
        if self.eat("<=") || self.eat("=<") {
            return Ok(false);
        }
        if self.eat("<") { Ok(true) } else { Err(self.unexpected("a range, as in `1 <= i <= n`")) }
    }

    /// Skips to the statement's semicolon.
    fn skip_statement(&mut self) {
        while self.peek().kind != Kind::End && self.peek().text != ";" {
            self.at += 1;
        }
    }

    /// The token after the braces that open at `opening`.
    pub(super) fn after_braces(&self, opening: usize) -> Option<usize> {
        let mut depth = 0;
        let length = self.tokens[opening..].iter().position(|token| {
            depth += i32::from(token.text == "{") - i32::from(token.text == "}");
            depth <= 0
        })?;
        (self.tokens[opening].text == "{").then_some(opening + length + 1)
    }
}

/// Moving through the tokens.
impl<'s> Parser<'_, 's> {
    pub(super) fn peek(&self) -> Token<'s> {
        self.tokens[self.at]
    }

    pub(super) fn ahead(&self, distance: usize) -> Token<'s> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub(super) fn next(&mut self) -> Token<'s> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens[self.at].text == text;
        self.at += usize::from(found);
        found
    }

    /// Consumes a keyword. It must be followed by a word, so that an object may have a keyword's name.
    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.peek().text.eq_ignore_ascii_case(keyword) && self.ahead(1).kind == Kind::Word;
        self.at += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub(super) fn word(&mut self, wanted: &str) -> Parsed<Name> {
        if self.peek().kind != Kind::Word {
            return Err(self.unexpected(wanted));
        }
        let word = self.next().text;
        Ok(self.names.word(word))
    }

    /// Items between commas, up to and with `closing`.
    pub(super) fn list<T>(&mut self, closing: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{closing}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this nests deeper than the limit of {MAX_NESTING}");
            return Err(Diagnostic::error(message).at(self.peek().span()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// From `start` to the end of the last token read.
    pub(super) fn since(&self, start: usize) -> Span {
        (start..self.tokens[self.at.saturating_sub(1)].span().end.max(start)).into()
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the file ends".to_owned(),
            _ => format!("found `{}`", token.text.chars().take(40).collect::<String>()),
        };
        Diagnostic::error(format!("expected {wanted}, but {found}")).at(token.span())
    }
}
