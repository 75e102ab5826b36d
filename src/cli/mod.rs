//! The command line: the only code that prints or exits.

mod check;
mod console;
mod doctor;
mod example;
mod families;
mod foreign;
mod generate;
mod interrupt;
mod options;
mod run;
mod sweep;
mod task;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::diagnostic::{Context, Failure, Result};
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
    /// List the example models, or write one out
    Example(example::Arguments),
    /// Show which GPU and compilers were found, and how to get what is missing
    Doctor,
}

pub fn main() -> ExitCode {
    let mut declared = Arguments::command();
    let matches = declared.get_matches_mut();
    let Arguments { command } = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let given = families::Given::of(&declared, &matches);
    interrupt::install();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut console = Console::default();
        let outcome = match command {
            Command::Check(arguments) => check::run(arguments, &given, &mut console),
            Command::Generate(arguments) => generate::run(arguments, &given, &mut console),
            Command::Run(arguments) => run::run(*arguments, &given, &mut console),
            Command::Example(arguments) => example::run(arguments),
            Command::Doctor => doctor::run(),
        };
        conclude(outcome, &console)
    });
    match worker.context(|| "cannot start a thread".to_owned()) {
        Ok(worker) => worker.join().unwrap_or(ExitCode::FAILURE),
        Err(failure) => conclude(Err(failure), &Console::default()),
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
