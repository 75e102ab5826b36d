//! The part of a fit that follows its search: it checks and runs the options for profiles and samples.

mod earlier;
mod intervals;
pub(super) mod journal;
mod options;
mod posterior;
mod text;

use serde_json::Value;

pub(super) use earlier::EarlierFit;
pub(super) use options::{check_options, check_problem};
pub(super) use posterior::save_netcdf;

use super::stored::Header;
use super::{Fit, Job};
use crate::analysis::algebra::dot;
use crate::analysis::optimiser::{Optimum, Settings};
use crate::analysis::search::Outcome;
use crate::analysis::statistics::DEFAULT_LEVEL;
use crate::analysis::uncertainty::sample::Plan;
use crate::analysis::uncertainty::{Space, profile, sample};
use crate::diagnostic::{Result, count};
use crate::engine::{
    Evaluations, FitRequest, Objective, OpenProblem, Order, ProblemObjective, UncertaintyRequest,
};
use crate::model::problem::{Format, Parameter, Scale};
use crate::results::columns::ColumnTable;
use crate::simulate::draws::special::{Tails, normal_quantile};
use journal::FileJournal;
use options::{plan, profiled};

/// What the profiles or the sample add to a fit.
pub(super) struct Section {
    /// The key of `summary` in the summary's result.
    key: &'static str,
    summary: Value,
    tables: Vec<(String, ColumnTable)>,
    lines: Vec<String>,
}

impl Section {
    pub(super) fn add_to(self, fit: &mut Fit) {
        fit.summary.result[self.key] = self.summary;
        fit.tables.extend(self.tables);
        if !self.lines.is_empty() {
            fit.answer += &format!("\n\n{}", self.lines.join("\n"));
        }
    }
}

impl Job<'_> {
    /// Checks the options of a later fit, which is to go on from this one's merged shards.
    pub fn check_sequel(&self, asked: &UncertaintyRequest) -> Result<()> {
        check_options(asked, &self.request.search, false).and_then(|()| check_problem(asked, &self.open))
    }
}

/// The most vectors that the sample evaluates at a time on the CPU, or 1 without a sample.
pub(super) fn width(request: &FitRequest, open: &OpenProblem) -> usize {
    plan(&request.uncertainty, open, false).ok().flatten().map_or(1, |plan| plan.chains * plan.temperatures)
}

/// The files that these options may write into the fit's folder.
pub(super) fn files(request: &FitRequest) -> Vec<&'static str> {
    let asked = &request.uncertainty;
    let of_profiles = intervals::TABLES.iter().filter(|_| asked.profile.is_some());
    of_profiles
        .chain(posterior::TABLES.iter().chain(&[posterior::NETCDF]).filter(|_| asked.sample.is_some()))
        .copied()
        .collect()
}

/// Makes the profiles and the sample that the job asks for. The first of `outcomes`, which is the best, is moved to a
/// better optimum if the profiles find one.
pub(super) fn assess(
    job: &Job,
    objective: &ProblemObjective,

    outcomes: &mut [Outcome],
) -> Result<Vec<Section>> {
    let mut optima = Vec::from_iter(outcomes.iter().map(|outcome| outcome.optimum.clone()));
    optima.retain(|optimum| optimum.value.is_finite());
    if optima.is_empty() || !job.request.uncertainty.is_any() {
        return Ok(Vec::new());
    }
    // The points are taken as the table of starts gives them, so that a later fit from that table gives the same bytes.
    optima
        .iter_mut()
        .for_each(|optimum| optimum.point = earlier::scaled(&job.open, &job.open.unscaled(&optimum.point)));
    let mut results = Evaluations::default();
    objective.evaluate(&optima[0].point, Order::GaussNewton, &mut results)?;
    job.earlier.iter().try_for_each(|earlier| earlier.check_objective(results.values[0]))?;
    optima[0].value = results.values[0];

    let level = job.request.uncertainty.level.unwrap_or(DEFAULT_LEVEL);
    let header = Header::of(job, &job.summary(objective));
    let (fingerprint, plan) =
        (header.fingerprint(), plan(&job.request.uncertainty, &job.open, header.device == "gpu")?);
    let mut journal = FileJournal::open(job.request, header, job.control)?;
    let mut work = Work { job, objective, optima, level, journal: &mut journal };
    let made =
        work.profiles(&mut outcomes[0].optimum).and_then(|profiles| Ok([profiles, work.sample(plan)?]));
    let mut sections = Vec::new();
    let kinds = [(intervals::KEY, intervals::TABLES), (posterior::KEY, posterior::TABLES)];
    for (made, (key, tables)) in made.inspect_err(|_| journal.keep())?.into_iter().zip(kinds) {
        let kept = || job.earlier.as_ref()?.section(key, &tables, &fingerprint, job.control);
        sections.extend(made.or_else(kept));
    }
    sections
        .iter_mut()
        .for_each(|section| section.summary[earlier::FINGERPRINT] = fingerprint.clone().into());
    Ok(sections)
}

