//! Gives the recorder the samples of a family that makes one run at a time, and has its counts on the host.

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
    words: Vec<u64>,
}

impl<'a> Feed<'a> {
    pub fn new(recorder: Recorder<'a>) -> Result<Self> {
        Ok(Self { on_device: Buffer::new(recorder.device)?, recorder, steps: Vec::new(), words: Vec::new() })
    }

    pub fn begin(&mut self, set: u64, run: u32, part: &Part) -> Result<()> {
        let block = Block { sets: set..set + 1, runs: run..run + 1 };
        (self.steps, self.words) = Default::default();
        let parameters = self.recorder.recording.starting_parameters(&block, part);
        self.recorder.begin(&block, &parameters, ModelMemory::default(), part)
    }

    /// Takes the selectors' values at a step. `halts` says whether the run ends there by itself.
    pub fn push(&mut self, step: u64, words: &[u64], halts: bool, part: &mut Part) -> Result<()> {
        self.steps.push(step);
        self.words.extend(words);
        if halts {
            self.recorder.halt_at(step);
        }
        let is_full = self.words.len().max(self.steps.len()) >= MOST_WAITING_WORDS;
        let is_due = is_full || self.recorder.recording.formulas.stop.is_some() || part.is_awaited();
        if is_due { self.flush(part) } else { Ok(()) }
    }

    fn flush(&mut self, part: &mut Part) -> Result<()> {
        let (steps, words) = (std::mem::take(&mut self.steps), std::mem::take(&mut self.words));
        let samples = self.upload(&words, words.len() / steps.len().max(1))?;
        self.recorder.take(samples, &steps, part)
    }

    fn upload(&mut self, words: &[u64], width: usize) -> Result<Samples> {
        let words = self.on_device.fill(cast_slice(words))?;
        Ok(Samples { words, row_stride: width as u64, cell_stride: 1, ..Samples::default() })
    }

    /// Makes a change to the selectors' values at a step, and gives the new values.
    pub fn change(&mut self, step: u64, index: usize, words: &[u64], part: &mut Part) -> Result<Vec<u64>> {
        self.flush(part)?;
        let samples = self.upload(words, 0)?;
        self.recorder.change(samples, step, index)?;
        self.on_device.read(words.len())
    }

    /// The same for a change whose `target` is the sum of some cells, which have these `counts`. Gives their new counts.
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

    /// Evaluates a term for each agent of a list, which is given by its buffer and its length. `words` are the values
    /// of the selectors before the term's own. Gives the address of a double for each agent.
    pub fn evaluate_agents(
        &mut self,
        step: u64,
        words: &[u64],
        term: usize,
        list: (u64, u64),
    ) -> Result<u64> {
        let samples = self.upload(words, 0)?;
        self.recorder.evaluate_agents((samples, step), term, list)
    }

    /// Passes on the rest of the run's results, unless a change has failed.
    pub fn finish(&mut self, part: &mut Part) -> Result<()> {
        self.flush(part)?;
        self.recorder.end()?;
        match self.recorder.fault(0) {
            Some((.., fault)) => Err(fault.into()),
            None => self.recorder.report(0, part),
        }
    }

    /// Saves the state of the run that has just finished, given the family's own words.
    pub fn save(&self, words: &[u64], part: &mut Part) -> Result<()> {
        if u32::try_from(words.len() + self.recorder.recording.parameters.len()).is_err() {
            return Err(Failure::new("the run's state is too large to save"));
        }
        self.recorder.recording.save((part.left.start, 1), words, &self.recorder.parameters()?, part)
    }
}
