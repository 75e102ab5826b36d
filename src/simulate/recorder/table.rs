//! Holds what the recorder's kernels have written for a batch, and passes it on in the table's order.

use super::Recording;
use super::abi::{Column, Ending};
use crate::diagnostic::{Diagnostic, Result};
use crate::results::parts::{Axis, Columns, Sums, nonzero_words};
use crate::simulate::part::{Block, Part};

/// The host holds no more words of a batch's rows than this: 2 GiB.
const MAX_HELD_WORDS: usize = 1 << 28;

/// The rows that one launch has written, as `[run][row][column]`.
struct Window {
    first_row: u64,
    rows: usize,
    words: Vec<u64>,
}

pub struct BatchTable<'a> {
    recording: &'a Recording,
    /// Whether each column's words are the bits of doubles.
    are_real: Vec<bool>,
    row_words: usize,
    pub block: Block,
    /// For each set, if the table has statistics.
    sums: Vec<Sums>,
    windows: Vec<Window>,
    held_words: usize,
    /// Empty if no run has ended.
    pub endings: Vec<Ending>,
    /// The last row of each run that has ended.
    pub finals: Vec<u64>,
}

impl<'a> BatchTable<'a> {
    pub fn new(recording: &'a Recording, columns: &[Column], row_words: u32) -> Self {
        let (sums, windows, endings, finals) = Default::default();
        Self {
            recording,
            are_real: columns.iter().map(|column| column.is_real != 0).collect(),
            row_words: row_words as usize,
            block: Block { sets: 0..0, runs: 0..0 },
            sums,
            windows,
            held_words: 0,
            endings,
            finals,
        }
    }

    pub fn begin(&mut self, block: &Block, tallies: bool) {
        self.block = Block { sets: block.sets.clone(), runs: block.runs.clone() };
        self.sums = block.sets.clone().filter(|_| tallies).map(|_| Sums::default()).collect();
        (self.windows, self.held_words, self.endings, self.finals) = Default::default();
    }

    pub fn ending(&self, run: usize) -> Ending {
        self.endings.get(run).copied().unwrap_or_default()
    }

    /// The rows of one set's sums, in a window with `rows` reported rows. `record/table.cuh` describes them.
    fn summed_rows(&self, rows: usize) -> usize {
        if self.recording.may_end() && !self.recording.formulas.has_measures() { 2 * rows + 1 } else { rows }
    }

    /// How many words the kernels write for a window with `rows` reported rows.
    pub fn window_words(&self, rows: usize) -> usize {
        let sets = (self.block.sets.end - self.block.sets.start) as usize;
        match self.sums.is_empty() {
            true => sets * self.block.runs.len() * rows * self.are_real.len(),
            false => sets * self.summed_rows(rows) * self.row_words,
        }
    }

    pub fn take(&mut self, first_row: u64, rows: usize, words: Vec<u64>) -> Result<()> {
        if self.sums.is_empty() {
            self.held_words += words.len();
            self.windows.extend((rows > 0).then_some(Window { first_row, rows, words }));
            if self.held_words > MAX_HELD_WORDS {
                let error =
                    Diagnostic::error("the results of one batch of runs are too many to hold in memory");
                return Err(error.help("ask for fewer with ‹select› or ‹every›").into());
            }
            return Ok(());
        }
        let summed_rows = self.summed_rows(rows);
        for (at, row) in words.chunks(self.row_words.max(1)).enumerate() {
            let (sums, place) = (&mut self.sums[at / summed_rows], at % summed_rows);
            match place.checked_sub(rows) {
                _ if row.iter().all(|&word| word == 0) => {}
                None => sums.add_row(first_row + place as u64, nonzero_words(row))?,
                Some(place) => sums.add_end(first_row + place as u64, nonzero_words(row), Some(0))?,
            }
        }
        Ok(())
    }

    /// Passes on the rows that a batch of one run has so far.
    pub fn pass_on_rows(&mut self, part: &mut Part) -> Result<()> {
        self.report_rows(0, part)?;
        (self.windows, self.held_words) = Default::default();
        Ok(())
    }

