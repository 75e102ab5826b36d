//! `sensitivity --sobol`, against the indices of the Ishigami function.

use std::f64::consts::PI;

use super::decay;
use crate::shards::assert_merges;
use crate::support::Scratch;

const ISHIGAMI: &str = "sensitivity model.xml --sobol --measure out=final(y) --end 1e-3 \
    --draw x1=uniform(-pi,pi),x2=uniform(-pi,pi),x3=uniform(-pi,pi)";

/// The first-order and the total index of each parameter.
fn truth() -> [[f64; 2]; 3] {
    let (first, second, mixed) =
        (0.5 * (1.0 + 0.1 * PI.powi(4) / 5.0).powi(2), 49.0 / 8.0, 0.08 * PI.powi(8) / 225.0);
    [[first, first + mixed], [second, second], [0.0, mixed]]
        .map(|parts| parts.map(|part| part / (first + second + mixed)))
}

/// The last four cells of each row.
fn indices(table: &str) -> Vec<[f64; 4]> {
    let numbers = |line: &str| {
        *Vec::from_iter(line.split(',').filter_map(|cell| cell.parse().ok())).last_chunk().unwrap()
    };
    table.lines().skip(1).map(numbers).collect()
}

#[test]
fn the_indices_of_the_ishigami_function_are_found_on_every_device() {
    let scratch = decay();
    let on_cpu =
        assert_merges(&scratch, Scratch::quick, &format!("{ISHIGAMI} --seed 1 --layout scalar"), &[3]).stdout;
    assert!(on_cpu.starts_with("output,parameter,first,first-ci,total,total-ci\nout,x1,"), "{on_cpu}");
    let on_gpu = crate::support::HAS_GPU.then(|| scratch.on_gpu(&format!("{ISHIGAMI} --seed 2")).stdout);
    for table in on_gpu.iter().chain([&on_cpu]) {
        assert_eq!(indices(table).len(), 3);
        for ([first, first_ci, total, total_ci], truth) in indices(table).into_iter().zip(truth()) {
            assert!(
                (first - truth[0]).abs() < first_ci.min(0.02)
                    && (total - truth[1]).abs() < total_ci.min(0.02),
                "{table}"
            );
        }
    }
}

#[test]
#[ignore = "slow"]
fn confidence_intervals_cover_the_truth_as_often_as_they_say() {
    const SEEDS: usize = 50;
    let (scratch, mut errors) = (decay(), Vec::new());
    for seed in 0..SEEDS {
        let output =
            scratch.quick(&format!("{ISHIGAMI} --design random --sets 400 --seed {seed} --layout scalar"));
        for ([first, first_ci, total, total_ci], truth) in
            indices(&output.ok().stdout).into_iter().zip(truth())
        {
            errors.extend([(first - truth[0]) / first_ci, (total - truth[1]) / total_ci]);
        }
    }
    let covered = errors.iter().filter(|error| error.abs() <= 1.0).count() as f64 / errors.len() as f64;
    let spread = 1.96 * (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    assert!((0.9..0.99).contains(&covered) && (0.85..1.15).contains(&spread), "{covered}, {spread}");
}

#[test]
fn a_sweep_has_indices_for_each_value_and_a_measure_that_is_not_always_a_number_has_none() {
    let scratch = decay();
    let command = "sensitivity model.xml --sobol --draw x1=uniform(0,1),x2=uniform(0,1) --sweep x3=0.5:2:2 --sets 1024 --seed 1 --end 1e-3 --layout scalar";
    let output = scratch.quick(&format!("{command} --measure sum=final(1e9+x1+x3*x2),when=first(x1>0.5)"));
    output.ok().says(&["the Sobol indices of `when` are `nan`"]);
    let rows = indices(&output.stdout);
    assert!(output.stdout.starts_with("x3,output,parameter,") && rows[2][0].is_nan() && rows.len() == 8);
    for (row, share) in [(0, 0.8), (1, 0.2), (4, 0.2), (5, 0.8)] {
        assert!(
            (rows[row][0] - share).abs() < 0.01 && (rows[row][2] - share).abs() < 0.01,
            "{}",
            output.stdout
        );
    }
    scratch.run(command).fails(2, &["--sobol needs --measure"]);
    scratch.run("sensitivity model.xml --sobol --measure a=final(A)").fails(2, &["--sobol needs --draw"]);
}

#[test]
fn an_ecosystem_has_indices_too() {
    let scratch = Scratch::new();
    let rules =
        "[s]'1 --> [x]'1 :: p; [s]'1 --> []'1 :: 1 - p; [t]'1 --> [x]'1 :: q; [t]'1 --> []'1 :: 1 - q;";
    let system = format!("@mu = [[[]'1]'101,101]'0; @ms(1,101) = s*2000000, t*1000000; {rules}");
    scratch.write("model.pli", format!("@model<probabilistic>\ndef main() {{ {system} }}"));
    // The count is 2e6 p + 1e6 q, with little noise.
    let options =
        "--draw p=uniform(0,1),q=uniform(0,1) --measure made=final(x) --steps 1 --sets 512 --runs 2 --seed 1";
    let output = scratch.quick(&format!("sensitivity model.pli --sobol {options} --device cpu"));
    let rows = indices(&output.ok().stdout);
    for (row, share) in [(0, 0.8), (1, 0.2)] {
        assert!(
            (rows[row][0] - share).abs() < 0.02 && (rows[row][2] - share).abs() < 0.02,
            "{}",
            output.stdout
        );
    }
}
