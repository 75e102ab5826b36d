//! Gives each CPU thread a run at a time, and passes the runs' results on in order.
//!
//! A thread reports its run to a [`Part`] of its own, which only notes the calls. The job's part gets the same calls once
//! it has had those of all earlier runs. So tables, failures and checkpoints are as if the runs had followed one another.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::part::{Call, Part};
use super::sweep::Sweep;
use crate::device::{cpu, locked};
use crate::diagnostic::{Context, Failure, Result};
use crate::results::parts::{TableSchema, Total};
use crate::results::summary::{Seconds, timed};

/// How often progress is reported while no run ends.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Simulates the one run of a part, and reports it there.
pub type Simulate<'a, T> = Box<dyn FnMut(&mut Part) -> Result<T> + 'a>;

struct Finished<T> {
    calls: Vec<Call>,
    totals: Total,
    outcome: Result<T>,
}

/// What the threads share.
struct Queue<'a> {
    schema: &'a TableSchema,
    sweep: &'a Sweep,
    runs: Mutex<Receiver<u64>>,
    /// The runs before this one are no longer wanted.
    first_wanted: AtomicU64,
    /// For each thread, the bits of the fraction of its run that is done.
    fractions: Vec<AtomicU64>,
}

/// Does all the runs of a part on `threads` threads, which get at most `lead` runs ahead of the part. Each thread calls
/// `start` once. `take` gets what each run returns, after the run has been reported.
pub fn run<'w, T: Send>(
    (threads, lead): (usize, usize),
    start: &(dyn Fn() -> Result<Simulate<'w, T>> + Sync),
    take: &mut dyn FnMut(T, &mut Part),
    part: &mut Part,
    seconds: &mut Seconds,
) -> Result<()> {
    let ((orders, runs), (results, finished)) = (channel(), channel());
    let queue = &Queue {
        schema: part.schema,
        sweep: part.sweep,
        runs: Mutex::new(runs),
        first_wanted: AtomicU64::new(0),
        fractions: (0..threads).map(|_| AtomicU64::new(0)).collect(),
    };
    // Each thread is a pool of its own, so that its launches stay on it.
    let pools = (0..threads).map(|_| cpu::thread_pool(1)).collect::<Result<Vec<_>>>()?;
    std::thread::scope(|scope| {
        let started = pools.iter().enumerate().try_for_each(|(thread, pool)| {
            let results = results.clone();
            let work = move || pool.install(|| queue.serve(thread, start, &results));
            std::thread::Builder::new().spawn_scoped(scope, work).map(drop)
        });
        let outcome = started
            .context(|| format!("cannot start {threads} threads"))
            .and_then(|()| queue.collect((orders, &finished), lead as u64, take, part, seconds));
        queue.first_wanted.store(u64::MAX, Relaxed);
        outcome
    })
}

type Message<T> = (u64, std::thread::Result<Finished<T>>);

impl Queue<'_> {
    fn serve<'w, T>(
        &self,
        thread: usize,
        start: &dyn Fn() -> Result<Simulate<'w, T>>,
        results: &Sender<Message<T>>,
    ) {
        let mut simulate = None;
        let next = || locked(&self.runs).recv().ok();
        for run in std::iter::from_fn(next).filter(|&run| run >= self.first_wanted.load(Relaxed)) {
            let mut progress = |fraction: f64| {
                self.fractions[thread].store(fraction.to_bits(), Relaxed);
                if run < self.first_wanted.load(Relaxed) { Err(Failure::Interrupted) } else { Ok(()) }
            };
            let finished = catch_unwind(AssertUnwindSafe(|| {
                let mut sink =
                    |_, _: &mut dyn FnMut() -> Result<()>| unreachable!("the calls are only noted");
                let mut part =
                    Part::new((self.schema, self.sweep), run..run + 1, None, &mut sink, &mut progress);
                part.noted = Some(Vec::new());
                let outcome = match simulate.get_or_insert_with(start) {
                    Ok(simulate) => simulate(&mut part),
                    Err(failure) => Err(failure.clone()),
                };
                Finished { calls: part.noted.take().unwrap_or_default(), totals: part.record.totals, outcome }
            }));
            self.fractions[thread].store(0, Relaxed);
            let _ = results.send((run, finished));
        }
    }

    fn collect<T>(
        &self,
        (orders, results): (Sender<u64>, &Receiver<Message<T>>),
        lead: u64,
        take: &mut dyn FnMut(T, &mut Part),
        part: &mut Part,
        seconds: &mut Seconds,
    ) -> Result<()> {
        // A place for each run that has been ordered, from the part's next run on.
        let mut waiting: VecDeque<Option<Finished<T>>> = VecDeque::new();
        while !part.left.is_empty() {
            let first = part.left.start;
            for run in first + waiting.len() as u64..part.left.end.min(first.saturating_add(lead)) {
                let _ = orders.send(run);
                waiting.push_back(None);
            }
            let Some(Finished { calls, totals, outcome }) = waiting[0].take() else {
                match timed(&mut seconds.simulate, || results.recv_timeout(PROGRESS_INTERVAL)) {
                    Ok((_, Err(panic))) => {
                        self.first_wanted.store(u64::MAX, Relaxed);
                        resume_unwind(panic)
                    }
                    Ok((run, Ok(finished))) if run >= first => {
                        waiting[(run - first) as usize] = Some(finished)
                    }
                    _ => {}
                }
                let going = self.fractions.iter().map(|bits| f64::from_bits(bits.load(Relaxed)));
                part.progress(waiting.iter().flatten().count() as f64 + going.sum::<f64>())?;
                continue;
            };
            // The other threads simulate meanwhile, so this time counts as theirs.
            let started = Instant::now();
            calls.into_iter().try_for_each(|call| call(part))?;
            part.record.totals.add(totals);
            take(outcome?, part);
            seconds.simulate += started.elapsed().as_secs_f64();
            part.reach(first + 1, seconds)?;
            waiting.drain(..waiting.len().min((part.left.start - first) as usize));
            self.first_wanted.store(part.left.start, Relaxed);
        }
        Ok(())
    }
}
