//! Turns Antimony's units into SBML's unit definitions.

use std::collections::{HashMap, HashSet};

use super::symbols::{Scoped, Symbols};
use super::syntax::{Formula, Name, Term};
use crate::diagnostic::{Diagnostic, Findings};
use crate::model::markup::Element;
use crate::read::sbml::unit_kinds;

/// How many definitions may stand between a unit and the base units.
const MAX_NESTING: usize = 50;

/// A multiple of a base unit, raised to a power.
#[derive(Clone, Copy, PartialEq)]
struct Factor {
    kind: &'static str,
    multiplier: f64,
    exponent: f64,
}

/// A product of factors, and the id of its definition if it has one yet.
#[derive(Clone, Default)]
pub struct Unit {
    factors: Vec<Factor>,
    id: Option<String>,
}

pub struct Units<'u, 'f> {
    symbols: &'u Symbols<'f>,
    /// The last definition of each name in each instance.
    written: HashMap<(usize, &'f str), Option<&'f Formula>>,
    /// The units whose definitions have been read. None is an unknown unit.
    known: HashMap<(usize, &'f str), Option<Unit>>,
    ids: HashSet<String>,
    /// The id of each product that has no name, by the bits of its factors.
    unnamed: HashMap<Vec<(&'static str, u64, u64)>, String>,
    pub definitions: Vec<Element>,
}

fn base(name: &str) -> Option<Unit> {
    let name = match name {
        "liter" => "litre",
        "meter" => "metre",
        "Celsius" => return None,
        other => other,
    };
    let kind = unit_kinds().find(|&kind| kind == name)?;
    Some(Unit { factors: vec![Factor { kind, multiplier: 1.0, exponent: 1.0 }], id: Some(kind.to_owned()) })
}

impl Unit {
    pub fn litre() -> Self {
        base("litre").unwrap_or_default()
    }

    fn number(multiplier: f64) -> Self {
        let factor = Factor { kind: "dimensionless", multiplier, exponent: 1.0 };
        Self { factors: Vec::from_iter((multiplier != 1.0).then_some(factor)), id: None }
    }

    /// The product with a power of `other`. Factors of one kind are joined.
    pub fn times(mut self, other: &Unit, power: f64) -> Self {
        let mut size = 1.0;
        for &Factor { kind, multiplier, exponent } in &other.factors {
            let exponent = exponent * power;
            match self.factors.iter_mut().find(|own| own.kind == kind) {
                Some(own) => {
                    size *= libm::pow(multiplier / own.multiplier, exponent);
                    own.exponent += exponent;
                }
                None => self.factors.push(Factor { kind, multiplier, exponent }),
            }
        }
        self.factors.retain(|factor| factor.exponent != 0.0);
        self.scaled(size)
    }

    fn scaled(mut self, size: f64) -> Self {
        match self.factors.first_mut() {
            Some(first) => first.multiplier *= libm::pow(size, first.exponent.recip()),
            None => return Self::number(size),
        }
        Self { id: None, ..self }
    }
}

impl<'u, 'f> Units<'u, 'f> {
    pub fn new(symbols: &'u Symbols<'f>, findings: &mut Findings) -> Self {
        let all = symbols.instances.iter().enumerate();
        let all = all.flat_map(|(index, instance)| {
            instance.units.iter().map(move |&(name, unit)| (index, name, unit))
        });
        let written = all.clone().map(|(instance, name, unit)| ((instance, &name.text[..]), unit)).collect();
        let (known, unnamed, definitions) = Default::default();
        let mut units = Self {
            symbols,
            written,
            known,
            ids: unit_kinds().map(String::from).collect(),
            unnamed,
            definitions,
        };
        all.for_each(|(instance, name, _)| drop(units.defined((instance, &name.text), 0, findings)));
        units
    }

    /// The unit that the main model defines under a name such as `substance`.
    pub fn of_model(&self, name: &'static str) -> Option<Unit> {
        self.known.get(&(0, name)).cloned().flatten()
    }

    fn defined(&mut self, key: (usize, &'f str), depth: usize, findings: &mut Findings) -> Option<Unit> {
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let unit = self.written[&key].and_then(|syntax| {
            let unit = self.product(Scoped { syntax, instance: key.0 }, depth + 1, findings)?;
            let id = super::sbml::plain_id(&format!("{}{}", self.symbols.instances[key.0].prefix, key.1));
            Some(Unit { id: Some(self.define(id, &unit)), ..unit })
        });
        self.known.insert(key, unit.clone());
        unit
    }

    fn define(&mut self, mut id: String, unit: &Unit) -> String {
        while !self.ids.insert(id.clone()) {
            id.push('_');
        }
        let mut factors =
            Vec::from_iter(unit.factors.iter().map(|f| Element::unit(f.kind, f.multiplier, f.exponent)));
        factors.extend(factors.is_empty().then(|| Element::unit("dimensionless", 1.0, 1.0)));
        self.definitions.push(Element::new("unitDefinition").with("id", &id).list("listOfUnits", factors));
        id
    }

    /// The id by which SBML refers to a unit. A product without a name gets a definition.
    pub fn id(&mut self, unit: &Unit) -> String {
        let key = Vec::from_iter(
            unit.factors.iter().map(|f| (f.kind, f.multiplier.to_bits(), f.exponent.to_bits())),
        );
        if let [Factor { kind, multiplier: 1.0, exponent: 1.0 }] = unit.factors[..] {
            return unit.id.clone().unwrap_or(kind.to_owned());
        } else if let Some(id) = unit.id.as_ref().or(self.unnamed.get(&key)) {
            return id.clone();
        }
        let id = self.define(format!("unit_{}", self.unnamed.len() + 1), unit);
        self.unnamed.insert(key, id.clone());
        id
    }

    /// The unit of a name, which may be in the plural.
    pub fn named(&mut self, name: &Name, instance: usize, findings: &mut Findings) -> Option<Unit> {
        self.look_up(name, instance, 0, findings)
    }

    fn look_up(
        &mut self,
        name: &Name,
        instance: usize,
        depth: usize,
        findings: &mut Findings,
    ) -> Option<Unit> {
        let (text, symbols) = (&name.text[..], self.symbols);
        for text in [text].into_iter().chain(text.strip_suffix('s')) {
            let mut outward = std::iter::successors(Some(instance), |&inner| symbols.instances[inner].parent);
            let written: &HashMap<(usize, &str), _> = &self.written;
            let found = outward.find(|&outer| written.contains_key(&(outer, text)));
            // Within a definition, the name of a base unit means that base unit.
            match (found, base(text)) {
                (Some(outer), base) if base.is_none() || depth == 0 => {
                    let own = symbols.instances[outer].units.iter().find(|unit| unit.0.text == text)?.0;
                    if depth <= MAX_NESTING {
                        return self.defined((outer, &own.text), depth, findings);
                    }
                    let message = format!(
                        "unit `{text}` is defined by itself, or through more than {MAX_NESTING} others"
                    );
                    findings.push(Diagnostic::error(message).at(name.span));
                    self.known.insert((outer, &own.text), None);
                    return None;
                }
                (_, Some(base)) => return Some(base),
                _ => {}
            }
        }
        findings.push(
            if symbols.find(instance, text).is_some() || super::formula::constant(text).is_some() {
                let error = Diagnostic::error(format!("`{text}` stands where a unit belongs")).at(name.span);
                error.help(format!(
                    "a name after a number is its unit; write a product with `*`, as in `2*{text}`"
                ))
            } else {
                let known =
                    findings.worth_comparing(self.written.keys().map(|key| key.1).chain(unit_kinds()));
                let warning =
                    Diagnostic::warning(format!("there is no unit `{text}`, so it is ignored")).at(name.span);
                warning
                    .suggest(text, known)
                    .help("define it by base units, as in `unit mM = 1e-3 mole/litre`")
            },
        );
        None
    }

    /// The unit that follows `has`.
    pub fn of(&mut self, formula: Scoped<Formula>, findings: &mut Findings) -> Option<Unit> {
        self.product(formula, 0, findings)
    }

    fn product(
        &mut self,
        Scoped { syntax, instance }: Scoped<Formula>,
        depth: usize,
        findings: &mut Findings,
    ) -> Option<Unit> {
        let mut part =
            |syntax, findings: &mut Findings| self.product(Scoped { syntax, instance }, depth, findings);
        let unit = match (&syntax.term, syntax.operands()) {
            (Term::Name(text), _) => {
                self.look_up(&Name { text: text.clone(), span: syntax.span }, instance, depth, findings)?
            }
            (Term::Constant("avogadro"), _) => base("avogadro")?,
            (Term::Number(size, None), _) => Unit::number(*size),
            (Term::Number(size, Some(name)), _) => {
                self.look_up(name, instance, depth, findings)?.scaled(*size)
            }
            (Term::Operator("times", _), factors) => factors
                .iter()
                .try_fold(Unit::default(), |all, next| Some(all.times(&part(next, findings)?, 1.0)))?,
            (Term::Operator("divide", _), [above, below]) => {
                part(above, findings)?.times(&part(below, findings)?, -1.0)
            }
            (Term::Operator("power", _), [base, Formula { term: Term::Number(power, None), .. }]) => {
                Unit::default().times(&part(base, findings)?, *power)
            }
            _ => {
                let error = Diagnostic::error("this is no unit").at(syntax.span);
                findings.push(error.help("a unit is made of other units and numbers, with `*`, `/` and `^`"));
                return None;
            }
        };
        Some(unit)
    }
}
