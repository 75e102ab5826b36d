//! Checks a model without running it, and describes it.

use super::call::{Call, RunControl};
use super::description::Description;
use super::families::{agents, formulas, membranes, pdp, reactions, spiking, value_names};
use super::model::{Model, Parsed, resolve};
use super::options::Given;
use super::request::CheckRequest;
use super::workers::on_deep_stack;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::{emit, model, read};

/// How many warnings about units are given in full, unless all are asked for.
const UNIT_WARNINGS: usize = 5;
/// These options can be checked only by generating the program.
const CHECKED_BY_GENERATING: [&str; 7] =
    ["steady", "preequilibrate", "method", "templates", "set", "scale", "precision"];

impl Model {
    /// Whether this is a PEtab problem, or the program folder of one.
    pub fn is_problem(&self) -> bool {
        self.source().is_some_and(|source| read::petab::recognises(&source.text))
    }

    /// Reads the model and passes on its warnings. The description is given once the model has been read, even if its
    /// program then cannot be generated.
    pub fn check(
        &self,
        request: &CheckRequest,
        control: &dyn RunControl,
    ) -> (Option<Description>, Result<()>) {
        let (call, mut description) = (self.call(control), None);
        let outcome = on_deep_stack(|| self.examine(request, &call, &mut description));
        (description, outcome.map_err(|failure| self.locate(failure)))
    }

    fn examine(
        &self,
        request: &CheckRequest,
        call: &Call,
        description: &mut Option<Description>,
    ) -> Result<()> {
        let given = Given::of(request, request.compile.method, false);
        let options = match self.folder_program() {
            Some(compiled) => compiled.program().options.clone(),
            None => resolve(&request.compile, call)?,
        };
        if let Some(source) = self.source().filter(|_| self.is_problem()) {
            *description = Some(super::problem::check(self, request, call.control)?);
            if !request.is_brief {
                warn_of_units(
                    &read::unit_warnings(&read::petab::model_source(source)?)?,
                    request.all_units,
                    call,
                );
            }
            return Ok(());
        }
        let (source, Parsed { model, kind, warnings }) = (self.text()?, self.parse(&options)?);
        call.warn(&warnings);
        given.check_model(kind, &source.name)?;
        let generates = CHECKED_BY_GENERATING.iter().any(|option| given.has(option));
        *description = Some(match &model {
            model::Model::Reactions(network) => {
                if !request.is_brief {
                    warn_of_units(&read::unit_warnings(source)?, request.all_units, call);
                }
                reactions::describe(network, source, !request.is_brief && options.method.is_none())
            }
            model::Model::Agents(model) => {
                let mut description = agents::describe(model);
                description.contents.extend(value_names::describe(model, source));
                description
            }
            model::Model::Pdp(system) => {
                // Generating the program gives the same warning.
                call.warn(emit::pdp::totals(system, &options)?.filter(|_| !generates).as_slice());
                pdp::describe(system)?
            }
            model::Model::Spiking(system) => spiking::describe(system),
            model::Model::Membranes(system) => membranes::describe(system),
            model::Model::Formula(formula) => formulas::describe(formula),
        });
        if generates {
            call.warn(&emit::program(model, source, &options, read::model)?.1);
        }
        Ok(())
    }
}

fn warn_of_units(warnings: &[Diagnostic], wants_all: bool, call: &Call) {
    let (shown, rest) =
        warnings.split_at(if wants_all { warnings.len() } else { warnings.len().min(UNIT_WARNINGS) });
    // Each warning is sent alone, because the command and the libraries cut a long list short.
    shown.chunks(1).for_each(|warning| call.warn(warning));
    if !rest.is_empty() {
        let summary =
            Diagnostic::warning(format!("units are inconsistent in {}", count(rest.len(), "more place")));
        call.warn(&[summary.help("`check ‹all-units›` shows them; units change no result")]);
    }
}
