//! Spiking neural P systems in the files of WebSnapse and CuSNP.

mod builder;
mod cusnp;
pub mod expression;
pub mod rule;
mod websnapse_json;
pub mod websnapse_xml;

use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::model::Model;
use crate::model::spiking::MAX_SPIKES;

/// A model, and the warnings about it.
type Read = Result<(Model, Vec<Diagnostic>)>;

/// The reader of the format, other than XML, that `text` looks like.
pub fn reader(text: &str) -> Option<fn(&Source) -> Read> {
    if cusnp::recognises(text) {
        return Some(cusnp::read);
    }
    (websnapse_json::is_json(text) || websnapse_json::is_yaml(text)).then_some(websnapse_json::read)
}

fn too_many(digits: &str) -> String {
    format!("{digits} would overflow: it is more than a neuron can hold, which is {MAX_SPIKES}")
}

/// A number of spikes, a weight or the like, which messages call `what`.
fn whole(text: &str, span: Span, what: &str) -> Result<u64, Diagnostic> {
    let digits = text.strip_suffix(".0").unwrap_or(text);
    let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|&number| number <= MAX_SPIKES).ok_or_else(|| match is_whole {
        true => Diagnostic::error(format!("{what} is too large")).label(span, too_many(digits)),
        false => Diagnostic::error(format!("{what} must be a whole number, 0 or more")).at(span),
    })
}
