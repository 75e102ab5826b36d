//! Tells the user that long work goes on: a bar on a terminal, and occasional lines elsewhere.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{
    FormattedDuration, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar,
};

use super::console::say;
use super::embedded;
use super::interrupt::Cancel;
use crate::diagnostic::Result;
use crate::simulate::reminders::Reminders;

/// The bar on the terminal, which a notice must not tear.
static BAR: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// A line on standard error, while work goes on.
pub fn notice(text: &str) {
    let bar = BAR.lock().unwrap_or_else(PoisonError::into_inner).as_ref().and_then(WeakProgressBar::upgrade);
    match bar {
        Some(bar) => bar.suspend(|| say(text)),
        None => say(text),
    }
}

/// The function to call when compiling is slow. A caller of the library gets no such notice.
pub fn slow_compile_notice() -> Option<fn()> {
    (!embedded::is_active()).then_some(notice_slow_compile)
}

/// Speaks only once for builds that are compiled side by side.
fn notice_slow_compile() {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if last.replace(Instant::now()).is_none_or(|last| last.elapsed() > crate::device::SLOW_COMPILE) {
        notice("still compiling the program after 2 s");
    }
}

/// Returns a function that takes lower bounds on the fraction done. The bar appears once the work has lasted
/// a moment, and goes when the function is dropped.
pub fn progress_bar(cancel: &Cancel) -> impl FnMut(f64) -> Result<()> {
    const STEPS: u64 = 100_000;
    const REDRAW: Duration = Duration::from_millis(300);
    let style = ProgressStyle::with_template("{wide_bar} {msg}");
    let bar = if embedded::is_active() { ProgressBar::hidden() } else { ProgressBar::new(STEPS) }
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        *BAR.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.downgrade());
    }
    let (started, mut drawn, mut done) = (Instant::now(), Instant::now(), 0.0);
    let (mut forecast, mut lines) = (Forecast::default(), Reminders::after(Duration::from_secs(5)));
    move |fraction| {
        done = fraction.max(done);
        if done >= 1.0 {
            bar.finish_and_clear();
        } else if drawn.elapsed() > REDRAW {
            drawn = Instant::now();
            let text = forecast.describe(started.elapsed(), done);
            if bar.is_hidden() && lines.is_due() {
                say(&format!("still running: {text}"));
            }
            bar.set_message(text);
            bar.set_position((done * STEPS as f64) as u64);
        }
        cancel.check()
    }
}

/// Estimates the time left from the recent pace, as the last runs of a job may be far slower than the others.
#[derive(Default)]
struct Forecast {
    /// Two earlier readings of the seconds and the fraction done, the older first.
    readings: [(f64, f64); 2],
}

impl Forecast {
    fn describe(&mut self, elapsed: Duration, done: f64) -> String {
        let seconds = elapsed.as_secs_f64();
        if seconds - self.readings[1].0 > seconds / 4.0 {
            self.readings = [self.readings[1], (seconds, done)];
        }
        let (then, done_then) = self.readings[0];
        let pace = (done - done_then) / (seconds - then);
        let left = Duration::try_from_secs_f64((1.0 - done) / pace).ok();
        let left = match left.filter(|_| pace > 0.5 * done / seconds) {
            Some(left) => format!("about {:#} to go", HumanDuration(left.max(Duration::from_secs(1)))),
            None => "time left unknown".to_owned(),
        };
        format!("{}% done, {} so far, {left}", (100.0 * done) as u32, FormattedDuration(elapsed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_a_minute(done: fn(f64) -> f64) -> String {
        let mut forecast = Forecast::default();
        let texts =
            (1..=60).map(|seconds| forecast.describe(Duration::from_secs(seconds), done(seconds as f64)));
        texts.collect::<Vec<_>>().remove(59)
    }

    #[test]
    fn only_a_steady_pace_gives_a_time_left() {
        assert_eq!(after_a_minute(|seconds| seconds / 80.0), "75% done, 00:01:00 so far, about 20s to go");
        // One run of a thousand is stuck.
        assert_eq!(after_a_minute(|_| 0.999), "99% done, 00:01:00 so far, time left unknown");
        // Exponential growth.
        assert_eq!(
            after_a_minute(|seconds| 0.2 + seconds.ln() / 100.0),
            "24% done, 00:01:00 so far, time left unknown"
        );
    }
}
