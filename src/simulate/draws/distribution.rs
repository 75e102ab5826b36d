//! The distributions of SBML's `distrib` package, and `loguniform`, as quantile functions.

use std::f64::consts::PI;
use std::sync::Arc;

use libm::{atan2, exp, expm1, log, log1p, tan};

use super::special::{Gamma, Tails, normal_quantile, normal_tails};
use crate::diagnostic::numbers::number;
use crate::model::expr;

/// Each distribution with the names of its parameters.
const FORMS: [(&str, &str); 13] = [
    ("uniform", "LO,HI"),
    ("loguniform", "LO,HI"),
    ("normal", "MEAN,SD"),
    ("lognormal", "MU,SIGMA"),
    ("exponential", "RATE"),
    ("gamma", "SHAPE,SCALE"),
    ("chisquare", "DEGREES"),
    ("cauchy", "LOCATION,SCALE"),
    ("laplace", "LOCATION,SCALE"),
    ("rayleigh", "SCALE"),
    ("bernoulli", "P"),
    ("binomial", "N,P"),
    ("poisson", "MEAN"),
];

/// A discrete distribution is tabulated over some twenty standard deviations, so its variance is limited.
const MAX_VARIANCE: f64 = 1e10;

#[derive(Clone)]
pub struct Distribution {
    name: String,
    arguments: Vec<f64>,
    law: Law,
    /// No drawn value lies outside these bounds.
    bounds: [f64; 2],
}

#[derive(Clone)]
enum Law {
    Constant(f64),
    /// `mass` is the probability between the bounds, and `outside` that below the lower and above the upper one.
    Continuous {
        shape: Shape,
        mass: f64,
        outside: Tails,
    },
    /// The whole numbers from `first` on, each with the sum of the weights up to it.
    Discrete {
        first: f64,
        sums: Arc<[f64]>,
    },
}

#[derive(Clone, Copy)]
enum Shape {
    Uniform { lo: f64, hi: f64 },
    LogUniform { log_lo: f64, log_hi: f64 },
    Normal { mean: f64, sd: f64 },
    LogNormal { mu: f64, sigma: f64 },
    Exponential { rate: f64 },
    Gamma { standard: Gamma, scale: f64 },
    Cauchy { location: f64, scale: f64 },
    Laplace { location: f64, scale: f64 },
    Rayleigh { scale: f64 },
}

impl Distribution {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        FORMS.iter().map(|form| form.0)
    }

    /// `name` is one of [`Self::names`]. Two arguments after its parameters truncate it.
    pub fn new(name: &str, arguments: &[f64]) -> Result<Self, String> {
        let (_, form) = FORMS.iter().find(|form| form.0 == name).ok_or("there is no such distribution")?;
        let can_be_bounded = expr::Distribution::named(name).is_some_and(|known| known.can_be_bounded);
        let (parameters, mut bounds) = match arguments.split_at_checked(form.split(',').count()) {
            Some((parameters, [])) => (parameters, [f64::NEG_INFINITY, f64::INFINITY]),
            Some((parameters, &[lo, hi])) if can_be_bounded => (parameters, [lo, hi]),
            _ if can_be_bounded => {
                return Err(format!("expected {name}({form}), or {name}({form},LO,HI) to truncate it"));
            }
            _ => return Err(format!("expected {name}({form})")),
        };
        if !parameters.iter().all(|parameter| parameter.is_finite())
            || bounds.iter().any(|bound| bound.is_nan())
        {
            return Err(format!("the parameters of {name}({form}) must be finite numbers"));
        }
        if form == &"LO,HI" {
            bounds = [parameters[0], parameters[1]];
        }
        if bounds[0] > bounds[1] {
            return Err("LO must not be above HI".to_owned());
        }
        let law =
            Law::new(name, parameters, bounds).map_err(|need| format!("{name}({form}) needs {need}"))?;
        let law = law.ok_or("the distribution has no probability to speak of between LO and HI")?;
        let made = Self { name: name.to_owned(), arguments: arguments.to_vec(), law, bounds };
        match [0.5 * f64::EPSILON, 1.0 - 0.5 * f64::EPSILON].iter().all(|&end| made.quantile(end).is_finite())
        {
            true => Ok(made),
            false if name == "lognormal" => {
                Err("its values overflow; MU and SIGMA are those of the logarithm".to_owned())
            }
            false => Err("its values overflow".to_owned()),
        }
    }

    /// The probability that a continuous distribution had between its bounds before it was truncated. Others give 1.
    pub fn mass(&self) -> f64 {
        if let Law::Continuous { mass, .. } = self.law { mass } else { 1.0 }
    }

    /// The value below which the distribution has this probability, which is strictly between 0 and 1.
    pub fn quantile(&self, probability: f64) -> f64 {
        match &self.law {
            Law::Constant(value) => *value,
            Law::Continuous { shape, mass, outside } => {
                let (below, above) =
                    (outside.below + probability * mass, outside.above + (1.0 - probability) * mass);
                shape.quantile(Tails { below, above }).clamp(self.bounds[0], self.bounds[1])
            }
            Law::Discrete { first, sums } => {
                let target = probability * sums[sums.len() - 1];
                first + sums.partition_point(|&sum| sum < target) as f64
            }
        }
    }
}

