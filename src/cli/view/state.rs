//! The state that the simulation and the HTTP server share.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use super::results::Results;
use super::scene::Frame;
use crate::cli::interrupt::Cancel;
use crate::diagnostic::Result;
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
    /// The command was ended while its run was under way.
    Stopped,
}

pub struct View {
    title: String,
    /// Identifies the command, so that a page drops the results of an earlier one.
    pub(super) session: u64,
    pub(super) starts_paused: bool,
    pub(super) on_again: fn(),
    shared: Mutex<SharedState>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct SharedState {
    /// Counts the changes that a page should learn of at once. Runs and frames are numbered by the revision that made
    /// them.
    pub revision: u64,
    run: u64,
    pub seed: Option<u64>,
    pub phase: Phase,
    pub has_exited: bool,
    progress: f64,
    log: String,
    error: String,
    /// The files that had changed between the command's first run and this one.
    pub edited: Vec<String>,
    /// A token for each page that has been sent, but whose script has not yet reported. Its connection owns the token.
    loading_pages: Vec<Weak<()>>,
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

    pub wants_frame: bool,

    /// What the page shows. None until a run has started.
    pub results: Option<Results>,
    /// What is known of the next results while their run is being prepared.
    pub upcoming: Results,
    /// The last complete results, which come back if a later run fails.
    last_good: Option<Results>,
}

impl SharedState {
    pub fn is_watched(&self) -> bool {
        self.open_requests > 0
            || self.last_request.is_some_and(|last_request| last_request.elapsed() < RELOAD_TIMEOUT)
            || self.loading_pages.iter().any(|token| token.strong_count() > 0)
    }

    /// A page counts as watching from now until [`Self::end_loading`], however slow its link is, unless the token is
    /// dropped.
    pub fn begin_loading(&mut self) -> Arc<()> {
        let token = Arc::new(());
        self.loading_pages.retain(|other| other.strong_count() > 0);
        self.loading_pages.push(Arc::downgrade(&token));
        token
    }

    pub fn end_loading(&mut self) {
        self.loading_pages.retain(|token| token.strong_count() > 0);
        self.loading_pages.pop();
    }

    pub fn is_over(&self) -> bool {
        !matches!(self.phase, Phase::Preparing | Phase::Running)
    }

    pub fn frame(&self) -> Option<&Arc<Frame>> {
        self.results.as_ref()?.frame.as_ref()
    }

    /// The results of the run that is under way.
    pub fn current(&mut self) -> &mut Results {
        self.results.get_or_insert_default()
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
    pub(super) fn new(title: String, session: u64, is_paused: bool, on_again: fn()) -> Self {
        // Revisions start from the clock, because a page may outlive this process and must not mistake the next
        // process's revisions for ones that it has seen.
        let revision = super::clock();
        let shared = Mutex::new(SharedState { revision, run: revision, is_paused, ..SharedState::default() });
        Self { title, session, starts_paused: is_paused, on_again, shared, changed: Condvar::new() }
    }

    /// The `State` of `templates/view/connection.js`.
    pub(super) fn describe(&self, shared: MutexGuard<SharedState>) -> Value {
        let phase = if shared.has_exited && !shared.is_over() { Phase::Stopped } else { shared.phase };
        let mut state = json!({
            "session": self.session, "revision": shared.revision, "title": self.title, "run": shared.run,
            "phase": phase, "hasExited": shared.has_exited, "progress": shared.progress, "log": shared.log,
            "error": shared.error, "isPaused": shared.is_paused, "pace": shared.steps_per_second,
            "editedBeforeRun": shared.edited, "editedSinceRun": [],
        });
        let results = shared.results.clone();
        drop(shared);
        state["results"] = results.map(|results| results.describe()).into();
        state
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

    /// Adds to the messages of the run that is under way.
    pub(super) fn log(&self, text: &str) {
        self.change(|shared| {
            if shared.is_over() {
                return;
            }
            let log = &mut shared.log;
            log.extend(anstream::adapter::strip_str(text).chain(["\n"]));
            if log.len() > 2 * LOG_BYTES {
                log.drain(..log.floor_char_boundary(log.len() - LOG_BYTES));
            }
        });
    }

    /// Begins a new run. The previous run's results stay until this run starts.
    pub fn prepare(&self) {
        self.change(|shared| {
            (shared.phase, shared.run) = (Phase::Preparing, shared.revision);
            (shared.progress, shared.steps_requested, shared.log, shared.error, shared.upcoming) =
                Default::default();
        });
    }

    /// Marks the run as started, and waits here while it is paused. An agent model waits in its `ViewObserver` instead.
    pub fn start(
        &self,
        (family, seed): (&str, u64),
        recorder: Option<Recorder>,
        cancel: &Cancel,
    ) -> Result<()> {
        let has_agents = family == "agents";
        self.change(|shared| {
            (shared.phase, shared.seed) = (Phase::Running, Some(seed));
            let results = Results {
                run: shared.run,
                revision: shared.revision,
                has_agents,
                recorder,
                summary: json!({"family": family}),
                ..std::mem::take(&mut shared.upcoming)
            };
            if let Some(earlier) = shared.results.replace(results).filter(|earlier| earlier.is_complete) {
                shared.last_good = Some(earlier);
            }
        });
        let mut shared = self.lock();
        while shared.is_paused && !has_agents {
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
            (shared.current().preview, shared.current().revision) =
                (Some((runs, Arc::new(recording))), shared.revision)
        });
    }

    /// Takes the summary of a run that has come to its end. A sweep in which only some sets have failed counts as
    /// complete.
    pub fn summarise(&self, summary: Value, has_failed: bool) {
        let failed_sets = summary["result"]["failed_count"].as_u64();
        let is_complete =
            !has_failed || failed_sets.is_some_and(|failed| Some(failed) < summary["sets"].as_u64());
        self.change(|shared| {
            let (revision, results) = (shared.revision, shared.current());
            (results.summary, results.revision, results.is_complete) = (summary, revision, is_complete);
        });
    }

    /// Ends the run, with its error if it has failed.
    pub fn end(&self, error: Option<String>) {
        self.change(|shared| {
            shared.phase = if error.is_some() { Phase::Failed } else { Phase::Done };
            shared.error = error.unwrap_or_default();
            if let Some(good) = shared.last_good.take()
                && !shared.current().is_complete
            {
                shared.results = Some(good);
            }
        });
    }
}
