//! When to make a mark: often enough that little is lost, and so seldom that it costs next to nothing.

use std::time::{Duration, Instant};

pub struct Pace {
    /// The time between marks, where the user has chosen it.
    fixed: Option<Duration>,
    started: Instant,
    last: Instant,
    /// What the last mark cost.
    cost: Duration,
    /// When the batch stopped taking runs, and how long its last ones have taken.
    drain: Option<(Instant, Duration)>,
}

impl Pace {
    pub fn new(fixed: Option<Duration>) -> Self {
        Self { fixed, started: Instant::now(), last: Instant::now(), cost: Duration::ZERO, drain: None }
    }

    pub(super) fn is_due(&self) -> bool {
        let usual = (self.started.elapsed() / 8).clamp(Duration::from_secs(2), Duration::from_secs(60));
        self.drain.is_some() || self.last.elapsed() >= self.fixed.unwrap_or(usual.max(50 * self.cost))
    }

    pub(super) fn should_drain(&mut self, taken: u64, left: u64, width: u64) -> bool {
        // Workers stand idle for about the time of one run, which must be little beside the others.
        const RUNS_A_WORKER: u64 = 32;
        if let Some((since, lasted)) = &mut self.drain {
            *lasted = since.elapsed();
            return false;
        }
        let least = if self.fixed.is_some() { 1 } else { RUNS_A_WORKER * width };
        let should = taken.min(left) >= least && self.is_due();
        self.drain = should.then(|| (Instant::now(), Duration::ZERO));
        should
    }

    pub(super) fn marked(&mut self, cost: Duration) {
        self.cost = cost + self.drain.take().map_or(Duration::ZERO, |drain| drain.1);
        self.last = Instant::now();
    }
}
