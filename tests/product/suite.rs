//! The SBML Test Suite. These take minutes, so they run only with `cargo test -- --ignored`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::support::{HAS_GPU, Output, Scratch, Table, shared_data};

/// A case of the SBML Test Suite.
struct Case {
    name: String,
    folder: PathBuf,
    /// Its row of `index.tsv`, and its settings.
    facts: HashMap<String, String>,
}

impl Case {
    fn all(archive: &Path, into: &Scratch) -> Vec<Case> {
        Output::of(Command::new("tar").arg("xf").arg(archive).current_dir(into.path(""))).ok();
        let index = into.read("index.tsv");
        let mut rows = index.lines().map(|line| line.split('\t').map(str::to_owned).collect::<Vec<_>>());
        let header = rows.next().unwrap();
        let cases = rows.map(|row| {
            let name = row[0].clone();
            let settings = into.read(&format!("{name}/{name}-settings.txt"));
            let settings = settings
                .lines()
                .filter_map(|line| line.split_once(':'))
                .map(|(k, v)| (k.to_owned(), v.replace(' ', "")));
            Case {
                folder: into.path(&name),
                name,
                facts: header.iter().cloned().zip(row).chain(settings).collect(),
            }
        });
        cases.collect()
    }

    /// Every `stride`th of the cases, or all of them with `CYTOFORGE_TEST_SUITE=all`.
    fn sample(cases: Vec<Case>, stride: usize) -> Vec<Case> {
        let takes_all = std::env::var("CYTOFORGE_TEST_SUITE").is_ok_and(|which| which == "all");
        cases.into_iter().step_by(if takes_all { 1 } else { stride }).collect()
    }

    fn list(&self, key: &str) -> Vec<&str> {
        self.facts[key].split(',').filter(|item| !item.is_empty()).collect()
    }

    fn number(&self, key: &str) -> f64 {
        self.facts[key].parse().unwrap()
    }

    /// The model at each of its levels, oldest first.
    fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            std::fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|path| {
            path.file_name().unwrap().to_str().unwrap().starts_with(&format!("{}-sbml-l", self.name))
        });
        files.sort();
        files
    }

    fn models(&self) -> Vec<Scratch> {
        self.files().iter().map(|path| Scratch::with(std::fs::read(path).unwrap())).collect()
    }

    /// How the output fails the rule for semantic cases, if it does.
    fn fault(&self, output: &Output) -> Option<String> {
        if output.status != Some(0) {
            return Some(format!("{}: {}", self.name, output.stderr));
        }
        let (found, expected) = (output.table(), self.expected());
        assert_eq!(found.rows.len(), expected.rows.len(), "{}", self.name);
        let allowed = |truth: f64| self.number("absolute") + self.number("relative") * truth.abs();
        let agrees = |value: f64, truth: f64| {
            value == truth
                || (value.is_nan() && truth.is_nan())
                || (truth.is_finite() && (value - truth).abs() <= allowed(truth))
        };
        let wrong = found
            .rows
            .iter()
            .zip(&expected.rows)
            .find(|(ours, theirs)| !ours.iter().zip(*theirs).all(|(&a, &b)| agrees(a, b)));
        wrong.map(|rows| format!("{}: {rows:?}", self.name))
    }

    fn options(&self) -> String {
        let column = |id: &str| {
            if self.list("concentration").contains(&id) { format!("[{id}]") } else { id.to_owned() }
        };
        let columns: Vec<_> = self.list("variables").into_iter().map(column).collect();
        let (start, steps) = (self.number("start"), self.number("steps"));
        format!(
            "--start {start} --end {} --steps {steps} --select {}",
            start + self.number("duration"),
            columns.join(",")
        )
    }

    fn expected(&self) -> Table {
        Table::parse(
            &std::fs::read_to_string(self.folder.join(format!("{}-results.csv", self.name))).unwrap(),
        )
    }

    /// The points at which `found` is outside the ranges of the suite's statistical test.
    fn misses(&self, found: &Table, runs: f64) -> usize {
        let expected = self.expected();
        let bound = |key: &str| self.list(key)[1].trim_end_matches(')').parse::<f64>().unwrap();
        let misses = self.list("output").into_iter().map(|column| {
            let (id, statistic) = column.rsplit_once('-').unwrap();
            // A few cases give no deviation, and the sample's stands in.
            let deviation = format!("{id}-sd");
            let sigmas =
                if expected.header.contains(&deviation) { &expected } else { found }.column(&deviation);
            let points = expected.column(column).into_iter().zip(sigmas).zip(found.column(column));
            let missed = points.filter(|&((truth, sigma), value)| match statistic {
                // The logarithm of 0 has no statistics.
                _ if !truth.is_finite() || !value.is_finite() && id.starts_with("ln(") && sigma == 0.0 => {
                    false
                }
                _ if sigma == 0.0 => value != truth,
                "mean" => (runs.sqrt() * (value - truth) / sigma).abs() >= bound("meanRange"),
                _ => ((runs / 2.0).sqrt() * ((value / sigma).powi(2) - 1.0)).abs() >= bound("sdRange"),
            });
            missed.count()
        });
        misses.sum()
    }
}

