//! A fit from its request to its result.

mod result;

use std::path::Path;

pub use result::Fit;

use crate::diagnostic::{Failure, Result};
use crate::engine::{Engine, FitRequest, RunControl};

/// Fits the PEtab problem at `path`, or the model there to the request's data. It writes the fit's folder if the
/// request names one.
pub fn fit(_engine: &Engine, path: &Path, _request: FitRequest, _control: &dyn RunControl) -> Result<Fit> {
    Err(Failure::new(format!("cannot fit {}: this version has no likelihood", path.display())))
}
