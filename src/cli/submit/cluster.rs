//! The options of `submit` that say what to ask of the cluster.

use super::resources::{Needs, Resources, name_of};
use crate::engine::MAX_SHARDS;

/// The long names of these options.
pub const OPTIONS: &[&str] =
    &["shards", "dry-run", "folder", "partition", "time", "at-once", "sbatch", "merge-sbatch"];

/// Options of `sbatch` that would break what `submit` relies on.
const RESERVED: [&str; 8] = ["array", "job-name", "wrap", "wait", "test-only", "clusters", "output", "chdir"];

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
#[group(id = "cluster")]
pub struct Arguments {
    /// Cut the job into so many shards, each a task of one array
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_SHARDS))]
    pub shards: u64,
    /// Print the scripts, and submit nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Where the shards, logs and copies of the inputs go [default: the name of -o, with .shards added]
    #[arg(long, value_name = "DIR")]
    pub folder: Option<std::path::PathBuf>,
    /// The partition
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The time limit of each shard and of the merge, as Slurm writes it
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// Run at most K shards at a time
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u64).range(1..))]
    pub at_once: Option<u64>,
    /// Any other option of sbatch, such as --account=lab; repeatable. The merge gets all but those for GPUs
    #[arg(long, value_name = "--NAME=VALUE", allow_hyphen_values = true, value_parser = sbatch_option)]
    sbatch: Vec<String>,
    /// The same for the merge alone, which overrides the others
    #[arg(long, value_name = "--NAME=VALUE", allow_hyphen_values = true, value_parser = sbatch_option)]
    merge_sbatch: Vec<String>,
}

fn sbatch_option(text: &str) -> Result<String, String> {
    let name = name_of(text);
    if name.len() < 2 || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err("expected one long option, as in --account=lab".to_owned());
    }
    match RESERVED.contains(&name) {
        true => Err(format!("`submit` does not let --{name} be changed")),
        false => Ok(format!("--{}", text.trim_start_matches('-'))),
    }
}

impl Arguments {
    fn resources(&self) -> Resources {
        let named = [("partition", &self.partition), ("time", &self.time)];
        let named =
            named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let one_process = ["--nodes=1".to_owned(), "--ntasks=1".to_owned()];
        Resources::new(one_process.into_iter().chain(named).chain(self.sbatch.clone()))
    }

    pub fn asks_for_gpus(&self) -> bool {
        self.resources().imply_gpus()
    }

    /// The `sbatch` options of the job array.
    pub fn for_array(&self, needs: Needs) -> Vec<String> {
        self.resources().of_task(needs)
    }

    /// `like_task` has the options of the job array if the merge goes on to simulate, and so needs what a task does.
    pub fn for_merge(&self, like_task: Option<Vec<String>>) -> Vec<String> {
        [like_task.unwrap_or_else(|| self.resources().of_merge()), self.merge_sbatch.clone()].concat()
    }
}
