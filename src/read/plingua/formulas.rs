//! Tokens to formulas.

use super::Dialect;
use super::arithmetic::{Number, Operator, Unary, Value};
use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser};
use super::syntax::{Form, Formula, Reference};
use crate::diagnostic::Diagnostic;
use crate::model::expr::Function;

/// The precedence of operators, from the lowest, as in C. As a power, `^` has the highest.
const OR: u8 = 0;
const AND: u8 = 1;
const BIT_OR: u8 = 2;
const XOR: u8 = 3;
const BIT_AND: u8 = 4;
const EQUALITY: u8 = 5;
const ORDER: u8 = 6;
const SHIFT: u8 = 7;
const SUM: u8 = 8;
const PRODUCT: u8 = 9;
const POWER: u8 = 10;

/// The operator with this sign, and its precedence. `^` is an exclusive or.
fn binary_operator(sign: &str) -> Option<(Operator, u8)> {
    Some(match sign {
        "+" => (Operator::Add, SUM),
        "-" => (Operator::Subtract, SUM),
        "*" => (Operator::Multiply, PRODUCT),
        "/" => (Operator::Divide, PRODUCT),
        "%" => (Operator::Remainder, PRODUCT),
        "<<" => (Operator::ShiftLeft, SHIFT),
        ">>" => (Operator::ShiftRight, SHIFT),
        "<" => (Operator::Less, ORDER),
        "<=" | "=<" => (Operator::AtMost, ORDER),
        ">" => (Operator::Greater, ORDER),
        ">=" | "=>" => (Operator::AtLeast, ORDER),
        "==" => (Operator::Equal, EQUALITY),
        "!=" | "<>" => (Operator::Unequal, EQUALITY),
        "&" => (Operator::BitAnd, BIT_AND),
        "^" => (Operator::Xor, XOR),
        "|" => (Operator::BitOr, BIT_OR),
        "&&" => (Operator::And, AND),
        "||" => (Operator::Or, OR),
        _ => return None,
    })
}

/// The operator of an assignment such as `*=`, from the sign before the `=`.
pub(super) fn compound_operator(sign: &str) -> Option<Operator> {
    binary_operator(sign).filter(|found| !is_logical(found.1)).map(|found| found.0)
}

/// Whether the operators of this precedence give a truth value.
fn is_logical(rank: u8) -> bool {
    matches!(rank, OR | AND | EQUALITY | ORDER)
}

impl Parser<'_, '_> {
    pub(super) fn formula(&mut self) -> Parsed<Formula> {
        self.with_both_carets(|parser| parser.chain(OR, false))
    }

    /// A formula in a list of ranges, which ends before a comparison.
    pub(super) fn bound(&mut self) -> Parsed<Formula> {
        self.with_both_carets(|parser| parser.chain(OR, true))
    }

    /// What follows the `*` of a multiplicity.
    pub(super) fn copies(&mut self) -> Parsed<Formula> {
        self.with_both_carets(Self::atom)
    }

    pub(super) fn reference(&mut self, wanted: &str) -> Parsed<Reference> {
        let start = self.peek().start;
        let word = self.word(wanted)?;
        let indexes = if self.eat("{") { self.list("}", Self::formula)? } else { Vec::new() };
        Ok(Reference { word, indexes, span: self.since(start) })
    }

    /// Parses a formula. If it has a `^`, parses it again with `^` as an exclusive or, and keeps both readings.
    fn with_both_carets(&mut self, parse: impl Fn(&mut Self) -> Parsed<Formula>) -> Parsed<Formula> {
        if self.caret_is_xor.is_some() {
            return parse(self);
        }
        let first = self.at;
        self.caret_is_xor = Some(false);
        let mut formula = parse(self)?;
        if self.tokens[first..self.at].iter().any(|token| token.text == "^") {
            (self.at, self.caret_is_xor) = (first, Some(true));
            formula = Formula { span: formula.span, form: Form::Caret(Box::new([formula, parse(self)?])) };
        }
        self.caret_is_xor = None;
        Ok(formula)
    }

    /// Operands joined by operators of rank `least` or tighter.
    fn chain(&mut self, least: u8, is_bound: bool) -> Parsed<Formula> {
        let start = self.peek().start;
        let mut formula = self.atom()?;
        while let Some((_, rank)) = self.operator(is_bound).filter(|found| found.1 >= least) {
            self.seen[Dialect::Pl5 as usize] |= rank < SUM && rank != XOR;
            let mut rest = Vec::new();
            while let Some((operator, _)) = self.operator(is_bound).filter(|found| found.1 == rank) {
                self.at += 1;
                rest.push((operator, self.chain(rank + 1, is_bound)?));
            }
            formula = Formula { form: Form::Chain(Box::new(formula), rest), span: self.since(start) };
        }
        Ok(formula)
    }

    fn operator(&self, is_bound: bool) -> Option<(Operator, u8)> {
        match self.peek().text {
            "^" if self.caret_is_xor != Some(true) => Some((Operator::Power, POWER)),
            sign => binary_operator(sign).filter(|found| !(is_bound && is_logical(found.1))),
        }
    }

