//! Makes a run of a P system with a recorder, which makes the table from the run's counts.

use super::report::Request;
use super::stepper::Stepper;
use crate::diagnostic::Result;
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
        let width = self.patterns.len() + if self.lists_objects() { columns.len() } else { 0 };
        self.start(stepper, run, part.stream(set, run), seconds)?;
        feed.begin(set, run, part)?;
        loop {
            let (step, halted, mut words) = (stepper.step(), stepper.has_halted(), vec![0; width]);
            timed(&mut seconds.simulate, || {
                for [column, count] in self.add_up(&stepper.count_objects()?, columns, run, step)? {
                    words[column as usize] = count;
                }
                feed.push(step, &words, halted, part)
            })?;
            if halted || step == recording.last_step || feed.recorder.have_all_ended() {
                return timed(&mut seconds.write, || feed.finish(part));
            }
            self.advance(stepper, recording.next_sample(step + 1), &mut |done| part.progress(done), seconds)?;
        }
    }
}