    /// Passes on the first `rows` rows of statistics, if the batch is the whole job.
    pub fn pass_on_statistics(&mut self, rows: u64, part: &mut Part) -> Result<()> {
        match &mut self.sums[..] {
            [sums] if part.sweep.is_empty() && self.block.runs.len() == part.schema.runs as usize => {
                part.add(0, Sums { rows, complete_rows: rows, ..std::mem::take(sums) })
            }
            _ => Ok(()),
        }
    }

    pub fn report(&mut self, set: usize, part: &mut Part) -> Result<()> {
        let (recording, count) = (self.recording, self.block.runs.len());
        let runs = set * count..(set + 1) * count;
        if recording.formulas.stop.is_some() {
            let stopped = runs.clone().filter(|&run| self.ending(run).has_stopped()).count();
            part.record.totals.add(recording.stopped(stopped));
        }
        if !self.sums.is_empty() {
            let latest =
                runs.map(|run| self.ending(run).ended_at()).try_fold(0, |latest, end| Some(end?.max(latest)));
            let latest = latest.filter(|_| !recording.reported.is_listed());
            let rows =
                recording.reported.rows_before(latest.unwrap_or(recording.last_step).saturating_add(1));
            let sums = std::mem::take(&mut self.sums[set]);
            let sums = match recording.formulas.has_measures() {
                true => Sums { rows: 1, ..sums },
                false => Sums { rows, last_step: latest.unwrap_or(0), omits_last: latest.is_none(), ..sums },
            };
            return part.add(self.block.sets.start + set as u64, sums);
        }
        if recording.formulas.has_measures() {
            let (first, width) = (self.number(runs.start, part), self.are_real.len());
            let values = self.reals(&self.windows[0].words[runs.start * width..runs.end * width]);
            return part.reals([first, first + count as u64 - 1], 0, count as u64, values);
        }
        runs.into_iter()
            .try_for_each(|run| self.report_rows(run, part).and_then(|()| self.report_ending(run, part)))
    }

    /// The number in the whole job of the batch's `run`-th run.
    fn number(&self, run: usize, part: &Part) -> u64 {
        let Block { sets, runs } = &self.block;
        part.schema.start_of(sets.start + (run / runs.len()) as u64)
            + u64::from(runs.start)
            + (run % runs.len()) as u64
    }

    /// Reports a run's rows before its end.
    fn report_rows(&self, run: usize, part: &mut Part) -> Result<()> {
        let end =
            self.ending(run).ended_at().map_or(u64::MAX, |step| self.recording.reported.rows_before(step));
        for Window { first_row, rows, words } in
            self.windows.iter().take_while(|window| window.first_row < end)
        {
            let (width, kept) = (self.are_real.len(), (end - first_row).min(*rows as u64) as usize);
            self.write(run, *first_row, &words[run * rows * width..][..kept * width], part)?;
        }
        Ok(())
    }

    /// Reports the row of the step at which a run has ended. If the steps are listed, all later ones get it instead.
    fn report_ending(&self, run: usize, part: &mut Part) -> Result<()> {
        let Some(step) = self.ending(run).ended_at() else { return Ok(()) };
        let (reported, width) = (&self.recording.reported, self.are_real.len());
        let (row, words) = (reported.rows_before(step), &self.finals[run * width..][..width]);
        match reported.is_listed() {
            true => {
                (row..reported.rows_before(u64::MAX)).try_for_each(|row| self.write(run, row, words, part))
            }
            false if reported.is_reported(step) => self.write(run, row, words, part),
            false => self.write(run, Axis::row_of_ending(step), words, part),
        }?;
        part.note_halt()
    }

    fn write(&self, run: usize, first_row: u64, words: &[u64], part: &mut Part) -> Result<()> {
        let (number, width) = (self.number(run, part), self.are_real.len().max(1));
        if let Columns::Reals(_) = part.schema.columns {
            return part.reals([number; 2], first_row, (words.len() / width) as u64, self.reals(words));
        }
        (first_row..).zip(words.chunks(width)).try_for_each(|(row, counts)| {
            let counts = nonzero_words(counts).map(<[u64; 2]>::from).collect();
            part.counts(number, self.recording.reported.step_of_row(row), counts)
        })
    }

    fn reals(&self, words: &[u64]) -> Vec<f64> {
        let real =
            |(&word, &is_real): (&u64, &bool)| if is_real { f64::from_bits(word) } else { word as f64 };
        words.iter().zip(self.are_real.iter().cycle()).map(real).collect()
    }
}
