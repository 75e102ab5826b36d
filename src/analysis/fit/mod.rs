//! A fit from its request to its result.

mod answer;
pub(super) mod checkpoint;
mod curves;
pub(super) mod folder;
mod result;
pub(super) mod shards;
pub(super) mod stored;
pub mod tables;
mod uncertainty;

use std::time::Instant;

pub use folder::REPORT;
pub use result::Fit;
pub use shards::{is_shard, merge, shard_of};

use super::search::{Outcome, Plan, Search, Size};
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::engine::{
    Engine, FitRequest, Model, Objective, OpenProblem, Order, ProblemObjective, RunControl, draw_seed,
};
use crate::keyword::spelling;
use crate::results::shards::Shard;
use crate::results::summary::{Detail, Origin, Summary};
use checkpoint::Checkpoint;
use folder::Folder;
use stored::Header;
use uncertainty::EarlierFit;

/// Fits a PEtab problem, or a model to the request's data. It writes the fit's folder, or its shard,
/// if the request names one.
pub fn fit(engine: &Engine, model: &Model, request: FitRequest, control: &dyn RunControl) -> Result<Fit> {
    if super::abc::applies(model, &request)? {
        return super::abc::fit(engine, model, &request, control);
    }
    let job = Job::prepare(model, &request, control)?;
    let Job { open, size, shard, .. } = &job;
    let output = request.run.output.as_deref();
    let folder = output.filter(|_| request.run.sharing.shard.is_none()).map(Folder::make).transpose()?;
    let shard_file = request.run.sharing.shard.and(output).map(crate::files::Replacement::of).transpose()?;
    let mut checkpoint = Checkpoint::new(&request, control);
    let mut fit = engine.with_objective(
        open,
        size.width().max(uncertainty::width(&request, open)),
        control,
        |objective| job.execute(objective, &mut checkpoint),
    )?;
    match shard_file {
        Some(file) => fit = shards::save(fit, &job, *shard, file)?,
        None => answer::conclude(&mut fit, folder.is_some()),
    }
    folder.map(|folder| folder.save(&mut fit, open.inputs())).transpose()?;
    checkpoint.discard();
    uncertainty::journal::discard(&request);
    Ok(fit)
}

/// A fit whose inputs have been read and whose options have been checked.
pub struct Job<'a> {
    request: &'a FitRequest,
    control: &'a dyn RunControl,
    pub open: OpenProblem,
    size: Size,
    shard: Shard,
    seed: u64,
    earlier: Option<EarlierFit>,
}

impl<'a> Job<'a> {
    /// Opens no device, and writes nothing.
    pub fn prepare(model: &Model, request: &'a FitRequest, control: &'a dyn RunControl) -> Result<Self> {
        let (size, run) = (Size::of(&request.search), &request.run);
        uncertainty::check_options(&request.uncertainty, &request.search, run.sharing.shard.is_some())?;
        check_options(request, size)?;
        let order = if size.starts == 0 { Order::Value } else { Order::GaussNewton };
        let open = OpenProblem::open(model, request, order, control)?;
        open.check_order(order)?;
        if size.starts > 0 && open.problem().estimated().next().is_none() {
            let error = Diagnostic::error("the problem has no parameter to estimate");
            return Err(error.help("`‹starts 0›` evaluates its nominal values").into());
        }
        uncertainty::check_problem(&request.uncertainty, &open)?;
        let earlier =
            request.uncertainty.from.as_ref().map(|folder| EarlierFit::read(folder, &open)).transpose()?;
        let outputs = [
            folder::outputs(
                request,
                &[&tables::FILES[..], &curves::FILES, &uncertainty::files(request)].concat(),
            ),
            run.other_outputs.clone(),
        ]
        .concat();
        folder::refuse_overwrites(&outputs, open.inputs())?;
        let shard = run.sharing.shard.unwrap_or(Shard::WHOLE);
        if shard.count > size.groups.max(1).into() {
            let message = format!(
                "the starts form {}, so {} of the shards have nothing to do",
                count(size.groups as usize, "group"),
                shard.count - u64::from(size.groups)
            );
            let help = format!(
                "a shard takes whole groups; `‹group {}›` gives each some",
                (u64::from(size.starts) / shard.count).max(1)
            );
            control.diagnostics(&[Diagnostic::warning(message).help(help)]);
        }
        let saved_seed = checkpoint::saved_seed(request)?.or(uncertainty::journal::saved_seed(request)?);
        let seed = run
            .compile
            .seed
            .or(saved_seed)
            .or(earlier.as_ref().and_then(EarlierFit::seed))
            .map_or_else(draw_seed, Ok)?;
        Ok(Self { request, control, open, size, shard, seed, earlier })
    }

