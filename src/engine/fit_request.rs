//! What a caller asks of a fit. A field is named after its option, and `None` takes the default.

use std::path::PathBuf;

use super::request::RunRequest;

#[derive(Default)]
pub struct FitRequest {
    /// The options that a fit shares with a run. `output` is the fit's folder, or the file of a shard.
    pub run: RunRequest,
    /// A plain table of measurements, for a model that is not part of a PEtab problem.
    pub data: Option<PathBuf>,
    /// One `NAME=LO:HI[:log]` for each parameter that is estimated from `data`.
    pub estimate: Vec<String>,
    pub search: SearchRequest,
    pub abc: AbcRequest,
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
