//! The options of virtual populations.

use crate::cli::options::one_of;
use crate::engine::options::parse;
use crate::engine::{Design, PopulationRequest};

#[derive(clap::Args)]
#[command(next_help_heading = "Populations")]
#[group(id = "population")]
pub struct Arguments {
    /// Draw NAME for each parameter set, as in `CL=lognormal(ln(4),0.3)`, from one of SBML's distributions or `loguniform`; repeatable
    #[arg(long, value_name = "NAME=DISTRIBUTION")]
    draw: Vec<String>,
    /// How many sets to draw [default: 1000]. With --sobol, N times the number of draws plus 2 are run [default: 4096]
    #[arg(long, value_name = "N", value_parser = parse::runs)]
    sets: Option<u32>,
    /// How the drawn sets are spread [default: random, or sobol with --sobol]
    #[arg(long, value_parser = one_of::<Design>())]
    design: Option<Design>,
    /// Add these quantiles to the statistics, in percent, as in 5,50,95
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::percent, allow_hyphen_values = true)]
    quantiles: Vec<f64>,
    /// Take the statistics across all drawn sets or, without --draw, across all parameter sets
    #[arg(long)]
    over_sets: bool,
    /// Report the Sobol indices of each measure for each drawn name, with 95% confidence intervals
    #[arg(long)]
    pub sobol: bool,
}

impl Arguments {
    pub fn request(&self) -> PopulationRequest {
        let Self { sets, design, over_sets, sobol, .. } = *self;
        PopulationRequest {
            draw: self.draw.clone(),
            sets,
            design,
            quantiles: self.quantiles.clone(),
            over_sets,
            sobol,
        }
    }
}
