//! The tables, the summary and the warnings of a finished fit.

use serde_json::json;

use super::population::Particle;
use super::prediction::{Prediction, predict};
use super::sampler::{Generation, Settings, State};
use super::setup::Inputs;
use super::simulator::{Call, Simulator};
use super::{Purpose, order_by};
use crate::analysis::Fit;
use crate::analysis::random::Stream;
use crate::diagnostic::numbers::{estimate, number, rounded};
use crate::diagnostic::{Diagnostic, Result, count, list_names};
use crate::engine::RunControl;
use crate::results::columns::ColumnTable;
use crate::results::{Kind, Table, Value};

/// The tables of the fit's folder, in the order in which [`fit`] makes them.
pub const FILES: [&str; 7] = [
    "samples.tsv",
    "posterior.tsv",
    "parameters.tsv",
    "generations.tsv",
    "predictive.tsv",
    "residuals.tsv",
    "inputs.tsv",
];
/// New runs may do this many times the work that the fit allowed, as they need not come near the data.
const PREDICTION_WORK: u64 = 8;
/// With a smaller effective sample, the ends of an interval are uncertain.
const LEAST_EFFECTIVE_SIZE: f64 = 100.0;

/// The posterior of one parameter.
struct Marginal {
    mean: f64,
    sd: f64,
    /// The lower end of the interval, the median and the upper end.
    quantiles: [f64; 3],
}

impl Marginal {
    fn of(values: Vec<f64>, population: &[Particle], probabilities: [f64; 3]) -> Self {
        let expected = |of: &dyn Fn(f64) -> f64| {
            values.iter().zip(population).map(|(&value, own)| own.weight * of(value)).sum::<f64>()
        };
        let (mean, order) = (expected(&|value| value), order_by(values.clone()));
        let quantile = |probability: f64| {
            let mut reached = 0.0;
            let is_reached = |&&at: &&usize| {
                reached += population[at].weight;
                reached >= probability
            };
            values[*order.iter().find(is_reached).unwrap_or(&order[order.len() - 1])]
        };
        Self {
            mean,
            sd: expected(&|value| (value - mean).powi(2)).sqrt(),
            quantiles: probabilities.map(quantile),
        }
    }
}

/// A table with these headings and then `more`. Each column has the kind of its first cell.
fn table(headings: &str, more: &[&str], rows: Vec<Vec<Value>>) -> Result<ColumnTable> {
    let kind = |column: usize| match rows.first().map(|row| row[column]) {
        Some(Value::Text(_)) => Kind::Text,
        Some(Value::Whole(_)) => Kind::Count,
        _ => Kind::Real,
    };
    let names = headings.split(' ').chain(more.iter().copied());
    let mut table = ColumnTable::default();
    (&mut table)
        .columns(&Vec::from_iter(names.enumerate().map(|(column, name)| (name.to_owned(), kind(column)))))?;
    rows.iter().try_for_each(|row| (&mut table).row(row))?;
    Ok(table)
}

fn row<'a>(texts: &[&'a str], numbers: &[f64]) -> Vec<Value<'a>> {
    texts
        .iter()
        .map(|&text| Value::Text(text))
        .chain(numbers.iter().map(|&number| Value::Real(number)))
        .collect()
}

