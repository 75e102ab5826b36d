//! Every family's merged table is its unsharded one.

use super::{ENZYME, assert_merges, fragile, with_examples};
use crate::support::{Model, Scratch};

#[test]
#[ignore = "slow"]
fn reactions_merge_as_statistics_as_runs_and_as_sweeps() {
    let scratch = with_examples(&["enzyme"]);
    let merges = |options: &str, counts: &[u32]| {
        assert_merges(
            &scratch,
            Scratch::quick,
            &format!("{ENZYME} --layout scalar --end 1 --steps 7 {options}"),
            counts,
        );
    };
    merges("--runs 200", &[1, 3]);
    merges("--runs 100 --each", &[3]);
    merges("--runs 2", &[5]);
    merges("--runs 1", &[2]);
    merges("--runs 9 --sweep k_cat=0.1:1:5", &[2, 7]);
    merges("--runs 9 --sweep k_cat=0.1:1:5 --each", &[2, 7]);
    // Real columns, whose sums would depend on their order if they were rounded.
    merges("--runs 30 --select [S],binding", &[4]);
    // More than one frame holds, and more than the host reads at once.
    for options in ["--steps 60000 --runs 3 --each", "--steps 3000 --runs 3 --select [S],binding"] {
        assert_merges(&scratch, Scratch::quick, &format!("{ENZYME} --layout scalar --end 1 {options}"), &[2]);
    }
}

#[test]
fn the_gpu_can_cut_a_batch_short_and_start_within_a_set() {
    let scratch = fragile();
    for each in ["", "--each"] {
        let command = format!(
            "run model.xml --method ssa --seed 3 --end 1 --steps 2 --runs 150 --sweep most=99:5:3 {each}"
        );
        assert_eq!(assert_merges(&scratch, Scratch::on_gpu, &command, &[2]).status, Some(1));
    }
}

#[test]
#[ignore = "slow"]
fn a_set_that_fails_in_one_shard_has_nan_in_all_its_rows() {
    let scratch = fragile();
    scratch.write("sets.csv", "most\n99\n0\n9\n11\n50\n-1\n60\n");
    let command =
        "run model.xml --method ssa --seed 5 --end 1 --steps 4 --runs 120 --params sets.csv --layout scalar";
    for each in ["", "--each"] {
        let whole = assert_merges(&scratch, Scratch::quick, &format!("{command} {each}"), &[3, 19]);
        whole.says(&["3 of 7 parameter sets failed"]);
        // A shard before the one that met this fault had rows for its set.
        assert!(scratch.summary()["result"]["failed"][1]["run"].as_u64() > Some(45));
    }
    let merged = scratch.run(&(1..=19).fold("merge".to_owned(), |all, index| format!("{all} part{index}")));
    merged.says(&["of set 2 (most=0) failed at time", "3 of 7"]);
}

#[test]
fn a_run_that_fails_leaves_its_shard_missing() {
    let scratch = fragile();
    let command =
        "run model.xml --method ssa --seed 7 --end 1 --runs 120 --sweep most=10:10:1 --layout scalar";
    scratch.quick(&format!("{command} --summary summary.json"));
    let run = scratch.summary()["result"]["failed"][0]["run"].as_u64().unwrap();
    let command =
        format!("run model.xml --method ssa --seed 7 --end 1 --runs {run} --set most=10 --layout scalar");
    scratch.quick(&format!("{command} --shard 1/2 -o part1")).ok();
    scratch.quick(&format!("{command} --shard 2/2 -o part2")).fails(1, &[&format!("run {run} failed")]);
    scratch.run("merge part1 part2").fails(1, &["cannot read part2", "shard 2/2 is missing"]);
}

#[test]
fn only_a_job_that_draws_needs_a_seed() {
    let decay =
        Model::default().species("A", 1.0).parameter("k", 1.0).reaction("decay", "A ->", "(times k A)");
    let scratch = Scratch::with(decay.xml());
    let command = "run model.xml --sweep k=1:2:7 --steps 3 --device cpu";
    for index in 1..=2 {
        scratch.quick(&format!("{command} --shard {index}/2 -o part{index}")).ok();
    }
    let merged = scratch.run("merge part1 part2 --summary summary.json");
    assert_eq!(merged.ok().stdout, scratch.quick(command).stdout);
    assert_eq!(scratch.summary()["result"]["solves"], 7);
    scratch.run("run model.xml --method tau --shard 1/2 -o part").fails(2, &["--shard needs --seed"]);
    scratch.write("model.xml", decay.initially("A", "(distrib/uniform 0 1)").xml());
    scratch.run("run model.xml --runs 4 --shard 1/2 -o part").fails(2, &["--shard needs --seed"]);
}

#[test]
#[ignore = "slow"]
fn agents_merge() {
    let scratch = with_examples(&["circles agents=40"]);
    let command =
        "run circles/XMLModelFile.xml --seed 1 --steps 5 --every 2 --runs 3 --select circle,mean(circle.x)";
    for options in ["", "--each", "--sweep REPULSION=0.01:0.02:2", "--sweep REPULSION=0.01:0.02:2 --each"] {
        assert_merges(&scratch, Scratch::run, &format!("{command} {options} --device cpu"), &[4]).ok();
    }
}

