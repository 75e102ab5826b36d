//! A problem's YAML file, which names its model and its tables.

use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span, list_names};
use crate::model::problem::Format;
use crate::read::tree::{self, Node, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Mapping,
    Parameters,
    Conditions,
    Experiments,
    Observables,
    Measurements,
}

const TABLE_KEYS: [(&str, Kind); 7] = [
    ("mapping_files", Kind::Mapping),
    ("parameter_file", Kind::Parameters),
    ("parameter_files", Kind::Parameters),
    ("condition_files", Kind::Conditions),
    ("experiment_files", Kind::Experiments),
    ("observable_files", Kind::Observables),
    ("measurement_files", Kind::Measurements),
];
const OTHER_KEYS: [&str; 7] =
    ["format_version", "id", "problems", "sbml_files", "model_files", "visualization_files", "extensions"];

#[derive(Clone)]
pub struct File {
    /// From the folder of the YAML file.
    pub path: String,
    pub span: Span,
}

pub struct Manifest {
    pub format: Format,
    pub id: Option<String>,
    pub model: File,
    /// The name by which PEtab 2's measurements refer to the model.
    pub model_id: Option<String>,
    pub tables: Vec<(Kind, File)>,
    pub warnings: Vec<Diagnostic>,
}

/// Whether `text` has one of the keys that only a problem's YAML file has.
pub fn recognises(text: &str) -> bool {
    const MOST_BYTES: usize = 1 << 20;
    let is_key = |piece: &str| {
        let key = piece.split_once(':').map(|(key, _)| key.trim_matches([' ', '\t', '-', '"', '\'']));
        matches!(key, Some("measurement_files" | "parameter_file" | "parameter_files" | "sbml_files"))
    };
    text.len() <= MOST_BYTES
        && !text.trim_start().starts_with('<')
        && text.split(['\n', '{', ',']).any(is_key)
}

pub fn read(source: &Source) -> Result<Manifest> {
    let (root, mut findings) = (tree::yaml(source)?, Findings::default());
    let format = format(&root)?;
    let (mut models, mut tables) = (Vec::new(), Vec::<(Kind, File)>::new());
    // Format 1 keeps most keys in a list of problems, and so did the drafts of format 2.
    for part in std::iter::once(&root).chain(root.field("problems").map_or(&[][..], items)) {
        check_keys(part, &mut findings);
        for (key, kind) in TABLE_KEYS {
            for file in files(part.field(key), &mut findings) {
                if !tables.iter().any(|(other, known)| *other == kind && known.path == file.path) {
                    tables.push((kind, file));
                }
            }
        }
        models.extend(files(part.field("sbml_files"), &mut findings).into_iter().map(|file| (None, file)));
        models.extend(part.field("model_files").map_or(Vec::new(), |node| named_models(node, &mut findings)));
    }
    root.field("extensions").into_iter().for_each(|node| check_extensions(node, &mut findings));
    let is_well_formed = !findings.has_errors();
    let has = |wanted| tables.iter().any(|table| table.0 == wanted);
    let is_first = format == Format::Petab1;
    for (is_there, key) in [
        (!models.is_empty(), if is_first { "sbml_files" } else { "model_files" }),
        (has(Kind::Parameters), if is_first { "parameter_file" } else { "parameter_files" }),
        (has(Kind::Conditions) || !is_first, "condition_files"),
        (has(Kind::Observables), "observable_files"),
        (has(Kind::Measurements), "measurement_files"),
    ] {
        if !is_there && is_well_formed {
            findings.push(Diagnostic::error(format!("{} names no file under `{key}`", source.name)));
        }
    }
    if let Some((_, file)) = tables.iter().find(|table| is_first && table.0 == Kind::Experiments) {
        findings.push(Diagnostic::error("PEtab 1 has no table of experiments").at(file.span));
    }
    let is_other =
        |model: &&(Option<String>, File)| model.0 != models[0].0 || model.1.path != models[0].1.path;
    if let Some((_, second)) = models.iter().find(is_other) {
        let error = Diagnostic::error("a problem with several models is not supported")
            .label(second.span, "a second model")
            .help("join the models in one SBML file, or fit each as a problem of its own");
        findings.push(error);
    }
    let warnings = findings.finish()?;
    let (model_id, model) = models.swap_remove(0);
    Ok(Manifest {
        format,
        id: root.field("id").and_then(text).map(str::to_owned),
        model,
        model_id,
        tables,
        warnings,
    })
}

