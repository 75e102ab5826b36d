//! Finds how many firings a run of a reaction network needs to come near the data, so that runs which grow without bound
//! are given up soon.

use super::distance::Distance;
use super::order_by;
use super::population::Proposal;
use super::simulator::{Call, Simulations, Simulator};
use crate::analysis::random::Stream;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::RunControl;

pub const FIRST_LIMIT: u64 = 1 << 12;
const LAST_LIMIT: u64 = 1 << 26;
/// The highest limit that is tried once a lower one has seemed enough.
const LAST_LOOK: u64 = 1 << 24;
/// The trial simulations are few enough to take at most about this many firings together, within `TRIALS`.
const TRIAL_WORK: u64 = 1 << 28;
const TRIALS: [u64; 2] = [32, 256];

/// Doubles the call's limit until the trial simulations that come closest to the data need at most half of it.
///
/// The short runs may all be of another kind than the data, as when an outbreak either dies out at once or takes
/// millions of firings. So with `looks_ahead`, higher limits are tried too for as long as the data lie beyond the runs that finish.
pub fn raise(
    simulator: &mut Simulator,
    (proposal, looks_ahead): (&Proposal, bool),
    call: Call,
    (mut stream, control): (Stream, &dyn RunControl),
) -> Result<Option<u64>> {
    let Some(mut limit) = call.max_work else { return Ok(None) };
    let most = TRIALS[1].min(simulator.batch_size as u64).max(TRIALS[0]);
    let points = Vec::from_iter((0..most).map(|_| proposal.draw(&mut stream)));
    // Every trial has the same random numbers, so that runs differ only in where they are cut off.
    let trial = |simulator: &mut Simulator, limit: u64| {
        let count = (TRIAL_WORK / limit / simulator.design.runs.len() as u64).clamp(TRIALS[0], most);
        simulator.simulate(
            &points[..count as usize],
            Call { max_work: Some(limit), ..call },
            &mut stream.clone(),
        )
    };
    let (mut with_half, mut first_enough) = (trial(simulator, limit / 2)?, None);
    while with_half.exhausted > 0 {
        let with_all = trial(simulator, limit)?;
        if closest_need_only_half(simulator, &with_half, &with_all) {
            if !looks_ahead || reach_the_data(simulator, &with_all) {
                break;
            }
            first_enough.get_or_insert(limit);
        }
        if limit >= if first_enough.is_some() { LAST_LOOK } else { LAST_LIMIT } {
            let error =
                Diagnostic::error(format!("runs that come near the data need more than {limit} firings"));
            let help = "narrow the bounds of ‹estimate›, try `‹method tau›`, or allow more with ‹max-work›";
            return first_enough.map(Some).ok_or_else(|| error.help(help).into());
        }
        (with_half, limit) = (with_all, 2 * limit);
        if limit >= LAST_LIMIT / 8 {
            control.status(&format!("trying runs of up to {limit} firings"));
        }
    }
    Ok(Some(limit))
}

fn closest_need_only_half(simulator: &Simulator, with_half: &Simulations, with_all: &Simulations) -> bool {
    let finished = with_all.values.iter().zip(&with_half.values);
    let (sample, is_short): (Vec<&[f64]>, Vec<bool>) =
        finished.filter_map(|(own, with_half)| Some((own.as_deref()?, with_half.is_some()))).unzip();
    let distance = Distance::new(simulator.design, &sample);
    let order = order_by(sample.iter().map(|values| distance.of(values)).collect());
    sample.len() >= 2 && order.iter().take((sample.len() / 8).max(8)).all(|&at| is_short[at])
}

/// Whether three quarters of the data lie within the range of the simulations.
fn reach_the_data(simulator: &Simulator, simulations: &Simulations) -> bool {
    let (observed, sample) = (&simulator.design.observed, || simulations.values.iter().flatten());
    let is_within = |&at: &usize| {
        sample().any(|values| values[at] <= observed[at]) && sample().any(|values| values[at] >= observed[at])
    };
    4 * (0..observed.len()).filter(is_within).count() >= 3 * observed.len()
}
