//! `cytoforge merge`

use std::path::{Path, PathBuf};

use super::console::{Console, as_flag};
use super::{fit, outputs};
use crate::analysis;
use crate::diagnostic::{Failure, Result};
use crate::engine;
use crate::files::{Replacement, overwrites};

#[derive(clap::Args)]
pub struct Arguments {
    /// All the files that `run` or `fit` with `--shard I/N` has written for one job, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// Write the table here, as .csv, .tsv or .parquet; .gz after .csv or .tsv compresses it. For a fit, its folder [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the seed, device, timings and totals of the whole job here, as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Write the runs' final states here; the shards must have been made with --save-state
    #[arg(long, value_name = "FILE")]
    save_state: Option<PathBuf>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let Arguments { parts, output, summary, save_state } = arguments;
    if parts.iter().any(|part| analysis::fit::is_shard(part)) {
        if save_state.is_some() {
            return Err(Failure::usage("--save-state cannot go with the shards of a fit"));
        }
        outputs::check(&overwrites::outputs([("--summary", &summary)]), &parts)?;
        return fit::merge(&parts, output.as_deref(), Replacement::of_option(&summary)?, console);
    }
    let mut written =
        overwrites::outputs([("-o", &output), ("--summary", &summary), ("--save-state", &save_state)]);
    written.splice(..0, outputs::standard_output().filter(|_| output.is_none()));
    outputs::check(&written, &parts)?;
    let summary_file = Replacement::of_option(&summary)?;
    let merged = engine::merge(&parts, &output, &save_state, &mut std::io::stdout(), console);
    console.end_progress();
    let (mut summary, verdict) = merged?;
    summary.spell_options(as_flag);
    as_whole_job(&mut summary.detail.origin.command, output.as_deref());
    summary_file.map_or(Ok(()), |file| summary.save(file)).and(verdict)
}

/// Turns the command of a shard into one that does the whole job.
fn as_whole_job(command: &mut Vec<String>, output: Option<&Path>) {
    const OF_A_SHARD: [&str; 5] = ["--shard", "--output", "--summary", "--resume", "--checkpoint"];
    command.retain(|word| !OF_A_SHARD.contains(&word.split('=').next().unwrap_or(word)));
    command.extend(output.filter(|_| !command.is_empty()).map(|path| format!("--output={}", path.display())));
}
