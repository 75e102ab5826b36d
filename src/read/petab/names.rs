//! What the ids in the tables mean: the model's own, the aliases of the mapping table, and those that the tables add.

use std::collections::HashMap;

use super::Reader;
use super::sheet::{Cell, Row};
use crate::diagnostic::Diagnostic;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Network, Role};
use crate::read::estimated;
use crate::read::infix::Text;

/// The variable that each id of the model means in formulas.
pub fn of_model(network: &Network) -> HashMap<String, Var> {
    let named = network.vars().filter(|&var| network[var].role != Role::Concentration);
    named
        .map(|var| {
            (network[var].name.clone(), network.species_of(var).map_or(var, |species| species.symbol()))
        })
        .collect()
}

impl<'a> Reader<'a> {
    pub(super) fn read_mapping(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let (alias, target) = (row.get("petabEntityId").filled()?, row.get("modelEntityId"));
        self.labels.insert(alias.text(), row.get("name"));
        if target.is_blank() || target.text() == alias.text() {
            return Ok(());
        }
        let var = *self.names.get(target.text()).ok_or_else(|| {
            let error = target.error(format!("the model has no `{}`", target.text()));
            self.suggest(error, target.text())
        })?;
        match *self.names.entry(alias.text().to_owned()).or_insert(var) {
            other if other == var => Ok(()),
            other => {
                let error = alias.error(format!("`{}` already means something else", alias.text()));
                Err(error.label(self.network[other].span, "it means this"))
            }
        }
    }

    /// The name for figures of the thing whose id is `id`, where `cell` is its own table's column of names.
    pub(super) fn label(&self, id: &str, cell: Cell) -> String {
        self.labels
            .get(id)
            .filter(|_| cell.is_blank())
            .map_or_else(|| cell.name_or(id), |label| label.name_or(id))
    }

    pub(super) fn suggest(&self, error: Diagnostic, name: &str) -> Diagnostic {
        error.suggest(name, self.findings.worth_comparing(self.names.keys()))
    }

    /// The variable that a table gives a value to. If the model has no such id, it is a new constant.
    pub(super) fn settable(&mut self, id: Cell) -> Result<Var, Diagnostic> {
        let name = id.filled()?.text();
        let Some(&var) = self.names.get(name) else {
            let var = estimated::add_constant(&mut self.network, name.to_owned(), id.span());
            self.names.insert(name.to_owned(), var);
            return Ok(var);
        };
        let (reason, span) = match self.network.own_rule(var) {
            _ if self.network[var].role == Role::Rate => ("is a reaction", self.network[var].span),
            Some(rule) => ("is set by an assignment rule", rule.span),
            None => return Ok(var),
        };
        Err(id.error(format!("`{name}` {reason}, so it has no value of its own")).label(span, "here"))
    }

    /// Whether only the tables name `var`.
    pub(super) fn is_added(&self, var: Var) -> bool {
        var.0 >= self.model_variables
    }

    /// The variable that a formula or a cell reads.
    pub(super) fn variable(&mut self, name: Text) -> Result<Var, Diagnostic> {
        let Some(&var) = self.names.get(name.text) else {
            let message = format!("neither the model nor the parameter table has `{}`", name.text);
            return Err(self.suggest(Diagnostic::error(message).at(name.span()), name.text));
        };
        self.read_by_tables.insert(var);
        Ok(var)
    }

    /// Counts the names in a cell that is faulty or left out as read, so that they are not also reported as misspelt.
    pub(super) fn excuse_names(&mut self, cell: Cell) {
        let words = cell.text().split(|c: char| !(c.is_alphanumeric() || c == '_'));
        self.read_by_tables.extend(words.filter_map(|word| self.names.get(word)));
    }

    /// The model's value of a parameter or a compartment, if that is a plain number.
    pub(super) fn model_value(&self, var: Var) -> Option<f64> {
        let variable = &self.network[var];
        let is_plain =
            !self.is_added(var) && variable.law.formula().is_none() && self.network.species_of(var).is_none();
        match variable.initial.as_ref()?.expr {
            Expr::Number(value) if is_plain => Some(value),
            _ => None,
        }
    }

    /// Reports the parameters and the targets that the model lacks and no table reads, which are probably misspelt.
    pub(super) fn check_unread(&mut self) {
        for var in self.network.vars().skip(self.model_variables) {
            let (name, span) = (&self.network[var].name, self.network[var].span);
            if self.read_by_tables.contains(&var) || self.names.get(name) != Some(&var) {
                continue;
            }
            let is_free = |other: &Var| !self.is_added(*other) && !self.parameter_of.contains_key(other);
            let free = self.names.iter().filter(|entry| is_free(entry.1)).map(|entry| entry.0);
            let message = format!("the model has no `{name}`, and no formula reads it");
            let error =
                Diagnostic::error(&message).at(span).suggest(name, self.findings.worth_comparing(free));
            let is_harmless = self.parameter_of.contains_key(&var) && error.suggestions.is_empty();
            self.report(if is_harmless { Diagnostic::warning(message).at(span) } else { error });
        }
    }
}
