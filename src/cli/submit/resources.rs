//! Works out what a job asks of Slurm: from `submit`'s own options, from `--sbatch`, and from `SBATCH_*` variables.
//!
//! The request for GPUs may come from any of the three. It must be made once, and must not reach the merge.

/// The options whose variables become lines of the scripts, so that `sbatch` never sees those variables.
const ADOPTED: &str = "gres gres-flags gpus gpus-per-node gpus-per-socket gpus-per-task gpu-bind gpu-freq \
                       cpus-per-gpu mem-per-gpu tres-per-task tres-bind";

/// Each of those variables, with the name of its option.
pub fn adopted_variables() -> impl Iterator<Item = (String, &'static str)> {
    ADOPTED.split_whitespace().map(|name| (format!("SBATCH_{}", name.to_uppercase().replace('-', "_")), name))
}

pub fn name_of(option: &str) -> &str {
    option.trim_start_matches('-').split('=').next().unwrap_or_default()
}

/// The generic resources that an option names, such as `gpu` for `--gres=gpu:a100:2` or `--tres-per-task=gres/gpu=1`.
fn resources(option: &str) -> impl Iterator<Item = &str> {
    let has_list = name_of(option) == "gres" || name_of(option).starts_with("tres-");
    let entries =
        option.split_once('=').filter(|_| has_list).into_iter().flat_map(|pair| pair.1.split([',', '+']));
    entries.filter_map(|entry| {
        entry.trim_start_matches("gres:").trim_start_matches("gres/").split([':', '=']).next()
    })
}

/// Whether the option gets the job a GPU, or a share of one.
fn requests_gpus(option: &str) -> bool {
    let name = name_of(option);
    name.starts_with("gpus")
        || name.starts_with("ntasks-per-g")
        || name != "tres-bind"
            && resources(option).any(|resource| ["gpu", "mps", "shard"].contains(&resource))
}

/// Whether the option makes sense only for a job that has GPUs.
fn needs_gpus(option: &str) -> bool {
    requests_gpus(option)
        || name_of(option).contains("gpu")
        || resources(option).any(|resource| resource.contains("gpu"))
}

fn is_for_gpus(option: &str) -> bool {
    needs_gpus(option) || name_of(option) == "gres-flags"
}

/// The same options, with one `--gres` for each entry of its list.
fn split_lists(options: impl Iterator<Item = String>) -> Vec<String> {
    let entries = |option: String| match option.strip_prefix("--gres=") {
        Some(list) => list.split(',').map(|entry| format!("--gres={entry}")).collect(),
        None => vec![option],
    };
    options.flat_map(entries).collect()
}

/// The same options, with one `--gres` at their head, as `sbatch` heeds only the last.
fn join_lists(options: Vec<String>) -> Vec<String> {
    let (lists, others): (Vec<_>, Vec<_>) =
        options.into_iter().partition(|option| option.starts_with("--gres="));
    let entries: Vec<_> =
        lists.iter().map(|list| &list["--gres=".len()..]).filter(|&entry| entry != "none").collect();
    (!entries.is_empty()).then(|| format!("--gres={}", entries.join(","))).into_iter().chain(others).collect()
}

/// Whether a typed option takes the place of one from a variable.
fn replaces(typed: &str, adopted: &str) -> bool {
    match (name_of(typed), name_of(adopted)) {
        _ if requests_gpus(typed) && requests_gpus(adopted) => true,
        ("gres", "gres") => typed == "--gres=none" || resources(typed).eq(resources(adopted)),
        ("cpus-per-task", "cpus-per-gpu") | ("mem" | "mem-per-cpu", "mem-per-gpu") => true,
        (typed, adopted) => typed == adopted,
    }
}

/// What a task needs, as the options of `run` or `fit` say.
#[derive(Clone, Copy)]
pub struct Needs {
    pub on_gpu: bool,
    pub gpus: Option<usize>,
    pub threads: Option<u16>,
}

pub struct Resources {
    typed: Vec<String>,
    adopted: Vec<String>,
}

impl Resources {
    pub fn new(typed: impl Iterator<Item = String>) -> Self {
        let adopted = adopted_variables().filter_map(|(variable, name)| {
            Some(format!("--{name}={}", std::env::var(variable).ok().filter(|value| !value.is_empty())?))
        });
        Self { typed: split_lists(typed), adopted: split_lists(adopted) }
    }

    /// A variable counts only if it requests GPUs, as a site may set the others for all jobs.
    pub fn imply_gpus(&self) -> bool {
        self.typed.iter().any(|option| needs_gpus(option))
            || self.adopted_beside(&self.typed).any(requests_gpus)
    }

    fn adopted_beside<'a>(&'a self, typed: &'a [String]) -> impl Iterator<Item = &'a str> {
        self.adopted.iter().map(String::as_str).filter(|own| !typed.iter().any(|typed| replaces(typed, own)))
    }

    pub fn of_task(&self, Needs { on_gpu, gpus, threads }: Needs) -> Vec<String> {
        let has_request = |options: &[String]| options.iter().any(|option| requests_gpus(option));
        let request = |count: usize| format!("--gres=gpu:{count}");
        // Slurm refuses `--cpus-per-task` beside `--cpus-per-gpu`.
        let has_cpus = self.typed.iter().any(|option| name_of(option).starts_with("cpus-per-g"));
        let cpus = threads.filter(|_| !has_cpus).map(|count| format!("--cpus-per-task={count}"));
        let gpus = gpus.filter(|_| !has_request(&self.typed)).map(request);
        let typed: Vec<_> = cpus.into_iter().chain(gpus).chain(self.typed.clone()).collect();
        let adopted = self.adopted_beside(&typed).filter(|option| on_gpu || !is_for_gpus(option));
        let mut options: Vec<_> = adopted.map(str::to_owned).chain(typed.clone()).collect();
        if on_gpu && !has_request(&options) {
            options.insert(0, request(1));
        }
        join_lists(options)
    }

    pub fn of_merge(&self) -> Vec<String> {
        let options = self.adopted_beside(&self.typed).chain(self.typed.iter().map(String::as_str));
        join_lists(options.filter(|option| !is_for_gpus(option)).map(str::to_owned).collect())
    }
}
