//! Reads the assignments of the `at` option into a reaction network, as its scheduled events.
//!
//! The numbers in a formula are arguments of the program. So formulas that differ only in their numbers have one
//! *shape*, and are one event.

use super::infix::{self, Parsed, Text, Vocabulary};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::model::expr::{Distribution, Expr, Op, Var};
use crate::model::protocol::Change;
use crate::model::reactions::{Assignment, Event, Formula, Law, Network, Role, Variable};
use crate::model::settings::Settings;

/// The distributions that the formula of a change may draw from.
pub const DRAWS: [&str; 8] =
    ["uniform", "normal", "lognormal", "exponential", "gamma", "bernoulli", "binomial", "poisson"];

/// An assignment whose names have not been looked up.
pub struct Shape {
    /// The target first. In `value`, `Var(i)` is `names[i]`.
    names: Vec<(String, Span)>,
    value: Expr,
    /// The values of the formula's [`Op::Argument`]s.
    pub numbers: Vec<f64>,
}

impl Vocabulary for Shape {
    fn value(&mut self, name: Text) -> Parsed {
        self.names.push((name.text.to_owned(), name.span()));
        Ok(Var(self.names.len() - 1).into())
    }

    fn functions(&self) -> &[&str] {
        &DRAWS
    }

    fn call(&mut self, name: Text, arguments: &[Text]) -> Option<Parsed> {
        let kind = Distribution::named(name.text)?;
        if arguments.len() != kind.parameters {
            let takes = crate::diagnostic::count(kind.parameters, "argument");
            return Some(Err(Diagnostic::error(format!("`{}` takes {takes}", kind.name)).at(name.span())));
        }
        let operands = arguments.iter().map(|&argument| infix::formula(argument, self));
        Some(operands.collect::<Result<_, _>>().map(|operands| Expr::Apply(Op::Draw(kind), operands)))
    }
}

impl Shape {
    pub fn of(assignment: &str) -> Result<Self> {
        infix::option("‹at›", assignment, Self::parse)
    }

    fn parse(text: Text) -> Result<Self, Diagnostic> {
        let (target, formula) = text.assignment()?;
        let mut shape = Self { names: Vec::new(), value: Expr::ZERO, numbers: Vec::new() };
        if !matches!(infix::formula(target, &mut shape)?, Expr::Var(_)) {
            return Err(Diagnostic::error("expected the name of what changes").at(target.span()));
        }
        shape.value = infix::formula(formula, &mut shape)?.replace(&mut |part| {
            let Expr::Number(number) = part else { return None };
            shape.numbers.push(*number);
            Some(Expr::Apply(Op::Argument(shape.numbers.len() - 1), Vec::new()))
        });
        Ok(shape)
    }

    pub fn target(&self) -> &str {
        &self.names[0].0
    }

    /// The name of the shape's event, as in `A=Add(A,#)`.
    pub fn key(&self) -> String {
        format!("{}={}", self.target(), self.spell(&self.value))
    }

    fn spell(&self, expr: &Expr) -> String {
        let Expr::Apply(op, operands) = expr else {
            return if let Expr::Var(var) = expr { self.names[var.0].0.clone() } else { format!("{expr:?}") };
        };
        let operands = Vec::from_iter(operands.iter().map(|operand| self.spell(operand))).join(",");
        match op {
            Op::Argument(_) => "#".to_owned(),
            Op::Draw(kind) => format!("{}({operands})", kind.name),
            _ => format!("{op:?}({operands})"),
        }
    }

    fn assignment(&self, network: &mut Network, settings: &Settings) -> Result<Assignment, Diagnostic> {
        let name = |index: usize| Text::new(&self.names[index].0, self.names[index].1.start);
        let target = changeable(network, name(0))?;
        let mut values = vec![target.into()];
        for index in 1..self.names.len() {
            values.push(value(network, name(index), settings)?);
        }
        let expr = self.value.replace(&mut |part| match part {
            Expr::Var(var) => Some(values[var.0].clone()),
            _ => None,
        });
        // A species stores only one of its amount and its concentration.
        let (target, expr) = match network.species_of(target).filter(|_| network[target].rule().is_some()) {
            Some(species) if target == species.amount => {
                (species.concentration, expr / species.compartment.into())
            }
            Some(species) => (species.amount, expr * species.compartment.into()),
            None => (target, expr),
        };
        Ok(Assignment { target, value: Formula { expr, span: network[target].span }, factor: None })
    }
}

/// The variable `name`, if it has a value of its own.
pub(super) fn changeable(network: &Network, name: Text) -> Result<Var, Diagnostic> {
    let refuse = |message: String| Diagnostic::error(message).at(name.span());
    let Some(var) = network.find(name.text) else {
        let known =
            network.variables.iter().filter(|known| known.role != Role::Rate).map(|known| &known.name);
        return Err(refuse(format!("the model has no `{}`", name.text)).suggest(name.text, known));
    };
    let reason = match network.own_rule(var) {
        _ if network[var].role == Role::Rate => "is a reaction",
        Some(_) => "is set by an assignment rule",
        None => return Ok(var),
    };
    Err(refuse(format!("`{}` {reason}, so it has no value of its own", name.text))
        .help("change a value that its formula reads"))
}

/// A name that the model lacks, but that the user gives values to, becomes a parameter.
pub(super) fn value(network: &mut Network, name: Text, settings: &Settings) -> Parsed {
    match network.find(name.text) {
        Some(var) => Ok(var.into()),
        None if name.text == "time" => Ok(Expr::Time),
        None if settings.gives(name.text) => {
            let (name, role, span) = (name.text.to_owned(), Role::Parameter, Span::default());
            Ok(network
                .add(Variable { name, role, span, constant: true, initial: None, law: Law::Held })
                .into())
        }
        None => infix::unknown(name, network.variables.iter().map(|known| &known.name))
            .map_err(|error| error.help("a name of your own needs a value, from ‹set› or ‹sweep›")),
    }
}

/// Adds an event for each shape among the changes.
pub fn add_events(network: &mut Network, settings: &Settings) -> Result<()> {
    for change in &settings.at {
        infix::option("‹at›", &change.assignment, |text| {
            let shape = Shape::parse(text)?;
            let name = shape.key();
            if !network.scheduled_events().iter().any(|event| event.name == name) {
                let assignment = shape.assignment(network, settings)?;
                network.events.push(Event::scheduled(name, assignment.value.span, vec![assignment]));
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Whether a program for one list of changes also serves the other.
pub fn have_same_shapes(changes: &[Change], others: &[Change]) -> bool {
    let keys = |changes: &[Change]| {
        let mut keys = Vec::new();
        for change in changes {
            let key = Shape::of(&change.assignment).ok()?.key();
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        Some(keys)
    };
    keys(changes) == keys(others)
}
