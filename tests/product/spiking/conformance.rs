//! The published files of WebSnapse, GPUSnapse and pLinguaCore.

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{assert_share, example, last_counts, on_both, on_cpu, on_cpu_briefly, system};
use crate::support::{HAS_GPU, shared_data};

/// Checks some entries of `expected.json`, by their paths.
fn check_entries(is_mine: impl Fn(&str) -> bool) {
    let Some(folder) = shared_data().map(|data| data.join("snp")) else { return };
    let all: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let entries: Vec<_> = all.as_object().unwrap().iter().filter(|entry| is_mine(entry.0)).collect();
    assert!(entries.len() > 50);
    entries.into_par_iter().enumerate().for_each(|(place, (path, expected))| {
        // The emulation is slow, and takes only some unless all are asked for.
        let is_sample =
            place % 120 == 3 || std::env::var("CYTOFORGE_TEST_DEVICE").is_ok_and(|device| device == "gpu");
        let text = std::fs::read(folder.join(path)).unwrap();
        let outcome = std::panic::catch_unwind(|| check(&text, expected, *HAS_GPU || is_sample));
        assert!(outcome.is_ok(), "{path}");
    });
}

fn check(text: &[u8], expected: &Value, with_gpu: bool) {
    const RUNS: u32 = 2000;
    let (scratch, run) = (system(text), if with_gpu { on_both } else { on_cpu });
    if let Some(error) = expected["error"].as_str() {
        return scratch
            .run("run model")
            .fails(1, &[if error.contains("XML") { error } else { "does not exist" }]);
    }
    if let Some(values) = expected["V"].as_array() {
        let sink = 2 * values.len() as u64 + values.iter().filter_map(Value::as_u64).sum::<u64>() + 4;
        let (output, result) = run(&scratch, &format!("--method explore --select {sink}"));
        let accepting =
            output.table().rows.iter().filter(|row| row[2] == 1.0).map(|row| row[1] as u64).sum::<u64>();
        assert_eq!(
            (&result["computations"], &json!(accepting)),
            (&expected["computations"], &expected["accepting"])
        );
        return assert_eq!(result["complete"], true);
    }
    if expected["nondeterministic"] == true {
        let (_, result) = run(&scratch, &format!("--runs {RUNS} --steps 330 --every 330"));
        for (key, shares) in ["halting_steps", "first_gap"]
            .into_iter()
            .filter_map(|key| Some((key, expected[key].as_object()?)))
        {
            assert_eq!(shares.is_empty(), result[key] == json!({}));
            for (value, fraction) in shares {
                let (above, below) = fraction.as_str().unwrap().split_once('/').unwrap();
                assert_share(
                    &result[key],
                    value,
                    RUNS,
                    above.parse::<f64>().unwrap() / below.parse::<f64>().unwrap(),
                );
            }
        }
        return;
    }
    let limit =
        if expected["halts"] == true { String::new() } else { format!("--steps {}", expected["steps"]) };
    let (_, result) = if with_gpu { on_both(&scratch, &limit) } else { on_cpu_briefly(&scratch, &limit) };
    assert_eq!((&result["halted"], &result["steps"]), (&expected["halts"], &expected["steps"]));
    if let Some(last) = expected["last_neurons"].as_array() {
        return assert_eq!(json!(last_counts(&scratch, &result, last.len())), expected["last_neurons"]);
    }
    let train =
        |text: &Value| serde_json::from_str::<Value>(&format!("[{}]", text.as_str().unwrap())).unwrap();
    let outputs: Value =
        expected["outputs"].as_object().unwrap().iter().map(|(id, text)| (id, train(text))).collect();
    assert_eq!((&result["outputs"], &result["spikes"]), (&outputs, &expected["spikes"]));
}

#[test]
#[ignore = "conformance"]
fn the_published_test_cases_give_their_results() {
    check_entries(|path| path.starts_with("test-cases"));
}

#[test]
#[ignore = "conformance"]
fn the_samples_of_each_tool_give_their_results() {
    check_entries(|path| !path.starts_with("test-cases"));
}

#[test]
#[ignore = "conformance"]
fn the_plingua_samples_run() {
    let Some(folder) = shared_data().map(|data| data.join("psystems/spiking")) else { return };
    let open = |name: &str| system(std::fs::read(folder.join(name)).unwrap());
    let run = if *HAS_GPU { on_both } else { on_cpu };

    let (_, result) = run(&open("sort_8_input.pli"), "");
    let sorted: Value =
        (16..).zip([29, 33, 39, 45, 58, 71, 73, 84]).map(|(id, count)| (id.to_string(), count)).collect();
    assert_eq!((&result["steps"], &result["spikes"]), (&json!(85), &sorted));

    let sampler = open("test.pli");
    assert!(sampler.run("check model").ok().stdout.contains("5 rules"));
    assert_eq!(run(&sampler, "--select n3").0.table().column("n3")[0], 27.0);

    // Its output `o{i}` collects from `m{i}` on, and so ends with the i-th greatest number.
    let (_, result) = run(&open("sorting_network.pli"), "");
    let sorted: Value = (1..=1024).map(|i| (format!("o{{{i}}}"), 1025 - i)).collect();
    assert_eq!((&result["steps"], &result["spikes"]), (&json!(1025), &sorted));
}

#[test]
#[ignore = "conformance"]
fn the_examples_run_at_the_sizes_of_the_benchmarks() {
    let run = if *HAS_GPU { on_both } else { on_cpu };
    for (name, n, steps) in [("snp-sort", 500, 501), ("snp-bitonic", 512, 601)] {
        let scratch = example(&format!("{name} n={n}"));
        let (_, result) = run(&scratch, "");
        assert_eq!(
            (last_counts(&scratch, &result, n as usize), &result["steps"]),
            ((1..=n).collect(), &json!(steps))
        );
    }
    let (_, result) = run(&example("snp-subset-sum n=20"), "--method explore");
    assert_eq!((&result["computations"], &result["complete"]), (&json!(1 << 20), &json!(true)));
}

#[test]
#[ignore = "conformance"]
#[cfg(target_os = "linux")]
#[expect(clippy::zombie_processes, reason = "`wait4` waits for it")]
fn a_bitonic_network_of_16384_inputs_sorts_in_under_2_gb() {
    let scratch = example("snp-bitonic n=16384");
    let child = scratch.command(&super::command("-o out.csv")).spawn().unwrap();
    // SAFETY: `rusage` is plain numbers, and both pointers are to places that `wait4` may write.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (-1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(status == 0 && usage.ru_maxrss * 1024 < 2_000_000_000, "{status}, {} KiB", usage.ru_maxrss);
    assert_eq!(last_counts(&scratch, &scratch.summary()["result"], 16384), (1..=16384).collect::<Vec<_>>());
}
