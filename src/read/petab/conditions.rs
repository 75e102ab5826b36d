//! The condition table: in format 1 a row for each condition, and in format 2 a row for each change.

use std::collections::HashMap;

use super::sheet::{Cell, Row, Sheet};
use super::{Reader, duplicate, math};
use crate::diagnostic::Diagnostic;
use crate::model::expr::{Expr, Var};
use crate::model::problem::{Condition, TargetValue};
use crate::model::reactions::Formula;
use crate::read::cells;
use crate::read::infix::Text;

impl<'a> Reader<'a> {
    /// Reads one file of format 1. `earlier` has the first row of each condition so far.
    pub(super) fn read_wide_conditions(&mut self, sheet: &'a Sheet<'a>, earlier: &mut Vec<Row<'a>>) {
        let (mut targets, mut seen) = (Vec::new(), HashMap::new());
        for (column, &content) in sheet.header.iter().enumerate() {
            // pandas and R write the numbers of the rows under an empty first heading.
            if ["conditionId", "conditionName"].contains(&content.text) || (column == 0 && content.is_empty())
            {
                continue;
            }
            if sheet.rows().all(|row| row.at(column).is_blank()) {
                continue;
            }
            let heading = Cell { content, column: if content.is_empty() { "heading" } else { content.text } };
            let target = self.target(heading).and_then(|var| match seen.insert(var, content.span()) {
                Some(first) => Err(heading
                    .error(format!("`{}` has two columns", content.text))
                    .label(first, "the first")),
                None => Ok((column, var)),
            });
            targets.extend(self.keep(target));
        }
        for row in sheet.rows() {
            let Some(id) = self.keep(row.get("conditionId").filled()) else { continue };
            let index = self.condition(id, row);
            if let Some(&first) = earlier.get(index) {
                self.keep(duplicate("condition", id, row, first));
                continue;
            }
            earlier.push(row);
            for &(column, target) in targets.iter().filter(|target| !row.at(target.0).is_blank()) {
                let value = self.wide_value(row, column, &targets);
                let value = self.keep(value).map(|expr| Formula { expr, span: row.at(column).span() });
                self.conditions[index].changes.extend(value.map(|value| TargetValue { target, value }));
            }
        }
    }

    /// A cell of format 1. A parameter that the parameter table lacks stands for its value in this row, or in the model.
    fn wide_value(&mut self, row: Row, column: usize, targets: &[(usize, Var)]) -> Result<Expr, Diagnostic> {
        let value = self.target_value(row.at(column))?;
        let Expr::Var(var) = value else { return Ok(value) };
        let own = targets
            .iter()
            .find(|target| target.1 == var && target.0 != column)
            .map(|target| row.at(target.0));
        match own.filter(|cell| !cell.is_blank()) {
            Some(cell) => self.target_value(cell),
            None if self.parameter_of.contains_key(&var) => Ok(value),
            None => Ok(self.model_value(var).map_or(value, Expr::Number)),
        }
    }

    /// Reads a row of format 2.
    pub(super) fn read_change(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let index = self.condition(row.get("conditionId").filled()?, row);
        let (id, cell) = (row.get("targetId"), row.get("targetValue"));
        // A row may declare a condition that changes nothing.
        if id.content.is_empty() && cell.is_blank() {
            return Ok(());
        }
        let value = self.target_value(cell);
        let (expr, target) = (self.keep(value), self.target(id)?);
        let condition = &mut self.conditions[index];
        if let Some(first) = self.changed.insert((index, target), id.span()) {
            let error = id.error(format!("condition `{}` sets `{}` twice", condition.id, id.text()));
            return Err(error.label(first, "first set here"));
        }
        condition
            .changes
            .extend(expr.map(|expr| TargetValue { target, value: Formula { expr, span: cell.span() } }));
        Ok(())
    }

    /// The index of the condition `id`, which is added if this is its first row.
    fn condition(&mut self, id: Cell<'a>, row: Row) -> usize {
        let index = *self.condition_of.entry(id.text()).or_insert(self.conditions.len());
        if index == self.conditions.len() {
            let name = self.label(id.text(), row.get("conditionName"));
            self.conditions.push(Condition {
                id: id.text().to_owned(),
                name,
                span: id.span(),
                changes: Vec::new(),
            });
        }
        index
    }

    fn target(&mut self, id: Cell) -> Result<Var, Diagnostic> {
        let var = self.settable(id)?;
        let Some(&index) = self.parameter_of.get(&var) else { return Ok(var) };
        Err(id
            .error(format!("both a condition and the parameter table set `{}`", id.text()))
            .label(self.parameters[index].span, "in the parameter table")
            .help("to estimate it in some conditions, give it the value of a new parameter in those"))
    }

    fn target_value(&mut self, cell: Cell) -> Result<Expr, Diagnostic> {
        match cells::number(cell.filled()?.text()) {
            Some(number) => Ok(Expr::Number(number)),
            None => math::formula(cell.content, &mut |name| self.condition_name(name))
                .inspect_err(|_| self.excuse_names(cell)),
        }
    }

    fn condition_name(&mut self, name: Text) -> Result<Expr, Diagnostic> {
        let var = self.variable(name)?;
        if self.is_added(var) && !self.parameter_of.contains_key(&var) {
            let message = format!("`{}` is not in the model, so only observables can read it", name.text);
            return Err(Diagnostic::error(message).at(name.span()));
        }
        Ok(var.into())
    }

    /// The index of the condition that a cell of another table names.
    pub(super) fn find_condition(&self, id: Cell) -> Result<usize, Diagnostic> {
        self.condition_of.get(id.filled()?.text()).copied().ok_or_else(|| {
            let error = id.error(format!("the condition table has no `{}`", id.text()));
            error.suggest(id.text(), self.findings.worth_comparing(self.condition_of.keys()))
        })
    }
}
