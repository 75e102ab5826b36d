//! `cytoforge submit fit`, which takes the options of `fit` in place of those of `run`.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, Command};

use super::cluster;
use crate::cli::fit;

#[derive(Args)]
#[group(id = "submit")]
#[command(mut_arg("output", |option| option.required(true).help("The folder into which the merge writes the fit")))]
#[command(mut_arg("shard", |option| option.hide(true)), mut_arg("resume", |option| option.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    pub(super) fit: fit::Arguments,
    #[command(flatten)]
    pub(super) cluster: cluster::Arguments,
}

/// Whether a command line submits a fit. The word `fit` is taken out of it, and may be left out before a PEtab problem.
pub fn is_meant(words: &mut Vec<OsString>) -> bool {
    let is_problem =
        |word: &OsString| Path::new(word).extension().is_some_and(|kind| kind == "yaml" || kind == "yml");
    match &words[..] {
        [_, command, next, ..] if command == "submit" && next == "fit" => {
            words.remove(2);
            true
        }
        [_, command, next, ..] => command == "submit" && is_problem(next),
        _ => false,
    }
}

/// The command that stands in the place of `submit`.
pub fn declare() -> Command {
    Arguments::augment_args(Command::new("submit").bin_name("cytoforge submit fit"))
        .about("Submit a fit to Slurm, as an array of shards and their merge")
}
