//! Takes a batch of runs through their steps together, and reports them in order. A lone run is a batch of one.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::abi::LOG_STEPS;
use super::columns::Column;
use super::held_output::Overflow;
use super::library::HostLibrary;
use super::memory::BatchMemory;
use super::run::{Ending, Run, in_run};
use super::{Simulation, StepView};
use crate::device::cache::Binary;
use crate::device::{Module, Sequence};
use crate::diagnostic::Result;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::recorder::Feed;

/// How long the steps that are started together should take.
const STRIDE_TIME: Duration = Duration::from_millis(40);
/// The same when an observer is watching.
const FRAME: Duration = Duration::from_millis(15);
/// A stride has at most this many times the steps of the one before.
const STRIDE_GROWTH: f64 = 8.0;

/// What a thread keeps from one batch to the next. Code that has variables of its own is not kept, but is loaded
/// anew, so that none of them outlives its run.
pub struct Worker<'a> {
    simulation: Simulation<'a>,
    feed: Option<Feed<'a>>,
    module: Option<Box<dyn Module>>,
    library: Option<Rc<HostLibrary>>,
    overflow: Rc<Overflow>,
}

impl<'a> Worker<'a> {
    pub fn new(simulation: Simulation<'a>, feed: Option<Feed<'a>>) -> Self {
        Self { simulation, feed, module: None, library: None, overflow: Rc::default() }
    }

    /// Simulates the part's next runs, and reports them. Returns the endings of those that have succeeded.
    pub fn run(&mut self, block: &Block, part: &mut Part, seconds: &mut Seconds) -> Result<Vec<Ending>> {
        let (simulation, started) = (self.simulation, Instant::now());
        let module = self.module.take().map_or_else(|| self.load_module(), Ok);
        let batch = module.as_ref().map_err(Clone::clone).and_then(|module| {
            let mut batch = self.begin(&**module, block, part)?;
            seconds.read += started.elapsed().as_secs_f64();
            let (started, writing) = (Instant::now(), seconds.write);
            let advanced = batch.advance(self.feed.as_mut(), part, seconds);
            seconds.simulate += started.elapsed().as_secs_f64() - (seconds.write - writing);
            advanced.map(|()| batch)
        });
        let endings = timed(&mut seconds.write, || match batch {
            Ok(batch) => batch.report(self.feed.as_mut(), part),
            Err(failure) if block.count() == 1 => {
                let (set, run) = (block.sets.start, block.runs.start);
                part.fail_with(set, run, None, in_run(simulation.request, run, failure)).map(|()| Vec::new())
            }
            Err(failure) => Err(failure),
        });
        self.module = module.ok().filter(|_| simulation.schedule.keeps_kernels);
        endings
    }

    fn fresh(&self, binary: &Binary) -> Binary {
        let path = binary.path.clone().filter(|_| self.simulation.request.is_single());
        Binary { bytes: binary.bytes.clone(), path }
    }

    fn load_module(&self) -> Result<Box<dyn Module>> {
        let Simulation { device, interface, binaries, request, .. } = self.simulation;
        let module = device.load(&self.fresh(&binaries.kernels))?;
        let mut graphs = interface.model.graphs.iter().zip(&request.graphs);
        graphs.try_for_each(|(graph, tables)| module.write_global(&graph.symbol(), tables)).map(|()| module)
    }

    fn library(&mut self) -> Result<Option<Rc<HostLibrary>>> {
        let Simulation { interface, binaries, request, schedule, .. } = self.simulation;
        let (Some((binary, cpu)), None) = (&binaries.host, &self.library) else {
            return Ok(self.library.clone());
        };
        let library = cpu.open_library(&self.fresh(binary))?;
        let library = Rc::new(HostLibrary::new(library, &interface.model, schedule.is_at_once())?);
        for (graph, tables) in interface.model.graphs.iter().zip(&request.graphs) {
            library.write(&graph.symbol(), tables)?;
        }
        self.library = schedule.shares_host_code.then(|| library.clone());
        Ok(Some(library))
    }

