//! The formulas of PDP XML: C's arithmetic and comparisons, `^` for a power, and `if(c, a, b)`.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Span};
use crate::model::expr::{Expr, Op};
use crate::read::plingua::formulas::{FUNCTIONS, function};
use crate::read::plingua::lexer::{Kind, Token, lex};

/// The limit on a formula's tokens, which also bounds how deeply it nests.
const MAX_TOKENS: usize = 2000;

type Parsed = Result<Expr, Diagnostic>;

/// Mistakes are shown at `place`.
pub fn parse(text: &str, place: Span, parameters: &FxHashMap<String, Expr>) -> Parsed {
    let fault = |what: &str| Diagnostic::error("cannot read this formula").label(place, what);
    let tokens = lex(text, 0).map_err(|error| fault(&error.message))?.tokens;
    if tokens.len() > MAX_TOKENS {
        return Err(fault(&format!("it has more than the limit of {MAX_TOKENS} parts")));
    }
    let mut parser = Parser { tokens: &tokens, place, parameters };
    let formula = parser.binary(0)?;
    if parser.tokens[0].kind == Kind::End { Ok(formula) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    /// The tokens not yet read. The last marks the end, and is never consumed.
    tokens: &'a [Token<'a>],
    place: Span,
    parameters: &'a FxHashMap<String, Expr>,
}

const POWER: u8 = 5;

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens[0].text == text;
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.tokens[0] {
            Token { kind: Kind::End, .. } => "at its end".to_owned(),
            Token { text, .. } => format!("in place of `{text}`"),
        };
        Diagnostic::error("cannot read this formula").label(self.place, format!("expected {what} {found}"))
    }

    /// Operators of rank `least` or tighter. A power groups from the right.
    fn binary(&mut self, least: u8) -> Parsed {
        let mut left = self.operand()?;
        loop {
            let (op, rank) = match self.tokens[0].text {
                "||" => (Op::Or, 0),
                "&&" => (Op::And, 1),
                "==" => (Op::Eq, 2),
                "!=" => (Op::Ne, 2),
                ">=" => (Op::Ge, 2),
                ">" => (Op::Gt, 2),
                "<=" => (Op::Le, 2),
                "<" => (Op::Lt, 2),
                "+" => (Op::Add, 3),
                "-" => (Op::Sub, 3),
                "*" => (Op::Mul, 4),
                "/" => (Op::Div, 4),
                "%" => (Op::Rem, 4),
                "^" => (Op::Pow, POWER),
                _ => return Ok(left),
            };
            if rank < least {
                return Ok(left);
            }
            self.tokens = &self.tokens[1..];
            left = Expr::binary(op, left, self.binary((rank + 1).min(POWER))?);
        }
    }

    fn operand(&mut self) -> Parsed {
        let Token { kind, text, .. } = self.tokens[0];
        if self.eat("-") {
            return Ok(-self.binary(POWER)?);
        } else if self.eat("+") {
            return self.binary(POWER);
        } else if self.eat("(") {
            let inner = self.binary(0)?;
            return if self.eat(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        } else if !matches!(kind, Kind::Number | Kind::Word) {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.tokens = &self.tokens[1..];
        if kind == Kind::Number {
            return text.parse().map(Expr::Number).map_err(|_| self.expected("a number"));
        } else if self.eat("(") {
            return self.call(text);
        }
        let fixed = [("t", Expr::Time), ("pi", Expr::Number(std::f64::consts::PI))];
        self.parameters
            .get(text)
            .cloned()
            .or(fixed.into_iter().find(|entry| entry.0 == text).map(|entry| entry.1))
            .ok_or_else(|| {
                Diagnostic::error(format!("there is no parameter `{text}`"))
                    .at(self.place)
                    .suggest(text, self.parameters.keys())
                    .help("a formula can use the model's <parameter>s, `pi`, and `t` for the step")
            })
    }

    fn call(&mut self, name: &str) -> Parsed {
        let mut arguments = vec![self.binary(0)?];
        while !self.eat(")") {
            if !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.binary(0)?);
        }
        let op = match (name, arguments.len()) {
            ("if", 3) => Op::If,
            ("min", 2) => Op::Min,
            ("max", 2) => Op::Max,
            ("pow", 2) => Op::Pow,
            (name, 1) if let Some(function) = function(name) => Op::Call(function),
            (name, count) => {
                let arguments = crate::diagnostic::count(count, "argument");
                return Err(Diagnostic::error(format!("there is no function `{name}` of {arguments}"))
                    .at(self.place)
                    .suggest(name, FUNCTIONS.map(|entry| entry.0).iter().chain(&["min", "max", "pow"])));
            }
        };
        Ok(Expr::Apply(op, arguments))
    }
}
