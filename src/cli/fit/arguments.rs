//! The options of `fit`, and the request that they make.

use std::path::PathBuf;

use super::uncertainty::Uncertainty;
use crate::cli::options::{CommonProgram, Dcba, Processor, Tolerances};
use crate::cli::sharing::Parts;
use crate::engine::options::parse;
use crate::engine::{AbcRequest, FitRequest, RunRequest, SearchRequest};

/// The options that `run` has too, but that mean something else in a fit.
const OWN_HELP: [(&str, &str); 6] = [
    ("set", "Change a value of the model, or fix a parameter of a PEtab problem; repeatable"),
    ("at", "Stochastic models: change a value during each run, as for `run`; repeatable"),
    ("rtol", "The relative error allowed in an ODE step [default: 1e-6 in a search, 1e-9 for its result]"),
    ("atol", "The absolute error allowed in an ODE step"),
    ("max_work", "The most steps or firings of one simulation, past which its parameters are rejected"),
    ("shard", "Do only part I of N of the starts, and write it to the file -o, for `merge`"),
];

fn with_own_help(option: clap::Arg) -> clap::Arg {
    let own = OWN_HELP.iter().find(|own| option.get_id() == own.0);
    own.into_iter().fold(option, |option, own| option.help(own.1))
}

#[derive(clap::Args)]
#[command(mut_args(with_own_help))]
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
    stochastic: Stochastic,
    #[command(flatten)]
    program: CommonProgram,
    #[command(flatten)]
    tolerances: Tolerances,
    #[command(flatten)]
    dcba: Dcba,
    #[command(flatten)]
    pub processor: Processor,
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
#[command(next_help_heading = "Stochastic models, by approximate Bayesian computation")]
struct Stochastic {
    /// The size of the posterior's weighted sample [default: 1000]
    #[arg(long, value_name = "N", value_parser = parse::particles)]
    particles: Option<u32>,
    /// The most parameter sets to simulate [default: 1000 for each particle]
    #[arg(long, value_name = "N", value_parser = parse::max_work)]
    simulations: Option<u64>,
    /// Agents: the agents and constants to start from
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

impl Arguments {
    pub fn request(&self) -> FitRequest {
        let Search { starts, group, max_iterations, nominal } = self.search;
        let Stochastic { particles, simulations, .. } = self.stochastic;
        let run = RunRequest {
            compile: self.program.options(self.seed),
            state: self.stochastic.state.clone(),
            device: self.processor.device,
            threads: self.processor.threads,
            reactions: self.tolerances.request(),
            pdp: self.dcba.request(),
            output: self.output.clone(),
            other_outputs: crate::files::overwrites::outputs([("--summary", &self.summary)]),
            sharing: self.parts.request(),
            ..Default::default()
        };
        FitRequest {
            run,
            data: self.data.clone(),
            estimate: parse::names(&self.estimate),
            search: SearchRequest { starts, group, max_iterations, nominal },
            uncertainty: self.uncertainty.request(),
            abc: AbcRequest { particles, simulations },
            ..Default::default()
        }
    }
}
