//! Program folders: writing one without losing hand edits, and opening one as it stands.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::call::Call;
use super::request::CompileOptions;
use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source, list_names};
use crate::emit::copies;
use crate::emit::overrides::unmarked;
use crate::emit::program::{FORMAT, Interface, MAIN_FILE, Method, Options, Program};
use crate::files::log::{FileLog, Use};
use crate::files::{self, overwrites, save};
use crate::read::{self, text};

pub const MANIFEST: &str = "program.json";
/// The copies of the user's templates, with which the program can be generated again.
const TEMPLATE_FOLDER: &str = "overrides";
/// New files gather here, the manifest last, and then move into place. So a full disk spoils nothing, and a
/// manifest that is still here shows that the move was cut short.
const STAGE: &str = ".unfinished";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u64,
    family: String,
    /// The path of the model's copy.
    model: String,
    options: Options,
    /// The SHA-256 of each file as generated, by which hand edits are recognised.
    files: BTreeMap<String, String>,
    /// The paths of the binary files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    data: Vec<String>,
    /// The SHA-256 of the interface, whose sizes and indices the host trusts.
    #[serde(default)]
    seal: String,
    interface: Interface,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time_unit: Option<String>,
}

pub(super) fn seal(interface: &Interface) -> String {
    files::hash(&[serde_json::to_vec(interface).unwrap_or_default()])
}

/// Writes `program`, and a copy of the model that it came from, into `folder`.
pub fn write(program: &Program, source: &Source, folder: &Path, force: bool, log: &FileLog) -> Result<()> {
    let copies = copies(source);
    let model = copies[0].0.clone();
    let mut contents: BTreeMap<&str, &[u8]> = program.data.iter().map(|(p, b)| (&p[..], &b[..])).collect();
    contents.extend(copies.iter().map(|(path, text)| (&path[..], text.as_bytes())));
    contents.extend(program.files.iter().map(|(path, text)| (&path[..], unmarked(text).as_bytes())));
    let overrides = program.options.templates.overrides().files.iter();
    let overrides: Vec<_> =
        overrides.map(|(path, file)| (format!("{TEMPLATE_FOLDER}/{path}"), &file.text)).collect();
    contents.extend(overrides.iter().map(|(path, text)| (&path[..], text.as_bytes())));
    let hashes: BTreeMap<_, _> =
        contents.iter().map(|(&path, &text)| (path.to_owned(), files::hash(&[text]))).collect();
    std::fs::create_dir_all(folder).context(|| format!("cannot write {}", folder.display()))?;
    // The folder is locked, as another process may be writing it too.
    let _turn = std::fs::File::open(folder).inspect(|folder| drop(folder.lock()));
    let earlier = match manifest(folder, &FileLog::default()) {
        Ok(manifest) => manifest.files,
        Err(unreadable) if !force && folder.join(MANIFEST).exists() => return Err(unreadable),
        Err(_) => BTreeMap::new(),
    };
    let on_disk = |path: &str| std::fs::read(folder.join(path)).ok().map(|bytes| files::hash(&[bytes]));

    // A folder may be generated again from its own copy of the model, which then stays as it is.
    let changed = hashes.iter().filter(|(path, hash)| on_disk(path).is_some_and(|found| found != **hash));
    overwrites::refuse(&changed.map(|(path, _)| ("‹output›", folder.join(path))).collect::<Vec<_>>(), log)?;

    let is_edited = |path: &&String| {
        on_disk(path).is_some_and(|found| Some(&found) != earlier.get(*path) && found != hashes[*path])
    };
    let edited: Vec<_> = hashes.keys().filter(is_edited).collect();
    if !edited.is_empty() && !force {
        let message = format!("{} holds hand edits in {}", folder.display(), list_names(edited));
        return Err(Diagnostic::error(message)
            .help("write elsewhere with ‹output›, or overwrite them with ‹force›")
            .into());
    }

    let is_obsolete = |(path, hash): &(&String, &String)| {
        !hashes.contains_key(*path)
            && on_disk(path).as_ref() == Some(hash)
            && !overwrites::is_input(&folder.join(path), log)
    };
    let obsolete: Vec<_> = earlier.iter().filter(is_obsolete).map(|file| file.0).collect();
    let manifest = Manifest {
        format: program.format,
        family: program.interface.family().name().to_owned(),
        model,
        options: program.options.clone(),
        files: hashes,
        data: program.data.keys().cloned().collect(),
        seal: seal(&program.interface),
        interface: program.interface.clone(),
        time_unit: program.time_unit.clone(),
    };
    let json = serde_json::to_string_pretty(&manifest).context(|| format!("cannot write {MANIFEST}"))? + "\n";
    replace(folder, &contents.into_iter().chain([(MANIFEST, json.as_bytes())]).collect::<Vec<_>>())?;
    let remove = |path| std::fs::remove_file(folder.join(path)).context(|| format!("cannot remove {path}"));
    obsolete.into_iter().try_for_each(remove)
}

