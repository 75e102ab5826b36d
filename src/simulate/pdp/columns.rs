//! The columns that the device adds up: one for each selected pattern and, in a table of all objects, one for each place.

use crate::diagnostic::{Failure, Result};
use crate::emit::pdp::Interface;
use crate::results::objects::Pattern;

const MAX_CELLS: usize = 1 << 29;
const MOST_CELLS_PER_THREAD: u32 = 8;

pub struct Columns {
    /// The first cell of each column, and the end.
    pub starts: Vec<u32>,
    /// The words of a run's state that the columns add up.
    pub cells: Vec<u32>,
}

/// Refuses a pattern that names what the model lacks.
pub fn check(pattern: &Pattern, interface: &Interface) -> Result<()> {
    let regions = [&interface.membranes[..], &interface.environments].concat();
    pattern.check(&interface.objects, &regions, &interface.environments)
}

impl Columns {
    pub fn new(patterns: &[Pattern], lists_objects: bool, interface: &Interface) -> Result<Self> {
        let environments = 0..interface.environments.len();
        let cell = |environment: usize, word: u32| (environment * interface.state_words()) as u32 + word;
        let mut columns = Self { starts: vec![0], cells: Vec::new() };
        for pattern in patterns {
            let places: Vec<_> = interface
                .places
                .iter()
                .filter(|place| pattern.has_object(&interface.objects[place[1] as usize]))
                .collect();
            for environment in
                environments.clone().filter(|&at| pattern.has_environment(&interface.environments[at]))
            {
                let here = places
                    .iter()
                    .filter(|place| pattern.has_membrane(interface.label(environment, place[0])));
                columns.cells.extend(here.map(|place| cell(environment, place[2])));
            }
            if columns.cells.len() > MAX_CELLS {
                return Err(Failure::new("‹select›: the columns add up more than the limit of 2^29 counts"));
            }
            columns.starts.push(columns.cells.len() as u32);
        }
        for environment in environments.filter(|_| lists_objects) {
            for place in &interface.places {
                columns.cells.push(cell(environment, place[2]));
                columns.starts.push(columns.cells.len() as u32);
            }
        }
        Ok(columns)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether any column is so long that a whole warp should add it up.
    pub fn are_long(&self) -> bool {
        self.starts.windows(2).any(|pair| pair[1] - pair[0] > MOST_CELLS_PER_THREAD)
    }
}
