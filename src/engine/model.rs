//! A model's files in memory, with the programs that have been generated from them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::call::{Call, RunControl, with_source};
use super::compiled::CompiledModel;
use super::folder;
use super::options::{Given, ModelKind};
use super::request::CompileOptions;
use super::workers::on_deep_stack;
use crate::device::locked;
use crate::device::per_process::PerProcess;
use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source};
use crate::emit::program::{MAIN_FILE, Options, Program};
use crate::emit::templates::Templates;
use crate::emit::{self, reactions};
use crate::model::{self, Family};
use crate::read::{self, plingua};
use crate::results::summary::{Seconds, timed};

/// Beyond these limits, the programs that were used longest ago are dropped. Their code stays in the cache on disk.
const MOST_PROGRAMS: usize = 32;
const MOST_PROGRAM_BYTES: usize = 64 << 20;

/// A model file or a program folder, as it stood when it was opened. Calls share it and leave no state in it, apart
/// from compiled code.
pub struct Model {
    path: PathBuf,
    /// A program folder lacks this if its copy of the model has been edited or removed.
    source: Option<Arc<Source>>,
    /// The program of a program folder.
    folder: Option<Arc<CompiledModel>>,
    /// The files that were read or looked for while opening it.
    inputs: BTreeSet<PathBuf>,
    /// Whether P-Lingua's `random()` may be called, so that the seed can shape the model.
    may_follow_seed: bool,
    family: OnceLock<Family>,
    hash: OnceLock<String>,
    /// The most recently used is last.
    programs: PerProcess<Mutex<Vec<Arc<CompiledModel>>>>,
}

/// A model that has been read and checked with certain options.
pub(super) struct Parsed {
    pub model: model::Model,
    pub kind: ModelKind,
    pub warnings: Vec<Diagnostic>,
}

impl Model {
    /// Loads a model file with all that it imports, or a program folder. `include` has folders of an agent model's headers.
    /// The model is parsed when it is first checked or run.
    pub fn open(path: &Path, include: &[PathBuf], control: &dyn RunControl) -> Result<Self> {
        if path.is_dir() { Self::open_folder(path, control) } else { Self::open_file(path, include, control) }
    }

    pub fn open_file(path: &Path, include: &[PathBuf], control: &dyn RunControl) -> Result<Self> {
        let folder = if path.ends_with(MAIN_FILE) { path.parent().unwrap_or(path) } else { path };
        if folder.join(MAIN_FILE).is_file() {
            let command = if folder.join(emit::likelihood::FILE).is_file() { "fit" } else { "run" };
            let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.display();
            let error = Diagnostic::error(format!("{} is a generated program, not a model", path.display()));
            return Err(error.help(format!("`cytoforge {command} {folder}` runs it")).into());
        }
        let call = Call::new(control);
        let source = on_deep_stack(|| read::load(path, &call.files))?;
        Self::with_imports(path, source, include, &call)
    }

    pub fn open_folder(path: &Path, control: &dyn RunControl) -> Result<Self> {
        let call = Call::new(control);
        let (program, source) = on_deep_stack(|| folder::open(path, &call.files))?;
        Self::new(path, source, call.files.inputs().clone()).with_folder_program(program)
    }

    fn with_folder_program(self, mut program: Program) -> Result<Self> {
        let warnings = Vec::from_iter(reactions::allow_for_edits(&mut program)?);
        let kind = ModelKind { family: program.interface.family(), is_plingua: false };
        let folder = Some(Arc::new(CompiledModel::new(program, kind, warnings)));
        Ok(Self { family: kind.family.into(), folder, ..self })
    }

    /// A model that is given as the bytes of a file. Messages call it `name`, and its imports are looked for beside that path.
    pub fn from_text(
        name: &Path,
        text: &[u8],
        include: &[PathBuf],
        control: &dyn RunControl,
    ) -> Result<Self> {
        let source = read::text::source(text, name.display().to_string())?;
        Self::with_imports(name, source, include, &Call::new(control))
    }

