//! Tokens to PL5's statements in the manner of C: conditions, loops and compound assignments.

use super::Dialect;
use super::arithmetic::{Number, Operator, Value};
use super::formulas::compound_operator;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::syntax::{Action, Form, Formula, Statement};
use crate::diagnostic::{Diagnostic, Span};

impl<'s> Parser<'_, 's> {
    /// Parses an `if`, a `while`, a `do` or a `for`, if one starts here. Objects may have those names too.
    pub(super) fn control(&mut self) -> Parsed<Option<Statement<'s>>> {
        let word = self.peek();
        let is_followed_by_while = |end: usize| self.tokens[end].text == "while";
        let parse = match (word.text, self.ahead(1).text) {
            ("if", "(") => Self::branch,
            ("while", "(") => Self::while_loop,
            ("for", "(") => Self::for_loop,
            ("do", "{") if self.after_braces(self.at + 1).is_some_and(is_followed_by_while) => Self::do_loop,
            ("return", _) if !self.has_arrow() && !self.is_assignment() => {
                let error = Diagnostic::error("`return` is not supported").at(word.span());
                return Err(error.help("a module can leave its result in a global variable"));
            }
            _ => return Ok(None),
        };
        self.at += 1;
        self.seen[Dialect::Pl5 as usize] = true;
        Ok(Some(Statement::once(parse(self)?, word.span())))
    }

    fn has_arrow(&self) -> bool {
        let mut statement = self.tokens[self.at..].iter().take_while(|token| token.text != ";");
        statement.any(|token| matches!(token.text, "-->" | "->"))
    }

    fn condition(&mut self) -> Parsed<Formula> {
        self.expect("(")?;
        let condition = self.formula()?;
        self.expect(")").map(|()| condition)
    }

    fn body(&mut self) -> Parsed<Vec<Statement<'s>>> {
        Ok(vec![self.nested(Self::statement)?])
    }

    fn branch(&mut self) -> Parsed<Action<'s>> {
        let (condition, then) = (self.condition()?, self.body()?);
        let otherwise = if self.eat("else") { self.body()? } else { Vec::new() };
        Ok(Action::Branch { condition, then, otherwise })
    }

    fn while_loop(&mut self) -> Parsed<Action<'s>> {
        Ok(Action::Loop { condition: self.condition()?, body: self.body()?, runs_once: false })
    }

    fn do_loop(&mut self) -> Parsed<Action<'s>> {
        let body = self.body()?;
        self.expect("while")?;
        let condition = self.condition()?;
        self.expect(";").map(|()| Action::Loop { condition, body, runs_once: true })
    }

    fn for_loop(&mut self) -> Parsed<Action<'s>> {
        self.expect("(")?;
        self.keyword("let");
        let first = self.assignment_before(";")?;
        let condition = self.formula()?;
        self.expect(";")?;
        let (next, mut body) = (self.assignment_before(")")?, self.body()?);
        body.push(next);
        let span = condition.span;
        Ok(Action::Block(vec![
            first,
            Statement::once(Action::Loop { condition, body, runs_once: false }, span),
        ]))
    }

    fn assignment_before(&mut self, closing: &str) -> Parsed<Statement<'s>> {
        let start = self.peek().start;
        let statement = Statement::once(self.assignment()?, self.since(start));
        self.expect(closing).map(|()| statement)
    }

    pub(super) fn is_assignment(&self) -> bool {
        let next = if self.ahead(1).text == "{" { self.after_braces(self.at + 1) } else { Some(self.at + 1) };
        let assigns = |next: usize| self.tokens[next].text == "=" || self.update_at(next).is_some();
        self.peek().kind == Kind::Word && next.is_some_and(assigns)
    }

    /// If an update such as `+=`, `*=` or `++` starts at a token, gives its operator, its number of tokens, and
    /// whether an operand follows.
    fn update_at(&self, at: usize) -> Option<(Operator, usize, bool)> {
        match (self.tokens.get(at)?.text, self.tokens.get(at + 1)?.text) {
            ("+=", _) => Some((Operator::Add, 1, true)),
            ("+", "+") => Some((Operator::Add, 2, false)),
            ("-", "-") => Some((Operator::Subtract, 2, false)),
            (sign, "=") => Some((compound_operator(sign)?, 2, true)),
            _ => None,
        }
    }

    pub(super) fn assignment(&mut self) -> Parsed<Action<'s>> {
        let start = self.peek().start;
        let variable = self.reference("a variable")?;
        let Some((operator, tokens, has_operand)) = self.update_at(self.at) else {
            self.expect("=")?;
            return Ok(Action::Assign(variable, self.formula()?));
        };
        self.at += tokens;
        self.seen[Dialect::Pl5 as usize] = true;
        let one = |span: Span| Formula { form: Form::Literal(Value::of(Number::Whole(1))), span };
        let operand = if has_operand { self.formula()? } else { one(variable.span) };
        let before = Formula { span: variable.span, form: Form::Variable(variable.clone()) };
        let form = Form::Chain(Box::new(before), vec![(operator, operand)]);
        Ok(Action::Assign(variable, Formula { form, span: self.since(start) }))
    }
}
