//! Works out formulas, names and multisets for the current values of the variables.

use std::collections::BTreeMap;

use super::arithmetic::{Number, Operator, Value};
use super::inputs::Inputs;
use super::names::{NUMBER, Name, Names, index_key};
use super::syntax::{self, Form, Formula, Label, Reference, Term};
use super::system::{Address, Membrane, Multiset, Side, Weight};
use super::variables::Variables;
use super::{Dialect, Settings};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::random::Random;

/// Work is counted in operations of a formula. A term and a new name count as more, since they also take memory.
const TERM_WORK: u64 = 8;
const NAME_WORK: u64 = 64;
/// 2^53, below which a double holds every whole number.
const INDEX_LIMIT: f64 = 9_007_199_254_740_992.0;

pub type Evaluated<T> = Result<T, Box<Diagnostic>>;

pub fn error<T>(message: impl Into<String>, span: Span) -> Evaluated<T> {
    Err(Box::new(Diagnostic::error(message).at(span)))
}

pub struct Evaluator {
    pub names: Names,
    pub variables: Variables,
    pub inputs: Inputs,
    pub dialect: Dialect,
    pub work: u64,
    /// The formulas for which the dialects give different systems, with the first such values.
    pub differences: BTreeMap<Span, [f64; 2]>,
    /// Whether the user chose the dialect. Only then can `^` mean PL5's exclusive or.
    is_forced: bool,
    random: Random,
    /// A stack of the keys of the indexed names that are being evaluated.
    keys: Vec<u64>,
}

impl Evaluator {
    pub fn new(names: Names, dialect: Dialect, settings: &Settings) -> Self {
        Self {
            names,
            variables: Variables::new(dialect),
            inputs: Inputs::new(settings.inputs.len()),
            dialect,
            work: 0,
            differences: BTreeMap::new(),
            is_forced: settings.dialect.is_some(),
            random: Random::new(settings.seed),
            keys: Vec::new(),
        }
    }

    /// Offers the variables that `name` may be a misspelling of.
    pub fn suggest(&self, fault: Diagnostic, name: &str) -> Diagnostic {
        fault.suggest(name, self.variables.visible().map(|known| self.names.text(known)))
    }

    pub fn value(&mut self, formula: &Formula) -> Evaluated<Value> {
        self.work += 1;
        let (dialect, span) = (self.dialect, formula.span);
        let value = match &formula.form {
            Form::Literal(value) => return Ok(*value),
            Form::Variable(reference) => {
                let name = self.name(reference)?;
                return match self.variables.get(name) {
                    Some(value) => Ok(value),
                    None => Err(Box::new(
                        self.suggest(unset(self.names.text(name), reference.span), self.names.text(name)),
                    )),
                };
            }
            Form::Unary(unary, operand) => {
                let operand = self.value(operand)?;
                let formula = operand.formula.and_then(|_| self.inputs.unary(*unary, operand, dialect, span));
                Value { formula, ..operand.unary(*unary) }
            }
            Form::Chain(first, rest) => {
                let mut value = self.value(first)?;
                for (operator, operand) in rest {
                    // As in C, `&&` and `||` stop at the operand that decides them.
                    let deciding = *operator == Operator::Or;
                    if matches!(operator, Operator::And | Operator::Or)
                        && self.is_true(value, span) == deciding
                    {
                        return Ok(Value::of(Number::Whole(deciding.into())));
                    }
                    let operands = [value, self.value(operand)?];
                    value = value.binary(*operator, operands[1]);
                    if operands[0].formula.is_some() || operands[1].formula.is_some() {
                        value.formula = self.inputs.binary(*operator, operands, dialect, span);
                    }
                }
                value
            }
            Form::Random(bound) => match self.fixed(bound, f64::trunc)?.truncated() {
                Some(bound @ 1..) => Value::of(Number::Whole(self.random.below(bound as u64) as i64)),
                _ => return error("`random(n)` is a whole number below n, so n must be at least 1", span),
            },
            Form::Caret(readings) => {
                let is_xor = self.is_forced && dialect == Dialect::Pl5;
                let before = self.random.clone();
                let value = self.value(&readings[usize::from(is_xor)])?;
                if !self.is_forced {
                    // `^` is taken as a power. The exclusive or is evaluated only for the warning.
                    let after = std::mem::replace(&mut self.random, before);
                    let keys = self.keys.len();
                    let xor = self.value(&readings[1]).map_or(Number::Real(f64::NAN), |xor| xor.numbers[1]);
                    self.keys.truncate(keys);
                    self.random = after;
                    if xor.real() != value.numbers[dialect as usize].real() {
                        self.differences.entry(span).or_insert([value.numbers[0].real(), xor.real()]);
                    }
                }
                value
            }
        };
        match value.numbers[dialect as usize] {
            // A value that depends on an input may be defined for other inputs, so it is checked at run time.
            Number::Real(real) if !real.is_finite() && value.formula.is_none() => {
                error("this has no value: it divides by zero, overflows 64 bits or is undefined", span)
            }
            _ => Ok(value),
        }
    }

    /// Evaluates a value that determines the model's structure. `used` rounds it as the caller will, so that only
    /// differences between the dialects that matter are reported.
    pub fn fixed(&mut self, formula: &Formula, used: fn(f64) -> f64) -> Evaluated<Number> {
        let value = self.value(formula)?;
        Ok(self.fix(value, formula.span, used))
    }