struct Work<'a, 'b> {
    job: &'a Job<'a>,
    objective: &'a dyn Objective,
    /// The best first.
    optima: Vec<Optimum>,
    level: f64,
    journal: &'a mut FileJournal<'b>,
}

impl Work<'_, '_> {
    fn begin(&self, what: &str) {
        self.job.control.begin_stage();
        self.job.control.status(what);
    }

    fn space(&self) -> Space {
        /// A profile follows a parameter this factor beyond its estimate before it counts as open to infinity.
        const REACH: f64 = 1e9;
        let mut space = Space { limits: Vec::new(), widths: Vec::new() };
        let parameters = self.job.open.problem().estimated().zip(self.objective.bounds());
        for ((parameter, &[lower, upper]), best) in parameters.zip(&self.optima[0].point) {
            let (width, reach) = match parameter.scale {
                Scale::Linear => (10.0 * best.abs().max(1.0), REACH * best.abs().max(1.0)),
                scale => (scale.scaled(REACH), scale.scaled(REACH)),
            };
            let or_far = |bound: f64| if bound.is_finite() { bound } else { best + reach.copysign(bound) };
            space.limits.push([or_far(lower), or_far(upper)]);
            space.widths.push(if (upper - lower).is_finite() { upper - lower } else { width });
        }
        space
    }

    fn profiles(&mut self, best: &mut Optimum) -> Result<Option<Section>> {
        let (Job { request, open, control, seed, .. }, level) = (self.job, self.level);
        let parameters = &profiled(&request.uncertainty, open)?;
        if parameters.is_empty() {
            return Ok(None);
        }
        self.begin(&format!("profiling {}", count(parameters.len(), "parameter")));
        let z = normal_quantile(Tails { below: 0.5 + level / 2.0, above: 0.5 - level / 2.0 });
        let (mut settings, rise, space) = (Settings::default(), z * z / 2.0, &self.space());
        settings.max_iterations = request.search.max_iterations.unwrap_or(settings.max_iterations);
        let job = profile::Job { objective: self.objective, space, parameters, rise, settings, seed: *seed };
        let found = profile::profiles(&job, &self.optima, self.journal)?;
        let improvement = self.optima[0].value - found.best.value;
        if improvement > 0.0 {
            let iterations = best.iterations + found.best.iterations;
            *best = Optimum { initial_value: best.initial_value, iterations, ..found.best.clone() };
            self.optima.insert(0, found.best.clone());
        }
        control.diagnostics(&intervals::warnings(open, &found, improvement));
        Ok(Some(intervals::section(open, &found, level, rise, improvement)))
    }

    fn sample(&mut self, plan: Option<Plan>) -> Result<Option<Section>> {
        let (Some(plan), Job { open, control, seed, .. }) = (plan, self.job) else { return Ok(None) };
        self.begin(&format!(
            "sampling with {} at {}, in {} steps",
            count(plan.chains, "chain"),
            count(plan.temperatures, "temperature"),
            (plan.warmup + plan.draws) * plan.thin
        ));
        // PEtab 2 has no scales, so a parameter without a prior is uniform in its value on whatever scale we sample it.
        let is_uniform_in_value = |parameter: &Parameter| {
            open.problem().format == Format::Petab2
                && parameter.objective_prior.is_none()
                && parameter.scale != Scale::Linear
        };
        let slope = |parameter: &Parameter| {
            if is_uniform_in_value(parameter) { parameter.scale.derivative(1.0) } else { 0.0 }
        };
        let (slopes, priors) = (Vec::from_iter(open.problem().estimated().map(slope)), open.priors());
        let log_jacobian = &|point: &[f64]| priors.log_jacobian(point) + dot(&slopes, point);
        let job =
            sample::Job { objective: self.objective, space: &self.space(), log_jacobian, plan, seed: *seed };
        let sample = sample::sample(&job, &self.optima, self.journal)?;
        control.diagnostics(posterior::better_draw(&sample, self.optima[0].value).as_slice());
        let (section, warnings) = posterior::section(open, sample, plan, self.level);
        control.diagnostics(&warnings);
        Ok(Some(section))
    }
}

fn ids(open: &OpenProblem) -> Vec<&str> {
    open.problem().estimated().map(|parameter| &parameter.id[..]).collect()
}
