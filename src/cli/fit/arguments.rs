//! The options of `fit`, and the request that they make.

use std::path::PathBuf;
use std::time::Duration;

use super::uncertainty::Uncertainty;
use crate::cli::options::one_of;
use crate::cli::sharing;
use crate::engine::options::parse;
use crate::engine::{
    CompileOptions, DevicePreference, FitRequest, Method, ReactionsRequest, RunRequest, SearchRequest, Shard,
    Sharing,
};

#[derive(clap::Args)]
#[group(id = "fit")]
pub struct Arguments {
    /// A PEtab problem's YAML file, or a model to fit to --data
    #[arg(value_name = "PROBLEM|MODEL")]
    pub problem: PathBuf,
    /// Write the best parameters, their simulation, every start and a report into this folder
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Also write the folder's summary here, as JSON
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// The same seed gives the same results [default: drawn, and reported]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// A table (CSV or .xlsx) with a column of times or steps, and a column for each thing measured
    #[arg(long, value_name = "FILE", help_heading = "Without PEtab")]
    data: Option<PathBuf>,
    /// Estimate NAME between LO and HI, on a logarithmic scale with `:log`; repeatable
    #[arg(long, value_name = "NAME=LO:HI[:log]", help_heading = "Without PEtab")]
    estimate: Vec<String>,

    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    uncertainty: Uncertainty,
    #[command(flatten)]
    simulation: Simulation,
    #[command(flatten)]
    stochastic: super::stochastic::Arguments,

    /// Where to run
    #[arg(long, value_parser = one_of::<DevicePreference>(), default_value = "auto", help_heading = "Device")]
    pub device: DevicePreference,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = parse::threads, help_heading = "Device")]
    pub threads: Option<u16>,

    #[command(flatten)]
    pub parts: Parts,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Search")]
struct Search {
    /// How many local optimisations to start; 0 evaluates the nominal values [default: 100]
    #[arg(long, value_name = "N", value_parser = parse::starts)]
    starts: Option<u32>,
    /// How many starts learn from one another; 1 makes all starts independent [default: 100 to 1000, as --starts grows]
    #[arg(long, value_name = "N", value_parser = parse::positive_count)]
    group: Option<u32>,
    /// The most steps that one start may try [default: 1000]
    #[arg(long, value_name = "N", value_parser = parse::positive_count)]
    max_iterations: Option<u32>,
    /// Put the first start at the nominal values, or at the model's own
    #[arg(long)]
    nominal: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
struct Simulation {
    /// How to simulate [default: the first of the model's family]
    #[arg(long, value_parser = one_of::<Method>())]
    method: Option<Method>,
    /// Change a value that is not estimated; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse::setting)]
    set: Vec<(String, f64)>,
    /// The relative error allowed in an ODE step
    #[arg(long, value_name = "X", value_parser = parse::positive, allow_negative_numbers = true)]
    rtol: Option<f64>,
    /// The absolute error allowed in an ODE step
    #[arg(long, value_name = "X", value_parser = parse::positive, allow_negative_numbers = true)]
    atol: Option<f64>,
    /// The longest ODE step [default: no limit]
    #[arg(long, value_name = "T", value_parser = parse::positive, allow_negative_numbers = true)]
    max_step: Option<f64>,
    /// The most steps or firings of one simulation, past which its objective is infinite
    #[arg(long, value_name = "N", value_parser = parse::max_work, allow_negative_numbers = true)]
    max_work: Option<u64>,
    /// Refuse slightly invalid SBML, which is otherwise repaired with a warning
    #[arg(long)]
    strict: bool,
    /// Take the templates and headers in this folder in place of the built-in ones; see `cytoforge templates`
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Long and shared jobs")]
pub struct Parts {
    /// Do only part I of N of the starts, and write it to the file -o, for `merge`
    #[arg(long, value_name = "I/N", value_parser = sharing::shard, requires = "output")]
    pub shard: Option<Shard>,
    /// Continue from the checkpoint that the same command left beside -o, if there is one
    #[arg(long, requires = "output")]
    pub resume: bool,
    /// The time between checkpoints [default: from 2 to 60, or more where they would slow the job]
    #[arg(long, value_name = "SECONDS", value_parser = sharing::seconds, requires = "output")]
    checkpoint: Option<Duration>,
}

impl Arguments {
    pub fn request(&self) -> FitRequest {
        let Search { starts, group, max_iterations, nominal } = self.search;
        let Simulation { method, rtol, atol, max_step, max_work, strict, .. } = self.simulation;
        let Parts { shard, resume, checkpoint } = self.parts;
        let (set, templates) = (self.simulation.set.clone(), self.simulation.templates.clone());
        let run = RunRequest {
            compile: CompileOptions { method, set, strict, templates, seed: self.seed, ..Default::default() },
            device: self.device,
            threads: self.threads,
            reactions: ReactionsRequest { rtol, atol, max_step, max_work, ..Default::default() },
            output: self.output.clone(),
            other_outputs: crate::files::overwrites::outputs([("--summary", &self.summary)]),
            sharing: Sharing { shard, resume, checkpoint, ..Default::default() },
            ..Default::default()
        };
        self.stochastic.add_to(FitRequest {
            run,
            data: self.data.clone(),
            estimate: parse::names(&self.estimate),
            search: SearchRequest { starts, group, max_iterations, nominal },
            uncertainty: self.uncertainty.request(),
            ..Default::default()
        })
    }
}
