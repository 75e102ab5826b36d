//! `cytoforge templates`

use std::path::PathBuf;

use super::console::print;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::templates::built_in;

#[derive(clap::Args)]
pub struct Arguments {
    /// Templates, or folders of them [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Write them into this folder, for --templates; without it, they are listed
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Overwrite files that differ
    #[arg(long, requires = "output")]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut chosen = built_in();
    let covers = |asked: &String, path: &str| std::path::Path::new(path).starts_with(asked);
    if let Some(asked) = arguments.paths.iter().find(|asked| !chosen.keys().any(|path| covers(asked, path))) {
        let folders = chosen.keys().filter_map(|path| Some(path.rsplit_once('/')?.0));
        let error = Diagnostic::error(format!("there is no template `{asked}`"));
        let error = error.suggest(asked, chosen.keys().copied().chain(folders));
        return Err(Failure::Usage(error.help("`cytoforge templates` lists them")));
    }
    chosen.retain(|path, _| {
        arguments.paths.is_empty() || arguments.paths.iter().any(|asked| covers(asked, path))
    });
    let Some(folder) = arguments.output else { return chosen.into_keys().try_for_each(print) };
    let made: Vec<_> = chosen.into_iter().map(|(path, text)| (folder.join(path), text.to_owned())).collect();
    super::example::write_out(&made, "the built-in template", arguments.force)?;
    made.iter().try_for_each(|(path, _)| print(&path.display().to_string()))
}
