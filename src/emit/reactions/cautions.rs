//! Warns where a table could mislead: it leaves out state variables, shows a concentration
//! where the user has given an amount, or comes from a solver that is tuned to other values.

use serde::{Deserialize, Serialize};

use super::quantities::varied;
use crate::diagnostic::{Diagnostic, list_names};
use crate::model::expr::Var;
use crate::model::reactions::{Law, Network, Role};

/// The facts about the model that these warnings need. They are stored with the program, because columns are
/// chosen only when it is run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cautions {
    /// Parameters, compartments and stoichiometries that have rate rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    integrated: Vec<String>,
    /// Species whose amount the user gives, in compartments that may not start at size 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    given_amounts: Vec<String>,
    /// The inputs whose default values the ODE solver is tuned to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tuned_inputs: Vec<String>,
}

impl Cautions {
    /// `set` holds the values of the `set` option, which are already applied to `network`.
    pub(super) fn of(network: &Network, set: &[(String, f64)], inputs: &[Var], tuned: &[Var]) -> Self {
        let name = |var: Var| network[var].name.clone();
        let is_integrated = |&var: &Var| {
            matches!(network[var].law, Law::Rate(_))
                && !matches!(network[var].role, Role::Amount | Role::Concentration)
        };
        let given = set.iter().filter_map(|(name, _)| network.find(name)).chain(inputs.iter().copied());
        let changed =
            network.scheduled_events().iter().flat_map(|event| &event.assignments).map(|a| a.target);
        let mut species: Vec<_> = given
            .chain(changed)
            .filter_map(|var| network.species_of(var).filter(|species| species.amount == var))
            .collect();
        if !species.is_empty() {
            let (sizes, varied) = (network.initial_values(), varied(network, inputs));
            species.retain(|species| sizes[species.compartment.0] != 1.0 || varied[species.compartment.0]);
        }
        Self {
            integrated: network.vars().filter(is_integrated).map(name).collect(),
            given_amounts: species.iter().map(|species| name(species.amount)).collect(),
            tuned_inputs: tuned.iter().copied().map(name).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The warning for default columns that leave out state variables.
    pub(crate) fn omitted_states(&self, columns: &[String]) -> Option<Diagnostic> {
        let omitted: Vec<_> = self.integrated.iter().filter(|name| !columns.contains(name)).collect();
        let first = omitted.first()?;
        let message = format!("the table leaves out what rate rules change: {}", list_names(&omitted));
        let help = format!("by default it shows species alone; name the columns, as in ‹select {first}›");
        Some(Diagnostic::warning(message).help(help))
    }

    /// The warning for an input that takes `values` far from the default to which the solver is tuned.
    pub(crate) fn far_from_tuning<I: Iterator<Item = f64>>(
        &self,
        (name, default): &(String, f64),
        values: impl FnOnce() -> I,
    ) -> Option<Diagnostic> {
        const MAX_RATIO: f64 = 1e3;
        let is_far =
            |value: &f64| value.abs() > MAX_RATIO * default.abs() || MAX_RATIO * value.abs() < default.abs();
        let far = self.tuned_inputs.contains(name).then(values)?.find(is_far)?;
        let message = format!(
            "the results for `{name}` = {far:e} may be inaccurate, as tolerances or fast reactions are scaled for {default:e}"
        );
        let help = format!("run such values apart, from the model's file, with ‹set {name}={far:e}›");
        Some(Diagnostic::warning(message).help(help))
    }

    /// The warning for amounts that the user gave but that `columns` show only as concentrations. Each item
    /// of `given` is an option and a name.
    pub(crate) fn amounts_shown_as_concentrations<'a>(
        &self,
        given: impl Iterator<Item = (&'a str, &'a String)>,
        columns: &[String],
    ) -> Option<Diagnostic> {
        let misleads = |&(_, name): &(&str, &String)| {
            self.given_amounts.contains(name)
                && columns.contains(&format!("[{name}]"))
                && !columns.contains(name)
        };
        let (options, names): (Vec<_>, Vec<_>) = given.filter(misleads).unzip();
        let (option, first) = (options.first()?, names.first()?);
        let shown = list_names(names.iter().map(|name| format!("[{name}]")));
        let message = format!(
            "{option} gives the amount of {}, but the table shows the concentration {shown}",
            list_names(&names)
        );
        let help =
            format!("write `[{first}]` to give a concentration, or use ‹select {first}› to see the amount");
        Some(Diagnostic::warning(message).help(help))
    }
}
