//! One problem with every noise model and every kind of input to a formula, whose objective is known in closed form.
//!
//! `A` turns into `B` at the rate `k A`, from `A = a0`.

use std::f64::consts::{LN_10, PI};
use std::fmt::Write;

use crate::support::{Model, Scratch};

/// The estimated parameters before those of the gels: id, scale and nominal value.
const PARAMETERS: [(&str, &str, f64); 9] = [
    ("k_low", "log10", 0.4),
    ("dose", "log", 3.0),
    ("gain_low", "lin", 1.5),
    ("scale", "log10", 2.0),
    ("offset", "lin", 0.2),
    ("hill", "lin", 1.7),
    ("sd", "log10", 0.3),
    ("sd_relative", "lin", 0.05),
    ("unused", "log10", 5.0),
];
/// Each gel has its own factor. There are more than one tile of the kernel takes.
const GELS: usize = 30;
pub const COUNT: usize = PARAMETERS.len() + GELS;

/// Each observable's id, formula, noise formula, transformation and distribution.
const OBSERVABLES: [[&str; 5]; 7] = [
    [
        "blot",
        "observableParameter1_blot * A + observableParameter2_blot",
        "noiseParameter1_blot",
        "lin",
        "normal",
    ],
    [
        "twin",
        "observableParameter1_twin * A + observableParameter2_twin",
        "noiseParameter1_twin",
        "lin",
        "normal",
    ],
    ["ruled", "signal + background", "sd + sd_relative * signal", "log", "normal"],
    ["gained", "gain * (B + 0.1)", "sd", "log10", "normal"],
    ["rooted", "B^hill + sqrt(B)", "fixed_sd", "lin", "laplace"],
    ["timed", "A * (1 + time) / dose", "sd", "log", "laplace"],
    ["chosen", "piecewise(A, time < 1, B)", "sd * sqrt(A)", "log10", "laplace"],
];

pub struct Row {
    observable: usize,
    is_low: bool,
    time: f64,
    measured: f64,
    /// For the observables with placeholders, a gel's parameters, or else numbers.
    gel: Option<usize>,
}

pub fn index(id: &str) -> usize {
    PARAMETERS.iter().position(|parameter| parameter.0 == id).unwrap()
}

/// The experiments and the observables take turns. `twin` has more rows with the same parameters than fit a tile.
pub fn rows() -> Vec<Row> {
    let row = |number: usize| Row {
        observable: if number < 210 { number % 7 } else { usize::from(!number.is_multiple_of(4)) },
        is_low: number % 5 != 1,
        time: (number % 13) as f64 * 0.25,
        measured: 0.5 + (number * 37 % 101) as f64 / 50.0,
        gel: match number {
            _ if number.is_multiple_of(11) => None,
            ..210 => Some(number / 7),
            _ => Some(if number.is_multiple_of(4) { number / 4 % GELS } else { 0 }),
        },
    };
    (0..480).map(row).collect()
}

pub fn write() -> Scratch {
    let model =
        Model::default().species("A", 1.0).species("B", 0.0).reaction("decay", "A -> B", "(times k A)");
    let model = [("k", 9.0), ("a0", 9.0), ("gain", 9.0), ("scale", 9.0), ("background", 0.25)]
        .into_iter()
        .fold(model, |model, (id, value)| model.parameter(id, value));
    let scratch = Scratch::with(model.initially("A", "a0").rule("signal", "(times scale A)").xml());
    scratch.write(
        "problem.yaml",
        "format_version: 1\nparameter_file: parameters.tsv\nproblems:\n- sbml_files: [model.xml]\n  \
         condition_files: [conditions.tsv]\n  observable_files: [observables.tsv]\n  measurement_files: [measurements.tsv]\n",
    );
    scratch
        .write("conditions.tsv", "conditionId\tk\ta0\tgain\nlow\tk_low\tdose\tgain_low\nhigh\t1.5\t2\t3\n");
    let heading =
        "observableId\tobservableFormula\tnoiseFormula\tobservableTransformation\tnoiseDistribution\n";
    scratch.write(
        "observables.tsv",
        heading.to_owned() + &OBSERVABLES.map(|row| row.join("\t") + "\n").concat(),
    );

    let mut text =
        "parameterId\tparameterScale\tlowerBound\tupperBound\tnominalValue\testimate\tobjectivePriorType\t\
                    objectivePriorParameters\nfixed_sd\tlin\t\t\t0.7\t0\t\t\n"
            .to_owned();
    for (id, scale, nominal) in parameters() {
        let prior = match &id[..] {
            "k_low" => "normal\t0.5;0.2",
            "unused" => "parameterScaleNormal\t0;2",
            _ => "\t",
        };
        writeln!(text, "{id}\t{scale}\t0.001\t1000\t{nominal}\t1\t{prior}").unwrap();
    }
    scratch.write("parameters.tsv", text);

    let mut text =
        "observableId\tsimulationConditionId\ttime\tmeasurement\tobservableParameters\tnoiseParameters\n"
            .to_owned();
    for Row { observable, is_low, time, measured, gel } in rows() {
        let overrides = match gel {
            _ if observable > 1 => "\t".to_owned(),
            Some(gel) => format!("gel_{gel};offset\tsd"),
            None => format!("0.9;fixed_sd\t{}", 0.1 + time),
        };
        let (id, condition) = (OBSERVABLES[observable][0], if is_low { "low" } else { "high" });
        writeln!(text, "{id}\t{condition}\t{time}\t{measured}\t{overrides}").unwrap();
    }
    scratch.write("measurements.tsv", text);
    scratch
}

