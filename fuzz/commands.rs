//! The readers that only a whole command reaches: those of options, and those of the files that Cytoforge stores.
//!
//! Under libFuzzer a job that starts from a stored file is also simulated, as its kernels trust that file.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use clap::{CommandFactory, FromArgMatches};

use crate::analysis::{self, Fit, abc};
use crate::cli::console::Console;
use crate::cli::given::Given;
use crate::cli::{Arguments, Command, report};
use crate::device::locked;
use crate::diagnostic::{Failure, Result};
use crate::engine::{self, Destination, Engine, FitRequest, Model, RunControl, RunRequest};
use crate::results::states::SavedState;

/// The options that an input may give. None of them names a file.
const OPTIONS: &str = "at design draw each end estimate every measure method over-sets preequilibrate quantiles runs \
                       select set sets sobol steps stop-when sweep times to value-names";
const FIT: &str = "fit ./model.xml --data ./measured.csv --estimate k_turn=0.1:10:log,basal=0:2 --seed 1 --device cpu \
                   --threads 1 -o ./fit";

/// Cancels a job after so many reports of progress, as a valid file may well describe a long one.
struct Impatient(AtomicI32);

impl RunControl for Impatient {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) < 0
    }

    fn progress(&self, _fraction: f64) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

pub struct Commands {
    folder: PathBuf,
    declared: Mutex<clap::Command>,
    engine: Engine,
    /// Each model keeps its programs from one input to the next.
    models: Mutex<HashMap<PathBuf, Arc<Model>>>,
}

impl Commands {
    pub fn new(folder: &Path) -> Self {
        let (declared, engine) = (Arguments::command().into(), Engine::new());
        Self { folder: folder.to_owned(), declared, engine, models: Mutex::default() }
    }

