//! Which family takes which option, and the refusal of the others.

use crate::diagnostic::{Diagnostic, Failure, Result, Source, list_names};
use crate::emit::program::Method;
use crate::model::{Family, Model};
use crate::read::plingua;

const FAMILIES: [Family; 5] =
    [Family::Reactions, Family::Agents, Family::Pdp, Family::Membranes, Family::Spiking];

/// The options that a family takes, beside those that all families take.
pub(crate) fn of_family(family: Family) -> impl Iterator<Item = &'static str> + Clone {
    let names = match family {
        Family::Reactions => {
            "start end dt times at state save-state select each set vary sweep params streams precision scale rtol atol step-size max-step \
             max-work to epsilon measure stop-when steady all preequilibrate all-units strict"
        }
        Family::Agents => {
            "state snapshots snapshot-format include strict every select each set vary sweep params streams \
             measure stop-when times at save-state last-row continue-steps value-names"
        }
        Family::Pdp => {
            "every select each set vary sweep params streams parameters dialect strict accuracy inconsistent phases \
             measure stop-when times at state save-state last-row"
        }
        Family::Membranes => {
            "every select each set sweep params streams dialect parameters trace memory first hours \
             measure stop-when times at state save-state last-row"
        }
        Family::Spiking => {
            "every select each set sweep params streams dialect parameters semantics trace memory \
             measure stop-when times at state save-state last-row"
        }
    };
    names.split(' ')
}

/// What the choice of options depends on, of a model that has been read.
#[derive(Clone, Copy)]
pub struct ModelKind {
    pub family: Family,
    pub is_plingua: bool,
}

impl ModelKind {
    pub fn of(model: &Model, source: &Source) -> Self {
        Self { family: model.family(), is_plingua: plingua::recognises(source.text.trim_start()) }
    }
}

/// The options of one call.
pub struct Given {
    /// The options that the caller has set.
    pub names: Vec<&'static str>,
    /// All the options that this kind of call takes, for the help.
    pub known: Vec<&'static str>,
    pub method: Option<Method>,
    /// Whether the call runs the model. If not, a seed serves P-Lingua's `random()` alone.
    pub simulates: bool,
}

impl Given {
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    /// Refuses the options and methods of other families.
    pub fn check_family(&self, family: Family) -> Result<()> {
        let name = family.name();
        if let Some(method) = self.method.filter(|method| method.family() != family) {
            let owner = method.family().name();
            let message =
                format!("‹method {method}› is for the `{owner}` family, and this model is of `{name}`");
            return Err(Failure::usage(message));
        }
        // Only a call that takes the other formulas too can check such a model's changes.
        if self.has("at") && !self.known.contains(&"measure") && family != Family::Reactions {
            return Err(Failure::usage(format!(
                "‹at› is only for `run` and `generate` in a model of the `{name}` family"
            )));
        }
        let takes = |family, option: &str| of_family(family).any(|own| own == option);
        let owners = |option| FAMILIES.into_iter().filter(move |&other| takes(other, option));
        let is_foreign = |&&option: &&&'static str| !takes(family, option) && owners(option).next().is_some();
        let Some(option) = self.names.iter().find(is_foreign) else { return Ok(()) };
        let error = Diagnostic::error(format!("‹{option}› does not apply to a model of the `{name}` family"));
        let own: Vec<_> =
            of_family(family).filter(|own| self.known.contains(own)).map(|own| format!("‹{own}›")).collect();
        let (owners, own) = (list_names(owners(option).map(Family::name)), own.join(", "));
        Err(error.help(format!("it is for {owners}; this family's own options are {own}")).misuse())
    }

    /// Also refuses the options that are for another file format of the family. `file` names the model.
    pub fn check_model(&self, kind: ModelKind, file: &str) -> Result<()> {
        self.check_family(kind.family)?;
        let for_plingua =
            [("dialect", true), ("parameters", kind.family != Family::Pdp), ("seed", !self.simulates)];
        match for_plingua.into_iter().find(|&(option, is_only)| is_only && self.has(option)) {
            Some((option, _)) if !kind.is_plingua => {
                Err(Failure::usage(format!("‹{option}› applies here only to P-Lingua, which {file} is not")))
            }
            _ => Ok(()),
        }
    }
}
