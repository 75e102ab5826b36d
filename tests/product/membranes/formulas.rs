//! Formulas against brute force, by both methods.

use serde_json::{Value, json};

use super::Dice;
use crate::support::{Output, Scratch};

pub type Clauses = Vec<Vec<i32>>;

fn formula(variables: usize, clauses: &Clauses) -> Scratch {
    let line =
        |clause: &Vec<i32>| clause.iter().map(|literal| format!("{literal} ")).collect::<String>() + "0\n";
    let scratch = Scratch::new();
    scratch.write(
        "f.cnf",
        format!("p cnf {variables} {}\n{}", clauses.len(), clauses.iter().map(line).collect::<String>()),
    );
    scratch
}

/// Literals may repeat, and contradict each other.
fn random_clauses(
    dice: &mut Dice,
    variables: usize,
    clauses: usize,
    lengths: std::ops::Range<usize>,
) -> Clauses {
    let mut clause = || {
        let length = lengths.start + dice.below(lengths.len());
        (0..length).map(|_| (1 + dice.below(variables) as i32) * [1, -1][dice.below(2)]).collect()
    };
    (0..clauses).map(|_| clause()).collect()
}

fn brute_force(variables: usize, clauses: &Clauses) -> u64 {
    let holds = |bits: u64, literal: i32| (bits >> (literal.abs() - 1) & 1 == 1) == (literal > 0);
    (0..1 << variables)
        .filter(|&bits| clauses.iter().all(|clause| clause.iter().any(|&l| holds(bits, l))))
        .count() as u64
}

/// The text says `satisfiable`, and then gives each variable a value that makes it so.
#[track_caller]
pub fn assert_answer(output: &Output, variables: usize, clauses: &Clauses, satisfiable: bool) {
    if !satisfiable {
        return assert_eq!(output.ok().stdout, "s UNSATISFIABLE\n");
    }
    let values = output.ok().stdout.strip_prefix("s SATISFIABLE\nv ").unwrap().strip_suffix("0\n").unwrap();
    let values: Vec<i32> = values.split_whitespace().map(|literal| literal.parse().unwrap()).collect();
    assert!(values.iter().map(|literal| literal.unsigned_abs() as usize).eq(1..=variables));
    assert!(clauses.iter().all(|clause| clause.iter().any(|literal| values.contains(literal))));
}

/// As the design of the P system has it.
pub fn expected_result(variables: usize, clauses: usize, solutions: u64) -> Value {
    json!({
        "halted": true, "steps": 5 * variables + 2 * clauses + 3, "membranes": (1u64 << variables) + 1,
        "environment": if solutions > 0 { json!({"Yes": 1, "t": 1}) } else { json!({"No": 1}) },
        "satisfiable": solutions > 0, "solutions": solutions,
    })
}

#[track_caller]
fn assert_decided(variables: usize, clauses: &Clauses, methods: &[&str], on_gpu: bool) {
    let (scratch, solutions) = (formula(variables, clauses), brute_force(variables, clauses));
    for method in methods {
        let command = format!("run f.cnf --method {method} --summary summary.json");
        for device in ["cpu", "gpu"].into_iter().take(1 + usize::from(on_gpu)) {
            let output = if device == "gpu" {
                scratch.on_gpu(&command)
            } else {
                // Tiny systems are sooner compiled unoptimised.
                let flags = if variables < 5 { "-O0" } else { "" };
                Output::of(scratch.command(&format!("{command} --device cpu")).env("CXXFLAGS", flags))
            };
            assert_answer(&output, variables, clauses, solutions > 0);
            let expected = expected_result(variables, clauses.len(), solutions);
            assert_eq!(scratch.summary()["result"], expected, "{method} on the {device}: {clauses:?}");
        }
    }
}

const BOTH: &[&str] = &["hybrid", "stepwise"];

#[test]
#[ignore = "slow"]
fn degenerate_formulas_are_decided() {
    // Those of one size share the compiled P system.
    let of_one_variable = [
        vec![vec![1], vec![1, 1]],
        vec![vec![-1], vec![1]],
        vec![vec![1, -1], vec![-1]],
        vec![vec![1], vec![]],
    ];
    of_one_variable.iter().for_each(|clauses| assert_decided(1, clauses, BOTH, false));
    assert_decided(3, &vec![], BOTH, false);
    let scratch = formula(0, &vec![]);
    assert_eq!(scratch.run("run f.cnf --summary summary.json").ok().stdout, "s SATISFIABLE\nv 0\n");
    assert_eq!(scratch.summary()["result"]["solutions"], 1);
}

