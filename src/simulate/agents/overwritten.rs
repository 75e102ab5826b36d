//! Reports agent functions that output two children or two messages in one call. As in FLAME GPU, an agent has room
//! for one of each, so the second replaces the first.

use super::abi;
use super::device_state::DeviceState;
use crate::diagnostic::{Diagnostic, Result};

/// A warning for each function that has done so in this run, under a number that no constant has. If `is_strict`,
/// the first is an error.
pub fn review(device_state: &DeviceState, is_strict: bool) -> Result<Vec<(usize, Diagnostic)>> {
    let kinds = [
        (abi::SECOND_CHILD, "child", "for a division, add one child and let the parent be the other"),
        (abi::SECOND_MESSAGE, "message", "post the other from a function of its own"),
    ];
    let (model, mut warnings) = (device_state.model, Vec::new());
    for (number, (function, flags)) in
        model.functions.iter().zip(&device_state.control.overwritten).enumerate()
    {
        for (kind, (_, noun, help)) in kinds.iter().enumerate().filter(|(_, kind)| flags & kind.0 != 0) {
            let problem = format!("`{}` added more than one {noun} in one call", function.name);
            let help = format!("an agent has room for one {noun} a call; {help}");
            if is_strict {
                return Err(Diagnostic::error(problem).at(function.span).help(help).into());
            }
            let warning = Diagnostic::warning(format!("{problem}; only the last is kept, as in FLAME GPU"));
            let warning = warning.at(function.span).help(format!("‹strict› refuses this; {help}"));
            warnings.push((model.constants.len() + kinds.len() * number + kind, warning));
        }
    }
    Ok(warnings)
}
