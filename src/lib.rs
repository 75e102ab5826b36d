//! Cytoforge reads a biological model, writes CUDA for that model alone, compiles it and runs it.
//!
//! The product is the `cytoforge` command; `docs/architecture.md` maps the code.

mod cli;
mod device;
mod diagnostic;
mod emit;
mod files;
mod model;
mod read;
mod results;
mod simulate;

/// Runs the `cytoforge` command with the process's arguments.
#[doc(hidden)]
pub fn command_line() -> std::process::ExitCode {
    cli::main()
}
