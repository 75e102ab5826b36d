//! The same seed gives the same bytes.

use crate::support::{Scratch, Table};

fn epidemic() -> Scratch {
    Scratch::with(include_str!("../../models/seasonal-epidemic.xml"))
}

#[test]
#[ignore = "slow"]
fn threads_and_layouts_do_not_change_the_bytes() {
    let scratch = epidemic();
    let run = |options| {
        let command = format!(
            "run model.xml --method ssa --end 200 --runs 61 --select infected,beta,infection --device cpu {options}"
        );
        scratch.run(&command).ok().stdout.clone()
    };
    let first = run("--seed 5 --threads 1");
    for options in
        ["--seed 5 --threads 3", "--seed 5 --layout scalar", "--seed 5 --threads 7 --layout vector"]
    {
        assert_eq!(run(options), first, "{options}");
    }
    assert_ne!(run("--seed 6"), first);
    assert_ne!(run("--seed 4294967301"), first);
}

#[test]
fn a_run_depends_neither_on_the_rows_nor_on_the_other_runs() {
    let scratch = epidemic();
    let few = scratch.ssa("--end 100 --steps 1 --runs 3 --each").table();
    let many = scratch.ssa("--end 100 --steps 500 --runs 40 --each").table();
    let ends =
        |table: Table| table.rows.into_iter().filter(|row| row[1] == 100.0).take(3).collect::<Vec<_>>();
    assert_eq!(ends(few), ends(many));
}

#[test]
fn a_drawn_seed_is_reported_and_repeats_the_run() {
    let scratch = epidemic();
    let first = scratch.run("run model.xml --method ssa --end 50 --summary summary.json");
    let summary: serde_json::Value = serde_json::from_str(&scratch.read("summary.json")).unwrap();
    first.ok().says(&[&format!("seed {}", summary["seed"])]);
    assert_eq!(
        scratch.run(&format!("run model.xml --method ssa --end 50 --seed {}", summary["seed"])).stdout,
        first.stdout
    );
}
