//! The columns of the parameter table that give priors.

use super::sheet::{Cell, Row};
use crate::diagnostic::{Diagnostic, count};
use crate::model::problem::{Density, Format, Parameter, Prior};

#[derive(Clone, Copy)]
struct Kind {
    /// The names of the arguments, as messages give them.
    arguments: &'static [&'static str],
    density: fn(f64, f64) -> Density,
    is_on_scale: bool,
}

const fn kind(arguments: &'static [&'static str], density: fn(f64, f64) -> Density) -> Kind {
    Kind { arguments, density, is_on_scale: false }
}

const RANGE: &[&str] = &["lower", "upper"];
const MOMENTS: &[&str] = &["mean", "standard deviation"];
const LOCATION: &[&str] = &["location", "scale"];
const UNIFORM: Kind = kind(RANGE, |lower, upper| Density::Uniform { lower, upper });
const NORMAL: Kind = kind(MOMENTS, |mean, sd| Density::Normal { mean, sd });
const LAPLACE: Kind = kind(LOCATION, |location, scale| Density::Laplace { location, scale });
const LOG_NORMAL: Kind = kind(MOMENTS, |mean, sd| Density::LogNormal { mean, sd });
const LOG_LAPLACE: Kind = kind(LOCATION, |location, scale| Density::LogLaplace { location, scale });
const UNIFORM_ON_SCALE: Kind = Kind { is_on_scale: true, ..UNIFORM };

const OF_FORMAT_1: [(&str, Kind); 8] = [
    ("uniform", UNIFORM),
    ("normal", NORMAL),
    ("laplace", LAPLACE),
    ("logNormal", LOG_NORMAL),
    ("logLaplace", LOG_LAPLACE),
    ("parameterScaleUniform", UNIFORM_ON_SCALE),
    ("parameterScaleNormal", Kind { is_on_scale: true, ..NORMAL }),
    ("parameterScaleLaplace", Kind { is_on_scale: true, ..LAPLACE }),
];

const OF_FORMAT_2: [(&str, Kind); 11] = [
    ("cauchy", kind(LOCATION, |location, scale| Density::Cauchy { location, scale })),
    ("chisquare", kind(&["degrees of freedom"], |degrees, _| Density::ChiSquare { degrees })),
    ("exponential", kind(&["scale"], |scale, _| Density::Exponential { scale })),
    ("gamma", kind(&["shape", "scale"], |shape, scale| Density::Gamma { shape, scale })),
    ("laplace", LAPLACE),
    ("log-laplace", LOG_LAPLACE),
    ("log-normal", LOG_NORMAL),
    ("log-uniform", kind(RANGE, |lower, upper| Density::LogUniform { lower, upper })),
    ("normal", NORMAL),
    ("rayleigh", kind(&["scale"], |scale, _| Density::Rayleigh { scale })),
    ("uniform", UNIFORM),
];

/// Gives an estimated parameter the priors of its row.
pub fn read(row: Row, format: Format, parameter: &mut Parameter) -> Result<(), Diagnostic> {
    let of = |kind, arguments| prior(row.get(kind), row.get(arguments), format, parameter);
    let (objective, initialisation) = if format == Format::Petab1 {
        // This is the default, which stands for no prior at all.
        let is_default = |prior: &Prior| {
            let [least, most] = bounds(parameter, true);
            let covers =
                matches!(prior.density, Density::Uniform { lower, upper } if lower <= least && upper >= most);
            prior.is_on_scale && covers
        };
        let objective = of("objectivePriorType", "objectivePriorParameters")?.filter(|it| !is_default(it));
        (objective, of("initializationPriorType", "initializationPriorParameters")?)
    } else {
        let objective = of("priorDistribution", "priorParameters")?;
        // Starts cannot be uniform between infinite bounds.
        (objective, objective.filter(|_| (parameter.upper - parameter.lower).is_infinite()))
    };
    (parameter.objective_prior, parameter.initialisation_prior) = (objective, initialisation);
    Ok(())
}

fn bounds(parameter: &Parameter, is_on_scale: bool) -> [f64; 2] {
    [parameter.lower, parameter.upper]
        .map(|bound| if is_on_scale { parameter.scale.scaled(bound) } else { bound })
}

fn prior(name: Cell, list: Cell, format: Format, parameter: &Parameter) -> Result<Option<Prior>, Diagnostic> {
    let is_first = format == Format::Petab1;
    let kind = match name.choice(if is_first { &OF_FORMAT_1 } else { &OF_FORMAT_2 })? {
        Some(kind) => kind,
        None if list.is_blank() => return Ok(None),
        None if is_first => UNIFORM_ON_SCALE,
        None => return Err(name.missing().help(format!("it has `{}`", list.column))),
    };
    let [least, most] = bounds(parameter, kind.is_on_scale);
    let mut numbers = list.items().into_iter().map(Cell::number).collect::<Result<Vec<_>, _>>()?;
    if numbers.is_empty() && kind.arguments == RANGE {
        if kind.is_on_scale || !(most - least).is_normal() {
            return Ok(None);
        }
        numbers = vec![least, most];
    }
    if numbers.len() != kind.arguments.len() {
        let (takes, given) = (count(kind.arguments.len(), "number"), numbers.len());
        let error = list.error(format!("the prior of `{}` takes {takes}, but has {given}", parameter.id));
        return Err(error.help(format!("write `{}`", kind.arguments.join(";"))));
    }
    let (first, last) = (numbers[0], numbers[numbers.len() - 1]);
    let density = (kind.density)(first, last);
    const POSITIVE: &str = "positive numbers";
    // What the arguments must be, and the range in which the density is not 0.
    let (is_valid, needs, from, to) = match density {
        Density::Uniform { .. } => (first < last, "a lower end below its upper end", first, last),
        Density::LogUniform { .. } => {
            (0.0 < first && first < last, "positive ends in ascending order", first, last)
        }
        Density::Normal { .. } | Density::Laplace { .. } | Density::Cauchy { .. } => {
            (last > 0.0, "a positive width", f64::NEG_INFINITY, f64::INFINITY)
        }
        Density::LogNormal { .. } | Density::LogLaplace { .. } => {
            (last > 0.0, "a positive width", 0.0, f64::INFINITY)
        }
        _ => (first > 0.0 && last > 0.0, POSITIVE, 0.0, f64::INFINITY),
    };
    let fault = match () {
        _ if !(first.is_finite() && last.is_finite()) => "needs finite numbers".to_owned(),
        _ if !is_valid => format!("needs {needs}"),
        _ if to <= least || most <= from => "allows no value between its bounds".to_owned(),
        _ => return Ok(Some(Prior { density, is_on_scale: kind.is_on_scale, is_truncated: !is_first })),
    };
    Err(list.error(format!("the prior of `{}` {fault}", parameter.id)))
}

/// In format 2, once any parameter has a prior, the other estimated ones are uniform between their bounds.
pub fn make_the_rest_uniform(parameters: &mut [Parameter]) {
    if parameters.iter().all(|parameter| parameter.objective_prior.is_none()) {
        return;
    }
    for parameter in parameters.iter_mut().filter(|it| it.is_estimated && (it.upper - it.lower).is_normal()) {
        let density = Density::Uniform { lower: parameter.lower, upper: parameter.upper };
        parameter.objective_prior.get_or_insert(Prior { density, is_on_scale: false, is_truncated: true });
    }
}
