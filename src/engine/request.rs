//! What a caller asks of the engine. A field is named after its option, which the manual describes, and `None` takes
//! the default. A model refuses the fields of other families than its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::population::PopulationRequest;
use crate::device::{DevicePreference, OptLevel};
use crate::emit::program::Method;
pub use crate::emit::program::{Precision, Scale};
pub use crate::emit::spiking::Semantics;
use crate::files::overwrites::Output;
use crate::keyword::{EnumMessage, VariantArray};
pub use crate::model::measures::Formulas;
pub use crate::model::protocol::Change;
pub use crate::model::settings::Dialect;
pub use crate::results::shards::Shard;
pub use crate::results::snapshots::Format as SnapshotFormat;
use crate::simulate::sweep::Grid;
pub use crate::simulate::sweep::Streams;

/// The choices from which a model's program is made.
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    pub method: Option<Method>,
    pub precision: Option<Precision>,
    pub scale: Option<Scale>,
    pub semantics: Option<Semantics>,
    /// New values, by name. A run makes them inputs of its program where it can, so that other values need no compiling.
    pub set: Vec<(String, f64)>,
    /// Changes during the run. Only the shapes of their formulas go into a program.
    pub at: Vec<Change>,
    /// The values by which the columns are differentiated.
    pub to: Vec<String>,
    /// A MeCoGUI table of a P-Lingua model's parameters.
    pub parameters: Option<PathBuf>,
    pub dialect: Option<Dialect>,
    /// Folders of headers for an agent model. They are searched when the model is opened.
    pub include: Vec<PathBuf>,
    /// A run gives the table of steady states. A program that is generated can do so, and can take `inf` among its times.
    pub steady: bool,
    pub preequilibrate: bool,
    pub strict: bool,
    /// What a reaction network's program reports. A run fills this in from its own options.
    pub formulas: Formulas,
    pub templates: Option<PathBuf>,
    /// The seed of the runs, which P-Lingua's `random()` also follows.
    pub seed: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    pub compile: CompileOptions,
    pub all_units: bool,
    /// Leaves out what takes longer than reading: the check of units, and the lines on which methods suit the model.
    pub is_brief: bool,
}

#[derive(Clone, Debug, Default)]
pub struct GenerateRequest {
    pub compile: CompileOptions,
    /// The folder, or the file of a page or of SBML. By default it is named after the model, under `generated`.
    pub output: Option<PathBuf>,
    /// Whether hand edits are overwritten.
    pub force: bool,
    /// The values that stay inputs of the program.
    pub vary: Vec<String>,
    pub target: Target,
    /// Whether the folder also gets the PTX of each GPU layout.
    pub ptx: bool,
    /// The compute capability of that PTX, as in 90.
    pub arch: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Target {
    /// A program folder, for the GPU and the CPU
    #[default]
    Cuda,
    /// For a spiking system, one page that runs it in the browser
    Web,
    /// For a reaction network, the model as one file of SBML
    Sbml,
}

#[derive(Default)]
pub struct RunRequest {
    pub compile: CompileOptions,
    /// The runs of each parameter set.
    pub runs: Option<u32>,
    pub steps: Option<u64>,
    pub every: Option<u64>,
    pub last_row: bool,
    pub times: Option<Times>,
    pub state: Option<PathBuf>,
    pub save_state: Option<PathBuf>,
    /// One name, pattern or `NAME=FORMULA` for each column.
    pub select: Vec<String>,
    /// One `NAME=FORMULA` for each measure.
    pub measure: Vec<String>,
    pub stop_when: Option<String>,
    pub each: bool,
    pub trace: bool,
    pub device: DevicePreference,
    pub threads: Option<u16>,
    pub layout: Option<String>,
    /// In MiB.
    pub memory: Option<u32>,
    /// The table's rows change most slowly, and the last grid of `sweep` fastest.
    pub params: Option<ParameterSets>,
    pub sweep: Vec<Grid>,
    /// Further axes of the sweep, after its grids: each name with a list of one or more finite values.
    pub listed_sweep: Vec<(String, Vec<f64>)>,
    pub streams: Option<Streams>,
    pub population: PopulationRequest,
    pub reactions: ReactionsRequest,
    pub agents: AgentsRequest,
    pub pdp: PdpRequest,
    pub formula: FormulaRequest,
    /// The file for the table or the shard.
    pub output: Option<PathBuf>,
    /// Files that the caller is going to write, which must not replace an input either.
    pub other_outputs: Vec<Output>,
    pub sharing: Sharing,
    /// Stands in for a seed that would be drawn.
    pub default_seed: Option<u64>,
    /// The seed that P-Lingua's `random()` follows, if that is not the seed of the runs.
    pub model_seed: Option<u64>,
    pub opt_level: OptLevel,
}

/// The times or the steps of the rows.
#[derive(Clone)]
pub enum Times {
    /// One or more, in ascending order from 0 or later.
    Listed(Vec<f64>),
    File(PathBuf),
}

#[derive(Clone)]
pub enum ParameterSets {
    File(PathBuf),
    Table {
        names: Vec<String>,
        /// A row for each set, end to end.
        values: Vec<f64>,
        /// Columns of text, each with its heading and a cell for each set.
        labels: Vec<(String, Vec<String>)>,
    },
}

#[derive(Clone, Default)]
pub struct ReactionsRequest {
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub dt: Option<f64>,
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    pub max_step: Option<f64>,
    pub max_work: Option<u64>,
    pub step_size: Option<f64>,
    pub epsilon: Option<f64>,
    pub all: bool,
}

#[derive(Clone, Default)]
pub struct AgentsRequest {
    pub snapshots: Option<PathBuf>,
    pub snapshot_format: Option<SnapshotFormat>,
    pub continue_steps: bool,
    pub value_names: Vec<GivenNames>,
    /// Whether the solution gets the agents with which each run ends. Runs that are reduced to statistics keep none.
    /// Models of other families ignore this.
    pub keeps_final_states: bool,
}

/// Names for the values of an agent variable, which is written with or without its agent type.
#[derive(Clone)]
pub struct GivenNames {
    pub variable: String,
    pub names: Vec<(i128, String)>,
}

#[derive(Clone, Default)]
pub struct PdpRequest {
    pub accuracy: Option<u32>,
    pub inconsistent: Option<Inconsistent>,
    pub phases: bool,
}

/// What to do when the applicable rules give a membrane different charges.
#[derive(Clone, Copy, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Inconsistent {
    /// Stop the run, and name two such rules
    Stop,
    /// Go on with a random maximal subset of rules that agree
    Random,
}

