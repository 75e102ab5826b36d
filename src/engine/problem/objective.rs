//! A problem's objective during one call of the engine.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::resident::Resident;
use super::{OpenProblem, causes};
use crate::device::{Choice, CompileControl, Device, OptLevel, locked};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::Engine;
use crate::engine::call::{Call, RunControl, with_source};
use crate::engine::objective::{Evaluations, Objective, Order};
use crate::keyword::spelling;
use crate::model::problem::Measurement;
use crate::results::summary::Seconds;
use crate::simulate::ensemble;
use crate::simulate::likelihood::{Answers, Simulated, Totals};

/// A call that has used more device memory than this frees it, and any other leaves it for the next call.
const MAX_IDLE_BYTES: usize = 256 << 20;
/// So many vectors are worth a thread for unscaling them.
const VECTORS_PER_TASK: usize = 512;

pub struct ProblemObjective<'a> {
    open: &'a OpenProblem,
    device: Arc<dyn Device>,
    /// Why `auto` took this device.
    reason: Option<&'static str>,
    control: CompileControl<'a>,
    state: Mutex<State>,
}

struct State {
    resident: Resident,
    totals: Vec<Totals>,
    seconds: Seconds,
    evaluations: u64,
}

/// The simulation of a problem's measurements for one parameter vector. Each list is in the order of the measurements.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The negative log-likelihood, without the priors.
    pub nllh: f64,
    /// The sum of the squared residuals.
    pub chi2: f64,
    /// The priors' term of the objective. It is infinite where a prior is 0.
    pub prior: f64,
    /// Not transformed.
    pub values: Vec<f64>,
    pub sigmas: Vec<f64>,
    /// The transformed measurement minus the transformed value, over sigma.
    pub residuals: Vec<f64>,
}

/// Where an objective runs, and what it has cost.
pub struct Usage {
    /// `cpu` or `gpu`.
    pub device: &'static str,
    pub device_name: String,
    /// What decides the last digits of a CPU's results.
    pub arithmetic: Option<String>,
    /// Why `auto` took this device.
    pub reason: Option<&'static str>,
    pub layouts: Vec<String>,
    /// Since the problem was opened, for this call.
    pub seconds: Seconds,
    /// The number of vectors.
    pub evaluations: u64,
}

impl Engine {
    /// Does `work` with the problem's objective, on the engine's threads. `vectors` is the number of vectors that the
    /// whole job can give at a time, by which `auto` chooses the device. If that is a card which then cannot evaluate
    /// a single vector, `work` is done again on the CPU.
    pub fn with_objective<T: Send>(
        &self,
        open: &OpenProblem,
        vectors: usize,
        control: &dyn RunControl,
        mut work: impl FnMut(&ProblemObjective) -> Result<T> + Send,
    ) -> Result<T> {
        let mut value = None;
        self.with_erased_objective(open, vectors, control, &mut |objective| {
            value = Some(work(objective)?);
            Ok(())
        })?;
        Ok(value.expect("the work has succeeded"))
    }

    fn with_erased_objective(
        &self,
        open: &OpenProblem,
        vectors: usize,
        control: &dyn RunControl,
        work: &mut (dyn FnMut(&ProblemObjective) -> Result<()> + Send),
    ) -> Result<()> {
        let call = Call { source: Some(open.source.clone()), ..Call::new(control) };
        let mut attempt = |Choice { device, reason, warnings }| {
            call.warn(&warnings);
            let idle = {
                let mut idle = locked(open.idle.get());
                idle.iter().position(|resident| resident.is_on(&device)).map(|place| idle.swap_remove(place))
            };
            let resident = idle.map_or_else(|| Resident::new(open, open.effort, device.clone()), Ok)?;
            let (is_cancelled, on_slow) = (|| control.is_cancelled(), || call.notice_slow_compile());
            let opt_level = match open.opt_level {
                // Optimising takes longer than evaluating one vector.
                OptLevel::AsNeeded if open.order == Order::Value && vectors <= 1 && !device.is_gpu() => {
                    OptLevel::Draft
                }
                OptLevel::AsNeeded => OptLevel::Full,
                chosen => chosen,
            };
            let objective = ProblemObjective {
                open,
                device,
                reason,
                control: CompileControl { opt_level, is_cancelled: &is_cancelled, on_slow: &on_slow },
                state: Mutex::new(State {
                    resident,
                    totals: Vec::new(),
                    seconds: Seconds { ..open.seconds },
                    evaluations: 0,
                }),
            };
            work(&objective).inspect_err(|_| {
                (locked(&objective.state).evaluations > 0).then(|| call.restart.rule_out());
            })?;
            let resident = objective.state.into_inner().ok().map(|state| state.resident);
            locked(open.idle.get()).extend(resident.filter(|resident| resident.bytes <= MAX_IDLE_BYTES));
            Ok(())
        };
        let outcome = self.workers.run(open.threads, control, || {
            let (runs, threads) = (
                vectors.saturating_mul(open.code.experiments.runs.len()),
                self.workers.threads(open.threads),
            );
            let needed = ensemble::gpu_speed_needed(open.code.interface(), runs.max(1), threads);
            let choice = self.devices.choose(open.device, (needed < 1.0).then_some(needed))?;
            choice.is_gpu_by_auto().then(|| call.restart.allow());
            let name = choice.device.name();
            attempt(choice).or_else(|failure| match call.restart.is_possible() {
                true => attempt(self.devices.cpu_after(&name, failure)?),
                false => Err(failure),
            })
        });
        outcome.map_err(|failure| with_source(&call.source, failure))
    }
}