pub fn text(node: &Node) -> Option<&str> {
    if let Value::Text(text) = &*node.value { Some(text) } else { None }
}

/// The items of a list. Any other node stands for a list of itself.
fn items(node: &Node) -> &[Node] {
    if let Value::List(items) = &*node.value { items } else { std::slice::from_ref(node) }
}

fn format(root: &Node) -> Result<Format, Diagnostic> {
    let help = "write `format_version: 1` or `format_version: 2.0.0`";
    let Some(version) = root.field("format_version") else {
        return Err(Diagnostic::error("this PEtab problem has no `format_version`").at(root.span).help(help));
    };
    match text(version).and_then(|version| version.split('.').next()) {
        Some("1") => Ok(Format::Petab1),
        Some("2") => Ok(Format::Petab2),
        _ => Err(Diagnostic::error("this version of PEtab is not supported").at(version.span).help(help)),
    }
}

/// A misspelt key is an error, as it would drop a table.
fn check_keys(part: &Node, findings: &mut Findings) {
    let Value::Map(fields) = &*part.value else {
        return findings.push(Diagnostic::error("expected keys such as `measurement_files`").at(part.span));
    };
    let known = || TABLE_KEYS.iter().map(|entry| entry.0).chain(OTHER_KEYS);
    for (key, value) in fields.iter().filter(|(key, _)| known().all(|known| known != *key)) {
        let fault =
            Diagnostic::error(format!("PEtab has no key `{key}`")).at(value.span).suggest(key, known());
        findings.push(match fault.suggestions.is_empty() {
            true => Diagnostic::warning(format!("{}, so it is ignored", fault.message)).at(value.span),
            false => fault,
        });
    }
}

fn files(list: Option<&Node>, findings: &mut Findings) -> Vec<File> {
    let mut files = Vec::new();
    for node in list.map_or(&[][..], items) {
        match text(node) {
            Some(url) if url.contains("://") => findings.push(
                Diagnostic::error("a file at a URL is not supported")
                    .at(node.span)
                    .help("save it beside this file, and give its name"),
            ),
            Some(path) => {
                files.push(File { path: crate::files::beside("", &path.replace('\\', "/")), span: node.span })
            }
            None => findings.push(Diagnostic::error("expected the name of a file").at(node.span)),
        }
    }
    files
}

fn named_models(node: &Node, findings: &mut Findings) -> Vec<(Option<String>, File)> {
    let malformed = |node: &Node| {
        Diagnostic::error("expected a model's id, and under it `location` and `language`").at(node.span)
    };
    let Value::Map(entries) = &*node.value else {
        findings.push(malformed(node));
        return Vec::new();
    };
    let mut models = Vec::new();
    for (id, entry) in entries {
        let language = entry.field("language").and_then(|node| Some((text(node)?, node.span)));
        let is_known =
            |language: &str| ["sbml", "antimony"].iter().any(|known| known.eq_ignore_ascii_case(language));
        if let Some((language, span)) = language.filter(|found| !is_known(found.0)) {
            let error =
                Diagnostic::error(format!("a problem whose model is in `{language}` is not supported"));
            findings.push(error.at(span).help("export the model as SBML"));
        }
        if entry.field("location").is_none() {
            findings.push(malformed(entry));
        }
        models.extend(
            files(entry.field("location"), findings).into_iter().map(|file| (Some(id.clone()), file)),
        );
    }
    models
}

/// An extension may change the likelihood unless it says that it is not required.
fn check_extensions(node: &Node, findings: &mut Findings) {
    let extensions: Vec<(&str, &Node)> = match &*node.value {
        Value::Map(entries) => entries.iter().map(|(name, entry)| (name.as_str(), entry)).collect(),
        _ => {
            let name = |entry| text(Node::field(entry, "name").unwrap_or(entry)).unwrap_or_default();
            items(node).iter().map(|entry| (name(entry), entry)).collect()
        }
    };
    for (name, entry) in extensions {
        let (name, required) = (list_names([name]), entry.field("required").and_then(text));
        let fault = match required.is_some_and(|required| required.eq_ignore_ascii_case("false")) {
            true => Diagnostic::warning(format!("the optional extension {name} is ignored")),
            false => Diagnostic::error(format!("the extension {name} of PEtab is not supported"))
                .help("if the likelihood does not depend on it, mark it `required: false`"),
        };
        findings.push(fault.at(entry.span));
    }
}
