//! PEtab's test suite and published problems, against their expected results and AMICI's.
//!
//! `CYTOFORGE_TEST_PETAB=all` takes every published problem in place of a sample, and a list of names takes those.
//! `CYTOFORGE_TEST_DEVICE=gpu` evaluates them on the GPU.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use cytoforge::engine::{Evaluations, OpenProblem, Order, ProblemObjective};
use rayon::prelude::*;

use super::{assert_close, evaluate, in_own_process, open, with_objective};
use crate::support::{Output, Scratch, shared_data};

/// Between them they have pre-equilibration, steady states, priors, a switch time and all of AMICI's gradients.
const SAMPLE: &str = "Bachmann,Beer,Blasi,Boehm,Brannmark,Bruno,Fiedler,Zheng";
/// Tolerances at which differences of the objective are accurate.
const TIGHT: &str = "rtol=1e-11 atol=1e-15 max-work=1e7";

type Record = HashMap<String, String>;

fn records(path: &Path, separator: char) -> Vec<Record> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines().map(|line| line.split(separator).map(str::to_owned));
    let heading = lines.next().unwrap();
    lines.map(|cells| heading.clone().zip(cells).collect()).collect()
}

fn unpacked(archive: &str) -> Option<Scratch> {
    let (archive, scratch) = (shared_data()?.join("petab").join(archive), Scratch::new());
    Output::of(
        Command::new("tar").args(["--strip-components=1", "-xf"]).arg(archive).current_dir(scratch.path("")),
    )
    .ok();
    Some(scratch)
}

fn device() -> String {
    format!("device={}", std::env::var("CYTOFORGE_TEST_DEVICE").unwrap_or("cpu".to_owned()))
}

/// Does `check` for every item, and then fails if any has.
fn check_each(items: &[String], check: &(dyn Fn(&str) + Sync)) {
    let fails =
        |item: &&String| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(item))).is_err();
    let failed: Vec<_> = items.par_iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:?} have failed");
}

#[test]
#[ignore = "conformance"]
fn every_case_of_the_petab_suite_passes() {
    let Some(suite) = unpacked("suite.tar.xz") else { return };
    let cases = ["v1.0.0", "v2.0.0"].into_iter().flat_map(|format| {
        let numbers = suite.files(&format!("{format}/sbml")).into_iter();
        numbers.filter(|name| name.starts_with('0')).map(move |number| format!("{format}/sbml/{number}"))
    });
    let cases: Vec<_> = cases.collect();
    assert_eq!(cases.len(), 51);
    check_each(&cases, &|case| check_case(&suite.path(case)));
}

/// Evaluates a problem's nominal values as a user would. Gives the summary's `result`, and the simulated table.
fn at_nominal_values(problem: &Path, is_quick: bool) -> (serde_json::Value, Vec<Record>) {
    let (scratch, arguments) = (Scratch::new(), format!("fit --starts 0 -o fit --{}", device()));
    let mut command = if is_quick { scratch.quick_command(&arguments) } else { scratch.command(&arguments) };
    Output::of(command.arg(problem)).ok();
    let summary: serde_json::Value = serde_json::from_str(&scratch.read("fit/summary.json")).unwrap();
    (summary["result"].clone(), records(&scratch.path("fit/simulation.tsv"), '\t'))
}

fn number(row: &Record, heading: &str) -> f64 {
    row[heading].parse().unwrap()
}

fn check_case(folder: &Path) {
    let case = folder.file_name().unwrap().display();
    let solution = std::fs::read_to_string(folder.join(format!("_{case}_solution.yaml"))).unwrap();
    let entry = |line: &str| {
        line.split_once(": ").and_then(|(key, value)| Some((key.to_owned(), value.parse().ok()?)))
    };
    let expected: HashMap<String, f64> = solution.lines().filter_map(entry).collect();
    let (path, what) = (folder.join(format!("_{case}.yaml")), folder.display());
    let (result, simulated) = at_nominal_values(&path, true);
    let [nllh, chi2, objective] = ["nllh", "chi2", "objective"].map(|key| result[key].as_f64().unwrap());
    assert_close(-nllh, expected["llh"], expected["tol_llh"], &format!("llh of {what}"));
    assert_close(chi2, expected["chi2"], expected["tol_chi2"], &format!("chi2 of {what}"));
    let rows = records(&folder.join("_simulations.tsv"), '\t');
    assert_eq!(rows.len(), simulated.len());
    for (truth, found) in rows.iter().zip(&simulated) {
        assert_eq!(
            (&found["observableId"], number(found, "time")),
            (&truth["observableId"], number(truth, "time"))
        );
        let [found, truth] = [found, truth].map(|row| number(row, "simulation"));
        assert_close(found, truth, expected["tol_simulations"], &format!("a value of {what}"));
    }
    let Some(&posterior) = expected.get("unnorm_log_posterior") else { return };
    assert_close(-objective, posterior, expected["tol_unnorm_log_posterior"], "the log posterior");
    let priors: Vec<_> =
        expected.iter().filter_map(|(key, &value)| Some((key.strip_prefix("  ")?, value))).collect();
    assert_close(
        nllh - objective,
        priors.iter().map(|prior| prior.1).sum(),
        1e-13,
        "the sum of the log priors",
    );
    // Each prior is found alone, by fixing the other parameters. `p1` counts as uniform only beside their priors.
    for &(id, log_prior) in priors.iter().filter(|prior| prior.0 != "p1") {
        let others = priors.iter().filter(|other| other.0 != id).map(|other| format!("set={}=1 ", other.0));
        let alone = open(&path, &others.collect::<String>(), Order::Value);
        let what = format!("the log prior of {id} in {what}");
        assert_close(-alone.priors().term(&alone.nominal()), log_prior, expected["tol_log_prior"], &what);
    }
}