fn replace(folder: &Path, contents: &[(&str, &[u8])]) -> Result<()> {
    let stage = folder.join(STAGE);
    let was_cut_short = stage.join(MANIFEST).exists();
    let staged = contents.iter().try_for_each(|(path, bytes)| save(&stage.join(path), bytes));
    let put = |(path, _): &(&str, _)| {
        let place = folder.join(path);
        let made = std::fs::create_dir_all(place.parent().unwrap_or(folder));
        made.and_then(|()| std::fs::rename(stage.join(path), &place))
            .context(|| format!("cannot write {}", place.display()))
    };
    if staged.is_ok() {
        contents.iter().try_for_each(put)?;
    }
    if staged.is_ok() || !was_cut_short {
        let _ = std::fs::remove_dir_all(&stage);
    }
    staged
}

fn manifest(folder: &Path, log: &FileLog) -> Result<Manifest> {
    let path = folder.join(MANIFEST);
    if !log.is_file(&path) {
        return Err(Diagnostic::error(format!("{} is a folder, but has no {MANIFEST}", folder.display()))
            .help("name a model file, or a folder written by `cytoforge generate`")
            .into());
    }
    let damaged = || format!("{} is damaged", path.display());
    let text = text::load(&path, log)?.text;
    let json: serde_json::Value = serde_json::from_slice(text.as_bytes()).context(damaged)?;
    if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT) {
        return Err(Diagnostic::error(format!(
            "{} has format {format}, from a later Cytoforge",
            path.display()
        ))
        .help(format!("this version reads formats up to {FORMAT}; upgrade it, or generate the folder again"))
        .into());
    }
    let manifest: Manifest = serde_json::from_slice(text.as_bytes()).context(damaged)?;
    let is_inside =
        |file: &String| Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
    if !manifest.files.keys().chain(&manifest.data).chain([&manifest.model]).all(is_inside) {
        return Err(Failure::new(format!("{}: it names a file outside its folder", damaged())));
    }
    Ok(manifest)
}

