//! Other people's models and expected results. These take minutes, so they run only with
//! `cargo test -- --include-ignored`.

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

    fn list(&self, key: &str) -> Vec<&str> {
        self.facts[key].split(',').filter(|item| !item.is_empty()).collect()
    }

    fn number(&self, key: &str) -> f64 {
        self.facts[key].parse().unwrap()
    }

    /// The model at each of its levels, oldest first.
    fn models(&self) -> Vec<Scratch> {
        let mut files: Vec<_> =
            std::fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|path| {
            path.file_name().unwrap().to_str().unwrap().starts_with(&format!("{}-sbml-l", self.name))
        });
        files.sort();
        files.iter().map(|path| Scratch::with(std::fs::read(path).unwrap())).collect()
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
            let points = expected
                .column(column)
                .into_iter()
                .zip(expected.column(&format!("{id}-sd")))
                .zip(found.column(column));
            let missed = points.filter(|&((truth, sigma), value)| match statistic {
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
    let failed = cases.par_iter().filter(|case| {
        let models = case.models();
        let run = |model: &Scratch, seed| {
            model.ssa(&format!("{} --runs 10000 --seed {seed}", case.options())).table()
        };
        let newest = models.last().unwrap();
        let first = run(newest, 1);
        let oldest = models[0].run(&format!(
            "run model.xml --method ssa {} --runs 10000 --seed 1 --layout vector",
            case.options()
        ));
        assert_eq!(oldest.table().rows, first.rows, "{} differs between levels", case.name);
        let misses = case.misses(&first, 1e4);
        let again = (misses > 1).then(|| case.misses(&run(newest, 2), 1e4));
        println!("{}: {misses} misses, rerun {again:?}", case.name);
        again.is_some_and(|misses| misses > 1)
    });
    assert_eq!(failed.map(|case| &case.name).collect::<Vec<_>>(), [""; 0]);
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
        let output = case
            .models()
            .last()
            .unwrap()
            .run(&format!("run model.xml --method ssa --seed 1 {}", case.options()));
        if output.status != Some(0) {
            return Some(format!("{}: {}", case.name, output.stderr));
        }
        let (found, expected) = (output.table(), case.expected());
        assert_eq!(found.rows.len(), expected.rows.len(), "{}", case.name);
        let allowed = |truth: f64| case.number("absolute") + case.number("relative") * truth.abs();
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
        wrong.map(|rows| format!("{}: {rows:?}", case.name))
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

fn biomodel(data: &Path, number: u32) -> Scratch {
    Scratch::with(std::fs::read(data.join(format!("sbml/biomodels/BIOMD{number:010}.xml"))).unwrap())
}

#[test]
#[ignore = "conformance"]
fn biomodel_91_agrees_with_copasi() {
    let Some(data) = shared_data() else { return };
    let runs = if *HAS_GPU { 10_000 } else { 100 };
    let found = biomodel(&data, 91)
        .run(&format!("run model.xml --method ssa --end 100 --steps 1000 --runs {runs} --seed 1"))
        .table();
    let reference =
        Table::parse(&std::fs::read_to_string(data.join("sbml/reference/BIOMD0000000091-ssa.csv")).unwrap());
    assert_eq!(found.column("time"), reference.column("time"));
    for species in ["Hsp90", "MCom", "NatP", "X", "ROS", "ATP", "ADP"] {
        let moments = |table: &Table| {
            table.column(&format!("{species}-mean")).into_iter().zip(table.column(&format!("{species}-sd")))
        };
        let scores = moments(&found).zip(moments(&reference)).skip(1).map(|(ours, theirs)| {
            (ours.0 - theirs.0).abs() / (ours.1.powi(2) / f64::from(runs) + theirs.1.powi(2) / 146.0).sqrt()
        });
        // Among 7,000 normal scores, one above 4.5 turns up once in twenty times.
        let worst = scores.fold(0.0, f64::max);
        println!("{species}: largest score {worst:.2}");
        assert!(worst < 4.5, "{species}: {worst}");
    }
}

#[test]
#[ignore = "conformance"]
fn biomodel_634_is_immunised_at_its_event() {
    let Some(data) = shared_data() else { return };
    let options = "--start 345599 --end 345601 --steps 2 --runs 2 --each --select antiAb";
    let antibodies = biomodel(&data, 634)
        .run(&format!("run model.xml --method ssa --seed 1 {options}"))
        .table()
        .column("antiAb");
    for run in antibodies.chunks(3) {
        assert!(run[..2] == [0.0, 50.0] && run[2] > 45.0, "{run:?}");
    }
}

#[test]
#[ignore = "conformance"]
fn biomodel_293_runs_and_conserves_its_enzymes() {
    let Some(data) = shared_data() else { return };
    let table =
        biomodel(&data, 293).ssa("--end 500 --steps 5 --runs 9 --each --select E1,E1_Ub,E2,E2_Ub").table();
    assert!(table.rows.iter().all(|row| (row[2] + row[3], row[4] + row[5]) == (900.0, 1000.0)));
    assert_ne!(table.rows[1][2..], table.rows[0][2..]);
}