impl ProblemObjective<'_> {
    pub fn problem(&self) -> &OpenProblem {
        self.open
    }

    /// The simulation of one scaled vector, or why it has no likelihood. By default it is more accurate than a search's.
    /// A vector that only the search's accuracy can simulate keeps that accuracy.
    pub fn simulate(&self, point: &[f64]) -> Result<Result<Simulation, Diagnostic>> {
        let examine = |effort| {
            let mut resident = Resident::for_one_vector(self.open, effort, self.device.clone())?;
            self.examine(point, Order::Value, Some(&mut resident))
        };
        let examined = match self.open.reporting_effort.map(examine).transpose()? {
            Some(Ok(found)) => Ok(found),
            _ => examine(self.open.effort)?,
        };
        let (Totals { nllh, chi2 }, rows) = match examined {
            Ok(found) => found,
            Err(cause) => return Ok(Err(cause)),
        };
        let column = |of: fn(&Simulated) -> f64| rows.iter().map(of).collect();
        let (values, sigmas, residuals) =
            (column(|row| row.value), column(|row| row.sigma), column(|row| row.residual));
        Ok(Ok(Simulation { nllh, chi2, prior: self.open.priors.term(point), values, sigmas, residuals }))
    }

    /// The simulated values of copies of measurements at other times. None if a run fails.
    pub fn simulate_more(&self, point: &[f64], more: &[Measurement]) -> Result<Option<Vec<f64>>> {
        if more.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let open = &self.open.with_more(more)?;
        let mut resident = Resident::for_one_vector(
            open,
            open.reporting_effort.unwrap_or(open.effort),
            self.device.clone(),
        )?;
        let mut totals = [Totals::default()];
        let mut rows = vec![Simulated::default(); open.problem.measurements.len()];
        let answers =
            Answers { totals: &mut totals, gradients: &mut [], matrices: &mut [], simulated: &mut rows };
        resident.evaluate(open, self.control, &open.unscaled(point), answers, &mut Seconds::default())?;
        let failure = resident.simulator().failure(&open.code.program, &open.code.experiments, 0)?;
        Ok(failure.is_none().then(|| rows[rows.len() - more.len()..].iter().map(|row| row.value).collect()))
    }

    /// Why the objective of one scaled vector is infinite, if it is.
    pub fn cause(&self, point: &[f64], order: Order) -> Result<Option<Diagnostic>> {
        let of_simulation = self.examine(point, order, None)?.err();
        Ok(of_simulation.or_else(|| {
            causes::of_priors(self.open, point, order).map(|cause| cause.within(&self.open.source))
        }))
    }

    pub fn usage(&self) -> Usage {
        let state = locked(&self.state);
        Usage {
            device: if self.device.is_gpu() { "gpu" } else { "cpu" },
            device_name: self.device.name(),
            arithmetic: self.device.arithmetic(),
            reason: self.reason,
            layouts: state.resident.simulator().layouts().into_iter().map(spelling).collect(),
            seconds: Seconds { ..state.seconds },
            evaluations: state.evaluations,
        }
    }

    /// Evaluates one vector with its rows, in `other` if that is given, and otherwise in the call's own memory.
    fn examine(
        &self,
        point: &[f64],
        order: Order,
        other: Option<&mut Resident>,
    ) -> Result<Result<(Totals, Vec<Simulated>), Diagnostic>> {
        let (open, n) = (self.open, self.open.landmarks.len());
        if point.len() != n {
            return Err(self.wrong_length(point));
        }
        self.check(order)?;
        let (mut totals, mut results) = ([Totals::default()], Evaluations::default());
        let mut rows = vec![Simulated::default(); open.problem.measurements.len()];
        results.reset(1, n, order);
        let Evaluations { gradients, matrices, .. } = &mut results;
        let State { resident, seconds, .. } = &mut *locked(&self.state);
        let resident = other.unwrap_or(resident);
        let answers = Answers { totals: &mut totals, gradients, matrices, simulated: &mut rows };
        resident.evaluate(open, self.control, &open.unscaled(point), answers, seconds)?;
        let cause = causes::of_point(open, point)
            .or(resident.simulator().failure(&open.code.program, &open.code.experiments, 0)?)
            .or_else(|| causes::of_measurements(open, totals[0].nllh, &rows))
            .or_else(|| causes::of_derivatives(open, gradients, matrices));
        Ok(cause.map_or(Ok((totals[0], rows)), |cause| Err(cause.within(&open.source))))
    }

    fn check(&self, order: Order) -> Result<()> {
        if (self.control.is_cancelled)() { Err(Failure::Interrupted) } else { self.open.check_order(order) }
    }

    fn wrong_length(&self, points: &[f64]) -> Failure {
        let (n, given) = (self.open.landmarks.len(), points.len());
        Failure::usage(format!("a parameter vector of this problem has {n} values, and {given} were given"))
    }

    /// How many vectors fill the device, and the most in one batch.
    fn batch_sizes(&self, state: &mut State, order: Order) -> Result<[usize; 2]> {
        self.check(order)?;
        let n = self.open.landmarks.len();
        let (sensitivities, words) =
            (order > Order::Value && n > 0, [2, 2 + n, 2 + n + n * n][order as usize]);
        state.resident.prepare(self.open, self.control, sensitivities, &mut state.seconds)?;
        Ok(state.resident.batch_sizes(sensitivities, words * size_of::<f64>()))
    }
}

