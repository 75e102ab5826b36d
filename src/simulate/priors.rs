//! The priors of a problem's estimated parameters: their term of the objective, and the distributions of starts.
//!
//! Every value that goes in or comes out is on its parameter's scale.

use std::f64::consts::{PI, TAU};

use libm::{exp, lgamma, log, log1p};

use super::draws::Distribution;
use crate::diagnostic::{Diagnostic, Findings, Result};
use crate::model::problem::{Density, Parameter, Prior, Problem, Scale};

/// Towards an infinite bound, starts without a prior reach this factor beyond the nominal value.
const START_FACTOR: f64 = 1e3;
const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

pub struct Priors {
    /// The objective priors, each with the index of its parameter.
    terms: Vec<(usize, Term)>,
    starts: Vec<Starts>,
    bounds: Vec<[f64; 2]>,
}

/// One parameter's objective prior.
struct Term {
    density: Density,
    /// Turns the parameter's scaled value into the density's argument.
    scale: Scale,
    /// The arguments at which the density is not 0, and the scaled values that give them.
    support: [f64; 2],
    scaled_support: [f64; 2],
    /// The logarithm of the probability that truncation leaves.
    log_mass: f64,
}

enum Starts {
    Uniform([f64; 2]),
    /// With the scale that is applied to a drawn value.
    Drawn(Truncated, Scale),
}

/// A density between two bounds.
struct Truncated {
    /// For the logarithmic kinds of density, this is the distribution of the logarithm.
    distribution: Distribution,
    is_logarithmic: bool,
    /// The probability between the bounds.
    mass: f64,
}

/// Minus the logarithm of a density, with its first two derivatives.
#[derive(Clone, Copy)]
struct Penalty {
    value: f64,
    slope: f64,
    curvature: f64,
}

impl Priors {
    pub fn new(problem: &Problem) -> Result<Self> {
        Self::of(&mut problem.estimated())
    }

    fn of(parameters: &mut dyn Iterator<Item = &Parameter>) -> Result<Self> {
        let mut priors = Self { terms: Vec::new(), starts: Vec::new(), bounds: Vec::new() };
        let mut findings = Findings::default();
        for (index, parameter) in parameters.enumerate() {
            if priors.push(index, parameter).is_none() {
                let message =
                    format!("the prior of `{}` has no probability between its bounds", parameter.id);
                let error = Diagnostic::error(message).at(parameter.span);
                findings.push(
                    error.help("check the prior's parameters, and whether they are on the right scale"),
                );
            }
        }
        findings.finish().map(|_| priors)
    }

    fn push(&mut self, index: usize, parameter: &Parameter) -> Option<()> {
        let mut bounds = on_scale([parameter.lower, parameter.upper], parameter.scale);
        if let Some(prior) = parameter.objective_prior {
            let term = Term::new(prior, parameter)?;
            bounds = overlap(bounds, term.scaled_support)?;
            self.terms.push((index, term));
        }
        self.starts.push(match parameter.initialisation_prior {
            Some(prior) => {
                let (scale, limits) = argument(prior, parameter);
                Starts::Drawn(Truncated::new(prior.density, limits)?, scale)
            }
            None => Starts::Uniform(finite_range(bounds, parameter)),
        });
        self.bounds.push(bounds);
        Some(())
    }

    /// The bounds of the parameter table, narrowed to where the objective priors are not 0.
    pub fn bounds(&self) -> &[[f64; 2]] {
        &self.bounds
    }

    /// A quantile of the distribution of one parameter's starts. It is finite, and within the bounds.
    pub fn start(&self, index: usize, probability: f64) -> f64 {
        let probability = probability.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        let [lower, upper] = self.bounds[index];
        let value = match &self.starts[index] {
            Starts::Uniform([lower, upper]) => lower * (1.0 - probability) + upper * probability,
            Starts::Drawn(truncated, Scale::Linear) => truncated.quantile(probability),
            Starts::Drawn(truncated, scale) => {
                scale.scaled(truncated.quantile(probability).max(f64::MIN_POSITIVE))
            }
        };
        value.clamp(lower, upper).clamp(f64::MIN, f64::MAX)
    }

    /// The priors' term of the objective, which is minus the logarithm of their density.
    pub fn term(&self, point: &[f64]) -> f64 {
        self.add_to(point, &mut [], &mut [])
    }

    /// Gives [`Self::term`], and adds its derivatives to a gradient and a square matrix, unless those are empty. The
    /// matrix gets only positive curvature.
    pub fn add_to(&self, point: &[f64], gradient: &mut [f64], matrix: &mut [f64]) -> f64 {
        let mut sum = 0.0;
        for (index, term) in &self.terms {
            let Some(Penalty { value, slope, curvature }) = term.at(point[*index]) else {
                return f64::INFINITY;
            };
            sum += value;
            if let Some(entry) = gradient.get_mut(*index) {
                *entry += slope;
            }
            if let Some(entry) = matrix.get_mut(index * (point.len() + 1)) {
                *entry += curvature.max(0.0);
            }
        }
        sum
    }