/// `level` is the probability within the intervals and the bands.
pub fn fit(
    mut simulator: Simulator,
    state: &State,
    settings: Settings,
    level: f64,
    control: &dyn RunControl,
) -> Result<Fit> {
    let (inputs, population, last) =
        (simulator.inputs, &state.population, &state.generations[state.generations.len() - 1]);
    let probabilities = [(1.0 - level) / 2.0, 0.5, (1.0 + level) / 2.0];
    let max_work =
        last.max_work.map(|limit| if settings.adapts_max_work { PREDICTION_WORK * limit } else { limit });
    let (call, stream) =
        (Call { max_work, progress: [0.99; 2] }, Stream::new(settings.seed, &[Purpose::Prediction as u64]));
    let prediction = predict(&mut simulator, (population, probabilities), call, stream)?;
    control.progress(1.0);

    let names = Vec::from_iter(inputs.estimates.iter().map(|own| &own.name[..]));
    let sample = Vec::from_iter(population.iter().map(|particle| simulator.values_at(&particle.point)));
    let marginal =
        |at: usize| Marginal::of(sample.iter().map(|values| values[at]).collect(), population, probabilities);
    let marginals = Vec::from_iter((0..names.len()).map(marginal));
    let samples = population
        .iter()
        .zip(&sample)
        .map(|(own, values)| row(&[], &[&[own.weight, own.distance], &values[..]].concat()));
    let posterior = names
        .iter()
        .zip(&marginals)
        .map(|(name, own)| row(&[name], &[&[own.mean, own.sd], &own.quantiles[..]].concat()));
    let parameters = inputs.estimates.iter().zip(&marginals).map(|(own, marginal)| {
        row(&[&own.name, own.scale().name()], &[own.lower, own.upper, marginal.quantiles[1], 1.0])
    });
    let headings = names.iter().map(|&name| match name {
        "weight" => "weight_",
        "distance" => "distance_",
        other => other,
    });
    let mut tables = vec![
        table("weight distance", &Vec::from_iter(headings), samples.collect())?,
        table("parameter mean sd lower median upper", &[], posterior.collect())?,
        table(
            "parameterId parameterScale lowerBound upperBound nominalValue estimate",
            &[],
            parameters.collect(),
        )?,
        generations(&state.generations)?,
    ];
    tables.extend(of_data(inputs, &prediction, &marginals)?);

    let warnings = warnings(inputs, last, &prediction);
    control.diagnostics(&warnings);
    let of_parameters = names.iter().zip(&marginals).map(
        |(&name, &Marginal { mean, sd, quantiles: [lower, median, upper] })| {
            (
                name.to_owned(),
                json!({"mean": mean, "sd": sd, "lower": lower, "median": median, "upper": upper}),
            )
        },
    );
    let mut summary = simulator.batches.summary.expect("the prediction has run");
    let origin = std::mem::take(&mut summary.detail).origin;
    (summary.seed, summary.sets, summary.detail.origin) = (settings.seed, 1, origin);
    summary.result = json!({
        "abc": {
            "converged": last.has_converged(),
            "particles": population.len(),
            "effective_size": last.effective_size.round() as u64,
            "generations": state.generations.len(),
            "simulations": state.simulations(),
            "failed": state.generations.iter().map(|generation| generation.failed).sum::<u64>(),
            "budget": settings.budget,
            "excess_variance": last.excess_variance.map(|excess| (1e4 * excess).round() / 1e4),
            "max_work": last.max_work,
        },
        "posterior": {"level": level, "parameters": serde_json::Map::from_iter(of_parameters)},
        "warnings": Vec::from_iter(warnings.iter().map(|warning| &warning.message)),
    });
    let answer = answer(&names, &marginals, state, level);
    Ok(Fit {
        summary,
        tables: FILES.into_iter().map(str::to_owned).zip(tables).collect(),
        answer,
        failure: None,
    })
}

fn generations(all: &[Generation]) -> Result<ColumnTable> {
    let rows = all.iter().zip(1..).map(|(own, number)| {
        let narrowing = if number > 1 { own.narrowing } else { f64::NAN };
        let reals = [own.threshold, own.excess_variance.unwrap_or(f64::NAN), narrowing, own.effective_size];
        [number, own.simulations, own.failed]
            .map(Value::Whole)
            .into_iter()
            .chain(reals.map(Value::Real))
            .collect()
    });
    table(
        "generation simulations failed threshold excess-variance narrowing effective-size",
        &[],
        rows.collect(),
    )
}