    /// A word that begins with `./` names a file in the folder.
    fn parse<'a>(&self, words: impl Iterator<Item = &'a str>) -> Result<Command> {
        let word = |word: &str| word.strip_prefix("./").map_or(word.into(), |name| self.folder.join(name));
        let words = ["cytoforge"].into_iter().chain(words).map(word);
        let matches = locked(&self.declared).try_get_matches_from_mut(words);
        let arguments = matches.and_then(|matches| Arguments::from_arg_matches(&matches));
        arguments.map(|arguments| arguments.command).map_err(|error| Failure::usage(error.kind().to_string()))
    }

    fn model(&self, path: &Path) -> Result<Arc<Model>> {
        let known = locked(&self.models).get(path).cloned();
        let model = known.map_or_else(|| Model::open(path, &[], &engine::Silent).map(Arc::new), Ok)?;
        locked(&self.models).insert(path.to_owned(), model.clone());
        Ok(model)
    }

    /// Carries out a `run` or a `fit`, or else only reads and checks its inputs.
    fn perform(&self, command: Command, simulates: bool) -> Result<()> {
        let control = &Impatient(300.into());
        unless_cancelled(match command {
            Command::Run(arguments) => {
                let (model, request) = (self.model(&arguments.model)?, arguments.request(&Given::default()));
                let job = self.engine.prepare(&model, request, control)?;
                match simulates {
                    true => self.engine.execute(job, Destination::default()).map(drop),
                    false => Ok(()),
                }
            }
            Command::Fit(arguments) => {
                self.fit(&*self.model(&arguments.problem)?, arguments.request(), simulates, control)
            }
            _ => unreachable!("only `run` and `fit` are given"),
        })
    }

    fn fit(&self, model: &Model, request: FitRequest, simulates: bool, control: &Impatient) -> Result<()> {
        match simulates {
            true => draw(&analysis::fit(&self.engine, model, request, control)?),
            false if abc::applies(model, &request)? => {
                abc::check(&self.engine, model, &request, control).map(drop)
            }
            false => analysis::fit::Job::prepare(model, &request, control).map(drop),
        }
    }

    /// The input is a model's name and then an option on each line. A table after a line `==> data` makes it a fit.
    pub fn prepare(&self, input: &str) -> Result<()> {
        let (lines, data) =
            input.split_once("==> data\n").map_or((input, None), |parts| (parts.0, Some(parts.1)));
        let (model, options) = lines.split_once('\n').unwrap_or_default();
        let is_allowed = |line: &str| {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            !value.starts_with('@') && OPTIONS.split(' ').any(|known| name.strip_prefix("--") == Some(known))
        };
        if !super::PROJECT.iter().any(|file| file.0 == model) || !options.lines().all(is_allowed) {
            return Err(Failure::usage("this is not a command for fuzzing"));
        }
        data.inspect(|data| self.write("data.csv", data.as_bytes()));
        let start = if data.is_some() { "fit --data ./data.csv" } else { "run" };
        let state = if model == super::MODEL { " --state ./0.xml" } else { "" };
        let start = format!("{start} ./{model} --seed 1 --threads 1{state}");
        self.perform(self.parse(start.split(' ').chain(options.lines()))?, false)
    }

    pub fn run_folder(&self) -> Result<()> {
        let model = Model::open_folder(&self.folder, &engine::Silent)?;
        let request = RunRequest { threads: Some(1), steps: Some(2), ..RunRequest::default() };
        self.engine.prepare(&model, request, &engine::Silent).map(drop)
    }

    pub fn continue_state(&self, path: &Path) -> Result<()> {
        let SavedState { header, extent, .. } =
            SavedState::open(path)?.ok_or(Failure::new("it is no state"))?;
        let model = match &header.family[..] {
            "agents" => super::MODEL,
            "pdp" => "seasons.xml",
            "membranes" => "nested.pli --memory 64",
            "spiking" => "spiking.pli",
            _ => "events.xml --max-work 1000",
        };
        // Any of these would cost a compilation.
        let targets = header.layout.detail["targets"].as_array().map_or(0, Vec::len);
        let is_compiled = header.set.len() + header.layout.changed.len() + extent.swept.len() + targets == 0;
        let line = format!("run ./{model} --state ./input --steps 2 --seed 1 --device cpu --threads 1");
        self.perform(self.parse(line.split(' '))?, cfg!(fuzzing) && is_compiled)
    }

    pub fn merge(&self, path: &Path) -> Result<()> {
        let (parts, control) = ([path.to_owned()], &Impatient(30.into()));
        if analysis::fit::is_shard(path) {
            return draw(&analysis::fit::merge(&parts, Some(&self.folder.join("fit")), control)?);
        }
        let has_states = crate::results::shards::verify(path).is_ok_and(|header| header.state.is_some());
        let (state, mut out) = (has_states.then(|| self.folder.join("merged.state")), vec![0; 1 << 18]);
        let merged = engine::merge(&parts, &None, &state, &mut Cursor::new(&mut out[..]), control);
        unless_cancelled(merged.map(drop))
    }

    /// The input has each file of a fit's folder after a line `==> NAME`.
    pub fn continue_fit(&self, input: &str) -> Result<()> {
        let _ = std::fs::remove_dir_all(self.folder.join("earlier"));
        for (name, text) in input.split("==> ").filter_map(|part| part.split_once('\n')) {
            let is_plain =
                name.len() < 30 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'.');
            if is_plain && (name.ends_with(".tsv") || name.ends_with(".json")) {
                self.write(&format!("earlier/{name}"), text.as_bytes());
            }
        }
        let method =
            ["--profile basal", "--sample 20 --warmup 20 --chains 2 --temperatures 1"][input.len() % 2];
        // The fit takes far longer than reading the folder, so most inputs skip it.
        let simulates = cfg!(fuzzing) && input.len() % 32 < 2;
        self.perform(self.parse(format!("{FIT} --from ./earlier {method}").split(' '))?, simulates)
    }

    pub fn resume_fit(&self, path: &Path) -> Result<()> {
        let bytes = std::fs::read(path).unwrap();
        let (name, options) = match bytes.starts_with(b"cytoforge fit journal") {
            true => ("uncertainty", "--starts 1 --profile basal"),
            false if bytes.windows(3).any(|word| word == b"abc") => {
                ("search", "--method ssa --particles 20 --simulations 3000")
            }
            false => ("search", "--starts 6 --max-iterations 12"),
        };
        let _ = std::fs::remove_dir_all(self.folder.join("fit"));
        self.write(&format!("fit/{name}.checkpoint"), &bytes);
        self.perform(self.parse(format!("{FIT} --resume {options}").split(' '))?, cfg!(fuzzing))
    }

    /// The input is a summary, and then its table after a line `==> table`.
    pub fn report_with_summary(&self, input: &str) -> Result<()> {
        let (summary, table) = input.split_once("==> table\n").unwrap_or_default();
        self.write("summary.json", summary.as_bytes());
        self.write("table.csv", table.as_bytes());
        self.report("./table.csv --summary ./summary.json")
    }

    pub fn report(&self, inputs: &str) -> Result<()> {
        let line = format!("report {inputs} --plot ./plot.svg");
        let Command::Report(arguments) = self.parse(line.split(' '))? else { unreachable!() };
        report::draw(arguments, &Console::keeping()).map(drop)
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, bytes)).unwrap();
    }
}

fn draw(fit: &Fit) -> Result<()> {
    crate::report::fit::html(Path::new("fit"), &fit.summary, &fit.tables).map(drop)
}

fn unless_cancelled(outcome: Result<()>) -> Result<()> {
    if let Err(Failure::Interrupted) = outcome { Ok(()) } else { outcome }
}
