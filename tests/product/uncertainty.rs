//! `fit --profile` and `fit --sample`. One problem serves all, with independent parts whose posteriors are known.

use std::sync::Once;

use serde_json::{Value, json};

use crate::fitting::{assert_same, column, numbers, result};
use crate::support::sbml::Model;
use crate::support::{Output, Scratch, shared_data};

const FIT: &str = "fit problem.yaml --seed 1";
const SHORT: &str = "--sample 20 --warmup 20 --chains 2 --temperatures 2";
/// The normal quantiles of intervals of 95% and 80%.
const Z95: f64 = 1.959964;
const Z80: f64 = 1.281552;
/// The mean and the variance of the intercept and the slope of a straight line, by linear regression.
const LINE: [(&str, f64, f64); 2] = [("x0", 1.09, 0.175), ("a", 1.94, 0.05)];
/// Those of the logarithm of `c`, from a log-normal prior and a measurement of 2 with log-normal noise.
const LOG_C: (f64, f64) = (std::f64::consts::LN_2 / 2.0, 0.5);

/// The objective's part for `m`, which has a normal prior and whose square is measured. It has two minima.
fn two_wells(m: f64) -> f64 {
    50.0 * (m * m - 1.0).powi(2) + 0.5 * (m - 0.5).powi(2)
}

/// Only the product of `k1` and `k2` matters.
fn problem() -> Scratch {
    static COMPILED: Once = Once::new();
    let model =
        ["x0", "a", "c", "m", "k1", "k2"].iter().fold(Model::default(), |model, id| model.parameter(id, 1.0));
    let model =
        model.integrated("x", 0.0, "a").initially("x", "x0").integrated("y", 1.0, "(times -1 k1 k2 y)");
    let scratch = Scratch::with(model.xml());
    let tables = [
        (
            "parameters",
            "parameterId parameterScale lowerBound upperBound nominalValue estimate objectivePriorType objectivePriorParameters
             x0 lin -10 10 1 1
             a lin -10 10 1 1
             c log10 1e-6 1e6 1 1 logNormal 0;1
             m lin -2 2 -1 1 normal 0.5;1
             k1 log10 0.01 100 1 1
             k2 log 0.1 10 1 1",
        ),
        (
            "observables",
            "observableId observableFormula noiseFormula observableTransformation
             line x 0.5 lin
             level c 1 log
             square m^2 0.1 lin
             decay y 0.05 lin",
        ),
        (
            "measurements",
            "observableId simulationConditionId time measurement
             line one 0 1.1
             line one 1 2.9
             line one 2 5.2
             line one 3 6.8
             level one 1 2
             square one 1 1
             decay one 1 0.5",
        ),
        ("conditions", "conditionId\none"),
    ];
    for (name, text) in tables {
        let lines = text.lines().map(|line| line.trim().replace(' ', "\t") + "\n");
        scratch.write(&format!("{name}.tsv"), lines.collect::<String>());
    }
    scratch.write(
        "problem.yaml",
        "format_version: 1\nparameter_file: parameters.tsv\nproblems:\n  - sbml_files: [model.xml]\n    \
         condition_files: [conditions.tsv]\n    observable_files: [observables.tsv]\n    measurement_files: [measurements.tsv]\n",
    );
    COMPILED.call_once(|| drop(scratch.run(&format!("{FIT} --starts 1 {SHORT} --device cpu"))));
    scratch
}

fn interval(parameter: &Value) -> [f64; 2] {
    ["lower", "upper"].map(|end| parameter[end].as_f64().unwrap())
}

#[track_caller]
fn assert_normal(found: [f64; 2], mean: f64, variance: f64, z: f64, tolerance: f64) {
    let scores = found.map(|end| (end - mean) / variance.sqrt());
    assert!((scores[0] + z).abs() < tolerance && (scores[1] - z).abs() < tolerance, "{scores:?}");
}

