//! Other people's formulas and P systems, against their stated results.

use std::path::Path;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::formulas::{Clauses, assert_answer, expected_result};
use crate::support::{HAS_GPU, Output, Scratch, shared_data};

struct Case {
    file: String,
    variables: usize,
    clauses: usize,
    satisfiable: bool,
    solutions: Option<u64>,
}

fn cases(data: &Path, ending: &str) -> Vec<Case> {
    let table = std::fs::read_to_string(data.join("psystems/expected/sat_answers.csv")).unwrap();
    let case = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let (variables, clauses) = (cells[1].parse().unwrap(), cells[2].parse().unwrap());
        Case {
            file: cells[0].to_owned(),
            variables,
            clauses,
            satisfiable: cells[4] == "yes",
            solutions: cells[5].parse().ok(),
        }
    };
    table.lines().skip(1).map(case).filter(|case| case.file.ends_with(ending)).collect()
}

/// On the GPU where there is one.
fn run(data: &Path, file: &str, options: &str) -> (Output, Value) {
    let (scratch, device) = (Scratch::new(), if *HAS_GPU { "gpu" } else { "cpu" });
    let mut command = scratch.command(&format!("run --summary summary.json --device {device} {options}"));
    let output = Output::of(command.arg(data.join("psystems").join(file)));
    let result = if output.status == Some(0) { scratch.summary()["result"].take() } else { Value::Null };
    (output, result)
}

#[test]
#[ignore = "conformance"]
fn both_methods_give_every_answer_and_count() {
    let Some(data) = shared_data() else { return };
    let cases = cases(&data, ".cnf");
    assert_eq!(cases.len(), 48);
    cases.par_iter().for_each(|case| {
        let text = std::fs::read_to_string(data.join("psystems").join(&case.file)).unwrap();
        let lines = text
            .lines()
            .take_while(|line| !line.starts_with('%'))
            .filter(|line| !line.starts_with(['c', 'p']));
        let numbers: Vec<i32> =
            lines.flat_map(str::split_whitespace).map(|word| word.parse().unwrap()).collect();
        let clauses: Clauses =
            numbers.split(|&n| n == 0).filter(|clause| !clause.is_empty()).map(<[i32]>::to_vec).collect();
        for method in ["hybrid", "stepwise"].into_iter().take(if case.variables < 50 { 2 } else { 1 }) {
            let (output, result) = run(&data, &case.file, &format!("--method {method}"));
            assert_answer(&output, case.variables, &clauses, case.satisfiable);
            let solutions = case.solutions.or(result["solutions"].as_u64()).unwrap();
            assert_eq!(
                result,
                expected_result(case.variables, clauses.len(), solutions),
                "{} by {method}",
                case.file
            );
        }
    });
}

#[test]
#[ignore = "conformance"]
fn the_papers_system_ends_as_stated_with_every_formula() {
    let Some(data) = shared_data() else { return };
    let cases = cases(&data, ".pli");
    assert_eq!(cases.len(), 23);
    for Case { file, variables, clauses, solutions, .. } in
        cases.into_iter().filter(|case| !case.file.contains("queen"))
    {
        let (output, result) =
            run(&data, &file, &format!("--every 100000 --select t@1,c{{{}}}@1", clauses + 2));
        let (table, solutions) = (output.table(), solutions.unwrap());
        let expected = expected_result(variables, clauses, solutions);
        for key in ["halted", "steps", "membranes", "environment"] {
            assert_eq!(result[key], expected[key], "{file}");
        }
        assert_eq!(table.rows[1][1..], [solutions.saturating_sub(1) as f64; 2], "{file}");
    }
}

#[test]
#[ignore = "conformance"]
fn the_other_designs_give_their_stated_results() {
    let Some(data) = shared_data() else { return };
    let (output, result) = run(&data, "membrane_division/sat_cell_division2.pli", "--select yes@1");
    assert_eq!(output.table().last("yes@1"), 7.0);
    assert_eq!((&result["steps"], &result["environment"]), (&json!(22), &json!({"yes": 1})));

    let endless = "membrane_division/test32768.pli";
    let (output, result) = run(&data, endless, "--steps 12 --every 12 --select o{*}");
    assert_eq!((output.table().last("o{*}"), &result["membranes"]), (32766.0 * 4096.0, &json!(4097)));
    run(&data, endless, "--memory 200 -o out.csv").0.fails(1, &["out of memory at step", "membranes"]);
}

/// The file has 2^25 membranes, which is work for a GPU. Elsewhere its rules are given four queens.
#[test]
#[ignore = "conformance"]
fn the_design_with_dissolution_places_queens() {
    let Some(data) = shared_data() else { return };
    let (scratch, five) = (Scratch::new(), data.join("psystems/membrane_division/sat_5_queen_v2.pli"));
    let squares = || (0..16).map(|square: i32| (square + 1, square / 4, square % 4));
    let mut clauses: Vec<Vec<String>> =
        (0..4).map(|row| (1..=4).map(|i| format!("x{{#,{}}}", 4 * row + i)).collect()).collect();
    for ((a, row, column), (b, other_row, other_column)) in
        squares().flat_map(|a| squares().map(move |b| (a, b)))
    {
        let (down, across) = (other_row - row, (other_column - column).abs());
        if a < b && (down == 0 || across == 0 || down == across) {
            clauses.push(vec![format!("y{{#,{a}}}"), format!("y{{#,{b}}}")]);
        }
    }
    let input =
        clauses.iter().zip(1..).map(|(clause, number)| clause.join(", ").replace('#', &number.to_string()));
    let text = String::from_utf8_lossy(&std::fs::read(&five).unwrap()).into_owned();
    let rules = text.split("call Sat(165,25);").next().unwrap();
    let input = input.collect::<Vec<_>>().join(", ");
    scratch.write("four.pli", format!("{rules} call Sat({}, 16); @ms(2) += {input}; }}", clauses.len()));

    for (file, queens, ways) in
        [(scratch.path("four.pli"), 4.0, 2.0), (five, 5.0, 10.0)].into_iter().take(1 + usize::from(*HAS_GPU))
    {
        let (output, result) = run(&data, file.to_str().unwrap(), "--every 100000 --select t{*}@2");
        // Only the solutions are left.
        assert_eq!(output.table().last("t{*}@2"), ways * queens);
        assert_eq!(result["membranes"], ways as u64 + 1);
        assert_eq!((&result["halted"], &result["environment"]), (&json!(true), &json!({"Yes": 1})));
    }
}
