//! Checks the options of `run` or `fit`, and divides them among the array's tasks, the merge and the report.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::cluster;
use super::inputs::Inputs;
use super::resources::Needs;
use super::scripts::Scripts;
use crate::analysis;
use crate::cli::console::Console;
use crate::cli::given::Given;
use crate::cli::{fit, outputs, run};
use crate::diagnostic::{Context, Failure, Result};
use crate::engine::{
    DevicePreference, GpuCount, Method, Model, NO_PARQUET, Shard, UncertaintyRequest, draw_seed,
};
use crate::files::plain_file;
use crate::results::format::is_parquet;

/// The subfolder of a submission that holds the copies of its inputs.
pub const COPIES: &str = "inputs";

pub const REFUSED: &[&str] = &[
    "shard",
    "trace",
    "view",
    "port",
    "paused",
    "from",
    "animation",
    "fps",
    "colour",
    "axes",
    "radius",
    "length-unit",
    "grid-extent",
    "camera",
];
const FOR_REPORT: &[&str] =
    &["report", "plot", "plot-figure", "plot-log", "plot-label", "plot-size", "plot-panels", "time-unit"];
/// Options that the scripts set themselves.
const SET_BY_SCRIPTS: &[&str] = &["output", "summary", "seed", "device", "resume"];
/// Options of a fit that only its search takes.
const OF_SEARCHING: &[&str] = &["starts", "group", "nominal"];
/// Options that change no result, so finished shards are kept when their values change.
const NOT_AFFECTING_RESULTS: &[&str] = &["save-state", "threads", "gpus", "memory", "hours", "checkpoint"];

fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([OsStr::new(&format!("--{name}=")), value.as_ref()])
}

fn refuse_options(given: &Given) -> Result<()> {
    let refused = REFUSED.iter().find(|option| given.has(option));
    refused.map_or(Ok(()), |option| Err(Failure::usage(format!("--{option} cannot go with `submit`"))))
}

fn own_program(given: &Given) -> Result<Vec<OsString>> {
    given.invocation.program().context(|| "cannot find this program's file".to_owned())
}

pub struct Job {
    command: &'static str,
    given: Given,
    pub inputs: Inputs,
    pub output: PathBuf,
    summary: Option<PathBuf>,
    save_state: Option<PathBuf>,
    is_folder: bool,
    /// The words that start `cytoforge` on the cluster.
    program: Vec<OsString>,
    pub on_gpu: bool,
    /// The seed that was given, or else a newly drawn one.
    pub seed: u64,
    /// The `sbatch` options of the job array.
    array_options: Vec<String>,
}

impl Job {
    /// `given` holds the options of `run` alone.
    pub fn check(
        run: &run::Arguments,
        given: Given,
        cluster: &cluster::Arguments,
        console: &Console,
    ) -> Result<Self> {
        refuse_options(&given)?;
        let Some(output) = plain_file(run.output.as_deref()).map(Path::to_owned) else {
            return Err(Failure::usage("-o must name a plain file, which the merge writes later"));
        };
        let is_history = |figure: &OsString| figure.as_encoded_bytes().starts_with(b"membranes");
        if given.values().any(|(name, values)| name == "plot-figure" && values.iter().any(is_history)) {
            return Err(Failure::usage("--plot-figure: shards do not keep the figure `membranes`"));
        }
        if run.pictures.plotting.steps_of_agents().is_some() {
            return Err(Failure::usage("--plot-figure: shards do not keep the figure `agents`"));
        }
        run.pictures.open()?;
        let mut request = run.request(&given);
        let seed = run.seed.map_or_else(draw_seed, Ok)?;
        // The GPUs are requested from the cluster, and need not be on this machine. `all` requests one.
        let gpus = request
            .sharing
            .gpus
            .take()
            .map(|(count, _)| if let GpuCount::Exactly(count) = count { count } else { 1 });
        if gpus.is_some() && run.processor.device == DevicePreference::Cpu {
            return Err(Failure::usage("--gpus cannot go with `--device cpu`"));
        }
        // Preparing the first shard here finds the errors that would otherwise occur in every task.
        (request.compile.seed, request.sharing.shard) =
            (Some(seed), Some(Shard { index: 1, count: cluster.shards }));
        let (engine, model) =
            (given.invocation.engine(), Model::open(&run.model, &run.program.common.include, console)?);
        let job = engine.prepare(&model, request, console)?;
        outputs::check_names(&job.request().other_outputs)?;
        if is_parquet(Some(&output)) && job.program().interface.method() == Method::Hybrid {
            return Err(Failure::usage(NO_PARQUET));
        }
        // All tasks use one kind of device, whatever each node has.
        let on_gpu = match job.device() {
            DevicePreference::Auto => gpus.is_some() || cluster.asks_for_gpus(),
            named => named == DevicePreference::Gpu,
        };
        let array_options = cluster.for_array(Needs { on_gpu, gpus, threads: run.processor.threads });
        let inputs = Inputs::of(&run.model, &given, job.program(), model.source())?;
        let program = own_program(&given)?;
        Ok(Self {
            command: "run",
            given,
            inputs,
            output,
            summary: run.summary.clone(),
            save_state: run.save_state.clone(),
            is_folder: model.is_folder(),
            program,
            on_gpu,
            seed,
            array_options,
        })
    }

