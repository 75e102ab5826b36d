//! Makes a fitting problem of a reaction network, a plain table and the values to estimate.

use super::ModelNames;
use super::columns::name_of;
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source, Span};
use crate::model::Model;
use crate::model::data::{Data, Estimate, Heading};
use crate::model::expr::{Expr, Var};
use crate::model::problem::{
    Condition, Density, Experiment, Format, Measurement, Noise, Observable, Override, Parameter, Period,
    Prior, Problem, Scale, TargetValue, TextTable,
};
use crate::model::reactions::{Formula, Network};
use crate::read::infix::{self, Parsed, Text, Vocabulary};
use crate::read::{self, Settings, changes, estimated};

/// An estimated noise level's bounds, the range of its starts and its nominal value, as fractions of the largest
/// measurement.
const NOISE_BOUNDS: [f64; 2] = [1e-6, 10.0];
const NOISE_STARTS: [f64; 2] = [0.03, 1.0];
const NOMINAL_NOISE: f64 = 0.1;

/// Reads the model and the table, which becomes one of the model's imports. Also gives the warnings about both.
pub fn problem(
    model: &mut Source,
    table: Source,
    estimates: &[Estimate],
    settings: &Settings,
) -> Result<(Problem, Vec<Diagnostic>)> {
    if !settings.at.is_empty() {
        let error = Diagnostic::error("a fit of differential equations does not take ‹at›");
        return Err(error.help("give doses as events of the model, or as experiments of PEtab 2").misuse());
    }
    if let Some(both) = estimates.iter().find(|estimate| settings.gives(&estimate.name)) {
        return Err(Failure::usage(format!("`{}` is given both to ‹estimate› and to ‹set›", both.name)));
    }
    let (Model::Reactions(mut network), mut warnings) = read::model(model, settings)? else {
        return Err(Failure::usage(format!("{} is not a reaction network", model.name)));
    };
    estimated::apply_set(&mut network, settings);
    model.import(table.path.clone(), table);
    let file = model.files().last().unwrap_or(model);
    let (data, more) = super::parse(file, &ModelNames::of_network(&network))?;
    let mut settings = settings.clone();
    settings.inputs.extend(estimates.iter().map(|estimate| (estimate.name.clone(), None)));
    let mut builder =
        Builder { problem: empty(network), settings, estimated: Vec::new(), findings: Findings::default() };
    more.into_iter().for_each(|warning| builder.findings.push(warning));
    let targets = builder.add_conditions(&data);
    builder.add_observables(&data);
    // A faulty formula may be the one that reads an estimated name.
    if !builder.findings.has_errors() {
        for estimate in estimates.iter().filter(|estimate| !is_noise_level(&estimate.name, &data)) {
            builder.add_estimate(estimate, &targets)?;
        }
        builder.add_measurements(&data, estimates)?;
    }
    warnings.extend(builder.findings.finish()?);
    let mut problem = builder.problem;
    (problem.parameter_table, problem.measurement_table) =
        (parameter_table(&problem), measurement_table(&problem));
    Ok((problem, warnings))
}

/// The name in `A(0)`, which stands for the initial value of `A`.
pub fn started(name: &str) -> Option<&str> {
    name.strip_suffix("(0)")
        .map(str::trim_end)
        .filter(|name| !name.contains([' ', '(', '=', '+', '*', '/', '-']))
}

/// The name of the standard deviation of a column's measurements.
pub fn noise_level(heading: &Heading) -> String {
    format!("sd_{}", name_of(&heading.text))
}

fn is_noise_level(name: &str, data: &Data) -> bool {
    let lacks_sd = |index| data.points.iter().any(|point| point.measured == index && point.sd.is_none());
    data.measured.iter().enumerate().any(|(index, heading)| noise_level(heading) == name && lacks_sd(index))
}

fn empty(network: Network) -> Problem {
    Problem {
        title: network.title.clone(),
        format: Format::Table,
        network,
        parameters: Vec::new(),
        conditions: Vec::new(),
        experiments: Vec::new(),
        observables: Vec::new(),
        measurements: Vec::new(),
        parameter_table: TextTable::default(),
        measurement_table: TextTable::default(),
    }
}

struct Builder {
    problem: Problem,
    /// The estimated names are among its inputs, so a formula may read one that the model lacks.
    settings: Settings,
    /// The variable that each `estimate` option has named.
    estimated: Vec<Var>,
    findings: Findings,
}

impl Vocabulary for Builder {
    fn value(&mut self, name: Text) -> Parsed {
        changes::value(&mut self.problem.network, name, &self.settings).map_err(|error| {
            error.help(
                "a heading is a name of the model or a formula; a name of your own needs ‹estimate› or ‹set›",
            )
        })
    }
}

