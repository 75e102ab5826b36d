//! The Rust library: options by name and results as text, on top of the engine.

mod error;
mod options;
mod results;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::diagnostic;
use crate::engine::{self, Engine, RunControl, RunRequest};
pub use error::{Error, ErrorKind, Message};
pub use options::Options;
pub use results::Results;

static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::new);

/// A model file that has been checked. Each later call reads the file again, and compiles only if the file or the options
/// now need another program.
#[derive(Clone, Debug)]
pub struct Model {
    path: PathBuf,
    options: Options,
    family: &'static str,
    warnings: Vec<Message>,
    opened: Opened,
}

impl Model {
    /// Reads and checks a model of any family. Its format is recognised from its content.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &Options::new())
    }

    /// As [`load`](Self::load), with options of `check`, such as the `parameters` that a P-Lingua file needs. The options
    /// also hold for [`generate`](Self::generate) and [`run`](Self::run).
    pub fn load_with(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let (family, warnings) = error::collect(|control| {
            let request = options.check_request()?;
            let (description, outcome) =
                engine::Model::open_file(&path, &request.compile.include, control)?.check(&request, control);
            outcome.map(|()| description.expect("a model that passes is described").family)
        })?;
        Ok(Self { path, options: options.clone(), family, warnings, opened: Opened::default() })
    }

    /// `reactions`, `agents`, `pdp`, `membranes` or `spiking`. Later versions may add others.
    pub fn family(&self) -> &str {
        self.family
    }

    /// The warnings raised while loading the model.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Writes the model's program into a folder, with options of `generate`. This needs no compiler or GPU.
    pub fn generate(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Program, Error> {
        let folder = folder.as_ref().to_owned();
        let (_, warnings) = error::collect(|control| {
            let request = self.options.and(options).generate_request(&folder)?;
            ENGINE.generate(
                &engine::Model::open_file(&self.path, &request.compile.include, control)?,
                &request,
                control,
            )
        })?;
        Ok(Program { folder, warnings, opened: Opened::default() })
    }

    /// Compiles and simulates the model, with options of `run`.
    pub fn run(&self, options: &Options) -> Result<Results, Error> {
        self.opened.run(&self.path, &self.options.and(options))
    }
}

/// A program folder: the CUDA source for one model. Running it compiles the files in the folder, edits included.
#[derive(Clone, Debug)]
pub struct Program {
    folder: PathBuf,
    warnings: Vec<Message>,
    opened: Opened,
}

impl Program {
    /// Opens a folder that [`Model::generate`] or `cytoforge generate` has written.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let (_, warnings) = error::collect(|control| engine::Model::open_folder(&folder, control))?;
        Ok(Self { folder, warnings, opened: Opened::default() })
    }

    /// The program's folder, whose main file is `model.cu`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The warnings raised while generating or opening the program.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Compiles and simulates the program, with options of `run`.
    pub fn run(&self, options: &Options) -> Result<Results, Error> {
        self.opened.run(&self.folder, options)
    }
}

/// The engine's model from the last run, whose compiled code serves for as long as the files stay the same.
#[derive(Clone, Default)]
struct Opened(Arc<Mutex<Option<Arc<engine::Model>>>>);

impl Opened {
    fn run(&self, path: &Path, options: &Options) -> Result<Results, Error> {
        let mut partial = None;
        let outcome = error::collect(|control| {
            let request = options.run_request()?;
            let mut solution = ENGINE.run(&*self.reopen(path, &request, control)?, request, control)?;
            let failure = solution.failure.take();
            let results = Results::of(solution)?;
            let Some(failure) = failure else { return Ok(results) };
            partial = Some(results);
            Err(failure)
        });
        outcome
            .map(|(results, warnings)| results.with_warnings(warnings))
            .map_err(|error| error.with_partial(partial))
    }

    fn reopen(
        &self,
        path: &Path,
        request: &RunRequest,
        control: &dyn RunControl,
    ) -> diagnostic::Result<Arc<engine::Model>> {
        let current = engine::Model::open(path, &request.compile.include, control)?;
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| !last.is_same(&current));
        Ok(last.get_or_insert(Arc::new(current)).clone())
    }
}

impl std::fmt::Debug for Opened {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("..")
    }
}
