//! PEtab's grammar of formulas. Format 1 defines none, and is read with that of format 2.

use crate::diagnostic::{Diagnostic, count};
use crate::model::expr::{Expr, Op};
use crate::read::infix::{self, COMPARISON, Grammar, POWER, Parsed, Text, Vocabulary};
use crate::read::sbml::operators;
use crate::read::xml::MAX_DEPTH;

/// The most nodes of a formula, once `sign` and the observables that it names have been written out.
pub const MAX_NODES: usize = 1_000_000;

/// `&&` and `||` have one precedence. `**` is not PEtab's, but problems that were written for SymPy have it.
const GRAMMAR: Grammar = Grammar {
    operators: &[
        ("||", Op::Or, 1),
        ("&&", Op::And, 1),
        ("==", Op::Eq, COMPARISON),
        ("!=", Op::Ne, COMPARISON),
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
    ],
    groups_chains: true,
    check_function,
    call,
};

/// The functions of one argument that MathML has under the same names.
const OF_MATHML: &str = "abs exp ln sin cos tan sec csc cot sinh cosh tanh sech csch coth arcsin arccos arctan arcsec \
                         arccsc arccot arcsinh arccosh arctanh arcsech arccsch arccoth";
const OTHERS: &str = "log log2 log10 sqrt pow sign min max piecewise";

/// Parses all of `text`. `lookup` gives the meaning of a name, and comes before `true`, `false`, `inf` and `time`.
pub fn formula(text: Text, lookup: &mut dyn FnMut(Text) -> Parsed) -> Parsed {
    infix::formula(text, &mut Names(lookup))
}

struct Names<'a>(&'a mut dyn FnMut(Text) -> Parsed);

impl Vocabulary for Names<'_> {
    fn value(&mut self, name: Text) -> Parsed {
        self.0(name).or_else(|error| match name.text {
            "true" | "True" => Ok(Expr::Bool(true)),
            "false" | "False" => Ok(Expr::Bool(false)),
            "inf" => Ok(Expr::Number(f64::INFINITY)),
            "time" => Ok(Expr::Time),
            _ => Err(error),
        })
    }

    fn name_length(&self, text: &str) -> usize {
        let is_number = text.starts_with(|c: char| c.is_ascii_digit());
        text.find(|c: char| is_number || !(c.is_alphanumeric() || c == '_')).unwrap_or(text.len())
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }
}

fn known() -> impl Iterator<Item = &'static str> {
    OF_MATHML.split_whitespace().chain(OTHERS.split(' '))
}

/// PEtab's name for a function, which may be written as in SymPy: `Abs`, `Max` or `asin`.
fn function(name: &str) -> Option<&'static str> {
    let is_inverse =
        |known: &str| known.strip_prefix("arc").is_some_and(|of| name.strip_prefix('a') == Some(of));
    known().find(|known| known.eq_ignore_ascii_case(name) || is_inverse(known))
}

fn check_function(name: Text, _: &[&str]) -> Result<(), Diagnostic> {
    function(name.text).map(drop).ok_or_else(|| {
        let error = Diagnostic::error(format!("`{}` is not a function of PEtab", name.text));
        error.at(name.span()).suggest(name.text, known())
    })
}

fn call(name: Text, mut arguments: Vec<Expr>) -> Parsed {
    let fault = |message: String| Diagnostic::error(message).at(name.span());
    let (function, given) = (function(name.text).unwrap_or_default(), arguments.len());
    let takes = |what: &str| {
        Err(fault(format!("`{}` takes {what}, but has {}", name.text, count(given, "argument"))))
    };
    // MathML's `log` and `root` take the base or the degree first.
    let (operator, first) = match (function, given) {
        ("log", 1) => ("ln", None),
        ("log", 2) => ("log", arguments.pop()),
        ("log", _) => return takes("a number, and perhaps a base"),
        ("pow", 2) => ("power", None),
        ("pow", _) => return takes("a base and an exponent"),
        ("min" | "max", _) => (function, None),
        ("piecewise", _) if given.is_multiple_of(2) => {
            return takes("pairs of a value and its condition, and then the value otherwise");
        }
        ("piecewise", _) => return piecewise(arguments).ok_or_else(|| too_large(name)),
        (_, 2..) => return takes("1 argument"),
        ("log2", _) => ("log", Some(Expr::Number(2.0))),
        ("log10", _) => ("log", Some(Expr::Number(10.0))),
        ("sqrt", _) => ("root", Some(Expr::Number(2.0))),
        ("sign", _) => return sign(arguments.remove(0)).ok_or_else(|| too_large(name)),
        _ => (function, None),
    };
    arguments.splice(..0, first);
    operators::apply(operator, arguments).map_err(fault)
}

pub fn too_large(place: Text) -> Diagnostic {
    let limits = format!("{MAX_NODES} terms and {MAX_DEPTH} levels");
    Diagnostic::error(format!("written out, this formula exceeds the limits of {limits}")).at(place.span())
}

fn piecewise(mut arguments: Vec<Expr>) -> Option<Expr> {
    let depth = arguments.iter().map(Expr::depth).max()? + arguments.len() / 2;
    let mut result = arguments.pop().filter(|_| depth <= MAX_DEPTH)?;
    while let (Some(condition), Some(value)) = (arguments.pop(), arguments.pop()) {
        result = Expr::choose(condition.truth(), value, result);
    }
    Some(result)
}

fn sign(x: Expr) -> Option<Expr> {
    let compared = |op| Expr::binary(op, x.clone(), Expr::ZERO);
    (2 * x.size() <= MAX_NODES).then(|| {
        Expr::choose(
            compared(Op::Gt),
            Expr::ONE,
            Expr::choose(compared(Op::Lt), Expr::Number(-1.0), Expr::ZERO),
        )
    })
}
