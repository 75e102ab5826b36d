//! `simulate` against known results.

use serde_json::json;

use super::{assert_share, example, in_tables, last_counts, on_both, on_cpu, sketch, system};
use crate::support::Scratch;

fn in_one_program(neurons: &[&str], synapses: &str) -> Scratch {
    system(in_tables(&sketch(neurons, synapses)))
}

#[test]
fn a_closed_neuron_loses_spikes_unless_the_semantics_is_that_of_websnapse_v2() {
    let scratch = in_one_program(&["p 1 a->a", "q 1 a->a;2", "out >"], "p>q q>out");
    let (output, result) = on_both(&scratch, "--trace");
    assert_eq!(output.stdout, "step,environment,membrane,object,count\n0,,p,a,1\n0,,q,a,1\n3,,out,a,1\n");
    let trace = "step 1\n  p has 1, uses a -> a, sends 1\n  q has 1, uses a -> a;2, waits 2\n\
                 step 2\n  q waits 1\nstep 3\n  q sends 1\nhalted after 3 steps";
    output.says(&[trace, "output `out`: 0,0,1 (1 spike)"]);
    assert_eq!((&result["outputs"], &result["steps"]), (&json!({"out": [0, 0, 1]}), &json!(3)));
    on_cpu(&scratch, "--trace --layout changes").0.says(&[trace]);
    let (output, _) = on_cpu(&scratch, "--semantics websnapse-v2");
    output.says(&["0,0,1,0,0,1 (2 spikes, the first two 3 steps apart)"]);
}

#[test]
fn an_adder_adds_its_input_trains() {
    let neurons = ["x <111", "y <1101", "sum 0 a->a a^2/a->0 a^3/a^2->a", "out >"];
    let (_, result) = on_both(&in_one_program(&neurons, "x>sum y>sum sum>out*4"), "--layout grid");
    assert_eq!(result["outputs"]["out"], json!([0, 0, 4, 0, 0, 4]), "7 + 11 is 18");
    assert_eq!((&result["halted"], &result["spikes"]), (&json!(true), &json!({})));
}

#[test]
fn the_generator_gives_each_gap_with_half_the_chance_of_the_one_before() {
    let scratch = example("snp-generator");
    let (output, result) = on_both(&scratch, "--runs 3000 --select out,n1");
    assert_share(&result["first_gap"], 1, 3000, 0.0);
    (2..8).for_each(|gap| assert_share(&result["first_gap"], gap, 3000, 0.5f64.powi(gap - 1)));
    assert_eq!(result["halted"], true);
    assert_ne!(on_cpu(&scratch, "--runs 3000 --seed 2").1, result);
    assert_eq!(on_cpu(&scratch, "--runs 3000 --select out,n1 --threads 1").0.stdout, output.stdout);
}

#[test]
fn statistics_are_exact_over_batches_that_end_at_different_steps() {
    // It sends a spike at each step before the one with which it halts.
    let scratch = in_one_program(&["coin 1 a->a a->0", "out >"], "coin>coin coin>out");
    let runs = 400_000;
    let (output, result) = on_cpu(&scratch, &format!("--runs {runs} --select out,a"));
    (0..8).for_each(|total| assert_share(&result["totals"]["out"], total, runs, 0.5f64.powi(total + 1)));
    let (table, runs) = (output.table(), f64::from(runs));
    assert_eq!(table.last("step"), result["steps"]);
    for row in &table.rows {
        let moment = |power| {
            let endings = result["halting_steps"].as_object().unwrap().iter();
            let spikes = |steps: &str| row[0].min(steps.parse::<f64>().unwrap() - 1.0);
            endings.map(|(steps, runs)| spikes(steps).powi(power) * runs.as_f64().unwrap()).sum::<f64>()
        };
        let variance = (moment(2) - moment(1).powi(2) / runs) / (runs - 1.0);
        assert!(row[1] == moment(1) / runs && (row[2].powi(2) - variance).abs() < 1e-12, "{row:?}");
    }
}

