//! The expression tree that every formula is stored as.

use std::sync::Arc;

use super::table::Table;

/// A piecewise formula with more comparisons than this becomes table look-ups, and not a chain of `If`s.
pub const MAX_IF_CHAIN: usize = 64;

/// An index into a model's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub usize);

/// Numbers and truth values mix freely: true is 1, and any number but 0 is true.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(f64),
    Bool(bool),
    Var(Var),
    Time,
    /// Appears only as the first operand of `Search` and `Entry`.
    Table(Arc<Table>),
    Apply(Op, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `Add`, `Mul`, `And` and `Or` take two or more operands and group from the left.
    Add,
    Mul,
    And,
    Or,
    Sub,
    Div,
    Pow,
    Min,
    Max,
    /// The remainder with the sign of the dividend.
    Rem,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Neg,
    Not,
    Call(Function),
    /// Condition, value if true, value if false.
    If,
    /// Pairs of a condition and a value, and then the value if no condition holds. It has more than
    /// [`MAX_IF_CHAIN`] pairs and no random draw, and becomes tables before code is written.
    Piecewise,
    /// [`Table::search`], of a table and a key.
    Search,
    /// [`Table::entry`], of a table and a row.
    Entry,
    /// The value that the first operand had earlier, by the delay that the second operand gives.
    Delay,
    /// The delayed expression with this index in the program, evaluated at the time that the operand gives.
    Past(usize),
    /// The number with this index among those that a run gives to a scheduled event. It has no operands.
    Argument(usize),
    /// The operand, or 0 if that is not finite.
    Finite,
    /// A division that is printed for the GPU's layout `block` alone.
    BranchFreeDiv,
    /// A compensated sum of any number of terms.
    ExactSum,
    /// A weight and two values: the first value at weight 1, the second at 0, and a mixture between.
    Blend,
    /// A switch's regime, its gap and the width of its boundary layer. A whole regime is the value
    /// itself. A regime halfway between two whole numbers rises from the lower to the higher across the layer.
    Ramp,
    /// A regime and two values: the first value in regime 1, the second in 0, and the larger in any other.
    LockedMax,
    /// As `LockedMax`, with the smaller value.
    LockedMin,
    /// The first operand, or 0 if that is negative by no more than the second.
    ClipNoise,
    /// A partial derivative that may not be finite, the value of its variable, and that variable's tangent.
    Chain,
    /// The rate of change of a variable.
    RateOf,
    /// A random draw. Two operands after the distribution's parameters, if present, are truncation bounds.
    Draw(Distribution),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distribution {
    pub name: &'static str,
    pub parameters: usize,
    pub can_be_bounded: bool,
}

impl Distribution {
    /// Looks up a distribution of SBML's `distrib` package by name.
    pub fn named(wanted: &str) -> Option<Self> {
        const ALL: [(&str, usize, bool); 12] = [
            ("uniform", 2, false),
            ("normal", 2, true),
            ("lognormal", 2, true),
            ("exponential", 1, true),
            ("gamma", 2, true),
            ("chisquare", 1, true),
            ("cauchy", 2, true),
            ("laplace", 2, true),
            ("rayleigh", 1, true),
            ("bernoulli", 1, false),
            ("binomial", 2, true),
            ("poisson", 1, true),
        ];
        let (name, parameters, can_be_bounded) = ALL.into_iter().find(|entry| entry.0 == wanted)?;
        Some(Self { name, parameters, can_be_bounded })
    }
}

/// Functions of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Abs,
    Floor,
    Ceil,
    Trunc,
    Sqrt,
    Exp,
    Ln,
    Log10,
    Factorial,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

impl Expr {
    pub const ZERO: Expr = Expr::Number(0.0);
    pub const ONE: Expr = Expr::Number(1.0);

    pub fn unary(op: Op, a: Expr) -> Expr {
        Expr::Apply(op, vec![a])
    }

    pub fn binary(op: Op, a: Expr, b: Expr) -> Expr {
        Expr::Apply(op, vec![a, b])
    }

    pub fn call(function: Function, a: Expr) -> Expr {
        Expr::unary(Op::Call(function), a)
    }

    pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        Expr::Apply(Op::If, vec![condition, then, otherwise])
    }

    /// `Add`, `Mul`, `And` or `Or` over any number of operands.
    pub fn fold(op: Op, operands: impl IntoIterator<Item = Expr>) -> Expr {
        let mut operands = operands.into_iter().peekable();
        let logical = matches!(op, Op::And | Op::Or);
        let mut all = match operands.next() {
            None if logical => return Expr::Bool(op == Op::And),
            None => return Expr::Number(f64::from(op == Op::Mul)),
            Some(only) if operands.peek().is_none() => {
                return if logical { only.truth() } else { only };
            }
            Some(Expr::Apply(inner, first)) if inner == op => first,
            Some(first) => vec![first],
        };
        all.extend(operands);
        Expr::Apply(op, all)
    }

    /// A balanced tree of an associative operator. With no operands the result is false, as `xor` needs.
    pub fn balanced(op: Op, mut operands: Vec<Expr>) -> Expr {
        if operands.len() <= 1 {
            return operands.pop().unwrap_or(Expr::Bool(false));
        }
        let right = operands.split_off(operands.len().div_ceil(2));
        Expr::binary(op, Expr::balanced(op, operands), Expr::balanced(op, right))
    }

    /// The expression as a truth value.
    pub fn truth(self) -> Expr {
        if self.is_logical() { self } else { Expr::binary(Op::Ne, self, Expr::ZERO) }
    }

    pub fn is_logical(&self) -> bool {
        use Op::*;
        matches!(self, Expr::Bool(_) | Expr::Apply(And | Or | Not | Eq | Ne | Lt | Le | Gt | Ge, _))
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// Calls `visit` on every node, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.any(test))
    }

    pub fn uses(&self, op: Op) -> bool {
        self.any(&|e| matches!(e, Expr::Apply(found, _) if *found == op))
    }

    pub fn reads_past(&self) -> bool {
        self.any(&|e| matches!(e, Expr::Apply(Op::Delay | Op::Past(_), _)))
    }

    pub fn is_random(&self) -> bool {
        self.any(&|e| matches!(e, Expr::Apply(Op::Draw(_), _)))
    }

    /// Every mention of a variable, in reading order.
    pub fn vars(&self) -> Vec<Var> {
        let mut vars = Vec::new();
        self.walk(&mut |e| {
            if let Expr::Var(var) = e {
                vars.push(*var);
            }
        });
        vars
    }

    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Expr::size).sum::<usize>()
    }

    pub fn depth(&self) -> usize {
        1 + self.operands().iter().map(Expr::depth).max().unwrap_or(0)
    }

    /// A copy in which each outermost node for which `with` returns an expression is replaced by that
    /// expression.
    pub fn replace(&self, with: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        with(self).unwrap_or_else(|| match self {
            Expr::Apply(op, operands) => {
                Expr::Apply(*op, operands.iter().map(|operand| operand.replace(with)).collect())
            }
            leaf => leaf.clone(),
        })
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Expr::Var(var)
    }
}

impl std::ops::Add for Expr {
    type Output = Expr;
    fn add(self, other: Expr) -> Expr {
        Expr::fold(Op::Add, [self, other])
    }
}

impl std::ops::Sub for Expr {
    type Output = Expr;
    fn sub(self, other: Expr) -> Expr {
        Expr::binary(Op::Sub, self, other)
    }
}

impl std::ops::Mul for Expr {
    type Output = Expr;
    fn mul(self, other: Expr) -> Expr {
        Expr::fold(Op::Mul, [self, other])
    }
}

impl std::ops::Div for Expr {
    type Output = Expr;
    fn div(self, other: Expr) -> Expr {
        Expr::binary(Op::Div, self, other)
    }
}

impl std::ops::Neg for Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        Expr::unary(Op::Neg, self)
    }
}
