//! Commands on behalf of the library, in a process that is not ours: nothing is printed, and nothing
//! about the process is changed.

use std::cell::Cell;
use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};

use super::console::Console;
use super::families::{self, FAMILIES, Given};
use super::{Arguments, Command, STACK_BYTES, check, usage_fault};
use crate::diagnostic::located::Located;
use crate::diagnostic::{Context, Failure, Result};

thread_local! {
    static IS_ACTIVE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread works for the library.
pub fn is_active() -> bool {
    IS_ACTIVE.get()
}

/// The options that a caller may give. Some others would print, listen on a port, or start the caller's program again.
pub fn options() -> impl Iterator<Item = &'static str> {
    let common = [
        "method",
        "runs",
        "seed",
        "steps",
        "device",
        "threads",
        "layout",
        "templates",
        "force",
        "ptx",
        "arch",
    ];
    FAMILIES
        .into_iter()
        .flat_map(families::options)
        .copied()
        .filter(|&option| option != "trace")
        .chain(common)
}

pub struct Outcome<T> {
    pub result: Result<T>,
    /// With those of a failure.
    pub messages: Vec<Located>,
}

/// Does `work` on such a thread.
pub fn call<T: Send>(work: impl FnOnce(&mut Console) -> Result<T> + Send) -> Outcome<T> {
    let mut console = Console::default();
    console.keep();
    let result = std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            IS_ACTIVE.set(true);
            work(&mut console)
        });
        let worker = worker.context(|| "cannot start a thread".to_owned())?;
        worker
            .join()
            .unwrap_or_else(|_| Err(Failure::new("Cytoforge has failed inside, which is a fault of its own")))
    });
    console.show(result.as_ref().err().map_or(&[], Failure::diagnostics));
    Outcome { result, messages: console.take_kept() }
}

fn parse(words: Vec<OsString>) -> Result<(Command, Given)> {
    let refuse = |error: clap::Error| Failure::Usage(usage_fault(&error));
    let mut declared = Arguments::command();
    let matches = declared.try_get_matches_from_mut(words).map_err(refuse)?;
    Ok((Arguments::from_arg_matches(&matches).map_err(refuse)?.command, Given::of(&declared, &matches)))
}

pub fn execute(words: Vec<OsString>, console: &mut Console) -> Result<()> {
    let (command, given) = parse(words)?;
    command.execute(&given, console)
}

/// Gives the model's family.
pub fn check(words: Vec<OsString>, console: &mut Console) -> Result<&'static str> {
    let mut found = None;
    if let (Command::Check(arguments), given) = parse(words)? {
        check::examine(&arguments, &given, console, &mut found)?;
    }
    found.map(|model| model.family).ok_or_else(|| Failure::usage("expected the command `check`"))
}
