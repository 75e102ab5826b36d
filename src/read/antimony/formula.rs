//! Parses formulas, with the precedence and the built-in functions that libAntimony gives them.

use super::syntax::{Formula, Name, Term};
use super::tokens::{Class, Cursor};
use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::read::xml::MAX_DEPTH;

type Parsed = Result<Formula, Diagnostic>;

/// How deep a formula may nest. One level may become two elements of MathML.
const MAX_HEIGHT: usize = MAX_DEPTH / 2 - 100;
/// The most terms of a formula that is written out more than once, as `b` is in `a < b <= c` and in `a % b`.
const MAX_SHARED_TERMS: usize = 100;

const LOGIC: u8 = 1;
const COMPARISON: u8 = 2;
const POWER: u8 = 5;
/// Each binary operator, its name in MathML, and its precedence.
const OPERATORS: [(&str, &str, u8); 17] = [
    ("&&", "and", LOGIC),
    ("and", "and", LOGIC),
    ("||", "or", LOGIC),
    ("or", "or", LOGIC),
    ("==", "eq", COMPARISON),
    ("!=", "neq", COMPARISON),
    ("<>", "neq", COMPARISON),
    ("<", "lt", COMPARISON),
    ("<=", "leq", COMPARISON),
    (">", "gt", COMPARISON),
    (">=", "geq", COMPARISON),
    ("+", "plus", 3),
    ("-", "minus", 3),
    ("*", "times", 4),
    ("/", "divide", 4),
    ("%", "rem", 4),
    ("^", "power", POWER),
];

/// The built-in functions, by their names in MathML.
const FUNCTIONS: &str = "abs and arccos arccosh arccot arccoth arccsc arccsch arcsec arcsech arcsin arcsinh arctan \
    arctanh ceiling cos cosh cot coth csc csch delay divide eq exp factorial floor geq gt implies leq ln log lt max min minus \
    neq not or piecewise plus power quotient rateOf rem root sec sech sin sinh tan tanh times xor distrib/bernoulli \
    distrib/binomial distrib/cauchy distrib/chisquare distrib/exponential distrib/gamma distrib/laplace distrib/lognormal \
    distrib/normal distrib/poisson distrib/rayleigh distrib/uniform";

/// The words that may follow a number without being its unit.
const AFTER_FORMULAS: [&str; 7] = ["after", "and", "end", "has", "in", "is", "or"];

/// The name in MathML of the constant that `name` is reserved for.
pub fn constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "time" => "time",
        "pi" => "pi",
        "avogadro" => "avogadro",
        "exponentiale" => "exponentiale",
        "true" | "True" | "TRUE" => "true",
        "false" | "False" | "FALSE" => "false",
        "inf" | "INF" | "infinity" => "infinity",
        "nan" | "NaN" | "NAN" | "notanumber" => "notanumber",
        _ => return None,
    })
}

/// The names of the built-in functions, for near misses.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS
        .split(' ')
        .map(|name| name.trim_start_matches("distrib/"))
        .chain(["ceil", "log10", "pow", "sqrt"])
}

/// The name in MathML of a built-in function.
pub fn built_in(name: &str) -> Option<&'static str> {
    let name = match name {
        "ceil" => "ceiling",
        "log10" => "log",
        "pow" | "sqr" => "power",
        "sqrt" => "root",
        "truncatedNormal" => "normal",
        other => other,
    };
    FUNCTIONS.split(' ').find(|known| {
        let is_short_form =
            known.strip_prefix("arc").is_some_and(|rest| name.strip_prefix('a') == Some(rest));
        known.trim_start_matches("distrib/") == name || is_short_form
    })
}

pub fn parse(cursor: &mut Cursor, findings: &mut Findings) -> Parsed {
    Parser { cursor, findings }.chain(LOGIC, 0)
}

pub fn number(cursor: &mut Cursor) -> Result<f64, Diagnostic> {
    let token = cursor.expect_class(Class::Number, "a number")?;
    let value = token.text.parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| Diagnostic::error("this number is too large").at(token.span))
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("this formula nests deeper than the limit of {MAX_HEIGHT}")).at(span)
}

struct Parser<'p, 'a> {
    cursor: &'p mut Cursor<'a>,
    findings: &'p mut Findings,
}

impl Parser<'_, '_> {
    /// Operands joined by operators of at least the precedence `minimum`.
    fn chain(&mut self, minimum: u8, depth: usize) -> Parsed {
        let first = self.cursor.peek().span;
        let (mut left, mut last) = (self.operand(depth)?, None);
        // The right side of the last comparison, which is also the left side of a comparison that follows it.
        let mut shared = None;
        loop {
            let sign = self.cursor.peek();
            let found = OPERATORS.iter().find(|entry| entry.0 == sign.text && entry.2 >= minimum);
            let Some(&(_, name, precedence)) = found else { return Ok(left) };
            self.cursor.take();
            let right = self.chain(precedence + u8::from(precedence != POWER), depth + 1)?;
            let span = self.cursor.since(first);
            if last == Some("or") && name == "and" {
                let warning = Diagnostic::warning("Antimony reads `a || b && c` as `(a || b) && c`");
                self.findings.push(warning.at(sign.span).help("add brackets to say which you mean"));
            }
            let is_followed =
                OPERATORS.iter().any(|next| next.0 == self.cursor.peek().text && next.2 == COMPARISON);
            let next_shared = (precedence == COMPARISON && is_followed)
                .then(|| copy(&right, "between two comparisons", "write `a < b && b < c`"))
                .transpose()?;
            let (name, right) = match std::mem::replace(&mut shared, next_shared) {
                Some(middle) => ("and", Formula::new(span, Term::Operator(name, vec![middle, right]))),
                None => (name, right),
            };
            let is_repeated =
                last.replace(name) == Some(name) && matches!(name, "plus" | "times" | "and" | "or");
            match &mut left.term {
                Term::Operator(_, operands) if is_repeated => {
                    (left.span, left.height) = (span, left.height.max(right.height + 1));
                    operands.push(right);
                }
                _ if name == "rem" => left = remainder(&left, &right, span)?,
                _ => left = Formula::new(span, Term::Operator(name, vec![left, right])),
            }
            if left.height > MAX_HEIGHT {
                return Err(too_deep(sign.span));
            }
        }
    }