#[test]
#[ignore = "slow"]
fn sorting_networks_sort() {
    let values: Vec<u64> = (0..32).map(|i| (i * i * 7 + i) % 23).collect();
    let list = values.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    let mut sorted = values.clone();
    sorted.sort();
    for (name, beyond) in [("snp-sort", 1), ("snp-bitonic", 29)] {
        let scratch = example(&format!("{name} values={list}"));
        let (output, result) = on_both(&scratch, "--layout grid --every 10");
        assert_eq!(
            (last_counts(&scratch, &result, 32), &result["steps"]),
            (sorted.clone(), &json!(sorted[31] + beyond))
        );
        for layout in ["thread", "changes"] {
            assert_eq!(on_cpu(&scratch, &format!("--layout {layout} --every 10")).0.stdout, output.stdout);
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_large_system_reports_its_first_and_last_step() {
    let scratch = example("snp-bitonic n=256");
    let (output, result) = on_cpu(&scratch, "");
    assert_eq!(last_counts(&scratch, &result, 256), (1..=256).collect::<Vec<_>>());
    assert_eq!((&result["steps"], &scratch.summary()["layouts"]), (&json!(327), &json!(["changes"])));
    assert_eq!(output.stdout.lines().count(), 1 + 2 * 256);
    assert_eq!(on_cpu(&scratch, "--layout grid --threads 2").0.stdout, output.stdout);
}

#[test]
fn a_billion_spikes_cost_no_more_than_one() {
    let neurons = ["big 3000000000007 a^7(a^{1000000000})^+/a^{1000000000000}->a", "out >"];
    let (output, result) = on_cpu(&in_one_program(&neurons, "big>out*3000000000"), "--select big,out");
    assert_eq!(output.stdout.lines().last(), Some("3,7,9000000000"));
    assert_eq!(result["spikes"], json!({"big": 7}));
}

#[test]
fn overflow_names_the_run_the_step_and_the_neuron() {
    let scratch = in_one_program(&["pump 5 a^+/a->a", "tank 0"], "pump>tank*4000000000000000000");
    let words = ["overflow in run 1 at step 3: neuron `tank`", "9223372036854775807"];
    scratch.on_both("run model --layout grid --runs 2").fails(1, &words);
    assert_eq!(on_cpu(&scratch, "--steps 2 --layout grid").1["spikes"]["tank"], 8_000_000_000_000_000_000u64);
    // The product would wrap around to 0.
    let scratch = system(sketch(&["pump 1 a->a^4", "tank 0"], "pump>tank*4611686018427387904"));
    scratch.run("run model --device cpu").fails(1, &["at step 1: neuron `tank`"]);
    let scratch = in_one_program(&["x 9223372036854775807", "y 1"], "");
    for runs in [1, 2] {
        scratch
            .run(&format!("run model --select a --runs {runs} -o out.csv"))
            .fails(1, &["overflow", "--select"]);
    }
}

#[test]
fn a_system_that_never_halts_stops_at_a_limit_and_says_so() {
    let scratch = in_one_program(&["p 1 a->a", "q 0 a->a", "out >"], "p>q q>p q>out");
    let (output, result) = on_cpu(&scratch, "--select out --every 40000");
    output.says(&["warning: the system did not halt within the default limit of 100000 steps"]);
    assert_eq!(output.stdout, "step,out\n0,0\n40000,20000\n80000,40000\n");
    assert_eq!(
        (&result["halted"], result["outputs"]["out"].as_array().unwrap().len()),
        (&json!(false), 100_000)
    );
    let (output, result) = on_both(&scratch, "--steps 71 --layout grid");
    assert!(!output.says(&["not halted after 71 steps"]).stderr.contains("warning"));
    assert_eq!(result["spikes"], json!({"q": 1}));
}

#[test]
fn a_run_that_ends_at_the_limit_has_halted() {
    let scratch = in_one_program(&["n{1} 5 a^+/a->a", "n{2} 0", "step 1"], "n{1}>n{2}");
    for (limit, halted) in [(0, false), (4, false), (5, true)] {
        let result = on_cpu(&scratch, &format!("--steps {limit}")).1;
        assert_eq!((&result["steps"], &result["halted"]), (&json!(limit), &json!(halted)));
    }
    let (output, _) = on_cpu(&scratch, "--every 2 --select a@n{2},n{*},a,step --set n{1}=3");
    assert_eq!(output.stdout, "step,a@n{2},n{*},a,step_\n0,0,3,4,1\n2,2,3,4,1\n3,3,3,4,1\n");
}

#[test]
fn a_folder_runs_without_its_model_and_with_its_edits() {
    let scratch = system(sketch(&["p 2 a^+/a->a", "out >"], "p>out*3"));
    scratch.run("generate model -o folder").ok();
    std::fs::remove_file(scratch.path("model")).unwrap();
    scratch.edit("folder/model.cu", "3 * sent(0)", "5 * sent(0)");
    scratch.run("run folder").ok().says(&["output `out`: 5,5"]);
    scratch.run("run folder --semantics websnapse-v2").fails(2, &["another --semantics"]);
    scratch.run("run folder --method explore").fails(2, &["another --method"]);
    scratch.run("run folder --set p=1").fails(2, &["`p` is not an input"]);
    scratch.run("run folder --layout grid").fails(1, &["does not suit"]);
}

#[test]
fn wrong_options_are_refused() {
    let scratch = example("snp-generator");
    for (options, status, words) in [
        ("--select n9", 2, "no neuron `n9`"),
        ("--set out=1", 2, "no regular neuron `out`"),
        ("--set n1=0.5", 1, "whole number"),
        ("--trace --runs 2", 2, "one run"),
        ("--memory 5", 2, "--memory is for `explore`"),
        ("--method explore --runs 2", 2, "--runs is for `simulate`"),
        ("--end 5", 2, "does not apply"),
    ] {
        scratch.run(&format!("run model {options}")).fails(status, &[words]);
    }
    scratch.run("example snp-bitonic n=12").fails(2, &["not 12"]);
    scratch.run("example snp-sort values=1,x").fails(2, &["`values`"]);
}
