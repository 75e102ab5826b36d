//! Gathers a job's runs from a checkpoint, this process and other GPUs, and sends them to a table or a shard.

use std::cell::Cell;
use std::ops::Range;

use super::gpus::{self, Helpers};
use super::identity;
use crate::device::cpu;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::engine::call::Call;
use crate::engine::execution::{Execution, Outcome};
use crate::engine::population::Population;
use crate::engine::solution::{Trajectories, Values};
use crate::files::{Replacement, spare_folder};
use crate::results::parts::{
    Assembly, Axis, CancelCheck, Columns, ResultChunk, RunTotals, TableSchema, Total,
};
use crate::results::population::with_sobol_indices;
use crate::results::shards::{Checkpoint, SavedCheckpoint, Shard, ShardHeader, Writer};
use crate::results::states::{SavedState, StateLayout};
use crate::results::summary::{Seconds, literals, timed};
use crate::simulate::Progress;
use crate::simulate::checkpoint_policy::CheckpointPolicy;
use crate::simulate::part::{Hooks, Part, Recipients};
use crate::simulate::reducer::Reducer;
use crate::simulate::sweep::Sweep;

/// What a family says of its job before any of it is done.
pub struct JobShape {
    pub axis: Axis,
    pub columns: Columns,
    /// The summary's totals before any run has been added.
    pub totals: Total,
    /// The number of slices of a search, which stand in the place of runs.
    pub slices: Option<u32>,
    /// See [`ShardHeader::attachments`].
    pub attachments: String,
    /// See [`ShardHeader::layout`].
    pub layout: Option<String>,
    /// Given if the driver reports the states in which its runs end, as `save-state` asks.
    pub final_states: Option<StateLayout>,
}

impl JobShape {
    pub fn new(axis: Axis, columns: Columns, totals: Total) -> Self {
        Self {
            axis,
            columns,
            totals,
            slices: None,
            attachments: String::new(),
            layout: None,
            final_states: None,
        }
    }
}

/// The sources of this process's share of the runs.
struct Gatherer<'a> {
    schema: &'a TableSchema,
    sweep: &'a Sweep,
    call: &'a Call<'a>,
    runs: Range<u64>,
    /// Given only if some of the job may go to a shard or a checkpoint, or come from one.
    header: Option<&'a ShardHeader>,
    /// The checkpoint from which the job resumes.
    saved: Option<SavedCheckpoint>,
    checkpoint: Option<Checkpoint>,
    checkpoint_policy: Option<CheckpointPolicy>,
    is_live: bool,
    /// Whether cancelling may leave a table of the finished sets.
    may_salvage: bool,
    /// How many sets that table holds.
    salvaged: Option<u64>,
    helpers: Helpers<'a>,
    run_totals: RunTotals<'a>,
}

type Driver<'a> = Box<dyn FnOnce(&mut Part, &mut Seconds) -> Result<()> + 'a>;
type ChunkSink<'a> = &'a mut dyn FnMut(&ResultChunk, CancelCheck) -> Result<()>;

