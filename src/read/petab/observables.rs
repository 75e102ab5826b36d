//! The observable table.

use super::parameters::SCALES;
use super::sheet::{Cell, Row};
use super::{Reader, duplicate, math};
use crate::diagnostic::Diagnostic;
use crate::model::expr::{Expr, Var};
use crate::model::problem::{Format, Noise, Observable, Scale};
use crate::model::reactions::Formula;
use crate::read::infix::{Parsed, Text};
use crate::read::{cells, estimated};

/// Format 2 has only the first four. The others say in its words what format 1 can.
const DISTRIBUTIONS: [(&str, (Noise, Scale)); 6] = [
    ("normal", (Noise::Normal, Scale::Linear)),
    ("laplace", (Noise::Laplace, Scale::Linear)),
    ("log-normal", (Noise::Normal, Scale::Log)),
    ("log-laplace", (Noise::Laplace, Scale::Log)),
    ("log10-normal", (Noise::Normal, Scale::Log10)),
    ("log10-laplace", (Noise::Laplace, Scale::Log10)),
];
/// How the names of format 1's placeholders start, and the columns that list format 2's.
const PLACEHOLDERS: [(&str, &str); 2] =
    [("observableParameter", "observablePlaceholders"), ("noiseParameter", "noisePlaceholders")];
/// The highest number in the name of a placeholder of format 1.
const MAX_PLACEHOLDERS: usize = 1000;

/// What the reader keeps of an observable for checking its measurements.
pub struct Declared<'a> {
    pub row: Row<'a>,
    /// The placeholders of the observable and those of its noise, with their names.
    pub placeholders: [Vec<(String, Var)>; 2],
    /// The constants in its formulas that only conditions give values to.
    pub needed_targets: Vec<Var>,
    pub is_faulty: bool,
}

