//! Writes a model's program folder, a spiking system's web page, or a reaction network's SBML.

mod sbml;

use std::path::{Path, PathBuf};

use super::call::{Call, RunControl, Silent};
use super::families::{agents, recording};
use super::job::Job;
use super::model::{Model, Parsed, repeated_settings, resolve};
use super::options::Given;
use super::request::{GenerateRequest, RunRequest, Target};
use super::workers::{Workers, on_deep_stack};
use super::{folder, problem, ptx};
use crate::diagnostic::{Failure, Result};
use crate::emit::program::{Interface, MAIN_FILE, Options};
use crate::emit::spiking::web;
use crate::files::{gzip, overwrites, sealed};
use crate::model::measures::Formulas;
use crate::simulate::sweep::Sweep;
use crate::{emit, model, read};

/// The options that take formulas.
const FORMULAS: [&str; 4] = ["at", "select", "measure", "stop-when"];

pub(super) fn write(
    model: &Model,
    request: &GenerateRequest,
    package_folders: &[PathBuf],
    control: &dyn RunControl,
) -> Result<PathBuf> {
    let call = model.call(control);
    on_deep_stack(|| generate(model, request, package_folders, &call))
        .map_err(|failure| model.locate(failure))
}

fn generate(
    model: &Model,
    request: &GenerateRequest,
    package_folders: &[PathBuf],
    call: &Call,
) -> Result<PathBuf> {
    if model.is_folder() {
        return Err(Failure::usage(format!(
            "{} is a generated program, not a model",
            model.path().display()
        )));
    }
    if request.arch.is_some() && !request.ptx {
        return Err(Failure::usage("‹arch› needs ‹ptx›"));
    }
    let given = Given::of(request, request.compile.method, false);
    if request.target == Target::Sbml {
        return write_sbml(model, request, &given, call);
    }
    let mut options = Options { vary: request.vary.clone(), ..resolve(&request.compile, call)? };
    if read::petab::recognises(&model.text()?.text) {
        let output = request.output.clone().unwrap_or_else(|| default_folder_of_problem(model.path()));
        return problem::write_folder(model.text()?, (request, &options), &output, package_folders, call);
    }
    call.warn(&repeated_settings(&options.set));
    if FORMULAS.into_iter().any(|option| given.has(option)) && request.target != Target::Web {
        check_step_formulas(model, request, &mut options)?;
    }
    let (source, Parsed { model: parsed, kind, warnings }) = (model.text()?, model.parse(&options)?);
    call.warn(&warnings);
    given.check_model(kind, &source.name)?;
    if given.has("select") && given.has("measure") {
        return Err(Failure::usage("‹measure› cannot go with ‹select›, as it replaces the time course"));
    }
    let output = request.output.clone().unwrap_or_else(|| default_folder(model.path(), &parsed));

    if request.target == Target::Web {
        let model::Model::Spiking(system) = parsed else {
            let family = kind.family.name();
            return Err(Failure::usage(format!(
                "‹target web› is for the `spiking` family, and this model is of `{family}`"
            )));
        };
        if let Some(option) = ["ptx", "method"].into_iter().chain(FORMULAS).find(|option| given.has(option)) {
            return Err(Failure::usage(format!(
                "‹{option}› does not apply to a page, which has both methods and no CUDA"
            )));
        }
        let is_page = output.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("html"));
        let path = if is_page { output } else { output.join("index.html") };
        overwrites::refuse(&[("‹output›", path.clone())], &call.files)?;
        sealed::save(&path, &web::page(*system, source, &options)?, request.force)?;
        call.warn(&options.templates.overrides().warnings());
        return Ok(path);
    }

    let (mut program, warnings) = emit::program(parsed, source, &options, read::model)?;
    call.warn(&warnings);
    if request.ptx {
        let copied = if let Interface::Agents(agents) = &program.interface {
            agents.sources.clone()
        } else {
            Vec::new()
        };
        let shown = |path: &str| agents::original_name(&copied, source, path).unwrap_or(path.to_owned());
        ptx::add(&mut program, request.arch, package_folders, &shown, call)?;
    }
    call.check_cancelled()?;
    folder::write(&program, source, &output, request.force, &call.files)?;
    Ok(output.join(MAIN_FILE))
}

fn write_sbml(model: &Model, request: &GenerateRequest, given: &Given, call: &Call) -> Result<PathBuf> {
    let text = sbml::text(model, &request.compile, given, call)?;
    let name = gzip::inner_name(model.path()).with_extension("xml");
    let path = match &request.output {
        Some(path) if gzip::has_extension(path) => {
            return Err(Failure::usage("‹target sbml› writes plain text, so ‹output› cannot end in `.gz`"));
        }
        Some(file) if file.extension().is_some() && !file.is_dir() => file.clone(),
        folder => {
            folder.as_deref().unwrap_or(Path::new("generated")).join(name.file_name().unwrap_or_default())
        }
    };
    overwrites::refuse(&[("‹output›", path.clone())], &call.files)?;
    sealed::save(&path, &text, request.force).map(|()| path)
}

/// A model that takes steps keeps its formulas for the runs of its folder, so they are checked as a run would. Names of the
/// user's own get their values only then, and are dropped from the program's inputs.
fn check_step_formulas(model: &Model, request: &GenerateRequest, options: &mut Options) -> Result<()> {
    if read::is_plainly_a_network(model.text()?) {
        return Ok(());
    }
    let Formulas { select, measure, stop_when } = request.compile.formulas.clone();
    let mut run =
        RunRequest { compile: request.compile.clone(), select, measure, stop_when, ..RunRequest::default() };
    run.compile.seed.get_or_insert_default();
    for name in &request.vary {
        run.compile.set.push((name.clone(), 0.0));
        match recording::formula_values((model, options), &run, &Sweep::default(), None).contains(name) {
            true => options.vary.retain(|varied| varied != name),
            false => drop(run.compile.set.pop()),
        }
    }
    match Job::prepare(&Workers::default(), model, run, &Silent) {
        _ if model.family() == Some(model::Family::Reactions) => {}
        // The parameters that changes assign to must be inputs.
        Ok(job) => {
            let changed = job.program().options.vary.iter().filter(|name| !request.vary.contains(name));
            options.vary.extend(changed.cloned());
        }
        Err(fault @ Failure::Usage(_)) => return Err(fault),
        // Any other fault is the model's, which is reported later, or lies with an input that only a run has.
        Err(_) => {}
    }
    Ok(())
}

/// An agent model goes by the name that it gives itself, as FLAME GPU's model files all have one name.
fn default_folder(path: &Path, model: &model::Model) -> PathBuf {
    let name = match model {
        model::Model::Agents(model) if model.name.starts_with(char::is_alphanumeric) => {
            model.name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-").into()
        }
        _ => gzip::inner_name(path).file_stem().unwrap_or_default().to_owned(),
    };
    Path::new("generated").join(name)
}

/// A problem whose file is just `problem.yaml` goes by the name of its folder.
fn default_folder_of_problem(path: &Path) -> PathBuf {
    let (stem, whole) = (path.file_stem().unwrap_or_default(), std::path::absolute(path).unwrap_or_default());
    let folder = whole.parent().and_then(Path::file_name).filter(|_| stem == "problem");
    Path::new("generated").join(folder.unwrap_or(stem))
}
