//! Reads and checks what a fit by ABC is given, and opens its simulator.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::design::Design;
use super::results;
use super::sampler::least_budget;
use super::simulator::{Simulator, value_at};
use crate::analysis::fit::folder;
use crate::diagnostic::options::spell;
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source};
use crate::engine::{Batch, BatchPlan, Batches, ByName, Engine, FitRequest, Model, RunControl};
use crate::files::log::FileLog;
use crate::files::overwrites;
use crate::model::Family;
use crate::model::data::{Data, Estimate};
use crate::read;
use crate::read::data::{name_of, noise_level, started};

const DEFAULT_PARTICLES: u32 = 1000;
/// The default budget, in simulations for each particle.
const BUDGET_PER_PARTICLE: u64 = 1000;
/// With more, hardly any proposal lies within all bounds.
const MAX_ESTIMATES: usize = 20;
/// The most runs of a batch, and the most numbers that they may give.
const MAX_BATCH: [usize; 2] = [1 << 16, 1 << 23];
/// An agent model makes one run at a time, so small batches cost it nothing and allow more checkpoints.
const MAX_AGENT_RUNS: usize = 512;

/// The options that only ABC takes.
const OWN_OPTIONS: &str =
    "particles simulations precision scale epsilon parameters dialect include state accuracy inconsistent at";
/// The options that ABC shares with a fit by likelihood.
const COMMON_OPTIONS: &str =
    "data estimate level method set strict templates seed device threads rtol atol max-step max-work";

fn is_among(options: &str, name: &str) -> bool {
    options.split(' ').any(|own| own == name)
}

/// Whether the model is fitted by ABC. If it is not, the options of ABC are refused.
pub fn applies(model: &Model, request: &FitRequest) -> Result<bool> {
    let is_stochastic = request.run.compile.method.is_some_and(|method| method.is_stochastic());
    let source = model.source().filter(|source| !read::petab::recognises(&source.text));
    if source.is_some_and(|source| is_stochastic || read::plainly_takes_steps(source)) {
        return Ok(true);
    }
    let given = request.options().find(|option| option.1 && is_among(OWN_OPTIONS, option.0));
    let Some((option, _)) = given else { return Ok(false) };
    let error = Diagnostic::error(format!("‹{option}› does not apply to a fit of differential equations"));
    Err(error.help("it is for a stochastic model with ‹data›: `‹method ssa›`, `‹method tau›`, a PDP system or agents").misuse())
}

pub struct Inputs {
    pub table: Arc<Source>,
    pub data: Data,
    pub estimates: Vec<Estimate>,
    /// For each measured column, the estimate that is the standard deviation of its measurements' errors.
    pub noise: Vec<Option<usize>>,
    /// The values of `set` that are the model's, and not such deviations.
    set: Vec<(String, f64)>,
    family: Family,
    pub takes_steps: bool,
    pub particles: u64,
    pub budget: u64,
    /// The model's files and the table.
    pub files: BTreeSet<PathBuf>,
}