#[test]
#[ignore = "conformance"]
fn published_problems_give_their_likelihoods_and_gradients() {
    in_own_process(false, &[], &|| {
        let Some(problems) = unpacked("problems.tar.xz") else { return };
        let references = records(&shared_data().unwrap().join("petab/reference.csv"), ',');
        let wanted = std::env::var("CYTOFORGE_TEST_PETAB").unwrap_or(SAMPLE.to_owned());
        let is_wanted =
            |name: &String| wanted == "all" || wanted.split(',').any(|start| name.starts_with(start));
        let names: Vec<_> = references.iter().map(|row| row["problem"].clone()).filter(is_wanted).collect();
        assert!(!names.is_empty());
        check_each(&names, &|name| {
            let (folder, reference) =
                (problems.path(name), references.iter().find(|row| row["problem"] == name).unwrap());
            let on = |options: &str| {
                open(
                    &folder.join(format!("{name}.yaml")),
                    &format!("{} {options}", device()),
                    Order::GaussNewton,
                )
            };
            check_likelihood(&folder, reference);
            check_gradient(&on(""), &on(TIGHT), &folder);
        });
    });
}

fn check_likelihood(folder: &Path, reference: &Record) {
    let name = &reference["problem"];
    // AMICI's results for Liu are those of two equal conditions. It has let the model's initial assignment to `u_2` stand,
    // where PEtab gives the control its own value.
    let conditions =
        name.starts_with("Liu").then(|| std::fs::read_to_string(folder.join("conditions.tsv")).unwrap());
    let rewrite = |text: &str| std::fs::write(folder.join("conditions.tsv"), text).unwrap();
    conditions.iter().for_each(|text| rewrite(&text.replace("ctrl\t0.0", "ctrl\t1e9")));
    let (result, simulated) = at_nominal_values(&folder.join(format!("{name}.yaml")), false);
    conditions.iter().for_each(|text| rewrite(text));

    let nllh = result["nllh"].as_f64().unwrap();
    println!("{name}: nllh {nllh} against {}", reference["nllh_at_nominal"]);
    // AMICI's own tests skip Chen's reference as doubtful.
    if let Some(truth) =
        reference["nllh_at_nominal"].parse::<f64>().ok().filter(|_| !name.starts_with("Chen"))
    {
        let tolerance = if reference["nllh_source"] == "published" { 1e-3 } else { 1e-5 };
        assert_close(nllh, truth, tolerance + 1e-8 * truth.abs(), &format!("nllh of {name}"));
    }
    let amici = folder.join("amici-simulation.tsv");
    if amici.exists() {
        let [found, truth] = [simulated, records(&amici, '\t')].map(|rows| in_order(&rows));
        assert_eq!(found.len(), truth.len());
        let largest = truth.iter().map(|row| row.1.abs()).fold(0.0, f64::max);
        for ((place, found), (its_place, truth)) in found.iter().zip(&truth) {
            assert_eq!(place, its_place);
            assert_close(
                *found,
                *truth,
                1e-4 * truth.abs() + 1e-9 * largest,
                &format!("value of {name} at {place}"),
            );
        }
    }
}

/// Each row's observable, condition and time, and its simulated value. AMICI has its own order of rows.
fn in_order(rows: &[Record]) -> Vec<(String, f64)> {
    let place = |row: &Record| {
        format!("{} {} {}", row["observableId"], row["simulationConditionId"], number(row, "time"))
    };
    let mut rows: Vec<_> = rows.iter().map(|row| (place(row), number(row, "simulation"))).collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    rows
}

