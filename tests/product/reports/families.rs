//! A report of each family's run: its figures against the table, and then in the browser.

use serde_json::{Value, json};

use super::pages::show;
use super::{Page, curve, list, numbers, points};
use crate::support::{Browser, Scratch, Table};

/// Runs an example, and holds `report` of its saved table to the same figures.
#[track_caller]
fn run(browser: &mut Option<Browser>, example: &str, options: &str, saved: &str) -> (Scratch, Page) {
    let scratch = Scratch::new();
    let model = scratch.run(&format!("example {example}")).ok().stdout.trim().to_owned();
    let outputs = "--summary summary.json --report page.html --plot plot.svg";
    scratch.run(&format!("run {model} {options} --seed 1 --device cpu -o {saved} {outputs}")).ok();
    scratch.run(&format!("report {saved} --summary summary.json -o again.html --plot again.svg")).ok();
    let (page, again) = (Page::read(&scratch, "page.html"), Page::read(&scratch, "again.html"));
    for key in ["figures", "facts", "command"] {
        assert_eq!(page.0[key], again.0[key], "{example}: {key}");
    }
    assert_eq!(scratch.read("plot.svg"), scratch.read("again.svg"));
    assert_eq!(page.0["sources"][0]["path"], "model.cu");
    if let Some(browser) = browser {
        show(browser, &scratch, "page.html");
        browser.screenshot(&format!("{example}-{}", page.ids()[0]));
    }
    (scratch, page)
}

#[track_caller]
fn assert_close(found: &Value, expected: &[f64]) {
    let found = numbers(found);
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs());
    assert!(is_close && found.len() == expected.len(), "{found:?} and {expected:?}");
}

#[test]
#[ignore = "slow"]
fn every_family_gets_its_figures() {
    let browser = &mut Browser::open();
    reactions(browser);
    agents(browser);
    populations(browser);
    membranes(browser);
    spikes(browser);
}

fn reactions(browser: &mut Option<Browser>) {
    let (scratch, page) = run(browser, "gene-expression", "--method ssa --end 200 --runs 1000", "table.csv");
    let (table, protein) =
        (Table::parse(&scratch.read("table.csv")), curve(page.panel("courses", ""), "protein"));
    assert_close(&protein["y"], &table.column("protein-mean"));
    assert_close(&protein["sd"], &table.column("protein-sd"));
    assert_eq!(page.0["facts"][0][1][0], json!(["seed", "1"]));
    assert!(list(&page.0["command"]).any(|word| word == "--runs=1000"));

    scratch.run("generate gene-expression.xml --method ssa -o program").ok();
    assert_eq!(page.0["sources"][0]["text"], scratch.read("program/model.cu"));
    for (model, warnings) in [("program", 0), ("gene-expression.xml", 1)] {
        let again = Page::of(&scratch, &format!("--summary summary.json --model {model}"));
        assert_eq!((&again.0["sources"], list(&again.0["warnings"]).count()), (&page.0["sources"], warnings));
    }

    let sweep = "--end 200 --sweep dose=0:4:21 --sweep K=10:160:17:log";
    let (_, page) = run(browser, "toggle-switch", sweep, "table.parquet");
    assert_eq!((page.ids(), &page.panel("sweep", "A")["y"]["log"]), (vec!["sweep", "courses"], &json!(true)));
}

fn agents(browser: &mut Option<Browser>) {
    let (scratch, page) = run(browser, "life", "--steps 20 --select sum(cell.alive)", "table.csv");
    let alive = Table::parse(&scratch.read("table.csv")).column("sum(cell.alive)");
    assert_close(&curve(page.panel("courses", ""), "sum(cell.alive)")["y"], &alive);
    assert_eq!(page.0["title"], "life/XMLModelFile.xml");
}

fn populations(browser: &mut Option<Browser>) {
    let options = "--steps 140 --every 7 --runs 100";
    let (scratch, page) = run(browser, "two-valleys", options, "table.parquet");
    let summed =
        scratch.run(&format!("run two-valleys.pli {options} --seed 1 --select Lynx{{*}}@*@102")).table();
    assert_close(
        &curve(page.panel("populations", "102"), "Lynx{*}")["y"],
        &summed.column("Lynx{*}@*@102-mean"),
    );
}

