//! The options of `fit` that ask how well the data determine the parameters.

use std::path::PathBuf;

use crate::engine::UncertaintyRequest;
use crate::engine::options::parse;

#[derive(clap::Args)]
#[command(next_help_heading = "Uncertainty")]
pub struct Uncertainty {
    /// Give confidence intervals from the profile likelihoods of these parameters, or of all
    #[arg(long, value_name = "NAMES", num_args = 0..=1)]
    profile: Option<Vec<String>>,
    /// Sample the posterior, with N draws in each chain
    #[arg(long, value_name = "N", value_parser = parse::draws)]
    sample: Option<u32>,
    /// The probability that an interval stands for [default: 0.95]
    #[arg(long, value_name = "P", value_parser = parse::level)]
    level: Option<f64>,
    /// Take the starts of the finished fit in this folder, in place of a new search
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The number of Markov chains [default: 8, or 128 on a GPU]
    #[arg(long, value_name = "N", value_parser = parse::chains)]
    chains: Option<u32>,
    /// The temperatures of each chain; 1 turns tempering off [default: 6]
    #[arg(long, value_name = "N", value_parser = parse::temperatures)]
    temperatures: Option<u32>,
    /// The draws that each chain first spends on tuning, and discards [default: half of --sample, and at least 500]
    #[arg(long, value_name = "N", value_parser = parse::warmup)]
    warmup: Option<u32>,
    /// The steps from one draw to the next [default: half the number of parameters, and at least 2]
    #[arg(long, value_name = "N", value_parser = parse::positive_count)]
    thin: Option<u32>,
}

impl Uncertainty {
    pub fn request(&self) -> UncertaintyRequest {
        let Self { sample, level, chains, temperatures, warmup, thin, .. } = *self;
        let (profile, from) = (self.profile.as_deref().map(parse::names), self.from.clone());
        UncertaintyRequest { profile, sample, level, from, chains, temperatures, warmup, thin }
    }
}
