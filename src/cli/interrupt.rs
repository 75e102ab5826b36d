//! Ctrl-C, and the cancelling of one run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::diagnostic::{Failure, Result};

pub const STATUS: u8 = 130;

static PRESSED: AtomicBool = AtomicBool::new(false);
static IS_SALVAGING: AtomicBool = AtomicBool::new(false);

/// Handles Ctrl-C. A simulation notices it between launches, and returns. If the work does not notice within half a
/// second, or at a second Ctrl-C, the process is ended.
pub fn install() {
    // With SIGXFSZ ignored, exceeding the limit on file sizes is a write error, like a full disk.
    #[cfg(unix)]
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    // Without the handler Ctrl-C still ends the process, only less tidily.
    let _ = ctrlc::set_handler(|| {
        // The view's pages are told first, as the main thread may exit as soon as it sees the flag.
        super::view::announce_exit();
        if PRESSED.swap(true, Ordering::Relaxed) {
            exit();
        }
        std::thread::sleep(Duration::from_millis(500));
        if !IS_SALVAGING.load(Ordering::Relaxed) {
            exit();
        }
    });
}

fn exit() -> ! {
    crate::files::remove_unfinished();
    std::process::exit(STATUS.into())
}

/// Whether Ctrl-C was pressed. If so, the process may now take its time to write the finished sets.
pub fn allow_salvage() -> bool {
    let is_pressed = PRESSED.load(Ordering::Relaxed);
    if is_pressed {
        IS_SALVAGING.store(true, Ordering::Relaxed);
    }
    is_pressed
}

pub fn check() -> Result<()> {
    if PRESSED.load(Ordering::Relaxed) { Err(Failure::Interrupted) } else { Ok(()) }
}

/// Lets another thread end a run as Ctrl-C would, while the process goes on.
#[derive(Clone, Default)]
pub struct Cancel(pub Arc<AtomicBool>);

impl Cancel {
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Failure::Interrupted) } else { check() }
    }
}