impl Builder {
    /// Adds an experiment for each setting, and gives the variables that the table sets.
    fn add_conditions(&mut self, data: &Data) -> Vec<(Var, Span)> {
        let (network, mut targets) = (&self.problem.network, Vec::<(Var, Span)>::new());
        for Heading { text, span } in &data.conditions {
            match changes::changeable(network, Text::new(started(text).unwrap_or(text), span.start)) {
                Ok(var) => {
                    if let Some(other) = targets.iter().find(|other| is_same_value(network, other.0, var)) {
                        let error = Diagnostic::error(format!("two columns set `{}`", network[var].name));
                        self.findings.push(error.at(*span).label(other.1, "the other"));
                    }
                    targets.push((var, *span));
                }
                Err(error) => self.findings.push(error),
            }
        }
        for (index, setting) in data.settings.iter().enumerate() {
            let given =
                || setting.iter().zip(&data.conditions).zip(&targets).filter(|entry| !entry.0.0.is_nan());
            let changes = Vec::from_iter(given().map(|((&value, _), &(target, span))| TargetValue {
                target,
                value: Formula { expr: Expr::Number(value), span },
            }));
            let name =
                Vec::from_iter(given().map(|((value, heading), _)| format!("{} = {value}", heading.text)))
                    .join(", ");
            let (id, span) = (format!("condition{}", index + 1), data.time.span);
            let name = if name.is_empty() { "the model's values".to_owned() } else { name };
            let periods = vec![Period { start: 0.0, changes: changes.clone(), conditions: vec![index] }];
            self.problem.experiments.push(Experiment { id: id.clone(), name: name.clone(), span, periods });
            self.problem.conditions.push(Condition { id, name, span, changes });
        }
        targets
    }

    fn add_observables(&mut self, data: &Data) {
        for heading in &data.measured {
            let (text, id, span) =
                (Text::new(&heading.text, heading.span.start), name_of(&heading.text), heading.span);
            if let Some(first) = self.problem.observables.iter().find(|earlier| earlier.id == id) {
                let error = Diagnostic::error(format!("two different columns are called `{id}`")).at(span);
                self.findings.push(error.label(first.span, "the other"));
            }
            let parsed = infix::formula(text.definition().map_or(text, |definition| definition.1), self);
            let expr = parsed.map_err(|error| self.findings.push(error)).unwrap_or(Expr::ONE);
            let sigma =
                estimated::add_constant(&mut self.problem.network, format!("noiseParameter1_{id}"), span);
            self.problem.observables.push(Observable {
                id: id.to_owned(),
                name: id.to_owned(),
                span,
                formula: Formula { expr, span },
                noise: Formula { expr: sigma.into(), span },
                transformation: Scale::Linear,
                distribution: Noise::Normal,
                placeholders: vec![sigma],
            });
        }
        estimated::apply_set(&mut self.problem.network, &self.settings);
    }

    fn add_estimate(&mut self, estimate: &Estimate, targets: &[(Var, Span)]) -> Result<()> {
        let (network, name) = (&self.problem.network, started(&estimate.name).unwrap_or(&estimate.name));
        let var = infix::option("‹estimate›", name, |name| changes::changeable(network, name))?;
        if let Some((_, span)) = targets.iter().find(|target| is_same_value(network, target.0, var)) {
            let error = Diagnostic::error(format!("`{name}` is estimated, but the table gives its values"));
            return Err(error.at(*span).into());
        }
        let mut set = self.settings.set.iter().filter_map(|set| network.find(&set.0));
        if set.any(|set| is_same_value(network, set, var)) {
            return Err(Failure::usage(format!("`{name}` is given both to ‹estimate› and to ‹set›")));
        }
        let mut earlier = self.estimated.iter().zip(&self.problem.parameters);
        if let Some((_, other)) = earlier.find(|earlier| is_same_value(network, *earlier.0, var)) {
            return Err(Failure::usage(format!(
                "‹estimate›: `{}` and `{}` are the same value",
                other.id, estimate.name
            )));
        }
        let (own, lower, upper) = (network.initial_values()[var.0], estimate.lower, estimate.upper);
        let nominal = if (lower..=upper).contains(&own) {
            own
        } else {
            estimated::middle(lower, upper, estimate.scale())
        };
        let span = network[var].span;
        self.estimated.push(var);
        let var = estimated::start_from_constant(&mut self.problem.network, var, nominal, span);
        self.problem.parameters.push(parameter(estimate, var, nominal, span));
        Ok(())
    }

