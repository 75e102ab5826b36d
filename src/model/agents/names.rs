//! Names for the values of agents' whole-number variables, such as the types of cells.

use super::Variable;

/// The names of some values of one variable. No value and no name occurs twice.
#[derive(Clone, Debug)]
pub struct ValueNames {
    pub agent: String,
    pub variable: String,
    pub names: Vec<(i128, String)>,
}

impl ValueNames {
    /// The most names of one variable.
    pub const LIMIT: usize = 1000;

    /// The variable as formulas write it: `cell.type`.
    pub fn selector(&self) -> String {
        format!("{}.{}", self.agent, self.variable)
    }

    /// Whether `selector` is this variable, of all agents of the type or of those in one state.
    pub fn is_selected_by(&self, selector: &str) -> bool {
        selector.split_once('.').is_some_and(|(owner, variable)| {
            variable == self.variable && owner.split('@').next() == Some(&self.agent)
        })
    }

    pub fn name_of(&self, value: i128) -> Option<&str> {
        self.names.iter().find(|named| named.0 == value).map(|named| &named.1[..])
    }

    pub fn value_of(&self, name: &str) -> Option<i128> {
        self.names.iter().find(|named| named.1 == name).map(|named| named.0)
    }
}

impl Variable {
    pub fn can_have_names(&self) -> bool {
        self.is_number() && !self.kind.scalar.is_real()
    }
}
