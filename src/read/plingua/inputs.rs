//! Tracks the values that depend on inputs as formulas, so that a sweep of a probability needs only one program.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Dialect;
use super::arithmetic::{Number, Operator, Unary, Value};
use crate::diagnostic::Span;
use crate::model::expr::{Expr, Function, Op, Var};

/// Beyond these limits, compiling the formulas would take longer than reading the model again for each value.
const MOST_FORMULAS: usize = 4096;
const LARGEST_FORMULA: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Constant(u64),
    Formula(u32),
}

#[derive(Default)]
pub struct Inputs {
    /// Each input, as the variable of its number, and then the formulas made from them.
    pub formulas: Vec<Expr>,
    /// The inputs that determine the model's structure, each with one place where it does.
    pub shaping: BTreeMap<usize, Span>,
    known: FxHashMap<(Op, Operand, Option<Operand>), u32>,
}

impl Inputs {
    pub fn new(count: usize) -> Self {
        Self { formulas: (0..count).map(|input| Var(input).into()).collect(), ..Self::default() }
    }

    /// The index of the input, if `value` is just an input.
    pub fn bare(&self, value: Value) -> Option<usize> {
        if let Expr::Var(Var(input)) = self.formulas[value.formula? as usize] { Some(input) } else { None }
    }

    /// Records that `value`, and so every input in it, has determined the model's structure.
    pub fn fix(&mut self, value: Value, span: Span) {
        for Var(input) in value.formula.map_or(Vec::new(), |at| self.formulas[at as usize].vars()) {
            self.shaping.entry(input).or_insert(span);
        }
    }

    /// The formula for a binary operation. An operation that rounds, compares or works on bits gets none, and fixes its
    /// inputs, as the device would not compute it as the dialect does.
    pub fn binary(
        &mut self,
        operator: Operator,
        operands: [Value; 2],
        dialect: Dialect,
        span: Span,
    ) -> Option<u32> {
        let is_whole = |value: &Value| matches!(value.numbers[1], Number::Whole(_));
        let op = match operator {
            Operator::Add => Some(Op::Add),
            Operator::Subtract => Some(Op::Sub),
            Operator::Multiply => Some(Op::Mul),
            Operator::Divide if dialect == Dialect::Pl5 && operands.iter().all(is_whole) => None,
            Operator::Divide => Some(Op::Div),
            Operator::Power | Operator::RealPower => Some(Op::Pow),
            _ => None,
        };
        self.apply(op, &operands, dialect, span)
    }

    pub fn unary(&mut self, unary: Unary, operand: Value, dialect: Dialect, span: Span) -> Option<u32> {
        let op = match unary {
            Unary::ToReal => return operand.formula,
            Unary::AtLeastZero => {
                return self.apply(Some(Op::Max), &[operand, Value::of(Number::Whole(0))], dialect, span);
            }
            Unary::Not
            | Unary::BitNot
            | Unary::ToWhole
            | Unary::Round
            | Unary::Log2
            | Unary::Call(Function::Floor | Function::Ceil) => None,
            Unary::Negate => Some(Op::Neg),
            Unary::Call(function) => Some(Op::Call(function)),
        };
        self.apply(op, &[operand], dialect, span)
    }

    fn apply(&mut self, op: Option<Op>, values: &[Value], dialect: Dialect, span: Span) -> Option<u32> {
        let operand = |value: &Value| {
            value
                .formula
                .map_or(Operand::Constant(value.numbers[dialect as usize].real().to_bits()), Operand::Formula)
        };
        if let Some(op) = op {
            let key = (op, operand(&values[0]), values.get(1).map(operand));
            if let Some(&known) = self.known.get(&key) {
                return Some(known);
            }
            let operands = values.iter().map(|value| match operand(value) {
                Operand::Constant(bits) => Expr::Number(f64::from_bits(bits)),
                Operand::Formula(at) => self.formulas[at as usize].clone(),
            });
            let formula = Expr::Apply(op, operands.collect());
            if self.known.len() < MOST_FORMULAS && formula.size() <= LARGEST_FORMULA {
                self.known.insert(key, self.formulas.len() as u32);
                self.formulas.push(formula);
                return Some(self.formulas.len() as u32 - 1);
            }
        }
        values.iter().for_each(|&value| self.fix(value, span));
        None
    }
}