/// The suite's rule: 0 or 1 misses are good, and more call for a rerun to see whether they recur.
#[test]
#[ignore = "conformance"]
fn the_gillespie_cases_pass_the_suites_own_test() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let mut cases = Case::all(&data.join("sbml/stochastic.tar.xz"), &scratch);
    cases.retain(|case| case.facts["packages"].is_empty());
    assert_eq!(cases.len(), 32);
    let trials: Vec<_> =
        cases.iter().flat_map(|case| ["direct", "rssa"].map(|method| (case, method))).collect();
    let failed = trials.par_iter().filter(|(case, method)| {
        let models = case.models();
        let options = |seed| format!("{} --runs 10000 --seed {seed}", case.options());
        let run = |model: &Scratch, seed| model.stochastic(method, &options(seed)).table();
        let newest = models.last().unwrap();
        let first = run(newest, 1);
        if *method == "direct" {
            let oldest = models[0].run(&format!("run model.xml --method ssa {} --layout vector", options(1)));
            assert_eq!(oldest.table().rows, first.rows, "{} differs between levels", case.name);
        }
        let misses = case.misses(&first, 1e4);
        let again = (misses > 1).then(|| case.misses(&run(newest, 2), 1e4));
        println!("{} by {method}: {misses} misses, rerun {again:?}", case.name);
        again.is_some_and(|misses| misses > 1)
    });
    // The suite's test of a variance takes the sample for normal. That of case 00003 has so long a tail that an exact
    // method fails on most seeds, as `rssa` does on these two. `rejection.rs` holds it to the exact distribution.
    let failed: Vec<_> = failed.map(|(case, method)| format!("{} by {method}", case.name)).collect();
    assert_eq!(failed, ["00003 by rssa"]);
}

/// Where nothing reacts, stochastic simulation is deterministic and must give the suite's numbers.
#[test]
#[ignore = "conformance"]
fn semantic_cases_of_rules_and_events_alone_pass() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let mut cases = Case::all(&data.join("sbml/semantic.tar.xz"), &scratch);
    let continuous = ["Reaction", "RateRule", "AlgebraicRule", "CSymbolDelay", "CSymbolRateOf"];
    cases.retain(|case| {
        case.facts["packages"].is_empty()
            && !case.list("componentTags").iter().any(|tag| continuous.contains(tag))
    });
    assert!(cases.len() > 100);
    let failed = cases.par_iter().filter_map(|case| {
        let model = case.models().pop().unwrap();
        let (method, _) = model.method_and_layout("ssa", "");
        let output = model.quick(&format!("run model.xml --method {method} --seed 1 {}", case.options()));
        case.fault(&output)
    });
    assert_eq!(failed.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "conformance"]