    fn with_imports(path: &Path, mut source: Source, include: &[PathBuf], call: &Call) -> Result<Self> {
        match on_deep_stack(|| read::import(&mut source, include, &call.files)) {
            Ok(()) => Ok(Self::new(path, Some(source), call.files.inputs().clone())),
            Err(failure) => Err(with_source(&Some(Arc::new(source)), failure)),
        }
    }

    fn new(path: &Path, source: Option<Source>, inputs: BTreeSet<PathBuf>) -> Self {
        let may_follow_seed = source.as_ref().is_some_and(|source| {
            plingua::recognises(source.text.trim_start())
                && source.files().any(|file| file.text.contains("random"))
        });
        let (family, hash, programs) = Default::default();
        Self {
            path: path.to_owned(),
            source: source.map(Arc::new),
            folder: None,
            inputs,
            may_follow_seed,
            family,
            hash,
            programs,
        }
    }

    /// The model's files, from which [`from_bytes`](Self::from_bytes) makes the same model in another process of the same
    /// version.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let program = self.folder.as_ref().map(|folder| folder.program());
        let parts = (self.path.as_os_str(), self.source(), program);
        serde_json::to_vec(&parts).context(|| "cannot save the model".to_owned())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (path, source, program): (std::ffi::OsString, Option<Source>, Option<Program>) =
            serde_json::from_slice(bytes).context(|| "cannot restore the model".to_owned())?;
        let model = Self::new(path.as_ref(), source, BTreeSet::new());
        match program {
            Some(program) => model.with_folder_program(program),
            None => Ok(model),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_folder(&self) -> bool {
        self.folder.is_some()
    }

    /// Whether this is a program folder that was generated with sensitivities.
    pub fn has_sensitivities(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| !folder.program().options.to.is_empty())
    }

    /// It is known for a program folder, and for a model file once that has been checked or run.
    pub fn family(&self) -> Option<Family> {
        self.family.get().copied()
    }

    pub fn source(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    /// A hash of the text of the model's files, whatever their names. A program folder has that of its model.
    pub fn hash(&self) -> Option<&str> {
        let texts = Vec::from_iter(self.source()?.files().map(|file| &file.text));
        Some(self.hash.get_or_init(|| crate::files::hash(&texts)))
    }

    /// The files that were read or looked for while opening the model.
    pub fn inputs(&self) -> &BTreeSet<PathBuf> {
        &self.inputs
    }

    /// Whether both hold the same text and the same program, so that either can stand in for the other.
    pub fn is_same(&self, other: &Self) -> bool {
        let files = |model: &'_ Self| {
            model.folder.as_ref().map(|folder| {
                (
                    folder.program().files.clone(),
                    folder.program().data.clone(),
                    folder::seal(&folder.program().interface),
                )
            })
        };
        self.path == other.path && self.source == other.source && files(self) == files(other)
    }

    /// The program that the options give, with the values of `set` as literals. A program folder gives its own.
    /// No compiler runs until the program is first simulated.
    pub fn compile(&self, options: &CompileOptions, control: &dyn RunControl) -> Result<Arc<CompiledModel>> {
        let call = self.call(control);
        let given = Given::of(options, options.method, false);
        let compiled = match &self.folder {
            Some(compiled) => given
                .check_family(compiled.kind.family)
                .and_then(|()| folder::check_options(&self.path, compiled.program(), options, &call))
                .map(|()| compiled.clone()),
            None => resolve(options, &call)
                .and_then(|options| self.program(&options, None, &given, &mut Seconds::default())),
        };
        compiled.inspect(|compiled| call.warn(&compiled.warnings)).map_err(|failure| self.locate(failure))
    }

