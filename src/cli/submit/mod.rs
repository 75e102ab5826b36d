//! `cytoforge submit`
//!
//! A submission is a folder named by a hash of its inputs and options, and by its seed. The shards there show what is
//! finished, and Slurm's queue shows what is under way, so there is no record that could go stale.

mod cluster;
pub mod fit;
mod inputs;
mod job;
mod resources;
mod scripts;
mod slurm;
mod submissions;

use std::collections::BTreeSet;

use super::console::{Console, print, say};
use super::given::Given;
use super::run;
use crate::analysis::fit::shard_of;
use crate::diagnostic::{Result, count};
use crate::files;
use crate::results::shards::{self, Shard};
use job::{COPIES, Job, REFUSED};
use scripts::{Script, Scripts};
use slurm::{Queued, ids};
use submissions::{ARRAY_SCRIPT, Submissions};

#[derive(clap::Args)]
#[group(id = "submit")]
#[command(mut_arg("output", |option| option.required(true).help("Where the merge writes the table, as .csv, .tsv or .parquet")))]
#[command(mut_args(|option| if REFUSED.iter().chain(&["resume"]).any(|name| option.get_id() == name) { option.hide(true) } else { option }))]
pub struct Arguments {
    #[command(flatten)]
    run: run::Arguments,
    #[command(flatten)]
    cluster: cluster::Arguments,
}

pub fn run(arguments: Arguments, given: &Given, console: &Console) -> Result<()> {
    let Arguments { run, cluster } = arguments;
    let job = Job::check(&run, given.without(cluster::OPTIONS), &cluster, console)?;
    submit(&job, &cluster, given)
}

pub fn run_fit(arguments: fit::Arguments, given: &Given, console: &Console) -> Result<()> {
    let fit::Arguments { fit, cluster } = arguments;
    submit(&Job::check_fit(&fit, given.without(cluster::OPTIONS), &cluster, console)?, &cluster, given)
}

fn submit(job: &Job, cluster: &cluster::Arguments, given: &Given) -> Result<()> {
    if !cluster.dry_run {
        slurm::check_array_size(cluster.shards)?;
    }
    let all = Submissions::at(&cluster.folder.clone().unwrap_or(job.output.with_added_extension("shards")))?;
    let _lock = (!cluster.dry_run).then(|| all.lock()).transpose()?;
    let (key, earlier) = (job.key(cluster.shards), all.list());
    let earlier_seed = earlier.iter().rev().find_map(|name| name.strip_prefix(&key)?.parse().ok());
    let seed = earlier_seed.filter(|_| !given.has("seed")).unwrap_or(job.seed);
    let own = format!("{key}{seed}");
    let scripts = job.scripts(cluster, all.job_name(&own), all.folder(&own), seed);

    // Read the queue before the shards, or a task that ends in between would count as missing.
    let queue = all.queue(&earlier, &scripts.name)?;
    let (missing, finished) = missing(&scripts, &queue);
    let place = match job.on_gpu {
        true => "GPUs",
        false if given.has("device") => "CPUs",
        false => "CPUs (`--device gpu` asks for GPUs)",
    };
    let shards = cluster.shards as usize;
    say(&format!("{} with seed {seed} on {place}, in {}", count(shards, "shard"), scripts.folder.display()));
    if earlier.contains(&own) {
        let under_way = shards - finished - missing.len();
        say(&format!("{finished} finished, {under_way} queued or running, {} to submit", missing.len()));
    } else if !earlier.is_empty() {
        say("the shards beside that folder are of another model, command or seed, and are not used");
    }

    let mut arrays = ids(queue.iter().filter(|job| job.name == scripts.name));
    let array = (!missing.is_empty()).then(|| scripts.for_array(&missing)).transpose()?;
    let awaited: Vec<_> =
        arrays.iter().cloned().chain(array.iter().map(|_| "ARRAY_JOB".to_owned())).collect();
    // Build the merge script now, so that an error in it comes before the array is submitted.
    let merge = scripts.for_merge(&awaited)?;
    if cluster.dry_run {
        return print(
            array
                .into_iter()
                .chain([merge])
                .map(|script| script.text)
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end(),
        );
    }
    job.inputs.save(&scripts.folder.join(COPIES))?;
    let submit = |file: &str, script: Script| {
        let path = scripts.folder.join(file);
        files::save(&path, script.text.as_bytes()).and_then(|()| slurm::submit(&path, &script.options))
    };
    if let Some(script) = array {
        let id = submit(ARRAY_SCRIPT, script)?;
        say(&format!("submitted {} as job {id}", count(missing.len(), "shard")));
        arrays.push(id.to_string());
    }
    // An earlier merge does not wait for the new tasks, and may have other options.
    queue.iter().filter(|job| job.name != scripts.name).try_for_each(|job| slurm::cancel(job.id))?;
    let id = submit("merge.sh", scripts.for_merge(&arrays)?).inspect_err(|_| {
        say("the merge was not submitted; the same command adds it, and repeats no shard");
    })?;
    say(&format!("submitted the merge into {} as job {id}", job.output.display()));
    print(&id.to_string())
}

/// The shards that are neither finished nor queued, and how many are finished.
fn missing(scripts: &Scripts, queue: &[Queued]) -> (Vec<u64>, usize) {
    let queued: BTreeSet<_> = queue.iter().filter_map(|job| job.task).collect();
    let is_whole = |&index: &u64| {
        let path = scripts.folder.join(format!("{index}.shard"));
        let found = shards::verify(&path).ok().map(|header| header.shard).or_else(|| shard_of(&path));
        found == Some(Shard { index, count: scripts.shards })
    };
    let (whole, missing): (Vec<_>, _) =
        (1..=scripts.shards).filter(|index| !queued.contains(index)).partition(is_whole);
    (missing, whole.len())
}
