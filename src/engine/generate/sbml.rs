//! Writes a reaction network as SBML.

#[cfg(test)]
mod likeness;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::call::{Call, RunControl};
use crate::engine::model::{Model, Parsed, repeated_settings, resolve};
use crate::engine::options::Given;
use crate::engine::request::CompileOptions;
use crate::engine::workers::on_deep_stack;
use crate::{emit, model, read};

/// The options that have a meaning for a model's file. All others choose a program.
const TAKEN: [&str; 3] = ["set", "strict", "force"];

impl Model {
    /// The text of a reaction network as one flat model of SBML Level 3, with the values of `set` as its initial values.
    pub fn to_sbml(&self, options: &CompileOptions, control: &dyn RunControl) -> Result<String> {
        let (call, given) = (self.call(control), Given::of(options, options.method, false));
        on_deep_stack(|| text(self, options, &given, &call)).map_err(|failure| self.locate(failure))
    }
}

pub(super) fn text(model: &Model, asked: &CompileOptions, given: &Given, call: &Call) -> Result<String> {
    if let Some(option) = given.names.iter().find(|option| !TAKEN.contains(option)) {
        return Err(Failure::usage(format!(
            "‹{option}› does not apply to SBML, which holds a model and no program"
        )));
    }
    let (source, options) = (model.text()?, resolve(asked, call)?);
    if model.is_folder() {
        return Err(Failure::usage(format!(
            "{} is a generated program, not a model",
            model.path().display()
        )));
    }
    let Parsed { model: parsed, kind, warnings } = model.parse(&options)?;
    call.warn(&[warnings, repeated_settings(&options.set)].concat());
    let model::Model::Reactions(mut network) = parsed else {
        let family = kind.family.name();
        return Err(Failure::usage(format!(
            "SBML holds models of the `reactions` family, and this model is of `{family}`"
        )));
    };
    emit::reactions::apply_inputs(&mut network, &options)?;
    if read::antimony::recognises(source) {
        return Ok(read::antimony::to_sbml(source, &options.set)?.text);
    }
    if let Some(&(rate, _)) = network.counted_laws.first() {
        let message = "the SBML has the rates for differential equations, which count one molecule twice where two of a species react";
        let help = "for ‹method ssa›, run the BioNetGen file, whose rates have `A*(A - 1)` in place of `A*A`";
        call.warn(&[Diagnostic::warning(message).at(network[rate].span).help(help)]);
    }
    if network.format.starts_with("SBML") {
        let warning = Diagnostic::warning(
            "the new file has none of this file's notes, annotations and constraints, and only its units of substance",
        );
        call.warn(&[warning.help("functions and submodels are written out in full; results do not change")]);
    }
    emit::sbml::write(&network, &read::display_names(source)?)
}
