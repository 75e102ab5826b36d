//! The embedded templates and headers.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use include_dir::{Dir, include_dir};
use serde::Serialize;

use super::program::MAIN_FILE;
use crate::diagnostic::{Context, Failure, Result};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Renders a family's template as the main file, and adds every header that it reaches.
pub fn render(family: &str, template: &str, data: &impl Serialize) -> Result<BTreeMap<String, String>> {
    with_headers(family, BTreeMap::from([(MAIN_FILE.to_owned(), text_of(family, template, data)?)]))
}

pub fn text_of(family: &str, template: &str, data: &impl Serialize) -> Result<String> {
    let mut tera = tera::Tera::new();
    let own = TEMPLATES.get_dir(family).into_iter().flat_map(Dir::files);
    let own = own.filter_map(|file| Some((file.path().file_name()?.to_str()?, file.contents_utf8()?)));
    (tera.add_raw_templates(own))
        .and_then(|()| tera.render(template, &tera::Context::from_serialize(data)?))
        .context(|| format!("cannot render the template {family}/{template}"))
}

/// Headers are named from the program's top: `common/x.cuh`, or `y/x.cuh` within the family.
pub fn with_headers(family: &str, mut files: BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let mut waiting: Vec<String> =
        files.values().flat_map(|file| includes(file)).map(str::to_owned).collect();
    while let Some(path) = waiting.pop() {
        if let Entry::Vacant(entry) = files.entry(path) {
            let missing = || Failure::new(format!("there is no header {}", entry.key()));
            let header = text(family, entry.key()).ok_or_else(missing)?;
            waiting.extend(includes(entry.insert(header.to_owned())).map(str::to_owned));
        }
    }
    Ok(files)
}

fn text(family: &str, path: &str) -> Option<&'static str> {
    TEMPLATES.get_file(format!("{family}/{path}")).or_else(|| TEMPLATES.get_file(path))?.contents_utf8()
}

/// The paths in a source's `#include "..."` lines.
pub fn includes(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        rest.trim_start().strip_prefix('"')?.split('"').next()
    })
}
