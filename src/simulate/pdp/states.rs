//! The words of a saved PDP run. They are found by name, as another program may order its places otherwise.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::pdp::Interface;

/// A record has the same words for each environment: the count of each place, and then the charge of each region.
#[derive(Serialize, Deserialize)]
struct Words {
    environments: Vec<String>,
    membranes: Vec<String>,
    /// The region and the object of each place.
    places: Vec<(u32, String)>,
}

/// Describes the records that a program saves.
pub fn describe(interface: &Interface) -> Value {
    let mut places = vec![Default::default(); interface.places.len()];
    for &[region, object, word] in &interface.places {
        places[word as usize] = (region, interface.objects[object as usize].clone());
    }
    json!(Words {
        environments: interface.environments.clone(),
        membranes: interface.membranes.clone(),
        places
    })
}

pub struct SavedWords {
    saved: Words,
    /// For each saved word of an environment, the program's word, if it has one.
    targets: Vec<Option<usize>>,
    state_words: usize,
}

impl SavedWords {
    pub fn new(description: &Value, interface: &Interface) -> Result<Self> {
        let saved = Words::deserialize(description).map_err(|_| damaged())?;
        if (&saved.environments, &saved.membranes) != (&interface.environments, &interface.membranes) {
            return Err(Failure::new("‹state› was saved from a system with other environments or membranes"));
        }
        let name = |&[region, object, word]: &[u32; 3]| {
            ((region, &interface.objects[object as usize]), word as usize)
        };
        let words: HashMap<_, _> = interface.places.iter().map(name).collect();
        let places = saved.places.iter().map(|(region, object)| words.get(&(*region, object)).copied());
        let targets = places.chain((interface.places.len()..interface.state_words()).map(Some)).collect();
        Ok(Self { saved, targets, state_words: interface.state_words() })
    }

    /// Appends a run's state. Without a record it is empty.
    pub fn restore(&self, record: Option<&[u64]>, states: &mut Vec<u64>) -> Result<()> {
        const CHARGES: u64 = 3;
        let (start, environments) = (states.len(), self.saved.environments.len());
        states.resize(start + environments * self.state_words, 0);
        let Some(record) = record else { return Ok(()) };
        if record.len() != environments * self.targets.len() {
            return Err(damaged());
        }
        for (saved, state) in
            record.chunks(self.targets.len()).zip(states[start..].chunks_mut(self.state_words))
        {
            for (at, &word) in saved.iter().enumerate().filter(|word| *word.1 != 0) {
                match (self.targets[at], self.saved.places.get(at)) {
                    (_, None) if word >= CHARGES => return Err(damaged()),
                    (Some(target), _) => state[target] = word,
                    (None, place) => {
                        let object = place.map_or("", |place| &place.1);
                        let message =
                            format!("‹state› holds `{object}` where this system has no place for it");
                        return Err(Diagnostic::error(message)
                            .help("run the model and values that it was saved from")
                            .into());
                    }
                }
            }
        }
        Ok(())
    }
}

fn damaged() -> Failure {
    Failure::new("the records of ‹state› do not match its description")
}
