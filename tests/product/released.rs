//! What the first release stored still opens whole. `tests/released/README.md` describes the files.

use serde_json::Value;

use crate::support::{Output, Scratch, Table, repository};

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests/released").join(name)).unwrap()
}

fn stored_text(name: &str) -> String {
    String::from_utf8(stored(name)).unwrap()
}

fn with_stored(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| scratch.write(name, stored(name)));
    scratch
}

fn unpacked(archive: &str) -> Scratch {
    let scratch = with_stored(&[archive]);
    let mut tar = std::process::Command::new("tar");
    Output::of(tar.args(["-xf", archive]).current_dir(scratch.path(""))).ok();
    scratch
}

fn with_programs() -> Scratch {
    unpacked("programs.tar.gz")
}

/// Runs a line of `programs.txt` or `jobs.txt`. An agent model's code cannot be compiled in the quick way.
fn run_line(scratch: &Scratch, line: &str) -> Output {
    let command = format!("run {line} --seed 1 --device cpu");
    if line.contains("--state") { scratch.run(&command) } else { scratch.quick(&command) }
}

/// The last digits of an ODE's solution depend on the compiler and the processor.
#[track_caller]
fn assert_same_table(name: &str, output: &Output, expected: &str) {
    if !name.starts_with("ode") && name != "euler" {
        return assert_eq!(output.ok().stdout, expected, "{name}");
    }
    let (found, expected) = (output.table(), Table::parse(expected));
    assert_eq!((&found.header, found.rows.len()), (&expected.header, expected.rows.len()));
    for (found, expected) in found.rows.concat().into_iter().zip(expected.rows.concat()) {
        assert!((found - expected).abs() <= 1e-7 * expected, "{found}, expected {expected}");
    }
}

#[test]
fn program_folders_give_the_stored_results() {
    let scratch = with_programs();
    for line in stored_text("programs.txt").lines() {
        let name = line.split(' ').next().unwrap();
        assert_same_table(name, &run_line(&scratch, line), &stored_text(&format!("tables/{name}")));
    }
}

#[test]
#[ignore = "slow"]
fn the_folders_of_other_methods_run_and_their_checkpoints_resume() {
    let scratch = unpacked("jobs.tar.gz");
    let result = |name: &str| scratch.read(&format!("results/{name}"));
    for line in stored_text("jobs.txt").lines() {
        let name = line.split(' ').next().unwrap();
        assert_same_table(name, &run_line(&scratch, line), &result(&format!("{name}.csv")));
    }
    for line in [
        "tau --sweep k_cat=0.2:0.4:3 --runs 300 --steps 1 --layout scalar",
        "objects --runs 20000 --steps 2 --every 2",
        "trains --runs 300000 --steps 3 --every 3",
    ] {
        let name = line.split(' ').next().unwrap();
        std::fs::copy(scratch.path(format!("results/{name}.checkpoint")), scratch.path("out.checkpoint"))
            .unwrap();
        run_line(&scratch, &format!("{line} -o out --resume")).ok().says(&["resuming after"]);
        assert_eq!(scratch.read("out"), result(&format!("{name}.resumed")), "{name}");
    }
    run_line(&scratch, "ants --state snapshot.csv --steps 0 --snapshots again --snapshot-format csv").ok();
    assert_eq!(scratch.read("again/0.csv"), scratch.read("snapshot.csv"));
}

#[test]
fn pdp_xml_gives_the_stored_results() {
    let scratch = unpacked("jobs.tar.gz");
    for (line, name) in [
        ("objects/source/formulas.xml --runs 2 --each --every 3", "objects"),
        ("pdp-random.xml --steps 3 --runs 2", "pdp-random"),
    ] {
        assert_same_table(name, &run_line(&scratch, line), &scratch.read(&format!("results/{name}.csv")));
    }
}

#[test]
fn the_shards_of_every_family_merge_and_their_tables_are_reported() {
    let scratch = unpacked("jobs.tar.gz");
    for name in stored_text("jobs.txt").lines().filter_map(|line| line.split(' ').next()) {
        let stem = format!("results/{name}");
        let plot = |format: &str| {
            let inputs = format!("{stem}.{format} --summary {stem}.json --model {name}");
            scratch.run(&format!("report {inputs} --plot {name}-{format}.svg")).ok();
            scratch.read(&format!("{name}-{format}.svg"))
        };
        // A formula's answer is no table, and a search is not cut into shards.
        let of_csv = plot("csv");
        assert!(name == "stepwise" || plot("parquet") == of_csv, "{name}");
        if !["stepwise", "explore"].contains(&name) {
            let merged = scratch.run(&format!("merge {stem}.2 {stem}.1 --summary merged.json"));
            assert_eq!(merged.ok().stdout, scratch.read(&format!("{stem}.csv")), "{name}");
            let [found, expected] = ["merged", &stem].map(|stem| scratch.read(&format!("{stem}.json")));
            let [found, expected] = [found, expected].map(|text| text.parse::<Value>().unwrap());
            assert_holds(&found["result"], &expected["result"], &[]);
        }
    }
}

