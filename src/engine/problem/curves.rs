//! Simulates a problem's observables at other times than those of its measurements.

use super::OpenProblem;
use super::code::Code;
use crate::diagnostic::Result;
use crate::engine::Silent;
use crate::engine::call::Call;
use crate::model::problem::Measurement;
use crate::results::summary::Seconds;
use crate::simulate::priors::Priors;

impl OpenProblem {
    /// The same problem with further measurements, which must copy some of its own but for their times. Measurements are
    /// data to the programs, so their sources stay the same and come from the cache.
    pub(super) fn with_more(&self, rows: &[Measurement]) -> Result<Self> {
        let (mut problem, own) = (self.problem.clone(), &self.code);
        problem.measurements.extend_from_slice(rows);
        let (options, differentiates) = (&own.program.options, own.no_gradient.is_none());
        let mut code = Code::generate(&problem, &self.source, options, differentiates, &Call::new(&Silent))?;
        // A folder's sources may have been edited.
        (code.program, code.likelihood.files) = (own.program.clone(), own.likelihood.files.clone());
        let (inputs, compiled, idle) = Default::default();
        Ok(Self {
            priors: Priors::new(&problem)?,
            problem,
            source: self.source.clone(),
            landmarks: self.landmarks.clone(),
            seconds: Seconds::default(),
            code,
            inputs,
            compiled,
            idle,
            ..*self
        })
    }
}