impl Inputs {
    pub fn read(model: &Model, request: &FitRequest, control: &dyn RunControl) -> Result<Self> {
        refuse_other_options(request)?;
        if model.is_folder() {
            return Err(Failure::usage("a fit by ABC needs the model's file, and not a program folder"));
        }
        let particles = u64::from(request.abc.particles.unwrap_or(DEFAULT_PARTICLES));
        let (budget, least) =
            (request.abc.simulations.unwrap_or(BUDGET_PER_PARTICLE * particles), least_budget(particles));
        if budget < least {
            let error =
                Diagnostic::error(format!("{particles} particles need `‹simulations {least}›` or more"));
            return Err(error.help("give a larger budget, or fewer ‹particles›").misuse());
        }
        let estimates = read::data::estimates(&request.estimate)?;
        let Some(path) = request.data.as_ref().filter(|_| !estimates.is_empty()) else {
            let error = Diagnostic::error("a fit of a model needs ‹data› and ‹estimate›");
            return Err(error
                .help("give a table of measurements, and each parameter as in `‹estimate k=0:1›`")
                .misuse());
        };
        if estimates.len() > MAX_ESTIMATES {
            return Err(Failure::usage(format!("‹estimate›: ABC takes at most {MAX_ESTIMATES} parameters")));
        }
        let (family, names) = model.names_for_data(&request.run.compile, &estimates, control)?;
        if !matches!(family, Family::Reactions | Family::Pdp | Family::Agents) {
            let error =
                Diagnostic::error(format!("a model of the `{}` family cannot be fitted", family.name()));
            return Err(error
                .help("each of its values needs a program of its own; `run` can sweep them")
                .misuse());
        } else if request.run.state.is_some() && family != Family::Agents {
            return Err(Failure::usage("a fit takes ‹state› only for the agents that a model starts with"));
        }

        let log = FileLog::new(control.file_listener());
        let (table, warning) = request.load_data(path, &log)?;
        overwrites::refuse(&outputs(request), &log)?;
        let table = Arc::new(table);
        let (mut data, warnings) = read::data::read(&table, &names)?;
        check(&data, &estimates, &table)?;
        control.diagnostics(&Vec::from_iter(warning.into_iter().chain(warnings)));

        let (mut set, mut noise) = (request.run.compile.set.clone(), Vec::new());
        let plain = |name: &str| started(name).unwrap_or(name).trim_matches(['[', ']']).to_owned();
        if let Some(both) =
            estimates.iter().find(|estimate| set.iter().any(|given| plain(&given.0) == plain(&estimate.name)))
        {
            return Err(Failure::usage(format!("`{}` is given both to ‹estimate› and to ‹set›", both.name)));
        }
        for (measured, name) in data.measured.iter().map(noise_level).enumerate() {
            let mut lacking = data
                .points
                .iter_mut()
                .filter(|point| point.measured == measured && point.sd.is_none())
                .peekable();
            let is_level = |given: &String| *given == name && !names.constants.contains(&name);
            let estimate = estimates.iter().position(|estimate| is_level(&estimate.name));
            let given = set.extract_if(.., |given| is_level(&given.0)).last().map(|given| given.1);
            match estimate.map(|at| estimates[at].lower).or(given) {
                Some(_) if lacking.peek().is_none() => {
                    return Err(Failure::usage(format!(
                        "`{name}` has no use, as the table gives those deviations"
                    )));
                }
                Some(..0.0) => {
                    return Err(Failure::usage(format!(
                        "`{name}` is a standard deviation, so it cannot be negative"
                    )));
                }
                _ => lacking.for_each(|point| point.sd = given),
            }
            noise.push(estimate);
        }
        if (0..estimates.len()).all(|estimate| noise.contains(&Some(estimate))) {
            return Err(Failure::usage("‹estimate› names no value of the model"));
        }
        let (takes_steps, files) = (family != Family::Reactions, model.inputs() | &*log.inputs());
        Ok(Self { table, data, estimates, noise, set, family, takes_steps, particles, budget, files })
    }

    pub fn name_of(&self, measured: usize) -> &str {
        name_of(&self.data.measured[measured].text)
    }

    /// Generates the model's program, with the estimated values and the conditions as its inputs.
    pub fn simulator<'a>(
        &'a self,
        (engine, model, request): (&'a Engine, &'a Model, &'a FitRequest),
        design: &'a Design,
        (seed, opens_device): (u64, bool),
        control: &'a dyn RunControl,
    ) -> Result<Simulator<'a>> {
        let (data, estimates) = (&self.data, &self.estimates);
        let of_model = Vec::from_iter((0..estimates.len()).filter(|&at| !self.noise.contains(&Some(at))));
        let given =
            of_model.iter().map(|&at| &estimates[at].name).chain(data.conditions.iter().map(|own| &own.text));
        let names = given.map(|name| started(name).unwrap_or(name).to_owned()).collect();
        let select = data.measured.iter().map(|heading| heading.text.clone()).collect();
        let plan = BatchPlan {
            engine,
            model,
            options: &request.run,
            set: &self.set,
            names,
            select,
            model_seed: seed,
            opens_device,
        };

