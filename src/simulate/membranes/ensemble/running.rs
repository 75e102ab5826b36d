//! Takes one batch of runs through its windows of steps, and reports it.

use bytemuck::Zeroable;

use super::super::configuration::{self, Configuration};
use super::super::report::{of_runs, places};
use super::super::stepper::{History, record_history};
use super::abi::{FAILED, NEVER, NEW, OUTGROWN, RunStatus};
use super::origins::Start;
use super::sizing::Setback;
use super::{Ensemble, MOST_HELD_WORDS, run_count, system_of};
use crate::diagnostic::Result;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::recorder::{ModelMemory, Samples};

/// The first window has this many rows, and each further one twice as many, up to the second number.
const WINDOW_ROWS: [u64; 2] = [16, 1 << 12];

/// What a step of the work gives, unless it has to give the batch up.
pub type Attempt<T> = Result<Result<T, Setback>>;

/// Like `?`, for both levels of an [`Attempt`].
macro_rules! attempt {
    ($work:expr) => {
        match $work? {
            Ok(value) => value,
            Err(setback) => return Ok(Err(setback)),
        }
    };
}
pub(super) use attempt;

pub struct RunningBatch<'a, 'b> {
    pub(super) ensemble: &'b mut Ensemble<'a>,
    pub(super) block: &'b Block,
    /// The first run's, if it is wanted.
    pub history: History,
    wants_history: bool,
    /// The configurations in which the runs have ended, if they are to be saved.
    final_states: Vec<Configuration>,
}

impl<'a, 'b> RunningBatch<'a, 'b> {
    pub fn new(ensemble: &'b mut Ensemble<'a>, block: &'b Block, wants_history: bool) -> Self {
        let (history, final_states) = Default::default();
        Self { ensemble, block, history, wants_history, final_states }
    }

    /// The index of the system of the batch's `run`-th run.
    pub(super) fn system_of(&self, run: usize) -> usize {
        system_of(self.ensemble.systems, self.block.sets.start + (run / self.block.runs.len()) as u64)
    }

    pub fn simulate(&mut self, part: &mut Part) -> Attempt<()> {
        let (recording, runs) = (self.ensemble.recorder.recording, run_count(self.block) as u64);
        attempt!(self.begin(part));
        let row_words = runs * self.ensemble.batch.width() as u64;
        let holds_rows = !part.schema.has_statistics() && !recording.formulas.has_measures();
        let most_rows = (self.ensemble.sample_words / row_words).clamp(1, WINDOW_ROWS[1]);
        let (mut first, mut rows_done) = (recording.first_step, 0);
        while first <= recording.last_step && !self.ensemble.recorder.have_all_ended() {
            // Runs go on beyond a stop until the window ends, and may meanwhile grow fast.
            let rows = match recording.formulas.stop {
                Some(_) => 2 + rows_done / 4,
                None => WINDOW_ROWS[0] + rows_done,
            };
            let steps = self.window_from(first, rows.min(most_rows));
            let last = steps[steps.len() - 1];
            for index in recording.changes_at(last) {
                attempt!(self.change(last, index, part));
            }
            let may_halt = recording.next_change(last.saturating_add(1)) == u64::MAX;
            let samples = attempt!(self.sample(&steps, may_halt, part));
            (first, rows_done) = (last + 1, rows_done + steps.len() as u64);
            if holds_rows
                && runs > 1
                && recording.reported.rows_before(first).min(rows_done) * row_words > MOST_HELD_WORDS
            {
                return Ok(Err(Setback::TooLarge));
            }
            self.ensemble.recorder.take(samples, &steps, part)?;
            attempt!(self.check_runs());
            self.follow_first_run(&steps)?;
        }
        self.ensemble.recorder.end()?;
        if recording.saves {
            self.final_states = attempt!(self.configurations()).into_iter().flatten().collect();
        }
        Ok(Ok(()))
    }

    /// The next steps that need a sample. A step with changes has a window to itself.
    fn window_from(&self, first: u64, rows: u64) -> Vec<u64> {
        let recording = self.ensemble.recorder.recording;
        let (change, last) = (recording.next_change(first), recording.last_step);
        let next = |step: u64| if step == recording.first_step { step } else { recording.next_sample(step) };
        let steps = std::iter::successors(Some(next(first)), |&step| (step < last).then(|| next(step + 1)));
        let steps = Vec::from_iter(steps.take_while(|&step| step < change).take(rows as usize));
        if steps.is_empty() { vec![change] } else { steps }
    }

