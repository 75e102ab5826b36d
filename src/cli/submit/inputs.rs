//! Copies of every file that a job reads, so that the originals may be edited while the job is queued.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use crate::cli::given::Given;
use crate::diagnostic::{Context, Failure, Result, Source};
use crate::emit::program::{Interface, Program};
use crate::engine::{OpenProblem, folder, graph_file};
use crate::files::log::FileLog;
use crate::files::{self, hash, hash_of_file};

/// The options that name a file. Each file is copied to a folder named after its option.
const FILES: [&str; 4] = ["params", "parameters", "state", "data"];
const TEMPLATES: &str = "templates";

enum Content {
    Bytes(Vec<u8>),
    /// The path and the hash of a file, which may be too large to hold in memory.
    File(PathBuf, String),
}

/// The files to copy. All paths are relative to the folder of the copies.
pub struct Inputs {
    contents: BTreeMap<PathBuf, Content>,
    pub model: PathBuf,
    /// Each option that must now name a copy, with the copy's path.
    pub options: Vec<(&'static str, PathBuf)>,
    /// The copy of the file that `--times` names after an `@`.
    pub times_file: Option<PathBuf>,
}

fn hash_at(path: &Path) -> Result<String> {
    File::open(path).and_then(hash_of_file).context(|| format!("cannot read {}", path.display()))
}

fn file(path: &Path) -> Result<Content> {
    if !path.is_file() {
        return Err(Failure::usage(format!(
            "{} is not a plain file, so it cannot be kept for the jobs",
            path.display()
        )));
    }
    Ok(Content::File(path.to_owned(), hash_at(path)?))
}

/// The path that an option names.
fn named<'a>(given: &'a Given, option: &str) -> Option<&'a Path> {
    Some(Path::new(given.values().find(|given| given.0 == option)?.1.first()?))
}

impl Inputs {
    /// Whether the copies replace this option. `include` is replaced because headers are copied with the model.
    pub fn replace(&self, option: &str) -> bool {
        FILES.contains(&option)
            || [TEMPLATES, "include"].contains(&option)
            || option == "times" && self.times_file.is_some()
    }

    /// The copies of the model's own files and of those that options name, with the folder of the model's copy.
    fn of_source(original: &Path, given: &Given, source: Option<&Source>) -> Result<(Self, PathBuf)> {
        let is_folder = original.is_dir();
        let copies = source.map(crate::emit::copies).unwrap_or_default();
        let model = PathBuf::from(copies.first().filter(|_| !is_folder).map_or("", |copy| &copy.0));
        let home = Path::new("model").join(model.parent().unwrap_or(Path::new("")));
        let mut inputs = Self {
            contents: BTreeMap::new(),
            model: Path::new("model").join(model),
            options: Vec::new(),
            times_file: None,
        };
        for (path, text) in copies {
            inputs.contents.insert(Path::new("model").join(path), Content::Bytes(text.into()));
        }
        for option in FILES {
            if let Some(path) = named(given, option) {
                let copy = Path::new(option).join(path.file_name().unwrap_or_default());
                inputs.contents.insert(copy.clone(), file(path)?);
                inputs.options.push((option, copy));
            }
        }
        Ok((inputs, home))
    }

    pub fn of_fit(original: &Path, given: &Given, open: &OpenProblem) -> Result<Self> {
        let (mut inputs, home) = Self::of_source(original, given, Some(open.source()))?;
        let templates = named(given, TEMPLATES).map(|folder| (folder, PathBuf::from(TEMPLATES)));
        for (folder, copy) in templates.into_iter().chain(original.is_dir().then_some((original, home))) {
            for path in open.inputs().iter().filter(|path| path.is_file()) {
                if let Ok(within) = path.strip_prefix(folder) {
                    inputs.contents.insert(copy.join(within), file(path)?);
                }
            }
        }
        let has_templates = inputs.contents.keys().any(|path| path.starts_with(TEMPLATES));
        inputs.options.extend(has_templates.then(|| (TEMPLATES, TEMPLATES.into())));
        Ok(inputs)
    }

    pub fn of(original: &Path, given: &Given, program: &Program, source: Option<&Source>) -> Result<Self> {
        let (mut inputs, home) = Self::of_source(original, given, source)?;
        if original.is_dir() {
            for path in
                program.files.keys().chain(program.data.keys()).map(String::as_str).chain([folder::MANIFEST])
            {
                inputs.contents.insert(home.join(path), file(&original.join(path))?);
            }
        } else {
            for (path, template) in &program.options.templates.overrides().files {
                inputs
                    .contents
                    .insert(Path::new(TEMPLATES).join(path), Content::Bytes(template.text.clone().into()));
            }
            let has_templates = !program.options.templates.overrides().files.is_empty();
            inputs.options.splice(..0, has_templates.then(|| (TEMPLATES, TEMPLATES.into())));
        }
        if let Some(path) =
            named(given, "times").and_then(|text| text.to_str()?.strip_prefix('@')).map(Path::new)
        {
            let copy = Path::new("times").join(path.file_name().unwrap_or_default());
            inputs.contents.insert(copy.clone(), file(path)?);
            inputs.times_file = Some(copy);
        }
        let Interface::Agents(interface) = &program.interface else { return Ok(inputs) };
        for graph in &interface.model.graphs {
            let Some((name, path)) = graph.file.as_ref().zip(graph_file(
                graph,
                original,
                named(given, "state"),
                &FileLog::default(),
            )?) else {
                continue;
            };
            if !Path::new(name)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            {
                let message = format!(
                    "the graph's file `{name}` cannot be copied for the jobs; name it from the model's folder, without `..`"
                );
                return Err(Failure::new(message));
            }
            inputs.contents.insert(home.join(name), file(&path)?);
        }
        Ok(inputs)
    }

    /// A hash of all the files' names and contents, and of `words`.
    pub fn hash(&self, words: &[OsString]) -> String {
        let mut parts: Vec<_> = words.iter().map(|word| word.as_encoded_bytes()).collect();
        for (path, content) in &self.contents {
            let content = match content {
                Content::Bytes(bytes) => bytes,
                Content::File(_, hash) => hash.as_bytes(),
            };
            parts.extend([path.as_os_str().as_encoded_bytes(), content]);
        }
        hash(&parts)
    }

    /// Writes the copies. An existing copy is kept only if its contents are right.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for (path, content) in &self.contents {
            let copy = folder.join(path);
            match content {
                Content::Bytes(bytes) if std::fs::read(&copy).is_ok_and(|found| found == *bytes) => {}
                Content::Bytes(bytes) => files::save(&copy, bytes)?,
                Content::File(_, hash) if hash_at(&copy).is_ok_and(|found| found == *hash) => {}
                Content::File(original, hash) => {
                    files::save_from(
                        &copy,
                        File::open(original).context(|| format!("cannot read {}", original.display()))?,
                    )?;
                    if hash_at(&copy)? != *hash {
                        return Err(Failure::new(format!(
                            "{} changed while it was copied",
                            original.display()
                        )));
                    }
                }
            }
        }
        Ok(())
    }
}
