//! Reads the problem that a path and a request name, and gives it the values of `set`.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Failure, Result, Source};
use crate::emit::program::Options;
use crate::emit::reactions::settable;
use crate::engine::call::Call;
use crate::engine::compiled::CompiledModel;
use crate::engine::fit_request::FitRequest;
use crate::engine::folder;
use crate::engine::model::{Model, repeated_settings, resolve};
use crate::model::expr::Expr;
use crate::model::problem::{Experiment, Problem};
use crate::model::reactions::Formula;
use crate::read;

pub struct Read {
    pub problem: Problem,
    pub source: Arc<Source>,
    pub options: Options,
    /// The program, if it comes from a folder.
    pub folder: Option<Arc<CompiledModel>>,
}

/// Leaves the problem's files in `call`, also if it fails.
pub fn read(model: &Model, request: &FitRequest, call: &mut Call) -> Result<Read> {
    let folder = model.folder_program().cloned();
    let options = match &folder {
        Some(folder) => options_of_folder(model, folder, request, call)?,
        None => resolve(&request.run.compile, call)?,
    };
    let mut source = model.text()?.clone();
    let found = problem(&mut source, request, &options, call);
    let source = call.source.insert(Arc::new(source)).clone();
    let (mut problem, warnings) = found?;
    call.warn(&warnings);
    set_values(&mut problem, &options, call)?;
    Ok(Read { problem, source, options, folder })
}

fn problem(
    source: &mut Source,
    request: &FitRequest,
    options: &Options,
    call: &Call,
) -> Result<(Problem, Vec<Diagnostic>)> {
    match (read::petab::recognises(&source.text), &request.data) {
        (true, None) if request.estimate.is_empty() => read::petab::problem(source, &options.settings()),
        (true, data) => {
            let option = if data.is_some() { "‹data›" } else { "‹estimate›" };
            Err(Failure::usage(format!("{option} is for a model, and {} is a PEtab problem", source.name)))
        }
        (false, Some(data)) => {
            let estimates = read::data::estimates(&request.estimate)?;
            let (table, warning) = request.load_data(data, &call.files)?;
            call.warn(warning.as_slice());
            read::data::problem(source, table, &estimates, &options.settings())
        }
        (false, None) => {
            let error = Diagnostic::error(format!("{} is not a PEtab problem", source.name));
            Err(error.help("name a problem's YAML file, or give a model its ‹data› and ‹estimate›").misuse())
        }
    }
}

fn options_of_folder(
    model: &Model,
    folder: &CompiledModel,
    request: &FitRequest,
    call: &Call,
) -> Result<Options> {
    let (path, program, asked) = (model.path(), folder.program(), &request.run.compile);
    let refused = |what: &str, help: &str| Diagnostic::error(format!("{} {what}", path.display())).help(help);
    if !super::is_of_problem(program) {
        let help = "fit the model's file, or generate a folder from a PEtab problem";
        return Err(refused("is the program of a model, which has no likelihood", help).misuse());
    }
    if model.source().is_none() {
        let help =
            "the copy in `source` cannot be edited; edit the problem itself, and generate the folder again";
        return Err(refused("no longer holds its problem as it was generated", help).into());
    }
    folder::check_options(path, program, asked, call)?;
    if !asked.set.is_empty() {
        return Err(refused("runs as it stands, and takes no ‹set›", "give ‹set› to `generate`").misuse());
    }
    call.warn(&folder.warnings);
    Ok(Options { strict: program.options.strict || asked.strict, ..program.options.clone() })
}

/// The readers have already fixed those values that are parameters of the problem.
pub fn set_values(problem: &mut Problem, options: &Options, call: &Call) -> Result<()> {
    call.warn(&repeated_settings(&options.set));
    for (name, value) in &options.set {
        let var = settable(&problem.network, name, "‹set›")?;
        if problem.observables.iter().any(|observable| observable.placeholders.contains(&var)) {
            return Err(Failure::usage(format!(
                "‹set›: `{name}` is a placeholder, which each measurement fills in"
            )));
        }
        let same = problem
            .network
            .species_of(var)
            .map_or([var; 2], |species| [species.amount, species.concentration]);
        let overrides =
            |one: &&Experiment| one.periods[0].changes.iter().any(|change| same.contains(&change.target));
        if let Some(experiment) = problem.experiments.iter().find(overrides) {
            let message =
                format!("‹set›: experiments such as `{}` keep their own value of `{name}`", experiment.id);
            call.warn(&[Diagnostic::warning(message).at(experiment.span)]);
        }
        let span = problem.network[var].span;
        problem.network.set_initial(var, Formula { expr: Expr::Number(*value), span });
    }
    Ok(())
}
