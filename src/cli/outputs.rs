//! Checks of the files that a command is going to write.

use std::path::PathBuf;

use crate::diagnostic::Result;
use crate::files::log::FileLog;
use crate::files::overwrites::{self, Output};
use crate::results::format::Content;

/// Refuses outputs that would replace one of `inputs` or one another, or whose format cannot be written.
pub fn check<'a>(outputs: &[Output], inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let log = FileLog::default();
    log.inputs().extend(inputs.into_iter().cloned());
    overwrites::refuse(outputs, &log).and_then(|()| check_names(outputs))
}

/// Refuses a name that promises a format in which its content cannot be written.
pub fn check_names(outputs: &[Output]) -> Result<()> {
    outputs.iter().try_for_each(|(option, path)| match *option {
        "-o" => Content::Table.check_name(option, path),
        "--summary" => Content::Summary.check_name(option, path),
        "--report" => Content::Page.check_name(option, path),
        "--save-state" => Content::State.check_name(option, path),
        _ => Ok(()),
    })
}

/// Where the table goes without `-o`. The shell may have sent it to a file that the command names too.
pub fn standard_output() -> Option<Output> {
    cfg!(unix).then(|| ("standard output", "/dev/stdout".into()))
}
