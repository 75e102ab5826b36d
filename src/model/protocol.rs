//! The changes that a user makes to a model while it runs, such as doses.

use serde::{Deserialize, Serialize};

/// One `at` option, for a model of any family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The times or steps at which the change is made, in ascending order.
    pub when: Vec<f64>,
    /// `NAME=FORMULA`, as it was typed.
    pub assignment: String,
}

impl Change {
    /// The assignment without spaces, by which two changes are compared.
    pub fn key(&self) -> String {
        self.assignment.split_whitespace().collect()
    }

    /// The name that is assigned to, without spaces or quotes.
    pub fn target(&self) -> String {
        self.key().split('=').next().unwrap_or_default().replace('"', "")
    }
}
