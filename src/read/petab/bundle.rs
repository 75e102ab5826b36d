//! A whole problem in one text, for tests and fuzzing: the YAML file, and then each table after a line `==> NAME`.

use crate::diagnostic::{Failure, Result, Source};

/// The file `model.xml` of every bundle.
pub const MODEL: &str = include_str!("../../../fuzz/seeds/fitting/model.xml");

/// Loads the bundle's files into `source`, where they stay for the messages of a failure.
pub fn load<'a>(bundle: &str, source: &'a mut Option<Source>) -> Result<&'a Source> {
    let mut parts = bundle.split("==> ");
    let source =
        source.insert(Source::new("problem.yaml".to_owned(), parts.next().unwrap_or_default().to_owned()));
    let files = parts.filter_map(|part| part.split_once('\n')).chain([("model.xml", MODEL)]);
    let mut load = |path: &str| {
        let (name, text) =
            files.clone().find(|file| file.0 == path).ok_or(Failure::new("there is no such file"))?;
        Ok(Source::new(name.to_owned(), text.to_owned()))
    };
    super::import_with(source, &mut load).map(|()| &*source)
}