    /// The first parameter that makes the priors' term infinite.
    pub fn impossible(&self, point: &[f64]) -> Option<usize> {
        self.terms.iter().find(|(index, term)| term.at(point[*index]).is_none()).map(|term| term.0)
    }

    /// What turns the logarithm of the priors' density into that of the scaled values' density. It comes from the
    /// priors that are stated for the unscaled value.
    pub fn log_jacobian(&self, point: &[f64]) -> f64 {
        let of_term = |(index, term): &(usize, Term)| match term.scale {
            Scale::Linear => 0.0,
            scale => scale.derivative(1.0) * point[*index] + log(scale.derivative(1.0)),
        };
        self.terms.iter().map(of_term).fold(0.0, |sum, term| sum + term)
    }
}

/// The scale between a parameter's scaled value and its prior's argument, and the limits of that argument.
fn argument(prior: Prior, parameter: &Parameter) -> (Scale, [f64; 2]) {
    let bounds = [parameter.lower, parameter.upper];
    let (scale, bounds) = match prior.is_on_scale {
        true => (Scale::Linear, on_scale(bounds, parameter.scale)),
        false => (parameter.scale, bounds),
    };
    (scale, if prior.is_truncated { bounds } else { UNBOUNDED })
}

fn on_scale(range: [f64; 2], scale: Scale) -> [f64; 2] {
    if scale == Scale::Linear { range } else { range.map(|end| scale.scaled(end.max(0.0))) }
}

fn overlap(a: [f64; 2], b: [f64; 2]) -> Option<[f64; 2]> {
    Some([a[0].max(b[0]), a[1].min(b[1])]).filter(|[lower, upper]| lower <= upper)
}

/// The scaled bounds, with a finite value near the nominal one in the place of each infinite bound.
fn finite_range([lower, upper]: [f64; 2], parameter: &Parameter) -> [f64; 2] {
    let nominal = Some(parameter.scale.scaled(parameter.nominal)).filter(|nominal| nominal.is_finite());
    let middle = nominal.unwrap_or(0.0).clamp(lower, upper);
    let reach = match parameter.scale {
        Scale::Linear => 10.0 * middle.abs().max(1.0),
        scale => scale.scaled(START_FACTOR),
    };
    let or_beyond = |bound: f64| if bound.is_finite() { bound } else { middle + reach.copysign(bound) };
    [or_beyond(lower), or_beyond(upper)]
}

impl Term {
    fn new(prior: Prior, parameter: &Parameter) -> Option<Self> {
        let (density, (scale, limits)) = (prior.density, argument(prior, parameter));
        let support = overlap(support(density), limits)?;
        let log_mass = if prior.is_truncated { log(Truncated::new(density, limits)?.mass) } else { 0.0 };
        Some(Self { density, scale, support, scaled_support: on_scale(support, scale), log_mass })
    }

    /// The derivatives are by the scaled value. None where the density is 0 or infinite.
    fn at(&self, scaled: f64) -> Option<Penalty> {
        if !(self.scaled_support[0]..=self.scaled_support[1]).contains(&scaled) {
            return None;
        }
        let value = self.scale.unscaled(scaled).clamp(self.support[0], self.support[1]);
        let own = penalty(self.density, value);
        let first = self.scale.derivative(value);
        let second = if self.scale == Scale::Linear { 0.0 } else { self.scale.derivative(first) };
        let curvature = own.curvature * first * first + own.slope * second;
        Some(Penalty { value: own.value + self.log_mass, slope: own.slope * first, curvature })
            .filter(|penalty| penalty.value.is_finite())
    }
}

fn support(density: Density) -> [f64; 2] {
    match density {
        Density::Uniform { lower, upper } | Density::LogUniform { lower, upper } => [lower, upper],
        Density::Normal { .. } | Density::Laplace { .. } | Density::Cauchy { .. } => UNBOUNDED,
        _ => [0.0, f64::INFINITY],
    }
}