#[test]
fn profiles_give_the_known_intervals_and_name_what_is_not_identified() {
    let scratch = problem();
    let output = scratch.run(&format!("{FIT} --starts 12 --profile -o fit"));
    let printed = output.ok().stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "95% confidence",
        "a 1.502 to 2.378",
        "k2 0.1 to 10 flat; trades off against k1",
        "do not identify k1, k2",
    ] {
        assert!(printed.contains(words), "{}", output.stdout);
    }
    let found = result(&scratch, "fit");
    let (best, profile) = (found["objective"].as_f64().unwrap(), &found["profile"]["parameters"]);
    for (name, mean, variance) in LINE {
        assert_normal(interval(&profile[name]), mean, variance, Z95, 1e-3);
    }
    // The objective has the prior's density of the value itself, whose mode lies below that of the logarithm.
    assert_normal(interval(&profile["c"]).map(f64::ln), LOG_C.0 - LOG_C.1, LOG_C.1, Z95, 1e-3);
    let [lower, upper] = interval(&profile["m"]);
    let rises =
        [lower, upper].map(|end| two_wells(end) - two_wells(profile["m"]["estimate"].as_f64().unwrap()));
    assert!(
        lower < -1.0 && upper > 1.0 && rises.iter().all(|rise| (rise - Z95 * Z95 / 2.0).abs() < 2e-3),
        "{rises:?}"
    );
    assert_eq!(found["profile"]["unidentified"], json!(["k1", "k2"]));
    let cells = |name| column(&scratch, "fit/intervals.tsv", name).join(",");
    assert_eq!([cells("ranges"), cells("coupled")], ["1,1,1,2,1,1", ",,,,k2,k1"]);
    assert_eq!(cells("upper-end"), "threshold,threshold,threshold,threshold,other-bound,bound");

    let [values, objectives, intercepts] =
        ["value", "objective", "x0"].map(|name| numbers(&scratch, "fit/profiles.tsv", name));
    let of_slope =
        column(&scratch, "fit/profiles.tsv", "parameter").into_iter().zip(0..).filter(|row| row.0 == "a");
    let rows = Vec::from_iter(of_slope.map(|row| row.1));
    assert!(rows.len() > 12 && rows.is_sorted_by_key(|&row| values[row]));
    for row in rows {
        assert!((objectives[row] - best - (values[row] - 1.94).powi(2) / 0.1).abs() < 1e-5);
        assert!((intercepts[row] - (4.0 - 1.5 * values[row])).abs() < 1e-3);
    }

    scratch.run("fit problem.yaml --from fit --profile a --level 0.8 -o one").ok();
    assert_normal(interval(&result(&scratch, "one")["profile"]["parameters"]["a"]), 1.94, 0.05, Z80, 1e-3);
    assert_eq!(column(&scratch, "one/intervals.tsv", "parameter"), ["a"]);
}

#[test]
fn a_better_optimum_that_a_profile_finds_replaces_the_fits() {
    let scratch = problem();
    // A low barrier now parts the optimum near the nominal value of `m` from the best one.
    scratch.edit("measurements.tsv", "square\tone\t1\t1", "square\tone\t1\t0.15");
    scratch.edit("parameters.tsv", "-2\t2\t-1", "-2\t2\t-0.4");
    scratch.run(&format!("{FIT} --starts 1 --nominal -o worse")).ok();
    scratch.run("fit problem.yaml --from worse --profile m -o better").ok().says(&["found a better optimum"]);
    let [worse, better] = ["worse", "better"].map(|folder| result(&scratch, folder));
    assert!(
        worse["parameters"]["m"].as_f64().unwrap() < 0.0 && better["parameters"]["m"].as_f64().unwrap() > 0.0
    );
    let fall = worse["objective"].as_f64().unwrap() - better["objective"].as_f64().unwrap();
    assert!(fall > 0.3 && (better["profile"]["improvement"].as_f64().unwrap() - fall).abs() < 1e-5, "{fall}");
    for (file, name, row) in
        [("parameters", "nominalValue", 3), ("starts", "m", 0), ("intervals", "estimate", 0)]
    {
        assert_eq!(better["parameters"]["m"], numbers(&scratch, &format!("better/{file}.tsv"), name)[row]);
    }
}