    pub fn holds(&mut self, condition: &Formula) -> Evaluated<bool> {
        let value = self.value(condition)?;
        Ok(self.is_true(value, condition.span))
    }

    fn is_true(&mut self, value: Value, span: Span) -> bool {
        self.fix(value, span, |number| f64::from(number != 0.0)).real() != 0.0
    }

    fn fix(&mut self, value: Value, span: Span, used: fn(f64) -> f64) -> Number {
        if value.formula.is_some() {
            self.inputs.fix(value, span);
        }
        if !matches!(value.numbers, [Number::Whole(a), Number::Whole(b)] if a == b) {
            let both = value.numbers.map(|number| used(number.real()));
            if both[0] != both[1] {
                self.differences.entry(span).or_insert(both);
            }
        }
        value.numbers[self.dialect as usize]
    }

    pub fn weight(&mut self, formula: &Formula) -> Evaluated<Weight> {
        /// A difference above this is not explained by PL4's 32-bit floats.
        const NOTICEABLE: f64 = 1e-5;
        let value = self.value(formula)?;
        let both = [value.numbers[0].real(), value.numbers[1].real()];
        if (both[0] - both[1]).abs() > NOTICEABLE {
            self.differences.entry(formula.span).or_insert(both);
        }
        Ok(Weight { value: both[self.dialect as usize], formula: value.formula, span: formula.span })
    }

    pub fn name(&mut self, reference: &Reference) -> Evaluated<Name> {
        if reference.indexes.is_empty() {
            return Ok(reference.word);
        }
        self.indexed(u64::from(reference.word.0), &reference.indexes)
    }

    fn indexed(&mut self, stem: u64, indexes: &[Formula]) -> Evaluated<Name> {
        let start = self.keys.len();
        self.keys.push(stem);
        for formula in indexes {
            let index = self.fixed(formula, |index| index)?.real();
            if index.is_nan() || index.abs() >= INDEX_LIMIT {
                return error(
                    format!("an index or a label must be below 2^53, and this is {index}"),
                    formula.span,
                );
            } else if self.dialect == Dialect::Pl5 && index.fract() != 0.0 {
                return error(
                    format!("an index or a label must be whole, and this is {index}"),
                    formula.span,
                );
            }
            self.keys.push(index_key(index));
        }
        let known = self.names.len();
        let name = self.names.indexed(&self.keys[start..]);
        self.keys.truncate(start);
        if self.names.len() > known {
            self.work += NAME_WORK + self.names.text(name).len() as u64;
        }
        Ok(name)
    }

    pub fn label(&mut self, label: &Label) -> Evaluated<Name> {
        self.work += TERM_WORK;
        match label {
            Label::Named(reference) => self.name(reference),
            Label::Number(number) => self.indexed(NUMBER, std::slice::from_ref(number)),
        }
    }

    pub fn address(&mut self, address: &syntax::Address) -> Evaluated<Address> {
        let label = self.label(&address.label)?;
        let environment =
            if let Some(label) = &address.environment { Some(self.label(label)?) } else { None };
        Ok(Address { label, environment })
    }

    /// Evaluates a multiset. If `varied` is given, objects whose multiplicity is an input go there instead.
    pub fn multiset(
        &mut self,
        terms: &[Term],
        mut varied: Option<&mut Vec<(Name, usize)>>,
    ) -> Evaluated<Multiset> {
        let mut objects = Multiset::with_capacity(terms.len());
        for Term { object, copies } in terms {
            self.work += TERM_WORK;
            let name = self.name(object)?;
            let Some(copies) = copies else {
                objects.push((name, 1));
                continue;
            };
            let value = self.value(copies)?;
            if let (Some(varied), Some(input)) = (&mut varied, self.inputs.bare(value)) {
                varied.push((name, input));
                continue;
            }
            let number = self.fix(value, copies.span, f64::trunc);
            match number.truncated().filter(|_| number.real() >= 0.0) {
                Some(0) => {}
                Some(copies) => objects.push((name, copies as u64)),
                None => {
                    let (name, number) = (self.names.text(name), number.real());
                    return error(format!("`{name}` cannot have {number} copies"), copies.span);
                }
            }
        }
        if objects.len() > 1 && crate::model::multiset::gather(&mut objects).is_none() {
            return error("the copies of an object overflow 64 bits", terms[0].object.span);
        }
        Ok(objects)
    }

    pub fn side(&mut self, side: &syntax::Side) -> Evaluated<Side> {
        Ok(Side { objects: self.multiset(&side.objects, None)?, membranes: self.membranes(&side.membranes)? })
    }

    pub fn membranes(&mut self, written: &[syntax::Membrane]) -> Evaluated<Vec<Membrane>> {
        let mut membranes = Vec::with_capacity(written.len());
        for membrane in written {
            self.work += TERM_WORK;
            let address =
                if let Some(address) = &membrane.address { Some(self.address(address)?) } else { None };
            membranes.push(Membrane {
                charge: membrane.charge,
                address,
                inside: self.side(&membrane.inside)?,
            });
        }
        Ok(membranes)
    }
}

fn unset(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` has no value")).at(span).help(format!(
        "assign it, or give it by `‹set '{name}=...'›` or in a table of ‹parameters›; \
         in a list of ranges, the rightmost is the outermost"
    ))
}