impl Execution<'_> {
    /// Has `simulate` do the runs that fall to this process, and writes the table or the shard.
    pub(in crate::engine) fn run_parts(
        &mut self,
        shape: JobShape,
        simulate: impl FnOnce(&mut Part, &mut Seconds) -> Result<()>,
    ) -> Result<Outcome> {
        self.run_driver(shape, Box::new(simulate))
    }

    /// The part of `run_parts` that is compiled once, and not for each family.
    fn run_driver(&mut self, shape: JobShape, simulate: Driver) -> Result<Outcome> {
        let (task, device) = (self.task, self.target.device);
        let (request, sharing) = (&task.request, &task.request.sharing);
        let JobShape { axis, columns, totals, slices, attachments, layout, final_states } = shape;
        let state = final_states.map(|layout| task.state_header(layout)).transpose()?;
        // A shard keeps the states for `merge`.
        let state_path = request.save_state.clone().filter(|_| state.is_some() && sharing.shard.is_none());
        let state_file = Replacement::of_option(&state_path)?;
        if state.is_some() && sharing.shard.is_some() {
            task.call
                .status("the shard holds its runs' states, which `merge` writes if it is given ‹save-state›");
        }
        let (swept, sets, runs) =
            (task.sweep.names.clone(), task.sweep.sets(), slices.unwrap_or(task.runs()));
        (self.detail.every, self.detail.first_step) = axis.spacing();
        let Population { pooling, sobol } = task.population.clone();
        let (labels, each) = (task.labels.clone(), request.each && pooling.is_none());
        let schema = TableSchema { swept, labels, sets, runs, each, axis, columns, pooling, sobol };
        self.detail.describe(&schema);
        if !schema.is_valid() {
            return Err(Failure::usage("the job has more than the limit of 2^64 runs in all"));
        }
        let (shard, saved) = (sharing.shard.unwrap_or(Shard::WHOLE), super::saved_checkpoint(request)?);
        let (runs, cards) = (shard.of(schema.total()), gpus::cards(request)?);
        let path = request.checkpoint_path().filter(|path| runs.end - runs.start > 1 || path.exists());
        let path = path.filter(|_| !sharing.is_disposable);
        if let Some(path) = path.as_ref().filter(|path| path.exists() && saved.is_none()) {
            let path = path.display();
            task.call.warn(&[match sharing.resume {
                true => {
                    Diagnostic::warning(format!("{path} is damaged from its start, so this run starts anew"))
                }
                false => Diagnostic::warning(format!("this run starts anew, though there is {path}"))
                    .help("‹resume› continues from a checkpoint"),
            }]);
        }
        if sharing.shard.is_some() && slices.is_none() {
            task.call.status(&format!(
                "shard {shard} has {} of {}",
                runs.end - runs.start,
                count(schema.total() as usize, "run")
            ));
        }
        let describe = || {
            let (job, device_name, schema, totals) =
                (identity::job(task)?, device.name(), schema.clone(), totals.clone());
            let arithmetic = device.arithmetic();
            let device = if device.is_gpu() { "gpu" } else { "cpu" }.to_owned();
            Result::<_>::Ok(ShardHeader {
                job,
                shard,
                device,
                device_name,
                arithmetic,
                layout,
                attachments,
                schema,
                totals,
                state: state.clone(),
                origin: self.detail.origin.clone(),
            })
        };
        let header =
            (path.is_some() || sharing.shard.is_some() || cards.len() > 1).then(describe).transpose()?;
        let mut feed = self.viewer.and_then(|viewer| viewer.live_feed(&schema));
        if feed.is_some() || request.trace || saved.is_some() {
            task.call.restart.rule_out();
        }
        let mut gatherer = Gatherer {
            schema: &schema,
            sweep: &task.sweep,
            call: &task.call,
            run_totals: RunTotals::new(&schema, runs.start, totals),
            runs,
            header: header.as_ref(),
            helpers: Helpers::new(task, cards, saved.is_some()),
            saved,
            is_live: feed.is_some(),
            may_salvage: sets > 1
                && schema.sets_per_pool() == 1
                && sharing.shard.is_none()
                && !sharing.is_disposable
                && !self.is_in_memory(),
            salvaged: None,
            checkpoint_policy: (path.is_some() || feed.is_some())
                .then(|| CheckpointPolicy::new(sharing.checkpoint, device.is_gpu())),
            checkpoint: path.zip(header.as_ref()).map(|(path, header)| Checkpoint::new(path, header)),
        };
        gatherer.run_totals.states =
            state.filter(|_| state_file.is_some()).map(|state| SavedState::new(state, &schema));

        let is_plain_in_memory = self.is_in_memory() && self.viewer.is_none() && header.is_none();
        let written = match (header.as_ref().filter(|_| sharing.shard.is_some()), schema.axis.rows()) {
            (Some(header), _) => self.write(|out, name, progress, seconds| {
                let failure = |error| Failure::of_writing(name, &error);
                let mut writer = Writer::new(out, header).map_err(failure)?;
                gatherer.run(
                    &mut |chunk, _| writer.write(chunk).map_err(failure),
                    None,
                    progress,
                    seconds,
                    simulate,
                )
            }),
            (None, _) if schema.columns == Columns::Answer => self.write(|out, name, progress, seconds| {
                gatherer.run(&mut |_, _| Ok(()), None, progress, seconds, simulate)?;
                out.write_all(gatherer.run_totals.answer().as_bytes())
                    .map_err(|error| Failure::of_writing(name, &error))
            }),
            (None, Some(rows)) if is_plain_in_memory && !schema.has_statistics() && sobol.is_none() => {
                self.keep_trajectories(&mut gatherer, rows as usize, simulate)
            }
            (None, _) => {
                let (mut failed_sets, is_in_memory) = (Vec::new(), self.is_in_memory());
                let written = self.write_table(|table, progress, seconds| {
                    with_sobol_indices(&schema, table, &|warnings| task.call.warn(warnings), |table| {
                        let mut assembly =
                            Assembly::new(&schema, table, spare_folder(request.output.as_deref()));
                        let mut take = |chunk: &ResultChunk, check_cancel: CancelCheck| {
                            failed_sets.extend(failed_set(chunk).filter(|_| is_in_memory));
                            assembly.take(chunk, check_cancel)?;
                            feed.as_mut().map_or(Ok(()), |feed| feed(chunk, &mut assembly))
                        };
                        gatherer.run(&mut take, None, progress, seconds, simulate)?;
                        gatherer.salvaged.map_or(Ok(()), |sets| assembly.end_early(sets))?;
                        Ok(assembly.into_histograms())
                    })
                });
                self.failed_sets = failed_sets;
                written.map(|histograms| self.detail.histograms = histograms)
            }
        };
        drop(feed);
        if let (Some(sets), Err(Failure::Interrupted)) = (gatherer.salvaged, &written) {
            self.keep_salvaged(sets);
        }
        if schema.columns == Columns::Answer {
            self.detail.assignment = literals(gatherer.run_totals.answer()).unwrap_or_default();
        }
        let states = gatherer.run_totals.states.take().zip(state_file.zip(state_path));
        let written =
            written.and_then(|()| states.map_or(Ok(()), |(states, (file, path))| states.save(file, &path)));
        let mut report = gatherer.end(written)?;
        if let (Err(Failure::Faults(faults)), Some(shard)) = (&mut report.verdict, sharing.shard)
            && let Some(total) = faults.last_mut()
        {
            total.help = Some(format!("shard {shard} is written all the same, and can be merged"));
        }
        self.schema = Some(schema);
        Ok(report)
    }

    /// Has the driver copy its rows straight into one block of memory, which becomes the job's values.
    fn keep_trajectories(&mut self, gatherer: &mut Gatherer, times: usize, simulate: Driver) -> Result<()> {
        let schema = gatherer.schema;
        let set_length = schema.runs as usize * times * schema.columns.count();
        let mut values = self
            .task
            .workers
            .buffers()
            .take(u128::from(schema.sets) * set_length as u128, cpu::free_memory)?;
        let mut failed_sets = Vec::new();
        self.write(|_, _, progress, seconds| {
            let mut take = |chunk: &ResultChunk, _: CancelCheck| {
                failed_sets.extend(failed_set(chunk));
                Ok(())
            };
            gatherer.run(&mut take, Some(&mut values), progress, seconds, simulate)
        })?;
        failed_sets.iter().for_each(|&set| values[set as usize * set_length..][..set_length].fill(f64::NAN));
        let shape = [schema.sets as usize, schema.runs as usize, times, schema.columns.count()];
        (self.values, self.failed_sets) = (Values::Trajectories(Trajectories { shape, values }), failed_sets);
        Ok(())
    }

    /// Puts the table of an interrupted sweep beside the output file, under a name that no file has.
    fn keep_salvaged(&mut self, sets: u64) {
        let kept = match self.output.take() {
            Some(file) => file.commit_beside("interrupted"),
            None => Ok(None),
        };
        match kept {
            Ok(path) => self.task.call.status(&format!(
                "{} holds the first {sets} of {}, with `nan` for those that had not finished",
                path.map_or("the table".to_owned(), |path| path.display().to_string()),
                count(self.task.sweep.sets() as usize, "parameter set"),
            )),
            Err(failure) => self.task.call.warn(failure.diagnostics()),
        }
    }
}

