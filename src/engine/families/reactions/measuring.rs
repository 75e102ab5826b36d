//! A reaction network's formula columns, its measures and the condition that ends its runs, which are parts of its program.

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::reactions::Interface;
use crate::engine::model::Model;
use crate::engine::request::RunRequest;
use crate::engine::task::Task;
use crate::model::Family;
use crate::model::measures::{Formulas, ROW_TIME};
use crate::read::infix::Text;
use crate::simulate::ensemble::Columns;

/// The name of the column that an item of `select` gives, if the item is `NAME=FORMULA`.
fn formula_name(item: &str) -> Option<&str> {
    Text::new(item, 0).definition().map(|sides| sides.0.text)
}

/// Gives a request the formulas that its program must have. A program folder has its own formulas, and refuses any
/// others. In a family that takes steps, the folder's formulas are only defaults.
pub fn settle_formulas(request: &mut RunRequest, model: &Model) -> Result<()> {
    let select = request.select.iter().filter(|item| formula_name(item).is_some()).cloned().collect();
    let asked = Formulas { select, measure: request.measure.clone(), stop_when: request.stop_when.clone() };
    let Some(folder) = model.folder_program() else {
        request.compile.formulas = asked;
        return Ok(());
    };
    let made = &folder.program().options.formulas;
    if folder.kind.family != Family::Reactions {
        if request.select.is_empty() && request.measure.is_empty() {
            (request.select, request.measure) = (made.select.clone(), made.measure.clone());
        }
        request.stop_when = request.stop_when.take().or_else(|| made.stop_when.clone());
        return Ok(());
    }
    let bare =
        |texts: &[String]| Vec::from_iter(texts.iter().map(|text| text.replace(char::is_whitespace, "")));
    let differs = |asked: &[String], made: &[String]| !asked.is_empty() && bare(asked) != bare(made);
    let lacking = [
        ("‹select›", bare(&asked.select).iter().any(|item| !bare(&made.select).contains(item))),
        ("‹measure›", differs(&asked.measure, &made.measure)),
        ("‹stop-when›", differs(asked.stop_when.as_slice(), made.stop_when.as_slice())),
    ];
    if let Some((option, _)) = lacking.into_iter().find(|option| option.1) {
        let error =
            Diagnostic::error(format!("{} was generated without this {option}", model.path().display()));
        return Err(error.help(format!("give {option} to `generate`, or run the model file")).misuse());
    }
    (request.measure, request.stop_when) = (made.measure.clone(), made.stop_when.clone());
    Ok(())
}

/// Refuses the options that measures or early ends cannot go with.
pub(super) fn check(task: &Task) -> Result<()> {
    let request = &task.request;
    if request.stop_when.is_some() && request.save_state.is_some() {
        return Err(Failure::usage(
            "‹save-state› cannot go with ‹stop-when›, as a state has one time for all runs",
        ));
    }
    if request.measure.is_empty() {
        return Ok(());
    }
    if task.times.is_some() {
        let error = Diagnostic::error("‹times› cannot go with ‹measure›, which replaces the time course");
        return Err(error.help("‹start› and ‹end› give the span that is measured").misuse());
    }
    let idle = ["steps", "dt"].into_iter().filter(|option| task.given.has(option));
    let warn = |option| {
        Diagnostic::warning(format!("‹{option}› has no effect, as measures cover the whole trajectory"))
    };
    task.call.warn(&Vec::from_iter(idle.map(warn)));
    Ok(())
}

/// The columns of the job's table, and the times at which the kernels write rows. `times` are the times of the job's time
/// course.
pub(super) fn table(task: &Task, interface: &Interface, times: Vec<f64>) -> Result<(Columns, Vec<f64>)> {
    let request = &task.request;
    let names = |items: &[String]| {
        Vec::from_iter(items.iter().map(|item| formula_name(item).unwrap_or(item).to_owned()))
    };
    if !request.measure.is_empty() {
        return Ok((Columns::measures(names(&request.measure), times[0]), vec![times[times.len() - 1]]));
    }
    let mut names =
        names(if request.select.is_empty() { &interface.default_columns } else { &request.select });
    let shows_runs = (request.each || task.runs() == 1) && task.population.pooling.is_none();
    names.extend((shows_runs && request.stop_when.is_some()).then(|| ROW_TIME.to_owned()));
    Ok((Columns::select(interface, Some(names))?, times))
}
