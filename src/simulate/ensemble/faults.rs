//! Turns a kernel's fault into a message for the modeller.

use serde_json::json;

use super::abi::Fault;
use super::steady;
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::program::{Method, spelling};
use crate::emit::reactions::{Interface, Named, scale_advice};
use crate::simulate::part::Part;

/// A parameter set, and the first of its runs that failed. Both count from 0.
pub struct FailedSet {
    pub(super) set: u64,
    pub(super) run: u32,
    pub(super) fault: Fault,
}

impl FailedSet {
    pub fn report(&self, interface: &Interface, part: &mut Part) -> Result<()> {
        let who = run_name(part, self.set, self.run);
        let (error, what) = error(
            interface,
            &who,
            Fault { time: self.fault.time.abs(), ..self.fault },
            self.fault.time.is_sign_negative(),
        );
        let mut facts = json!({"time": self.fault.time.abs(), "cause": what});
        if self.fault.time.is_sign_negative() {
            facts["preequilibrating"] = true.into();
        }
        part.fail(self.set, self.run, facts, error)
    }
}

/// The error for a fault of the run that `who` names, and its cause alone.
pub fn error(
    interface: &Interface,
    who: &str,
    fault: Fault,
    is_preequilibrating: bool,
) -> (Diagnostic, String) {
    let (what, help, named) = explain(interface, fault);
    let help = help.replace("METHOD", &spelling(interface.method));
    let error = Diagnostic::error(format!("{who} {}: {what}", steady::predicate(fault, is_preequilibrating)));
    (named.into_iter().fold(error.help(help), |error, named| error.at(named.span)), what)
}

/// A run's name in messages, with its set's values. `set` and `run` count from 0.
pub fn run_name(part: &Part, set: u64, run: u32) -> String {
    let values = part.sweep.set(set);
    let values: Vec<_> = values.iter().map(|(name, value)| format!("{name}={}", number(*value))).collect();
    let (run, set) = (format!("run {}", run + 1), format!("set {} ({})", set + 1, values.join(", ")));
    match part.schema.runs {
        _ if values.is_empty() => run,
        1 => set,
        _ => format!("{run} of {set}"),
    }
}

/// The warning that runs have rounded `what`. It gives the count in `slot` as an example, and is None if
/// `slot` is 0.
pub fn rounding(interface: &Interface, slot: u64, what: &str) -> Option<Diagnostic> {
    let Named { name, span } = interface.counts.get((slot as usize).checked_sub(1)?)?;
    let message = format!("{what} were rounded to whole molecules, as for {name}");
    Some(Diagnostic::warning(message).at(*span).help(scale_advice(interface.method)))
}

