//! Formulas as written, in MathML or Level 1 text, before their names are looked up.

use crate::diagnostic::Span;
use crate::model::expr::Expr;

pub struct Math {
    pub span: Span,
    pub kind: Kind,
}

pub enum Kind {
    /// A number, a truth value or time.
    Leaf(Expr),
    /// A number and the name of its unit.
    Measure(f64, String),
    Name(String),
    /// A MathML operator. The degree of a root or base of a logarithm comes first.
    Operator(String, Vec<Math>),
    /// A call of a function definition.
    Call(String, Vec<Math>),
}

#[derive(Default)]
pub struct Lambda {
    pub parameters: Vec<String>,
    pub body: Option<Math>,
}

impl Math {
    pub fn number(span: Span, value: f64) -> Self {
        Self { span, kind: Kind::Leaf(Expr::Number(value)) }
    }

    pub fn operator(span: Span, name: &str, operands: Vec<Math>) -> Self {
        Self { span, kind: Kind::Operator(name.to_owned(), operands) }
    }
}
