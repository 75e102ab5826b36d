//! Measures, stops, changes and saved states, against the plain simulator and the plain table.

use std::collections::BTreeSet;

use super::plain::{Dice, System, counts};
use super::{example, in_tables, on_both, on_cpu, sketch, system};

#[test]
#[ignore = "slow"]
fn first_passages_of_the_generator_are_geometric() {
    let (scratch, runs) = (example("snp-generator"), 20_000.0f64);
    let measures = "--measure gap=first(out==2)-first(out==1),short=gap==2,end=final(step)";
    let (output, result) = on_both(&scratch, &format!("--runs 300 {measures}"));
    let mean = |of: &serde_json::Value| {
        let classes = of.as_object().unwrap().iter();
        classes.map(|(value, n)| value.parse::<f64>().unwrap() * n.as_f64().unwrap()).sum::<f64>() / 300.0
    };
    assert_eq!(output.table().last("gap-mean"), mean(&result["first_gap"]));
    assert_eq!(output.table().last("end-mean"), mean(&result["halting_steps"]));
    let without_neurons = on_cpu(&scratch, "--runs 300 --measure end=final(step)").0.table();
    assert_eq!(without_neurons.last("end-mean"), mean(&result["halting_steps"]));
    // A gap of k has the probability 2^(1-k), so its mean is 3 and its variance 2.
    let table = on_cpu(&scratch, &format!("--runs {runs} {measures}")).0.table();
    assert!((table.last("gap-mean") - 3.0).abs() < 4.5 * (2.0 / runs).sqrt());
    assert!((table.last("short-mean") - 0.5).abs() < 4.5 * (0.25 / runs).sqrt());

    // A formula beside it changes neither a column nor the summary, whichever step a run halts at.
    for options in
        ["--runs 9 --each --every 4", "--runs 50 --every 4", "--runs 9 --each --every 4 --steps 6", ""]
    {
        let [recorded, plain] =
            [",twice=2*out", ""].map(|more| on_cpu(&scratch, &format!("{options} --select out{more}")));
        assert_eq!(recorded.1, plain.1);
        let (recorded, plain) = (recorded.0.table(), plain.0.table());
        assert!(plain.header.iter().all(|name| plain.column(name) == recorded.column(name)), "{options}");
    }

    let (output, result) = on_both(&scratch, "--runs 40 --each --every 99 --stop-when out==1 --select out");
    assert!(output.table().rows.chunks(2).all(|run| run[1][2] == 1.0));
    assert_eq!((&result["stopped_runs"], &result["totals"]["out"]["1"]), (&40.into(), &40.into()));
    scratch.run("run model --method explore --measure m=max(out)").fails(2, &["--measure is for `simulate`"]);
    scratch.run("run model --at 1:out=0").fails(2, &["an input or an output"]);
}

#[test]
#[ignore = "slow"]
fn changed_runs_are_computations_of_the_plain_simulator_and_go_on_from_a_saved_state() {
    let mut dice = Dice(4);
    for case in 0..8 {
        let plain = System::random(&mut dice, false);
        let scratch = system(in_tables(&plain.json()));
        let layout = ["thread", "grid"][case % 2];
        let options = format!(
            "--layout {layout} --runs 4 --each --select {} --at 2,6:n1=n0+2",
            plain.names(true).join(",")
        );
        let run = if case < 2 { on_both } else { on_cpu };
        let rows = run(&scratch, &format!("{options} --times 0..9/1")).0.table().rows;
        for run in rows.chunks(10) {
            let mut possible = BTreeSet::from([plain.initial()]);
            for (t, row) in run.iter().enumerate() {
                let changed = std::mem::take(&mut possible).into_iter().map(|mut state| {
                    state[1].count = if [2, 6].contains(&t) { state[0].count + 2 } else { state[1].count };
                    state
                });
                for state in changed
                    .filter(|state| counts(state).iter().map(|&n| n as f64).eq(row[2..].iter().copied()))
                {
                    let successors = plain.successors(&state, t);
                    possible.extend(if successors.is_empty() { vec![state] } else { successors });
                }
                assert!(!possible.is_empty(), "step {t} of {run:?} in {}", scratch.read("model"));
            }
        }
        run(&scratch, &format!("{options} --steps 4 --save-state four"));
        let rest = run(&scratch, &format!("{options} --state four --times 4..9/1")).0.table().rows;
        assert_eq!(rest, Vec::from_iter(rows.into_iter().filter(|row| row[1] >= 4.0)));
    }
}

#[test]
#[ignore = "slow"]
fn a_change_wakes_a_system_that_has_halted() {
    let scratch = system(in_tables(&sketch(&["n0 1 a->a", "n1 0 a->a", "out >"], "n0>n1 n1>out")));
    for layout in ["thread", "grid"] {
        let (_, result) = on_cpu(&scratch, &format!("--layout {layout} --select n0,n1,out --at 5:n1=n0+1"));
        assert_eq!(result["outputs"]["out"], serde_json::json!([0, 1, 0, 0, 0, 1]));
        assert_eq!((&result["halted"], &result["steps"]), (&true.into(), &6.into()));
    }
}
