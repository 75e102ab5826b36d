//! The command line: the only code that prints or exits.

mod check;
mod console;
mod doctor;
pub mod embedded;
mod example;
mod families;
mod folder_options;
mod foreign;
#[cfg(any(test, fuzzing))]
#[path = "../../fuzz/mod.rs"]
mod fuzz;
mod generate;
mod help;
mod interrupt;
mod merge;
mod options;
mod outputs;
mod progress;
mod ptx;
mod report;
mod run;
mod sharing;
mod streams;
mod submit;
mod sweep;
mod task;
mod templates;
mod view;
#[cfg(unix)]
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use console::Console;

/// Formulas are walked by recursion, to the depth that the readers allow.
const STACK_BYTES: usize = 256 << 20;

/// Reads a biological model, writes CUDA for that model alone, compiles it and runs it.
#[derive(Parser)]
#[command(name = "cytoforge", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Validate a model and print what it holds
    Check(check::Arguments),
    /// Write a model's program into a folder, to read, edit or run
    Generate(generate::Arguments),
    /// Simulate a model, or a program folder as it stands
    Run(Box<run::Arguments>),
    /// Run a model again whenever it, or a file that it uses, is saved
    #[cfg(unix)]
    Watch(Box<run::Arguments>),
    /// Put the shards of a job together into its table
    Merge(merge::Arguments),
    /// Make a page or a plot of a saved result
    Report(report::Arguments),
    /// Submit a job to Slurm, as an array of shards and their merge
    Submit(Box<submit::Arguments>),
    /// List the example models, or write one out
    Example(example::Arguments),
    /// Show which GPU and compilers were found, and how to get what is missing
    Doctor,
    /// List the built-in templates, or write them out to be overridden
    Templates(templates::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions(help::Completions),
}

impl Command {
    fn execute(self, given: &families::Given, console: &mut Console) -> Result<()> {
        match self {
            Command::Check(arguments) => check::run(arguments, given, console),
            Command::Generate(arguments) => generate::run(arguments, given, console),
            Command::Run(arguments) => run::run(*arguments, given, console),
            #[cfg(unix)]
            Command::Watch(arguments) => watch::run(&arguments, given),
            Command::Merge(arguments) => merge::run(arguments, console),
            Command::Report(arguments) => report::run(arguments, console),
            Command::Submit(arguments) => submit::run(*arguments, given, console),
            Command::Example(arguments) => example::run(arguments),
            Command::Doctor => doctor::run(),
            Command::Templates(arguments) => templates::run(arguments),
            Command::Completions(arguments) => help::complete(arguments, Arguments::command()),
        }
    }
}

pub fn main() -> ExitCode {
    let declared = help::with_examples(Arguments::command());
    #[cfg(unix)]
    let declared = declared.mut_subcommand("watch", watch::declare);
    let mut declared = declared;
    let matches =
        declared.try_get_matches_from_mut(std::env::args_os()).unwrap_or_else(|error| refuse(&error));
    let Arguments { command } = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let given = families::Given::of(&declared, &matches);
    interrupt::install();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut console = Console::default();
        let outcome = command.execute(&given, &mut console);
        conclude(outcome, &console)
    });
    match worker.context(|| "cannot start a thread".to_owned()) {
        Ok(worker) => worker.join().unwrap_or(ExitCode::FAILURE),
        Err(failure) => conclude(Err(failure), &Console::default()),
    }
}

/// Ends with the help, or with what is wrong with the command line. An editor gets that as JSON too.
fn refuse(error: &clap::Error) -> ! {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if error.use_stderr()
        && words.first().is_some_and(|word| word == "check")
        && words.contains(&"--json".into())
    {
        let _ = console::print(&check::as_json(false, None, vec![usage_fault(error).located(None)]));
    }
    error.exit()
}

/// The first paragraph of clap's message, with its tip for the help.
fn usage_fault(error: &clap::Error) -> Diagnostic {
    let text = error.render().to_string();
    let first = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let fault = Diagnostic::error(first.split_whitespace().collect::<Vec<_>>().join(" "));
    Diagnostic {
        help: text.lines().find_map(|line| line.trim().strip_prefix("tip: ")).map(str::to_owned),
        ..fault
    }
}

fn conclude(outcome: Result<()>, console: &Console) -> ExitCode {
    // Ctrl-C also stops the compiler, whose failure is then no news.
    match outcome.map_err(|failure| interrupt::check().err().unwrap_or(failure)) {
        Ok(()) | Err(Failure::PipeClosed) => ExitCode::SUCCESS,
        Err(Failure::Faults(faults)) => {
            console.show(&faults);
            ExitCode::FAILURE
        }
        Err(Failure::Usage(fault)) => {
            console.show(&[fault]);
            ExitCode::from(2)
        }
        Err(Failure::Interrupted) => {
            console::say("interrupted");
            ExitCode::from(interrupt::STATUS)
        }
    }
}
