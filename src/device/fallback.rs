//! Failures that are the card's and not the job's, after which `auto` takes the CPU.

use crate::diagnostic::{Diagnostic, Failure};

/// The help of such a failure ends with these words, and `auto` follows that advice itself.
pub const TAKE_THE_CPU: &str = "run with `‹device cpu›`";

/// The error for which a card is to blame, if the failure has one: the card is busy, full, too small or too old.
pub fn fault_of_card(failure: &Failure) -> Option<&Diagnostic> {
    let advises_cpu =
        |fault: &&Diagnostic| fault.help.as_ref().is_some_and(|help| help.ends_with(TAKE_THE_CPU));
    failure.diagnostics().iter().filter(|fault| fault.is_error()).find(advises_cpu)
}

/// The error for a card with too little free memory.
pub fn lacks_memory(message: String) -> Diagnostic {
    Diagnostic::error(message).help(format!("end what else uses the card, or {TAKE_THE_CPU}"))
}

/// The error for an allocation that a card has refused.
pub(super) fn card_is_full(bytes: usize, free: usize) -> Failure {
    let (wanted, free) = (bytes.div_ceil(1 << 20), free >> 20);
    lacks_memory(format!(
        "the GPU has too little memory: {wanted} MiB more are needed, and {free} MiB are free"
    ))
    .into()
}

/// The warning that the CPU takes a job, because of `error` on the card with this name.
pub(super) fn warning(card: &str, error: &Diagnostic) -> Diagnostic {
    let message = format!("the {card} cannot be used, so the CPU runs this: {}", error.message);
    Diagnostic { help: error.help.clone(), ..Diagnostic::warning(message) }
}
