//! The command line: the only code that prints or exits.

mod check;
mod console;
mod crash;
mod doctor;
mod example;
mod fit;
mod foreign;
#[cfg(any(test, fuzzing))]
#[path = "../../fuzz/mod.rs"]
mod fuzz;
mod generate;
mod given;
mod help;
mod interrupt;
mod merge;
mod options;
mod outputs;
mod progress;
mod report;
mod run;
mod sensitivity;
mod sharing;
mod stamp;
mod steady;
mod submit;
mod templates;
mod view;
#[cfg(unix)]
mod watch;

pub use fit::save_report;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::diagnostic::{Diagnostic, Failure, Result};
use console::Console;
use given::Given;
pub use given::Invocation;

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
    /// Find the steady state of a reaction network, or all of them
    Steady(Box<run::Arguments>),
    /// Simulate a reaction network, with the derivatives of its columns by the values that `--to` names
    Sensitivity(Box<run::Arguments>),
    /// Estimate a model's parameters from data
    Fit(Box<fit::Arguments>),
    /// Run a model again whenever it, or a file that it uses, is saved
    #[cfg(unix)]
    Watch(Box<run::Arguments>),
    /// Put the shards of a job together into its table
    Merge(merge::Arguments),
    /// Make a page or a plot of a saved result
    Report(report::Arguments),
    /// Submit a job to Slurm, as an array of shards and their merge; `submit fit` does so for a fit
    Submit(Box<submit::Arguments>),
    #[command(skip)]
    SubmitFit(Box<submit::fit::Arguments>),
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
    fn execute(self, given: &Given, console: &mut Console) -> Result<()> {
        match self {
            Command::Check(arguments) => check::run(&arguments, console),
            Command::Generate(arguments) => generate::run(arguments, &given.invocation.engine(), console),
            Command::Run(arguments) => run::run(&arguments, given),
            Command::Steady(arguments) => steady::run(&arguments, given),
            Command::Sensitivity(arguments) => sensitivity::run(&arguments, given),
            Command::Fit(arguments) => fit::run(&arguments, given, console),
            #[cfg(unix)]
            Command::Watch(arguments) => watch::run(&arguments, given),
            Command::Merge(arguments) => merge::run(arguments, console),
            Command::Report(arguments) => report::run(arguments, console),
            Command::Submit(arguments) => submit::run(*arguments, given, console),
            Command::SubmitFit(arguments) => submit::run_fit(*arguments, given, console),
            Command::Example(arguments) => example::run(arguments),
            Command::Doctor => doctor::run(&given.invocation.package_folders),
            Command::Templates(arguments) => templates::run(arguments),
            Command::Completions(arguments) => help::complete(arguments, Arguments::command()),
        }
    }
}

/// Carries out a command line, and gives the exit status.
pub fn main(mut invocation: Invocation) -> u8 {
    let declared = help::with_examples(Arguments::command()).mut_subcommand("steady", steady::declare);
    #[cfg(unix)]
    let declared = declared.mut_subcommand("watch", watch::declare);
    let submits_fit = submit::fit::is_meant(&mut invocation.arguments);
    let mut declared =
        declared.mut_subcommand("submit", |own| if submits_fit { submit::fit::declare() } else { own });
    let matches = declared
        .try_get_matches_from_mut(&invocation.arguments)
        .unwrap_or_else(|error| refuse(&error, &invocation.arguments[1..]));
    let command = match matches.subcommand_matches("submit").filter(|_| submits_fit) {
        Some(own) => FromArgMatches::from_arg_matches(own).map(Command::SubmitFit),
        None => Arguments::from_arg_matches(&matches).map(|arguments| arguments.command),
    };
    let command = command.unwrap_or_else(|error| error.exit());
    let (given, mut console) = (Given::of(&declared, &matches, invocation), Console::default());
    ask_for_one_gpu_queue();
    interrupt::install();
    crash::install();
    conclude(command.execute(&given, &mut console), &console)
}

/// A command launches all its kernels in one stream. With one queue for them, and not eight, the CUDA driver takes half the
/// time to make its context and to end it.
fn ask_for_one_gpu_queue() {
    const VARIABLE: &str = "CUDA_DEVICE_MAX_CONNECTIONS";
    if std::env::var_os(VARIABLE).is_none() {
        // SAFETY: the command has not yet started a thread.
        unsafe { std::env::set_var(VARIABLE, "1") };
    }
}

/// Ends with the help, or with what is wrong with the command line. An editor gets that as JSON too.
fn refuse(error: &clap::Error, words: &[OsString]) -> ! {
    if error.use_stderr()
        && words.first().is_some_and(|word| word == "check")
        && words.contains(&"--json".into())
    {
        let _ = console::print(&check::as_json(false, None, vec![usage_fault(error).located()]));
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

fn conclude(outcome: Result<()>, console: &Console) -> u8 {
    // Ctrl-C also reaches the processes for other GPUs, whose failure then need not be reported.
    match outcome.map_err(|failure| interrupt::check().err().unwrap_or(failure)) {
        Ok(()) | Err(Failure::PipeClosed) => 0,
        Err(Failure::Faults(faults)) => {
            console.show(&faults);
            1
        }
        Err(Failure::Usage(fault)) => {
            console.show(&[fault]);
            2
        }
        Err(Failure::Interrupted) => {
            console::say("interrupted");
            interrupt::STATUS
        }
    }
}
