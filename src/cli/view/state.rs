//! The state that the simulation and the HTTP server share.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde_json::{Value, json};

use super::scene::Frame;
use crate::cli::interrupt::Cancel;
use crate::diagnostic::Result;
use crate::model::agents::legend::Colours;
use crate::report::{Recorder, Recording};

/// How long a page may be gone, as it is during a reload, before it counts as closed.
pub const RELOAD_TIMEOUT: Duration = Duration::from_secs(4);
/// How often a waiting thread checks for Ctrl-C.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);
const LOG_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Reading and compiling.
    #[default]
    Preparing,
    Running,
    Done,
    Failed,
}

pub struct View {
    pub(super) title: String,
    pub(super) on_again: fn(),
    shared: Mutex<SharedState>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct SharedState {
    /// Counts the changes that a page should learn of at once. Runs and frames are numbered by the revision that made
    /// them.
    pub revision: u64,
    pub run: u64,
    pub seed: Option<u64>,
    pub phase: Phase,
    pub progress: f64,
    pub log: String,
    /// How many HTTP requests are open.
    open_requests: usize,
    /// When the latest request ended.
    pub last_request: Option<Instant>,

    pub is_paused: bool,
    /// How many single steps the user has asked a paused run to take.
    pub steps_requested: u64,
    /// The most steps per second, or 0 for no limit.
    pub steps_per_second: u64,
    pub wants_again: bool,

    pub has_agents: bool,
    pub frame: Option<Arc<Frame>>,
    pub wants_frame: bool,
    /// The colours of an agent model's columns, which agree with the key.
    pub colours: Colours,

    pub recorder: Option<Recorder>,
    /// A number of finished runs and their statistics, shown until the table has its first row.
    pub preview: Option<(u32, Recording)>,
    /// The run's summary, as far as it is known.
    pub summary: Value,
    /// The revision at which `recorder`, `preview` or `summary` was last replaced.
    pub figures_revision: u64,
}

impl SharedState {
    pub fn is_watched(&self) -> bool {
        self.open_requests > 0
            || self.last_request.is_some_and(|last_request| last_request.elapsed() < RELOAD_TIMEOUT)
    }
}

/// Counts as an open request, and so keeps the view watched, until it is dropped.
pub(super) struct OpenRequest(Arc<View>);

impl OpenRequest {
    pub fn to(view: &Arc<View>) -> Self {
        view.lock().open_requests += 1;
        Self(view.clone())
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let mut shared = self.0.lock();
        (shared.open_requests, shared.last_request) = (shared.open_requests - 1, Some(Instant::now()));
    }
}

impl View {
    pub(super) fn new(title: String, is_paused: bool, on_again: fn()) -> Self {
        // Revisions start from the clock, because a page may outlive this process and must not mistake the next
        // process's revisions for ones that it has seen.
        let revision = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64);
        let shared = Mutex::new(SharedState { revision, is_paused, ..SharedState::default() });
        Self { title, on_again, shared, changed: Condvar::new() }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, SharedState> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the state changes, or until `timeout` has passed.
    pub(super) fn wait<'a>(
        &self,
        shared: MutexGuard<'a, SharedState>,
        timeout: Duration,
    ) -> MutexGuard<'a, SharedState> {
        self.changed.wait_timeout(shared, timeout).unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut SharedState)) {
        let mut shared = self.lock();
        shared.revision += 1;
        change(&mut shared);
        self.changed.notify_all();
    }

    pub fn log(&self, text: &str) {
        self.change(|SharedState { log, .. }| {
            log.extend(anstream::adapter::strip_str(text).chain(["\n"]));
            if log.len() > 2 * LOG_BYTES {
                log.drain(..log.floor_char_boundary(log.len() - LOG_BYTES));
            }
        });
    }

    /// Begins a new run. The previous run's figures stay until this run has figures of its own.
    pub fn prepare(&self) {
        self.change(|shared| {
            (shared.phase, shared.progress, shared.steps_requested) = (Phase::Preparing, 0.0, 0);
            shared.log.clear();
        });
    }

    /// Marks the run as started, and waits here while it is paused. An agent model waits in its `ViewObserver` instead.
    pub fn start(
        &self,
        (family, seed): (&str, u64),
        recorder: Option<Recorder>,
        cancel: &Cancel,
    ) -> Result<()> {
        self.change(|shared| {
            (shared.phase, shared.has_agents, shared.seed) = (Phase::Running, family == "agents", Some(seed));
            (shared.run, shared.figures_revision) = (shared.revision, shared.revision);
            (shared.recorder, shared.preview, shared.summary) = (recorder, None, json!({"family": family}));
            if !shared.has_agents {
                (shared.frame, shared.colours) = Default::default();
            }
        });
        let mut shared = self.lock();
        while shared.is_paused && !shared.has_agents {
            cancel.check()?;
            shared = self.wait(shared, POLL_INTERVAL);
        }
        Ok(())
    }

    pub fn progress(&self, fraction: f64) {
        let mut shared = self.lock();
        shared.progress = shared.progress.max(fraction);
    }

    pub fn is_watched(&self) -> bool {
        self.lock().is_watched()
    }

    pub fn preview(&self, runs: u32, recording: Recording) {
        self.change(|shared| {
            (shared.preview, shared.figures_revision) = (Some((runs, recording)), shared.revision)
        });
    }

    pub fn summarise(&self, summary: Value) {
        self.change(|shared| (shared.summary, shared.figures_revision) = (summary, shared.revision));
    }

    pub fn end(&self, has_succeeded: bool) {
        self.change(|shared| shared.phase = if has_succeeded { Phase::Done } else { Phase::Failed });
    }
}
