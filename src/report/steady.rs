//! What is recorded of a table of steady states, in which a parameter set may have several rows.

/// The columns that end such a table.
pub const VERDICT_COLUMNS: [&str; 2] = ["residual", "stable"];
/// The most series that get a diagram.
pub const MAX_DIAGRAMS: usize = 64;
/// With more numbers than this, every other set is dropped.
const MAX_NUMBERS: usize = 1 << 19;

#[derive(Clone, PartialEq)]
pub struct SteadyState {
    pub values: Vec<f64>,
    pub is_stable: bool,
}

#[derive(Clone)]
pub struct SetStates {
    pub swept: Vec<f64>,
    /// Empty if the set has failed.
    pub states: Vec<SteadyState>,
}

#[derive(Clone, Default)]
pub struct SteadyRecord {
    /// Every `1 << halvings`-th set.
    pub sets: Vec<SetStates>,
    pub seen: u64,
    /// Whether any set has more than one state.
    pub has_several: bool,
    halvings: u32,
    latest: Vec<f64>,
    numbers: usize,
}

impl SteadyRecord {
    pub fn add(&mut self, swept: &[f64], values: &[f64], stable: f64) {
        if self.seen == 0 || self.latest != swept {
            if self.numbers > MAX_NUMBERS {
                self.sets = std::mem::take(&mut self.sets).into_iter().step_by(2).collect();
                (self.halvings, self.numbers) = (self.halvings + 1, self.numbers / 2);
            }
            (self.latest, self.seen) = (swept.to_vec(), self.seen + 1);
            if (self.seen - 1).is_multiple_of(1 << self.halvings) {
                self.sets.push(SetStates { swept: swept.to_vec(), states: Vec::new() });
                self.numbers += swept.len();
            }
        }
        let state = SteadyState {
            values: values[..values.len().min(MAX_DIAGRAMS)].to_vec(),
            is_stable: stable == 1.0,
        };
        let set = self.sets.last_mut().filter(|set| set.swept == swept && !stable.is_nan());
        if let Some(set) = set.filter(|set| !set.states.contains(&state)) {
            self.numbers += state.values.len();
            self.has_several |= !set.states.is_empty();
            set.states.push(state);
        }
    }
}
