//! Parses infix formulas, both those that users type and those of BioNetGen's files. The caller says what names mean.

pub mod draws;
mod functions;
pub mod measures;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use super::xml::MAX_DEPTH;
use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::model::expr::{Expr, Op};
use text::outermost;
pub use text::{Text, split};

pub type Parsed = Result<Expr, Diagnostic>;

pub(super) const COMPARISON: u8 = 3;
pub(super) const POWER: u8 = 6;
const OPERATORS: [(&str, Op, u8); 18] = [
    ("||", Op::Or, 1),
    ("or", Op::Or, 1),
    ("&&", Op::And, 2),
    ("and", Op::And, 2),
    ("==", Op::Eq, COMPARISON),
    ("!=", Op::Ne, COMPARISON),
    ("~=", Op::Ne, COMPARISON),
    ("<=", Op::Le, COMPARISON),
    (">=", Op::Ge, COMPARISON),
    ("<", Op::Lt, COMPARISON),
    (">", Op::Gt, COMPARISON),
    ("+", Op::Add, 4),
    ("-", Op::Sub, 4),
    ("**", Op::Pow, POWER),
    ("^", Op::Pow, POWER),
    ("*", Op::Mul, 5),
    ("/", Op::Div, 5),
    ("%", Op::Rem, 5),
];

/// The operators and the built-in functions of a language of formulas.
pub struct Grammar {
    /// Each binary operator with its precedence. An operator comes before those that it starts with.
    pub operators: &'static [(&'static str, Op, u8)],
    /// Whether `a^b^c` is `a^(b^c)` and `a < b < c` is `(a < b) < c`. Otherwise both are refused.
    pub groups_chains: bool,
    /// Refuses a name that is not a function. It is given the vocabulary's functions, for near misses.
    pub check_function: fn(Text, &[&str]) -> Result<(), Diagnostic>,
    pub call: fn(Text, Vec<Expr>) -> Parsed,
}

/// The grammar of BioNetGen's files.
pub const BIONETGEN: Grammar = Grammar {
    operators: &OPERATORS,
    groups_chains: false,
    check_function: functions::check_name,
    call: functions::call,
};

/// The grammar of the formulas that users type. It also refuses what looks like a measure but would not be one.
pub const TYPED: Grammar =
    Grammar { check_function: measures::check_name, call: measures::call, ..BIONETGEN };

/// The names that a formula may use.
pub trait Vocabulary {
    /// What a name stands for. One that was in double quotes comes without them.
    fn value(&mut self, name: Text) -> Parsed;

    /// The functions that are offered to [`Vocabulary::call`].
    fn functions(&self) -> &[&str] {
        &[]
    }

    /// A call of one of [`Vocabulary::functions`], with its arguments not yet parsed. None leaves the call to the
    /// built-in function of that name.
    fn call(&mut self, _name: Text, _arguments: &[Text]) -> Option<Parsed> {
        None
    }

    /// The length of the name that `text` starts with, or 0.
    fn name_length(&self, text: &str) -> usize {
        selector_length(text)
    }

    fn grammar(&self) -> &'static Grammar {
        &TYPED
    }
}

/// Parses all of `text`.
pub fn formula(text: Text, vocabulary: &mut dyn Vocabulary) -> Parsed {
    let mut parser = Parser { rest: text, grammar: vocabulary.grammar(), vocabulary };
    let expr = parser.chain(0, 0)?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(parser.stray("an operator")) }
}

/// Reads what was typed for a marked option. A fault is a wrong command line, and is shown at its place in that text.
pub fn option<T>(option: &str, typed: &str, read: impl FnOnce(Text) -> Result<T, Diagnostic>) -> Result<T> {
    // A vocabulary's functions parse their own arguments, so the depth of their calls is limited here.
    let mut depth = 0usize;
    let too_deep = typed.find(|c| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth > MAX_DEPTH
    });
    too_deep
        .map_or_else(|| read(Text::new(typed, 0)), |at| Err(nests_too_deeply((at..at + 1).into())))
        .map_err(|fault| fault.within(&Arc::new(Source::new(option.to_owned(), typed.to_owned()))).misuse())
}

/// The meaning of a name that is not among the `known` names of a model: a constant of mathematics, or an error.
pub fn unknown<S: AsRef<str>>(name: Text, known: impl IntoIterator<Item = S>) -> Parsed {
    match name.text {
        "pi" => Ok(Expr::Number(std::f64::consts::PI)),
        "nan" => Ok(Expr::Number(f64::NAN)),
        text => {
            Err(Diagnostic::error(format!("the model has no `{text}`")).at(name.span()).suggest(text, known))
        }
    }
}

fn nests_too_deeply(span: Span) -> Diagnostic {
    Diagnostic::error(format!("this formula nests deeper than the limit of {MAX_DEPTH}")).at(span)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The length of a selector of any family, such as `[S]`, `r1.k`, `cell.v[2]` or `X{1,8..20}@*@101`.
fn selector_length(text: &str) -> usize {
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '[') {
        return 0;
    }
    let mut rest = text;
    loop {
        let part = match rest.chars().next() {
            Some('[' | '{') => closing(&rest[1..]).map_or(rest.len(), |at| at + 2),
            Some('@') if rest.starts_with("@*") => 2,
            Some('.' | '@') if rest[1..].starts_with(is_in_word) => 1,
            Some(c) if is_in_word(c) => c.len_utf8(),
            _ => return text.len() - rest.len(),
        };
        rest = &rest[part..];
    }
}

