//! Detects saves by polling the files. Unlike the system's notifications, polling also works on network file systems,
//! through links, and for paths that do not exist yet.

use std::time::{Duration, Instant};

use crate::cli::stamp::{Stamp, Stamps};

/// The shortest time between polls. A save is complete once two polls agree.
const POLL_INTERVAL: Duration = Duration::from_millis(8);
/// How long a file may be missing or empty in the middle of a save.
const MAX_SAVE_GAP: Duration = Duration::from_millis(250);
/// Polling takes at most one part in this many of the time.
const POLL_TIME_RATIO: u32 = 20;

#[derive(Default)]
pub struct Inputs {
    /// The inputs of the latest run.
    pub stamps: Stamps,
    /// The inputs that have changed since, and when they were first seen in this state.
    differing: Option<(Stamps, Instant)>,
    /// When the next poll is due.
    due: Option<Instant>,
}

impl Inputs {
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    pub fn present(&self) -> usize {
        self.stamps.0.values().filter(|stamp| matches!(stamp, Stamp::File { .. })).count()
    }

    /// How long to wait before the next poll.
    pub fn time_to_next_poll(&self) -> Duration {
        self.due.map_or(Duration::ZERO, |due| due.saturating_duration_since(Instant::now()))
    }

    /// Polls if it is time to. Returns the names of the changed files once they have stopped changing.
    pub fn saved(&mut self) -> Vec<String> {
        if !self.time_to_next_poll().is_zero() {
            return Vec::new();
        }
        let started = Instant::now();
        let now = self.stamps.changed();
        let rest = if now.0.is_empty() {
            (POLL_TIME_RATIO * started.elapsed()).clamp(POLL_INTERVAL, MAX_SAVE_GAP)
        } else {
            POLL_INTERVAL
        };
        self.due = Some(Instant::now() + rest);
        match &self.differing {
            Some((earlier, since)) if *earlier == now => {
                if since.elapsed() > MAX_SAVE_GAP || !now.0.values().any(Stamp::is_void) {
                    return now.names();
                }
            }
            _ => self.differing = (!now.0.is_empty()).then_some((now, started)),
        }
        Vec::new()
    }
}
