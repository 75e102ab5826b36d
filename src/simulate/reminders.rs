//! When to tell the user again that long work goes on.

use std::time::{Duration, Instant};

const LONGEST_GAP: Duration = Duration::from_secs(600);

/// Falls due at gaps that double, so that a long job does not flood its log.
pub struct Reminders {
    gap: Duration,
    last: Instant,
}

impl Reminders {
    pub fn after(gap: Duration) -> Self {
        Self { gap, last: Instant::now() }
    }

    /// True once for each reminder.
    pub fn is_due(&mut self) -> bool {
        let is_due = self.last.elapsed() >= self.gap;
        if is_due {
            *self = Self::after(LONGEST_GAP.min(2 * self.gap));
        }
        is_due
    }
}