#[test]
fn the_chains_leave_a_poor_optimum_and_say_so() {
    let scratch = problem();
    scratch.edit("parameters.tsv", "0.5;1", "0.5;0.3");
    let output =
        scratch.run(&format!("{FIT} --starts 1 --nominal --sample 50 --warmup 300 --chains 2 -o fit"));
    output.ok().says(&["the fit has missed the optimum"]);
    assert!(result(&scratch, "fit")["parameters"]["m"].as_f64().unwrap() < 0.0);
    assert!(numbers(&scratch, "fit/samples.tsv", "m").iter().all(|&m| m > 0.0));
}

#[test]
fn the_sample_has_the_known_posterior_with_its_two_modes() {
    let scratch = problem();
    let output = scratch
        .run(&format!("{FIT} --starts 12 --sample 1500 --warmup 500 --chains 4 --temperatures 2 -o fit"));
    assert!(
        output.ok().stdout.contains("4 chains of 1500 draws") && !output.stderr.contains("warning"),
        "{}",
        output.stderr
    );
    let posterior = &result(&scratch, "fit")["posterior"];
    assert_eq!(posterior["reliable"], true);
    let draws = |name| numbers(&scratch, "fit/samples.tsv", name);
    // A mean must be within 4 standard errors.
    let assert_mean = |name, of: &dyn Fn(f64) -> f64, expected: f64, variance: f64| {
        let mean = draws(name).into_iter().map(of).sum::<f64>() / 6000.0;
        let size = posterior["parameters"][name]["ess_bulk"].as_f64().unwrap();
        assert!(
            size > 1500.0 && (mean - expected).abs() < 4.0 * (variance / size).sqrt(),
            "{name}: {mean}, {size}"
        );
    };
    for (name, mean, variance) in LINE {
        assert_mean(name, &|value| value, mean, variance);
        assert_mean(name, &|value| (value - mean).powi(2) / variance, 1.0, 2.0);
        assert_normal(interval(&posterior["parameters"][name]), mean, variance, Z95, 0.2);
    }
    assert_mean("c", &f64::ln, LOG_C.0, LOG_C.1);
    assert_mean("k2", &|value| f64::from(value < 0.1f64.sqrt()), 0.25, 0.1875);
    let mass = |side: f64| (0..2000).map(|at| (-two_wells(side * f64::from(at) / 1000.0)).exp()).sum::<f64>();
    let upper = mass(1.0) / (mass(1.0) + mass(-1.0));
    assert_mean("m", &|value| f64::from(value > 0.0), upper, upper * (1.0 - upper));

    // Python's tests open the NetCDF file with ArviZ.
    let file = std::fs::read(scratch.path("fit/posterior.nc")).unwrap();
    let of_k2 = Vec::from_iter(draws("k2").into_iter().flat_map(f64::to_le_bytes));
    assert!(file.starts_with(b"\x89HDF") && file.windows(of_k2.len()).any(|bytes| bytes == of_k2));
    assert_eq!((draws("chain")[1500], draws("draw")[1501]), (1.0, 1.0));
    assert_eq!(posterior["parameters"]["c"]["r_hat"], numbers(&scratch, "fit/posterior.tsv", "r-hat")[2]);
}

#[test]
fn a_finished_fit_goes_on_to_the_same_bytes_whatever_the_threads() {
    let (scratch, fit) = (problem(), "fit problem.yaml --device cpu");
    let whole = scratch.run(&format!("{fit} --seed 5 --starts 6 --profile m,c {SHORT} --threads 3 -o whole"));
    whole.ok().says(&["the sample cannot be trusted yet", "R-hat is above 1.01", "sample size is below 400"]);
    assert_eq!(result(&scratch, "whole")["posterior"]["reliable"], false);
    for options in
        ["--seed 5 --starts 6", "--from fit --profile c --profile m", &format!("--from fit {SHORT}")]
    {
        scratch.run(&format!("{fit} {options} --threads 1 -o fit")).ok();
    }
    assert_same(&scratch, "fit", "whole");

    // What was found for another problem does not stay in the folder.
    scratch.edit("parameters.tsv", "a\tlin\t-10", "a\tlin\t-20");
    scratch
        .run(&format!("{fit} --from fit --profile c -o fit"))
        .ok()
        .says(&["the posterior in fit is left out"]);
    assert!(["samples.tsv", "posterior.nc"].iter().all(|file| !scratch.path("fit").join(file).exists()));
    scratch.edit("measurements.tsv", "6.8", "9.8");
    scratch.run(&format!("{fit} --from fit --profile")).fails(1, &["its best objective was"]);
    scratch.run(&format!("{fit} --from fit --profile --set k2=1")).fails(1, &["it also estimated `k2`"]);
}

