//! Takes a batch of runs through their steps with a recorder, which makes the table from the batch's samples.

use serde_json::{Value, json};

use super::batch::{Batch, Buffer};
use super::runs::{Outcome, Simulation};
use crate::diagnostic::{Failure, Result};
use crate::emit::spiking::Interface;
use crate::files::hash;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::recorder::{ModelMemory, Recorder};

/// Describes the records that a program saves. A state suits only a system with the same description.
pub fn describe_states(interface: &Interface) -> Value {
    let names = Vec::from_iter(interface.names.all().map(|name| name.into_owned()));
    json!({"neurons": names.len(), "outputs": interface.outputs.len(), "names": hash(&names)})
}

impl Simulation<'_> {
    pub(super) fn record_batch(
        &self,
        (batch, recorder): (&mut Batch, &mut Recorder),
        block: &Block,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<Outcome> {
        let (recording, runs) = (recorder.recording, block.runs.len());
        let memory = ModelMemory { active_steps: batch.address(Buffer::Steps), ..ModelMemory::default() };
        recorder.begin(block, &recording.starting_parameters(block, part), memory, part)?;
        if recording.saved.is_some() {
            let mut records = Vec::new();
            for run in block.runs.clone() {
                if let Some(missing) = recording.missing_state(block.sets.start, run, part) {
                    return Err(missing.into());
                }
                records.extend(recording.saved_record(block.sets.start, run, part).map(|record| record.0));
            }
            timed(&mut seconds.read, || batch.restore(&records, recording.first_step as u32))?;
        }
        let mut outcome = Outcome::new(self.loaded.interface);
        timed(&mut seconds.simulate, || self.take_ticks((batch, recorder), &mut outcome, part))?;
        timed(&mut seconds.simulate, || recorder.end())?;
        if let Some((run, step, fault)) = recorder.fault(0) {
            batch.failure = Some((run, step));
            return Err(Failure::from(fault));
        }
        timed(&mut seconds.write, || recorder.report(0, part))?;
        if recording.saves {
            recording.save((part.left.start, runs), &batch.save()?, &recorder.parameters()?, part)?;
        }

        let endings = Vec::from_iter((0..runs).map(|run| recorder.ending(run)));
        self.count_endings(batch, runs as u32, &|run| endings[run].has_stopped(), &mut outcome)?;
        let latest = endings.iter().map(|ending| ending.ended_at().unwrap_or(recording.last_step)).max();
        (outcome.runs, outcome.steps) = (runs as u64, latest.unwrap_or(0) as u32);
        Ok(outcome)
    }

    fn take_ticks(
        &self,
        (batch, recorder): (&mut Batch, &mut Recorder),
        outcome: &mut Outcome,
        part: &mut Part,
    ) -> Result<()> {
        let (request, recording) = (self.request, recorder.recording);
        let mut first = recording.first_step as u32;
        let (mut change, mut ticks) = (recording.next_change(first.into()), batch.first_window());
        // The first tick follows no step of this job, or repeats the one before it.
        let mut is_repeat = true;
        loop {
            let limit = change.min(request.limit.into()) as u32;
            let last = first.saturating_add(ticks - 1).min(limit);
            batch.end_at(limit)?;
            let active = batch.advance(first..=last)?.max(first);
            let reached = if change == u64::MAX { last.min(active) } else { last };
            self.extend_trains(batch, (first, reached), is_repeat, outcome)?;
            let sampled = (u64::from(first).next_multiple_of(request.every.into())..=last.into())
                .step_by(request.every as usize);
            recorder.take(
                batch.samples_on_device(),
                &Vec::from_iter(sampled.filter(|&step| step != change)),
                part,
            )?;
            if recorder.have_all_ended() && recording.formulas.stop.is_some() {
                return Ok(());
            }
            self.write_trace(batch, first, (last + 1).min(active).min(request.limit).saturating_sub(first))?;
            let share = f64::from(reached) - recording.first_step as f64;
            part.progress(
                f64::from(batch.runs()) * share / (recording.last_step + 1 - recording.first_step) as f64,
            )?;

            is_repeat = u64::from(last) == change;
            if is_repeat {
                let state = batch.state_on_device();
                recording.changes_at(change).try_for_each(|index| recorder.change(state, change, index))?;
                batch.resume()?;
                change = recording.next_change(change + 1);
            } else if (active <= last && change == u64::MAX)
                || last == request.limit
                || recorder.have_all_ended()
            {
                // The runs that have halted since the last row of samples are found in one more.
                if !last.is_multiple_of(request.every) {
                    batch.sample()?;
                    recorder.take(batch.samples_on_device(), &[last.into()], part)?;
                }
                return Ok(());
            }
            (first, ticks) = (last + u32::from(!is_repeat), batch.next_window(ticks));
        }
    }
}