    /// Gives each run its memory and its state, and runs its init functions.
    fn begin<'m>(&mut self, module: &'m dyn Module, block: &'m Block, part: &Part) -> Result<Batch<'m>>
    where
        'a: 'm,
    {
        let simulation = self.simulation;
        let memory =
            Rc::new(BatchMemory::new(simulation.device, module, simulation.interface, block.count())?);
        let mut runs = Vec::new();
        for (set, run) in block.sets.clone().flat_map(|set| block.runs.clone().map(move |run| (set, run))) {
            let mut run = Run::start(
                simulation.request,
                (memory.clone(), runs.len()),
                self.library()?,
                (set, run),
                part,
            );
            run.host.output.spill(&self.overflow)?;
            runs.push(run);
        }
        self.feed.iter_mut().try_for_each(|feed| feed.begin_block(block, part))?;
        let key_seed = (simulation.format < 2).then(|| runs[0].host.device_state.seed);
        Ok(Batch {
            simulation,
            block,
            step: memory.record_step(key_seed)?,
            memory,
            runs,
            overflow: self.overflow.clone(),
        })
    }
}

struct Batch<'a> {
    simulation: Simulation<'a>,
    block: &'a Block,
    step: Box<dyn Sequence + 'a>,
    memory: Rc<BatchMemory<'a>>,
    runs: Vec<Run<'a>>,
    overflow: Rc<Overflow>,
}