fn check_gradient(usual: &OpenProblem, tight: &OpenProblem, folder: &Path) {
    let (name, amici) = (folder.file_name().unwrap().display(), folder.join("amici-gradient.csv"));
    if amici.exists() {
        let rows = records(&amici, ',');
        let column = |heading: &str| -> Vec<f64> {
            let cell = |id: &String| {
                rows.iter().find(|row| row["parameterId"] == *id).unwrap()[heading].parse().unwrap()
            };
            usual.problem().estimated().map(|parameter| cell(&parameter.id)).collect()
        };
        let (point, mut truth, nllh) = (column("x_scaled"), column("dnllh_dx_scaled"), column("nllh")[0]);
        usual.priors().add_to(&point, &mut truth, &mut []);
        for (problem, tolerance) in [(usual, 1e-4), (tight, 1e-6)] {
            let found = with_objective(problem, &|objective| evaluate(objective, &point, Order::GaussNewton));
            assert_close(
                found.values[0] - found.priors[0],
                nllh,
                tolerance * (10.0 + nllh.abs()),
                &format!("nllh of {name}"),
            );
            let worst = compare(&found.gradients, &truth, &found.matrices);
            println!("{name}: the gradient is within {worst:.1e} of AMICI's");
            assert!(worst <= tolerance, "{name}");
        }
        return;
    }
    // The nominal values are often an optimum, where the gradient shows little. Crauste's lie close to values whose
    // solution blows up.
    let (sizes, nominal, bounds) = (sizes(usual), usual.nominal(), usual.priors().bounds());
    let moved = |distance: f64| -> Vec<f64> {
        let value = |k: usize| nominal[k] + distance * sizes[k] * (1.0 + k as f64).sin();
        (0..nominal.len()).map(|k| value(k).clamp(bounds[k][0], bounds[k][1])).collect()
    };
    let is_feasible = |point: &Vec<f64>| {
        with_objective(usual, &|objective| evaluate(objective, point, Order::Value).values[0].is_finite())
    };
    let point = [1e-3, -1e-2].map(moved).into_iter().find(is_feasible).unwrap();
    let derivatives = |problem: &OpenProblem| {
        with_objective(problem, &|objective| {
            let found = evaluate(objective, &point, Order::GaussNewton);
            let cause = || objective.cause(&point, Order::GaussNewton).unwrap().map(|cause| cause.message);
            assert!(found.values[0].is_finite(), "{name}: {:?}", cause());
            found
        })
    };
    let mut found = derivatives(usual);
    // The largest models would take minutes for their sensitivities at the tight tolerances.
    if point.len() * usual.problem().network.species.len() <= 10_000 {
        let accurate = derivatives(tight);
        let worst = compare(&found.gradients, &accurate.gradients, &accurate.matrices);
        println!("{name}: the gradient at the default tolerances is within {worst:.1e} of the accurate one");
        assert!(worst <= 1e-3, "{name}");
        found = accurate;
    }
    with_objective(tight, &|objective| {
        check_differences(objective, &point, &found, &sizes, &name.to_string())
    });
}

/// The largest error of a slope, relative to its size and to the slope that one unit of noise causes.
fn compare(found: &[f64], truth: &[f64], matrix: &[f64]) -> f64 {
    let error = |k: usize| {
        (found[k] - truth[k]).abs() / (truth[k].abs() + matrix[k * (truth.len() + 1)].sqrt() + 1e-2)
    };
    (0..truth.len()).map(error).max_by(f64::total_cmp).unwrap()
}

/// For each parameter, a change of its scaled value that is as large as the parameter.
fn sizes(problem: &OpenProblem) -> Vec<f64> {
    let size = |(parameter, scaled): (f64, f64)| {
        if parameter == scaled && parameter != 0.0 { parameter.abs() } else { 1.0 }
    };
    problem
        .problem()
        .estimated()
        .map(|parameter| parameter.nominal)
        .zip(problem.nominal())
        .map(size)
        .collect()
}

/// A problem with many parameters and experiments moves several parameters at once.
fn check_differences(
    objective: &ProblemObjective,
    point: &[f64],
    found: &Evaluations,
    sizes: &[f64],
    name: &str,
) {
    let n = point.len();
    let problem = objective.problem().problem();
    let groups =
        if n * problem.experiments.len() * problem.network.species.len() <= 10_000 { n } else { n.min(8) };
    let step = |k: usize| (1e-4 * sizes[k]).min(0.03 / found.matrices[k * (n + 1)].sqrt());
    let moved = |group: usize, sign: f64| {
        (0..n).map(move |k| point[k] + if k % groups == group { sign * step(k) } else { 0.0 })
    };
    let points: Vec<f64> =
        (0..groups).flat_map(|group| moved(group, 1.0).chain(moved(group, -1.0))).collect();
    let values = evaluate(objective, &points, Order::Value).values;
    let mut worst = 0f64;
    for (group, ends) in values.chunks(2).enumerate() {
        let changes = (group..n).step_by(groups).map(|k| found.gradients[k] * step(k));
        let (change, size) = (changes.clone().sum::<f64>(), changes.map(f64::abs).sum::<f64>());
        let error = ((ends[0] - ends[1]) / 2.0 - change).abs() / (size + 1e-5 + 1e-7 * found.values[0].abs());
        let id = &problem.estimated().nth(group).unwrap().id;
        assert!(
            error <= 1e-3,
            "{name}: the step of {id} changes the objective by {}, not {change}",
            (ends[0] - ends[1]) / 2.0
        );
        worst = worst.max(error);
    }
    println!("{name}: the gradient is within {worst:.1e} of central differences in {groups} directions");
}
