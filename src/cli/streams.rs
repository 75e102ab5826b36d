//! What `run` says about the random streams of a sweep.

use super::run::Arguments;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::Program;
use crate::simulate::part::MAX_STREAMS;
use crate::simulate::sweep::{Streams, Sweep};

/// Refuses more independent runs than there are streams. Warns where the sets of a sweep could be
/// taken for independent samples, unless the user has chosen the streams.
pub fn check(arguments: &Arguments, sweep: &Sweep, program: &Program) -> Result<Option<Diagnostic>> {
    let (sets, runs) = (sweep.sets(), u64::from(arguments.runs));
    if sweep.streams == Streams::Independent && sets.saturating_mul(runs) > MAX_STREAMS {
        let error = Diagnostic::error(format!(
            "`--streams independent` allows {MAX_STREAMS} runs over all sets, and this job has {sets} sets of {runs}"
        ));
        return Err(Failure::Usage(
            error.help("split the sets among several jobs, each with its own --seed"),
        ));
    }
    let misleads = arguments.sweeping.streams.is_none() && sets > 1 && runs == 1 && program.may_be_noisy();
    Ok(misleads.then(|| {
        Diagnostic::warning(format!(
            "the {sets} sets share one random stream, with one run each, so any noise in them is not independent"
        ))
        .help("`--streams independent` gives each set its own stream; `--streams common` keeps the shared one")
    }))
}
