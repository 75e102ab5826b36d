//! The models in `tests/cases/psystems`. The results are those of pLinguaCore, or of P-Lingua 5's `psim`.

use crate::support::{Output, Scratch, repository};

fn run(case: &str, options: &str) -> Output {
    let scratch = Scratch::new();
    for file in std::fs::read_dir(repository().join("tests/cases/psystems").join(case)).unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), scratch.path(file.file_name())).unwrap();
    }
    scratch.quick(&format!("run model.pli --device cpu {options}"))
}

#[test]
fn active_membranes_reach_the_expected_configuration() {
    let one_evolution = "[y*5]'1 [a*4, b]'2";
    let cases = [
        ("charge-changing-evolution", "[]'1 +[b*3]'2"),
        ("dissolve-at-d", "[z, b]'1"),
        ("indexed-parameters", "[b*3, c*2]'1"),
        ("non-elementary-division", "[]'1 [b]'2 [z]'3 [c]'2 [z]'3"),
        ("included-semantics", one_evolution),
        ("inline-patterns", one_evolution),
    ];
    for (case, expected) in cases {
        let output = run(case, "--steps 1 --trace");
        let last = output.ok().stderr.split("configuration 1").nth(1).unwrap();
        let lines: Vec<_> = last.lines().filter(|line| line.starts_with(' ')).map(str::trim).collect();
        assert_eq!(lines.join(" "), expected, "{case}");
    }
}

#[test]
fn every_row_of_a_table_of_sets_is_used() {
    for case in ["params-ignored", "params-two-indexes"] {
        let output = run(case, "--params sets.csv --steps 1 --select D --seed 1");
        let last = |row: &str| row.rsplit(',').next().unwrap().parse::<f64>().unwrap();
        let dead: Vec<_> = output.ok().stdout.lines().skip(2).step_by(2).map(last).collect();
        assert_eq!(dead.len(), 2, "{case}");
        for (dead, chance) in dead.into_iter().zip([0.5, 0.9f64]) {
            assert!(
                (dead - 1000.0 * chance).abs() < 4.0 * (1000.0 * chance * (1.0 - chance)).sqrt(),
                "{case}"
            );
        }
    }
}
