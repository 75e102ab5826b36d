//! Prints expressions as C++. Precedence, literals and conversions are settled here alone.

use crate::model::expr::{Expr, Function, Op, Var};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// A double that reads back exactly.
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
    /// What stands for time.
    pub time: &'a str,
}

impl Printer<'_> {
    pub fn number(&self, expr: &Expr) -> String {
        self.number_at(expr, Level::Or)
    }

    pub fn truth(&self, expr: &Expr) -> String {
        self.truth_at(expr, Level::Or)
    }

    fn number_at(&self, expr: &Expr, least: Level) -> String {
        match expr {
            Expr::Bool(truth) => literal(f64::from(*truth)),
            _ if expr.is_logical() => format!("number({})", self.print(expr).0),
            _ => bracket(self.print(expr), least),
        }
    }

    fn truth_at(&self, expr: &Expr, least: Level) -> String {
        if expr.is_logical() {
            bracket(self.print(expr), least)
        } else {
            bracket((format!("{} != 0.0", self.number_at(expr, Level::Sum)), Level::Comparison), least)
        }
    }

    fn print(&self, expr: &Expr) -> (String, Level) {
        let (op, operands) = match expr {
            Expr::Number(value) if value.is_sign_negative() => return (literal(*value), Level::Prefix),
            Expr::Number(value) => return (literal(*value), Level::Atom),
            Expr::Bool(truth) => return (truth.to_string(), Level::Atom),
            Expr::Var(var) => return ((self.var)(*var), Level::Atom),
            Expr::Time => return (self.time.to_owned(), Level::Atom),
            Expr::Table(table) => return (table.name.clone(), Level::Atom),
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
            let parts = operands.iter().map(|e| self.truth_at(e, Level::Comparison));
            (parts.collect::<Vec<_>>().join(sign), level)
        };
        let comparison = |sign: &str| (arithmetic(sign, Level::Sum, Level::Sum).0, Level::Comparison);
        let call =
            |name: &str| (format!("{name}({})", arithmetic(", ", Level::Or, Level::Or).0), Level::Atom);
        match op {
            Op::Add => arithmetic(" + ", Level::Sum, Level::Product),
            Op::Sub => arithmetic(" - ", Level::Sum, Level::Product),
            Op::Mul => arithmetic(" * ", Level::Product, Level::Prefix),
            Op::Div => arithmetic(" / ", Level::Product, Level::Prefix),
            Op::And => logic(" && ", Level::And),
            Op::Or => logic(" || ", Level::Or),
            Op::Eq => comparison(" == "),
            Op::Ne => comparison(" != "),
            Op::Lt => comparison(" < "),
            Op::Le => comparison(" <= "),
            Op::Gt => comparison(" > "),
            Op::Ge => comparison(" >= "),
            Op::Neg => (format!("-{}", self.number_at(&operands[0], Level::Atom)), Level::Prefix),
            Op::Not => (format!("!{}", self.truth_at(&operands[0], Level::Atom)), Level::Prefix),
            Op::If => {
                let (then, otherwise) = (self.number(&operands[1]), self.number(&operands[2]));
                (format!("pick({}, {then}, {otherwise})", self.truth(&operands[0])), Level::Atom)
            }
            Op::Piecewise => call("piecewise"),
            Op::Search => call("table_search"),
            Op::Entry => call("table_entry"),
            Op::Pow => call("power"),
            Op::Min => call("min"),
            Op::Max => call("max"),
            Op::Rem => call("rem"),
            Op::Delay => call("delay"),
            Op::Past(number) => {
                (format!("past_{}(x, {}, {})", number + 1, self.time, self.number(&operands[0])), Level::Atom)
            }
            Op::Finite => call("finite"),
            Op::ExactSum => call("exact_sum"),
            Op::Blend => call("blend"),
            Op::Ramp => call("ramp"),
            Op::LockedMax => call("locked_max"),
            Op::LockedMin => call("locked_min"),
            Op::ClipNoise => call("clip_noise"),
            Op::RateOf => call("rateOf"),
            Op::Draw(kind) => call(&format!("random.{}", kind.name)),
            Op::Call(function) => call(function_name(function)),
        }
    }
}

fn bracket((text, level): (String, Level), least: Level) -> String {
    if level < least { format!("({text})") } else { text }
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
