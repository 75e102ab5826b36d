//! `--streams`. With a swept value that changes nothing, independent sets must repeat the runs of one set.

use crate::agents::xmml::Xmml;
use crate::support::{Model, Scratch};

/// The rows of a table without its first `keys` columns.
fn cells(table: &str, keys: usize) -> Vec<&str> {
    table.lines().skip(1).map(|line| line.splitn(keys + 1, ',').last().unwrap()).collect()
}

/// `job` has three sets of two runs once `name` is swept over one `value`.
#[track_caller]
fn assert_streams(scratch: &Scratch, job: &str, name: &str, value: &str) {
    let run = |options: &str| {
        scratch.run(&format!("run {job} --seed 5 --each --device cpu {options}")).ok().stdout.clone()
    };
    let sweep = format!("--sweep {name}={value}:{value}:3 --runs 2");
    let (six, two) =
        (run(&format!("--set {name}={value} --runs 6")), run(&format!("--set {name}={value} --runs 2")));
    assert_ne!(cells(&six, 1), cells(&two, 1).repeat(3), "the model must be random");
    assert_eq!(cells(&run(&format!("{sweep} --streams independent")), 2), cells(&six, 1));
    assert_eq!(cells(&run(&sweep), 2), cells(&two, 1).repeat(3));
}

fn births() -> Scratch {
    Scratch::with(Model::default().species("A", 0.0).parameter("k", 1.0).reaction("make", "-> A", "k").xml())
}

#[test]
#[ignore = "slow"]
fn reactions_take_their_own_streams() {
    assert_streams(&births(), "model.xml --method ssa --steps 2", "k", "50");
    assert_streams(&births(), "model.xml --method tau --steps 2", "k", "50000");
    let drawn =
        Model::default().parameter("k", 1.0).integrated("y", 0.0, "1").initially("y", "(distrib/normal 0 k)");
    assert_streams(&Scratch::with(drawn.xml()), "model.xml --steps 1 --select y", "k", "2");
}

#[test]
fn shards_and_devices_agree_on_independent_streams() {
    let scratch = births();
    let job = "run model.xml --method ssa --steps 1 --seed 2 --sweep k=5:7:3 --runs 5 --streams independent";
    let whole = scratch.on_both(job);
    for shard in 1..=2 {
        scratch.run(&format!("{job} --device cpu --shard {shard}/2 -o part-{shard}")).ok();
    }
    assert_eq!(scratch.run("merge part-1 part-2").ok().stdout, whole.ok().stdout);
}

#[test]
fn a_failed_run_is_numbered_within_its_set() {
    let job = "run model.xml --method ssa --sweep k=0:1000:2 --runs 3 --streams independent --max-work 10";
    births().quick(job).says(&["run 1 of set 2 (k=1000) failed"]);
}

#[test]
fn single_runs_on_one_stream_are_warned_of() {
    let scratch = births();
    let warns = |options: &str| {
        let output = scratch.quick(&format!("run model.xml --steps 1 --sweep k=1:2:3 {options}"));
        output.ok().stderr.contains("share one random stream")
    };
    assert!(warns("--method ssa"));
    for options in
        ["--method ssa --runs 2", "--method ssa --streams common", "--method ssa --streams independent", ""]
    {
        assert!(!warns(options), "{options}");
    }
    let too_many = "run model.xml --method ssa --sweep k=1:2:100000 --runs 100000 --streams independent";
    scratch.run(too_many).fails(2, &["--streams independent", "4294967295"]);
}

#[test]
#[ignore = "slow"]
fn only_models_that_can_draw_are_warned_of() {
    let warns = |scratch: &Scratch, options: &str| {
        let output = scratch.run(&format!("run model.xml --steps 1 --sweep n=1:2:2 --device cpu {options}"));
        output.ok().stderr.contains("share one random stream")
    };
    let system = |kind: &str, structure: &str, rules: &str| {
        Scratch::with(format!(
            "@model<{kind}>\nn = 1;\ndef main() {{ @mu = {structure}; @ms(1) = a*n; {rules} }}"
        ))
    };
    for (rules, draws) in [
        ("[a --> b]'1 :: 1; [b --> c]'1 :: 1;", false),
        ("[a --> b]'1 :: 0.5; [a --> c]'1 :: 0.5;", true),
        ("[a --> b]'1 :: 1; [a*2 --> c]'1 :: 1;", true),
    ] {
        assert_eq!(warns(&system("probabilistic", "[[[]'1]'101,101]'p", rules), ""), draws, "{rules}");
    }
    for (rules, draws) in [
        ("[a --> b]'1; [b]'1 --> c []'1;", false),
        ("[a --> b]'1; [a]'1 --> c []'1;", true),
        ("[a --> b, c]'1; [b]'1 --> b []'1; [c]'1 --> c []'1;", true),
    ] {
        assert_eq!(warns(&system("membrane_division", "[[]'1]'0", rules), ""), draws, "{rules}");
    }
    for (value, draws) in [("2", false), ("drand48()", true)] {
        let scratch = (Xmml::default().constants("float n=1, float m=0").host("init", "setup"))
            .agent("dot continuous 4 default", "int id", &[])
            .with(&format!(
                "__FLAME_GPU_INIT_FUNC__ void setup() {{ float value = {value}; set_m(&value); }}"
            ));
        scratch.write("0.xml", "<states></states>");
        assert_eq!(warns(&scratch, "--state 0.xml"), draws, "{value}");
    }
}

#[test]
#[ignore = "slow"]
fn p_systems_take_their_own_streams() {
    let jobs = [
        ("two-valleys", "--steps 7 --every 7 --select Hare{*}", "crosses", "0.25"),
        ("infection", "--select virion", "virions", "2"),
        ("snp-generator", "--select out", "n1", "2"),
    ];
    for (example, options, name, value) in jobs {
        let (scratch, model) = Scratch::example(example);
        assert_streams(&scratch, &format!("{model} {options}"), name, value);
    }
}

#[test]
#[ignore = "slow"]
fn agents_take_their_own_streams() {
    let (scratch, model) = Scratch::example("keratinocyte");
    assert_streams(&scratch, &format!("{model} --steps 1 --select mean(cell.x)"), "REPULSION", "0.5");
}