#[test]
#[ignore = "slow"]
fn population_dynamics_merge() {
    let scratch = with_examples(&["two-valleys"]);
    let command = "run two-valleys.pli --seed 1 --steps 15 --every 7 --runs 5 --device cpu";
    for options in ["", "--each", "--select Hare{*},Lynx{*}", "--select Hare{*} --each"] {
        assert_merges(&scratch, Scratch::quick, &format!("{command} {options}"), &[3]).ok();
        let swept = assert_merges(
            &scratch,
            Scratch::quick,
            &format!("{command} {options} --sweep crosses=0:1.5:4"),
            &[3],
        );
        swept.says(&["1 of 4 parameter sets failed"]);
    }
}

#[test]
#[ignore = "slow"]
fn systems_that_halt_at_different_steps_merge() {
    let scratch = with_examples(&["infection", "snp-generator"]);
    for model in ["infection.pli", "snp-generator.json"] {
        for options in [
            "--runs 40",
            "--runs 40 --every 4",
            "--runs 40 --every 4 --steps 9",
            "--runs 9 --each --every 3",
            "",
        ] {
            let command = format!("run {model} --seed 2 --device cpu {options}");
            assert_merges(&scratch, Scratch::quick, &command, &[3]).ok();
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_swept_set_of_a_p_system_gives_what_it_gives_alone() {
    let scratch = with_examples(&["infection", "snp-generator"]);
    for (model, name, column) in [("infection.pli", "virions", "virion"), ("snp-generator.json", "n1", "out")]
    {
        let command = format!("run {model} --seed 2 --device cpu --runs 5 --steps 12 --every 4");
        for options in [String::new(), format!("--select {column} --each")] {
            let swept = assert_merges(
                &scratch,
                Scratch::quick,
                &format!("{command} {options} --sweep {name}=-1:2:4"),
                &[3],
            );
            swept.says(&[&format!("with {name}=-1:"), "1 of 4 parameter sets failed"]);
            assert!(
                swept.stdout.lines().filter(|line| line.starts_with("-1,")).all(|line| line.ends_with("nan"))
            );
            let alone = scratch.quick(&format!("{command} {options} --set {name}=2"));
            let rows: Vec<_> = swept.stdout.lines().filter_map(|line| line.strip_prefix("2,")).collect();
            assert_eq!(rows, alone.ok().stdout.lines().skip(1).collect::<Vec<_>>());
        }
        scratch.run(&format!("run {model} --sweep none=1:2:2")).fails(2, &["`none`"]);
        scratch.run(&format!("run {model} --sweep {name}=1:2:2 --trace")).fails(2, &["--trace"]);
        scratch.run(&format!("generate {model} -o folder --force")).ok();
        scratch.run(&format!("run folder --sweep {name}=1:2:2")).fails(2, &["run the model file"]);
    }
}

#[test]
#[ignore = "slow"]
fn a_search_merges_to_the_same_count_and_the_same_first_solution() {
    let scratch = with_examples(&["sat-random variables=26 clauses=80"]);
    let found = assert_merges(&scratch, Scratch::quick, "run sat-random.cnf --device cpu --seed 0", &[1, 7]);
    assert!(
        found.stdout.starts_with("s SATISFIABLE")
            && scratch.summary()["result"]["solutions"].as_u64() > Some(7)
    );
    assert_merges(&scratch, Scratch::quick, "run sat-random.cnf --device cpu --seed 0 --first", &[7]);
    scratch.run("merge part1 part2 part3 part4 part5 part6 part7 -o a.parquet").fails(2, &["Parquet"]);
    scratch.write("none.cnf", "p cnf 2 2\n1 0\n-1 0\n");
    let none = assert_merges(&scratch, Scratch::quick, "run none.cnf --device cpu --seed 0", &[3]);
    assert_eq!(none.stdout, "s UNSATISFIABLE\n");
    scratch.run("example sat-random variables=23 clauses=85 -o small").ok();
    assert_merges(&scratch, Scratch::on_gpu, "run small/sat-random.cnf --seed 0", &[3]);
}

#[test]
fn what_is_one_piece_of_work_is_refused() {
    let scratch = with_examples(&["infection", "snp-generator", "sat-random variables=3 clauses=2"]);
    let cases = [
        ("snp-generator.json --method explore --shard 1/2 -o part", "--shard cannot go with `explore`"),
        ("infection.pli --trace --seed 1 --shard 1/2 -o part", "--shard cannot go with --trace"),
        (
            "sat-random.cnf --method stepwise --shard 1/2 -o part",
            "--shard cannot go with a formula's `stepwise`",
        ),
        ("sat-random.cnf --sweep n=1:2:2", "a formula does not have"),
        ("snp-generator.json --method explore --sweep n1=1:2:2", "--sweep is for `simulate`"),
        ("infection.pli --shard 1/2", "--output"),
        ("infection.pli --resume", "--output"),
        ("infection.pli --shard 0/2 -o part", "from 1 to N"),
        ("infection.pli --shard 3/2 -o part", "from 1 to N"),
        ("infection.pli --shard 2 -o part", "expected I/N"),
        ("infection.pli --gpus 2 --device cpu", "--gpus cannot go with"),
    ];
    for (options, words) in cases {
        scratch.run(&format!("run {options}")).fails(2, &[words]);
    }
    assert!(!scratch.path("part").exists());
}
