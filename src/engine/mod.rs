//! The engine: it loads, compiles and runs models for the command, the Rust library and the Python package.
//!
//! A [`Model`] holds a model's files and the programs made from them. [`Engine::run`] takes a model and a
//! [`RunRequest`], and gives a [`Solution`]. A [`RunControl`] hears how one call is going, and can cancel it.
//! The engine prints nothing and changes nothing about the process.
//!
//! This module is public only for the Python package's crate, and may change in any version.

mod batches;
mod call;
mod check;
mod compiled;
mod continuation;
mod description;
mod execution;
mod families;
mod fit_request;
pub(crate) mod folder;
mod generate;
mod inputs;
mod job;
mod model;
mod objective;
pub mod options;
mod population;
mod problem;
mod protocol;
mod ptx;
mod request;
mod restart;
mod sets;
mod sharing;
mod solution;
mod task;
mod values;
mod workers;

use std::path::PathBuf;

pub use crate::device::{DevicePreference, OptLevel};
pub use crate::diagnostic::located::Located;
pub use crate::diagnostic::options::{Spelling, spell};
pub use crate::diagnostic::{Diagnostic, Failure, Severity};
pub use crate::emit::program::{MAIN_FILE, Method, Program};
pub use crate::model::Family;
pub use crate::results::agent_tables::AgentTable;
pub use crate::results::buffers::Buffer;
pub use crate::results::columns::{Categories, Cells, Column, ColumnTable};
pub use crate::results::parts::{Axis, Columns, TableSchema};
pub use crate::results::summary::Summary;
pub use crate::simulate::priors::Priors;
pub use crate::simulate::sweep::{Grid, Sweep};
pub(crate) use batches::{Batch, BatchPlan, BatchResult, Batches};
pub use call::{RunControl, Silent};
pub use compiled::CompiledModel;
pub use description::Description;
pub use execution::{AgentJob, Destination, LiveFeed, Viewer};
pub(crate) use families::agents::graph_file;
pub use fit_request::{AbcRequest, FitRequest, SearchRequest, UncertaintyRequest};
pub use job::Job;
pub use model::Model;
pub use objective::{Evaluations, Objective, Order};
pub use options::ByName;
pub use population::{Design, PopulationRequest};
pub use problem::{OpenProblem, ProblemObjective, Simulation, Usage};
pub use request::*;
pub(crate) use sharing::{MAX_SHARDS, NO_PARQUET, merge};
pub use solution::{Solution, Trajectories, TrajectoryHeader, Values};
pub(crate) use task::draw_seed;
pub use values::NamedValue;

use crate::device::Devices;
use crate::diagnostic::Result;
#[cfg(test)]
pub(crate) use workers::DEEP_STACK_BYTES;
use workers::Workers;

/// The open devices and the threads, which any number of calls may share at once. It is safe to use after `fork`.
#[derive(Default)]
pub struct Engine {
    devices: Devices,
    workers: Workers,
}

impl Engine {
    pub fn new() -> Self {
        Self::default()
    }

    /// An engine that looks for NVRTC in these folders of Python packages before it looks elsewhere.
    pub fn with_package_folders(folders: Vec<PathBuf>) -> Self {
        let mut engine = Self::default();
        engine.devices.package_folders = folders;
        engine
    }

    /// Simulates a model, and gives the results in memory unless the request names an output file.
    /// It compiles only what earlier calls with this model have not.
    pub fn run(&self, model: &Model, request: RunRequest, control: &dyn RunControl) -> Result<Solution> {
        self.workers.run(request.threads, control, || {
            Job::prepare(&self.workers, model, request, control)?
                .execute(&self.devices, Destination::default())
        })
    }

    /// The first half of [`run`](Self::run): it reads every input, generates the program and checks the request.
    /// It opens no device and writes nothing.
    pub fn prepare<'a>(
        &'a self,
        model: &'a Model,
        request: RunRequest,
        control: &'a dyn RunControl,
    ) -> Result<Job<'a>> {
        self.workers.run(request.threads, control, || Job::prepare(&self.workers, model, request, control))
    }

    /// Does `work`, and meanwhile starts the GPU if `request` demands it. The job itself reports any failure to start.
    pub fn while_device_starts<T>(&self, request: RunRequest, work: impl FnOnce(RunRequest) -> T) -> T {
        std::thread::scope(|scope| {
            if request.device == DevicePreference::Gpu {
                let open = || drop(self.devices.choose(DevicePreference::Gpu, None));
                let _ = std::thread::Builder::new().spawn_scoped(scope, open);
            }
            work(request)
        })
    }

    /// The second half of [`run`](Self::run): it compiles, simulates and writes.
    pub fn execute(&self, job: Job, destination: Destination) -> Result<Solution> {
        self.workers.run(job.request().threads, job.control(), || job.execute(&self.devices, destination))
    }

    /// Writes a model's program folder or web page, and gives the path of its main file.
    pub fn generate(
        &self,
        model: &Model,
        request: &GenerateRequest,
        control: &dyn RunControl,
    ) -> Result<PathBuf> {
        self.workers
            .run(Some(1), control, || generate::write(model, request, &self.devices.package_folders, control))
    }

    /// False once a kernel has faulted, after which this process cannot use the GPU again.
    pub fn is_usable(&self) -> bool {
        self.devices.are_usable()
    }
}

const _: fn() = || {
    fn is_shared_between_threads<T: Send + Sync>() {}
    is_shared_between_threads::<(Engine, Model, CompiledModel, RunRequest, Solution)>();
};