    /// Gives a fit that lacks what `answer::conclude` adds.
    fn execute(&self, objective: &ProblemObjective, checkpoint: &mut Checkpoint) -> Result<Fit> {
        let (started, compiled_before) = (Instant::now(), objective.usage().seconds.compile);
        let mut outcomes = match &self.earlier {
            Some(earlier) => earlier.outcomes.clone(),
            None => self.search(objective, checkpoint)?,
        };
        let sections = uncertainty::assess(self, objective, &mut outcomes)?;
        let mut fit = Fit {
            summary: self.summary(objective),
            tables: Vec::new(),
            answer: String::new(),
            failure: None,
        };
        let best = outcomes.first().map(|best| &best.optimum).filter(|best| best.value.is_finite());
        let point = if self.size.starts == 0 {
            Some(self.open.nominal())
        } else {
            best.map(|best| best.point.clone())
        };
        if let Some(point) = point {
            let simulated = objective.simulate(&point)?.map_err(Failure::from)?;
            if let Some(best) = best {
                self.warn_of_solver_error(best.value, simulated.nllh + simulated.prior);
            }
            tables::add_best(&mut fit, &self.open, &point, &simulated);
            answer::add_best(&mut fit, &self.open, &point, &simulated);
            if self.request.run.output.is_some() || self.request.wants_curves {
                curves::add(&mut fit, objective, &point)?;
            }
        } else if let (Some(first), None) = (outcomes.first(), self.request.run.sharing.shard) {
            checkpoint.discard();
            return Err(every_start_failed(objective.cause(&first.optimum.point, Order::GaussNewton)?));
        }
        tables::add_starts(&mut fit, &self.open, &outcomes);
        sections.into_iter().for_each(|section| section.add_to(&mut fit));
        fit.summary.layouts = objective.usage().layouts;
        let seconds = objective.usage().seconds;
        fit.summary.seconds.simulate = started.elapsed().as_secs_f64() - (seconds.compile - compiled_before);
        fit.summary.seconds.compile = seconds.compile;
        Ok(fit)
    }

    /// A search can follow the solver's error to an optimum that the model does not have.
    fn warn_of_solver_error(&self, searched: f64, reported: f64) {
        if (searched - reported).abs() > answer::REACHED {
            let message = format!(
                "the best objective is {reported:.4} when it is simulated again, but was {searched:.4} in the search"
            );
            let help = "the solver's error may have misled the search; fit again with a smaller ‹rtol›";
            self.control.diagnostics(&[Diagnostic::warning(message).help(help)]);
        }
    }

    /// This shard's starts, the best first.
    fn search(&self, objective: &ProblemObjective, checkpoint: &mut Checkpoint) -> Result<Vec<Outcome>> {
        let starts = self.size.share(self.shard);
        if starts == 0 {
            return Ok(Vec::new());
        }
        let (usage, parameters) = (objective.usage(), objective.bounds().len());
        let place = match usage.device == "gpu" {
            true => format!("the GPU ({})", usage.device_name),
            false => format!("the CPU ({})", count(rayon::current_num_threads(), "thread")),
        };
        let reason = usage.reason.map_or(String::new(), |reason| format!(", as {reason}"));
        self.control.status(&format!(
            "fitting {} to {} from {} with seed {} on {place}{reason}",
            count(parameters, "parameter"),
            count(self.open.problem().measurements.len(), "measurement"),
            count(starts as usize, "start"),
            self.seed
        ));
        let quantile = |index, probability| self.open.priors().start(index, probability);
        let mut plan = Plan::new(&self.request.search, self.seed, &quantile);
        plan.first_point = self.request.search.nominal.then(|| self.open.nominal());

        let header = Header::of(self, &self.summary(objective));
        let saved = checkpoint.begin(header, self.size, objective.bounds())?;
        let mut search = saved.unwrap_or_else(|| Search::new(self.size, self.shard));
        let searched = search.run(objective, &plan, &mut |search| {
            checkpoint.save_if_due(search);
            self.control.progress(search.progress() / f64::from(starts));
            if self.control.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
        });
        searched.inspect_err(|_| checkpoint.keep(&search))?;
        checkpoint.renew(&search);
        Ok(search.outcomes())
    }

    fn summary(&self, objective: &ProblemObjective) -> Summary {
        let usage = objective.usage();
        Summary {
            version: env!("CARGO_PKG_VERSION"),
            family: crate::model::Family::Reactions.name().to_owned(),
            method: spelling(self.open.method()),
            device: usage.device.to_owned(),
            device_name: usage.device_name,
            layouts: usage.layouts,
            seed: self.seed,
            runs: 1,
            sets: 1,
            seconds: usage.seconds,
            result: serde_json::json!({}),
            detail: Detail {
                origin: Origin { time_unit: self.open.time_unit(), ..Origin::default() },
                arithmetic: usage.arithmetic,
                ..Detail::default()
            },
        }
    }
}

fn check_options(request: &FitRequest, size: Size) -> Result<()> {
    let (search, run) = (&request.search, &request.run);
    let of_searching = [
        ("‹group›", search.group.is_some()),
        ("‹max-iterations›", search.max_iterations.is_some()),
        ("‹shard›", run.sharing.shard.is_some()),
    ];
    if let Some((option, _)) = of_searching.iter().find(|option| option.1 && size.starts == 0) {
        return Err(Failure::usage(format!("{option} cannot go with `‹starts 0›`, which makes no search")));
    }
    if run.sharing.shard.is_some() && run.compile.seed.is_none() {
        let error = Diagnostic::error("‹shard› needs ‹seed›, as the starts are drawn at random");
        return Err(error
            .help(format!("give every shard the same, such as `‹seed {}›`", draw_seed()?))
            .misuse());
    }
    Ok(())
}

/// `cause` is that of one start, if it is known.
fn every_start_failed(cause: Option<Diagnostic>) -> Failure {
    let error =
        Diagnostic::error("every start failed: no point that was drawn has a finite objective and gradient");
    let help =
        "`‹starts 0›` tries the nominal values, and ‹nominal› starts from them; narrower bounds may help";
    Failure::Faults([error.help(help)].into_iter().chain(cause).collect())
}
