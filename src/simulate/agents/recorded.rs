//! Gives the steps of a batch's runs to the recorder, and applies the changes that it works out.

use super::columns::Column;
use super::host::Host;
use super::reduce::Reduced;
use super::run::Run;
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

    /// Takes a step of the runs that are going, and makes its changes. The feed then knows which of them have ended.
    pub fn take(&self, feed: &mut Feed, runs: &mut [Run], step: u64, part: &mut Part) -> Result<()> {
        let (recording, width) = (&self.recording, self.columns.len());
        for index in recording.changes_at(step) {
            let before = self.sample(feed, runs, step)?;
            let after = feed.change(step, index, &before, part)?;
            let change = &recording.formulas.changes[index];
            let Symbol::Selector(target) = change.target else { continue };
            let Some(column) = &self.columns[target] else { continue };
            let seed = feed.recorder.seed_of_change(step, index);
            for (at, run) in runs.iter_mut().enumerate().filter(|(at, _)| !feed.has_ended(*at)) {
                run.attempt(|run| {
                    let words = [before[at * width + target], after[at * width + target]];
                    let seed = mix(seed, run.host.device_state.seed);
                    assign(&mut run.host, column, words, seed)?.map_err(|problem| {
                        Diagnostic::error(format!(
                            "at step {step}, `{}` cannot be made: {problem}",
                            change.text
                        ))
                    })?;
                    run.counts = run.host.device_state.counts();
                    Ok(())
                });
            }
        }
        let (mut is_due, done) = (recording.next_sample(step) == step, step - recording.first_step);
        for (at, _) in runs.iter().enumerate().filter(|(_, run)| run.is_going && run.host.has_ended(done)) {
            feed.halt(at, step);
            is_due = true;
        }
        if is_due && runs.iter().enumerate().any(|(at, run)| run.is_going && !feed.has_ended(at)) {
            let words = self.sample(feed, runs, step)?;
            feed.push(step, &words, false, part)?;
        }
        Ok(())
    }

    /// The selectors' values, as `[run][selector]`. They are 0 in the runs that are not going.
    fn sample(&self, feed: &mut Feed, runs: &[Run], step: u64) -> Result<Vec<u64>> {
        let width = self.columns.len();
        let mut words = vec![0; runs.len() * width];
        for (number, (selector, column)) in
            self.recording.formulas.selectors.iter().zip(&self.columns).enumerate()
        {
            let of_run = |column: &Column, run: &Run| match run.is_going {
                true => column.value(&run.host.device_state, &run.counts),
                false => Ok(0.0),
            };
            let values = match (column, &selector.over_agents) {
                (Some(column), _) => runs.iter().map(|run| of_run(column, run)).collect::<Result<_>>()?,
                (None, Some(over)) => over_agents((number, over), feed, runs, step, &words)?,
                (None, None) => unreachable!("a selector is a column or a statistic over agents"),
            };
            for (own, value) in words.chunks_mut(width).zip(values) {
                own[number] = if selector.sampled == Sampled::Count { value as u64 } else { value.to_bits() };
            }
        }
        Ok(words)
    }
}

/// The value in each run of the selector `number`. `words` has those of the selectors before it.
fn over_agents(
    (number, over): (usize, &OverAgents),
    feed: &mut Feed,
    runs: &[Run],
    step: u64,
    words: &[u64],
) -> Result<Vec<f64>> {
    let list_of = |run: &Run, list: usize| {
        let own = run.host.device_state.control.lists[list];
        [own.buffer, if run.is_going { own.count } else { 0 }]
    };
    // For each run, the reductions of its lists that have agents.
    let mut reduce = |is_condition: bool| {
        let mut reduced = vec![Vec::new(); runs.len()];
        for &list in &over.lists {
            let lists: Vec<_> = runs.iter().map(|run| list_of(run, list)).collect();
            let arrays = feed.evaluate_agents(step, words, agent_term(number, is_condition), &lists)?;
            let results = runs[0].host.device_state.memory.reduce(&arrays, 8, Scalar::F64, 0)?;
            reduced.iter_mut().zip(results).for_each(|(all, result)| all.extend(result));
        }
        Result::<Vec<Vec<Reduced>>>::Ok(reduced)
    };
    let agents: Vec<u64> = match over.condition {
        Some(_) => {
            reduce(true)?.iter().map(|all| all.iter().map(|list| list.sum.real() as u64).sum()).collect()
        }
        None => runs.iter().map(|run| over.lists.iter().map(|&list| list_of(run, list)[1]).sum()).collect(),
    };
    if over.value.is_none() {
        return Ok(agents.into_iter().map(|agents| agents as f64).collect());
    }
    let statistic =
        |(all, agents): (Vec<_>, u64)| over.statistic.of(if agents > 0 { &all } else { &[] }, agents);
    Ok(reduce(false)?.into_iter().zip(agents).map(statistic).collect())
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
    device_state.push();
    Ok(())
}
