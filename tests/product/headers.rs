//! Runs the programs in `tests/native/`, which test the common headers.

use std::process::Command;

use crate::support::{Output, Scratch, repository};

fn assert_passes(source: &str, flags: &[&str]) {
    let program = Scratch::new();
    let mut compile = Command::new("c++");
    compile.args(["-std=c++17", "-O1", "-ffp-contract=off", "-Itemplates"]).args(flags).args([source, "-o"]);
    Output::of(compile.arg(program.path("test")).current_dir(repository())).ok();
    let output = Output::of(&mut Command::new(program.path("test")));
    assert_eq!((output.status, &output.stdout[..]), (Some(0), ""));
}

#[test]
fn random_numbers_and_interval_arithmetic_are_right() {
    assert_passes("tests/native/headers.cpp", &[]);
}

/// An x86 processor also runs the code for narrower vectors, with and without fused multiply-add.
#[test]
#[ignore = "slow"]
fn functions_on_vector_lanes_are_accurate_and_keep_lanes_apart() {
    assert_passes("tests/native/lanes.cpp", &[]);
    if cfg!(target_arch = "x86_64") {
        assert_passes("tests/native/lanes.cpp", &["-march=native"]);
        assert_passes("tests/native/lanes.cpp", &["-march=native", "-mno-avx512f"]);
    }
}

/// NVRTC 13.0 drops the statement after a discarded `if constexpr` branch that is a loop with a pragma, unless braces
/// enclose the loop. Other compilers do not, so only a GPU would show the wrong results.
#[test]
fn no_loop_with_a_pragma_is_a_branch_without_braces() {
    let pattern = repository().join("templates/**/*.cu*");
    let files: Vec<_> = glob::glob(pattern.to_str().unwrap()).unwrap().map(Result::unwrap).collect();
    assert!(files.len() > 50);
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.starts_with('#') || line.starts_with("#pragma unroll"));
        let code: String =
            code.map(|line| line.split("//").next().unwrap().trim().to_owned() + " ").collect();
        for start in ["CF_ALL(", "CF_EACH(", "CF_SUMMING(", "CF_ROLLED ", "CF_LOOP", "#pragma unroll"] {
            for (at, _) in code.match_indices(start) {
                let before = code[..at].rsplit([';', '{', '}']).next().unwrap().trim();
                let is_branch = before.starts_with("if ") || before.starts_with("else");
                assert!(!is_branch, "{}: {before} {start}", path.display());
            }
        }
    }
}
