//! Runs between an agent model's steps: copies the agents when a page is ready for a frame, and applies the page's
//! controls for pausing, stepping and speed.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::scene::Frame;
use super::state::{POLL_INTERVAL, View};
use crate::cli::interrupt::Cancel;
use crate::diagnostic::Result;
use crate::model::agents::legend::Colours;
use crate::report::figure::format_label;
use crate::report::tissue::Scene;
use crate::simulate::agents::{Observer, StepView};

/// Copying agents takes at most one part in this many of a run's time.
const COPY_TIME_RATIO: u32 = 20;

pub struct ViewObserver {
    view: Arc<View>,
    scene: Arc<Scene>,
    cancel: Cancel,
    /// The earliest time for the next copy. None before the first.
    next_copy: Cell<Option<Instant>>,
    /// When the latest step was allowed to start.
    released: Cell<Instant>,
}

impl ViewObserver {
    /// `colours` are those of the table's columns.
    pub fn new(view: Arc<View>, scene: Arc<Scene>, colours: Colours, cancel: Cancel) -> Self {
        view.lock().upcoming.colours = colours;
        Self { view, scene, cancel, next_copy: Cell::new(None), released: Cell::new(Instant::now()) }
    }

    fn copy(&self, sight: &StepView) -> Result<()> {
        let (started, lists) = (Instant::now(), (sight.lists)()?);
        let (scene, subject, step) = (self.scene.clone(), subject(sight), sight.step);
        self.view.change(|shared| {
            let (number, results) = (shared.revision, shared.current());
            results.frame = Some(Arc::new(Frame { scene, number, run: results.run, subject, step, lists }));
            shared.wants_frame = false;
        });
        self.next_copy.set(Some(started + COPY_TIME_RATIO * started.elapsed()));
        Ok(())
    }
}

/// Names the parameter set and the run, as in `Set 2 of 3 (k = 0.5), run 1 of 4`. It is empty for a job of one run.
fn subject(&StepView { schema, sweep, set, run, .. }: &StepView) -> String {
    const MAX_VALUES: usize = 8;
    let labels = schema.labels.of(set, schema.sets).iter().filter(|label| !label.is_empty()).cloned();
    let values = sweep.set(set).into_iter().map(|(name, value)| format!("{name} = {}", format_label(value)));
    let mut words: Vec<_> = labels.chain(values).collect();
    if words.len() > MAX_VALUES {
        words.truncate(MAX_VALUES);
        words.push("…".to_owned());
    }
    let of_set = format!("Set {} of {} ({})", set + 1, schema.sets, words.join(", "));
    match (words.is_empty(), schema.runs) {
        (true, 1) => String::new(),
        (true, runs) => format!("Run {} of {runs}", run + 1),
        (false, 1) => of_set,
        (false, runs) => format!("{of_set}, run {} of {runs}", run + 1),
    }
}

impl Observer for ViewObserver {
    fn observe(&self, sight: &StepView) -> Result<u64> {
        let mut is_copied = false;
        loop {
            let mut shared = self.view.lock();
            let is_paced = shared.steps_per_second > 0 && shared.is_watched();
            let is_due = self
                .next_copy
                .get()
                .is_none_or(|time| shared.wants_frame && (is_paced || time <= Instant::now()));
            if !is_copied && (is_due || shared.is_paused || sight.is_last) {
                drop(shared);
                self.copy(sight)?;
                is_copied = true;
                continue;
            }
            let rest = match shared.is_paused {
                _ if sight.is_last => return Ok(0),
                true if shared.steps_requested > 0 => {
                    shared.steps_requested -= 1;
                    return Ok(1);
                }
                true => POLL_INTERVAL,
                false if is_paced => Duration::from_secs_f64(1.0 / shared.steps_per_second as f64)
                    .saturating_sub(self.released.get().elapsed()),
                false => return Ok(u64::MAX),
            };
            if rest.is_zero() {
                self.released.set(Instant::now());
                return Ok(1);
            }
            self.cancel.check()?;
            drop(self.view.wait(shared, rest.min(POLL_INTERVAL)));
        }
    }
}
