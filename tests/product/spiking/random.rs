//! Random systems against the plain simulator.

use std::collections::BTreeSet;

use serde_json::Value;

use super::plain::{Dice, System, counts};
use super::{in_tables, on_both, on_cpu, on_cpu_briefly, system};
use crate::support::{Output, Scratch};

const STEPS: usize = 8;

type Runner = fn(&Scratch, &str) -> (Output, Value);

fn rows(output: &Output) -> Vec<Vec<u64>> {
    output.table().rows.iter().map(|row| row.iter().map(|&cell| cell as u64).collect()).collect()
}

/// Each run must be a computation of the system, up to its halt or the limit. Gives the table.
#[track_caller]
fn assert_runs(plain: &System, scratch: &Scratch, run: Runner, options: &str) -> String {
    let (output, result) = run(scratch, &format!("{options} --steps {STEPS} --runs 6 --each"));
    let (rows, mut halted) = (rows(&output), 0);
    assert_eq!(rows.last().unwrap()[0], 6);
    for run in rows.chunk_by(|a, b| a[0] == b[0]) {
        let mut possible = BTreeSet::from([plain.initial()]);
        for (t, row) in run.iter().enumerate() {
            possible.retain(|state| counts(state) == row[2..]);
            assert!(row[1] == t as u64 && !possible.is_empty(), "{run:?} in {}", scratch.read("model"));
            let next: BTreeSet<_> = possible.iter().flat_map(|state| plain.successors(state, t)).collect();
            if t + 1 == run.len() && t < STEPS {
                assert!(
                    possible.iter().any(|state| plain.successors(state, t).is_empty()),
                    "{run:?} ends early"
                );
                halted += 1;
            }
            possible = next;
        }
    }
    let sooner =
        result["halting_steps"].as_object().unwrap().iter().filter(|entry| *entry.0 != STEPS.to_string());
    assert_eq!(sooner.map(|entry| entry.1.as_u64().unwrap()).sum::<u64>(), halted);
    output.stdout
}

/// Gives how many final configurations there are.
#[track_caller]
fn assert_search(plain: &System, scratch: &Scratch, run: Runner, options: &str) -> usize {
    let (output, result) = run(scratch, &format!("{options} --steps {STEPS} --method explore"));
    let (finals, unfinished) = plain.explore(STEPS);
    let expected: Vec<_> =
        finals.iter().map(|(counts, &(step, ways))| [&[step, ways], &counts[..]].concat()).collect();
    assert_eq!(rows(&output), expected, "{}", scratch.read("model"));
    assert_eq!((&result["unfinished"], &result["complete"]), (&unfinished.into(), &(unfinished == 0).into()));
    assert_eq!(result["computations"], finals.values().map(|reached| reached.1).sum::<u64>());
    finals.len()
}

fn options(plain: &System, in_json: bool) -> String {
    let semantics = if plain.keeps { "websnapse-v2" } else { "standard" };
    format!("--semantics {semantics} --select {}", plain.names(in_json).join(","))
}

#[test]
#[ignore = "slow"]
fn systems_in_tables_match_the_plain_simulator_in_every_layout() {
    let (mut dice, mut finals) = (Dice(1), 0);
    for case in 0..24 {
        let mut plain = System::random(&mut dice, false);
        plain.keeps = case % 3 == 2;
        let (scratch, options) = (system(in_tables(&plain.json())), options(&plain, true));
        let run: Runner = if case < 5 && !plain.keeps { on_both } else { on_cpu };
        let [thread, grid] = ["thread", "grid"]
            .map(|layout| assert_runs(&plain, &scratch, run, &format!("{options} --layout {layout}")));
        assert_eq!(thread, grid);
        let long =
            |layout| on_cpu(&scratch, &format!("{options} --steps 40 --runs 9 --each --layout {layout}"));
        let (thread, changes) = (long("thread"), long("changes"));
        assert_eq!((thread.0.stdout, thread.1), (changes.0.stdout, changes.1));
        finals += assert_search(&plain, &scratch, run, &options);
    }
    assert!(finals > 50, "the systems are dull: {finals} final configurations");
}

#[test]
fn systems_written_out_as_code_match_the_plain_simulator() {
    let mut dice = Dice(2);
    for keeps in [false, true] {
        let mut plain = System::random(&mut dice, false);
        while plain.explore(STEPS).0.len() < 3 {
            plain = System::random(&mut dice, false);
        }
        plain.keeps = keeps;
        let run: Runner = if keeps { on_both } else { on_cpu_briefly };
        let (scratch, options) = (system(plain.json()), options(&plain, true));
        assert_runs(&plain, &scratch, run, &options);
        assert_search(&plain, &scratch, run, &options);
    }
}

#[test]
#[ignore = "slow"]
fn neurons_take_turns_in_each_sequential_mode() {
    let mut dice = Dice(3);
    for mode in 1..=5 {
        let mut finals = 0;
        for case in 0..5 {
            let mut plain = System::random(&mut dice, true);
            while !plain.has_distinct_rules() {
                plain = System::random(&mut dice, true);
            }
            plain.mode = mode;
            let (scratch, options) = (system(plain.plingua_in_tables()), options(&plain, false));
            let run: Runner = if (mode, case) == (3, 0) { on_both } else { on_cpu_briefly };
            assert_runs(&plain, &scratch, run, &options);
            finals += assert_search(&plain, &scratch, run, &options);
        }
        assert!(finals > 0, "the systems of mode {mode} are dull");
    }
}