#[derive(Clone, Default)]
pub struct FormulaRequest {
    pub first: bool,
    pub hours: Option<f64>,
}

/// How a job is cut into parts: shards, checkpoints, and shares for several GPUs.
#[derive(Default)]
pub struct Sharing {
    pub shard: Option<Shard>,
    pub resume: bool,
    /// The time between checkpoints.
    pub checkpoint: Option<Duration>,
    /// The caller runs the job anew whenever it is stopped, so it needs neither a checkpoint nor its finished sets.
    pub is_disposable: bool,
    pub gpus: Option<(GpuCount, ShareCommand)>,
    /// The options as the user typed them, by name. Shards and checkpoints record them, so that those of different
    /// jobs are told apart.
    pub typed_options: BTreeMap<String, Vec<String>>,
    /// The words of the command line, for the summary. Shards record them too.
    pub command: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum GpuCount {
    All,
    Exactly(usize),
}

/// Gives the command for a process that does one GPU's share of the same job.
pub type ShareCommand = Box<dyn Fn(&Share) -> std::io::Result<Command> + Send + Sync>;

/// What such a process must do: this shard of the job, on the GPU, written to `output`.
pub struct Share<'a> {
    pub family: crate::model::Family,
    pub shard: Shard,
    pub seed: u64,
    pub output: &'a Path,
    pub resume: bool,
}

impl RunRequest {
    /// The path of the output, if other files can lie beside it. A device, a pipe or `/dev/stdout` has no such place.
    pub fn plain_output(&self) -> Option<&Path> {
        crate::files::plain_file(self.output.as_deref())
    }

    pub fn checkpoint_path(&self) -> Option<PathBuf> {
        self.plain_output().map(|output| output.with_added_extension("checkpoint"))
    }

    /// Every file and folder that the job or its caller is going to write, each after the option that names it.
    pub fn outputs(&self) -> Vec<Output> {
        let own = [
            ("‹output›", &self.output),
            ("the checkpoint of ‹output›", &self.checkpoint_path()),
            ("‹save-state›", &self.save_state),
        ];
        let snapshots = self.agents.snapshots.clone().map(|folder| ("‹snapshots›", folder));
        let own = crate::files::overwrites::outputs(own);
        own.into_iter().chain(self.other_outputs.iter().cloned()).chain(snapshots).collect()
    }

    /// The marked option that sweeps `name`.
    pub(super) fn sweeping_option(&self, name: &str) -> &'static str {
        let is_listed = self.listed_sweep.iter().any(|axis| axis.0 == name);
        if is_listed || self.sweep.iter().any(|grid| grid.name == name) {
            "‹sweep›"
        } else if self.population.draws_name(name) {
            "‹draw›"
        } else {
            "‹params›"
        }
    }
}