#[test]
#[cfg(unix)]
fn an_interrupted_sample_resumes_to_the_same_bytes() {
    use crate::support::{Ongoing, wait_until};
    let scratch = problem();
    let fit = "fit problem.yaml --device cpu --starts 2 --profile c --chains 2 --temperatures 2 --warmup 40";
    let mut ongoing =
        Ongoing::start(&mut scratch.command(&format!("{fit} --sample 9000000 --checkpoint 0 -o fit")));
    let said = ongoing.until("sampling with 2 chains");
    let (journal, seed) = (scratch.path("fit/uncertainty.checkpoint"), said.split("seed ").nth(1).unwrap());
    wait_until("many steps are saved", || journal.metadata().is_ok_and(|file| file.len() > 20_000));
    assert_eq!(ongoing.interrupt(), Some(130));
    scratch.run(&format!("{fit} --sample 50 --rtol 1e-5 --resume -o fit")).fails(1, &["another fit"]);

    // A crash may cut the file short. The seed comes from it, and the steps after the warm-up are the same for any length.
    let bytes = std::fs::read(&journal).unwrap();
    std::fs::write(&journal, &bytes[..19_000]).unwrap();
    scratch
        .run(&format!("{fit} --sample 50 --checkpoint 0 --resume -o fit"))
        .ok()
        .says(&["resuming from fit/uncertainty"]);
    scratch.run(&format!("{fit} --sample 50 --seed {} -o whole", seed.split(' ').next().unwrap())).ok();
    assert_same(&scratch, "fit", "whole");
}

#[test]
#[cfg(unix)]
fn submit_goes_on_from_the_merged_shards() {
    let (scratch, job) =
        (problem(), format!("problem.yaml --starts 4 --group 2 --seed 2 --device cpu --profile c {SHORT}"));
    scratch.run(&format!("fit {job} -o whole")).ok();
    let submit = format!("submit {job} --shards 2 -o fit");
    let folder_of = |output: &Output| {
        output.ok().stderr.split(".shards/").nth(1).unwrap().lines().next().unwrap().to_owned()
    };
    let dry_run = scratch.run(&format!("{submit} --dry-run"));
    let (first, printed) = (folder_of(&dry_run), &dry_run.stdout);
    Output::of(scratch.command(&submit).env("PATH", "")).fails(1, &["`sbatch`"]);
    for (script, task) in [(1, "1"), (1, "2"), (2, "")] {
        crate::fitting::run_script(&scratch, printed.split("#!").nth(script).unwrap(), task);
    }
    assert_same(&scratch, "fit", "whole");
    // Other options for the profiles need no new shards.
    assert_eq!(
        folder_of(&scratch.run(&format!("submit {job} --shards 2 --level 0.9 -o other --dry-run"))),
        first
    );
    scratch
        .run("submit problem.yaml --from fit --profile --shards 2 -o again")
        .fails(2, &["--from cannot go with `submit`"]);
}