fn check_accepts_all_of_sbml_core_and_comp_and_refuses_fbc_by_name() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let cases = Case::all(&data.join("sbml/semantic.tar.xz"), &scratch);
    let failed = cases.par_iter().flat_map_iter(|case| {
        let files = std::fs::read_dir(&case.folder).unwrap().map(|entry| entry.unwrap().path());
        let models = files.filter(|path| path.to_str().unwrap().contains(&format!("{}-sbml-l", case.name)));
        let outputs = models.map(|path| Output::of(scratch.command("check").arg(path)));
        let wrong = outputs.filter(|output| match case.list("packages").contains(&"fbc") {
            true => !output.stderr.contains("package `fbc`"),
            false => output.status != Some(0),
        });
        wrong.map(|output| format!("{}: {}", case.name, output.stderr))
    });
    assert_eq!(failed.collect::<Vec<_>>(), [""; 0]);
    for entry in std::fs::read_dir(data.join("sbml/biomodels"))
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != "index.tsv")
    {
        Output::of(scratch.command("check").arg(entry.path())).ok();
    }
}

/// `CYTOFORGE_TEST_LEVEL=oldest` takes each case's oldest level in place of its newest, and
/// `CYTOFORGE_TEST_DEVICE=gpu` the GPU. The CPU's programs are not optimised, to save time.
#[test]
#[ignore = "conformance"]
fn the_time_courses_of_core_and_comp_pass() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let mut cases = Case::all(&data.join("sbml/semantic.tar.xz"), &scratch);
    cases.retain(|case| !case.facts["packages"].contains("fbc"));
    assert_eq!(cases.len(), 1331 + 101);
    let oldest = std::env::var("CYTOFORGE_TEST_LEVEL").is_ok_and(|level| level == "oldest");
    cases.retain(|case| !oldest || case.files().len() > 1);
    let cases = Case::sample(cases, 3);
    let device = std::env::var("CYTOFORGE_TEST_DEVICE").unwrap_or("cpu".to_owned());
    let failed = cases.par_iter().filter_map(|case| {
        let mut run = scratch.quick_command(&format!(
            "run --seed 1 --rtol 1e-10 --atol 1e-18 --threads 1 --device {device} {}",
            case.options()
        ));
        let files = case.files();
        run.arg(&files[if oldest { 0 } else { files.len() - 1 }]).env("CYTOFORGE_CACHE", "cache");
        case.fault(&Output::of_ode(&mut run)).inspect(|fault| println!("{fault}"))
    });
    let failed: Vec<_> = failed.collect();
    println!("{} of {} cases pass on the {device}", cases.len() - failed.len(), cases.len());
    assert_eq!(failed, [""; 0]);
}

/// The mean and deviation of the logarithm of `X`, from every run's rows.
fn logarithmic(each: &Table, times: usize) -> Table {
    let logarithms: Vec<f64> = each.column("X").into_iter().map(f64::ln).collect();
    let rows = (0..times).map(|row| {
        let values: Vec<f64> = logarithms.iter().copied().skip(row).step_by(times).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        vec![
            mean,
            (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
                .sqrt(),
        ]
    });
    Table { header: vec!["ln(X)-mean".to_owned(), "ln(X)-sd".to_owned()], rows: rows.collect() }
}

#[test]
#[ignore = "conformance"]
fn the_distrib_cases_pass_the_suites_own_test() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let mut cases = Case::all(&data.join("sbml/stochastic.tar.xz"), &scratch);
    cases.retain(|case| case.facts["packages"] == "distrib");
    assert_eq!(cases.len(), 48);
    let cases = Case::sample(cases, 2);
    let failed = cases.par_iter().filter(|case| {
        let model = case.models().pop().unwrap();
        let device = if *HAS_GPU { "gpu" } else { "cpu" };
        let misses = |seed| {
            let run = |more| {
                model
                    .run(&format!(
                        "run model.xml {} --runs 2000 --seed {seed} --device {device} {more}",
                        case.options()
                    ))
                    .table()
            };
            let is_logarithmic = case.facts["output"].contains("ln(");
            case.misses(
                &if is_logarithmic {
                    logarithmic(&run("--each"), case.expected().rows.len())
                } else {
                    run("")
                },
                2e3,
            )
        };
        let first = misses(1);
        let again = (first > 1).then(|| misses(2));
        println!("{}: {first} misses, rerun {again:?}", case.name);
        again.is_some_and(|misses| misses > 1)
    });
    assert_eq!(failed.map(|case| &case.name).collect::<Vec<_>>(), [""; 0]);
}