fn failed_set(chunk: &ResultChunk) -> Option<u64> {
    if let ResultChunk::Failed(failed) = chunk { Some(failed.set) } else { None }
}

impl Gatherer<'_> {
    fn run(
        &mut self,
        destination: ChunkSink,
        trajectories: Option<&mut [f64]>,
        progress: Progress,
        seconds: &mut Seconds,
        simulate: Driver,
    ) -> Result<()> {
        timed(&mut seconds.read, || self.resume(destination, progress))?;
        let (start, earlier) = (self.run_totals.runs.end, self.run_totals.sum.seconds);
        let end = self.header.map_or(Ok(self.runs.end), |header| self.helpers.start(header, start))?;
        let (recipients, checkpoint_end) =
            (Cell::new(Recipients::Both), self.checkpoint.as_ref().map(|_| self.runs.end));
        let restart = &self.call.restart;
        let mut sink = |chunk: ResultChunk, check_cancel: CancelCheck| {
            restart.rule_out();
            let checkpoint = self.checkpoint.as_mut().filter(|_| recipients.get() != Recipients::Output);
            self.call.warn(checkpoint.and_then(|checkpoint| checkpoint.record(&chunk)).as_slice());
            if recipients.get() == Recipients::Checkpoint {
                return Ok(());
            }
            destination(&chunk, check_cancel).map(|()| self.run_totals.take(chunk))
        };
        let (control, may_salvage) = (self.call.control, self.may_salvage);
        let hooks = Hooks {
            status: &|line| control.status(line),
            should_salvage: &|| may_salvage && control.should_salvage(),
            redirect: &|next| recipients.set(next),
            rule_out_restart: &|| restart.rule_out(),
        };
        // A driver reports every run of a table that is made from tallies.
        let of_runs = self.schema.pooling.as_ref().map(|_| TableSchema {
            each: true,
            pooling: None,
            ..self.schema.clone()
        });
        let mut part = Part::new(
            (of_runs.as_ref().unwrap_or(self.schema), self.sweep),
            start..end,
            self.checkpoint_policy.take(),
            &mut sink,
            progress,
        );
        part.reducer = of_runs.as_ref().map(|_| Reducer::new(self.schema, self.sweep, start));
        self.is_live.then(|| part.go_live());
        (part.hooks, part.trajectories, part.checkpoint_end) = (hooks, trajectories, checkpoint_end);
        let outcome = if start < end { simulate(&mut part, seconds) } else { Ok(()) };
        match outcome.and_then(|()| part.finish(seconds)) {
            Err(Failure::Interrupted) => {
                self.salvaged = Some(part.salvage()?.ok_or(Failure::Interrupted)?);
                return Ok(());
            }
            outcome => outcome?,
        }
        seconds.simulate += earlier;

        let Some(header) = self.header else { return Ok(()) };
        self.helpers.finish(header, seconds, &mut || progress(1.0), &mut |chunk, check_cancel| {
            destination(&chunk, check_cancel).map(|()| self.run_totals.take(chunk))
        })
    }

    fn resume(&mut self, destination: ChunkSink, progress: Progress) -> Result<()> {
        let Some((saved, header)) = self.saved.take().zip(self.header) else { return Ok(()) };
        // If the checkpoint turns out to belong to another job, this run must not replace it.
        let path = self.checkpoint.take().map(|new| new.path).unwrap_or_default();
        let other_shard =
            (saved.header.shard != header.shard).then(|| format!("shard {}", saved.header.shard));
        if let Some(difference) = saved.header.difference(header).or(other_shard) {
            let message = format!("{} is the checkpoint of another job: it has {difference}", path.display());
            let help = "repeat the earlier command, or leave out ‹resume› to start anew";
            return Err(Diagnostic::error(message).help(help).into());
        }
        self.call.warn(saved.header.mixes_devices(header).as_slice());
        self.call.warn(saved.header.mixes_versions(header, &path).as_slice());
        let mut check_cancel = || progress(0.0);
        let (checkpoint, damage) = saved.replay(header, &mut |chunk| {
            check_cancel()?;
            destination(&chunk, &mut check_cancel).map(|()| self.run_totals.take(chunk))
        })?;
        self.checkpoint = Some(checkpoint);
        self.call.warn(damage.as_slice());
        let (done, all) = (self.run_totals.runs.end - self.runs.start, self.runs.end - self.runs.start);
        self.call.status(&match self.schema.columns {
            Columns::Answer => {
                format!("resuming after {:.1}% of the search", 100.0 * done as f64 / all as f64)
            }
            _ => format!("resuming after {done} of {all} runs"),
        });
        Ok(())
    }

    fn end(self, written: Result<()>) -> Result<Outcome> {
        if let Err(failure) = written {
            if let Some(path) = self.checkpoint.and_then(Checkpoint::keep) {
                self.call.status(&format!("the finished runs are kept in {}, for ‹resume›", path.display()));
            }
            return Err(failure);
        }
        self.checkpoint.into_iter().for_each(Checkpoint::discard);
        self.helpers.discard();
        Ok(Outcome::of(self.run_totals, self.call))
    }
}