impl std::fmt::Display for Distribution {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(|&argument| number(argument)).collect();
        write!(formatter, "{}({})", self.name, arguments.join(","))
    }
}

impl Law {
    /// None if the bounds leave nothing. An error says what the parameters must be.
    fn new(name: &str, parameters: &[f64], [lo, hi]: [f64; 2]) -> Result<Option<Self>, &'static str> {
        let need = |holds: bool, what| if holds { Ok(()) } else { Err(what) };
        let constant = |value: f64| Ok((lo..=hi).contains(&value).then_some(Self::Constant(value)));
        let gamma = |shape, scale| Shape::Gamma { standard: Gamma::new(shape), scale };
        let (first, last) = (parameters[0], parameters[parameters.len() - 1]);
        match name {
            "loguniform" => need(first > 0.0, "LO above 0"),
            "normal" => need(last >= 0.0, "an SD of at least 0"),
            "lognormal" => need(last >= 0.0, "a SIGMA of at least 0"),
            "exponential" => need(last > 0.0, "a RATE above 0"),
            "gamma" if !(first > 0.0 && first <= Gamma::MAX_SHAPE) => Err("a SHAPE above 0, and at most 1e6"),
            "chisquare" => {
                need(first > 0.0 && first <= 2.0 * Gamma::MAX_SHAPE, "DEGREES above 0, and at most 2e6")
            }
            "gamma" | "cauchy" | "laplace" | "rayleigh" => need(last > 0.0, "a SCALE above 0"),
            "binomial" if !(first.fract() == 0.0 && (0.0..=1e15).contains(&first)) => {
                Err("a whole N from 0 to 1e15")
            }
            "binomial" if first * last * (1.0 - last) > MAX_VARIANCE => Err("a variance of at most 1e10"),
            "bernoulli" | "binomial" => need((0.0..=1.0).contains(&last), "a P from 0 to 1"),
            "poisson" => need((0.0..=MAX_VARIANCE).contains(&last), "a MEAN from 0 to 1e10"),
            _ => Ok(()),
        }?;
        let shape = match name {
            "poisson" if last == 0.0 => return constant(0.0),
            "poisson" => return Ok(Self::discrete(last, [lo, hi.min(1e15)], &|count| last / (count + 1.0))),
            "bernoulli" | "binomial" => {
                let trials = if name == "binomial" { first } else { 1.0 };
                if last == 0.0 || last == 1.0 {
                    return constant(trials * last);
                }
                let ratio = |count: f64| (trials - count) / (count + 1.0) * last / (1.0 - last);
                return Ok(Self::discrete((trials + 1.0) * last, [lo, hi.min(trials)], &ratio));
            }
            "normal" if last == 0.0 => return constant(first),
            "lognormal" if last == 0.0 => return constant(exp(first)),
            _ if lo == hi => return constant(lo),
            "uniform" => Shape::Uniform { lo, hi },
            "loguniform" => Shape::LogUniform { log_lo: log(lo), log_hi: log(hi) },
            "normal" => Shape::Normal { mean: first, sd: last },
            "lognormal" => Shape::LogNormal { mu: first, sigma: last },
            "exponential" => Shape::Exponential { rate: last },
            "gamma" => gamma(first, last),
            "chisquare" => gamma(first / 2.0, 2.0),
            "cauchy" => Shape::Cauchy { location: first, scale: last },
            "laplace" => Shape::Laplace { location: first, scale: last },
            _ => Shape::Rayleigh { scale: last },
        };
        let (at_lo, at_hi) = (shape.tails(lo), shape.tails(hi));
        let mass = if at_lo.above < 0.5 { at_lo.above - at_hi.above } else { at_hi.below - at_lo.below };
        let outside = Tails { below: at_lo.below, above: at_hi.above };
        Ok((mass > 1e-200).then_some(Self::Continuous { shape, mass, outside }))
    }

    /// Tabulates a distribution of counts with one peak, from its mode outwards. `ratio` gives the probability of the
    /// next count, relative to that of its argument.
    fn discrete(mode: f64, [lo, hi]: [f64; 2], ratio: &dyn Fn(f64) -> f64) -> Option<Self> {
        const NEGLIGIBLE: f64 = 1e-22;
        let (lo, hi) = (lo.max(0.0).ceil(), hi.floor());
        if lo > hi {
            return None;
        }
        let peak = mode.floor().clamp(lo, hi);
        let (mut weights, mut first, mut last) = (vec![1.0], peak, peak);
        while first > lo && weights[weights.len() - 1] > NEGLIGIBLE {
            first -= 1.0;
            weights.push(weights[weights.len() - 1] / ratio(first));
        }
        weights.reverse();
        while last < hi && weights[weights.len() - 1] > NEGLIGIBLE {
            weights.push(weights[weights.len() - 1] * ratio(last));
            last += 1.0;
        }
        (1..weights.len()).for_each(|place| weights[place] += weights[place - 1]);
        Some(Self::Discrete { first, sums: weights.into() })
    }
}