/// The predictive bands, the residuals, and the values of each condition.
fn of_data(
    inputs: &Inputs,
    Prediction { bands, .. }: &Prediction,
    marginals: &[Marginal],
) -> Result<[ColumnTable; 3]> {
    let data = &inputs.data;
    let ids = Vec::from_iter((1..=data.settings.len()).map(|number| format!("condition{number}")));
    let predictive = bands.iter().map(|band| {
        row(
            &[inputs.name_of(band.measured), &ids[band.setting]],
            &[&[band.time], &band.quantiles[..]].concat(),
        )
    });
    let residuals = data.points.iter().map(|point| {
        let band = &bands[bands.partition_point(|band| {
            (band.setting, band.measured, band.time) < (point.setting, point.measured, point.time)
        })];
        let sd =
            point.sd.or(inputs.noise[point.measured].map(|at| marginals[at].quantiles[1])).unwrap_or(0.0);
        let sigma = (band.variance + sd * sd).sqrt();
        let numbers = [point.time, point.value, sd, band.mean, sigma, (point.value - band.mean) / sigma];
        row(&[inputs.name_of(point.measured), &ids[point.setting]], &numbers)
    });
    let given = |setting: usize| data.conditions.iter().zip(&data.settings[setting]);
    let name = |setting| {
        Vec::from_iter(given(setting).map(|(own, &value)| format!("{} = {}", own.text, number(value))))
            .join(", ")
    };
    let (names, mut conditions) = (Vec::from_iter((0..ids.len()).map(name)), Vec::new());
    for (setting, (id, name)) in ids.iter().zip(&names).enumerate() {
        conditions.extend(given(setting).map(|(own, &value)| row(&[id, name, &own.text], &[value])));
    }
    let time = if inputs.takes_steps { "step" } else { "time" };
    Ok([
        table("observableId experiment", &[time, "lower", "median", "upper"], predictive.collect())?,
        table(
            "observableId experiment time measurement measurement-sd simulation sigma residual",
            &[],
            residuals.collect(),
        )?,
        table("experiment name target value", &[], conditions)?,
    ])
}

fn warnings(inputs: &Inputs, last: &Generation, prediction: &Prediction) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    let unmatched = Vec::from_iter(
        (0..inputs.data.measured.len()).filter(|at| last.unmatched.contains(at)).map(|at| inputs.name_of(at)),
    );
    if let Some(first) = unmatched.first() {
        let message = format!(
            "no simulation resembles the data of {}, so the posterior may mislead",
            list_names(&unmatched)
        );
        all.push(Diagnostic::warning(message).help(format!(
            "compare the data with the bands; check the bounds and the initial values; if the measurements have errors, estimate their size as `sd_{first}`"
        )));
    }
    if !last.has_converged() {
        let warning = Diagnostic::warning(
            "the budget ran out before the fit converged, so its intervals are probably too wide",
        );
        all.push(warning.help("give more ‹simulations›, or fewer ‹particles›"));
    }
    if last.effective_size < LEAST_EFFECTIVE_SIZE {
        let message = format!(
            "the effective sample size is only {:.0}, so the ends of the intervals are uncertain",
            last.effective_size
        );
        all.push(Diagnostic::warning(message).help("give more ‹particles›"));
    }
    if prediction.failed > 0.01 {
        let message = format!(
            "{:.0}% of the runs from the posterior failed, and the bands leave them out",
            100.0 * prediction.failed
        );
        all.push(Diagnostic::warning(message).help("if the runs need more firings, raise ‹max-work›"));
    }
    all
}

fn answer(names: &[&str], marginals: &[Marginal], state: &State, level: f64) -> String {
    let last = &state.generations[state.generations.len() - 1];
    let mut text = format!(
        "ABC {} after {} and {} simulations, with {} particles and an effective sample size of {:.0}.",
        if last.has_converged() { "converged" } else { "stopped" },
        count(state.generations.len(), "generation"),
        state.simulations(),
        state.population.len(),
        last.effective_size
    );
    let width = names.iter().map(|name| name.chars().count()).fold("parameter".len(), usize::max);
    text += &format!("\n{:width$}  {:>12}  {}% interval", "parameter", "median", rounded(100.0 * level));
    for (name, Marginal { quantiles, .. }) in names.iter().zip(marginals) {
        let [lower, median, upper] = quantiles.map(|value| estimate(value, quantiles[2] - quantiles[0]));
        text += &format!("\n{name:width$}  {median:>12}  {lower} to {upper}");
    }
    text
}
