//! The final configurations that `explore` finds, and their table.

use std::collections::{BTreeMap, HashMap};

use super::rows::total;
use super::{Columns, LoadedProgram, damaged};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::Program;
use crate::emit::spiking::{Interface, REPRESENTATIVES_FILE};
use crate::results::{Kind, Table, Value, heading};

/// The neurons that hold spikes, in order, each with its count. Neurons are numbered as in the tables.
pub type Configuration = Box<[(u32, u64)]>;

/// The computations that halt in one configuration.
#[derive(Clone, Copy)]
pub struct HaltingPaths {
    /// The earliest step at which one of them halts.
    pub step: u32,
    pub computations: u64,
}

pub fn too_many_computations(step: u32) -> Failure {
    Diagnostic::error(format!("overflow at step {step}: more than {} computations have halted", u64::MAX))
        .help(format!("stop sooner, with ‹steps {}›", step.saturating_sub(1)))
        .into()
}

/// For each neuron of the model, its representative in the tables, where equivalent neurons are merged.
pub fn representatives(program: &Program, loaded: &LoadedProgram) -> Result<Vec<u32>> {
    let own = || (0..loaded.tables.neurons).collect();
    let representatives: Vec<u32> =
        program.data.get(REPRESENTATIVES_FILE).map_or_else(own, |bytes| bytemuck::pod_collect_to_vec(bytes));
    let is_sound = representatives.len() == loaded.interface.names.count() as usize;
    if is_sound && representatives.iter().all(|&representative| representative < loaded.tables.neurons) {
        Ok(representatives)
    } else {
        Err(damaged())
    }
}

/// Writes a row for each halting configuration, sorted by the counts. Configurations that agree in the selected
/// columns share a row. With no selection, the columns are the neurons that hold spikes in any configuration.
pub fn write(
    table: &mut dyn Table,
    finals: &HashMap<Configuration, HaltingPaths>,
    interface: &Interface,
    representatives: &[u32],
    columns: &Columns,
) -> Result<()> {
    let shown: Vec<(usize, String)> = if columns.lists_neurons {
        let mut holds = vec![false; representatives.len()];
        finals.keys().flatten().for_each(|&(neuron, _)| holds[neuron as usize] = true);
        let neurons = (0..representatives.len()).filter(|&neuron| holds[representatives[neuron] as usize]);
        neurons.map(|neuron| (neuron, interface.names.of(neuron as u32).into_owned())).collect()
    } else {
        columns.selected.iter().cloned().enumerate().collect()
    };
    // Keyed by the cells that are not 0, so that a wide table is never held whole.
    let mut rows: BTreeMap<Vec<(std::cmp::Reverse<usize>, u64)>, HaltingPaths> = BTreeMap::new();
    for (counts, reached) in finals {
        let count = |slot: usize| {
            let place =
                counts.binary_search_by_key(&representatives[columns.watched[slot] as usize], |held| held.0);
            place.map_or(0, |place| counts[place].1)
        };
        let mut cells = Vec::new();
        for (place, (column, _)) in shown.iter().enumerate() {
            let value = total(columns, *column, count)?;
            cells.extend((value > 0).then_some((std::cmp::Reverse(place), value)));
        }
        let row = rows.entry(cells).or_insert(HaltingPaths { computations: 0, ..*reached });
        *row = HaltingPaths {
            step: row.step.min(reached.step),
            computations: row.computations + reached.computations,
        };
    }

    let name = |name: &str| if name == "computations" { format!("{name}_") } else { heading(name) };
    let own = [("step".to_owned(), Kind::Index), ("computations".to_owned(), Kind::Count)];
    table.columns(
        &own.into_iter().chain(shown.iter().map(|shown| (name(&shown.1), Kind::Count))).collect::<Vec<_>>(),
    )?;
    rows.into_iter().try_for_each(|(cells, reached)| {
        let mut row = vec![Value::Whole(0); 2 + shown.len()];
        (row[0], row[1]) = (Value::Whole(reached.step.into()), Value::Whole(reached.computations));
        cells.into_iter().for_each(|(place, value)| row[2 + place.0] = Value::Whole(value));
        table.row(&row)
    })
}
