//! Takes a batch of runs through their steps with a recorder, which makes the table from the batch's samples.

use super::Request;
use super::batch::DeviceBatch;
use super::faults::Fault;
use super::states::SavedWords;
use crate::diagnostic::Result;
use crate::emit::pdp::Interface;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::recorder::Recorder;

pub struct RecordedBatch<'a, 'b> {
    pub request: &'a Request,
    pub interface: &'a Interface,
    pub device_batch: &'b mut DeviceBatch<'a>,
    pub recorder: &'b mut Recorder<'a>,
    pub block: &'b Block,
}

impl RecordedBatch<'_, '_> {
    /// `inputs` holds the values of each set.
    pub fn run(&mut self, inputs: &[f64], part: &mut Part, seconds: &mut Seconds) -> Result<()> {
        let (recording, block) = (self.recorder.recording, self.block);
        timed(&mut seconds.read, || self.begin(inputs, part))?;
        let faults = timed(&mut seconds.simulate, || self.take_steps(part))?;
        timed(&mut seconds.simulate, || self.recorder.end())?;

        let (runs, started) = (block.runs.len(), std::time::Instant::now());
        let (states, parameters) = match recording.saves {
            true => (self.device_batch.states()?, self.recorder.parameters()?),
            false => Default::default(),
        };
        part.checked(part.schema.start_of(block.sets.end - 1) + u64::from(block.runs.end))?;
        for (index, (set, fault)) in block.sets.clone().zip(faults).enumerate() {
            let missing = recording.missing_state(set, block.runs.start, part);
            let causes = [
                missing.map(|cause| (block.runs.start, recording.first_step, cause)),
                fault.map(|fault| {
                    (fault.run, fault.step, fault.diagnostic(self.interface, &self.request.patterns))
                }),
                self.recorder.fault(index),
            ];
            if let Some((run, step, cause)) =
                causes.into_iter().flatten().min_by_key(|cause| (cause.0, cause.1))
            {
                part.fail_with(set, run, Some(step), cause.into())?;
                continue;
            }
            self.recorder.report(index, part)?;
            if recording.saves {
                let own = |length: usize| {
                    let width = length / (block.sets.end - block.sets.start) as usize;
                    index * width..(index + 1) * width
                };
                let first = part.schema.start_of(set) + u64::from(block.runs.start);
                recording.save(
                    (first, runs),
                    &states[own(states.len())],
                    &parameters[own(parameters.len())],
                    part,
                )?;
            }
        }
        seconds.write += started.elapsed().as_secs_f64();
        Ok(())
    }

    fn begin(&mut self, inputs: &[f64], part: &Part) -> Result<()> {
        let (recording, interface, Block { sets, runs }) =
            (self.recorder.recording, self.interface, self.block);
        let parameters = recording.starting_parameters(self.block, part);
        let mut inputs = inputs.to_vec();
        if self.device_batch.has_inputs_per_run {
            let (width, names) = (interface.inputs.len(), &recording.formulas.parameters);
            inputs = inputs.chunks(width).flat_map(|of_set| of_set.repeat(runs.len())).collect();
            for parameter in recording.changed_parameters() {
                let Some(input) = interface.inputs.iter().position(|input| input.0 == names[parameter])
                else {
                    continue;
                };
                for (own, values) in inputs.chunks_mut(width).zip(parameters.chunks(names.len())) {
                    own[input] = values[parameter];
                }
            }
        }
        let streams = part.stream(sets.start, runs.start)..part.stream(sets.end - 1, runs.end);
        self.device_batch.begin((sets.end - sets.start) as usize, runs.clone(), streams, &inputs)?;
        if let Some(saved) = &recording.saved {
            let (words, mut states) = (SavedWords::new(&saved.header.layout.detail, interface)?, Vec::new());
            for (set, run) in sets.clone().flat_map(|set| runs.clone().map(move |run| (set, run))) {
                words.restore(recording.saved_record(set, run, part).map(|record| record.0), &mut states)?;
            }
            self.device_batch.restore(&states)?;
        }
        self.recorder.begin(self.block, &parameters, self.device_batch.for_recorder(), part)
    }

    /// Gives the fault of each set's first run that the model's kernels have failed in.
    fn take_steps(&mut self, part: &mut Part) -> Result<Vec<Option<Fault>>> {
        let (recording, every, runs) = (self.recorder.recording, self.request.every, &self.block.runs);
        let (mut first, mut faults) = (recording.first_step, self.device_batch.faults()?);
        if recording.saved.is_some() {
            self.settle(first, part)?;
            first += 1;
        }
        while first <= recording.last_step && !self.recorder.have_all_ended() {
            let change = recording.next_change(first);
            let last =
                recording.last_step.min(change).min(first + self.device_batch.plan.steps_per_launch - 1);
            let samples = self.device_batch.sample(first as u32, last as u32)?;
            let sampled = (first.next_multiple_of(every)..=last).step_by(every as usize);
            self.recorder.take(samples, &Vec::from_iter(sampled.filter(|&step| step != change)), part)?;
            // The last step may be reported though it lies between those that are sampled.
            if last == change || (!last.is_multiple_of(every) && recording.reported.last() == Some(last)) {
                self.settle(last, part)?;
            }
            faults = self.device_batch.faults()?;
            first = last + 1;
            let share = (first - recording.first_step) as f64 / (self.request.steps + 1) as f64;
            part.progress((faults.len() * runs.len()) as f64 * share)?;
            // The runs below one that has failed go on, so that the lowest is the one reported.
            if faults.iter().all(|fault| fault.is_some_and(|fault| fault.run == runs.start)) {
                break;
            }
        }
        Ok(faults)
    }

    /// Makes the changes of the step at which the runs now are, and then records it.
    fn settle(&mut self, step: u64, part: &mut Part) -> Result<()> {
        let state = self.device_batch.state_as_samples();
        self.recorder
            .recording
            .changes_at(step)
            .try_for_each(|index| self.recorder.change(state, step, index))?;
        self.recorder.take(state, &[step], part)
    }
}