/// The program in `folder`, and the copy of its model if that is still as generated.
pub fn open(folder: &Path, log: &FileLog) -> Result<(Program, Option<Source>)> {
    if log.is_file(&folder.join(STAGE).join(MANIFEST)) {
        let error = Diagnostic::error(format!("the writing of {} was cut short", folder.display()));
        return Err(error.help("generate it again").into());
    }
    let manifest = manifest(folder, log)?;
    if manifest.seal != seal(&manifest.interface) {
        let error = Diagnostic::error(format!("{} is damaged", folder.join(MANIFEST).display()));
        return Err(error.help("its `interface` cannot be edited; generate the folder again").into());
    }
    let mut sources = BTreeMap::new();
    // A modeller's C++ names its headers in its own way, so every one of its files is loaded.
    if let Interface::Agents(interface) = &manifest.interface {
        for (path, _) in interface.sources.iter().filter(|source| manifest.files.contains_key(&source.0)) {
            sources.insert(path.clone(), text::load(&folder.join(path), log)?.text);
        }
    }
    let mut waiting = vec![MAIN_FILE.to_owned()];
    waiting.extend(
        Some(crate::emit::likelihood::FILE.to_owned()).filter(|path| manifest.files.contains_key(path)),
    );
    while let Some(path) = waiting.pop() {
        let text = text::load(&folder.join(&path), log)?.text;
        let included = crate::emit::templates::includes(&text).map(str::to_owned).collect::<Vec<_>>();
        sources.insert(path, text);
        for path in included {
            if !Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(Diagnostic::error(format!(
                    "the program includes `{path}`, which is not a plain path inside its folder"
                ))
                .help("keep included files in the folder, and name them from its top")
                .into());
            }
            // The compiler reports a missing file, with the line that includes it.
            if !sources.contains_key(&path) && log.is_file(&folder.join(&path)) {
                waiting.push(path);
            }
        }
    }
    let is_intact = |(path, text): &(String, &str)| manifest.files.get(path) == Some(&files::hash(&[text]));
    let model = text::load(&folder.join(&manifest.model), log).ok();
    let model = model.and_then(|mut copy| read::import(&mut copy, &[], log).is_ok().then_some(copy));
    let model = model.filter(|copy| copies(copy).iter().all(is_intact));
    let mut data = BTreeMap::new();
    for path in manifest.data {
        let file = folder.join(&path);
        log.note(&file, Use::Read);
        let bytes = std::fs::read(&file).context(|| format!("cannot read {}", file.display()))?;
        // Kernels trust the indices in their tables.
        if manifest.files.get(&path) != Some(&files::hash(&[&bytes])) {
            let error = Diagnostic::error(format!("{} is damaged", file.display()));
            return Err(error.help("a data file cannot be edited; generate the folder again").into());
        }
        data.insert(path, bytes);
    }
    let Manifest { format, options, interface, time_unit, .. } = manifest;
    Ok((Program { format, files: sources, data, options, interface, time_unit }, model))
}

/// Refuses options that differ from those with which the folder was generated, as it runs just as it stands.
pub(super) fn check_options(
    folder: &Path,
    program: &Program,
    asked: &CompileOptions,
    call: &Call,
) -> Result<()> {
    let of_generating =
        [("‹templates›", asked.templates.is_some()), ("‹include›", !asked.include.is_empty())];
    if let Some((option, _)) = of_generating.into_iter().find(|option| option.1) {
        let error =
            Diagnostic::error(format!("{option} does not apply to a folder, which runs as it stands"));
        return Err(error.help(format!("give {option} to `generate`, or run the model file")).misuse());
    }
    let made = &program.options;
    let methods = [made.method.unwrap_or(Method::Ode), program.interface.method()];
    let parameters = asked.parameters.as_deref().map(|path| call.read_parameters(path)).transpose()?;
    let differing = [
        ("‹method›", asked.method.is_some_and(|method| !methods.contains(&method))),
        ("‹precision›", asked.precision.is_some_and(|precision| precision != made.precision)),
        ("‹to›", !asked.to.is_empty() && asked.to != made.to),
        ("‹scale›", asked.scale.is_some() && asked.scale != made.scale),
        ("‹preequilibrate›", asked.preequilibrate && !made.preequilibrate),
        ("‹dialect›", asked.dialect.is_some() && asked.dialect != made.dialect),
        ("‹parameters›", parameters.is_some_and(|parameters| parameters != made.parameters)),
        ("‹semantics›", asked.semantics.is_some_and(|asked| asked != made.semantics.unwrap_or_default())),
    ];
    let Some((option, _)) = differing.into_iter().find(|option| option.1) else { return Ok(()) };
    let error = Diagnostic::error(format!("{} was generated with another {option}", folder.display()));
    Err(error.help(format!("leave out {option}, or generate the folder again")).misuse())
}
