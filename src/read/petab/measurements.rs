//! The measurement table.

use super::Reader;
use super::sheet::{Cell, Row};
use crate::diagnostic::{Diagnostic, count, list_names};
use crate::model::expr::{Expr, Var};
use crate::model::problem::{Format, Measurement, Override, Scale};
use crate::read::table;

impl<'a> Reader<'a> {
    pub(super) fn read_measurement(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let (time, value) = (row.get("time"), row.get("measurement"));
        let lists = ["observableParameters", "noiseParameters"].map(|column| row.get(column));
        lists.into_iter().for_each(|list| self.excuse_names(list));
        let Some(measured) = self.keep(value.optional_number()).unwrap_or(Some(1.0)) else {
            return Err(value.warning("a row without a measurement is left out"));
        };
        self.keep(self.check_model_id(row.get("modelId")));
        let (at, observable, experiment) =
            (time.number(), self.find_observable(row.get("observableId")), self.experiment(row));
        let (at, observable, experiment) = (self.keep(at), self.keep(observable), self.keep(experiment));
        let (Some(at), Some(observable), Some(experiment)) = (at, observable, experiment) else {
            return Ok(());
        };

        let start = self.experiments[experiment].start();
        if at < start {
            self.report(
                time.error(format!("this measurement comes before its experiment starts, at time {start}")),
            );
        }
        let id = &self.observables[observable].id;
        if measured.is_infinite() {
            self.report(value.error("a measurement must be finite"));
        } else if measured <= 0.0 && self.observables[observable].transformation != Scale::Linear {
            let error = value
                .error(format!("`{id}` is compared as a logarithm, so its measurements must be positive"));
            self.report(error.help("write the measured value itself, not its logarithm"));
        }
        let mut measurement = Measurement {
            observable,
            experiment,
            time: at + 0.0,
            value: measured,
            overrides: Vec::new(),
            span: row.span(),
        };
        for (kind, list) in lists.into_iter().enumerate() {
            let outcome = self.bind(&mut measurement, kind, list);
            self.keep(outcome);
        }
        self.keep(self.check_targets(&measurement));
        self.measurements.push(measurement);
        self.measurement_rows.push(row);
        Ok(())
    }

    fn check_model_id(&self, id: Cell) -> Result<(), Diagnostic> {
        match self.model_id.filter(|&own| !id.is_blank() && id.text() != own) {
            Some(own) => Err(id
                .error(format!("the problem has no model `{}`", id.text()))
                .help(format!("its model is `{own}`"))),
            None => Ok(()),
        }
    }

    fn find_observable(&self, id: Cell) -> Result<usize, Diagnostic> {
        self.observable_of.get(id.filled()?.text()).copied().ok_or_else(|| {
            let error = id.error(format!("the observable table has no `{}`", id.text()));
            error.suggest(id.text(), self.findings.worth_comparing(self.observable_of.keys()))
        })
    }

    /// Appends the values of one kind of placeholder.
    fn bind(&mut self, measurement: &mut Measurement, kind: usize, list: Cell) -> Result<(), Diagnostic> {
        let items = list.items();
        let values = Vec::from_iter(items.iter().map(|&item| self.placeholder_value(item, measurement)));
        let (declared, id) =
            (&self.declared[measurement.observable], &self.observables[measurement.observable].id);
        let placeholders = &declared.placeholders[kind];
        if placeholders.len() != items.len() && !declared.is_faulty {
            if placeholders.is_empty() {
                return Err(list.warning(format!(
                    "`{id}` has no placeholder for its `{}`, so they are ignored",
                    list.column
                )));
            }
            let (takes, given) = (count(placeholders.len(), "value"), items.len());
            let names = list_names(placeholders.iter().map(|placeholder| &placeholder.0));
            let error =
                list.error(format!("`{id}` takes {takes} in `{}`, but this row has {given}", list.column));
            return Err(error.help(format!("give a number or a parameter for {names}, with `;` between two")));
        }
        measurement.overrides.extend(values.into_iter().filter_map(|value| self.keep(value)));
        Ok(())
    }

    /// In format 1, a parameter that the parameter table lacks has the value of the condition, or else of the model.
    fn placeholder_value(&mut self, item: Cell, measurement: &Measurement) -> Result<Override, Diagnostic> {
        if let Some(number) = table::number(item.text()) {
            return Ok(Override::Number(number));
        }
        if item.is_blank() || table::is_numeric(item.text()) {
            return Err(item.error("expected a finite number or a parameter"));
        }
        let var = self.variable(item.content)?;
        let as_parameter = |var: Var| self.parameter_of.get(&var).map(|&index| Override::Parameter(index));
        let from_elsewhere = || {
            let mut changes =
                self.experiments[measurement.experiment].periods.iter().flat_map(|period| &period.changes);
            match changes.rfind(|change| change.target == var).map(|change| &change.value.expr) {
                _ if self.format != Format::Petab1 || self.network.species_of(var).is_some() => None,
                _ if self.network[var].law.formula().is_some() => None,
                Some(Expr::Number(number)) => Some(Override::Number(*number)),
                Some(Expr::Var(other)) => as_parameter(*other),
                Some(_) => None,
                None => self.model_value(var).map(Override::Number),
            }
        };
        let missing = || item.error(format!("the parameter table has no `{}`", item.text()));
        as_parameter(var).or_else(from_elsewhere).ok_or_else(missing)
    }

    /// A name that only conditions give a value to must have one by the time of the measurement.
    fn check_targets(&self, measurement: &Measurement) -> Result<(), Diagnostic> {
        let experiment = &self.experiments[measurement.experiment];
        let begun = experiment.periods.iter().filter(|period| period.start <= measurement.time);
        let is_unset = |var: &&Var| {
            begun.clone().flat_map(|period| &period.changes).all(|change| change.target != **var)
        };
        let Some(&var) = self.declared[measurement.observable].needed_targets.iter().find(is_unset) else {
            return Ok(());
        };
        let (name, id) = (&self.network[var].name, &self.observables[measurement.observable].id);
        Err(Diagnostic::error(format!(
            "`{id}` reads `{name}`, which has no value in this measurement's conditions"
        ))
        .at(measurement.span)
        .label(self.network[var].span, "not in the model"))
    }
}
