//! Gives a run's steps to the recorder, and applies the changes that it works out.

use super::columns::Column;
use super::host::Host;
use super::reduce::{Reduced, Values};
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::recorder::agent_term;
use crate::model::agents::{Row, Scalar};
use crate::model::step_formulas::{OverAgents, Sampled, Symbol};
use crate::simulate::part::Part;
use crate::simulate::random::mix;
use crate::simulate::recorder::{Feed, Recording};

pub struct Recorded {
    pub recording: Recording,
    /// For each selector, its column, unless it is a statistic of a formula over agents.
    pub columns: Vec<Option<Column>>,
}

impl Recorded {
    /// The first step after `done` at which the device must pause, as the recorder needs more of it than its counts.
    pub fn next_pause(&self, done: u64) -> u64 {
        let recording = &self.recording;
        let reads_agents =
            self.columns.iter().any(|column| matches!(column, None | Some(Column::Over { .. })));
        let must_look = reads_agents || recording.formulas.stop.is_some();
        recording.next_change(done + 1).min(if must_look {
            recording.next_sample(done + 1)
        } else {
            u64::MAX
        })
    }

    /// Takes a step whose population counts are `counts`. Returns whether the run goes on.
    pub fn take(
        &self,
        feed: &mut Feed,
        host: &mut Host,
        (step, counts): (u64, &[u64]),
        part: &mut Part,
    ) -> Result<bool> {
        let (recording, mut counts) = (&self.recording, counts.to_vec());
        for index in recording.changes_at(step) {
            let before = self.sample(feed, host, step, &counts)?;
            let after = feed.change(step, index, &before, part)?;
            if feed.recorder.have_all_ended() {
                return Ok(false);
            }
            let change = &recording.formulas.changes[index];
            if let Symbol::Selector(target) = change.target
                && let Some(column) = &self.columns[target]
            {
                let seed = mix(feed.recorder.seed_of_change(step, index), host.device_state.seed);
                assign(host, column, [before[target], after[target]], seed)?.map_err(|problem| {
                    Diagnostic::error(format!("at step {step}, `{}` cannot be made: {problem}", change.text))
                })?;
                counts = host.device_state.counts();
            }
        }
        let halts = host.has_ended(step);
        if halts || recording.next_sample(step) == step {
            let words = self.sample(feed, host, step, &counts)?;
            feed.push(step, &words, halts, part)?;
        }
        Ok(!feed.recorder.have_all_ended())
    }

    fn sample(&self, feed: &mut Feed, host: &Host, step: u64, counts: &[u64]) -> Result<Vec<u64>> {
        let mut words = Vec::new();
        for (selector, column) in self.recording.formulas.selectors.iter().zip(&self.columns) {
            let value = match (column, &selector.over_agents) {
                (Some(column), _) => column.value(&host.device_state, counts)?,
                (None, Some(over)) => over_agents(over, feed, host, step, &words)?,
                (None, None) => unreachable!("a selector is a column or a statistic over agents"),
            };
            words.push(if selector.sampled == Sampled::Count { value as u64 } else { value.to_bits() });
        }
        Ok(words)
    }
}

/// `earlier` holds the values of the selectors before this one.
fn over_agents(over: &OverAgents, feed: &mut Feed, host: &Host, step: u64, earlier: &[u64]) -> Result<f64> {
    let lists =
        || over.lists.iter().map(|&list| host.device_state.control.lists[list]).filter(|list| list.count > 0);
    let mut reduce = |is_condition: bool| {
        let term = agent_term(earlier.len(), is_condition);
        let of_list = |list: super::abi::List| {
            let first = feed.evaluate_agents(step, earlier, term, (list.buffer, list.count))?;
            host.device_state
                .reduce_values(Values { first, stride: 8, count: list.count, scalar: Scalar::F64 }, 0)
        };
        lists().map(of_list).collect::<Result<Vec<Reduced>>>()
    };
    let agents = match over.condition {
        Some(_) => reduce(true)?.iter().map(|list| list.sum.real() as u64).sum(),
        None => lists().map(|list| list.count).sum(),
    };
    match over.value {
        Some(_) if agents > 0 => Ok(over.statistic.of(&reduce(false)?, agents)),
        Some(_) => Ok(over.statistic.of(&[], 0)),
        None => Ok(agents as f64),
    }
}

/// Gives a count or a constant its new word, or says why that cannot be done.
fn assign(host: &mut Host, column: &Column, [old, new]: [u64; 2], seed: u64) -> Result<Result<(), String>> {
    match column {
        Column::Count(_) if new > old => Ok(Err(format!(
            "it would raise the count from {old} to {}, and agents can only be removed",
            number(new as f64)
        ))),
        Column::Count(lists) => cull(host, lists, [old, new], seed).map(Ok),
        &Column::Constant { number, part } => {
            let scalar = host.device_state.model.constants[number].kind.scalar;
            let mut bytes = host.device_state.constants[number].clone();
            match scalar.put(f64::from_bits(new), &mut bytes[part * scalar.bytes()..]) {
                Ok(()) => host.set_constant(number, bytes, false).map(Ok),
                problem => Ok(problem),
            }
        }
        Column::Over { .. } => unreachable!("a statistic is refused as a target"),
    }
}

/// Keeps `staying` of the `unvisited` agents of some lists, in their order. Every choice of them is equally likely.
fn cull(host: &mut Host, lists: &[usize], [mut unvisited, mut staying]: [u64; 2], seed: u64) -> Result<()> {
    let device_state = &mut host.device_state;
    for &list in lists {
        let (rows, mut kept) = (device_state.download(list)?, Vec::new());
        for row in rows.chunks(Row::of(&device_state.agent(list).variables).bytes) {
            if (u128::from(mix(seed, unvisited)) * u128::from(unvisited)) >> 64 < staying.into() {
                kept.extend(row);
                staying -= 1;
            }
            unvisited -= 1;
        }
        device_state.control.lists[list].count = 0;
        device_state.append(list, &kept)?;
    }
    device_state.push()
}
