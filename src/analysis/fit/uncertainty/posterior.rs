//! What a fit says of its sample: the draws, their statistics, and whether they can be trusted.

use std::path::Path;

use rayon::prelude::*;
use serde_json::json;

use super::text::{aligned, brief, listed, percent};
use super::{Section, ids};
use crate::analysis::fit::Fit;
use crate::analysis::fit::tables::{heading, reals, table, texts, wholes};
use crate::analysis::uncertainty::sample::diagnostics::Statistics;
use crate::analysis::uncertainty::sample::{Plan, Sample};
use crate::diagnostic::{Diagnostic, Result, count};
use crate::engine::OpenProblem;
use crate::files;
use crate::results::columns::Cells;
use crate::results::netcdf;

pub const KEY: &str = "posterior";
pub const TABLES: [&str; 2] = ["samples.tsv", "posterior.tsv"];
pub const NETCDF: &str = "posterior.nc";
/// The columns of the draws' table before those of the parameters.
const OF_SAMPLES: [&str; 3] = ["chain", "draw", "objective"];
const STATISTICS: [&str; 8] = ["mean", "sd", "lower", "median", "upper", "r-hat", "ess-bulk", "ess-tail"];

/// The limits that Vehtari and others (2021) advise.
const MAX_R_HAT: f64 = 1.01;
const LEAST_EFFECTIVE_SIZE: f64 = 400.0;
/// A warning is given if more than this share of the moves at temperature 1 could not be simulated.
const MAX_FAILURES: f64 = 0.01;

fn numbers(statistics: &Statistics) -> [f64; 8] {
    let Statistics { mean, sd, quantiles: [lower, median, upper], r_hat, bulk_size, tail_size } = *statistics;
    [mean, sd, lower, median, upper, r_hat, bulk_size, tail_size]
}

pub fn section(open: &OpenProblem, mut sample: Sample, plan: Plan, level: f64) -> (Section, Vec<Diagnostic>) {
    let (ids, Plan { chains, draws, warmup, thin, .. }) = (ids(open), plan);
    let mut parameters = vec![Vec::new(); ids.len()];
    for point in std::mem::take(&mut sample.points).chunks(ids.len()) {
        parameters.iter_mut().zip(open.unscaled(point)).for_each(|(values, value)| values.push(value));
    }
    let all: Vec<_> = parameters.par_iter().map(|values| Statistics::of(values, chains, level)).collect();
    let mut warnings = Vec::from_iter(poor_mixing(&ids, &all));
    let mut summary = json!({
        "level": level,
        "chains": chains,
        "draws": draws,
        "warmup": warmup,
        "thin": thin,
        "temperatures": sample.temperatures,
        "swap_rates": sample.swap_rates,
        "acceptance": sample.acceptance,
        "failures": sample.failures,
        "reliable": warnings.is_empty(),
        "parameters": {},
    });
    if sample.failures > MAX_FAILURES {
        let message = format!(
            "{:.0}% of the points that the chains tried have no finite objective",
            100.0 * sample.failures
        );
        warnings.push(
            Diagnostic::warning(message).help("the sample leaves such points out, as if their prior were 0"),
        );
    }

    let [lower, upper] = [0.5 - level / 2.0, 0.5 + level / 2.0].map(percent);
    let headings = ["", "mean", "sd", &lower, "median", &upper, "R-hat", "bulk ESS", "tail ESS"];
    let mut rows = vec![Vec::from(headings.map(str::to_owned))];
    for (&id, statistics) in ids.iter().zip(&all) {
        for (name, number) in STATISTICS.iter().zip(numbers(statistics)) {
            summary["parameters"][id][name.replace('-', "_")] = number.into();
        }
        let [values @ .., r_hat, bulk, tail] = numbers(statistics);
        let checks = [format!("{r_hat:.3}"), format!("{bulk:.0}"), format!("{tail:.0}")];
        rows.push([&[id.to_owned()][..], &values.map(brief), &checks].concat());
    }
    let mut lines = vec![format!("posterior, from {} of {draws} draws", count(chains, "chain"))];
    lines.extend(aligned(&rows));

    let places = || 0..(chains * draws) as u32;
    let mut samples = vec![
        wholes(OF_SAMPLES[0], places().map(|row| row / draws as u32)),
        wholes(OF_SAMPLES[1], places().map(|row| row % draws as u32)),
        reals(OF_SAMPLES[2], sample.objectives),
    ];
    samples.extend(ids.iter().zip(parameters).map(|(id, values)| reals(&heading(id, &OF_SAMPLES), values)));
    let mut statistics = vec![texts("parameter", ids.iter().copied())];
    statistics
        .extend((0..).zip(STATISTICS).map(|(at, name)| reals(name, all.iter().map(|one| numbers(one)[at]))));
    let tables = TABLES.map(str::to_owned).into_iter().zip([table(samples), table(statistics)]).collect();
    (Section { key: KEY, summary, tables, lines }, warnings)
}

