//! The options of `fit` for stochastic models.

use std::path::PathBuf;

use crate::cli::options::one_of;
use crate::engine::options::parse;
use crate::engine::{AbcRequest, Change, Dialect, FitRequest, Inconsistent, Precision, Scale};

#[derive(clap::Args)]
#[group(id = "stochastic")]
#[command(next_help_heading = "Stochastic models, by approximate Bayesian computation")]
pub struct Arguments {
    /// The size of the posterior's weighted sample [default: 1000]
    #[arg(long, value_name = "N", value_parser = parse::particles)]
    particles: Option<u32>,
    /// The most parameter sets to simulate [default: 1000 for each particle]
    #[arg(long, value_name = "N", value_parser = parse::max_work)]
    simulations: Option<u64>,
    /// Change a value during each run, as for `run`; repeatable
    #[arg(long, value_name = "WHEN:NAME=FORMULA", value_parser = parse::change)]
    at: Vec<Change>,
    /// Reactions: molecules in one unit of the model's amounts
    #[arg(long, value_name = "N|avogadro", value_parser = parse::scale)]
    scale: Option<Scale>,
    /// Reactions: the precision of propensities [default: double]
    #[arg(long, value_parser = one_of::<Precision>())]
    precision: Option<Precision>,
    /// Reactions: the part by which a leap of `tau` may change a propensity [default: 0.03]
    #[arg(long, value_name = "X", value_parser = parse::epsilon, allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// PDP: parameters from a table as MeCoGUI saves it
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
    /// PDP: whose arithmetic a P-Lingua file was written for [default: as its syntax shows]
    #[arg(long, value_parser = one_of::<Dialect>(), ignore_case = true)]
    dialect: Option<Dialect>,
    /// PDP: the rounds in which objects are shared out in proportion [default: 2]
    #[arg(long, value_name = "A", value_parser = parse::accuracy)]
    accuracy: Option<u32>,
    /// PDP: what to do when applicable rules give a membrane different charges [default: stop]
    #[arg(long, value_parser = one_of::<Inconsistent>())]
    inconsistent: Option<Inconsistent>,
    /// Agents: the agents and constants to start from
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Agents: a folder of headers for the function file; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
}

impl Arguments {
    pub fn add_to(&self, mut request: FitRequest) -> FitRequest {
        let (run, Self { particles, simulations, .. }) = (&mut request.run, self);
        request.abc = AbcRequest { particles: *particles, simulations: *simulations };
        (run.compile.at, run.compile.include) = (self.at.clone(), self.include.clone());
        (run.compile.scale, run.compile.precision) = (self.scale, self.precision);
        (run.compile.parameters, run.compile.dialect) = (self.parameters.clone(), self.dialect);
        (run.pdp.accuracy, run.pdp.inconsistent) = (self.accuracy, self.inconsistent);
        (run.reactions.epsilon, run.state) = (self.epsilon, self.state.clone());
        request
    }
}
