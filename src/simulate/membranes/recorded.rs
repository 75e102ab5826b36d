//! Makes a run of a P system with a recorder, which makes the table from the run's counts and works out its changes.

use super::configuration::{self, Configuration};
use super::report::Request;
use super::stepper::Stepper;
use crate::diagnostic::{Failure, Result};
use crate::model::step_formulas::Symbol;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;
use crate::simulate::recorder::Feed;

impl Request<'_> {
    pub(super) fn record_one(
        &self,
        (stepper, feed): (&mut Stepper, &mut Feed),
        columns: &[Vec<usize>],
        (set, run): (u64, u32),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let recording = feed.recorder.recording;
        recording.missing_state(set, run, part).map_or(Ok(()), Err)?;
        self.start(stepper, run, part.stream(set, run), seconds)?;
        if let Some((record, _)) = recording.saved_record(set, run, part) {
            let saved = configuration::read(record, self.saved_kinds, stepper.outline)
                .ok_or_else(|| Failure::new("‹state› holds membranes that this system cannot have"))?;
            timed(&mut seconds.read, || stepper.start_from(saved, recording.first_step))?;
        }
        feed.begin(set, run, part)?;
        loop {
            let step = stepper.step();
            let next_change = recording.next_change(step + 1);
            let halts = timed(&mut seconds.simulate, || {
                for index in recording.changes_at(step) {
                    self.change((stepper, feed), columns, index, run, part)?;
                }
                // A system that has halted waits for the last change, which may set it going again.
                let halts = stepper.has_halted() && next_change == u64::MAX;
                if !feed.recorder.have_all_ended() && (halts || recording.next_sample(step) == step) {
                    feed.push(step, &self.sample(stepper, columns, run)?, halts, part)?;
                }
                Result::<_>::Ok(halts)
            })?;
            if halts || step == recording.last_step || feed.recorder.have_all_ended() {
                break;
            }
            let next = recording.next_sample(step + 1).min(next_change);
            self.advance(stepper, next, &mut |done| part.progress(done), seconds)?;
            if stepper.has_halted() && next_change != u64::MAX {
                stepper.wait_until(next);
            }
        }
        timed(&mut seconds.write, || {
            let state = recording.saves.then(|| Configuration::of(stepper)).transpose()?;
            feed.finish(part)?;
            state.map_or(Ok(()), |state| feed.save(&state.words(), part))
        })
    }

    /// The value of each selector, and then of each kind if the table lists all objects.
    fn sample(&self, stepper: &mut Stepper, columns: &[Vec<usize>], run: u32) -> Result<Vec<u64>> {
        let mut words = vec![0; self.patterns.len() + if self.lists_objects() { columns.len() } else { 0 }];
        for [column, count] in self.add_up(&stepper.count_objects()?, columns, run, stepper.step())? {
            words[column as usize] = count;
        }
        Ok(words)
    }

    fn change(
        &self,
        (stepper, feed): (&mut Stepper, &mut Feed),
        columns: &[Vec<usize>],
        index: usize,
        run: u32,
        part: &mut Part,
    ) -> Result<()> {
        let (step, words) = (stepper.step(), self.sample(stepper, columns, run)?);
        let Symbol::Selector(target) = feed.recorder.recording.formulas.changes[index].target else {
            return feed.change(step, index, &words, part).map(drop);
        };
        let kinds = configuration::kinds_of_column(columns, target);
        let mut configuration = Configuration::of(stepper)?;
        let (places, before): (Vec<_>, Vec<_>) =
            configuration.places(&kinds, stepper.outline).into_iter().unzip();
        let after =
            feed.change_cells((step, index), &words[..self.patterns.len()], (target, &before), part)?;
        if after == before {
            return Ok(());
        }
        configuration.set(places.into_iter().zip(after));
        stepper.start_from(configuration, step)
    }
}
