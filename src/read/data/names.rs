//! What the names of a model mean as headings of a table of measurements.

use super::started;
use crate::model::expr::Var;
use crate::model::reactions::{Law, Network};
use crate::read::estimated::is_constant;

#[derive(Default)]
pub struct ModelNames {
    /// The values that the model is given, and that do not change in a run.
    pub constants: Vec<String>,
    /// The other values of a reaction network. Other families have none here, and no initial values such as `S(0)`.
    computed: Option<Vec<String>>,
}

impl ModelNames {
    pub fn of_constants(constants: Vec<String>) -> Self {
        Self { constants, computed: None }
    }

    pub fn of_network(network: &Network) -> Self {
        let (mut constants, mut computed) = (Vec::new(), Vec::new());
        for var in network.vars() {
            let is_given = is_constant(network, var) || is_fixed_species(network, var);
            if is_given { &mut constants } else { &mut computed }.push(network[var].name.clone());
        }
        Self { constants, computed: Some(computed) }
    }

    pub(super) fn is_condition(&self, heading: &str) -> bool {
        self.constants.iter().any(|name| name == heading)
            || self.computed.is_some() && started(heading).is_some()
    }

    pub(super) fn is_computed(&self, heading: &str) -> bool {
        self.computed.iter().flatten().any(|name| name == heading)
    }
}

/// Whether `var` is the amount or concentration of a species that nothing changes, as a ligand in excess.
fn is_fixed_species(network: &Network, var: Var) -> bool {
    network.species_of(var).is_some_and(|species| {
        let (own, amount) = ([species.amount, species.concentration], &network[species.amount]);
        let mut assignments = network.events.iter().flat_map(|event| &event.assignments);
        (species.boundary || amount.constant)
            && matches!(amount.law, Law::Held)
            && (var == species.amount || is_constant(network, species.compartment))
            && (amount.constant || network.algebraic_rules.is_empty())
            && assignments.all(|assignment| !own.contains(&assignment.target))
    })
}
