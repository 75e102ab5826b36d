//! `cytoforge sensitivity`, which is `run` with the derivatives of its columns, or with Sobol indices.

use super::given::Given;
use super::run;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Model;

pub fn run(arguments: &run::Arguments, given: &Given) -> Result<()> {
    // A folder may have been generated with `--to`.
    let names_its_own = || {
        let folder = Model::open(&arguments.model, &[], &super::Console::default());
        folder.map(|folder| folder.has_sensitivities())
    };
    if !(given.has("to") || given.has("sobol") || arguments.model.is_dir() && names_its_own()?) {
        let error = Diagnostic::error("`sensitivity` needs ‹to› or ‹sobol›");
        return Err(error.help("name the parameters or initial values, as in `‹to k1,k2›`").misuse());
    }
    run::run(arguments, given)
}
