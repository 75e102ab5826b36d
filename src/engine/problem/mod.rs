//! A fitting problem that has been read and turned into programs, and its objective on a device.

mod causes;
mod check;
mod code;
mod curves;
mod objective;
mod reading;
mod resident;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(super) use check::check;
pub(super) use code::{is_of_problem, refuse_folder, write_folder};
pub use objective::{ProblemObjective, Simulation, Usage};

use super::call::{Call, RunControl, with_source};
use super::fit_request::FitRequest;
use super::model::Model;
use super::objective::Order;
use super::request::ReactionsRequest;
use super::workers::on_deep_stack;
use crate::device::per_process::PerProcess;
use crate::device::{Compiled, DevicePreference, OptLevel};
use crate::diagnostic::{Failure, Result, Source};
use crate::emit::program::Method;
use crate::model::problem::Problem;
use crate::results::summary::{Seconds, timed};
use crate::simulate::ensemble::Accuracy;
use crate::simulate::priors::Priors;
use code::Code;
use resident::Resident;

/// The default `rtol` and `max-work` of the likelihoods that are reported: at the nominal values, or at the end of a search.
/// They are evaluated seldom, and other tools' likelihoods are compared with them.
const VALUE_RTOL: f64 = 1e-9;
const VALUE_MAX_WORK: u64 = 10_000_000;

/// How closely a problem's ODEs are solved.
#[derive(Clone, Copy)]
struct Effort {
    accuracy: Accuracy,
    max_work: Option<u64>,
}

/// A problem with its programs and its options. Calls share it, and leave nothing in it that changes a result.
pub struct OpenProblem {
    problem: Problem,
    source: Arc<Source>,
    inputs: BTreeSet<PathBuf>,
    priors: Priors,
    /// For each estimated parameter, its nominal value and its bounds, each after its scaled value.
    landmarks: Vec<[[f64; 2]; 3]>,
    code: Code,
    effort: Effort,
    /// The effort of a simulation that is reported, if that is greater.
    reporting_effort: Option<Effort>,
    /// The most that is asked of the objective.
    order: Order,
    device: DevicePreference,
    threads: Option<u16>,
    opt_level: OptLevel,
    /// The time that opening took.
    seconds: Seconds,
    /// What has been compiled of the simulations' program, and of the likelihood's.
    compiled: [Compiled; 2],
    /// The device memory that earlier calls have left for later ones.
    idle: PerProcess<Mutex<Vec<Resident>>>,
}

impl OpenProblem {
    /// Reads a PEtab problem, the program folder of one, or a reaction network with the request's `data`, and generates its
    /// programs. `order` is the most that will be asked of it. No device is opened, and no compiler runs.
    pub fn open(model: &Model, request: &FitRequest, order: Order, control: &dyn RunControl) -> Result<Self> {
        on_deep_stack(|| {
            let (mut call, mut seconds) = (model.call(control), Seconds::default());
            let read = timed(&mut seconds.read, || reading::read(model, request, &mut call));
            read.and_then(|read| Self::new(read, request, order, &call, seconds))
                .map_err(|failure| with_source(&call.source, failure))
        })
    }

    fn new(
        read: reading::Read,
        request: &FitRequest,
        order: Order,
        call: &Call,
        mut seconds: Seconds,
    ) -> Result<Self> {
        let reading::Read { problem, source, options, folder } = read;
        let priors = Priors::new(&problem)?;
        let code = timed(&mut seconds.generate, || match folder {
            Some(folder) => Code::of_folder(&problem, &source, folder.program(), call),
            None => Code::generate(&problem, &source, &options, order > Order::Value, call),
        })?;
        let landmarks = problem.estimated().map(|parameter| {
            [parameter.nominal, parameter.lower, parameter.upper]
                .map(|value| [parameter.scale.scaled(value), value])
        });
        let (run, (compiled, idle)) = (&request.run, Default::default());
        let mut strict = run.reactions.clone();
        strict.rtol.get_or_insert(VALUE_RTOL);
        strict.max_work.get_or_insert(VALUE_MAX_WORK);
        let effort_of = |solver: &ReactionsRequest| {
            solver.accuracy(code.interface()).map(|accuracy| Effort { accuracy, max_work: solver.max_work })
        };
        let (usual, strict) = (effort_of(&run.reactions)?, effort_of(&strict)?);
        Ok(Self {
            landmarks: landmarks.collect(),
            effort: if order == Order::Value { strict } else { usual },
            reporting_effort: Some(strict).filter(|_| order > Order::Value && run.reactions.rtol.is_none()),
            order,
            device: run.device,
            threads: run.threads,
            opt_level: run.opt_level,
            inputs: call.files.inputs().clone(),
            problem,
            source,
            priors,
            code,
            seconds,
            compiled,
            idle,
        })
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The problem's files, in which its spans lie.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The files that were read or looked for while opening the problem.
    pub fn inputs(&self) -> &BTreeSet<PathBuf> {
        &self.inputs
    }

    pub fn priors(&self) -> &Priors {
        &self.priors
    }

    /// The unit of time that the model declares.
    pub fn time_unit(&self) -> Option<String> {
        self.problem.network.time_unit.clone()
    }

    pub fn method(&self) -> Method {
        self.code.interface().method
    }

    /// The nominal values of the estimated parameters, scaled.
    pub fn nominal(&self) -> Vec<f64> {
        self.landmarks.iter().map(|landmarks| landmarks[0][0]).collect()
    }

    /// The values of the vectors that lie end to end in `points`. Nominal values and bounds come back exactly as their
    /// table gives them.
    pub fn unscaled(&self, points: &[f64]) -> Vec<f64> {
        let mut values = points.to_vec();
        self.unscale(&mut values);
        values
    }

    fn unscale(&self, points: &mut [f64]) {
        let scales = self.problem.estimated().map(|parameter| parameter.scale).zip(&self.landmarks);
        for (value, (scale, landmarks)) in points.iter_mut().zip(scales.cycle()) {
            let landmark = landmarks.iter().find(|landmark| landmark[0] == *value);
            *value = landmark.map_or_else(|| scale.unscaled(*value), |landmark| landmark[1]);
        }
    }

    /// Fails if `order` needs sensitivities that the model does not have.
    pub fn check_order(&self, order: Order) -> Result<()> {
        match &self.code.no_gradient {
            Some(refusal) if order > Order::Value => {
                let mut refusal = refusal.clone();
                if let Failure::Faults(faults) = &mut refusal
                    && let Some(fault) = faults.iter_mut().rfind(|fault| fault.is_error())
                {
                    let help = "a fit needs them for its gradient; `‹starts 0›` still gives the likelihood";
                    fault.help.get_or_insert_with(|| help.to_owned());
                }
                Err(with_source(&Some(self.source.clone()), refusal))
            }
            _ => Ok(()),
        }
    }
}
