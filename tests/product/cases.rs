//! The models in `tests/cases`, each of which stands for a kind of fault. A `case.json` has the command's
//! arguments, why the values are right, and the values with their tolerances.

use rayon::prelude::*;
use serde::Deserialize;

use crate::support::{HAS_GPU, Output, Scratch, Table, repository};

#[derive(Deserialize)]
struct Case {
    args: Vec<String>,
    checks: Vec<Check>,
}

#[derive(Deserialize)]
struct Check {
    column: String,
    time: f64,
    value: f64,
    tolerance: f64,
}

fn devices() -> &'static [&'static str] {
    if *HAS_GPU { &["cpu", "gpu"] } else { &["cpu"] }
}

fn run(folder: &str, arguments: &str, device: &str) -> Output {
    let mut command = Scratch::new().command(&format!("{arguments} --device {device}"));
    command.current_dir(repository().join("tests/cases").join(folder));
    if arguments.contains("--method ssa") { Output::of(&mut command) } else { Output::of_ode(&mut command) }
}

#[test]
fn every_case_gives_its_values_at_default_settings() {
    let pattern = repository().join("tests/cases/*/case.json");
    let files: Vec<_> = glob::glob(pattern.to_str().unwrap()).unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 21);
    files.par_iter().for_each(|file| {
        let name = file.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let case: Case = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        for device in devices() {
            let table = run(name, &case.args.join(" "), device).table();
            for Check { column, time, value, tolerance } in &case.checks {
                let row = table.column("time").iter().position(|found| found == time).unwrap();
                let found = table.column(column)[row];
                assert!(
                    (found - value).abs() <= *tolerance,
                    "{name} on the {device}: {column} is {found}, not {value}"
                );
            }
        }
    });
}

#[test]
#[ignore = "slow"]
fn an_explosive_set_does_not_cost_the_other_199() {
    for device in devices() {
        let output =
            run("stuck-set", "run grow.xml --method ssa --end 100 --steps 2 --params onebad.csv", device);
        assert_eq!(output.says(&["set 3 ", "1 of 200"]).status, Some(1));
        let rows = Table::parse(&output.stdout).rows;
        let finished = rows.chunks(3).filter(|set| set.iter().flatten().all(|value| value.is_finite()));
        assert_eq!((rows.len(), finished.count()), (600, 199));
    }
}