impl Shape {
    /// At a bound. The uniform distributions have none but their own ends.
    fn tails(self, x: f64) -> Tails {
        let of_hazard = |hazard: f64| Tails { below: -expm1(-hazard), above: exp(-hazard) };
        match self {
            Self::Uniform { lo, .. } => Tails { below: f64::from(x > lo), above: f64::from(x <= lo) },
            Self::LogUniform { log_lo, log_hi } => Self::Uniform { lo: log_lo, hi: log_hi }.tails(log(x)),
            Self::Normal { mean, sd } => normal_tails((x - mean) / sd),
            Self::LogNormal { mu, sigma } => normal_tails((log(x.max(0.0)) - mu) / sigma),
            Self::Exponential { rate } => of_hazard(rate * x.max(0.0)),
            Self::Gamma { standard, scale } => standard.tails(x / scale),
            Self::Cauchy { location, scale } => {
                Tails { below: atan2(scale, location - x) / PI, above: atan2(scale, x - location) / PI }
            }
            Self::Laplace { location, scale } => {
                let tail = 0.5 * exp(-(x - location).abs() / scale);
                let [below, above] = if x < location { [tail, 1.0 - tail] } else { [1.0 - tail, tail] };
                Tails { below, above }
            }
            Self::Rayleigh { scale } => of_hazard(0.5 * (x.max(0.0) / scale) * (x.max(0.0) / scale)),
        }
    }

