//! The functions that every formula may call.

use super::{Parsed, Text};
use crate::diagnostic::Diagnostic;
use crate::model::expr::{Expr, Function, Op};

const FUNCTIONS: [(&str, Function); 19] = {
    use Function::*;
    [
        ("abs", Abs),
        ("floor", Floor),
        ("ceil", Ceil),
        ("sqrt", Sqrt),
        ("exp", Exp),
        ("ln", Ln),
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
        ("asinh", Asinh),
        ("acosh", Acosh),
        ("atanh", Atanh),
    ]
};

/// The functions that are written with other operators.
const COMPOSED: [&str; 9] = ["log2", "rint", "not", "pow", "if", "min", "max", "sum", "avg"];

/// Refuses a name that is not a built-in function. `others` are the vocabulary's functions, for near misses.
pub fn check_name(name: Text, others: &[&str]) -> Result<(), Diagnostic> {
    let known = FUNCTIONS.iter().map(|entry| &entry.0).chain(&COMPOSED);
    let fault = |message: &str| Diagnostic::error(format!("`{}` {message}", name.text)).at(name.span());
    match name.text {
        text if known.clone().any(|&known| known == text) => Ok(()),
        "log" => Err(fault("does not name its base").help("write `ln`, `log10` or `log2`")),
        text => Err(fault("is not a supported function").suggest(text, known.chain(others))),
    }
}

/// A call of a function that [`check_name`] has accepted.
pub fn call(name: Text, mut arguments: Vec<Expr>) -> Parsed {
    let (given, function) = (arguments.len(), FUNCTIONS.iter().find(|entry| entry.0 == name.text));
    let fault = |message: &str| Diagnostic::error(format!("`{}` {message}", name.text)).at(name.span());
    Ok(match (name.text, function, given) {
        (_, Some(&(_, function)), 1) => Expr::Apply(Op::Call(function), arguments),
        ("log2", _, 1) => {
            Expr::call(Function::Ln, arguments.remove(0)) / Expr::Number(std::f64::consts::LN_2)
        }
        ("rint", _, 1) => Expr::call(Function::Floor, arguments.remove(0) + Expr::Number(0.5)),
        ("not", _, 1) => Expr::Apply(Op::Not, arguments),
        ("pow", _, 2) => Expr::Apply(Op::Pow, arguments),
        ("if", _, 3) => Expr::Apply(Op::If, arguments),
        ("min", ..) => Expr::balanced(Op::Min, arguments),
        ("max", ..) => Expr::balanced(Op::Max, arguments),
        ("sum", ..) => Expr::fold(Op::Add, arguments),
        ("avg", ..) => Expr::fold(Op::Add, arguments) / Expr::Number(given as f64),
        (_, Some(_), _) | ("log2" | "rint" | "not", ..) => {
            return Err(fault(&format!("takes 1 argument, but has {given}")));
        }
        ("pow", ..) => return Err(fault(&format!("takes 2 arguments, but has {given}"))),
        _ => return Err(fault(&format!("takes 3 arguments, but has {given}"))),
    })
}
