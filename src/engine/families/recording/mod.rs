//! Reads what a request asks of a model that takes steps, beyond its plain table: formulas, listed steps and states.

mod parameters;
mod vocabulary;

pub(in crate::engine) use parameters::formula_values;

use serde_json::Value;

use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::emit;
use crate::engine::execution::Outcome;
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::model::Family;
use crate::model::step_formulas::{AgentVariable, Sampled, Selector, StepFormulas, Symbol};
use crate::read::infix::Text;
use crate::results::parts::{Axis, Columns};
use crate::results::states::StateLayout;
use crate::simulate::recorder::Recording;

/// What the formulas need to know of a family's model.
pub struct StepModel<'a> {
    /// Refuses a selector that names nothing in the model.
    pub check: &'a dyn Fn(&str) -> Result<Sampled>,
    /// Says why a change cannot assign to a selector, if it cannot.
    pub refuse_target: &'a dyn Fn(&str) -> Option<Diagnostic>,
    pub agent_variables: Option<&'a dyn AgentVariables>,
    /// The columns if none are selected. With none here either, the table lists all objects.
    pub default_columns: Vec<String>,
    /// The most steps of a run. None if it may go on until it halts.
    pub steps: Option<u64>,
    pub may_halt: bool,
}

impl<'a> StepModel<'a> {
    /// A P system that never halts, and in which any selector can be changed.
    pub fn new(check: &'a dyn Fn(&str) -> Result<Sampled>, steps: Option<u64>) -> Self {
        Self {
            check,
            refuse_target: &|_| None,
            agent_variables: None,
            default_columns: Vec::new(),
            steps,
            may_halt: false,
        }
    }
}

pub trait AgentVariables {
    fn find(&self, name: &str) -> Option<AgentVariable>;
    /// The names to suggest.
    fn names(&self) -> Vec<String>;
}

/// Whether an item of `select` is more than one of the family's selectors. One that is over agents needs no name.
fn is_formula(item: &str, has_agents: bool) -> bool {
    let is_over_agents = item.starts_with("count(") || item.contains(|c| "<>=!+-*/^%&|,".contains(c));
    Text::new(item, 0).definition().is_some() || (is_over_agents && has_agents)
}

/// An option of the request that only a recorder can obey, if there is one.
pub fn first_option(task: &Task) -> Option<&'static str> {
    let (request, family) = (&task.request, task.program().interface.family());
    let options = [
        (
            "a formula in ‹select›",
            request.select.iter().any(|item| is_formula(item, family == Family::Agents)),
        ),
        ("‹measure›", !request.measure.is_empty()),
        ("‹stop-when›", request.stop_when.is_some()),
        ("‹times›", task.times.is_some()),
        ("‹state›", task.saved.is_some()),
        ("‹at›", !task.changes().is_empty()),
        ("‹save-state›", request.save_state.is_some()),
        ("‹last-row›", request.last_row),
        ("‹continue-steps›", task.restored_step > 0),
    ];
    options.into_iter().find(|option| option.1).map(|option| option.0)
}

/// The number of steps that the request asks for: with `steps`, or up to the last of `times`.
pub fn steps(task: &Task) -> Option<u64> {
    let listed = || Some((task.times.as_ref()?.last()? - task.start_time()) as u64);
    task.request.steps.or_else(listed)
}

fn whole_steps(option: &str, times: &[f64]) -> Result<Vec<u64>> {
    let whole = |&time: &f64| match time.fract() == 0.0 && time < 2f64.powi(53) {
        true => Ok(time as u64),
        false => {
            Err(Failure::usage(format!("{option}: this model takes steps, and {} is no step", number(time))))
        }
    };
    times.iter().map(whole).collect()
}

/// Refuses steps that are not whole numbers, and options that exclude each other.
pub fn check_options(task: &Task) -> Result<()> {
    let request = &task.request;
    whole_steps("‹times›", task.times.as_deref().unwrap_or_default())?;
    task.changes().iter().try_for_each(|change| whole_steps("‹at›", &change.when).map(drop))?;
    let has_no_rows = !request.measure.is_empty() && request.agents.snapshots.is_none();
    let no_rows = "‹measure›, which looks at every step and gives one row";
    let clashes = [
        ("‹every›", request.every.is_some() && has_no_rows, no_rows),
        ("‹times›", task.times.is_some() && has_no_rows, no_rows),
        ("‹last-row›", request.last_row && !request.measure.is_empty(), no_rows),
        (
            "‹save-state›",
            request.save_state.is_some() && request.stop_when.is_some(),
            "‹stop-when›, as the saved runs must all be at one step",
        ),
    ];
    match clashes.into_iter().find(|clash| clash.1) {
        Some((option, _, other)) => Err(Failure::usage(format!("{option} cannot go with {other}"))),
        None => Ok(()),
    }
}

