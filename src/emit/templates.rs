//! Renders the built-in templates and collects their headers, with any that the user has overridden.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, File, include_dir};
use serde::Serialize;

use super::overrides::{Overrides, ReadFile};
use super::program::MAIN_FILE;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::files::log::FileLog;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
/// The folders of `templates/` that programs are generated from.
const FOLDERS: [&str; 8] =
    ["common", "reactions", "likelihood", "agents", "pdp", "membranes", "spiking", "recorder"];

/// The text of every built-in template and header, by path.
pub fn built_in() -> BTreeMap<&'static str, &'static str> {
    let (mut found, mut pending) =
        (BTreeMap::new(), Vec::from_iter(FOLDERS.iter().filter_map(|name| TEMPLATES.get_dir(name))));
    while let Some(folder) = pending.pop() {
        found.extend(folder.files().filter_map(entry));
        pending.extend(folder.dirs());
    }
    found
}

fn entry(file: &'static File) -> Option<(&'static str, &'static str)> {
    Some((file.path().to_str()?, file.contents_utf8()?))
}

/// The templates to generate from. The default is the built-in set with no overrides.
#[derive(Clone, Debug, Default)]
pub struct Templates(Arc<Overrides>);

impl Templates {
    pub fn with_overrides(folder: &Path, log: &FileLog, read: ReadFile) -> Result<Self> {
        Overrides::load(folder, &built_in(), log, read).map(|overrides| Self(Arc::new(overrides)))
    }

    pub fn overrides(&self) -> &Overrides {
        &self.0
    }

    pub fn are_built_in(&self) -> bool {
        self.0.files.is_empty()
    }

    /// Renders a family's template as the main file, and adds every header that it reaches.
    pub fn render(
        &self,
        family: &str,
        template: &str,
        data: &impl Serialize,
    ) -> Result<BTreeMap<String, String>> {
        let main = self.text_of(family, template, data)?;
        self.with_headers(family, BTreeMap::from([(MAIN_FILE.to_owned(), main)]))
    }

    pub fn text_of(&self, family: &str, template: &str, data: &impl Serialize) -> Result<String> {
        self.text_from(family, template, tera::Context::from_serialize(data))
    }

    /// The part of `text_of` that is compiled once, and not for each type of data.
    fn text_from(
        &self,
        family: &str,
        template: &str,
        data: tera::TeraResult<tera::Context>,
    ) -> Result<String> {
        let mut all: Vec<(&str, &str)> =
            TEMPLATES.get_dir(family).into_iter().flat_map(Dir::files).filter_map(entry).collect();
        all.extend(self.0.files.iter().map(|(path, file)| (&path[..], &file.text[..])));
        let all: BTreeMap<_, _> = (all.into_iter().filter(|(path, _)| path.ends_with(".tera")))
            .filter_map(|(path, text)| Some((path.strip_prefix(family)?.strip_prefix('/')?, text)))
            .collect();
        let is_reached =
            |name: &str| name == template || all.get(template).is_some_and(|text| text.contains(name));
        for name in all.keys().filter(|name| is_reached(name)) {
            self.0.take(&format!("{family}/{name}"));
        }
        let mut tera = tera::Tera::new();
        (tera.add_raw_templates(all))
            .and_then(|()| tera.render(template, &data?))
            .map_err(|error| self.diagnostic(family, template, &error))
    }

    fn diagnostic(&self, family: &str, template: &str, error: &tera::Error) -> Failure {
        use tera::ErrorKind::{RenderingError, SyntaxError};
        if let SyntaxError(report) | RenderingError(report) = error.kind()
            && let Some(file) = self.0.files.get(&format!("{family}/{}", report.filename()))
        {
            let diagnostic = Diagnostic::error(format!("cannot render the template: {}", report.message()));
            let diagnostic =
                diagnostic.help("`{{ __tera_context }}` in a template shows all that it is given");
            return diagnostic.within(file).at(report.span().range.clone().into()).into();
        }
        let own = self.0.files.get(&format!("{family}/{template}"));
        let name = own.map_or(format!("{family}/{template}"), |file| file.name.clone());
        Failure::new(format!("cannot render the template {name}: {error}"))
    }

    /// Adds every header that `files` include, directly or not. An include path is looked up in the family's
    /// folder, and then at the top of the templates.
    pub fn with_headers(
        &self,
        family: &str,
        mut files: BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>> {
        let mut pending: Vec<String> =
            files.values().flat_map(|file| includes(file)).map(str::to_owned).collect();
        while let Some(path) = pending.pop() {
            if let Entry::Vacant(entry) = files.entry(path) {
                let places = [format!("{family}/{}", entry.key()), entry.key().clone()];
                let header =
                    places.iter().find_map(|place| self.0.marked(place).or_else(|| self.file(place)));
                let header = header.ok_or_else(|| self.missing(family, entry.key()))?;
                pending.extend(includes(entry.insert(header)).map(str::to_owned));
            }
        }
        Ok(files)
    }

    /// A file's text without rendering, by its path from the top of the templates. An override comes first.
    pub fn file(&self, path: &str) -> Option<String> {
        let own = self.0.take(path).map(|file| file.text.clone());
        own.or_else(|| Some(TEMPLATES.get_file(path)?.contents_utf8()?.to_owned()))
    }

    fn missing(&self, family: &str, header: &str) -> Diagnostic {
        let prefix = format!("{family}/");
        let mut known: Vec<&str> = built_in().into_keys().collect();
        known.extend(self.0.files.keys().map(String::as_str));
        let diagnostic = Diagnostic::error(format!("there is no header {header}"))
            .suggest(header, known.iter().map(|path| path.strip_prefix(&prefix).unwrap_or(path)))
            .help(format!(
                "a header is named from the folder `{family}` of the templates, or from their top"
            ));
        let quoted = format!("\"{header}\"");
        match self.0.files.values().find_map(|file| Some((file, file.text.find(&quoted)?))) {
            Some((file, at)) => diagnostic.within(file).at((at..at + quoted.len()).into()),
            None => diagnostic,
        }
    }
}

/// The paths in a source's `#include "..."` lines.
pub fn includes(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        rest.trim_start().strip_prefix('"')?.split('"').next()
    })
}
