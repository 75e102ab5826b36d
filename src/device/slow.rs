//! Notices a compilation that keeps the user waiting.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub const SLOW_COMPILE: Duration = Duration::from_secs(2);

/// Calls `notice` from another thread if `compile` lasts longer than [`SLOW_COMPILE`].
pub fn watch_compile<T>(notice: Option<fn()>, compile: impl FnOnce() -> T) -> T {
    let (_until_done, ended) = channel::<()>();
    if let Some(notice) = notice {
        // If no thread can be started, only the notice is lost.
        let _ = std::thread::Builder::new().spawn(move || {
            if ended.recv_timeout(SLOW_COMPILE) == Err(RecvTimeoutError::Timeout) {
                notice();
            }
        });
    }
    compile()
}
