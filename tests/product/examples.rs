//! The examples, and their programs in `generated/`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::{Output, Scratch, repository};

fn contents(folder: &Path, prefix: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path(), &format!("{name}/")));
        } else {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn names() -> Vec<String> {
    Scratch::new()
        .run("example")
        .ok()
        .stdout
        .lines()
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
#[ignore = "slow"]
#[cfg(unix)]
fn every_example_runs_as_it_suggests_without_a_warning() {
    for name in names() {
        let scratch = Scratch::new();
        let written = Output::of(scratch.command(&format!("example {name} -o")).arg("my models"));
        assert!(scratch.path(written.ok().stdout.trim()).is_file());
        let output = Output::of(
            &mut scratch.shell(written.stderr.lines().next().unwrap().strip_prefix("try: ").unwrap()),
        );
        assert!(!output.ok().stdout.is_empty());
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    }
}

#[test]
fn the_gene_reaches_the_mean_that_its_notes_give() {
    let table = Scratch::with(include_str!("../../models/gene-expression.xml"))
        .ssa("--start 250 --end 300 --steps 1 --runs 2000")
        .table();
    table.assert_mean("protein", 2000, |_| (400.0, table.last("protein-sd").powi(2)));
}

#[test]
fn an_edited_example_is_not_overwritten() {
    let scratch = Scratch::new();
    scratch.write("enzyme.xml", "mine");
    scratch.run("example enzyme").fails(1, &["--force"]);
    assert_eq!(scratch.read("enzyme.xml"), "mine");
    scratch.run("example nothing").fails(2, &["`enzyme`"]);
}

/// With `CYTOFORGE_UPDATE=1` it rewrites them instead.
#[test]
fn the_generated_programs_are_current() {
    let scratch = Scratch::new();
    let kept = repository().join("generated");
    if std::env::var_os("CYTOFORGE_UPDATE").is_some() {
        let _ = std::fs::remove_dir_all(&kept);
    }
    for name in names() {
        let written = scratch.run(&format!("example {name}"));
        // The programs are those of the commands that the examples suggest.
        let method = written.stderr.split_whitespace().skip_while(|&word| word != "--method").take(2);
        let generate = format!("generate {} {}", written.stdout, method.collect::<Vec<_>>().join(" "));
        scratch.run(&format!("{generate} -o generated/{name}")).ok();
        if std::env::var_os("CYTOFORGE_UPDATE").is_some() {
            scratch.command(&generate).arg("-o").arg(kept.join(&name)).output().unwrap();
        }
    }
    let (fresh, kept) = (contents(&scratch.path("generated"), ""), contents(&kept, ""));
    let stale: Vec<_> =
        fresh.keys().chain(kept.keys()).filter(|path| fresh.get(*path) != kept.get(*path)).collect();
    assert!(stale.is_empty(), "run `CYTOFORGE_UPDATE=1 cargo test generated_programs` to update {stale:?}");
}