    fn quantile(self, tails: Tails) -> f64 {
        let Tails { below, above } = tails;
        let (tail, side) = if below < above { (below, -1.0) } else { (above, 1.0) };
        let hazard = || if below < above { -log1p(-below) } else { -log(above) };
        match self {
            Self::Uniform { lo, hi } => lo * above + hi * below,
            Self::LogUniform { log_lo, log_hi } => exp(log_lo * above + log_hi * below),
            Self::Normal { mean, sd } => mean + sd * normal_quantile(tails),
            Self::LogNormal { mu, sigma } => exp(mu + sigma * normal_quantile(tails)),
            Self::Exponential { rate } => hazard() / rate,
            Self::Gamma { standard, scale } => scale * standard.quantile(tails),
            Self::Cauchy { location, scale } => location + side * scale / tan(PI * tail),
            Self::Laplace { location, scale } => location - side * scale * log(2.0 * tail),
            Self::Rayleigh { scale } => scale * (2.0 * hazard()).sqrt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INF: f64 = f64::INFINITY;

    /// The expected values are SciPy's.
    #[test]
    fn quantiles_are_right_far_into_the_tails_and_between_bounds() {
        const PROBABILITIES: [f64; 4] = [1e-12, 0.05, 0.6, 0.999_999];
        #[rustfmt::skip]
        let cases: &[(&str, &[f64], [f64; 4])] = &[
            ("uniform", &[-2.0, 5.0], [-1.99999999999, -1.65, 2.2, 4.999993]),
            ("loguniform", &[0.001, 10.0], [0.00100000000001, 0.00158489319246, 0.251188643151, 9.99990789702]),
            ("normal", &[1.0, 2.0], [-13.0689676506, -2.2897072539, 1.50669420627, 10.5068486176]),
            ("normal", &[0.0, 1.0, 20.0, INF], [20.0, 20.0025581378, 20.04564901, 20.6776376445]),
            ("normal", &[70.0, 15.0, 40.0, 120.0], [40.0000000003, 48.0393629534, 74.1445564271, 119.990509585]),
            ("lognormal", &[1.0, 0.5], [0.0806818276846, 1.1943154625, 3.08537606656, 29.2743631271]),
            ("lognormal", &[0.0, 1.0, 0.0, 2.0], [0.000847343648463, 0.169166306962, 0.889820550337, 1.99999518155]),
            ("exponential", &[4.0], [2.5e-13, 0.0128233235969, 0.229072682969, 3.45387763948]),
            ("exponential", &[4.0, 1.0, 2.0], [1.0, 1.01258244443, 1.22229697403, 1.99998660082]),
            ("gamma", &[0.05, 2.0], [1.16892641146e-240, 1.11477509638e-26, 4.27386714441e-05, 17.3937253358]),
            ("gamma", &[3.0, 2.0], [0.000363440629253, 1.63538289433, 6.21075719453, 38.2583363771]),
            ("gamma", &[100000.0, 1.0], [97791.6358692, 99480.4207468, 100079.803296, 101510.369589]),
            ("gamma", &[2.0, 1.0, 30.0, INF], [30.0, 30.0530015623, 30.946361831, 44.1924534677]),
            ("chisquare", &[1.0], [1.57079632679e-24, 0.00393214000002, 0.708326300801, 23.9281269769]),
            ("cauchy", &[1.0, 2.0], [-636619772367.0, -11.6275030294, 1.64983939247, 636620.772347]),
            ("cauchy", &[1.0, 2.0, -3.0, 9.0], [-2.99999999998, -2.01766515448, 1.73602612756, 8.99991727995]),
            ("laplace", &[1.0, 2.0], [-52.8757478707, -3.60517018599, 1.44628710263, 27.2447267548]),
            ("laplace", &[1.0, 2.0, -3.0, 9.0], [-2.99999999997, -1.95986778772, 1.55716646535, 8.99979839567]),
            ("rayleigh", &[3.0], [4.24264068712e-06, 0.960874236816, 4.06118617817, 15.7695653093]),
            ("rayleigh", &[3.0, 1.0, 4.0], [1.00000000001, 1.23133784771, 2.90836585129, 3.99999707281]),
            ("bernoulli", &[0.5], [0.0, 0.0, 1.0, 1.0]),
            ("binomial", &[1000.0, 0.3], [202.0, 276.0, 304.0, 370.0]),
            ("binomial", &[20.0, 0.3, 8.0, 15.0], [8.0, 8.0, 9.0, 15.0]),
            ("poisson", &[1000000.0], [992974.0, 998355.0, 1000253.0, 1004757.0]),
            ("poisson", &[2.0, 40.0, INF], [40.0, 40.0, 40.0, 44.0]),
        ];
        for (name, arguments, expected) in cases {
            let distribution = Distribution::new(name, arguments).unwrap();
            for (found, expected) in PROBABILITIES.map(|at| distribution.quantile(at)).iter().zip(expected) {
                assert!(
                    (found - expected).abs() <= 1e-9 * expected.abs(),
                    "{distribution}: {found}, not {expected}"
                );
            }
        }
    }

    #[test]
    fn impossible_parameters_are_refused() {
        let cases: &[(&str, &[f64])] = &[
            ("uniform", &[2.0, 1.0]),
            ("uniform", &[0.0, 1.0, 0.0, 1.0]),
            ("loguniform", &[0.0, 1.0]),
            ("normal", &[0.0]),
            ("normal", &[0.0, -1.0]),
            ("normal", &[0.0, 1.0, 50.0, 60.0]),
            ("lognormal", &[800.0, 1.0]),
            ("gamma", &[0.0, 1.0]),
            ("exponential", &[INF]),
            ("binomial", &[2.5, 0.5]),
            ("bernoulli", &[1.5]),
            ("poisson", &[3.0, 1.2, 1.8]),
        ];
        cases
            .iter()
            .for_each(|(name, arguments)| assert!(Distribution::new(name, arguments).is_err(), "{name}"));
    }
}
