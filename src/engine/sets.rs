//! The parameter sets of a job: its table and its grids, and the columns that only label the sets.

use super::call::Call;
use super::model::Model;
use super::request::{ParameterSets, RunRequest, Streams};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::emit::program::{Interface, Program, Swept};
use crate::model::agents::find_part;
use crate::read::sets::{LabelColumn, Sets};
use crate::read::{self, plingua};
use crate::results::labels::Labels;
use crate::simulate::part::MAX_STREAMS;
use crate::simulate::sweep::Sweep;

/// Moves a MeCoGUI table from `params` to `parameters`: it is one set of a P-Lingua model's values, whichever names it.
pub(super) fn recognise_mecogui_table(request: &mut RunRequest, model: &Model, call: &Call) {
    let Some(ParameterSets::File(path)) = &request.params else { return };
    let source =
        model.source().filter(|source| !model.is_folder() && plingua::recognises(source.text.trim_start()));
    // A pipe cannot be read twice, and faults are reported when the table is read for use.
    let is_mecogui = |source| {
        read::table::load(path, &call.files)
            .is_ok_and(|(table, _)| plingua::parameters::is_table(&table, source))
    };
    if request.compile.parameters.is_none() && path.is_file() && source.is_some_and(is_mecogui) {
        request.compile.parameters = Some(path.clone());
        request.params = None;
    }
}

/// The table of `params`. A table in memory is moved out of the request, as it may be large.
pub(super) fn take_table(request: &mut RunRequest, call: &Call) -> Result<Option<Sets>> {
    match &mut request.params {
        None => Ok(None),
        Some(ParameterSets::File(path)) => {
            let table = read::sets::read(&call.read_table(path)?)?;
            call.warn(table.row_of_sums().as_slice());
            Ok(Some(table))
        }
        Some(ParameterSets::Table { names, values, labels }) => {
            use std::mem::take;
            checked_table(take(names), take(values), take(labels)).map(Some)
        }
    }
}

fn checked_table(names: Vec<String>, values: Vec<f64>, labels: Vec<(String, Vec<String>)>) -> Result<Sets> {
    let refuse = |problem: String| Err(Failure::usage(format!("‹params›: {problem}")));
    if names.is_empty() || values.is_empty() {
        return refuse("it needs a column of numbers, and a row".to_owned());
    }
    if !values.len().is_multiple_of(names.len())
        || labels.iter().any(|column| column.1.len() * names.len() != values.len())
    {
        return refuse("its columns differ in length".to_owned());
    }
    let mut seen = std::collections::HashSet::new();
    if let Some(name) =
        names.iter().chain(labels.iter().map(|column| &column.0)).find(|name| !seen.insert(*name))
    {
        return refuse(format!("`{name}` heads two columns"));
    }
    if let Some(place) = values.iter().position(|value| !value.is_finite()) {
        let (name, set) = (&names[place % names.len()], place / names.len() + 1);
        return refuse(format!("`{name}` is {} in set {set}, and must be a finite number", values[place]));
    }
    let label = |(name, cells): (String, Vec<String>)| {
        let fault = Diagnostic::error(format!(
            "‹params›: `{name}` is a value of the model, but its column holds text"
        ));
        LabelColumn { name, cells, fault: Some(fault.help("convert the column to numbers, or rename it")) }
    };
    Ok(Sets { names, values, labels: labels.into_iter().map(label).collect() })
}

/// Every combination of the table's rows, the request's grids and its drawn sets, and the table's columns of text.
pub(super) fn combine(
    table: Option<Sets>,
    request: &RunRequest,
    seed: u64,
) -> Result<(Sweep, Vec<LabelColumn>)> {
    let (mut sweep, mut labels) = (Sweep::default(), Vec::new());
    sweep.streams = request.streams.unwrap_or_default();
    if let Some(table) = table {
        sweep.add_rows(table.names, table.values)?;
        labels = table.labels;
    }
    request.sweep.iter().try_for_each(|grid| sweep.add_grid(grid.clone()))?;
    for (name, values) in &request.listed_sweep {
        sweep.add_rows(vec![name.clone()], values.clone())?;
    }
    super::population::add_draws(&mut sweep, request, seed)?;
    Ok((sweep, labels))
}

/// Whether `name` stands for a number in the model. A P system keeps no list of its parameters, so it is parsed again
/// with that name as an input.
pub(super) fn has_value(model: &Model, program: &Program, name: &str) -> bool {
    match &program.interface {
        Interface::Reactions(interface) => interface.observables.iter().any(|known| known.name == name),
        Interface::Agents(interface) => find_part(&interface.model.constants, name).is_some(),
        Interface::Pdp(_) | Interface::Spiking(_) | Interface::Membranes(_) => {
            let mut options = program.options.clone();
            options.vary.push(name.to_owned());
            model.parse(&options).is_ok()
        }
    }
}

/// The swept values of one set, as the inputs of a program.
pub(super) fn swept_inputs(sweep: &Sweep, set: u64, request: &RunRequest) -> Vec<Swept> {
    let input = |(name, first): (String, f64)| Swept { option: request.sweeping_option(&name), name, first };
    sweep.set(set).into_iter().map(input).collect()
}

/// Takes the columns of text for labels, unless one is headed by a value of the model and so must hold numbers.
pub(super) fn labels(
    columns: Vec<LabelColumn>,
    request: &RunRequest,
    model: &Model,
    program: &Program,
    call: &Call,
) -> Result<Labels> {
    let mut labels = Labels::default();
    for LabelColumn { name, cells, fault } in columns {
        if let Some(fault) = fault.filter(|_| has_value(model, program, &name)) {
            let is_file = matches!(request.params, Some(ParameterSets::File(_)));
            return Err(if is_file { fault.into() } else { fault.misuse() });
        }
        labels.names.push(name);
        labels.rows.resize(cells.len(), Vec::new());
        labels.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }
    if !labels.is_empty() {
        call.status(&format!(
            "the text under {} labels the sets, and changes no value",
            list_names(&labels.names)
        ));
    }
    Ok(labels)
}

/// Refuses more independent runs than there are random streams. Warns where the sets of a sweep could be taken for
/// independent samples, unless the user has chosen the streams.
pub(super) fn check_streams(
    request: &RunRequest,
    sweep: &Sweep,
    program: &Program,
) -> Result<Option<Diagnostic>> {
    let (sets, runs) = (sweep.sets(), u64::from(request.runs.unwrap_or(1)));
    if sweep.streams == Streams::Independent && sets.saturating_mul(runs) > MAX_STREAMS {
        let error = Diagnostic::error(format!(
            "`‹streams independent›` allows {MAX_STREAMS} runs over all sets, and this job has {sets} sets of {runs}"
        ));
        return Err(error.help("split the sets among several jobs, each with its own ‹seed›").misuse());
    }
    let misleads = request.streams.is_none()
        && sweep.streams == Streams::Common
        && sets > 1
        && runs == 1
        && program.may_be_noisy();
    Ok(misleads.then(|| {
        Diagnostic::warning(format!(
            "the {sets} sets share one random stream, with one run each, so any noise in them is not independent"
        ))
        .help("`‹streams independent›` gives each set its own stream; `‹streams common›` keeps the shared one")
    }))
}