        let most_runs = if self.family == Family::Agents { MAX_AGENT_RUNS } else { MAX_BATCH[0] };
        let most_runs = most_runs.min(MAX_BATCH[1] / (design.times.len() * data.measured.len()));
        let batch_size = (most_runs / design.runs.len()).max(1);
        let middle = of_model.iter().map(|&at| value_at(&estimates[at], false, 0.5));
        let usual_size = batch_size.min(8 * self.particles as usize);
        let values = Vec::from_iter(middle.chain(data.settings[0].iter().copied()))
            .repeat(usual_size * design.runs.len());
        let usual = Batch {
            values,
            times: &design.times,
            seed,
            max_work: request.run.reactions.max_work,
            progress: [0.0; 2],
        };
        let batches = Batches::open(plan, (usual, outputs(request)), control).map_err(in_terms_of_a_fit)?;
        if let Some(name) = batches.shaping() {
            let error = Diagnostic::error(format!("`{name}` shapes the model, so a fit cannot vary it"));
            return Err(error
                .help(
                    "only initial counts and the values in probabilities can be estimated, or be conditions",
                )
                .misuse());
        }
        let mut is_whole = vec![false; estimates.len()];
        for (_, &at) in of_model.iter().enumerate().filter(|own| batches.is_whole(own.0)) {
            let Estimate { name, lower, upper, .. } = &estimates[at];
            if lower.ceil() >= upper.floor() {
                return Err(Failure::usage(format!(
                    "‹estimate›: `{name}` is a whole number, and its bounds leave no choice"
                )));
            }
            is_whole[at] = true;
        }
        Ok(Simulator { batches, inputs: self, design, of_model, is_whole, batch_size })
    }
}

/// The files that the fit and its caller are going to write.
fn outputs(request: &FitRequest) -> Vec<overwrites::Output> {
    [folder::outputs(request, &results::FILES), request.run.other_outputs.clone()].concat()
}

fn refuse_other_options(request: &FitRequest) -> Result<()> {
    let is_foreign = |&(name, is_given): &(&str, bool)| {
        is_given && !is_among(OWN_OPTIONS, name) && !is_among(COMMON_OPTIONS, name)
    };
    let shard = ("shard", request.run.sharing.shard.is_some_and(|shard| shard.count > 1));
    let Some((option, _)) = request.options().chain([shard]).find(is_foreign) else { return Ok(()) };
    let help = match option {
        "shard" => "each generation needs all of the last, so the fit is one job, or a single shard",
        _ => {
            "ABC gives a sample of the posterior by itself; ‹particles› sets its size, and ‹simulations› the budget"
        }
    };
    Err(Diagnostic::error(format!("‹{option}› does not apply to a stochastic model, which is fitted by ABC"))
        .help(help)
        .misuse())
}

/// Refuses what a table may hold for a fit of differential equations, but that single runs cannot be compared with.
fn check(data: &Data, estimates: &[Estimate], table: &Arc<Source>) -> Result<()> {
    let mut findings = Findings::default();
    let mut refuse = |message: String, span, help: &str| {
        findings.push(Diagnostic::error(message).at(span).help(help).within(table))
    };
    let bare = |name: &'_ str| started(name).unwrap_or(name).to_owned();
    for (column, heading) in data.conditions.iter().enumerate() {
        let name = &heading.text;
        if estimates.iter().any(|estimate| bare(&estimate.name) == bare(name)) {
            refuse(
                format!("`{name}` is estimated, but the table gives its values"),
                heading.span,
                "remove the column",
            );
        } else if data.settings.iter().any(|setting| setting[column].is_nan()) {
            refuse(
                format!("`{name}` is blank in some rows"),
                heading.span,
                "a fit by ABC needs its value in every row",
            );
        }
    }
    for heading in data
        .measured
        .iter()
        .filter(|heading| table.text[heading.span.end - table.start()..].starts_with("-mean"))
    {
        let help =
            "a mean is smoother than any run; give each replicate, with a column `run` that tells them apart";
        refuse("ABC compares single runs with the data, and these are means".to_owned(), heading.span, help);
    }
    if let Some(point) = data.points.iter().find(|point| point.time.is_infinite()) {
        refuse(
            "a stochastic run has no steady state".to_owned(),
            point.span,
            "give a time by which the runs have settled",
        );
    }
    findings.finish().map(drop)
}

/// The engine's messages name the options of a run, in whose place the user of a fit has given others.
fn in_terms_of_a_fit(mut failure: Failure) -> Failure {
    let rename = |text: &str| {
        spell(text, |name, value| {
            let name = match name {
                "params" => "estimate",
                "select" | "times" => "data",
                other => other,
            };
            value.map_or(format!("‹{name}›"), |value| format!("‹{name} {value}›"))
        })
    };
    let faults = match &mut failure {
        Failure::Faults(faults) => &mut faults[..],
        Failure::Usage(fault) => std::slice::from_mut(fault),
        Failure::Interrupted | Failure::PipeClosed => &mut [],
    };
    for fault in faults {
        (fault.message, fault.help) = (rename(&fault.message), fault.help.as_deref().map(rename));
    }
    failure
}
