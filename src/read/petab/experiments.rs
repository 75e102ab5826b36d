//! Experiments: the experiment table of format 2, and the pairs of conditions that the measurements of format 1 name.

use std::collections::HashMap;

use super::Reader;
use super::sheet::{Cell, Row};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::expr::Expr;
use crate::model::problem::{Experiment, Format, Period, TargetValue};
use crate::model::reactions::{Formula, Role};
use crate::read::estimated::is_constant;

/// A row of the experiment table.
#[derive(Clone, Copy)]
pub struct Entry {
    time: f64,
    condition: Option<usize>,
    span: Span,
}

impl<'a> Reader<'a> {
    pub(super) fn read_entry(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let (id, time, condition) =
            (row.get("experimentId").filled()?, row.get("time"), row.get("conditionId"));
        self.schedules.entry(id.text()).or_default();
        let found = (!condition.is_blank()).then(|| self.find_condition(condition)).transpose();
        let condition = self.keep(found).flatten();
        let entry = Entry { time: time.number()?, condition, span: row.span() };
        if entry.time == f64::INFINITY {
            return Err(time.error("a period cannot start at `inf`").help("`-inf` is a pre-equilibration"));
        }
        self.schedules.entry(id.text()).or_default().push(entry);
        Ok(())
    }

    /// The index of a measurement's experiment, which is added if this is its first measurement.
    pub(super) fn experiment(&mut self, row: Row<'a>) -> Result<usize, Diagnostic> {
        let is_first = self.format == Format::Petab1;
        let id = row.get(if is_first { "simulationConditionId" } else { "experimentId" });
        let before = Some(row.get("preequilibrationConditionId")).filter(|cell| is_first && !cell.is_blank());
        let key = (before.map_or("", Cell::text), if id.is_blank() && !is_first { "" } else { id.text() });
        if let Some(&index) = self.experiment_of.get(&key) {
            return Ok(index);
        }
        let mut experiment = if is_first { self.pair(before, id)? } else { self.scheduled(id)? };
        self.check_start(&mut experiment);
        self.experiment_of.insert(key, self.experiments.len());
        self.experiments.push(experiment);
        Ok(self.experiments.len() - 1)
    }

    fn pair(&mut self, before: Option<Cell>, id: Cell) -> Result<Experiment, Diagnostic> {
        let before = before.map(|cell| self.find_condition(cell)).transpose();
        let (before, main) = (self.keep(before).flatten(), self.find_condition(id)?);
        let entry = |time, index| Entry { time, condition: Some(index), span: id.span() };
        let entries = Vec::from_iter(
            before.map(|index| entry(f64::NEG_INFINITY, index)).into_iter().chain([entry(0.0, main)]),
        );
        let mut periods = self.periods(entries);
        self.restore_constants(&mut periods);
        let (main, before) = (&self.conditions[main], before.map(|index| &self.conditions[index]));
        Ok(Experiment {
            id: before.map_or_else(|| main.id.clone(), |before| format!("{}:{}", before.id, main.id)),
            name: main.name.clone(),
            span: main.span,
            periods,
        })
    }

    /// In PEtab 1, a blank cell after a pre-equilibration keeps the values of the model's state. A parameter that the
    /// model never changes is no part of that state, and goes back to the model's value.
    fn restore_constants(&mut self, periods: &mut [Period]) {
        let [before, after] = periods else { return };
        for &TargetValue { target, value: Formula { span, .. } } in &before.changes {
            if !is_constant(&self.network, target)
                || self.network[target].role == Role::Compartment
                || after.changes.iter().any(|later| later.target == target)
            {
                continue;
            }
            match self.model_value(target) {
                Some(own) => after
                    .changes
                    .push(TargetValue { target, value: Formula { expr: Expr::Number(own), span } }),
                None => {
                    let name = &self.network[target].name;
                    let message = format!(
                        "`{name}` has no plain value in the model to go back to after the pre-equilibration"
                    );
                    let error = Diagnostic::error(message).at(span);
                    let error = error
                        .label(self.conditions[after.conditions[0]].span, "this condition gives it none");
                    self.report(error.help("give it a value in both conditions"));
                }
            }
        }
    }

    fn scheduled(&mut self, id: Cell) -> Result<Experiment, Diagnostic> {
        let (name, entries) = match self.schedules.get(id.text()) {
            _ if id.is_blank() => ("", Vec::new()),
            Some(entries) => (id.text(), entries.clone()),
            None => {
                let error = id.error(format!("the experiment table has no `{}`", id.text()));
                return Err(error.suggest(id.text(), self.findings.worth_comparing(self.schedules.keys())));
            }
        };
        let label = self.labels.get(name).map_or_else(|| name.to_owned(), |label| label.name_or(name));
        let span = entries.first().map_or(id.span(), |entry| entry.span);
        Ok(Experiment { id: name.to_owned(), name: label, span, periods: self.periods(entries) })
    }

    fn periods(&mut self, mut entries: Vec<Entry>) -> Vec<Period> {
        if entries.iter().all(|entry| entry.time.is_infinite()) {
            entries.push(Entry { time: 0.0, condition: None, span: Span::default() });
        }
        let mut starts = Vec::from_iter(entries.iter().map(|entry| entry.time + 0.0));
        starts.sort_by(f64::total_cmp);
        starts.dedup();
        let empty = |&start: &f64| Period { start, changes: Vec::new(), conditions: Vec::new() };
        let (mut periods, mut setters) = (Vec::from_iter(starts.iter().map(empty)), HashMap::new());
        for Entry { time, condition, span } in entries {
            let Some(condition) = condition else { continue };
            let at = starts.partition_point(|&start| start < time);
            periods[at].conditions.push(condition);
            for change in self.conditions[condition].changes.clone() {
                if let Some(first) = setters.insert((at, change.target), span) {
                    let name = self.network[change.target].name.trim_matches(['[', ']']);
                    let error = Diagnostic::error(format!("two conditions set `{name}` at the same time"));
                    self.report(error.at(span).label(first, "the other"));
                }
                periods[at].changes.push(change);
            }
        }
        periods
    }

    /// Before the first period the model has no state to read, and in format 1 no condition reads it.
    fn check_start(&mut self, experiment: &mut Experiment) {
        let stateless = if self.format == Format::Petab1 { experiment.periods.len() } else { 1 };
        for period in &mut experiment.periods[..stateless] {
            let time = Expr::Number(if period.start.is_finite() { period.start } else { 0.0 });
            for TargetValue { value, .. } in &mut period.changes {
                value.expr = value.expr.replace(&mut |part| (*part == Expr::Time).then(|| time.clone()));
                if let Some(var) =
                    value.expr.vars().into_iter().find(|var| !self.parameter_of.contains_key(var))
                {
                    let name = self.network[var].name.trim_matches(['[', ']']);
                    let error =
                        Diagnostic::error(format!("`{name}` has no value yet when an experiment starts"))
                            .at(value.span)
                            .help("a condition at the start can read only the parameter table");
                    self.report(error);
                }
            }
        }
    }
}