/// Refuses changes and saved states if any of the `others` holds, and states if the job sweeps values that shape the model.
pub fn refuse_with_pauses(
    task: &Task,
    recording: &Recording,
    others: &[(bool, &str)],
    sweeps_model: bool,
) -> Result<()> {
    let uses_states = recording.saves || recording.saved.is_some();
    let sweep = (uses_states && sweeps_model, "a sweep of the system's own values");
    let Some((_, other)) = others.iter().chain([&sweep]).find(|clash| clash.0 && recording.pauses()) else {
        return Ok(());
    };
    let option = ["save-state", "state"].into_iter().find(|option| task.given.has(option)).unwrap_or("at");
    Err(Failure::usage(format!("‹{option}› cannot go with {other}")))
}

/// None if the job needs no recorder.
pub fn read(task: &Task, model: StepModel) -> Result<Option<Recording>> {
    if first_option(task).is_none() {
        return vocabulary::check_values_are_read(task, &[]).map(|()| None);
    }
    let first_step = task.start_time() as u64;
    let last_step = first_step.saturating_add(model.steps.unwrap_or(u64::MAX)).min(u64::MAX - 1);
    let reported = match &task.times {
        None => Axis::steps(model.steps.unwrap_or(0), task.every())
            .starting_at(first_step)
            .ending_at(task.request.last_row.then_some(last_step)),
        Some(times) => {
            let listed = whole_steps("‹times›", times)?;
            if let Some(step) = listed.iter().find(|step| !(first_step..=last_step).contains(step)) {
                let bound = if *step < first_step {
                    format!("start from step {first_step}")
                } else {
                    format!("cannot go beyond step {last_step}")
                };
                return Err(Failure::usage(format!("‹times› has step {step}, and the runs {bound}")));
            }
            Axis::listed_steps(listed)
        }
    };
    let (formulas, parameters) = vocabulary::read(task, &model)?;
    let schedule = task.schedule(last_step as f64).into_iter().map(|(step, index)| (step as u64, index));
    Ok(Some(Recording {
        program: emit::recorder::program(&formulas, &task.program().options.templates)?,
        formulas,
        reported,
        first_step,
        last_step,
        schedule: schedule.collect(),
        parameters,
        seed: task.seed,
        may_halt: model.may_halt,
        saved: task.saved.clone(),
        saves: task.request.save_state.is_some(),
    }))
}

/// What a recorder needs to make the table of a job for which [`read`] gives None, in a model whose runs may halt.
pub fn plain(task: &Task) -> Result<Recording> {
    let selector =
        |text: &String| Selector { text: text.clone(), sampled: Sampled::Count, over_agents: None };
    let column = |(index, text): (usize, &String)| (text.clone(), Symbol::Selector(index).into());
    let formulas = StepFormulas {
        selectors: task.request.select.iter().map(selector).collect(),
        columns: task.request.select.iter().enumerate().map(column).collect(),
        ..StepFormulas::default()
    };
    Ok(Recording {
        program: emit::recorder::program(&formulas, &task.program().options.templates)?,
        formulas,
        reported: Axis::steps(steps(task).unwrap_or(0), task.every()),
        first_step: 0,
        last_step: steps(task).unwrap_or(u64::MAX).min(u64::MAX - 1),
        schedule: Vec::new(),
        parameters: Vec::new(),
        seed: task.seed,
        may_halt: true,
        saved: None,
        saves: false,
    })
}

/// The shape of a job, given the shape that it would have without a recording. `describe_states` says what the family's
/// own words of a saved state stand for.
pub fn shape(
    mut plain: JobShape,
    recording: Option<&Recording>,
    describe_states: &dyn Fn() -> Value,
) -> JobShape {
    let Some(recording) = recording else { return plain };
    let names =
        recording.changed_parameters().into_iter().map(|index| recording.formulas.parameters[index].clone());
    let (changed, clock) = (Vec::from_iter(names), recording.last_step as f64);
    let layout = || StateLayout { clock, held: changed.clone(), changed, detail: describe_states() };
    plain.totals.add(recording.stopped(0));
    let columns = recording.columns(!matches!(plain.columns, Columns::Reals(_)));
    JobShape { axis: recording.axis(), columns, final_states: recording.saves.then(layout), ..plain }
}

pub fn say_stopped(task: &Task, outcome: &Outcome) {
    let Some((stopped, condition)) =
        outcome.result["stopped_runs"].as_u64().zip(task.request.stop_when.as_ref())
    else {
        return;
    };
    task.call.status(&match (task.is_single(), stopped) {
        (true, 0) => format!("`{condition}` never held"),
        (true, _) => format!("the run stopped as `{condition}` held"),
        (false, _) => format!("`{condition}` stopped {}", count(stopped as usize, "run")),
    });
}
