//! Reads `NAME=DISTRIBUTION(...)`, whose arguments are formulas of numbers.

use super::{Parsed, Text, Vocabulary};
use crate::diagnostic::Diagnostic;
use crate::model::expr::Expr;

/// A name, a distribution and its arguments, with the text of the call for messages.
pub struct Call<'a> {
    pub name: &'a str,
    pub distribution: &'a str,
    pub arguments: Vec<f64>,
    pub text: Text<'a>,
}

struct Constants;

impl Vocabulary for Constants {
    fn value(&mut self, name: Text) -> Parsed {
        match name.text {
            "inf" => Ok(Expr::Number(f64::INFINITY)),
            "pi" => Ok(Expr::Number(std::f64::consts::PI)),
            other => Err(Diagnostic::error(format!("`{other}` is not a number"))
                .at(name.span())
                .help("a distribution takes numbers, or formulas of numbers such as `ln(4)`")),
        }
    }
}

/// `known` are the names of the distributions.
pub fn read<'a>(item: Text<'a>, known: &[&str]) -> Result<Call<'a>, Diagnostic> {
    let (name, text) = item.definition().filter(|sides| !sides.0.is_empty()).ok_or_else(|| {
        item.expected("NAME=DISTRIBUTION(...)").help("as in `CL=lognormal(ln(4),0.3)` or `k=uniform(0,1)`")
    })?;
    let mut rest = text;
    let distribution = rest.name();
    if !known.contains(&distribution.text) {
        let error = if distribution.is_empty() {
            text.expected("a distribution")
        } else {
            Diagnostic::error(format!("there is no distribution `{}`", distribution.text))
                .at(distribution.span())
        };
        return Err(error.suggest(distribution.text, known).help(format!("there are {}", known.join(", "))));
    }
    if !rest.eat("(") {
        return Err(rest.expected("`(`"));
    }
    let inside = rest.take(super::closing(rest.text).unwrap_or(rest.text.len()));
    if !rest.eat(")") {
        return Err(rest.expected("`)`"));
    } else if !rest.is_empty() {
        return Err(rest.expected("nothing after the distribution"));
    }
    let value =
        |argument| super::formula(argument, &mut Constants).map(|formula| formula.value(&|_| f64::NAN));
    let arguments = Text::new(inside.text, inside.span().start)
        .list()
        .into_iter()
        .map(value)
        .collect::<Result<_, _>>()?;
    Ok(Call { name: name.text, distribution: distribution.text, arguments, text })
}