/// The offset of the bracket that closes one which was opened just before `text`.
fn closing(text: &str) -> Option<usize> {
    outermost(text).find(|found| matches!(found.1, ')' | ']' | '}')).map(|found| found.0)
}

struct Parser<'a, 'v> {
    rest: Text<'a>,
    grammar: &'static Grammar,
    vocabulary: &'v mut dyn Vocabulary,
}

impl Parser<'_, '_> {
    /// The error for what follows a whole operand in place of `what`.
    fn stray(&self, what: &str) -> Diagnostic {
        let error = self.rest.expected(what);
        match self.rest.text.chars().next() {
            Some('=') => error.help("write `==` to compare two values"),
            Some('&' | '|') => error.help("join conditions with `&&` or `||`"),
            _ => error,
        }
    }

    fn operator(&self) -> Option<(&'static str, Op, u8)> {
        self.grammar.operators.iter().copied().find(|(sign, ..)| {
            let after = self.rest.text.strip_prefix(sign);
            after.is_some_and(|after| !(sign.starts_with(is_in_word) && after.starts_with(is_in_word)))
        })
    }

    /// Operands joined by operators of at least the precedence `minimum`.
    fn chain(&mut self, minimum: u8, mut depth: usize) -> Parsed {
        let is_order = |op| matches!(op, Op::Lt | Op::Le | Op::Gt | Op::Ge);
        let (mut left, mut last) = (self.operand(depth)?, None);
        while let Some((sign, op, precedence)) = self.operator().filter(|entry| entry.2 >= minimum) {
            let span = self.rest.take(sign.len()).span();
            if is_order(op) && last.is_some_and(is_order) && !self.grammar.groups_chains {
                let error = Diagnostic::error("comparisons cannot be chained").at(span);
                return Err(error.help("write `a < b && b < c`"));
            }
            let is_repeated = last.replace(op) == Some(op);
            if is_repeated && op == Op::Pow {
                let error = Diagnostic::error("a power of a power needs brackets").at(span);
                return Err(error.help("write `(a^b)^c` or `a^(b^c)`"));
            }
            let is_associative = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or);
            depth += usize::from(!(is_repeated && is_associative));
            let groups_rightwards = op == Op::Pow && self.grammar.groups_chains;
            let right = self.chain(precedence + u8::from(!groups_rightwards), depth)?;
            left = if is_associative { Expr::fold(op, [left, right]) } else { Expr::binary(op, left, right) };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return Err(nests_too_deeply(self.rest.take(0).span()));
        }
        for (sign, op) in [("-", Some(Op::Neg)), ("!", Some(Op::Not)), ("+", None)] {
            if self.rest.eat(sign) {
                let operand = self.chain(POWER, depth + 1)?;
                return Ok(op.into_iter().fold(operand, |operand, op| Expr::unary(op, operand)));
            }
        }
        if self.rest.eat("(") {
            let inner = self.chain(0, depth + 1)?;
            return if self.rest.eat(")") { Ok(inner) } else { Err(self.stray("`)`")) };
        }
        if self.rest.eat("\"") {
            let name = self.rest.take_while(|c| c != '"');
            return if self.rest.eat("\"") { self.vocabulary.value(name) } else { Err(self.stray("`\"`")) };
        }
        let name = self.rest.take(self.vocabulary.name_length(self.rest.text));
        if name.is_empty() {
            self.number()
        } else if self.rest.eat("(") {
            self.call(name, depth + 1)
        } else {
            self.vocabulary.value(name)
        }
    }

    /// A call, after its opening bracket. With no arguments it is the value of its name, as BioNetGen writes functions.
    fn call(&mut self, name: Text, depth: usize) -> Parsed {
        let end = self.vocabulary.functions().contains(&name.text).then(|| closing(self.rest.text));
        if let Some(end) = end {
            let mut after = self.rest;
            let inside = after.take(end.unwrap_or(after.text.len()));
            if !after.eat(")") {
                return Err(after.expected("`)`"));
            }
            let arguments = Text::new(inside.text, inside.span().start).list();
            if let Some(own) = self.vocabulary.call(name, if inside.is_empty() { &[] } else { &arguments }) {
                self.rest = after;
                return own;
            }
        }
        if !self.rest.text.starts_with(')') {
            (self.grammar.check_function)(name, self.vocabulary.functions())?;
        }
        let mut arguments = Vec::new();
        while !self.rest.eat(")") {
            if !arguments.is_empty() && !self.rest.eat(",") {
                return Err(self.stray("`,` or `)`"));
            }
            arguments.push(self.chain(0, depth)?);
        }
        match arguments.is_empty() {
            true => self.vocabulary.value(name),
            false => (self.grammar.call)(name, arguments),
        }
    }

    fn number(&mut self) -> Parsed {
        let bytes = self.rest.text.as_bytes();
        let is_part = |&at: &usize| match bytes[at] {
            b'+' | b'-' => at > 0 && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            byte => byte.is_ascii_digit() || b".eE".contains(&byte),
        };
        let length = (0..bytes.len()).take_while(is_part).count();
        let value =
            self.rest.text[..length].parse().map_err(|_| self.rest.expected("a number, a name or `(`"))?;
        let span = self.rest.take(length).span();
        match value {
            f64::INFINITY => Err(Diagnostic::error("this number is too large").at(span)),
            _ => Ok(Expr::Number(value)),
        }
    }
}
