//! The small projects in `tests/agent_cases/`, each of which stands for a kind of fault.

use crate::support::{Output, Scratch, repository};

fn run(case: &str, options: &str) -> Output {
    let scratch = Scratch::new();
    for file in ["XMLModelFile.xml", "functions.c"] {
        scratch.write(
            file,
            std::fs::read(repository().join("tests/agent_cases").join(case).join(file)).unwrap(),
        );
    }
    scratch.run(&format!("run XMLModelFile.xml --device cpu {options}"))
}

#[test]
fn a_list_is_copied_with_cuda() {
    assert!(run("cuda-copy", "--steps 1").ok().stderr.lines().any(|line| line == "6"));
}

#[test]
fn a_layer_skips_a_function_that_does_not_exist() {
    let output = run("dangling-layer", "--steps 1 --select sum(a.v)");
    output.says(&["warning: there is no function `removed_long_ago`", "XMLModelFile.xml:13:110"]);
    assert_eq!(output.table().last("sum(a.v)"), 6.0);
    run("dangling-layer", "--strict").fails(1, &["error: there is no function `removed_long_ago`"]);
}

#[test]
fn a_step_function_returns_a_number() {
    assert_eq!(run("int-step-function", "--steps 1").ok().stdout, "step,a\n0,1\n1,1\n");
}

#[test]
fn a_mean_covers_the_runs_that_have_agents() {
    let table = run("nan-after-extinction", "--seed 1 --runs 1000 --steps 1 --select a,mean(a.v)").table();
    assert_eq!(["a-mean", "mean(a.v)-mean", "mean(a.v)-n"].map(|name| table.last(name)), [0.989, 7.0, 989.0]);
}

#[test]
fn a_setting_that_overrules_an_init_function_is_named() {
    let total = |set: &str| run("set-skips-unit-conversion", &format!("--steps 10 --select sum(a.v) {set}"));
    assert!((total("").table().last("sum(a.v)") - 1.0).abs() < 1e-6);
    total("--set RATE=6").ok().says(&["the 0.1 that the init function `setup` gives it is discarded"]);
}

#[test]
fn a_second_child_is_not_lost_in_silence() {
    let output = run("two-children", "--steps 3 --select a,sum(a.v)");
    assert_eq!(output.says(&["warning: `go` added more than one child"]).table().rows[3], [3.0, 1.0, 2.0]);
    run("two-children", "--steps 3 --strict").fails(1, &["error: `go` added more than one child"]);
}
