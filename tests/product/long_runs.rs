//! Runs that take long or would never end: limits on their work, and what the user is told meanwhile.

use crate::support::{Model, Scratch, Table, when};

fn growth() -> Model {
    Model::default().species("A", 10.0).parameter("k", 1.0).reaction("grow", "A -> 2 A", "(times k A)")
}

/// Of five sets, the third grows by a factor of e^100.
fn one_explosive_set() -> Scratch {
    let scratch = Scratch::with(growth().xml());
    scratch.write("sets.csv", "k\n0.001\n0.002\n1\n0.003\n0.004\n");
    scratch
}

const SWEEP: &str =
    "run model.xml --method ssa --end 100 --steps 2 --params sets.csv --seed 1 --streams common --device cpu";

/// Only the third set lacks its counts, and the others have those of a sweep in which it is harmless.
#[track_caller]
fn assert_keeps_the_other_sets(scratch: &Scratch, table: &str) {
    let counts = Table::parse(table).column("A");
    scratch.edit("sets.csv", "\n1\n", "\n0\n");
    let expected = scratch.run(SWEEP).table().column("A");
    assert_eq!((&counts[..6], &counts[9..]), (&expected[..6], &expected[9..]));
    assert!(counts[6..9].iter().all(|count| count.is_nan()), "{table}");
}

#[test]
#[ignore = "slow"]
fn max_work_allows_exactly_so_many_firings() {
    let scratch = Scratch::with(Model::default().species("A", 200.0).reaction("die", "A ->", "A").xml());
    for method in ["ssa", "tau"] {
        let run = |most: &str| {
            scratch.on_both(&format!("run model.xml --method {method} --seed 1 --end 50 --steps 5 {most}"))
        };
        assert_eq!(run("--max-work 2e2").ok().stdout, run("").ok().stdout);
        run("--max-work 199").fails(1, &["run 1 failed", "than the 199 that --max-work allows"]);
    }
    for wrong in ["0", "1.5", "-3", "1e30"] {
        scratch.run(&format!("run model.xml --max-work {wrong}")).fails(2, &["--max-work"]);
    }
}

#[test]
#[ignore = "slow"]
fn every_layout_stops_at_the_same_firing() {
    let scratch = one_explosive_set();
    let command = format!("{} --max-work 1000 --summary summary.json", SWEEP.replace("--device cpu", ""));
    let failure = |layout: &str| {
        let command = format!("{command} --layout {layout}");
        let is_cpu = ["scalar", "vector"].contains(&layout);
        let output = if is_cpu { scratch.run(&command) } else { scratch.on_gpu(&command) };
        assert_eq!(output.status, Some(1), "{}", output.stderr);
        (output.stdout, scratch.summary()["result"]["failed"].clone())
    };
    let (table, failed) = failure("scalar");
    let has_gpu = *crate::support::HAS_GPU || cfg!(debug_assertions);
    for layout in ["vector", "thread", "shared", "warp"].into_iter().take(if has_gpu { 4 } else { 1 }) {
        assert_eq!(failure(layout), (table.clone(), failed.clone()), "{layout}");
    }
    // The time of the failure is that of the 1,001st birth.
    let time = failed[0]["time"].as_f64().unwrap();
    let count_at = |end: f64| {
        let command = format!("run model.xml --method ssa --seed 1 --steps 1 --end {end} --device cpu");
        scratch.run(&command).table().column("A")[1]
    };
    assert_eq!([count_at(time * (1.0 - 1e-12)), count_at(time * (1.0 + 1e-12))], [1010.0, 1011.0]);
    assert_keeps_the_other_sets(&scratch, &table);
}

#[test]
#[ignore = "slow"]
fn an_explosive_set_fails_by_default_and_costs_no_other() {
    let scratch = one_explosive_set();
    let output = scratch.run(SWEEP);
    assert_eq!(output.status, Some(1), "{}", output.stderr);
    output.says(&["set 3 (k=1) failed", "`grow` fires ever faster", "--max-work", "1 of 5 parameter sets"]);
    assert_keeps_the_other_sets(&scratch, &output.stdout);
}

#[test]
#[ignore = "slow"]
fn exponential_growth_that_runs_out_of_food_is_not_explosive() {
    // The food lasts a little beyond the 2^28 firings at which growth is first judged.
    let model = Model::default().species("A", 10.0).species("food", 2.7e8);
    let scratch = Scratch::with(model.reaction("grow", "A + food -> 2 A", "A").xml());
    let table = scratch.run("run model.xml --method ssa --end 100 --steps 1 --seed 1 --device cpu").table();
    assert_eq!(table.column("A"), [10.0, 2.7e8 + 10.0]);
}

#[test]
#[cfg(unix)]
fn a_straggler_is_named_and_ctrl_c_keeps_the_finished_sets() {
    let scratch = one_explosive_set();
    scratch.write("out.csv", "older");
    scratch.write("interrupted-out.csv", "also older");
    let mut run =
        crate::support::Ongoing::start(&mut scratch.command(&format!("{SWEEP} --max-work 1e15 -o out.csv")));
    run.until("waiting for set 3 (k=1), which is at time");
    let said = run.until("still running");
    assert!(said.contains("% done") && said.contains("time left unknown"), "{said}");
    assert_eq!(run.interrupt(), Some(130));
    assert_eq!([scratch.read("out.csv"), scratch.read("interrupted-out.csv")], ["older", "also older"]);
    assert_keeps_the_other_sets(&scratch, &scratch.read("interrupted-2-out.csv"));
}

#[test]
fn a_step_that_could_never_finish_is_refused() {
    let scratch = Scratch::with(growth().xml());
    for options in
        ["--method euler --step-size 1e-300", "--method euler --step-size 1e-12", "--max-step 1e-15"]
    {
        let option = options.split(' ').rev().nth(1).unwrap();
        scratch.run(&format!("run model.xml {options}")).fails(2, &[option, "would never finish"]);
    }
    for method in ["euler", "ssa", "tau"] {
        scratch
            .run(&format!("run model.xml --method {method} --max-step 1"))
            .fails(2, &["--max-step is for"]);
    }
}

#[test]
#[cfg(unix)]
fn slow_compiling_is_announced() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with(growth().xml());
    scratch
        .write("slow-c++", "#!/bin/sh\ncase \"$*\" in *model.cu*) sleep 2.5;; esac\nexec c++ \"$@\" -O0\n");
    std::fs::set_permissions(scratch.path("slow-c++"), PermissionsExt::from_mode(0o755)).unwrap();
    let run = || {
        let mut command = scratch.command("run model.xml --method ssa --end 1 --runs 100 --device cpu");
        command.env("CXX", scratch.path("slow-c++")).env("CYTOFORGE_CACHE", "cache");
        let output = command.output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).matches("still compiling").count()
    };
    assert_eq!([run(), run()], [1, 0]);
}

#[test]
fn an_event_that_rounds_an_amount_is_warned_of() {
    let halved = |amount: f64, method: &str| {
        let model = Model::default().species("A", amount).reaction("never", "A ->", "(times 0 A)");
        let model = model.event(when("divide", "(gt time 1)", &[("A", "(divide A 2)")]));
        Scratch::with(model.xml()).quick_stochastic(method, "--steps 1")
    };
    for method in ["ssa", "tau"] {
        let odd = halved(7.0, method);
        odd.says(&["amounts that events assign were rounded", "species `A`"]);
        assert_eq!(odd.table().column("A"), [7.0, 4.0]);
    }
    assert!(!halved(8.0, "ssa").ok().stderr.contains("warning"));
}