impl Objective for ProblemObjective<'_> {
    fn bounds(&self) -> &[[f64; 2]] {
        self.open.priors.bounds()
    }

    /// A failure to compile is left for `evaluate` to report.
    fn batch_size(&self, order: Order) -> usize {
        self.batch_sizes(&mut locked(&self.state), order).map_or(1, |sizes| sizes[0])
    }

    /// A problem that estimates nothing has one vector, which is empty.
    fn evaluate(&self, points: &[f64], order: Order, results: &mut Evaluations) -> Result<()> {
        let (open, n) = (self.open, self.open.landmarks.len());
        let count = points.len().checked_div(n).unwrap_or(1);
        if points.len() != count * n {
            return Err(self.wrong_length(points));
        }
        results.reset(count, n, order);
        let Evaluations { values, priors, gradients, matrices } = results;
        let widths = [n, gradients.len() / count.max(1), matrices.len() / count.max(1)];
        let state = &mut *locked(&self.state);
        let [_, most] = self.batch_sizes(state, order)?;
        let batch = count.div_ceil(count.div_ceil(most).max(1)).max(1);
        let State { resident, totals, seconds, evaluations } = state;
        totals.resize(count, Totals::default());
        for first in (0..count).step_by(batch) {
            let end = count.min(first + batch);
            let [point, gradient, matrix] = widths.map(|width| first * width..end * width);
            let (totals, gradients, matrices) =
                (&mut totals[first..end], &mut gradients[gradient], &mut matrices[matrix]);
            let answers = Answers { totals, gradients, matrices, simulated: &mut [] };
            let mut vectors = points[point].to_vec();
            vectors.par_chunks_mut(VECTORS_PER_TASK * n.max(1)).for_each(|some| open.unscale(some));
            resident.evaluate(open, self.control, &vectors, answers, seconds)?;
        }
        *evaluations += count as u64;
        for vector in 0..count {
            let [point, gradient, matrix] = widths.map(|width| vector * width..(vector + 1) * width);
            let (point, gradient, matrix) = (&points[point], &mut gradients[gradient], &mut matrices[matrix]);
            priors[vector] = open.priors.add_to(point, gradient, matrix);
            values[vector] = totals[vector].nllh + priors[vector];
            if !values[vector].is_finite()
                || point.iter().any(|value| value.is_nan())
                || causes::undefined_derivative(gradient, matrix).is_some()
            {
                values[vector] = f64::INFINITY;
                gradient.fill(0.0);
                matrix.fill(0.0);
            }
        }
        Ok(())
    }
}
