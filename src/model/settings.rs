//! What the user chooses about how a model is read.

use serde::{Deserialize, Serialize};

use super::measures::Formulas;
use super::protocol::Change;
use crate::keyword::{EnumMessage, VariantArray};

/// A dialect of P-Lingua.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// The dialect of pLinguaCore and MeCoSim
    #[strum(serialize = "pl4", serialize = "4", serialize = "plinguacore")]
    Pl4,
    /// The dialect of the C++ rewrite
    #[strum(serialize = "pl5", serialize = "5")]
    Pl5,
}

/// The values and choices that a reader is given besides the model's text.
#[derive(Clone, Default)]
pub struct Settings {
    pub dialect: Option<Dialect>,
    /// Values of parameters that the model must have.
    pub set: Vec<(String, f64)>,
    /// Changes during a run, which become events of a reaction network.
    pub at: Vec<Change>,
    pub formulas: Formulas,
    /// The names to which a saved state gives values. A name that only the saving job's formulas read is kept too,
    /// although the model lacks it.
    pub inherited: Vec<String>,
    /// Values from a table, of which the model must use at least one.
    pub parameters: Vec<(String, f64)>,
    /// Parameters that stay variables of formulas, each with a value, or None to keep the model's.
    pub inputs: Vec<(String, Option<f64>)>,
    /// The seed of P-Lingua's `random()`.
    pub seed: u64,
    /// Whether slightly invalid SBML or XMML is refused.
    pub strict: bool,
}

impl Settings {
    /// Whether `name` is given a value, or is an input.
    pub fn gives(&self, name: &str) -> bool {
        self.set.iter().any(|set| set.0 == name) || self.inputs.iter().any(|input| input.0 == name)
    }
}

impl std::fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Dialect::Pl4 { "PL4" } else { "PL5" })
    }
}
