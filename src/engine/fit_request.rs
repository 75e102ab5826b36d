//! What a caller asks of a fit. A field is named after its option, and `None` takes the default.

use std::path::{Path, PathBuf};

use super::request::RunRequest;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::files::log::{FileLog, Use};
use crate::read::{table, text};

#[derive(Default)]
pub struct FitRequest {
    /// The options that a fit shares with a run. `output` is the fit's folder, or the file of a shard.
    pub run: RunRequest,
    /// A plain table of measurements, for a model that is not part of a PEtab problem.
    pub data: Option<PathBuf>,
    /// The bytes of that table, if the caller has them. `data` then only names it.
    pub data_content: Option<Vec<u8>>,
    /// One `NAME=LO:HI[:log]` for each parameter that is estimated from `data`.
    pub estimate: Vec<String>,
    /// Whether the result has the tables for pictures even if no folder is written.
    pub wants_curves: bool,
    pub search: SearchRequest,
    pub uncertainty: UncertaintyRequest,
    pub abc: AbcRequest,
}

impl FitRequest {
    /// Loads the table whose path is `data`. The warning names the sheets that are left out.
    pub(crate) fn load_data(&self, data: &Path, log: &FileLog) -> Result<(Source, Option<Diagnostic>)> {
        let Some(content) = &self.data_content else { return table::load(data, log) };
        log.note(data, Use::Read);
        let name = data.display().to_string();
        table::source(&text::unpacked(std::io::Cursor::new(content.clone()), &name)?, name)
    }
}

/// The options of the search for the best parameters.
#[derive(Clone, Copy, Default)]
pub struct SearchRequest {
    /// With 0, the nominal values are evaluated.
    pub starts: Option<u32>,
    /// The number of starts that learn from one another.
    pub group: Option<u32>,
    pub max_iterations: Option<u32>,
    /// Whether the first start is at the nominal values.
    pub nominal: bool,
}

/// The options of approximate Bayesian computation.
#[derive(Clone, Copy, Default)]
pub struct AbcRequest {
    /// The size of the sample.
    pub particles: Option<u32>,
    /// The budget.
    pub simulations: Option<u64>,
}

/// The options for profile likelihoods and for a sample of the posterior.
#[derive(Clone, Default)]
pub struct UncertaintyRequest {
    /// The parameters to profile. An empty list stands for all.
    pub profile: Option<Vec<String>>,
    /// The draws of each chain.
    pub sample: Option<u32>,
    pub level: Option<f64>,
    /// The folder of a finished fit, whose starts take the place of a search.
    pub from: Option<PathBuf>,
    pub chains: Option<u32>,
    pub temperatures: Option<u32>,
    pub warmup: Option<u32>,
    pub thin: Option<u32>,
}

impl UncertaintyRequest {
    pub const OPTIONS: [&str; 8] =
        ["profile", "sample", "level", "from", "chains", "temperatures", "warmup", "thin"];

    pub fn is_any(&self) -> bool {
        self.profile.is_some() || self.sample.is_some()
    }
}
