//! Formulas in CNF, which a P system with active membranes decides.

use serde_json::{Value, json};

use super::membranes::{load, request, say_ending, start_driver};
use crate::device::{Device, Module};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit::membranes::{self, CLAUSES_FILE, INSTEAD, Interface, Outline, Search, duration};
use crate::emit::program::{self, Method, Program};
use crate::engine::description::Description;
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::sharing::{self, JobShape};
use crate::engine::task::Task;
use crate::model::membranes::{Formula, Literal, dimacs_line};
use crate::results::parts::{Axis, Columns, Total};
use crate::results::summary::timed;
use crate::simulate::membranes::hybrid::{Answer, SLICES, Solver, estimate};
use crate::simulate::membranes::report;

/// A search suits the GPU if it would take the CPU longer than this.
const MOST_CPU_SECONDS: f64 = 0.3;
/// `stepwise` suits the GPU if membranes times literals, for each CPU thread, are more than this.
const MOST_WORK_A_THREAD: f64 = 3e7;

pub fn describe(formula: &Formula) -> Description {
    let counts = [
        (formula.variables as usize, "variable"),
        (formula.clauses.len(), "clause"),
        (formula.literals(), "literal"),
    ];
    let refusal =
        membranes::check_size(formula).err().map(|refusal| format!("`run` refuses it: {}", refusal.message));
    let contents = counts.into_iter().map(|(n, noun)| count(n, noun)).chain(refusal);
    Description::new("DIMACS CNF", "membranes", "", contents.collect())
}

fn solver<'a>(
    task: &'a Task,
    device: &'a dyn Device,
    module: &'a dyn Module,
    search: &'a Search,
) -> Solver<'a> {
    Solver {
        device,
        module,
        search,
        clauses: task.program().data.get(CLAUSES_FILE).map_or(&[], Vec::as_slice),
    }
}

/// The search, and the P system if that is to be run step by step.
fn of_program(program: &Program) -> (&Search, Option<&Outline>) {
    match &program.interface {
        program::Interface::Membranes(Interface::Hybrid(search)) => (search, None),
        program::Interface::Membranes(Interface::Deciding(outline, search)) => (search, Some(outline)),
        _ => unreachable!("the model is a formula"),
    }
}

pub(super) fn plan(task: &Task) -> Plan {
    let suits_gpu = match of_program(task.program()) {
        (search, None) => estimate(search, task.threads()) > MOST_CPU_SECONDS,
        (Search { formula, .. }, Some(_)) => {
            f64::from(formula.variables).exp2() * formula.literals() as f64
                > MOST_WORK_A_THREAD * task.threads() as f64
        }
    };
    Plan::new(None, suits_gpu, |execution| match of_program(execution.task.program()) {
        (search, None) => search_all(execution, search),
        (search, Some(outline)) => decide(execution, outline, search),
    })
}

