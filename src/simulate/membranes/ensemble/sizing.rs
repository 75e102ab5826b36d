//! How many runs the next batch takes, and which runs are to be made alone.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::device::Device;

/// A batch grows while it is shorter than the first, so that launches pay. It shrinks once it is longer than the second,
/// as results and checkpoints come only between batches.
const DURATIONS: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(2)];

/// Why a batch has been given up. Nothing of it has been reported.
pub enum Setback {
    /// The batch's runs or their results take too much memory together.
    TooLarge,
    /// These runs, by their places in the batch, must be made alone. `outgrown` of them have not failed.
    Alone { runs: Vec<usize>, outgrown: usize },
}

pub struct Sizing {
    size: u64,
    /// The fewest runs that keep the device busy.
    width: u64,
    /// The most runs for which there is memory.
    ceiling: u64,
    alone: BTreeSet<u64>,
    /// All runs below this one are made alone too.
    alone_end: u64,
    /// If most runs of a batch grow too large for it, later runs will too. So this many times the batch's number of runs
    /// are then made alone, before another batch is tried.
    patience: u64,
}

impl Sizing {
    pub fn new(device: &dyn Device, most_runs: u64) -> Self {
        let (first, width, most) = if device.is_gpu() { (64, 16, 1024) } else { (2, 2, 256) };
        let [size, width, most] = [first, width, most].map(|runs| runs * device.units() as u64);
        Self { size, width, ceiling: most.min(most_runs), alone: BTreeSet::new(), alone_end: 0, patience: 1 }
    }

    /// The most runs of a batch that begins with the job's run `first`. With 0, that run is made alone.
    pub fn batch_from(&self, first: u64) -> u64 {
        let before_alone = self.alone.range(first..).next().map_or(u64::MAX, |run| run - first);
        if first < self.alone_end || self.ceiling < 2 {
            0
        } else {
            self.size.min(self.ceiling).min(before_alone)
        }
    }

    /// The end of the runs from `first` on that are made alone.
    pub fn alone_until(&self, first: u64) -> u64 {
        let is_shared = |run: &u64| !self.alone.contains(run);
        (first.max(self.alone_end)..u64::MAX).find(is_shared).filter(|_| self.ceiling > 1).unwrap_or(u64::MAX)
    }

    pub fn note_success(&mut self, runs: u64, duration: Duration) {
        self.patience = 1;
        if duration < DURATIONS[0] {
            self.size = self.size.max(4 * runs).min(self.ceiling);
        } else if duration > DURATIONS[1] {
            self.size = (self.size / 2).max(self.width);
        } else {
            self.size = self.size.max(self.width);
        }
    }

    pub fn note_setback(&mut self, first: u64, count: u64, setback: Setback) {
        match setback {
            Setback::TooLarge => self.ceiling = count / 2,
            // Other runs may fail at later steps. Smaller batches waste less on finding those.
            Setback::Alone { runs, outgrown } => {
                self.alone.extend(runs.into_iter().map(|run| first + run as u64));
                self.size = self.size.min(count.div_ceil(2).max(self.width));
                if 2 * outgrown as u64 > count {
                    self.alone_end = first.saturating_add(count.saturating_mul(self.patience));
                    self.patience = self.patience.saturating_mul(4);
                }
            }
        }
    }
}
