//! `check --list`

use serde_json::Value;

use crate::support::Scratch;

fn names(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    let report: Value =
        serde_json::from_str(&scratch.run(&format!("check {arguments} --list --json")).ok().stdout).unwrap();
    report["model"]["names"].as_array().unwrap().clone()
}

fn taken_by<'a>(names: &'a [Value], option: &'a str) -> impl Iterator<Item = (&'a str, Option<f64>)> {
    names
        .iter()
        .filter(move |name| name[option] == true)
        .map(|name| (name["name"].as_str().unwrap(), name["value"].as_f64()))
}

#[test]
fn a_network_lists_each_name_with_its_value_and_unit() {
    let scratch = Scratch::new();
    let model = "unit mM = 1e-3 mole/litre; unit time_unit = 60 second; unit substance = 1e-3 mole
        compartment cell = 2 litre; species S in cell = 3 mM
        use: S => ; cell*k*S; k = 0.5; k has 1/time_unit; k is \"rate constant\"
        twice := 2*k; const open; free = 0; 0 = free - twice";
    scratch.write("model.ant", model);
    let expected = "\
name   kind           value  unit      taken by        display name
k      parameter      0.25   1/min     --set --select  rate constant
open   parameter      -                --set --select
cell   compartment    2      L         --set --select
S      amount         6      mmol      --set --select
[S]    concentration  3      mmol/L    --set --select
twice  parameter      0.5              --select
free   parameter      0.5              --select
use    reaction rate  1.5    mmol/min  --select
";
    assert_eq!(scratch.run("check model.ant --list --set k=0.25").ok().stdout, expected);
    scratch.run("check model.ant --list --set twice=1").fails(2, &["assignment rule"]);
}

/// `generate` checks the names of `--set` and `--select` as a run does, and compiles nothing.
#[test]
fn every_family_takes_the_names_that_it_lists() {
    for (example, some) in [
        ("enzyme", ["k_cat", "[S]"]),
        ("tumour", ["cell", "mean(cell.x)"]),
        ("two-valleys", ["litter", "SpringHare{3}"]),
        ("infection", ["virions", "young{3}"]),
        ("snp-generator", ["n1", "out"]),
    ] {
        let (scratch, path) = Scratch::example(example);
        let names = names(&scratch, &path);
        assert!(
            some.iter().all(|wanted| names.iter().any(|name| name["name"] == *wanted)),
            "{example}: {names:?}"
        );
        let mut generate = scratch.command(&format!("generate {path} -o program"));
        for (name, value) in taken_by(&names, "set") {
            generate.args(["--set", &format!("{name}={}", value.unwrap())]);
        }
        for (name, _) in taken_by(&names, "select") {
            generate.args(["--select", name]);
        }
        crate::support::Output::of(&mut generate).ok();
    }
}

#[test]
#[ignore = "slow"]
fn a_listed_count_is_the_first_row_of_a_run() {
    for example in ["two-valleys", "infection", "snp-generator"] {
        let (scratch, path) = Scratch::example(example);
        let names = names(&scratch, &path);
        let mut run = scratch.command(&format!("run {path} --steps 1 --seed 1 --device cpu"));
        run.args(taken_by(&names, "select").flat_map(|(name, _)| ["--select", name]));
        let table = crate::support::Output::of(&mut run).ok().stdout.clone();
        let first = table.lines().nth(1).unwrap().split(',').skip(1).map(|count| count.parse().ok());
        assert_eq!(
            Vec::from_iter(first),
            Vec::from_iter(taken_by(&names, "select").map(|name| name.1)),
            "{example}"
        );
    }
}

#[test]
fn a_problem_lists_what_a_fit_can_set() {
    let (scratch, path) = Scratch::example("receptor");
    let names = names(&scratch, &path);
    assert_eq!(taken_by(&names, "select").count(), 0);
    let table = scratch.read("receptor/parameters.tsv");
    for parameter in table.lines().skip(1).map(|line| line.split('\t').next().unwrap()) {
        assert!(taken_by(&names, "set").any(|name| name.0 == parameter), "{parameter}");
    }
}
