//! Slurm's own commands.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use super::resources::adopted_variables;
use crate::diagnostic::{Diagnostic, Failure, Result};

/// A job, or a task of an array, that waits or runs.
pub struct Queued {
    pub name: String,
    /// The job id. For a task, it is the id of the whole array.
    pub id: u64,
    pub task: Option<u64>,
}

/// Whether a variable would make an array of the merge, keep `sbatch` waiting or hide jobs, or is in the scripts already.
fn is_withheld(variable: &str) -> bool {
    ["SBATCH_ARRAY_INX", "SBATCH_WAIT"].contains(&variable)
        || ["SQUEUE_", "SCANCEL_"].iter().any(|start| variable.starts_with(start))
        || adopted_variables().any(|adopted| adopted.0 == variable)
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    for (variable, _) in std::env::vars_os() {
        if variable.to_str().is_some_and(is_withheld) {
            command.env_remove(variable);
        }
    }
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        Diagnostic::error(format!("cannot run Slurm's `{name}`: {error}"))
            .help("submit from a node of the cluster; --dry-run shows the scripts anywhere")
    })?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => {
            Err(Failure::new(format!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
        }
    }
}

/// The queued or running jobs that have any of `names`. A task that is completing does not count.
pub fn queued(names: &[String]) -> Result<Vec<Queued>> {
    // Away from the cluster nothing is queued, and a dry run still works.
    if names.is_empty() || Command::new("squeue").arg("--version").output().is_err() {
        return Ok(Vec::new());
    }
    let mut command = Command::new("squeue");
    command.args([
        "--noheader",
        "--all",
        "--array",
        "--format=%j %F %K %T",
        &format!("--name={}", names.join(",")),
    ]);
    let listing = output_of(&mut command)?;
    let job = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, id, task, state] if state != "COMPLETING" => {
            Some(Queued { name: name.to_owned(), id: id.parse().ok()?, task: task.parse().ok() })
        }
        _ => None,
    };
    Ok(listing.lines().filter_map(job).collect())
}

/// Refuses more shards than an array may have on this cluster. If that cannot be learnt, `sbatch` is left to judge.
pub fn check_array_size(shards: u64) -> Result<()> {
    let settings = output_of(Command::new("scontrol").args(["show", "config"])).unwrap_or_default();
    let setting = |name: &'static str| {
        let value = settings.split_once(name)?.1.trim_start_matches([' ', '=']);
        Some((name, value.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()?))
    };
    // The tasks are numbered from 1, and their numbers must stay below MaxArraySize.
    let limits = [("MaxArraySize", 1), ("max_array_tasks", 0)]
        .map(|(name, spare)| setting(name).map(|(name, value)| (value.saturating_sub(spare), name, value)));
    let Some((most, name, value)) = limits.into_iter().flatten().min().filter(|limit| shards > limit.0)
    else {
        return Ok(());
    };
    let error = Diagnostic::error(format!(
        "--shards {shards} is more than this cluster allows, as its {name} is {value}"
    ));
    Err(Failure::Usage(
        error.help(match most {
            0 => "it takes no job arrays; submit a job with `run --shard` for each shard, and `merge` them"
                .to_owned(),
            _ => format!("give `--shards {most}` or fewer; the results do not depend on that number"),
        }),
    ))
}

/// Submits a script, and returns its job id. An `SBATCH_*` variable beats a script's lines but not the command line, so
/// the script's `options` are given there too.
pub fn submit(script: &Path, options: &[String]) -> Result<u64> {
    let answer = output_of(Command::new("sbatch").arg("--parsable").args(options).arg(script))?;
    // A site's wrapper may print more, and a federation adds `;cluster`.
    let id =
        answer.lines().rev().find_map(|line| line.split(';').next()?.split_whitespace().last()?.parse().ok());
    id.ok_or_else(|| Failure::new(format!("`sbatch` gave no job number, but `{}`", answer.trim())))
}

pub fn cancel(id: u64) -> Result<()> {
    output_of(Command::new("scancel").arg(id.to_string())).map(drop)
}

/// The distinct ids of `jobs`, in ascending order.
pub fn ids<'a>(jobs: impl Iterator<Item = &'a Queued>) -> Vec<String> {
    jobs.map(|job| job.id).collect::<BTreeSet<_>>().iter().map(u64::to_string).collect()
}
