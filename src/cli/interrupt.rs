//! Ctrl-C, and the cancelling of one run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::diagnostic::{Failure, Result};

pub const STATUS: u8 = 130;

static PRESSED: AtomicBool = AtomicBool::new(false);

/// A simulation notices between launches and unwinds. Work that cannot notice, such as NVRTC,
/// is ended after a moment.
pub fn install() {
    // A limit on the size of files is then an error of writing, like a full disk.
    #[cfg(unix)]
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    // Without the handler Ctrl-C still ends the process, only less tidily.
    let _ = ctrlc::set_handler(|| {
        PRESSED.store(true, Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(500));
        crate::files::remove_unfinished();
        std::process::exit(STATUS.into());
    });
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