/// At an `x` within the density's support. Laplace's density has a kink and no curvature elsewhere, so its Fisher
/// information stands in.
fn penalty(density: Density, x: f64) -> Penalty {
    let of = |value, slope, curvature| Penalty { value, slope, curvature };
    let of_logarithm = |density| {
        let Penalty { value, slope, curvature } = penalty(density, log(x));
        of(value + log(x), (slope + 1.0) / x, (curvature - slope - 1.0) / (x * x))
    };
    match density {
        Density::Uniform { lower, upper } => of(log(upper - lower), 0.0, 0.0),
        Density::LogUniform { lower, upper } => {
            of_logarithm(Density::Uniform { lower: log(lower), upper: log(upper) })
        }
        Density::Normal { mean, sd } => {
            let z = (x - mean) / sd;
            of(0.5 * (log(TAU) + z * z) + log(sd), z / sd, 1.0 / (sd * sd))
        }
        Density::LogNormal { mean, sd } => of_logarithm(Density::Normal { mean, sd }),
        Density::Laplace { location, scale } => {
            let sign = f64::from(x > location) - f64::from(x < location);
            of(log(2.0 * scale) + (x - location).abs() / scale, sign / scale, 1.0 / (scale * scale))
        }
        Density::LogLaplace { location, scale } => of_logarithm(Density::Laplace { location, scale }),
        Density::Cauchy { location, scale } => {
            let z = (x - location) / scale;
            let spread = scale * (1.0 + z * z);
            of(log(PI * scale) + log1p(z * z), 2.0 * z / spread, 2.0 * (1.0 - z * z) / (spread * spread))
        }
        Density::ChiSquare { degrees } => penalty(Density::Gamma { shape: degrees / 2.0, scale: 2.0 }, x),
        Density::Exponential { scale } | Density::Gamma { shape: 1.0, scale } => {
            of(log(scale) + x / scale, 1.0 / scale, 0.0)
        }
        Density::Gamma { shape, scale } => of(
            lgamma(shape) + log(scale) + x / scale - (shape - 1.0) * log(x / scale),
            1.0 / scale - (shape - 1.0) / x,
            (shape - 1.0) / (x * x),
        ),
        Density::Rayleigh { scale } => {
            let variance = scale * scale;
            of(
                0.5 * x * x / variance - log(x / variance),
                x / variance - 1.0 / x,
                1.0 / variance + 1.0 / (x * x),
            )
        }
    }
}

impl Truncated {
    /// None if the limits leave no probability.
    fn new(density: Density, limits: [f64; 2]) -> Option<Self> {
        let of_logarithm = |density| {
            Some(Self { is_logarithmic: true, ..Self::new(density, on_scale(limits, Scale::Log))? })
        };
        let (name, parameters) = match density {
            Density::Uniform { lower, upper } => {
                let left = overlap([lower, upper], limits)?;
                let (distribution, mass) =
                    (Distribution::new("uniform", &left).ok()?, (left[1] - left[0]) / (upper - lower));
                return Some(Self { distribution, is_logarithmic: false, mass });
            }
            Density::LogUniform { lower, upper } => {
                return of_logarithm(Density::Uniform { lower: log(lower), upper: log(upper) });
            }
            Density::LogNormal { mean, sd } => return of_logarithm(Density::Normal { mean, sd }),
            Density::LogLaplace { location, scale } => {
                return of_logarithm(Density::Laplace { location, scale });
            }
            Density::Normal { mean, sd } => ("normal", vec![mean, sd]),
            Density::Laplace { location, scale } => ("laplace", vec![location, scale]),
            Density::Cauchy { location, scale } => ("cauchy", vec![location, scale]),
            Density::ChiSquare { degrees } => ("chisquare", vec![degrees]),
            Density::Exponential { scale } => ("exponential", vec![1.0 / scale]),
            Density::Gamma { shape, scale } => ("gamma", vec![shape, scale]),
            Density::Rayleigh { scale } => ("rayleigh", vec![scale]),
        };
        let distribution = Distribution::new(name, &[&parameters[..], &limits].concat()).ok()?;
        Some(Self { mass: distribution.mass(), distribution, is_logarithmic: false })
    }

