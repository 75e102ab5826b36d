//! The range of runs that a family's driver is to simulate, and the calls through which it reports their results.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Progress;
use super::checkpoint_policy::CheckpointPolicy;
use super::reducer::Reducer;
use super::sweep::{Streams, Sweep};
use crate::device::fallback::fault_of_card;
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::results::parts::{
    CancelCheck, CheckpointRecord, Failed, ObjectColumns, ResultChunk, Sums, TableSchema,
};
use crate::results::summary::{Seconds, timed};

/// Chunks are buffered until they hold this many numbers, so a short job that fails prints nothing.
const MAX_BUFFERED_NUMBERS: usize = 1 << 17;

/// While a live view is open, rows are flushed this often.
pub const LIVE_FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// Kernels number random streams in 32 bits.
pub const MAX_STREAMS: u64 = u32::MAX as u64;

/// Where a chunk goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipients {
    Both,
    Output,
    Checkpoint,
}

pub type Sink<'a> = &'a mut dyn FnMut(ResultChunk, CancelCheck) -> Result<()>;

/// Something that is to be done with a part, in the order of the runs.
pub type Call = Box<dyn FnOnce(&mut Part) -> Result<()> + Send>;

/// Some whole sets, or some runs of a single set.
pub struct Block {
    pub sets: Range<u64>,
    /// The runs within each of those sets.
    pub runs: Range<u32>,
}

impl Block {
    /// The runs of all its sets.
    pub fn count(&self) -> usize {
        (self.sets.end - self.sets.start) as usize * self.runs.len()
    }
}

/// How a part reaches the user while it runs.
#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    /// Takes a line about work that keeps the user waiting.
    pub status: &'a dyn Fn(&str),
    /// Asked when the job is interrupted: whether to write the finished sets before stopping.
    pub should_salvage: &'a dyn Fn() -> bool,
    /// Tells the sink where the chunks that follow go.
    pub redirect: &'a dyn Fn(Recipients),
    /// Called before an effect beside the results, which the CPU would repeat if it took the job over from the GPU.
    pub rule_out_restart: &'a dyn Fn(),
}

pub struct Part<'a> {
    pub hooks: Hooks<'a>,
    /// Where the rows of all runs go, as `[set][run][time][column]`, if the job's results stay in memory. Rows
    /// are then copied here, by the driver or by [`Part::reals`], and make no chunks.
    pub trajectories: Option<&'a mut [f64]>,
    /// The end of the runs that a checkpoint is kept for, if one is.
    pub checkpoint_end: Option<u64>,
    /// Given if the table is made from tallies. `schema` then asks for every run, and the rows go here.
    pub reducer: Option<Reducer<'a>>,
    pub schema: &'a TableSchema,
    pub sweep: &'a Sweep,
    /// The runs that are still to do.
    pub left: Range<u64>,
    /// Totals, layouts and warnings since the last checkpoint record.
    pub record: CheckpointRecord,
    /// Given if the part is a thread's own. Its reals, sums, states and failures are then noted for the job's part.
    pub(super) noted: Option<Vec<Call>>,
    start: u64,
    sink: Sink<'a>,
    progress: Progress<'a>,
    checkpoint_policy: Option<CheckpointPolicy>,
    /// The set whose runs are being added up.
    open_sums: Option<(u64, Sums)>,
    /// The last set that failed.
    failed: Option<u64>,
    buffer: Vec<ResultChunk>,
    buffered_numbers: usize,
    /// The simulation time that earlier checkpoint records have already counted.
    seconds_recorded: f64,
    /// When rows were last flushed. None unless there is a live view.
    last_flush: Option<Instant>,
    failed_count: u64,
    is_salvaging: bool,
}

impl<'a> Part<'a> {
    /// With a `checkpoint_policy`, checkpoint records are also made along the way, and not only at the end.
    pub fn new(
        (schema, sweep): (&'a TableSchema, &'a Sweep),
        runs: Range<u64>,
        checkpoint_policy: Option<CheckpointPolicy>,
        sink: Sink<'a>,
        progress: Progress<'a>,
    ) -> Self {
        let (record, buffer) = Default::default();
        let (start, left, open_sums, failed) = (runs.start, runs, None, None);
        let (buffered_numbers, seconds_recorded) = (0, 0.0);
        Self {
            hooks: Hooks {
                status: &|_| {},
                should_salvage: &|| false,
                redirect: &|_| {},
                rule_out_restart: &|| {},
            },
            trajectories: None,
            checkpoint_end: None,
            reducer: None,
            schema,
            sweep,
            left,
            record,
            noted: None,
            start,
            sink,
            progress,
            checkpoint_policy,
            open_sums,
            failed,
            buffer,
            buffered_numbers,
            seconds_recorded,
            last_flush: None,
            failed_count: 0,
            is_salvaging: false,
        }
    }

