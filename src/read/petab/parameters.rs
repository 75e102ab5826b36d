//! The parameter table.

use super::sheet::Row;
use super::{Reader, duplicate, priors};
use crate::diagnostic::{Diagnostic, list_names};
use crate::model::problem::{Format, Parameter, Scale, TextTable};
use crate::read::estimated;

pub const SCALES: [(&str, Scale); 3] = [("lin", Scale::Linear), ("log", Scale::Log), ("log10", Scale::Log10)];
const ESTIMATE: [(&str, bool); 6] =
    [("1", true), ("0", false), ("true", true), ("false", false), ("1.0", true), ("0.0", false)];
/// PEtab 2 has no scales. Positive bounds that differ by this factor or more get a logarithmic one.
const LOGARITHMIC_RATIO: f64 = 100.0;

impl<'a> Reader<'a> {
    pub(super) fn read_parameter(&mut self, row: Row<'a>) -> Result<(), Diagnostic> {
        let id = row.get("parameterId");
        let var = self.settable(id)?;
        if let Some(&earlier) = self.parameter_of.get(&var) {
            return duplicate("parameter", id, row, self.parameter_rows[earlier]);
        }
        let mut parameter = Parameter {
            id: id.text().to_owned(),
            span: id.span(),
            var,
            is_estimated: false,
            nominal: f64::NAN,
            lower: f64::NEG_INFINITY,
            upper: f64::INFINITY,
            scale: Scale::Linear,
            objective_prior: None,
            initialisation_prior: None,
        };
        // A faulty row still declares its parameter, so that the other tables can be checked.
        let outcome = self.read_values(row, &mut parameter);
        parameter.var = estimated::start_from_constant(&mut self.network, var, parameter.nominal, id.span());
        self.parameter_of.insert(var, self.parameters.len());
        self.parameters.push(parameter);
        self.parameter_rows.push(row);
        outcome
    }

    fn read_values(&mut self, row: Row<'a>, parameter: &mut Parameter) -> Result<(), Diagnostic> {
        let [estimate, lower, upper, nominal, scale] =
            ["estimate", "lowerBound", "upperBound", "nominalValue", "parameterScale"]
                .map(|column| row.get(column));
        let [least, most, value] = [lower, upper, nominal].map(|cell| self.keep(cell.optional_number()));
        let chosen = self.keep(scale.choice(&SCALES));
        let is_estimated = estimate.choice(&ESTIMATE)?.ok_or_else(|| estimate.missing())?;
        let (Some(least), Some(most), Some(value), Some(chosen)) = (least, most, value, chosen) else {
            return Ok(());
        };
        if value.is_some_and(f64::is_infinite) {
            return Err(nominal.error("a nominal value must be finite"));
        }
        if let Some(set) = self.settings.set.iter().rfind(|set| set.0 == parameter.id) {
            parameter.nominal = set.1;
            return Ok(());
        }
        if !is_estimated {
            parameter.nominal =
                value.ok_or_else(|| nominal.missing().help("a parameter that is not estimated needs one"))?;
            return Ok(());
        }
        let needed = "an estimated parameter needs one";
        let least = least.ok_or_else(|| lower.missing().help(needed))?;
        let most = most.ok_or_else(|| upper.missing().help(needed))?;
        if least > most || least == f64::INFINITY || most == f64::NEG_INFINITY {
            let error = lower.error(format!("no value of `{}` lies between its bounds", parameter.id));
            return Err(error.label(upper.span(), "the upper bound"));
        }
        let chosen = match chosen {
            Some(chosen) => chosen,
            None if self.format == Format::Petab1 => return Err(scale.missing().help(needed)),
            None if least > 0.0 && most >= LOGARITHMIC_RATIO * least => Scale::Log10,
            None => Scale::Linear,
        };
        let is_unreachable =
            [(lower, least < 0.0), (upper, most <= 0.0), (nominal, value.is_some_and(|it| it < 0.0))];
        if let Some((cell, _)) = is_unreachable.iter().find(|entry| entry.1 && chosen != Scale::Linear) {
            let error =
                cell.error(format!("`{}` has a logarithmic scale, so it must be positive", parameter.id));
            return Err(
                error.help("bounds and nominal values are written as plain values, not as logarithms")
            );
        }
        let own = self.model_value(parameter.var).filter(|own| (least..=most).contains(own));
        let own = own.filter(|&own| chosen.scaled(own).is_finite());
        parameter.nominal = value.or(own).unwrap_or_else(|| estimated::middle(least, most, chosen));
        (parameter.is_estimated, parameter.lower, parameter.upper, parameter.scale) =
            (true, least, most, chosen);
        priors::read(row, self.format, parameter)
    }

    pub(super) fn finish_parameters(&mut self) {
        if self.format == Format::Petab2 {
            priors::make_the_rest_uniform(&mut self.parameters);
        }
        let is_outside = |it: &&Parameter| it.is_estimated && !(it.lower..=it.upper).contains(&it.nominal);
        let outside = Vec::from_iter(self.parameters.iter().filter(is_outside));
        if let Some(first) = outside.first() {
            let names = list_names(outside.iter().map(|parameter| &parameter.id));
            let warning = Diagnostic::warning(format!("a nominal value lies outside its bounds: {names}"));
            self.findings.push(warning.at(first.span));
        }
    }

    /// Notes in the table that is written back which parameters the `set` option has fixed.
    pub(super) fn mark_fixed(&self, table: &mut TextTable) {
        let word = if self.format == Format::Petab1 { "0" } else { "false" };
        let (estimate, nominal) = (table.column("estimate"), table.column("nominalValue"));
        for (parameter, row) in self.parameters.iter().zip(&mut table.rows) {
            if self.settings.set.iter().any(|set| set.0 == parameter.id) {
                estimate.into_iter().for_each(|column| row[column] = word.to_owned());
                nominal.into_iter().for_each(|column| row[column] = parameter.nominal.to_string());
            }
        }
    }
}