#[test]
fn what_has_no_profile_or_posterior_is_refused() {
    let scratch = problem();
    for (options, status, words) in [
        ("--profile k3", 2, "`k3` is not an estimated parameter"),
        ("--profile --level 95", 2, "such as 0.95"),
        ("--profile --chains 4", 2, "--chains needs --sample"),
        ("--level 0.9", 2, "--level needs --profile or --sample"),
        ("--sample 100 --starts 0", 2, "--sample cannot go with `--starts 0`"),
        ("--profile --shard 1/2 -o part", 2, "--profile cannot go with --shard"),
        ("--profile --from fit --starts 5", 2, "--starts cannot go with --from"),
        ("--profile --from nowhere", 1, "cannot read nowhere"),
        ("--sample 90000000", 2, "more than 200000000 numbers"),
    ] {
        scratch.run(&format!("{FIT} {options}")).fails(status, &[words]);
    }
    scratch.edit("parameters.tsv", "x0\tlin\t-10\t10", "x0\tlin\t-10\tinf");
    scratch.edit("parameters.tsv", "a\tlin\t-10\t10", "a\tlin\t1\t1");
    scratch
        .run(&format!("{FIT} --sample 10"))
        .fails(1, &["needs a prior for `x0`", "`a` is estimated, but", "parameters.tsv:2"]);
}

/// A parameter that nothing reads has its prior for a posterior. Wide bounds make its scale logarithmic.
#[test]
#[ignore = "slow"]
fn a_parameter_of_petab_2_without_a_prior_is_uniform_in_its_value() {
    let scratch = Scratch::with(Model::default().parameter("k", 1.0).integrated("x", 0.0, "1").xml());
    scratch.write(
        "parameters.tsv",
        "parameterId\tlowerBound\tupperBound\tnominalValue\testimate\nk\t1e-4\t1\t0.5\ttrue\n",
    );
    scratch.write("observables.tsv", "observableId\tobservableFormula\tnoiseFormula\nseen\tx\t1\n");
    scratch.write("measurements.tsv", "observableId\texperimentId\ttime\tmeasurement\nseen\t\t1\t1\n");
    scratch.write(
        "problem.yaml",
        "format_version: 2.0.0\nparameter_files: [parameters.tsv]\nobservable_files: [observables.tsv]\n\
         measurement_files: [measurements.tsv]\nmodel_files:\n  model:\n    location: model.xml\n    language: sbml\n",
    );
    scratch.run(&format!("{FIT} --starts 1 --sample 500 --temperatures 1 --profile -o fit")).ok();
    let found = result(&scratch, "fit");
    assert!(
        (found["posterior"]["parameters"]["k"]["median"].as_f64().unwrap() - 0.5).abs() < 0.05,
        "{found}"
    );
    assert_eq!(found["profile"]["parameters"]["k"]["verdict"], "flat");
}

#[test]
#[ignore = "conformance"]
fn boehms_intervals_are_those_of_another_simulator_and_optimiser() {
    // At each end, SciPy's optimiser on libRoadRunner's simulations gives a rise within 0.005 of the threshold.
    const INTERVALS: [(&str, [f64; 2]); 5] = [
        ("Epo_degradation_BaF3", [0.01874, 0.03956]),
        ("k_exp_hetero", [1e-5, 0.0009062]),
        ("k_exp_homo", [0.002957, 0.01194]),
        ("k_imp_homo", [1.447, 1e5]),
        ("k_phos", [12953.0, 19475.0]),
    ];
    let (Some(data), scratch) = (shared_data(), Scratch::new()) else { return };
    let mut tar = std::process::Command::new("tar");
    tar.args(["--strip-components=2", "--wildcards", "-xf"])
        .arg(data.join("petab/problems.tar.xz"))
        .arg("*/Boehm*/*");
    Output::of(tar.current_dir(scratch.path(""))).ok();
    let names = INTERVALS.map(|interval| interval.0).join(",");
    scratch
        .run(&format!(
            "fit Boehm_JProteomeRes2014.yaml --seed 1 --starts 1 --nominal --profile {names} -o fit"
        ))
        .ok();
    let profile = &result(&scratch, "fit")["profile"];
    assert_eq!(profile["unidentified"], json!(["k_exp_hetero", "k_imp_homo"]));
    for (name, expected) in INTERVALS {
        let found = interval(&profile["parameters"][name]);
        assert!((0..2).all(|side| (found[side] / expected[side] - 1.0).abs() < 3e-3), "{name}: {found:?}");
    }
}