fn search_all(execution: &mut Execution, search: &Search) -> Result<Outcome> {
    let (task, target) = (execution.task, execution.target);
    let (own, device, ways) = (&task.request.formula, target.device, sharing::device_count(&task.request)?);
    let (seconds, variables) = (estimate(search, device.units()) / ways as f64, search.formula.variables);
    let share = if ways > 1 { format!("1/{ways} of ") } else { String::new() };
    let forecast = format!(
        "{share}the search of all 2^{variables} membranes would take about {} here",
        duration(seconds.log10())
    );
    if seconds > 3600.0 * own.hours.unwrap_or(1.0) && !own.first {
        let help =
            format!("‹first› stops at one solution, and ‹hours› allows a longer search; but {INSTEAD}");
        return Err(Diagnostic::error(forecast).help(help).into());
    } else if seconds > 10.0 {
        task.call.status(&forecast);
    }
    let module = load(target, &task.compiled, Method::Hybrid, &mut execution.seconds)?;
    let solver = solver(task, device, &*module, search);
    // The final configuration of the P system is known from its design, without running it.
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
    let work = JobShape { slices: Some(SLICES), ..JobShape::new(Axis::steps(0, 1), Columns::Answer, totals) };
    let report = execution.run_parts(work, |part, seconds| {
        while !part.left.is_empty() {
            let slices = part.left.clone();
            let mut look = |begun: u64, left, width| {
                part.progress(0.999 * begun as f64).map(|()| part.should_drain(begun, left, width))
            };
            let Answer { end, assignment, solutions } = solver.solve(slices, own.first, &mut look, &mut seconds.simulate)?;
            if let Some(assignment) = &assignment {
                let solved = json!({"answer": text(Some(assignment)), "environment": {"Yes": 1, "t": 1}, "satisfiable": true});
                let solutions = solutions.map_or(Total::First(Value::Null), |found| Total::Sum(found.into()));
                part.record.totals.add(Total::firsts(solved));
                part.record.totals.add(Total::map([("solutions", solutions)]));
            }
            part.reach(if own.first && assignment.is_some() { part.left.end } else { end }, seconds)?;
        }
        Ok(())
    })?;
    let solutions = report.result["solutions"].as_u64();
    let found = solutions.map_or("the first solution".to_owned(), |found| count(found as usize, "solution"));
    let share = task.request.sharing.shard.map_or(String::new(), |shard| format!("shard {shard} of "));
    task.call.status(&format!(
        "{found} among {share}2^{variables} membranes in {:.3} s",
        execution.seconds.simulate
    ));
    Ok(report)
}

fn decide(execution: &mut Execution, outline: &Outline, search: &Search) -> Result<Outcome> {
    let (task, target, variables) = (execution.task, execution.target, search.formula.variables);
    let (device, trace) = (target.device, |text: &str| task.call.control.trace(text));
    let request = request(task, &[], &trace, Some(search.formula.steps()));
    let mut load = |method| load(target, &task.compiled, method, &mut execution.seconds);
    let (module, searching) = (load(Method::Stepwise)?, load(Method::Hybrid)?);
    let mut stepper =
        start_driver(task, (device, &*module), (task.program(), outline), &mut execution.seconds)?;
    let solver = solver(task, device, &*searching, search);
    // A picture shows the membranes of every step, so the driver must pause at each.
    let (is_drawn, mut literals) = (execution.viewer.is_some_and(|viewer| viewer.draws()), None);
    task.call.restart.rule_out();
    let solutions = execution.write(|out, name, progress, seconds| {
        let mut write =
            |text: &str| out.write_all(text.as_bytes()).map_err(|error| Failure::of_writing(name, &error));
        request.start(&mut stepper, 0, 0, seconds)?;
        for stop in (1..=search.formula.steps()).filter(|_| is_drawn).chain([u64::MAX]) {
            request.advance(&mut stepper, stop, progress, seconds)?;
        }
        if !stepper.has_halted() {
            return write("s UNKNOWN\n").map(|()| None);
        }
        // Each solution makes one object `t`. A formula with no variable was given a dummy variable, which doubles the count.
        stepper.count_only(|kind| outline.names(kind).1 == "t")?;
        let copies: u64 =
            timed(&mut seconds.simulate, || stepper.count_objects())?.iter().map(|held| held.1).sum();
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
    execution.detail.assignment = literals.unwrap_or_default();
    execution.detail.membranes_by_step.extend(stepper.history.iter().filter(|_| is_drawn));
    let mut result = report::ending(&mut stepper)?;
    say_ending(execution, &result, 1);
    solutions.inspect(|&solutions| task.call.status(&count(solutions as usize, "solution")));
    (result["satisfiable"], result["solutions"]) =
        (json!(solutions.map(|solutions| solutions > 0)), json!(solutions));
    Ok(Outcome { layouts: Vec::new(), result, runs: 1, verdict: Ok(()) })
}

fn text(assignment: Option<&[Literal]>) -> String {
    assignment.map_or("s UNSATISFIABLE\n".to_owned(), |literals| {
        format!("s SATISFIABLE\nv {}", dimacs_line(literals))
    })
}
