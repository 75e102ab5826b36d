//! The columns that a selection names in a spiking system.

use super::NONE;
use crate::diagnostic::{Diagnostic, Result, list_names};
use crate::emit::spiking::Interface;
use crate::results::objects::Pattern;

/// Each column adds up some of the watched neurons.
pub struct Columns {
    pub selected: Vec<String>,
    /// Whether each neuron has a column, after those that were selected.
    pub lists_neurons: bool,
    /// The neurons that any column uses. A neuron's index in this list is its slot.
    pub watched: Vec<u32>,
    /// Where each column's range of `slots` starts, and where the last ends.
    pub starts: Vec<u32>,
    pub slots: Vec<u32>,
}

impl Columns {
    pub fn select(interface: &Interface, selection: &[String], lists_neurons: bool) -> Result<Self> {
        let neurons = interface.names.count();
        let mut columns = Self {
            selected: selection.to_vec(),
            lists_neurons,
            watched: Vec::new(),
            starts: vec![0],
            slots: Vec::new(),
        };
        let (mut places, regular) = (vec![NONE; neurons as usize], interface.regular());
        let mut add = |column: &[u32]| {
            for &neuron in column {
                let place = &mut places[neuron as usize];
                if *place == NONE {
                    *place = columns.watched.len() as u32;
                    columns.watched.push(neuron);
                }
                columns.slots.push(*place);
            }
            columns.starts.push(columns.slots.len() as u32);
        };
        for text in selection {
            add(&neurons_of(interface, &regular, text)?);
        }
        (0..neurons).filter(|_| lists_neurons).for_each(|neuron| add(&[neuron]));
        Ok(columns)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The slots that a column adds up.
    pub fn parts(&self, column: usize) -> &[u32] {
        &self.slots[self.starts[column] as usize..self.starts[column + 1] as usize]
    }

    /// Each neuron's slot, or [`NONE`].
    pub fn places(&self, neurons: u64) -> Vec<u32> {
        let mut places = vec![NONE; neurons as usize];
        (0..).zip(&self.watched).for_each(|(place, &neuron)| places[neuron as usize] = place);
        places
    }
}

/// The neurons that one selector names: an id, or a pattern with `*` or a range for an index, either of them perhaps after
/// `a@`; or `a` for all regular neurons.
fn neurons_of(interface: &Interface, regular: &[bool], text: &str) -> Result<Vec<u32>> {
    let (names, id) = (&interface.names, text.strip_prefix("a@").unwrap_or(text));
    if let Some(neuron) = names.find(text).or_else(|| names.find(id)) {
        return Ok(vec![neuron]);
    }
    let pattern =
        Pattern::parse(id).ok().filter(|_| (id.contains('*') || id.contains("..")) && !id.contains('@'));
    let is_named = |&neuron: &u32| match &pattern {
        _ if text == "a" || id == "*" => regular[neuron as usize],
        Some(pattern) => pattern.has_object(&names.of(neuron)),
        None => false,
    };
    let found: Vec<_> = (0..names.count()).filter(is_named).collect();
    if found.is_empty() {
        let known = list_names(names.all());
        let error =
            Diagnostic::error(format!("‹select›: the system has no neuron `{id}`")).suggest(id, names.all());
        return Err(error.help(format!("it has {known}; `*` stands for any one index")).misuse());
    }
    Ok(found)
}