    fn atom(&mut self) -> Parsed<Formula> {
        let start = self.peek().start;
        let form = self.nested(Self::form)?;
        Ok(Formula { form, span: self.since(start) })
    }

    fn form(&mut self) -> Parsed<Form> {
        let token = self.peek();
        let (unary, tokens, dialect) = match (token.kind, token.text) {
            (Kind::Number, text) => {
                self.at += 1;
                let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Number::Real);
                let is_whole = text.bytes().all(|byte| byte.is_ascii_digit());
                let number = if is_whole { text.parse().ok().map(Number::Whole) } else { real() };
                let too_large = || Diagnostic::error("this number does not fit 64 bits").at(token.span());
                return Ok(Form::Literal(Value::of(number.ok_or_else(too_large)?)));
            }
            (Kind::Word, _) if self.ahead(1).text == "(" => return self.call(),
            (_, "system") if (self.ahead(1).text, self.ahead(3).text) == ("::", "(") => {
                self.at += 2;
                return self.call();
            }
            (_, truth @ ("true" | "false")) if self.ahead(1).text != "{" => {
                self.at += 1;
                return Ok(Form::Literal(Value::of(Number::Whole((truth == "true").into()))));
            }
            (Kind::Word, _) => return self.reference("a variable").map(Form::Variable),
            (Kind::Directive, text) => match &text.to_ascii_lowercase()[..] {
                "@ceil" => (Unary::Call(Function::Ceil), 1, Some(Dialect::Pl4)),
                "@floor" => (Unary::Call(Function::Floor), 1, Some(Dialect::Pl4)),
                "@log" => (Unary::Log2, 1, Some(Dialect::Pl4)),
                "@max0" => (Unary::AtLeastZero, 1, Some(Dialect::Pl4)),
                _ => return Err(self.unexpected("`@ceil`, `@floor`, `@log` or `@max0`")),
            },
            (_, "-") => (Unary::Negate, 1, None),
            (_, "!") => (Unary::Not, 1, Some(Dialect::Pl5)),
            (_, "~") => (Unary::BitNot, 1, Some(Dialect::Pl5)),
            (_, "+") => return self.expect("+").and_then(|()| Ok(self.atom()?.form)),
            (_, "(") => match (self.ahead(1).text, self.ahead(2).text) {
                ("double_t", ")") => (Unary::ToReal, 3, Some(Dialect::Pl5)),
                ("int_t" | "long_t", ")") => (Unary::ToWhole, 3, Some(Dialect::Pl5)),
                _ => {
                    self.at += 1;
                    let inner = self.formula()?;
                    return self.expect(")").map(|()| inner.form);
                }
            },
            _ => return Err(self.unexpected("a number, a variable or `(`")),
        };
        self.at += tokens;
        if let Some(dialect) = dialect {
            self.seen[dialect as usize] = true;
        }
        Ok(Form::Unary(unary, Box::new(self.atom()?)))
    }

    fn call(&mut self) -> Parsed<Form> {
        let name = self.next();
        self.seen[Dialect::Pl5 as usize] = true;
        let is_definition = |pair: &[Token]| pair[0].text == "def" && pair[1].text == name.text;
        let is_built_in = function(name.text).is_some() || OTHER_FUNCTIONS.contains(&name.text);
        if !is_built_in && self.tokens.windows(2).any(is_definition) {
            let error = Diagnostic::error("a formula that calls a module is not supported").at(name.span());
            return Err(error.help("a module can leave its result in a global variable"));
        }
        self.expect("(")?;
        let first = Box::new(self.formula()?);
        let form = match name.text {
            "pow" => {
                self.expect(",")?;
                Form::Chain(first, vec![(Operator::RealPower, self.formula()?)])
            }
            "random" => Form::Random(first),
            "round" => Form::Unary(Unary::Round, first),
            "log2" => Form::Unary(Unary::Log2, first),
            other if let Some(function) = function(other) => Form::Unary(Unary::Call(function), first),
            other => {
                return Err(Diagnostic::error(format!("there is no function `{other}`"))
                    .at(name.span())
                    .suggest(other, FUNCTIONS.map(|entry| entry.0).iter().chain(&OTHER_FUNCTIONS)));
            }
        };
        self.expect(")").map(|()| form)
    }
}

const OTHER_FUNCTIONS: [&str; 4] = ["pow", "random", "round", "log2"];

/// The functions of one number, by their names in C.
pub const FUNCTIONS: [(&str, Function); 16] = {
    use Function::*;
    [
        ("abs", Abs),
        ("ceil", Ceil),
        ("floor", Floor),
        ("sqrt", Sqrt),
        ("exp", Exp),
        ("log", Ln),
        ("log10", Log10),
        ("sin", Sin),
        ("cos", Cos),
        ("tan", Tan),
        ("asin", Asin),
        ("acos", Acos),
        ("atan", Atan),
        ("sinh", Sinh),
        ("cosh", Cosh),
        ("tanh", Tanh),
    ]
};

pub fn function(name: &str) -> Option<Function> {
    FUNCTIONS.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
