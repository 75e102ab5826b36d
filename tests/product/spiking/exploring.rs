//! `explore` against brute force and closed forms.

use std::collections::BTreeSet;

use serde_json::json;

use super::{example, in_tables, on_both, on_cpu, sketch, system};

#[test]
fn subset_sum_accepts_in_as_many_computations_as_there_are_solutions() {
    let values = [8, 1, 7, 9, 7, 20, 3, 1, 2, 30];
    let sum = |subset: u32| (0..10).filter(|i| subset >> i & 1 == 1).map(|i| values[i]).sum::<u32>();
    let sums: Vec<_> = (0..1024).map(sum).collect();
    let accepting = sums.iter().filter(|&&sum| sum == 41).count();
    let scratch = example("snp-subset-sum values=8,1,7,9,7,20,3,1,2,30 target=41");
    let (output, result) = on_both(&scratch, "--method explore --select 112");
    assert_eq!(output.stdout, format!("step,computations,112\n3,{},0\n5,{accepting},1\n", 1024 - accepting));
    assert_eq!((&result["computations"], &result["complete"]), (&json!(1024), &json!(true)));
    assert_eq!(result["configurations"], sums.iter().collect::<BTreeSet<_>>().len());
}

#[test]
fn twins_are_all_reported() {
    let neurons = ["fork 1 a->a a->a^2", "left 0 a->a", "right 0 a->a", "end 0"];
    let scratch = system(in_tables(&sketch(&neurons, "fork>left fork>right left>end*2 right>end")));
    assert_eq!(
        on_both(&scratch, "--method explore").0.stdout,
        "step,computations,left,right,end\n2,1,0,0,3\n1,1,2,2,0\n"
    );
}

/// Each of `tosses` steps sends a spike, or does not.
fn coin(tosses: u32) -> String {
    in_tables(&sketch(&[&format!("coin {tosses} a^+/a->a a^+/a->0"), "heads 0"], "coin>heads"))
}

#[test]
#[ignore = "slow"]
fn computations_are_counted_exactly_up_to_64_bits() {
    let (output, result) = on_both(&system(coin(63)), "--method explore");
    let mut ways = 1u128;
    for (heads, line) in (0..).zip(output.stdout.lines().skip(1)) {
        assert_eq!(line, format!("63,{ways},{heads}"));
        ways = ways * (63 - heads) / (heads + 1);
    }
    assert_eq!((&result["computations"], &result["configurations"]), (&json!(1u64 << 63), &json!(64)));
    // First only the total overflows, and then single configurations do.
    for tosses in [64, 80] {
        system(coin(tosses))
            .on_both("run model --method explore")
            .fails(1, &["overflow at step", "computations"]);
    }
}

#[test]
fn configurations_that_grow_suddenly_are_kept_whole() {
    let neurons: Vec<_> =
        (0..9).map(|i| format!("n{i} 0")).chain(["fork 1 a->a a->a^2".to_owned()]).collect();
    let synapses: String = (0..9).map(|i| format!("fork>n{i}*{} ", (1u64 << 45) + i)).collect();
    let scratch =
        system(in_tables(&sketch(&neurons.iter().map(String::as_str).collect::<Vec<_>>(), &synapses)));
    let table = on_both(&scratch, "--method explore").0.table();
    (0..9).for_each(|i| {
        assert_eq!(table.column(&format!("n{i}")), [1, 2].map(|sent| (sent * ((1u64 << 45) + i)) as f64))
    });
}

#[test]
fn a_search_without_end_says_how_far_it_came() {
    let scratch = system(in_tables(&example("snp-generator").read("model")));
    let (output, result) = on_cpu(&scratch, "--method explore --steps 6");
    output.says(&["the search is not complete"]);
    assert_eq!((&result["complete"], &result["halting_steps"]), (&json!(false), &json!({"5": 1, "6": 1})));
}

#[test]
#[ignore = "slow"]
fn a_search_stops_at_its_memory_budget_with_what_it_has() {
    let scratch = example("snp-subset-sum n=16");
    let output = scratch.on_both("run model --method explore --memory 1 --summary summary.json");
    assert_eq!((output.status, &scratch.summary()["result"]["complete"]), (Some(1), &json!(false)));
    output.says(&["stopped after 0 steps", "memory budget of 1 MiB"]);
    assert_eq!(on_cpu(&scratch, "--method explore --memory 16").1["computations"], 65536);

    let forks: Vec<_> = (0..40).map(|i| format!("n{i} 1 a->a a->0")).collect();
    let scratch = system(in_tables(&sketch(&forks.iter().map(String::as_str).collect::<Vec<_>>(), "")));
    assert_eq!(
        scratch.run("run model --method explore --device cpu").says(&["branch in more than"]).status,
        Some(1)
    );
}

#[test]
fn overflow_in_one_computation_fails_the_search() {
    let neurons = ["twin 0", "other 0", "fork 1 a->a a->0", "full 9223372036854775807"];
    let scratch = system(in_tables(&sketch(&neurons, "fork>full")));
    scratch.on_both("run model --method explore").fails(1, &["overflow", "at step 1: neuron `full`"]);
}