#[test]
#[ignore = "slow"]
fn random_formulas_agree_with_brute_force() {
    let mut dice = Dice(1);
    for case in (0..10).step_by(2) {
        let (variables, clauses) = (7 + case, 14 + dice.below(5 * case + 1));
        let clauses = random_clauses(&mut dice, variables, clauses, 2..5);
        assert_decided(variables, &clauses, BOTH, case == 4);
    }
}

#[test]
fn a_formula_too_long_to_compile_is_decided() {
    let mut dice = Dice(2);
    let mut clause =
        |first: i32| (first..first + 9).map(|place| (place % 13 + 1) * [1, -1][dice.below(2)]).collect();
    let clauses: Clauses = (0..1000).map(&mut clause).collect();
    assert!(brute_force(13, &clauses) > 0);
    assert_decided(13, &clauses, &["hybrid"], true);
    let scratch = formula(13, &clauses);
    scratch.run("generate f.cnf -o program").ok();
    assert!(scratch.path("program/clauses.bin").is_file());
}

#[test]
fn independent_parts_multiply_their_counts_and_the_first_solution_is_always_the_same() {
    let (mut dice, mut clauses, mut solutions) = (Dice(3), Clauses::new(), 1 << 4);
    for part in 0..4 {
        let own = random_clauses(&mut dice, 9, 24, 3..4);
        solutions *= brute_force(9, &own);
        clauses.extend(own.iter().map(|clause| clause.iter().map(|l| l + l.signum() * 9 * part).collect()));
    }
    let scratch = formula(40, &clauses);
    let all = scratch.on_both("run f.cnf --summary summary.json");
    assert_answer(&all, 40, &clauses, true);
    assert_eq!(scratch.summary()["result"]["solutions"], solutions);
    assert_eq!(scratch.on_gpu("run f.cnf --summary summary.json").ok().stdout, all.stdout);
    assert_eq!(scratch.summary()["result"]["solutions"], solutions);
    assert_eq!(
        scratch.on_both("run f.cnf --first --threads 5 --summary summary.json").ok().stdout,
        all.stdout
    );
    assert_eq!(scratch.summary()["result"]["solutions"], Value::Null);
}

#[test]
fn a_search_that_cannot_finish_is_refused_with_an_estimate() {
    formula(200, &vec![vec![1, 200]]).run("run f.cnf").fails(1, &["2^200", "10^40 years", "CDCL"]);
    let clauses = vec![(1..=63).collect()];
    let scratch = formula(63, &clauses);
    scratch.run("run f.cnf --device cpu --threads 2").fails(1, &["2^63", "years", "--first"]);
    assert_answer(&scratch.run("run f.cnf --first"), 63, &clauses, true);
}

#[test]
fn the_written_p_system_ends_as_its_design_says() {
    let clauses = random_clauses(&mut Dice(4), 8, 14, 3..4);
    let (scratch, solutions) = (formula(8, &clauses), brute_force(8, &clauses));
    scratch.run("generate f.cnf --method stepwise -o program").ok();
    std::fs::remove_file(scratch.path("f.cnf")).unwrap();
    assert_answer(&scratch.run("run program"), 8, &clauses, true);
    assert_eq!(scratch.run("run program --steps 70").ok().stdout, "s UNKNOWN\n");
    let output = scratch.run(
        "run program/system.pli --every 1000 --select Yes@environment,t@environment,t@1,c{16}@1 --trace",
    );
    assert_eq!(output.ok().stdout.lines().last().unwrap(), format!("71,1,1,{0},{0}", solutions - 1));
    let skin = output
        .stderr
        .rsplit("configuration 71: 257 membranes, halting")
        .next()
        .unwrap()
        .lines()
        .nth(2)
        .unwrap();
    assert!(skin.starts_with("  -[") && skin.ends_with("]'1"), "{skin}");
}

#[test]
fn the_random_example_has_the_size_asked_for() {
    let scratch = Scratch::new();
    scratch.run("example sat-random variables=36 clauses=85 literals=256").ok();
    let checked = scratch.run("check sat-random.cnf");
    assert_eq!(
        checked.ok().stdout,
        "sat-random.cnf: DIMACS CNF, membranes\n  36 variables\n  85 clauses\n  256 literals\n"
    );
    scratch.run("example sat-random variables=0").fails(2, &["variables=0"]);
    for option in
        ["--trace", "--steps 3", "--select t", "--runs 2", "--layout warp", "--method stepwise --first"]
    {
        let name = option.rsplit("--").next().unwrap().split(' ').next().unwrap();
        scratch.run(&format!("run sat-random.cnf {option}")).fails(2, &[name]);
    }
}
