//! The commands for formulas.

use serde_json::{Value, json};

use super::{engine, load, outcome, request};
use crate::cli::check::{Description, describe};
use crate::cli::console::say;
use crate::cli::example::{Files, Settings};
use crate::cli::task::Task;
use crate::device::{Device, Module};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{self, CLAUSES_FILE, INSTEAD, Outline, Search, duration};
use crate::emit::program::Method;
use crate::model::membranes::{Formula, Literal};
use crate::results::summary::timed;
use crate::simulate::membranes::hybrid::{Answer, Solver, estimate};

pub fn random_formula(settings: &Settings) -> Result<Files> {
    let variables = settings.whole("variables", 1..=1_000_000)?;
    let clauses = settings.whole("clauses", 0..=1_000_000)?;
    let literals = match settings.text("literals") {
        "auto" => clauses * variables.min(3),
        _ => settings.whole("literals", clauses..=clauses * variables.min(15))?,
    };
    let formula = Formula::random(variables, clauses, literals, settings.whole("seed", 0..=u64::MAX)?);
    let mut text = format!("c Random clauses, written by Cytoforge.\np cnf {variables} {clauses}\n");
    text.extend(formula.clauses.iter().map(|clause| line(clause)));
    Ok(vec![("sat-random.cnf".to_owned(), text)])
}

/// Literals as DIMACS ends them.
fn line(literals: &[Literal]) -> String {
    literals.iter().map(|literal| format!("{literal} ")).collect::<String>() + "0\n"
}

pub fn check_formula(formula: &Formula) -> Description {
    let counts = [
        (formula.variables as usize, "variable"),
        (formula.clauses.len(), "clause"),
        (formula.literals(), "literal"),
    ];
    let refusal =
        membranes::check_size(formula).err().map(|refusal| format!("`run` refuses it: {}", refusal.message));
    let contents = counts.into_iter().map(|(n, noun)| count(n, noun)).chain(refusal);
    describe("DIMACS CNF", "membranes", "", contents.collect())
}

fn solver<'a>(
    task: &Task<'a>,
    device: &'a dyn Device,
    module: &'a dyn Module,
    search: &'a Search,
) -> Solver<'a> {
    Solver { device, module, search, clauses: task.program.data.get(CLAUSES_FILE).map_or(&[], Vec::as_slice) }
}

pub fn search_all(task: &mut Task, search: &Search) -> Result<Value> {
    let own = &task.arguments.membranes;
    let device = task.open_device(None, estimate(search, task.threads()) > 0.3)?;
    let (seconds, variables) = (estimate(search, device.units()), search.formula.variables);
    let forecast = format!(
        "the search of all 2^{variables} membranes would take about {} here",
        duration(seconds.log10())
    );
    if seconds > 3600.0 * own.hours.unwrap_or(1.0) && !own.first {
        let help =
            format!("--first stops at one solution, and --hours allows a longer search; but {INSTEAD}");
        return Err(Diagnostic::error(forecast).help(help).into());
    } else if seconds > 10.0 {
        say(&forecast);
    }
    let module = load(task, &*device, Method::Hybrid)?;
    let solver = solver(task, &*device, &*module, search);
    let Answer { assignment, solutions } = task.write(|out, name, progress, seconds| {
        let answer = solver.solve(own.first, progress, &mut seconds.simulate)?;
        write_answer(out, name, Some(&answer.assignment)).map(|()| answer)
    })?;
    let found =
        solutions.map_or("the first solution".to_owned(), |solutions| count(solutions as usize, "solution"));
    say(&format!("{found} among 2^{variables} membranes in {:.3} s", task.seconds.simulate));
    // What the P system would have come to, which is known from its design.
    let environment = if assignment.is_some() { json!({"Yes": 1, "t": 1}) } else { json!({"No": 1}) };
    Ok(json!({
        "halted": true, "steps": search.formula.steps(), "membranes": (1u64 << variables.max(1)) + 1,
        "environment": environment, "satisfiable": assignment.is_some(), "solutions": solutions,
    }))
}

pub fn decide(task: &mut Task, outline: &Outline, search: &Search) -> Result<Value> {
    let variables = search.formula.variables;
    let request = request(task, &[], Some(search.formula.steps()));
    let work = f64::from(variables).exp2() * search.formula.literals() as f64;
    let device = task.open_device(None, work > 2e8 * task.threads() as f64)?;
    let (module, searching) =
        (load(task, &*device, Method::Stepwise)?, load(task, &*device, Method::Hybrid)?);
    let (mut engine, solver) =
        (engine(task, &*device, &*module, outline)?, solver(task, &*device, &*searching, search));
    let solutions = task.write(|out, name, progress, seconds| {
        request.start(&mut engine, 0, seconds)?;
        request.advance(&mut engine, 0, u64::MAX, progress, seconds)?;
        if !engine.has_halted() {
            return write_answer(out, name, None).map(|()| None);
        }
        // Each solution makes one `t`. A formula with no variable was given one.
        engine.count_only(|kind| outline.names(kind).1 == "t")?;
        let copies: u64 = timed(&mut seconds.simulate, || engine.census())?.iter().map(|held| held.1).sum();
        let assignment = solver.solve(true, progress, &mut seconds.simulate)?.assignment;
        if assignment.is_some() != (copies > 0) {
            return Err(Failure::new(
                "the P system and the search disagree; if the source was edited, edit the formula instead",
            ));
        }
        write_answer(out, name, Some(&assignment)).map(|()| Some(copies >> u32::from(variables == 0)))
    })?;
    let mut result = outcome(task, &mut engine)?;
    solutions.inspect(|&solutions| say(&count(solutions as usize, "solution")));
    (result["satisfiable"], result["solutions"]) =
        (json!(solutions.map(|solutions| solutions > 0)), json!(solutions));
    Ok(result)
}

fn write_answer(
    out: &mut dyn std::io::Write,
    name: &str,
    answer: Option<&Option<Vec<Literal>>>,
) -> Result<()> {
    let text = match answer {
        Some(Some(assignment)) => format!("s SATISFIABLE\nv {}", line(assignment)),
        Some(None) => "s UNSATISFIABLE\n".to_owned(),
        None => "s UNKNOWN\n".to_owned(),
    };
    out.write_all(text.as_bytes()).map_err(|error| Failure::of_writing(name, &error))
}