    /// Passes results on soon after they are known, for a live view.
    pub fn go_live(&mut self) {
        self.last_flush = Some(Instant::now());
        self.checkpoint_policy.iter_mut().for_each(|checkpoint_policy| checkpoint_policy.is_live = true);
    }

    pub fn is_live(&self) -> bool {
        self.last_flush.is_some()
    }

    /// Whether a live view is waiting, so that the driver should report the rows that it has, however few.
    pub fn is_awaited(&self) -> bool {
        self.last_flush.is_some_and(|last_flush| last_flush.elapsed() >= LIVE_FLUSH_INTERVAL)
    }

    /// The next block of runs, from the sets before `end_set`. A block has several sets only if they are whole.
    pub fn next(&self, end_set: u64, max_sets: usize, max_runs: u32) -> Option<Block> {
        let (schema, left) = (self.schema, self.left.end - self.left.start);
        let set = schema.set_of(self.left.start);
        let first = (self.left.start - schema.start_of(set)) as u32;
        let runs = first..first + u64::from(max_runs.min(schema.runs - first)).min(left) as u32;
        let whole_sets = if runs.len() == schema.runs as usize { schema.set_of(left) } else { 1 };
        let sets = set..end_set.min(set + whole_sets.min(max_sets as u64));
        (!runs.is_empty() && !sets.is_empty()).then_some(Block { sets, runs })
    }

    /// The set and the number of the next run, for a driver that makes one at a time.
    pub fn next_run(&self, end_set: u64) -> Option<(u64, u32)> {
        self.next(end_set, 1, 1).map(|block| (block.sets.start, block.runs.start))
    }

    /// The number that, with the seed, gives a run its random numbers.
    pub fn stream(&self, set: u64, run: u32) -> u32 {
        (set * u64::from(self.streams_per_set())) as u32 + run
    }

    /// The distance between the stream numbers of consecutive sets.
    pub fn streams_per_set(&self) -> u32 {
        if self.sweep.streams == Streams::Independent { self.schema.runs } else { 0 }
    }

    /// Reports progress: work equal to `runs` of the remaining runs has been done.
    pub fn progress(&mut self, runs: f64) -> Result<()> {
        let done = (self.left.start - self.start) as f64 + runs;
        self.report(done / (self.left.end - self.start).max(1) as f64)
    }

    fn report(&mut self, fraction: f64) -> Result<()> {
        report_or_salvage(self.progress, fraction, self.hooks, &mut self.is_salvaging)?;
        if self.is_salvaging { Err(Failure::Interrupted) } else { Ok(()) }
    }

    /// Whether the job has been interrupted, but its finished sets are still to be written.
    pub fn is_salvaging(&self) -> bool {
        self.is_salvaging
    }

    /// After an interruption, flushes the buffered chunks and returns how many sets are complete. None if no set has
    /// succeeded, or if the job is not salvaging.
    pub fn salvage(&mut self) -> Result<Option<u64>> {
        let sets = self.schema.set_of(self.left.start);
        if !self.is_salvaging || sets <= self.failed_count {
            return Ok(None);
        }
        self.reducer.as_mut().map_or(Ok(()), Reducer::report_all)?;
        self.pass_on_tallies()?;
        self.emit_sums().and_then(|()| self.flush()).map(|()| Some(sets))
    }

    /// Whether a batch should start no more runs, so that a checkpoint can be made once its running ones end. It has
    /// started `taken` runs on `width` workers, and has `left` more. Ask after every launch until the batch ends.
    pub fn should_drain(&mut self, taken: u64, left: u64, width: u64) -> bool {
        self.checkpoint_policy
            .as_mut()
            .is_some_and(|checkpoint_policy| checkpoint_policy.should_drain(taken, left, width))
    }

    fn emit(&mut self, chunk: ResultChunk) -> Result<()> {
        let Some(reducer) = &mut self.reducer else { return self.pass_on(chunk) };
        reducer.take(chunk)?;
        self.pass_on_tallies()
    }

    /// Passes on the chunks that the reducer has ready.
    pub fn pass_on_tallies(&mut self) -> Result<()> {
        let ready = self.reducer.as_mut().map(|reducer| std::mem::take(&mut reducer.ready));
        ready.into_iter().flatten().try_for_each(|chunk| self.pass_on(chunk))
    }

