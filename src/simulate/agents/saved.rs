//! A run's agents as the record of a saved state.
//!
//! A record has whether the model has ended the run, the iteration, the next ids and the skips of [`Progress`]. The rows of
//! each list follow, then each constant and each list of messages. Each is its length in bytes, and then those bytes.

use serde_json::{Value, json};

use crate::diagnostic::Failure;
use crate::model::agents::{AgentModel, Partition, Progress, Record, Row, State, Variable};

pub struct SavedRun {
    pub state: State,
    pub has_ended: bool,
}

/// All that the meaning of a record depends on.
pub fn describe(model: &AgentModel) -> Value {
    let variables =
        |all: &[Variable]| Vec::from_iter(all.iter().map(|one| json!([one.name, one.kind, one.elements()])));
    let agents =
        model.agents.iter().map(|agent| json!([agent.name, agent.states, variables(&agent.variables)]));
    let messages = model.messages.iter().map(|message| json!([message.name, variables(&message.variables)]));
    json!({
        "agents": Vec::from_iter(agents),
        "constants": variables(&model.constants),
        "messages": Vec::from_iter(messages),
        "functions": Vec::from_iter(model.functions.iter().map(|function| &function.name)),
    })
}

pub fn misfit() -> Failure {
    Failure::new("‹state› was saved from a model with other agents, variables, constants or capacities")
}

impl SavedRun {
    pub fn words(&self) -> Vec<u64> {
        let State { lists, constants, progress } = &self.state;
        let Progress { iteration, next_ids, skips, cells, .. } =
            progress.as_ref().expect("a run has progress");
        let mut words = [&[self.has_ended.into(), *iteration][..], next_ids, skips].concat();
        for bytes in lists.iter().chain(constants).chain(cells) {
            words.push(bytes.len() as u64);
            let start = words.len();
            words.resize(start + bytes.len().div_ceil(8), 0);
            bytemuck::cast_slice_mut(&mut words[start..])[..bytes.len()].copy_from_slice(bytes);
        }
        words
    }

    /// None if the record does not fit the model, as when a list has become too short for it.
    pub fn read(mut words: &[u64], model: &AgentModel, seed: u64) -> Option<Self> {
        let mut take = |count: usize| words.split_off(..count);
        let &[has_ended, iteration] = take(2)? else { return None };
        let (next_ids, skips) =
            (take(model.agents.len())?.to_vec(), take(model.functions.len() + 1)?.to_vec());
        let mut bytes = |fits: &dyn Fn(usize) -> bool| {
            let length = Some(take(1)?[0] as usize).filter(|&length| fits(length))?;
            Some(bytemuck::cast_slice::<u64, u8>(take(length.div_ceil(8))?)[..length].to_vec())
        };
        let (mut lists, mut constants, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        for agent in model.lists().map(|list| &model.agents[list.agent]) {
            let row = Row::of(&agent.variables).bytes;
            lists.push(bytes(&|length| {
                length.is_multiple_of(row) && length <= row * agent.capacity as usize
            })?);
        }
        for constant in &model.constants {
            constants.push(bytes(&|length| length == constant.bytes())?);
        }
        for message in &model.messages {
            let kept =
                if matches!(message.partition, Partition::Discrete { .. }) { message.capacity } else { 0 };
            cells.push(bytes(&|length| length == kept as usize * Record::of(&message.variables).bytes)?);
        }
        let progress = Some(Progress { iteration, seed, next_ids, skips, cells });
        words
            .is_empty()
            .then_some(Self { state: State { lists, constants, progress }, has_ended: has_ended != 0 })
    }
}
