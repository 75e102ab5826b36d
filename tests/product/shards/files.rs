//! What `merge` takes and refuses, and the format that it must always read.

use super::{ENZYME, with_examples};
use crate::support::{Output, Scratch, repository};

fn shard(scratch: &Scratch, options: &str, name: &str) {
    scratch.quick(&format!("{ENZYME} --layout scalar {options} -o {name}")).ok();
}

fn three_shards() -> Scratch {
    let scratch = with_examples(&["enzyme"]);
    (1..=3).for_each(|index| {
        shard(&scratch, &format!("--runs 9 --steps 2 --shard {index}/3"), &format!("part{index}"))
    });
    scratch
}

#[test]
fn merging_needs_neither_the_model_nor_a_compiler_and_writes_parquet() {
    let scratch = three_shards();
    shard(&scratch, "--runs 9 --steps 2", "whole.parquet");
    std::fs::remove_file(scratch.path("enzyme.xml")).unwrap();
    Output::of(
        scratch.command("merge part2 part3 part1 -o merged.parquet").env("CXX", "none").env("PATH", ""),
    )
    .ok();
    let [whole, merged] =
        ["whole.parquet", "merged.parquet"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert!(whole == merged);
}

#[test]
#[ignore = "slow"]
fn shards_in_other_layouts_are_foreign_only_where_layouts_round_differently() {
    let scratch = with_examples(&["enzyme"]);
    let make = |method: &str, index: u32, layout: &str| {
        let job = format!("run enzyme.xml --method {method} --seed 1 --device cpu --runs 2 --steps 2");
        scratch.quick(&format!("{job} --shard {index}/2 {layout} -o {method}{index}"))
    };
    make("ode", 1, "").ok();
    make("ode", 2, "--layout vector").ok();
    scratch
        .run("merge ode1 ode2")
        .fails(1, &["foreign shard", "`--layout vector`, and not `--layout scalar`"]);
    make("ode", 2, "--layout scalar").ok();
    scratch.run("merge ode1 ode2").ok();

    assert!(!make("rssa", 1, "--layout scalar").ok().stderr.contains("warning"));
    make("rssa", 2, "--layout vector").ok().says(&["warning", "has no layout `vector`, so `scalar` is used"]);
    scratch.run("merge rssa1 rssa2").ok();
}

#[test]
fn missing_repeated_and_foreign_shards_are_refused_by_name() {
    let scratch = three_shards();
    scratch.write("out.csv", "older");
    let refused =
        |parts: &str, words: &[&str]| scratch.run(&format!("merge {parts} -o out.csv")).fails(1, words);
    refused("part2", &["shards 1/3, 3/3 are missing"]);
    refused("part1 part2 part3 part2", &["shard 2/3 is repeated, in `part2` and `part2`"]);
    refused("part1 part2 part3 enzyme.xml .", &["enzyme.xml is not a shard", "cannot read .:"]);
    let others = [
        ("--runs 9 --steps 2 --shard 3/4", "4 shards, and not 3"),
        ("--runs 8 --steps 2 --shard 3/3", "`--runs 8`, and not `--runs 9`"),
        ("--runs 9 --steps 2 --shard 3/3 --end 5", "`--end 5`, and not the default of --end"),
        ("--runs 9 --steps 2 --shard 3/3 --each", "`--each`"),
    ];
    for (options, words) in others {
        shard(&scratch, options, "other");
        refused("other part1 part2", &["other is a foreign shard", words, "shard 3/3 is missing"]);
    }
    let command = "run enzyme.xml --method ssa --layout scalar --runs 9 --steps 2 --shard 3/3 -o other";
    scratch.quick(&format!("{command} --seed 2")).ok();
    refused("part1 part2 other", &["the seed 2, and not the seed 1"]);
    scratch.edit("enzyme.xml", "value=\"0.1\"", "value=\"0.2\"");
    scratch.quick(&format!("{command} --seed 1")).ok();
    refused("part1 part2 other", &["another model or program"]);
    scratch.run("merge part1 part2 part3 -o part2").fails(2, &["named twice"]);
    assert_eq!(scratch.read("out.csv"), "older");
}

#[test]
fn a_changed_table_of_parameters_makes_another_job() {
    let scratch = with_examples(&["enzyme"]);
    for (index, sets) in [(1, "k_cat\n1\n2\n"), (2, "k_cat\n1\n3\n")] {
        scratch.write("sets.csv", sets);
        shard(&scratch, &format!("--params sets.csv --shard {index}/2"), &format!("part{index}"));
    }
    scratch.run("merge part1 part2").fails(1, &["other parameter sets"]);
}

#[test]
fn no_damage_goes_unseen() {
    let scratch = three_shards();
    let whole = std::fs::read(scratch.path("part3")).unwrap();
    let flipped = (16..whole.len()).step_by(23).chain([whole.len() - 1]).map(|place| {
        let mut bytes = whole.clone();
        bytes[place] ^= 1;
        bytes
    });
    let cut = (0..whole.len()).step_by(97).map(|length| whole[..length].to_vec());
    for bytes in flipped.chain(cut).chain([[&whole[..], b"\n"].concat(), whole.repeat(2)]) {
        scratch.write("part3", bytes);
        scratch.run("merge part1 part2 part3").fails(1, &["part3 is damaged"]);
    }
    scratch.write("part3", "cytoforge shard 3\n");
    scratch.run("merge part1 part2 part3").fails(1, &["part3 has format 3, from a later Cytoforge"]);
}

/// `tests/shards/README.md` says how they were made. They are never made again.
#[test]
fn shards_of_format_1_still_merge() {
    for job in ["reals", "statistics", "counts", "halting", "search"] {
        let folder = repository().join("tests/shards").join(job);
        let scratch = Scratch::new();
        let merged = Output::of(
            scratch.command("merge --summary summary.json").args(["1", "2"].map(|part| folder.join(part))),
        );
        let stored = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
        assert_eq!(merged.stdout, stored("table"), "{job}: {}", merged.stderr);
        assert_eq!(
            scratch.summary()["result"],
            stored("result.json").parse::<serde_json::Value>().unwrap(),
            "{job}"
        );
    }
}
