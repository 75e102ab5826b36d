//! The estimated parameters: as a table, and against their bounds.

use serde_json::{Value, json};

use super::sheet::{Sheet, Sheets};
use super::tiles::{Gallery, Mark, Tile, evenly};
use crate::diagnostic::numbers::{estimate, rounded};
use crate::report::figure::Axis;

/// More parameters than this are spread over several tiles.
const MAX_ROWS: usize = 30;
/// The starts that are drawn beside the best.
const OTHER_STARTS: usize = 20;
/// An estimate within this share of its range from a bound is said to be at the bound.
const AT_BOUND: f64 = 1e-4;

pub struct Parameter {
    pub name: String,
    /// The parameter's index among the estimated parameters.
    pub index: usize,
    pub estimate: f64,
    bounds: [f64; 2],
    pub is_logarithmic: bool,
    /// The ends of the profile's interval, or NaN.
    confidence: [f64; 2],
    pub verdict: String,
    /// The lower end, the median and the upper end of the posterior, or NaN.
    pub credible: [f64; 3],
    /// R-hat and the effective sample size in the bulk, or NaN.
    mixing: [f64; 2],
}

impl Parameter {
    pub fn scaled(&self, value: f64) -> f64 {
        if self.is_logarithmic { libm::log10(value) } else { value }
    }

    pub fn axis(&self) -> Axis {
        Axis { log: self.is_logarithmic, ..Axis::of(&self.name) }
    }

    /// Where a value lies, from 0 at the lower bound to 1 at the upper. NaN if the range has no end.
    fn position(&self, value: f64) -> f64 {
        let [lower, upper] = self.bounds.map(|bound| self.scaled(bound));
        if (upper - lower).is_finite() { (self.scaled(value) - lower) / (upper - lower) } else { f64::NAN }
    }
}

/// Some columns of the row that a table has for each of `names`.
fn looked_up<const N: usize>(sheet: Sheet, columns: [&str; N], names: &[String]) -> Vec<[String; N]> {
    let (own, columns) = (sheet.texts("parameter"), columns.map(|name| sheet.texts(name)));
    let row = |name| own.iter().position(|own| own == name);
    names
        .iter()
        .map(row)
        .map(|row| columns.each_ref().map(|column| row.map_or(String::new(), |row| column[row].clone())))
        .collect()
}

pub fn parameters(sheets: Sheets) -> Vec<Parameter> {
    let sheet = sheets.get("parameters.tsv");
    let [names, scales, flags] = ["parameterId", "parameterScale", "estimate"].map(|name| sheet.texts(name));
    let [lower, upper, values] = ["lowerBound", "upperBound", "nominalValue"].map(|name| sheet.numbers(name));
    let profiles = looked_up(sheets.get("intervals.tsv"), ["lower", "upper", "verdict"], &names);
    let posteriors =
        looked_up(sheets.get("posterior.tsv"), ["lower", "median", "upper", "r-hat", "ess-bulk"], &names);
    let parameter = |(index, row): (usize, usize)| {
        let parsed = |text: &String| text.parse().unwrap_or(f64::NAN);
        let ([low, high, _], [from, median, to, r_hat, size]) =
            (profiles[row].each_ref().map(parsed), posteriors[row].each_ref().map(parsed));
        // PEtab 2 gives no scale.
        let is_wide = lower[row] > 0.0 && upper[row] >= 100.0 * lower[row];
        Parameter {
            name: names[row].clone(),
            index,
            estimate: values[row],
            bounds: [lower[row], upper[row]],
            is_logarithmic: scales[row].starts_with("log") || (scales[row].is_empty() && is_wide),
            confidence: [low, high],
            verdict: profiles[row][2].clone(),
            credible: [from, median, to],
            mixing: [r_hat, size],
        }
    };
    let is_estimated =
        |&row: &usize| flags[row].eq_ignore_ascii_case("true") || flags[row].parse() == Ok(1.0);
    (0..sheet.rows()).filter(is_estimated).enumerate().map(parameter).collect()
}

fn range(lower: f64, upper: f64) -> String {
    let spread = upper - lower;
    if lower.is_nan() {
        String::new()
    } else {
        format!("{} to {}", estimate(lower, spread), estimate(upper, spread))
    }
}

