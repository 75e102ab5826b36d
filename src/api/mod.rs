//! The library. Each call becomes a command line, which is carried out without a word.

mod error;
mod options;
mod results;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::cli::embedded;
use crate::diagnostic::Context;
use crate::emit::folder;
pub use error::{Error, ErrorKind, Message};
pub use options::Options;
pub use results::Results;

/// A model file that has been checked. Each later call reads the file again, as it then stands.
#[derive(Clone, Debug)]
pub struct Model {
    path: PathBuf,
    options: Options,
    family: &'static str,
    warnings: Vec<Message>,
}

impl Model {
    /// Reads and checks a model of any family. Its format is recognised from its content.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &Options::new())
    }

    /// The same with options of `check`, such as the `parameters` that a P-Lingua file needs.
    /// They also hold for [`generate`](Self::generate) and [`run`](Self::run).
    pub fn load_with(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let (family, warnings) = error::split(embedded::call(|console| {
            embedded::check(options.words("check", &path, &[])?, console)
        }))?;
        Ok(Self { path, options: options.clone(), family, warnings })
    }

    /// `reactions`, `agents`, `pdp`, `membranes` or `spiking`. Later versions may add others.
    pub fn family(&self) -> &str {
        self.family
    }

    /// Those of loading it.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Writes the model's program into a folder, with options of `generate`. This needs no compiler or GPU.
    pub fn generate(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Program, Error> {
        let (folder, options) = (folder.as_ref().to_owned(), self.options.and(options));
        let words = || options.words("generate", &self.path, &[("output", &folder)]);
        let ((), warnings) = error::split(embedded::call(|console| embedded::execute(words()?, console)))?;
        Ok(Program { folder, warnings })
    }

    /// Compiles and simulates the model, with options of `run`.
    pub fn run(&self, options: &Options) -> Result<Results, Error> {
        run(&self.path, &self.options.and(options))
    }
}

/// A program folder: CUDA for one model, which runs as it stands, edits included.
#[derive(Clone, Debug)]
pub struct Program {
    folder: PathBuf,
    warnings: Vec<Message>,
}

impl Program {
    /// Opens a folder that [`Model::generate`] or `cytoforge generate` has written.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let ((), warnings) = error::split(embedded::call(|_| folder::open(&folder).map(drop)))?;
        Ok(Self { folder, warnings })
    }

    /// Where it is. Its main file is `model.cu`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Those of generating or opening it.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Compiles and simulates the program, with options of `run`.
    pub fn run(&self, options: &Options) -> Result<Results, Error> {
        run(&self.folder, options)
    }
}

fn run(path: &Path, options: &Options) -> Result<Results, Error> {
    // Two runs of one compiled program would also share its global variables.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut partial = None;
    let outcome = embedded::call(|console| {
        let scratch = tempfile::TempDir::with_prefix("cytoforge-")
            .context(|| "cannot make a temporary folder".to_owned())?;
        let (table, summary) = (scratch.path().join("table.csv"), scratch.path().join("summary.json"));
        let words = options.words("run", path, &[("output", &table), ("summary", &summary)])?;
        match embedded::execute(words, console) {
            Ok(()) => Results::read(&table, &summary),
            Err(failure) => {
                partial = Results::read(&table, &summary).ok();
                Err(failure)
            }
        }
    });
    match error::split(outcome) {
        Ok((results, warnings)) => Ok(results.with_warnings(warnings)),
        Err(error) => Err(error.with_partial(partial)),
    }
}