fn poor_mixing(ids: &[&str], all: &[Statistics]) -> Option<Diagnostic> {
    let those = |is_poor: &dyn Fn(&Statistics) -> bool, what: String| {
        let poor = Vec::from_iter(ids.iter().zip(all).filter(|pair| is_poor(pair.1)).map(|pair| *pair.0));
        (!poor.is_empty()).then(|| format!("{what} for {}", listed(&poor)))
    };
    let faults = [
        those(&|one| one.r_hat > MAX_R_HAT || one.r_hat.is_nan(), format!("R-hat is above {MAX_R_HAT}")),
        those(
            &|one| one.bulk_size.min(one.tail_size) < LEAST_EFFECTIVE_SIZE,
            format!("the effective sample size is below {LEAST_EFFECTIVE_SIZE}"),
        ),
    ];
    let faults = Vec::from_iter(faults.into_iter().flatten()).join("; ");
    let help = "make the chains longer with ‹sample› or ‹thin›; narrower bounds or priors help where the data leave a parameter open";
    (!faults.is_empty())
        .then(|| Diagnostic::warning(format!("the sample cannot be trusted yet: {faults}")).help(help))
}

/// A warning if a draw is clearly better than the fit's optimum, whose objective is `best`.
pub fn better_draw(sample: &Sample, best: f64) -> Option<Diagnostic> {
    const MARGIN: f64 = 0.1;
    let gain = best - sample.objectives.iter().fold(best, |least, &objective| least.min(objective));
    let message = format!("the fit has missed the optimum: a draw's objective is lower by {}", brief(gain));
    (gain > MARGIN).then(|| Diagnostic::warning(message).help("fit again with more ‹starts›"))
}

/// Writes the fit's draws into its folder as a NetCDF file. If it has none, this removes that file of the fit whose
/// summary is `earlier`.
pub fn save_netcdf(fit: &Fit, folder: &Path, earlier: &serde_json::Value) -> Result<()> {
    let path = folder.join(NETCDF);
    if let Some(bytes) = netcdf(fit) {
        return files::save(&path, &bytes);
    }
    if earlier["result"][KEY]["chains"].is_number() {
        let _ = std::fs::remove_file(path);
    }
    Ok(())
}

fn netcdf(fit: &Fit) -> Option<Vec<u8>> {
    let (samples, chains) = (fit.table(TABLES[0])?, fit.summary.result[KEY]["chains"].as_u64()? as usize);
    let parameters =
        samples.columns.get(OF_SAMPLES.len()..)?.iter().filter_map(|column| match &column.cells {
            Cells::Reals(values) => Some((&column.name[..], &values[..])),
            _ => None,
        });
    let draws =
        samples.row_count().checked_div(chains).filter(|draws| draws * chains == samples.row_count())?;
    Some(netcdf::posterior(&Vec::from_iter(parameters), chains, draws))
}
