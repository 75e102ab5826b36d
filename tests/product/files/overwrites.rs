//! No output replaces an input or another output, and a refused command has written nothing.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{decay, dying, importing};
use crate::saved::seeds;
use crate::support::{Output, Scratch};

const ANTS: &str = "run XMLModelFile.xml --device cpu";

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of = |path: PathBuf| match path.is_dir() && !path.is_symlink() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), std::fs::read(path).unwrap_or_default())]),
    };
    paths.flat_map(of).collect()
}

#[track_caller]
fn assert_refused(scratch: &Scratch, command: &str, file: &str) {
    let before = contents(&scratch.path(""));
    scratch.run(command).fails(2, &[file, "would be overwritten"]);
    assert!(contents(&scratch.path("")) == before, "{command} wrote something");
}

#[test]
fn no_option_replaces_any_file_that_the_run_reads() {
    let scratch = seeds();
    scratch.write("part.xml", decay().xml());
    scratch.write("whole.xml", importing("part.xml"));
    scratch.write("main.pli", "@include \"rest.pli\"\n".to_owned() + &dying("exposed"));
    scratch.write("rest.pli", "spare = 1;");
    scratch.write("functions.c", "#include \"own.h\"\n".to_owned() + &scratch.read("functions.c"));
    scratch.write("own.h", "// Nothing yet.");
    scratch.run("generate enzyme.xml -o program").ok();
    scratch.run("templates common/target.cuh -o own").ok();
    let ants = format!("{ANTS} --state 0.xml");
    let runs: [(&str, &[&str]); 7] = [
        ("run whole.xml", &["whole.xml", "part.xml"]),
        ("run main.pli --parameters parameters.csv", &["rest.pli", "parameters.csv"]),
        ("run enzyme.xml --params sets.csv --templates own", &["sets.csv", "own/common/target.cuh"]),
        (&ants, &["functions.c", "own.h", "0.xml", "roads.json"]),
        ("run program", &["program/model.cu", "program/program.json", "program/source/enzyme.xml"]),
        ("run formula.cnf", &["formula.cnf"]),
        ("run relay.txt --method explore", &["relay.txt"]),
    ];
    for (command, inputs) in runs {
        for (input, option) in
            inputs.iter().flat_map(|input| ["-o", "--summary", "--report"].map(|o| (input, o)))
        {
            assert_refused(&scratch, &format!("{command} {option} {input}"), input);
        }
    }
    assert_refused(&scratch, "submit whole.xml --shards 2 --dry-run -o t.csv --report part.xml", "part.xml");
    assert_refused(&scratch, "report sets.csv --model whole.xml -o part.xml", "part.xml");
}

#[test]
fn every_spelling_of_a_path_is_the_same_file() {
    let scratch = Scratch::with(importing("part.xml"));
    scratch.write("part.xml", decay().xml());
    std::fs::create_dir(scratch.path("inner")).unwrap();
    std::fs::hard_link(scratch.path("part.xml"), scratch.path("hard.csv")).unwrap();
    for (target, link) in
        [("part.xml", "soft.csv"), ("part.xml", "soft.svg"), (".", "here"), ("new.csv", "dangling")]
    {
        symlink(target, scratch.path(link)).unwrap();
    }
    let absolute = scratch.path("part.xml").display().to_string();
    for spelling in ["./part.xml", "inner/../part.xml", "here/part.xml", "soft.csv", "hard.csv", &absolute] {
        assert_refused(&scratch, &format!("run model.xml -o {spelling}"), "part.xml");
    }
    assert_refused(&scratch, "run model.xml --plot soft.svg", "part.xml");
    for spelling in ["new.csv", "inner/../new.csv", "here/new.csv", "dangling", "new.csv.checkpoint"] {
        assert_refused(&scratch, &format!("run model.xml -o new.csv --summary {spelling}"), "new.csv");
    }
    let redirected = std::fs::File::create(scratch.path("both")).unwrap();
    Output::of(scratch.command("run model.xml --summary both").stdout(redirected))
        .fails(2, &["standard output"]);
    scratch.briefly("-o /dev/null --summary /dev/null").ok();
    scratch.briefly("-o dangling").ok();
    assert!(scratch.path("dangling").is_symlink() && scratch.read("new.csv").starts_with("time,sub__A"));
}

#[test]
fn generate_replaces_no_input_even_by_force() {
    let scratch = seeds();
    std::fs::create_dir(scratch.path("out")).unwrap();
    std::fs::rename(scratch.path("parameters.csv"), scratch.path("out/model.cu")).unwrap();
    assert_refused(&scratch, "generate two-valleys.pli --parameters out/model.cu -o out --force", "model.cu");
    scratch.write("relay.html", scratch.read("relay.txt"));
    assert_refused(&scratch, "generate relay.html --target web -o relay.html --force", "relay.html");
}

#[test]
fn going_on_from_a_snapshot_continues_its_series() {
    let scratch = seeds();
    scratch.run(&format!("{ANTS} --state 0.xml --steps 5 --snapshots whole")).ok();
    scratch.run(&format!("{ANTS} --state 0.xml --steps 3 --snapshots it")).ok();
    scratch.run(&format!("{ANTS} --state it/3.xml --steps 2 --snapshots ./it/")).ok();
    let series = |folder| contents(&scratch.path(folder)).into_values().collect::<Vec<_>>();
    assert!(series("it") == series("whole") && series("it").len() == 6);
    scratch.run(&format!("{ANTS} --state it/3.xml --steps 2 --snapshots elsewhere")).ok();
    assert_eq!(scratch.read("elsewhere/2.xml"), scratch.read("whole/5.xml"));

    scratch.run(&format!("{ANTS} --state 0.xml --steps 2 --runs 2 --snapshots runs")).ok();
    let first = scratch.read("runs/run-1/0.xml");
    scratch.run(&format!("{ANTS} --state runs/run-1/2.xml --steps 1 --runs 2 --snapshots runs")).ok();
    assert_eq!((scratch.read("runs/run-1/0.xml"), scratch.files("runs/run-1").len()), (first, 4));
}

#[test]
fn a_snapshot_replaces_no_input_and_no_other_output() {
    let scratch = seeds();
    std::fs::create_dir_all(scratch.path("it/set-2")).unwrap();
    scratch.write("it/set-2/2.csv", "SPEED\n1\n2\n");
    symlink("../functions.c", scratch.path("it/ant_2.vtk")).unwrap();
    let command = format!("{ANTS} --state 0.xml --steps 2 --snapshots it");
    for (options, file) in [
        ("--snapshot-format csv --params it/set-2/2.csv", "2.csv"),
        ("--snapshot-format vtk", "functions.c"),
        ("--snapshot-format csv -o it/1.csv", "1.csv"),
        ("--summary it/2.xml", "2.xml"),
    ] {
        assert_refused(&scratch, &format!("{command} {options}"), file);
    }
    assert_refused(&scratch, &format!("{ANTS} --state 0.xml --snapshots new -o new"), "new");
    scratch.run(&format!("{command} --snapshot-format csv -o it/3.csv")).ok();
}
