//! The SBML model in a COMBINE archive (`.omex`), with the files that it imports.

use std::io::Cursor;
use std::path::Path;

use zip::ZipArchive;

use super::{sbml, text, xml};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source, list_names};
use crate::files::beside;

const MANIFEST: &str = "manifest.xml";

pub struct Archive<'a> {
    name: &'a str,
    zip: ZipArchive<Cursor<&'a [u8]>>,
}

/// A file that the manifest lists.
struct Entry {
    path: String,
    format: String,
    is_master: bool,
}

impl<'a> Archive<'a> {
    /// None if the bytes are no ZIP file with a manifest.
    pub fn open(bytes: &'a [u8], name: &'a str) -> Option<Self> {
        let zip = bytes.starts_with(text::ZIP_MAGIC).then(|| ZipArchive::new(Cursor::new(bytes)).ok())??;
        zip.index_for_name(MANIFEST).is_some().then_some(Self { name, zip })
    }

    /// The archive's only SBML model. Among several, it is the master, the one that the SED-ML simulates, or the one
    /// that imports the others.
    pub fn model(&mut self) -> Result<Source> {
        let entries = self.manifest()?;
        let of_format =
            |format: &'static str| entries.iter().filter(move |entry| entry.format.contains(format));
        let mut models: Vec<_> = of_format("sbml").collect();
        narrow(&mut models, |entry| entry.is_master);
        if models.len() > 1 {
            let mut simulated = Vec::new();
            for experiment in of_format("sed-ml").chain(of_format("sedml")) {
                simulated.extend(self.simulated_by(&experiment.path)?);
            }
            narrow(&mut models, |entry| simulated.contains(&entry.path));
        }
        let mut loaded = Vec::new();
        for Entry { path, .. } in models {
            loaded.push((path, self.with_imports(path)?));
        }
        let imported: Vec<_> = (loaded.iter())
            .flat_map(|(path, source)| source.files().skip(1).map(|file| beside(path, &file.path)))
            .collect();
        narrow(&mut loaded, |(path, _)| !imported.contains(path));
        let message = match loaded.len() {
            1 => return Ok(loaded.remove(0).1),
            0 => format!("the manifest of {} lists no SBML model", self.name),
            _ => format!(
                "{} holds several models: {}",
                self.name,
                list_names(loaded.iter().map(|model| model.0))
            ),
        };
        Err(Diagnostic::error(message).help("unpack it with `unzip`, and name the model's file").into())
    }

    fn manifest(&mut self) -> Result<Vec<Entry>> {
        let mut entries = self.elements(MANIFEST, "content", |content| {
            let attribute = |name| xml::attribute(content, name).unwrap_or_default().0;
            Entry {
                path: beside(MANIFEST, attribute("location").trim_start_matches('/')),
                format: attribute("format").to_ascii_lowercase(),
                is_master: matches!(attribute("master"), "true" | "1"),
            }
        })?;
        tiny_sort::stable::sort_by(&mut entries, |a, b| (&a.path, b.is_master).cmp(&(&b.path, a.is_master)));
        entries.dedup_by(|a, b| a.path == b.path);
        Ok(entries)
    }

    /// The paths of the models that a SED-ML file names.
    fn simulated_by(&mut self, path: &str) -> Result<Vec<String>> {
        self.elements(path, "model", |model| {
            beside(path, xml::attribute(model, "source").unwrap_or_default().0)
        })
    }

    /// Reads each element called `name` in the first two levels below the root of an XML file.
    fn elements<T>(&mut self, path: &str, name: &str, read: impl Fn(xml::Node) -> T) -> Result<Vec<T>> {
        let source = self.load(path)?;
        let document = xml::parse(&source).map_err(|failure| located_in(failure, &source))?;
        let nodes =
            xml::elements(document.root()).flat_map(|node| [node].into_iter().chain(xml::elements(node)));
        Ok(nodes.filter(|&node| xml::name(node) == name).map(read).collect())
    }

    fn with_imports(&mut self, path: &str) -> Result<Source> {
        let mut source = self.load(path)?;
        let outcome = sbml::import_with(&mut source, &mut |imported| self.load(&beside(path, imported)));
        outcome.map_err(|failure| located_in(failure, &source)).map(|()| source)
    }

    fn load(&mut self, path: &str) -> Result<Source> {
        let name = Path::new(self.name).join(path).display().to_string();
        let file = self.zip.by_name(path).context(|| format!("cannot read {name}"))?;
        text::source(&text::read_all(file, &name)?, name)
    }
}

/// Keeps the items that pass the test, unless none does.
fn narrow<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}

/// Attaches `source` to each diagnostic, as the caller has no model yet in which to look up their spans.
fn located_in(failure: Failure, source: &Source) -> Failure {
    let Failure::Faults(faults) = failure else { return failure };
    let source = source.clone().into();
    Failure::Faults(faults.into_iter().map(|fault| fault.within(&source)).collect())
}
