//! The host's side of steady states: the search's rows, and the messages for runs that do not come to rest.

use super::abi::Fault;
use crate::diagnostic::numbers::number;
use crate::emit::reactions::Named;

/// The rows that the search has filled, of the `rows` of one set. They end before a negative residual.
pub fn found_states(rows: &[f64], width: usize) -> &[f64] {
    let count = rows.chunks_exact(width).take_while(|row| row[width - 2] >= 0.0).count();
    &rows[..count * width]
}

fn rough(value: f64) -> String {
    number(format!("{value:.2e}").parse().unwrap_or(value))
}

/// The words between a run's name and the cause of its fault.
pub(super) fn predicate(fault: Fault, is_preequilibrating: bool) -> String {
    let (time, is_restless) = (fault.time, (Fault::OSCILLATES..=Fault::UNSETTLED).contains(&fault.kind));
    match (is_restless, is_preequilibrating) {
        (true, false) => format!("has reached no steady state by time {}", rough(time)),
        (true, true) => {
            format!("has reached no steady state after pre-equilibrating for a time of {}", rough(time))
        }
        (false, true) => format!("failed after pre-equilibrating for a time of {}", number(time)),
        _ if fault.kind == Fault::TOO_MANY_STEADY_STATES => "failed".to_owned(),
        _ => format!("failed at time {}", number(time)),
    }
}

/// What a run does in place of coming to rest, and a help text. None for any other fault.
pub(super) fn explain(fault: Fault, variable: Option<&Named>) -> Option<(String, &'static str)> {
    let value = rough(fault.value);
    let name = variable.map(|named| &named.name);
    Some(match (fault.kind, name) {
        (Fault::OSCILLATES, Some(name)) => (
            format!("{name} oscillates, over a range of {value}"),
            "`steady ‹all›` finds the unstable state inside a cycle; if the oscillation does die out, give ‹max-work› the steps to wait",
        ),
        (Fault::UNBOUNDED, Some(name)) => (
            format!("{name} grows without bound, and has reached {value}"),
            "a species that only collects a product has no steady state, unless it is a boundary species",
        ),
        (Fault::UNSETTLED, Some(name)) => (
            format!("{name} still changes, lately by {value}"),
            "look at the time course; ‹max-work› allows more than the usual million steps",
        ),
        (Fault::DIED_OUT, Some(name)) => (
            format!("{name} fell so low that it was lost, and would have grown back"),
            "give a smaller ‹atol›, such as 1e-150",
        ),
        (Fault::OSCILLATES | Fault::UNBOUNDED | Fault::UNSETTLED, _) => (
            "no state was found that it would stay in".to_owned(),
            "look for events or rates that never stop changing with time",
        ),
        (Fault::TOO_MANY_STEADY_STATES, _) => (
            format!("it has more than the limit of {value} steady states"),
            "without ‹all›, `steady` gives the one that the run reaches",
        ),
        _ => return None,
    })
}
