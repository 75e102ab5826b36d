//! Prints expressions as C++. This is the only code that decides precedence, literals and conversions.

use crate::model::expr::{Expr, Function, Op, Var};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// A C++ literal that parses back to exactly `value`.
pub fn literal(value: f64) -> String {
    match value {
        f64::INFINITY => "infinity()".to_owned(),
        f64::NEG_INFINITY => "(-infinity())".to_owned(),
        _ if value.is_nan() => "not_a_number()".to_owned(),
        _ => format!("{value:?}"),
    }
}

pub struct Printer<'a> {
    pub var: &'a dyn Fn(Var) -> String,
    /// The C++ expression for the time.
    pub time: &'a str,
}

impl Printer<'_> {
    pub fn number(&self, expr: &Expr) -> String {
        self.number_at(expr, Precedence::Or)
    }

    pub fn truth(&self, expr: &Expr) -> String {
        self.truth_at(expr, Precedence::Or)
    }

    fn number_at(&self, expr: &Expr, minimum: Precedence) -> String {
        match expr {
            Expr::Bool(truth) => literal(f64::from(*truth)),
            _ if expr.is_logical() => format!("number({})", self.print(expr).0),
            _ => bracket(self.print(expr), minimum),
        }
    }

    fn truth_at(&self, expr: &Expr, minimum: Precedence) -> String {
        if expr.is_logical() {
            bracket(self.print(expr), minimum)
        } else {
            bracket(
                (format!("{} != 0.0", self.number_at(expr, Precedence::Sum)), Precedence::Comparison),
                minimum,
            )
        }
    }

    fn print(&self, expr: &Expr) -> (String, Precedence) {
        let (op, operands) = match expr {
            Expr::Number(value) if value.is_sign_negative() => return (literal(*value), Precedence::Prefix),
            Expr::Number(value) => return (literal(*value), Precedence::Atom),
            Expr::Bool(truth) => return (truth.to_string(), Precedence::Atom),
            Expr::Var(var) => return ((self.var)(*var), Precedence::Atom),
            Expr::Time => return (self.time.to_owned(), Precedence::Atom),
            Expr::Table(table) => return (table.name.clone(), Precedence::Atom),
            Expr::Apply(op, operands) => (*op, operands),
        };
        // Floating point does not associate, so brackets on the right are kept.
        let arithmetic = |sign: &str, level, right| {
            let parts = operands
                .iter()
                .enumerate()
                .map(|(i, e)| self.number_at(e, if i == 0 { level } else { right }));
            (parts.collect::<Vec<_>>().join(sign), level)
        };
        let logic = |sign: &str, level| {
            let parts = operands.iter().map(|e| self.truth_at(e, Precedence::Comparison));
            (parts.collect::<Vec<_>>().join(sign), level)
        };
        let comparison =
            |sign: &str| (arithmetic(sign, Precedence::Sum, Precedence::Sum).0, Precedence::Comparison);
        let call = |name: &str| {
            (format!("{name}({})", arithmetic(", ", Precedence::Or, Precedence::Or).0), Precedence::Atom)
        };
        match op {
            Op::Add => arithmetic(" + ", Precedence::Sum, Precedence::Product),
            Op::Sub => arithmetic(" - ", Precedence::Sum, Precedence::Product),
            Op::Mul => arithmetic(" * ", Precedence::Product, Precedence::Prefix),
            Op::Div => arithmetic(" / ", Precedence::Product, Precedence::Prefix),
            Op::And => logic(" && ", Precedence::And),
            Op::Or => logic(" || ", Precedence::Or),
            Op::Eq => comparison(" == "),
            Op::Ne => comparison(" != "),
            Op::Lt => comparison(" < "),
            Op::Le => comparison(" <= "),
            Op::Gt => comparison(" > "),
            Op::Ge => comparison(" >= "),
            Op::Neg => (format!("-{}", self.number_at(&operands[0], Precedence::Atom)), Precedence::Prefix),
            Op::Not => (format!("!{}", self.truth_at(&operands[0], Precedence::Atom)), Precedence::Prefix),
            Op::If => {
                let (then, otherwise) = (self.number(&operands[1]), self.number(&operands[2]));
                (format!("pick({}, {then}, {otherwise})", self.truth(&operands[0])), Precedence::Atom)
            }
            Op::Piecewise => call("piecewise"),
            Op::Search => call("table_search"),
            Op::Entry => call("table_entry"),
            Op::Pow => call("power"),
            Op::Min => call("min"),
            Op::Max => call("max"),
            Op::Rem => call("rem"),
            Op::Delay => call("delay"),
            Op::Past(number) => (
                format!("past_{}(x, {}, {})", number + 1, self.time, self.number(&operands[0])),
                Precedence::Atom,
            ),
            Op::Argument(index) => (format!("numbers[{index}]"), Precedence::Atom),
            Op::Finite => call("finite"),
            Op::BranchFreeDiv => call("divide"),
            Op::ExactSum => call("exact_sum"),
            Op::Blend => call("blend"),
            Op::Ramp => call("ramp"),
            Op::LockedMax => call("locked_max"),
            Op::LockedMin => call("locked_min"),
            Op::ClipNoise => call("clip_noise"),
            Op::Chain => call("chain"),
            Op::RateOf => call("rateOf"),
            Op::Draw(kind) => call(&format!("random.{}", kind.name)),
            Op::Call(function) => call(function_name(function)),
        }
    }
}

fn bracket((text, level): (String, Precedence), minimum: Precedence) -> String {
    if level < minimum { format!("({text})") } else { text }
}

fn function_name(function: Function) -> &'static str {
    match function {
        Function::Abs => "abs",
        Function::Floor => "floor",
        Function::Ceil => "ceil",
        Function::Trunc => "trunc",
        Function::Sqrt => "sqrt",
        Function::Exp => "exp",
        Function::Ln => "ln",
        Function::Log10 => "log10",
        Function::Factorial => "factorial",
        Function::Sin => "sin",
        Function::Cos => "cos",
        Function::Tan => "tan",
        Function::Asin => "asin",
        Function::Acos => "acos",
        Function::Atan => "atan",
        Function::Sinh => "sinh",
        Function::Cosh => "cosh",
        Function::Tanh => "tanh",
        Function::Asinh => "asinh",
        Function::Acosh => "acosh",
        Function::Atanh => "atanh",
    }
}
