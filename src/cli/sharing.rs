//! The options that cut a job into parts: shards, checkpoints and several GPUs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::given::Given;
use crate::engine::options::{self, parse};
use crate::engine::{GpuCount, MAX_SHARDS, Shard, Share, ShareCommand, Sharing};

/// The options that a process for another GPU is given, beside the family's own.
const PASSED_ON: &[&str] = &["method", "runs", "steps", "threads", "layout", "templates", "checkpoint"];

#[derive(clap::Args)]
#[command(mut_arg("shard", |option| option.conflicts_with_all(["report", "plot"])))]
#[group(id = "sharing")]
pub struct Arguments {
    #[command(flatten)]
    parts: Parts,
    /// Share the runs among so many of the visible GPUs [default: 1]
    #[arg(long, value_name = "N|all", value_parser = gpu_count)]
    gpus: Option<GpuCount>,
}

/// The options that `fit` takes too.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Long and shared jobs")]
pub struct Parts {
    /// Do only part I of N of the runs, and write it to -o, for `merge`
    #[arg(long, value_name = "I/N", value_parser = shard, requires = "output")]
    pub shard: Option<Shard>,
    /// Continue from the checkpoint that the same command left beside -o, if there is one
    #[arg(long, requires = "output")]
    resume: bool,
    /// The time between checkpoints [default: from 2 to 60, or more where they would slow the job]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "output")]
    checkpoint: Option<Duration>,
}

impl Arguments {
    pub fn request(&self, model: &Path, given: &Given) -> Sharing {
        let gpus = self.gpus.map(|count| (count, share_command(model, given)));
        Sharing {
            gpus,
            typed_options: typed_options(given),
            command: given.command("run", model),
            ..self.parts.request()
        }
    }
}

impl Parts {
    pub fn request(self) -> Sharing {
        let Self { shard, resume, checkpoint } = self;
        Sharing { shard, resume, checkpoint, ..Default::default() }
    }
}

fn typed_options(given: &Given) -> BTreeMap<String, Vec<String>> {
    let texts =
        |values: &[OsString]| values.iter().map(|value| value.to_string_lossy().into_owned()).collect();
    given.values().map(|(name, values)| (name.to_owned(), texts(values))).collect()
}

/// Has another `cytoforge run` do one GPU's share of the job.
fn share_command(model: &Path, given: &Given) -> ShareCommand {
    let (model, given) = (model.to_owned(), given.clone());
    Box::new(move |&Share { family, shard, seed, output, resume }| {
        let is_passed_on =
            |name: &str| PASSED_ON.contains(&name) || options::of_family(family).any(|own| own == name);
        let mut command = given.invocation.command()?;
        command.arg("run").args(given.words(is_passed_on));
        command.args([format!("--seed={seed}"), "--device=gpu".to_owned(), format!("--shard={shard}")]);
        command.arg(OsString::from_iter(["--output=".as_ref(), output.as_os_str()]));
        command.args(resume.then_some("--resume")).arg("--").arg(&model);
        Ok(command)
    })
}

fn gpu_count(text: &str) -> Result<GpuCount, String> {
    match text.parse() {
        Ok(count @ 1..) => Ok(GpuCount::Exactly(count)),
        _ if text == "all" => Ok(GpuCount::All),
        _ => Err("expected a number above 0, or `all`".to_owned()),
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
    let Some((Ok(index), Ok(count))) = numbers else { return Err("expected I/N, such as 2/8".to_owned()) };
    let shard = Some(Shard { index, count }).filter(|shard| shard.is_valid() && count <= MAX_SHARDS);
    shard.ok_or_else(|| format!("I counts from 1 to N, and N is at most {MAX_SHARDS}"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(parse::finite(text)?).map_err(|_| "it must lie between 0 and 1e19".to_owned())
}
