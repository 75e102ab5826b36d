//! Reads the formula columns, the measures and the condition that ends a run into a reaction network.

use super::changes;
use super::infix::{self, Parsed, Text, Vocabulary};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::model::expr::{Expr, Var};
use crate::model::measures::ROW_TIME;
use crate::model::reactions::{Formula, Law, Network, Role, Variable};
use crate::model::settings::Settings;

struct Names<'a> {
    network: &'a mut Network,
    settings: &'a Settings,
}

impl Vocabulary for Names<'_> {
    fn value(&mut self, name: Text) -> Parsed {
        changes::value(self.network, name, self.settings)
    }
}

impl Names<'_> {
    /// The variable that an item of `select` reports. A formula becomes a parameter with an assignment rule, so that all
    /// methods treat it as one of the model's own.
    fn column(&mut self, item: &str) -> Result<Var> {
        let formula = infix::measures::column(item, self)?;
        infix::option("‹select›", item, |text| match (formula, text.definition()) {
            (Some((name, _)), Some((place, _))) if name == "time" || self.network.find(&name).is_some() => {
                let error = Diagnostic::error(format!("`{name}` already has a value")).at(place.span());
                Err(error.help("give the column another name"))
            }
            (Some((name, expr)), _) => Ok(add_rule(self.network, name, Role::Parameter, expr)),
            (None, _) => self.network.find(item).ok_or_else(|| {
                let known = self.network.variables.iter().map(|variable| &variable.name);
                Diagnostic::error(format!("the model has no `{item}`")).at(text.span()).suggest(item, known)
            }),
        })
    }
}

fn add_rule(network: &mut Network, name: String, role: Role, expr: Expr) -> Var {
    let span = Span::default();
    network.add(Variable {
        name,
        role,
        span,
        constant: false,
        initial: None,
        law: Law::Assigned(Formula { expr, span }),
    })
}

pub fn add(network: &mut Network, settings: &Settings) -> Result<()> {
    let (typed, mut names) = (&settings.formulas, Names { network, settings });
    let columns = typed.select.iter().map(|item| names.column(item)).collect::<Result<Vec<_>>>()?;
    let measures = infix::measures::read(&typed.measure, &mut names)?;
    if let Some(text) = &typed.stop_when {
        let condition = infix::measures::condition("‹stop-when›", text, &mut names)?;
        network.measuring.stop_when = Some((text.clone(), condition));
        if typed.measure.is_empty() {
            // This role keeps it out of the default columns.
            add_rule(network, ROW_TIME.to_owned(), Role::LocalParameter, Expr::Time);
        }
    }
    for name in settings.inherited.iter().filter(|name| settings.gives(name)) {
        changes::value(network, Text::new(name, 0), settings)?;
    }
    network.measuring.measures = measures;
    if !columns.is_empty() {
        network.default_columns = columns;
    }
    Ok(())
}
