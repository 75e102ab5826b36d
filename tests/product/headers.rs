//! Runs `tests/native/headers.cpp`.

use std::process::Command;

use crate::support::{Output, Scratch, repository};

#[test]
fn random_numbers_and_interval_arithmetic_are_right() {
    let program = Scratch::new();
    let mut compile = Command::new("c++");
    compile.args(["-std=c++17", "-O1", "-ffp-contract=off", "-Itemplates", "tests/native/headers.cpp", "-o"]);
    Output::of(compile.arg(program.path("headers")).current_dir(repository())).ok();
    let output = Output::of(&mut Command::new(program.path("headers")));
    assert_eq!((output.status, &output.stdout[..]), (Some(0), ""));
}