/// Returns what went wrong, a help text in which METHOD is a placeholder for the method's name, and the model
/// element at fault.
fn explain(interface: &Interface, fault: Fault) -> (String, &'static str, Option<&Named>) {
    let culprit = fault.culprit as usize;
    let variable = interface.state_variables.get(culprit);
    if let Some((what, help)) = steady::explain(fault, variable) {
        return (what, help, variable.filter(|_| fault.kind != Fault::TOO_MANY_STEADY_STATES));
    }
    let named = match fault.kind {
        Fault::BAD_PROPENSITY | Fault::TOO_FAST | Fault::EXPLOSIVE => interface.channels.get(culprit),
        Fault::BAD_COUNT => interface.counts.get(culprit.wrapping_sub(1)),
        Fault::UNRESOLVED_MEASURE
        | Fault::WORKSPACE_FULL
        | Fault::NEGATIVE_DELAY
        | Fault::WORK_LIMIT
        | Fault::NO_SAVED_STATE => None,
        Fault::BAD_SENSITIVITY | Fault::BAD_VALUE..=Fault::TOO_SLOW => interface.state_variables.get(culprit),
        _ => interface.events.get(culprit),
    };
    let name = named.map_or(format!("entry {culprit} of the edited program"), |named| named.name.clone());
    let value = number(fault.value);
    let (what, help) = match fault.kind {
        Fault::BAD_PROPENSITY if fault.value.is_nan() => (
            format!("the propensity of {name} is not a number (NaN)"),
            "look for 0 / 0, or the root or logarithm of a negative number",
        ),
        Fault::BAD_PROPENSITY if fault.value < 0.0 => (
            format!("the propensity of {name} is negative ({value})"),
            "if the reaction also runs backward, give it reversible=\"true\" (`->` in Antimony) or write it as two reactions",
        ),
        Fault::BAD_PROPENSITY => (
            format!("the propensity of {name} overflows ({value})"),
            "look for a division by 0, or growth without bound",
        ),
        Fault::TOO_FAST => (
            format!("{name} fires so fast (propensity {value}) that the run would never end"),
            "look for growth without bound, or a wrong scale; `METHOD` must follow the fastest reaction",
        ),
        Fault::BAD_COUNT if fault.value.is_nan() || fault.value < 0.0 => {
            (format!("the count of {name} is {value}"), "`METHOD` needs molecule counts of 0 or more")
        }
        Fault::BAD_COUNT if fault.value.is_finite() && fault.value.fract() != 0.0 => (
            format!("the count of {name} is not whole ({value})"),
            "make the change in the model and generate the program again",
        ),
        Fault::BAD_COUNT => (
            format!("the count of {name} overflows ({value})"),
            "counts are exact below 2^53, or below 2^24 with `‹precision single›`",
        ),
        Fault::BAD_DELAY => (format!("the delay of {name} is {value}"), "a delay must be 0 or more"),
        Fault::BAD_PRIORITY => {
            (format!("the priority of {name} is not a number (NaN)"), "check the priority's formula")
        }
        Fault::QUEUE_FULL => (
            format!("{name} is triggered while {value} events are waiting, which is the limit"),
            "shorten the delay, or trigger the event less often",
        ),
        Fault::ENDLESS_EVENTS => (
            format!("{name} is still being set off after {value} events at one instant"),
            "events that trigger one another need a delay, or a condition that ends the chain",
        ),
        Fault::UNDECIDED_TRIGGER => (
            format!("cannot find when the trigger of {name} next changes"),
            "its two sides stay too close to tell apart; write it with `time` on one side only",
        ),
        Fault::WORKSPACE_FULL => (
            format!("the run must remember more than {value} steps of its past, which is the limit"),
            "shorten the delays, or loosen ‹rtol› and ‹atol›",
        ),
        Fault::NEGATIVE_DELAY => {
            ("the `delay` function is given a negative delay".to_owned(), "a delay must be 0 or more")
        }
        Fault::BAD_VALUE => {
            (format!("{name} is {value}"), "check its initial value, and the events and changes that set it")
        }
        Fault::BAD_RATE => (
            format!("the rate of change of {name} is {value}"),
            "look for a division by 0, or the root or logarithm of a negative number",
        ),
        Fault::NO_CONSISTENT_STATE => (
            format!(
                "no value of {name} was found that meets the algebraic rules and balances the fast reactions"
            ),
            "check that there is one, and give an initial value near it",
        ),
        Fault::DIVERGED if interface.method == Method::Euler => (
            format!("{name} or its rate of change is no longer finite"),
            "try a smaller ‹step-size›, or `‹method ode›`",
        ),
        Fault::DIVERGED => (
            format!("{name} or its rate of change is no longer finite"),
            "look for growth without bound, a division by 0, or the root of a negative number",
        ),
        Fault::STEP_TOO_SMALL => (
            format!("{name} changes too abruptly for even the shortest step ({value})"),
            "look for growth without bound, or loosen ‹rtol› and ‹atol›",
        ),
        Fault::TOO_SLOW if interface.method == Method::Rk45 => (
            format!("{name} needs steps so short ({value}) that the run would never end"),
            "the model may be stiff: try `‹method ode›`",
        ),
        Fault::TOO_SLOW if interface.method.is_stochastic() => (
            format!("{name} needs steps so short ({value}) that the run would never end"),
            "look for a wrong scale, as each firing that changes a rate rule ends a step; or for a switch or an event that flips back and forth without end",
        ),
        Fault::TOO_SLOW => (
            format!("{name} needs steps so short ({value}) that the run would never end"),
            "look for a switch or an event that flips back and forth without end",
        ),
        Fault::WORK_LIMIT if interface.method.is_stochastic() && interface.is_integrated() => (
            format!("it needs more firings and steps than the {value} that ‹max-work› allows"),
            "look for growth without bound, or raise ‹max-work›",
        ),
        Fault::WORK_LIMIT if matches!(interface.method, Method::Ssa | Method::Direct | Method::Rssa) => (
            format!("it needs more firings than the {value} that ‹max-work› allows"),
            "look for growth without bound; raise ‹max-work›, or try `‹method tau›`",
        ),
        Fault::WORK_LIMIT if interface.method == Method::Tau => (
            format!("it needs more leaps and single firings than the {value} that ‹max-work› allows"),
            "look for growth without bound; raise ‹max-work› or ‹epsilon›",
        ),
        Fault::WORK_LIMIT => (
            format!("it needs more steps than the {value} that ‹max-work› allows"),
            "raise ‹max-work›, or allow longer steps",
        ),
        Fault::EXPLOSIVE => (
            format!(
                "{name} fires ever faster (propensity {value}), and would need over 10^12 firings to reach the end"
            ),
            "look for growth without bound; if the growth stops in time, pass ‹max-work› with the firings to allow",
        ),
        Fault::BAD_SENSITIVITY => (
            format!("a sensitivity of {name} is not finite, or does not stay so"),
            "look for a value of ‹to› that is 0, and that is under a root or that would change the steady state at once",
        ),
        Fault::NO_SAVED_STATE => {
            ("it has no saved state".to_owned(), "its set had already failed in the job that wrote ‹state›")
        }
        Fault::UNRESOLVED_MEASURE => (
            "a formula of the measures, or the condition that ends the run, changes too often to be followed"
                .to_owned(),
            "look for a fast oscillation in it, or for a value that is only rounding error",
        ),
        unknown => {
            (format!("the program reported the unknown fault {unknown}"), "generate the program again")
        }
    };
    (what, help, named)
}