impl<'a> Reader<'a> {
    /// Reads all of a row but its noise formula, which may name observables of later rows.
    pub(super) fn read_observable(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let id = row.get("observableId").filled()?;
        let index = *self.observable_of.entry(id.text()).or_insert(self.observables.len());
        if let Some(first) = self.declared.get(index) {
            return duplicate("observable", id, row, first.row);
        }
        let is_first = self.format == Format::Petab1;
        let choices = &DISTRIBUTIONS[..if is_first { 2 } else { DISTRIBUTIONS.len() }];
        let (distribution, mut transformation) =
            self.keep(row.get("noiseDistribution").choice(choices)).flatten().unwrap_or(DISTRIBUTIONS[0].1);
        if is_first {
            let chosen = self.keep(row.get("observableTransformation").choice(&SCALES));
            transformation = chosen.flatten().unwrap_or(Scale::Linear);
        }
        let mut placeholders = [Vec::new(), Vec::new()];
        for (kind, (_, column)) in PLACEHOLDERS.into_iter().enumerate().filter(|_| !is_first) {
            for item in row.get(column).items() {
                if placeholders.iter().flatten().any(|(name, _)| name == item.text()) {
                    self.report(item.error(format!("the placeholder `{}` is listed twice", item.text())));
                }
                placeholders[kind].push(self.placeholder(item.text().to_owned(), id, item.content));
            }
        }
        self.declared.push(Declared { row, placeholders, needed_targets: Vec::new(), is_faulty: false });
        let formula = self.observable_formula(index, "observableFormula");
        self.observables.push(Observable {
            id: id.text().to_owned(),
            name: self.label(id.text(), row.get("observableName")),
            span: id.span(),
            noise: formula.clone(),
            formula,
            transformation,
            distribution,
            placeholders: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn read_noise(&mut self) {
        for index in 0..self.observables.len() {
            let noise = self.observable_formula(index, "noiseFormula");
            if let Expr::Number(sigma) = noise.expr
                && !(sigma > 0.0 && sigma.is_finite())
            {
                let cell = self.declared[index].row.get("noiseFormula");
                self.report(
                    cell.error(format!("the noise of `{}` must be positive", self.observables[index].id)),
                );
            }
            let placeholders =
                Vec::from_iter(self.declared[index].placeholders.iter().flatten().map(|entry| entry.1));
            let mut read = [self.observables[index].formula.expr.vars(), noise.expr.vars()].concat();
            read.retain(|var| {
                self.is_added(*var) && !self.parameter_of.contains_key(var) && !placeholders.contains(var)
            });
            self.declared[index].needed_targets = read;
            (self.observables[index].noise, self.observables[index].placeholders) = (noise, placeholders);
        }
    }

    fn placeholder(&mut self, name: String, observable: Cell, place: Text) -> (String, Var) {
        let is_unique = !self.names.contains_key(&name) && self.placeholder_names.insert(name.clone());
        let unique = if is_unique { name.clone() } else { format!("{}.{name}", observable.text()) };
        (name, estimated::add_constant(&mut self.network, unique, place.span()))
    }

    /// A faulty formula is reported, and replaced by 1.
    fn observable_formula(&mut self, index: usize, column: &'static str) -> Formula {
        let (cell, mut nodes) = (self.declared[index].row.get(column), 0);
        let parsed = cell.filled().and_then(|cell| match cells::number(cell.text()) {
            Some(number) => Ok(Expr::Number(number)),
            None => math::formula(cell.content, &mut |name| {
                let expr = self.observable_name(index, name, column == "noiseFormula")?;
                nodes += expr.size();
                if nodes > math::MAX_NODES { Err(math::too_large(name)) } else { Ok(expr) }
            }),
        });
        if parsed.is_err() {
            self.declared[index].is_faulty = true;
            self.excuse_names(cell);
        }
        Formula { expr: self.keep(parsed).unwrap_or(Expr::ONE), span: cell.span() }
    }

    fn observable_name(&mut self, index: usize, name: Text, is_noise: bool) -> Parsed {
        let id = self.declared[index].row.get("observableId");
        let numbered = numbered_placeholder(name.text).filter(|_| self.format == Format::Petab1);
        if let Some((kind, number, _)) = numbered.filter(|found| found.2 == id.text()) {
            for next in self.declared[index].placeholders[kind].len() + 1..=number {
                let added =
                    self.placeholder(format!("{}{next}_{}", PLACEHOLDERS[kind].0, id.text()), id, name);
                self.declared[index].placeholders[kind].push(added);
            }
        }
        let own = || self.declared[index].placeholders.iter().flatten();
        if let Some((_, var)) = own().find(|placeholder| placeholder.0 == name.text) {
            return Ok((*var).into());
        }
        let own_names = Vec::from_iter(own().map(|placeholder| placeholder.0.clone()));
        let unknown = match self.variable(name) {
            Ok(var) => return Ok(var.into()),
            Err(unknown) => unknown.suggest(name.text, own_names),
        };
        let other = self.observable_of.get(name.text).copied();
        let has_placeholders = |other: usize| !self.declared[other].placeholders[0].is_empty();
        match other {
            Some(other) if is_noise && (other == index || !has_placeholders(other)) => {
                Ok(self.observables[other].formula.expr.clone())
            }
            Some(_) => Err(unknown.help("it is an observable: write out its formula here")),
            None if name.text == "pi" && self.format == Format::Petab1 => {
                Ok(Expr::Number(std::f64::consts::PI))
            }
            None if numbered.is_some() => Err(unknown
                .help(format!("a placeholder's name ends in its observable's id, here `_{}`", id.text()))),
            None => Err(unknown),
        }
    }
}

/// The kind, the number and the observable of a name such as `noiseParameter2_total`.
fn numbered_placeholder(name: &str) -> Option<(usize, usize, &str)> {
    PLACEHOLDERS.iter().enumerate().find_map(|(kind, (start, _))| {
        let (number, observable) = name.strip_prefix(start)?.split_once('_')?;
        Some((
            kind,
            number.parse().ok().filter(|number| (1..=MAX_PLACEHOLDERS).contains(number))?,
            observable,
        ))
    })
}
