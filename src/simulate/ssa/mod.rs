//! Runs a stochastic program: an ensemble reduced to statistics, or trajectories in batches.

mod abi;
mod columns;
mod faults;
mod kernels;
mod pool;
#[cfg(test)]
mod tests;

pub use columns::Columns;
pub use kernels::Kernels;

use super::{Progress, random};
use crate::device::{Device, Memory};
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::reactions::ssa::{Interface, Layout};
use crate::results::summary::{Seconds, timed};
use crate::results::{Table, heading};
use abi::Job;
use pool::Pool;

/// Trajectories are held this many bytes at a time.
const BATCH_BYTES: usize = 128 << 20;
/// Statistics are summed in several copies, so that runs do not queue at one address.
const MAX_COPIES: usize = 64;
const COPIES_BYTES: usize = 16 << 20;

pub struct Request {
    pub times: Vec<f64>,
    pub columns: Columns,
    pub inputs: Vec<f64>,
    pub runs: u32,
    pub seed: u64,
    pub each: bool,
    pub layout: Option<Layout>,
}

impl Request {
    /// A CPU thread fires some fifteen times as fast as one run on a GPU.
    pub fn suits_gpu(&self, cpu_threads: usize) -> bool {
        self.runs as usize > 16 * cpu_threads
    }
}

pub struct Outcome {
    pub firings: u64,
    pub layouts: Vec<Layout>,
}

pub struct Simulation<'a> {
    pub device: &'a dyn Device,
    pub interface: &'a Interface,
    pub kernels: &'a Kernels<'a>,
    pub request: &'a Request,
}

impl Simulation<'_> {
    pub fn run(&self, table: &mut dyn Table, progress: Progress, seconds: &mut Seconds) -> Result<Outcome> {
        let Request { times, columns, inputs, runs, seed, each, .. } = self.request;
        let times_memory = self.device.upload(times)?;
        let columns_memory = self.device.upload(&columns.for_kernel(self.kernels.slots()))?;
        let inputs_memory = self.device.upload(inputs)?;
        let job = Job {
            times: times_memory.address(),
            columns: columns_memory.address(),
            inputs: inputs_memory.address(),
            key: random::key(*seed),
            rows: times.len() as u32,
            column_count: columns.names.len() as u32,
            row_words: columns.row_words() as u64,
            copies: 1,
            ..Job::default()
        };
        let mut pool = Pool::new(self)?;
        if *each || *runs == 1 {
            self.trajectories(job, &mut pool, table, progress, seconds)?;
        } else {
            self.statistics(job, &mut pool, table, progress, seconds)?;
        }
        Ok(pool.outcome)
    }

    fn allocate_results(&self, bytes: usize) -> Result<Box<dyn Memory + '_>> {
        let free = self.device.free_memory()?;
        if bytes > free / 4 * 3 {
            let message = format!(
                "the table needs {} MiB while it is made, and {} MiB are free",
                bytes >> 20,
                free >> 20
            );
            return Err(Diagnostic::error(message)
                .help("ask for fewer rows, or for fewer columns with --select")
                .into());
        }
        self.device.allocate(bytes)
    }

    fn trajectories(
        &self,
        job: Job,
        pool: &mut Pool,
        table: &mut dyn Table,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let Request { times, columns, runs, each, .. } = self.request;
        let width = columns.names.len();
        let run_bytes = times.len() * width * size_of::<f64>();
        let batch = (BATCH_BYTES / run_bytes.max(1)).clamp(1, *runs as usize);
        let memory = self.allocate_results(batch * run_bytes)?;
        let (mut values, mut row) = (Vec::new(), Vec::new());
        for first_run in (0..*runs).step_by(batch) {
            let count = (runs - first_run).min(batch as u32);
            let job = Job { table: memory.address(), first_run, runs: count, ..job };
            // A batch that starts again writes the same values to the same places.
            timed(&mut seconds.simulate, || {
                while !pool.run_batch(job, progress)? {}
                values.resize(count as usize * times.len() * width, 0.0);
                memory.read_bytes(0, bytemuck::cast_slice_mut(&mut values))
            })?;
            timed(&mut seconds.write, || -> Result<()> {
                if first_run == 0 {
                    let own = ["run", "time"].into_iter().skip(usize::from(!each)).map(str::to_owned);
                    table.header(
                        &own.chain(columns.names.iter().map(|name| heading(name))).collect::<Vec<_>>(),
                    )?;
                }
                let mut values = values.iter();
                for run in first_run..first_run + count {
                    for &time in times {
                        row.clear();
                        row.extend(each.then_some(f64::from(run + 1)).into_iter().chain([time]));
                        row.extend(
                            columns.divisors.iter().zip(&mut values).map(|(divisor, value)| value / divisor),
                        );
                        table.row(&row)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn statistics(
        &self,
        job: Job,
        pool: &mut Pool,
        table: &mut dyn Table,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let Request { times, columns, runs, .. } = self.request;
        let copy_bytes = times.len() * columns.row_words() * size_of::<u64>();
        let copies = (COPIES_BYTES / copy_bytes.max(1)).clamp(1, MAX_COPIES.min(*runs as usize));
        let rows = timed(&mut seconds.simulate, || {
            loop {
                let memory = self.allocate_results(copies * copy_bytes)?;
                let job = Job { sums: memory.address(), copies: copies as u32, runs: *runs, ..job };
                if pool.run_batch(job, progress)? {
                    return columns.reduce(&*memory, copies, times, *runs);
                }
            }
        })?;
        timed(&mut seconds.write, || {
            let pairs = columns
                .names
                .iter()
                .flat_map(|name| ["mean", "sd"].map(|kind| format!("{}-{kind}", heading(name))));
            let header: Vec<_> = ["time".to_owned()].into_iter().chain(pairs).collect();
            table.header(&header)?;
            rows.chunks(header.len()).try_for_each(|row| table.row(row))
        })
    }
}