    fn operand(&mut self, depth: usize) -> Parsed {
        let token = self.cursor.peek();
        if depth > MAX_HEIGHT {
            return Err(too_deep(token.span));
        }
        let term = match (token.class, token.text) {
            (_, "+" | "-" | "!") => {
                self.cursor.take();
                let operand = self.chain(POWER, depth + 1)?;
                match (token.text, operand.term) {
                    ("+", term) => term,
                    ("-", Term::Number(value, unit)) => Term::Number(-value, unit),
                    (sign, term) => Term::Operator(
                        if sign == "-" { "minus" } else { "not" },
                        vec![Formula { term, ..operand }],
                    ),
                }
            }
            (_, "(") => {
                self.cursor.take();
                let inner = self.chain(LOGIC, depth + 1)?;
                return self.close(token.span, "an operator or `)`").map(|()| inner);
            }
            (Class::Number, _) => {
                let (value, next) = (number(self.cursor)?, self.cursor.peek());
                let has_unit = next.class == Class::Name && !AFTER_FORMULAS.contains(&next.text);
                Term::Number(value, has_unit.then(|| self.cursor.name("a unit")).transpose()?)
            }
            (Class::Name, text) if text != "end" => {
                let name = self.cursor.name("a name")?;
                match self.cursor.peek().text {
                    "(" => self.call(name, depth)?,
                    _ => constant(&name.text).map_or(Term::Name(name.text), Term::Constant),
                }
            }
            (_, ".") if self.cursor.ahead(1).text == "." => {
                return Err(super::parser::dna_strand(token.span));
            }
            _ => return Err(self.cut_short(token.expected("a number, a name or `(`"))),
        };
        let formula = Formula::new(self.cursor.since(token.span), term);
        if formula.height > MAX_HEIGHT { Err(too_deep(token.span)) } else { Ok(formula) }
    }

    fn close(&mut self, open: Span, what: &str) -> Result<(), Diagnostic> {
        self.cursor
            .expect(")", what)
            .map_err(|fault| self.cut_short(fault.label(open, "this bracket is open")))
    }

    fn cut_short(&self, fault: Diagnostic) -> Diagnostic {
        match self.cursor.peek().text {
            "\n" => fault.help("a formula goes on in the next line only if this line ends with `\\`"),
            _ => fault,
        }
    }

    fn call(&mut self, name: Name, depth: usize) -> Result<Term, Diagnostic> {
        let (open, mut arguments) = (self.cursor.take().span, Vec::new());
        while self.cursor.peek().text != ")" && (arguments.is_empty() || self.cursor.eat(",")) {
            arguments.push(self.chain(LOGIC, depth + 1)?);
        }
        self.close(open, "an operator, `,` or `)`")?;
        let Some(operator) = built_in(&name.text) else { return Ok(Term::Call(name, arguments)) };
        let number = |value| Formula::new(name.span, Term::Number(value, None));
        let wrong = |takes: &str, given: usize| {
            Diagnostic::error(format!("`{}` takes {takes}, but has {given}", name.text)).at(name.span)
        };
        match (&name.text[..], arguments.len()) {
            ("log", 1) => return Ok(Term::Operator("ln", arguments)),
            ("log10", 1) => arguments.insert(0, number(10.0)),
            ("sqrt" | "root", 1) => arguments.insert(0, number(2.0)),
            ("sqr", 1) => arguments.push(number(2.0)),
            ("log10" | "sqrt" | "sqr", given) => return Err(wrong("1 argument", given)),
            ("log" | "root", given) if given != 2 => return Err(wrong("1 or 2 arguments", given)),
            ("piecewise", 0) => return Err(wrong("at least 1 argument", 0)),
            _ => {}
        }
        Ok(Term::Operator(operator, arguments))
    }
}

/// `a % b` as libAntimony writes it. Unlike `rem`, it rounds the quotient first, so that `1 % 0.1` is 0.
fn remainder(a: &Formula, b: &Formula, span: Span) -> Parsed {
    let [a, b] = [a, b].map(|operand| copy(operand, "beside `%`", "give the formula a name, with `:=`"));
    let (a, b, apply) = (a?, b?, |name, operands| Formula::new(span, Term::Operator(name, operands)));
    let left_over = |rounding| {
        let quotient = apply(rounding, vec![apply("divide", vec![a.clone(), b.clone()])]);
        apply("minus", vec![a.clone(), apply("times", vec![b.clone(), quotient])])
    };
    let is_negative =
        |operand: &Formula| apply("lt", vec![operand.clone(), Formula::new(span, Term::Number(0.0, None))]);
    let signs_differ = apply("xor", vec![is_negative(&a), is_negative(&b)]);
    Ok(apply("piecewise", vec![left_over("ceiling"), signs_differ, left_over("floor")]))
}

fn copy(shared: &Formula, place: &str, help: &str) -> Parsed {
    let mut terms = 0;
    shared.walk(&mut |_| terms += 1);
    if terms > MAX_SHARED_TERMS {
        let message = format!("a formula {place} passes the limit of {MAX_SHARED_TERMS} terms");
        return Err(Diagnostic::error(message).at(shared.span).help(help));
    }
    Ok(shared.clone())
}
