//! Runs a reaction network's program, whatever its method: some runs for each parameter set,
//! reported one by one or reduced to statistics.

mod abi;
mod batches;
mod columns;
mod costs;
mod experiments;
mod faults;
mod kernels;
mod pool;
mod protocol;
mod records;
mod reduction;
mod states;
mod steady;
mod stragglers;
#[cfg(test)]
mod tests;
mod trajectories;

pub use abi::MAX_STEADY_STATES;
pub use columns::{Columns, SteadyRows};
pub use costs::gpu_speed_needed;
pub use experiments::{STATUS_WORDS, Simulator};
pub use kernels::{Kernels, build};
pub use protocol::Protocol;
pub use states::{Slots, StartStates};

use super::part::Part;
use super::random;
use super::sweep::Sweep;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::Method;
use crate::emit::reactions::{Interface, Layout};
use crate::results::parts::Total;
use crate::results::summary::Seconds;
use abi::Job;
use batches::Batches;
use faults::FailedSet;

pub struct Request {
    pub times: Vec<f64>,
    pub protocol: Protocol,
    pub columns: Columns,
    /// A value for each of the program's inputs. The sweep replaces those that it names.
    pub inputs: Vec<f64>,
    pub sweep: Sweep,
    /// The number of runs of each set.
    pub runs: u32,
    pub seed: u64,
    /// Whether every run's trajectory is reported, in place of statistics.
    pub each: bool,
    pub accuracy: Accuracy,
    /// The most steps or firings of one run.
    pub max_work: Option<u64>,
    pub layout: Option<Layout>,
}

#[derive(Clone, Copy)]
pub struct Accuracy {
    pub rtol: f64,
    pub atol: f64,
    pub step: Option<f64>,
    pub max_step: Option<f64>,
    pub epsilon: f64,
}

impl Accuracy {
    pub const DEFAULT: Self = Self { rtol: 1e-6, atol: 1e-12, step: None, max_step: None, epsilon: 0.03 };
}

impl Request {
    /// The number of runs over all sets.
    pub fn total_runs(&self) -> usize {
        usize::try_from(self.sweep.sets()).unwrap_or(usize::MAX).saturating_mul(self.runs as usize)
    }

    /// The last finite time of a row, or 0.
    fn end(&self) -> f64 {
        self.times.iter().copied().rfind(|time| time.is_finite()).unwrap_or(0.0)
    }

    /// Whether the last row is a steady state.
    pub fn ends_at_rest(&self) -> bool {
        self.times.last() == Some(&f64::INFINITY)
    }

    /// Refuses a step so short that no run could reach the end.
    pub fn refuse_endless_steps(&self) -> Result<()> {
        /// This many steps take hours even for the smallest model.
        const USUAL_LIMIT: f64 = 1e12;
        /// With more steps than this, each is lost in the rounding of the time.
        const HARD_LIMIT: f64 = 1e14;
        let given = [("‹step-size›", self.accuracy.step), ("‹max-step›", self.accuracy.max_step)];
        let Some((option, step)) = given.into_iter().find_map(|(option, step)| Some((option, step?))) else {
            return Ok(());
        };
        let end = self.end();
        let limit = (self.max_work.unwrap_or(0) as f64).clamp(USUAL_LIMIT, HARD_LIMIT);
        if end / step <= limit {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "with {option} {step:e} a run would never finish: it needs more than {limit:e} steps to reach time {end}"
        ));
        Err(Failure::Usage(error.help(format!("give a longer {option}, or an earlier ‹end›"))))
    }

    fn wants_statistics(&self) -> bool {
        !self.each && self.runs > 1
    }
}

/// The work done by the runs that finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    pub firings: u128,
    /// Leaps plus exact firings. Only tau-leaping counts them.
    pub steps: u64,
}

impl Effort {
    /// The totals as the summary shows them.
    pub fn totals(self, method: Method) -> Total {
        let (events, steps) =
            (("events", Total::Sum(self.firings)), ("steps", Total::Sum(self.steps.into())));
        match method {
            Method::Ssa | Method::Direct | Method::Rssa => Total::map([events]),
            Method::Tau => Total::map([events, steps]),
            _ => Total::map([("solves", Total::Runs)]),
        }
    }
}

pub struct Simulation<'a> {
    pub device: &'a dyn Device,
    pub interface: &'a Interface,
    pub kernels: &'a Kernels<'a>,
    pub request: &'a Request,
    /// The most memory that a batch's results take, unless one run or one set's sums need more.
    pub batch_bytes: usize,
    /// The program's folder format.
    pub format: u64,
}

/// The memory for one batch's results: enough to fill the device many times over, so that the idle time at
/// the end of a batch hardly matters.
pub fn batch_bytes(device: &dyn Device) -> Result<usize> {
    Ok((device.free_memory()? / 4).min(if device.is_gpu() { 2 << 30 } else { 128 << 20 }))
}

impl Simulation<'_> {
    pub fn run(&self, part: &mut Part, seconds: &mut Seconds) -> Result<()> {
        let Request { times, columns, inputs, runs, seed, accuracy, max_work, .. } = self.request;
        let times_memory = self.device.upload(times)?;
        let columns_memory = self.device.upload(&columns.for_kernel(self.kernels.slots()))?;
        let job = Job {
            times: times_memory.address(),
            columns: columns_memory.address(),
            key: random::key(*seed),
            row_words: columns.row_words() as u64,
            rtol: accuracy.rtol,
            atol: accuracy.atol,
            step: accuracy.step.unwrap_or(0.0),
            max_step: accuracy.max_step.unwrap_or(f64::INFINITY),
            max_work: max_work.unwrap_or(abi::NO_WORK_LIMIT),
            epsilon: accuracy.epsilon,
            runs_per_set: *runs,
            input_count: inputs.len() as u32,
            rows: times.len() as u32,
            column_count: columns.names.len() as u32,
            end: self.request.end(),
            measures_start: columns.measures_start.unwrap_or_default(),
            ..Job::default()
        };
        Batches::new(self, job, part, seconds)?.run(part)
    }
}