impl Batch<'_> {
    /// Runs the steps, until every run has ended or failed.
    fn advance(&mut self, mut feed: Option<&mut Feed>, part: &mut Part, seconds: &mut Seconds) -> Result<()> {
        let Simulation { request, interface, observer, .. } = self.simulation;
        let reads_agents = request.snapshots.is_some()
            || request.columns.iter().any(|column| matches!(column, Column::Over { .. }));
        let (first, lists) = (request.first_step, interface.model.lists().count());
        let (mut done, mut stride) = (0, 1);
        self.take_step(feed.as_deref_mut(), first, part, seconds)?;
        while done < request.steps && self.runs.iter().any(|run| run.is_going) {
            let now = first + done;
            let may_end = self.runs.iter().any(|run| run.is_going && run.host.exits_early);
            let bounds = [
                stride,
                self.show(now, false, part, seconds)?,
                request.steps - done,
                LOG_STEPS - done % LOG_STEPS,
                if reads_agents { request.reported.next_step(now + 1) - now } else { u64::MAX },
                request.recorded.as_ref().map_or(u64::MAX, |recorded| recorded.next_pause(now) - now),
                if interface.model.step.is_empty() && !interface.prints && !may_end { u64::MAX } else { 1 },
            ];
            let (size, started) = (bounds.into_iter().min().unwrap_or(1), Instant::now());
            // SAFETY: the step was recorded for this memory.
            unsafe { self.memory.advance(&*self.step, size) }?;
            let span = if observer.is_some() { FRAME } else { STRIDE_TIME };
            stride = (span.div_duration_f64(started.elapsed()) * size as f64)
                .clamp(1.0, STRIDE_GROWTH * stride.min(LOG_STEPS) as f64) as u64;
            for run in &mut self.runs {
                run.attempt(|run| run.after_steps(size));
                run.host.output.spill(&self.overflow)?;
            }
            // After a single step, the runs have the counts that their step functions have left.
            let logged = if size > 1 { self.memory.logged(done..done + size)? } else { Vec::new() };
            let mut logged = logged.chunks(lists);
            for _ in 0..size {
                done += 1;
                for (run, counts) in self.runs.iter_mut().zip(&mut logged).filter(|pair| pair.0.is_going) {
                    run.counts.copy_from_slice(counts);
                }
                self.take_step(feed.as_deref_mut(), first + done, part, seconds)?;
            }
            part.progress(self.runs.len() as f64 * done as f64 / request.steps as f64)?;
        }
        if self.runs[0].failure.is_none() {
            self.show(first + done, true, part, seconds)?;
        }
        Ok(())
    }

    /// Shows the run to the observer, if there is one. Returns how many steps may pass before the next call.
    fn show(&self, step: u64, is_last: bool, part: &Part, seconds: &mut Seconds) -> Result<u64> {
        let Some(observer) = self.simulation.observer else { return Ok(u64::MAX) };
        let Run { set, run, host, .. } = &self.runs[0];
        let (device_state, sweep) = (&host.device_state, &self.simulation.request.sweep);
        let lists = || (0..device_state.lists.len()).map(|list| device_state.download(list)).collect();
        let view =
            StepView { schema: part.schema, sweep, set: *set, run: *run, step, is_last, lists: &lists };
        timed(&mut seconds.write, || observer.observe(&view))
    }

    /// Takes any step, reported or not, and stops the runs that end there.
    fn take_step(
        &mut self,
        feed: Option<&mut Feed>,
        step: u64,
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (request, is_lone) = (self.simulation.request, self.runs.len() == 1);
        // Only the lowest failure of a set is reported, so the runs after it need not go on.
        for runs in self.runs.chunks_mut(self.block.runs.len()) {
            runs.iter_mut().skip_while(|run| run.failure.is_none()).for_each(Run::stop);
        }
        if !self.runs.iter().any(|run| run.is_going) {
            return Ok(());
        }
        let mut feed = feed.zip(request.recorded.as_ref());
        if let Some((feed, recorded)) = &mut feed {
            recorded.take(feed, &mut self.runs, step, part)?;
        }
        let is_reported = request.reported.is_reported(step);
        for (index, run) in self.runs.iter_mut().enumerate().filter(|(_, run)| run.is_going) {
            run.steps = step - request.first_step;
            if is_reported && feed.is_none() {
                run.attempt(Run::add_row);
            }
            if is_lone && run.rows.is_due(part) {
                timed(&mut seconds.write, || run.rows.pass_on(&request.columns, part.left.start, part))?;
            }
            if is_reported && request.snapshots.is_some() {
                timed(&mut seconds.write, || run.attempt(|run| run.snapshot(step)));
            }
            if run.host.has_ended(run.steps) || feed.as_ref().is_some_and(|(feed, _)| feed.has_ended(index)) {
                run.stop();
            }
        }
        Ok(())
    }

    /// Runs the exit functions, and passes on each set's results or its lowest failure.
    fn report(mut self, mut feed: Option<&mut Feed>, part: &mut Part) -> Result<Vec<Ending>> {
        let (request, mut endings) = (self.simulation.request, Vec::new());
        let per_set = self.block.runs.len();
        if let Some(feed) = feed.as_mut().filter(|_| self.runs.iter().any(|run| run.failure.is_none())) {
            feed.end(part)?;
        }
        'sets: for (index, runs) in self.runs.chunks_mut(per_set).enumerate() {
            let (fault, mut records) =
                (feed.as_ref().and_then(|feed| feed.recorder.fault(index)), Vec::new());
            for run in runs {
                // Exit functions may also print in ways that are not held back.
                release(run, &self.overflow, part)?;
                let ending = run.finish().and_then(|ending| match &fault {
                    Some((failed, _, fault)) if *failed == run.run => Err(fault.clone().into()),
                    _ => Ok(ending),
                });
                release(run, &self.overflow, part)?;
                let mut ending = match ending {
                    Ok(ending) => ending,
                    Err(failure) => {
                        part.fail_with(run.set, run.run, None, failure)?;
                        continue 'sets;
                    }
                };
                let number = part.schema.start_of(run.set) + u64::from(run.run);
                if feed.is_none() {
                    let last = std::mem::take(&mut ending.values);
                    std::mem::take(&mut run.rows).finish(&request.columns, number, last, part)?;
                }
                records.extend(ending.record.take().map(|words| (number, words)));
                endings.push(ending);
            }
            let Some(feed) = &mut feed else { continue };
            feed.recorder.report(index, part)?;
            for (run, (number, words)) in (index * per_set..).zip(records) {
                feed.save_run((run, number), &words, part)?;
            }
        }
        Ok(endings)
    }
}

/// Prints what a run's host functions have printed so far, if that has been held back.
fn release(run: &mut Run, overflow: &Overflow, part: &mut Part) -> Result<()> {
    let mut text = std::mem::take(&mut run.host.output);
    if text.is_empty() {
        return Ok(());
    }
    text.spill(overflow)?;
    part.in_order(Box::new(move |_| text.release()))
}
