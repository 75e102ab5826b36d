//! Cytoforge reads a biological model, writes CUDA for that model alone, compiles it and runs it, on an
//! NVIDIA GPU or on the CPU. This library does what the commands `check`, `generate` and `run` do, by the
//! same code and with the same [`Options`].
//!
//! ```
//! use cytoforge::{Model, Options};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let model = Model::load("models/enzyme.xml")?;
//! assert_eq!(model.family(), "reactions");
//!
//! let ssa = Options::new().with("method", "ssa");
//! let options = ssa.clone().with("end", 100).with("steps", 10).with("runs", 100).with("seed", 1);
//! let results = model.run(&options)?;
//! let product = results.numbers("P-mean").ok_or("no such column")?;
//! assert_eq!((product.len(), product[0]), (11, 0.0));
//! assert!(product[10] > 900.0);
//!
//! // The program can be read and edited, and runs without the model.
//! let program = model.generate(folder.path(), &ssa)?;
//! assert!(std::fs::read_to_string(program.folder().join("model.cu"))?.contains("k_cat"));
//! assert_eq!(program.run(&options)?.output(), results.output());
//! # Ok(())
//! # }
//! ```
//!
//! The library prints nothing, never ends the process, and installs no signal handler. Calls from several threads run
//! side by side. A [`Model`] keeps its compiled code, so running it again with other numbers compiles nothing.
//!
//! A FLAME GPU project and a program folder hold native code, which runs inside your process and can print,
//! exit or crash there. Other model files hold none.

// Parts of the engine serve the command alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod abi;
#[doc(hidden)]
pub mod analysis;
#[warn(missing_docs)]
mod api;
#[cfg(feature = "cli")]
mod cli;
mod device;
mod diagnostic;
mod emit;
#[doc(hidden)]
pub mod engine;
mod files;
mod keyword;
mod model;
mod read;
#[cfg(feature = "cli")]
mod report;
mod results;
mod simulate;

pub use api::{Error, ErrorKind, Message, Model, Options, Program, Results};

/// Runs the `cytoforge` command with the process's arguments. It serves the binary, and is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn command_line() -> std::process::ExitCode {
    command_line_with(Invocation { arguments: std::env::args_os().collect(), ..Invocation::default() }).into()
}

/// Runs the `cytoforge` command and gives its exit status. It serves the Python package, and is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{Invocation, main as command_line_with};

/// Writes the report of a fit into its folder. It serves the Python package, and is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::save_report;
