//! The environment's compiler flags change no result, and results that were compiled unalike say so when they meet.

use std::os::unix::fs::PermissionsExt;

use crate::agents::xmml::Xmml;
use crate::saved::seeds;
use crate::support::{Output, Scratch, repository};

/// What conda-forge's compilers set.
const CONDA: &str = "-fvisibility-inlines-hidden -fmessage-length=0 -march=nocona -mtune=haswell -ftree-vectorize \
                     -fPIC -fstack-protector-strong -fno-plt -O2 -ffunction-sections -pipe";
const RUN: &str = "run enzyme.xml --sweep k_cat=1:2:2 --end 10 --steps 2 --device cpu";

fn with(scratch: &Scratch, (variable, flags): (&str, &str), arguments: &str) -> Output {
    Output::of(scratch.quick_command(arguments).env(variable, flags))
}

fn doctor_says(scratch: &Scratch, flags: (&str, &str), subject: &str) -> String {
    let report = with(scratch, flags, "doctor").ok().stdout.clone();
    report.lines().find_map(|line| line.trim().strip_prefix(subject)).unwrap_or_default().trim().to_owned()
}

#[test]
fn flags_that_would_change_the_bytes_are_left_out() {
    let scratch = seeds();
    let plain = scratch.quick(RUN);
    let in_conda = with(&scratch, ("CXXFLAGS", CONDA), RUN);
    assert!(
        in_conda.ok().stdout == plain.ok().stdout && !in_conda.stderr.contains("warning"),
        "{in_conda:?}"
    );
    let taken = doctor_says(&scratch, ("CXXFLAGS", CONDA), "C++ flags");
    assert!(taken.contains("-fno-plt") && !taken.contains("nocona"), "{taken}");
    assert!(doctor_says(&scratch, ("CXXFLAGS", CONDA), "left out").ends_with("-march=nocona -mtune=haswell"));

    let harmful = "-Ofast -ffast-math -mno-fma -mfpmath=387 -ffp-contract=fast -fsingle-precision-constant -funsigned-char";
    for variable in ["CXXFLAGS", "HOST_CXXFLAGS"] {
        let output = with(&scratch, (variable, harmful), RUN);
        assert_eq!(output.ok().says(&["is not given `-Ofast`", "CYTOFORGE_CXXFLAGS"]).stdout, plain.stdout);
    }
    let own = doctor_says(&scratch, ("CYTOFORGE_CXXFLAGS", "-ffp-contract=fast -g -O3"), "Arithmetic");
    assert!(own.ends_with("fused multiply-add and `-O3 -ffp-contract=fast`"), "{own}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn shards_with_and_without_fused_multiply_add_merge_with_a_warning() {
    if !is_x86_feature_detected!("fma") {
        return;
    }
    let (scratch, old) = (seeds(), ("CYTOFORGE_CXXFLAGS", "-march=nocona"));
    let whole = scratch.quick(RUN);
    scratch.quick(&format!("{RUN} --shard 1/2 -o first")).ok();
    with(&scratch, ("CXXFLAGS", CONDA), &format!("{RUN} --shard 2/2 -o like")).ok();
    with(&scratch, old, &format!("{RUN} --shard 2/2 -o unlike")).ok();
    let like = scratch.run("merge first like");
    assert!(like.ok().stdout == whole.stdout && !like.stderr.contains("warning"), "{like:?}");
    let warning = "some runs were compiled with no fused multiply-add, and some with fused multiply-add";
    assert_ne!(scratch.run("merge first unlike").ok().says(&[warning]).stdout, whole.stdout);
}

#[test]
#[ignore = "slow"]
fn the_shards_of_a_fit_are_compared_too() {
    let scratch = Scratch::example("receptor").0;
    let fit = "fit receptor/problem.yaml --starts 2 --group 1 --max-iterations 1 --seed 1 --device cpu";
    scratch.quick(&format!("{fit} --shard 1/2 -o first")).ok();
    with(&scratch, ("CYTOFORGE_CXXFLAGS", "-ffp-contract=fast"), &format!("{fit} --shard 2/2 -o second"))
        .ok();
    scratch.run("merge first second -o fit").ok().says(&["some runs were compiled", "`-ffp-contract=fast`"]);
}

#[test]
fn an_agents_char_is_signed_where_the_compilers_is_not() {
    let scratch =
        Xmml::default().agent("dot continuous 4 default", "char small, int large", &["widen"]).with(
            "__FLAME_GPU_FUNC__ int widen(xmachine_memory_dot* dot) { dot->large = dot->small; return 0; }",
        );
    scratch.write("0.csv", "small\n-3\n");
    // On Arm a compiler behaves as if this flag came first.
    scratch.write("arm-c++", "#!/bin/sh\nexec \"$QUICK\" -funsigned-char \"$@\"\n");
    std::fs::set_permissions(scratch.path("arm-c++"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut run =
        scratch.command("run model.xml --state 0.csv --steps 1 --select sum(dot.large) --device cpu");
    run.env("CXX", scratch.path("arm-c++")).env("QUICK", repository().join("tests/native/quick-c++"));
    assert_eq!(Output::of(&mut run).table().rows[1], [1.0, -3.0]);
}
