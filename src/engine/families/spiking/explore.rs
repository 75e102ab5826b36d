//! The method `explore`: the search of all computations, and its results in words and in the summary.

use serde_json::json;

use super::of_program;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::emit::spiking::Layout;
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::task::Task;
use crate::keyword::spelling;
use crate::results::summary::timed;
use crate::simulate::spiking::explore::{Ending, Search};
use crate::simulate::spiking::{Columns, LoadedProgram, finals};

/// How wide a search grows is not known beforehand, but it seldom suits a GPU if fewer neurons than this have a choice.
const LEAST_CHOOSERS_FOR_GPU: u32 = 18;

pub(super) fn plan(task: &Task, limit: u32) -> Result<Plan> {
    let interface = of_program(task.program());
    let columns = Columns::select(interface, &task.request.select, task.request.select.is_empty())?;
    Ok(Plan::new(None, interface.choosers >= LEAST_CHOOSERS_FOR_GPU as _, move |execution| {
        explore(execution, &columns, limit)
    }))
}

fn explore(execution: &mut Execution, columns: &Columns, limit: u32) -> Result<Outcome> {
    let (task, loader) = (execution.task, execution.loader());
    let (device, interface) = (loader.device, of_program(task.program()));
    let budget = match task.request.memory {
        Some(mebibytes) => u64::from(mebibytes) << 20,
        None => device.free_memory()? as u64 / 2,
    };
    let loaded = timed(&mut execution.seconds.compile, || {
        LoadedProgram::new(loader, task.program(), interface, Layout::Thread, false)
    })?;
    let representatives = finals::representatives(task.program(), &loaded)?;
    task.call.restart.rule_out();
    let found = execution.write_table(|table, progress, seconds| {
        let search = timed(&mut seconds.read, || Search::new(&loaded, &representatives, limit, budget))?;
        let found = timed(&mut seconds.simulate, || search.run(progress))?;
        progress(1.0)?;
        timed(&mut seconds.write, || {
            finals::write(table, &found.finals, interface, &representatives, columns)
        })
        .map(|()| found)
    })?;

    let (is_complete, steps) = (found.ending == Ending::Complete, count(found.steps as usize, "step"));
    let computations =
        format!("{} computation{}", found.computations, if found.computations == 1 { "" } else { "s" });
    let finals = count(found.finals.len(), "final configuration");
    task.call.status(&format!(
        "{computations} halted within {steps}, reaching {finals}, in {:.3} s",
        execution.seconds.simulate
    ));
    task.call.status(&match is_complete {
        true => "the search is complete".to_owned(),
        false => format!(
            "the search is not complete: {} had not halted",
            count(found.unfinished as usize, "configuration")
        ),
    });
    let stopped = |cause: String, help: &str| {
        let error = Diagnostic::error(format!("the search stopped after {steps}, as {cause}"));
        Err(error.help(format!("the results hold the computations that halt by then; {help}")).into())
    };
    let verdict = match found.ending {
        Ending::Memory => stopped(
            format!("the next does not fit the memory budget of {} MiB", budget >> 20),
            "‹memory› sets the budget",
        ),
        Ending::Branches => stopped(
            format!("it would soon branch in more than {} ways", Search::MAX_SUCCESSORS),
            "`‹method simulate ‹runs› N›` samples the others",
        ),
        Ending::StepLimit if task.request.steps.is_none() => {
            let warning = Diagnostic::warning(format!("the search stopped at the default limit of {steps}"));
            task.call.warn(&[warning.help("‹steps› sets another limit")]);
            Ok(())
        }
        Ending::StepLimit | Ending::Complete => Ok(()),
    };
    let result = json!({
        "computations": found.computations,
        "configurations": found.finals.len(),
        "complete": is_complete,
        "halted": is_complete,
        "steps": found.steps,
        "halting_steps": found.halting_steps,
        "unfinished": found.unfinished,
        "visited": found.visited,
    });
    Ok(Outcome { layouts: vec![spelling(Layout::Thread)], result, runs: 1, verdict })
}