    /// The swept values for the rows of some sets. Rows that are only tallied need none.
    fn swept_for_rows(&self, sets: Range<u64>) -> Vec<f64> {
        if self.reducer.is_some() { Vec::new() } else { self.sweep.values(sets) }
    }

    fn pass_on(&mut self, chunk: ResultChunk) -> Result<()> {
        self.buffered_numbers += chunk.size();
        let is_urgent = matches!(chunk, ResultChunk::Done(_))
            || self.buffered_numbers > MAX_BUFFERED_NUMBERS
            || self.is_awaited();
        self.buffer.push(chunk);
        if is_urgent { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        (self.buffered_numbers, self.last_flush) = (0, self.last_flush.map(|_| Instant::now()));
        // This adds no progress, but lets the writing of a long table be interrupted.
        let mut check_cancel = || report_or_salvage(self.progress, 0.0, self.hooks, &mut self.is_salvaging);
        self.buffer.drain(..).try_for_each(|chunk| (self.sink)(chunk, &mut check_cancel))?;
        check_cancel()
    }

    /// Passes on what `report` reports at once, and only to `recipients`.
    pub fn report_to(
        &mut self,
        recipients: Recipients,
        report: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.flush()?;
        (self.hooks.redirect)(recipients);
        let outcome = report(self).and_then(|()| self.flush());
        (self.hooks.redirect)(Recipients::Both);
        outcome
    }

    /// Names the columns of a table of objects, for the sets that are still to do.
    pub fn name_objects(&mut self, object_columns: ObjectColumns) -> Result<()> {
        self.emit_sums()?;
        self.emit(ResultChunk::ObjectColumns {
            set: self.schema.set_of(self.left.start),
            object_columns: Arc::new(object_columns),
        })
    }

    /// Declares that all failures among the runs before `end` are known, and that each is reported before its set's
    /// rows.
    pub fn checked(&mut self, end: u64) -> Result<()> {
        self.emit(ResultChunk::Checked(end))
    }

    /// Makes a call once all earlier runs have been reported, which is now unless the part is a thread's own.
    pub fn in_order(&mut self, call: Call) -> Result<()> {
        let Some(noted) = &mut self.noted else { return call(self) };
        noted.push(call);
        Ok(())
    }

    /// Gives the reducer, if there is one, the values with which the latest run has ended.
    pub fn set_final_values(&mut self, values: Vec<f64>) -> Result<()> {
        self.in_order(Box::new(move |part| {
            part.reducer.iter_mut().for_each(|reducer| reducer.set_final_values(&values));
            Ok(())
        }))
    }

    /// Tells the reducer, if there is one, that the latest run has halted.
    pub fn note_halt(&mut self) -> Result<()> {
        self.in_order(Box::new(|part| {
            part.reducer.iter_mut().for_each(Reducer::note_halt);
            Ok(())
        }))
    }

    /// Reports `rows` rows, starting at `row` of `run` and ending in `last_run`.
    pub fn reals(&mut self, [run, last_run]: [u64; 2], row: u64, rows: u64, values: Vec<f64>) -> Result<()> {
        if self.noted.is_some() {
            return self.in_order(Box::new(move |part| part.reals([run, last_run], row, rows, values)));
        }
        if let Some((all, rows_per_run)) = self.trajectories.as_mut().zip(self.schema.axis.rows()) {
            let first = (run * rows_per_run + row) as usize * self.schema.columns.count();
            all[first..][..values.len()].copy_from_slice(&values);
            return Ok(());
        }
        let swept = self.swept_for_rows(self.schema.set_of(run)..self.schema.set_of(last_run) + 1);
        self.emit(ResultChunk::Reals { run, row, rows, swept, values })
    }

    pub fn counts(&mut self, run: u64, step: u64, counts: Vec<[u64; 2]>) -> Result<()> {
        let set = self.schema.set_of(run);
        self.emit(ResultChunk::Counts { run, step, swept: self.swept_for_rows(set..set + 1), counts })
    }

    /// Reports the states in which consecutive runs have ended, starting with `run`: a record of `lengths[i]` words for each.
    pub fn states(&mut self, run: u64, lengths: Vec<u32>, words: Vec<u64>) -> Result<()> {
        if self.noted.is_some() {
            return self.in_order(Box::new(move |part| part.states(run, lengths, words)));
        }
        let last_set = self.schema.set_of(run + lengths.len() as u64 - 1);
        let swept = self.sweep.values(self.schema.set_of(run)..last_set + 1);
        self.emit(ResultChunk::States { run, swept, lengths, words })
    }

    pub fn add(&mut self, set: u64, sums: Sums) -> Result<()> {
        if self.noted.is_some() {
            return self.in_order(Box::new(move |part| part.add(set, sums)));
        }
        let is_whole = sums.complete_rows > 0;
        match &mut self.open_sums {
            Some((open_sums, total)) if *open_sums == set => total.add(&sums)?,
            _ => {
                self.emit_sums()?;
                self.open_sums = Some((set, sums));
            }
        }
        if is_whole { self.emit_sums() } else { Ok(()) }
    }

    fn emit_sums(&mut self) -> Result<()> {
        let Some((set, mut sums)) = self.open_sums.take() else { return Ok(()) };
        sums.compact();
        self.emit(ResultChunk::Sums { set, swept: self.sweep.values(set..set + 1), sums })
    }

    /// Reports that a run has failed. `error` must name the run, and `facts` are for the summary. In a sweep the run's
    /// set gets `nan` and the other sets go on; otherwise the error is returned.
    pub fn fail(&mut self, set: u64, run: u32, facts: Value, error: Diagnostic) -> Result<()> {
        if self.sweep.is_empty() {
            return Err(error.into());
        }
        if self.noted.is_some() {
            return self.in_order(Box::new(move |part| part.fail(set, run, facts, error)));
        }
        self.open_sums.take_if(|open_sums| open_sums.0 == set);
        self.emit_sums()?;
        self.failed = Some(set);
        self.failed_count += 1;
        let swept = self.sweep.values(set..set + 1);
        self.emit(ResultChunk::Failed(Failed { set, swept, run, facts, error: error.into() }))
    }

    /// Like [`Part::fail`], for a failure whose message does not name the set. Only errors of the model let a sweep go
    /// on; any other failure, such as an interruption or a full card, is returned.
    pub fn fail_with(&mut self, set: u64, run: u32, step: Option<u64>, failure: Failure) -> Result<()> {
        let mut error = match failure {
            _ if fault_of_card(&failure).is_some() => return Err(failure),
            Failure::Faults(faults) if !self.sweep.is_empty() && faults.iter().any(Diagnostic::is_error) => {
                faults.into_iter().find(Diagnostic::is_error).expect("there is one")
            }
            other => return Err(other),
        };
        let mut facts = json!({"cause": error.message});
        step.inspect(|&step| facts["step"] = step.into());
        let values = self.sweep.set(set).into_iter().map(|(name, value)| format!("{name}={}", number(value)));
        error.message = format!("with {}: {}", values.collect::<Vec<_>>().join(", "), error.message);
        self.fail(set, run, facts, error)
    }

    /// Declares that all runs before `end` have been reported, and makes a checkpoint if one is due. The remaining runs
    /// of a failed set are skipped.
    pub fn reach(&mut self, end: u64, seconds: &mut Seconds) -> Result<()> {
        let passed = self.failed.map_or(0, |set| self.schema.start_of(set + 1));
        self.left.start = end.max(passed).min(self.left.end);
        if !self.left.is_empty()
            && !self.is_salvaging
            && self.checkpoint_policy.as_ref().is_some_and(CheckpointPolicy::is_due)
        {
            self.checkpoint(seconds)?;
        }
        self.progress(0.0)
    }

    /// Makes the final checkpoint record.
    pub fn finish(&mut self, seconds: &mut Seconds) -> Result<()> {
        assert!(self.left.is_empty(), "a driver does all of its part");
        self.report(1.0)?;
        self.checkpoint(seconds)?;
        self.report(1.0)
    }

    fn checkpoint(&mut self, seconds: &mut Seconds) -> Result<()> {
        let (started, simulated) = (Instant::now(), seconds.simulate);
        let since = simulated - std::mem::replace(&mut self.seconds_recorded, simulated);
        let record =
            CheckpointRecord { end: self.left.start, seconds: since, ..std::mem::take(&mut self.record) };
        timed(&mut seconds.write, || self.emit_sums().and_then(|()| self.emit(ResultChunk::Done(record))))?;
        self.checkpoint_policy
            .iter_mut()
            .for_each(|checkpoint_policy| checkpoint_policy.checkpoint_made(started.elapsed()));
        Ok(())
    }
}

/// Reports progress. An interruption that starts a salvage is not returned as an error, so that the finished rows are
/// still written.
fn report_or_salvage(progress: Progress, fraction: f64, hooks: Hooks, is_salvaging: &mut bool) -> Result<()> {
    if !*is_salvaging {
        match progress(fraction) {
            Err(Failure::Interrupted) if (hooks.should_salvage)() => *is_salvaging = true,
            outcome => outcome?,
        }
    }
    Ok(())
}