    fn begin(&mut self, part: &Part) -> Attempt<()> {
        let (block, Ensemble { request, systems, .. }) = (self.block, &*self.ensemble);
        let (systems, recording) = (*systems, self.ensemble.recorder.recording);
        let runs = || block.sets.clone().flat_map(|set| block.runs.clone().map(move |run| (set, run)));
        let first_system = system_of(systems, block.sets.start);
        let saved = |(set, run)| {
            let (record, _) = recording.saved_record(set, run, part)?;
            configuration::read(record, request.saved_kinds, systems[system_of(systems, set)].outline)
        };
        let saved = Vec::from_iter(runs().filter(|_| recording.saved.is_some()).map(saved));
        let lacking = Vec::from_iter((0..saved.len()).filter(|&run| saved[run].is_none()));
        if !lacking.is_empty() {
            return Ok(Err(Setback::Alone { runs: lacking, outgrown: 0 }));
        }
        let starts =
            match saved.is_empty() {
                true => {
                    Vec::from_iter((first_system..=system_of(systems, block.sets.end - 1)).map(|system| {
                        Start { system, sites: &systems[system].outline.sites, step: 0, passes: 0 }
                    }))
                }
                false => Vec::from_iter(
                    saved
                        .iter()
                        .flatten()
                        .enumerate()
                        .map(|(run, saved)| self.start_from(run, saved, recording.first_step)),
                ),
            };
        let origins = self.ensemble.origins.upload(&starts)?;
        let most_sites = starts.iter().map(|start| start.sites.len()).max().unwrap_or(0);
        let status = |(number, (set, run))| RunStatus {
            origin: origins[if saved.is_empty() { system_of(systems, set) - first_system } else { number }],
            stream: part.stream(set, run),
            stage: NEW,
            ..RunStatus::zeroed()
        };
        let Some(active_steps) =
            self.ensemble.batch.begin(&Vec::from_iter(runs().enumerate().map(status)), most_sites)?
        else {
            return Ok(Err(Setback::TooLarge));
        };
        let parameters = recording.starting_parameters(block, part);
        self.ensemble
            .recorder
            .begin(block, &parameters, ModelMemory { active_steps, ..ModelMemory::default() }, part)
            .map(Ok)
    }

    /// As in `Stepper::start_from`, the choice of rules anew counts as a pass.
    pub(super) fn start_from<'c>(
        &self,
        run: usize,
        configuration: &'c Configuration,
        step: u64,
    ) -> Start<'c> {
        Start {
            system: self.system_of(run),
            sites: &configuration.sites,
            step,
            passes: configuration.passes + 1,
        }
    }

    /// Takes the runs to the last of `steps`, with a sample at each.
    pub(super) fn sample(&mut self, steps: &[u64], may_halt: bool, part: &mut Part) -> Attempt<Samples> {
        let (recording, runs) = (self.ensemble.recorder.recording, run_count(self.block) as f64);
        let samples = self.ensemble.batch.open_window(steps, may_halt)?;
        let length = (recording.last_step - recording.first_step) as f64 + 1.0;
        loop {
            if !self.ensemble.batch.advance()? {
                return Ok(Err(Setback::TooLarge));
            }
            let counters = self.ensemble.batch.counters;
            part.progress((counters.steps as f64 / length).max(counters.halted as f64).min(runs))?;
            // The recorder may yet find that a run had stopped before it failed.
            if recording.formulas.stop.is_none() {
                attempt!(self.check_runs());
            }
            if counters.unfinished == 0 {
                return Ok(Ok(samples));
            }
        }
    }

    /// Gives the batch up if the kernel has left runs to the host that had not ended before.
    pub(super) fn check_runs(&mut self) -> Attempt<()> {
        let batch = &mut self.ensemble.batch;
        if std::mem::take(&mut batch.counters.left_to_host) == 0 {
            return Ok(Ok(()));
        }
        let (statuses, ending_steps) = (batch.statuses()?, batch.ending_steps()?);
        let is_left =
            |&run: &usize| statuses[run].stage >= FAILED && ending_steps[run] >= statuses[run].good_steps;
        let runs = Vec::from_iter((0..statuses.len()).filter(is_left));
        let outgrown = runs.iter().filter(|&&run| statuses[run].stage == OUTGROWN).count();
        Ok(if runs.is_empty() { Ok(()) } else { Err(Setback::Alone { runs, outgrown }) })
    }

    fn follow_first_run(&mut self, steps: &[u64]) -> Result<()> {
        if !self.wants_history {
            return Ok(());
        }
        let batch = &self.ensemble.batch;
        let (status, end) = batch.first_run()?;
        for (&step, sample) in steps.iter().zip(batch.samples(1)?.chunks(batch.width())) {
            let step = step.min(status.halted_at.min(end).into());
            record_history(&mut self.history, step, sample[sample.len() - 1]);
            self.wants_history = step < end.into();
            if !self.wants_history {
                break;
            }
        }
        Ok(())
    }

    /// `named` is the system whose objects the table was last told of.
    pub fn report(
        &mut self,
        named: &mut Option<usize>,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (Ensemble { request, systems, recorder, batch, .. }, Block { sets, runs }) =
            (&mut *self.ensemble, self.block);
        let (recording, statuses) = (recorder.recording, batch.statuses()?);
        let parameters = if recording.saves { recorder.parameters()? } else { Vec::new() };
        part.checked(part.schema.start_of(sets.end - 1) + u64::from(runs.end))?;
        for (index, set) in sets.clone().enumerate() {
            let (own, first) = (index * runs.len()..(index + 1) * runs.len(), part.left.start);
            timed(&mut seconds.write, || {
                let system = system_of(systems, set);
                if request.lists_objects() && named.replace(system) != Some(system) {
                    part.name_objects(places(systems[system].outline))?;
                }
                recorder.report(index, part)?;
                let (mut halted, mut longest) = (0, 0);
                for run in own.clone() {
                    let (end, halted_at) = (
                        recorder.ending(run).ended_at().unwrap_or(recording.last_step),
                        statuses[run].halted_at,
                    );
                    (halted, longest) =
                        (halted + u64::from(halted_at != NEVER && end >= halted_at.into()), longest.max(end));
                }
                part.record.totals.add(of_runs(runs.len() as u64, halted, longest));
                (first..).zip(own).filter(|_| recording.saves).try_for_each(|(number, run)| {
                    let parameters = &parameters[run * recording.parameters.len()..];
                    recording.save((number, 1), &self.final_states[run].words(), parameters, part)
                })
            })?;
            part.reach(first + runs.len() as u64, seconds)?;
        }
        Ok(())
    }
}
