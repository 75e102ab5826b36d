//! The commands for formulas.

use serde_json::{Value, json};

use super::{engine, load, request, say_ending};
use crate::cli::check::{Description, describe};
use crate::cli::console::say;
use crate::cli::example::{Files, Settings};
use crate::cli::sharing::Work;
use crate::cli::task::{Report, Task};
use crate::device::{Device, Module};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{self, CLAUSES_FILE, INSTEAD, Outline, Search, duration};
use crate::emit::program::Method;
use crate::model::membranes::{Formula, Literal};
use crate::results::parts::{Axis, Columns, Total};
use crate::results::summary::timed;
use crate::simulate::membranes::hybrid::{Answer, SLICES, Solver, estimate};
use crate::simulate::membranes::report;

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

pub fn search_all(task: &mut Task, search: &Search) -> Result<Report> {
    let own = &task.arguments.membranes;
    let device = task.open_device(None, estimate(search, task.threads()) > 0.3)?;
    let ways = task.arguments.ways()?;
    let (seconds, variables) = (estimate(search, device.units()) / ways as f64, search.formula.variables);
    let share = if ways > 1 { format!("1/{ways} of ") } else { String::new() };
    let forecast = format!(
        "{share}the search of all 2^{variables} membranes would take about {} here",
        duration(seconds.log10())
    );
    if seconds > 3600.0 * own.hours.unwrap_or(1.0) && !own.first {
        let help =
            format!("--first stops at one solution, and --hours allows a longer search; but {INSTEAD}");
        return Err(Diagnostic::error(forecast).help(help).into());
    } else if seconds > 10.0 {
        say(&forecast);
    }
    let module = load(task.program, &*device, Method::Hybrid, &mut task.seconds)?;
    let solver = solver(task, &*device, &*module, search);
    // What the P system would have come to is known from its design.
    let unsolved = [
        ("answer", json!(text(None))),
        ("halted", json!(true)),
        ("steps", json!(search.formula.steps())),
        ("membranes", json!((1u64 << variables.max(1)) + 1)),
        ("environment", json!({"No": 1})),
        ("satisfiable", json!(false)),
        ("solutions", json!(0)),
    ];
    let totals = Total::map(unsolved.map(|(key, value)| (key, Total::Default(value))));
    let work = Work { slices: Some(SLICES), ..Work::new(Axis::steps(0, 1), Columns::Answer, totals) };
    let report = task.share(work, |part, seconds| {
        while !part.left.is_empty() {
            let slices = part.left.clone();
            let mut look = |begun: u64, left, width| {
                part.progress(0.999 * begun as f64).map(|()| part.should_drain(begun, left, width))
            };
            let Answer { end, assignment, solutions } = solver.solve(slices, own.first, &mut look, &mut seconds.simulate)?;
            if let Some(assignment) = &assignment {
                let solved = json!({"answer": text(Some(assignment)), "environment": {"Yes": 1, "t": 1}, "satisfiable": true});
                let solutions = solutions.map_or(Total::First(Value::Null), |found| Total::Sum(found.into()));
                part.mark.totals.add(Total::firsts(solved));
                part.mark.totals.add(Total::map([("solutions", solutions)]));
            }
            part.reach(if own.first && assignment.is_some() { part.left.end } else { end }, seconds)?;
        }
        Ok(())
    })?;
    let solutions = report.result["solutions"].as_u64();
    let found = solutions.map_or("the first solution".to_owned(), |found| count(found as usize, "solution"));
    let share = task.arguments.sharing.shard.map_or(String::new(), |shard| format!("shard {shard} of "));
    say(&format!("{found} among {share}2^{variables} membranes in {:.3} s", task.seconds.simulate));
    Ok(report)
}

pub fn decide(task: &mut Task, outline: &Outline, search: &Search) -> Result<Report> {
    let variables = search.formula.variables;
    let request = request(task, &[], Some(search.formula.steps()));
    let work = f64::from(variables).exp2() * search.formula.literals() as f64;
    let device = task.open_device(None, work > 3e7 * task.threads() as f64)?;
    let mut load = |method| load(task.program, &*device, method, &mut task.seconds);
    let (module, searching) = (load(Method::Stepwise)?, load(Method::Hybrid)?);
    let options = (task.arguments, task.seed);
    let mut engine = engine(options, (&*device, &*module), (task.program, outline), &mut task.seconds)?;
    let solver = solver(task, &*device, &*searching, search);
    // A picture shows the membranes of every step, for which the engine must pause at each.
    let (is_drawn, mut literals) = (task.recorder.is_some(), None);
    let solutions = task.write(|out, name, progress, seconds| {
        let mut write =
            |text: &str| out.write_all(text.as_bytes()).map_err(|error| Failure::of_writing(name, &error));
        request.start(&mut engine, 0, 0, seconds)?;
        for stop in (1..=search.formula.steps()).filter(|_| is_drawn).chain([u64::MAX]) {
            request.advance(&mut engine, stop, progress, seconds)?;
        }
        if !engine.has_halted() {
            return write("s UNKNOWN\n").map(|()| None);
        }
        // Each solution makes one `t`. A formula with no variable was given one.
        engine.count_only(|kind| outline.names(kind).1 == "t")?;
        let copies: u64 = timed(&mut seconds.simulate, || engine.census())?.iter().map(|held| held.1).sum();
        let mut look = |_, _, _| progress(1.0).map(|()| false);
        let assignment = solver.solve(0..SLICES.into(), true, &mut look, &mut seconds.simulate)?.assignment;
        if assignment.is_some() != (copies > 0) {
            return Err(Failure::new(
                "the P system and the search disagree; if the source was edited, edit the formula instead",
            ));
        }
        literals.clone_from(&assignment);
        write(&text(assignment.as_deref())).map(|()| Some(copies >> u32::from(variables == 0)))
    })?;
    task.detail.assignment = literals.unwrap_or_default();
    task.detail.membranes_by_step.extend(engine.history.iter().filter(|_| is_drawn));
    let mut result = report::ending(&mut engine)?;
    say_ending(task, &result, 1);
    solutions.inspect(|&solutions| say(&count(solutions as usize, "solution")));
    (result["satisfiable"], result["solutions"]) =
        (json!(solutions.map(|solutions| solutions > 0)), json!(solutions));
    Ok(Report { layouts: Vec::new(), result, runs: 1, verdict: Ok(()) })
}

fn text(assignment: Option<&[Literal]>) -> String {
    assignment
        .map_or("s UNSATISFIABLE\n".to_owned(), |literals| format!("s SATISFIABLE\nv {}", line(literals)))
}