    fn quantile(&self, probability: f64) -> f64 {
        let value = self.distribution.quantile(probability);
        if self.is_logarithmic { exp(value) } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::expr::Var;

    const DENSITIES: [Density; 11] = [
        Density::Uniform { lower: 0.25, upper: 8.0 },
        Density::LogUniform { lower: 1.0, upper: 20.0 },
        Density::Normal { mean: 4.0, sd: 2.0 },
        Density::LogNormal { mean: 1.0, sd: 0.5 },
        Density::Laplace { location: 3.0, scale: 5.0 },
        Density::LogLaplace { location: 1.0, scale: 0.7 },
        Density::Cauchy { location: 3.0, scale: 1.5 },
        Density::ChiSquare { degrees: 5.0 },
        Density::Exponential { scale: 3.0 },
        Density::Gamma { shape: 3.0, scale: 1.5 },
        Density::Rayleigh { scale: 3.0 },
    ];

    fn priors(prior: Option<Prior>, scale: Scale, [lower, upper]: [f64; 2]) -> Result<Priors> {
        let parameter = Parameter {
            id: "k".to_owned(),
            span: Default::default(),
            var: Var(0),
            is_estimated: true,
            nominal: 2.0,
            lower,
            upper,
            scale,
            objective_prior: prior,
            initialisation_prior: prior,
        };
        Priors::of(&mut [parameter].iter())
    }

    fn truncated(density: Density) -> Option<Prior> {
        Some(Prior { density, is_on_scale: false, is_truncated: true })
    }

    #[test]
    fn a_truncated_density_integrates_to_the_probabilities_of_its_starts() {
        const SLICES: usize = 4000;
        for (density, scale) in
            DENSITIES.into_iter().flat_map(|one| [(one, Scale::Linear), (one, Scale::Log10)])
        {
            let priors = priors(truncated(density), scale, [0.5, 10.0]).unwrap();
            let [lower, upper] = priors.bounds()[0];
            assert!(priors.term(&[lower]).is_finite() && priors.term(&[upper]).is_finite(), "{density:?}");
            assert_eq!(priors.term(&[upper + 1e-9]), f64::INFINITY);
            for (probability, end) in [(0.3, priors.start(0, 0.3)), (1.0, upper)] {
                let width = (end - lower) / SLICES as f64;
                let middles = (0..SLICES).map(|slice| [lower + (slice as f64 + 0.5) * width]);
                let integral: f64 =
                    middles.map(|x| width * exp(priors.log_jacobian(&x) - priors.term(&x))).sum();
                assert!((integral - probability).abs() < 1e-6, "{density:?} on {scale:?}: {integral}");
            }
        }
    }

    #[test]
    fn derivatives_match_central_differences() {
        for (density, scale) in
            DENSITIES.into_iter().flat_map(|one| [(one, Scale::Linear), (one, Scale::Log10)])
        {
            let priors = priors(truncated(density), scale, [0.5, 10.0]).unwrap();
            let (x, h, mut gradient, mut matrix) = (scale.scaled(3.7), 1e-4, [0.0], [0.0]);
            let [below, at, above] = [x - h, x, x + h].map(|x| priors.term(&[x]));
            assert_eq!(priors.add_to(&[x], &mut gradient, &mut matrix), at);
            assert!((gradient[0] - (above - below) / (2.0 * h)).abs() < 1e-6, "{density:?} on {scale:?}");
            let slope = scale.derivative(3.7);
            let information = match density {
                Density::Laplace { scale, .. } => (slope / scale).powi(2),
                Density::LogLaplace { scale, .. } => (slope / 3.7 / scale).powi(2),
                _ => 0.0,
            };
            let curvature = (above - 2.0 * at + below) / (h * h) + information;
            assert!((matrix[0] - curvature.max(0.0)).abs() < 1e-4, "{density:?} on {scale:?}");
        }
    }

    #[test]
    fn a_prior_on_the_scale_has_no_jacobian_and_its_starts_are_clipped() {
        let prior = Prior {
            density: Density::Normal { mean: -1.0, sd: 2.0 },
            is_on_scale: true,
            is_truncated: false,
        };
        let priors = priors(Some(prior), Scale::Log10, [0.01, 100.0]).unwrap();
        assert!((priors.term(&[1.0]) - (0.5 * log(8.0 * PI) + 0.5)).abs() < 1e-14);
        assert_eq!(priors.log_jacobian(&[1.0]), 0.0);
        assert_eq!([1e-3, 0.999].map(|probability| priors.start(0, probability)), [-2.0, 2.0]);
        assert!((priors.start(0, 0.5) + 1.0).abs() < 1e-12);
    }

    #[test]
    fn starts_are_finite_whatever_the_bounds() {
        let normal = Prior {
            density: Density::Normal { mean: 0.0, sd: 1.0 },
            is_on_scale: false,
            is_truncated: false,
        };
        for prior in [None, Some(normal)] {
            for (scale, bounds) in [(Scale::Linear, UNBOUNDED), (Scale::Log, [0.0, f64::INFINITY])] {
                let priors = priors(prior, scale, bounds).unwrap();
                let starts = [0.0, 0.6, 1.0].map(|probability| priors.start(0, probability));
                assert!(starts.iter().all(|start| start.is_finite()) && starts.is_sorted(), "{starts:?}");
            }
        }
    }

    #[test]
    fn a_prior_outside_the_bounds_is_refused() {
        for density in [Density::Uniform { lower: 20.0, upper: 30.0 }, Density::Normal { mean: 1e3, sd: 1.0 }]
        {
            assert!(priors(truncated(density), Scale::Linear, [0.5, 10.0]).is_err());
        }
    }
}