    pub(super) fn call<'a>(&self, control: &'a dyn RunControl) -> Call<'a> {
        let call = Call { source: self.source.clone(), ..Call::new(control) };
        call.files.inputs().clone_from(&self.inputs);
        call
    }

    /// Gives a failure's diagnostics the model's files to point into.
    pub(super) fn locate(&self, failure: Failure) -> Failure {
        with_source(&self.source, failure)
    }

    pub(super) fn folder_program(&self) -> Option<&Arc<CompiledModel>> {
        self.folder.as_ref()
    }

    pub(super) fn text(&self) -> Result<&Source> {
        self.source()
            .ok_or_else(|| Failure::usage(format!("{} no longer holds its model", self.path.display())))
    }

    pub(super) fn parse(&self, options: &Options) -> Result<Parsed> {
        let source = self.text()?;
        let (model, warnings) = on_deep_stack(|| read::model(source, &options.settings()))?;
        let _ = self.family.set(model.family());
        Ok(Parsed { kind: ModelKind::of(&model, source), model, warnings })
    }

    /// The program for exactly these options, which is generated unless an earlier call has left it. `parsed` saves
    /// parsing the model again.
    pub(super) fn program(
        &self,
        options: &Options,
        parsed: Option<Parsed>,
        given: &Given,
        seconds: &mut Seconds,
    ) -> Result<Arc<CompiledModel>> {
        let source = self.text()?;
        if let Some(compiled) = self.find_program(options) {
            return given.check_model(compiled.kind, &source.name).map(|()| compiled);
        }
        let Parsed { model, kind, warnings } =
            parsed.map_or_else(|| timed(&mut seconds.read, || self.parse(options)), Ok)?;
        given.check_model(kind, &source.name)?;
        let rule_count = super::compiled::pdp_rule_count(&model);
        match timed(&mut seconds.generate, || {
            on_deep_stack(|| emit::program(model, source, options, read::model))
        }) {
            Ok((program, more)) => {
                let mut compiled = CompiledModel::new(program, kind, [warnings, more].concat());
                compiled.pdp_rule_count = rule_count;
                Ok(self.keep_program(compiled))
            }
            Err(Failure::Faults(faults)) => Err(Failure::Faults([warnings, faults].concat())),
            Err(failure) => Err(failure),
        }
    }

    fn find_program(&self, options: &Options) -> Option<Arc<CompiledModel>> {
        let mut programs = locked(self.programs.get());
        let place = programs.iter().rposition(|compiled| compiled.serves(options, self.may_follow_seed))?;
        programs[place..].rotate_left(1);
        programs.last().cloned()
    }

    fn keep_program(&self, compiled: CompiledModel) -> Arc<CompiledModel> {
        // Another thread may have generated the same program meanwhile, and may already be compiling it.
        if let Some(earlier) = self.find_program(&compiled.program().options) {
            return earlier;
        }
        let (compiled, mut programs) = (Arc::new(compiled), locked(self.programs.get()));
        while programs.len() >= MOST_PROGRAMS
            || programs.iter().map(|one| one.bytes()).sum::<usize>() > MOST_PROGRAM_BYTES
        {
            programs.remove(0);
        }
        programs.push(compiled.clone());
        compiled
    }
}

/// Reads the files that the options name, and gives what the readers and emitters take.
pub(super) fn resolve(options: &CompileOptions, call: &Call) -> Result<Options> {
    let templates = |folder| Templates::with_overrides(folder, &call.files, read::text::load);
    Ok(Options {
        method: options.method,
        precision: options.precision.unwrap_or_default(),
        scale: options.scale,
        semantics: options.semantics,
        set: options.set.clone(),
        at: options.at.clone(),
        formulas: options.formulas.clone(),
        vary: Vec::new(),
        to: options.to.clone(),
        dialect: options.dialect,
        parameters: options
            .parameters
            .as_deref()
            .map(|path| call.read_parameters(path))
            .transpose()?
            .unwrap_or_default(),
        seed: options.seed,
        include: options.include.clone(),
        strict: options.strict,
        steady: options.steady,
        preequilibrate: options.preequilibrate,
        templates: options.templates.as_deref().map(templates).transpose()?.unwrap_or_default(),
        swept: Vec::new(),
        inherited: Vec::new(),
        is_one_of_many: false,
    })
}

/// A warning for each value of `set` that a later one overrides.
pub(super) fn repeated_settings(set: &[(String, f64)]) -> Vec<Diagnostic> {
    let mut values = HashMap::new();
    let overridden = set.iter().filter_map(|(name, value)| {
        let earlier = values.insert(name, value).filter(|&earlier| earlier != value)?;
        Some(Diagnostic::warning(format!(
            "‹set {name}={earlier}› is overridden by a later ‹set {name}={value}›"
        )))
    });
    overridden.collect()
}