/// The rows of the page's table, with the headings first. Columns without any entry are left out.
pub fn table(parameters: &[Parameter], result: &Value) -> Value {
    let level = |key: &str| {
        result[key]["level"].as_f64().map_or(String::new(), |level| format!("{}% ", rounded(100.0 * level)))
    };
    let headings = [
        "Parameter",
        match (result["abc"].is_null(), result["starts"] == 0) {
            (false, _) => "Median",
            (true, true) => "Nominal value",
            (true, false) => "Best fit",
        },
        &format!("{}confidence interval", level("profile")),
        &format!("{}credible interval", level("posterior")),
        "R-hat",
        "Effective size",
        "Bounds",
        "Note",
    ];
    let row = |own: &Parameter| {
        let [r_hat, size] = own.mixing;
        let position = own.position(own.estimate);
        let notes = [
            if position < AT_BOUND || own.estimate == own.bounds[0] { "at the lower bound" } else { "" },
            if position > 1.0 - AT_BOUND || own.estimate == own.bounds[1] {
                "at the upper bound"
            } else {
                ""
            },
            if own.verdict == "identified" { "" } else { &own.verdict },
        ];
        [
            own.name.clone(),
            estimate(
                own.estimate,
                (own.confidence[1] - own.confidence[0]).min(own.credible[2] - own.credible[0]),
            ),
            range(own.confidence[0], own.confidence[1]),
            range(own.credible[0], own.credible[2]),
            if r_hat.is_nan() { String::new() } else { format!("{r_hat:.3}") },
            if size.is_nan() { String::new() } else { format!("{size:.0}") },
            range(own.bounds[0], own.bounds[1]) + if own.is_logarithmic { " (log)" } else { "" },
            Vec::from_iter(notes.into_iter().filter(|note| !note.is_empty())).join("; "),
        ]
    };
    let rows = Vec::from_iter(parameters.iter().map(row));
    let used =
        Vec::from_iter((0..headings.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())));
    let all = [headings.map(str::to_owned)].into_iter().chain(rows.iter().cloned());
    json!(Vec::from_iter(all.map(|row| Vec::from_iter(used.iter().map(|&column| row[column].clone())))))
}

pub fn gallery(sheets: Sheets, parameters: &[Parameter]) -> Gallery {
    let (starts, bounded) = (
        sheets.get("starts.tsv"),
        Vec::from_iter(parameters.iter().filter(|own| own.position(own.estimate).is_finite())),
    );
    let others = starts
        .numbers("objective")
        .iter()
        .skip(1)
        .take(OTHER_STARTS)
        .take_while(|value| value.is_finite())
        .count();
    let tile = |part: &[&Parameter]| {
        // The first parameter is at the top.
        let y = Axis::named("", part.iter().rev().map(|own| own.name.clone()).collect());
        let mut tile = Tile::new("", Axis::of("from the lower bound (0) to the upper (1)"), y);
        tile.rules[0] = vec![0.0, 1.0];
        let mut draw = |name: &str, mark: Mark, offset: f64, values: &dyn Fn(&Parameter) -> Vec<f64>| {
            let (mut x, mut y) = (Vec::new(), Vec::new());
            for (place, own) in part.iter().rev().enumerate() {
                // A value that is no number breaks the line.
                for position in values(own).into_iter().map(|value| own.position(value)).chain([f64::NAN]) {
                    x.push(position);
                    y.push(if position.is_nan() { position } else { place as f64 + offset });
                }
            }
            if x.iter().any(|position| position.is_finite()) {
                tile.series(name).add(mark, x, y);
            }
        };
        draw("estimate", Mark::Dots, 0.0, &|own| vec![own.estimate]);
        draw("confidence interval", Mark::Line, 0.2, &|own| own.confidence.to_vec());
        draw("credible interval", Mark::Line, -0.2, &|own| vec![own.credible[0], own.credible[2]]);
        let next_best = |own: &Parameter| {
            starts.parameter(own.index, parameters.len()).into_iter().skip(1).take(others).collect()
        };
        draw(&format!("the next {others} starts"), Mark::Crosses, 0.0, &next_best);
        tile
    };
    Gallery::new("parameters", "Parameters against their bounds", evenly(&bounded, MAX_ROWS).map(tile).collect())
        .note(true, "Each parameter is placed on its own scale. An estimate or an interval that reaches a bound is limited by that bound, and not by the data.")
        .note(bounded.len() < parameters.len(), "Parameters whose range has no end are left out.")
}
