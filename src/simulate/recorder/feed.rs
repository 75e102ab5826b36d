//! Gives the recorder the samples of a family that has them on the host, for one run or for a batch that takes its steps together.

use bytemuck::cast_slice;

use super::{ModelMemory, Recorder, Samples};
use crate::device::buffer::Buffer;
use crate::diagnostic::{Failure, Result};
use crate::simulate::part::{Block, Part};

/// Samples are passed on once they have this many words.
const MOST_WAITING_WORDS: usize = 1 << 16;

pub struct Feed<'a> {
    pub recorder: Recorder<'a>,
    on_device: Buffer<'a>,
    steps: Vec<u64>,
    /// As `[step][run][selector]`.
    words: Vec<u64>,
    /// For each run, the step at which it has halted, or `u64::MAX`.
    halting_steps: Vec<u64>,
    has_new_halts: bool,
    halting_on_device: Buffer<'a>,
    lists_on_device: Buffer<'a>,
}

impl<'a> Feed<'a> {
    pub fn new(recorder: Recorder<'a>) -> Result<Self> {
        let (buffer, (steps, words, halting_steps, has_new_halts)) =
            (|| Buffer::new(recorder.device), Default::default());
        let (on_device, halting_on_device, lists_on_device) = (buffer()?, buffer()?, buffer()?);
        Ok(Self {
            recorder,
            on_device,
            steps,
            words,
            halting_steps,
            has_new_halts,
            halting_on_device,
            lists_on_device,
        })
    }

    pub fn begin(&mut self, set: u64, run: u32, part: &Part) -> Result<()> {
        self.begin_block(&Block { sets: set..set + 1, runs: run..run + 1 }, part)
    }

    /// Starts a batch. All values that the feed then takes or gives are `[run][selector]`.
    pub fn begin_block(&mut self, block: &Block, part: &Part) -> Result<()> {
        (self.steps, self.words, self.has_new_halts) = Default::default();
        self.halting_steps = vec![u64::MAX; block.count()];
        let parameters = self.recorder.recording.starting_parameters(block, part);
        self.recorder.begin(block, &parameters, ModelMemory::default(), part)
    }

    /// Declares that a run ends by itself at `step`, whose values are the next to be pushed.
    pub fn halt(&mut self, run: usize, step: u64) {
        (self.halting_steps[run], self.has_new_halts) = (step, true);
    }

    /// Whether the recorder has ended a run, as by the condition to stop or a change that has failed.
    pub fn has_ended(&self, run: usize) -> bool {
        self.recorder.ending(run).ended_at().is_some()
    }

    /// Takes the selectors' values at a step. `halts` says whether the first run ends there by itself.
    pub fn push(&mut self, step: u64, words: &[u64], halts: bool, part: &mut Part) -> Result<()> {
        self.steps.push(step);
        self.words.extend(words);
        if halts {
            self.halt(0, step);
        }
        let is_full = self.words.len().max(self.steps.len()) >= MOST_WAITING_WORDS;
        let is_due = is_full || self.recorder.recording.formulas.stop.is_some() || part.is_awaited();
        if is_due { self.flush(part) } else { Ok(()) }
    }

    fn flush(&mut self, part: &mut Part) -> Result<()> {
        let (steps, words) = (std::mem::take(&mut self.steps), std::mem::take(&mut self.words));
        let samples = self.upload(&words, words.len() / steps.len().max(1))?;
        if std::mem::take(&mut self.has_new_halts) {
            self.recorder.halt_at(self.halting_on_device.fill(cast_slice(&self.halting_steps))?);
        }
        self.recorder.take(samples, &steps, part)?;
        self.recorder.read_endings()
    }

    /// Each step has `width` words, for all runs together.
    fn upload(&mut self, words: &[u64], width: usize) -> Result<Samples> {
        let (words, run_stride) = (self.on_device.fill(cast_slice(words))?, width / self.halting_steps.len());
        Ok(Samples {
            words,
            run_stride: run_stride as u64,
            row_stride: width as u64,
            cell_stride: 1,
            ..Samples::default()
        })
    }

    /// Makes a change to the selectors' values at a step, and gives the new values.
    pub fn change(&mut self, step: u64, index: usize, words: &[u64], part: &mut Part) -> Result<Vec<u64>> {
        self.flush(part)?;
        let samples = self.upload(words, words.len())?;
        self.recorder.change(samples, step, index)?;
        self.recorder.read_endings()?;
        self.on_device.read(words.len())
    }

    /// Makes a change in one run, where the change's `target` is the sum of cells that have these `counts`. Returns the
    /// cells' new counts.
    pub fn change_cells(
        &mut self,
        (step, index): (u64, usize),
        words: &[u64],
        (target, counts): (usize, &[u64]),
        part: &mut Part,
    ) -> Result<Vec<u64>> {
        self.flush(part)?;
        let cells = [&words[..target], counts, &words[target + 1..]].concat();
        let start =
            |selector: usize| (if selector > target { selector - 1 + counts.len() } else { selector }) as u32;
        let tables = Vec::from_iter((0..=words.len()).map(start).chain(0..cells.len() as u32));
        let address = self.on_device.fill(&[cast_slice::<_, u8>(&cells), cast_slice(&tables)].concat())?;
        let starts = address + size_of_val(&cells[..]) as u64;
        let samples = Samples {
            words: address,
            starts,
            cells: starts + 4 * (words.len() as u64 + 1),
            cell_stride: 1,
            ..Samples::default()
        };
        self.recorder.change(samples, step, index)?;
        Ok(self.on_device.read(target + counts.len())?.split_off(target))
    }

    /// Evaluates a term for each agent of one list in each run. A list is given by its buffer and its length, and so
    /// are the doubles that come of it. `words` has the values of the selectors before the term's own.
    pub fn evaluate_agents(
        &mut self,
        step: u64,
        words: &[u64],
        term: usize,
        lists: &[[u64; 2]],
    ) -> Result<Vec<[u64; 2]>> {
        let (longest, mut first) = (lists.iter().map(|list| list[1]).max().unwrap_or(0), 0);
        if longest > 0 {
            let (samples, lists) =
                (self.upload(words, words.len())?, self.lists_on_device.fill(cast_slice(lists))?);
            first = self.recorder.evaluate_agents((samples, step), term, (lists, longest))?;
        }
        Ok((0..).zip(lists).map(|(run, list)| [first + 8 * run * longest, list[1]]).collect())
    }

    /// Ends the batch, so that the recorder can be asked for each set's fault and results.
    pub fn end(&mut self, part: &mut Part) -> Result<()> {
        self.flush(part)?;
        self.recorder.end()
    }

    /// Passes on the rest of the run's results, unless a change has failed.
    pub fn finish(&mut self, part: &mut Part) -> Result<()> {
        self.end(part)?;
        match self.recorder.fault(0) {
            Some((.., fault)) => Err(fault.into()),
            None => self.recorder.report(0, part),
        }
    }

    /// Saves the state of the run that has just finished, given the family's own words.
    pub fn save(&self, words: &[u64], part: &mut Part) -> Result<()> {
        self.save_run((0, part.left.start), words, part)
    }

    /// Saves the state of the batch's `run`-th run, which has `number` in the job.
    pub fn save_run(&self, (run, number): (usize, u64), words: &[u64], part: &mut Part) -> Result<()> {
        if u32::try_from(words.len() + self.recorder.recording.parameters.len()).is_err() {
            return Err(Failure::new("the run's state is too large to save"));
        }
        self.recorder.recording.save((number, 1), words, &self.recorder.parameters_of(run)?, part)
    }
}
