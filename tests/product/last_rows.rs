//! `--last-row` in P systems, against the table of every step. `agents/tissue.rs` has it for agents.

use crate::support::Scratch;

/// The header, and the rows whose step is among `steps`.
fn rows_at(table: &str, steps: &[&str]) -> String {
    let place = table.split(',').position(|name| name == "step").unwrap();
    let is_kept =
        |row: &&str| row.split(',').nth(place).is_some_and(|step| step == "step" || steps.contains(&step));
    table.split_inclusive('\n').filter(is_kept).collect()
}

#[test]
#[ignore = "slow"]
fn the_last_step_has_the_row_that_it_has_among_all_steps() {
    let scratch = Scratch::new();
    scratch.run("example two-valleys").ok();
    scratch.write(
        "loop.pli",
        "@model<membrane_division>\ndef main() { @mu = []'1; @ms(1) = a; [a --> a, b]'1; }",
    );
    scratch.write(
        "loop.json",
        r#"{"neurons": [{"id": "n", "type": "regular", "content": 1, "rules": ["a\\to a;0"]},
            {"id": "m", "type": "regular", "content": 0, "rules": []},
            {"id": "k", "type": "regular", "content": 1, "rules": ["a\\to a;0"]}],
            "synapses": [{"from": "n", "to": "k"}, {"from": "k", "to": "n"}, {"from": "n", "to": "m"}]}"#,
    );
    for model in ["two-valleys.pli", "loop.pli", "loop.json"] {
        let table = |options: &str| {
            scratch.quick(&format!("run {model} --seed 1 --device cpu {options}")).ok().stdout.clone()
        };
        for runs in ["", "--runs 3", "--runs 3 --each", "--runs 3 --quantiles 50"] {
            let (all, some) = (table(&format!("--steps 11 {runs}")), format!("--steps 11 --every 4 {runs}"));
            let expected = rows_at(&all, &["0", "4", "8", "11"]);
            assert_eq!(table(&format!("{some} --last-row")), expected, "{model} {runs}");
            assert!(
                table(&some) == rows_at(&all, &["0", "4", "8"]) && table(&some) != expected,
                "{model} {runs}"
            );
        }
        assert_eq!(table("--steps 8 --every 4 --last-row"), table("--steps 8 --every 4"));
        let whole = table("--steps 11 --every 4 --runs 3 --last-row");
        for shard in 1..=2 {
            table(&format!("--steps 11 --every 4 --runs 3 --last-row --shard {shard}/2 -o part{shard}"));
        }
        assert_eq!(scratch.run("merge part1 part2").ok().stdout, whole, "{model}");
        table("--steps 2 --save-state two.state");
        let continued = table("--steps 9 --every 4 --last-row --state two.state");
        assert_eq!(continued, rows_at(&table("--steps 11"), &["2", "6", "10", "11"]), "{model}");
    }
    for (options, refusal) in [
        ("--times 1,2", "--times cannot go with --last-row"),
        ("--measure most=max(b)", "--last-row cannot go with --measure"),
    ] {
        scratch.run(&format!("run loop.pli --last-row {options}")).fails(2, &[refusal]);
    }
    scratch.run("run loop.json --method explore --last-row").fails(2, &["--last-row"]);
    scratch.run("example enzyme").ok();
    scratch.run("run enzyme.xml --last-row").fails(2, &["--last-row does not apply"]);
}

#[test]
#[ignore = "slow"]
fn every_layout_of_a_pdp_system_reports_the_last_step() {
    let (scratch, model) = Scratch::example("two-valleys");
    let run = format!("run {model} --seed 1 --steps 11 --runs 2 --each");
    let expected =
        rows_at(&scratch.quick(&format!("{run} --device cpu")).ok().stdout, &["0", "4", "8", "11"]);
    for layout in ["run", "environment"] {
        assert_eq!(
            scratch.on_gpu(&format!("{run} --every 4 --last-row --layout {layout}")).ok().stdout,
            expected
        );
    }
}