fn membranes(browser: &mut Option<Browser>) {
    let (scratch, page) = run(browser, "infection", "", "table.parquet");
    let trace = scratch.run("run infection.pli --seed 1 --trace").stderr;
    let panel = page.panel("membranes", "");
    let stairs = points(panel, curve(panel, "membranes"));
    for step in 0..=scratch.summary()["result"]["steps"].as_u64().unwrap() {
        let count = stairs.iter().rfind(|stair| stair.0 <= step as f64).unwrap().1;
        assert!(trace.contains(&format!("configuration {step}: {count} membrane")), "{step}: {count}");
    }

    let formula = "sat-random variables=4 clauses=5";
    let (scratch, page) = run(browser, formula, "--method stepwise", "answer.txt");
    let counts = numbers(&curve(page.panel("membranes", ""), "membranes")["y"]);
    assert_eq!(
        counts.chunk_by(|a, b| a == b).map(|same| same[0]).collect::<Vec<_>>(),
        [2.0, 3.0, 5.0, 9.0, 17.0]
    );
    let values = (1..).zip(numbers(&curve(page.panel("assignment", ""), "value")["y"]));
    let literals: String = values
        .map(|(variable, value)| format!("{}{variable} ", if value > 0.0 { "" } else { "-" }))
        .collect();
    assert_eq!(scratch.read("answer.txt"), format!("s SATISFIABLE\nv {literals}0\n"));
    assert_eq!(run(&mut None, formula, "", "answer.txt").1.0["about"], "Satisfiable · membranes, by hybrid");
}

fn spikes(browser: &mut Option<Browser>) {
    let (scratch, page) = run(browser, "snp-generator", "--steps 60", "table.csv");
    let held = scratch.run("run snp-generator.json --steps 60 --seed 1 --select n2,out").table();
    let cells = |id, row: usize| {
        numbers(&page.panel(id, "")["cells"][row]).iter().map(|cell| cell.max(0.0)).collect::<Vec<_>>()
    };
    assert_eq!(cells("raster", 1), held.column("n2"));
    assert_eq!(
        cells("trains", 0),
        held.column("out").windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>()
    );

    let (scratch, page) = run(&mut None, "snp-generator", "--runs 1000", "table.csv");
    let gaps = page.panel("gaps", "out");
    assert_eq!(
        points(gaps, curve(gaps, "runs"))[0],
        (2.0, scratch.summary()["result"]["first_gap"]["2"].as_f64().unwrap())
    );

    let (scratch, page) = run(browser, "snp-subset-sum", "--method explore", "table.csv");
    let reached = numbers(&curve(page.panel("computations", ""), "computations")["y"]);
    assert_eq!(scratch.summary()["result"]["computations"].as_f64(), Some(reached.iter().sum()));
    assert!(reached.is_sorted_by(|a, b| a >= b));
}

#[test]
fn a_sweep_that_fails_in_part_is_drawn_and_a_run_that_fails_keeps_the_older_page() {
    let scratch = Scratch::new();
    scratch.run("example enzyme").ok();
    let run =
        |options| scratch.run(&format!("run enzyme.xml --method ssa --seed 1 --report page.html {options}"));
    assert_eq!(run("--sweep k_cat=-1:1:3").status, Some(1));
    let (page, text) = (Page::read(&scratch, "page.html"), scratch.read("page.html"));
    let made = numbers(&curve(page.panel("sweep", "k_cat"), "P")["y"]);
    assert!(made[0].is_nan() && made[1] == 0.0 && made[2] > 0.0, "{made:?}");
    assert!(page.0["warnings"].to_string().contains("1 of 3 parameter sets failed"));
    assert_eq!(run("--set k_cat=-1").status, Some(1));
    assert!(scratch.read("page.html") == text);
}