    fn add_measurements(&mut self, data: &Data, estimates: &[Estimate]) -> Result<()> {
        let mut levels = vec![None; data.measured.len()];
        for point in &data.points {
            let sigma = match (point.sd, levels[point.measured]) {
                (Some(sd), _) => Override::Number(sd),
                (None, Some(level)) => level,
                (None, None) => {
                    *levels[point.measured].insert(self.add_noise_level(data, point.measured, estimates)?)
                }
            };
            self.problem.measurements.push(Measurement {
                observable: point.measured,
                experiment: point.setting,
                time: point.time,
                value: point.value,
                overrides: vec![sigma],
                span: point.span,
            });
        }
        Ok(())
    }

    /// The standard deviation of the points that the table gives none for. It is estimated unless the user has set it.
    fn add_noise_level(&mut self, data: &Data, measured: usize, estimates: &[Estimate]) -> Result<Override> {
        let (name, span) = (noise_level(&data.measured[measured]), data.measured[measured].span);
        if self.problem.network.find(&name).is_some() {
            let error = Diagnostic::error(format!(
                "`{name}` would be this column's noise level, but the name is taken"
            ));
            return Err(error.at(span).help("give the column another name, as in `NAME=FORMULA`").into());
        }
        let values =
            data.points.iter().filter(|point| point.measured == measured).map(|point| point.value.abs());
        let largest =
            values.filter(|value| (value * NOISE_BOUNDS[0]).is_normal()).reduce(f64::max).unwrap_or(1.0);
        let ([lower, upper], given) =
            (NOISE_BOUNDS.map(|it| it * largest), estimates.iter().find(|it| it.name == name));
        let estimate =
            given.cloned().unwrap_or(Estimate { name: name.clone(), lower, upper, is_logarithmic: true });
        let set = self.settings.set.iter().rfind(|set| set.0 == name).map(|set| set.1);
        if set.unwrap_or(estimate.upper) <= 0.0 || estimate.lower < 0.0 {
            return Err(Failure::usage(format!("`{name}` is a standard deviation, so it must be positive")));
        }
        let nominal = set.unwrap_or((NOMINAL_NOISE * largest).clamp(estimate.lower, estimate.upper));
        let var = estimated::add_constant(&mut self.problem.network, name, span);
        estimated::start_from_constant(&mut self.problem.network, var, nominal, span);
        let [lower, upper] = NOISE_STARTS.map(|fraction| Scale::Log10.scaled(fraction * largest));
        let starts =
            Prior { density: Density::Uniform { lower, upper }, is_on_scale: true, is_truncated: false };
        self.problem.parameters.push(Parameter {
            is_estimated: set.is_none(),
            initialisation_prior: (given.is_none() && set.is_none()).then_some(starts),
            ..parameter(&estimate, var, nominal, span)
        });
        Ok(Override::Parameter(self.problem.parameters.len() - 1))
    }
}

/// Whether both are one variable, or the amount and the concentration of one species.
fn is_same_value(network: &Network, one: Var, other: Var) -> bool {
    one == other
        || network
            .species_of(one)
            .is_some_and(|species| [species.amount, species.concentration].contains(&other))
}

fn parameter(estimate: &Estimate, var: Var, nominal: f64, span: Span) -> Parameter {
    Parameter {
        id: estimate.name.clone(),
        span,
        var,
        is_estimated: true,
        nominal,
        lower: estimate.lower,
        upper: estimate.upper,
        scale: estimate.scale(),
        objective_prior: None,
        initialisation_prior: None,
    }
}

fn text_table(columns: &str, rows: Vec<Vec<String>>) -> TextTable {
    TextTable { columns: columns.split(' ').map(str::to_owned).collect(), rows }
}

fn parameter_table(problem: &Problem) -> TextTable {
    let row = |it: &Parameter| {
        let numbers =
            [it.lower, it.upper, it.nominal, f64::from(it.is_estimated)].map(|number| number.to_string());
        [it.id.clone(), it.scale.name().to_owned()].into_iter().chain(numbers).collect()
    };
    text_table(
        "parameterId parameterScale lowerBound upperBound nominalValue estimate",
        problem.parameters.iter().map(row).collect(),
    )
}

fn measurement_table(problem: &Problem) -> TextTable {
    let row = |it: &Measurement| {
        let sigma = match it.overrides[0] {
            Override::Number(sd) => sd.to_string(),
            Override::Parameter(index) => problem.parameters[index].id.clone(),
        };
        let (observable, experiment) =
            (&problem.observables[it.observable], &problem.experiments[it.experiment]);
        let (ids, numbers) =
            ([observable.id.clone(), experiment.id.clone()], [it.time, it.value].map(|it| it.to_string()));
        ids.into_iter().chain(numbers).chain([sigma, experiment.name.clone()]).collect()
    };
    let columns = "observableId simulationConditionId time measurement noiseParameters conditionName";
    text_table(columns, problem.measurements.iter().map(row).collect())
}
