//! What the host must know to run a PDP program.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Span;

/// The file that holds the tables when they are too large to compile.
pub const DATA_FILE: &str = "tables.bin";
/// Up to this size, several runs fit together in a GPU block's shared memory.
pub const SMALL_RUN_BYTES: usize = 24 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub environments: Vec<String>,
    /// The label of each region from 1 on.
    pub membranes: Vec<String>,
    pub objects: Vec<String>,
    /// The region, the object and the word of the state of each place, in the order of the table.
    pub places: Vec<[u32; 3]>,
    pub inputs: Vec<(String, f64)>,
    /// The inputs that determine the model's structure. Another value for one of them needs a new program.
    #[serde(skip)]
    pub shaping: Vec<String>,
    /// The inputs that no probability depends on. A folder does not keep this.
    #[serde(skip)]
    pub initial_inputs: Vec<String>,
    pub steps: Option<u64>,
    pub sizes: Sizes,
    /// By block: the position and text of its first rule, for the blocks that a fault can name.
    pub rules: BTreeMap<u32, (Span, String)>,
    /// Whether generating the program already warned about blocks whose probabilities do not total 1.
    pub is_scaled: bool,
    /// No block has a choice of rules, competes for objects, or disagrees on a charge. A folder does not keep this.
    #[serde(skip)]
    pub is_deterministic: bool,
}

/// The constants of `model.cu` from which the host works out memory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sizes {
    /// The most blocks of one environment.
    pub slots: usize,
    pub slot_bytes: usize,
    /// The most blocks of one environment that compete for an object.
    #[serde(rename = "rivals")]
    pub competitors: usize,
    pub sums: usize,
    pub arrivals: usize,
}

impl Interface {
    pub fn state_words(&self) -> usize {
        self.places.len() + self.membranes.len() + 1
    }

    /// The sizes in bytes of `Sums`, `State`, `Lists` and `Applications` in `dcba/environment.cuh`.
    pub fn parts(&self) -> [usize; 4] {
        let sizes = &self.sizes;
        [
            4 * (sizes.sums + self.membranes.len() + 2),
            8 * self.state_words(),
            sizes.slot_bytes * (sizes.slots + 2 * sizes.competitors + 3),
            8 * (sizes.slots + sizes.competitors + 2),
        ]
        .map(|bytes| bytes.next_multiple_of(16))
    }

    /// All the memory of a run in the layout `run`.
    pub fn run_bytes(&self) -> usize {
        let [state, inbox] =
            [self.state_words(), self.sizes.arrivals].map(|words| 8 * self.environments.len() * words);
        let [sums, _, lists, amounts] = self.parts();
        state.next_multiple_of(16) + (inbox + 8).next_multiple_of(16) + sums + lists + amounts
    }

    /// The label of a region. Region 0 has the label of its environment.
    pub fn label(&self, environment: usize, region: u32) -> &str {
        region
            .checked_sub(1)
            .map_or(&self.environments[environment], |membrane| &self.membranes[membrane as usize])
    }
}
