//! Other people's models, against other simulators' results.

use std::path::PathBuf;

use super::{assert_fits, numbers};
use crate::support::{HAS_GPU, Scratch, shared_data};

/// With a sample as `m.pli`.
fn sample(name: &str) -> Option<(Scratch, PathBuf)> {
    let (scratch, folder) = (Scratch::new(), shared_data()?.join("psystems"));
    scratch.write("m.pli", std::fs::read(folder.join(format!("probabilistic/{name}.pli"))).unwrap());
    Some((scratch, folder.join(format!("expected/{name}.csv"))))
}

/// Holds the mean and deviation of every species in every year to each simulator's.
fn compare(name: &str, species: usize, indexes: &str, options: &str, runs: f64) {
    let Some((scratch, expected)) = sample(name) else { return };
    let select: Vec<_> = (1..=species).map(|species| format!("X{{{species},{indexes}}}")).collect();
    let run = format!("run m.pli --seed 1 --select {}", select.join(","));
    let all = format!("{run} {options} --runs {runs}");
    let output = if *HAS_GPU { scratch.on_both(&all) } else { scratch.run(&all) };
    scratch.on_both(&format!("{run} --steps 6 --runs 2")).ok();
    let ours: Vec<Vec<f64>> = numbers(&output);
    let mut compared = 0;
    for line in std::fs::read_to_string(expected).unwrap().lines().skip(1) {
        let cells: Vec<f64> = line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
        let [their_runs, step, species, mean, deviation] = cells[..] else { panic!("{line}") };
        let found = &ours.iter().find(|row| row[0] == step).unwrap()[2 * species as usize - 1..][..2];
        let pooled =
            ((runs * found[1].powi(2) + their_runs * deviation.powi(2)) / (runs + their_runs)).sqrt();
        let error = pooled * (1.0 / runs + 1.0 / their_runs).sqrt();
        assert!((found[0] - mean).abs() <= 4.5 * error + 0.005, "{line}: mean {}", found[0]);
        assert!((found[1] - deviation).abs() <= 4.5 * error + 0.005, "{line}: deviation {}", found[1]);
        compared += 1;
    }
    assert!(compared >= 5 * species);
}

#[test]
#[ignore = "conformance"]
fn the_bearded_vulture_matches_both_simulators() {
    compare("bv_model_bwmc12", 7, "*", "--steps 42 --every 3", 4000.0);
}

#[test]
#[ignore = "conformance"]
fn the_avian_scavengers_match_their_cross_check() {
    compare("Avian_Scavengers", 18, "*,*", "--steps 55 --every 11", 100.0);
}

#[test]
#[ignore = "conformance"]
fn the_dcba_example_gives_two_thirds_and_one_third_once_its_comment_is_closed() {
    let Some((scratch, _)) = sample("example") else { return };
    scratch.run("check m.pli").fails(1, &["never closed", "m.pli:1:2"]);
    scratch.write("m.pli", scratch.read("m.pli").replace("@model", "*/ @model"));
    for accuracy in [1, 2] {
        let run = format!(
            "run m.pli --steps 1 --runs 3000 --each --seed 1 --accuracy {accuracy} --select a@2,b@2,c@2,d@2,f@1,g@1"
        );
        let rows: Vec<Vec<u64>> = numbers(&scratch.on_both(&run));
        let count = |outcome: [u64; 6]| rows.iter().filter(|row| row[2..] == outcome).count() as f64;
        let (usual, other) = (count([2, 2, 46, 6, 24, 12]), count([2, 3, 44, 9, 22, 10]));
        assert_eq!(usual + other, 3000.0);
        assert_fits([(usual, 2000.0), (other, 1000.0)], "the two outcomes");
    }
}

#[test]
#[ignore = "conformance"]
fn the_other_models_run_and_all_have_their_rules() {
    let counts = [
        ("bv_model_bwmc12", "340 objects\n  660 rules\n  439 blocks"),
        ("Avian_Scavengers", "20297 objects\n  64693 rules\n  53582 blocks"),
        ("zebra_mussel", "60475 objects\n  144610 rules\n  67051 blocks"),
        ("tritrophic", "712 rules"),
    ];
    for (name, counts) in counts {
        let Some((scratch, _)) = sample(name) else { return };
        let output = scratch.run("check m.pli --seed 1");
        assert!(output.ok().stdout.contains(counts), "{}", output.stdout);
        match name {
            "tritrophic" => scratch.on_both("run m.pli --seed 1 --steps 30").ok().status,
            "zebra_mussel" if *HAS_GPU => {
                scratch.on_both("run m.pli --seed 1 --steps 120 --every 20").ok().status
            }
            "zebra_mussel" => scratch.run("run m.pli --seed 1 --steps 120 --every 20").ok().status,
            _ => continue,
        };
    }
}