#[test]
fn a_stored_folder_refuses_the_options_that_its_kernels_would_ignore() {
    let scratch = with_programs();
    let refused = [
        ("ode", "--max-step", "0.1"),
        ("ode", "--max-work", "9"),
        ("edited", "--max-work", "9"),
        ("ssa", "--streams", "independent"),
        ("pdp", "--streams", "independent"),
    ];
    for (folder, option, value) in refused {
        scratch.run(&format!("run {folder} {option} {value}")).fails(2, &["format 1", option]);
    }
}

#[test]
fn a_stored_folder_is_generated_again_unless_it_has_a_hand_edit() {
    let scratch = with_programs();
    let again = |name| scratch.run(&format!("generate {name}/source/enzyme.xml --method ssa -o {name}"));
    again("ssa").ok();
    again("edited").fails(1, &["hand edits in `model.cu`"]);
    assert!(scratch.read("edited/model.cu").contains("k_cat = 4.0;  // edited by hand"));
}

#[test]
fn a_snapshot_goes_on_exactly() {
    let scratch = with_programs();
    scratch.write("snapshot.xml", stored("snapshot.xml"));
    scratch.write("roads.json", scratch.read("agents/roads.json"));
    let model = "agents/source/XMLModelFile.xml";
    scratch.run(&format!("run {model} --state snapshot.xml --steps 2 --snapshots it --device cpu")).ok();
    assert_eq!(scratch.read("it/0.xml"), stored_text("snapshot.xml"));
    assert_eq!(scratch.read("it/2.xml"), stored_text("snapshot-2-steps-later.xml"));
}

#[test]
fn checkpoints_resume_with_their_seed_and_only_as_their_own_job() {
    let scratch = with_stored(&["enzyme.xml", "infection.pli"]);
    for (name, job, resumed) in [
        ("ssa", "enzyme.xml --method ssa --layout scalar --end 100 --steps 2 --runs 400", "after 12 of 400"),
        ("membranes", "infection.pli --runs 600 --every 8", "after 8 of 600"),
    ] {
        scratch.write("out.checkpoint", stored(&format!("{name}.checkpoint")));
        let resume = |more| scratch.quick(&format!("run {job} --device cpu -o out --resume {more}"));
        resume("--each").fails(1, &["out.checkpoint is the checkpoint of another job"]);
        let output = resume("");
        output.ok().says(&[resumed]);
        // The program for `ssa` has changed since the release.
        if name == "ssa" {
            output.says(&["out.checkpoint is from another version", "cannot be checked"]);
        }
        assert_eq!(scratch.read("out"), stored_text(&format!("tables/{name}-resumed")), "{name}");
    }
}

#[test]
fn a_missing_shard_is_made_by_this_version() {
    let (scratch, job) = (with_stored(&["enzyme.xml"]), repository().join("tests/shards/statistics"));
    std::fs::copy(job.join("1"), scratch.path("1")).unwrap();
    let options =
        "--method ssa --steps 2 --runs 5 --select P,[S],binding --seed 1 --device cpu --layout scalar";
    scratch.quick(&format!("run enzyme.xml {options} --shard 2/2 -o 2")).ok();
    let merged = scratch.run("merge 1 2");
    merged.ok().says(&["another version of Cytoforge"]);
    assert_eq!(merged.stdout, std::fs::read_to_string(job.join("table")).unwrap());
}

/// Holds `found` to all that `expected` has. The values of the keys in `free` may differ, but not in their type.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, free: &[&str]) {
    match expected {
        Value::Object(entries) => entries.iter().for_each(|(key, value)| match free.contains(&&key[..]) {
            true => assert_eq!(std::mem::discriminant(&found[key]), std::mem::discriminant(value), "{key}"),
            false => assert_holds(&found[key], value, free),
        }),
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{found}");
            items.iter().enumerate().for_each(|(place, item)| assert_holds(&found[place], item, free));
        }
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn a_saved_table_is_reported_as_its_run_is_and_that_run_gives_it_again() {
    let scratch = with_stored(&["enzyme.xml", "sweep.csv", "sweep.parquet", "sweep.json"]);
    for format in ["csv", "parquet"] {
        scratch
            .run(&format!("report sweep.{format} --summary sweep.json -o page.html --plot {format}.svg"))
            .ok();
        assert!(scratch.read("page.html").contains("--sweep=k_cat=0.2:0.6:3"));
    }
    let summary: Value = stored_text("sweep.json").parse().unwrap();
    let words: Vec<_> = summary["command"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    scratch.quick(&format!("{} --plot run.svg", words[1..].join(" "))).ok();
    assert_eq!(scratch.read("sweep.csv"), stored_text("sweep.csv"));
    let free = ["version", "device_name", "read", "generate", "compile", "simulate", "write", "command"];
    assert_holds(&scratch.read("sweep.json").parse().unwrap(), &summary, &free);
    assert!(["csv.svg", "parquet.svg"].iter().all(|plot| scratch.read(plot) == scratch.read("run.svg")));
}

#[test]
fn check_gives_the_stored_json() {
    let scratch = with_stored(&["enzyme.xml"]);
    scratch.write("faulty.xml", scratch.read("enzyme.xml").replace("<ci>k_cat</ci>", "<ci>kcat</ci>"));
    for (model, json) in [("enzyme.xml", "check.json"), ("faulty.xml", "check-faulty.json")] {
        let found = scratch.run(&format!("check {model} --json")).stdout.parse().unwrap();
        assert_holds(&found, &stored_text(json).parse().unwrap(), &["message", "help", "contents"]);
    }
}