    /// `given` holds the options of `fit` alone.
    pub fn check_fit(
        fit: &fit::Arguments,
        given: Given,
        cluster: &cluster::Arguments,
        console: &Console,
    ) -> Result<Self> {
        refuse_options(&given)?;
        let Some(output) = fit
            .output
            .as_deref()
            .filter(|path| path.file_name().is_some() && (path.is_dir() || !path.exists()))
        else {
            return Err(Failure::usage("-o must name a folder by its name, which the merge writes later"));
        };
        let (mut request, seed) = (fit.request(), fit.seed.map_or_else(draw_seed, Ok)?);
        // Preparing the first shard here finds the errors that would otherwise occur in every task.
        (request.run.compile.seed, request.run.sharing.shard) =
            (Some(seed), Some(Shard { index: 1, count: cluster.shards }));
        outputs::check_names(&request.run.other_outputs)?;
        let model = Model::open(&fit.problem, &request.run.compile.include, console)?;
        let inputs = if analysis::abc::applies(&model, &request)? {
            let compiled = analysis::abc::check(&given.invocation.engine(), &model, &request, console)?;
            Inputs::of(&fit.problem, &given, compiled.program(), model.source())?
        } else {
            let uncertainty = std::mem::take(&mut request.uncertainty);
            let job = analysis::fit::Job::prepare(&model, &request, console)?;
            job.check_sequel(&uncertainty)?;
            Inputs::of_fit(&fit.problem, &given, &job.open)?
        };
        let on_gpu = fit.processor.device == DevicePreference::Gpu
            || fit.processor.device == DevicePreference::Auto && cluster.asks_for_gpus();
        Ok(Self {
            command: "fit",
            inputs,
            output: output.components().collect(),
            summary: fit.summary.clone(),
            save_state: None,
            is_folder: fit.problem.is_dir(),
            program: own_program(&given)?,
            given,
            on_gpu,
            seed,
            array_options: cluster.for_array(Needs { on_gpu, gpus: None, threads: fit.processor.threads }),
        })
    }

    fn is_for_tasks(&self, option: &str) -> bool {
        !self.inputs.replace(option)
            && !FOR_REPORT.contains(&option)
            && !SET_BY_SCRIPTS.contains(&option)
            && !UncertaintyRequest::OPTIONS.contains(&option)
    }

    fn device(&self) -> OsString {
        option("device", if self.on_gpu { "gpu" } else { "cpu" })
    }

    /// The name of the submission's folder, without the seed that ends it.
    pub fn key(&self, shards: u64) -> String {
        let mut facts =
            self.given.words(|name| self.is_for_tasks(name) && !NOT_AFFECTING_RESULTS.contains(&name));
        facts.extend([self.device(), shards.to_string().into(), env!("CARGO_PKG_VERSION").into()]);
        facts.extend(self.save_state.iter().map(|_| "save-state".into()));
        format!("{:.12}-seed-", self.inputs.hash(&facts))
    }

    pub fn scripts(&self, cluster: &cluster::Arguments, name: String, folder: PathBuf, seed: u64) -> Scripts {
        let copies = folder.join(COPIES);
        let model = copies.join(&self.inputs.model);
        let mut run = vec![model.clone().into(), option("seed", seed.to_string()), self.device()];
        run.extend(self.inputs.options.iter().map(|(name, path)| option(name, copies.join(path))));
        run.extend(
            self.inputs.times_file.iter().map(|path| {
                option("times", OsString::from_iter(["@".as_ref(), copies.join(path).as_os_str()]))
            }),
        );
        let mut sequel = run.clone();
        run.extend(self.given.words(|name| self.is_for_tasks(name)));

        let summary = option("summary", self.summary.clone().unwrap_or(folder.join("summary.json")));
        let mut report = self.given.words(|name| FOR_REPORT.contains(&name));
        if !report.is_empty() {
            report.extend(self.is_folder.then(|| option("model", model)));
            report.extend([summary.clone(), "--".into(), self.output.clone().into()]);
        }
        let mut merge = vec![option("output", &self.output), summary];
        let has_sequel = self.given.has("profile") || self.given.has("sample");
        sequel.extend(self.given.words(|name| {
            UncertaintyRequest::OPTIONS.contains(&name)
                || self.is_for_tasks(name) && !OF_SEARCHING.contains(&name)
        }));
        sequel.extend([option("from", &self.output)].into_iter().chain(merge.clone()));
        merge.extend(self.save_state.iter().map(|path| option("save-state", path)));
        Scripts {
            program: self.program.clone(),
            command: self.command,
            name,
            folder,
            shards: cluster.shards,
            at_once: cluster.at_once,
            has_threads: self.given.has("threads"),
            array: (self.array_options.clone(), run),
            merge: (cluster.for_merge(has_sequel.then(|| self.array_options.clone())), merge),
            sequel: has_sequel.then_some(sequel),
            report,
        }
    }
}