fn parameters() -> impl Iterator<Item = (String, &'static str, f64)> {
    let gels = (0..GELS).map(|gel| (format!("gel_{gel}"), "log10", 0.8 + 0.02 * gel as f64));
    PARAMETERS.into_iter().map(|(id, scale, nominal)| (id.to_owned(), scale, nominal)).chain(gels)
}

fn transformed(scale: &str, value: f64) -> f64 {
    match scale {
        "lin" => value,
        "log" => value.ln(),
        _ => value.log10(),
    }
}

pub fn unscaled(point: &[f64]) -> Vec<f64> {
    let value = |((_, scale, _), &scaled): ((_, &str, _), &f64)| match scale {
        "lin" => scaled,
        "log" => scaled.exp(),
        _ => 10f64.powf(scaled),
    };
    parameters().zip(point).map(value).collect()
}

impl Row {
    /// The amounts of `A` and `B`, from parameters that are not scaled.
    pub fn species(&self, values: &[f64]) -> [f64; 2] {
        let (k, a0) = if self.is_low { (values[index("k_low")], values[index("dose")]) } else { (1.5, 2.0) };
        let a = a0 * (-k * self.time).exp();
        [a, a0 - a]
    }

    /// The simulated value and sigma.
    pub fn predicted(&self, values: &[f64]) -> [f64; 2] {
        let [_, dose, gain_low, scale, offset, hill, sd, sd_relative] = values[..8] else { unreachable!() };
        let ([a, b], gain) = (self.species(values), if self.is_low { gain_low } else { 3.0 });
        match (OBSERVABLES[self.observable][0], self.gel) {
            ("blot" | "twin", Some(gel)) => [values[PARAMETERS.len() + gel] * a + offset, sd],
            ("blot" | "twin", None) => [0.9 * a + 0.7, 0.1 + self.time],
            ("ruled", _) => [scale * a + 0.25, sd + sd_relative * scale * a],
            ("gained", _) => [gain * (b + 0.1), sd],
            ("rooted", _) => [b.powf(hill) + b.sqrt(), 0.7],
            ("timed", _) => [a * (1.0 + self.time) / dose, sd],
            _ => [if self.time < 1.0 { a } else { b }, sd * a.sqrt()],
        }
    }

    pub fn transformed(&self, value: f64) -> f64 {
        transformed(OBSERVABLES[self.observable][3], value)
    }

    pub fn is_normal(&self) -> bool {
        OBSERVABLES[self.observable][4] == "normal"
    }

    pub fn residual(&self, [value, sigma]: [f64; 2]) -> f64 {
        (self.transformed(self.measured) - self.transformed(value)) / sigma
    }

    /// Minus the logarithm of the measurement's density.
    pub fn term(&self, [value, sigma]: [f64; 2]) -> f64 {
        let residual = self.residual([value, sigma]);
        let density = match self.is_normal() {
            true => (-0.5 * residual * residual).exp() / (2.0 * PI * sigma * sigma).sqrt(),
            false => (-residual.abs()).exp() / (2.0 * sigma),
        };
        let stretch = match OBSERVABLES[self.observable][3] {
            "lin" => 1.0,
            "log" => self.measured,
            _ => self.measured * LN_10,
        };
        -(density / stretch).ln()
    }
}

pub fn prior(point: &[f64]) -> f64 {
    let normal = |x: f64, mean: f64, sd: f64| 0.5 * ((x - mean) / sd).powi(2) + (sd * (2.0 * PI).sqrt()).ln();
    normal(10f64.powf(point[index("k_low")]), 0.5, 0.2) + normal(point[index("unused")], 0.0, 2.0)
}

pub fn nllh(point: &[f64]) -> f64 {
    let values = unscaled(point);
    rows().iter().map(|row| row.term(row.predicted(&values))).sum()
}

/// The central differences of `function` by each scaled parameter.
pub fn slopes(point: &[f64], function: &dyn Fn(&[f64]) -> f64) -> Vec<f64> {
    const STEP: f64 = 1e-6;
    let moved = |k: usize, step: f64| {
        let mut point = point.to_vec();
        point[k] += step;
        function(&point)
    };
    (0..point.len()).map(|k| (moved(k, STEP) - moved(k, -STEP)) / (2.0 * STEP)).collect()
}
