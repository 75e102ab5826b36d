//! A page's table, summary, model and command are of one run.

use super::{Page, lines, list, table};
use crate::support::{Model, Output, Scratch};

const RUN: &str = "run enzyme.xml --method ssa --end 20 --runs 10 --device cpu";

fn with_a_run() -> Scratch {
    let scratch = Scratch::example("enzyme").0;
    scratch.quick(&format!("{RUN} --seed 1 -o table.csv --summary summary.json --report table.html")).ok();
    scratch
}

#[test]
fn the_summary_of_another_run_is_refused() {
    let scratch = with_a_run();
    let others = [
        ("--seed 2", "where that run wrote"),
        ("--seed 1 --steps 50", "it has 101 rows, and that run wrote 51"),
        ("--seed 1 --start 1", "its column `E-mean` has 100 where that run wrote"),
        ("--seed 1 --each", "it has no column"),
        ("--seed 1 --shard 1/2", "the summary is of one shard"),
    ];
    for (options, words) in others {
        scratch.quick(&format!("{RUN} {options} -o other --summary other.json")).ok();
        scratch.run("report table.csv --summary other.json -o new.html").fails(1, &[words]);
        assert!(!scratch.path("new.html").exists());
    }
}

#[test]
fn a_table_keeps_its_summary_if_it_is_converted_or_rounded_but_not_if_any_column_differs() {
    let names = Vec::from_iter((0..20).map(|species| format!("S{species}")));
    let model = names.iter().fold(Model::default(), |model, name| model.species(name, 1.0 / 3.0));
    let scratch = Scratch::with(model.reaction("decay", "S0 -> ", "S0").xml());
    scratch.quick("run model.xml --end 1 --steps 4 -o table.parquet --summary summary.json").ok();
    let text = scratch.quick("run model.xml --end 1 --steps 4").ok().stdout.clone();
    let report = |changed: Option<usize>| {
        let cell = |(column, text): (usize, &str)| {
            format!("{:.2e}", text.parse::<f64>().unwrap() * if Some(column) == changed { 1.1 } else { 1.0 })
        };
        let rows =
            text.lines().skip(1).map(|row| Vec::from_iter(row.split(',').enumerate().map(cell)).join(","));
        scratch.write("table.csv", lines(text.lines().next().unwrap(), rows));
        scratch.run("report table.csv --summary summary.json --plot plot.svg")
    };
    report(None).ok();
    for (column, name) in (1..).zip(&names) {
        report(Some(column)).fails(1, &["of another run", &format!("its column `{name}`")]);
    }
}

#[test]
fn another_model_is_refused() {
    let scratch = with_a_run();
    scratch.write("edited.xml", scratch.read("enzyme.xml").replace("0.4", "0.5"));
    scratch.write("renamed.xml", scratch.read("enzyme.xml"));
    for command in ["example toggle-switch", "example infection", "generate enzyme.xml -o ode"] {
        scratch.run(command).ok();
    }
    scratch.run("generate enzyme.xml --method ssa -o ssa").ok();
    let report = |options: &str| scratch.run(&format!("report table.csv -o new.html {options}"));
    let others = [
        ("edited.xml --summary summary.json", "its text is not what enzyme.xml had"),
        ("ode --summary summary.json", "its method is `ode`, and the run's was `ssa`"),
        ("toggle-switch.xml", "it lacks the table's"),
        ("infection.pli", "gives no such result"),
    ];
    for (options, words) in others {
        report(&format!("--model {options}")).fails(1, &["is not the model of this run", words]);
        assert!(!scratch.path("new.html").exists());
    }
    for options in ["enzyme.xml", "renamed.xml --summary summary.json", "ssa --summary summary.json"] {
        report(&format!("--model {options}")).ok();
    }
}

#[test]
fn a_fuller_page_is_replaced_only_by_name_and_with_a_warning() {
    let scratch = with_a_run();
    let full = scratch.read("table.html");
    scratch.run("report table.csv").fails(1, &["seed and timings", "add --summary and --model"]);
    scratch.run("report table.csv --summary summary.json").fails(1, &["the emitted source", "add --model"]);
    assert!(scratch.read("table.html") == full);
    assert_eq!(scratch.run("report table.csv --summary summary.json --model enzyme.xml").ok().stderr, "");
    scratch.run("report table.csv -o table.html").ok().says(&["warning", "had more"]);
    assert_eq!(scratch.run("report table.csv").ok().stderr, "");

    let scratch = table("time,A\n0,1\n");
    scratch.write("table.html", "My notes");
    scratch.run("report table.csv").fails(1, &["table.html exists, and is no report"]);
    assert_eq!(scratch.read("table.html"), "My notes");
}

#[test]
#[cfg(unix)]
fn the_command_on_a_page_repeats_the_run_with_the_seed_that_was_drawn() {
    let scratch = Scratch::example("enzyme").0;
    let repeats = || {
        let (first, page) = (scratch.read("table.csv"), Page::read(&scratch, "page.html"));
        let words = Vec::from_iter(list(&page.0["command"]).map(|word| word.as_str().unwrap()));
        std::fs::remove_file(scratch.path("table.csv")).unwrap();
        Output::of(&mut scratch.quick_shell(&words.join(" "))).ok();
        assert!(scratch.read("table.csv") == first, "{words:?}");
    };
    let mut command = scratch.quick_command(&format!("{RUN} -o table.csv --report page.html"));
    Output::of(command.args(["--plot", "it's a plot.svg"])).ok();
    repeats();

    for shard in 1..=2 {
        scratch.quick(&format!("{RUN} --seed 5 --shard {shard}/2 -o part{shard}")).ok();
    }
    scratch.run("merge part1 part2 -o table.csv --summary summary.json").ok();
    scratch.run("report table.csv --summary summary.json --model enzyme.xml -o page.html").ok();
    repeats();
}
