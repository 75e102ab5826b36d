//! When to make a checkpoint: often enough that a crash loses little, and seldom enough to cost next to nothing.

use std::time::{Duration, Instant};

pub struct CheckpointPolicy {
    /// The time between checkpoints, if the user has set it.
    fixed: Option<Duration>,
    on_gpu: bool,
    /// Whether a live view shows the results at each checkpoint.
    pub(super) is_live: bool,
    started: Instant,
    last: Instant,
    /// How long the last checkpoint took, including the draining of its batch.
    cost: Duration,
    /// While a batch drains: when it stopped starting runs, and how long it has drained so far.
    drain: Option<(Instant, Duration)>,
}

impl CheckpointPolicy {
    pub fn new(fixed: Option<Duration>, on_gpu: bool) -> Self {
        Self {
            fixed,
            on_gpu,
            is_live: false,
            started: Instant::now(),
            last: Instant::now(),
            cost: Duration::ZERO,
            drain: None,
        }
    }

    pub fn is_due(&self) -> bool {
        let least = Duration::from_millis(if self.is_live { 400 } else { 2000 });
        let usual = (self.started.elapsed() / 8).clamp(least, Duration::from_secs(60));
        self.drain.is_some() || self.last.elapsed() >= self.fixed.unwrap_or(usual.max(50 * self.cost))
    }

    pub(super) fn should_drain(&mut self, taken: u64, left: u64, width: u64) -> bool {
        if let Some((since, lasted)) = &mut self.drain {
            *lasted = since.elapsed();
            return false;
        }
        // Draining leaves workers idle for about one run, so each worker must have many runs before and after.
        // Checkpoint more readily once a crash would lose a lot of work.
        let is_overdue = self.last.elapsed() > Duration::from_secs(600);
        let runs_per_worker = if self.on_gpu { 32 } else { 8 } / if is_overdue { 4 } else { 1 };
        let least = if self.fixed.is_some() { 1 } else { runs_per_worker * width };
        let should = taken.min(left) >= least && self.is_due();
        self.drain = should.then(|| (Instant::now(), Duration::ZERO));
        should
    }

    pub fn checkpoint_made(&mut self, cost: Duration) {
        self.cost = cost + self.drain.take().map_or(Duration::ZERO, |drain| drain.1);
        self.last = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_drained_only_where_that_costs_little() {
        let after = |seconds| {
            let then = Instant::now().checked_sub(Duration::from_secs(seconds)).unwrap();
            CheckpointPolicy { started: then, last: then, ..CheckpointPolicy::new(None, true) }
        };
        assert!(!after(10).should_drain(3100, 9000, 100) && !after(10).should_drain(9000, 3100, 100));
        assert!(
            !CheckpointPolicy { cost: Duration::from_secs(60), ..after(10) }.should_drain(9000, 9000, 100)
        );
        let mut policy = after(10);
        assert!(
            policy.should_drain(9000, 9000, 100) && !policy.should_drain(9000, 0, 100) && policy.is_due()
        );
        policy.checkpoint_made(Duration::from_secs(60));
        assert!(!policy.is_due());
    }
}
