//! What the options for steady states make of a reaction network's job.

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::reactions::Interface;
use crate::engine::task::Task;
use crate::results::parts::Axis;
use crate::simulate::ensemble::{MAX_STEADY_STATES, Request, SteadyRows};

/// Beyond this many state variables, a GPU thread is too slow at the dense algebra of a steady state.
const MAX_VARIABLES_ON_GPU: usize = 100;

/// The options that give rows at times.
const OF_TIME_COURSES: [&str; 5] = ["start", "end", "dt", "steps", "times"];
/// The options that follow a run through a finite time.
const OF_FINITE_RUNS: [&str; 3] = ["measure", "stop-when", "save-state"];
/// The options that combine rows of different runs, which the search's rows cannot be matched with.
const OF_STATISTICS: [&str; 4] = ["each", "quantiles", "over-sets", "sobol"];

fn refuse(task: &Task, what: &str, options: &[&str], help: &str) -> Result<()> {
    let given = options.iter().find(|name| task.given.has(name));
    given.map_or(Ok(()), |option| {
        Err(Diagnostic::error(format!("‹{option}› cannot go with {what}")).help(help).misuse())
    })
}

/// The rows that the kernel has for the table of `steady`. None for a time course.
pub(super) fn row_times(task: &Task) -> Result<Option<Vec<f64>>> {
    let is_search = task.request.reactions.all;
    if !task.request.compile.steady {
        return if is_search { Err(Failure::usage("‹all› needs ‹steady›")) } else { Ok(None) };
    }
    refuse(
        task,
        "`steady`, whose rows have no time",
        &OF_TIME_COURSES,
        "`run ‹times 0,10,inf›` gives both kinds of row",
    )?;
    Ok(Some(vec![f64::INFINITY; if is_search { MAX_STEADY_STATES as usize } else { 1 }]))
}

/// Adds the columns of `steady`, and refuses the options that cannot go with steady states.
pub(super) fn adapt(task: &Task, interface: &Interface, request: &mut Request) -> Result<()> {
    let is_search = task.request.reactions.all;
    if task.program().options.preequilibrate {
        refuse(task, "‹preequilibrate›", &["state"], "each of them gives the state at the start")?;
    }
    if task.request.compile.steady {
        request.columns.add_steady_columns(if is_search { SteadyRows::All } else { SteadyRows::Reached });
    }
    if !request.ends_at_rest() {
        return Ok(());
    }
    refuse(
        task,
        "a run to its steady state, which has no end",
        &OF_FINITE_RUNS,
        "give a late ‹end›, or start from the steady state with ‹preequilibrate›",
    )?;
    let Some(steady) = &interface.steady else {
        let error =
            Diagnostic::error(format!("{} was generated without ‹steady›", task.model.path().display()));
        return Err(error.help("generate it again with ‹steady›, or run the model file").misuse());
    };
    if !is_search {
        return Ok(());
    }
    if !task.program().options.to.is_empty() {
        let error = Diagnostic::error("‹to› cannot go with ‹all›");
        return Err(error
            .help("without ‹all›, `steady` differentiates the state that the run reaches")
            .misuse());
    }
    let help = "the sets differ in how many steady states they have";
    refuse(task, "‹all›", &OF_STATISTICS, help)?;
    if task.runs() > 1 {
        refuse(task, "‹all›", &["runs"], help)?;
        let error = Diagnostic::error("‹all› cannot go with a ‹state› that holds several runs of each set");
        return Err(error.help(help).misuse());
    }
    steady.obstacle_to_search.as_ref().map_or(Ok(()), |obstacle| {
        Err(Diagnostic::error(format!("‹all› cannot search a model with {}", obstacle.name))
            .label(obstacle.span, "so it has no one set of equations to solve")
            .help("without ‹all›, `steady` gives the state that the run reaches")
            .into())
    })
}

/// The axis of the table of `steady`. None for a time course.
pub(super) fn axis(request: &Request) -> Option<Axis> {
    request
        .columns
        .steady_rows
        .map(|rows| if rows == SteadyRows::All { Axis::States } else { Axis::Measures })
}

pub(super) fn suits_only_cpu(interface: &Interface) -> bool {
    interface.steady.is_some() && interface.state_variables.len() > MAX_VARIABLES_ON_GPU
}
